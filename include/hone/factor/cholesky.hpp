// Right-looking blocked Cholesky with one block of look-ahead.
#pragma once

#include <algorithm>

#include "hone/factor/factored.hpp"

namespace hone::detail {

/// Overwrites the upper triangle of A with R such that A ≈ RᴴR. The operands of the updates
/// are rounded as scheduled, and where `RoundsFactors` holds, they are the factor. A breakdown
/// leaves NaN on the diagonal.
///
/// Calls keep_going(the share of the flops issued) after each step, and returns false if it does.
template <Lane L, class F, class KeepGoing>
bool factor_cholesky(L& lane, Schedule schedule, MatrixView<F> a, Blocking blocks,
                     const KeepGoing& keep_going);

template <Lane L, class F>
void factor_diagonal_block(L& lane, Precision precision, MatrixView<F> a, Index inner) {
  if (a.rows() <= inner) {
    lane.factor_cholesky_block(a);
  } else {
    factor_cholesky(lane, {precision}, a, {inner, inner}, always_go_on);
  }
}

/// One step, on a matrix whose first diagonal block is already factored:
///
///     [ R11  A12 ]
///     [      A22 ]
///
/// It leaves the next diagonal block factored in turn.
template <Lane L, class F>
void cholesky_step(L& lane, Precision precision, MatrixView<F> a, Blocking blocks) {
  const Index width = blocks.outer;
  const Index rest = a.rows() - width;
  const MatrixView<F> r12 = a.block(0, width, width, rest);
  const MatrixView<F> a22 = a.block(width, width, rest, rest);

  // R12 ← R11⁻ᴴ A12
  const MatrixView<F> r11 = a.block(0, 0, width, width);
  solve_in_blocks(lane, precision, FactorPart::r, r11, r12, blocks.inner);

  // A22 ← A22 − R12ᴴ R12, with both operands rounded. The next diagonal block goes first.
  const auto r12_r12 = pack_factors(lane, precision, FactorPart::r, r11, adjoint(r12), r12);
  const Index ahead = std::min(width, rest);
  const MatrixView<F> diagonal = a22.block(0, 0, ahead, ahead);
  lane.subtract_upper_product(r12_r12, 0, diagonal);
  lane.overlap(
      [&](L& side) { factor_diagonal_block(side, precision, diagonal, blocks.inner); },
      [&] { lane.subtract_upper_product(r12_r12, ahead, a22.col_range(ahead, rest - ahead)); });
}

/// Of a factored diagonal block. NaN spreads only to the end of the inner block that broke down.
template <Lane L, class F>
bool is_known_broken(L& lane, MatrixView<F> r, Index inner) {
  for (Index k = 0; k < r.rows(); k += inner) {
    const Index last = std::min(k + inner, r.rows()) - 1;
    if (lane.is_known_nan(r.block(last, last, 1, 1))) {
      return true;
    }
  }
  return false;
}

template <Lane L, class F, class KeepGoing>
bool factor_cholesky(L& lane, Schedule schedule, MatrixView<F> a, Blocking blocks,
                     const KeepGoing& keep_going) {
  const Index n = a.rows();
  const Index first_width = std::min(blocks.outer, n);
  factor_diagonal_block(lane, schedule.at<F>(0), a.block(0, 0, first_width, first_width),
                        blocks.inner);
  for (Index k = 0; k < n; k += blocks.outer) {
    const Index next = std::min(k + blocks.outer, n);
    if (is_known_broken(lane, a.block(k, k, next - k, next - k), blocks.inner)) {
      break;
    }
    if (next < n) {
      cholesky_step(lane, schedule.at<F>(k), a.block(k, k, n - k, n - k), blocks);
    }
    if (!keep_going(share_done(n - next, n))) {
      return false;
    }
  }
  return true;
}

/// The factor of a definite matrix cannot overflow, so any fault is a breakdown.
template <Lane L, class F>
std::optional<Ending> cholesky_failure(L& lane, MatrixView<F> r) {
  return pivot_failure(lane, r) ? std::optional(Ending::zero_pivot) : std::nullopt;
}

/// The number of columns from the first broken pivot on.
template <class F>
struct ColumnsLost : MaxReduction {
  ConstView<F> r;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return PivotFault<F>::of(r(i, i)) == PivotFault<F>::none ? 0
                                                             : static_cast<double>(r.rows() - i);
  }
};

template <class F>
struct ShiftDiagonal {
  MatrixView<F> a;
  double shift;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    a(i, i) = from_parts<F>(real_part(a(i, i)) * (1 + shift), 0);
  }
};

/// Rounding can destroy definiteness. After a breakdown of factor(0), this tries shifts from
/// `first_shift` up, unless that is zero, as in Higham and Pranesh (2021).
template <class Factor>
Factored factor_with_shifts(double first_shift, const Factor& factor) {
  // A larger shift would only hide a matrix that is plainly indefinite.
  const double largest_shift = std::min(64 * first_shift, 1.0 / 32);
  Factored result = factor(0);
  for (double shift = first_shift;
       shift > 0 && shift <= largest_shift && result.failure == Ending::zero_pivot; shift *= 4) {
    result = factor(shift);
  }
  return result;
}

}  // namespace hone::detail
