// Packing for a factorization, whose operands L and U can differ hugely in size along k.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "hone/cpu/gemm.hpp"
#include "hone/cpu/streaming.hpp"

namespace hone::detail {

/// A quarter of a slab halves the int16 rounding error. On Zen 5 at n = 8192 that adds 7% to the
/// factorization, and takes a uniform random matrix from 16 refinement steps to 12.
inline constexpr Index factor_segment_depth = slab_depth / 4;

/// Scales such that A B = (A · diag(left)) (diag(right) · B) · product_scale.
struct Balance {
  std::array<float, slab_depth> left;
  std::array<float, slab_depth> right;
  float product_scale = 1;
};

struct SlabMagnitudes {
  template <class F>
  SlabMagnitudes(CpuContext& cpu, const ScaledView<F>& lines) {
    row_magnitudes(cpu, lines, Summed::moduli, largest.data(), sums.data());
  }

  std::array<float, slab_depth> largest{};
  std::array<float, slab_depth> sums{};
};

inline float power_of_two_below(float value) {
  int exponent = 0;
  std::frexp(value, &exponent);
  return std::ldexp(0.5F, exponent);
}

/// Gives column k of A and row k of B equal norms. Fixed point resolves an element relative to
/// the largest one beside it along k, so this keeps one large term from drowning the others.
/// For FP16, the scales are powers of two, and lift both operands to the top of its range.
template <class F>
Balance balance(CpuContext& cpu, Precision precision, const ScaledView<F>& a,
                const ScaledView<F>& b) {
  const SlabMagnitudes left(cpu, a.transpose());
  const SlabMagnitudes right(cpu, b);
  Balance result{};
  float largest = 0;
  for (Index k = 0; k < a.cols(); ++k) {
    if (left.sums[k] == 0 || right.sums[k] == 0) {
      continue;  // The term is zero, so zero scales take it out of the way.
    }
    constexpr float widest_ratio = 0x1p40F;
    const float ratio = std::clamp(std::sqrt(right.sums[k]) / std::sqrt(left.sums[k]),
                                   1 / widest_ratio, widest_ratio);
    result.left[k] = has_fp16_range(precision) ? power_of_two_below(ratio) : ratio;
    result.right[k] = 1 / result.left[k];
    largest =
        std::max({largest, left.largest[k] * result.left[k], right.largest[k] * result.right[k]});
  }
  if (has_fp16_range(precision)) {
    constexpr float fp16_ceiling = 0x1p15F;
    constexpr float least_lifted = 0x1p-30F;
    const float lift = power_of_two_below(fp16_ceiling / std::max(largest, least_lifted));
    for (Index k = 0; k < a.cols(); ++k) {
      result.left[k] *= lift;
      result.right[k] *= lift;
    }
    result.product_scale = 1 / (lift * lift);
  }
  return result;
}

/// Packs both operands of a product that is at most one slab deep.
template <class F, class Real = RealOf<F>>
PackedProduct<Real> pack_balanced(CpuContext& cpu, Precision precision, const ScaledView<F>& a,
                                  const ScaledView<F>& b) {
  if (a.cols() > slab_depth) {
    throw_misuse("an update is ", a.cols(), " deep, but has scales for only ", slab_depth);
  }
  Packing<Real> packing = packing_for<Real>(cpu, precision);
  packing.segment_depth = packing.quantize ? factor_segment_depth : slab_depth;
  if constexpr (std::is_same_v<Real, float>) {
    if (packing.quantize || has_fp16_range(precision)) {
      const Balance scales = balance(cpu, precision, a, b);
      return {packing, pack_left(cpu, packing, a.scaled_by(nullptr, scales.left.data())),
              pack_right(cpu, packing, b.scaled_by(scales.right.data(), nullptr)),
              scales.product_scale};
    }
  }
  return {packing, pack_left(cpu, packing, a), pack_right(cpu, packing, b)};
}

}  // namespace hone::detail
