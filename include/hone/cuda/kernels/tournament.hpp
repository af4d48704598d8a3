// LU of a leaf of columns by tournament pivoting (Grigori, Demmel and Xiang, 2011), so that no
// pivot needs a search across the whole card. All matrices here are column-major.
//
// Each block of rows chooses its own pivot rows by partial pivoting. The winners meet again, with
// their original values, until one block is left. Its winners go to the top, and the other rows are
// eliminated without any further search.
#pragma once

#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

/// In one block. Complex division needs more registers than a block of 1024 threads may have.
template <class F>
inline constexpr int most_players = 1024 / parts_in<F>;

/// 1 / pivot. A zero pivot eliminates nothing, and stays on the diagonal to be found.
template <class F>
HONE_DEVICE F reciprocal_or_zero(F pivot) {
  return pivot == F{0} ? F{0} : F{1} / pivot;
}

/// Rows that are still in the tournament.
template <class F>
struct Players {
  MatrixView<F> values;
  /// Where each is in the panel. Null in the first round, where all are in their places.
  int* rows;
};

/// One round. Each thread holds a row. In the final, the winners' values are their L and U.
template <class F>
struct RoundKernel {
  static constexpr Occupancy occupancy{most_players<F>, 1};
  static constexpr int order = leaf_order<F>;
  static constexpr int most_warps = most_players<F> / warp_threads;

  /// Each warp offers its best row. Steps use the two copies in turn, which saves a barrier.
  struct Shared {
    alignas(16) F offers[2][most_warps][order];
    unsigned keys[2][most_warps];
    int winners[order];
  };

  Players<F> players;
  int group;
  Players<F> winners;
  /// In the final, room for `most_players<F>` rows. Otherwise it is null.
  F* factors;

  LaunchShape shape() const { return {ceil_div(players.values.rows(), group), group}; }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Index top = Index{thread.block()} * group;
    const auto cols = static_cast<int>(players.values.cols());
    const auto count = static_cast<int>(least<Index>(players.values.rows() - top, group));
    bool playing = thread.index() < count;
    F row[order];
    HONE_DEVICE_UNROLL
    for (int j = 0; j < order; ++j) {
      row[j] = playing && j < cols ? in_column(players.values, top + thread.index(), j) : F{0};
    }
    const int steps = least(cols, count);
    HONE_DEVICE_LOOP
    for (int step = 0; step < steps; ++step) {
      const int winner = choose_pivot(thread, shared, step % 2, playing, row);
      const F* pivot_row = shared.offers[step % 2][winner / warp_threads];
      playing = playing && thread.index() != winner;
      const F multiplier = eliminate(pivot_row, row);
      if (thread.index() == 0) {
        shared.winners[step] = winner;
      }
      if (factors != nullptr) {
        record(thread.index(), step, winner, pivot_row, playing, multiplier);
      }
    }
    thread.sync_block();
    send_on(thread, shared, top, steps);
  }

  /// Returns the thread whose row starts with the largest element, to 13 bits.
  template <class Thread>
  HONE_DEVICE int choose_pivot(const Thread& thread, Shared& shared, int copy, bool playing,
                               const F (&row)[order]) const {
    constexpr unsigned thread_bits = most_players<F> - 1;
    constexpr unsigned playing_bit = 1U << 31;
    const float size = sum_of_parts(row[0]);
    // Keys are distinct, and of two equal sizes the earlier row wins.
    const unsigned rank =
        playing ? bit_cast<unsigned>(size) | playing_bit | thread_bits : thread_bits;
    const unsigned key = rank - thread.index();
    if (thread.warp_max(key) == key) {
      shared.keys[copy][thread.warp()] = key;
      HONE_DEVICE_UNROLL
      for (int j = 0; j < order; ++j) {
        shared.offers[copy][thread.warp()][j] = row[j];
      }
    }
    thread.sync_block();
    const bool has_warp = thread.lane() * warp_threads < group;
    return static_cast<int>(~thread.warp_max(has_warp ? shared.keys[copy][thread.lane()] : 0) &
                            thread_bits);
  }

  /// The row also moves one place to the left, so that every step uses the same registers.
  HONE_DEVICE static F eliminate(const F* pivot_row, F (&row)[order]) {
    const F multiplier = row[0] * reciprocal_or_zero(pivot_row[0]);
    HONE_DEVICE_UNROLL
    for (int j = 1; j < order; ++j) {
      row[j - 1] = row[j] - multiplier * pivot_row[j];
    }
    return multiplier;
  }

  HONE_DEVICE void record(int index, int step, int winner, const F* pivot_row, bool playing,
                          F multiplier) const {
    if (playing) {
      factors[index + step * most_players<F>] = multiplier;
    }
    if (step + index < static_cast<int>(players.values.cols())) {
      factors[winner + (step + index) * most_players<F>] = pivot_row[index];
    }
  }

  template <class Thread>
  HONE_DEVICE void send_on(const Thread& thread, const Shared& shared, Index top, int count) const {
    const MatrixView<F>& values = players.values;
    if (thread.lane() >= count) {
      return;
    }
    const Index from = top + shared.winners[thread.lane()];
    const Index to = thread.block() * values.cols() + thread.lane();
    if (thread.warp() == 0) {
      winners.rows[to] = players.rows == nullptr ? static_cast<int>(from) : players.rows[from];
    }
    for (Index j = thread.warp(); j < values.cols(); j += group / warp_threads) {
      in_column(winners.values, to, j) =
          factors == nullptr ? in_column(values, from, j) : factors[from + j * most_players<F>];
    }
  }
};

/// Brings the winners to the top, in every column of the panel, and finishes their rows:
///
///     [ L10  L11\U11  U12 ],  where U12 = L11⁻¹ A12.
///
/// A warp takes a column, and each lane a winner.
template <class F>
struct PromoteKernel {
  static constexpr Occupancy occupancy{};
  using Shared = NoSharedMemory;
  static constexpr int order = leaf_order<F>;

  /// The panel, from row `first` down. The leaf starts at that column.
  MatrixView<F> a;
  int first;
  Players<F> winners;
  Index* pivots;

  LaunchShape shape() const { return shape_for(a.cols() * warp_threads); }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const Index j = thread.in_grid() / warp_threads;
    if (j >= a.cols()) {
      return;
    }
    const int i = thread.lane();
    const auto count = static_cast<int>(winners.values.cols());
    const int winner = i < count ? winners.rows[i] : 0;
    const F displaced = i < count ? in_column(a, i, j) : F{0};
    F value = in_column(a, winner, j);
    const int destination = follow_swaps(thread, winner, count, j == 0);
    if (j >= first + count) {
      value = substitute(thread, value);
    } else if (j >= first && i < count) {
      value = in_column(winners.values, i, j - first);
    }
    thread.sync_warp();
    if (i < count) {
      in_column(a, i, j) = value;
    }
    if (i < count && destination >= count) {
      in_column(a, destination, j) = displaced;
    }
  }

  /// Turns the winners into a sequence of swaps. Returns where they take the lane's own top row.
  template <class Thread>
  HONE_DEVICE int follow_swaps(const Thread& thread, int winner, int count, bool store) const {
    int destination = thread.lane();
    HONE_DEVICE_LOOP
    for (int step = 0; step < count; ++step) {
      const int partner = thread.shuffle(winner, step);
      winner = winner == step ? partner : winner;
      destination = destination == step ? partner : (destination == partner ? step : destination);
      if (store && thread.lane() == step) {
        pivots[first + step] = first + partner;
      }
    }
    return destination;
  }

  /// Only a whole leaf has columns to its right.
  template <class Thread>
  HONE_DEVICE F substitute(const Thread& thread, F value) const {
    const int i = thread.lane();
    F l[order];
    HONE_DEVICE_UNROLL
    for (int k = 0; k < order; ++k) {
      l[k] = k < i && i < order ? in_column(winners.values, i, k) : F{0};
    }
    HONE_DEVICE_UNROLL
    for (int k = 0; k < order - 1; ++k) {
      const F solved = thread.shuffle(value, k);
      value = k < i ? value - l[k] * solved : value;
    }
    return value;
  }
};

/// L21 ← A21 U11⁻¹ and A22 ← A22 − L21 U12, in a = [U11 U12; A21 A22].
///
/// Several threads share each row. All of them solve for its L21, and each updates some columns.
template <class F>
struct EliminateKernel {
  static constexpr Occupancy occupancy{.blocks = 2};
  static constexpr int order = leaf_order<F>;
  static constexpr int block_rows = 64;
  static constexpr int threads_per_row = block_threads / block_rows;
  static constexpr int batch = order / 4;

  struct Shared {
    /// Column after column, with the diagonal inverted, and zero beyond the matrix.
    alignas(16) F u[panel_order<F>][order];
  };

  MatrixView<F> a;
  int width;

  LaunchShape shape() const { return {ceil_div(a.rows() - width, block_rows)}; }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Index i = width + Index{thread.block()} * block_rows + thread.index() % block_rows;
    const int part = thread.index() / block_rows;
    F l[order];
    HONE_DEVICE_UNROLL
    for (int k = 0; k < order; ++k) {
      l[k] = i < a.rows() && k < width ? in_column(a, i, k) : F{0};
    }
    load_u(thread.index(), shared);
    thread.sync_block();
    if (i >= a.rows()) {
      return;
    }
    HONE_DEVICE_UNROLL
    for (int j = 0; j < order; ++j) {
      HONE_DEVICE_UNROLL
      for (int k = 0; k < j; ++k) {
        l[j] -= l[k] * shared.u[j][k];
      }
      l[j] = l[j] * shared.u[j][j];
      if (j % threads_per_row == part && j < width) {
        in_column(a, i, j) = l[j];
      }
    }
    HONE_DEVICE_LOOP
    for (int j = order + part * batch; j < a.cols(); j += threads_per_row * batch) {
      update(i, j, l, shared);
    }
  }

  HONE_DEVICE void load_u(int index, Shared& shared) const {
    constexpr int step = block_threads / order;
    constexpr int per_thread = panel_order<F> / step;
    const int k = index % order;
    const auto cols = static_cast<int>(a.cols());
    F values[per_thread];
    HONE_DEVICE_UNROLL
    for (int q = 0; q < per_thread; ++q) {
      const int j = index / order + q * step;
      values[q] = in_column(a, least(k, width - 1), least(j, cols - 1));
    }
    HONE_DEVICE_UNROLL
    for (int q = 0; q < per_thread; ++q) {
      const int j = index / order + q * step;
      const F value = k < width && j < cols ? values[q] : F{0};
      const bool on_diagonal = q * step < order && j == k;
      shared.u[j][k] = on_diagonal ? reciprocal_or_zero(value) : value;
    }
  }

  HONE_DEVICE void update(Index i, int first_col, const F (&l)[order], const Shared& shared) const {
    F values[batch];
    HONE_DEVICE_UNROLL
    for (int j = 0; j < batch; ++j) {
      values[j] = first_col + j < a.cols() ? in_column(a, i, first_col + j) : F{0};
    }
    HONE_DEVICE_UNROLL
    for (int j = 0; j < batch; ++j) {
      F sum{0};
      HONE_DEVICE_UNROLL
      for (int k = 0; k < order; ++k) {
        sum += l[k] * shared.u[first_col + j][k];
      }
      if (first_col + j < a.cols()) {
        in_column(a, i, first_col + j) = values[j] - sum;
      }
    }
  }
};

}  // namespace hone::detail
