// Whether a sparse inverse would serve a matrix, from the same construction on two samples of it. A
// wrong guess only costs time.
//
// Rows drawn at random show what acts over long distances, such as a wave. The neighbours of one
// row lie as densely as the points of A, and so show a kernel that is too smooth on that scale.
#pragma once

#include "hone/factor/sparse_inverse.hpp"
#include "hone/plan/outlook.hpp"
#include "hone/refine/arnoldi.hpp"
#include "hone/refine/probes.hpp"

namespace hone::detail {

/// Takes a few steps of GMRES on the principal submatrix with these rows. `norm` is ‖A‖∞.
template <bool Hermitian, Lane L, class T>
SparseOutlook try_on_sample(L& lane, const ScaledView<T>& a, double norm,
                            const std::vector<Index>& rows) {
  using W = WideOf<T>;
  // The groups are smaller than those of A, or they would cover most of the sample.
  constexpr SparseShape shape{16, 32, 96};
  constexpr int steps = 15;
  const Index order = std::ssize(rows);
  const PrincipalSubmatrix<T> sample{a, rows};
  SparseInverse<L, W, Hermitian> inverse(lane, order, order);
  if (inverse.factor(lane, sample, shape, always_go_on).failure) {
    return {};
  }
  const Matrix<Index, L> list(lane, order, 1);
  lane.upload(rows, list.data());
  ReorderedMatrix<L, T> reordered(lane, a, list.data(), list.data());
  ScaledView<W> dense = unscaled(reordered.block(0, 0, order, order));
  dense.hermitian = Hermitian;

  const Matrix<W, L> vectors(lane, order, 2);
  const MatrixView<W> z = vectors.col(0);
  const MatrixView<W> w = vectors.col(1);
  lane.for_each(order, 1, FillNormal<W>{w});
  fill(lane, z, 0);
  Arnoldi<L, W> space;
  space.start(lane, z, w);
  double inverse_norm = 0;
  int step = 0;
  for (; step < steps && !space.exhausted(); ++step) {
    lane.copy(unscaled(space.next_direction()), w);
    inverse.solve(lane, false, w, z);
    inverse_norm = step == 0 ? two_norm(lane, z) : inverse_norm;
    fill(lane, w, 0);
    lane.multiply(1, dense, z, w);
    space.extend(lane, z, w, false);
  }
  // The residual must fall from ‖b‖ to u‖A‖‖x‖, and that of a probe to its limit.
  const double reduction = std::min(2 * roundoff_of<T> * norm * inverse_norm,
                                    probe_limit(2 * probe_count) / std::sqrt(a.rows()));
  const double bits = std::fmax(-std::log2(space.reduction()) / std::max(step, 1), 0);
  const SparseOutlook outlook{bits, -std::log2(reduction) / bits};
  // Slow steps on a sample turn out slower still on A, so they are not extrapolated far.
  return outlook.steps <= 2 * steps ? outlook : SparseOutlook{};
}

/// The worse of the two samples.
template <bool Hermitian, Lane L, class T>
SparseOutlook try_sparse_inverse(L& lane, const ScaledView<T>& a, double norm) {
  const Index order = std::min<Index>(a.rows(), 768);
  std::vector<Index> drawn = drawn_first(a.rows(), order);
  drawn.resize(order);
  const std::vector<Index> all = in_order(a.rows());
  const std::vector<double> distances =
      RowDistances<T>({a, all}).table(all, std::span(drawn).first(1));
  const SparseOutlook near = try_on_sample<Hermitian>(
      lane, a, norm, with_least_keys(keyed_by(all, distances.data()), order));
  if (std::isinf(near.steps)) {
    return near;
  }
  std::ranges::sort(drawn);
  const SparseOutlook far = try_on_sample<Hermitian>(lane, a, norm, drawn);
  return {std::min(far.bits_per_step, near.bits_per_step), std::max(far.steps, near.steps)};
}

}  // namespace hone::detail
