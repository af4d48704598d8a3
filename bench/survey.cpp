// Measures hone against itself, as CSV: the data for two of the manual's plots, the growth of
// time and memory with the order, and the parallelism of a solve.

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <hone/hone.hpp>
#include <iostream>
#include <string_view>

#include "critical_path.hpp"
#include "systems.hpp"

namespace {

using hone::Precision;

/// The median of three, or infinity unless the status is ok.
double seconds_to_solve(const System<double>& system, const hone::Options& options,
                        hone::Method method = hone::Method::lu) {
  std::array<double, 3> times{};
  for (double& seconds : times) {
    const auto start = std::chrono::steady_clock::now();
    const auto solution = method == hone::Method::lu ? hone::solve(system.a, system.b, options)
                                                     : hone::solve_spd(system.a, system.b, options);
    if (!solution.report.ok()) {
      return std::numeric_limits<double>::infinity();
    }
    seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[1];
}

void print_histories() {
  const System<double> system = uniform_system(4096);
  std::cout << "precision,step,error\n";
  for (const Precision precision : {Precision::bf16, Precision::fp16, Precision::int16,
                                    Precision::fp21, Precision::bf16x3, Precision::fp32}) {
    const hone::Report report =
        hone::solve(system.a, system.b, {.precision = precision, .fallback = false}).report;
    int step = 0;
    for (const double error : report.attempts.front().history) {
      std::cout << precision << ',' << step++ << ',' << error << '\n';
    }
  }
}

void print_map() {
  // By then a rung has long lost to the next.
  constexpr int most_steps = 40;
  std::cout << "n,condition,precision,seconds\n";
  for (const int n : {64, 128, 256, 512, 1024, 2048, 4096}) {
    for (const double condition : {1e1, 1e2, 1e3, 1e4, 1e6, 1e8, 1e10}) {
      const System<double> system = geometric_system(n, condition);
      for (const Precision precision : {Precision::int16, Precision::fp32, Precision::fp64}) {
        std::cout << n << ',' << condition << ',' << precision << ','
                  << seconds_to_solve(
                         system,
                         {.precision = precision, .fallback = false, .max_steps = most_steps})
                  << '\n';
      }
    }
  }
}

/// Of the whole process, A included, over n².
double peak_bytes_for_each_element(int n) {
  constexpr double bytes_per_unit = 1024;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return bytes_per_unit * static_cast<double>(usage.ru_maxrss) / n / n;
}

void print_growth() {
  std::cout << "n,seconds,picoseconds / n^3,bytes / n^2\n";
  for (const int n : {1600, 3200, 6400, 16000}) {
    const double seconds = seconds_to_solve(uniform_system(n), {});
    std::cout << n << ',' << seconds << ',' << 1e12 * seconds / n / n / n << ','
              << peak_bytes_for_each_element(n) << '\n';
  }
}

void print_sparse_growth() {
  std::cout << "n,seconds,nanoseconds / n^2,bytes / n^2\n";
  for (const int n : {4096, 8192, 16384, 32768}) {
    const double seconds =
        seconds_to_solve(matern_system(random_points(2, n), 1, 1e-5), {}, hone::Method::cholesky);
    std::cout << n << ',' << seconds << ',' << 1e9 * seconds / n / n << ','
              << peak_bytes_for_each_element(n) << '\n';
  }
}

template <class Solve>
void print_critical_path(std::string_view method, const System<double>& system,
                         const Solve& solve) {
  // No stage has many more tasks than there are threads, so this bounds the ratio too.
  constexpr int threads = 256;
  hone::Report report;
  const auto [work, path] = time_tasks([&] { report = solve(system, hone::Cpu(threads)).report; });
  std::cout << method << ',' << system.a.rows() << ',' << report.status << ',' << report.precision
            << ',' << report.steps << ',' << work << ',' << path << ',' << work / path << '\n';
}

void print_parallelism() {
  constexpr int n = 16384;
  std::cout << "method,n,status,precision,steps,work,critical path,ratio\n";
  print_critical_path("lu", uniform_system(n), [](const auto& system, hone::Cpu cpu) {
    return hone::solve(system.a, system.b, {}, cpu);
  });
  print_critical_path("cholesky", definite_system(n), [](const auto& system, hone::Cpu cpu) {
    return hone::solve_spd(system.a, system.b, {}, cpu);
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view subject = argc == 2 ? argv[1] : "";
  if (subject == "histories") {
    print_histories();
  } else if (subject == "map") {
    print_map();
  } else if (subject == "growth") {
    print_growth();
  } else if (subject == "sparse-growth") {
    print_sparse_growth();
  } else if (subject == "parallelism") {
    print_parallelism();
  } else {
    std::cerr << "Usage: hone-survey histories|map|growth|sparse-growth|parallelism\n";
    return 2;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
