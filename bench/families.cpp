// Races hone against dgesv and dposv on the accuracy suite's families, with one right-hand side.
// Usage: hone-families [ORDER]. The default, 512, is where hone's fixed costs weigh most.

#include "../tests/accuracy/families.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <hone/hone.hpp>
#include <string>
#include <thread>
#include <vector>

#include "lapack.hpp"

namespace {

constexpr std::array conditions{1e3, 1e8, 1e13};
constexpr int pairs = 5;

/// The second of two calls, so that the contender's own threads are awake and the other's asleep.
template <class Call>
double seconds_for(const Call& call) {
  constexpr std::chrono::milliseconds settling_time{120};
  std::this_thread::sleep_for(settling_time);
  call(0);
  const auto start = std::chrono::steady_clock::now();
  call(1);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double lapack_seconds(const std::vector<System>& systems) {
  std::array<std::vector<Eigen::MatrixXd>, 2> copies;
  for (auto& copy : copies) {
    for (const System& system : systems) {
      copy.emplace_back(system.a.rows(), system.a.cols() + 1) << system.a.real(), system.b.real();
    }
  }
  return seconds_for([&](int round) {
    for (Eigen::MatrixXd& a : copies[round]) {
      const auto n = static_cast<int>(a.rows());
      const int columns = 1;
      std::vector<int> pivots(n);
      int info = 0;
      if (systems[0].method == Method::lu) {
        dgesv_(&n, &columns, a.data(), &n, pivots.data(), &a(0, n), &n, &info);
      } else {
        dposv_("L", &n, &columns, a.data(), &n, &a(0, n), &n, &info, 1);
      }
    }
  });
}

/// Also describes what each solve tried.
double hone_seconds(const std::vector<System>& systems, std::string& remark) {
  std::vector<std::array<Eigen::MatrixXd, 2>> real;
  real.reserve(systems.size());
  for (const System& system : systems) {
    real.push_back({system.a.real(), system.b.real()});
  }
  return seconds_for([&](int /*round*/) {
    remark.clear();
    for (const auto& [a, b] : real) {
      const hone::Report report =
          systems[0].method == Method::lu ? hone::solve(a, b).report : hone::solve_spd(a, b).report;
      for (const hone::Attempt& attempt : report.attempts) {
        remark +=
            std::string(to_string(attempt.precision)) + ':' + std::to_string(attempt.steps) + ' ';
      }
      remark += "| ";
    }
  });
}

void race(std::size_t family, Method method, Index order) {
  std::vector<System> systems(conditions.size());
  for (std::size_t k = 0; k < conditions.size(); ++k) {
    systems[k] = generate_square(family, method, order, conditions[k]);
  }
  std::erase_if(systems, [&](const System& system) {
    return system.singular || system.a.rows() != system.a.cols() || system.a.rows() < order / 2;
  });
  if (systems.empty()) {
    return;
  }
  std::string remark;
  std::array<double, pairs> ratios{};
  for (double& ratio : ratios) {
    ratio = lapack_seconds(systems) / hone_seconds(systems, remark);
  }
  std::ranges::sort(ratios);
  std::printf("%-18s %-6s %5.2fx  %s\n", systems[0].family.c_str(),
              method == Method::lu ? "dgesv" : "dposv", ratios[pairs / 2], remark.c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  const Index order = argc > 1 ? std::max(std::stoi(argv[1]), 64) : 512;
  std::printf("%-18s %-6s %6s  %s\n", "family", "peer", "speed",
              "rungs and steps, at three condition numbers");
  for (std::size_t family = 0; family < family_count(); ++family) {
    race(family, Method::lu, order);
    race(family, Method::cholesky, order);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
