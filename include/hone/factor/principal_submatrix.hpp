// Scattered elements of a scaled matrix in the host's memory.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "hone/factor/reordered.hpp"

namespace hone::detail {

/// Some rows of a matrix, in order, and the same columns.
template <class T>
struct PrincipalSubmatrix {
  using W = WideOf<T>;

  ScaledView<T> a;
  std::span<const Index> rows;

  Index order() const { return std::ssize(rows); }
  W operator()(Index i, Index j) const { return scaled_element(a, rows[i], rows[j]); }

  /// to(i, j) ← element (down[i], across[j]), of the adjoint on side 1. Both lists are sorted. Of a
  /// Hermitian matrix, `upper` leaves out what lies below its diagonal.
  void gather(int side, std::span<const Index> down, std::span<const Index> across,
              MatrixView<W> to, bool upper = false) const {
    if (!upper && !(side == 1 && !a.hermitian)) {
      gather_stored(a, down, across, to);
    }
    if (a.hermitian || side == 1) {
      ScaledView<T> conjugated = a;
      conjugated.conjugated = !a.conjugated;
      gather_stored(conjugated, across, down, to.transpose());
    }
  }

 private:
  /// Of a Hermitian matrix, it takes only the lower triangle. It runs along the memory.
  void gather_stored(const ScaledView<T>& from, std::span<const Index> down,
                     std::span<const Index> across, MatrixView<W> to) const {
    const bool by_rows = from.values.row_major();
    const ScaledView<T> stored = by_rows ? from.transpose() : from;
    const std::span<const Index> lines = by_rows ? down : across;
    const std::span<const Index> along = by_rows ? across : down;
    const MatrixView<W> out = by_rows ? to.transpose() : to;
    std::vector<Index> places(along.size());
    std::ranges::transform(along, places.begin(), [&](Index i) { return rows[i]; });
    const Index step = out.row_major() ? out.leading_dimension() : 1;
    for (Index l = 0; l < std::ssize(lines) && !along.empty(); ++l) {
      const Index line = rows[lines[l]];
      const Index next_line = rows[lines[std::min(l + 1, std::ssize(lines) - 1)]];
      const auto [below, above] = std::equal_range(places.begin(), places.end(), line);
      const Index first = a.hermitian && !by_rows ? below - places.begin() : 0;
      const Index end = a.hermitian && by_rows ? above - places.begin() : std::ssize(places);
      W* results = &out(0, l);
      if (first < end) {
        gather_column(stored, std::span(places).subspan(first, end - first), line, next_line,
                      results + first * step, step);
      }
      if (a.hermitian && below != above) {
        W& diagonal = results[(below - places.begin()) * step];
        diagonal = real_part(diagonal);
      }
    }
  }
};

}  // namespace hone::detail
