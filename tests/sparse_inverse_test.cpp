// The sparse inverse. Most matrices here are too small to repay one, and so it is forced.

#include <Eigen/Cholesky>
#include <complex>

#include "library.hpp"
#include "support.hpp"

namespace {

const hone::Options no_fallback{.fallback = false};

hone::Cpu sparse_cpu(int threads = usual_threads()) {
  hone::Cpu cpu(threads);
  hone::detail::BackendAccess::lane(cpu).force_sparse_inverse();
  return cpu;
}

template <class Kernel>
MatrixXd on_points(const MatrixXd& points, const Kernel& kernel) {
  return MatrixXd::NullaryExpr(points.rows(), points.rows(), [&](Index i, Index j) {
    const double x = points(i, 0) - points(j, 0);
    const double y = points(i, 1) - points(j, 1);
    return kernel(std::sqrt(x * x + y * y));
  });
}

MatrixXd matern_on(const MatrixXd& points, double noise) {
  MatrixXd a = on_points(points, [](double r) { return (1 + 3 * r) * std::exp(-3 * r); });
  a.diagonal().array() += noise;
  return a;
}

MatrixXd matern_matrix(Index n) {
  return matern_on(uniform(n, 2, 1), 1e-5);
}

/// Thin-plate, with its border in the middle.
MatrixXd bordered_spline(Index n) {
  const MatrixXd points = uniform(n, 2, 1);
  MatrixXd a = on_points(points, [](double r) { return r == 0 ? 0 : r * r * std::log(r); });
  MatrixXd border(n, 3);
  border << MatrixXd::Ones(n, 1), points;
  border.middleRows(n / 2, 3).setZero();
  a.middleCols(n / 2, 3) = border;
  a.middleRows(n / 2, 3) = border.transpose();
  return a;
}

/// Its columns have weights, so it is not symmetric.
MatrixXd weighted_potential(Index n) {
  const Eigen::VectorXd weights = (2 * uniform(n, 1, 3)).array().exp();
  return on_points(uniform(n, 2, 1), [](double r) { return 1 / (r + 0.01); }) *
         weights.asDiagonal();
}

void check_is_sparse(const hone::Report& report, int most_steps) {
  INFO(report);
  REQUIRE((report.ok() && report.attempts.size() == 1));
  CHECK(report.sparse_elements > 0);
  CHECK(report.steps <= most_steps);
}

/// `stored` and the options stand for A.
template <class Stored>
void check_sparse_solve(bool definite, const MatrixXd& a, const Stored& stored,
                        const hone::Options& options = no_fallback) {
  const MatrixXd b = uniform(a.rows(), 2, 2);
  const auto solution = definite ? hone::solve_spd(stored, b, options, sparse_cpu())
                                 : hone::solve(stored, b, options, sparse_cpu());
  check_is_sparse(solution.report, 16);
  check_solution(a, b, {solution.x, solution.report});
}

}  // namespace

TEST_SUITE_BEGIN("sparse-inverse");

TEST_CASE("a covariance is solved from either triangle, in either layout") {
  const MatrixXd a = matern_matrix(700);
  for (const hone::Triangle triangle : {hone::Triangle::lower, hone::Triangle::upper}) {
    const MatrixXd half = MatrixXd::NullaryExpr(700, 700, [&](Index i, Index j) {
      return (triangle == hone::Triangle::lower ? i >= j : i <= j) ? a(i, j) : nan64;
    });
    const hone::Options options{.fallback = false, .triangle = triangle};
    check_sparse_solve(true, a, half, options);
    check_sparse_solve(true, a, RowMajor<double>(half), options);
  }
}

TEST_CASE("splines and potentials are solved, and so are their transposes") {
  const hone::Options transposed{.fallback = false, .operation = hone::Operation::transpose};
  for (const MatrixXd& a : {bordered_spline(700), weighted_potential(700)}) {
    check_sparse_solve(false, a, a);
    check_sparse_solve(false, a, RowMajor<double>(a));
    check_sparse_solve(false, a.transpose(), a, transposed);
  }
}

TEST_CASE("complex phases change nothing") {
  constexpr Index n = 500;
  const Eigen::VectorXcd phases = (std::complex(0.0, 3.0) * uniform(n, 1, 4)).array().exp();
  const MatrixXd b = uniform(n, 1, 2);
  for (const bool definite : {true, false}) {
    const MatrixXd real = definite ? matern_matrix(n) : weighted_potential(n);
    Eigen::MatrixXcd a = phases.asDiagonal() * real * phases.conjugate().asDiagonal();
    // As in LAPACK, the imaginary part of a Hermitian diagonal is not used.
    a.diagonal().real() = real.diagonal();
    a.diagonal().imag().setConstant(definite ? nan64 : 0);
    const Eigen::VectorXcd turned_b = phases.cwiseProduct(b.col(0));
    const hone::Options adjoint{.fallback = false, .operation = hone::Operation::adjoint};
    const auto solution = definite ? hone::solve_spd(a, turned_b, no_fallback, sparse_cpu())
                                   : hone::solve(a, turned_b, adjoint, sparse_cpu());
    check_is_sparse(solution.report, 16);
    const MatrixXd x = phases.conjugate().cwiseProduct(solution.x).real();
    CHECK(backward_error(real.transpose(), x, b) <= tolerance(n));
  }
}

TEST_CASE("points may lie too close for products in FP32") {
  MatrixXd points = uniform(700, 2, 1);
  points.bottomRows(50) = points.topRows(50).array() + 1e-6;
  const MatrixXd a = matern_on(points, 1e-11);
  check_sparse_solve(true, a, a);
  check_sparse_solve(false, a, a);
}

TEST_CASE("subnormal elements are scaled before any is flushed") {
  constexpr double tiny = 0x1p-1018;
  const MatrixXd a = tiny * matern_on(uniform(500, 2, 1), 0.1);
  const MatrixXd b = tiny * uniform(500, 1, 2);
  const auto solution = hone::solve_spd(a, b, no_fallback, sparse_cpu());
  check_is_sparse(solution.report, 16);
  CHECK(backward_error(a / tiny, solution.x, b / tiny) <= tolerance(500));
}

TEST_CASE("a last group may be short, or lie wholly in the head") {
  for (const Index n : {128, 129, 255, 257, 274}) {
    const MatrixXd a = matern_matrix(n);
    check_sparse_solve(true, a, a);
    check_sparse_solve(false, a, a);
  }
}

TEST_CASE("clusters and unequal variances take few more steps") {
  constexpr Index n = 1200;
  MatrixXd points = uniform(n, 2, 1);
  for (Index i = 0; i < n - 100; ++i) {
    points.row(i) = 0.03 * points.row(i) + points.row(n - 1 - i % 7);
  }
  const Eigen::VectorXd deviations = (5 * uniform(n, 1, 3)).array().exp();
  const MatrixXd a = deviations.asDiagonal() * matern_on(points, 1e-6) * deviations.asDiagonal();
  check_sparse_solve(true, MatrixXd(a.selfadjointView<Eigen::Lower>()), a);
}

TEST_CASE("what a sparse inverse cannot see is still found") {
  constexpr Index n = 600;
  MatrixXd points = uniform(n, 2, 1);
  points.row(3) << -1, -1;
  points.row(9) << 1, 1;
  const MatrixXd b = uniform(n, 1, 2);

  // The corners are no neighbours, and their 2 × 2 minor becomes negative.
  MatrixXd spoilt = matern_on(points, 1e-3);
  spoilt(3, 9) = spoilt(9, 3) = 1.01;
  CHECK(hone::solve_spd(spoilt, b, {}, sparse_cpu()).report.status ==
        Status::not_positive_definite);
  CHECK(!hone::solve_spd(spoilt, b, no_fallback, sparse_cpu()).report.ok());
  const auto general = hone::solve(spoilt, b, {}, sparse_cpu());
  check_solution(spoilt, b, {general.x, general.report});

  points.row(100) = points.row(400);
  const MatrixXd repeated = matern_on(points, 0);
  CHECK(!hone::solve_spd(repeated, repeated.col(0), {}, sparse_cpu()).report.ok());
  CHECK(!hone::solve(repeated, repeated.col(0), {}, sparse_cpu()).report.ok());
}

TEST_CASE("a matrix that stands for no points goes on to dense factors") {
  const MatrixXd a = uniform(300, 300, 1);
  const MatrixXd b = uniform(300, 1, 2);
  const auto solution = hone::solve(a, b, no_fallback, sparse_cpu());
  check_solution(a, b, {solution.x, solution.report});
  REQUIRE(solution.report.attempts.size() == 2);
  CHECK(solution.report.attempts[0].steps == 0);
  CHECK(solution.report.sparse_elements == 0);
}

TEST_CASE("determinants, plain factors and long runs of solves move to dense factors") {
  constexpr Index n = 1000;
  const MatrixXd a = matern_matrix(n);
  const MatrixXd b = uniform(n, 1, 2);
  hone::Cpu cpu = sparse_cpu();
  hone::Cholesky kept(a, {}, cpu);
  check_is_sparse(kept.solve(b).report, 16);
  const Eigen::LLT<MatrixXd> reference(a);
  CHECK(kept.log_determinant(1e-3).value ==
        doctest::Approx(2 * reference.matrixLLT().diagonal().array().log().sum()).epsilon(1e-7));
  CHECK(kept.solve(b).report.sparse_elements == 0);

  kept.refactor(a);
  CHECK((kept.factors().lower() - MatrixXd(reference.matrixL())).norm() <= 1e-7);

  kept.refactor(a);
  for (int call = 0; call < 6; ++call) {
    const auto solution = kept.solve(b);
    CHECK(solution.report.ok());
    CHECK((call > 0 || solution.report.sparse_elements > 0));
    CHECK((call < 5 || solution.report.sparse_elements == 0));
  }
}

TEST_CASE("a sparse inverse serves a nearby matrix, can be cancelled, and repeats bit for bit") {
  const MatrixXd a = matern_matrix(600);
  const MatrixXd b = uniform(600, 1, 2);
  hone::Cpu cpu = sparse_cpu();
  hone::Cholesky kept(a, no_fallback, cpu);
  const MatrixXd nearby = matern_on(uniform(600, 2, 1), 1.1e-5);
  kept.update(nearby);
  const auto later = kept.solve(b);
  check_is_sparse(later.report, 20);
  CHECK(later.report.attempts[0].stale);
  check_solution(nearby, b, {later.x, later.report});

  const hone::Options stop{.progress = [](const hone::Progress& /*progress*/) { return false; }};
  const hone::Report cut = hone::solve_spd(a, b, stop, cpu).report;
  CHECK((cut.attempts.size() == 1 && cut.attempts[0].ending == Ending::cancelled));
  CHECK((hone::solve_spd(a, b, {}, sparse_cpu(3)).x == hone::solve_spd(a, b, {}, sparse_cpu(3)).x));
}

TEST_CASE("automatic takes a sparse inverse where it pays, and a named precision never does") {
  // The choice depends on the rates of the instruction set.
  constexpr Index n = 3000;
  const MatrixXd a = matern_matrix(n);
  hone::Cpu cpu = cpu_with("portable");
  const hone::Report report = hone::solve(a, uniform(n, 1, 2), {}, cpu).report;
  check_is_sparse(report, 12);
  CHECK(report.sparse_elements < n * n / 3);

  const MatrixXd small = a.topLeftCorner(400, 400);
  CHECK(hone::solve(small, uniform(400, 1, 2), {}, cpu).report.sparse_elements == 0);
  const hone::Options named{.precision = Precision::fp64};
  CHECK(hone::solve(small, uniform(400, 1, 2), named, sparse_cpu()).report.sparse_elements == 0);
}

TEST_CASE("automatic takes no sparse inverse where only a part of the points would suit one") {
  // On 768 of these points, a sparse inverse needs few steps. On all, it needs about sixty.
  constexpr Index n = 3000;
  const MatrixXd a = gaussian_covariance(n, 20, 1e-3);
  const hone::Report report = hone::solve(a, uniform(n, 1, 2), {}, cpu_with("portable")).report;
  REQUIRE((report.ok() && report.attempts.size() == 1));
  CHECK(report.sparse_elements == 0);
}

TEST_SUITE_END();
