// Factor once, solve often.

#include "reference.hpp"

namespace {

constexpr double condition = 20;
constexpr Index n = 100;

/// Calls check(kind, method, A, the factors of A, a count of the factorizations after the first).
template <class Check>
void for_each_factorization(hone::Options options, const Check& check) {
  for (const ScalarKind& kind : scalar_kinds()) {
    for (const Method method : all_methods) {
      INFO(kind.name, ' ', method);
      int factorizations = -1;
      options.progress = [&](const hone::Progress& progress) {
        factorizations +=
            progress.phase == hone::Phase::factoring && progress.fraction == 1 ? 1 : 0;
        return true;
      };
      const MatrixXcd a =
          conditioned(kind, method, method == Method::qr ? n + 30 : n, n, condition, 1);
      check(kind, method, a, *kind.factor(method, a, options), factorizations);
    }
  }
}

Outcome check_solves(const ScalarKind& kind, Method method, const MatrixXcd& a, Factors& factors,
                     Operation operation = Operation::none) {
  const MatrixXcd matrix = applied(operation, a);
  const MatrixXcd b = random_matrix(kind, matrix.rows(), 2, 5);
  Outcome outcome = factors.solve(b, {.operation = operation}, {});
  check_outcome(kind, method, matrix, b, condition, outcome);
  return outcome;
}

}  // namespace

TEST_SUITE_BEGIN("reuse");

TEST_CASE("one factorization serves A, its transpose and its adjoint") {
  for_each_factorization(
      {.precision = scalar_kinds().front().fast, .fallback = false},
      [](const ScalarKind& kind, Method method, const MatrixXcd& a, Factors& factors,
         int& factorizations) {
        for (const Operation operation :
             {Operation::adjoint, Operation::none, Operation::transpose}) {
          CHECK(check_solves(kind, method, a, factors, operation).report.precision ==
                scalar_kinds().front().fast);
        }
        CHECK(factorizations == 0);
      });
}

TEST_CASE("a good initial guess saves steps") {
  for_each_factorization({.precision = Precision::bf16, .fallback = false},
                         [](const ScalarKind& kind, Method method, const MatrixXcd& a,
                            Factors& factors, int& /*factorizations*/) {
                           const MatrixXcd b = random_matrix(kind, a.rows(), 1, 5);
                           const Outcome first = factors.solve(b, {}, {});
                           const Outcome again =
                               factors.solve(b, {.use_initial_guess = true}, first.x);
                           check_outcome(kind, method, a, b, condition, again);
                           CHECK(again.report.steps < first.report.columns[0].steps);
                         });
}

TEST_CASE("a bad initial guess does no harm") {
  const ScalarKind kind = scalar_kinds().front();
  for (const Method method : all_methods) {
    for (std::uint64_t seed = 1; seed <= 60; ++seed) {
      const MatrixXcd a = conditioned(kind, method, 4, 4, 2, seed);
      const MatrixXcd b = random_matrix(kind, 4, 1, seed);
      const MatrixXcd guess = random_matrix(kind, 4, 1, 2 * seed) * (seed % 10 == 0 ? 1e200 : 40);
      check_outcome(kind, method, a, b, 2,
                    kind.factor(method, a, {})->solve(b, {.use_initial_guess = true}, guess));
    }
  }
}

TEST_CASE("a solve names its own operation, and cannot change what belongs to the factors") {
  const ScalarKind kind = scalar_kinds().front();
  const MatrixXcd a = conditioned(kind, Method::lu, 5, 5, condition, 1);
  const auto factors = kind.factor(Method::lu, a, {.operation = Operation::transpose});
  check_solves(kind, Method::lu, a, *factors, Operation::adjoint);
  CHECK_THROWS_AS(factors->solve(a, {.triangle = hone::Triangle::upper}, {}),
                  std::invalid_argument);
}

TEST_CASE("refactor starts again") {
  for_each_factorization(
      {.precision = scalar_kinds().front().fast, .fallback = false},
      [](const ScalarKind& kind, Method method, const MatrixXcd& a, Factors& factors,
         int& factorizations) {
        const MatrixXcd other = conditioned(kind, method, a.rows(), n, condition, 2);
        CHECK_THROWS_AS(factors.refactor(other.topLeftCorner(3, 3)), std::invalid_argument);
        check_solves(kind, method, a, factors);
        factors.refactor(other * nan64);
        CHECK(factors.solve(a.col(0), {}, {}).report.status == Status::non_finite);
        factors.refactor(other);
        CHECK_FALSE(check_solves(kind, method, other, factors).report.attempts[0].stale);
        CHECK(factorizations == 1);
      });
}

TEST_CASE("update keeps the factors while they serve, and replaces them when they do not") {
  for_each_factorization({}, [](const ScalarKind& kind, Method method, const MatrixXcd& a,
                                Factors& factors, int& factorizations) {
    const MatrixXcd other = conditioned(kind, method, a.rows(), n, condition, 2);
    const MatrixXcd near = kind.rounded(a + 1e-5 * other);
    factors.update(near);
    const MatrixXcd b = random_matrix(kind, a.rows(), 1, 5);
    const Outcome kept = factors.solve(b, {.fallback = false}, {});
    check_outcome(kind, method, near, b, condition, kept);
    CHECK((kept.report.attempts[0].stale && factorizations == 0));

    factors.update(other);
    CHECK_FALSE(check_solves(kind, method, other, factors).report.attempts.back().stale);
    CHECK(factorizations == 1);
    factors.update(other * 1024);
    CHECK(factorizations == 2);
  });
}

TEST_CASE("an update to a singular matrix is not ok on the old factors") {
  for_each_factorization({}, [](const ScalarKind& kind, Method method, const MatrixXcd& a,
                                Factors& factors, int& /*factorizations*/) {
    check_solves(kind, method, a, factors);
    MatrixXcd singular = a;
    singular.col(7) = singular.col(3);
    singular.row(7) = singular.row(3);
    factors.update(singular);
    CHECK_FALSE(factors.solve(singular.col(0), {.fallback = false}, {}).report.ok());
    CHECK_FALSE(factors.solve(singular.col(0), {}, {}).report.ok());
  });
}

TEST_SUITE_END();
