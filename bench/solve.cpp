// hone's solvers beside LAPACK and Eigen, on one system for each case.
//
// hone's time is the whole public call. The peers are spared their copy of A and their workspace,
// which are ready before the clock starts.

#include <complex>
#include <hone/hone.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "eigen_peer.hpp"
#include "harness.hpp"
#include "lapack.hpp"

namespace {

using Complex = std::complex<double>;

constexpr int one_column = 1;

template <class T>
struct System {
  Eigen::MatrixX<T> a;
  Eigen::VectorX<T> b;
};

System<double> uniform_system(int n) {
  return {uniform_matrix<double>(n, n, 1), uniform_matrix<double>(n, 1, 2)};
}

System<Complex> complex_system(int n) {
  const Complex i(0, 1);
  return {uniform_matrix<double>(n, n, 1) + i * uniform_matrix<double>(n, n, 3),
          uniform_matrix<double>(n, 1, 2) + i * uniform_matrix<double>(n, 1, 4)};
}

/// By Wigner's law the eigenvalues fill an interval, which the diagonal moves to give κ near 100.
System<double> definite_system(int n) {
  System<double> system = uniform_system(n);
  system.a = Eigen::MatrixXd(system.a.selfadjointView<Eigen::Lower>());
  system.a.diagonal().array() += 1.02 * 2 * std::sqrt(n / 3.0);
  return system;
}

System<double> gaussian_system(int m, int n) {
  std::mt19937_64 generator(1);
  std::normal_distribution<double> normal;
  const auto draw = [&] { return normal(generator); };
  return {Eigen::MatrixXd::NullaryExpr(m, n, draw), Eigen::VectorXd::NullaryExpr(m, draw)};
}

/// In extended precision, and the same for every contender: ‖r‖∞ / (‖A‖∞ ‖x‖∞), or for least
/// squares ‖Aᴴr‖₂ / (‖r‖₂ · the largest norm of a column).
template <class T>
double backward_error(const System<T>& system, const Eigen::VectorX<T>& x) {
  using Extended =
      std::conditional_t<std::is_same_v<T, double>, long double, std::complex<long double>>;
  Eigen::VectorX<Extended> residual = system.b.template cast<Extended>();
  Eigen::VectorXd row_sums = Eigen::VectorXd::Zero(residual.size());
  for (Eigen::Index j = 0; j < x.size(); ++j) {
    residual -= system.a.col(j).template cast<Extended>() * static_cast<Extended>(x(j));
    row_sums += system.a.col(j).cwiseAbs2().cwiseSqrt();
  }
  if (system.a.rows() == system.a.cols()) {
    const auto largest =
        static_cast<double>(residual.cwiseAbs().template maxCoeff<Eigen::PropagateNaN>());
    return largest / (row_sums.maxCoeff() * x.cwiseAbs().maxCoeff());
  }
  long double squares = 0;
  for (Eigen::Index j = 0; j < x.size(); ++j) {
    squares += std::norm(system.a.col(j).template cast<Extended>().dot(residual));
  }
  return static_cast<double>(std::sqrt(squares) / residual.norm()) /
         system.a.colwise().norm().maxCoeff();
}

/// What a contender returns: its solution, and how it got there.
template <class T>
struct Result {
  Eigen::VectorX<T> x;
  std::string remark;
};

std::string lapack_remark(int info, std::optional<int> steps = {}) {
  if (info != 0 || !steps) {
    return info == 0 ? "" : "failed";
  }
  return *steps < 0 ? "fell back to fp64" : "fp32, " + std::to_string(*steps) + " steps";
}

template <hone::Method M, class T, hone::Accuracy Wanted = hone::Accuracy::backward>
Result<T> run_hone(benchmark::State& state, const System<T>& system) {
  hone::Solution<Eigen::VectorX<T>> solution;
  time_call(state, [&] {
    if constexpr (M == hone::Method::lu) {
      solution = hone::solve(system.a, system.b, {.accuracy = Wanted});
    } else if constexpr (M == hone::Method::cholesky) {
      solution = hone::solve_spd(system.a, system.b);
    } else {
      solution = hone::least_squares(system.a, system.b);
    }
  });
  const hone::Report& report = solution.report;
  return {solution.x, hone::detail::concatenate(report.status, " from ", report.precision, ", ",
                                                report.steps, " steps")};
}

/// What a LAPACK routine overwrites or needs, with every page touched.
template <class T>
struct Call {
  explicit Call(const System<T>& system) : a(system.a), x(system.b) {}

  Eigen::MatrixX<T> a;
  Eigen::VectorX<T> x;
  int n = static_cast<int>(a.cols());
  std::vector<int> pivots = std::vector<int>(n);
  int info = 0;
};

template <class T>
struct MixedCall : Call<T> {
  using Call<T>::Call;

  std::vector<T> work = std::vector<T>(this->n);
  std::vector<double> real_work = std::vector<double>(this->n);
  std::vector<hone::detail::SingleOf<T>> single = decltype(single)(this->a.size() + this->n);
  int steps = 0;
};

template <class T, auto Routine>
Result<T> run_gesv(benchmark::State& state, const System<T>& system) {
  Call<T> c(system);
  time_call(state, [&] {
    Routine(&c.n, &one_column, c.a.data(), &c.n, c.pivots.data(), c.x.data(), &c.n, &c.info);
  });
  return {c.x, lapack_remark(c.info)};
}

Result<double> run_dsgesv(benchmark::State& state, const System<double>& system) {
  MixedCall<double> c(system);
  time_call(state, [&] {
    dsgesv_(&c.n, &one_column, c.a.data(), &c.n, c.pivots.data(), system.b.data(), &c.n, c.x.data(),
            &c.n, c.work.data(), c.single.data(), &c.steps, &c.info);
  });
  return {c.x, lapack_remark(c.info, c.steps)};
}

Result<Complex> run_zcgesv(benchmark::State& state, const System<Complex>& system) {
  MixedCall<Complex> c(system);
  time_call(state, [&] {
    zcgesv_(&c.n, &one_column, c.a.data(), &c.n, c.pivots.data(), system.b.data(), &c.n, c.x.data(),
            &c.n, c.work.data(), c.single.data(), c.real_work.data(), &c.steps, &c.info);
  });
  return {c.x, lapack_remark(c.info, c.steps)};
}

Result<double> run_dposv(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  time_call(state, [&] {
    dposv_("L", &c.n, &one_column, c.a.data(), &c.n, c.x.data(), &c.n, &c.info, 1);
  });
  return {c.x, lapack_remark(c.info)};
}

Result<double> run_dsposv(benchmark::State& state, const System<double>& system) {
  MixedCall<double> c(system);
  time_call(state, [&] {
    dsposv_("L", &c.n, &one_column, c.a.data(), &c.n, system.b.data(), &c.n, c.x.data(), &c.n,
            c.work.data(), c.single.data(), &c.steps, &c.info, 1);
  });
  return {c.x, lapack_remark(c.info, c.steps)};
}

Result<double> run_dgels(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  const auto m = static_cast<int>(c.a.rows());
  const auto dgels = [&](double* work, int size) {
    dgels_("N", &m, &c.n, &one_column, c.a.data(), &m, c.x.data(), &m, work, &size, &c.info, 1);
  };
  double best_size = 0;
  dgels(&best_size, -1);
  std::vector<double> work(static_cast<std::size_t>(best_size));
  time_call(state, [&] { dgels(work.data(), static_cast<int>(work.size())); });
  return {c.x.head(c.n), lapack_remark(c.info)};
}

Result<double> run_eigen(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  time_call(state, [&] { eigen_solve(c.n, c.a.data(), system.b.data(), c.x.data()); });
  return {c.x, "-O3 -march=native"};
}

template <class T>
using Contenders =
    std::vector<std::pair<std::string, Result<T> (*)(benchmark::State&, const System<T>&)>>;

/// The system is made when it is first needed.
template <class T, class Make>
void add_case(const std::string& name, Make make, const Contenders<T>& contenders) {
  const auto system = std::make_shared<std::optional<System<T>>>();
  for (const auto& contender : contenders) {
    add_contender(name + "/" + contender.first, [=](benchmark::State& state) {
      if (!*system) {
        *system = make();
      }
      const Result<T> result = contender.second(state, **system);
      state.counters["backward error"] = backward_error(**system, result.x);
      state.SetLabel(result.remark);
    });
  }
}

}  // namespace

void register_solve_benchmarks() {
  using hone::Method;
  for (const int n : {512, 1024, 2048, 4096, 8192}) {
    add_case<double>("solve n=" + std::to_string(n), [=] { return uniform_system(n); },
                     {{"hone", run_hone<Method::lu>},
                      {"dgesv", run_gesv<double, dgesv_>},
                      {"dsgesv", run_dsgesv},
                      {"Eigen", run_eigen},
                      {"hone full", run_hone<Method::lu, double, hone::Accuracy::full>}});
  }
  add_case<Complex>("complex n=4096", [] { return complex_system(4096); },
                    {{"hone", run_hone<Method::lu>},
                     {"zgesv", run_gesv<Complex, zgesv_>},
                     {"zcgesv", run_zcgesv}});
  add_case<double>(
      "spd n=8192", [] { return definite_system(8192); },
      {{"hone", run_hone<Method::cholesky>}, {"dposv", run_dposv}, {"dsposv", run_dsposv}});
  add_case<double>("lsq 16384x4096", [] { return gaussian_system(16384, 4096); },
                   {{"hone", run_hone<Method::qr>}, {"dgels", run_dgels}});
}
