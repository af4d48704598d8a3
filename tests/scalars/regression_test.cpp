// Weights, the ridge and the statistics of a fit, against the stacked matrix written out.

#include "reference.hpp"

namespace {

/// Squares of numbers that every scalar holds, and that are no powers of two.
Eigen::VectorXd some_weights(Index count) {
  return (integers(count, 1, 20, 7).array().abs() * 3 + 3).square();
}

/// [√W A; √ridge · I]
MatrixXcd stacked(const MatrixXcd& a, const Model& model, bool with_identity) {
  MatrixXcd whole = MatrixXcd::Zero(a.rows() + a.cols() * (with_identity ? 1 : 0), a.cols());
  for (Index i = 0; i < a.rows(); ++i) {
    whole.row(i) = std::sqrt(model.weights ? (*model.weights)(i) : 1) * a.row(i);
  }
  if (with_identity) {
    whole.bottomRows(a.cols()).diagonal().setConstant(std::sqrt(model.ridge));
  }
  return whole;
}

/// With P the pseudo-inverse of the stacked matrix, the inverse of its Gram matrix is P Pᴴ.
void check_fit(const MatrixXcd& a, const MatrixXcd& b, const Model& model, const Fitted& fit,
               double allowed) {
  const MatrixXcd whole = stacked(a, model, true);
  const MatrixXcd inverse = pseudo_solution(whole, MatrixXcd::Identity(whole.rows(), whole.rows()));
  const MatrixXcd x = product(inverse.leftCols(a.rows()), stacked(b, model, false));
  const double residual = stacked(b - product(a, x), model, false).norm();
  const auto rows =
      static_cast<double>(model.weights ? (model.weights->array() > 0).count() : a.rows());
  const double freedom =
      rows - product(inverse.leftCols(a.rows()), whole.topRows(a.rows())).trace().real();
  const MatrixXcd covariance = residual * residual / freedom * product(inverse, inverse.adjoint());
  REQUIRE(fit.report.ok());
  CHECK(distance_from(fit.x, x) <= allowed);
  CHECK(std::abs(fit.residual_norm / residual - 1) <= allowed);
  if (model.statistics) {
    CHECK(std::abs(fit.degrees_of_freedom / freedom - 1) <= allowed);
    CHECK(distance_from(fit.covariance, covariance) <= allowed);
    CHECK(distance_from(fit.standard_errors.cast<Complex>(), covariance.diagonal().cwiseSqrt()) <=
          allowed);
  }
}

}  // namespace

TEST_SUITE_BEGIN("regression");

TEST_CASE("a fit has the solution and the statistics of its stacked matrix") {
  for (const ScalarKind& kind : scalar_kinds()) {
    MatrixXcd a = conditioned(kind, Method::qr, 90, 12, 10, 1);
    a.col(3) *= 8;
    const MatrixXcd b = random_matrix(kind, 90, 1, 2);
    for (const Model& model :
         {Model{}, Model{some_weights(90)}, Model{.ridge = 0.3}, Model{some_weights(90), 70}}) {
      INFO(kind.name, " with ridge ", model.ridge, " and weights ", model.weights.has_value());
      const Fitted fit = kind.regress(a, b, model, {});
      CHECK((fit.report.precision == kind.working() && fit.report.attempts.size() == 1));
      check_fit(a, b, model, fit, 500 * kind.roundoff);
    }
  }
}

TEST_CASE("weights and the ridge reach every rung") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd a = conditioned(kind, Method::qr, 150, 80, 4, 1);
    const MatrixXcd b = random_matrix(kind, 150, 1, 2);
    for (const Precision precision : {kind.fast, Precision::fp32}) {
      const Model model{some_weights(150), 20, precision == Precision::fp32};
      const Fitted fit = kind.regress(a, b, model, {.precision = precision, .fallback = false});
      INFO(kind.name, fit.report);
      CHECK(fit.report.precision == precision);
      check_fit(a, b, model, fit, 1000 * kind.roundoff);
    }
  }
}

TEST_CASE("a long fit without statistics takes its weights and ridge through Cholesky QR") {
  constexpr Index m = 9000;
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = random_matrix(kind, m, 3, 1);
  const Model model{some_weights(m), 1e6, false};
  MatrixXcd b = MatrixXcd::Zero(m + 3, 1);
  b.topRows(m) = stacked(a.rowwise().sum(), model, false);
  const Fitted fit = kind.regress(a, a.rowwise().sum(), model, {});
  CHECK(fit.report.ok());
  CHECK(distance_from(fit.x, pseudo_solution(stacked(a, model, true), b)) <= 20 * u64);
}

TEST_CASE("the statistics of a long fit lose the digits of κ, and not of its square") {
  constexpr Index m = 8200;
  for (const ScalarKind& kind : scalar_kinds()) {
    if (kind.single()) {
      continue;
    }
    for (const double condition : {2.0, 2e4, 1e8}) {
      MatrixXcd a = random_matrix(kind, m, 3, 1);
      a.col(2) = a.col(1) + a.col(2) * (2 / condition);
      const Fitted fit = kind.regress(a, random_matrix(kind, m, 1, 2), {}, {});
      // The last diagonal element of (AᴴA)⁻¹ is the ratio of two Gram determinants.
      const double deviation =
          std::exp((true_log_determinant(a.leftCols(2)) - true_log_determinant(a)).real());
      const double s = fit.residual_norm / std::sqrt(m - 3);
      INFO(kind.name, " at condition ", condition);
      CHECK(std::abs(fit.standard_errors(2) / (s * deviation) - 1) <= 30 * condition * u64);
    }
  }
}

TEST_CASE("a zero weight drops its row, whatever that holds") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd a = conditioned(kind, Method::qr, 40, 6, 10, 1);
    const MatrixXcd b = random_matrix(kind, 40, 1, 2);
    Model model{some_weights(40)};
    (*model.weights)(0) = 0;
    (*model.weights)(17) = 0;
    for (const double filler : {1e6, 3e38, nan64}) {
      MatrixXcd spoilt_a = a;
      MatrixXcd spoilt_b = b;
      spoilt_a.row(17).setConstant(filler);
      spoilt_b(0, 0) = filler;
      const Fitted fit = kind.regress(spoilt_a, spoilt_b, model, {});
      INFO(kind.name, " filled with ", filler);
      CHECK(fit.degrees_of_freedom == 32);
      check_fit(a, b, model, fit, 500 * kind.roundoff);
    }
  }
}

TEST_CASE("only the ratios of the weights and the ridge matter") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd a = conditioned(kind, Method::qr, 40, 6, 10, 1);
    const MatrixXcd b = random_matrix(kind, 40, 1, 2);
    const Fitted usual = kind.regress(a, b, {some_weights(40), 5}, {});
    for (const double factor : {0x1p-900, 0x1p900}) {
      const Fitted fit = kind.regress(a, b, {factor * some_weights(40), factor * 5}, {});
      CHECK((fit.x == usual.x && fit.standard_errors == usual.standard_errors));
      CHECK(fit.residual_norm == std::sqrt(factor) * usual.residual_norm);
    }
  }
}

TEST_CASE("a ridge settles what the data leave open, and without it there are no statistics") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd wide = conditioned(kind, Method::qr, 8, 20, 4, 1);
    const MatrixXcd b = random_matrix(kind, 8, 1, 2);
    INFO(kind.name);
    check_fit(wide, b, {.ridge = 0.1}, kind.regress(wide, b, {.ridge = 0.1}, {}),
              500 * kind.roundoff);
    const Fitted open = kind.regress(wide, b, {}, {});
    CHECK((open.report.status == Status::rank_deficient && open.report.rank == 8));
    CHECK(distance_from(open.x, pseudo_solution(wide, b)) <= 500 * kind.roundoff);
    CHECK(open.standard_errors.array().isNaN().all());
    const Fitted exact = kind.regress(wide.leftCols(8), b, {}, {});
    CHECK((exact.report.ok() && exact.degrees_of_freedom == 0));
    CHECK(exact.covariance.array().isNaN().all());
  }
}

TEST_CASE("a weight that pins one row leaves the statistics of the others") {
  // A line through (0, 1). Its slope is Σ t (b − 1) / Σ t² = 2, with residuals −2, 1 and 0.
  const MatrixXcd a{{1, 1}, {1, 2}, {1, 0}, {1, 3}};
  const MatrixXcd b{{1}, {6}, {1}, {7}};
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const double heavy : {1e10, 1e16, 1e20, 1e40}) {
      const Fitted fit = kind.regress(a / 3, b * 0.1, {Eigen::Vector4d(1, 1, heavy, 1)}, {});
      INFO(kind.name, " at weight ", heavy, fit.report);
      CHECK(fit.report.ok());
      CHECK(fit.residual_norm / (0.1 * std::sqrt(5)) == doctest::Approx(1).epsilon(1e-3));
      CHECK(fit.standard_errors(1) / (0.3 * std::sqrt(2.5 / 14)) ==
            doctest::Approx(1).epsilon(1e-3));
    }
  }
}

TEST_CASE("data near underflow survive their weights, and a dropped row that dwarfs them") {
  const MatrixXcd a{{1, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 1}};
  const MatrixXcd b{{1}, {3}, {7}, {12}, {0}};
  Eigen::VectorXd weights(5);
  weights << 0x1p60, 0x1p60, 3, 3, 0;
  for (const ScalarKind& kind : scalar_kinds()) {
    const double tiny = kind.single() ? 0x1p-120 : 0x1p-1015;
    const MatrixXcd x{{2}, {9.5}};
    INFO(kind.name);
    CHECK(distance_from(kind.regress(a, tiny * b, {weights}, {}).x * (1 / tiny), x) <=
          10 * kind.roundoff);
    MatrixXcd dwarfed = 0x1p40 * tiny * a;
    dwarfed.row(4).setConstant(0x1p58);
    CHECK(distance_from(kind.regress(dwarfed, 0x1p40 * tiny * b, {weights}, {}).x, x) <=
          10 * kind.roundoff);
  }
}

TEST_CASE("a fit can be cancelled, and a freedom that rounding has swallowed is none") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = random_matrix(kind, 30, 4, 1);
  int calls = 0;
  const hone::Options once{.progress = [&](const hone::Progress&) { return ++calls > 1; }};
  CHECK(kind.regress(a, a.col(0), {}, once).report.status == Status::not_converged);
  CHECK(calls == 1);
  const Fitted wide = kind.regress(a.topRows(2), a.col(0).head(2), {.ridge = 1e-15}, {});
  CHECK((wide.degrees_of_freedom == 0 && wide.standard_errors.array().isNaN().all()));
  CHECK(kind.regress(a.topRows(0), MatrixXcd(0, 1), {}, {}).report.status ==
        Status::rank_deficient);
}

TEST_CASE("the error estimate allows for the rounding of the roots") {
  const ScalarKind kind = scalar_kinds().front();
  // Weights cannot move the solution of a consistent problem, so it is known exactly.
  const MatrixXcd x = MatrixXcd::Ones(5, 1);
  const Eigen::VectorXd weights = uniform(60, 1, 3).array() + 2;
  for (int exponent = 18; exponent <= 28; ++exponent) {
    MatrixXcd a = integers(60, 5, 1000, 1).cast<Complex>();
    a.col(4) += std::exp2(exponent) * a.col(3);
    const Fitted fit = kind.regress(a, product(a, x), {weights}, {});
    const double error = (fit.x - x).cwiseAbs().maxCoeff();
    INFO(exponent, ' ', error, '\n', fit.report);
    // Rounding moves x by about 4^exponent u / 10, which passes 0.01 at the exponent 25.
    CHECK((fit.report.ok() || exponent > 22));
    if (fit.report.ok()) {
      CHECK(error <= std::min(10 * fit.report.error_estimate, 0.01));
    }
  }
}

TEST_CASE("a model that makes no sense is refused, with the place") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = random_matrix(kind, 9, 2, 1);
  const MatrixXcd b = random_matrix(kind, 9, 1, 2);
  for (const double bad : {-1.0, inf64, nan64}) {
    Eigen::VectorXd weights = some_weights(9);
    weights(6) = bad;
    CHECK_THROWS_WITH_AS(kind.regress(a, b, {weights}, {}), doctest::Contains("weight 6 is"),
                         std::invalid_argument);
    CHECK_THROWS_AS(kind.regress(a, b, {.ridge = bad}, {}), std::invalid_argument);
  }
  CHECK_THROWS_AS(kind.regress(a, b, {some_weights(8)}, {}), std::invalid_argument);
  CHECK_THROWS_AS(kind.regress(a, a, {}, {}), std::invalid_argument);
  CHECK_THROWS_AS(kind.regress(a, b, {.ridge = 1}, {.accuracy = hone::Accuracy::full}),
                  std::invalid_argument);
  CHECK(kind.regress(a, b, {Eigen::VectorXd::Zero(9)}, {}).report.status == Status::rank_deficient);
  CHECK(kind.regress(a, nan64 * b, {}, {}).report.non_finite_at == hone::Position{'B', 0, 0});
  CHECK(kind.regress(a.leftCols(0), b, {}, {}).residual_norm == doctest::Approx(b.norm()));
}

TEST_SUITE_END();
