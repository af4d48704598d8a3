// The truth about a system, in extended precision and with none of hone's code.
#pragma once

#include <complex>

#include "system.hpp"

class Reference {
 public:
  explicit Reference(const System& system);

  /// Of the matrix as hone scales it: in the ∞-norm, or for least squares in the 2-norm.
  double condition() const { return condition_; }

  /// The worst column's κ, or for least squares κ + κ² ‖r‖ / (‖A‖‖x‖).
  double sensitivity() const { return sensitivity_; }

  /// Of one column of a square system: the larger of ‖b − Ax‖∞ / (‖A‖∞‖x‖∞) as given and as scaled.
  double backward_error(const MatrixXcd& x, Index j) const;

  /// The relative error of one column, less what the reference itself may be wrong by: in the
  /// ∞-norm, and in the 2-norm of the scaled variables.
  double forward_error(const MatrixXcd& x, Index j) const;
  double scaled_error(const MatrixXcd& x, Index j) const;

  /// Whether the reference is itself right to this relative error, in the ∞-norm of every column.
  bool resolves(double error) const;

  /// How far a logarithm and a sign are from the determinant's, or if A is not square from the
  /// product of its singular values. It is NaN for the largest matrices.
  double determinant_error(double log_modulus, std::complex<double> sign) const;

  /// For least squares: the roots of the diagonal of (AᴴA)⁻¹.
  const Eigen::VectorXd& deviations() const { return deviations_; }

  using Matrix = Eigen::MatrixX<std::complex<long double>>;
  using Scales = Eigen::VectorX<long double>;

 private:
  void scale(const System& system);
  template <class T>
  void solve(Method method);

  /// Scaled, as R A C and R b, so that the caller's x is C times `x_`.
  Matrix a_;
  Matrix b_;
  Scales rows_;
  Scales cols_;
  Matrix x_;
  /// How far off each element may be.
  Eigen::MatrixX<long double> doubt_;
  long double callers_norm_;
  long double scaled_norm_ = 0;
  std::complex<long double> log_determinant_;
  Eigen::VectorXd deviations_;
  double condition_ = 0;
  double sensitivity_ = 0;
};
