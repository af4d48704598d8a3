#pragma once

#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

/// What `SolvePanelKernel` makes of an element b of B: the right-hand side, the unknown from what
/// substitution gives for it, and what replaces b. This one is B ← T⁻¹B.
template <class F>
struct PlainSolve {
  static constexpr int resident_blocks = 2;

  HONE_DEVICE static F right_side(const F& b) { return b; }
  HONE_DEVICE static F unknown(const F& /*b*/, F x) { return x; }
  HONE_DEVICE static F result(const F& /*b*/, F x) { return x; }
};

/// B ← B + X, where T X = 0 but for the rounding of each element of B + X as it is found.
template <class F>
struct RoundedSolve {
  /// It holds B beside X, in twice the registers.
  static constexpr int resident_blocks = 1;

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

/// Forward substitution, for a lower triangle of at most `panel_order` rows and a wide B. A lane
/// holds a column, and each warp a leaf of its rows, in registers.
template <class F, class Solve = PlainSolve<F>>
struct SolvePanelKernel {
  static constexpr Occupancy occupancy{.blocks = Solve::resident_blocks};
  static constexpr int order = leaf_order<F>;
  /// Columns of a tile start 16 bytes further round the banks.
  static constexpr int pitch = order + 16 / sizeof(F);

  using Tile = F[order][pitch];

  struct Shared {
    /// Each warp's current block of T, column after column.
    alignas(16) Tile tiles[block_warps];
    /// The rows that a step has solved for. Steps use the two copies in turn.
    F solved[2][order][warp_threads];
  };

  ScaledView<F> t;
  bool unit_diagonal;
  MatrixView<F> b;
  Solve solve{};

  LaunchShape shape() const {
    return {ceil_div(b.cols(), warp_threads),
            static_cast<int>(ceil_div(b.rows(), order)) * warp_threads};
  }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const int top = thread.warp() * order;
    const Index j = Index{thread.block()} * warp_threads + thread.lane();
    const auto rows = static_cast<int>(j < b.cols() ? b.rows() - top : 0);
    F* const column = b.data() + top * row_step() + j * (b.row_major() ? 1 : b.leading_dimension());
    F x[order];
    HONE_DEVICE_UNROLL
    for (int i = 0; i < order; ++i) {
      x[i] = i < rows ? solve.right_side(column[i * row_step()]) : F{0};
    }
    Tile& tile = shared.tiles[thread.warp()];
    load_tile(thread, 0, tile);
    HONE_DEVICE_LOOP
    for (int step = 0; step * order < b.rows(); ++step) {
      if (step == thread.warp()) {
        substitute(tile, rows, column, x);
        HONE_DEVICE_UNROLL
        for (int i = 0; i < order; ++i) {
          shared.solved[step % 2][i][thread.lane()] = x[i];
        }
      }
      thread.sync_block();
      if (step == thread.warp()) {
        store(shared.solved[step % 2], thread.lane(), rows, column);
      } else if (step < thread.warp()) {
        subtract(tile, shared.solved[step % 2], thread.lane(), x);
        load_tile(thread, step + 1, tile);
      }
    }
  }

  HONE_DEVICE Index row_step() const { return b.row_major() ? b.leading_dimension() : 1; }

  HONE_DEVICE void store(const F (&solved)[order][warp_threads], int lane, int rows,
                         F* column) const {
    HONE_DEVICE_LOOP
    for (int i = 0; i < least(rows, int{order}); ++i) {
      column[i * row_step()] = solve.result(column[i * row_step()], solved[i][lane]);
    }
  }

  /// The diagonal is stored inverted. What lies above it or beyond T is not read.
  template <class Thread>
  HONE_DEVICE void load_tile(const Thread& thread, int step, Tile& tile) const {
    constexpr int lines = warp_threads / order;
    constexpr int batch = order / lines / 2;
    const int along = thread.lane() % order;
    thread.sync_warp();
    HONE_DEVICE_LOOP
    for (int first = thread.lane() / order; first < order; first += batch * lines) {
      F values[batch];
      HONE_DEVICE_UNROLL
      for (int q = 0; q < batch; ++q) {
        const int i = thread.warp() * order + (t.values.row_major() ? first + q * lines : along);
        const int k = step * order + (t.values.row_major() ? along : first + q * lines);
        values[q] = i < t.rows() && k <= i ? t.values(i, k) : F{0};
      }
      HONE_DEVICE_UNROLL
      for (int q = 0; q < batch; ++q) {
        const int line = first + q * lines;
        (t.values.row_major() ? tile[along][line] : tile[line][along]) =
            conjugate_if(t.conjugated, values[q]);
      }
    }
    thread.sync_warp();
    if (step == thread.warp() && thread.lane() < order) {
      const bool is_one = unit_diagonal || step * order + along >= t.rows();
      tile[along][along] = is_one ? F{1} : F{1} / tile[along][along];
    }
    thread.sync_warp();
  }

  HONE_DEVICE void substitute(const Tile& tile, int rows, const F* column, F (&x)[order]) const {
    HONE_DEVICE_UNROLL
    for (int k = 0; k < order; ++k) {
      x[k] = k < rows ? solve.unknown(column[k * row_step()], x[k] * tile[k][k]) : F{0};
      HONE_DEVICE_UNROLL
      for (int i = k + 1; i < order; ++i) {
        x[i] -= tile[k][i] * x[k];
      }
    }
  }

  HONE_DEVICE static void subtract(const Tile& tile, const F (&solved)[order][warp_threads],
                                   int lane, F (&x)[order]) {
    for (int k = 0; k < order; ++k) {
      const F known = solved[k][lane];
      HONE_DEVICE_UNROLL
      for (int i = 0; i < order; ++i) {
        x[i] -= tile[k][i] * known;
      }
    }
  }
};

}  // namespace hone::detail
