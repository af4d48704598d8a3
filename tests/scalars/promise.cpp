// What `ok` promises, at the edges of the format and for several columns.

#include <cmath>

#include "hard_inputs.hpp"

namespace {

/// tridiag(−1, 4, −1)
MatrixXcd tridiagonal(Index n) {
  return MatrixXcd::NullaryExpr(
      n, n, [](Index i, Index j) { return Complex(i == j ? 4 : (std::abs(i - j) == 1 ? -1 : 0)); });
}

void check_ok_within(const SolverUnderTest& solver, const Outcome& outcome, const MatrixXcd& x,
                     double bound) {
  INFO(solver.kind.name, '\n', outcome.report);
  CHECK(outcome.report.status == Status::ok);
  CHECK(relative_error(outcome.x, x) <= bound);
}

}  // namespace

void check_exact_columns(const SolverUnderTest& solver) {
  constexpr Index n = 300;
  const Eigen::VectorXcd diagonal = Eigen::VectorXd::LinSpaced(n, 1, n);
  const MatrixXcd a = tridiagonal(n);
  for (const Method method : all_methods) {
    for (const Index columns : {17, 40}) {
      const MatrixXcd identity = MatrixXcd::Identity(n, columns);
      const hone::Options options{
          .precision = columns == 17 ? solver.kind.fast : Precision::automatic, .fallback = false};
      check_ok_within(solver, solver.solve(method, diagonal.asDiagonal(), identity, options),
                      diagonal.cwiseInverse().asDiagonal() * identity, error_floor(solver.kind));
      check_ok_within(solver, solver.solve(method, a, a.leftCols(columns), options), identity,
                      error_floor(solver.kind));
    }
  }
}

/// One unknown is so light that the others' rounding decides it.
void check_digits(const SolverUnderTest& solver) {
  constexpr Index n = 130;
  MatrixXcd a = random_matrix(solver.kind, n, n, 1);
  const double light = 8 * solver.kind.roundoff;
  const MatrixXcd heavy = a;
  a.col(0) *= light;
  const MatrixXcd b = solver.kind.rounded(a.rowwise().sum());
  // The correction to x = 1 is small in the units of `heavy`, and so long double resolves it.
  const Eigen::MatrixX<std::complex<long double>> misfit =
      b.cast<std::complex<long double>>() - a.cast<std::complex<long double>>().rowwise().sum();
  MatrixXcd x = pseudo_solution(heavy, misfit.cast<Complex>());
  x(0) /= light;
  x.array() += 1;
  for (const Method method : {Method::lu, Method::qr}) {
    for (const Index columns : {1, 17, 40}) {
      check_ok_within(solver, solver.solve(method, a, b.replicate(1, columns), {}),
                      x.replicate(1, columns), 0.01);
    }
  }
}

void check_subnormal_solutions(const SolverUnderTest& solver) {
  const double least = solver.kind.single() ? 0x1p-149 : 0x1p-1074;
  for (const Method method : all_methods) {
    for (const Index n : {1, 2, 70}) {
      const MatrixXcd a = n == 1 ? MatrixXcd::Constant(1, 1, 3) : tridiagonal(n);
      const MatrixXcd b = integers(n, 2, 1000, 1);
      const Outcome outcome = solver.solve(method, a, least * b, {});
      INFO(solver.kind.name, '\n', outcome.report);
      CHECK(outcome.report.status == Status::ok);
      const MatrixXcd in_units = outcome.x.unaryExpr([&](Complex z) { return z / least; });
      CHECK((in_units - pseudo_solution(a, b)).cwiseAbs().maxCoeff() <= 0.501);

      const Outcome vanished = solver.solve(method, 0x1p40 * a, least * b, {});
      CHECK((vanished.report.ok() && vanished.x.isZero(0)));
    }
  }
}

void check_independent_columns(const SolverUnderTest& solver) {
  const double huge = solver.kind.single() ? 0x1p126 : 0x1p1022;
  for (const Method method : all_methods) {
    for (const auto& [n, columns] : {std::pair(2, 2), std::pair(70, 3), std::pair(70, 40)}) {
      const MatrixXcd a = tridiagonal(n) / 1024;
      const MatrixXcd x = integers(n, columns, 9, 1).array() + 10;
      for (const double poison : {nan64, inf64, huge}) {
        MatrixXcd b = product(a, x);
        b(0, 0) = poison;
        const Outcome outcome = solver.solve(method, a, b, {});
        INFO(solver.kind.name, " with ", poison, '\n', outcome.report);
        CHECK(outcome.report.status == Status::non_finite);
        CHECK(outcome.report.columns[0].status == Status::non_finite);
        CHECK(outcome.report.columns[1].status == Status::ok);
        CHECK(outcome.x.col(0).array().isNaN().all());
        CHECK(relative_error(outcome.x.rightCols(columns - 1), x.rightCols(columns - 1)) <=
              error_floor(solver.kind));
      }
    }
  }
}

/// I − (1 ± ε) v vᴴ, whose rounded factors exist either way.
void check_barely_indefinite(const SolverUnderTest& solver) {
  constexpr Index n = 200;
  const ScalarKind& kind = solver.kind;
  const MatrixXcd v = random_matrix(kind, n, 1, 1).normalized();
  const MatrixXcd b = random_matrix(kind, n, 1, 2);
  for (const Precision precision : {Precision::automatic, kind.fast, Precision::fp32}) {
    for (const double gap : {kind.single() ? 1e-4 : 1e-6, kind.single() ? 3e-5 : 1e-10}) {
      for (const double sign : {1, -1}) {
        const MatrixXcd a =
            kind.rounded(MatrixXcd::Identity(n, n) - (1 + sign * gap) * product(v, v.adjoint()));
        const hone::Report report = solver.solve(Method::cholesky, a, b, {precision}).report;
        INFO(kind.name, " with a gap of ", gap, '\n', report);
        CHECK(report.status == (sign > 0 ? Status::not_positive_definite : Status::ok));
      }
    }
  }
}

void check_stiff_fits(const SolverUnderTest& solver) {
  const double huge = solver.kind.single() ? 0x1p60 : 0x1p300;
  const MatrixXcd wide = MatrixXd{{huge, 2, 3}, {4 * huge, 5, 7}};
  check_ok_within(solver, solver.solve(Method::qr, wide, Eigen::Vector2cd(1, 1), {}),
                  Eigen::Vector3cd(0, 9, 15) / 34, error_floor(solver.kind));

  const double w = solver.kind.single() ? 0x1p18 : 0x1p47;
  const MatrixXcd a =
      MatrixXd{{w, 0, w, w}, {1, 2, 0, 1}, {0, 1, 3, 0}, {2, 1, 1, 2}, {1, 1, 1, 1}};
  // The first and the last column are equal, so the solution of least norm shares their sum.
  const MatrixXcd x = Eigen::Vector4cd(1, 2, 3, 1);
  MatrixXcd taller = integers(30, 5, 9, 1);
  taller.col(4) = taller.col(0);
  taller.topRows(2) *= 16 * w;
  const MatrixXcd y = Eigen::Vector<Complex, 5>(2, -1, 3, 1, 2);
  for (const auto& [matrix, truth] : {std::pair(a, x), std::pair(taller, y)}) {
    const Outcome outcome = solver.solve(Method::qr, matrix, product(matrix, truth), {});
    INFO(solver.kind.name, '\n', outcome.report);
    CHECK(outcome.report.status == Status::rank_deficient);
    CHECK(outcome.report.rank == matrix.cols() - 1);
    CHECK(outcome.report.columns[0].passed);
    CHECK(relative_error(outcome.x, truth) <= 30 * solver.kind.roundoff);
  }
}

/// Their condition numbers are large for a float, but rounding the data hardly moves x.
void check_insensitive_systems(const SolverUnderTest& solver) {
  constexpr Index n = 200;
  MatrixXcd queue = MatrixXcd::Zero(n, n);
  MatrixXcd stationary(n, 1);
  for (Index i = 0; i + 1 < n; ++i) {
    queue.block(i, i, 2, 2) += MatrixXd{{-0.5, 1}, {0.5, -1}};
  }
  for (Index i = 0; i < n; ++i) {
    stationary(i) = std::exp2(-1 - i);
  }
  queue.row(n - 1).setOnes();
  check_ok_within(solver, solver.solve(Method::lu, queue, Eigen::VectorXcd::Unit(n, n - 1), {}),
                  stationary, 10 * error_floor(solver.kind));

  const MatrixXd points = (uniform(2000, 1, 1).array() + 1) / 2;
  const MatrixXcd powers = solver.kind.rounded(
      MatrixXd::NullaryExpr(2000, 6, [&](Index i, Index j) { return std::pow(points(i), j); }));
  const MatrixXcd noise = random_matrix(solver.kind, 2000, 1, 2);
  check_ok_within(solver, solver.solve(Method::qr, powers, noise, {}),
                  pseudo_solution(powers, noise), 10 * error_floor(solver.kind));
}

void check_extreme_units(const SolverUnderTest& solver) {
  const double large = solver.kind.single() ? 0x1p90 : 0x1p660;
  const MatrixXcd pair = MatrixXd{{large, 1 / large}, {large, 2 / large}};
  check_ok_within(solver, solver.solve(Method::lu, pair, Eigen::Vector2cd(1, 2), {}),
                  Eigen::Vector2cd(0, large), error_floor(solver.kind));

  const int widest = solver.kind.single() ? 28 : 66;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const auto n = static_cast<Index>(5 + 7 * seed);
    const MatrixXd kept = uniform(n, n, seed).cwiseAbs() * static_cast<double>(n);
    MatrixXd core = (kept.array() < 3).select(integers(n, n, 3, ~seed), 0);
    core.diagonal().setConstant(16);
    const MatrixXd units =
        integers(n, 2, widest, seed + 100).unaryExpr([](double e) { return std::exp2(e); });
    const MatrixXd x = integers(n, 1, 4, seed).array() + 5;
    const MatrixXd a = units.col(0).asDiagonal() * core * units.col(1).asDiagonal();
    Outcome outcome =
        solver.solve(Method::lu, a, units.col(0).asDiagonal() * product(core, x).real(), {});
    outcome.x = units.col(1).asDiagonal() * outcome.x;
    check_ok_within(solver, outcome, x, error_floor(solver.kind));
  }
}
