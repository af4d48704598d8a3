// A block-cyclic matrix as the refinement sees it. Its scales, like all vectors, are whole on every
// rank.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "hone/mpi/grid.hpp"

namespace hone::detail {

/// The counterpart of `ScaledView`, whose members it has.
template <class T>
struct DistributedView {
  Cyclic<const T> stored;
  bool transposed = false;
  const RealOf<T>* row_scales = nullptr;
  const RealOf<T>* col_scales = nullptr;
  bool conjugated = false;
  bool hermitian = false;

  const Axis& down() const { return transposed ? stored.across : stored.down; }
  const Axis& across() const { return transposed ? stored.down : stored.across; }
  Index rows() const { return down().size; }
  Index cols() const { return across().size; }

  DistributedView transpose() const {
    return {stored, !transposed, col_scales, row_scales, conjugated};
  }
  DistributedView adjoint() const {
    return {stored, !transposed, col_scales, row_scales, !conjugated};
  }

  DistributedView scaled_by(const RealOf<T>* rows, const RealOf<T>* cols) const {
    return {stored, transposed, rows, cols, conjugated, hermitian};
  }

  /// Without the scales.
  ScaledView<T> local() const {
    return {.values = transposed ? stored.local.transpose() : stored.local,
            .conjugated = conjugated};
  }
};

template <class T>
DistributedView<std::remove_const_t<T>> unscaled(const Cyclic<T>& a) {
  return {{a.local, a.down, a.across, a.context}};
}

template <class T>
DistributedView<std::remove_const_t<T>> adjoint(const Cyclic<T>& a) {
  return unscaled(a).adjoint();
}

/// This rank's share of a `DistributedView`, with its scales and global indices.
template <class T>
class LocalShare {
 public:
  explicit LocalShare(const DistributedView<T>& a)
      : a_(a),
        rows_(a.down().globals()),
        cols_(a.across().globals()),
        row_scales_(picked(a.row_scales, rows_)),
        col_scales_(picked(a.col_scales, cols_)) {}

  ScaledView<T> view() const {
    return a_.local().scaled_by(row_scales_.empty() ? nullptr : row_scales_.data(),
                                col_scales_.empty() ? nullptr : col_scales_.data());
  }

  /// Calls visit(part, its global rows, its global columns). The parts on all the ranks add up to
  /// the matrix, which for a Hermitian one has both triangles.
  template <class Visit>
  void for_each_part(const Visit& visit) const {
    const auto visit_block = [&](const ScaledView<T>& block, Range rows, Range cols,
                                 bool mirrored) {
      const std::span<const Index> down = std::span(rows_).subspan(rows.first, rows.count);
      const std::span<const Index> across = std::span(cols_).subspan(cols.first, cols.count);
      if (!block.values.empty()) {
        mirrored ? visit(block.adjoint(), across, down) : visit(block, down, across);
      }
    };
    if (!a_.hermitian) {
      return visit_block(view(), {0, std::ssize(rows_)}, {0, std::ssize(cols_)}, false);
    }
    std::vector<T> workspace;
    for_each_strip([&](Range crossing, Range below, Range cols) {
      for (const bool mirrored : {false, true}) {
        visit_block(masked(crossing, cols, !mirrored, workspace), crossing, cols, mirrored);
        visit_block(block(below, cols), below, cols, mirrored);
      }
    });
  }

  /// Calls visit(the rows that the diagonal crosses, the rows below those, the columns) for narrow
  /// strips of the local columns.
  template <class Visit>
  void for_each_strip(const Visit& visit) const {
    constexpr Index strip_cols = 128;
    for (Index strip = 0; strip * strip_cols < std::ssize(cols_); ++strip) {
      const Range cols = piece(strip, strip_cols, std::ssize(cols_));
      const Range crossing =
          a_.down().local({cols_[cols.first], cols_[cols.end() - 1] + 1 - cols_[cols.first]});
      visit(crossing, Range{crossing.end(), std::ssize(rows_) - crossing.end()}, cols);
    }
  }

  ScaledView<T> block(Range rows, Range cols) const {
    return view().block(rows.first, cols.first, rows.count, cols.count);
  }

 private:
  static std::vector<RealOf<T>> picked(const RealOf<T>* scales, const std::vector<Index>& indices) {
    std::vector<RealOf<T>> values(scales == nullptr ? 0 : indices.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = scales[indices[i]];
    }
    return values;
  }

  /// A copy of a block with only what is below the diagonal, and perhaps that diagonal's real part.
  ScaledView<T> masked(Range rows, Range cols, bool with_diagonal,
                       std::vector<T>& workspace) const {
    ScaledView<T> result = block(rows, cols);
    workspace.assign(static_cast<std::size_t>(rows.count * cols.count), T{0});
    const MatrixView<T> copy(workspace.data(), rows.count, cols.count);
    for (Index j = 0; j < cols.count; ++j) {
      for (Index i = 0; i < rows.count; ++i) {
        const Index depth = rows_[rows.first + i] - cols_[cols.first + j];
        if (depth > 0 || (depth == 0 && with_diagonal)) {
          copy(i, j) = depth > 0 ? result.values(i, j) : T{real_part(result.values(i, j))};
        }
      }
    }
    result.values = copy;
    return result;
  }

  DistributedView<T> a_;
  std::vector<Index> rows_;
  std::vector<Index> cols_;
  std::vector<RealOf<T>> row_scales_;
  std::vector<RealOf<T>> col_scales_;
};

}  // namespace hone::detail
