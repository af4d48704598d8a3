// Accuracy::full, on integer systems whose exact solutions are thirds.

#include <cmath>

#include "reference.hpp"

namespace {

using hone::Accuracy;

enum class Shape { lu, cholesky, tall, wide };

constexpr std::array all_shapes{Shape::lu, Shape::cholesky, Shape::tall, Shape::wide};

struct Thirds {
  Method method;
  MatrixXcd a;
  MatrixXcd b;
  /// Three times the solution.
  MatrixXcd k;
};

MatrixXcd whole(const ScalarKind& kind, Index rows, Index cols, std::uint64_t seed) {
  return kind.rounded(integers(rows, cols, 3, seed) +
                      Complex(0, 1) * integers(rows, cols, 3, ~seed));
}

/// A multiple of a singular matrix, plus I: the condition number grows with that multiple.
Thirds thirds(const ScalarKind& kind, Shape shape, Index n, double multiple) {
  const MatrixXcd g = whole(kind, n / 2, n, 1);
  const MatrixXcd left = shape == Shape::cholesky ? g : MatrixXcd(g + whole(kind, n / 2, n, 2) / 2);
  const MatrixXcd square = multiple * product(left.adjoint(), g) + 64 * MatrixXcd::Identity(n, n);
  const MatrixXcd k = whole(kind, n, 2, 3);
  const MatrixXcd b = product(square, k);
  if (shape == Shape::tall) {
    // The second column's residual is orthogonal to the range.
    MatrixXcd residual = whole(kind, n, 2, 4);
    residual.col(0).setZero();
    MatrixXcd both(2 * n, 2);
    both << b + residual, b - residual;
    return {Method::qr, 3 * square.replicate(2, 1), both, k};
  }
  if (shape == Shape::wide) {
    return {Method::qr, 3 * square.replicate(1, 2), 2 * b, k.replicate(2, 1)};
  }
  return {shape == Shape::lu ? Method::lu : Method::cholesky, 3 * square, b, k};
}

/// 3x − k is exact in a fused operation.
double true_error(const Thirds& system, const MatrixXcd& x, Index j) {
  const auto error = [](Complex computed, Complex k) {
    return std::hypot(std::fma(3, computed.real(), -k.real()),
                      std::fma(3, computed.imag(), -k.imag()));
  };
  return x.col(j).binaryExpr(system.k.col(j), error).maxCoeff() /
         system.k.col(j).cwiseAbs().maxCoeff();
}

void check_full(const ScalarKind& kind, const Thirds& system, const Outcome& outcome) {
  INFO(kind.name, ' ', system.a.rows(), " x ", system.a.cols(), '\n', outcome.report);
  REQUIRE(outcome.report.ok());
  CHECK(outcome.report.forward_error <= 10 * kind.roundoff);
  CHECK(std::ssize(outcome.report.attempts.back().history) == outcome.report.steps + 1);
  for (Index j = 0; j < outcome.x.cols(); ++j) {
    CHECK(true_error(system, outcome.x, j) <= outcome.report.columns[j].forward_error);
    CHECK(true_error(system, outcome.x, j) <= kind.roundoff);
    CHECK(outcome.report.columns[j].componentwise_error <= 2 * kind.roundoff);
  }
}

}  // namespace

TEST_SUITE_BEGIN("full");

TEST_CASE("every method, scalar and precision reaches the last digit without fallback") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Shape shape : all_shapes) {
      const Thirds system = thirds(kind, shape, 75, 1);
      for (const Precision precision : precisions_of(kind)) {
        const Outcome outcome =
            kind.solve(system.method, system.a, system.b, {precision, false, Accuracy::full}, {});
        check_full(kind, system, outcome);
        CHECK(outcome.report.precision == precision);
      }
    }
  }
}

TEST_CASE("so does an ill-conditioned system, in every variant, layout and operation") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Shape shape : all_shapes) {
      const Thirds system = thirds(kind, shape, 37, kind.single() ? 0x1p6 : 0x1p30);
      const hone::Options normwise{.tolerance = 10 * kind.roundoff};
      const Outcome plain = kind.solve(system.method, system.a, system.b, normwise, {});
      CHECK(std::isnan(plain.report.forward_error));
      CHECK((kind.single() || true_error(system, plain.x, 0) > 1e4 * kind.roundoff));
      for (const std::string& set : kind.variants) {
        for (const Operation operation :
             {Operation::none, Operation::transpose, Operation::adjoint}) {
          const hone::Options options{
              .precision = kind.fast, .accuracy = Accuracy::full, .operation = operation};
          const Setup setup{.instruction_set = set, .row_major = operation == Operation::transpose};
          check_full(
              kind, system,
              kind.solve(system.method, applied(operation, system.a), system.b, options, setup));
        }
      }
    }
  }
}

TEST_CASE("polishing leaves a negligible error, whether it takes one correction or several") {
  const ScalarKind kind = scalar_kinds()[0];
  for (const Shape shape : {Shape::lu, Shape::cholesky}) {
    for (const double multiple : {0x1p14, 0x1p22, 0x1p30, 0x1p38}) {
      const Thirds system = thirds(kind, shape, 37, multiple);
      const Outcome outcome =
          kind.solve(system.method, system.a, system.b, {Precision::fp64, false}, {});
      INFO(outcome.report);
      CHECK((outcome.report.ok() && outcome.report.precision == Precision::fp64));
      for (Index j = 0; j < outcome.x.cols(); ++j) {
        CHECK(true_error(system, outcome.x, j) <= 900 * kind.roundoff);
      }
    }
  }
}

TEST_CASE("it goes on where the unpolished solution was mostly error") {
  const ScalarKind kind = scalar_kinds()[0];
  for (const Index n : {4, 6, 8, 10}) {
    // The solution is zero in the unknowns whose tiny columns magnify any error.
    Thirds system = thirds(kind, Shape::lu, n, 16);
    system.k.bottomRows(n / 2).setZero();
    system.b = product(system.a / 3, system.k);
    system.a.rightCols(n / 2) *= 0x1p-90;
    const Outcome outcome =
        kind.solve(system.method, system.a, system.b, {Precision::fp64, false}, {});
    INFO(outcome.report);
    CHECK((outcome.report.ok() && outcome.report.precision == Precision::fp64));
    CHECK(true_error(system, outcome.x, 0) <= 900 * kind.roundoff);
  }
}

TEST_CASE("scales far apart cost no digit, and no bound") {
  const ScalarKind kind = scalar_kinds().front();
  const Thirds beyond_range{Method::lu,
                            3 * MatrixXd{{0x1p990, 0x1.0000001p-60}, {0x1p990, -0x1.0000001p-60}},
                            MatrixXd{{0x1.0000001p0}, {-0x1.0000001p0}}, MatrixXd{{0}, {0x1p60}}};
  const MatrixXd graded{{3, 0}, {0, 0x3p-200}};
  const MatrixXd ones = MatrixXd::Ones(2, 1);
  for (const Thirds& system :
       {beyond_range, Thirds{Method::cholesky, graded, graded.diagonal() / 3, ones},
        Thirds{Method::qr, graded, graded.diagonal() / 3, ones}}) {
    for (const bool row_major : {false, true}) {
      check_full(kind, system,
                 kind.solve(system.method, system.a, system.b, {.accuracy = Accuracy::full},
                            {.row_major = row_major}));
    }
  }
}

TEST_CASE("the componentwise error is that of the x returned") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXd a = uniform(20, 20, 1);
  const MatrixXd b = uniform(20, 1, 2);
  const Outcome outcome = kind.solve(Method::lu, a, b, {.accuracy = Accuracy::full}, {});
  const MatrixXd x = outcome.x.real();
  const MatrixXd r = (b.cast<long double>() - exact_product(a, x)).cast<double>();
  const MatrixXd sizes = a.cwiseAbs().lazyProduct(x.cwiseAbs()) + b.cwiseAbs();
  CHECK(std::abs(outcome.report.componentwise_error -
                 r.cwiseAbs().cwiseQuotient(sizes).maxCoeff()) < u64 / 100);
}

TEST_CASE("where no bound can be trusted, there is none and the status is not ok") {
  const ScalarKind kind = scalar_kinds().front();
  for (const Index n : {13, 30}) {
    const hone::Report report =
        kind.solve(Method::lu, hilbert(n), uniform(n, 1, 1), {.accuracy = Accuracy::full}, {})
            .report;
    CHECK((report.status == Status::not_converged || report.status == Status::ill_conditioned));
    CHECK(std::isnan(report.forward_error));
  }
}

TEST_CASE("steps that run out, or a cancellation, leave an honest bound") {
  const ScalarKind kind = scalar_kinds().front();
  const Thirds system = thirds(kind, Shape::lu, 75, 0x1p4);
  hone::Options options{.precision = Precision::fp16, .fallback = false};
  const int backward_steps = kind.solve(Method::lu, system.a, system.b, options, {}).report.steps;
  options.accuracy = Accuracy::full;
  hone::Options cancelling = options;
  cancelling.progress = [&](const hone::Progress& progress) {
    return progress.steps <= backward_steps;
  };
  options.max_steps = backward_steps;
  for (const hone::Options& cut_short : {options, cancelling}) {
    const Outcome outcome = kind.solve(Method::lu, system.a, system.b, cut_short, {});
    CHECK(outcome.report.status == Status::not_converged);
    CHECK(outcome.report.steps <= cut_short.max_steps);
    CHECK(true_error(system, outcome.x, 0) <= outcome.report.forward_error);
  }
}

TEST_CASE("kept factors serve either accuracy, for zero columns and for many") {
  for (const ScalarKind& kind : scalar_kinds()) {
    Thirds system = thirds(kind, Shape::lu, 40, 1);
    system.b = system.b.replicate(1, 40).eval();
    system.k = system.k.replicate(1, 40).eval();
    const auto lu = kind.factor(Method::lu, system.a, {.precision = kind.fast, .fallback = false});
    check_full(kind, system, lu->solve(system.b, {.accuracy = Accuracy::full}, {}));
    CHECK(std::isnan(lu->solve(system.b, {}, {}).report.forward_error));
    const Outcome zero = lu->solve(MatrixXcd::Zero(40, 1), {.accuracy = Accuracy::full}, {});
    CHECK((zero.report.ok() && zero.x.isZero(0) && zero.report.forward_error == 0));
  }
}

TEST_SUITE_END();
