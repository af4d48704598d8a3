#pragma once

#include <type_traits>

#include "hone/api/eigen.hpp"
#include "hone/core/options.hpp"
#include "hone/core/task_ref.hpp"

#ifndef HONE_COMPILED
#include "hone/solver/operator_solve.hpp"
#endif

namespace hone {
namespace detail {

#ifdef HONE_COMPILED
/// Each function takes one vector, and fills in another.
template <class T>
HONE_EXPORT Report refine_views(TaskRef<const T*, T*> multiply, double norm,
                                TaskRef<const T*, T*> solve, ConstView<T> b, MatrixView<T> x,
                                const Options& options);
#endif

/// A function of two Eigen vectors, as one of their addresses.
template <class T, class Function>
auto on_addresses(Function& function, Index length) {
  return [&function, length](const T* in, T* out) {
    const Eigen::Map<const Eigen::VectorX<T>> from(in, length);
    Eigen::Map<Eigen::VectorX<T>> to(out, length);
    function(from, to);
  };
}

}  // namespace detail

/// Solves A X = B by the solvers' own refinement, around the caller's operator and approximate
/// solver.
///
/// multiply(x, y) sets y = A x in FP64, and solve(r, z) sets z ≈ A⁻¹r, as roughly and as variably
/// as it likes. Each gets two Eigen::Map vectors, of which the first is never zero and the second
/// starts as zero. They are also called for the two probes. `norm` is ‖A‖∞, or a lower bound on it.
///
/// B and X are MatrixViews or Eigen objects of `double` or `std::complex<double>`, and X may be B.
/// The test is that of a `tolerance`, by default max(√n, 10) u, on the system as it is and on the
/// residual that `multiply` gives. The functions run in the default floating-point environment.
/// What they throw passes through, and leaves X as it was.
template <class Multiply, class Solve, detail::AnyColumns B, detail::AnyColumns X>
[[nodiscard]] Report refine(Multiply&& multiply, double norm, Solve&& solve, const B& b, X&& x,
                            const Options& options = {}) {
  using T = detail::ScalarOf<B>;
  using Function = detail::TaskRef<const T*, T*>;
  static_assert(std::is_same_v<detail::RealOf<T>, double>, "refine needs residuals in FP64");
  const detail::Operand<T> rhs(detail::as_matrix(b));
  const Index n = rhs.view().rows();
  auto&& to = detail::as_matrix(x);
  return detail::refine_views(Function(detail::on_addresses<T>(multiply, n)), norm,
                              Function(detail::on_addresses<T>(solve, n)), rhs.view(),
                              detail::writable_view(to), options);
}

/// The same, returning X as the kind of Eigen vector or matrix that B is.
template <class Multiply, class Solve, detail::RightHandSide B>
[[nodiscard]] auto refine(Multiply&& multiply, double norm, Solve&& solve, const B& b,
                          const Options& options = {}) {
  auto solution = detail::solution_for<Method::custom, detail::ScalarOf<B>>(
      b, detail::as_matrix(b).rows(), options.use_initial_guess);
  solution.report = hone::refine(multiply, norm, solve, b, solution.x, options);
  return solution;
}

}  // namespace hone
