// The factors of a QR with column pivoting, on the host, and the solution of least norm from them.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <vector>

#include "hone/core/staging.hpp"
#include "hone/factor/column_pivoting.hpp"

namespace hone::detail {

/// A P = Q R for a tall A. Each operation takes the first `rank` reflections, or that much of R.
template <class W>
class PivotedQr {
 public:
  using Vector = Eigen::VectorX<W>;

  /// Calls keep_going(the share of the columns) now and then, and returns false if it does.
  template <Lane L, class KeepGoing>
  bool factor(L& lane, Eigen::MatrixX<W> a, const KeepGoing& keep_going) {
    using Internal = InternalOf<W>;
    a_ = std::move(a);
    const MatrixView<Internal> host = internal(MatrixView<W>(a_.data(), a_.rows(), a_.cols()));
    Staging<Internal, L> staging;
    const MatrixView<Internal> staged = staging.output(lane, host, true);
    ColumnPivoting<L, Internal> pivoting(lane, staged);
    if (!pivoting.run(keep_going)) {
      return false;
    }
    staging.deliver(lane, staged, host);
    order_ = pivoting.order();
    tau_ = Eigen::Map<const Vector>(reinterpret_cast<const W*>(pivoting.taus().data()), a_.cols());
    return true;
  }

  /// R, above the reflections.
  const Eigen::MatrixX<W>& r() const { return a_; }
  double pivot_size(Index k) const { return std::abs(a_(k, k)); }
  /// The column of A that is column i of A P.
  Index pivot(Index i) const { return order_[i]; }

  /// v ← R⁻¹v, where a remainder no larger than `noise` counts as zero.
  void back_substitute(Index rank, Vector& v, double noise = 0) const {
    for (Index i = rank - 1; i >= 0; --i) {
      v(i) = std::abs(v(i)) <= noise ? W{0} : v(i) / a_(i, i);
      v.head(i) -= W{v(i)} * a_.col(i).head(i);
    }
  }

  /// v ← R⁻ᴴv
  void forward_substitute(Index rank, Vector& v) const {
    for (Index i = 0; i < rank; ++i) {
      v(i) = (v(i) - a_.col(i).head(i).dot(v.head(i))) / Eigen::numext::conj(a_(i, i));
    }
  }

  /// v ← Q v or Qᴴv, in as many of its first rows as A has.
  void reflect(Index rank, bool adjoint_q, Vector& v) const {
    for (Index step = 0; step < rank; ++step) {
      const Index k = adjoint_q ? step : rank - 1 - step;
      reflect_once(k, adjoint_q ? tau_(k) : Eigen::numext::conj(tau_(k)), v.data());
    }
  }

  /// Of A, if that is square. A unitary I − τ v vᴴ has the determinant −τ / conj(τ).
  Unbounded<InternalOf<W>> determinant() const {
    using Product = Unbounded<InternalOf<W>>;
    Product product = Product::of(sign_of_permutation(order_));
    for (Index k = 0; k < tau_.size(); ++k) {
      const W sign = tau_(k) == W{0} ? W{1} : -Eigen::numext::conj(tau_(k)) / tau_(k);
      product = product * Product::of(std::bit_cast<InternalOf<W>>(W{sign * a_(k, k)}));
    }
    return product;
  }

 private:
  /// v ← (I − τ h hᴴ) v, where h is zero above row k, and one in it.
  void reflect_once(Index k, W tau, W* v) const {
    const auto h = a_.col(k).tail(a_.rows() - k - 1);
    Eigen::Map<Vector> below(v + k + 1, h.size());
    const W weight = tau * (v[k] + h.dot(below));
    v[k] -= weight;
    below -= weight * h;
  }

  Eigen::MatrixX<W> a_;
  Vector tau_;
  std::vector<Index> order_;
};

/// The rows of a matrix in order of falling size. With its columns pivoted too, Householder QR
/// leaves in each row an error that is small beside that row (Cox and Higham, 1998).
template <class W>
std::vector<Index> largest_rows_first(const Eigen::MatrixX<W>& a) {
  Eigen::VectorXd sizes = Eigen::VectorXd::Zero(a.rows());
  for (Index j = 0; j < a.cols(); ++j) {
    sizes = sizes.cwiseMax(a.col(j).cwiseAbs());
  }
  std::vector<Index> order = in_order(a.rows());
  std::ranges::stable_sort(order, [&](Index i, Index k) { return sizes(i) > sizes(k); });
  return order;
}

/// With A P = Q R₁₁ [I S] once what lies beyond the rank is dropped, A x only depends on
/// y = [I S] Pᵀx. This finds the x with a given y and the least ‖D⁻¹x‖, from
///
///     G = E [I S] Pᵀ D,    Gᴴ = Q₂ R₂
///
/// E takes the size of each row of G to its fourth root. That keeps their order for the pivoting,
/// and their squares from underflowing.
template <class W>
class LeastNorm {
 public:
  using Vector = Eigen::VectorX<W>;

  /// `noise` is the size of the rounding errors in R, and no element of `d` is above 1.
  template <Lane L, class KeepGoing>
  bool factor(L& lane, const PivotedQr<W>& a, Index rank, double noise, Eigen::VectorXd d,
              const KeepGoing& keep_going) {
    d_ = std::move(d);
    Eigen::MatrixX<W> g(d_.size(), rank);
    for (Index j = 0; rank > 0 && j < d_.size(); ++j) {
      Vector column = j < rank ? Vector(Vector::Unit(rank, j)) : Vector(a.r().col(j).head(rank));
      // D could make the noise in a large column outweigh a small column, so S leaves it out.
      a.back_substitute(j < rank ? 0 : rank, column, noise);
      g.row(a.pivot(j)) = d_(a.pivot(j)) * column.adjoint();
    }
    order_ = largest_rows_first(g);
    e_.resize(rank);
    for (Index i = 0; i < rank; ++i) {
      e_(i) = std::pow(g.col(i).cwiseAbs().maxCoeff(), -0.75);
      g.col(i) = Vector(e_(i) * g.col(i)(order_));
    }
    return qr_.factor(lane, std::move(g), keep_going);
  }

  /// x = D G⁺E y
  Vector solve(const Vector& y) const {
    Vector v = Vector::Zero(d_.size());
    for (Index i = 0; i < e_.size(); ++i) {
      v(i) = y(qr_.pivot(i)) * e_(qr_.pivot(i));
    }
    qr_.forward_substitute(e_.size(), v);
    qr_.reflect(e_.size(), false, v);
    Vector x(d_.size());
    x(order_) = v;
    return x.cwiseProduct(d_);
  }

  /// The adjoint of that.
  Vector solve_adjoint(const Vector& x) const {
    Vector v = x.cwiseProduct(d_)(order_);
    qr_.reflect(e_.size(), true, v);
    qr_.back_substitute(e_.size(), v);
    Vector y(e_.size());
    for (Index i = 0; i < e_.size(); ++i) {
      y(qr_.pivot(i)) = v(i) * e_(qr_.pivot(i));
    }
    return y;
  }

 private:
  PivotedQr<W> qr_;
  Eigen::VectorXd d_;
  Eigen::VectorXd e_;
  /// The rows of Gᴴ, as they were factored.
  std::vector<Index> order_;
};

}  // namespace hone::detail
