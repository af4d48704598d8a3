// The choices that only a measurement can settle. bench/gpu/ tries the others.
#pragma once

#include <algorithm>
#include <bit>

#include "hone/core/backend.hpp"
#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

struct Tuning {
  /// Zero chooses from the order of the matrix.
  Index outer_block = 0;
  Index inner_block = 0;
  /// Whether LU with rounded products pivots by tournament. Otherwise cuSOLVER has the panels.
  bool tournament = true;
  /// The rows in each block of a tournament: a multiple of 128, up to 1024.
  int players = 1024;
  /// Whether the next block column is factored on a second stream, during the update.
  bool look_ahead = true;
  /// The work on LU's next block column, as that of updating this many columns in FP16.
  Index panel_work = 12000;
  /// Whether hone's kernels take the triangular solves that they can. Otherwise cuBLAS does.
  bool own_solves = true;
  /// Whether LU rounds inside its triangular solves, which takes two more launches for each panel.
  bool round_inside = true;

  /// The multiprocessors for an update of so many columns, beside the next block column. Given all,
  /// it would hold them to its end, and nothing could overlap it.
  int update_share(Index multiprocessors, Index cols) const {
    // cuBLAS's kernels run in clusters of blocks.
    constexpr Index cluster = 4;
    const Index share = multiprocessors * cols / std::max<Index>(cols + panel_work, 1);
    return static_cast<int>(
        std::min(round_up(std::max(share, multiprocessors / 2), cluster), multiprocessors));
  }

  /// An update does width / 4 flops for each byte of C, so an H100 needs a width of about 1000 to
  /// be limited by its Tensor Cores. Any wider only moves work into the narrow updates inside a
  /// block.
  template <class F>
  Blocking blocking(Index n) const {
    constexpr Index widest = 1024;
    const auto whole = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(n)));
    const Index outer = outer_block > 0 ? outer_block : std::clamp<Index>(whole / 8, 64, widest);
    const Index inner = inner_block > 0 ? inner_block : std::max<Index>(whole / 16, 32);
    return {outer, std::min({inner, outer, Index{panel_order<SingleOf<F>>}})};
  }
};

}  // namespace hone::detail
