// QR that decides the rank, in FP64. It comes in two forms:
//
// - Pivoted: the R of an ordinary QR is factored again, with column pivoting.
// - Sorted: for rows of very different sizes. The rank is that of A with its rows levelled. The
//   independent columns of A itself are then factored, with the largest rows first.
#pragma once

#include <memory>
#include <optional>

#include "hone/factor/factors.hpp"
#include "hone/factor/host_vectors.hpp"
#include "hone/factor/pivoted_qr.hpp"

namespace hone::detail {

template <Lane L, class W>
class RankRevealingQr final : public OrthogonalFactors<L, W> {
  using Element = StandardOf<W>;
  using Vector = Eigen::VectorX<Element>;

 public:
  /// `col_scales` lead from the columns of Â to the caller's, whose norm is minimised. A column is
  /// dependent if less than `tolerance` of it is left, and R has relative errors of about `noise`.
  RankRevealingQr(Eigen::VectorXd col_scales, double tolerance, double noise)
      : col_scales_(std::move(col_scales)),
        units_(Eigen::VectorXd::Ones(col_scales_.size())),
        tolerance_(tolerance),
        noise_(noise) {}

  /// From factors of `a`, and their R.
  template <class Operator>
  Factored factor_pivoted(L& lane, const Operator& a,
                          std::shared_ptr<OrthogonalFactors<L, W>> outer, Eigen::MatrixX<Element> r,
                          const FactorProgress& progress) {
    outer_ = std::move(outer);
    const auto to_rows_of_r = [&](MatrixView<W> column) {
      outer_->apply_q(lane, true, column);
      return to_host(lane, column);
    };
    return qr_.factor(lane, std::move(r), progress)
               ? decide_rank(lane, a, qr_, to_rows_of_r, progress)
               : Factored{Ending::cancelled};
  }

  /// The rows are measured in the caller's units of x, or else in those of Â.
  template <class Operator>
  Factored factor_sorted(L& lane, const Operator& a, bool in_callers_units,
                         const FactorProgress& progress) {
    Eigen::MatrixX<Element> values = matrix_on_host<W>(lane, a);
    if (in_callers_units) {
      units_ = col_scales_.minCoeff() / col_scales_.array();
    }
    const Eigen::VectorXd levels = rescale_columns(values);
    PivotedQr<Element> levelled;
    if (!levelled.factor(lane, levels.asDiagonal() * values, progress)) {
      return {Ending::cancelled};
    }
    const auto to_levelled_rows = [&](MatrixView<W> column) {
      return Vector(to_host(lane, column).cwiseProduct(levels));
    };
    const Factored result = decide_rank(lane, a, levelled, to_levelled_rows, progress);
    rows_ = largest_rows_first(values);
    const std::span<const Index> independent(columns_.data(), static_cast<std::size_t>(rank_));
    const bool finished = !result.failure && qr_.factor(lane, values(rows_, independent), progress);
    return finished ? result : Factored{Ending::cancelled};
  }

  void solve_r(L& lane, bool adjoint_solve, MatrixView<W> x) override {
    for (Index j = 0; j < x.cols(); ++j) {
      const Vector v = to_host(lane, x.col(j));
      from_host(lane, adjoint_solve ? solve_adjoint(v) : solve_forward(v), x.col(j));
    }
  }

  void copy_r(L& lane, MatrixView<W> to) override {
    if (outer_) {
      outer_->copy_r(lane, to);
    }
  }

  void apply_q(L& lane, bool adjoint_q, MatrixView<W> x) override {
    if (outer_ && adjoint_q) {
      outer_->apply_q(lane, true, x);
    }
    for (Index j = 0; j < x.cols(); ++j) {
      Vector v = to_host(lane, x.col(j).row_range(0, qr_.r().rows()));
      v = !outer_ && adjoint_q ? Vector(v(rows_)) : v;
      qr_.reflect(rank_, adjoint_q, v);
      if (!outer_ && !adjoint_q) {
        v(rows_) = Vector(v);
      }
      from_host(lane, v, x.col(j));
    }
    if (outer_ && !adjoint_q) {
      outer_->apply_q(lane, false, x);
    }
  }

  /// For full rank.
  Unbounded<W> determinant(L& lane) override {
    if (outer_) {
      return outer_->determinant(lane);
    }
    const double sign = sign_of_permutation(rows_) * sign_of_permutation(columns_);
    return qr_.determinant() * Unbounded<W>::of(sign, -units_.array().log2().round().sum());
  }

 private:
  /// Heavy rows have set the scales of Â. These level the columns once the rows are level, and
  /// leave the rows' sizes on both sides of 1, so that their squares are in range. Returns the
  /// scales that level the rows.
  Eigen::VectorXd rescale_columns(Eigen::MatrixX<Element>& a) {
    const auto power_below = [](double size) { return size > 0 ? std::exp2(std::logb(size)) : 1; };
    Eigen::ArrayXd sizes = Eigen::ArrayXd::Zero(a.rows());
    for (Index j = 0; j < a.cols(); ++j) {
      sizes = sizes.max(units_(j) * a.col(j).array().abs());
    }
    sizes = (sizes > 0).select(sizes, sizes.maxCoeff()).unaryExpr(power_below).eval();
    const double middle = power_below(std::sqrt(sizes.minCoeff()) * std::sqrt(sizes.maxCoeff()));
    for (Index j = 0; j < a.cols(); ++j) {
      units_(j) /= middle * power_below((units_(j) * a.col(j).array().abs() / sizes).maxCoeff());
      a.col(j) *= units_(j);
    }
    return middle / sizes;
  }

  /// `qr` is of transform(Â · diag(units)). Rounding may have made its last pivots, so each must
  /// show itself in A too.
  template <class Operator, class Transform>
  Factored decide_rank(L& lane, const Operator& a, const PivotedQr<Element>& qr,
                       const Transform& transform, const FactorProgress& progress) {
    const Index n = a.cols();
    const double least_pivot = tolerance_ * qr.pivot_size(0);
    rank_ = 0;
    while (rank_ < n && qr.pivot_size(rank_) > least_pivot) {
      ++rank_;
    }
    const Matrix<W, L> x(lane, n, 1);
    const Matrix<W, L> rest(lane, a.rows(), 1);
    for (; rank_ > 1; --rank_) {
      // A x is the last pivot column, less its part along the earlier ones. A compensated product
      // cancels most of it, so that the errors of Q only touch what is left.
      const Index k = rank_ - 1;
      Vector coefficients = -qr.r().col(k).head(k);
      qr.back_substitute(k, coefficients);
      Vector v = Vector::Zero(n);
      for (Index i = 0; i <= k; ++i) {
        v(qr.pivot(i)) = units_(qr.pivot(i)) * (i < k ? coefficients(i) : Element{1});
      }
      from_host(lane, v, x.view());
      fill(lane, rest.view(), 0);
      multiply(lane, Sums::compensated, 1, a, false, x.view(), rest.view());
      v = transform(rest.view());
      qr.reflect(k, true, v);
      if (v.tail(v.size() - k).norm() > least_pivot) {
        break;
      }
    }
    for (Index j = 0; j < n; ++j) {
      columns_.push_back(qr.pivot(j));
    }
    if (rank_ == n) {
      return {.rank = n, .condition = condition_of(qr)};
    }
    const Eigen::ArrayXd scales = col_scales_.array() / col_scales_.minCoeff() * units_.array();
    const bool finished = least_norm_.emplace().factor(lane, qr, rank_, noise_ * qr.pivot_size(0),
                                                       scales.minCoeff() / scales, progress);
    return finished ? Factored{.rank = rank_} : Factored{Ending::cancelled};
  }

  /// Inverse iteration, since a triangle can be singular without a small pivot.
  double condition_of(const PivotedQr<Element>& qr) const {
    Vector v = random_vector<Element>(rank_);
    for (int round = 0; round < 2; ++round) {
      qr.forward_substitute(rank_, v);
      v.normalize();
      qr.back_substitute(rank_, v);
    }
    return v.norm() * qr.pivot_size(0);
  }

  /// Which of the independent columns is column i of `qr_`.
  Index place(Index i) const { return outer_ ? i : qr_.pivot(i); }

  Vector solve_forward(Vector v) const {
    qr_.back_substitute(rank_, v);
    Vector y(rank_);
    for (Index i = 0; i < rank_; ++i) {
      y(place(i)) = v(i);
    }
    if (least_norm_) {
      v = least_norm_->solve(y);
    } else {
      v(columns_) = y;
    }
    return v.cwiseProduct(units_);
  }

  Vector solve_adjoint(const Vector& x) const {
    Vector v = x.cwiseProduct(units_);
    const Vector y = least_norm_ ? least_norm_->solve_adjoint(v) : Vector(v(columns_));
    for (Index i = 0; i < v.size(); ++i) {
      v(i) = i < rank_ ? y(place(i)) : Element{0};
    }
    qr_.forward_substitute(rank_, v);
    return v;
  }

  Eigen::VectorXd col_scales_;
  /// What is factored is Â times these powers of two.
  Eigen::VectorXd units_;
  double tolerance_;
  double noise_;
  /// The pivoted form has the first, and the sorted form the second.
  std::shared_ptr<OrthogonalFactors<L, W>> outer_;
  std::vector<Index> rows_;
  /// The independent ones come first.
  std::vector<Index> columns_;
  Index rank_ = 0;
  PivotedQr<Element> qr_;
  std::optional<LeastNorm<Element>> least_norm_;
};

}  // namespace hone::detail
