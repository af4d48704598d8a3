// Columns between a lane's memory and Eigen's.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <type_traits>

#include "hone/core/backend.hpp"
#include "hone/core/matrix.hpp"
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

/// A product with columns of I is a copy that every back end can make.
template <class W, Lane L, class A>
Eigen::MatrixX<StandardOf<W>> matrix_on_host(L& lane, const Ridged<A>& a) {
  constexpr Index width = 64;
  const Matrix<W, L> units(lane, a.cols(), width);
  const Matrix<W, L> columns(lane, a.rows(), width);
  Eigen::MatrixX<StandardOf<W>> host(a.rows(), a.cols());
  for (Index first = 0; first < a.cols(); first += width) {
    const Index count = std::min(width, a.cols() - first);
    set_to_identity(lane, units.first_cols(count), first);
    fill(lane, columns.view(), 0);
    multiply(lane, Sums::plain, 1, a, false, units.first_cols(count), columns.first_cols(count));
    for (Index j = 0; j < count; ++j) {
      host.col(first + j) = to_host(lane, columns.col(j));
    }
  }
  return host;
}

}  // namespace hone::detail
