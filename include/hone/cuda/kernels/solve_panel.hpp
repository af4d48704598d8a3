#pragma once

#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

/// What `SolvePanelKernel` makes of an element b of B: the right-hand side, the unknown from what
/// substitution gives for it, and what replaces b. This one is B ← T⁻¹B.
template <class F>
struct PlainSolve {
  HONE_DEVICE static F right_side(const F& b) { return b; }
  HONE_DEVICE static F unknown(const F& /*b*/, F x) { return x; }
  HONE_DEVICE static F result(const F& /*b*/, F x) { return x; }
};

/// B ← B + X, where T X = 0 but for the rounding of each element of B + X as it is found.
template <class F>
struct RoundedSolve {
  int fraction_bits;
  /// Beside a tiny pivot the feedback is huge, and is cut to this.
  float reach;

  HONE_DEVICE static F right_side(const F& /*b*/) { return F{0}; }

  HONE_DEVICE F unknown(const F& b, F x) const {
    return result(b, from_parts<F>(cut(real_part(x)), cut(imaginary_part(x)))) - b;
  }

  HONE_DEVICE F result(const F& b, F x) const {
    return from_parts<F>(rounded(real_part(b + x)), rounded(imaginary_part(b + x)));
  }

  HONE_DEVICE float cut(float x) const { return x > -reach ? least(x, reach) : -reach; }

  HONE_DEVICE float rounded(float x) const {
    const std::uint32_t half = std::uint32_t{1} << (22 - fraction_bits);
    return is_finite(x) ? bit_cast<float>((bit_cast<std::uint32_t>(x) + half) & ~(2 * half - 1))
                        : x;
  }
};

/// Forward substitution, for a lower triangle of at most `panel_order` rows and a wide B. A block
/// takes as many columns as a warp has lanes, and each warp a leaf of their rows, in registers.
template <class F, class Solve = PlainSolve<F>>
struct SolvePanelKernel {
  static constexpr Occupancy occupancy{.blocks = 2};
  static constexpr int order = leaf_order<F>;
  /// Columns of a tile start 16 bytes further round the banks.
  static constexpr int pitch = warp_threads + 16 / sizeof(F);
  /// A lane's part of the leaf. A whole column would be bound by the reads of shared memory.
  static constexpr int part_cols = 4;
  static constexpr int part_rows = order / part_cols;
  static constexpr int lanes_across = warp_threads / part_cols;
  /// The lines of a tile that a warp reads at once.
  static constexpr int lines = warp_threads / order;

  using Tile = F[order][pitch];
  using Leaf = F[order][warp_threads];
  using Part = F[part_rows][part_cols];
  using Fetched = F[order / lines];

  struct Shared {
    /// Each warp's current block of T, column after column.
    alignas(16) Tile tiles[block_warps];
    /// The rows that a step has solved for. Steps use the two copies in turn.
    alignas(16) Leaf solved[2];
  };

  ScaledView<F> t;
  bool unit_diagonal;
  Strided<F> b;
  Index cols;
  Solve solve{};

  LaunchShape shape() const {
    return {ceil_div(cols, warp_threads),
            static_cast<int>(ceil_div(t.rows(), order)) * warp_threads};
  }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const int top = thread.warp() * order;
    const Index left = Index{thread.block()} * warp_threads;
    const int row = thread.lane() / lanes_across * part_rows;
    const int col = thread.lane() % lanes_across * part_cols;
    Part x;
    each_place<part_rows, part_cols>([&](int i, int j) {
      const bool inside = top + row + i < t.rows() && left + col + j < cols;
      x[i][j] = inside ? solve.right_side(b(top + row + i, left + col + j)) : F{0};
    });
    Tile& tile = shared.tiles[thread.warp()];
    Fetched next;
    fetch(thread, 0, next);
    HONE_DEVICE_LOOP
    for (int step = 0; step < thread.warp(); ++step) {
      place(thread, step, next, tile);
      fetch(thread, step + 1, next);
      thread.meet_block();
      subtract(tile, shared.solved[step % 2], row, col, x);
    }
    place(thread, thread.warp(), next, tile);
    Leaf& solved = shared.solved[thread.warp() % 2];
    each_place<part_rows, part_cols>([&](int i, int j) { solved[row + i][col + j] = x[i][j]; });
    thread.sync_warp();
    substitute(thread, tile, solved);
    for (int step = thread.warp(); step * order < t.rows(); ++step) {
      thread.meet_block();
    }
    store(tile, top, left, thread.lane());
  }

  /// What lies above the diagonal or beyond T is not read.
  template <class Thread>
  HONE_DEVICE void fetch(const Thread& thread, int step, Fetched& values) const {
    const bool by_rows = t.values.row_major();
    const int i = thread.warp() * order + (by_rows ? thread.lane() / order : thread.lane() % order);
    const int k = step * order + (by_rows ? thread.lane() % order : thread.lane() / order);
    const Index gap = lines * t.values.leading_dimension();
    const F* first = t.values.data() + (by_rows ? k : i) + (by_rows ? i : k) * (gap / lines);
    // The range of q for which i < n and k ≤ i.
    const auto n = static_cast<int>(t.rows());
    const int begin = by_rows ? k - i : 0;
    const int end = by_rows ? n - i : (i < n ? i - k + 1 : 0);
    HONE_DEVICE_UNROLL
    for (int q = 0; q < order / lines; ++q, first += gap) {
      values[q] = q * lines >= begin && q * lines < end ? *first : F{0};
    }
  }

  /// A diagonal block is stored row after row, with its diagonal inverted.
  template <class Thread>
  HONE_DEVICE void place(const Thread& thread, int step, const Fetched& values, Tile& tile) const {
    const int along = thread.lane() % order;
    const int line = thread.lane() / order;
    const auto each_line = [&](const auto& element) {
      HONE_DEVICE_UNROLL
      for (int q = 0; q < order / lines; ++q) {
        element(line + q * lines) = conjugate_if(t.conjugated, values[q]);
      }
    };
    thread.sync_warp();
    if (t.values.row_major() != (step == thread.warp())) {
      each_line([&](int i) -> F& { return tile[along][i]; });
    } else {
      each_line([&](int k) -> F& { return tile[k][along]; });
    }
    thread.sync_warp();
    if (step == thread.warp() && line == 0) {
      const bool is_one = unit_diagonal || step * order + along >= t.rows();
      tile[along][along] = is_one ? F{1} : reciprocal(tile[along][along]);
    }
  }

  /// Each lane solves for one column of the leaf. What is to replace B then replaces the tile.
  template <class Thread>
  HONE_DEVICE void substitute(const Thread& thread, Tile& tile, Leaf& leaf) const {
    const int top = thread.warp() * order;
    const Index j = Index{thread.block()} * warp_threads + thread.lane();
    const int rows = j < cols ? static_cast<int>(t.rows()) - top : 0;
    F column[order];
    F x[order];
    HONE_DEVICE_UNROLL
    for (int i = 0; i < order; ++i) {
      column[i] = i < rows ? b(top + i, j) : F{0};
      x[i] = leaf[i][thread.lane()];
    }
    HONE_DEVICE_UNROLL
    for (int i = 0; i < order; ++i) {
      HONE_DEVICE_UNROLL
      for (int k = 0; k < i; ++k) {
        x[i] -= tile[i][k] * x[k];
      }
      x[i] = solve.unknown(column[i], x[i] * tile[i][i]);
      leaf[i][thread.lane()] = x[i];
      column[i] = solve.result(column[i], x[i]);
    }
    thread.sync_warp();
    HONE_DEVICE_UNROLL
    for (int i = 0; i < order; ++i) {
      tile[i][thread.lane()] = column[i];
    }
  }

  /// Neighbouring lanes write neighbouring elements.
  HONE_DEVICE void store(const Tile& results, int top, Index left, int lane) const {
    HONE_DEVICE_LOOP
    for (int line = 0; line < order; ++line) {
      const int i = b.col_step == 1 ? line : lane % order;
      const int j = b.col_step == 1 ? lane : line * lines + lane / order;
      if (top + i < t.rows() && left + j < cols) {
        b(top + i, left + j) = results[i][j];
      }
    }
  }

  HONE_DEVICE static void subtract(const Tile& tile, const Leaf& solved, int row, int col,
                                   Part& x) {
    constexpr int run = 2;
    HONE_DEVICE_LOOP
    for (int first = 0; first < order; first += run) {
      HONE_DEVICE_UNROLL
      for (int k = first; k < first + run; ++k) {
        each_place<part_rows, part_cols>(
            [&](int i, int j) { x[i][j] -= tile[k][row + i] * solved[k][col + j]; });
      }
    }
  }
};

}  // namespace hone::detail
