// The boundary between hone::Cpu and the kernels, like `Engine`.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "hone/core/config.hpp"
#include "hone/formats/tensor_core.hpp"

namespace hone::detail {

class CpuLane;

class CpuState {
 public:
  virtual ~CpuState() = default;

  virtual CpuLane& lane() = 0;
  virtual std::optional<Gpu> model() const = 0;
  virtual int threads() const = 0;
  virtual void set_threads(int threads) = 0;
  virtual std::string_view instruction_set() const = 0;
};

/// A template, so that its definition may be in a header or in the compiled library.
template <class = void>
HONE_EXPORT std::unique_ptr<CpuState> make_cpu_state(int threads, std::optional<Gpu> model);

}  // namespace hone::detail
