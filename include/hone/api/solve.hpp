// The solvers as single calls. Each factors in low precision, and refines X to the precision of
// the scalar: float, double, or a std::complex of either. A real A may have a complex B, whose
// parts are then solved for and tested as separate columns, and a complex A may have a real B.
//
// The matrices are MatrixViews or Eigen objects, and B and X may be a std::vector or a std::span.
// Each solver either writes into the caller's X and returns a Report, or returns a Solution whose x
// is the kind of Eigen object that B is, or else a std::vector. X may share memory with B; then a
// column that would be filled with NaN is left as it was. A is never changed.
//
// Check `Report::ok()`: a singular matrix or a failure to converge is a status, not an exception.
// They throw std::invalid_argument for shapes that do not fit, or for an option that is invalid or
// cannot be honoured, and std::bad_alloc.
#pragma once

#include "hone/api/adapters.hpp"
#include "hone/api/engine.hpp"

#ifndef HONE_COMPILED
#include "hone/solver/symmetric_solve.hpp"
#endif

namespace hone {
namespace detail {

/// With a symmetry, one triangle stands for A.
template <Method M, Symmetry... Mirrored, class A, class B, class X, class Backend>
Report solve_once(const A& a, const B& b, X& x, const Options& options, Backend& backend) {
  using T = ScalarOf<A>;
  Report report;
  if constexpr (require_scalar<T>()) {
    require_shape(M, a);
    const Operand<T> matrix(a);
    solve_through_views<T>(a, options.operation, b, x, report, [&](auto from, auto to) {
      if constexpr (sizeof...(Mirrored) > 0) {
        solve_mirrored_views<T>(backend, Mirrored..., matrix.view(), from, to, options, report);
      } else {
        solve_views<M, T>(backend, matrix.view(), from, to, options, report);
      }
    });
  }
  return report;
}

template <Method M, Symmetry... Mirrored, class A, class B, class Backend>
auto solve_and_return(const A& a, const B& b, const Options& options, Backend& backend) {
  auto solution =
      solution_for<M, ScalarOf<A>>(b, unknowns(a, options.operation), options.use_initial_guess);
  solution.report = solve_once<M, Mirrored...>(a, b, solution.x, options, backend);
  return solution;
}

}  // namespace detail

/// Solves A X = B for a square A, by LU with partial pivoting.
template <detail::AnyMatrix A, detail::AnyColumns B, detail::AnyColumns X,
          detail::Backend Backend = Cpu>
[[nodiscard]] Report solve(const A& a, const B& b, X&& x, const Options& options = {},
                           Backend&& backend = Backend{}) {
  return detail::solve_once<Method::lu>(a, b, x, options, backend);
}

/// The same, returning a `Solution` with x and the report.
template <detail::AnyMatrix A, detail::RightHandSide B, detail::Backend Backend = Cpu>
[[nodiscard]] auto solve(const A& a, const B& b, const Options& options = {},
                         Backend&& backend = Backend{}) {
  return detail::solve_and_return<Method::lu>(a, b, options, backend);
}

/// Solves A X = B for a symmetric or Hermitian positive definite A, by Cholesky. It reads only
/// `Options::triangle`, and throws for a diagonal that is plainly not real.
template <detail::AnyMatrix A, detail::AnyColumns B, detail::AnyColumns X,
          detail::Backend Backend = Cpu>
[[nodiscard]] Report solve_spd(const A& a, const B& b, X&& x, const Options& options = {},
                               Backend&& backend = Backend{}) {
  return detail::solve_once<Method::cholesky>(a, b, x, options, backend);
}

/// The same, returning a `Solution` with x and the report.
template <detail::AnyMatrix A, detail::RightHandSide B, detail::Backend Backend = Cpu>
[[nodiscard]] auto solve_spd(const A& a, const B& b, const Options& options = {},
                             Backend&& backend = Backend{}) {
  return detail::solve_and_return<Method::cholesky>(a, b, options, backend);
}

/// Solves A X = B for a real symmetric or a Hermitian A that may be indefinite. It reads A as
/// `solve_spd` does, and is LU on a copy with both triangles.
template <detail::AnyMatrix A, detail::AnyColumns B, detail::AnyColumns X,
          detail::Backend Backend = Cpu>
[[nodiscard]] Report solve_symmetric(const A& a, const B& b, X&& x, const Options& options = {},
                                     Backend&& backend = Backend{}) {
  return detail::solve_once<Method::lu, detail::Symmetry::hermitian>(a, b, x, options, backend);
}

/// The same, returning a `Solution` with x and the report.
template <detail::AnyMatrix A, detail::RightHandSide B, detail::Backend Backend = Cpu>
[[nodiscard]] auto solve_symmetric(const A& a, const B& b, const Options& options = {},
                                   Backend&& backend = Backend{}) {
  return detail::solve_and_return<Method::lu, detail::Symmetry::hermitian>(a, b, options, backend);
}

/// Solves A X = B for an A that equals its transpose, and need not be Hermitian. It reads only
/// `Options::triangle`, and is LU on a copy with both triangles.
template <detail::AnyMatrix A, detail::AnyColumns B, detail::AnyColumns X,
          detail::Backend Backend = Cpu>
[[nodiscard]] Report solve_complex_symmetric(const A& a, const B& b, X&& x,
                                             const Options& options = {},
                                             Backend&& backend = Backend{}) {
  return detail::solve_once<Method::lu, detail::Symmetry::symmetric>(a, b, x, options, backend);
}

/// The same, returning a `Solution` with x and the report.
template <detail::AnyMatrix A, detail::RightHandSide B, detail::Backend Backend = Cpu>
[[nodiscard]] auto solve_complex_symmetric(const A& a, const B& b, const Options& options = {},
                                           Backend&& backend = Backend{}) {
  return detail::solve_and_return<Method::lu, detail::Symmetry::symmetric>(a, b, options, backend);
}

/// Minimises ‖B − A X‖₂ column by column, by QR. Where that leaves X open, because A is
/// wide or its rank is deficient, X is the solution of least norm.
template <detail::AnyMatrix A, detail::AnyColumns B, detail::AnyColumns X,
          detail::Backend Backend = Cpu>
[[nodiscard]] Report least_squares(const A& a, const B& b, X&& x, const Options& options = {},
                                   Backend&& backend = Backend{}) {
  return detail::solve_once<Method::qr>(a, b, x, options, backend);
}

/// The same, returning a `Solution` with x and the report.
template <detail::AnyMatrix A, detail::RightHandSide B, detail::Backend Backend = Cpu>
[[nodiscard]] auto least_squares(const A& a, const B& b, const Options& options = {},
                                 Backend&& backend = Backend{}) {
  return detail::solve_and_return<Method::qr>(a, b, options, backend);
}

}  // namespace hone
