// Cholesky QR of a matrix with a few dependent columns, from the AᴴA that was formed for all.
//
// The pivot of a dependent column grows in proportion to a shift of the diagonal, which shows which
// columns to leave out. R is the factor of the others, A₁. Each column a that is left out gives a
// null vector [−s; 1], by refining A₁s = a in FP64, and what is left of a must then be within the
// rank's tolerance. A solution loses its part along those vectors, and so has the least norm.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "hone/factor/cholesky.hpp"
#include "hone/factor/factors.hpp"
#include "hone/factor/host_vectors.hpp"
#include "hone/factor/pivoted_qr.hpp"

namespace hone::detail {

/// to ← gram + shift · I, with the identity's rows and columns wherever `kept` is zero.
template <class F>
struct LeaveOutColumns {
  ConstView<F> gram;
  ConstView<WideOf<F>> kept;
  RealOf<F> shift;
  MatrixView<F> to;

  HONE_HOST_DEVICE void operator()(Index j, Index i) const {
    const bool is_kept = real_part(kept(i, 0)) * real_part(kept(j, 0)) != 0;
    to(i, j) = is_kept ? gram(i, j) + F{i == j ? shift : 0} : F{i == j ? 1.0F : 0.0F};
  }
};

template <class W>
struct MultiplyRows {
  ConstView<W> factors;
  MatrixView<W> x;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { x(i, j) = factors(i, 0) * x(i, j); }
};

/// R is stored as `F`, and has the identity's row and column for each one that is left out.
template <class F, Lane L>
class DeflatedQr final : public OrthogonalFactors<L, WideOf<F>> {
  using W = WideOf<F>;
  using Element = StandardOf<W>;
  using Vector = Eigen::VectorX<Element>;

  /// More than rounding leaves of a dependent column in AᴴA, where each column has a norm near 1.
  static constexpr double noise = 64 * roundoff_of<F>;

 public:
  /// Of the Cholesky factor of all of AᴴA.
  static bool has_lost_pivot(L& lane, MatrixView<F> r) {
    return !(squared_diagonal(lane, r).minCoeff() > 16 * noise);
  }

  /// `scales` lead from the columns of A to the caller's, whose norm is minimised.
  DeflatedQr(L& lane, Index n, Eigen::VectorXd scales)
      : r_(lane, n, n, L::factor_layout), kept_(lane, n, 1), scales_(std::move(scales)) {}

  /// `gram` has the upper triangle of AᴴA. It ends as `unconfirmed` unless every column is clearly
  /// dependent or clearly independent.
  template <class Operator>
  Factored factor(L& lane, const Operator& a, ConstView<F> gram, double tolerance,
                  const FactorProgress& progress) {
    // The null vectors of more would take as long as Householder QR.
    constexpr Index least_cols_for_each = 32;
    const Index n = a.cols();
    if (!have_like_units(lane, gram)) {
      return {Ending::unconfirmed};
    }
    const Vector kept = independent_columns(lane, gram);
    nullity_ = (kept.array() == Element{0}).count();
    if (nullity_ == 0 || nullity_ > ceil_div(n, least_cols_for_each) || nullity_ == n) {
      return {Ending::unconfirmed};
    }
    from_host(lane, kept, kept_.view());
    factor_shifted(lane, gram, 0);
    const double least_singular_value = std::max(std::sqrt(noise), 20 * tolerance);
    if (!(inverse_norm(lane) * least_singular_value <= 1)) {
      return {Ending::unconfirmed};
    }
    const Matrix<W, L> null(lane, n, nullity_);
    for (Index i = 0, j = 0; i < n; ++i) {
      if (kept(i) == Element{0}) {
        set_to_identity(lane, null.col(j++), i);
      }
    }
    const std::optional<Ending> failure = refine_null(lane, a, null.view(), tolerance, progress);
    if (failure) {
      return {failure};
    }
    Eigen::MatrixX<Element> in_callers_units(n, nullity_);
    for (Index j = 0; j < nullity_; ++j) {
      in_callers_units.col(j) = to_host(lane, null.col(j)).cwiseProduct(scales_);
    }
    null_.factor(lane, std::move(in_callers_units), always_go_on);
    return {.rank = n - nullity_};
  }

  /// R⁺ is D⁻¹P D R⁻¹, where D has the scales and P projects out the null vectors.
  void solve_r(L& lane, bool adjoint_solve, MatrixView<W> x) override {
    if (!adjoint_solve) {
      solve_kept(lane, false, x);
    }
    const Eigen::VectorXd d = adjoint_solve ? scales_.cwiseInverse() : scales_;
    for (Index j = 0; j < x.cols(); ++j) {
      Vector v = to_host(lane, x.col(j)).cwiseProduct(d);
      null_.reflect(nullity_, true, v);
      v.head(nullity_).setZero();
      null_.reflect(nullity_, false, v);
      from_host(lane, Vector(v.cwiseQuotient(d)), x.col(j));
    }
    if (adjoint_solve) {
      solve_kept(lane, true, x);
    }
  }

 private:
  /// D magnifies the noise in a null vector by the spread of the scales. A column of zeros has no
  /// scale of its own, and takes another's.
  bool have_like_units(L& lane, ConstView<F> gram) {
    constexpr double widest_spread = 4096;
    const Eigen::ArrayXd sizes = squared_diagonal(lane, gram);
    const double other = scales_(std::max_element(sizes.begin(), sizes.end()) - sizes.begin());
    scales_ = (sizes > 0).select(scales_, other).eval();
    return scales_.maxCoeff() / widest_spread <= scales_.minCoeff();
  }

  void factor_shifted(L& lane, ConstView<F> gram, double shift) {
    const Index n = gram.rows();
    lane.for_each(n, n,
                  LeaveOutColumns<F>{gram, kept_.view(), static_cast<RealOf<F>>(shift), r_.view()});
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    factor_cholesky(lane, {own_precision<F>}, r_.view(), lane.policy().template blocking<F>(n),
                    always_go_on);
  }

  static Eigen::ArrayXd squared_diagonal(L& lane, ConstView<F> r) {
    const Matrix<RealOf<F>, L> diagonal(lane, r.rows(), 1);
    copy_diagonal(lane, unscaled(r), diagonal.data());
    return to_host(lane, diagonal.view()).template cast<double>().array().square();
  }

  /// One for each column whose pivot less than doubles when the shift is four times as large.
  Vector independent_columns(L& lane, ConstView<F> gram) {
    fill(lane, kept_.view(), 1);
    factor_shifted(lane, gram, noise);
    const Eigen::ArrayXd first = squared_diagonal(lane, r_.view());
    factor_shifted(lane, gram, 4 * noise);
    return (squared_diagonal(lane, r_.view()) < 2 * first).template cast<Element>();
  }

  void solve_kept(L& lane, bool adjoint_solve, MatrixView<W> x) const {
    lane.for_each(x.rows(), x.cols(), MultiplyRows<W>{kept_.view(), x});
    solve_upper(lane, r_.view(), adjoint_solve, x);
  }

  /// By inverse iteration, since a triangle can be singular without a small pivot.
  double inverse_norm(L& lane) const {
    constexpr int solves = 4;
    const Matrix<W, L> x(lane, kept_.view().rows(), 1);
    from_host(lane, random_vector<Element>(x.view().rows()), x.view());
    for (int solve = 0; solve < solves; ++solve) {
      lane.for_each(x.view().rows(), 1, Scale<W>{x.view(), 1 / two_norm(lane, x.view()), x.view()});
      solve_kept(lane, solve % 2 == 0, x.view());
    }
    return two_norm(lane, x.view());
  }

  /// N ← N − R⁻¹R⁻ᴴAᴴ(A N), for as long as that makes A N much smaller.
  template <class Operator>
  std::optional<Ending> refine_null(L& lane, const Operator& a, MatrixView<W> null,
                                    double tolerance, const FactorProgress& progress) const {
    constexpr double least_gain = 8;
    const Matrix<W, L> rest(lane, a.rows(), nullity_);
    const Matrix<W, L> step(lane, a.cols(), nullity_);
    std::vector<double> squares(static_cast<std::size_t>(nullity_));
    for (double last = infinity; progress(1);) {
      fill(lane, rest.view(), 0);
      multiply(lane, Sums::compensated, 1, a, false, null, rest.view());
      lane.reduce(a.rows(), SquaredNorm<W>{{}, rest.view()}, std::span(squares));
      const double size =
          std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0, max_or_nan));
      if (!(size < std::exchange(last, size) / least_gain) || size <= 4 * unit_roundoff) {
        return size <= tolerance ? std::nullopt : std::optional(Ending::unconfirmed);
      }
      fill(lane, step.view(), 0);
      multiply(lane, Sums::plain, -1, a, true, rest.view(), step.view());
      solve_kept(lane, true, step.view());
      solve_kept(lane, false, step.view());
      lane.for_each(a.cols(), nullity_, Add<W>{step.view(), null});
    }
    return Ending::cancelled;
  }

  Matrix<F, L> r_;
  /// One for each column of A₁, and zero for the others.
  Matrix<W, L> kept_;
  Index nullity_ = 0;
  Eigen::VectorXd scales_;
  /// Of D N.
  PivotedQr<Element> null_;
};

}  // namespace hone::detail
