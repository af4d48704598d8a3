#include "hard_inputs.hpp"

namespace {

void with_every_scalar(void (*check)(const SolverUnderTest&)) {
  for (const ScalarKind& kind : scalar_kinds()) {
    check({kind,
           [&](Method method, const MatrixXcd& a, const MatrixXcd& b,
               const hone::Options& options) { return kind.solve(method, a, b, options, {}); }});
  }
}

}  // namespace

TEST_SUITE_BEGIN("hard-inputs");

TEST_CASE("a penalty hides no other row") {
  with_every_scalar(check_penalties);
}

TEST_CASE("nor does a heavy column in a transposed solve") {
  with_every_scalar(check_heavy_column_transposed);
}

TEST_CASE("units are not taken for ill conditioning") {
  with_every_scalar(check_mixed_units);
}

TEST_CASE("heavy rows neither swamp a fit nor lower its rank") {
  with_every_scalar(check_heavy_rows);
}

TEST_CASE("rounding along constant columns does not raise the rank") {
  with_every_scalar(check_constant_columns);
}

TEST_CASE("a fit whose solution is zero, or nearly, is ok") {
  with_every_scalar(check_zero_solutions);
}

TEST_CASE("columns whose residual is exactly zero pass with the others") {
  with_every_scalar(check_exact_columns);
}

TEST_CASE("a light unknown gets its digits, for any number of columns") {
  with_every_scalar(check_digits);
}

TEST_CASE("a subnormal solution is as near as the format allows") {
  with_every_scalar(check_subnormal_solutions);
}

TEST_CASE("a column that is not finite harms no other") {
  with_every_scalar(check_independent_columns);
}

TEST_CASE("one small negative eigenvalue is found from any rung") {
  with_every_scalar(check_barely_indefinite);
}

TEST_CASE("heavy rows spoil neither the rank nor the solution of a deficient fit") {
  with_every_scalar(check_stiff_fits);
}

TEST_CASE("x is judged by how far rounding can move it") {
  with_every_scalar(check_insensitive_systems);
}

TEST_CASE("no choice of units makes a matrix singular") {
  with_every_scalar(check_extreme_units);
}

TEST_CASE("a heavy row does not hide the determinant from QR") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const double heavy = kind.single() ? 0x1p27 : 0x1p56;
    const auto d =
        kind.factor(Method::qr, MatrixXd{{heavy, heavy}, {1, 2}}, {})->log_determinant(0);
    INFO(kind.name);
    CHECK(d.ok());
    CHECK(d.value == doctest::Approx(std::log(heavy)).epsilon(1e-6));
  }
}

TEST_CASE("repeated solves may decay to zero") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const auto lu = kind.factor(Method::lu, MatrixXd{{3, -0.25}, {-0.25, 3}}, {});
    Outcome outcome{Eigen::Vector2cd(1, 2), {}};
    for (int step = 0; step < 1000; ++step) {
      outcome = lu->solve(outcome.x, {}, {});
      REQUIRE(outcome.report.ok());
    }
    CHECK(outcome.x.isZero(0));
  }
}

TEST_CASE("a wrong guess does not pass beside a heavy unknown") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const double heavy = kind.single() ? 1e30 : 1e40;
    const MatrixXcd b = kind.rounded(MatrixXd{{1}, {heavy}});
    const MatrixXcd guess = MatrixXd{{77}, {1}};
    for (const Method method : all_methods) {
      const auto factors = kind.factor(method, b.col(0).asDiagonal(), {});
      hone::Options options{.operation = Operation::transpose, .use_initial_guess = true};
      const Outcome outcome = factors->solve(b, options, guess);
      INFO(kind.name, '\n', outcome.report);
      CHECK((outcome.report.ok() &&
             relative_error(outcome.x, MatrixXd::Ones(2, 1)) <= error_floor(kind)));

      options.max_steps = 0;
      const Outcome unrefined = factors->solve(b, options, guess);
      CHECK((!unrefined.report.ok() || unrefined.x == outcome.x));
    }
  }
}

TEST_CASE("a cancelled refactor or update leaves the next solve to factor") {
  const ScalarKind kind = scalar_kinds()[0];
  for (const Method method : all_methods) {
    const MatrixXcd a = conditioned(kind, method, 70, 70, 10, 1);
    const MatrixXcd b = random_matrix(kind, 70, 1, 2);
    bool go_on = true;
    const auto factors = kind.factor(method, a, {.progress = [&](const auto&) { return go_on; }});
    for (const double scale : {1.0, 1024.0}) {
      go_on = false;
      scale == 1 ? factors->refactor(a) : factors->update(scale * a);
      go_on = true;
      check_outcome(kind, method, scale * a, b, 10, factors->solve(b, {}, {}));
    }
  }
}

TEST_CASE("a tolerance buys speed, and the estimate says at what price") {
  const ScalarKind kind = scalar_kinds()[0];
  for (const Method method : all_methods) {
    const MatrixXcd a = conditioned(kind, method, 150, 150, 1e3, 1);
    const MatrixXcd b = random_matrix(kind, 150, 1, 2);
    const Outcome usual = kind.solve(method, a, b, {kind.fast, false}, {});
    const Outcome quick = kind.solve(
        method, a, b, {.precision = kind.fast, .fallback = false, .tolerance = 1e-8}, {});
    INFO(usual.report, quick.report);
    CHECK((usual.report.ok() && quick.report.ok() && quick.report.steps < usual.report.steps));
    const double error = relative_error(quick.x, pseudo_solution(a, b));
    CHECK(std::abs(std::log(quick.report.error_estimate / error)) < std::log(30));
    CHECK(quick.report.columns[0].error_estimate == quick.report.error_estimate);
  }
}

TEST_SUITE_END();
