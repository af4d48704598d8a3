// One timed solve by each library.
//
// hone's time is the whole public call. The peers are spared their copy of A and their workspace,
// which are ready before the clock starts.
#pragma once

#include <algorithm>
#include <hone/hone.hpp>
#include <optional>
#include <string>
#include <vector>

#include "eigen_peer.hpp"
#include "harness.hpp"
#include "lapack.hpp"

/// A solution, and how it was reached.
template <class T>
struct Result {
  Eigen::MatrixX<T> x;
  std::string remark;
};

/// A small system is repeated, to last long enough for the clock.
inline int calls_for(Eigen::Index n) {
  constexpr Eigen::Index large = 512;
  return static_cast<int>(std::max<Eigen::Index>(1, large * large / (n * n)));
}

template <hone::Method M, class T = double>
struct RunHone {
  hone::Options options{};
  int threads = 0;
  /// Time the second of two calls. A virtual machine may hand freed memory back to its host within
  /// seconds, and then the first call pays for getting it again.
  bool warm = false;

  Result<T> operator()(benchmark::State& state, const System<T>& system) const {
    hone::Solution<Eigen::MatrixX<T>> solution;
    const auto solve = [&] {
      if constexpr (M == hone::Method::lu) {
        solution = hone::solve(system.a, system.b, options, hone::Cpu(threads));
      } else if constexpr (M == hone::Method::cholesky) {
        solution = hone::solve_spd(system.a, system.b, options, hone::Cpu(threads));
      } else {
        solution = hone::least_squares(system.a, system.b, options, hone::Cpu(threads));
      }
    };
    if (warm) {
      solve();
    }
    time_call(state, solve, calls_for(system.a.rows()));
    const hone::Report& report = solution.report;
    return {
        solution.x,
        hone::detail::concatenate(
            report.status, " from ",
            report.sparse_elements > 0 ? "a sparse inverse" : to_string(report.precision),
            report.precision != hone::Precision::fp64 && report.attempts.back().fp64_share > 0
                ? " after an fp64 head"
                : "",
            report.check == hone::Check::sampled ? ", sampled, " : ", ", report.steps, " steps")};
  }
};

/// What a LAPACK routine overwrites or needs, with every page touched.
template <class T>
struct Call {
  explicit Call(const System<T>& system) : a(system.a), x(system.b) {}

  Result<T> result() const { return {x.topRows(n), info == 0 ? "" : "failed"}; }

  Eigen::MatrixX<T> a;
  Eigen::MatrixX<T> x;
  int n = static_cast<int>(a.cols());
  int columns = static_cast<int>(x.cols());
  std::vector<int> pivots = std::vector<int>(n);
  int info = 0;
};

template <class T>
struct MixedCall : Call<T> {
  using Call<T>::Call;

  Result<T> result() const {
    if (this->info != 0) {
      return Call<T>::result();
    }
    return {this->x, steps < 0 ? "fell back to fp64" : "fp32, " + std::to_string(steps) + " steps"};
  }

  std::vector<T> work = std::vector<T>(this->x.size());
  std::vector<double> real_work = std::vector<double>(this->n);
  std::vector<hone::detail::SingleOf<T>> single = decltype(single)(this->a.size() + this->x.size());
  int steps = 0;
};

template <class T, auto Routine>
Result<T> run_gesv(benchmark::State& state, const System<T>& system) {
  const int count = calls_for(system.a.rows());
  std::vector<Call<T>> calls;
  while (std::ssize(calls) < count) {
    calls.emplace_back(system);
  }
  auto next = calls.begin();
  const auto solve = [&] {
    Call<T>& c = *next++;
    Routine(&c.n, &c.columns, c.a.data(), &c.n, c.pivots.data(), c.x.data(), &c.n, &c.info);
  };
  time_call(state, solve, count);
  return calls.back().result();
}

/// For a system that it finds no need to equilibrate, and so leaves as it is.
inline Result<double> run_dgesvx(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  Eigen::MatrixXd factors = system.a;
  Eigen::MatrixXd b = system.b;
  Eigen::MatrixXd scales = Eigen::MatrixXd::Zero(c.n, 2);
  Eigen::MatrixXd errors = Eigen::MatrixXd::Zero(c.columns, 2);
  std::vector<double> work(4 * c.n);
  std::vector<int> integer_work(c.n);
  char scaled = 'N';
  double reciprocal_condition = 0;
  const auto solve = [&] {
    dgesvx_("E", "N", &c.n, &c.columns, c.a.data(), &c.n, factors.data(), &c.n, c.pivots.data(),
            &scaled, &scales(0, 0), &scales(0, 1), b.data(), &c.n, c.x.data(), &c.n,
            &reciprocal_condition, &errors(0, 0), &errors(0, 1), work.data(), integer_work.data(),
            &c.info, 1, 1, 1);
  };
  time_call(state, solve, calls_for(c.n));
  return c.result();
}

inline Result<double> run_dsgesv(benchmark::State& state, const System<double>& system) {
  MixedCall<double> c(system);
  time_call(state, [&] {
    dsgesv_(&c.n, &c.columns, c.a.data(), &c.n, c.pivots.data(), system.b.data(), &c.n, c.x.data(),
            &c.n, c.work.data(), c.single.data(), &c.steps, &c.info);
  });
  return c.result();
}

inline Result<std::complex<double>> run_zcgesv(benchmark::State& state,
                                               const System<std::complex<double>>& system) {
  MixedCall<std::complex<double>> c(system);
  time_call(state, [&] {
    zcgesv_(&c.n, &c.columns, c.a.data(), &c.n, c.pivots.data(), system.b.data(), &c.n, c.x.data(),
            &c.n, c.work.data(), c.single.data(), c.real_work.data(), &c.steps, &c.info);
  });
  return c.result();
}

inline Result<double> run_dposv(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  time_call(state,
            [&] { dposv_("L", &c.n, &c.columns, c.a.data(), &c.n, c.x.data(), &c.n, &c.info, 1); });
  return c.result();
}

inline Result<double> run_dsposv(benchmark::State& state, const System<double>& system) {
  MixedCall<double> c(system);
  time_call(state, [&] {
    dsposv_("L", &c.n, &c.columns, c.a.data(), &c.n, system.b.data(), &c.n, c.x.data(), &c.n,
            c.work.data(), c.single.data(), &c.steps, &c.info, 1);
  });
  return c.result();
}

inline Result<double> run_dgels(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  const auto m = static_cast<int>(c.a.rows());
  const auto dgels = [&](double* work, int size) {
    dgels_("N", &m, &c.n, &c.columns, c.a.data(), &m, c.x.data(), &m, work, &size, &c.info, 1);
  };
  double best_size = 0;
  dgels(&best_size, -1);
  std::vector<double> work(static_cast<std::size_t>(best_size));
  time_call(state, [&] { dgels(work.data(), static_cast<int>(work.size())); });
  return c.result();
}

/// For one right-hand side.
inline Result<double> run_eigen(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  time_call(state, [&] { eigen_solve(c.n, c.a.data(), system.b.data(), c.x.data()); });
  return {c.x, "-O3 -march=native"};
}
