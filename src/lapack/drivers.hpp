// hone's side of each driver. Each returns whether it has solved the call. If not, it has changed
// nothing, and LAPACK finds its own `info`.
#pragma once

#include <algorithm>
#include <cmath>
#include <hone/core/backend.hpp>
#include <hone/hone.hpp>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "lost_factors.hpp"

namespace hone::lapack {

template <class T>
using Matrix = Eigen::MatrixX<T>;

template <class T>
struct Solved {
  Matrix<T> x;
  int steps;
  double backward_error;
  std::vector<Index> row_order;
};

/// Empty unless the status is `ok`.
template <Method M, class T>
std::optional<Solved<T>> solve_or_decline(MatrixView<const T> a, MatrixView<const T> b,
                                          const Options& options) {
  Cpu cpu;
  const auto engine = detail::make_engine<M, T>(cpu, a.rows(), a.cols(), options);
  engine->assign(a, false, false);
  Matrix<T> x(detail::unknowns(a, options.operation), b.cols());
  Report report;
  engine->solve(b, view(x), detail::no_options, report);
  if (!report.ok()) {
    return std::nullopt;
  }
  return Solved<T>{std::move(x), report.steps, report.backward_error, engine->row_order()};
}

/// The interchanges, counted from one, that bring the rows into this order.
inline void write_pivots(const std::vector<Index>& order, int* pivots) {
  std::vector<Index> row_in(order.size());
  std::iota(row_in.begin(), row_in.end(), 0);
  std::vector<Index> place_of = row_in;
  for (Index i = 0; i < std::ssize(order); ++i) {
    const Index from = place_of[order[i]];
    pivots[i] = static_cast<int>(from) + 1;
    place_of[row_in[i]] = from;
    row_in[from] = row_in[i];
  }
}

/// The arguments that all the drivers have. Only Cholesky has a triangle, and only LU pivots.
template <class T>
struct Call {
  Real real;
  MatrixView<T> a;
  MatrixView<T> b;
  std::optional<Triangle> triangle{};
  int* pivots = nullptr;
};

template <Method M, class T>
std::optional<Solved<T>> solve_square(const Call<T>& call, Options options) {
  options.triangle = call.triangle.value_or(Triangle::automatic);
  std::optional<Solved<T>> solved = solve_or_decline<M, T>(call.a, call.b, options);
  // Where pivots grow, hone ends with QR.
  const bool lacks_pivots = M == Method::lu && solved && solved->row_order.empty();
  return lacks_pivots ? std::nullopt : solved;
}

/// gesv and posv
template <Method M, class T>
bool take_plain(const Call<T>& call) {
  const std::optional<Solved<T>> solved = solve_square<M>(call, {});
  if (!solved) {
    return false;
  }
  write_pivots(solved->row_order, call.pivots);
  mark_as_lost(call.a, call.triangle);
  detail::as_eigen(call.b) = solved->x;
  return true;
}

/// ‖b − Ax‖∞ < √n ‖A‖∞ ‖x‖∞ u, which the mixed drivers promise. Where the rounding of a residual
/// could decide that, it is judged by the one that a caller would compute.
template <class T>
bool meets_mixed_bound(const Call<T>& call, const Solved<T>& solved, MatrixView<T> r) {
  const double bound = std::sqrt(r.rows()) * detail::unit_roundoff;
  if (solved.backward_error + detail::compensated_sum_error < bound) {
    return true;
  }
  Matrix<T> a = detail::as_eigen(call.a);
  if (call.triangle) {
    const Matrix<T> lower = call.triangle == Triangle::lower ? a : Matrix<T>(a.adjoint());
    a = lower.template selfadjointView<Eigen::Lower>();
    a.diagonal() = lower.diagonal().real();
  }
  const auto norms = [](const Matrix<T>& columns) -> Eigen::ArrayXd {
    return (columns.real().cwiseAbs() + columns.imag().cwiseAbs()).colwise().maxCoeff();
  };
  const double norm_a = a.cwiseAbs().rowwise().sum().maxCoeff();
  const Eigen::ArrayXd residuals = norms(detail::as_eigen(r));
  return (residuals == 0 || residuals / norm_a / norms(solved.x) < bound).all();
}

/// Where the mixed drivers leave their results.
template <class T>
struct MixedResults {
  T* x;
  int ldx;
  T* work;
  detail::StandardOf<detail::SingleOf<detail::InternalOf<T>>>* swork;
  int* iter;
};

/// dsgesv and its kin, which leave A and B as they are. If it takes factors in FP64, LAPACK must
/// make them, since it leaves those in A, and says why in `iter`.
template <Method M, class T>
bool take_mixed(const Call<T>& call, const MixedResults<T>& to, Precision first) {
  constexpr int most_iterations = 30;
  std::optional<Solved<T>> solved = solve_square<M>(
      call, {.precision = first,
             .max_steps = most_iterations,
             .progress = [](const Progress& now) { return now.precision != Precision::fp64; },
             .check = Check::every_column});
  if (!solved) {
    return false;
  }
  const MatrixView<T> x(to.x, call.b.rows(), call.b.cols(), to.ldx);
  const MatrixView<T> r(to.work, x.rows(), x.cols());
  detail::as_eigen(r) = detail::as_eigen(call.b);
  call.triangle ? subtract_product<T>(call.real, *call.triangle, call.a, view(solved->x), r)
                : subtract_product<T>(call.real, false, call.a, view(solved->x), r);
  if (!meets_mixed_bound(call, *solved, r)) {
    return false;
  }
  write_pivots(solved->row_order, call.pivots);
  // LAPACK happens to leave factors in this workspace. A solve with these gives only NaN.
  to.swork[x.rows() * x.rows() - 1] = std::numeric_limits<float>::quiet_NaN();
  detail::as_eigen(x) = solved->x;
  *to.iter = solved->steps;
  return true;
}

/// gels. Below X, the squares in each column of B add up to those of its residual.
template <class T>
bool take_fit(const Call<T>& call, Operation operation) {
  const MatrixView<T> b = call.b.row_range(0, detail::equations(call.a, operation));
  auto solved = solve_or_decline<Method::qr, T>(call.a, b, {.operation = operation});
  if (!solved) {
    return false;
  }
  const Index unknowns = solved->x.rows();
  auto whole = detail::as_eigen(call.b);
  if (b.rows() > unknowns) {
    subtract_product<T>(call.real, operation != Operation::none, call.a, view(solved->x), b);
    for (Index j = 0; j < b.cols(); ++j) {
      const double norm = whole.col(j).stableNorm();
      whole.col(j).setZero();
      whole(unknowns, j) = norm;
    }
  }
  whole.topRows(unknowns) = solved->x;
  mark_as_lost(call.a);
  return true;
}

}  // namespace hone::lapack
