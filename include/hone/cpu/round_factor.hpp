// Rounding inside the triangular solves of a factorization.
//
// The rows x of a block of U solve T x = a, where T is the diagonal block of L. Each is rounded to
//
//     qₖ = round(xₖ + Σᵢ tₖᵢ (xᵢ − qᵢ) / tₖₖ), summed over i < k,
//
// which is what substitution gives from the rounded rows before it. So T q differs from a by one
// rounding in each element. Lᵀ and R are rounded alike.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "hone/cpu/balance.hpp"

namespace hone::detail {

/// A floating format has scales that are powers of two. With 16 bits it also lies on their grid.
inline FactorFormat factor_format(const CpuContext& cpu, Precision precision) {
  constexpr float widest_grid = 0x1p21F;
  const Packing<float> packing = factor_packing(cpu, precision);
  if (packing.quantize) {
    return {packing.limits, std::numeric_limits<float>::digits - 1};
  }
  return {{std::numeric_limits<float>::infinity(),
           has_16_bits(precision) ? whole_limits.element : widest_grid, 0},
          traits_of(precision).fraction_bits};
}

/// L U = (L D)(D⁻¹U), where dₖ is about √|uₖₖ|. It is the largest from the pivot before it to the
/// end of its segment, so that one tiny pivot does not drown the other rows of U. R needs none.
template <class F>
Balance balance_by_pivots(const CpuContext& cpu, Precision precision, FactorPart part,
                          ConstView<F> diagonal) {
  const Index segment = factor_packing(cpu, precision).segment_depth / parts_in<F>;
  Balance result;
  float largest = 0;
  for (Index k = std::min(diagonal.rows(), most_update_depth); k-- > 0;) {
    const Index before = k % segment > 0 ? k - 1 : k;
    largest = std::max({(k + 1) % segment == 0 ? 0 : largest, modulus(diagonal(k, k)),
                        modulus(diagonal(before, before))});
    const float root = part != FactorPart::r && std::isnormal(largest) ? std::sqrt(largest) : 1;
    result.left[k] = precision == Precision::int16 ? root : power_of_two_below(root);
    result.right[k] = 1 / result.left[k];
  }
  return result;
}

/// What the rows of a part are multiplied by before they are rounded, or the reciprocals.
inline const float* weights_of(const Balance& balance, FactorPart part, bool reciprocals = false) {
  return (part == FactorPart::l) != reciprocals ? balance.left.data() : balance.right.data();
}

template <class F>
Index strip_width(const CpuContext& cpu) {
  return in_family(*cpu.kernels,
                   [](auto tag) { return decltype(tag)::strip_bytes / Index{sizeof(F)}; });
}

template <class F>
void round_factor(CpuContext& cpu, Precision precision, FactorPart part, ConstView<F> diagonal,
                  MatrixView<F> x) {
  // Feedback saves Cholesky no step, and packing and storing find the same integers without it.
  if (part == FactorPart::r && precision == Precision::int16) {
    return;
  }
  const Index n = x.rows();
  const FactorFormat format = factor_format(cpu, precision);
  const Balance balance = balance_by_pivots(cpu, precision, part, diagonal);
  std::array<float, slab_depth> divided{};
  for (Index k = 0; k < n; ++k) {
    const float pivot = part == FactorPart::u ? 1 : modulus(diagonal(k, k));
    divided[k] = std::isnormal(pivot) ? weights_of(balance, part)[k] / pivot : 0;
  }
  // tₖᵢ / tₖₖ, for the weighted rows.
  const MatrixView<F> feedback(cpu.panel.get<F>(n * n), n, n, Layout::row_major);
  const ScaledView<F> t =
      part == FactorPart::u
          ? unscaled(diagonal)
          : (part == FactorPart::r ? adjoint(diagonal) : unscaled(diagonal.transpose()));
  copy_block(*cpu.kernels, t.scaled_by(divided.data(), weights_of(balance, part, true)), feedback);
  for (Index k = 0; part == FactorPart::l && k < n; ++k) {
    const F phase = divided[k] == 0 ? F{0} : conjugate(diagonal(k, k)) / modulus(diagonal(k, k));
    std::transform(&feedback(k, 0), &feedback(k, k), &feedback(k, 0),
                   [&](F value) { return value * phase; });
  }
  const Index width = strip_width<F>(cpu);
  cpu.team.run_pieces(x.cols(), 2 * width, 2 * n * x.cols(), [&](Range cols, Scratch& scratch) {
    const MatrixView<F> strip(scratch.get<F>(2 * n * width), n, width, Layout::row_major);
    const Substitution<F, F> errors{feedback.data(),          n,    1, n, true, false,
                                    strip.data() + n * width, width};
    for (Index j = cols.first; j < cols.end(); j += width) {
      const MatrixView<F> lines = x.col_range(j, std::min(width, cols.end() - j));
      copy_padded(*cpu.kernels, unscaled(lines).scaled_by(weights_of(balance, part), nullptr),
                  strip);
      in_family(*cpu.kernels, [&](auto tag) { round_strip(tag, format, errors, strip); });
      copy_block(*cpu.kernels,
                 unscaled(strip.col_range(0, lines.cols()))
                     .scaled_by(weights_of(balance, part, true), nullptr),
                 lines);
    }
  });
}

}  // namespace hone::detail
