#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "hone/core/backend_access.hpp"
#include "hone/cpu/state.hpp"

#ifndef HONE_COMPILED
#include "hone/cpu/lane_state.hpp"
#endif

namespace hone {

/// The CPU back end: a thread count, and workspace that is kept from one call to the next.
///
/// Pass one as the last argument of `gemm` or a solver. It serves one call at a time, so give each
/// calling thread its own. Inside the caller's OpenMP parallel region it runs on one thread.
class Cpu {
 public:
  /// Uses OpenMP's default number of threads, or fewer under a container's quota.
  /// Throws std::invalid_argument if HONE_ISA is set to something that is no instruction set.
  Cpu() : Cpu(0) {}

  /// Zero also means the default. Without OpenMP there is one thread, whatever is asked for.
  explicit Cpu(int threads) : Cpu(threads, std::nullopt) {}

  /// Multiplies FP16, BF16 and TF32 as this card's Tensor Cores do: each element of a product is
  /// `tensor_core_dot` from zero. That is slow, and is for seeing how a solve would converge there.
  /// `Precision::automatic` then starts a solver at FP16, and int16 throws.
  explicit Cpu(Gpu model) : Cpu(0, model) {}
  /// With both a thread count and perhaps a model.
  Cpu(int threads, std::optional<Gpu> model) : state_(detail::make_cpu_state(threads, model)) {}

  /// The card that it imitates, if any.
  std::optional<Gpu> model() const { return state().model(); }

  /// The most that a call from here would use.
  int threads() const { return state().threads(); }

  /// The fastest set that the processor has and HONE_ISA allows, such as "avx2".
  std::string_view instruction_set() const { return state().instruction_set(); }

 private:
  friend detail::BackendAccess;

  detail::CpuLane& lane() { return state().lane(); }

  detail::CpuState& state() const {
    if (!state_) {
      detail::throw_misuse("this back end has been moved from");
    }
    return *state_;
  }

  std::unique_ptr<detail::CpuState> state_;
};

}  // namespace hone
