// Householder QR with column pivoting, in the blocked form of Quintana-Ortí, Sun and Bischof
// (1998).
//
// Within a block, the columns that are still to be chosen stand for A − V Fᴴ. Only the chosen
// column and one row are brought up to date, which is enough to downdate the norms. One product
// then updates the rest.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "hone/core/matrix.hpp"
#include "hone/factor/determinant.hpp"

namespace hone::detail {

/// The first of the largest squared norms, and whether downdating has cost any of them half of its
/// digits.
struct LargestColumn {
  struct Value {
    double square;
    Index col;
    bool has_cancelled;
  };

  /// The downdated squares, beside those that they began as.
  ConstView<double> squares;

  HONE_HOST_DEVICE static Value identity() { return {-1, 0, false}; }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    const Value& best = b.square > a.square || (b.square == a.square && b.col < a.col) ? b : a;
    return {best.square, best.col, a.has_cancelled || b.has_cancelled};
  }

  HONE_HOST_DEVICE Value operator()(Index j, Index /*one*/) const {
    return {squares(j, 0), j, squares(j, 0) < 0x1p-26 * squares(j, 1)};
  }
};

template <class E>
struct SwapTwoColumns {
  MatrixView<E> a;
  Index first;
  Index second;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const E held = a(i, first);
    a(i, first) = a(i, second);
    a(i, second) = held;
  }
};

/// v ← [1; the rest of x / divisor], and x ← [beta; the rest of v].
template <class W>
struct StoreReflector {
  MatrixView<W> x;
  W reciprocal;
  double beta;
  MatrixView<W> v;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    v(i, 0) = i == 0 ? W{1} : x(i, 0) * reciprocal;
    x(i, 0) = i == 0 ? W{beta} : v(i, 0);
  }
};

template <class W>
struct MultiplyBy {
  W factor;
  MatrixView<W> x;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { x(i, j) = factor * x(i, j); }
};

template <class W>
struct SubtractSquares {
  ConstView<W> x;
  MatrixView<double> squares;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    squares(i, 0) -= squared_modulus(x(i, 0));
  }
};

/// Overwrites a tall, column-major A with R and the reflections: Hₙ ⋯ H₁ A P = R, for
/// H = I − τ v vᴴ.
template <Lane L, class W>
class ColumnPivoting {
 public:
  ColumnPivoting(L& lane, MatrixView<W> a)
      : lane_(lane),
        a_(a),
        m_(a.rows()),
        n_(a.cols()),
        v_(lane, m_, block),
        f_(lane, n_, block),
        work_(lane, std::max(n_, block), 2),
        squares_(lane, n_, 2),
        order_(in_order(n_)) {}

  /// Calls keep_going(the share of the columns) between blocks, and returns false if it does.
  template <class KeepGoing>
  bool run(const KeepGoing& keep_going) {
    for (bool norms_are_due = true; done() < n_;) {
      if (done() > 0 && !keep_going(static_cast<double>(done()) / static_cast<double>(n_))) {
        return false;
      }
      if (norms_are_due) {
        measure_columns();
      }
      norms_are_due = factor_block();
    }
    return true;
  }

  const std::vector<W>& taus() const { return taus_; }
  /// The column of A that is in each place.
  const std::vector<Index>& order() const { return order_; }

 private:
  static constexpr Index block = 32;

  Index done() const { return std::ssize(taus_); }

  void measure_columns() {
    const Index k = done();
    const MatrixView<double> squares = squares_.view().row_range(k, n_ - k);
    lane_.row_magnitudes(unscaled(a_.block(k, k, m_ - k, n_ - k).transpose()), Summed::squares,
                         squares.col(1).data(), squares.data());
    lane_.copy(unscaled(squares.col(0)), squares.col(1));
  }

  /// Returns whether it ended because the norms must be computed again.
  bool factor_block() {
    const Index first = done();
    fill(lane_, v_.view().row_range(first, std::min(block, m_ - first)), 0);
    bool has_cancelled = false;
    while (done() < std::min(first + block, n_) && !has_cancelled) {
      const Index k = done();
      const auto largest =
          reduce_column(lane_, n_ - k, LargestColumn{squares_.view().row_range(k, n_ - k)});
      has_cancelled = largest.has_cancelled;
      if (!has_cancelled) {
        exchange(k, k + largest.col, k - first);
        eliminate(first, k);
      }
    }
    // A2 ← A2 − V Fᴴ
    const Index width = done() - first;
    if (width > 0 && done() < n_) {
      lane_.gemm(Precision::fp64, -1, unscaled(v_.view().block(first, 0, m_ - first, width)),
                 adjoint(f_.view().block(done(), 0, n_ - done(), width)), 1,
                 a_.block(first, done(), m_ - first, n_ - done()));
    }
    return has_cancelled;
  }

  void exchange(Index k, Index pivot, Index pending) {
    if (pivot != k) {
      std::swap(order_[k], order_[pivot]);
      lane_.for_each(m_, 1, SwapTwoColumns<W>{a_, k, pivot});
      lane_.for_each(pending, 1, SwapTwoColumns<W>{f_.view().transpose(), k, pivot});
      lane_.for_each(2, 1, SwapTwoColumns<double>{squares_.view().transpose(), k, pivot});
    }
  }

  /// Column k, in the block that begins at `first`.
  void eliminate(Index first, Index k) {
    const Index j = k - first;
    const Index rest = n_ - k - 1;
    const MatrixView<W> v = v_.view().block(k, j, m_ - k, 1);
    const MatrixView<W> f = f_.view().block(k + 1, 0, rest, j + 1);
    const MatrixView<W> w = work_.view().block(0, 0, j + 1, 1);
    const MatrixView<W> earlier = w.row_range(0, j);
    if (j > 0) {
      lane_.copy(adjoint(f_.view().block(k, 0, 1, j)), earlier);
      lane_.multiply(-1, unscaled(v_.view().block(first, 0, m_ - first, j)), earlier,
                     a_.block(first, k, m_ - first, 1));
    }
    taus_.push_back(make_reflector(a_.block(k, k, m_ - k, 1), v));
    if (rest == 0) {
      return;
    }

    // f ← conj(τ) (Aᴴv − F Vᴴv)
    fill(lane_, f.col(j), 0);
    lane_.multiply(1, adjoint(a_.block(k, k + 1, m_ - k, rest)), v, f.col(j));
    if (j > 0) {
      fill(lane_, earlier, 0);
      lane_.multiply(1, adjoint(v_.view().block(k, 0, m_ - k, j)), v, earlier);
      lane_.multiply(-1, unscaled(f.col_range(0, j)), earlier, f.col(j));
    }
    lane_.for_each(rest, 1, MultiplyBy<W>{conjugate(taus_.back()), f.col(j)});

    // Row k of A − V Fᴴ is that of R, and leaves the norms.
    const MatrixView<W> row = work_.view().block(0, 1, rest, 1);
    lane_.copy(adjoint(a_.block(k, k + 1, 1, rest)), row);
    lane_.copy(adjoint(v_.view().block(k, 0, 1, j + 1)), w);
    lane_.multiply(-1, unscaled(f), w, row);
    lane_.for_each(rest, 1, SubtractSquares<W>{row, squares_.view().row_range(k + 1, rest)});
  }

  /// Returns the τ for which H x = β e₁, with β real.
  W make_reflector(MatrixView<W> x, MatrixView<W> v) {
    W alpha{};
    lane_.download(static_cast<const W*>(x.data()), std::span(&alpha, 1));
    const double below =
        reduce_column(lane_, x.rows() - 1, SquaredNorm<W>{{}, x.row_range(1, x.rows() - 1)});
    const double real = real_part(alpha);
    if (below + squared_modulus(imaginary_part(alpha)) <= smallest_normal<double>) {
      lane_.for_each(x.rows(), 1, StoreReflector<W>{x, W{0}, real, v});
      return W{0};
    }
    const double beta = -std::copysign(std::sqrt(squared_modulus(alpha) + below), real);
    lane_.for_each(x.rows(), 1, StoreReflector<W>{x, W{1} / (alpha - W{beta}), beta, v});
    return conjugate((W{beta} - alpha) / beta);
  }

  L& lane_;
  MatrixView<W> a_;
  Index m_;
  Index n_;
  Matrix<W, L> v_;
  Matrix<W, L> f_;
  Matrix<W, L> work_;
  Matrix<double, L> squares_;
  std::vector<Index> order_;
  std::vector<W> taus_;
};

}  // namespace hone::detail
