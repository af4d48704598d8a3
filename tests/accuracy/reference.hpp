// The truth about a system, in extended precision and with none of hone's code.
#pragma once

#include <complex>
#include <optional>
#include <random>

#include "double_double.hpp"
#include "pseudo_inverse.hpp"

class Reference {
 public:
  explicit Reference(const System& system);

  /// Whether the true solution was found. If not, only `backward_error` and `determinant_error`
  /// mean anything, and the other figures are infinite.
  bool is_resolved() const { return is_resolved_; }

  /// Of the matrix as hone scales it: in the ∞-norm, or for least squares in the 2-norm.
  double condition() const { return condition_; }

  /// e, for each column: the root-mean-square relative change in x, in the ∞-norm, when every
  /// element of A and b is moved at random by up to one rounding.
  const VectorXd& sensitivities() const { return sensitivities_; }

  /// The worst column's κ + κ² ‖r‖ / (‖A‖‖x‖), as it shows in the caller's variables.
  double normwise_sensitivity() const;

  /// The spectral radius of A⁺δA for such a δA. At 1, rounding can lower the rank.
  double nearness_to_singular() const { return nearness_; }

  /// The left side of the manual's inequality over its right side, in the worst row and column. If
  /// the check was `sampled`, it is the inequality for that.
  double backward_error(const MatrixXcd& x_found, bool sampled) const;

  /// For each column, the relative error in the ∞-norm, less what the reference itself may be wrong
  /// by and less the smallest subnormal number.
  VectorXd forward_errors(const MatrixXcd& x) const;

  /// Whether the reference is itself right to this relative error in every column.
  bool resolves(double error) const { return is_resolved_ && doubts_.maxCoeff() <= error; }

  /// How far a logarithm and a sign are from the determinant's, or if A is not square from the
  /// product of its singular values.
  double determinant_error(double log_modulus, std::complex<double> sign) const;

  /// For least squares: the roots of the diagonal of (AᴴA)⁻¹.
  VectorXd deviations() const;

 private:
  using Scales = Eigen::VectorX<long double>;

  bool is_tall() const { return a_.rows() > a_.cols(); }
  bool is_wide() const { return a_.rows() < a_.cols(); }
  const MatrixXd& tall() const { return is_wide() ? transposed_ : a_; }

  MatrixXd scaled(const MatrixXcd& x) const;
  /// ‖·‖∞ of each column, in the caller's variables but for the column's own scale.
  Scales sizes(const MatrixXd& x) const;
  MatrixXd random(Index rows, Index cols);
  bool solve(bool carefully);
  bool inverse_is_useful();
  void find_sensitivities(const MatrixXd& y, const MatrixXd& r);
  void find_condition(Method method);

  ScalarKind scalar_;
  /// R A C and R B S, in real form. The caller's X is C `x_` S⁻¹.
  MatrixXd a_;
  MatrixXd transposed_;
  MatrixXd b_;
  Scales rows_;
  Scales cols_;
  Scales b_scales_;
  MatrixXcd complex_a_;
  MatrixXd moduli_;

  std::optional<PseudoInverse> inverse_;
  std::mt19937_64 generator_;
  bool is_resolved_ = false;
  DoubleDouble x_{{}};
  /// How far off each column may be, relatively.
  VectorXd doubts_;
  VectorXd sensitivities_;
  double condition_;
  double nearness_;
  mutable std::optional<std::complex<long double>> log_determinant_;
};
