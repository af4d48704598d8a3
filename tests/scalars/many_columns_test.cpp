// Many right-hand sides: tested one by one, or in random combinations.

#include "reference.hpp"

using hone::Check;

TEST_SUITE_BEGIN("many-columns");

TEST_CASE("a sampled check gives answers that pass one by one, and says that it was sampled") {
  constexpr Index n = 70;
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : {Method::lu, Method::cholesky}) {
      const MatrixXcd a = conditioned(kind, method, n, n, 100, 1);
      MatrixXcd b = random_matrix(kind, n, 40, 2);
      b.col(3).setZero();
      b.col(4) *= 0x1p-60;
      const hone::Options options{.precision = kind.working(), .check = Check::sampled};
      const Outcome outcome = kind.solve(method, a, b, options, {});
      INFO(kind.name, outcome.report);
      CHECK((outcome.report.ok() && outcome.report.check == Check::sampled));
      CHECK(outcome.x.col(3).isZero(0));
      CHECK(complex_backward_error(a, outcome.x.rightCols(36), b.rightCols(36)) <=
            10 * kind.roundoff);
      CHECK((outcome.report.backward_error > 0 && outcome.report.error_estimate > 0));
    }
  }
}

TEST_CASE("every column is tested where there are few, or the factors are not the last word") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = conditioned(kind, Method::lu, 70, 70, 100, 1);
  const MatrixXcd b = random_matrix(kind, 70, 40, 2);
  const auto check_of = [&](Method method, Index columns, hone::Options options) {
    options.check = Check::sampled;
    const Outcome outcome = kind.solve(method, a, b.leftCols(columns), options, {});
    check_outcome(kind, method, a, b.leftCols(columns), 100, outcome);
    return outcome.report.check;
  };
  CHECK(check_of(Method::lu, 32, {.precision = Precision::fp64}) == Check::every_column);
  CHECK(check_of(Method::lu, 40, {.precision = Precision::fp32}) == Check::every_column);
  CHECK(check_of(Method::qr, 40, {.precision = Precision::fp64}) == Check::every_column);
  CHECK(
      check_of(Method::lu, 40, {.precision = Precision::fp64, .accuracy = hone::Accuracy::full}) ==
      Check::every_column);
  CHECK(kind.solve(Method::lu, a, b, {}, {}).report.check == Check::sampled);
  CHECK(kind.solve(Method::lu, a, b, {.check = Check::every_column}, {}).report.check ==
        Check::every_column);
  CHECK_THROWS_AS(kind.solve(Method::lu, a, b, {.check = static_cast<Check>(3)}, {}),
                  std::invalid_argument);
}

TEST_CASE("one bad column among many is found, and refined") {
  // Wilkinson's matrix. Its pivots grow to 2²⁹, which only a b that is not a column of it excites.
  constexpr Index n = 30;
  const ScalarKind kind = scalar_kinds().front();
  MatrixXcd a = MatrixXcd::Identity(n, n);
  a.triangularView<Eigen::StrictlyLower>().setConstant(-1);
  a.col(n - 1).setOnes();
  MatrixXcd b = a.replicate(1, 4);
  const hone::Options options{.precision = Precision::fp64, .check = Check::sampled};
  CHECK(kind.solve(Method::lu, a, b, options, {}).report.check == Check::sampled);

  b.col(77) = 0x1p-80 * random_matrix(kind, n, 1, 1);
  const Outcome outcome = kind.solve(Method::lu, a, b, options, {});
  check_outcome(kind, Method::lu, a, b, 0, outcome);
  CHECK(outcome.report.check == Check::every_column);
  CHECK(outcome.report.columns[77].steps > 0);
}

TEST_CASE("no column is left out where they are cut into blocks") {
  constexpr Index n = 12;
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = conditioned(kind, Method::lu, n, n, 100, 1);
  // Two probes travel with the first block.
  for (const Precision precision : {Precision::fp32, Precision::fp64}) {
    const Index widest = precision == Precision::fp32 ? 66 : 510;
    for (const Index columns : {widest, widest + 1, 2 * widest + 3}) {
      const MatrixXcd b = random_matrix(kind, n, columns, 2);
      const Outcome outcome =
          kind.solve(Method::lu, a, b,
                     {.precision = precision, .fallback = false, .check = Check::every_column}, {});
      check_outcome(kind, Method::lu, a, b, 100, outcome);
      CHECK(outcome.report.precision == precision);
    }
  }
}

TEST_CASE("a sampled estimate covers a column that lacks the others' heavy unknown") {
  constexpr Index n = 60;
  const ScalarKind kind = scalar_kinds().front();
  MatrixXcd a = random_matrix(kind, n, n, 1);
  MatrixXcd x = random_matrix(kind, n, 40, 2);
  a.col(3) *= 0x1p-28;
  x.row(3) *= 0x1p28;
  x(3, 5) = 1;
  const Outcome outcome =
      kind.solve(Method::lu, a, product(a, x),
                 {.precision = Precision::fp64, .tolerance = 1e-13, .check = Check::sampled}, {});
  const double error = (outcome.x - x).col(5).cwiseAbs().maxCoeff();
  REQUIRE((outcome.report.check == Check::sampled && error > 1e-10));
  CHECK(error <= 30 * outcome.report.columns[5].error_estimate);
}

TEST_CASE("many columns of a large system pass on residuals from the GEMM") {
  constexpr Index n = 620;
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = random_matrix(kind, n, n, 1);
  MatrixXcd b = random_matrix(kind, n, 20, 2);
  // With an x of equal elements, the bound on their rounding is at its loosest.
  b.rightCols(18) = product(a, MatrixXcd::Ones(n, 18));
  for (const Precision precision : {Precision::fp32, Precision::fp64}) {
    const Outcome outcome =
        kind.solve(Method::lu, a, b, {.precision = precision, .fallback = false}, {});
    check_outcome(kind, Method::lu, a, b, 0, outcome);
  }
}

TEST_SUITE_END();
