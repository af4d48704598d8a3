// A matrix whose rows and columns are taken in another order.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "hone/core/random.hpp"
#include "hone/factor/determinant.hpp"
#include "hone/factor/factored.hpp"

namespace hone::detail {

/// The numbers below n, of which the first `count` are drawn at random. Each draw is the same
/// however many follow it.
inline std::vector<Index> drawn_first(Index n, Index count) {
  std::vector<Index> order = in_order(n);
  for (Index i = 0; i < count; ++i) {
    std::swap(order[i], order[i + random_word(i) % (n - i)]);
  }
  return order;
}

/// The order of elimination. Each part is sorted, so that it is read along the memory.
inline std::vector<Index> graded_order(Index n, Grading grading) {
  std::vector<Index> order = drawn_first(n, grading.lead);
  std::sort(order.begin(), order.begin() + grading.head);
  std::sort(order.begin() + grading.head, order.begin() + grading.lead);
  std::sort(order.begin() + grading.lead, order.end());
  return order;
}

/// to ← P from, or Pᵀ from, where row i of P A is row order[i] of A.
template <class W>
struct PermuteRows {
  const Index* order;
  bool inverse;
  ConstView<W> from;
  MatrixView<W> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    to(inverse ? order[i] : i, j) = from(inverse ? i : order[i], j);
  }
};

/// x ← P x. It uses `spare` up.
template <Lane L, class W>
void take_order(L& lane, const Index* order, MatrixView<W> x, MatrixView<W> spare) {
  lane.copy(unscaled(x), spare);
  lane.for_each(x.rows(), x.cols(), PermuteRows<W>{order, false, spare, x});
}

/// x ← Pᵀx. It uses `spare` up.
template <Lane L, class W>
void restore_order(L& lane, const Index* order, MatrixView<W> x, MatrixView<W> spare) {
  lane.copy(unscaled(x), spare);
  lane.for_each(x.rows(), x.cols(), PermuteRows<W>{order, true, spare, x});
}

/// Of a matrix with both scales, which may be Hermitian. No branch depends on the triangle, so that
/// many loads can be under way.
template <class T>
HONE_HOST_DEVICE inline WideOf<T> scaled_element(const ScaledView<T>& a, Index row, Index col) {
  const Index shift = static_cast<Index>(a.hermitian) * static_cast<Index>(row < col) * (col - row);
  T stored = a.values(row + shift, col - shift);
  if constexpr (is_complex<T>) {
    stored = a.hermitian && row == col ? T{stored.real()}
                                       : conjugate_if(a.conjugated != (shift > 0), stored);
  }
  return static_cast<WideOf<T>>(stored) * double{a.row_scales[row]} * double{a.col_scales[col]};
}

/// to[k · step] ← a(rows[k], col), of a column-major matrix in the host's memory. Scattered
/// elements each have a cache line of their own, so it asks for those of the next column meanwhile.
template <class T>
void gather_column(const ScaledView<T>& a, std::span<const Index> rows, Index col, Index next_col,
                   WideOf<T>* to, Index step) {
  const T* values = &a.values(0, col);
  const T* upcoming = &a.values(0, next_col);
  const double scale = a.col_scales[col];
  for (Index k = 0; k < std::ssize(rows); ++k) {
    const Index i = rows[k];
    __builtin_prefetch(upcoming + i, 0, 2);
    to[k * step] = static_cast<WideOf<T>>(conjugate_if(a.conjugated, values[i])) *
                   double{a.row_scales[i]} * scale;
  }
}

/// to(i, j) ← a(rows[i], cols[j]), or zero for i < j if A is Hermitian. It runs along the memory.
template <class T>
struct Gather {
  ScaledView<T> a;
  const Index* rows;
  const Index* cols;
  WideOf<T>* to;
  Index stride;

  HONE_HOST_DEVICE void operator()(Index along, Index line) const {
    const Index i = a.values.row_major() ? line : along;
    const Index j = a.values.row_major() ? along : line;
    to[along + line * stride] =
        a.hermitian && i < j ? WideOf<T>{0} : scaled_element(a, rows[i], cols[j]);
  }
};

/// Element (i, j) is element (rows[i], cols[j]) of a scaled matrix. Both lists are in the lane's
/// memory.
template <Lane L, class T>
class ReorderedMatrix {
 public:
  using W = WideOf<T>;

  ReorderedMatrix(L& lane, const ScaledView<T>& a, const Index* rows, const Index* cols)
      : lane_(lane), a_(a), rows_(rows), cols_(cols) {}

  /// A copy in the layout of A, which is valid until the next. Of a Hermitian matrix, it starts on
  /// the diagonal and has only the lower triangle.
  MatrixView<W> block(Index i, Index j, Index rows, Index cols) {
    const bool by_rows = a_.values.row_major();
    copy_.resize(lane_, rows, cols, a_.values.layout());
    if constexpr (SharesOut<L>) {
      // In a sorted list, what lies below the diagonal is all in the stored triangle.
      if (!a_.hermitian || std::is_sorted(rows_ + i, rows_ + i + rows)) {
        by_rows ? gather_on_host(a_.transpose(), cols_ + j, rows_ + i, copy_.view().transpose())
                : gather_on_host(a_, rows_ + i, cols_ + j, copy_.view());
        return copy_.view();
      }
    }
    const Index stride = copy_.view().leading_dimension();
    lane_.for_each(by_rows ? cols : rows, by_rows ? rows : cols,
                   Gather<T>{a_, rows_ + i, cols_ + j, copy_.data(), stride});
    return copy_.view();
  }

 private:
  /// A row-major matrix comes transposed, and so do the triangle that is wanted and `to`.
  void gather_on_host(const ScaledView<T>& a, const Index* rows, const Index* cols,
                      MatrixView<W> to) {
    constexpr Index width = 16;
    const bool by_rows = a_.values.row_major();
    lane_.share_out(ceil_div(to.cols(), width), [&](L& /*own*/, Index task) {
      const Index end = std::min((task + 1) * width, to.cols());
      for (Index j = task * width; j < end; ++j) {
        const Index top = a_.hermitian && !by_rows ? j : 0;
        const Index bottom = a_.hermitian && by_rows ? std::min(j + 1, to.rows()) : to.rows();
        W* column = to.col(j).data();
        std::fill(column, column + top, W{0});
        gather_column(a, {rows + top, rows + bottom}, cols[j], cols[std::min(j + 1, end - 1)],
                      column + top, 1);
        std::fill(column + bottom, column + to.rows(), W{0});
        if (a_.hermitian && j < to.rows()) {
          column[j] = real_part(column[j]);
        }
      }
    });
  }

  L& lane_;
  ScaledView<T> a_;
  const Index* rows_;
  const Index* cols_;
  Matrix<W, L> copy_;
};

}  // namespace hone::detail
