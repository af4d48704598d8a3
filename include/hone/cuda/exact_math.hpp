// nvcc's --use_fast_math, -ftz and -prec-div define no macro, so their effects are tested instead.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "hone/core/float_scope.hpp"
#include "hone/cuda/queue.hpp"

namespace hone::detail {

/// A quotient and a root of (i + 1) · 2⁻¹³⁰, which is subnormal for the first few i.
struct RoundedOperations {
  float unit;
  float divisor;
  MatrixView<float> results;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const float value = static_cast<float>(i + 1) * unit;
    results(i, j) = j == 0 ? value / divisor : std::sqrt(value);
  }
};

/// Not local to the function: nvcc would spell such a constant wrongly in later arrays of that
/// size.
inline constexpr Index checked_results = 512;

/// Throws unless kernels keep subnormal numbers and round correctly, as the host does.
template <class Q>
void require_exact_math(Q& queue) {
  constexpr Index count = checked_results / 2;
  std::array<float, checked_results> expected{};
  std::array<float, checked_results> found{};
  RoundedOperations operations{0x1p-130F, 0.007F, {expected.data(), count, 2}};
  in_default_environment([&] {
    for (Index k = 0; k < checked_results; ++k) {
      operations(k % count, k / count);
    }
  });
  operations.results = queue.staging.template matrix<float>(count, 2);
  queue.for_each(count, 2, operations);
  queue.template enqueue_copy<float>(operations.results, {found.data(), count, 2});
  queue.wait();
  using Bits = std::array<std::uint32_t, checked_results>;
  if (std::bit_cast<Bits>(found) != std::bit_cast<Bits>(expected)) {
    throw CudaError(
        "hone: the kernels do not round as IEEE 754 does: compile them without --use_fast_math, "
        "-ftz=true, -prec-div=false and -prec-sqrt=false");
  }
}

}  // namespace hone::detail
