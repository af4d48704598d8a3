// Reading a scaled matrix on the device, and moving its elements.
#pragma once

#include <algorithm>

#include "hone/cuda/queue.hpp"

namespace hone::detail {

/// Element (i, j), scaled in the matrix's own precision.
template <class T>
HONE_HOST_DEVICE T element(const ScaledView<T>& a, Index i, Index j) {
  const bool mirrored = a.hermitian && i < j;
  T value = conjugate_if(a.conjugated != mirrored, mirrored ? a.values(j, i) : a.values(i, j));
  value = a.hermitian && i == j ? T{real_part(value)} : value;
  const RealOf<T> row = a.row_scales == nullptr ? 1 : a.row_scales[i];
  const RealOf<T> col = a.col_scales == nullptr ? 1 : a.col_scales[j];
  // The larger goes first, so that no digit underflows on the way.
  return row > col ? value * row * col : value * col * row;
}

template <class From, class To>
struct ReadConverted {
  ScaledView<From> from;
  Index first_col;

  HONE_HOST_DEVICE To operator()(Index i, Index j) const {
    return static_cast<To>(element(from, i, first_col + j));
  }
};

template <class From, class To>
struct CopyConverted {
  ReadConverted<From, To> read;
  MatrixView<To> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { to(i, j) = read(i, j); }
};

template <class From, class To>
struct ConvertArray {
  const From* from;
  To* to;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const { to[i] = static_cast<To>(from[i]); }
};

/// A column-major `to` ← the columns of `from` from `first_col` on.
template <class Q, class From, class To>
void copy_columns(Q& queue, const ScaledView<From>& from, Index first_col, MatrixView<To> to) {
  const ReadConverted<From, To> read{from, first_col};
  if (from.values.row_major()) {
    queue.transposing(read, to);
  } else {
    queue.for_each(to.rows(), to.cols(), CopyConverted<From, To>{read, to});
  }
}

/// The rows that a sequence of swaps can change: first those at the top, and then their partners. A
/// partner that is listed twice gets the same value twice.
struct SwappedRows {
  const Index* pivots;
  Index count;

  HONE_HOST_DEVICE Index row(Index slot) const {
    return slot < count ? slot : pivots[slot - count];
  }
};

/// Follows each of those rows back through the swaps, to where its new contents are now.
struct FindSources {
  SwappedRows rows;
  Index* sources;

  HONE_HOST_DEVICE void operator()(Index slot, Index /*j*/) const {
    Index row = rows.row(slot);
    for (Index i = rows.count - 1; i >= 0; --i) {
      row = row == i ? rows.pivots[i] : (row == rows.pivots[i] ? i : row);
    }
    sources[slot] = row;
  }
};

template <class T>
struct GatherRows {
  ConstView<T> a;
  const Index* sources;
  MatrixView<T> held;

  HONE_HOST_DEVICE void operator()(Index slot, Index j) const {
    held(slot, j) = a(sources[slot], j);
  }
};

template <class T>
struct ScatterRows {
  ConstView<T> held;
  SwappedRows rows;
  MatrixView<T> a;

  HONE_HOST_DEVICE void operator()(Index slot, Index j) const {
    a(rows.row(slot), j) = held(slot, j);
  }
};

/// Swapping in order would be a long chain of dependent accesses, so every element moves at once.
template <class Q, class T>
void permute_rows(Q& queue, MatrixView<T> a, const SwappedRows& rows) {
  if (a.empty()) {
    return;
  }
  // The workspace does not depend on the width, so it does not grow from step to step.
  constexpr Index least_elements = Index{1} << 16;
  const Index slots = 2 * rows.count;
  const Index width = std::max(2 * slots, least_elements / slots);
  auto* sources = queue.staging.template get<Index>(slots);
  const MatrixView<T> held(
      queue.swapped_rows.template get<T>(std::max(slots * width, least_elements)), slots, width);
  queue.for_each(slots, 1, FindSources{rows, sources});
  for (Index j = 0; j < a.cols(); j += width) {
    const MatrixView<T> columns = a.col_range(j, std::min(width, a.cols() - j));
    queue.for_each(slots, columns.cols(), GatherRows<T>{columns, sources, held});
    queue.for_each(slots, columns.cols(), ScatterRows<T>{held, rows, columns});
  }
}

}  // namespace hone::detail
