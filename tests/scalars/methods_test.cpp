// Each factorization, scalar and precision on its own, with the fallback off.

#include <cmath>

#include "reference.hpp"

namespace {

constexpr double mild_condition = 20;

void check_alone(const ScalarKind& kind, Method method, const MatrixXcd& a, const MatrixXcd& b,
                 hone::Options options, const Setup& setup = {}) {
  options.fallback = false;
  const Outcome outcome = kind.solve(method, a, b, options, setup);
  INFO(options.precision, " on ", setup.instruction_set, setup.row_major ? " by rows" : "");
  check_outcome(kind, method, applied(options.operation, a), b, mild_condition, outcome);
  CHECK(outcome.report.precision == options.precision);
  CHECK(outcome.report.method == method);
  CHECK(outcome.report.attempts.size() == 1);
}

MatrixXcd mild(const ScalarKind& kind, Method method, Index n) {
  return conditioned(kind, method, method == Method::qr ? n + 37 : n, n,
                     n == 1 ? 1 : mild_condition, n);
}

/// ‖b − Ax‖ / ‖x‖ before any refinement, for a consistent b.
double unrefined_error(const ScalarKind& kind, Method method, const MatrixXcd& a,
                       const MatrixXcd& b, Precision precision) {
  const Outcome outcome =
      kind.solve(method, a, b, {.precision = precision, .fallback = false, .max_steps = 0}, {});
  CHECK(outcome.report.attempts[0].flop_share > 0.5);
  return (b - product(a, outcome.x)).norm() / outcome.x.norm();
}

}  // namespace

TEST_SUITE_BEGIN("methods");

TEST_CASE("every method, scalar and precision converges") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      const MatrixXcd a = mild(kind, method, kind.complex ? 133 : 261);
      // For least squares the first column is consistent, and the second has a large residual.
      MatrixXcd b = random_matrix(kind, a.rows(), 2, 1);
      b.col(0) = kind.rounded(product(a, random_matrix(kind, a.cols(), 1, 2)));
      for (const Precision precision : precisions_of(kind)) {
        check_alone(kind, method, a, b, {.precision = precision});
        if (method == Method::qr) {
          check_alone(kind, method, a.adjoint(), b.topRows(a.cols()), {.precision = precision});
        }
      }
    }
  }
}

TEST_CASE("in every variant of the back end and in both layouts, around the block boundaries") {
  bool row_major = false;
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      for (const Index n : {1, 2, 12, 13, 31, 32, 33, 63, 64, 65, 97}) {
        const MatrixXcd a = mild(kind, method, n);
        const MatrixXcd b = random_matrix(kind, a.rows(), 1, 1);
        for (const std::string& set : kind.variants) {
          for (const Precision precision : {kind.fast, Precision::bf16, kind.working()}) {
            row_major = !row_major;
            check_alone(kind, method, a, b, {.precision = precision},
                        {.instruction_set = set, .row_major = row_major});
          }
        }
        row_major = !row_major;
      }
    }
  }
}

TEST_CASE("the unrefined error follows each format's roundoff") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      const MatrixXcd a = mild(kind, method, 300);
      const MatrixXcd b = kind.rounded(product(a, random_matrix(kind, a.cols(), 4, 1)));
      const double fp16 = unrefined_error(kind, method, a, b, Precision::fp16);
      const auto bits_better = [&](Precision precision) {
        return std::log2(fp16 / unrefined_error(kind, method, a, b, precision));
      };
      INFO(kind.name, ' ', method);
      CHECK(std::abs(bits_better(Precision::bf16) + 3) < 0.6);
      CHECK(std::abs(bits_better(Precision::tf32)) < 0.6);
      CHECK(std::abs(bits_better(Precision::fp21) - 2) < 0.6);
      CHECK((kind.fast != Precision::int16 || std::abs(bits_better(Precision::int16) - 2) < 2));
      CHECK(bits_better(Precision::bf16x3) > 3);
      CHECK(bits_better(Precision::fp16x3) > 7);
      CHECK(bits_better(Precision::fp32) > 7);
    }
  }
}

TEST_CASE("transposed and adjoint solves, classical steps, and many columns") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      const MatrixXcd a = mild(kind, method, 90);
      for (const Operation operation : {Operation::transpose, Operation::adjoint}) {
        check_alone(kind, method, a, random_matrix(kind, a.cols(), 2, 1),
                    {.precision = kind.fast, .operation = operation});
      }
      for (const auto refinement : {hone::Refinement::classical, hone::Refinement::gmres}) {
        check_alone(kind, method, a, random_matrix(kind, a.rows(), 70, 1),
                    {.precision = Precision::fp16, .refinement = refinement});
      }
    }
  }
}

TEST_CASE("with a rung to spare, the CPU solves for many columns in FP32, and stays on its rung") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const auto& problem : {std::pair(Method::lu, Operation::none),
                                {Method::lu, Operation::adjoint},
                                {Method::cholesky, Operation::none}}) {
      const MatrixXcd a = mild(kind, problem.first, 90);
      const MatrixXcd b = random_matrix(kind, 90, 21, 1);
      hone::Options options{.precision = kind.fast, .operation = problem.second};
      const Outcome narrowed = kind.solve(problem.first, a, b, options, {});
      check_outcome(kind, problem.first, applied(problem.second, a), b, mild_condition, narrowed);
      CHECK(narrowed.report.attempts.size() == 1);
      options.fallback = false;
      const hone::Report wide = kind.solve(problem.first, a, b, options, {}).report;
      const bool differ = narrowed.report.attempts[0].history[0] != wide.attempts[0].history[0];
      CHECK(differ == (kind.fast == Precision::int16));
    }
  }
}

TEST_CASE("many columns keep the elements that scaling puts below FP32's range") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd block = mild(kind, Method::cholesky, 40);
  MatrixXcd a = MatrixXcd::Zero(80, 80);
  a.topLeftCorner(40, 40) = block;
  a.bottomRightCorner(40, 40) = 0x1p-400 * block;
  const MatrixXcd x = random_matrix(kind, 40, 21, 1).replicate(2, 1);
  const Outcome outcome =
      kind.solve(Method::cholesky, a, product(a, x), {.precision = Precision::fp32}, {});
  CHECK((outcome.x - x).norm() <= 10 * tolerance(80) * mild_condition * x.norm());
}

TEST_CASE("extreme scales, for every method and scalar") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      const MatrixXcd a = mild(kind, method, 70);
      const MatrixXcd b = random_matrix(kind, a.rows(), 1, 1);
      const hone::Options options{.precision = Precision::fp16, .fallback = false};
      for (const int sign : {-1, 1}) {
        const double scale = std::ldexp(1, sign * (kind.single() ? 100 : 990));
        check_outcome(kind, method, a, b, mild_condition,
                      kind.solve(method, a * scale, b * scale, options, {}));
      }
    }
  }
}

TEST_CASE("bad and empty input, for every method and scalar") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      MatrixXcd a = mild(kind, method, 5);
      const MatrixXcd b = random_matrix(kind, a.rows(), 1, 1);
      INFO(kind.name, ' ', method);
      CHECK(kind.solve(method, a, 0 * b, {}, {}).x.isZero(0));
      CHECK(kind.solve(method, a, b.leftCols(0), {}, {}).report.ok());
      CHECK(kind.solve(method, MatrixXcd(0, 0), MatrixXcd(0, 2), {}, {}).report.ok());
      CHECK_THROWS_AS(kind.solve(method, a, b.topRows(3), {}, {}), std::invalid_argument);
      a(3, 1) = kind.complex ? Complex(1, nan64) : inf64;
      const Outcome outcome = kind.solve(method, a, b, {}, {});
      CHECK(outcome.report.status == Status::non_finite);
      CHECK((outcome.report.non_finite_at == hone::Position{'A', 3, 1}));
      CHECK(outcome.x.real().array().isNaN().all());
    }
  }
}

TEST_CASE("a singular matrix is never ok, and pivot growth is left to QR") {
  for (const ScalarKind& kind : scalar_kinds()) {
    MatrixXcd a = kind.rounded(integers(200, 200, 9, 1) + Complex(0, 1) * integers(200, 200, 9, 2));
    a.col(7) = a.col(3) + a.col(5);
    for (const Precision precision : precisions_of(kind)) {
      INFO(kind.name, ' ', precision);
      CHECK_FALSE(
          kind.solve(Method::lu, a, a.rowwise().sum(), {.precision = precision}, {}).report.ok());
    }
    a.setIdentity();
    a.triangularView<Eigen::StrictlyLower>().setConstant(-1);
    a.col(199).setConstant(kind.complex ? Complex(0, 1) : 1);
    const MatrixXcd b = random_matrix(kind, 200, 1, 1);
    for (const Operation operation : {Operation::none, Operation::adjoint}) {
      const Outcome outcome = kind.solve(Method::lu, a, b, {.operation = operation}, {});
      check_outcome(kind, Method::lu, applied(operation, a), b, 0, outcome);
    }
  }
}

TEST_SUITE_END();
