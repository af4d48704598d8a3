// The matrix product. The threads pack some slabs of the left operand together. Then each takes a
// block of C, and packs the right operand for it into its own cache, slab by slab.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "hone/cpu/packed_product.hpp"

namespace hone::detail {

/// C ← alpha · A B + beta · C, for a row-major C and as much of A as is packed at once.
template <class Real, class A, class B, class T>
class SlabStack {
 public:
  SlabStack(CpuContext& cpu, const Packing<Real>& packing, Index slab, const ScaledView<A>& a,
            const ScaledView<B>& b)
      : cpu_(cpu),
        packing_(packing),
        slab_(slab),
        a_(a),
        b_(b),
        shape_(left_shape(packing, a_slab(0))),
        left_words_(cpu.packed_left.get<Real>(slabs() * shape_.size())) {
    const Index piece_rows = left_piece_rows(packing);
    const Index pieces = ceil_div(shape_.lines, piece_rows);
    cpu.team.run(slabs() * pieces, a.rows() * a.cols(), [&](Index task, Scratch& scratch) {
      pack_left_rows(*cpu.kernels, packing, a_slab(task / pieces),
                     piece(task % pieces, piece_rows, shape_.lines), left(task / pieces), scratch);
    });
  }

  /// `kept` has each slab of the right operand, if that is packed already.
  void multiply(RealOf<T> alpha, RealOf<T> beta, MatrixView<T> c,
                const Epilogue* epilogue = nullptr,
                const PackedOperand<Real>* kept = nullptr) const {
    // Measured on Zen 5: one leaves a thread waiting, and more read the left operand too often.
    constexpr Index tasks_per_thread = 2;
    const Index tile_cols = width() / parts_in<T>;
    const Index wanted = cpu_.team.size() == 1 ? 1 : tasks_per_thread * cpu_.team.size();
    const Index most_cols =
        round_up(cached_cols(packing_.tile, shape_.depth) / parts_in<T>, tile_cols);
    const Index task_cols = std::min(round_up(ceil_div(c.cols(), wanted), tile_cols), most_cols);
    const Index col_blocks = ceil_div(c.cols(), task_cols);
    // Each further block of rows packs the right operand again.
    const Index splits =
        col_blocks >= wanted ? 1 : cpu_.team.size() / std::gcd<Index>(col_blocks, cpu_.team.size());
    const Index task_rows = round_up(ceil_div(c.rows(), splits), packing_.tile.rows);
    const Index row_blocks = ceil_div(c.rows(), task_rows);
    const Index elements =
        c.rows() * c.cols() * ceil_div(a_.cols() * parts_in<T>, flops_per_element_moved);
    cpu_.team.run(row_blocks * col_blocks, elements, [&](Index task, Scratch& scratch) {
      const Range rows = piece(task % row_blocks, task_rows, c.rows());
      const Range cols = piece(task / row_blocks, task_cols, c.cols());
      const auto block = as_real(c.block(rows.first, cols.first, rows.count, cols.count));
      for (Index s = 0; s < slabs(); ++s) {
        const PackedOperand<Real> right =
            kept != nullptr ? kept[s].from_line(cols.first) : pack_own_right(s, cols, scratch);
        const PackedProduct<Real> product{.packing = packing_,
                                          .left = left(s),
                                          .right = right,
                                          .epilogue = s + 1 == slabs() ? epilogue : nullptr};
        multiply_block(product, rows, {0, block.cols()}, alpha, s == 0 ? beta : RealOf<T>{1},
                       block);
      }
    });
  }

 private:
  Index slabs() const { return ceil_div(a_.cols(), slab_); }
  Index width() const { return packing_.tile.cols; }
  Range depth(Index s) const { return piece(s, slab_, a_.cols()); }
  ScaledView<A> a_slab(Index s) const {
    return a_.block(0, depth(s).first, a_.rows(), depth(s).count);
  }

  PackedOperand<Real> left(Index s) const {
    return left_shape(packing_, a_slab(s)).at(left_words_ + s * shape_.size());
  }

  PackedOperand<Real> pack_own_right(Index s, Range cols, Scratch& scratch) const {
    const ScaledView<B> b = b_.block(depth(s).first, cols.first, depth(s).count, cols.count);
    const OperandShape shape = right_shape(packing_, b);
    const Index packed_bytes = shape.size() * Index{sizeof(Real)};
    auto* bytes = scratch.get<std::byte>(
        packed_bytes + staging_size(packing_, width(), shape.depth) * Index{sizeof(RealOf<B>)});
    const PackedOperand<Real> packed = shape.at(reinterpret_cast<Real*>(bytes));
    pack_panels(*cpu_.kernels, packing_, b, {0, shape.lines}, packed,
                reinterpret_cast<RealOf<B>*>(bytes + packed_bytes));
    return packed;
  }

  CpuContext& cpu_;
  const Packing<Real>& packing_;
  Index slab_;
  ScaledView<A> a_;
  ScaledView<B> b_;
  /// Of a whole slab of the left operand.
  OperandShape shape_;
  Real* left_words_;
};

/// C ← alpha · A B + beta · C, where A has at least one column.
template <class Real, class A, class B, class T>
void gemm(CpuContext& cpu, const Packing<Real>& packing, RealOf<T> alpha, const ScaledView<A>& a,
          const ScaledView<B>& b, RealOf<T> beta, MatrixView<T> c) {
  if (!c.row_major()) {
    gemm(cpu, packing, alpha, b.transpose(), a.transpose(), beta, c.transpose());
    return;
  }
  constexpr Index most_packed_tiles = 1024;
  const Index most_packed_rows = most_packed_tiles * packing.tile.rows;
  const Index most_depth = packing.products() == 1 ? packing.tile.depth : slab_depth;
  const Index slab = std::min(most_depth / parts_in<T>, a.cols());
  for (Index i = 0; i < c.rows() && !c.empty(); i += most_packed_rows) {
    const Index rows = std::min(most_packed_rows, c.rows() - i);
    const Index stack = most_packed_rows / round_up(rows, left_piece_rows(packing)) * slab;
    for (Index k = 0; k < a.cols(); k += stack) {
      const Index depth = std::min(stack, a.cols() - k);
      SlabStack<Real, A, B, T>(cpu, packing, slab, a.block(i, k, rows, depth),
                               b.block(k, 0, depth, b.cols()))
          .multiply(alpha, k == 0 ? beta : 1, c.row_range(i, rows));
    }
  }
}

/// The same in C's own precision.
template <class A, class T>
void plain_gemm(CpuContext& cpu, RealOf<T> alpha, const ScaledView<A>& a, Input<T> b,
                RealOf<T> beta, MatrixView<T> c) {
  const Packing<RealOf<T>> plain{.tile = cpu.kernels->plain<RealOf<T>>()};
  gemm(cpu, plain, alpha, a, unscaled(b), beta, c);
}

}  // namespace hone::detail
