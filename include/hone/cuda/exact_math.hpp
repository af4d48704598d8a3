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

/// Throws unless kernels keep subnormal numbers and round correctly, as the host does.
template <class Q>
void require_exact_math(Q& queue) {
  // As the size of an array, nvcc would pass a product on in a form that is not C++.
  constexpr Index size = 512;
  constexpr Index count = size / 2;
  std::array<float, size> expected{};
  std::array<float, size> found{};
  RoundedOperations operations{0x1p-130F, 0.007F, {expected.data(), count, 2}};
  in_default_environment([&] {
    for (Index k = 0; k < size; ++k) {
      operations(k % count, k / count);
    }
  });
  operations.results = queue.staging.template matrix<float>(count, 2);
  queue.for_each(count, 2, operations);
  queue.template enqueue_copy<float>(operations.results, {found.data(), count, 2});
  queue.wait();
  using Bits = std::array<std::uint32_t, size>;
  if (std::bit_cast<Bits>(found) != std::bit_cast<Bits>(expected)) {
    throw CudaError(
        "hone: the kernels do not round as IEEE 754 does: compile them without --use_fast_math, "
        "-ftz=true, -prec-div=false and -prec-sqrt=false");
  }
}

}  // namespace hone::detail
