#include <algorithm>
#include <cmath>
#include <complex>
#include <hone/hone.hpp>
#include <vector>

#include "../require.hpp"

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using hone::Precision;
using hone::Status;

static_assert(static_cast<int>(hone::Check::every_column) == 0);
static_assert(static_cast<int>(hone::Check::sampled) == 1);

/// K = L Lᵀ with L = [2 0; 1 3], and K [1; 2] = [8; 22].
MatrixXd definite() {
  return MatrixXd{{4, 2}, {2, 10}};
}

bool are_near(const MatrixXd& x, const MatrixXd& y) {
  return (x - y).cwiseAbs().maxCoeff() < 1e-13;
}

void reports(const MatrixXd& k, const VectorXd& b) {
  const auto [x, report] = hone::solve(k, b);
  require(report.ok() && report.error_estimate < 1e-13 && report.columns[0].error_estimate < 1e-13);
  require(report.check == hone::Check::every_column && report.attempts[0].fp64_share == 1);
  require(report.attempts[0].kernel.name == "small systems fp64");

  const MatrixXd many = b.replicate(1, 200);
  const auto sampled =
      hone::solve(k, many, {.precision = Precision::fp64, .check = hone::Check::sampled});
  require(sampled.report.ok() && sampled.report.check == hone::Check::sampled);
  require(are_near(sampled.x, x.replicate(1, 200)));
  require(hone::solve(k, b, {.precision = Precision::fp64, .max_steps = 0}).report.ok());
}

void other_matrices(const MatrixXd& k, const VectorXd& b) {
  const MatrixXd indefinite{{0, 2}, {99, 1}};
  const auto symmetric =
      hone::solve_symmetric(indefinite, VectorXd{{4, 4}}, {.triangle = hone::Triangle::upper});
  require(symmetric.report.ok() && are_near(symmetric.x, VectorXd{{1, 2}}));
  const Eigen::VectorXcd imaginary = std::complex(0.0, 1.0) * b;
  require(are_near(hone::solve(k, imaginary).x.imag(), VectorXd{{1, 2}}));
}

void stepping() {
  const MatrixXd k{{2, -1}, {-1, 2}};
  hone::Lu lu(MatrixXd::Identity(2, 2) + 0.1 * k);
  VectorXd u{{1, 1}};
  for (int step = 0; step < 10; ++step) {
    require(lu.solve_into(u, u).ok());
  }
  require(std::abs(u(0) - std::pow(1.1, -10)) < 1e-14);
}

void factors(const MatrixXd& k, const VectorXd& b) {
  hone::Cholesky cholesky(k, {.determinant_tolerance = 1e-3});
  const hone::LogDeterminant<double> det = cholesky.log_determinant(1e-3);
  require(det.ok() && det.sign == 1 && std::abs(det.value - std::log(36)) <= det.error);
  const auto f = cholesky.factors();
  require(f.ok() && are_near(f.lower(), MatrixXd{{2, 0}, {1, 3}}));
  require(are_near(f.multiply_lower(f.solve_lower(b)), b));
  require(are_near(f.inverse() * b, f.solve(b)));

  const MatrixXd a{{0, 1}, {1, 1}};
  const auto lu = hone::Lu(a).factors();
  require(are_near(lu.permutation() * a, lu.lower() * lu.upper()));
  require(are_near(a.transpose() * lu.solve(b, hone::Operation::transpose), b));
  const MatrixXd r = hone::Qr(k).factors().upper();
  require(are_near(r.transpose() * r, k * k));
  require(hone::Qr(MatrixXd::Ones(3, 2)).factors().status() == Status::rank_deficient);
}

void regression() {
  const MatrixXd a{{1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}};
  const VectorXd b{{1.1, 2.9, 5.2, 6.8, 9.5}};
  const auto fit = hone::regress(a, b, {.weights = {1, 1, 1, 1, 0.25}});
  require(fit.report.ok() && std::abs(fit.x(1) - 2) < 5e-3 && fit.degrees_of_freedom == 3);
  require(std::abs(fit.standard_errors()(1) - 0.0905) < 5e-5 && fit.residual_norm > 0);
  require(std::abs(fit.covariance()(1, 1) - 0.0905 * 0.0905) < 1e-5);
  require(hone::regress(a, b, {.ridge = 1, .statistics = false}).report.ok());
}

void batch() {
  constexpr hone::Index count = 1000;
  std::vector<double> a;
  std::vector<double> b;
  for (hone::Index number = 0; number < count; ++number) {
    const auto k = static_cast<double>(number);
    a.insert(a.end(), {k, 0, 1, 2});
    b.insert(b.end(), {k + 3, 6});
  }
  const hone::BatchView<const double> matrices(a.data(), count, 2, 2);
  const hone::BatchView<double> bx(b.data(), count, 2, 1);
  const std::vector<Status> statuses = hone::solve_batch(matrices, bx, bx);
  require(statuses[0] == Status::singular && std::ranges::count(statuses, Status::ok) == count - 1);
  require(b[0] == 3 && b[2] == 1 && b[3] == 3);
}

}  // namespace

int main() try {
  const MatrixXd k = definite();
  const VectorXd b{{8, 22}};
  reports(k, b);
  other_matrices(k, b);
  stepping();
  factors(k, b);
  regression();
  batch();
} catch (...) {
  return 2;
}
