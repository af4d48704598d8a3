// How threads go through a matrix, reading each stored element from memory once.
#pragma once

#include <algorithm>

#include "hone/core/matrix.hpp"
#include "hone/cpu/copy.hpp"

namespace hone::detail {

/// A general block of a matrix, and where it lies.
template <class T>
struct Submatrix {
  ScaledView<T> a;
  Range rows;
  Range cols;
};

/// The size of a block: this many of the stored rows or columns, and this far along them.
struct SubmatrixShape {
  Index lines;
  Index length;
};

/// The diagonal blocks of a Hermitian matrix are written out in full, up to this order.
inline constexpr Index written_order = 64;

/// Presents a Hermitian matrix as general blocks. Each stored block is followed by its mirror
/// image, which then comes from the cache.
template <class T>
struct HermitianWalk {
  const ScaledView<T>& a;
  SubmatrixShape shape;
  /// Room for one diagonal block.
  T* workspace;
  TaskRef<const Submatrix<T>&> visit;
  bool visits_mirrors = true;

  HONE_OUT_OF_LINE void on_diagonal(Range range) const {
    if (range.count <= written_order) {
      visit(Submatrix<T>{written_out(range), range, range});
      return;
    }
    const Range top{range.first, round_up(range.count / 2, written_order)};
    const Range bottom{top.end(), range.count - top.count};
    on_diagonal(top);
    below_diagonal(bottom, top);
    on_diagonal(bottom);
  }

  HONE_OUT_OF_LINE void below_diagonal(Range rows, Range cols) const {
    const bool by_rows = a.values.row_major();
    const Range lines = by_rows ? rows : cols;
    const Range along = by_rows ? cols : rows;
    for (Index i = lines.first; i < lines.end(); i += shape.lines) {
      for (Index j = along.first; j < along.end(); j += shape.length) {
        const Range some_lines{i, std::min(shape.lines, lines.end() - i)};
        const Range stretch{j, std::min(shape.length, along.end() - j)};
        block_and_mirror(by_rows ? some_lines : stretch, by_rows ? stretch : some_lines);
      }
    }
  }

  void block_and_mirror(Range down, Range across) const {
    const ScaledView<T> mirrored = a.adjoint().scaled_by(a.row_scales, a.col_scales);
    visit(Submatrix<T>{a.block(down.first, across.first, down.count, across.count), down, across});
    if (visits_mirrors) {
      visit(Submatrix<T>{mirrored.block(across.first, down.first, across.count, down.count), across,
                         down});
    }
  }

  ScaledView<T> written_out(Range range) const {
    ScaledView<T> block = a.block(range.first, range.first, range.count, range.count);
    const Index n = range.count;
    const Index down = block.values.row_major() ? block.values.leading_dimension() : 1;
    const Index stride = padded_length<T>(n);
    for (Index j = 0; j < n; ++j) {
      const T* column = &block.values(0, j);
      workspace[j + j * stride] = real_part(column[j * down]);
      for (Index i = j + 1; i < n; ++i) {
        const T element = column[i * down];
        workspace[i + j * stride] = element;
        workspace[j + i * stride] = conjugate(element);
      }
    }
    block.values = ConstView<T>(workspace, n, n, stride);
    return block;
  }
};

template <class T>
Index written_elements(const ScaledView<T>& a) {
  const Index order = std::min(a.rows(), written_order);
  return order * padded_length<T>(order);
}

/// How an operation wants its parts.
struct Traversal {
  /// The most rows of a general matrix that a thread takes at once.
  Index rows;
  SubmatrixShape hermitian;
  /// As in `Team::run`, for each element of the matrix.
  Index weight = 1;
  /// The doubles of workspace that a visit needs.
  Index spare = 0;
  /// If not, a visit to a block below the diagonal does the work of its mirror image too.
  bool visits_mirrors = true;
};

/// For an operation that waits for memory. Long pieces of a column stream best, as long as their
/// sums stay in the L2 cache.
template <class T>
Traversal streaming(const ScaledView<T>& a, Index weight = 1) {
  constexpr Index row_major_rows = 256;
  constexpr Index column_major_rows = 4096;
  constexpr SubmatrixShape quarter_megabyte{16, 16384 / sizeof(T)};
  return {a.values.row_major() ? row_major_rows : column_major_rows, quarter_megabyte, weight};
}

/// The rows are cut into ranges, which meet in pairs as in a round-robin tournament. So no two
/// threads have the same rows at once, and each row gets its parts in a fixed order.
template <class T>
void for_each_hermitian_submatrix(Team& team, const ScaledView<T>& a, const Traversal& how,
                                  TaskRef<const Submatrix<T>&, double*> visit) {
  // A round has half as many tasks as there are ranges.
  constexpr Index shortest_light_range = 128;
  const Index shortest_range = std::max(shortest_light_range / how.weight, written_order);
  const Index n = a.rows();
  const Index most_ranges = team.size() == 1 ? 1 : 2 * team.size();
  const Index wanted = std::clamp<Index>(n / shortest_range, 1, most_ranges);
  const Index length = round_up(ceil_div(n, wanted), row_unit);
  const Index ranges = ceil_div(n, length);
  const Index written_doubles = written_elements(a) * parts_in<T>;
  for (Index round = 0; round < ranges; ++round) {
    team.run(ranges, n * length * how.weight, [&](Index i, Scratch& scratch) {
      const Index partner = (ranges + round - i) % ranges;
      auto* spare = scratch.get<double>(how.spare + written_doubles);
      const auto visit_with_spare = [&](const Submatrix<T>& part) { visit(part, spare); };
      const HermitianWalk<T> walk{a, how.hermitian, reinterpret_cast<T*>(spare + how.spare),
                                  TaskRef<const Submatrix<T>&>(visit_with_spare),
                                  how.visits_mirrors};
      if (partner == i) {
        walk.on_diagonal(piece(i, length, n));
      } else if (partner > i) {
        walk.below_diagonal(piece(partner, length, n), piece(i, length, n));
      }
    });
  }
}

/// Calls visit(part, workspace) for parts that together are `a`. A visit may add to the results for
/// the part's rows.
template <class T, class Visit>
void for_each_submatrix(Team& team, const ScaledView<T>& a, const Traversal& how,
                        const Visit& visit) {
  if (a.values.empty()) {
    return;
  }
  if (a.hermitian) {
    for_each_hermitian_submatrix(team, a, how, TaskRef<const Submatrix<T>&, double*>(visit));
    return;
  }
  team.run_pieces(
      a.rows(), team.share(a.rows(), row_unit, how.rows), a.rows() * a.cols() * how.weight,
      [&](Range rows, Scratch& scratch) {
        visit(Submatrix<T>{a.block(rows.first, 0, rows.count, a.cols()), rows, {0, a.cols()}},
              scratch.get<double>(how.spare));
      });
}

}  // namespace hone::detail
