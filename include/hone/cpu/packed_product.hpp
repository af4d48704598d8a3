// The product of packed operands, after Goto and van de Geijn: a block of the packed right operand
// stays in the L2 cache while rows of the left one pass through L1.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

#include "hone/cpu/pack.hpp"

namespace hone::detail {

/// Takes a finished block of a row-major C while it is still in the cache: its first element, and
/// its rows and columns.
using Epilogue = TaskRef<const void*, Index, Index>;

template <class Real>
struct PackedProduct {
  Packing<Real> packing;
  PackedOperand<Real> left;
  PackedOperand<Real> right;
  /// Undoes any scaling that was applied to the operands as a whole.
  Real scale = 1;
  /// If not zero, row i of the product is only wanted from column i times this on.
  Index diagonal_slope = 0;
  const Epilogue* epilogue = nullptr;
  /// As in `Tile`. Rounded factors need the exact product. So does Rᴴ R, since the low bytes would
  /// add up along its diagonal.
  bool with_lows = false;
};

/// For judging whether a product is worth threads.
inline constexpr Index flops_per_element_moved = 32;

inline Index l2_cache_bytes() {
  static const Index bytes = [] {
    constexpr Index assumed = Index{512} << 10;
#ifdef _SC_LEVEL2_CACHE_SIZE
    const Index reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return reported > 0 ? reported : assumed;
#else
    return assumed;
#endif
  }();
  return bytes;
}

/// How many packed columns of this depth fill half of the L2 cache.
template <class Real>
Index cached_cols(const TileKernel<Real>& kernel, Index depth) {
  constexpr Index most_cols = 2048;
  const Index width = kernel.cols;
  const Index fitting = l2_cache_bytes() / 2 / (depth * Index{sizeof(Real)});
  return std::clamp(fitting / width * width, width, most_cols);
}

/// Multiplies one tile into a C that the kernel cannot write: one of another type or layout, or
/// only part of the tile, from column `skipped` on.
template <class Real, class T>
void multiply_through_buffer(const TileKernel<Real>& kernel, Tile<Real>& tile, Index skipped,
                             T alpha, T beta, MatrixView<T> c) {
  const Index width = kernel.cols;
  alignas(cache_line_bytes) std::array<Real, most_tile_elements> buffer;
  tile.output = {1, 0, buffer.data(), width};
  kernel.multiply(tile);
  for (Index i = 0; i < c.rows(); ++i) {
    for (Index j = 0; j < c.cols(); ++j) {
      const auto term = static_cast<T>(alpha * buffer[i * width + skipped + j]);
      c(i, j) = beta == 0 ? term : beta * c(i, j) + term;
    }
  }
}

/// Asks for piece `number` of the left operand's next rows, which come from beyond the L2 cache.
template <class Real>
void prefetch_next_rows(const Tile<Real>& tile, Index tile_rows, Index number, Index piece_words) {
  constexpr Index words_per_line = cache_line_bytes / sizeof(Real);
  const Real* first = tile.left + tile_rows * tile.depth + number * piece_words;
  for (Index word = 0; word < piece_words; word += words_per_line) {
    __builtin_prefetch(first + word, 0, 2);
  }
}

/// Updates `c`, which is the given rows and columns of the product, tile by tile.
template <class Real, class T>
void multiply_block(const PackedProduct<Real>& product, Range rows, Range cols, T alpha, T beta,
                    MatrixView<T> c) {
  const auto& [packing, left, right, scale, diagonal_slope, epilogue, with_lows] = product;
  const Index tile_rows = packing.tile.rows;
  const Index width = packing.tile.cols;
  const Range panels{cols.first / width, ceil_div(cols.end(), width) - cols.first / width};
  const Index prefetched_words = ceil_div(tile_rows * left.depth, panels.count);
  const auto factor = static_cast<T>(alpha * scale);
  const UnitScope unit(packing.tile.unit);
  Tile<Real> tile{};
  tile.depth = left.depth;
  tile.segment_depth = packing.segment_depth / 2;
  tile.gpu = packing.gpu;
  tile.with_lows = with_lows;
  for (Index i = rows.first; i < rows.end(); i += tile_rows) {
    const Index height = std::min<Index>(tile_rows, rows.end() - i);
    tile.left = left.words + i * left.depth;
    tile.row_scales = left.scales.col_range(i, tile_rows);
    for (Index panel = std::max(panels.first, i * diagonal_slope / width); panel < panels.end();
         ++panel) {
      const Index j = std::max(panel * width, cols.first);
      const Index count = std::min((panel + 1) * width, cols.end()) - j;
      tile.right = right.words + panel * width * right.depth;
      tile.col_scales = right.scales.col_range(panel * width, width);
      prefetch_next_rows(tile, tile_rows, panel - panels.first, prefetched_words);
      if constexpr (std::is_same_v<T, Real>) {
        if (height == tile_rows && count == width && c.row_major()) {
          tile.output = {factor, beta, &c(i - rows.first, j - cols.first), c.leading_dimension()};
          packing.tile.multiply(tile);
          continue;
        }
      }
      multiply_through_buffer(packing.tile, tile, j - panel * width, factor, beta,
                              c.block(i - rows.first, j - cols.first, height, count));
    }
    if (epilogue != nullptr) {
      (*epilogue)(&c(i - rows.first, 0), height, cols.count);
    }
  }
}

/// Each thread gets several tasks even of a small product, since those of a triangle are unequal,
/// and one thread comes late from the next panel.
inline Index rows_per_task(const Team& team, Index rows, Index tile_rows, Index col_blocks) {
  constexpr Index tasks_per_thread = 8;
  constexpr Index least_rows = 24;
  // A large team would wait too long for the last of longer tasks.
  const Index most_rows = team.is_large() ? 192 : 384;
  const Index wanted = rows * col_blocks / (tasks_per_thread * team.size());
  return team.share(rows, tile_rows, std::clamp(wanted, least_rows, most_rows), col_blocks);
}

/// C ← alpha · (the product's columns from `first_col` on) + beta · C. Fastest if C is row-major.
template <class Real, class T>
void multiply_packed(CpuContext& cpu, const PackedProduct<Real>& product, Index first_col, T alpha,
                     T beta, MatrixView<T> c) {
  if (c.empty()) {
    return;
  }
  // On Zen 3, shorter rows of C cost more than a block that outgrows its share of the cache.
  constexpr Index least_block_cols = 256;

  const TileKernel<Real>& kernel = product.packing.tile;
  const Index col_blocks =
      ceil_div(c.cols(), std::max(cached_cols(kernel, product.left.depth), least_block_cols));
  const Index task_cols = round_up(ceil_div(c.cols(), col_blocks), kernel.cols);
  const Index task_rows = rows_per_task(cpu.team, c.rows(), kernel.rows, col_blocks);
  const Index row_blocks = ceil_div(c.rows(), task_rows);
  const Index elements =
      c.rows() * c.cols() * ceil_div(product.left.depth, flops_per_element_moved);

  cpu.team.run(row_blocks * ceil_div(c.cols(), task_cols), elements, [&](Index task, Scratch&) {
    const Range rows = piece(task % row_blocks, task_rows, c.rows());
    const Range cols = piece(task / row_blocks, task_cols, c.cols());
    multiply_block(product, rows, {first_col + cols.first, cols.count}, alpha, beta,
                   c.block(rows.first, cols.first, rows.count, cols.count));
  });
}

}  // namespace hone::detail
