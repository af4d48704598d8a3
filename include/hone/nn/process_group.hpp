#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace hone::detail {

/// The processes that train one model, of which every call here is collective. This class itself is
/// a process alone.
class ProcessGroup {
 public:
  virtual ~ProcessGroup() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }

  /// Runs the work so that an exception in any process becomes one in all.
  virtual void together(const std::function<void()>& work) const { work(); }
  /// Inside that, returns only if no process has failed so far.
  virtual void agree() const {}

  /// Throws unless every process has the same value.
  virtual void require_same(std::string_view /*what*/, double /*value*/) const {}

  /// Each gets the same bits.
  virtual void sum(std::span<double> /*values*/) const {}
  virtual void sum_gradients(std::span<float> /*values*/) const {}
};

/// For a multiple of 256 values, which lets it vectorise.
inline void scale(std::span<float> values, float factor) {
  constexpr std::size_t run = 256;
  for (std::size_t first = 0; factor != 1 && first < values.size(); first += run) {
    for (std::size_t i = 0; i < run; ++i) {
      values[first + i] *= factor;
    }
  }
}

}  // namespace hone::detail
