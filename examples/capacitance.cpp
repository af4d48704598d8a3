// The capacitance of the unit cube, by boundary elements.
//
// The surface is cut into rectangles, each with a uniform charge density. Asking for a potential of
// one at every centre gives a dense system for the densities, and the total charge is the
// capacitance in units of 4πε₀.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <hone/hone.hpp>
#include <iostream>
#include <vector>

#include "cube_elements.hpp"

namespace {

struct Result {
  hone::Report report;
  double capacitance;
  double seconds;

  bool correct() const {
    return report.ok() && std::abs(capacitance - known_capacitance) <= discretisation_error;
  }

  void print(const char* name) const {
    std::printf("%-10s %-9s %18.15f %15.1e %8.2f\n", name,
                std::string(to_string(report.precision)).c_str(), capacitance,
                report.backward_error, seconds);
  }
};

Result solve(const std::vector<Panel>& panels, const Eigen::MatrixXd& a,
             const hone::Options& options) {
  const auto start = std::chrono::steady_clock::now();
  const auto [density, report] = hone::solve(a, Eigen::VectorXd::Ones(a.rows()), options);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {report, total_charge(panels, density), elapsed.count()};
}

}  // namespace

int main() try {
  const std::vector<Panel> panels = mesh_cube();
  std::cout << "The capacitance of the unit cube, from " << panels.size() << " boundary elements\n"
            << std::endl;
  const Eigen::MatrixXd a = assemble(panels);
  const Result mixed = solve(panels, a, {});
  std::cout << mixed.report << '\n' << std::flush;

  const Result fp64 = solve(panels, a, {.precision = hone::Precision::fp64});
  std::printf("%-10s %-9s %18s %15s %8s\n", "solve", "factors", "capacitance", "backward error",
              "seconds");
  mixed.print("default");
  fp64.print("all FP64");
  std::printf("%-20s %9.6f\n\n", "known value", known_capacitance);
  const bool correct = mixed.correct() && fp64.correct();
  std::printf("%s the known value to within %.0e. The default ran at %.1fx the speed of FP64.\n",
              correct ? "Both match" : "FAILED: they do not both match", discretisation_error,
              fp64.seconds / mixed.seconds);
  return correct ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
