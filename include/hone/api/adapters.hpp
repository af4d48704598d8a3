// B and X that a solver cannot take as they are: with gaps along both rows and columns, or real
// where A is complex, or complex where A is real. Only they are ever copied, and never A.
#pragma once

#include <algorithm>
#include <cstring>

#include "hone/api/eigen.hpp"
#include "hone/api/engine.hpp"

namespace hone::detail {

template <class T, class M>
inline constexpr bool is_split = is_complex<ScalarOf<M>> && !is_complex<T>;

/// A view, which must be of host memory, as an Eigen object. An Eigen object stays as it is.
template <class M>
decltype(auto) as_eigen(M& matrix) {
  if constexpr (View<M>) {
    using Plain = Eigen::MatrixX<ScalarOf<M>>;
    using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    constexpr bool is_input = std::is_const_v<std::remove_pointer_t<decltype(matrix.data())>>;
    const Index gap = matrix.leading_dimension();
    return Eigen::Map<std::conditional_t<is_input, const Plain, Plain>, 0, Strides>(
        matrix.data(), matrix.rows(), matrix.cols(),
        matrix.row_major() ? Strides(1, gap) : Strides(gap, 1));
  } else {
    return matrix;
  }
}

/// A copy in `T`. Each complex column becomes two real ones where that is real.
template <class T, class M>
Eigen::MatrixX<T> copied_as(const M& matrix) {
  static_assert(std::is_same_v<RealOf<ScalarOf<M>>, RealOf<T>>,
                "the matrices must all be in single precision, or all in double");
  const Eigen::MatrixX<ScalarOf<M>> values = as_eigen(matrix);
  if constexpr (is_split<T, M>) {
    Eigen::MatrixX<T> parts(values.rows(), 2 * values.cols());
    for (Index j = 0; j < values.cols(); ++j) {
      parts.col(2 * j) = values.col(j).real();
      parts.col(2 * j + 1) = values.col(j).imag();
    }
    return parts;
  } else {
    return values.template cast<T>();
  }
}

template <class T, class X>
void copy_back(const Eigen::MatrixX<T>& values, X& x) {
  auto&& to = as_eigen(x);
  for (Index j = 0; j < to.cols(); ++j) {
    for (Index i = 0; i < to.rows(); ++i) {
      if constexpr (is_split<T, X>) {
        to(i, j) = {values(i, 2 * j), values(i, 2 * j + 1)};
      } else {
        to(i, j) = values(i, j);
      }
    }
  }
}

/// Where an expression lies in memory is not to be known, so a column of NaN that has spoilt B is
/// put back as it was.
template <class T, class B, class X, class Solve>
void through_copies(const B& b, X& x, const Solve& solve) {
  constexpr Index parts = is_split<T, X> ? 2 : 1;
  const Eigen::MatrixX<T> from = copied_as<T>(b);
  const Eigen::MatrixX<T> before = copied_as<T>(x);
  Eigen::MatrixX<T> to = before;
  const Report* report = solve(view(from), view(to));
  copy_back(to, x);
  if (report == nullptr || report->status <= Status::not_converged || from.size() == 0) {
    return;
  }
  const bool x_is_b =
      std::memcmp(from.data(), copied_as<T>(b).data(), from.size() * sizeof(T)) != 0;
  for (Index j = 0; j < to.cols(); ++j) {
    if (report->columns[j].status > Status::not_converged) {
      for (Index part = j / parts * parts; part < (j / parts + 1) * parts; ++part) {
        to.col(part) = (x_is_b ? before : to).col(x_is_b ? part : j);
      }
    }
  }
  copy_back(to, x);
}

/// Calls solve(a view of B, one of X), both of `T`. That returns its report, or null if it has
/// none.
template <class T, class A, class B, class X, class Solve>
void through_views(const A& a, Operation operation, const B& b, X& x, const Solve& solve) {
  static_assert(std::is_same_v<ScalarOf<X>, SolutionScalar<T, B>>,
                "X must be complex if A or B is, and otherwise real, in the precision of both");
  constexpr bool alike = std::is_same_v<ScalarOf<B>, T>;
  if constexpr (Sequence<B> || Sequence<X>) {
    auto&& to = as_matrix(x);
    through_views<T>(a, operation, as_matrix(b), to, solve);
  } else if constexpr (alike && View<X>) {
    solve(Operand<T>(b).view(), x);
  } else {
    if constexpr (alike && StoredEigenMatrix<X>) {
      if (OwningEigenMatrix<X> || fits_a_view(x)) {
        solve(Operand<T>(b).view(), view(x));
        return;
      }
    }
    if constexpr (!alike || !OwningEigenMatrix<X>) {
      require_shapes(a, operation, b, x);
      through_copies<T>(b, x, solve);
    }
  }
}

inline double worse_figure(const double& a, const double& b) {
  return is_unknown(b) || b > a ? b : a;
}

/// A complex column has the worse figures of its two parts.
inline void join_parts(Report& report) {
  for (std::size_t j = 0; 2 * j < report.columns.size(); ++j) {
    const ColumnReport real = report.columns[2 * j];
    const ColumnReport imaginary = report.columns[2 * j + 1];
    report.columns[j] = {real.passed && imaginary.passed,
                         std::max(real.steps, imaginary.steps),
                         worse_figure(real.backward_error, imaginary.backward_error),
                         worse_figure(real.equilibrated_error, imaginary.equilibrated_error),
                         worse_figure(real.componentwise_error, imaginary.componentwise_error),
                         worse_figure(real.forward_error, imaginary.forward_error),
                         worse_figure(real.error_estimate, imaginary.error_estimate),
                         std::max(real.status, imaginary.status)};
  }
  report.columns.resize(report.columns.size() / 2);
  if (report.non_finite_at && report.non_finite_at->matrix != 'A') {
    report.non_finite_at->col /= 2;
  }
}

/// The same for one column whose parts were solved for in two calls.
inline Report joined(const Report& real, const Report& imaginary) {
  Report report = imaginary.status > real.status ? imaginary : real;
  for (double Report::*figure : {&Report::backward_error, &Report::componentwise_error,
                                 &Report::forward_error, &Report::error_estimate}) {
    report.*figure = worse_figure(real.*figure, imaginary.*figure);
  }
  report.steps = std::max(real.steps, imaginary.steps);
  report.columns = {real.columns.front(), imaginary.columns.front()};
  join_parts(report);
  return report;
}

/// As `through_views`, for a solve that fills in this report.
template <class T, class A, class B, class X, class Solve>
void solve_through_views(const A& a, Operation operation, const B& b, X& x, Report& report,
                         const Solve& solve) {
  through_views<T>(a, operation, b, x, [&](ConstView<T> from, MatrixView<T> to) {
    solve(from, to);
    return &report;
  });
  if constexpr (is_split<T, B>) {
    join_parts(report);
  }
}

}  // namespace hone::detail
