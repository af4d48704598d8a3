// Complex problems as real ones of twice the order, and real products by the BLAS.
#pragma once

#include <cblas.h>

#include "system.hpp"

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Real parts above imaginary parts.
template <class Real>
Eigen::MatrixX<Real> real_columns(const Eigen::MatrixX<std::complex<Real>>& x, bool complex) {
  Eigen::MatrixX<Real> real(x.rows() * (complex ? 2 : 1), x.cols());
  real.bottomRows(x.rows()) = x.imag();
  real.topRows(x.rows()) = x.real();
  return real;
}

/// What acts on those as A does on the complex columns.
inline MatrixXd real_matrix(const MatrixXcd& a, bool complex) {
  if (!complex) {
    return a.real();
  }
  MatrixXd real(2 * a.rows(), 2 * a.cols());
  real << a.real(), -a.imag(), a.imag(), a.real();
  return real;
}

/// The modulus of each element of such columns.
template <class Real>
Eigen::MatrixX<Real> moduli(const Eigen::MatrixX<Real>& x, bool complex) {
  const Index n = x.rows() / (complex ? 2 : 1);
  return Eigen::MatrixX<Real>::NullaryExpr(n, x.cols(), [&](Index i, Index j) {
    return complex ? std::hypot(x(i, j), x(n + i, j)) : std::abs(x(i, j));
  });
}

/// A x or Aᵀx
inline MatrixXd product(const MatrixXd& a, bool transposed, const MatrixXd& x) {
  MatrixXd y(transposed ? a.cols() : a.rows(), x.cols());
  const auto size = [](Index count) { return static_cast<int>(count); };
  cblas_dgemm(CblasColMajor, transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, size(y.rows()),
              size(y.cols()), size(x.rows()), 1, a.data(), size(a.rows()), x.data(), size(x.rows()),
              0, y.data(), size(y.rows()));
  return y;
}
