// The quick start's problem, on Tensor Cores.
#pragma once

#include "../../examples/cube_elements.hpp"
#include "problem.hpp"

/// From FP16 with no fallback. It is judged by the known capacitance, and by a residual from Eigen.
template <class Backend>
bool solve_quick_start(Backend& gpu) {
  const std::vector<Panel> panels = mesh_cube();
  const Eigen::MatrixXd a = assemble(panels);
  const auto [x, report] = hone::solve(a, Eigen::VectorXd::Ones(a.rows()),
                                       {.precision = Precision::fp16, .fallback = false}, gpu);
  const double capacitance = total_charge(panels, x);
  const double residual = ((a * x).array() - 1).abs().template maxCoeff<Eigen::PropagateNaN>();
  const bool right = report.ok() && report.precision == Precision::fp16 && residual < 1e-13 &&
                     std::abs(capacitance - known_capacitance) <= discretisation_error;
  std::printf("capacitance %.9f (known: %.6f), residual %.1e, %s%s\n", capacitance,
              known_capacitance, residual, summary_of(report).c_str(), right ? "" : "  INACCURATE");
  return right;
}
