// LU of a leaf of columns by tournament pivoting (Grigori, Demmel and Xiang, 2011), so that no
// pivot needs a search across the whole card. All matrices here are column-major.
//
// Each block of rows chooses its own pivot rows by partial pivoting. The winners meet again, with
// their original values, until one block is left. Its winners go to the top, and the other rows are
// eliminated without any further search.
#pragma once

#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

/// The rows in one block.
template <class F>
inline constexpr int most_players = 1024 / parts_in<F>;

/// 1 / pivot. A zero pivot eliminates nothing, and stays on the diagonal to be found.
template <class F>
HONE_DEVICE F reciprocal_or_zero(F pivot) {
  return pivot == F{0} ? F{0} : reciprocal(pivot);
}

/// Rows that are still in the tournament.
template <class F>
struct Players {
  MatrixView<F> values;
  /// Where each is in the panel. Null in the first round, where all are in their places.
  int* rows;
};

/// One round. In the final, the winners' values are their L and U.
template <class F>
struct RoundKernel {
  static constexpr Occupancy occupancy{};
  /// A pivot row takes longer to read from shared memory than to multiply, so it serves several.
  static constexpr int rows_held = most_players<F> / block_threads;
  static constexpr int warp_rows = rows_held * warp_threads;
  static constexpr int order = leaf_order<F>;
  static constexpr unsigned row_bits = most_players<F> - 1;

  /// Each warp offers its best row. Steps use the two copies in turn, which saves a barrier.
  struct Shared {
    alignas(16) F offers[2][block_warps][order];
    unsigned keys[2][block_warps];
    int winners[order];
  };

  /// A thread's rows. They move one place to the left in each step, so that every step uses the
  /// same registers.
  struct Hand {
    F rows[rows_held][order];
    /// A key is the size of a row's first element, and in its `row_bits` the complement of its
    /// number. So keys are distinct, and of two equal sizes the earlier row wins. These masks leave
    /// no size to a row that is not playing.
    unsigned masks[rows_held];
  };

  Players<F> players;
  /// The rows in a block, which fill whole warps.
  int group;
  Players<F> winners;
  /// In the final, room for `most_players<F>` rows. Otherwise it is null.
  F* factors;

  LaunchShape shape() const { return {ceil_div(players.values.rows(), group), group / rows_held}; }

  /// Which of the block's rows a thread holds in place r.
  template <class Thread>
  HONE_DEVICE static int row_of(const Thread& thread, int r) {
    return thread.warp() * warp_rows + r * warp_threads + thread.lane();
  }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Index top = Index{thread.block()} * group;
    const auto cols = static_cast<int>(players.values.cols());
    const auto count = static_cast<int>(least<Index>(players.values.rows() - top, group));
    Hand hand;
    const F* column = &in_column(players.values, top, 0) + row_of(thread, 0);
    HONE_DEVICE_UNROLL
    for (int j = 0; j < order; ++j, column += players.values.leading_dimension()) {
      HONE_DEVICE_UNROLL
      for (int r = 0; r < rows_held; ++r) {
        hand.rows[r][j] = row_of(thread, r) < count && j < cols ? column[r * warp_threads] : F{0};
      }
    }
    HONE_DEVICE_UNROLL
    for (int r = 0; r < rows_held; ++r) {
      hand.masks[r] = (row_of(thread, r) < count ? ~0U : row_bits) - row_of(thread, r);
    }
    const int steps = least(cols, count);
    play<order>(thread, shared, steps, hand);
    thread.sync_block();
    send_on(thread, shared, top, steps);
  }

  /// The steps from the one that has `Width` columns left.
  template <int Width, class Thread>
  HONE_DEVICE void play(const Thread& thread, Shared& shared, int steps, Hand& hand) const {
    constexpr int narrower = Width - order / 4;
    HONE_DEVICE_LOOP
    for (int step = order - Width; step < least(steps, order - narrower); ++step) {
      const int winner = choose_pivot<Width>(thread, shared, step % 2, hand);
      const F* pivot_row = shared.offers[step % 2][winner / warp_rows];
      eliminate<Width>(thread, step, pivot_row, hand);
      if (thread.index() == 0) {
        shared.winners[step] = winner;
      }
      if (factors != nullptr && step + thread.index() < static_cast<int>(players.values.cols())) {
        factors[winner + (step + thread.index()) * most_players<F>] = pivot_row[thread.index()];
      }
    }
    if constexpr (narrower > 0) {
      play<narrower>(thread, shared, steps, hand);
    }
  }

  /// Returns the row that starts with the largest element, to 13 bits, and takes it out of play.
  template <int Width, class Thread>
  HONE_DEVICE int choose_pivot(const Thread& thread, Shared& shared, int copy, Hand& hand) const {
    constexpr unsigned sign_bit = 1U << 31;
    unsigned keys[rows_held];
    unsigned best = 0;
    HONE_DEVICE_UNROLL
    for (int r = 0; r < rows_held; ++r) {
      const float size = sum_of_parts(hand.rows[r][0]);
      keys[r] = (bit_cast<unsigned>(size) | sign_bit | row_bits) & hand.masks[r];
      best = keys[r] > best ? keys[r] : best;
    }
    best = thread.warp_max(best);
    HONE_DEVICE_UNROLL
    for (int r = 0; r < rows_held; ++r) {
      if (keys[r] == best) {
        shared.keys[copy][thread.warp()] = best;
        HONE_DEVICE_UNROLL
        for (int j = 0; j < Width; ++j) {
          shared.offers[copy][thread.warp()][j] = hand.rows[r][j];
        }
      }
    }
    thread.sync_block();
    const bool has_warp = thread.lane() * warp_rows < group;
    best = thread.warp_max(has_warp ? shared.keys[copy][thread.lane()] : 0);
    HONE_DEVICE_UNROLL
    for (int r = 0; r < rows_held; ++r) {
      hand.masks[r] &= keys[r] == best ? row_bits : ~0U;
    }
    return static_cast<int>(~best & row_bits);
  }

  template <int Width, class Thread>
  HONE_DEVICE void eliminate(const Thread& thread, int step, const F* pivot_row, Hand& hand) const {
    // The reads are under way during the division.
    F u[Width];
    HONE_DEVICE_UNROLL
    for (int j = 0; j < Width; ++j) {
      u[j] = pivot_row[j];
    }
    const F inverse = reciprocal_or_zero(u[0]);
    F multipliers[rows_held];
    HONE_DEVICE_UNROLL
    for (int r = 0; r < rows_held; ++r) {
      multipliers[r] = hand.rows[r][0] * inverse;
      HONE_DEVICE_UNROLL
      for (int j = 1; j < Width; ++j) {
        hand.rows[r][j - 1] = hand.rows[r][j] - multipliers[r] * u[j];
      }
    }
    HONE_DEVICE_UNROLL
    for (int r = 0; r < rows_held; ++r) {
      if (factors != nullptr && hand.masks[r] > row_bits) {
        factors[row_of(thread, r) + step * most_players<F>] = multipliers[r];
      }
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
    // All the loads come before the first store.
    constexpr int batch = 8;
    const int warps = group / warp_rows;
    const Strided<F> source = factors == nullptr
                                  ? Strided<F>{values.data(), 1, values.leading_dimension()}
                                  : Strided<F>{factors, 1, most_players<F>};
    HONE_DEVICE_LOOP
    for (int first = thread.warp() * batch; first < values.cols(); first += warps * batch) {
      F held[batch];
      HONE_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) {
        held[j] = first + j < values.cols() ? source(from, first + j) : F{0};
      }
      HONE_DEVICE_UNROLL
      for (int j = 0; j < batch; ++j) {
        if (first + j < values.cols()) {
          in_column(winners.values, to, first + j) = held[j];
        }
      }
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
/// A thread solves for one row of L21. Then each warp updates some columns of all the block's rows.
template <class F>
struct EliminateKernel {
  static constexpr Occupancy occupancy{.blocks = 2};
  static constexpr int order = leaf_order<F>;
  static constexpr int rows_held = 4;
  static constexpr int block_rows = rows_held * warp_threads;
  static constexpr int batch = order / 4;

  struct Shared {
    /// Column after column, with the diagonal inverted, and zero beyond the matrix.
    alignas(16) F u[panel_order<F>][order];
    /// A lane's rows are a warp apart in the matrix, and together here.
    alignas(16) F l[order][warp_threads][rows_held];
  };

  MatrixView<F> a;
  int width;

  LaunchShape shape() const { return {ceil_div(a.rows() - width, block_rows)}; }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Index top = width + Index{thread.block()} * block_rows;
    const Index i = top + thread.index();
    const int known = thread.index() < block_rows && i < a.rows() ? width : 0;
    F l[order];
    HONE_DEVICE_UNROLL
    for (int k = 0; k < order; ++k) {
      l[k] = k < known ? in_column(a, i, k) : F{0};
    }
    load_u(thread.index(), shared);
    thread.sync_block();
    if (thread.index() < block_rows) {
      HONE_DEVICE_UNROLL
      for (int j = 0; j < order; ++j) {
        HONE_DEVICE_UNROLL
        for (int k = 0; k < j; ++k) {
          l[j] -= l[k] * shared.u[j][k];
        }
        l[j] = l[j] * shared.u[j][j];
        shared.l[j][thread.lane()][thread.warp()] = l[j];
        if (j < known) {
          in_column(a, i, j) = l[j];
        }
      }
    }
    thread.sync_block();
    HONE_DEVICE_LOOP
    for (int j = order + thread.warp() * batch; j < a.cols(); j += block_warps * batch) {
      update(top, thread.lane(), j, shared);
    }
  }

  HONE_DEVICE void load_u(int index, Shared& shared) const {
    constexpr int step = block_threads / order;
    constexpr int per_thread = panel_order<F> / step;
    const int k = index % order;
    const auto cols = static_cast<int>(a.cols());
    const F* element = &in_column(a, k, index / order);
    F values[per_thread];
    HONE_DEVICE_UNROLL
    for (int q = 0; q < per_thread; ++q, element += step * a.leading_dimension()) {
      values[q] = k < width && index / order + q * step < cols ? *element : F{0};
    }
    HONE_DEVICE_UNROLL
    for (int q = 0; q < per_thread; ++q) {
      const int j = index / order + q * step;
      const bool on_diagonal = q * step < order && j == k;
      shared.u[j][k] = on_diagonal ? reciprocal_or_zero(values[q]) : values[q];
    }
  }

  HONE_DEVICE void update(Index top, int lane, int first_col, const Shared& shared) const {
    F* const corner = &in_column(a, top, first_col) + lane;
    const auto rows = static_cast<int>(a.rows() - top) - lane;
    const auto cols = static_cast<int>(a.cols()) - first_col;
    F values[batch][rows_held];
    each_place<batch, rows_held>([&](int j, int r) {
      const int i = r * warp_threads;
      values[j][r] = i < rows && j < cols ? corner[i + j * a.leading_dimension()] : F{0};
    });
    constexpr int run = 16 / sizeof(F);
    HONE_DEVICE_LOOP
    for (int first = 0; first < order; first += run) {
      HONE_DEVICE_UNROLL
      for (int k = 0; k < run; ++k) {
        each_place<batch, rows_held>([&](int j, int r) {
          values[j][r] -= shared.l[first + k][lane][r] * shared.u[first_col + j][first + k];
        });
      }
    }
    each_place<batch, rows_held>([&](int j, int r) {
      const int i = r * warp_threads;
      if (i < rows && j < cols) {
        corner[i + j * a.leading_dimension()] = values[j][r];
      }
    });
  }
};

}  // namespace hone::detail
