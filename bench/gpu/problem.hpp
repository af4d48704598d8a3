// Problems that are made on the device, and a judge of their answers that shares no kernel with
// hone's own test: its residuals come from cuBLAS.
#pragma once

#include <cmath>
#include <cstdio>
#include <hone/api/solve.hpp>
#include <hone/core/matrix.hpp>
#include <hone/core/random.hpp>
#include <hone/core/report_text.hpp>
#include <hone/cuda/backend.hpp>
#include <string>

using hone::Index;
using hone::MatrixView;
using hone::Method;
using hone::Precision;

struct Case {
  Method method;
  Index rows;
  Index cols = rows;
  /// Symmetric and positive definite, with κ near 100. Otherwise it is uniform in (−1, 1).
  bool mild = method == Method::cholesky;

  std::string name() const {
    return hone::detail::concatenate(method, ' ', rows, 'x', cols, mild ? " mild" : "");
  }
};

/// With a shift it is symmetric.
struct FillUniform {
  MatrixView<double> to;
  Index seed;
  double shift;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const bool mirrored = shift != 0 && i < j;
    const Index position = mirrored ? j + i * to.rows() : i + j * to.rows();
    to(i, j) =
        2 * hone::detail::random_fraction((seed << 40) + position) - 1 + (i == j ? shift : 0);
  }
};

struct SumModuli {
  MatrixView<const double> a;
  double* sums;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    double sum = 0;
    for (Index j = 0; j < a.cols(); ++j) {
      sum += std::abs(a(i, j));
    }
    sums[i] = sum;
  }
};

template <class Backend>
class Problem {
 public:
  Problem(Backend& gpu, const Case& kind)
      : gpu_(gpu),
        lane_(hone::detail::BackendAccess::lane(gpu)),
        kind_(kind),
        data_(lane_, kind.rows, kind.cols + extra_columns) {
    // By Wigner's law the eigenvalues of the unshifted matrix reach 2 √(n / 3).
    const double shift = kind.mild ? 1.02 * 2 * std::sqrt(static_cast<double>(kind.cols) / 3) : 0;
    lane_.for_each(kind.rows, kind.cols, FillUniform{a(), 1, shift});
    lane_.for_each(kind.rows, 1, FillUniform{b(), 2, 0});
    lane_.for_each(kind.cols, 1,
                   SumModuli{square() ? a() : a().transpose(), column(gradient).data()});
    norm_ = largest(column(gradient).row_range(0, kind.cols));
  }

  MatrixView<double> a() const { return data_.first_cols(kind_.cols); }
  MatrixView<double> b() const { return column(rhs); }
  MatrixView<double> x() const { return column(solution).row_range(0, kind_.cols); }

  /// So that an answer that is never written cannot pass.
  void spoil_x() { hone::detail::fill(lane_, x(), NAN); }

  hone::Report solve(const hone::Options& options) {
    if (kind_.method == Method::lu) {
      return hone::solve(a(), b(), x(), options, gpu_);
    }
    if (kind_.method == Method::cholesky) {
      return hone::solve_spd(a(), b(), x(), options, gpu_);
    }
    return hone::least_squares(a(), b(), x(), options, gpu_);
  }

  /// ‖r‖∞ / (‖A‖∞ ‖x‖∞), or for least squares ‖Aᵀr‖∞ / (‖A‖₁ ‖r‖∞).
  double backward_error() {
    using hone::detail::unscaled;
    const MatrixView<double> r = column(residual);
    lane_.transfer(MatrixView<const double>(b()), r);
    lane_.gemm(Precision::fp64, -1.0, unscaled(a()), unscaled(x()), 1.0, r);
    if (square()) {
      return largest(r) / (norm_ * largest(x()));
    }
    const MatrixView<double> g = column(gradient).row_range(0, kind_.cols);
    lane_.gemm(Precision::fp64, 1.0, unscaled(a().transpose()), unscaled(r), 0.0, g);
    return largest(g) / (norm_ * largest(r));
  }

  /// The normwise bound of LAPACK's dsgesv, and as much again for the rounding of this residual.
  bool is_accurate(double error) const {
    return error <= 2 * std::max(std::sqrt(static_cast<double>(kind_.cols)), 10.0) * 0x1p-53;
  }

 private:
  enum Column { rhs, solution, residual, gradient, extra_columns };

  bool square() const { return kind_.rows == kind_.cols; }
  MatrixView<double> column(Column which) const { return data_.col(kind_.cols + which); }

  double largest(MatrixView<double> vector) {
    Eigen::VectorXd values(vector.rows());
    lane_.transfer(MatrixView<const double>(vector), hone::view(values));
    return values.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  }

  Backend& gpu_;
  hone::detail::LaneOf<Backend>& lane_;
  Case kind_;
  hone::detail::Matrix<double, hone::detail::LaneOf<Backend>> data_;
  double norm_ = 0;
};

inline std::string summary_of(const hone::Report& report) {
  return hone::detail::concatenate(report.status, " from ", report.precision, ", ", report.steps,
                                   " steps, attempts: ", report.attempts.size());
}

/// One solve with no fallback in each rung of the ladder. `tamper` sees each x before the judge.
template <class Backend, class Tamper>
bool check_solves(Backend& gpu, const Case& kind, const Tamper& tamper) {
  Problem problem(gpu, kind);
  bool passed = true;
  for (const Precision precision : {Precision::fp16, Precision::fp16x3, Precision::fp64}) {
    problem.spoil_x();
    const hone::Report report = problem.solve({.precision = precision, .fallback = false});
    tamper(problem.x());
    const double error = problem.backward_error();
    const bool right = report.ok() && report.precision == precision && problem.is_accurate(error);
    std::printf("%-26s %8.1e  %s%s\n", kind.name().c_str(), error, summary_of(report).c_str(),
                right ? "" : "  INACCURATE");
    passed = passed && right;
  }
  return passed;
}
