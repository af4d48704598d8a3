// Checks of a collective call's arguments.
#pragma once

#include "hone/core/options.hpp"
#include "hone/mpi/matrix.hpp"
#include "hone/mpi/whole_vectors.hpp"
#include "hone/solver/triangle_checks.hpp"

namespace hone::detail {

template <class T>
int context_of(const mpi::Matrix<T>& a) {
  return a.descriptor()[1];
}

template <class T>
auto checked(const Grid& grid, char name, const mpi::Matrix<T>& a) {
  const auto [type, context, rows, cols, row_block, col_block, row_source, col_source, stride] =
      a.descriptor();
  if (type != 1 || context != grid.context) {
    throw_misuse(name, "'s descriptor on rank ", grid.all.rank(), " has type ", type,
                 " and context ", context, ", but needs 1 and ", grid.context);
  }
  if (rows < 0 || cols < 0 || row_block < 1 || col_block < 1) {
    throw_misuse(name, " cannot be ", rows, " x ", cols, " in blocks of ", row_block, " x ",
                 col_block);
  }
  if (row_source < 0 || row_source >= grid.rows || col_source < 0 || col_source >= grid.cols) {
    throw_misuse(name, " starts at process (", row_source, ", ", col_source, "), outside a ",
                 grid.rows, " x ", grid.cols, " grid");
  }
  grid.all.require_same(concatenate("descriptors for ", name),
                        {a.descriptor().begin() + 2, a.descriptor().end() - 1});
  const Axis down{rows, row_block, grid.rows, row_source, grid.row};
  const Axis across{cols, col_block, grid.cols, col_source, grid.col};
  require_addressable(down.count(), across.count());
  const auto local = internal(MatrixView<T>(a.local(), down.count(), across.count(), stride));
  return Cyclic<std::remove_pointer_t<decltype(local.data())>>{local, down, across, context};
}

/// As on one machine.
template <class T>
void require_hermitian(const Grid& grid, const Cyclic<const T>& a, Triangle triangle) {
  const auto is_filled = [&](bool below) {
    bool found = false;
    for (Index j = 0; j < a.local.cols() && !found; ++j) {
      const Index col = a.across.global(j);
      const Range rows = a.down.local(below ? Range{col + 1, a.rows() - col - 1} : Range{0, col});
      for (Index i = rows.first; i < rows.end() && !found; ++i) {
        found = !(a.local(i, j) == T{0});
      }
    }
    return grid.all.largest(found);
  };
  if (triangle == Triangle::automatic && !is_filled(true) && is_filled(false)) {
    refuse_unnamed_triangle();
  }
  a.for_each_diagonal([](Index i, T element) {
    if (is_plainly_complex(element, element)) {
      refuse_diagonal(i);
    }
  });
}

inline void require_same(const Grid& grid, const Options& options) {
  const auto number = [](auto value) { return static_cast<double>(static_cast<int>(value)); };
  grid.all.require_same(
      "options",
      {number(options.precision), number(options.fallback), number(options.accuracy),
       options.tolerance, number(options.max_steps), number(options.refinement),
       number(options.triangle), number(options.operation), number(options.use_initial_guess),
       options.rank_tolerance, number(options.check), options.determinant_tolerance});
}

}  // namespace hone::detail
