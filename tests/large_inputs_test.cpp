// Hard inputs at the sizes where `automatic` starts from 16 bits, or where the rows are many.

#include <Eigen/LU>
#include <algorithm>
#include <hone/refine/probes.hpp>

#include "library.hpp"
#include "scalars/hard_inputs.hpp"

namespace {

Outcome solve_real(Method method, const MatrixXcd& a, const MatrixXcd& b,
                   const hone::Options& options = {}) {
  return scalar_kinds()[0].solve(method, a, b, options, {});
}

/// r² log r on random points of a square, bordered by (1, x, y). The last column is b.
MatrixXd thin_plate_spline(Index n) {
  const MatrixXd points = uniform(n, 2, 1);
  MatrixXd system = MatrixXd::Zero(n + 3, n + 4);
  system.topLeftCorner(n, n) = MatrixXd::NullaryExpr(n, n, [&](Index i, Index j) {
    const double squared = (points.row(i) - points.row(j)).squaredNorm();
    return i == j ? 0 : squared * std::log(squared) / 2;
  });
  system.block(0, n, n, 4) << MatrixXd::Ones(n, 1), points,
      (3 * points.col(0)).array().sin() * (2 * points.col(1)).array().cos();
  system.block(n, 0, 3, n) = system.block(0, n, n, 3).transpose();
  return system;
}

/// 1 / (1 + |tᵢ − tⱼ|) for tᵢ = i, except that point `copy` lies on point `original`.
MatrixXd kernel_with_repeated_point(Index n, Index copy, Index original) {
  const auto point = [&](Index i) { return static_cast<double>(i == copy ? original : i); };
  return MatrixXd::NullaryExpr(
      n, n, [&](Index i, Index j) { return 1 / (1 + std::abs(point(i) - point(j))); });
}

struct RowPair {
  /// One probe's residual cannot be below this once the two rows are equal.
  double least_residual;
  Index first;
  Index second;
};

/// The pairs of rows, from the one in which the probes agree best.
std::vector<RowPair> pairs_of_rows(Index n, double widest) {
  using namespace hone::detail;
  hone::Cpu cpu;
  Probes<CpuLane, double> probes;
  const auto z = probes.extend_to(BackendAccess::lane(cpu),
                                  Embedding<double>{.length = n, .order = n}, probe_count);
  std::vector<RowPair> pairs;
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < i; ++k) {
      double gap = 0;
      for (Index j = 0; j < probe_count; ++j) {
        gap = std::max(gap, std::abs(z[j].b(i, 0) - z[j].b(k, 0)) / std::sqrt(2));
      }
      if (gap < widest) {
        pairs.push_back({gap, k, i});
      }
    }
  }
  std::ranges::sort(pairs, {}, &RowPair::least_residual);
  return pairs;
}

constexpr Index order_for_pairs = 203;

/// With a consistent b, which is the hard case.
void check_never_ok(std::span<const RowPair> pairs) {
  const MatrixXd regular = well_conditioned(order_for_pairs, 1);
  const hone::Options options{.precision = Precision::int16, .fallback = false, .max_steps = 20};
  REQUIRE(hone::solve(regular, regular.col(0), options).report.ok());
  Index passed = 0;
  for (const RowPair& pair : pairs) {
    MatrixXd a = regular;
    a.row(pair.second) = a.row(pair.first);
    passed += hone::solve(a, a.col(0), options).report.ok() ? 1 : 0;
  }
  CHECK(passed == 0);
}

}  // namespace

TEST_SUITE_BEGIN("large-inputs");

TEST_CASE("a stiffness matrix with penalties is as accurate as by dposv") {
  const auto [a, b, x] = held_string(1000, 1e20, 1e-4);
  const Outcome outcome = solve_real(Method::cholesky, a, b);
  CHECK((outcome.report.ok() && relative_error(outcome.x, x) <= 5e-13));
}

TEST_CASE("a transposed solve with a heavy column is as accurate as by dgetrs") {
  const auto [a, b, x] = heavy_column(3000, 0x1p50);
  const Outcome outcome = solve_real(Method::lu, a, b, {.operation = Operation::transpose});
  CHECK((outcome.report.ok() && relative_error(outcome.x, x) <= 2e-11));
}

TEST_CASE("a thin-plate spline is as accurate as from FP64 factors") {
  const MatrixXd system = thin_plate_spline(2000);
  const MatrixXd a = system.leftCols(system.rows());
  const MatrixXd b = system.rightCols(1);
  const Eigen::PartialPivLU<MatrixXd> lu(a);
  const MatrixXd plain = lu.solve(b);
  // The wider residual gains at least eleven bits.
  const MatrixXd residual = (b.cast<long double>() - exact_product(a, plain)).cast<double>();
  const MatrixXd truth = plain + lu.solve(residual);
  for (const Index columns : {1, 17}) {
    const Outcome outcome =
        solve_real(Method::lu, a, b.replicate(1, columns), {Precision::fp32, false});
    REQUIRE(outcome.report.ok());
    CHECK(relative_error(outcome.x.col(0), truth) <= 10 * relative_error(plain, truth));
  }
  const Outcome usual = solve_real(Method::lu, a, b);
  CHECK((usual.report.ok() && relative_error(usual.x, truth) <= relative_error(plain, truth)));
}

TEST_CASE("a kernel matrix with a repeated point is never ok") {
  for (const hone::Accuracy accuracy : {hone::Accuracy::backward, hone::Accuracy::full}) {
    CHECK(!solve_real(Method::cholesky, kernel_with_repeated_point(2000, 1979, 207),
                      MatrixXd::Ones(2000, 1), {.accuracy = accuracy})
               .report.ok());
  }
  CHECK(
      !solve_real(Method::lu, kernel_with_repeated_point(3400, 3324, 968), MatrixXd::Ones(3400, 1))
           .report.ok());
}

TEST_CASE("the probes tell every pair of rows apart") {
  const double limit = hone::detail::probe_limit(2);
  CHECK(pairs_of_rows(10000, limit).empty());
  check_never_ok(std::span<const RowPair>(pairs_of_rows(order_for_pairs, inf64)).first(100));
}

TEST_CASE("a tall regression is as accurate for 17 columns as for one") {
  constexpr Index rows = 50000;
  const MatrixXd a = MatrixXd::NullaryExpr(rows, 11, [](Index i, Index j) {
    return static_cast<double>(j < 10 ? Index{i % 10 == j} : 1990 + i % 31);
  });
  const MatrixXd b = MatrixXd::NullaryExpr(
      rows, 17, [](Index i, Index j) { return std::sin(static_cast<double>(i * (j + 1)) / rows); });
  const MatrixXcd truth = pseudo_solution(a, b);
  for (const Index columns : {1, 16, 17}) {
    const Outcome outcome = solve_real(Method::qr, a, b.leftCols(columns));
    INFO(outcome.report);
    CHECK(outcome.report.ok());
    // This is the error of LAPACK's dgels, in the thirteenth column.
    CHECK(relative_error(outcome.x, truth.leftCols(columns)) <= 3.7e-11);
  }
}

TEST_CASE("the slow kinds of QR, and a plain inverse, report progress and can be cancelled") {
  std::vector<double> fractions;
  std::size_t allowed = 1000;
  const hone::Options options{.progress = [&](const hone::Progress& progress) {
    if (progress.phase == hone::Phase::factoring && progress.precision == Precision::fp64) {
      fractions.push_back(progress.fraction);
    }
    return fractions.size() < allowed;
  }};
  MatrixXd repeated = uniform(500, 400, 1);
  MatrixXd heavy = repeated;
  repeated.col(7) = repeated.col(3);
  heavy.topRows(5) *= 1e18;
  for (const MatrixXd& a : {repeated, heavy}) {
    fractions.clear();
    allowed = 1000;
    const hone::Report whole = solve_real(Method::qr, a, uniform(500, 1, 2), options).report;
    REQUIRE(whole.status <= Status::rank_deficient);
    const auto last_start =
        std::is_sorted_until(fractions.rbegin(), fractions.rend(), std::greater{});
    REQUIRE(last_start - fractions.rbegin() >= 8);
    allowed = fractions.size() - 4;
    fractions.clear();
    const hone::Report cut = solve_real(Method::qr, a, uniform(500, 1, 2), options).report;
    CHECK(cut.attempts.back().ending == Ending::cancelled);
    CHECK(cut.attempts.back().kernel.name == whole.attempts.back().kernel.name);
    CHECK(fractions.size() == allowed);
  }

  int calls = 0;
  const auto lu = scalar_kinds()[0].factor(Method::lu, uniform(2100, 2100, 1),
                                           {.progress = [&](const auto&) { return ++calls > 0; }});
  const auto plain = lu->plain();
  calls = 0;
  CHECK(plain->inverse().allFinite());
  CHECK(calls >= 2);
}

TEST_CASE("the rank does not fall as rows are added") {
  constexpr Index rows = 500000;
  for (const ScalarKind& kind : scalar_kinds()) {
    const double start = kind.single() ? 2000 : 0x1p40;
    MatrixXcd a = MatrixXcd::Ones(rows, 2);
    a.col(1) = kind.rounded(Eigen::VectorXd::LinSpaced(rows, start, start + 1));
    const MatrixXcd b = a.col(1).array() - start;
    const Outcome outcome = kind.solve(Method::qr, a, b, {}, {});
    INFO(kind.name, '\n', outcome.report);
    CHECK((outcome.report.ok() && outcome.report.rank == 2));
    // Rounding each element of the second column moves the slope by this much.
    const double e = start * kind.roundoff * std::sqrt(4.0 / rows);
    CHECK(relative_error(outcome.x, MatrixXd{{-start}, {1}}) <= 30 * e);

    a.col(1).setConstant(3);
    CHECK(kind.solve(Method::qr, a, b, {}, {}).report.rank == 1);
  }
}

TEST_CASE(
    "a fit whose residual lies in two dense rows is not held back by rounding that residual") {
  constexpr Index n = 100;
  // κ² ‖r‖ / (‖A‖ ‖x‖), where κ is near 10⁷.
  constexpr double sensitivity = 1e10;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    MatrixXd a = 1e-5 * uniform(n + 12, n, seed);
    a.topRows(2).setConstant(1.4);
    MatrixXd b = MatrixXd::Zero(n + 12, 1);
    b.topRows(2) = (1 + 1e-4 * uniform(2, 1, seed + 100).array()).matrix();
    const Outcome fit = solve_real(Method::qr, a, b, {.precision = Precision::fp64});
    INFO("seed ", seed);
    CHECK(fit.report.ok());
    CHECK(relative_error(fit.x, pseudo_solution(a, b)) <= sensitivity * u64);
  }
}

TEST_CASE("large 16-bit factors take few steps, and serve later solves of any width" *
          doctest::test_suite("largest")) {
  // The updates are two slabs deep. The row sums are exact.
  constexpr Index n = 8192;
  const MatrixXd a = integers(n, n, 1000, 1);
  const MatrixXd b = a.rowwise().sum();
  hone::Cpu two_threads(2);
  hone::Lu lu(hone::borrow(a), {.precision = Precision::int16, .fallback = false}, two_threads);
  const hone::Report first = lu.solve(b).report;
  const auto [x, report] = lu.solve(b);
  REQUIRE((first.ok() && report.ok() && report.precision == Precision::int16));
  CHECK((x.array() - 1).abs().maxCoeff() <= report.condition * u64);
  CHECK(first.steps <= 12);

  // This many columns expand the factors piece by piece.
  const Eigen::RowVectorXd multiples = Eigen::RowVectorXd::LinSpaced(9, 1, 9);
  const auto wide = lu.solve(b * multiples);
  REQUIRE(wide.report.ok());
  CHECK((wide.x.rowwise() - multiples).cwiseAbs().maxCoeff() <= 9 * report.condition * u64);
}

TEST_CASE("a long, thin fit is as accurate on both sides of the limit for squaring A") {
  constexpr Index rows = 40000;
  const ScalarKind kind = scalar_kinds().front();
  for (const double condition : {1e1, 3e4, 1e7, 1e10}) {
    const MatrixXcd a = conditioned(kind, Method::qr, rows, 6, condition, 1);
    MatrixXcd b = product(a, random_matrix(kind, 6, 2, 2));
    b.col(1) += 1e-3 / condition * random_matrix(kind, rows, 1, 3);
    const Outcome outcome = kind.solve(Method::qr, a, b, {.fallback = false}, {});
    INFO(outcome.report);
    check_outcome(kind, Method::qr, a, b, condition, outcome);
    CHECK(outcome.report.precision == Precision::fp64);
    CHECK(std::abs(std::log10(outcome.report.condition / condition)) < 1);
    // Kept factors that are asked for no steps must not show κ².
    const MatrixXcd unrefined =
        kind.factor(Method::qr, a, {})->solve(b.col(0), {.max_steps = 0}, {}).x;
    CHECK((unrefined - outcome.x.col(0)).norm() <= 100 * u64 * condition * outcome.x.col(0).norm());
  }
}

TEST_CASE("a long, thin fit of deficient rank is not called ok, with new factors or with old") {
  const ScalarKind kind = scalar_kinds().front();
  MatrixXcd a = integers(20000, 5, 9, 1);
  const MatrixXcd b = integers(20000, 1, 9, 2);
  const std::unique_ptr<Factors> factors = kind.factor(Method::qr, a, {});
  CHECK(factors->solve(b, {}, {}).report.ok());
  a.col(4) = a.col(0) + a.col(1);
  factors->update(a);
  CHECK(factors->solve(b, {}, {}).report.status == Status::rank_deficient);
  CHECK(solve_real(Method::qr, a, b).report.status == Status::rank_deficient);
}

TEST_SUITE_END();
