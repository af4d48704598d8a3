// hone's distributed solvers beside ScaLAPACK's, each on every grid and block size. ScaLAPACK is
// spared its copy of A. Google Benchmark cannot keep ranks in step, so this has a loop of its own.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <hone/core/report_text.hpp>
#include <hone/mpi/solve.hpp>
#include <map>
#include <string>
#include <tuple>

#include "../examples/process_grid.hpp"
#include "../examples/uniform_system.hpp"

// NOLINTBEGIN(readability-identifier-naming): ScaLAPACK's names.
extern "C" {
using Int = const int*;
void pdgesv_(Int n, Int nrhs, double* a, Int ia, Int ja, Int desca, int* pivots, double* b, Int ib,
             Int jb, Int descb, int* info);
void pdposv_(const char* triangle, Int n, Int nrhs, double* a, Int ia, Int ja, Int desca, double* b,
             Int ib, Int jb, Int descb, int* info, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace {

using Local = LocalMatrix<double>;

struct Runs {
  std::vector<double> seconds;
  double backward_error = 0;
  std::string remark;

  double median() const {
    std::vector<double> sorted = seconds;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }
};

/// By contender, process rows and block size.
using Table = std::map<std::tuple<std::string, int, int>, Runs>;

/// ‖b − Ax‖∞ / (‖A‖∞ ‖x‖∞) over every 64th row, in extended precision.
double sampled_backward_error(const UniformSystem& system, const Local& own_x) {
  std::vector<double> x(system.n);
  for (std::size_t i = 0; i < own_x.values.size(); ++i) {
    x[own_x.rows[i]] = own_x.values[i];
  }
  MPI_Allreduce(MPI_IN_PLACE, x.data(), system.n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  double worst = 0;
  for (int i = 0; i < system.n; i += 64) {
    long double residual = system.b(i);
    double size = 0;
    for (int j = 0; j < system.n; ++j) {
      residual -= static_cast<long double>(system.a(i, j)) * x[j];
      size += std::abs(system.a(i, j));
    }
    worst = std::max(worst, std::abs(static_cast<double>(residual)) / size);
  }
  return worst / std::ranges::max(x);
}

std::string run_hone(const UniformSystem& system, Local& a, Local& x) {
  const hone::Report report = system.definite
                                  ? hone::mpi::solve_spd(a.matrix(), x.matrix(), x.matrix())
                                  : hone::mpi::solve(a.matrix(), x.matrix(), x.matrix());
  return hone::detail::concatenate(report.status, " from ", report.precision, ", ", report.steps,
                                   " steps");
}

std::string run_scalapack(const UniformSystem& system, const char* triangle, Local& a, Local& x) {
  const int one = 1;
  int info = 0;
  std::vector<int> pivots(2 * static_cast<std::size_t>(system.n));
  if (system.definite) {
    pdposv_(triangle, &system.n, &one, a.values.data(), &one, &one, a.descriptor.data(),
            x.values.data(), &one, &one, x.descriptor.data(), &info, 1);
  } else {
    pdgesv_(&system.n, &one, a.values.data(), &one, &one, a.descriptor.data(), pivots.data(),
            x.values.data(), &one, &one, x.descriptor.data(), &info);
  }
  return info == 0 ? "" : "failed";
}

void time_once(const UniformSystem& system, int ranks, const Table::key_type& setting, Runs& runs) {
  const auto& [contender, rows, block] = setting;
  const ProcessGrid grid(rows, ranks / rows);
  Local a(grid, system.n, system.n, {block}, [&](int i, int j) { return system.a(i, j); });
  Local x(grid, system.n, 1, {block}, [&](int i, int /*j*/) { return system.b(i); });
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  runs.remark =
      contender == "hone" ? run_hone(system, a, x) : run_scalapack(system, &contender.back(), a, x);
  MPI_Barrier(MPI_COMM_WORLD);
  runs.seconds.push_back(MPI_Wtime() - start);
  // Every rank must pick the same settings to go on with.
  MPI_Bcast(&runs.seconds.back(), 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  runs.backward_error = sampled_backward_error(system, x);
}

/// Every setting is timed once. Each side's two best are then timed five more times, interleaved.
void race(const UniformSystem& system, const MpiWorld& world) {
  const std::vector<std::string> contenders =
      system.definite ? std::vector<std::string>{"hone", "pdposv L", "pdposv U"}
                      : std::vector<std::string>{"hone", "pdgesv"};
  std::array<std::multimap<double, Table::key_type>, 2> sides;
  for (const std::string& contender : contenders) {
    for (int rows = 1; rows <= world.size; ++rows) {
      for (const int block :
           world.size % rows == 0 ? std::vector{32, 64, 128, 192, 256} : std::vector<int>{}) {
        Runs runs;
        time_once(system, world.size, {contender, rows, block}, runs);
        sides[contender == "hone" ? 0 : 1].emplace(runs.median(),
                                                   Table::key_type{contender, rows, block});
      }
    }
  }
  Table table;
  for (int round = 0; round < 5; ++round) {
    for (const auto& side : sides) {
      for (const auto& entry : {*side.begin(), *std::next(side.begin())}) {
        time_once(system, world.size, entry.second, table[entry.second]);
      }
    }
  }
  const double best =
      std::min(table.begin()->second.median(), std::next(table.begin())->second.median());
  for (const auto& [setting, runs] : world.rank == 0 ? table : Table{}) {
    const auto& [contender, rows, block] = setting;
    std::printf("%-9s %-9s %dx%d %5d %8.3f %12.2fx %15.1e  %s\n",
                system.definite ? "Cholesky" : "LU", contender.c_str(), rows, world.size / rows,
                block, runs.median(), runs.median() / best, runs.backward_error,
                runs.remark.c_str());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const MpiWorld world;
  const int n = argc > 1 ? std::stoi(argv[1]) : 8192;
  const auto core =
      reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_corename"));
  if (world.rank == 0) {
    std::printf("n = %d on %d ranks; BLAS kernels: %s\n", n, world.size,
                core == nullptr ? "not OpenBLAS" : core());
    std::puts("case      contender grid block  seconds  hone's speed  backward error");
  }
  race({n, false}, world);
  race({n, true}, world);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
