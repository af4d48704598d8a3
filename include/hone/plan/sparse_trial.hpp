// Whether a sparse inverse would serve a matrix, from the same construction on a sample of it. A
// wrong guess only costs time.
#pragma once

#include "hone/factor/sparse_inverse.hpp"
#include "hone/refine/arnoldi.hpp"
#include "hone/refine/probes.hpp"

namespace hone::detail {

/// The bits that a step of GMRES should gain on A itself, or zero.
template <bool Hermitian, Lane L, class T>
double try_sparse_inverse(L& lane, const ScaledView<T>& a) {
  using W = WideOf<T>;
  // The groups are smaller than those of A, or they would cover most of the sample.
  constexpr SparseShape shape{16, 32, 96};
  constexpr int steps = 8;
  const Index order = std::min<Index>(a.rows(), 768);
  std::vector<Index> rows = drawn_first(a.rows(), order);
  rows.resize(order);
  std::ranges::sort(rows);
  const PrincipalSubmatrix<T> sample{a, rows};
  SparseInverse<L, W, Hermitian> inverse(lane, order, order);
  if (inverse.factor(lane, sample, shape, always_go_on).failure) {
    return 0;
  }
  const Matrix<Index, L> list(lane, order, 1);
  lane.upload(rows, list.data());
  ReorderedMatrix<L, T> reordered(lane, a, list.data(), list.data());
  const MatrixView<W> dense = reordered.block(0, 0, order, order);

  const Matrix<W, L> vectors(lane, order, 2);
  const MatrixView<W> z = vectors.col(0);
  const MatrixView<W> w = vectors.col(1);
  lane.for_each(order, 1, FillNormal<W>{w});
  fill(lane, z, 0);
  Arnoldi<L, W> space;
  space.start(lane, z, w);
  int step = 0;
  for (; step < steps && !space.exhausted(); ++step) {
    lane.copy(unscaled(space.next_direction()), w);
    inverse.solve(lane, false, w, z);
    fill(lane, w, 0);
    lane.multiply(1, unscaled(dense), z, w);
    space.extend(lane, z, w, false);
  }
  // Fitted to covariances, splines and potentials, on which the larger groups gain more.
  constexpr double gain_at_one_bit = 2.2;
  return gain_at_one_bit *
         std::sqrt(std::fmax(-std::log2(space.reduction()) / std::max(step, 1), 0));
}

}  // namespace hone::detail
