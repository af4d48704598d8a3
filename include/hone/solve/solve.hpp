// The solvers as single calls. Each factors in low precision, and refines X to the precision of
// the scalar: float, double, or a std::complex of either, the same for every matrix.
//
// The matrices are MatrixViews or Eigen objects. Each solver either writes into the caller's X and
// returns a Report, or returns a Solution whose x is the kind of Eigen object that B is. X may
// share memory with B; then an outcome that would fill X with NaN leaves it as it was. A is never
// changed.
//
// Check `Report::ok()`: a singular matrix or a failure to converge is a status, not an exception.
// They throw std::invalid_argument for shapes that do not fit or invalid options, and
// std::bad_alloc.
#pragma once

#include "hone/solve/eigen.hpp"
#include "hone/solve/engine.hpp"

#ifndef HONE_COMPILED
#include "hone/solve/solver.hpp"
#endif

namespace hone {
namespace detail {

template <Method M, class A, class B, class X, class Backend>
Report solve_once(const A& a, const B& b, X& x, const Options& options, Backend& backend) {
  using T = ScalarOf<A>;
  const Operand<T> matrix(a);
  const Operand<T> rhs(b);
  const MatrixView<T> solution = writable_view(x);
  require_shape(M, a);
  const auto engine = make_engine<M, T>(backend, a.rows(), a.cols(), options);
  engine->assign(matrix.view(), false, false);
  Report report;
  engine->solve(rhs.view(), solution, no_options, report);
  return report;
}

template <Method M, class A, class B, class Backend>
SolutionFor<M, B> solve_and_return(const A& a, const B& b, const Options& options,
                                   Backend& backend) {
  auto solution = solution_for<M>(b, unknowns(a, options.operation), options.use_initial_guess);
  solution.report = solve_once<M>(a, b, solution.x, options, backend);
  return solution;
}

}  // namespace detail

/// Solves A X = B for a square A, by LU with partial pivoting.
template <detail::AnyMatrix A, detail::AnyMatrix B, detail::AnyMatrix X,
          detail::Backend Backend = Cpu>
[[nodiscard]] Report solve(const A& a, const B& b, X&& x, const Options& options = {},
                           Backend&& backend = Backend{}) {
  return detail::solve_once<Method::lu>(a, b, x, options, backend);
}

template <detail::AnyMatrix A, detail::EigenMatrix B, detail::Backend Backend = Cpu>
[[nodiscard]] auto solve(const A& a, const B& b, const Options& options = {},
                         Backend&& backend = Backend{}) {
  return detail::solve_and_return<Method::lu>(a, b, options, backend);
}

/// Solves A X = B for a symmetric or Hermitian positive definite A, by Cholesky. It reads only
/// `Options::triangle`, and takes the diagonal as real.
template <detail::AnyMatrix A, detail::AnyMatrix B, detail::AnyMatrix X,
          detail::Backend Backend = Cpu>
[[nodiscard]] Report solve_spd(const A& a, const B& b, X&& x, const Options& options = {},
                               Backend&& backend = Backend{}) {
  return detail::solve_once<Method::cholesky>(a, b, x, options, backend);
}

template <detail::AnyMatrix A, detail::EigenMatrix B, detail::Backend Backend = Cpu>
[[nodiscard]] auto solve_spd(const A& a, const B& b, const Options& options = {},
                             Backend&& backend = Backend{}) {
  return detail::solve_and_return<Method::cholesky>(a, b, options, backend);
}

/// Minimises ‖B − A X‖₂ column by column, by Householder QR. Where that leaves X open, because A is
/// wide or its rank is deficient, X is the solution of least norm.
template <detail::AnyMatrix A, detail::AnyMatrix B, detail::AnyMatrix X,
          detail::Backend Backend = Cpu>
[[nodiscard]] Report least_squares(const A& a, const B& b, X&& x, const Options& options = {},
                                   Backend&& backend = Backend{}) {
  return detail::solve_once<Method::qr>(a, b, x, options, backend);
}

template <detail::AnyMatrix A, detail::EigenMatrix B, detail::Backend Backend = Cpu>
[[nodiscard]] auto least_squares(const A& a, const B& b, const Options& options = {},
                                 Backend&& backend = Backend{}) {
  return detail::solve_and_return<Method::qr>(a, b, options, backend);
}

}  // namespace hone
