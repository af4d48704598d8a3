// Columns between a lane's memory and Eigen's.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <type_traits>

#include "hone/core/backend.hpp"
#include "hone/core/matrix.hpp"
#include "hone/core/random.hpp"
#include "hone/core/ridged.hpp"

namespace hone::detail {

template <Lane L, class Element, class W = std::remove_const_t<Element>>
Eigen::VectorX<StandardOf<W>> to_host(L& lane, MatrixView<Element> column) {
  Eigen::VectorX<StandardOf<W>> host(column.rows());
  lane.download(
      static_cast<const W*>(column.data()),
      std::span(reinterpret_cast<W*>(host.data()), static_cast<std::size_t>(host.size())));
  return host;
}

/// Fills the first rows of the column.
template <Lane L, class W>
void from_host(L& lane, const Eigen::VectorX<StandardOf<W>>& host, MatrixView<W> column) {
  lane.upload(
      std::span(reinterpret_cast<const W*>(host.data()), static_cast<std::size_t>(host.size())),
      column.data());
}

/// Uniform in (−½, ½), and always the same.
template <class Element>
Eigen::VectorX<Element> random_vector(Index length) {
  return Eigen::VectorX<Element>::NullaryExpr(
      length, [](Index i) { return Element{random_fraction(i) - 0.5}; });
}

/// In FP64, a few rows at a time.
template <class W, Lane L, class T>
Eigen::MatrixX<StandardOf<W>> matrix_on_host(L& lane, const Ridged<ScaledView<T>>& a) {
  constexpr Index height = 1024;
  const Matrix<W, L> rows(lane, height, a.cols());
  Eigen::MatrixX<StandardOf<W>> host(a.rows(), a.cols());
  const MatrixView<W> to(reinterpret_cast<W*>(host.data()), a.rows(), a.cols());
  for (Index first = 0; first < a.rows(); first += height) {
    const MatrixView<W> part = rows.view().row_range(0, std::min(height, a.rows() - first));
    copy_rows(lane, a, first, part);
    lane.transfer(ConstView<W>(part), to.row_range(first, part.rows()));
  }
  return host;
}

}  // namespace hone::detail
