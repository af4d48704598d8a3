// A matrix with a multiple of the identity below it, which is never formed.
#pragma once

#include <algorithm>

#include "hone/core/backend.hpp"
#include "hone/core/extended_sum.hpp"

namespace hone::detail {

/// [top; ridge · C], where C has the column scales of `top`. Without `stacked` it is just `top`.
template <class Operator>
struct Ridged {
  Operator top;
  bool stacked = false;
  double ridge = 0;

  Index rows() const { return top.rows() + (stacked ? top.cols() : 0); }
  Index cols() const { return top.cols(); }

  /// The rows of a column of the whole that belong to each part.
  template <class W>
  MatrixView<W> upper_part(MatrixView<W> x) const {
    return x.row_range(0, top.rows());
  }

  template <class W>
  MatrixView<W> lower_part(MatrixView<W> x) const {
    return x.row_range(top.rows(), cols());
  }
};

/// to ← to + factor · diag(scales) · from, where the factor and the scales may be squared first.
template <class W, class Real>
struct AddDiagonalProduct {
  double factor;
  const Real* scales;
  bool squared;
  ConstView<W> from;
  MatrixView<W> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const double element = factor * scales[i];
    to(i, j) += (squared ? element * element : element) * from(i, j);
  }
};

/// The same for the parts of one column, into `ExtendedSum`s.
template <class T>
struct AddDiagonalProductExactly {
  double factor;
  const RealOf<T>* scales;
  ConstView<double> from;
  MatrixView<double> sums;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    ExtendedSum::product(factor * scales[i / parts_in<T>], from(i, 0)).add_to(sums, i);
  }
};

/// The rows of ridge · diag(scales) from `first` on.
template <class F, class Real>
struct RowsOfDiagonal {
  double ridge;
  const Real* scales;
  Index first;
  MatrixView<F> to;

  HONE_HOST_DEVICE void operator()(Index j, Index i) const {
    to(i, j) = from_parts<F>(first + i == j ? ridge * scales[j] : 0, 0);
  }
};

/// With `squares`, each element of A stands for its squared modulus.
enum class Sums { plain, compensated, squares };

/// y ← y + alpha · A x, or y + alpha · Aᴴx, for alpha = ±1.
template <Lane L, template <class> class Operator, class T, class W>
void multiply(L& lane, Sums sums, double alpha, const Ridged<Operator<T>>& a, bool adjoint_matrix,
              Input<W> x, MatrixView<W> y) {
  const Operator<T> top = adjoint_matrix ? a.top.adjoint() : a.top;
  const ConstView<W> from = adjoint_matrix ? a.upper_part(x) : x;
  const MatrixView<W> to = adjoint_matrix ? y : a.upper_part(y);
  if (sums == Sums::squares) {
    lane.multiply_squares(top, from, to);
  } else if (sums == Sums::plain) {
    lane.multiply(alpha, top, from, to);
  } else {
    lane.multiply_compensated(alpha, top, from, to);
  }
  if (a.stacked) {
    lane.for_each(a.cols(), y.cols(),
                  AddDiagonalProduct<W, RealOf<T>>{
                      alpha * a.ridge, a.top.col_scales, sums == Sums::squares,
                      adjoint_matrix ? a.lower_part(x) : x, adjoint_matrix ? y : a.lower_part(y)});
  }
}

/// As the lane's own, by A or by Aᴴ.
template <Lane L, template <class> class Operator, class T, class W>
void subtract_exactly(L& lane, const Ridged<Operator<T>>& a, bool adjoint_matrix, Input<W> x,
                      MatrixView<W> sums) {
  adjoint_matrix ? lane.subtract_exactly(a.top.adjoint(), a.upper_part(x), sums)
                 : lane.subtract_exactly(a.top, x, a.upper_part(sums));
  if (a.stacked) {
    lane.for_each(a.cols() * parts_in<T>, 1,
                  AddDiagonalProductExactly<T>{
                      -a.ridge, a.top.col_scales, as_real(adjoint_matrix ? a.lower_part(x) : x),
                      as_real(adjoint_matrix ? sums : a.lower_part(sums))});
  }
}

/// to ← the rows of A from `first` on.
template <Lane L, class T, class F>
void copy_rows(L& lane, const Ridged<ScaledView<T>>& a, Index first, MatrixView<F> to) {
  const Index of_top = std::clamp<Index>(a.top.rows() - first, 0, to.rows());
  if (of_top > 0) {
    lane.copy(a.top.block(first, 0, of_top, a.cols()), to.row_range(0, of_top));
  }
  if (const Index rest = to.rows() - of_top; rest > 0) {
    lane.for_each(
        a.cols(), rest,
        RowsOfDiagonal<F, RealOf<T>>{a.ridge, a.top.col_scales, first + of_top - a.top.rows(),
                                     to.row_range(of_top, rest)});
  }
}

}  // namespace hone::detail
