// Factorizations whose precision follows the Schur complement down, as `automatic` chooses them.

#include <algorithm>
#include <cmath>

#include "reference.hpp"

namespace {

/// A Gaussian kernel on points in a square, which are sorted along one side. If complex, it has a
/// phase at each point, and the same eigenvalues.
MatrixXcd sorted_kernel(const ScalarKind& kind, Index n, double ridge) {
  MatrixXd points = uniform(n, 2, 1);
  std::sort(points.data(), points.data() + n);
  const Eigen::VectorXcd phases = random_matrix(kind, n, 1, 2).array().sign();
  return kind.rounded(MatrixXcd::NullaryExpr(n, n, [&](Index i, Index j) {
    const double covariance = std::exp(-(points.row(i) - points.row(j)).squaredNorm());
    return i == j ? 1 + ridge : covariance * phases(i) * std::conj(phases(j));
  }));
}

}  // namespace

TEST_SUITE_BEGIN("grading");

TEST_CASE("a kernel matrix that FP32 cannot factor is solved after a few columns in FP64") {
  constexpr Index n = 1200;
  for (const ScalarKind& kind : scalar_kinds()) {
    if (kind.single()) {
      continue;
    }
    const MatrixXcd a = sorted_kernel(kind, n, 1e-7);
    const MatrixXcd b = random_matrix(kind, n, 1, 3);
    const hone::Options in_fp32{.precision = Precision::fp32, .fallback = false, .max_steps = 10};
    CHECK(!kind.solve(Method::cholesky, a, b, in_fp32, {}).report.ok());

    MatrixXcd upper = a;
    upper.triangularView<Eigen::StrictlyLower>().setConstant(nan64);
    // Rows that differ in sign make it unsymmetric.
    const MatrixXcd general = uniform(n, 1, 4).cwiseSign().asDiagonal() * a;
    const auto check = [&](Method method, const MatrixXcd& given, const MatrixXcd& meant,
                           const hone::Options& options, bool row_major) {
      const Outcome outcome =
          kind.solve(method, given, b, options, {.row_major = row_major, .slow_arithmetic = true});
      check_outcome(kind, method, meant, b, 0, outcome);
      const hone::Attempt& attempt = outcome.report.attempts.back();
      INFO(outcome.report);
      CHECK((attempt.precision != Precision::fp64 && attempt.steps <= 10));
      CHECK((attempt.fp64_share > 0 && attempt.fp64_share < 0.5));
      CHECK(attempt.flop_share + attempt.fp64_share <= 1);
      CHECK(hone::detail::concatenate(outcome.report).find("% in fp64") != std::string::npos);
    };
    check(Method::cholesky, a, a, {.fallback = false}, false);
    check(Method::cholesky, upper, a, {.fallback = false, .triangle = hone::Triangle::upper},
          false);
    check(Method::lu, general, general, {.fallback = false}, false);
    check(Method::lu, general, general.adjoint(),
          {.fallback = false, .operation = Operation::adjoint}, true);
  }
}

TEST_CASE("a graded factorization can be cancelled in its head, and kept for later solves") {
  constexpr Index n = 1200;
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = sorted_kernel(kind, n, 1e-7);
  const MatrixXcd b = random_matrix(kind, n, 2, 3);
  std::vector<double> fractions;
  const auto go_on = [&](const hone::Progress& progress) {
    fractions.push_back(progress.fraction);
    return fractions.size() < 2;
  };
  const hone::Report cancelled =
      kind.solve(Method::lu, a, b, {.progress = go_on}, {.slow_arithmetic = true}).report;
  CHECK((cancelled.attempts.size() == 1 && cancelled.attempts[0].ending == Ending::cancelled));
  CHECK((fractions.size() == 2 && fractions[0] < fractions[1] && fractions[1] < 0.5));

  const std::unique_ptr<Factors> factors = kind.factor(Method::lu, a, {});
  check_outcome(kind, Method::lu, a, b, 0, factors->solve(b, {}, {}));
  const MatrixXcd easy = random_matrix(kind, n, n, 5);
  factors->refactor(easy);
  check_outcome(kind, Method::lu, easy, b, 0, factors->solve(b, {}, {}));
}

TEST_CASE("a tolerance for the determinant chooses graded factors that meet it") {
  constexpr Index n = 1200;
  constexpr double tolerance = 2e-3;
  const ScalarKind kind = scalar_kinds().front();
  MatrixXcd a = sorted_kernel(kind, n, 1e-3);
  for (const Method method : {Method::cholesky, Method::lu}) {
    const auto exact = kind.factor(method, a, {.precision = Precision::fp64})->log_determinant(0);
    const auto factors =
        kind.factor_on(method, a, {.determinant_tolerance = tolerance}, {.slow_arithmetic = true});
    const auto d = factors->log_determinant(tolerance);
    INFO(method);
    CHECK((d.ok() && d.sign == (method == Method::lu ? -1.0 : 1.0)));
    CHECK(std::abs(d.value - exact.value) <= d.error);
    const hone::Attempt attempt = factors->solve(a.col(0), {}, {}).report.attempts.back();
    CHECK((attempt.fp64_share > 0 && attempt.fp64_share < 1));
    a.row(7) *= -1;
  }
}

TEST_SUITE_END();
