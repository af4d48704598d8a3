// A⁺ of a tall matrix, as a starting point for refinement, and determinants.
#pragma once

#include "real_form.hpp"

class PseudoInverse {
 public:
  /// By LAPACK's QR, or `carefully` by a pivoted QR in long double, which is far slower.
  PseudoInverse(const MatrixXd& tall, bool carefully);

  /// A⁺x, or its transpose times x.
  MatrixXd times(const MatrixXd& x, bool transposed = false) const;

  /// A⁺(f − A⁺ᵀg)
  MatrixXd correction(const MatrixXd& f, const MatrixXd& g) const;

  const MatrixXd& rounded() const { return rounded_; }

 private:
  MatrixXd rounded_;
  Eigen::MatrixX<long double> extended_;
};

/// For a tall matrix, only the real part means anything.
std::complex<long double> log_determinant_of(const MatrixXcd& tall);
