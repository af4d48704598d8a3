// Gaussian-process regression, as in algorithm 2.1 of Rasmussen and Williams (2006): the mean, the
// variances, the likelihood and a sample, all from one Cholesky factorization.
//
// The data are drawn from the process itself. So the theory says how large each error should be.

#include <cmath>
#include <hone/hone.hpp>
#include <iostream>
#include <numbers>
#include <random>

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr Eigen::Index observed = 2000;
constexpr Eigen::Index unseen = 500;
constexpr double noise_variance = 1e-2;

/// Between points in the columns of p and of q.
MatrixXd covariance(const MatrixXd& p, const MatrixXd& q) {
  return MatrixXd::NullaryExpr(p.cols(), q.cols(), [&](Eigen::Index i, Eigen::Index j) {
    return std::exp(-4 * (p.col(i) - q.col(j)).squaredNorm());
  });
}

MatrixXd noisy_covariance(const MatrixXd& points) {
  MatrixXd k = covariance(points, points);
  k.diagonal().array() += noise_variance;
  return k;
}

/// The mean of this many squares of standard normal numbers is within four deviations of 1.
bool is_plausible(double mean_square, Eigen::Index count) {
  return std::abs(mean_square - 1) <= 4 * std::sqrt(2 / static_cast<double>(count));
}

}  // namespace

int main() try {
  std::mt19937_64 generator(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::normal_distribution<double> normal;
  const MatrixXd points =
      MatrixXd::NullaryExpr(3, observed + unseen, [&] { return uniform(generator); });
  const VectorXd z = VectorXd::NullaryExpr(points.cols(), [&] { return normal(generator); });

  // Factors are only had in working precision. Naming it spares a first factorization in less.
  const hone::Options exact{.precision = hone::Precision::fp64};
  const auto prior = hone::Cholesky(noisy_covariance(points), exact).factors();
  const VectorXd sample = prior.multiply_lower(z);
  const VectorXd y = sample.head(observed);

  hone::Cholesky k(noisy_covariance(points.leftCols(observed)), exact);
  const auto [weights, report] = k.solve(y);
  const MatrixXd cross = covariance(points.leftCols(observed), points.rightCols(unseen));
  const VectorXd mean = cross.transpose() * weights;
  const Eigen::ArrayXd variances =
      1 + noise_variance -
      k.factors().solve_lower(cross).colwise().squaredNorm().transpose().array();
  const auto determinant = k.log_determinant();
  const double likelihood =
      -(y.dot(weights) + determinant.value + observed * std::log(2 * std::numbers::pi)) / 2;

  // The leading block of the prior's factor is that of K, which gives the likelihood another way.
  const double expected = -z.head(observed).squaredNorm() / 2 -
                          prior.lower().diagonal().head(observed).array().log().sum() -
                          observed * std::log(2 * std::numbers::pi) / 2;
  const double scatter = ((sample.tail(unseen) - mean).array().square() / variances).mean();
  std::cout << "The solve is " << report.status << ".\nThe log-likelihood is " << likelihood
            << ", give or take " << determinant.error / 2 << ".\nAt " << unseen
            << " unseen points, the squared error is on average " << scatter
            << " times the predicted variance.\n";
  const bool agrees = std::abs(likelihood - expected) <= 1e-10 * observed;
  return report.ok() && determinant.ok() && agrees && is_plausible(scatter, unseen) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
