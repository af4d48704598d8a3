// Calls that would otherwise solve another problem than the caller's.

#include "library.hpp"
#include "support.hpp"

namespace {

using Eigen::MatrixXcd;
using hone::Operation;
using hone::Triangle;

template <class Call>
bool is_refused(const Call& call, std::string_view word) {
  try {
    (void)call();
  } catch (const std::invalid_argument& error) {
    return std::string_view(error.what()).find(word) != std::string_view::npos;
  }
  return false;
}

template <class Matrix>
hone::BatchView<typename Matrix::Scalar> batch_of(Matrix& a) {
  return {hone::view(a), 1, 0};
}

}  // namespace

TEST_SUITE_BEGIN("interface");

TEST_CASE("options of a solve never undo the constructor's operation") {
  const MatrixXd a{{2, 0}, {1, 4}};
  const MatrixXd b{{4}, {8}};
  hone::Lu lu(a, {.operation = Operation::transpose});
  CHECK((lu.solve(b).x == MatrixXd{{1}, {2}}));
  CHECK(
      (lu.solve(b, {.max_steps = 50, .operation = Operation::transpose}).x == MatrixXd{{1}, {2}}));
  CHECK(is_refused([&] { return lu.solve(b, {.max_steps = 50}); }, "operation"));
}

TEST_CASE("an option that a call cannot honour is refused") {
  MatrixXd a{{2, 0}, {1, 4}};
  MatrixXd b{{2}, {9}};
  const auto same = [](const auto& from, auto& to) { to = from; };
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    const hone::Options options{.triangle = triangle};
    CHECK(is_refused([&] { return hone::solve(a, b, options); }, "triangle"));
    CHECK(is_refused([&] { return hone::least_squares(a, b, options); }, "triangle"));
    CHECK(is_refused([&] { return hone::regress(a, b, {}, options); }, "triangle"));
    CHECK(is_refused([&] { return hone::Lu(a, options); }, "triangle"));
    CHECK(is_refused([&] { return hone::Qr(a).solve(b, options); }, "triangle"));
    CHECK(is_refused([&] { return hone::refine(same, 1, same, b, options); }, "triangle"));
    CHECK(is_refused(
        [&] { return hone::solve_batch(batch_of(a), batch_of(b), batch_of(b), options); },
        "triangle"));
  }
  const hone::Options options{.rank_tolerance = 0.5};
  CHECK(is_refused([&] { return hone::solve(a, b, options); }, "rank_tolerance"));
  CHECK(is_refused([&] { return hone::solve_symmetric(a, b, options); }, "rank_tolerance"));
  CHECK(is_refused([&] { return hone::Cholesky(a, options); }, "rank_tolerance"));
  CHECK(is_refused([&] { return hone::solve(a, b, {.operation = Operation{7}}); }, "operation"));
}

TEST_CASE_TEMPLATE("data in the unread triangle alone is refused, unless one is named", Matrix,
                   MatrixXd, RowMajor<double>) {
  for (const Index n : {2, 300}) {
    Matrix a = 4 * MatrixXd::Identity(n, n);
    MatrixXd b = MatrixXd::Ones(n, 1);
    hone::Cholesky kept(a);
    a(n - 2, n - 1) = 1;
    CHECK(is_refused([&] { return hone::solve_spd(a, b); }, "upper"));
    CHECK(is_refused([&] { return hone::solve_symmetric(a, b); }, "upper"));
    CHECK(is_refused([&] { return hone::solve_complex_symmetric(a, b); }, "upper"));
    CHECK(is_refused([&] { return hone::Cholesky(a); }, "upper"));
    CHECK(is_refused([&] { kept.refactor(a); }, "upper"));
    CHECK(is_refused([&] { return hone::solve_spd_batch(batch_of(a), batch_of(b), batch_of(b)); },
                     "upper"));
    CHECK((kept.solve(b).x == b / 4));
    CHECK(hone::solve_spd(a, b, {.triangle = Triangle::lower}).x(n - 1) == 0.25);
    CHECK(hone::solve_spd(a, b, {.triangle = Triangle::upper}).x(n - 1) == doctest::Approx(0.2));
    CHECK(hone::solve_spd(a.transpose(), b).x(n - 1) == doctest::Approx(0.2));
  }
}

TEST_CASE("a complex symmetric matrix has a call of its own, and is not taken for Hermitian") {
  constexpr std::complex<double> i(0, 1);
  for (const Index n : {2, 300}) {
    const MatrixXcd half = integers(n, n, 8, 1) + i * integers(n, n, 8, 2);
    MatrixXcd a =
        half + half.transpose() + (40.0 + i) * static_cast<double>(n) * MatrixXd::Identity(n, n);
    MatrixXcd b = a.rowwise().sum();
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      const MatrixXcd stored = triangle == Triangle::lower
                                   ? MatrixXcd(a.triangularView<Eigen::Lower>())
                                   : MatrixXcd(a.triangularView<Eigen::Upper>());
      const auto [x, report] = hone::solve_complex_symmetric(stored, b, {.triangle = triangle});
      CHECK(report.ok());
      CHECK((x.array() - 1).abs().maxCoeff() < 100 * u64);
      CHECK(is_refused([&] { return hone::solve_symmetric(stored, b, {.triangle = triangle}); },
                       "not real"));
    }
    CHECK(is_refused([&] { return hone::solve_spd(a, b); }, "not real"));
    CHECK(is_refused([&] { return hone::Cholesky(a); }, "not real"));
    CHECK(is_refused([&] { return hone::solve_spd_batch(batch_of(a), batch_of(b), batch_of(b)); },
                     "not real"));
  }
  const MatrixXcd rounded{{1e-17 * i, -i}, {i, 1e-17 * i}};
  CHECK(hone::solve_symmetric(rounded, MatrixXcd{{-i}, {i}}).x.isOnes());
}

TEST_SUITE_END();
