// Inputs on which solvers have reported wrong answers as right, or right ones as wrong.

#include <cmath>

#include "support.hpp"

namespace {

constexpr std::array first_rungs{Precision::automatic, Precision::int16, Precision::bf16,
                                 Precision::fp16,      Precision::fp32,  Precision::fp64};

MatrixXd row_sums(const MatrixXd& a) {
  return exact_product(a, MatrixXd::Ones(a.cols(), 1)).cast<double>();
}

void check_never_ok(const MatrixXd& a, const MatrixXd& b) {
  for (const Precision precision : first_rungs) {
    const hone::Report alone = solve(a, b, {.precision = precision, .fallback = false}).report;
    const hone::Report climbed = solve(a, b, {.precision = precision}).report;
    INFO(alone, climbed);
    CHECK_FALSE(alone.ok());
    CHECK((alone.status == Status::not_converged || alone.precision == Precision::fp64));
    CHECK((climbed.status == Status::singular || climbed.status == Status::ill_conditioned));
  }
}

}  // namespace

TEST_SUITE_BEGIN("status");

TEST_CASE("NaN and infinity in the input are found") {
  const Solved small = solve(MatrixXd{{1, nan64}, {2, 3}}, MatrixXd::Ones(2, 1));
  CHECK(small.report.status == Status::non_finite);
  CHECK((small.report.non_finite_at == hone::Position{'A', 0, 1}));
  CHECK(small.x.array().isNaN().all());

  for (const std::string& set : instruction_sets()) {
    for (const double poison : {nan64, -inf64}) {
      for (const bool row_major : {false, true}) {
        MatrixXd a = well_conditioned(67, 1);
        MatrixXd b = uniform(67, 3, 2);
        const Setup setup{.instruction_set = set, .row_major = row_major};
        b(5, 2) = poison;
        CHECK((solve(a, b, {}, setup).report.non_finite_at == hone::Position{'B', 5, 2}));
        a(66, 65) = poison;
        CHECK((solve(a, b, {}, setup).report.non_finite_at == hone::Position{'A', 66, 65}));
      }
    }
  }
}

TEST_CASE("a solution that overflows is non_finite") {
  const Solved scaled = solve(1e-300 * well_conditioned(5, 1), 1e300 * uniform(5, 1, 2));
  CHECK(scaled.report.status == Status::non_finite);
  CHECK(scaled.x.array().isNaN().all());

  // Here x grows by 1e10 from each row to the one above.
  MatrixXd a = MatrixXd::Identity(80, 80);
  a.triangularView<Eigen::StrictlyUpper>().setConstant(1e10);
  CHECK(solve(a, MatrixXd::Ones(80, 1)).report.status == Status::non_finite);
}

TEST_CASE("steps that diverge send the solve up a rung") {
  const Eigen::VectorXd rows = (Eigen::ArrayXd::LinSpaced(150, -140, 140) * std::log(10.0)).exp();
  const MatrixXd a = rows.asDiagonal() * geometric_spectrum(150, 1e11, 1);
  const MatrixXd b = row_sums(a);
  const Solved solved =
      solve(a, b, {.precision = Precision::bf16, .refinement = hone::Refinement::classical});
  check_solution(a, b, solved);
  CHECK(solved.report.attempts[0].ending != Ending::converged);
  CHECK(solved.report.precision == Precision::fp64);
}

TEST_CASE("overflow during FP16 elimination sends the solve up a rung") {
  MatrixXd a = MatrixXd::Identity(200, 200);
  a.triangularView<Eigen::StrictlyLower>().setConstant(-1);
  a.rightCols(1).setOnes();
  const Solved solved = solve(a, uniform(200, 1, 1), {.precision = Precision::fp16});
  check_solution(a, uniform(200, 1, 1), solved);
  CHECK(solved.report.attempts[0].ending == Ending::overflow);
}

TEST_CASE("a singular matrix is never ok, even with a consistent b") {
  MatrixXd a = integers(200, 200, 9, 1);
  a.col(7) = a.col(3) + a.col(5);
  check_never_ok(a, row_sums(a));
  check_never_ok(a.transpose(), row_sums(a.transpose()));
  check_never_ok(a, uniform(200, 1, 2));
  check_never_ok(a, MatrixXd::Zero(200, 1));
  check_never_ok(MatrixXd{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, MatrixXd::Constant(3, 1, 15));
}

TEST_CASE("nor is any product of low rank") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Index n = 2 + static_cast<Index>(seed * seed % 97);
    const MatrixXd a =
        exact_product(integers(n, n - 1, 20, seed), integers(n - 1, n, 20, ~seed)).cast<double>();
    check_never_ok(a, row_sums(a));
  }
}

TEST_CASE("only working precision may call a matrix singular") {
  const Solved zero = solve(MatrixXd::Zero(70, 70), MatrixXd::Ones(70, 1));
  CHECK(zero.report.status == Status::singular);
  CHECK(zero.x.array().isNaN().all());

  const MatrixXd a{{1, 1}, {1, 1 + 0x1p-30}};
  const MatrixXd b = row_sums(a);
  const Solved alone = solve(a, b, {.precision = Precision::fp32, .fallback = false});
  CHECK(alone.report.status == Status::not_converged);
  CHECK(alone.report.attempts[0].ending == Ending::zero_pivot);
  CHECK(alone.x.isZero(0));
  check_solution(a, b, solve(a, b, {.precision = Precision::fp32}));
}

TEST_CASE("a hopeless condition number is reported, with a small residual") {
  for (const MatrixXd& a : {hilbert(13), geometric_spectrum(200, 1e16, 1)}) {
    for (const Precision precision : first_rungs) {
      const MatrixXd b = row_sums(a);
      const auto [x, report] = solve(a, b, {.precision = precision});
      INFO(precision, " first, order ", a.rows());
      CHECK(report.status == Status::ill_conditioned);
      CHECK(report.condition > 0.1 / u64);
      CHECK(backward_error(a, x, b) <= tolerance(a.rows()));
    }
  }
}

TEST_CASE("the step limit is not success") {
  const auto [x, report] = solve(uniform(1500, 1500, 1), uniform(1500, 1, 2),
                                 {.precision = Precision::bf16, .fallback = false, .max_steps = 1});
  CHECK(report.status == Status::not_converged);
  CHECK(report.steps == 1);
  CHECK(report.attempts[0].ending == Ending::step_limit);
  CHECK(x.allFinite());
}

TEST_CASE("the reported error belongs to the x that is returned") {
  for (const Index n : {12, 1200}) {
    const MatrixXd a = hilbert(n);
    const MatrixXd b = uniform(n, 1, 1);
    const auto [x, report] =
        solve(a, b, {.precision = Precision::fp16, .fallback = false, .max_steps = 30});
    INFO("order ", n);
    CHECK(report.status == Status::not_converged);
    CHECK(std::abs(report.backward_error - backward_error(a, x, b)) <= 6 * u64);
    CHECK(std::abs(report.columns[0].equilibrated_error - equilibrated_error(a, x, b)) <= 6 * u64);
  }
}

TEST_CASE("the test does not drown in its own rounding") {
  constexpr Index n = 4096;
  const MatrixXd a = MatrixXd::Identity(n, n) + MatrixXd::Constant(n, n, 0.1);
  const MatrixXd b = row_sums(a);
  check_solution(a, b, solve(a, b));
}

TEST_CASE("exact answers stay exact, with no 0 / 0") {
  MatrixXd b = uniform(150, 3, 1);
  b.col(1).setZero();
  for (const Precision precision : first_rungs) {
    const hone::Options options{.precision = precision, .fallback = false};
    const Solved identity = ::solve(MatrixXd::Identity(150, 150), b, options);
    CHECK(identity.report.ok());
    CHECK(identity.report.backward_error == 0);
    CHECK((identity.x == b));

    const MatrixXd a = well_conditioned(150, 2);
    const Solved general = solve(a, b, options);
    check_solution(a, b, general);
    CHECK(general.x.col(1).isZero(0));
    CHECK(general.report.columns[1].backward_error == 0);
  }
}

TEST_CASE("extreme scales cost no accuracy") {
  constexpr Index n = 130;
  const MatrixXd a = well_conditioned(n, 1);
  const Eigen::VectorXd ones = Eigen::VectorXd::Ones(n);
  const Eigen::VectorXd graded = (Eigen::ArrayXd::LinSpaced(n, -150, 150) * std::log(10.0)).exp();
  const std::array<std::array<Eigen::VectorXd, 2>, 6> scalings{{{1e-300 * ones, ones},
                                                                {1e300 * ones, ones},
                                                                {3e306 * ones, ones},
                                                                {graded, ones},
                                                                {ones, graded},
                                                                {graded, graded}}};

  for (const auto& [rows, cols] : scalings) {
    const MatrixXd scaled = rows.asDiagonal() * a * cols.asDiagonal();
    const MatrixXd b = rows.asDiagonal() * row_sums(a);
    // Rows are scaled first, so graded columns leave a larger condition number behind.
    const double allowed = 4 * tolerance(n) * equilibrated_condition(cols == ones ? a : scaled);
    for (const Precision precision : first_rungs) {
      const Solved solved = solve(scaled, b, {.precision = precision, .fallback = false});
      INFO(precision, " with A(0, 0) = ", scaled(0, 0));
      check_solution(scaled, b, solved);
      CHECK(((cols.asDiagonal() * solved.x).array() - 1).abs().maxCoeff() <= allowed);
    }
  }
}

TEST_CASE("pivot growth that defeats LU is left to QR") {
  for (const Index n : {60, 200, 1100}) {
    MatrixXd a = MatrixXd::Identity(n, n);
    a.triangularView<Eigen::StrictlyLower>().setConstant(-1);
    a.col(n - 1).setOnes();
    const MatrixXd b = uniform(n, 1, 1);
    const Solved solved = solve(a, b);
    check_solution(a, b, solved);
    CHECK((n == 60 || solved.report.method == hone::Method::qr));
    CHECK(solved.report.condition < 2 * static_cast<double>(n));  // κ∞ is n.
    CHECK(solve(a, b, {.fallback = false}).x.allFinite());
  }
}

TEST_CASE("empty problems have defined results") {
  const hone::Report no_rows = solve(MatrixXd(0, 0), MatrixXd(0, 2)).report;
  CHECK(no_rows.ok());
  CHECK(no_rows.backward_error == 0);
  CHECK(no_rows.columns.size() == 2);
  CHECK(solve(well_conditioned(70, 1), MatrixXd(70, 0)).report.ok());
  CHECK(solve(MatrixXd::Ones(3, 3), MatrixXd(3, 0)).report.status == Status::singular);
}

TEST_SUITE_END();
