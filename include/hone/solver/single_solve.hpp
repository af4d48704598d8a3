// The calls that keep nothing, behind their boundary.
#pragma once

#include "hone/solver/small_systems.hpp"
#include "hone/solver/solver.hpp"
#include "hone/solver/triangle_checks.hpp"
#include "hone/system/augmented_system.hpp"
#include "hone/system/square_system.hpp"

namespace hone::detail {

template <Lane L, class T, Method M>
using SystemFor = std::conditional_t<M == Method::qr, AugmentedSystem<L, T>, SquareSystem<L, T, M>>;

/// The options are settled, and the shapes fit.
template <Method M, Lane L, class T>
void solve_by_ladder(L& lane, ConstView<T> a, ConstView<T> b, MatrixView<T> x,
                     const Options& options, Report& report) {
  Staging<T, L> staged;
  SystemFor<L, T, M> system(lane, a.rows(), a.cols(), options);
  Solver<L, T> solver(lane, system);
  solver.assign(unscaled(staged.input(lane, a)), false);
  solver.solve(b, x, overlap_in_memory(b, x), options, report);
}

template <Method M, Lane L, class T>
void solve_on_lane(L& lane, ConstView<T> a, ConstView<T> b, MatrixView<T> x, const Options& given,
                   Report& report) {
  const Options options = settled(lane, given, M);
  require_separate(a, x);
  require_shapes(a, options.operation, b, x);
  if constexpr (M == Method::cholesky) {
    require_hermitian<L, T>(lane, {a, 1, 0}, options.triangle);
  }
  if constexpr (SolvesSmall<L, T, M>) {
    if (solve_if_small<M>(lane, a, b, x, options, report)) {
      return;
    }
  }
  solve_by_ladder<M>(lane, a, b, x, options, report);
}

template <Method M, class T, class Backend>
void solve_views(Backend& backend, ConstView<T> a, ConstView<T> b, MatrixView<T> x,
                 const Options& options, Report& report) {
  static_assert(Scalar<T>, "the scalar must be float, double, or a std::complex of either");
  in_default_environment([&] {
    solve_on_lane<M>(BackendAccess::lane(backend), internal(a), internal(b), internal(x), options,
                     report);
  });
}

}  // namespace hone::detail
