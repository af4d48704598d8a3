#include <complex>
#include <hone/hone.hpp>
#include <sstream>

#include "require.hpp"

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using hone::Precision;

static_assert(HONE_VERSION >= 100);
static_assert(static_cast<int>(Precision::int16) == 1 && static_cast<int>(Precision::fp64) == 9);
static_assert(static_cast<int>(hone::Status::non_finite) == 6);
static_assert(static_cast<int>(hone::Method::custom) == 3);
static_assert(static_cast<int>(hone::Ending::cancelled) == 7);

constexpr hone::Index n = 100;

/// Positive definite, with κ below 2. Its row sums are exact, so the solution is all ones.
MatrixXd matrix() {
  return MatrixXd::Ones(n, n) + 128 * MatrixXd::Identity(n, n);
}

bool is_ones(const VectorXd& x) {
  return (x.array() - 1).abs().maxCoeff() < 1e-14;
}

template <class T>
void single_calls() {
  const Eigen::MatrixX<T> a = matrix().cast<T>();
  const Eigen::VectorX<T> b = a.rowwise().sum();
  const auto [x, report] = hone::solve(a, b);
  require(report.ok() && x.isOnes());
  require(hone::solve_spd(a, b).x.isOnes());
  require(hone::least_squares(a, b).x.isOnes());
}

void every_option(const MatrixXd& a, const VectorXd& b) {
  int calls = 0;
  const hone::Options options{
      .precision = Precision::fp16,
      .fallback = false,
      .accuracy = hone::Accuracy::full,
      .tolerance = 0,
      .max_steps = 50,
      .refinement = hone::Refinement::gmres,
      .triangle = hone::Triangle::upper,
      .operation = hone::Operation::adjoint,
      .use_initial_guess = true,
      .rank_tolerance = 0,
      .progress = [&](const hone::Progress& now) {
        calls += now.phase == hone::Phase::refining && now.precision == Precision::fp16 ? 1 : 0;
        return now.fraction <= 1 && now.steps >= 0 && !(now.backward_error < 0);
      }};
  VectorXd x = VectorXd::Zero(n);
  hone::Cpu cpu(2);
  const hone::Report report = hone::solve_spd(a, b, x, options, cpu);
  require(is_ones(x) && calls > 0 && cpu.threads() <= 2 && !cpu.instruction_set().empty());
  require(report.status == hone::Status::ok && report.method == hone::Method::cholesky);
  require(report.precision == Precision::fp16 && report.steps > 0 && report.shift == 0);
  require(report.backward_error + report.componentwise_error + report.forward_error < 1e-14);
  require(report.condition < 100 && report.rank == n && !report.non_finite_at);

  const hone::ColumnReport& column = report.columns.at(0);
  require(column.passed && column.steps > 0 && column.backward_error < 1e-14);
  require(column.equilibrated_error + column.componentwise_error + column.forward_error < 1e-14);
  const hone::Attempt& attempt = report.attempts.at(0);
  require(attempt.precision == Precision::fp16 && attempt.method == hone::Method::cholesky);
  require(attempt.ending == hone::Ending::converged && !attempt.stale && attempt.shift == 0);
  require(attempt.flop_share <= 1 && attempt.steps > 0 && !attempt.history.empty());
  require(!attempt.kernel.name.empty());
}

void every_precision(const MatrixXd& a, const VectorXd& b) {
  using enum Precision;
  for (const Precision precision : {int16, bf16, fp16, tf32, fp21, bf16x3, fp16x3, fp32, fp64}) {
    const auto [x, report] = hone::solve(a, b, {precision, false});
    require(report.ok() && report.precision == precision && is_ones(x));
    require(hone::parse_precision(hone::to_string(precision)) == precision);
  }
  hone::Cpu modelled(hone::Gpu::h100);
  require(is_ones(hone::solve(a, b, {}, modelled).x) && modelled.model() == hone::Gpu::h100);
}

void views(const MatrixXd& a, VectorXd bx) {
  const hone::MatrixView<const double> whole(a.data(), n, n, n, hone::Layout::row_major);
  const hone::MatrixView<double> column(bx.data(), n, 1);
  require(hone::solve(whole.transpose().block(0, 0, n, n), column, column).ok() && is_ones(bx));
  require(hone::view(a).leading_dimension() == n && whole(1, 2) == 1);
}

void kept_factors(const MatrixXd& a, const VectorXd& b) {
  hone::Lu lu(a);
  require(is_ones(lu.solve(b).x) && lu.rows() == n && lu.cols() == n);
  lu.refactor(2 * a);
  require(is_ones(2 * lu.solve(b, {.operation = hone::Operation::transpose}).x));
  lu.update(a);
  VectorXd x(n);
  const hone::Report& report = lu.solve_into(b, x);
  require(report.ok() && is_ones(x));

  hone::Cpu cpu;
  hone::Cholesky<double, hone::Cpu> cholesky(hone::borrow(a), {}, cpu);
  hone::Qr<double> qr(a, {.precision = Precision::fp32});
  require(is_ones(cholesky.solve(b).x) && is_ones(qr.solve(b).x));
}

void products_and_operators(const MatrixXd& a, const VectorXd& b) {
  Eigen::VectorXf c(n);
  hone::gemm<hone::bf16>(1, a, VectorXd::Ones(n), 0, c);
  require(c.cast<double>() == b);
  const hone::Kernel kernel = hone::gemm(Precision::fp32, -1, a, VectorXd::Ones(n), 1, c);
  require(kernel.native && c.isZero(0));

  const auto [x, report] = hone::refine([&](const auto& v, auto& y) { y = a * v; }, b(0),
                                        [](const auto& r, auto& z) { z = r / 128; }, b);
  require(report.ok() && report.method == hone::Method::custom && is_ones(x));
}

void failures(MatrixXd a, const VectorXd& b) {
  require(hone::solve(0 * a, b).report.status == hone::Status::singular);
  require(hone::solve_spd(-a, b).report.status == hone::Status::not_positive_definite);
  require(hone::least_squares(MatrixXd::Ones(n, 2), b).report.status ==
          hone::Status::rank_deficient);
  a(2, 1) = std::numeric_limits<double>::infinity();
  const hone::Report report = hone::solve(a, b).report;
  require(report.non_finite_at == hone::Position{'A', 2, 1});
  std::ostringstream text;
  text << report;
  require(text.str().find(hone::to_string(hone::Status::non_finite)) != std::string::npos);
  try {
    require(hone::solve(a.leftCols(2), b).x.size() < 0);
  } catch (const std::invalid_argument& error) {
    std::cout << error.what() << '\n';
  }
}

}  // namespace

int main() try {
  single_calls<double>();
  single_calls<float>();
  single_calls<std::complex<double>>();
  single_calls<std::complex<float>>();
  const MatrixXd a = matrix();
  const VectorXd b = a.rowwise().sum();
  every_option(a, b);
  every_precision(a, b);
  views(a, b);
  kept_factors(a, b);
  products_and_operators(a, b);
  failures(a, b);
} catch (...) {
  return 2;
}
