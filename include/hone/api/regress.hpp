// Linear regression: least squares with weights, a ridge and standard errors.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

#include "hone/api/adapters.hpp"
#include "hone/core/backend_access.hpp"

#ifndef HONE_COMPILED
#include "hone/solver/regression_solver.hpp"
#endif

namespace hone {

/// One weight for each row, copied from an Eigen vector or from a range of numbers. By default
/// there are none, and every row counts once.
class RowWeights {
 public:
  RowWeights() = default;

  /// From an Eigen row or column.
  template <detail::EigenMatrix W>
  RowWeights(const W& weights) {
    if (weights.rows() != 1 && weights.cols() != 1) {
      detail::throw_misuse("the weights must be a vector, but are ", detail::shape(weights));
    }
    values_ = Eigen::MatrixXd(weights.template cast<double>()).reshaped();
  }

  /// From a std::vector, a span or the like.
  template <std::ranges::sized_range W>
  requires(!detail::EigenMatrix<W>) RowWeights(const W& weights)
      : values_(Eigen::VectorXd(std::ssize(weights))) {
    std::ranges::copy(weights, values_->data());
  }

  /// From numbers in braces.
  RowWeights(std::initializer_list<double> weights)
      : RowWeights(std::span(weights.begin(), weights.size())) {}

  /// The copy, unless there are none.
  const std::optional<Eigen::VectorXd>& values() const { return values_; }

 private:
  std::optional<Eigen::VectorXd> values_;
};

/// min Σ wᵢ |bᵢ − aᵢx|² + ridge · ‖x‖². Name the fields you need: `{.weights = w, .ridge = 0.1}`.
struct RegressionModel {
  /// Finite and not negative. A zero drops its row, which may then hold anything, even NaN.
  RowWeights weights{};
  /// The weight of ‖x‖². Finite and not negative.
  double ridge = 0;
  /// The covariance needs R in working precision. Without it, x can come from quicker factors.
  bool statistics = true;
};

/// A fit, which refers to none of its data. A figure that is not known is NaN.
template <class Scalar>
class Regression {
 public:
  Regression() = default;

  /// Only `regress` calls this.
  template <class Backend>
  Regression(detail::RegressionCall<Scalar> call, bool statistics, const Options& options,
             Backend& backend)
      : x(call.a.cols()) {
    call.x = view(x);
    if (statistics) {
      call.covariance = view(covariance_.emplace(x.size(), x.size()));
      call.standard_errors = standard_errors_.emplace(x.size()).data();
    }
    call.residual_norms = std::span(&residual_norm, 1);
    if constexpr (detail::require_scalar<Scalar>()) {
      detail::regress_views(backend, call, options, report);
    }
    degrees_of_freedom = call.degrees_of_freedom;
  }

  /// Only `regress` calls this, with the fits of both parts of b by one real A.
  template <class Real>
  Regression(const Regression<Real>& real, const Regression<Real>& imaginary)
      : x(real.x.size()),
        report(detail::joined(real.report, imaginary.report)),
        residual_norm(std::hypot(real.residual_norm, imaginary.residual_norm)),
        degrees_of_freedom(
            detail::worse_figure(real.degrees_of_freedom, imaginary.degrees_of_freedom)) {
    x.real() = real.x;
    x.imag() = imaginary.x;
    if (report.status > Status::not_converged) {
      x.setConstant(Scalar(detail::not_a_number, detail::not_a_number));
    }
    if (real.covariance_) {
      covariance_ = (real.covariance() + imaginary.covariance()).template cast<Scalar>();
      standard_errors_ = real.standard_errors().binaryExpr(
          imaginary.standard_errors(), [](Real a, Real b) { return std::hypot(a, b); });
    }
  }

  /// The coefficients.
  Eigen::VectorX<Scalar> x;
  /// Of the least-squares problem, with the weights and the ridge as part of its matrix.
  Report report;
  /// √(Σ wᵢ |rᵢ|²), without the ridge's term.
  double residual_norm = detail::not_a_number;
  /// The rows that have weight, less the unknowns. With a ridge, less the trace of the hat matrix
  /// instead, which only the statistics give.
  double degrees_of_freedom = detail::not_a_number;

  /// s² (AᴴW A + ridge · I)⁻¹, with s² = residual_norm² / degrees_of_freedom. It is NaN where the
  /// rank is deficient or no degree of freedom is left. Both throw std::invalid_argument if the
  /// model asked for no statistics.
  const Eigen::MatrixX<Scalar>& covariance() const { return known(covariance_); }

  /// The roots of its diagonal.
  const auto& standard_errors() const { return known(standard_errors_); }

 private:
  template <class>
  friend class Regression;

  template <class Value>
  static const Value& known(const std::optional<Value>& statistic) {
    if (!statistic) {
      detail::throw_misuse("this fit was made without statistics");
    }
    return *statistic;
  }

  std::optional<Eigen::MatrixX<Scalar>> covariance_;
  std::optional<Eigen::VectorX<detail::RealOf<Scalar>>> standard_errors_;
};

/// Fits the single column b by the columns of A, with weights, a ridge and standard errors. They
/// are what `least_squares` takes, in one precision. It is that call on [√W A; √ridge · I],
/// which is never formed, and has the same statuses. With fewer rows than columns and no ridge, the
/// status is `rank_deficient`. A real A is fitted to each part of a complex b in turn.
///
/// Throws std::invalid_argument for a weight or a ridge that is negative or not finite, for shapes
/// that do not fit, for an `operation` or an initial guess, and for `Accuracy::full` with weights
/// or a ridge, whose roots are rounded.
template <detail::AnyMatrix A, detail::AnyColumns B, detail::Backend Backend = Cpu>
[[nodiscard]] Regression<detail::SolutionScalar<detail::ScalarOf<A>, B>> regress(
    const A& a, const B& b, const RegressionModel& model = {}, const Options& options = {},
    Backend&& backend = Backend{}) {
  using T = detail::ScalarOf<A>;
  const detail::Operand<T> matrix(a);
  const auto fit = [&](MatrixView<const T> rhs) {
    detail::RegressionCall<T> call{.a = matrix.view(), .b = rhs, .ridge = model.ridge};
    if (const auto& weights = model.weights.values()) {
      call.weights = std::span(weights->data(), static_cast<std::size_t>(weights->size()));
    }
    return Regression<T>(call, model.statistics, options, backend);
  };
  const auto& column = detail::as_matrix(b);
  if constexpr (std::is_same_v<detail::ScalarOf<B>, T>) {
    return fit(detail::Operand<T>(column).view());
  } else {
    const Eigen::MatrixX<T> copy = detail::copied_as<T>(column);
    if constexpr (detail::is_split<T, B>) {
      // With any other width, the first fit throws.
      return {fit(view(copy).col_range(0, column.cols())),
              fit(view(copy).col_range(column.cols(), column.cols()))};
    } else {
      return fit(view(copy));
    }
  }
}

}  // namespace hone
