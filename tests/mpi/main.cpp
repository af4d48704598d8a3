// Usage: mpirun -n RANKS mpi-tests PROCESS_ROWS [DOCTEST OPTION...]

#include "../run_cases.hpp"
#include "harness.hpp"

namespace {
const ProcessGrid* current_grid = nullptr;
}

const ProcessGrid& test_grid() {
  return *current_grid;
}

int main(int argc, char** argv) {
  const MpiWorld world;
  const int rows = argc > 1 ? std::max(std::atoi(argv[1]), 1) : 1;
  // In column order, the grid's ranks are not the world's.
  const ProcessGrid grid(rows, world.size / rows, "Column");
  current_grid = &grid;
  doctest::Context context(argc, argv);
  context.setOption("minimal", world.rank != 0);
  return run_cases(context);
}
