// Built with -ffast-math on hone::compiled, which must still see NaN and still sum exactly.

#include <cstring>
#include <hone/hone.hpp>
#include <iostream>
#include <sstream>

namespace {

/// Its residuals fail the test unless their sums are compensated.
bool solves_with_cancellation() {
  constexpr int n = 2048;
  const Eigen::MatrixXd a = Eigen::MatrixXd::Identity(n, n) + Eigen::MatrixXd::Constant(n, n, 0.1);
  const Eigen::VectorXd b = a.rowwise().sum();
  return hone::solve_spd(a, b, {.precision = hone::Precision::fp32, .fallback = false}).report.ok();
}

bool finds_nan() {
  constexpr std::uint64_t nan_bits = 0x7ff8000000000000;
  Eigen::MatrixXd a = Eigen::MatrixXd::Identity(3, 3);
  std::memcpy(&a(2, 1), &nan_bits, sizeof nan_bits);
  hone::Lu lu(a);
  const hone::Report report = lu.solve(Eigen::VectorXd::Ones(3)).report;
  std::ostringstream text;
  text << report;
  return report.status == hone::Status::non_finite && text.str().find("nan") == std::string::npos;
}

bool multiplies_and_refines() {
  Eigen::MatrixXf c(1, 1);
  hone::gemm<hone::bf16>(1, Eigen::MatrixXd::Ones(1, 3), Eigen::MatrixXf::Ones(3, 1), 0, c);
  const auto [x, report] =
      hone::refine([](const auto& v, auto& y) { y = 4 * v; }, 4,
                   [](const auto& r, auto& z) { z = r / 4; }, Eigen::VectorXd::Ones(2));
  return c(0) == 3 && report.ok() && x(1) == 0.25;
}

bool throws_on_misuse() try {
  return hone::solve(Eigen::MatrixXf::Ones(2, 3), Eigen::VectorXf::Ones(2)).x.size() < 0;
} catch (const std::invalid_argument&) {
  return true;
}

}  // namespace

int main() try {
  for (const auto check :
       {solves_with_cancellation, finds_nan, multiplies_and_refines, throws_on_misuse}) {
    std::cout << (check() ? "passed " : "failed ");
  }
} catch (...) {
  return 2;
}
