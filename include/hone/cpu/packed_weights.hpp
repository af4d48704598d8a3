// A matrix W that stays packed for the products W X and Wᵀ X, and is packed again as it changes.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "hone/cpu/gemm.hpp"

namespace hone::detail {

/// Every slab of a right operand. It takes no memory until it is first packed.
class KeptOperand {
 public:
  KeptOperand(const Packing<float>& packing, ConstView<float> b)
      : packing_(packing), b_(unscaled(b)), slab_(std::min(packing.tile.depth, b.rows())) {}

  bool in_use() const { return !slabs_.empty(); }
  Index bytes() const { return words_.size() * Index{sizeof(float)}; }

  /// Packs the rows of one segment, and some columns that start a panel.
  void pack_block(const KernelTable& kernels, Range rows, Range cols, Scratch& scratch) const {
    const Index width = packing_.tile.cols;
    const PackedOperand<float>& whole = slabs_[rows.first / slab_];
    const OperandShape shape(packing_, width, rows.count);
    const Index skipped = rows.first % slab_;
    auto* spare = scratch.get<float>(staging_size(packing_, width, shape.depth));
    for (Index j = cols.first; j < cols.end(); j += width) {
      const PackedOperand<float> panel{
          whole.words + j * whole.depth + packing_.words(skipped) * width, shape.depth,
          whole.scales.block(skipped / packing_.segment_depth, j, shape.segments, width)};
      pack_panels(kernels, packing_,
                  b_.block(rows.first, j, rows.count, std::min(width, b_.cols() - j)), {0, width},
                  panel, spare);
    }
  }

  /// The same for every row.
  void pack_cols(const KernelTable& kernels, Range cols, Scratch& scratch) const {
    for (Index s = 0; in_use() && s * slab_depth < b_.rows(); ++s) {
      pack_block(kernels, piece(s, slab_depth, b_.rows()), cols, scratch);
    }
  }

  void pack(CpuContext& cpu) {
    allocate();
    constexpr Index most_cols = 256;
    cpu.team.run_pieces(
        b_.cols(), cpu.team.share(b_.cols(), packing_.tile.cols, most_cols), b_.rows() * b_.cols(),
        [&](Range cols, Scratch& scratch) { pack_cols(*cpu.kernels, cols, scratch); });
  }

  /// A row-major C ← A B
  void multiply(CpuContext& cpu, ConstView<float> a, MatrixView<float> c,
                const Epilogue& epilogue) const {
    constexpr Index most_packed_tiles = 128;
    const Index most_rows = most_packed_tiles * packing_.tile.rows;
    for (Index i = 0; i < c.rows(); i += most_rows) {
      const Index rows = std::min(most_rows, c.rows() - i);
      SlabStack<float, float, float, float>(cpu, packing_, slab_, unscaled(a.row_range(i, rows)),
                                            b_)
          .multiply(1, 0, c.row_range(i, rows), &epilogue, slabs_.data());
    }
  }

 private:
  ScaledView<float> slab(Index s) const {
    const Range rows = piece(s, slab_, b_.rows());
    return b_.block(rows.first, 0, rows.count, b_.cols());
  }

  void allocate() {
    if (in_use()) {
      return;
    }
    const Index count = ceil_div(b_.rows(), slab_);
    const Index size = right_shape(packing_, slab(0)).size();
    words_ = HostBuffer<float>(count * size);
    slabs_.reserve(static_cast<std::size_t>(count));
    for (Index s = 0; s < count; ++s) {
      slabs_.push_back(right_shape(packing_, slab(s)).at(words_.data() + s * size));
    }
  }

  Packing<float> packing_;
  ScaledView<float> b_;
  Index slab_;
  HostBuffer<float> words_;
  std::vector<PackedOperand<float>> slabs_;
};

/// W is column-major. Products are formed as their transposes, so it is always on the right.
class PackedWeights {
 public:
  PackedWeights(const Packing<float>& packing, ConstView<float> w)
      : panel_(packing.tile.cols), w_(w), plain_(packing, w.transpose()), transposed_(packing, w) {}

  Index bytes() const { return plain_.bytes() + transposed_.bytes(); }

  /// After any change to W that did not go through `update`.
  void forget() { is_current_ = {}; }

  /// y ← W x, or Wᵀ x. Both are column-major.
  void multiply(CpuContext& cpu, bool transposed, ConstView<float> x, MatrixView<float> y,
                const Epilogue& epilogue) {
    KeptOperand& operand = transposed ? transposed_ : plain_;
    if (bool& is_current = is_current_[transposed ? 1 : 0]; !is_current) {
      operand.pack(cpu);
      is_current = true;
    }
    operand.multiply(cpu, x.transpose(), y.transpose(), epilogue);
  }

  /// Calls change(some columns) until all of W is done, and packs each run of columns both ways
  /// while it is in the cache. Returns false, with nothing done, if threads would be left idle.
  template <class Change>
  [[nodiscard]] bool update(CpuContext& cpu, const Change& change) {
    // Whole columns keep the memory in long streams. Square blocks made AdamW twice as slow on
    // Zen 3.
    const Index run = slab_depth;
    if (run % panel_ != 0 || ceil_div(w_.cols(), run) < cpu.team.size()) {
      return false;
    }
    cpu.team.run_pieces(w_.cols(), run, w_.rows() * w_.cols(), [&](Range cols, Scratch& scratch) {
      for (Index j = cols.first; j < cols.end(); j += panel_) {
        const Range panel{j, std::min(panel_, cols.end() - j)};
        change(panel);
        transposed_.pack_cols(*cpu.kernels, panel, scratch);
      }
      if (plain_.in_use()) {
        plain_.pack_block(*cpu.kernels, cols, {0, w_.rows()}, scratch);
      }
    });
    is_current_ = {plain_.in_use(), transposed_.in_use()};
    return true;
  }

 private:
  Index panel_;
  ConstView<float> w_;
  KeptOperand plain_;
  KeptOperand transposed_;
  std::array<bool, 2> is_current_{};
};

}  // namespace hone::detail
