// Which rungs are tried, what the options do to that, and what the report says about it.

#include <cmath>
#include <numbers>
#include <sstream>

#include "library.hpp"
#include "support.hpp"

namespace {

std::vector<Precision> rungs(const hone::Report& report) {
  std::vector<Precision> tried;
  tried.reserve(report.attempts.size());
  for (const hone::Attempt& attempt : report.attempts) {
    tried.push_back(attempt.precision);
  }
  return tried;
}

/// A circulant matrix of odd order, whose singular values are spread evenly over the decades down
/// to 1 / κ. They are the amplitudes of its first column, so it takes only n² operations to make.
MatrixXd graded_circulant(Index n, double condition) {
  constexpr double pi = std::numbers::pi;
  const MatrixXd draws = uniform(n / 2 + 1, 2, 1);
  const Eigen::ArrayXd angles =
      Eigen::ArrayXd::LinSpaced(n, 0, 2 * pi - 2 * pi / static_cast<double>(n));
  Eigen::ArrayXd column = Eigen::ArrayXd::Zero(n);
  for (Index k = 0; k < draws.rows(); ++k) {
    column += std::pow(condition, draws(k, 0) / 2) *
              (angles * static_cast<double>(k) + pi * draws(k, 1)).cos();
  }
  return MatrixXd::NullaryExpr(n, n, [&](Index i, Index j) { return column((n + i - j) % n); });
}

/// At an order of 5000.
Precision fastest_native_format() {
  const std::string_view set = hone::Cpu().instruction_set();
  const bool fp32_is_as_fast =
      set == "portable" || set == "avx512" || set == "neon" || set == "neon_bf16";
  return fp32_is_as_fast ? Precision::fp32 : Precision::int16;
}

}  // namespace

TEST_SUITE_BEGIN("ladder");

TEST_CASE("automatic starts low only where that pays") {
  CHECK(solve(uniform(16, 16, 1), uniform(16, 1, 2)).report.precision == Precision::fp64);
  const MatrixXd a = uniform(1000, 1000, 1);
  CHECK(rungs(solve(a, uniform(1000, 1, 2)).report) == std::vector{Precision::fp32});
  CHECK(rungs(solve(a, uniform(1000, 500, 2)).report) == std::vector{Precision::fp64});
}

TEST_CASE("automatic starts Cholesky in FP64 below a larger order than LU") {
  for (const Index n : {800, 1000}) {
    const MatrixXd a = MatrixXd::Ones(n, n) + static_cast<double>(n) * MatrixXd::Identity(n, n);
    const hone::Report report = hone::solve_spd(a, uniform(n, 1, 2)).report;
    CHECK((report.ok() && report.attempts.size() == 1));
    CHECK((report.precision == Precision::fp64) == (n == 800));
  }
}

TEST_CASE("a large random system is solved from the fastest native format") {
  const MatrixXd a = uniform(5000, 5000, 1);
  const MatrixXd b = uniform(5000, 1, 2);
  const Solved solved = solve(a, b);
  check_solution(a, b, solved);
  CHECK(rungs(solved.report) == std::vector{fastest_native_format()});
  CHECK(solved.report.attempts[0].kernel.native);
}

TEST_CASE("an inverse is taken in working precision from the start") {
  const MatrixXd a = uniform(1000, 1000, 1);
  const MatrixXd identity = MatrixXd::Identity(1000, 1000);
  const auto [x, report] = solve(a, identity);
  CHECK((report.ok() && report.attempts.size() == 1 && report.precision == Precision::fp64));
  CHECK(backward_error(a, x.rightCols(20), identity.rightCols(20)) <= tolerance(1000));
}

TEST_CASE("the ladder climbs as far as it must") {
  const MatrixXd b = uniform(400, 2, 1);
  const MatrixXd hard = geometric_spectrum(400, 1e6, 1);
  const Solved one_up = solve(hard, b, {.precision = Precision::bf16});
  check_solution(hard, b, one_up);
  CHECK(rungs(one_up.report) == std::vector{Precision::bf16, Precision::fp32});
  CHECK(one_up.report.precision == Precision::fp32);
  CHECK(one_up.report.steps == one_up.report.attempts[1].steps);

  const MatrixXd harder = geometric_spectrum(400, 1e12, 2);
  const Solved two_up = solve(harder, b, {.precision = Precision::int16});
  check_solution(harder, b, two_up);
  CHECK(rungs(two_up.report) == std::vector{Precision::int16, Precision::fp32, Precision::fp64});
}

TEST_CASE("automatic leaves a hopeless rung after a few steps") {
  // It is too small to be looked at first.
  const MatrixXd a = geometric_spectrum(500, 1e12, 1);
  const MatrixXd b = uniform(500, 1, 2);
  const Solved solved = solve(a, b);
  check_solution(a, b, solved);
  REQUIRE(rungs(solved.report) == std::vector{Precision::fp32, Precision::fp64});
  CHECK(solved.report.attempts[0].ending == Ending::too_slow);
  CHECK(solved.report.attempts[0].steps <= 5);
}

TEST_CASE(
    "automatic starts in FP64 if a sample's pivots fall steeply, and not if they fall gently") {
  constexpr Index n = 1023;
  const MatrixXd b = uniform(n, 1, 2);
  for (const double condition : {1e4, 1e12}) {
    const MatrixXd a = graded_circulant(n, condition);
    const Solved solved = solve(a, b);
    check_solution(a, b, solved);
    CHECK(rungs(solved.report) == std::vector{condition > 1e8 ? Precision::fp64 : Precision::fp32});
  }
}

TEST_CASE("automatic moves kept factors to working precision once their steps have cost enough") {
  const MatrixXd a = uniform(1000, 1000, 1);
  const MatrixXd b = uniform(1000, 1, 2);
  hone::Lu chosen(a);
  hone::Lu named(a, {.precision = Precision::fp32});
  std::vector<Precision> used;
  for (int call = 0; call < 20; ++call) {
    used.push_back(chosen.solve(b).report.precision);
    CHECK(named.solve(b).report.precision == Precision::fp32);
  }
  CHECK((used.front() == Precision::fp32 && used.back() == Precision::fp64));
  CHECK(std::ranges::is_sorted(used));
}

TEST_CASE("automatic shifts a Cholesky factor only for a few lost pivots") {
  constexpr Index n = 1000;
  for (const Index lost : {4, 300}) {
    const MatrixXd factor = uniform(n, n - lost, 1);
    MatrixXd a = MatrixXd::Zero(n, n);
    hone::gemm<double>(1.0, factor, factor.transpose(), 0.0, a);
    a.diagonal().array() += 1e-8;
    const hone::Report report = hone::solve_spd(a, uniform(n, 1, 2)).report;
    INFO(report);
    REQUIRE((report.ok() && report.attempts[0].precision == Precision::fp32));
    CHECK((report.attempts[0].ending == Ending::zero_pivot) == (lost == 300));
  }
}

TEST_CASE("automatic keeps clear of the edge of FP32's reach on a smooth kernel") {
  // FP32 alone takes over twenty steps here, and breaks down on twice the points.
  constexpr Index n = 4096;
  const MatrixXd a = gaussian_covariance(n, 4, 1e-5);
  const hone::Report report = hone::solve_spd(a, uniform(n, 1, 2), {}, cpu_with("portable")).report;
  INFO(report);
  REQUIRE((report.ok() && report.attempts.size() == 1));
  CHECK(report.precision == Precision::fp32);
  CHECK(report.steps <= 12);
}

TEST_CASE("automatic takes a Gaussian process's determinant from FP32 where that will do") {
  constexpr double tolerance = 5e-3;
  const MatrixXd a = gaussian_covariance(4000, 4, 1e-2);
  hone::Cpu cpu = cpu_with("portable");
  hone::Cholesky<> k(a, {.determinant_tolerance = tolerance}, cpu);
  const auto rough = k.log_determinant(tolerance);
  REQUIRE((rough.ok() && rough.precision == Precision::fp32));
  CHECK(std::abs(rough.value - hone::Cholesky<>(a).log_determinant().value) <= tolerance);
}

TEST_CASE("automatic soon gives up an LU whose pivots have grown") {
  constexpr Index n = 300;
  MatrixXd a = MatrixXd::Identity(n, n);
  a.triangularView<Eigen::StrictlyLower>().setConstant(-1);
  a.col(n - 1).setOnes();
  const MatrixXd b = uniform(n, 1, 2);
  const Solved solved = solve(a, b);
  check_solution(a, b, solved);
  for (const hone::Attempt& attempt : solved.report.attempts) {
    CHECK(attempt.steps <= 25);
  }
}

TEST_CASE("the condition estimate does not saturate at the factors' precision") {
  for (const double condition : {1e1, 1e5, 1e9, 1e12}) {
    Eigen::VectorXd one_small = Eigen::VectorXd::Ones(200);
    one_small(0) = 1 / condition;
    for (const MatrixXd& a :
         {with_singular_values(one_small, 1), geometric_spectrum(200, condition, 2)}) {
      const double truth = equilibrated_condition(a);
      for (const Precision precision : {Precision::int16, Precision::fp32, Precision::fp64}) {
        const hone::Report report = solve(a, uniform(200, 1, 3), {.precision = precision}).report;
        INFO(report, "truth ", truth);
        CHECK(report.ok());
        CHECK(std::abs(std::log10(report.condition / truth)) < 1);
      }
    }
  }
  CHECK(solve(MatrixXd::Identity(90, 90), uniform(90, 1, 1)).report.condition ==
        doctest::Approx(1));
}

TEST_CASE("a looser tolerance takes fewer steps, and the history ends at the result") {
  const MatrixXd a = uniform(300, 300, 1);
  const MatrixXd b = uniform(300, 1, 2);
  const Solved tight = solve(a, b, {.precision = Precision::fp16});
  const Solved loose = solve(a, b, {.precision = Precision::fp16, .tolerance = 1e-9});
  CHECK(loose.report.ok());
  CHECK(loose.report.steps < tight.report.steps);
  CHECK(backward_error(a, loose.x, b) <= 1e-9);

  const std::vector<double>& history = tight.report.attempts[0].history;
  CHECK(std::ssize(history) == tight.report.steps + 1);
  CHECK(history.front() > 1e-6);
  CHECK(history.back() == tight.report.backward_error);
}

TEST_CASE("an unreachable tolerance gives the best iterate") {
  const MatrixXd a = uniform(100, 100, 1);
  const MatrixXd b = uniform(100, 1, 2);
  const auto [x, report] = solve(a, b, {.precision = Precision::fp16, .tolerance = 1e-30});
  CHECK(report.status == Status::not_converged);
  CHECK(backward_error(a, x, b) <= tolerance(100));
}

TEST_CASE("progress is reported, and can cancel in either phase") {
  const MatrixXd a = uniform(300, 300, 1);
  const MatrixXd b = uniform(300, 1, 2);
  std::vector<hone::Progress> seen;
  std::size_t allowed = 1000;
  const hone::Options options{.precision = Precision::bf16,
                              .progress = [&](const hone::Progress& progress) {
                                seen.push_back(progress);
                                return seen.size() < allowed;
                              }};
  CHECK(solve(a, b, options).report.ok());
  CHECK(seen.front().phase == hone::Phase::factoring);
  CHECK(seen.back().phase == hone::Phase::refining);
  CHECK(seen.back().fraction == 1);

  for (const std::size_t calls : {2, 9}) {
    allowed = calls;
    seen.clear();
    const auto [x, report] = solve(a, b, options);
    CHECK(seen.size() == calls);
    CHECK(report.status == Status::not_converged);
    REQUIRE(report.attempts.size() == 1);
    CHECK(report.attempts[0].ending == Ending::cancelled);
    CHECK(x.isZero(0) == (calls == 2));
  }
}

TEST_CASE("a transposed solve, and an initial guess") {
  const MatrixXd a = well_conditioned(150, 1);
  const MatrixXd b = uniform(150, 2, 2);
  hone::Options options{
      .precision = Precision::bf16, .fallback = false, .operation = hone::Operation::transpose};
  const Solved first = solve(a, b, options);
  check_solution(a.transpose(), b, first);

  options.use_initial_guess = true;
  const Solved second = solve(a, b, options, {.initial_x = first.x});
  CHECK(second.report.ok());
  CHECK(second.report.columns[0].steps == 0);
  CHECK((second.x == first.x));
  check_solution(a.transpose(), b, solve(a, b, options, {.initial_x = uniform(150, 2, 3)}));
}

TEST_CASE("a solve repeats bit for bit") {
  const MatrixXd a = uniform(900, 900, 1);
  const MatrixXd b = uniform(900, 2, 2);
  const hone::Options options{.precision = Precision::int16, .fallback = false};
  for (const int threads : {1, 3}) {
    const Solved first = solve(a, b, options, {.threads = threads});
    check_solution(a, b, first);
    CHECK((first.x == solve(a, b, options, {.threads = threads}).x));
  }
}

TEST_CASE("a report prints what happened") {
  std::ostringstream text;
  text
      << solve(well_conditioned(100, 1), uniform(100, 1, 2), {.precision = Precision::fp21}).report;
  for (const char* part : {"status          ok\n", "fp21 lu, converged", "not native", "history"}) {
    CHECK_MESSAGE(text.str().find(part) != std::string::npos, text.str());
  }
}

TEST_SUITE_END();
