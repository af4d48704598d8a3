#include <cmath>

#include "reference.hpp"

namespace {

/// A x, plus `share` times its norm in a direction that is orthogonal to the range of A.
MatrixXcd with_residual(const ScalarKind& kind, const MatrixXcd& a, double share) {
  const MatrixXcd fit = product(a, random_matrix(kind, a.cols(), 1, 1));
  MatrixXcd off = random_matrix(kind, a.rows(), 1, 2);
  off -= product(a, pseudo_solution(a, off));
  return kind.rounded(fit + share * fit.norm() * off.normalized());
}

MatrixXcd small_integers(const ScalarKind& kind, Index rows, Index cols, std::uint64_t seed) {
  return kind.rounded(integers(rows, cols, 3, seed) +
                      Complex(0, 1) * integers(rows, cols, 3, seed + 1));
}

const Setup slow{.slow_arithmetic = true};

/// Integers, and large enough for `automatic` to start from 16 bits when it is `slow`. A = [B; B],
/// so [e; −e] is a residual. `common` times one vector is added to every column, which makes κ
/// about 40 times that.
struct StackedProblem {
  static constexpr Index rows = 1542;
  static constexpr Index cols = 260;

  StackedProblem(const ScalarKind& kind, double common)
      : x(small_integers(kind, cols, 1, 5)), condition(4 + 40 * common) {
    MatrixXcd half = small_integers(kind, rows / 2, cols, 1);
    half.colwise() += common * small_integers(kind, rows / 2, 1, 3).col(0);
    a = half.replicate(2, 1);
    fit = product(a, x);
    residual = small_integers(kind, rows / 2, 1, 7).replicate(2, 1);
    residual.bottomRows(rows / 2) *= -1;
  }

  MatrixXcd x;
  double condition;
  MatrixXcd a;
  MatrixXcd fit;
  MatrixXcd residual;
};

bool has_fast_products(const ScalarKind& kind) {
  const MatrixXcd one = MatrixXcd::Ones(1, 1);
  const hone::Report report = kind.solve(Method::qr, one, one, {.precision = kind.fast}, {}).report;
  return report.attempts[0].kernel.native;
}

/// The bound is that of `check_outcome`, where κ‖r‖ is at most ‖A‖‖x‖.
void check_cholesky_qr(const ScalarKind& kind, const StackedProblem& problem,
                       const Outcome& outcome, const MatrixXcd& expected) {
  constexpr double m = StackedProblem::rows;
  constexpr double n = StackedProblem::cols;
  INFO(kind.name, '\n', outcome.report);
  REQUIRE((outcome.report.ok() && outcome.report.attempts.size() == 1));
  CHECK(outcome.report.precision == kind.fast);
  CHECK(outcome.report.attempts[0].flop_share == doctest::Approx(m / (m + n / 3)));
  CHECK((outcome.x - expected).norm() <=
        20 * std::sqrt(n) * kind.roundoff * problem.condition * expected.norm());
}

}  // namespace

TEST_SUITE_BEGIN("least-squares");

TEST_CASE("no residual is too large, and none sends the solve up a rung") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd a = conditioned(kind, Method::qr, 300, 130, 10, 1);
    for (const double share : {0.0, 1e-12, 1e-6, 1.0, kind.single() ? 1e3 : 1e10}) {
      INFO("residual ", share);
      const MatrixXcd b = with_residual(kind, a, share);
      check_outcome(kind, Method::qr, a, b, 10,
                    kind.solve(Method::qr, a, b, {.precision = kind.fast, .fallback = false}, {}));
    }
  }
}

TEST_CASE("each precision copes with a condition number near its reciprocal roundoff") {
  const ScalarKind kind = scalar_kinds().front();
  for (const auto& rung : {std::pair(Precision::bf16, 3e2),
                           {kind.fast, kind.fast == Precision::int16 ? 1e4 : 2e3},
                           {Precision::fp32, 1e7},
                           {Precision::fp64, 1e12}}) {
    const MatrixXcd a = conditioned(kind, Method::qr, 300, 200, rung.second, 1);
    const hone::Options options{.precision = rung.first, .fallback = false};
    const MatrixXcd b = with_residual(kind, a, 1 / rung.second);
    const Outcome tall = kind.solve(Method::qr, a, b, options, {});
    check_outcome(kind, Method::qr, a, b, rung.second, tall);
    // Scaling the columns moves κ by a small factor.
    CHECK(std::abs(std::log10(tall.report.condition / rung.second)) < 1);
    check_outcome(kind, Method::qr, a.adjoint(), b.topRows(200), rung.second,
                  kind.solve(Method::qr, a.adjoint(), b.topRows(200), options, {}));
  }
}

TEST_CASE("automatic solves a large problem by Cholesky QR, tall or wide") {
  for (const ScalarKind& kind : scalar_kinds()) {
    if (!has_fast_products(kind)) {
      continue;
    }
    const StackedProblem tall(kind, kind.single() ? 0 : 10);
    check_cholesky_qr(kind, tall,
                      kind.solve(Method::qr, tall.a, tall.fit + tall.residual, {}, slow), tall.x);
    // A x is in the range of A, so it is the shortest y with the same Aᴴy.
    const StackedProblem wide(kind, 0);
    const MatrixXcd c = product(wide.a.adjoint(), wide.fit);
    check_cholesky_qr(kind, wide, kind.solve(Method::qr, wide.a.adjoint(), c, {}, slow), wide.fit);
  }
}

TEST_CASE("what is beyond Cholesky QR goes to Householder QR") {
  const ScalarKind kind = scalar_kinds().front();
  StackedProblem problem(kind, 1e4);
  const Outcome hard = kind.solve(Method::qr, problem.a, problem.fit, {}, slow);
  INFO(hard.report);
  REQUIRE(hard.report.ok());
  CHECK((hard.x - problem.x).norm() <=
        10 * std::sqrt(StackedProblem::cols) * u64 * problem.condition * problem.x.norm());
  if (has_fast_products(kind)) {
    CHECK(hard.report.attempts[0].precision == kind.fast);
    CHECK(hard.report.attempts.at(1).precision ==
          (kind.fast == Precision::int16 ? Precision::fp32 : Precision::fp16x3));
  }
}

TEST_CASE("Cholesky QR leaves out a few dependent columns, and gives the least norm") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const StackedProblem problem(kind, 0);
    // Nine are the most that it takes on. Rounding leaves their pivots in AᴴA with either sign.
    for (const Index nullity : {1, 2, 9, 10}) {
      // The last columns give way to combinations of the first, and the ninth of them to zeros.
      const Index rank = StackedProblem::cols - nullity;
      const auto spread = [&](MatrixXcd columns) {
        columns.rightCols(nullity).setZero();
        for (Index k = 0; k < std::min<Index>(nullity, 8); ++k) {
          columns.col(rank + k) = std::exp2(k % 4) * (columns.col(k) - columns.col(2 * k + 1));
          columns.col(rank + k).swap(columns.col(100 + k));
        }
        return columns;
      };
      const MatrixXcd a = spread(problem.a);
      // Each is orthogonal to the null space of its matrix.
      const MatrixXcd shortest = spread(problem.x.transpose()).transpose();
      const MatrixXcd fit = product(a, shortest);
      const Outcome tall = kind.solve(Method::qr, a, fit + problem.residual, {}, slow);
      const Outcome wide = kind.solve(Method::qr, a.adjoint(), product(a.adjoint(), fit), {}, slow);
      for (const Outcome* outcome : {&tall, &wide}) {
        INFO(kind.name, ' ', nullity, '\n', outcome->report);
        CHECK((outcome->report.status == Status::rank_deficient && outcome->report.rank == rank));
        CHECK((outcome->report.attempts.size() == 1) == (nullity <= 9 && has_fast_products(kind)));
      }
      CHECK((tall.x - shortest).norm() <= 1e4 * kind.roundoff * shortest.norm());
      CHECK((wide.x - fit).norm() <= 1e4 * kind.roundoff * fit.norm());
    }
  }
}

TEST_CASE("a long fit starts from AᴴA in FP64, which also leaves out a dependent column") {
  // Both limits of a long fit, from each side.
  constexpr std::array<std::tuple<Index, Index, bool>, 4> shapes{
      {{254, 4, false}, {256, 4, true}, {318, 40, false}, {320, 40, true}}};
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const auto& [rows, cols, is_long] : shapes) {
      // A = [B; B], so [e; −e] is a residual. With two equal columns, the shortest x has two equal
      // elements.
      MatrixXcd a = small_integers(kind, rows / 2, cols, 1).replicate(2, 1);
      MatrixXcd x = small_integers(kind, cols, 1, 3);
      MatrixXcd residual = small_integers(kind, rows / 2, 1, 5).replicate(2, 1);
      residual.bottomRows(rows / 2) *= -1;
      for (const Index rank : {cols, cols - 1}) {
        a.col(cols - 1) = a.col(rank == cols ? cols - 1 : 0);
        x(cols - 1) = x(0);
        const Outcome outcome = kind.solve(Method::qr, a, product(a, x) + residual, {}, {});
        INFO(kind.name, ' ', a.rows(), '\n', outcome.report);
        CHECK(outcome.report.rank == rank);
        CHECK(outcome.report.status == (rank == cols ? Status::ok : Status::rank_deficient));
        CHECK((outcome.x - x).norm() <= 100 * kind.roundoff * x.norm());
        if (kind.fast == Precision::int16 && rank < cols) {
          CHECK((outcome.report.attempts.size() == 1) == is_long);
          CHECK((!is_long || outcome.report.precision == Precision::fp64));
        }
        // The R that leaves a column out is too rough to serve with no steps and no fallback.
        if (rank < cols && is_long && kind.fast == Precision::int16) {
          const Outcome bare = kind.factor(Method::qr, a, {})
                                   ->solve(product(a, x), {.fallback = false, .max_steps = 0}, {});
          CHECK((bare.x - x).norm() <= 100 * kind.roundoff * x.norm());
        }
      }
    }
  }
}

TEST_CASE("a column that is only nearly dependent keeps its place in the rank") {
  const ScalarKind kind = scalar_kinds().front();
  for (const double gap : {0x1p-8, 0x1p-20, 0x1p-36}) {
    StackedProblem problem(kind, 0);
    problem.a.rightCols(1) = problem.a.col(0) + problem.a.col(1) + gap * problem.a.rightCols(1);
    const MatrixXcd b = product(problem.a, problem.x);
    const Outcome outcome = kind.solve(Method::qr, problem.a, b, {}, slow);
    INFO(gap, '\n', outcome.report);
    CHECK((outcome.report.ok() && outcome.report.rank == StackedProblem::cols));
    CHECK((outcome.x - problem.x).norm() <= 100 * u64 / gap * problem.x.norm());
  }
}

TEST_CASE("kept Cholesky QR factors serve a changed matrix, several columns and full accuracy") {
  const ScalarKind kind = scalar_kinds().front();
  StackedProblem problem(kind, 0);
  const auto factors = kind.factor_on(Method::qr, problem.a, {}, slow);
  problem.a(0, 0) = problem.a(StackedProblem::rows / 2, 0) += 1;
  factors->update(problem.a);
  MatrixXcd b = product(problem.a, problem.x).replicate(1, 2);
  b.col(1) += problem.residual;
  const Outcome outcome =
      factors->solve(b, {.fallback = false, .accuracy = hone::Accuracy::full}, {});
  REQUIRE((outcome.report.ok() && outcome.report.attempts.size() == 1));
  CHECK(outcome.report.attempts[0].stale);
  CHECK((outcome.report.precision == kind.fast) == has_fast_products(kind));
  CHECK((outcome.x - problem.x.replicate(1, 2)).cwiseAbs().maxCoeff() <=
        10 * u64 * problem.x.cwiseAbs().maxCoeff());
}

TEST_CASE("after Cholesky QR has broken down, a solve without fallback gets Householder QR") {
  const ScalarKind kind = scalar_kinds().front();
  const StackedProblem problem(kind, 500);
  if (kind.fast == Precision::int16 && has_fast_products(kind)) {
    const hone::Report usual = kind.solve(Method::qr, problem.a, problem.fit, {}, slow).report;
    REQUIRE(usual.attempts[0].ending == Ending::zero_pivot);
    const hone::Report report = kind.factor_on(Method::qr, problem.a, {}, slow)
                                    ->solve(problem.fit, {.fallback = false}, {})
                                    .report;
    INFO(report);
    CHECK((report.ok() && report.precision == Precision::int16));
  }
}

TEST_CASE("a large residual on an ill-conditioned matrix takes extra precision to have digits") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = MatrixXd{{1, 1}, {1, 1 + 0x1p-30}, {1, 1 - 0x1p-30}};
  const MatrixXcd fit = a.rowwise().sum();
  const MatrixXcd b = fit + Eigen::Vector3cd(-2, 1, 1);
  const Outcome outcome = kind.solve(Method::qr, a, b, {}, {});
  CHECK((outcome.report.ok() && outcome.report.rank == 2));
  CHECK(distance_from(outcome.x, Eigen::Vector2cd(1, 1)) < 0.01);
  CHECK(!kind.solve(Method::qr, a, b, {.max_steps = 0}, {}).report.ok());
  CHECK(kind.solve(Method::qr, a, fit, {}, {}).report.ok());
}

TEST_CASE("rank deficiency is reported, with the minimum-norm solution") {
  for (const ScalarKind& kind : scalar_kinds()) {
    MatrixXcd a(3, 3);
    a << 1, 2, 3, 4, 5, 6, 7, 8, 9;
    const Outcome outcome = kind.solve(Method::qr, a, a, {}, {});
    CHECK(outcome.report.status == Status::rank_deficient);
    CHECK(outcome.report.rank == 2);
    CHECK((outcome.x.row(0) - Eigen::RowVector3cd(5, 2, -1) / 6).norm() < 200 * kind.roundoff);
    const Outcome zero = kind.solve(Method::qr, 0 * a, a, {}, {});
    CHECK((zero.report.status == Status::rank_deficient && zero.report.rank == 0 &&
           zero.x.isZero(0)));
  }
}

TEST_CASE("the norm that is least is the caller's, tall or wide, from any rung") {
  constexpr Index rank = 40;
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd left = small_integers(kind, 150, rank, 1);
    MatrixXcd right = small_integers(kind, rank, 100, 3);
    right.leftCols(50) *= 16;
    const MatrixXcd a = product(left, right);
    const MatrixXcd b = random_matrix(kind, 150, 2, 1);
    const MatrixXcd c = b.topRows(100);
    // (L R)⁺ = R⁺L⁺ for factors of full rank. The product's κ is below 100.
    const MatrixXcd tall = pseudo_solution(right, pseudo_solution(left, b));
    const MatrixXcd wide = pseudo_solution(left.adjoint(), pseudo_solution(right.adjoint(), c));
    for (const Precision precision : {Precision::automatic, kind.fast}) {
      const Outcome first = kind.solve(Method::qr, a, b, {.precision = precision}, {});
      const Outcome second = kind.solve(Method::qr, a.adjoint(), c, {.precision = precision}, {});
      INFO(kind.name, ' ', precision);
      CHECK((first.report.status == Status::rank_deficient && first.report.rank == rank));
      CHECK((second.report.status == Status::rank_deficient && second.report.rank == rank));
      CHECK((first.x - tall).norm() <= 1e4 * kind.roundoff * tall.norm());
      CHECK((second.x - wide).norm() <= 1e4 * kind.roundoff * wide.norm());
    }
    CHECK(kind.solve(Method::qr, a, b, {.precision = Precision::fp16, .fallback = false}, {})
              .report.status == Status::not_converged);
  }
}

TEST_CASE("the noise in a large dependent column does not outweigh a small column") {
  const ScalarKind kind = scalar_kinds().front();
  const Eigen::Vector4cd u(1, 2, 3, 4);
  const Eigen::Vector4cd v(1, -1, 2, 7);
  MatrixXcd a(4, 3);
  for (const double small : {1e-8, 1e-16, 1e-200}) {
    a << u, 3 * u, small * v;
    MatrixXcd x = kind.solve(Method::qr, a, u + v, {}, {}).x;
    x(2) *= small;
    CHECK((x - Eigen::Vector3cd(0.1, 0.3, 1)).norm() < 100 * u64);
    a << small * u, small * v, 0 * v;
    x = kind.solve(Method::qr, a, small * (u + v), {}, {}).x;
    CHECK((x - Eigen::Vector3cd(1, 1, 0)).norm() < 100 * u64);
  }
}

TEST_CASE("a column in large units with zeros in it is not taken for heavy rows") {
  for (const ScalarKind& kind : scalar_kinds()) {
    // The last column is nearly the first, so that a QR must decide the rank.
    const double gap = kind.single() ? 0x1p-13 : 0x1p-44;
    MatrixXcd a = MatrixXd{{1, 0, 2, 1}, {2, 1, -1, 2}, {-1, 3, 1, -1}, {1, -2, 3, 1 + gap}};
    const MatrixXcd b = a.rowwise().sum();
    constexpr double units = 0x1p60;
    a.col(1) *= units;
    Outcome outcome = kind.solve(Method::qr, a, b, {}, {});
    INFO(kind.name, '\n', outcome.report);
    CHECK((outcome.report.ok() && outcome.report.rank == 4));
    outcome.x(1) *= units;
    CHECK(distance_from(outcome.x, Eigen::Vector4cd::Ones()) < 300 * kind.roundoff);
  }
}

TEST_CASE("consistent problems converge up to the edge of the rank") {
  const ScalarKind kind = scalar_kinds().front();
  for (const double condition : {1e10, 1e12, 1e14}) {
    for (int seed = 1; seed <= 30; ++seed) {
      const MatrixXcd a = conditioned(kind, Method::qr, 20 + seed % 3 * 10, 20, condition, seed);
      const MatrixXcd b = kind.rounded(product(a, random_matrix(kind, 20, 1, seed)));
      check_outcome(kind, Method::qr, a, b, condition, kind.solve(Method::qr, a, b, {}, {}));
    }
  }
}

TEST_CASE("the rank is decided after scaling, at the caller's tolerance") {
  const ScalarKind kind = scalar_kinds().front();
  MatrixXcd a = conditioned(kind, Method::qr, 100, 80, 1e4, 1);
  const MatrixXcd b = random_matrix(kind, 100, 1, 1);
  const hone::Report cut =
      kind.solve(Method::qr, a, b, {.precision = kind.fast, .rank_tolerance = 1e-2}, {}).report;
  CHECK(cut.status == Status::rank_deficient);
  CHECK((cut.rank > 30 && cut.rank < 65));
  const Eigen::VectorXcd d =
      Eigen::ArrayXd::LinSpaced(80, -400, 390).unaryExpr([](double e) { return std::exp2(e); });
  Outcome graded = kind.solve(Method::qr, a * d.asDiagonal(), b, {}, {});
  graded.x = d.asDiagonal() * graded.x;
  check_outcome(kind, Method::qr, a, b, 1e4, graded);
}

TEST_CASE("no rows or no columns give zero") {
  const ScalarKind kind = scalar_kinds().front();
  const Outcome no_rows = kind.solve(Method::qr, MatrixXcd(0, 3), MatrixXcd(0, 2), {}, {});
  CHECK((no_rows.report.ok() && no_rows.report.rank == 0 && no_rows.x == MatrixXcd::Zero(3, 2)));
  CHECK(kind.solve(Method::qr, MatrixXcd(3, 0), MatrixXcd::Ones(3, 1), {}, {}).report.ok());
}

TEST_SUITE_END();
