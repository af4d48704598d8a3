// hone-mpi-solve: assembles a random system in place on a process grid, and solves it.

#include <sys/resource.h>
#include <CLI/CLI.hpp>

#include <cstdio>
#include <hone/mpi/solve.hpp>

#include "hone-solve/summary.hpp"
#include "process_grid.hpp"
#include "program.hpp"
#include "uniform_system.hpp"

namespace {

enum ExitCode { exit_ok = 0, exit_not_ok = 1 };

struct Arguments {
  int size = 4096;
  std::string grid;
  int block = 256;
  std::string method = "lu";
  std::string precision = "automatic";
  std::string accuracy = "backward";
  bool no_fallback = false;
  int threads = 1;
  bool compare = false;
  bool json = false;
};

void declare_arguments(CLI::App& app, Arguments& arguments) {
  constexpr int most = 100'000'000;
  std::vector<std::string> precisions(hone::detail::precisions.size());
  std::ranges::transform(hone::detail::precisions, precisions.begin(),
                         &hone::detail::PrecisionTraits::name);
  app.add_option("--size", arguments.size, "The order of A")
      ->check(CLI::Range(1, most))
      ->capture_default_str();
  app.add_option("--grid", arguments.grid,
                 "Process rows x columns, such as 2x3; the default is nearly square");
  app.add_option("--block", arguments.block, "The block size")
      ->check(CLI::Range(1, most))
      ->capture_default_str();
  app.add_option("--method", arguments.method, "For cholesky, A is made positive definite")
      ->check(CLI::IsMember({"lu", "cholesky", "qr"}));
  app.add_option("--precision", arguments.precision, "The first precision to factor in")
      ->check(CLI::IsMember(precisions));
  app.add_option("--accuracy", arguments.accuracy, "full takes x to its last digit")
      ->check(CLI::IsMember({"backward", "full"}));
  app.add_flag("--no-fallback", arguments.no_fallback, "Never factor again in a higher precision");
  app.add_option("--threads", arguments.threads, "For each rank")
      ->check(CLI::Range(1, 4096))
      ->capture_default_str();
  app.add_flag("--compare", arguments.compare, "Also time the solve with ScaLAPACK's FP64 factors");
  app.add_flag("--json", arguments.json, "Print one JSON object instead of the report");
  app.footer(
      "Exit code: 0 if the status is ok, 1 for any other, 2 for bad usage.\n\n"
      "Example:\n  mpirun -n 4 hone-mpi-solve --size 8192 --grid 2x2 --compare");
}

int process_rows(const std::string& grid, int ranks) {
  int rows = static_cast<int>(std::sqrt(ranks));
  while (ranks % rows != 0) {
    --rows;
  }
  int cols = ranks / rows;
  char rest = 0;
  if (!grid.empty() && (std::sscanf(grid.c_str(), "%6dx%6d%c", &rows, &cols, &rest) != 2 ||
                        rows < 1 || hone::Index{rows} * cols != ranks)) {
    throw std::invalid_argument("--grid " + grid +
                                " must be PxQ, with P times Q the number of ranks, which is " +
                                std::to_string(ranks));
  }
  return rows;
}

double largest_of_ranks(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

TimedSolve timed_solve(const Arguments& arguments, LocalMatrix<double>& a, LocalMatrix<double>& b,
                       LocalMatrix<double>& x, const hone::Options& options) {
  auto* solver = hone::mpi::solve<double, double, double>;
  if (arguments.method != "lu") {
    solver = arguments.method == "qr" ? hone::mpi::least_squares<double, double, double>
                                      : hone::mpi::solve_spd<double, double, double>;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  const hone::Report report =
      solver(a.matrix(), b.matrix(), x.matrix(), options, arguments.threads);
  return {report, largest_of_ranks(MPI_Wtime() - start)};
}

ExitCode run(const Arguments& arguments) {
  const MpiWorld world;
  const int rows = process_rows(arguments.grid, world.size);
  const ProcessGrid grid(rows, world.size / rows);
  const int n = arguments.size;
  const UniformSystem system{n, arguments.method == "cholesky"};
  LocalMatrix<double> a(grid, n, n, {arguments.block},
                        [&](int i, int j) { return system.a(i, j); });
  LocalMatrix<double> b(grid, n, 1, {arguments.block},
                        [&](int i, int /*j*/) { return system.b(i); });
  LocalMatrix<double> x = b;

  hone::Options options{
      hone::parse_precision(arguments.precision).value(), !arguments.no_fallback,
      arguments.accuracy == "full" ? hone::Accuracy::full : hone::Accuracy::backward};
  Summary summary{n, n, arguments.threads, timed_solve(arguments, a, b, x, options)};
  double error = 0;
  for (const double value : x.values) {
    // fmin turns NaN into infinity.
    error = std::max(error, std::fmin(std::abs(value - 1), hone::detail::infinity));
  }
  summary.error = largest_of_ranks(error);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  summary.ranks = {grid.rows, grid.cols,
                   largest_of_ranks(1024 * static_cast<double>(usage.ru_maxrss))};
  if (arguments.compare) {
    options.precision = hone::Precision::fp64;
    summary.fp64 = timed_solve(arguments, a, b, x, options);
  }
  if (world.rank == 0) {
    std::cout << (arguments.json ? as_json(summary) : as_text(summary)) << std::flush;
  }
  return summary.solve.report.ok() ? exit_ok : exit_not_ok;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program("hone-mpi-solve",
                     "Solves a random system on a process grid. Start it with mpirun.", argc, argv,
                     declare_arguments, run);
}
