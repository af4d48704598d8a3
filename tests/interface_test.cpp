// hone::solve and hone::Lu as a caller meets them.

#include <sys/mman.h>

#include <Eigen/Cholesky>
#include <span>

#include "library.hpp"
#include "support.hpp"

namespace {

using hone::MatrixView;

template <class M>
concept Borrowable = requires(M&& matrix) {
  hone::borrow(std::forward<M>(matrix));
};

static_assert(Borrowable<const MatrixXd&> && Borrowable<MatrixView<double>> &&
              !Borrowable<MatrixXd>);

template <class X>
void check_returned(const MatrixXd& a, const MatrixXd& b, const hone::Solution<X>& solution) {
  check_solution(a, b, {solution.x, solution.report});
}

}  // namespace

TEST_SUITE_BEGIN("interface");

TEST_CASE("any Eigen object goes in, and x is of b's kind") {
  const MatrixXd a = uniform(9, 9, 1);
  const Eigen::VectorXd b = uniform(9, 1, 2);
  static_assert(std::is_same_v<decltype(hone::solve(a, b).x), Eigen::VectorXd>);
  check_returned(a, b, hone::solve(a, b));
  check_returned(a.transpose(), 2 * b, hone::solve(a.transpose(), 2 * b, {}, hone::Cpu(1)));
  check_returned(a.block(1, 2, 4, 4), a.row(0).head(4).transpose(),
                 hone::solve(a.block(1, 2, 4, 4), a.row(0).head(4).transpose()));
  const Eigen::Map<const MatrixXd, 0, Eigen::Stride<18, 2>> strided(a.data(), 3, 3);
  const Eigen::Vector3d fixed(1, 2, 3);
  check_returned(strided, fixed, hone::solve(strided, fixed));
}

TEST_CASE("x may be b, and a failure then leaves b as it was") {
  std::array<double, 6> augmented{2, 1, 1, 1, 3, 2};
  const MatrixView both(augmented.data(), 2, 3, hone::Layout::row_major);
  const MatrixView<double> a = both.col_range(0, 2);
  const MatrixView<double> b = both.col(2);
  CHECK(hone::solve(a, b, b).ok());
  CHECK(b(0, 0) == doctest::Approx(0.2).epsilon(10 * u64));
  CHECK(b(1, 0) == doctest::Approx(0.6).epsilon(10 * u64));

  for (const double corner : {0.5, nan64}) {
    a(1, 1) = corner;
    const double before = b(1, 0);
    CHECK_FALSE(hone::solve(a, b, b).ok());
    CHECK(b(1, 0) == before);
  }
}

TEST_CASE("a segment of a vector is an input, and an output that may overlap it") {
  const MatrixXd a = uniform(5, 2, 1);
  Eigen::VectorXd y = a.col(0) - a.col(1);
  CHECK(hone::solve(a.topRows(2), y.head(2)).x.isApprox(Eigen::Vector2d(1, -1)));
  CHECK(hone::least_squares(a, y, y.head(2)).ok());
  CHECK(y.head(2).isApprox(Eigen::Vector2d(1, -1)));
}

TEST_CASE("arrays, self-adjoint views and slices with gaps go in, and slices come out") {
  const MatrixXd half = integers(6, 6, 3, 1) + 20 * MatrixXd::Identity(6, 6);
  const MatrixXd a = half.selfadjointView<Eigen::Lower>();
  const Eigen::VectorXd x = integers(6, 1, 9, 2);
  const Eigen::VectorXd b = a.lazyProduct(x);
  const Eigen::ArrayXd as_array = hone::solve(half.selfadjointView<Eigen::Lower>(), b.array()).x;
  CHECK(as_array.matrix().isApprox(x, 4 * u64));

  MatrixXd spread = MatrixXd::Zero(12, 4);
  auto slice = spread(Eigen::seq(0, 10, 2), Eigen::seq(0, 2, 2));
  slice = b.replicate(1, 2);
  CHECK(hone::solve(MatrixXd::Ones(6, 6), slice, slice).status == Status::singular);
  CHECK(MatrixXd(slice).col(1) == b);
  CHECK(hone::Lu(a).solve_into(slice, slice).ok());
  CHECK((MatrixXd(slice).col(1).isApprox(x, 4 * u64) && spread.row(1).isZero(0)));
}

TEST_CASE("a real matrix takes a complex b") {
  const MatrixXd a = integers(70, 70, 3, 1) + 100 * MatrixXd::Identity(70, 70);
  Eigen::MatrixXcd x(70, 2);
  x.real() = integers(70, 2, 9, 2);
  x.imag() = integers(70, 2, 9, 3);
  Eigen::MatrixXcd b = a.lazyProduct(x);
  const auto [solved, report] = hone::solve(a, b);
  CHECK((report.ok() && report.columns.size() == 2 && solved.isApprox(x, 20 * u64)));
  hone::Qr qr(a);
  CHECK(qr.solve(b.col(1)).x.isApprox(x.col(1), 20 * u64));
  CHECK(qr.factors().solve(b).isApprox(x, 20 * u64));
  CHECK_THROWS_WITH((void)hone::solve(a, b.topRows(3)), doctest::Contains("3 x 2"));

  b(5, 1).imag(inf64);
  const Eigen::MatrixXcd kept = b;
  CHECK(hone::solve(a, b, b).non_finite_at == hone::Position{'B', 5, 1});
  CHECK((b.col(0).isApprox(x.col(0), 20 * u64) && b.col(1) == kept.col(1)));
  CHECK(!hone::least_squares(a.leftCols(2), b.col(1), b.col(1).head(2)).ok());
  CHECK(b.col(1) == kept.col(1));
}

TEST_CASE("a complex matrix takes a real b") {
  const std::complex<double> i(0, 1);
  const auto [x, report] = hone::solve(i * Eigen::Matrix2d::Identity(), Eigen::Vector2d(1, 2));
  CHECK((report.ok() && x == Eigen::Vector2cd(-i, -2.0 * i)));
}

TEST_CASE("a regression takes a b of the other kind") {
  // The mean is 3 + i, which leaves squares of 4, 10 and 18.
  const std::complex<double> i(0, 1);
  const Eigen::Vector3d ones = Eigen::Vector3d::Ones();
  Eigen::Vector3cd b(1.0 + i, 2.0 + 4.0 * i, 6.0 - 2.0 * i);
  const auto fit = hone::regress(ones, b);
  CHECK((fit.report.ok() && fit.report.columns.size() == 1 && fit.degrees_of_freedom == 2));
  CHECK(std::abs(fit.x(0) - (3.0 + i)) <= 20 * u64);
  CHECK(std::abs(fit.residual_norm / std::sqrt(32.0) - 1) <= 20 * u64);
  CHECK(std::abs(fit.covariance()(0, 0) * 3.0 / 16.0 - 1.0) <= 20 * u64);
  CHECK(std::abs(fit.standard_errors()(0) / std::sqrt(16.0 / 3) - 1) <= 20 * u64);
  CHECK(std::abs(hone::regress(i * ones, Eigen::Vector3d(1, 2, 6)).x(0) + 3.0 * i) <= 20 * u64);
  CHECK_THROWS_WITH((void)hone::regress(ones, Eigen::MatrixXcd::Ones(3, 2)),
                    doctest::Contains("is 3 x 2"));

  b(2).imag(inf64);
  const auto spoilt = hone::regress(ones, b, {.statistics = false});
  CHECK(spoilt.report.non_finite_at == hone::Position{'B', 2, 0});
  CHECK((std::isnan(spoilt.x(0).real()) && std::isnan(spoilt.residual_norm)));
}

TEST_CASE("weights may be any range, and statistics that were not asked for are refused") {
  const auto fit = hone::regress(Eigen::Vector3d::Ones(), Eigen::Vector3d(1, 2, 7),
                                 {.weights = std::vector{1, 1, 0}, .statistics = false});
  CHECK(fit.x(0) == doctest::Approx(1.5));
  CHECK(hone::regress(Eigen::Vector2d::Ones(), Eigen::Vector2d(1, 4), {.weights = {2, 1}}).x(0) ==
        doctest::Approx(2));
  CHECK_THROWS_AS(fit.standard_errors(), std::invalid_argument);
}

TEST_CASE("offsets are 64-bit") {
  constexpr Index stride = (Index{1} << 30) + 8;
  constexpr std::size_t bytes = (2 * stride + 3) * sizeof(double);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  Eigen::Map<MatrixXd, 0, Eigen::OuterStride<>> far(static_cast<double*>(memory), 3, 3,
                                                    Eigen::OuterStride<>(stride));
  far = uniform(3, 3, 1);
  const MatrixXd b = uniform(3, 1, 2);
  check_returned(far, b, hone::solve(hone::view(far), b));
  check_returned(far.transpose(), b, hone::solve(hone::view(far).transpose(), b));
  munmap(memory, bytes);
}

TEST_CASE("misuse throws, with the values") {
  MatrixXd a = MatrixXd::Identity(3, 3);
  MatrixXd b = MatrixXd::Ones(3, 1);
  const auto attempt = [&](const hone::Options& options) {
    return hone::solve(a, b, options).report.ok();
  };
  CHECK_THROWS_WITH_AS(hone::solve(a.topRows(2), b).report.ok(),
                       "hone: A must be square, but is 2 x 3", std::invalid_argument);
  CHECK_THROWS_WITH_AS(hone::solve(a, b.topRows(2)).report.ok(),
                       "hone: A is 3 x 3, so B must have 3 rows, but is 2 x 1",
                       std::invalid_argument);
  CHECK_THROWS_AS(hone::solve(a, a, b).ok(), std::invalid_argument);
  CHECK_THROWS_AS(hone::solve(a, b, a.col(1)).ok(), std::invalid_argument);
  CHECK_THROWS_AS(attempt({.precision = static_cast<Precision>(99)}), std::invalid_argument);
  CHECK_THROWS_AS(attempt({.accuracy = static_cast<hone::Accuracy>(2)}), std::invalid_argument);
  CHECK_THROWS_AS(attempt({.tolerance = nan64}), std::invalid_argument);
  CHECK_THROWS_AS(attempt({.max_steps = -1}), std::invalid_argument);
  CHECK_THROWS_AS(attempt({.use_initial_guess = true}), std::invalid_argument);
  CHECK_THROWS_AS(hone::Cpu(-1), std::invalid_argument);
}

TEST_CASE("Lu factors once, and probes once") {
  const MatrixXd a = uniform(300, 300, 1);
  int factorizations = 0;
  hone::Cpu cpu(2);
  const auto count = [&](const hone::Progress& progress) {
    factorizations += progress.phase == hone::Phase::factoring && progress.fraction == 1 ? 1 : 0;
    return true;
  };
  hone::Lu lu(a, {.precision = Precision::int16, .fallback = false, .progress = count}, cpu);
  CHECK(factorizations == 1);
  for (const Index columns : {1, 40, 3}) {
    const MatrixXd b = uniform(300, columns, columns);
    const auto solution = lu.solve(b);
    check_returned(a, b, solution);
    CHECK(solution.report.precision == Precision::int16);
  }
  CHECK(lu.solve(MatrixXd::Zero(300, 1)).report.steps == 0);
  CHECK(factorizations == 1);
}

TEST_CASE("Lu keeps the rung that it had to climb to") {
  const MatrixXd a = geometric_spectrum(200, 1e11, 1);
  const MatrixXd b = uniform(200, 1, 2);
  hone::Lu lu(a, {.precision = Precision::fp32});
  CHECK(lu.solve(b).report.attempts.size() == 2);
  const auto again = lu.solve(b);
  check_returned(a, b, again);
  CHECK(again.report.attempts.size() == 1);
  CHECK(again.report.precision == Precision::fp64);
}

TEST_CASE("Lu copies, moves or borrows A") {
  const MatrixXd original = uniform(40, 40, 1);
  const MatrixXd b = uniform(40, 1, 2);
  MatrixXd a = original;
  hone::Lu copied(a);
  hone::Lu from_view(hone::view(a));
  hone::Lu borrowed(hone::borrow(original));
  a.setZero();
  RowMajor<double> donor = original;
  hone::Lu moved(std::move(donor));
  CHECK(donor.size() == 0);  // NOLINT(bugprone-use-after-move): that is the point.
  copied = std::move(from_view);
  for (hone::Lu<>* lu : {&copied, &borrowed, &moved}) {
    check_returned(original, b, lu->solve(b));
  }

  MatrixXd oblong(2, 3);
  CHECK_THROWS_AS(hone::Lu(std::move(oblong)), std::invalid_argument);
  CHECK(oblong.size() == 6);  // NOLINT(bugprone-use-after-move): a refused matrix is not taken.
}

TEST_CASE("Lu survives a bad b, a cancellation and a callback that throws") {
  const MatrixXd a = well_conditioned(150, 1);
  const MatrixXd b = uniform(150, 1, 2);
  enum class Mood { cancel, fail, allow } mood = Mood::cancel;
  hone::Lu lu(a, {.precision = Precision::fp16, .progress = [&](const hone::Progress&) {
                    if (mood == Mood::fail) {
                      throw std::runtime_error("from the callback");
                    }
                    return mood == Mood::allow;
                  }});
  CHECK(lu.solve(b).report.status == Status::not_converged);
  mood = Mood::fail;
  CHECK_THROWS_AS(lu.solve(b).report.ok(), std::runtime_error);
  mood = Mood::allow;
  CHECK(lu.solve(b * nan64).report.status == Status::non_finite);
  check_returned(a, b, lu.solve(b));
}

TEST_CASE("a std::vector or a std::span serves as b and as x") {
  const MatrixXd a{{1, 0}, {0, 4}};
  const std::vector<double> b{1, 8};
  const std::vector<double> expected{1, 2};
  CHECK(hone::solve(a, b).x == expected);
  CHECK(hone::least_squares(a, std::span(b)).x == expected);
  CHECK(hone::regress(a, b).x == Eigen::Vector2d(1, 2));
  std::vector<double> x = b;
  CHECK((hone::solve_spd(a, x, std::span(x)).ok() && x == expected));
  hone::Cholesky kept(a);
  CHECK((kept.solve(b).x == expected && kept.solve_into(b, x).ok() && x == expected));
  CHECK(kept.factors().appended(std::vector{0.0, 0.0, 9.0}).lower()(2, 2) == 3);
  using Complexes = std::vector<std::complex<double>>;
  CHECK(hone::solve(a, Complexes{{1, 1}, {0, 4}}).x == Complexes{{1, 1}, {0, 1}});
  CHECK_THROWS_AS(hone::solve(a, std::vector<double>(3)).report.ok(), std::invalid_argument);
}

TEST_CASE("a thousand updates leave a factor as accurate as Eigen's") {
  constexpr Index n = 40;
  const MatrixXd v = uniform(n, 1000, 1);
  const MatrixXd start = MatrixXd::Identity(n, n);
  auto ours = hone::Cholesky(start).factors();
  Eigen::LLT<MatrixXd> theirs(start);
  for (Index j = 0; j < v.cols(); ++j) {
    ours = ours.updated(v.col(j));
    theirs.rankUpdate(v.col(j));
  }
  const ExtendedMatrix truth = exact_product(v, v.transpose()) + start.cast<long double>();
  const auto error = [&](const MatrixXd& l) {
    return (exact_product(l, l.transpose()) - truth).norm() / truth.norm();
  };
  CHECK(error(ours.lower()) <= 1.5 * error(theirs.matrixL()));
}

TEST_SUITE_END();
