// hone's solvers beside LAPACK and Eigen, on one system for each case.

#include <filesystem>
#include <memory>

#include "../examples/cube_elements.hpp"
#include "../examples/image_kernel.hpp"
#include "contenders.hpp"

namespace {

/// In extended precision, and the same for every contender: ‖r‖∞ / (‖A‖∞ ‖x‖∞), or for least
/// squares ‖Aᴴr‖₂ / (‖r‖₂ · the largest norm of a column).
template <class T>
double backward_error(const Eigen::MatrixX<T>& a, const Eigen::VectorX<T>& b,
                      const Eigen::VectorX<T>& x) {
  using Extended =
      std::conditional_t<std::is_same_v<T, double>, long double, std::complex<long double>>;
  Eigen::VectorX<Extended> residual = b.template cast<Extended>();
  Eigen::VectorXd row_sums = Eigen::VectorXd::Zero(residual.size());
  for (Eigen::Index j = 0; j < x.size(); ++j) {
    residual -= a.col(j).template cast<Extended>() * static_cast<Extended>(x(j));
    row_sums += a.col(j).cwiseAbs2().cwiseSqrt();
  }
  if (a.rows() == a.cols()) {
    const auto largest =
        static_cast<double>(residual.cwiseAbs().template maxCoeff<Eigen::PropagateNaN>());
    return largest / (row_sums.maxCoeff() * x.cwiseAbs().maxCoeff());
  }
  long double squares = 0;
  for (Eigen::Index j = 0; j < x.size(); ++j) {
    squares += std::norm(a.col(j).template cast<Extended>().dot(residual));
  }
  return static_cast<double>(std::sqrt(squares) / residual.norm()) / a.colwise().norm().maxCoeff();
}

template <class T>
struct Contender {
  std::string name;
  std::function<Result<T>(benchmark::State&, const System<T>&)> run;
};

/// The system is made when it is first needed. The error is that of the last right-hand side.
template <class T = double, class Make>
void add_case(const std::string& name, const Make& make,
              const std::vector<Contender<T>>& contenders) {
  const auto kept = std::make_shared<std::optional<System<T>>>();
  for (const Contender<T>& contender : contenders) {
    const auto run = [=](benchmark::State& state) {
      const System<T>& system = *kept ? **kept : kept->emplace(make());
      const Result<T> result = contender.run(state, system);
      state.counters["backward error"] =
          backward_error<T>(system.a, system.b.rightCols(1), result.x.rightCols(1));
      state.SetLabel(result.remark);
    };
    add_contender(name + "/" + contender.name, run);
  }
}

using Complex = std::complex<double>;
using RunLu = RunHone<hone::Method::lu>;
using RunComplexLu = RunHone<hone::Method::lu, Complex>;
using RunCholesky = RunHone<hone::Method::cholesky>;
constexpr auto run_dgesv = run_gesv<double, dgesv_>;
constexpr auto run_zgesv = run_gesv<Complex, zgesv_>;

void add_uniform_case(int n, std::vector<Contender<double>> peers) {
  peers.insert(peers.begin(), {"hone", RunLu{}});
  add_case(
      "lu n=" + std::to_string(n), [=] { return uniform_system(n); }, peers);
}

void add_uniform_cases() {
  add_uniform_case(8, {{"dgesv", run_dgesv}, {"dgesvx", run_dgesvx}});
  add_uniform_case(32, {{"dgesv", run_dgesv}, {"dgesvx", run_dgesvx}});
  add_uniform_case(128, {{"dgesv", run_dgesv}, {"dgesvx", run_dgesvx}});
  for (const int n : {512, 1024, 2048, 3001}) {
    add_uniform_case(n, {{"dgesv", run_dgesv}, {"dsgesv", run_dsgesv}});
  }
  add_uniform_case(4096, {{"dgesv", run_dgesv}, {"dsgesv", run_dsgesv}, {"Eigen", run_eigen}});
  add_uniform_case(8192, {{"dgesv", run_dgesv},
                          {"dsgesv", run_dsgesv},
                          {"warm", RunLu{.warm = true}},
                          {"one thread", RunLu{.threads = 1}},
                          {"full", RunLu{{.accuracy = hone::Accuracy::full}}}});
  add_uniform_case(16384, {{"dgesv", run_dgesv}});
}

void add_other_lu_cases() {
  add_case("dominant n=8192", [] { return dominant_system(8192); },
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}});
  add_case<Complex>("complex n=4096", [] { return complex_system(4096); },
                    {{"hone", RunComplexLu{}}, {"zgesv", run_zgesv}, {"zcgesv", run_zcgesv}});
  add_case("geometric 1e4 n=4096", [] { return geometric_system(4096, 1e4); },
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}, {"dsgesv", run_dsgesv}});
  add_case("geometric 1e6 n=4096", [] { return geometric_system(4096, 1e6); },
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}});
  add_case("geometric 1e12 n=4096", [] { return geometric_system(4096, 1e12); },
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}});
  add_case("thin-plate spline n=4096", [] { return spline_system(4096, 2); },
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}});
  add_case("cubic spline n=4096", [] { return spline_system(4096, 3); },
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}});
  add_case("fp64 n=8192", [] { return uniform_system(8192); },
           {{"hone", RunLu{{.precision = hone::Precision::fp64}}}, {"dgesv", run_dgesv}});
}

void add_kernel_cases() {
  const auto add = [](const std::string& name, const Eigen::MatrixXd& points, double noise) {
    add_case(name + " n=" + std::to_string(points.cols()),
             [=] { return kernel_system(points, noise); },
             {{"hone", RunCholesky{}}, {"warm", RunCholesky{.warm = true}}, {"dposv", run_dposv}});
  };
  add("kernel", random_points(3, 8192), 1e-4);
  add("sorted kernel", sorted(random_points(3, 8192)), 1e-4);
  add("kernel", random_points(3, 4096), 1e-4);
  add("sorted kernel", sorted(random_points(3, 4096)), 1e-4);
  add("kernel 1e-6", random_points(3, 8192), 1e-6);
  add("kernel 1e-6", random_points(3, 4096), 1e-6);
}

void add_sparse_inverse_cases(const std::string& group, int n, bool is_sorted) {
  const auto name = [&](const std::string& kind) {
    return group + (is_sorted ? "sorted " : "") + kind + " n=" + std::to_string(n);
  };
  const auto points = [=](int dimensions, int count) {
    return is_sorted ? sorted(random_points(dimensions, count)) : random_points(dimensions, count);
  };
  const std::vector<Contender<double>> by_cholesky{{"hone", RunCholesky{}}, {"dposv", run_dposv}};
  add_case(
      name("exponential"), [=] { return matern_system(points(2, n), 0, 0); }, by_cholesky);
  add_case(
      name("matern 3:2"), [=] { return matern_system(points(2, n), 1, 1e-5); }, by_cholesky);
  add_case(
      name("matern 5:2"), [=] { return matern_system(points(3, n), 2, 1e-6); }, by_cholesky);
  const std::vector<Contender<double>> by_lu{{"hone", RunLu{}}, {"dgesv", run_dgesv}};
  add_case(
      name("thin-plate spline"), [=] { return spline_system(points(2, n - 3)); }, by_lu);
  add_case(
      name("cubic spline"), [=] { return spline_system(points(3, n - 4)); }, by_lu);
  add_case(
      name("single layer"),
      [=] { return is_sorted ? single_layer_system(n) : shuffled(single_layer_system(n)); }, by_lu);
}

void add_many_column_cases() {
  add_case("64 columns n=4096", [] { return uniform_system(4096, 64); },
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}});
  add_case("2048 columns n=2048", [] { return uniform_system(2048, 2048); },
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}});
  for (const bool sampled : {false, true}) {
    const hone::Options options{.check =
                                    sampled ? hone::Check::automatic : hone::Check::every_column};
    const std::string kind = sampled ? "" : "each of ";
    add_case(kind + "360 columns n=4096", [] { return uniform_system(4096, 360); },
             {{"hone", RunLu{options}}, {"dgesv", run_dgesv}});
    add_case<Complex>(kind + "360 complex columns n=2048", [] { return complex_system(2048, 360); },
                      {{"hone", RunComplexLu{options}}, {"zgesv", run_zgesv}});
    add_case(kind + "1000 kernel columns n=4096",
             [] { return kernel_system(random_points(3, 4096), 1e-4, 1000); },
             {{"hone", RunCholesky{options}}, {"dposv", run_dposv}});
  }
}

System<double> capacitance_system() {
  const std::vector<Panel> panels = mesh_cube();
  return {assemble(panels), Eigen::MatrixXd::Ones(std::ssize(panels), 1)};
}

System<double> kernel_ridge_system() {
  const RidgeSystem ridge(fashion_mnist_folder);
  return {ridge.kernel, ridge.targets};
}

}  // namespace

void register_solve_benchmarks() {
  const RunCholesky cholesky;
  add_uniform_cases();
  add_other_lu_cases();
  add_kernel_cases();
  for (const bool is_sorted : {false, true}) {
    add_sparse_inverse_cases("points: ", 8192, is_sorted);
    add_sparse_inverse_cases("more points: ", 16384, is_sorted);
  }
  add_many_column_cases();
  add_case("spd n=128", [] { return definite_system(128); },
           {{"hone", cholesky}, {"dposv", run_dposv}});
  add_case("spd n=8192", [] { return definite_system(8192); },
           {{"hone", cholesky},
            {"warm", RunCholesky{.warm = true}},
            {"dposv", run_dposv},
            {"dsposv", run_dsposv}});
  add_case("lsq 16384x4096", [] { return gaussian_system(16384, 4096); },
           {{"hone", RunHone<hone::Method::qr>{}}, {"dgels", run_dgels}});
  add_case("lsq 1000000x20", [] { return gaussian_system(1'000'000, 20); },
           {{"hone", RunHone<hone::Method::qr>{}}, {"dgels", run_dgels}});
  add_case("lsq 100000x100", [] { return gaussian_system(100'000, 100); },
           {{"hone", RunHone<hone::Method::qr>{}}, {"dgels", run_dgels}});
  add_case("capacitance n=6144", capacitance_system,
           {{"hone", RunLu{}}, {"dgesv", run_dgesv}, {"dsgesv", run_dsgesv}});
  if (std::filesystem::is_directory(fashion_mnist_folder)) {
    add_case("kernel ridge n=8000", kernel_ridge_system,
             {{"hone", cholesky}, {"dposv", run_dposv}, {"dsposv", run_dsposv}});
  }
}
