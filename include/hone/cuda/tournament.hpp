// LU of a panel, one leaf of columns after another. kernels/tournament.hpp has the method.
#pragma once

#include <algorithm>
#include <span>

#include "hone/cuda/kernels/tournament.hpp"
#include "hone/cuda/queue.hpp"

namespace hone::detail {

/// Chooses the pivot rows of a leaf, in blocks of `group` rows. Their values are its L11 and U11.
template <class Q, class F>
Players<F> play_tournament(Q& queue, MatrixView<F> leaf, int group) {
  const Index width = leaf.cols();
  // Rounds write into the first two parts in turn. The third is the final's.
  const Index most_rows = std::max<Index>(ceil_div(leaf.rows(), group) * width, most_players<F>);
  const MatrixView<F> room = queue.staging.template matrix<F>(most_rows, 3 * (width + 1));
  const auto part = [&](Index which, Index rows) {
    const MatrixView<F> columns = room.block(0, which * (width + 1), rows, width + 1);
    return Players<F>{columns.col_range(0, width),
                      reinterpret_cast<int*>(columns.col(width).data())};
  };
  Players<F> players{leaf, nullptr};
  Index round = 0;
  for (; players.values.rows() > group; ++round) {
    const Index rows = players.values.rows();
    const Players<F> winners =
        part(round % 2, rows / group * width + std::min(rows % group, width));
    queue.launch(RoundKernel<F>{players, group, winners, nullptr});
    players = winners;
  }
  const Index finalists = players.values.rows();
  const Players<F> winners = part(round % 2, width);
  queue.launch(RoundKernel<F>{players,
                              static_cast<int>(round_up(finalists, RoundKernel<F>::warp_rows)),
                              winners, room.col(2 * (width + 1)).data()});
  return winners;
}

/// Of a tall column-major panel with at most `panel_order` columns.
template <class Q, class F>
void factor_by_tournaments(Q& queue, MatrixView<F> a, std::span<Index> pivots, int group) {
  const auto cols = static_cast<int>(a.cols());
  for (int k = 0; k < cols; k += leaf_order<F>) {
    const int width = std::min(leaf_order<F>, cols - k);
    const MatrixView<F> rows = a.row_range(k, a.rows() - k);
    const Players<F> winners =
        play_tournament(queue, rows.col_range(k, width), std::min(group, most_players<F>));
    queue.launch(PromoteKernel<F>{rows, k, winners, pivots.data()});
    queue.launch(EliminateKernel<F>{rows.col_range(k, cols - k), width});
  }
}

}  // namespace hone::detail
