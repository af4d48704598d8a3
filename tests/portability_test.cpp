// Each method and precision once, on sizes that an emulated processor can manage.

#include "library.hpp"
#include "support.hpp"

TEST_SUITE_BEGIN("portability");

TEST_CASE("every method and precision finds an integer solution exactly") {
  constexpr Index n = 135;
  const MatrixXd g = integers(n, n, 9, 1);
  const MatrixXd a = g + g.transpose() + 400 * MatrixXd::Identity(n, n);
  const MatrixXd x = integers(n, 2, 9, 2).array() + 10;
  const MatrixXd b = a.lazyProduct(x);
  for (const Precision precision : reduced_precisions) {
    const hone::Options options{precision, false, hone::Accuracy::full};
    for (const auto& solution :
         {hone::solve(a, b, options), hone::solve_spd(a.transpose(), b, options),
          hone::least_squares(a, b, options)}) {
      const hone::Report& report = solution.report;
      INFO(report);
      CHECK((report.ok() && report.precision == precision &&
             report.attempts[0].history[0] > 100 * u64));
      CHECK((solution.x == x));
    }
  }
}

TEST_CASE("singular and non-finite input is recognised") {
  CHECK_FALSE(
      solve(MatrixXd{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, MatrixXd::Constant(3, 1, 15)).report.ok());
  CHECK(solve(MatrixXd{{1, nan64}, {2, 3}}, MatrixXd::Ones(2, 1)).report.status ==
        Status::non_finite);
}

TEST_SUITE_END();
