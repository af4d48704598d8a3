#include "library.hpp"

#include "support.hpp"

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
