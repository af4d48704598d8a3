// The calls that keep nothing, behind their boundary.
#pragma once

#include "hone/solver/small_systems.hpp"
#include "hone/solver/solver.hpp"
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
  const Options options = settled(lane, given);
  require_separate(a, x);
  require_shapes(a, options.operation, b, x);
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

/// Fills a block from the lower triangle of another, and takes the diagonal as real.
template <class T>
struct Mirror {
  ScaledView<T> from;
  MatrixView<T> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const T stored = i >= j ? from.values(i, j) : from.values(j, i);
    to(i, j) = i == j ? T{real_part(stored)} : conjugate_if(from.conjugated == (i > j), stored);
  }
};

template <Lane L, class T>
Matrix<T, L> mirrored(L& lane, const ScaledView<T>& lower) {
  constexpr Index block = 256;
  const Index n = lower.rows();
  Matrix<T, L> whole(lane, n, n);
  for (Index k = 0; k < n; k += block) {
    const Index width = std::min(block, n - k);
    const Index next = k + width;
    lane.for_each(
        width, width,
        Mirror<T>{lower.block(k, k, width, width), whole.view().block(k, k, width, width)});
    if (next < n) {
      const ScaledView<T> below = lower.block(next, k, n - next, width);
      lane.copy(below, whole.view().block(next, k, n - next, width));
      lane.copy(below.adjoint(), whole.view().block(k, next, width, n - next));
    }
  }
  return whole;
}

/// LU of a copy that has both triangles.
template <class T, class Backend>
void solve_mirrored_views(Backend& backend, ConstView<T> callers_a, ConstView<T> b, MatrixView<T> x,
                          const Options& options, Report& report) {
  using Element = InternalOf<T>;
  auto& lane = BackendAccess::lane(backend);
  in_default_environment([&] {
    require_separate(callers_a, x);
    Staging<Element, LaneOf<Backend>> staged;
    const ScaledView<Element> a = unscaled(staged.input(lane, internal(callers_a)));
    const auto whole = mirrored(lane, options.triangle == Triangle::lower ? a : a.adjoint());
    solve_on_lane<Method::lu>(lane, ConstView<Element>(whole.view()), internal(b), internal(x),
                              options, report);
    if (report.non_finite_at && report.non_finite_at->matrix == 'A') {
      report.non_finite_at = find_non_finite(lane, 'A', a, options.triangle);
    }
  });
}

}  // namespace hone::detail
