#include "library.hpp"

#include "support.hpp"

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const auto& set : hone::detail::instruction_sets) {
    if (traits_of(hone::detail::fastest_set(set.name)).name == set.name) {
      names.emplace_back(set.name);
    }
  }
  return names;
}

Solved solve(const MatrixXd& a, const MatrixXd& b, const hone::Options& options,
             const Setup& setup) {
  hone::Cpu cpu = cpu_with(setup.instruction_set, setup.threads);
  Solved solved{setup.initial_x, {}};
  solved.x.resize(b.rows(), b.cols());
  if (setup.row_major) {
    solved.report = hone::solve(RowMajor<double>(a), RowMajor<double>(b), solved.x, options, cpu);
  } else {
    solved.report = hone::solve(a, b, solved.x, options, cpu);
  }
  return solved;
}
