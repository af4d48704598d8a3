// From what refinement has found to a status.
#pragma once

#include "hone/core/report.hpp"

namespace hone::detail {

/// x has digits if its estimated relative error is below this.
inline constexpr double largest_error_with_digits = 0.01;
/// An estimate from the probes is rough, so one above this is checked in a surer way.
inline constexpr double doubtful_error = largest_error_with_digits / 10;

/// Of one column, and of the last factors that were tried. As they start, all is well.
struct Findings {
  Method method = Method::lu;
  /// Why the work with those factors ended.
  Ending ending = Ending::converged;
  /// They are backward stable in working precision, so none could be better.
  bool stable_factors = true;
  bool full_rank = true;
  /// A was shown to be nonsingular, and for Cholesky positive definite.
  bool nonsingular = true;

  /// The column's input and its solution are finite.
  bool finite = true;
  /// It passes the test of its backward error.
  bool passed = true;
  double error_estimate = 0;
  /// False if `Accuracy::full` was asked for and not reached.
  bool accurate = true;
};

constexpr Status status_of(const Findings& found) {
  if (!found.finite) {
    return Status::non_finite;
  }
  if (found.stable_factors && found.ending == Ending::zero_pivot && found.method != Method::qr) {
    return found.method == Method::cholesky ? Status::not_positive_definite : Status::singular;
  }
  if (found.ending == Ending::cancelled) {
    return Status::not_converged;
  }
  if (!found.full_rank) {
    return Status::rank_deficient;
  }
  const bool has_digits = found.error_estimate < largest_error_with_digits;
  if (!found.nonsingular || (found.passed && !has_digits)) {
    const bool is_beyond_help = found.stable_factors && found.ending != Ending::step_limit;
    return is_beyond_help ? Status::ill_conditioned : Status::not_converged;
  }
  return found.passed && found.accurate ? Status::ok : Status::not_converged;
}

}  // namespace hone::detail
