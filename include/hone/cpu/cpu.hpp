#pragma once

#include <optional>
#include <string_view>

#include "hone/cpu/dispatch.hpp"
#include "hone/cpu/lane.hpp"

namespace hone {

/// The CPU back end: a thread count, and workspace that is kept from one call to the next.
///
/// Pass one as the last argument of `gemm` or a solver. It serves one call at a time, so give each
/// calling thread its own. Inside the caller's OpenMP parallel region it runs on one thread.
class Cpu {
 public:
  /// Uses OpenMP's default number of threads.
  /// Throws std::invalid_argument if HONE_ISA is set to something that is no instruction set.
  Cpu() : Cpu(0) {}

  /// Zero also means the default. Without OpenMP there is one thread, whatever is asked for.
  explicit Cpu(int threads) : Cpu(threads, std::nullopt) {}

  /// Multiplies FP16, BF16 and TF32 as this card's Tensor Cores do: each element of a product is
  /// `tensor_core_dot` from zero. That is slow, and is for seeing how a solve would converge there.
  /// `Precision::automatic` then starts a solver at FP16, and int16 throws.
  explicit Cpu(Gpu model) : Cpu(0, model) {}
  Cpu(int threads, std::optional<Gpu> model)
      : lane_(detail::default_kernels(), detail::checked_threads(threads), model) {}

  std::optional<Gpu> model() const { return lane_.model(); }

  int threads() const { return lane_.threads(); }

  /// The fastest set that the processor has and HONE_ISA allows, such as "avx2".
  std::string_view instruction_set() const { return lane_.instruction_set(); }

 private:
  friend detail::BackendAccess;

  detail::CpuLane lane_;
};

}  // namespace hone
