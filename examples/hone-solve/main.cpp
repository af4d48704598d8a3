// hone-solve: try hone on a matrix from a file.

#include <CLI/CLI.hpp>
#include <chrono>
#include <complex>
#include <hone/cpu/cpu.hpp>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../files/input_file.hpp"
#include "../program.hpp"
#include "../table_flags.hpp"
#include "files.hpp"
#include "methods.hpp"
#include "problem.hpp"
#include "progress_bar.hpp"
#include "summary.hpp"

namespace {

using hone::Method;

enum ExitCode { exit_ok = 0, exit_not_ok = 1 };

struct Arguments {
  std::string a_path;
  std::optional<std::string> b_path;
  std::optional<std::string> out_path;
  std::string method = "auto";
  std::string precision = "automatic";
  std::string accuracy = "backward";
  std::string device = "cpu";
  TableFlags table;
  std::string model;
  bool no_fallback = false;
  int threads = 0;
  bool compare = false;
  bool json = false;
};

void declare_arguments(CLI::App& app, Arguments& arguments) {
  constexpr int most_threads = 4096;
  const std::vector<std::string> precisions{"automatic", "int16",  "bf16",   "fp16", "tf32",
                                            "fp21",      "bf16x3", "fp16x3", "fp32", "fp64"};
  app.add_option("A", arguments.a_path,
                 "A real or complex matrix: Matrix Market, .npy or a CSV, TSV or whitespace table, "
                 "gzipped or not")
      ->required();
  app.add_option("B", arguments.b_path, "Right-hand sides. Without them, solves for a known x");
  app.add_option("--method", arguments.method,
                 "auto takes QR unless A is square, then Cholesky if it may be definite, then LU")
      ->check(CLI::IsMember({"auto", "lu", "cholesky", "qr"}));
  app.add_option("--precision", arguments.precision, "The first precision to factor in")
      ->check(CLI::IsMember(precisions));
  app.add_option("--accuracy", arguments.accuracy,
                 "full takes x to its last digit, and bounds its error")
      ->check(CLI::IsMember({"backward", "full"}));
  app.add_option("--device", arguments.device, "Where to solve")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--model", arguments.model, "Multiply as this card's Tensor Cores do, slowly")
      ->check(CLI::IsMember({"v100", "a100", "ada", "h100", "b200"}));
  app.add_flag("--no-fallback", arguments.no_fallback, "Never factor again in a higher precision");
  app.add_option("--threads", arguments.threads, "The default is every core, or OMP_NUM_THREADS")
      ->check(CLI::Range(1, most_threads));
  app.add_option("--out", arguments.out_path, "Write X to this .mtx or .npy file");
  app.add_flag("--compare", arguments.compare, "Also time the solve with FP64 factors");
  app.add_flag("--json", arguments.json, "Print one JSON object instead of the report");
  arguments.table.declare(app);
  app.footer(
      "Exit code: 0 if the status is ok, 1 for any other, 2 for bad usage or a bad file.\n\n"
      "Example:\n  hone-solve A.mtx b.csv --out x.npy --compare");
}

/// The method to try first.
Method choose_method(const Arguments& arguments, const FileMatrix& a) {
  const bool automatic = arguments.method == "auto";
  if (arguments.method == "qr" || (automatic && a.rows != a.cols)) {
    return Method::qr;
  }
  if (a.rows != a.cols) {
    throw FileError(arguments.a_path, "A must be square for --method ", arguments.method,
                    ", but is ", a.rows, " x ", a.cols);
  }
  if (arguments.method == "cholesky") {
    // Cholesky reads one triangle, so it would quietly solve another system.
    if (const auto element = find_asymmetry(a)) {
      throw FileError(arguments.a_path,
                      "A must be symmetric or Hermitian for --method cholesky, but element ",
                      *element, " differs from its mirror");
    }
    return Method::cholesky;
  }
  return automatic && has_positive_diagonal(a) && !find_asymmetry(a) ? Method::cholesky
                                                                     : Method::lu;
}

TimedSolve timed_solve(Method method, const Problem& problem, FileMatrix& x, hone::Options options,
                       const Machine& machine) {
  ProgressBar bar;
  options.progress = [&bar](const hone::Progress& progress) {
    bar.show(progress);
    return true;
  };
  const auto solve = [&]<class T>(T /*scalar*/) {
    return run_method(method, problem.a.view<T>(), problem.b.view<T>(), x.view<T>(), options,
                      machine);
  };
  const auto start = std::chrono::steady_clock::now();
  hone::Report report = x.is_complex ? solve(std::complex<double>{}) : solve(0.0);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {std::move(report), elapsed.count()};
}

hone::Accuracy accuracy_of(const Arguments& arguments) {
  return arguments.accuracy == "full" ? hone::Accuracy::full : hone::Accuracy::backward;
}

/// A Cholesky that was only a guess gives way to LU. The time and the attempts are those of both.
TimedSolve solve_as_asked(const Arguments& arguments, Method& method, const Problem& problem,
                          FileMatrix& x) {
  const hone::Options options{.precision = hone::parse_precision(arguments.precision).value(),
                              .fallback = !arguments.no_fallback,
                              .accuracy = accuracy_of(arguments)};
  const Machine machine{arguments.threads, hone::parse_gpu(arguments.model),
                        arguments.device == "cuda"};
  TimedSolve first = timed_solve(method, problem, x, options, machine);
  if (method != Method::cholesky || arguments.method != "auto" || first.report.ok()) {
    return first;
  }
  method = Method::lu;
  TimedSolve second = timed_solve(method, problem, x, options, machine);
  std::vector<hone::Attempt>& attempts = second.report.attempts;
  attempts.insert(attempts.begin(), first.report.attempts.begin(), first.report.attempts.end());
  second.seconds += first.seconds;
  return second;
}

/// A solve that gave no x must not replace a file that may hold a good one.
void write_solution(const std::string& path, const FileMatrix& x, hone::Status status) {
  if (status == hone::Status::singular || status == hone::Status::not_positive_definite ||
      status == hone::Status::non_finite) {
    std::cerr << "hone-solve: " << path << " was not written, since there is no solution\n";
  } else {
    write_matrix(path, x);
  }
}

ExitCode run(const Arguments& arguments) {
  const int threads = hone::Cpu(arguments.threads).threads();
  if (arguments.device == "cuda") {
    if (!arguments.model.empty()) {
      throw std::invalid_argument(
          "--model imitates a card on the CPU, so it cannot go with --device cuda");
    }
    start_gpu();
  }
  if (arguments.out_path) {
    check_output_path(*arguments.out_path, {arguments.a_path, arguments.b_path.value_or("")});
  }
  const Problem problem =
      read_problem(arguments.a_path, arguments.b_path, arguments.table.options());
  Method method = choose_method(arguments, problem.a);
  FileMatrix x{problem.a.cols, problem.b.cols, problem.b.layout, problem.b.is_vector,
               problem.b.is_complex};
  x.reserve("the solution", largest_matrix_bytes());
  x.values.resize(x.value_count());

  Summary summary{problem.a.rows, problem.a.cols, threads,
                  solve_as_asked(arguments, method, problem, x)};
  if (problem.known_x && summary.solve.report.status != hone::Status::rank_deficient) {
    summary.error = relative_error(x, *problem.known_x);
  }
  if (arguments.out_path) {
    write_solution(*arguments.out_path, x, summary.solve.report.status);
  }
  if (arguments.compare) {
    summary.fp64 =
        timed_solve(method, problem, x,
                    {.precision = hone::Precision::fp64, .accuracy = accuracy_of(arguments)},
                    {.threads = threads, .cuda = arguments.device == "cuda"});
  }
  std::cout << (arguments.json ? as_json(summary) : as_text(summary));
  return summary.solve.report.ok() ? exit_ok : exit_not_ok;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program("hone-solve",
                     "Solves A X = B with low-precision factors, refined to FP64 accuracy.", argc,
                     argv, declare_arguments, run);
}
