// Between the vectors that every rank holds whole, and each rank's share of them.
#pragma once

#include <span>
#include <vector>

#include "hone/mpi/grid.hpp"

namespace hone::detail {

/// Column-major and without gaps, so that it can be sent as one array. It starts as zero.
template <class T>
struct Block {
  Block(Index rows, Index cols)
      : values(static_cast<std::size_t>(rows * cols)), view(values.data(), rows, cols) {}

  Block(const Block&) = delete;
  Block(Block&&) noexcept = default;

  std::vector<T> values;
  MatrixView<T> view;
};

template <class T>
Block<std::remove_const_t<T>> pick_rows(MatrixView<T> from, std::span<const Index> rows) {
  Block<std::remove_const_t<T>> picked(std::ssize(rows), from.cols());
  for (Index j = 0; j < from.cols(); ++j) {
    for (Index i = 0; i < std::ssize(rows); ++i) {
      picked.view(i, j) = from(rows[i], j);
    }
  }
  return picked;
}

/// Calls visit(an element of this rank, its global row, its column among `cols`).
template <class T, class Visit>
void for_each_own(const Cyclic<T>& a, Range cols, const Visit& visit) {
  const std::vector<Index> rows = a.down.globals();
  const Range own = a.across.local(cols);
  for (Index j = own.first; j < own.end(); ++j) {
    const Index col = a.across.global(j) - cols.first;
    for (Index i = 0; i < std::ssize(rows); ++i) {
      visit(a.local(i, j), rows[i], col);
    }
  }
}

/// Some columns, on every rank.
template <class W, class T>
Block<W> gather(const Grid& grid, const Cyclic<T>& a, Range cols) {
  Block<W> whole(a.rows(), cols.count);
  for_each_own(a, cols,
               [&](T& element, Index i, Index j) { whole.view(i, j) = static_cast<W>(element); });
  grid.all.sum(std::span(whole.values));
  return whole;
}

template <class W, class T>
void scatter(MatrixView<W> whole, Index first_col, const Cyclic<T>& a) {
  for_each_own(a, {first_col, whole.cols()},
               [&](T& element, Index i, Index j) { element = static_cast<T>(whole(i, j)); });
}

/// A vector that ScaLAPACK ties to one axis of a matrix, and counts from one.
inline std::vector<Index> gather_indices(const Grid& grid, const Axis& axis,
                                         const std::vector<int>& local) {
  std::vector<Index> whole(static_cast<std::size_t>(axis.size));
  for (Index i = 0; i < axis.count(); ++i) {
    whole[axis.global(i)] = local[i] - 1;
  }
  grid.all.combine(std::span(whole),
                   [](Index& most, Index other) { most = std::max(most, other); });
  return whole;
}

}  // namespace hone::detail
