// Whole jobs beside LAPACK. Each remark has a result, by which the contenders can be compared.

#include <iomanip>
#include <memory>
#include <numbers>

#include "contenders.hpp"

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using hone::Precision;
using hone::detail::concatenate;

template <class Data>
struct Worker {
  std::string name;
  std::function<std::string(benchmark::State&, const Data&)> run;
};

/// The data are made when they are first needed.
template <class Data>
void add_job(const std::string& name, const std::function<Data()>& make,
             const std::vector<Worker<Data>>& workers) {
  const auto kept = std::make_shared<std::optional<Data>>();
  for (const Worker<Data>& worker : workers) {
    const auto run = [=](benchmark::State& state) {
      state.SetLabel(worker.run(state, *kept ? **kept : kept->emplace(make())));
    };
    add_contender(name + "/" + worker.name, run);
  }
}

/// K, a sample y of the process, and its covariances with the points to predict.
struct Process {
  MatrixXd k;
  VectorXd y;
  MatrixXd cross;
};

Process make_process() {
  constexpr int n = 4000;
  constexpr int unseen = 1000;
  const MatrixXd all = kernel_system(random_points(3, n + unseen), 1e-2).a;
  const MatrixXd k = all.topLeftCorner(n, n);
  return {k, hone::Cholesky(k).factors().multiply_lower(gaussian_system(n, 1).a),
          all.topRightCorner(n, unseen)};
}

struct Posterior {
  double likelihood = 0;
  VectorXd mean{};
  VectorXd explained{};
  VectorXd sample{};

  void set_mean(const Process& process, const VectorXd& weights, double log_determinant) {
    const double constant = static_cast<double>(weights.size()) * std::log(2 * std::numbers::pi);
    likelihood = -(process.y.dot(weights) + log_determinant + constant) / 2;
    mean = process.cross.transpose() * weights;
  }

  std::string remark() const {
    return concatenate(std::setprecision(11), "likelihood ", likelihood, ", sums ", mean.sum(), ' ',
                       explained.sum(), ' ', sample.sum());
  }
};

/// The whole job, or else the mean and the likelihood, to the options' tolerance.
struct ProcessByHone {
  bool whole;
  hone::Options options{};

  std::string operator()(benchmark::State& state, const Process& process) const {
    Posterior posterior;
    hone::LogDeterminant<double> determinant;
    time_call(state, [&] {
      hone::Cholesky k(hone::borrow(process.k), options);
      if (whole) {
        const auto factors = k.factors();
        posterior.explained = factors.solve_lower(process.cross).colwise().squaredNorm();
        posterior.sample = factors.multiply_lower(process.y);
      }
      determinant = k.log_determinant(options.determinant_tolerance);
      posterior.set_mean(process, k.solve(process.y).x, determinant.value);
    });
    return concatenate(posterior.remark(), ", ", determinant.precision, " within ",
                       determinant.error / 2);
  }
};

template <bool Whole>
std::string process_by_lapack(benchmark::State& state, const Process& process) {
  Call<double> c({process.k, process.y});
  MatrixXd cross = process.cross;
  Posterior posterior;
  time_call(state, [&] {
    dposv_("L", &c.n, &c.columns, c.a.data(), &c.n, c.x.data(), &c.n, &c.info, 1);
    posterior.set_mean(process, c.x, 2 * c.a.diagonal().array().log().sum());
    if (Whole) {
      const auto unseen = static_cast<int>(cross.cols());
      const double one = 1;
      dtrsm_("L", "L", "N", "N", &c.n, &unseen, &one, c.a.data(), &c.n, cross.data(), &c.n, 1, 1, 1,
             1);
      posterior.explained = cross.colwise().squaredNorm();
      posterior.sample = process.y;
      dtrmv_("L", "N", "N", &c.n, c.a.data(), &c.n, posterior.sample.data(), &c.columns, 1, 1, 1);
    }
  });
  return posterior.remark();
}

std::string sum_of(const VectorXd& values) {
  return concatenate(std::setprecision(11), "sum ", values.sum());
}

std::string errors_by_hone(benchmark::State& state, const System<double>& system) {
  VectorXd errors;
  time_call(state, [&] { errors = hone::regress(system.a, system.b).standard_errors(); });
  return sum_of(errors);
}

std::string errors_by_lapack(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  const auto m = static_cast<int>(c.a.rows());
  std::vector<double> work(static_cast<std::size_t>(m) * 128);
  const auto size = static_cast<int>(work.size());
  VectorXd errors;
  time_call(state, [&] {
    dgels_("N", &m, &c.n, &c.columns, c.a.data(), &m, c.x.data(), &m, work.data(), &size, &c.info,
           1);
    dtrtri_("U", "N", &c.n, c.a.data(), &m, &c.info, 1, 1);
    const MatrixXd inverse = c.a.topRows(c.n).triangularView<Eigen::Upper>();
    errors = inverse.rowwise().norm() * c.x.bottomRows(m - c.n).norm() / std::sqrt(m - c.n);
  });
  return sum_of(errors);
}

/// The last ten columns are combinations of the first ten.
System<double> deficient_system(int m, int n) {
  System<double> system = gaussian_system(m, n);
  system.a.rightCols(10) = system.a.leftCols(10) * uniform_matrix<double>(10, 10, 3);
  return system;
}

std::string deficient_fit_by_hone(benchmark::State& state, const System<double>& system) {
  VectorXd x;
  time_call(state, [&] { x = hone::least_squares(system.a, system.b).x; });
  return sum_of(x);
}

std::string deficient_fit_by_lapack(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  const auto m = static_cast<int>(c.a.rows());
  std::vector<double> work(static_cast<std::size_t>(m) * 128);
  std::vector<int> integer_work(work.size());
  const auto size = static_cast<int>(work.size());
  std::vector<double> singular_values(c.n);
  const double cut = 1e-12;
  int rank = 0;
  time_call(state, [&] {
    dgelsd_(&m, &c.n, &c.columns, c.a.data(), &m, c.x.data(), &m, singular_values.data(), &cut,
            &rank, work.data(), &size, integer_work.data(), &c.info);
  });
  return sum_of(c.x.topRows(c.n));
}

constexpr int plain_solves = 20;

std::string plain_solve_by_hone(benchmark::State& state, const System<double>& system) {
  const auto factors = hone::Lu(hone::borrow(system.a), {.precision = Precision::fp64}).factors();
  VectorXd x;
  time_call(
      state, [&] { x = factors.solve(system.b); }, plain_solves);
  return sum_of(x);
}

std::string plain_solve_by_lapack(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  dgetrf_(&c.n, &c.n, c.a.data(), &c.n, c.pivots.data(), &c.info);
  const auto solve = [&] {
    c.x = system.b;
    dgetrs_("N", &c.n, &c.columns, c.a.data(), &c.n, c.pivots.data(), c.x.data(), &c.n, &c.info, 1);
  };
  time_call(state, solve, plain_solves);
  return sum_of(c.x);
}

std::string symmetric_by_hone(benchmark::State& state, const System<double>& system) {
  VectorXd x;
  time_call(state, [&] { x = hone::solve_symmetric(system.a, system.b).x; });
  return sum_of(x);
}

std::string symmetric_by_lapack(benchmark::State& state, const System<double>& system) {
  Call<double> c(system);
  std::vector<double> work(static_cast<std::size_t>(c.n) * 128);
  const auto size = static_cast<int>(work.size());
  time_call(state, [&] {
    dsysv_("L", &c.n, &c.columns, c.a.data(), &c.n, c.pivots.data(), c.x.data(), &c.n, work.data(),
           &size, &c.info, 1);
  });
  return sum_of(c.x);
}

/// The systems lie side by side.
std::string batch_by_hone(benchmark::State& state, const System<double>& all) {
  const Eigen::Index n = all.b.rows();
  const Eigen::Index count = all.b.cols();
  MatrixXd x = all.b;
  const hone::BatchView<double> columns(x.data(), count, n, 1);
  std::vector<hone::Status> statuses;
  time_call(state, [&] {
    statuses = hone::solve_batch({all.a.data(), count, n, n}, columns, columns);
  });
  return concatenate(sum_of(x.col(count - 1)), ", ", std::ranges::count(statuses, hone::Status::ok),
                     " ok");
}

std::string batch_by_lapack(benchmark::State& state, const System<double>& all) {
  System<double> copy = all;
  const auto n = static_cast<int>(all.b.rows());
  time_call(state, [&] {
#pragma omp parallel
    {
      std::vector<int> pivots(n);
      const int one = 1;
      int info = 0;
#pragma omp for
      for (Eigen::Index k = 0; k < all.b.cols(); ++k) {
        dgesv_(&n, &one, &copy.a(0, k * n), &n, pivots.data(), &copy.b(0, k), &n, &info);
      }
    }
  });
  return sum_of(copy.b.rightCols(1));
}

}  // namespace

void register_job_benchmarks() {
  using Dense = System<double>;
  add_job<Process>("job: Gaussian process", make_process,
                   {{"hone", ProcessByHone{true, {.precision = Precision::fp64}}},
                    {"automatic", ProcessByHone{true}},
                    {"LAPACK", process_by_lapack<true>}});
  // The likelihood is 2518, and has half of the determinant's error.
  const hone::Options to_a_millionth{.tolerance = 1e-12, .determinant_tolerance = 5e-3};
  add_job<Process>(
      "job: likelihood", make_process,
      {{"hone", ProcessByHone{false, to_a_millionth}}, {"LAPACK", process_by_lapack<false>}});
  add_job<Dense>("job: standard errors 20000x500", [] { return gaussian_system(20000, 500); },
                 {{"hone", errors_by_hone}, {"LAPACK", errors_by_lapack}});
  add_job<Dense>("job: the same, correlated", [] { return correlated_system(20000, 500); },
                 {{"hone", errors_by_hone}, {"LAPACK", errors_by_lapack}});
  add_job<Dense>("job: rank 990 of 20000x1000", [] { return deficient_system(20000, 1000); },
                 {{"hone", deficient_fit_by_hone}, {"dgelsd", deficient_fit_by_lapack}});
  add_job<Dense>("job: symmetric n=4096", [] { return uniform_system(4096); },
                 {{"hone", symmetric_by_hone}, {"dsysv", symmetric_by_lapack}});
  for (const int n : {500, 4000}) {
    add_job<Dense>(concatenate("job: plain solve n=", n), [=] { return uniform_system(n); },
                   {{"hone", plain_solve_by_hone}, {"dgetrs", plain_solve_by_lapack}});
  }
  for (const int n : {8, 16, 32, 64}) {
    constexpr int count = 100'000;
    const auto make = [=] {
      return Dense{uniform_matrix<double>(n, n * count, 1), uniform_matrix<double>(n, count, 2)};
    };
    add_job<Dense>(concatenate("job: batch n=", n), make,
                   {{"hone", batch_by_hone}, {"dgesv", batch_by_lapack}});
  }
}
