#include <cmath>

#include "reference.hpp"

namespace {

MatrixXcd gaussian_kernel(Index n, double ridge) {
  const MatrixXd points = uniform(2, n, 1);
  return MatrixXd::NullaryExpr(n, n, [&](Index i, Index j) {
    return std::exp(-(points.col(i) - points.col(j)).squaredNorm()) + (i == j ? ridge : 0);
  });
}

}  // namespace

TEST_SUITE_BEGIN("cholesky");

TEST_CASE("only the named triangle is read, and only the real part of the diagonal") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd a = conditioned(kind, Method::cholesky, 300, 300, 20, 1);
    for (const auto triangle : {hone::Triangle::lower, hone::Triangle::upper}) {
      MatrixXcd stored = a;
      stored.triangularView<Eigen::StrictlyUpper>().setConstant(nan64);
      stored.diagonal().imag().setConstant(nan64);
      stored = triangle == hone::Triangle::lower ? stored : MatrixXcd(stored.adjoint());
      const hone::Options options{.precision = kind.fast,
                                  .fallback = false,
                                  .refinement = hone::Refinement::gmres,
                                  .triangle = triangle};
      for (const Index columns : {1, 17}) {
        const MatrixXcd b = random_matrix(kind, 300, columns, 1);
        check_outcome(kind, Method::cholesky, a, b, 0,
                      kind.solve(Method::cholesky, stored, b, options, {.row_major = columns > 1}));
      }
      const Index row = triangle == hone::Triangle::lower ? 9 : 4;
      stored(row, 13 - row) = inf64;
      CHECK((kind.solve(Method::cholesky, stored, a.col(0), options, {}).report.non_finite_at ==
             hone::Position{'A', row, 13 - row}));
    }
  }
}

TEST_CASE("a graded diagonal is scaled away") {
  const ScalarKind kind = scalar_kinds().front();
  const Eigen::VectorXcd d = Eigen::ArrayXd::LinSpaced(200, -400, 400).unaryExpr([](double e) {
    return std::exp2(std::round(e));
  });
  const MatrixXcd a = conditioned(kind, Method::cholesky, 200, 200, 20, 1);
  const MatrixXcd b = random_matrix(kind, 200, 1, 1);
  Outcome outcome =
      kind.solve(Method::cholesky, d.asDiagonal() * a * d.asDiagonal(), d.asDiagonal() * b,
                 {.precision = Precision::fp16, .fallback = false}, {});
  REQUIRE(outcome.report.ok());
  // The scales that hone chose are within a factor of two of d.
  CHECK(complex_backward_error(a, d.asDiagonal() * outcome.x, b) <= 4 * tolerance(200));
}

TEST_CASE("when rounding destroys definiteness, a shift or the next rung restores it") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd b = random_matrix(kind, 400, 1, 1);
  const MatrixXcd a = gaussian_kernel(400, 1e-6);
  for (const Precision precision : precisions_of(kind)) {
    check_outcome(kind, Method::cholesky, a, b, 0,
                  kind.solve(Method::cholesky, a, b, {.precision = precision}, {}));
    const Status alone =
        kind.solve(Method::cholesky, a, b, {.precision = precision, .fallback = false}, {})
            .report.status;
    CHECK((alone == Status::ok || alone == Status::not_converged));
  }
  const MatrixXcd milder = gaussian_kernel(400, 1e-3);
  const Outcome shifted = kind.solve(Method::cholesky, milder, b,
                                     {.precision = Precision::fp16, .fallback = false}, {});
  check_outcome(kind, Method::cholesky, milder, b, 0, shifted);
  CHECK(shifted.report.shift >= 0x1p-11);
}

TEST_CASE("only working precision, or the diagonal, may call a matrix not positive definite") {
  for (const ScalarKind& kind : scalar_kinds()) {
    MatrixXcd a = conditioned(kind, Method::cholesky, 150, 150, 5, 1);
    a(140, 20) = a(20, 140) = 2;
    const MatrixXcd b = random_matrix(kind, 150, 1, 1);
    for (const Precision precision : precisions_of(kind)) {
      INFO(kind.name, ' ', precision);
      const Outcome climbed = kind.solve(Method::cholesky, a, b, {.precision = precision}, {});
      CHECK(climbed.report.status == Status::not_positive_definite);
      CHECK(climbed.x.real().array().isNaN().all());
      const Status alone =
          kind.solve(Method::cholesky, a, b, {.precision = precision, .fallback = false}, {})
              .report.status;
      CHECK(alone ==
            (precision == kind.working() ? Status::not_positive_definite : Status::not_converged));
    }
    a(3, 3) = 0;
    CHECK(kind.solve(Method::cholesky, a, b, {.precision = Precision::fp16, .fallback = false}, {})
              .report.status == Status::not_positive_definite);
  }
}

TEST_CASE("a semidefinite matrix is never ok") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd g =
        kind.rounded(integers(130, 129, 3, 1) + Complex(0, 1) * integers(130, 129, 3, 2));
    const MatrixXcd a = product(g, g.adjoint());
    for (const Precision precision : precisions_of(kind)) {
      INFO(kind.name, ' ', precision);
      CHECK_FALSE(kind.solve(Method::cholesky, a, a.rowwise().sum(), {.precision = precision}, {})
                      .report.ok());
    }
  }
}

TEST_SUITE_END();
