// A matrix of 8-bit integers, packed once, times vectors that are rounded to bytes as they come.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "hone/cpu/packed_product.hpp"

namespace hone::detail {

/// W = diag(scales) · Q. It is the right operand, since the product is formed as Yᵀ = Xᵀ Wᵀ.
class ByteMatrix {
 public:
  /// No integer is −128.
  ByteMatrix(const TileKernel<float>& tile, ConstView<std::int8_t> q, std::span<const float> scales)
      : packing_{.tile = tile, .segment_depth = 2 * segment_words},
        depth_(round_up(ceil_div(q.cols(), bytes_per_word), tile.step)),
        shape_(shape_for(round_up(q.rows(), tile.cols))),
        words_(shape_.size()) {
    std::fill_n(words_.data(), words_.size(), 0.0F);
    for (Index i = 0; i < q.rows(); ++i) {
      pack_row(q, i, scales[i]);
    }
    if (tile.interleaved) {
      std::vector<float> spare(static_cast<std::size_t>(tile.cols * depth_));
      interleave(tile, MatrixView(words_.data(), shape_.lines, depth_), spare.data());
    }
  }

  Index bytes() const { return words_.size() * Index{sizeof(float)}; }
  std::string_view kernel_name() const { return packing_.tile.name; }

  /// y ← W (x − lowest), where column j of x is rounded to 128 levels from lowest[j] up. Both are
  /// column-major.
  void multiply(CpuContext& cpu, ConstView<float> x, float* lowest, MatrixView<float> y,
                const Epilogue& epilogue) const {
    const OperandShape shape = shape_for(round_up(x.cols(), packing_.tile.rows));
    const PackedOperand<float> left = shape.at(cpu.packed_left.get<float>(shape.size()));
    cpu.team.run_pieces(shape.lines, left_piece_rows(packing_), x.rows() * x.cols(),
                        [&](Range lines, Scratch& scratch) {
                          pack_columns(*cpu.kernels, x, lines, left, lowest, scratch);
                        });
    const PackedProduct<float> product{.packing = packing_,
                                       .left = left,
                                       .right = shape_.at(words_.data()),
                                       .epilogue = &epilogue};
    multiply_packed(cpu, product, 0, 1.0F, 0.0F, y.transpose());
  }

 private:
  /// 4 · 127² times this is below 2³¹.
  static constexpr Index segment_words = 32768;

  OperandShape shape_for(Index lines) const {
    return {lines, depth_, ceil_div(depth_, segment_words)};
  }

  static void set_scale(const PackedOperand<float>& packed, Index line, float scale) {
    for (Index s = 0; s < packed.scales.rows(); ++s) {
      packed.scales(s, line) = scale;
    }
  }

  /// Into its panel, with the elements in the order that `round_to_bytes` gives them.
  void pack_row(ConstView<std::int8_t> q, Index i, float scale) {
    const Index width = packing_.tile.cols;
    float* first = words_.data() + i / width * width * depth_ + i % width;
    for (Index k = 0; k < q.cols(); ++k) {
      reinterpret_cast<std::int8_t*>(first + k % depth_ * width)[k / depth_] = q(i, k);
    }
    set_scale(shape_.at(words_.data()), i, scale);
  }

  /// Lines past the last column are zero.
  void pack_columns(const KernelTable& kernels, ConstView<float> x, Range lines,
                    const PackedOperand<float>& left, float* lowest, Scratch& scratch) const {
    for (Index j = lines.first; j < lines.end(); ++j) {
      const bool present = j < x.cols();
      const ByteRange range = in_family(kernels, [&](auto tag) {
        return round_to_bytes(tag, &x(0, present ? j : 0), present ? x.rows() : 0,
                              left.words + j * depth_, depth_);
      });
      set_scale(left, j, range.step);
      if (present) {
        lowest[j] = range.lowest;
      }
    }
    if (packing_.tile.interleaved) {
      const MatrixView words(left.words + lines.first * depth_, lines.count, depth_,
                             Layout::row_major);
      interleave(packing_.tile, words, scratch.get<float>(packing_.tile.rows * depth_));
    }
  }

  Packing<float> packing_;
  Index depth_;
  OperandShape shape_;
  HostBuffer<float> words_;
};

}  // namespace hone::detail
