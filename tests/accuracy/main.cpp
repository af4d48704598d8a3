// hone-accuracy: holds hone's reports against extended-precision references, beside LAPACK.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>

#include "../../examples/files/input_file.hpp"
#include "../../examples/program.hpp"
#include "families.hpp"
#include "tally.hpp"

namespace {

namespace fs = std::filesystem;

enum ExitCode { exit_passed = 0, exit_failed = 1 };

struct Arguments {
  std::optional<std::string> folder;
  Index systems = 1200;
  Index first = 0;
  std::uint64_t seed = 1;
  std::optional<Index> largest;
  std::optional<std::string> json_path;
  double tolerance = 0;
  Index smallest = 1;
  Index more_rows = 0;
  FamilyRange families{0, family_count()};
};

constexpr Index largest_generated = 256;
constexpr Index largest_read = 1500;

void declare_arguments(CLI::App& app, Arguments& arguments) {
  constexpr Index most = Index{1} << 40;
  app.add_option("folder", arguments.folder, "Matrices to try, instead of the standard families")
      ->check(CLI::ExistingDirectory);
  app.add_option("--systems", arguments.systems, "How many systems to generate")
      ->check(CLI::Range(Index{1}, most))
      ->capture_default_str();
  app.add_option("--smallest", arguments.smallest, "The smallest order to generate")
      ->check(CLI::Range(1, 100000))
      ->capture_default_str();
  app.add_option("--more-rows", arguments.more_rows, "Generates only fits, longer by this much")
      ->check(CLI::Range(1, 1000000));
  app.add_option("--first", arguments.first, "The number of the first, to repeat a fault")
      ->check(CLI::Range(Index{0}, most));
  app.add_option("--families", arguments.families, "The first to draw from, and one past the last");
  app.add_option("--seed", arguments.seed, "Of the generated systems")->capture_default_str();
  app.add_option("--largest", arguments.largest, "The largest order: 256 to generate, 1500 to read")
      ->check(CLI::Range(1, 100000));
  app.add_option("--json", arguments.json_path, "Also write the results to this file");
  app.add_option("--tolerance", arguments.tolerance,
                 "Loosens hone but not the checks, to see them fail")
      ->check(CLI::Range(0.0, 0.5));
  app.footer(
      "Exit code: 0 if every promise held, 1 if not, 2 for bad usage.\n\n"
      "Example:\n  hone-accuracy --systems 200 --largest 100");
}

/// Eleven is prime to the cycle of families, methods and scalars, so each meets every rung.
hone::Precision first_rung_for(Index number) {
  using enum hone::Precision;
  constexpr std::array rungs{int16,  bf16, fp16, tf32,  fp21, bf16x3,
                             fp16x3, fp32, fp64, int16, fp16};
  return rungs[number % rungs.size()];
}

void show_progress(const std::string& text) {
  if (isatty(STDERR_FILENO) != 0) {
    std::cerr << "\r\033[K" << text << std::flush;
  }
}

void run_generated(const Arguments& arguments, Tally& tally) {
  const Index largest = std::max(arguments.largest.value_or(largest_generated), arguments.smallest);
  for (Index done = 0; done < arguments.systems; ++done) {
    const Index number = arguments.first + done;
    show_progress(hone::detail::concatenate(done, " of ", arguments.systems));
    const System system = generate(arguments.seed, number, arguments.smallest, largest,
                                   arguments.families, arguments.more_rows);
    tally.add(system, judge(system, first_rung_for(number), arguments.tolerance));
  }
}

System read_system(const fs::path& path, Index largest) {
  const FileMatrix file = read_matrix(path.string());
  const Index order = std::min(file.rows, file.cols);
  if (order == 0 || order > largest) {
    throw FileError(path.string(), order == 0 ? "it is empty" : "it is larger than --largest");
  }
  System system{path.string(), path.filename().string(),
                file.rows == file.cols ? Method::lu : Method::qr,
                scalar_kinds[file.is_complex ? 1 : 0]};
  system.a =
      MatrixXcd::NullaryExpr(file.rows, file.cols, [&](Index i, Index j) { return file.at(i, j); });
  system.b = right_hand_sides_for(system);
  if (!system.a.allFinite() || !system.b.allFinite()) {
    throw FileError(path.string(), "it is not finite");
  }
  return system;
}

/// Whether it is Hermitian, and every pivot of LDLᴴ is clearly positive.
bool is_definite(MatrixXcd a) {
  constexpr double least_share = 1e-12;
  if (a.rows() != a.cols() || a != a.adjoint()) {
    return false;
  }
  const Eigen::VectorXd diagonal = a.diagonal().real();
  for (Index k = 0; k < a.rows(); ++k) {
    if (!(a(k, k).real() > least_share * std::abs(diagonal(k)))) {
      return false;
    }
    for (Index j = k + 1; j < a.rows(); ++j) {
      a.col(j).tail(a.rows() - j) -=
          std::conj(a(j, k)) / a(k, k).real() * a.col(k).tail(a.rows() - j);
    }
  }
  return true;
}

void run_folder(const Arguments& arguments, Tally& tally) {
  std::vector<fs::path> paths(fs::directory_iterator(*arguments.folder), {});
  std::ranges::sort(paths);
  bool any = false;
  for (const fs::path& path : paths) {
    show_progress(path.string());
    try {
      System system = read_system(path, arguments.largest.value_or(largest_read));
      system.method = is_definite(system.a) ? Method::cholesky : system.method;
      tally.add(system, judge(system, hone::Precision::int16, arguments.tolerance));
      any = true;
    } catch (const FileError& error) {
      show_progress("");
      std::cerr << "Skipped " << error.what() << '\n';
    }
  }
  if (!any) {
    throw FileError(*arguments.folder, "it holds no matrix that could be tried");
  }
}

ExitCode run(const Arguments& arguments) {
  if (arguments.json_path && !std::ofstream(*arguments.json_path, std::ios::app)) {
    throw FileError(*arguments.json_path, "cannot write");
  }
  Tally tally;
  arguments.folder ? run_folder(arguments, tally) : run_generated(arguments, tally);
  show_progress("");
  std::cout << tally.table();
  if (arguments.json_path && !(std::ofstream(*arguments.json_path) << tally.json() << std::flush)) {
    throw FileError(*arguments.json_path, "cannot write");
  }
  return tally.passed() ? exit_passed : exit_failed;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program("hone-accuracy", "Checks that hone never calls a wrong answer right.", argc,
                     argv, declare_arguments, run);
}
