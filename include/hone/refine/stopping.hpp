// The goal that a column must meet. It is written so that NaN can only fail it.
#pragma once

#include <algorithm>
#include <cmath>

#include "hone/core/backend.hpp"

namespace hone::detail {

/// How good an iterate is. One that is not finite has infinite errors.
struct Errors {
  bool finite = false;
  /// The backward error, for the caller's system and for the equilibrated one.
  double caller = infinity;
  double equilibrated = infinity;
  /// ‖r‖₂ of the equilibrated system.
  double residual = infinity;
  /// ‖b − Ax‖ / (‖A‖ ‖x‖) where least squares leaves a residual, and otherwise zero.
  double misfit = 0;
  /// How many times too large the worst row's residual is, or zero if that was not in doubt.
  double row_distance = 0;
  /// Times the system's `error_gain`, this is the likely relative error of the caller's x.
  double spread = not_a_number;
  /// For least squares: the spread that one more rounding of A and b in FP64 would cause.
  double floor = 0;
  /// What the residual's rounding may hide of both backward errors, beyond `compensated_sum_error`.
  double doubt = 0;
  /// As in `ColumnReport`.
  double estimate = not_a_number;
  double forward = not_a_number;
  double componentwise = not_a_number;

  double worse() const { return std::max(caller, equilibrated); }
};

inline constexpr Errors no_errors{
    .finite = true, .caller = 0, .equilibrated = 0, .residual = 0, .spread = 0};

/// An error in the caller's x that is not worth reducing. The manual promises three times this.
template <class T>
inline constexpr double negligible_error = 300 * roundoff_of<T>;

/// What row_test.hpp asks of a column beside `Goal::both_errors`.
struct RowGoal {
  /// Zero is not in force.
  double limit = 0;
  /// Rounding alone could hold a column this far from the limit. There it passes once it stalls.
  double rounding_distance = 1;
};

/// A column passes when it meets any one of these limits. A limit of zero is not in force.
struct Goal {
  double both_errors = 0;
  double equilibrated_error = 0;
  double residual = 0;
  RowGoal rows{};

  /// How many times too large the error is, by the nearest limit.
  double normwise_distance(const Errors& errors) const {
    const auto ratio = [](double error, double limit) {
      return limit > 0 ? error / limit : infinity;
    };
    return std::min({ratio(errors.worse() + errors.doubt, both_errors),
                     ratio(errors.equilibrated, equilibrated_error),
                     ratio(errors.residual, residual)});
  }

  double distance(const Errors& errors) const {
    return max_or_nan(normwise_distance(errors), rows.limit > 0 ? errors.row_distance : 0);
  }

  bool met_by(const Errors& errors) const { return errors.finite && distance(errors) <= 1; }
};

/// τ = max(√n, 10) u
template <class T>
double default_tolerance(Index n) {
  return std::max(std::sqrt(static_cast<double>(n)), 10.0) * roundoff_of<T>;
}

/// The goal of a solution: the default τ unless the caller gave one, less the rounding error of the
/// residual itself, so that the exact residual passes too.
template <class T>
Goal solution_goal(Index n, double tolerance) {
  const double tau = tolerance > 0 ? tolerance : default_tolerance<T>(n);
  return {.both_errors = std::max(tau - compensated_sum_error, tau / 2)};
}

}  // namespace hone::detail
