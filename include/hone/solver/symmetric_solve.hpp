// The symmetric solvers behind their boundary: LU of a copy that has both triangles.
#pragma once

#include <algorithm>

#include "hone/solver/single_solve.hpp"

namespace hone::detail {

/// Fills a block from the lower triangle of another. A Hermitian one gets a real diagonal.
template <class T>
struct Mirror {
  ScaledView<T> from;
  bool hermitian;
  MatrixView<T> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const T stored = i >= j ? from.values(i, j) : from.values(j, i);
    to(i, j) = hermitian && i == j ? T{real_part(stored)}
                                   : conjugate_if(from.conjugated != (hermitian && i < j), stored);
  }
};

template <class T>
ScaledView<T> mirror_image(const ScaledView<T>& a, bool hermitian) {
  return hermitian ? a.adjoint() : a.transpose();
}

template <Lane L, class T>
Matrix<T, L> mirrored(L& lane, const ScaledView<T>& lower, bool hermitian) {
  constexpr Index block = 256;
  const Index n = lower.rows();
  Matrix<T, L> whole(lane, n, n);
  for (Index k = 0; k < n; k += block) {
    const Index width = std::min(block, n - k);
    const Index next = k + width;
    lane.for_each(width, width,
                  Mirror<T>{lower.block(k, k, width, width), hermitian,
                            whole.view().block(k, k, width, width)});
    if (next < n) {
      const ScaledView<T> below = lower.block(next, k, n - next, width);
      lane.copy(below, whole.view().block(next, k, n - next, width));
      lane.copy(mirror_image(below, hermitian), whole.view().block(k, next, width, n - next));
    }
  }
  return whole;
}

template <class T, class Backend>
void solve_mirrored_views(Backend& backend, Symmetry symmetry, ConstView<T> callers_a,
                          ConstView<T> b, MatrixView<T> x, const Options& options, Report& report) {
  using Element = InternalOf<T>;
  using L = LaneOf<Backend>;
  L& lane = BackendAccess::lane(backend);
  in_default_environment([&] {
    const bool hermitian = symmetry == Symmetry::hermitian;
    require_separate(callers_a, x);
    require_enumerator("triangle", options.triangle, Triangle::automatic);
    const auto require =
        hermitian ? require_hermitian<L, Element> : require_filled_triangle<L, Element>;
    require(lane, {internal(callers_a), 1, 0}, options.triangle);
    Staging<Element, L> staged;
    const ScaledView<Element> a = unscaled(staged.input(lane, internal(callers_a)));
    const auto whole = mirrored(
        lane, options.triangle == Triangle::upper ? mirror_image(a, hermitian) : a, hermitian);
    Options of_whole = merge(options, no_options);
    of_whole.triangle = Triangle::automatic;
    solve_on_lane<Method::lu>(lane, ConstView<Element>(whole.view()), internal(b), internal(x),
                              of_whole, report);
    if (report.non_finite_at && report.non_finite_at->matrix == 'A') {
      // The search in the triangle reads only the real part of the diagonal.
      report.non_finite_at =
          find_non_finite(lane, 'A', a, options.triangle).value_or(*report.non_finite_at);
    }
  });
}

}  // namespace hone::detail
