// A head of rows that is eliminated exactly, without forming the Schur complement S:
//
//     A₁₁ = M₁M₂,    W₀ = M₁⁻¹A₁₂,    W₁ = M₂⁻ᴴA₂₁ᴴ,    S = A₂₂ − W₁ᴴW₀.
//
// The head is graded. Its coarse rows come first and cancel most of A₂₂, which takes FP64. The fine
// rows of W are far smaller, so that their products may be in FP32.
#pragma once

#include <array>
#include <vector>

#include "hone/factor/principal_submatrix.hpp"
#include "hone/factor/two_sided.hpp"

namespace hone::detail {

template <Lane L, class W, bool Hermitian>
class EliminatedHead {
  using Dense = TwoSidedFactors<L, W, Hermitian>;
  static constexpr int sides = Dense::sides;

 public:
  /// Both lists are sorted. Returns false after a breakdown.
  template <class T>
  bool eliminate(L& lane, const PrincipalSubmatrix<T>& a, std::span<const Index> coarse,
                 std::span<const Index> fine) {
    constexpr Index width = 256;
    rows_.assign(coarse.begin(), coarse.end());
    rows_.insert(rows_.end(), fine.begin(), fine.end());
    coarse_count_ = std::ssize(coarse);
    a11_.resize(lane, order(), order(), L::factor_layout);
    gather_rows(a, 0, coarse, a11_.first_cols(coarse_count_));
    gather_rows(a, 0, fine, a11_.view().col_range(coarse_count_, std::ssize(fine)));
    if ([[maybe_unused]] const auto flushing = lane.flush_subnormals();
        !factors_.factor(lane, a11_.view())) {
      return false;
    }
    for (Matrix<W, L>& w : w_) {
      w.resize(lane, order(), a.order());
    }
    const std::vector<Index> all = in_order(a.order());
    lane.share_out(ceil_div(a.order(), width), [&](L& own, Index number) {
      const Index first = number * width;
      const Index count = std::min(width, a.order() - first);
      const Matrix<W, L> block(own, order(), count, L::factor_layout);
      for (int side = 0; side < sides; ++side) {
        gather_rows(a, side, std::span(all).subspan(first, count), block.view());
        [[maybe_unused]] const auto flushing = own.flush_subnormals();
        factors_.solve_first(own, side, block.view());
        own.copy(unscaled(block.view()), w_[side].view().col_range(first, count));
      }
    });
    return true;
  }

  /// y ← M₁⁻¹b₁, and b₂ ← b₂ − W₁ᴴy. The head's own rows of b are spoilt.
  void solve_forward(L& lane, int side, MatrixView<W> b) {
    y_.resize(lane, order(), b.cols());
    lane.for_each(order(), b.cols(), PermuteRows<W>{rows_.data(), false, b, y_.view()});
    factors_.solve_first(lane, side, y_.view());
    lane.multiply(-1, adjoint(w_[Dense::other(side)].view()), y_.view(), b);
  }

  /// x₁ ← M₂⁻¹(y − W₀x₂), where x₁ is zero so far.
  void solve_backward(L& lane, int side, MatrixView<W> x) {
    lane.multiply(-1, unscaled(w_[side].view()), x, y_.view());
    factors_.solve_second(lane, side, y_.view());
    lane.for_each(order(), x.cols(), PermuteRows<W>{rows_.data(), true, y_.view(), x});
  }

  /// s ← s − W₁ᴴW₀ on these rows and columns of A, for one part of the head. Of a Hermitian s it
  /// finds the upper triangle.
  void subtract_coarse(L& lane, std::span<const Index> rows, MatrixView<W> s) const {
    subtract(lane, 0, coarse_count_, rows, s);
  }

  template <class E>
  void subtract_fine(L& lane, std::span<const Index> rows, MatrixView<E> s) const {
    subtract(lane, coarse_count_, order(), rows, s);
  }

 private:
  Index order() const { return std::ssize(rows_); }

  template <class T>
  void gather_rows(const PrincipalSubmatrix<T>& a, int side, std::span<const Index> cols,
                   MatrixView<W> to) const {
    a.gather(side, std::span(rows_).first(coarse_count_), cols, to.row_range(0, coarse_count_));
    a.gather(side, std::span(rows_).subspan(coarse_count_), cols,
             to.row_range(coarse_count_, order() - coarse_count_));
  }

  /// For the rows of W from `first` up to `end`.
  template <class E>
  void subtract(L& lane, Index first, Index end, std::span<const Index> cols,
                MatrixView<E> s) const {
    constexpr Index deepest = 256 / parts_in<W>;
    const Index depth = ceil_div(end - first, std::max<Index>(ceil_div(end - first, deepest), 1));
    const Matrix<E, L> picked(lane, depth, sides * s.cols());
    for (; first < end; first += depth) {
      const MatrixView<E> slab = picked.view().row_range(0, std::min(depth, end - first));
      for (Index j = 0; j < slab.cols(); ++j) {
        const MatrixView<W> column = w_[j / s.cols()].col(cols[j % s.cols()]);
        lane.copy(unscaled(column.row_range(first, slab.rows())), slab.col(j));
      }
      const auto product =
          lane.pack(own_precision<E>, adjoint(slab.col_range((sides - 1) * s.cols(), s.cols())),
                    unscaled(slab.col_range(0, s.cols())));
      Hermitian ? lane.subtract_upper_product(product, 0, s) : lane.subtract_product(product, 0, s);
    }
  }

  std::vector<Index> rows_;
  Index coarse_count_ = 0;
  Matrix<W, L> a11_;
  Dense factors_;
  /// W has a column for every row of A. Those of the head itself meet only zeros, or are not read.
  std::array<Matrix<W, L>, sides> w_;
  Matrix<W, L> y_;
};

}  // namespace hone::detail
