// `solve_symmetric` behind its boundary: LU of a copy that has both triangles.
#pragma once

#include <algorithm>

#include "hone/solve/solver.hpp"

namespace hone::detail {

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

template <Lane L, class T>
void solve_mirrored(L& lane, ConstView<T> callers_a, ConstView<T> b, MatrixView<T> x,
                    const Options& options, Report& report) {
  require_valid(lane, options);
  require_separate(callers_a, x);
  Staging<T, L> staged;
  const ConstView<T> a = staged.input(lane, callers_a);
  const Matrix<T, L> whole =
      mirrored(lane, options.triangle == Triangle::lower ? unscaled(a) : adjoint(a));
  solve_on_lane<Method::lu>(lane, ConstView<T>(whole.view()), b, x, options, report);
  if (report.non_finite_at && report.non_finite_at->matrix == 'A') {
    report.non_finite_at = find_non_finite(lane, 'A', a, options.triangle);
  }
}

template <class T, class Backend>
void solve_mirrored_views(Backend& backend, ConstView<T> a, ConstView<T> b, MatrixView<T> x,
                          const Options& options, Report& report) {
  in_default_environment([&] {
    solve_mirrored(BackendAccess::lane(backend), internal(a), internal(b), internal(x), options,
                   report);
  });
}

}  // namespace hone::detail
