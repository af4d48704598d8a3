// Determinants, the factors themselves, and symmetric matrices that are not definite.

#include "reference.hpp"

namespace {

/// In the value and in the angle of the sign.
double error_of(const hone::LogDeterminant<Complex>& d, Complex truth) {
  return std::max(std::abs(d.value - truth.real()),
                  std::abs(std::arg(d.sign * std::polar(1.0, -truth.imag()))));
}

/// Scales rows and columns by powers of two, alike for Cholesky, and for QR only the columns.
MatrixXcd in_mixed_units(Method method, MatrixXcd a) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) {
      const Index row_exponent = method == Method::lu ? 4 - i % 3 * 4 : i % 5 * 2;
      a(i, j) *= std::exp2(j % 5 * 2 + (method == Method::qr ? 0 : row_exponent));
    }
  }
  return a;
}

MatrixXcd identity(Index n) {
  return MatrixXcd::Identity(n, n);
}

/// Each element of L Lᴴ is held against the diagonal of A, so that the units do not matter.
void check_factor(const ScalarKind& kind, const Plain& f, const MatrixXcd& a) {
  const MatrixXcd l = f.lower();
  REQUIRE((f.status() == Status::ok && l.rows() == a.rows()));
  const Eigen::VectorXcd units = a.diagonal().cwiseSqrt().cwiseInverse();
  const MatrixXcd error = units.asDiagonal() * (product(l, l.adjoint()) - a) * units.asDiagonal();
  CHECK(error.cwiseAbs().maxCoeff<Eigen::PropagateNaN>() <= 60 * kind.roundoff);
  CHECK((l.diagonal().imag().isZero(0) && l.diagonal().real().minCoeff() > 0));
}

}  // namespace

TEST_SUITE_BEGIN("factors");

TEST_CASE("a determinant comes from working precision, and is within its estimate") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      for (const Index n : {1, 2, 7, 90}) {
        const MatrixXcd a = in_mixed_units(method, conditioned(kind, method, n, n, 50, n));
        const auto d = kind.factor(method, a, {.precision = kind.fast})->log_determinant(0);
        INFO(kind.name, " ", method, " of order ", n);
        CHECK((d.ok() && d.precision == kind.working()));
        CHECK(error_of(d, true_log_determinant(a)) <= d.error);
        CHECK(d.error <= 20 * 50 * n * kind.roundoff);
      }
    }
  }
}

TEST_CASE("lower factors give a determinant only within the caller's tolerance") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      const MatrixXcd a = conditioned(kind, method, 200, 200, 10, 1);
      const Complex truth = true_log_determinant(a);
      const auto factors = kind.factor(method, a, {.precision = kind.fast, .fallback = false});
      const auto rough = factors->log_determinant(0.5);
      INFO(kind.name, " ", method);
      CHECK((rough.ok() && rough.precision == kind.fast));
      CHECK(error_of(rough, truth) <= rough.error);
      const auto closer = factors->log_determinant(rough.error / 5);
      CHECK((closer.ok() && closer.precision != kind.fast && closer.error <= rough.error / 5));
      CHECK((closer.precision != Precision::fp64 && error_of(closer, truth) <= closer.error));
      CHECK(factors->log_determinant(1e-20).status == Status::ill_conditioned);
    }
  }
}

TEST_CASE("a determinant may lie far outside the range, and follows an update") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = conditioned(kind, Method::lu, 40, 40, 10, 1);
  const auto lu = kind.factor(Method::lu, 0x1p-900 * a, {});
  const auto tiny = lu->log_determinant(0);
  CHECK(error_of(tiny, true_log_determinant(a) - static_cast<double>(36000 * std::log(2.0L))) <=
        tiny.error);
  lu->refactor(a);
  lu->update(1.01 * a);
  const auto updated = lu->log_determinant(1e-6);
  CHECK((updated.ok() && error_of(updated, true_log_determinant(1.01 * a)) <= updated.error));
  CHECK_THROWS_AS(lu->log_determinant(-1), std::invalid_argument);
  CHECK_THROWS_AS(lu->log_determinant(nan64), std::invalid_argument);
}

TEST_CASE("an update that only turns Q shows in the sign") {
  for (const ScalarKind& kind : scalar_kinds()) {
    MatrixXcd a = conditioned(kind, Method::qr, 9, 9, 10, 1);
    const auto qr = kind.factor(Method::qr, a, {});
    a.row(0).swap(a.row(1));
    qr->update(a);
    const auto d = qr->log_determinant(0.1);
    CHECK((d.ok() && error_of(d, true_log_determinant(a)) <= d.error));
  }
}

TEST_CASE("a matrix that is not square has the product of its singular values") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd a = conditioned(kind, Method::qr, 60, 11, 16, 1);
    for (const MatrixXcd& given : {a, MatrixXcd(a.adjoint())}) {
      const auto d = kind.factor(Method::qr, given, {})->log_determinant(0);
      CHECK((d.ok() && error_of(d, true_log_determinant(a).real()) <= d.error));
    }
  }
}

TEST_CASE("a matrix without a determinant to speak of says why") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const auto determinant = [&](Method method, const MatrixXcd& a, double tolerance = 0) {
      return kind.factor(method, a, {.precision = kind.fast})->log_determinant(tolerance);
    };
    const auto singular = determinant(Method::lu, MatrixXcd::Ones(5, 5));
    CHECK((singular.status == Status::singular && singular.value == -inf64));
    CHECK(singular.sign == 0.0);
    CHECK(determinant(Method::qr, MatrixXcd::Ones(5, 5)).status == Status::rank_deficient);
    const auto indefinite = determinant(Method::cholesky, MatrixXcd::Ones(5, 5) - identity(5) / 2);
    CHECK((indefinite.status == Status::not_positive_definite && std::isnan(indefinite.value)));
    CHECK(determinant(Method::lu, nan64 * identity(3)).status == Status::non_finite);
    const auto empty = determinant(Method::lu, MatrixXcd(0, 0));
    CHECK((empty.ok() && empty.value == 0 && empty.sign == 1.0));
    // Rounding hides this zero pivot.
    MatrixXcd hidden = integers(30, 30, 9, 1).cast<Complex>();
    hidden.col(29) = hidden.leftCols(29).rowwise().sum();
    CHECK(!determinant(Method::lu, hidden).ok());
    CHECK(!determinant(Method::lu, hidden, inf64).ok());
  }
}

TEST_CASE("the factors multiply back to the caller's own matrix") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      const MatrixXcd a = in_mixed_units(
          method, conditioned(kind, method, method == Method::qr ? 99 : 70, 70, 50, 1));
      const auto f = kind.factor(method, a, {.precision = kind.fast})->plain();
      const MatrixXcd l = f->lower();
      const MatrixXcd u = f->upper();
      const double allowed = 70 * kind.roundoff;
      INFO(kind.name, " ", method);
      REQUIRE(f->status() == Status::ok);
      CHECK((l.isLowerTriangular(0) && u.isUpperTriangular(0)));
      if (method == Method::lu) {
        CHECK(l.diagonal().isOnes(0));
        CHECK(distance_from(product(l, u), f->permuted(a)) <= allowed);
      } else if (method == Method::cholesky) {
        CHECK(distance_from(product(l, l.adjoint()), a) <= allowed);
      } else {
        CHECK(distance_from(product(u.adjoint(), u), product(a.adjoint(), a)) <= allowed);
      }
    }
  }
}

TEST_CASE("plain solves and inverses are as good as the factors") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const auto& [method, rows, cols] :
         {std::tuple(Method::lu, 33, 33), std::tuple(Method::cholesky, 33, 33),
          std::tuple(Method::qr, 50, 21), std::tuple(Method::qr, 21, 50)}) {
      const MatrixXcd a = 0x1p9 * conditioned(kind, method, rows, cols, 10, 1);
      const auto f = kind.factor(method, a, {})->plain();
      const double allowed = 10 * 10 * 7 * kind.roundoff;
      const Method factored_by = method;
      INFO(kind.name, " ", factored_by, " ", a.rows(), " x ", a.cols());
      for (const Operation op : {Operation::none, Operation::transpose, Operation::adjoint}) {
        const MatrixXcd b = random_matrix(kind, applied(op, a).rows(), 3, 2);
        CHECK(distance_from(f->solve(b, op), pseudo_solution(applied(op, a), b)) <= allowed);
      }
      CHECK(distance_from(f->inverse(), pseudo_solution(a, identity(rows))) <= allowed);
      CHECK_THROWS_AS(f->solve(identity(5), Operation::none), std::invalid_argument);
    }
  }
}

TEST_CASE("Cholesky's factor is applied on its own, from either triangle") {
  constexpr Index n = 270;
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd a =
        in_mixed_units(Method::cholesky, conditioned(kind, Method::cholesky, n, n, 10, 1));
    const MatrixXcd upper_part = a.triangularView<Eigen::Upper>();
    const auto f =
        kind.factor(Method::cholesky, upper_part, {.triangle = hone::Triangle::upper})->plain();
    const MatrixXcd l = f->lower();
    INFO(kind.name);
    CHECK(distance_from(product(l, l.adjoint().leftCols(3)), a.leftCols(3)) <= n * kind.roundoff);
    for (const Index columns : {1, 20}) {
      const MatrixXcd z = random_matrix(kind, n, columns, 2);
      CHECK(distance_from(f->multiply_lower(z), product(l, z)) <= n * kind.roundoff);
      CHECK(distance_from(f->solve_lower(kind.rounded(product(l, z))), z) <= n * kind.roundoff);
    }
  }
}

TEST_CASE("an update and a downdate give the factor of the changed matrix") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Index n : {1, 8, 9, 260}) {
      const MatrixXcd a =
          in_mixed_units(Method::cholesky, conditioned(kind, Method::cholesky, n, n, 1e4, 1));
      const MatrixXcd v =
          kind.rounded(a.diagonal().cwiseSqrt().asDiagonal() * random_matrix(kind, n, 2, 2) / 2);
      const MatrixXcd sum = a + product(v, v.adjoint());
      const auto f = kind.factor(Method::cholesky, a, {})->plain();
      const auto g = f->modified(Change::update, v);
      INFO(kind.name, " of order ", n);
      check_factor(kind, *g, sum);
      check_factor(kind, *g->modified(Change::downdate, v), a);
      check_factor(kind, *f, a);
      const MatrixXcd b = random_matrix(kind, n, 2, 3);
      CHECK(complex_backward_error(sum, g->solve(b, Operation::none), b) <= 60 * kind.roundoff);
      CHECK(distance_from(g->multiply_lower(g->solve_lower(b)), b) <= 1e6 * kind.roundoff);
    }
  }
}

TEST_CASE("a factor grows from nothing, and two that grow from one do not meet") {
  constexpr Index n = 40;
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd a =
        in_mixed_units(Method::cholesky, conditioned(kind, Method::cholesky, n, n, 100, 1));
    auto f = kind.factor(Method::cholesky, MatrixXcd(0, 0), {})->plain();
    INFO(kind.name);
    for (Index order = 1; order <= n; ++order) {
      MatrixXcd other = a.topLeftCorner(order, order);
      other(order - 1, order - 1) *= 4;
      auto g = f->modified(Change::append, a.block(0, order - 1, order, 1));
      check_factor(kind, *f->modified(Change::append, other.rightCols(1)), other);
      check_factor(kind, *g, a.topLeftCorner(order, order));
      f = std::move(g);
    }
    const auto start = kind.factor(Method::cholesky, a.topLeftCorner(n - 3, n - 3), {})->plain();
    check_factor(kind, *start->modified(Change::append, a.rightCols(3)), a);
  }
}

TEST_CASE("a modification that fails says why, and harms nothing") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const auto f = kind.factor(Method::cholesky, 4 * identity(3), {})->plain();
    const MatrixXcd twos = MatrixXcd::Constant(4, 1, 2);
    const auto lost = f->modified(Change::downdate, 2 * identity(3).col(1));
    CHECK((lost->status() == Status::not_positive_definite && lost->lower().hasNaN()));
    CHECK(lost->modified(Change::update, identity(3))->status() == lost->status());
    CHECK(f->modified(Change::append, twos)->status() == Status::not_positive_definite);
    CHECK(f->modified(Change::append, inf64 * twos)->status() == Status::non_finite);
    CHECK(f->modified(Change::update, nan64 * identity(3))->status() == Status::non_finite);
    CHECK_THROWS_AS(f->modified(Change::update, twos), std::invalid_argument);
    CHECK_THROWS_AS(f->modified(Change::append, identity(3)), std::invalid_argument);
    if (kind.complex) {
      CHECK_THROWS_AS(f->modified(Change::append, Complex(0, 1) * twos), std::invalid_argument);
    }
    CHECK(f->lower() == 2 * identity(3));
  }
}

TEST_CASE("plain factors outlive their maker, and ignore what it does next") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = conditioned(kind, Method::lu, 30, 30, 10, 1);
  const MatrixXcd b = random_matrix(kind, 30, 1, 2);
  auto lu = kind.factor(Method::lu, a, {.precision = kind.fast});
  const auto f = lu->plain();
  const MatrixXcd x = f->solve(b, Operation::none);
  CHECK(lu->solve(b, {}, {}).report.precision == Precision::fp64);
  lu->update(1.001 * a);
  CHECK(distance_from(1.001 * lu->plain()->solve(b, Operation::none), x) <= 300 * u64);
  lu->refactor(1e5 * a.adjoint());
  CHECK(lu->plain()->status() == Status::ok);
  lu.reset();
  CHECK(f->solve(b, Operation::none) == x);
}

TEST_CASE("factors that broke down give NaN, and a singular LU keeps its triangles") {
  for (const ScalarKind& kind : scalar_kinds()) {
    const MatrixXcd ones = MatrixXcd::Ones(4, 4);
    const auto lu = kind.factor(Method::lu, ones, {})->plain();
    CHECK((lu->status() == Status::singular && lu->inverse().array().isNaN().all()));
    CHECK(product(lu->lower(), lu->upper()) == ones);
    const auto cholesky = kind.factor(Method::cholesky, ones - identity(4) / 2, {})->plain();
    CHECK(cholesky->status() == Status::not_positive_definite);
    CHECK(cholesky->lower().array().isNaN().all());
    CHECK(kind.factor(Method::qr, ones, {})->plain()->status() == Status::rank_deficient);
    CHECK(kind.factor(Method::lu, inf64 * ones, {})->plain()->status() == Status::non_finite);
    CHECK(kind.factor(Method::qr, MatrixXcd(0, 3), {})->plain()->inverse().size() == 0);
  }
}

TEST_CASE("a symmetric matrix may be indefinite, and only one triangle is read") {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Index n : {2, 300}) {
      const MatrixXcd half = random_matrix(kind, n, n, 1);
      MatrixXcd a = kind.rounded(half + half.adjoint());
      a(0, 0) = 0;
      const MatrixXcd b = random_matrix(kind, n, 2, 2);
      for (const hone::Triangle triangle : {hone::Triangle::lower, hone::Triangle::upper}) {
        MatrixXcd stored = a;
        stored.triangularView<Eigen::StrictlyUpper>().setConstant(nan64);
        stored.diagonal().imag().setConstant(nan64);
        if (triangle == hone::Triangle::upper) {
          stored.adjointInPlace();
        }
        INFO(kind.name, " of order ", n);
        check_outcome(kind, Method::lu, a, b, 0,
                      kind.solve_symmetric(stored, b, {.triangle = triangle}));
        stored(0, 1) = stored(1, 0) = inf64;
        const Index row = triangle == hone::Triangle::lower ? 1 : 0;
        CHECK(kind.solve_symmetric(stored, b, {.triangle = triangle}).report.non_finite_at ==
              hone::Position{'A', row, 1 - row});
      }
    }
  }
}

TEST_SUITE_END();
