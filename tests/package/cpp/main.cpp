// Solves a system, and prints the number of threads that it got when it asked for four.

#include <hone/hone.hpp>
#include <iostream>

static_assert(HONE_VERSION >= 100);

int main() try {
  // κ is below 3, so the error of an x that passes is far below the limit here.
  constexpr int n = 200;
  constexpr double limit = 1e-13;
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(n, n) + 2 * n * Eigen::MatrixXd::Identity(n, n);
  const Eigen::VectorXd b = a.rowwise().sum();
  hone::Cpu cpu(4);
  const auto [x, report] =
      hone::solve(a, b, {.precision = hone::Precision::int16, .fallback = false}, cpu);
  std::cout << cpu.threads() << '\n';
  return report.ok() && (x.array() - 1).abs().maxCoeff() < limit ? 0 : 1;
} catch (...) {
  return 2;
}
