// On one rank, whose part of a matrix is all of it.

#include <array>
#include <hone/mpi.hpp>

#include "require.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are the names of BLACS.
extern "C" void Cblacs_get(int context, int what, int* value);
extern "C" void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
// NOLINTEND(readability-identifier-naming)

namespace {

void solve(int context) {
  const std::array<double, 4> a_values{4, 1, 1, 3};
  const std::array<double, 2> b_values{6, 7};
  std::array<double, 2> x_values{};
  const std::array<int, 9> square{1, context, 2, 2, 8, 8, 0, 0, 2};
  const std::array<int, 9> column{1, context, 2, 1, 8, 8, 0, 0, 2};
  const hone::mpi::Matrix a(a_values.data(), square.data());
  const hone::mpi::Matrix b(b_values.data(), column.data());
  const hone::mpi::Matrix x(x_values.data(), column.data());
  const auto check = [&](const hone::Report& report) {
    require(report.ok() && std::abs(x_values[0] - 1) + std::abs(x_values[1] - 2) < 1e-14);
    x_values = {};
  };

  check(hone::mpi::solve(a, b, x));
  check(hone::mpi::solve_spd(a, b, x, {.precision = hone::Precision::fp32}));
  check(hone::mpi::least_squares(a, b, x, {}, 2));
  hone::mpi::Lu lu(a);
  lu.refactor(hone::mpi::borrow(a));
  lu.update(a);
  check(lu.solve_into(b, x));
  check(hone::mpi::Cholesky(hone::mpi::borrow(a)).solve_into(b, x));
  check(hone::mpi::Qr<double>(a, {}, 1).solve_into(b, x));
}

}  // namespace

static_assert(requires(hone::nn::Mlp & model) {
  hone::mpi::train_together(model, MPI_COMM_WORLD, hone::Precision::bf16);
});

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  int context = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Row", 1, 1);
  solve(context);
  MPI_Finalize();
} catch (...) {
  return 2;
}
