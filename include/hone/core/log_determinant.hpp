#pragma once

#include "hone/core/report.hpp"

namespace hone {

/// det A = sign · exp(value). A matrix that is not square has the product of its singular values.
template <class T>
struct LogDeterminant {
  /// log |det A|. It is −∞ for `singular` and `rank_deficient`, and NaN where there are no factors.
  double value = detail::not_a_number;
  /// Of modulus 1, or else 0 where the value is −∞.
  T sign{};
  /// An estimate from above of the absolute error in `value`, and in the angle of `sign`. It is
  /// infinite where A may be singular.
  double error = detail::not_a_number;
  /// `ill_conditioned` if the error is infinite, or above a tolerance that was given.
  /// `not_converged` if the factorization overflowed or was cancelled.
  Status status = Status::not_converged;
  /// Of the factors that it came from.
  Precision precision = Precision::automatic;

  /// Whether the status is `Status::ok`.
  bool ok() const { return status == Status::ok; }
};

}  // namespace hone
