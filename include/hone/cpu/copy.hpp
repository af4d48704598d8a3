// Threaded copies and row swaps.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "hone/cpu/context.hpp"

namespace hone::detail {

/// Threads get rows in multiples of this, so that they never share a cache line.
inline constexpr Index row_unit = 16;

/// Refinement copies many single vectors, which in a small solve are not worth a kernel's setup.
template <class T>
bool is_one_plain_row(const ScaledView<T>& a) {
  return a.rows() == 1 && a.cols() > 0 && a.values.row_major() && !a.conjugated &&
         a.row_scales == nullptr && a.col_scales == nullptr;
}

/// Each thread writes rows of its own, whole ones if there are enough, so new pages are touched in
/// parallel. A transposing copy goes through them in tiles, whose shape was measured on Zen 5.
template <class From, class To>
HONE_OUT_OF_LINE void copy(CpuContext& cpu, const ScaledView<From>& source, MatrixView<To> target) {
  constexpr Index most_rows = 512;
  constexpr Index tile_cols = 64;
  const ScaledView<From> from = target.row_major() ? source : source.transpose();
  const MatrixView<To> to = target.row_major() ? target : target.transpose();
  if (to.empty()) {
    return;
  }
  if constexpr (std::is_same_v<From, To>) {
    if (is_one_plain_row(from)) {
      std::memmove(static_cast<void*>(to.data()), from.values.data(), to.cols() * sizeof(To));
      return;
    }
  }
  const Index length = cpu.team.share(to.rows(), row_unit, most_rows);
  const Index row_blocks = ceil_div(to.rows(), length);
  const Index col_blocks = ceil_div(Index{cpu.team.size()}, row_blocks);
  const Index width = round_up(ceil_div(to.cols(), col_blocks), tile_cols);
  const Index step = from.values.row_major() ? width : tile_cols;
  const Index tasks = row_blocks * ceil_div(to.cols(), width);
  cpu.team.run(tasks, to.rows() * to.cols(), [&](Index task, Scratch&) {
    const Range rows = piece(task % row_blocks, length, to.rows());
    const Range cols = piece(task / row_blocks, width, to.cols());
    for (Index j = cols.first; j < cols.end(); j += step) {
      const Index count = std::min(step, cols.end() - j);
      copy_block(*cpu.kernels, from.block(rows.first, j, rows.count, count),
                 to.block(rows.first, j, rows.count, count));
    }
  });
}

/// Meanwhile it asks for the run at `upcoming`, whose place the hardware cannot guess.
template <class T>
void swap_runs(T* first, T* second, const T* upcoming, Index count) {
  constexpr Index chunk = cache_line_bytes / sizeof(T);
  Index j = 0;
  // A copy of fixed size is vectorised at -O2, where std::swap_ranges is not.
  for (; j + chunk <= count; j += chunk) {
    __builtin_prefetch(upcoming + j, 1);
    std::array<std::byte, cache_line_bytes> held;
    std::memcpy(held.data(), first + j, sizeof held);
    std::memcpy(static_cast<void*>(first + j), second + j, sizeof held);
    std::memcpy(static_cast<void*>(second + j), held.data(), sizeof held);
  }
  std::swap_ranges(first + j, first + count, second + j);
}

template <class T>
void swap_rows_serially(MatrixView<T> a, std::span<const Index> pivots) {
  const Index count = std::ssize(pivots);
  if (a.row_major()) {
    for (Index i = 0; i < count; ++i) {
      if (pivots[i] != i) {
        swap_runs(&a(i, 0), &a(pivots[i], 0), &a(pivots[std::min(i + 1, count - 1)], 0), a.cols());
      }
    }
    return;
  }
  for (Index j = 0; j < a.cols(); ++j) {
    T* column = &a(0, j);
    const T* next_column = &a(0, std::min(j + 1, a.cols() - 1));
    for (Index i = 0; i < count; ++i) {
      __builtin_prefetch(next_column + pivots[i], 1);
      std::swap(column[i], column[pivots[i]]);
    }
  }
}

/// Exchanges row i with row pivots[i], for each i in turn.
template <class T>
void swap_rows(CpuContext& cpu, MatrixView<T> a, std::span<const Index> pivots) {
  constexpr Index longest_run = 4096;
  const Index length = cpu.team.share(a.cols(), row_unit, longest_run);
  cpu.team.run_pieces(a.cols(), length, 2 * a.cols() * std::ssize(pivots),
                      [&](Range cols, Scratch&) {
                        swap_rows_serially(a.col_range(cols.first, cols.count), pivots);
                      });
}

}  // namespace hone::detail
