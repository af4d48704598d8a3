#include "reference.hpp"

#include <cmath>
#include <numbers>

namespace {

using Extended = Eigen::MatrixX<std::complex<long double>>;
using ExtendedVector = Eigen::VectorX<std::complex<long double>>;

Extended extended(const MatrixXcd& a) {
  return a.cast<std::complex<long double>>();
}

/// a ← (I − 2 v vᴴ) a, for a unit vector v. On parts, which is much quicker than on std::complex.
template <class Matrix, class Vector>
void reflect(const Vector& v, Matrix& a) {
  using Real = typename Matrix::RealScalar;
  const auto* u = reinterpret_cast<const Real*>(v.data());
  const Index parts = 2 * v.size();
  for (Index j = 0; j < a.cols(); ++j) {
    auto* column = reinterpret_cast<Real*>(&a(0, j));
    Real real = 0;
    Real imaginary = 0;
    for (Index i = 0; i < parts; i += 2) {
      real += u[i] * column[i] + u[i + 1] * column[i + 1];
      imaginary += u[i] * column[i + 1] - u[i + 1] * column[i];
    }
    for (Index i = 0; i < parts; i += 2) {
      column[i] -= 2 * (real * u[i] - imaginary * u[i + 1]);
      column[i + 1] -= 2 * (real * u[i + 1] + imaginary * u[i]);
    }
  }
}

/// Enough reflections to leave no trace of the diagonal.
void rotate(const ScalarKind& kind, MatrixXcd& a, std::uint64_t seed) {
  const MatrixXcd directions = random_matrix(kind, a.rows(), std::min<Index>(a.rows(), 150), seed);
  for (Index k = 0; k < directions.cols(); ++k) {
    reflect(Eigen::VectorXcd(directions.col(k).normalized()), a);
  }
}

/// Leaves R in `a`, and returns the unit vector of each reflection.
std::vector<ExtendedVector> triangularise(Extended& a) {
  std::vector<ExtendedVector> directions;
  for (Index k = 0; k < a.cols(); ++k) {
    ExtendedVector v = a.col(k);
    v.head(k).setZero();
    v(k) += std::polar(v.norm(), std::arg(v(k)));
    auto rest = a.bottomRightCorner(a.rows() - k, a.cols() - k);
    reflect(directions.emplace_back(v.normalized()).tail(rest.rows()), rest);
  }
  return directions;
}

/// Tests solve a tall problem and a wide one in each precision in turn.
const MatrixXcd& remembered_solution(const MatrixXcd& a, const MatrixXcd& b) {
  static std::array<std::array<MatrixXcd, 3>, 2> last;
  auto& [last_a, last_b, x] = last[a.rows() < a.cols() ? 1 : 0];
  const auto same = [](const MatrixXcd& first, const MatrixXcd& second) {
    return first.rows() == second.rows() && first.cols() == second.cols() && first == second;
  };
  if (!same(a, last_a) || !same(b, last_b)) {
    last_a = a;
    last_b = b;
    x = pseudo_solution(a, b);
  }
  return x;
}

}  // namespace

std::vector<Precision> precisions_of(const ScalarKind& kind) {
  std::vector<Precision> precisions(reduced_precisions.begin(), reduced_precisions.end());
  if (kind.fast != Precision::int16) {
    std::erase(precisions, Precision::int16);
  }
  if (!kind.single()) {
    precisions.push_back(Precision::fp64);
  }
  return precisions;
}

MatrixXcd random_matrix(const ScalarKind& kind, Index rows, Index cols, std::uint64_t seed) {
  return kind.rounded(uniform(rows, cols, 2 * seed) +
                      Complex(0, 1) * uniform(rows, cols, 2 * seed + 1));
}

MatrixXcd conditioned(const ScalarKind& kind, Method method, Index rows, Index cols,
                      double condition, std::uint64_t seed) {
  MatrixXcd a = MatrixXcd::Zero(cols, rows);
  a.diagonal() =
      Eigen::ArrayXd::LinSpaced(std::min(rows, cols), -std::log(condition), 0).exp().matrix();
  rotate(kind, a, seed);
  a.adjointInPlace();
  rotate(kind, a, method == Method::cholesky ? seed : seed + 100);
  return kind.rounded(method == Method::cholesky ? MatrixXcd((a + a.adjoint()) / 2) : a);
}

MatrixXcd product(const MatrixXcd& a, const MatrixXcd& b) {
  return extended(a).lazyProduct(extended(b)).cast<Complex>();
}

MatrixXcd applied(Operation operation, const MatrixXcd& a) {
  if (operation == Operation::none) {
    return a;
  }
  return operation == Operation::adjoint ? MatrixXcd(a.adjoint()) : MatrixXcd(a.transpose());
}

double complex_backward_error(const MatrixXcd& a, const MatrixXcd& x, const MatrixXcd& b) {
  const MatrixXd r =
      (extended(b) - extended(a).lazyProduct(extended(x))).cast<Complex>().cwiseAbs();
  const double a_norm = a.cwiseAbs().rowwise().sum().maxCoeff();
  const Eigen::ArrayXd errors =
      r.colwise().maxCoeff().array() / x.cwiseAbs().colwise().maxCoeff().array() / a_norm;
  return x.allFinite() ? errors.maxCoeff<Eigen::PropagateNaN>() : inf64;
}

MatrixXcd pseudo_solution(const MatrixXcd& a, const MatrixXcd& b) {
  const bool wide = a.rows() < a.cols();
  Extended r = extended(wide ? a.adjoint() : a);
  const std::vector<ExtendedVector> directions = triangularise(r);
  const Index n = r.cols();
  Extended x = Extended::Zero(r.rows(), b.cols());
  x.topRows(b.rows()) = extended(b);
  if (wide) {
    for (Index k = 0; k < n; ++k) {
      x.row(k) =
          (x.row(k) - r.col(k).head(k).adjoint().lazyProduct(x.topRows(k))) / std::conj(r(k, k));
    }
    for (Index k = n - 1; k >= 0; --k) {
      reflect(directions[k], x);
    }
    return x.cast<Complex>();
  }
  for (const ExtendedVector& v : directions) {
    reflect(v, x);
  }
  for (Index k = n - 1; k >= 0; --k) {
    x.row(k) /= r(k, k);
    x.topRows(k) -= r.col(k).head(k).lazyProduct(x.row(k));
  }
  return x.topRows(n).cast<Complex>();
}

void check_outcome(const ScalarKind& kind, Method method, const MatrixXcd& a, const MatrixXcd& b,
                   double condition, const Outcome& outcome) {
  INFO(kind.name, ' ', method, ' ', a.rows(), " x ", a.cols(), '\n', outcome.report);
  REQUIRE(outcome.report.status == Status::ok);
  const Index n = std::min(a.rows(), a.cols());
  CHECK(outcome.report.rank == n);
  if (method != Method::qr) {
    CHECK(complex_backward_error(a, outcome.x, b) <= tolerance(n) / u64 * kind.roundoff);
    return;
  }
  const MatrixXcd& x = remembered_solution(a, b);
  const MatrixXcd r = b - product(a, x);
  for (Index j = 0; j < b.cols(); ++j) {
    const double size = x.col(j).norm();
    const double sensitivity = condition + condition * condition * r.col(j).norm() / size;
    CHECK((outcome.x - x).col(j).norm() / size <= 10 * std::sqrt(n) * kind.roundoff * sensitivity);
  }
}

Complex true_log_determinant(const MatrixXcd& a) {
  Extended r = extended(a);
  triangularise(r);
  std::complex<long double> sum = 0;
  for (Index k = 0; k < r.cols(); ++k) {
    // Each reflection has the determinant −1.
    sum += std::log(-r(k, k));
  }
  return {static_cast<double>(sum.real()),
          static_cast<double>(std::remainder(sum.imag(), 2 * std::numbers::pi_v<long double>))};
}

double distance_from(const MatrixXcd& x, const MatrixXcd& expected) {
  const bool comparable =
      x.rows() == expected.rows() && x.cols() == expected.cols() && x.allFinite();
  return comparable ? (x - expected).norm() / expected.norm() : inf64;
}
