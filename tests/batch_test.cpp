// Batches, and the kernel for small systems that also serves single calls.

#include "library.hpp"
#include "scalars/reference.hpp"

namespace {

/// Matrices side by side.
MatrixXcd several(const ScalarKind& kind, Method method, Index count, Index n) {
  MatrixXcd a(n, count * n);
  for (Index k = 0; k < count; ++k) {
    a.middleCols(k * n, n) = conditioned(kind, method, n, n, 100, k) * std::exp2(k % 7 * 2 - 6);
  }
  return a;
}

bool is_from_small_kernel(const hone::Report& report) {
  return report.attempts.size() == 1 && report.attempts[0].kernel.name == "small systems fp64";
}

}  // namespace

TEST_SUITE_BEGIN("batches");

TEST_CASE("the kernel solves a small system to its last digit, on every instruction set") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : {Method::lu, Method::cholesky}) {
      for (const Index n : {1, 3, 8, 13, 64}) {
        const MatrixXcd a = conditioned(kind, method, n, n, 100, 1);
        const MatrixXcd b = random_matrix(kind, n, 2, 2);
        const MatrixXcd x = pseudo_solution(a, b);
        const double condition = kind.solve(method, a, b, {kind.working()}, {}).report.condition;
        for (const std::string& set : kind.variants) {
          const Outcome outcome = kind.solve(method, a, b, {}, {set, 1, n == 13});
          INFO(kind.name, " ", set, " of order ", n, outcome.report);
          CHECK(is_from_small_kernel(outcome.report));
          check_outcome(kind, method, a, b, 0, outcome);
          CHECK(distance_from(outcome.x, x) <= 2 * kind.roundoff);
          CHECK(outcome.report.condition == doctest::Approx(condition).epsilon(1e-3));
        }
      }
    }
  }
}

TEST_CASE("in a batch, a subnormal solution is ok and a bad column harms no other") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const double least = kind.single() ? 0x1p-149 : 0x1p-1074;
    const MatrixXcd a = MatrixXd{{2, 1}, {1, 4}}.replicate(1, 2);
    const MatrixXcd b = MatrixXd{{4 * least, 4, nan64, 4}, {10 * least, 9, 1, 9}};
    for (const Method method : {Method::lu, Method::cholesky}) {
      const auto [x, statuses] = kind.solve_batch(method, a, b, {}, {});
      CHECK((statuses == std::vector{Status::ok, Status::non_finite}));
      CHECK((x.col(0) == Eigen::Vector2cd(least, 2 * least)));
      CHECK(distance_from(x.col(3), Eigen::Vector2cd(1, 2)) <= 10 * kind.roundoff);
    }
  }
}

TEST_CASE("what is tested is x as it is returned, after rounding, overflow and underflow") {
  for (const ScalarKind& kind : scalar_kinds()) {
    if (!kind.single()) {
      continue;
    }
    const auto solved = [&](double a, double b, Precision precision) {
      return kind.solve(Method::lu, MatrixXcd::Constant(1, 1, a),
                        kind.rounded(MatrixXcd::Constant(1, 1, Complex(b, b))), {precision}, {});
    };
    for (const Precision precision : {Precision::automatic, Precision::fp64}) {
      INFO(kind.name, " from ", precision);
      CHECK(solved(3e-20, 1e22, precision).report.status == Status::non_finite);
      const Outcome vanished = solved(3e29, 1e-22, precision);
      CHECK((vanished.report.ok() && vanished.x.isZero(0)));
      const double third = 1.0F / 3;
      CHECK(solved(3, 1, precision).report.backward_error / (3 * third - 1) == doctest::Approx(1));
    }
  }
}

TEST_CASE("each system of a batch gets the very answer of a single call") {
  constexpr Index count = 11;
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : {Method::lu, Method::cholesky}) {
      for (const Index n : {1, 6, 17, 65}) {
        const MatrixXcd a = several(kind, method, count, n);
        const MatrixXcd b = random_matrix(kind, n, 2 * count, 2);
        for (const std::string& set : kind.variants) {
          const BatchOutcome batch = kind.solve_batch(method, a, b, {}, {set});
          for (Index k = 0; k<count; k += n> 64 ? 5 : 1) {
            const Outcome one =
                kind.solve(method, a.middleCols(k * n, n), b.middleCols(2 * k, 2), {}, {set, 1});
            INFO(kind.name, " ", method, " ", set, " of order ", n, ", number ", k);
            CHECK((batch.statuses[k] == Status::ok && batch.x.middleCols(2 * k, 2) == one.x));
          }
        }
      }
    }
  }
}

TEST_CASE("a batch follows the layout, the operation and the triangle") {
  constexpr Index n = 5;
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : {Method::lu, Method::cholesky}) {
      const MatrixXcd a = several(kind, method, 3, n);
      const MatrixXcd b = random_matrix(kind, n, 3, 2);
      for (int variant = 0; variant < 12; ++variant) {
        const hone::Options options{
            .triangle = static_cast<hone::Triangle>(method == Method::lu ? 2 : variant % 2),
            .operation = static_cast<Operation>(variant / 4)};
        MatrixXcd stored = a;
        if (method == Method::cholesky) {
          (variant % 2 == 0 ? stored(0, n + 3) : stored(3, n)) = nan64;
        }
        const BatchOutcome batch =
            kind.solve_batch(method, stored, b, options, {.row_major = variant % 4 > 1});
        const MatrixXcd x =
            pseudo_solution(applied(options.operation, a.middleCols(n, n)), b.col(1));
        INFO(kind.name, " ", method, ", variant ", variant);
        CHECK(distance_from(batch.x.col(1), x) <= 2 * kind.roundoff);
      }
    }
  }
}

TEST_CASE("a bad system has its own status, keeps its b, and harms no other") {
  constexpr Index n = 14;
  constexpr Index count = 400;
  for (const ScalarKind& kind : scalar_kinds()) {
    MatrixXcd a = several(kind, Method::cholesky, 4, n).replicate(1, count / 4);
    MatrixXcd b = random_matrix(kind, n, count, 2);
    const auto matrix = [&](Index k) { return a.middleCols(k * n, n); };
    for (const Method method : {Method::lu, Method::cholesky}) {
      const BatchOutcome clean = kind.solve_batch(method, a, b, {}, {});
      matrix(1).setOnes();
      matrix(2)(5, 4) = nan64;
      b(0, 3) = inf64;
      matrix(4) = kind.rounded(hilbert(n).cast<Complex>());
      matrix(5)(3, 3) *= -1;
      matrix(6) *= kind.single() ? 0x1p-110 : 0x1p-800;
      b.col(7).setZero();
      const BatchOutcome batch = kind.solve_batch(method, a, b, {}, {});
      for (Index k = 0; k < 8; ++k) {
        const Outcome one = kind.solve(method, matrix(k), b.col(k), {kind.working()}, {});
        INFO(kind.name, " ", method, ", number ", k);
        CHECK(batch.statuses[k] == one.report.status);
        const bool is_unchanged = batch.x.col(k) == b.col(k);
        CHECK(is_unchanged == (k == 7 || one.report.status > Status::not_converged));
      }
      CHECK((batch.statuses[1] != Status::ok && batch.statuses[4] != Status::ok));
      CHECK(batch.x.rightCols(count - 8) == clean.x.rightCols(count - 8));
      CHECK(std::ranges::count(batch.statuses, Status::ok) >= count - 5);
      matrix(5)(3, 3) *= -1;
      matrix(6) = matrix(10);
    }
  }
}

TEST_CASE("the kernel leaves growth and doubtful condition numbers to the driver") {
  constexpr Index n = 60;
  MatrixXd wilkinson = MatrixXd::Identity(n, n);
  wilkinson.triangularView<Eigen::StrictlyLower>().setConstant(-1);
  wilkinson.col(n - 1).setOnes();
  const MatrixXd b = uniform(n, 1, 1);
  for (const MatrixXd& a : {wilkinson, geometric_spectrum(n, 1e12, 1)}) {
    const Solved solved = solve(a, b);
    CHECK(!is_from_small_kernel(solved.report));
    check_solution(a, b, solved);
  }
}

TEST_CASE("a batch may have strides, repeat its matrix, and lie between other data") {
  struct Cell {
    std::array<double, 6> a{4, 2, nan64, 1, 3, nan64};
    std::array<double, 2> b{6, 8};
    std::array<double, 2> x{};
  };
  constexpr Index stride = sizeof(Cell) / sizeof(double);
  std::vector<Cell> cells(9);
  cells[8].a[0] = 8;
  const hone::BatchView<const double> b(cells[0].b.data(), 9, 2, 1, 2, stride);
  const hone::BatchView<double> x(cells[0].x.data(), 9, 2, 1, 2, stride);
  const std::vector all_ok(9, Status::ok);
  CHECK(hone::solve_batch({cells[0].a.data(), 9, 2, 2, 3, stride}, b, x) == all_ok);
  CHECK((cells[7].x == std::array{1.0, 2.0} && cells[8].x == std::array{10.0 / 22, 52.0 / 22}));
  CHECK(hone::solve_batch({cells[0].a.data(), 9, 2, 2, 3, 0}, b, x,
                          {.accuracy = hone::Accuracy::full}) == all_ok);
  CHECK(cells[8].x == std::array{1.0, 2.0});
}

TEST_CASE("a batch that makes no sense is refused, and an empty one is not") {
  std::vector<double> a(12, 1);
  std::vector<double> b(7, 1);
  using Batch = hone::BatchView<double>;
  const Batch matrices(a.data(), 3, 2, 2);
  const Batch columns(b.data(), 3, 2, 1);
  const auto refuses = [&](Batch first, Batch x, const hone::Options& options = {}) {
    CHECK_THROWS_AS((void)hone::solve_batch(first, columns, x, options), std::invalid_argument);
  };
  refuses({a.data(), 2, 2, 2}, columns);
  refuses({a.data(), 3, 2, 1}, columns);
  refuses(matrices, {b.data(), 3, 1, 1});
  refuses(matrices, {a.data() + 6, 3, 2, 1});
  std::vector<double> spread(50, 1);
  refuses({spread.data(), 3, 2, 2, 2, 10}, {spread.data() + 6, 3, 2, 1});
  refuses(matrices, {b.data() + 1, 3, 2, 1});
  refuses(matrices, {b.data(), 3, 2, 1, 2, 0});
  refuses(matrices, columns, {.progress = [](const hone::Progress&) { return true; }});
  CHECK_THROWS_AS(Batch(a.data(), -1, 2, 2), std::invalid_argument);
  CHECK(hone::solve_batch({nullptr, 0, 2, 2}, {nullptr, 0, 2, 1}, Batch(nullptr, 0, 2, 1)).empty());
  CHECK(hone::solve_batch({nullptr, 2, 0, 0}, {nullptr, 2, 0, 1}, Batch(nullptr, 2, 0, 1)) ==
        std::vector(2, Status::ok));
}

TEST_SUITE_END();
