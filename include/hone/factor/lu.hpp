// Right-looking blocked LU with partial pivoting and one panel of look-ahead.
#pragma once

#include <algorithm>
#include <span>

#include "hone/factor/factored.hpp"

namespace hone::detail {

/// Overwrites a square or tall A with L and U such that P A ≈ L U. The operands of the updates
/// are rounded as scheduled, and where `RoundsFactors` holds, they are the factors. Each pivot is
/// counted from the top of its own outer block.
///
/// Calls keep_going(the share of the flops issued) after each step, and returns false if it does.
template <Lane L, class F, class KeepGoing>
bool factor_lu(L& lane, Schedule schedule, MatrixView<F> a, std::span<Index> pivots,
               Blocking blocks, const KeepGoing& keep_going);

struct CountFromPanelTop {
  Index* pivots;
  Index block;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const { pivots[i] += i / block * block; }
};

template <Lane L, class F>
void factor_lu_block_column(L& lane, Precision precision, MatrixView<F> panel,
                            std::span<Index> pivots, Index inner) {
  if (panel.cols() <= inner) {
    const Index width = panel.cols();
    lane.factor_lu_panel(precision, panel, pivots);
    round_factor(lane, precision, FactorPart::l, panel.row_range(0, width),
                 panel.row_range(width, panel.rows() - width).transpose());
    return;
  }
  factor_lu(lane, {precision}, panel, pivots, {inner, inner}, always_go_on);
  lane.for_each(panel.cols(), 1, CountFromPanelTop{pivots.data(), inner});
}

/// One step, on a matrix whose first block column, from row k down, is already factored:
///
///     [ L10  L11\U11  A12 ]
///     [ L20  L21      A22 ]
///
/// It leaves the next block column factored in turn.
template <Lane L, class F>
void lu_step(L& lane, Schedule schedule, MatrixView<F> a, std::span<Index> pivots, Index k,
             Blocking blocks) {
  const Precision precision = schedule.at<F>(k);
  const Index width = std::min(blocks.outer, a.cols() - k);
  const Index next = k + width;
  const Index below = a.rows() - next;
  const Index rest = a.cols() - next;

  lane.swap_rows(a.block(k, 0, width + below, k), pivots.subspan(k, width));
  lane.swap_rows(a.block(k, next, width + below, rest), pivots.subspan(k, width));
  if (rest == 0) {
    return;
  }

  // U12 ← L11⁻¹ A12
  const MatrixView<F> u12 = a.block(k, next, width, rest);
  const MatrixView<F> a11 = a.block(k, k, width, width);
  solve_in_blocks(lane, precision, FactorPart::u, a11, u12, blocks.inner);

  // A22 ← A22 − L21 U12, with both operands rounded. The next panel goes first, so that it can be
  // factored while the rest is updated.
  const auto l21_u12 = pack_factors(lane, precision, FactorPart::u, a11,
                                    unscaled(a.block(next, k, below, width)), u12);
  const Index ahead = std::min(blocks.outer, rest);
  const MatrixView<F> panel = a.block(next, next, below, ahead);
  const MatrixView<F> trailing = a.block(next, next + ahead, below, rest - ahead);
  lane.subtract_product(l21_u12, 0, panel);
  lane.overlap(
      [&](L& side) {
        factor_lu_block_column(side, schedule.at<F>(next), panel, pivots.subspan(next, ahead),
                               blocks.inner);
      },
      [&] { lane.subtract_product(l21_u12, ahead, trailing); });
}

template <Lane L, class F, class KeepGoing>
bool factor_lu(L& lane, Schedule schedule, MatrixView<F> a, std::span<Index> pivots,
               Blocking blocks, const KeepGoing& keep_going) {
  const Index n = a.cols();
  const Index first_width = std::min(blocks.outer, n);
  factor_lu_block_column(lane, schedule.at<F>(0), a.col_range(0, first_width),
                         pivots.first(first_width), blocks.inner);
  for (Index k = 0; k < n; k += blocks.outer) {
    lu_step(lane, schedule, a, pivots, k, blocks);
    if (!keep_going(share_done(std::max<Index>(n - k - blocks.outer, 0), n))) {
      return false;
    }
  }
  return true;
}

}  // namespace hone::detail
