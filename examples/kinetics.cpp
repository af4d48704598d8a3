// Robertson's (1966) stiff reactions in many cells, each at its own temperature:
//
//     A → B (0.04),   B + C → A + C (10⁴),   2 B → B + C (3 · 10⁷)
//
// Each step of the two-stage Rosenbrock method of Verwer and others (1999) takes two batches of
// 3 × 3 systems. Heat speeds all three reactions alike, so a cell that is twice as fast must reach
// the published state in half the time.

#include <algorithm>
#include <cmath>
#include <hone/hone.hpp>
#include <iostream>
#include <numbers>

namespace {

using Eigen::Index;
using Eigen::Matrix3d;
using Eigen::Matrix3Xd;
using Eigen::Vector3d;

constexpr Index cells = 4000;
constexpr int steps = 400;
constexpr double first_time = 1e-6;
constexpr double last_time = 40;
constexpr double slow = 0.04;
constexpr double medium = 1e4;
constexpr double fast = 3e7;

Vector3d rates(const Vector3d& y) {
  const double from_a = slow * y(0) - medium * y(1) * y(2);
  const double to_c = fast * y(1) * y(1);
  return {-from_a, from_a - to_c, to_c};
}

Matrix3d jacobian(const Vector3d& y) {
  const Eigen::RowVector3d from_a(slow, -medium * y(2), -medium * y(1));
  const Eigen::RowVector3d to_c(0, 2 * fast * y(1), 0);
  return (Matrix3d() << -from_a, from_a - to_c, to_c).finished();
}

/// Solves in place, and returns how many cells failed.
Index solve_cells(const Matrix3Xd& matrices, Matrix3Xd& columns, hone::Cpu& cpu) {
  const hone::BatchView<const double> a(matrices.data(), cells, 3, 3);
  const hone::BatchView<double> x(columns.data(), cells, 3, 1);
  return cells - std::ranges::count(hone::solve_batch(a, x, x, {}, cpu), hone::Status::ok);
}

/// Each cell moves on by its own span of time. Returns how many solves failed.
Index advance(Matrix3Xd& y, const Eigen::VectorXd& spans, hone::Cpu& cpu) {
  constexpr double gamma = 1 + 1 / std::numbers::sqrt2;
  Matrix3Xd matrices(3, 3 * cells);
  Matrix3Xd first(3, cells);
  Matrix3Xd second(3, cells);
  for (Index k = 0; k < cells; ++k) {
    matrices.middleCols<3>(3 * k) = Matrix3d::Identity() - gamma * spans(k) * jacobian(y.col(k));
    first.col(k) = spans(k) * rates(y.col(k));
  }
  const Index failures = solve_cells(matrices, first, cpu);
  for (Index k = 0; k < cells; ++k) {
    second.col(k) = spans(k) * rates(y.col(k) + first.col(k)) - 2 * first.col(k);
  }
  const Index more_failures = solve_cells(matrices, second, cpu);
  y += 1.5 * first + 0.5 * second;
  return failures + more_failures;
}

}  // namespace

int main() try {
  // At t = 40, from Hairer and Wanner, Solving Ordinary Differential Equations II.
  const Vector3d published(0.7158270687, 9.185534765e-6, 0.2841637457);
  const Eigen::VectorXd speeds = Eigen::VectorXd::LinSpaced(cells, 1, 2);
  Matrix3Xd y = Vector3d(1, 0, 0).replicate(1, cells);
  hone::Cpu cpu;
  Index failures = 0;
  double time = 0;
  double worst = 0;
  const auto run_until = [&](double start, double end, Index cell) {
    for (int step = 1; step <= steps; ++step) {
      const double next = start * std::pow(end / start, static_cast<double>(step) / steps);
      failures += advance(y, (next - time) * speeds, cpu);
      time = next;
    }
    worst = std::max(worst, (y.col(cell).array() / published.array() - 1).abs().maxCoeff());
  };
  run_until(first_time, last_time / 2, cells - 1);
  run_until(last_time / 2, last_time, 0);

  const double lost = (y.colwise().sum().array() - 1).abs().maxCoeff();
  std::cout << 4 * steps * cells << " systems were solved, and " << failures
            << " failed.\nThe fastest and the slowest cell are within " << worst
            << " of the published state.\nNo cell has gained or lost more than " << lost
            << " of its mass.\n";
  return failures == 0 && worst <= 1e-3 && lost <= 1e-12 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
