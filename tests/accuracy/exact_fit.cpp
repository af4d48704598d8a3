#include "exact_fit.hpp"

#include <gmpxx.h>

#include <limits>
#include <vector>

#include "real_form.hpp"

namespace {

using Numbers = std::vector<mpf_class>;

/// Enough for the normal equations at a condition number of 10³⁰⁰.
constexpr mp_bitcnt_t bits = 2200;

/// The rows of AᵀB.
std::vector<Numbers> inner_products(const MatrixXd& a, const MatrixXd& b) {
  std::vector<Numbers> rows(a.cols(), Numbers(b.cols()));
  for (Index k = 0; k < a.rows(); ++k) {
    const Numbers row(b.row(k).begin(), b.row(k).end());
    for (Index i = 0; i < a.cols(); ++i) {
      const mpf_class factor = a(k, i);
      for (Index j = 0; j < b.cols(); ++j) {
        rows[i][j] += factor * row[j];
      }
    }
  }
  return rows;
}

/// Gauss–Jordan elimination of [G B] to [I G⁻¹B]. Returns whether G is positive definite.
bool eliminate(std::vector<Numbers>& rows) {
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (rows[k][k] <= 0) {
      return false;
    }
    for (std::size_t j = rows[k].size(); j-- > k;) {
      rows[k][j] /= rows[k][k];
      for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i][j] -= i == k ? mpf_class(0) : mpf_class(rows[i][k] * rows[k][j]);
      }
    }
  }
  return true;
}

MatrixXd solve(const MatrixXd& a, const MatrixXd& b) {
  const bool wide = a.rows() < a.cols();
  const MatrixXd tall = wide ? a.transpose() : a;
  std::vector<Numbers> rows = inner_products(tall, tall);
  const std::vector<Numbers> right =
      inner_products(wide ? MatrixXd(MatrixXd::Identity(b.rows(), b.rows())) : a, b);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].insert(rows[i].end(), right[i].begin(), right[i].end());
  }
  if (!eliminate(rows)) {
    return MatrixXd::Constant(a.cols(), b.cols(), std::numeric_limits<double>::quiet_NaN());
  }
  return MatrixXd::NullaryExpr(a.cols(), b.cols(), [&](Index i, Index j) {
    mpf_class x = wide ? mpf_class(0) : rows[i][tall.cols() + j];
    for (Index k = 0; wide && k < tall.cols(); ++k) {
      x += tall(i, k) * rows[k][tall.cols() + j];
    }
    return x.get_d();
  });
}

}  // namespace

MatrixXcd exact_fit(const System& system) {
  mpf_set_default_prec(bits);
  if (!system.scalar.complex) {
    return solve(system.a.real(), system.b.real()).cast<std::complex<double>>();
  }
  const MatrixXd parts = solve(real_matrix(system.a, true), real_columns(system.b, true));
  MatrixXcd x(system.a.cols(), system.b.cols());
  x.real() = parts.topRows(x.rows());
  x.imag() = parts.bottomRows(x.rows());
  return x;
}
