// Packing for a factorization, whose operands L and U can differ hugely in size along k.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "hone/cpu/selection.hpp"
#include "hone/cpu/streaming.hpp"

namespace hone::detail {

/// Scales such that A B = (A · diag(left)) (diag(right) · B) · product_scale.
struct Balance {
  std::array<float, most_update_depth> left;
  std::array<float, most_update_depth> right;
  float product_scale = 1;
};

/// The largest modulus in each row of an operand, and the sum of its moduli.
struct SlabMagnitudes {
  std::array<float, most_update_depth> largest{};
  std::array<float, most_update_depth> sums{};
};

/// The rows are few and long, so threads take stretches of all of them.
template <class F>
SlabMagnitudes magnitudes_of(CpuContext& cpu, const ScaledView<F>& a) {
  constexpr Index shortest_stretch = 256;
  const Index length = std::max(ceil_div(a.cols(), Index{cpu.team.size()}), shortest_stretch);
  const Index stretches = ceil_div(a.cols(), length);
  auto* parts = cpu.panel.get<SlabMagnitudes>(stretches);
  cpu.team.run(stretches, a.rows() * a.cols(), [&](Index number, Scratch&) {
    const Range cols = piece(number, length, a.cols());
    SlabMagnitudes& part = parts[number] = {};
    in_family(*cpu.kernels, [&](auto tag) {
      add_row_magnitudes(tag, a.block(0, cols.first, a.rows(), cols.count), Summed::moduli,
                         part.largest.data(), part.sums.data());
    });
  });
  SlabMagnitudes whole;
  for (const SlabMagnitudes& part : std::span(parts, stretches)) {
    for (Index i = 0; i < a.rows(); ++i) {
      whole.largest[i] = std::max(whole.largest[i], part.largest[i]);
      whole.sums[i] += part.sums[i];
    }
  }
  return whole;
}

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
  const SlabMagnitudes left = magnitudes_of(cpu, a.transpose());
  const SlabMagnitudes right = magnitudes_of(cpu, b);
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

/// Byte slices have no limit on their norm for a short segment to ease.
inline Packing<float> factor_packing(const CpuContext& cpu, Precision precision) {
  // With so few, rounding a segment seldom changes its scale, which can then be found again.
  constexpr int scale_bits = 3;
  Packing<float> packing = quickest_packing(cpu, precision);
  packing.segment_depth = packing.slices_bytes() ? slab_depth : factor_segment_depth;
  packing.limits.scale_bits = scale_bits;
  return packing;
}

/// Packs both operands of a product that is at most `most_update_depth` deep. Integers take the
/// `given` scales, if there are any.
template <class F, class Real = RealOf<F>>
PackedProduct<Real> pack_balanced(CpuContext& cpu, Precision precision, const ScaledView<F>& a,
                                  const ScaledView<F>& b, const Balance* given) {
  if (a.cols() > most_update_depth) {
    throw_misuse("an update is ", a.cols(), " deep, but has scales for only ", most_update_depth);
  }
  Packing<Real> packing = packing_for<Real>(cpu, precision);
  if constexpr (std::is_same_v<Real, float>) {
    packing = packing.quantize ? factor_packing(cpu, precision) : packing;
    if (packing.quantize || has_fp16_range(precision)) {
      const bool is_exact = packing.quantize && given != nullptr;
      const Balance scales = is_exact ? *given : balance(cpu, precision, a, b);
      return {.packing = packing,
              .left = pack_left(cpu, packing, a.scaled_by(nullptr, scales.left.data())),
              .right = pack_right(cpu, packing, b.scaled_by(scales.right.data(), nullptr)),
              .scale = scales.product_scale,
              .with_lows = is_exact};
    }
  }
  return {packing, pack_left(cpu, packing, a), pack_right(cpu, packing, b)};
}

}  // namespace hone::detail
