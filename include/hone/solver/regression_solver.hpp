// `regress` behind its boundary. The roots of the weights are the row scales of A.
#pragma once

#include <cmath>
#include <vector>

#include "hone/api/eigen.hpp"
#include "hone/solver/solver.hpp"
#include "hone/system/augmented_system.hpp"

namespace hone::detail {

inline void require_weights(std::span<const double> weights, Index rows) {
  if (std::ssize(weights) != rows) {
    throw_misuse("A has ", rows, " rows, but there are ", weights.size(), " weights");
  }
  for (Index i = 0; i < rows; ++i) {
    if (!(weights[i] >= 0 && std::isfinite(weights[i]))) {
      throw_misuse("weight ", i, " is ", weights[i],
                   ", counting from 0, but must be finite and at least 0");
    }
  }
}

template <class T>
void require_regression(const RegressionCall<T>& call, const Options& options) {
  if (call.b.rows() != call.a.rows() || call.b.cols() != call.x.cols()) {
    throw_misuse("A is ", shape(call.a), ", so b must be ", call.a.rows(), " x ", call.x.cols(),
                 ", but is ", shape(call.b));
  }
  require_separate(call.a, call.x);
  if (call.weights) {
    require_weights(*call.weights, call.a.rows());
  }
  if (!(call.ridge >= 0 && std::isfinite(call.ridge))) {
    throw_misuse("ridge is ", call.ridge, ", but must be finite and at least 0");
  }
  if (options.operation != Operation::none || options.use_initial_guess) {
    throw_misuse("regress takes no operation and no initial guess");
  }
  if (options.accuracy == Accuracy::full && (call.weights || call.ridge > 0)) {
    throw_misuse("Accuracy::full cannot be had with weights or a ridge, whose roots are rounded");
  }
}

/// Row i ← 0 if it has no weight, whatever it holds. Otherwise row i ← row i · √wᵢ / 2^eᵢ, where
/// 2^eᵢ is its binade. Without `binades` it is copied.
template <class T>
struct WeighRows {
  const RealOf<T>* roots;
  const RealOf<T>* binades;
  ConstView<T> from;
  MatrixView<T> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    to(i, j) = roots[i] == 0 ? T{0} : from(i, j) * (binades == nullptr ? 1 : roots[i] / binades[i]);
  }
};

/// The next power of two above each root, or 1 for a zero. It is lower where that keeps the
/// product with a row of b from being subnormal, and so from losing digits, and lets none overflow.
template <class T, class Real = RealOf<T>>
struct SetBinades {
  const Real* roots;
  ConstView<T> b;
  Real* binades;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const double binade = times_power_of_two(1.0, roots[i] == 0 ? 0 : exponent_of(roots[i]) + 1);
    const double lowered = binade * roundoff_of<T>;
    bool is_tiny = false;
    bool is_huge = false;
    for (Index j = 0; j < b.cols(); ++j) {
      is_tiny |= modulus(b(i, j)) < smallest_normal<Real> / roundoff_of<T>;
      is_huge |= modulus(b(i, j)) > largest_finite<T> * roundoff_of<T>;
    }
    binades[i] = static_cast<Real>(
        is_tiny && !is_huge && lowered >= smallest_normal<Real> ? lowered : binade);
  }
};

/// The largest sum among the rows that have no weight.
template <class Real>
struct LargestDropped : MaxReduction {
  const Real* roots;
  const Real* sums;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return roots[i] == 0 ? sums[i] : 0;
  }
};

/// One fit for each column of b. The whole objective is scaled by a power of four that leaves no
/// root above 1.
template <Lane L, class T>
class RegressionSolver {
 public:
  using W = WideOf<T>;
  using Real = RealOf<T>;
  using Public = StandardOf<T>;

  RegressionSolver(L& lane, RegressionCall<Public>& call, const Options& options)
      : lane_(lane),
        call_(call),
        options_(settled(lane, options, Method::qr)),
        a_(staged_a_.input(lane, internal(call.a))),
        b_(staged_b_.input(lane, internal(call.b))),
        weighting_(weigh()),
        system_(lane, a_.rows(), a_.cols(), options_, weighting_),
        solver_(lane, system_) {}

  /// Nothing is written until all is known.
  void solve(Report& report) {
    const Matrix<T, L> x(lane_, a_.cols(), b_.cols());
    solver_.assign(unscaled(a_), false);
    solver_.solve(weighted_b_, x.view(), false, options_, report);
    const bool has_solution = report.status <= Status::not_converged;
    const bool is_refined = report.status <= Status::ill_conditioned && !a_.empty();
    std::vector<double> norms(call_.residual_norms.size(), not_a_number);
    for (Index j = 0; j < b_.cols() && has_solution; ++j) {
      norms[j] = residual_norm(b_.col(j), x.col(j));
      // An r of zero only says that b − A x is as small as rounding.
      if (const double refined = is_refined ? refined_residual_norm(j) : 0; refined > 0) {
        norms[j] = std::min(norms[j], refined);
      }
    }
    if ((weighting_.ridge == 0 || a_.empty()) && report.rank >= 0) {
      call_.degrees_of_freedom = static_cast<double>(kept_rows_ - report.rank);
    }
    if (weighting_.statistics) {
      store_statistics(is_refined ? scaled_inverse_gram() : std::nullopt, norms);
    }
    std::ranges::copy(norms, call_.residual_norms.begin());
    if (!x.view().empty() && (has_solution || !overlap_in_memory(call_.b, call_.x))) {
      lane_.transfer(ConstView<T>(x.view()), internal(call_.x));
    }
  }

 private:
  using WideMatrix = Eigen::MatrixX<StandardOf<W>>;

  Weighting<Real> weigh() {
    kept_rows_ = a_.rows();
    weighted_b_ = b_;
    Real* binades = nullptr;
    if (call_.weights && a_.rows() > 0) {
      const Eigen::Map<const Eigen::ArrayXd> weights(call_.weights->data(), a_.rows());
      kept_rows_ = (weights > 0).count();
      std::frexp(std::sqrt(weights.maxCoeff()), &exponent_);
      host_roots_ = weights.sqrt() * std::ldexp(1.0, -exponent_);
      roots_.resize(lane_, a_.rows(), 2);
      from_host(lane_, Eigen::VectorX<Real>(host_roots_.template cast<Real>()), roots_.col(0));
      binades = roots_.col(1).data();
      lane_.for_each(a_.rows(), 1, SetBinades<T>{roots_.data(), b_, binades});
      own_b_.resize(lane_, a_.rows(), b_.cols());
      lane_.for_each(a_.rows(), b_.cols(), WeighRows<T>{roots_.data(), binades, b_, own_b_.view()});
      weighted_b_ = own_b_.view();
      if (kept_rows_ < a_.rows() && !a_.empty()) {
        clear_wild_rows();
      }
    }
    return {roots_.data(), binades, call_.ridge > 0 || a_.rows() < a_.cols(),
            std::ldexp(std::sqrt(call_.ridge), -exponent_),
            !call_.covariance.empty() || call_.standard_errors != nullptr};
  }

  /// A zero does not cancel NaN, or a product that the scaling of its column makes overflow. Only
  /// then is A copied.
  void clear_wild_rows() {
    constexpr double largest_harmless = 0x1p60;
    const Matrix<Real, L> sizes(lane_, std::max(a_.rows(), a_.cols()), 2);
    Real* largest = sizes.col(0).data();
    Real* sums = sizes.col(1).data();
    lane_.row_magnitudes(unscaled(a_), Summed::moduli, largest, sums);
    const double dropped =
        reduce_column(lane_, a_.rows(), LargestDropped<Real>{{}, roots_.data(), sums});
    lane_.row_magnitudes(unscaled(a_).scaled_by(roots_.data(), nullptr).transpose(), Summed::moduli,
                         largest, sums);
    const double least_column = reduce_column(lane_, a_.cols(), Extremes<Real>{largest}).least;
    if (!(dropped / least_column <= largest_harmless)) {
      own_a_.resize(lane_, a_.rows(), a_.cols());
      lane_.for_each(a_.rows(), a_.cols(), WeighRows<T>{roots_.data(), nullptr, a_, own_a_.view()});
      a_ = own_a_.view();
    }
  }

  /// In a heavy row, the rounding of x can swamp the true residual. The r that was refined beside x
  /// is free of that.
  double refined_residual_norm(Index j) {
    const double norm =
        to_host(lane_, solver_.columns().x().block(0, j, a_.rows(), 1)).stableNorm();
    return std::ldexp(norm, exponent_ - solver_.columns().exponent(j));
  }

  /// From exact residuals of the caller's own data, since a good fit cancels most of their digits.
  double residual_norm(ConstView<T> b, ConstView<T> x) {
    if (a_.rows() == 0) {
      return 0;
    }
    const Matrix<W, L> sums(lane_, a_.rows(), sum_words);
    fill(lane_, sums.view(), 0);
    lane_.copy(unscaled(b), sums.col(high_word));
    if (!a_.empty()) {
      const Matrix<W, L> wide_x(lane_, a_.cols(), 1);
      lane_.copy(unscaled(x), wide_x.view());
      lane_.subtract_exactly(unscaled(a_), wide_x.view(), sums.view());
    }
    Eigen::ArrayXd sizes = to_host(lane_, sums.col(high_word)).cwiseAbs();
    if (host_roots_.size() > 0) {
      sizes = (host_roots_ == 0).select(0, sizes * host_roots_);
    }
    return std::ldexp(sizes.matrix().stableNorm(), exponent_);
  }

  /// With G = AᴴW A + ridge · I, the hat matrix has the trace n − ridge · tr G⁻¹.
  void store_statistics(std::optional<WideMatrix> inverse_gram, std::span<const double> norms) {
    const Index n = a_.cols();
    const bool is_known = inverse_gram.has_value();
    const WideMatrix inverse =
        is_known ? *std::move(inverse_gram) : WideMatrix(WideMatrix::Zero(n, n));
    Eigen::ArrayXd sizes = Eigen::ArrayXd::Constant(n, not_a_number);
    const Eigen::ArrayXd deviations = inverse.diagonal().real().array().sqrt();
    if (is_known) {
      const ConstView<Real> scales(system_.col_scales(), n, 1);
      sizes = to_host(lane_, scales).template cast<double>();
      const double freedom = static_cast<double>(kept_rows_ - n) +
                             (weighting_.ridge * sizes * deviations).square().sum();
      // With fewer rows than columns, that sum can cancel to nothing but rounding errors.
      const double least = kept_rows_ < n ? 1e3 * static_cast<double>(n) * roundoff_of<T> : 0;
      call_.degrees_of_freedom = freedom > least ? freedom : 0;
      sizes *= freedom > least ? 1 / std::sqrt(freedom) : not_a_number;
    }
    for (Index column = 0; column < b_.cols(); ++column) {
      store_covariance(column * n, inverse, sizes * std::ldexp(norms[column], -exponent_));
    }
  }

  /// diag(sizes) · inverse · diag(sizes) and the roots of its diagonal, from column `first` on.
  void store_covariance(Index first, const WideMatrix& inverse, const Eigen::ArrayXd& sizes) {
    const Index n = a_.cols();
    for (Index j = 0; j < n && call_.standard_errors != nullptr; ++j) {
      call_.standard_errors[first + j] =
          static_cast<Real>(sizes(j) * std::sqrt(std::real(inverse(j, j))));
    }
    for (Index j = 0; j < n && !call_.covariance.empty(); ++j) {
      for (Index i = j; i < n; ++i) {
        const auto value =
            sizes(i) * (i == j ? std::real(inverse(i, j)) : inverse(i, j)) * sizes(j);
        call_.covariance(j, first + i) = static_cast<Public>(Eigen::numext::conj(value));
        call_.covariance(i, first + j) = static_cast<Public>(value);
      }
    }
  }

  /// G⁻¹ = YᴴY for the scaled columns, with Y = R⁻ᴴ in working precision, if that has full rank.
  std::optional<WideMatrix> scaled_inverse_gram() {
    if (!solver_.ladder().at_top()) {
      solver_.ladder().insist_on(own_precision<T>, options_);
      solver_.ladder().climb_past_breakdowns(options_);
    }
    if (solver_.status_of_factors() != Status::ok) {
      return std::nullopt;
    }
    const Index n = a_.cols();
    const Matrix<W, L> y(lane_, n, n);
    const Matrix<W, L> inverse(lane_, n, n);
    set_to_identity(lane_, y.view());
    system_.qr().solve_r(lane_, true, y.view());
    lane_.gemm(Precision::fp64, 1, adjoint(y.view()), unscaled(y.view()), 0, inverse.view());
    WideMatrix host(n, n);
    lane_.transfer(ConstView<W>(inverse.view()), internal(view(host)));
    return host;
  }

  L& lane_;
  RegressionCall<Public>& call_;
  Options options_;
  Staging<T, L> staged_a_;
  Staging<T, L> staged_b_;
  ConstView<T> a_;
  ConstView<T> b_;
  /// `weigh` sets these, down to the weighting. Without weights the matrices are empty.
  Index kept_rows_ = 0;
  int exponent_ = 0;
  Eigen::ArrayXd host_roots_;
  /// The roots, and their binades.
  Matrix<Real, L> roots_;
  Matrix<T, L> own_a_;
  Matrix<T, L> own_b_;
  ConstView<T> weighted_b_;
  Weighting<Real> weighting_;
  AugmentedSystem<L, T> system_;
  Solver<L, T> solver_;
};

template <class T, class Backend>
void regress_views(Backend& backend, RegressionCall<T>& call, const Options& options,
                   Report& report) {
  in_default_environment([&] {
    require_regression(call, options);
    RegressionSolver<LaneOf<Backend>, InternalOf<T>>(BackendAccess::lane(backend), call, options)
        .solve(report);
  });
}

}  // namespace hone::detail
