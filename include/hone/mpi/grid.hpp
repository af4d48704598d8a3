// A BLACS process grid, and the block-cyclic way in which a matrix lies on it.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "hone/core/view.hpp"
#include "hone/cpu/team.hpp"
#include "hone/mpi/communicator.hpp"
#include "hone/mpi/scalapack.hpp"

namespace hone::detail {

/// How the rows of a matrix are dealt to the process rows, or its columns to the process columns.
struct Axis {
  Index size = 0;
  Index block = 1;
  int processes = 1;
  /// The coordinate that has the first block, and this rank's.
  int source = 0;
  int own = 0;

  int owner(Index global) const { return static_cast<int>((source + global / block) % processes); }
  bool owns(Index global) const { return owner(global) == own; }

  /// How many of this rank's indices are below a global one. For one of its own, that is its place.
  Index count_below(Index global) const {
    const Index cycle = block * processes;
    return global / cycle * block + std::clamp<Index>(global % cycle - turn() * block, 0, block);
  }

  Index count() const { return count_below(size); }

  /// This rank's part of a global range.
  Range local(Range global) const {
    return {count_below(global.first), count_below(global.end()) - count_below(global.first)};
  }

  Index global(Index local) const {
    return (local / block * processes + turn()) * block + local % block;
  }

  std::vector<Index> globals() const {
    std::vector<Index> indices(static_cast<std::size_t>(count()));
    for (Index i = 0; i < std::ssize(indices); ++i) {
      indices[i] = global(i);
    }
    return indices;
  }

  Axis resized(Index new_size) const { return {new_size, block, processes, source, own}; }

 private:
  Index turn() const { return (own - source + processes) % processes; }
};

/// ScaLAPACK finds an element of a rank's share with 32-bit arithmetic.
inline void require_addressable(Index leading_dimension, Index cols) {
  if (leading_dimension * cols > std::numeric_limits<int>::max()) {
    throw_misuse("a rank's share of ", leading_dimension, " x ", cols,
                 " is beyond the 2^31 elements that ScaLAPACK can address; use more ranks");
  }
}

template <class T>
MatrixView<T> part(MatrixView<T> a, Range rows, Range cols) {
  return a.block(rows.first, cols.first, rows.count, cols.count);
}

/// This rank's column-major share of a matrix.
template <class T>
struct Cyclic {
  MatrixView<T> local;
  Axis down;
  Axis across;
  int context = 0;

  Index rows() const { return down.size; }
  Index cols() const { return across.size; }

  /// This rank's share of a block that is given in global indices.
  MatrixView<T> share(Range rows, Range cols) const {
    return part(local, down.local(rows), across.local(cols));
  }

  std::array<int, 9> descriptor() const {
    const auto narrow = [](Index value) { return static_cast<int>(value); };
    return {1,
            context,
            narrow(rows()),
            narrow(cols()),
            narrow(down.block),
            narrow(across.block),
            down.source,
            across.source,
            narrow(std::max<Index>(local.leading_dimension(), 1))};
  }

  /// Calls visit(i, element (i, i)) for those on this rank.
  template <class Visit>
  void for_each_diagonal(const Visit& visit) const {
    for (Index j = 0; j < local.cols(); ++j) {
      if (const Index i = across.global(j); i < rows() && down.owns(i)) {
        visit(i, local(down.count_below(i), j));
      }
    }
  }
};

enum class Along { row, column };

class Grid {
 public:
  /// Throws on a rank that is not in the grid, since that has nobody to tell.
  explicit Grid(int blacs_context) : context(blacs_context), all(communicator_of(blacs_context)) {
    blacs::grid_info(context, &rows, &cols, &row, &col);
  }

  int rank_at(int process_row, int process_col) const { return process_row * cols + process_col; }

  /// Copies a column-major block from one rank of each process row, or column, to the others in it.
  /// `all.agree()` must come first.
  template <class T>
  void broadcast(Along along, int source, MatrixView<T> block) const {
    const bool in_row = along == Along::row;
    const auto words = [](Index count) {
      return static_cast<int>(count * Index{sizeof(T) / sizeof(int)});
    };
    const char* scope = in_row ? "Row" : "Column";
    if (block.empty() || (in_row ? cols : rows) == 1) {
      return;
    }
    const auto width = static_cast<int>(block.cols());
    if (source == (in_row ? col : row)) {
      blacs::send(context, scope, " ", words(block.rows()), width, block.data(),
                  words(block.leading_dimension()));
    } else {
      blacs::receive(context, scope, " ", words(block.rows()), width, block.data(),
                     words(block.leading_dimension()), in_row ? row : source,
                     in_row ? source : col);
    }
  }

  int context;
  /// Ranked row by row.
  Communicator all;
  int rows = 0;
  int cols = 0;
  int row = 0;
  int col = 0;

 private:
  static MPI_Comm communicator_of(int context) {
    constexpr int system_handle = 10;
    int rows = -1;
    int unused = 0;
    int initialised = 0;
    MPI_Initialized(&initialised);
    if (initialised != 0 && context >= 0) {
      require_thread_may_call_mpi();
      blacs::grid_info(context, &rows, &unused, &unused, &unused);
    }
    if (rows < 1) {
      throw_misuse("this rank is in no BLACS grid with the context ", context);
    }
    int handle = 0;
    blacs::get(context, system_handle, &handle);
    // The caller may hold the same handle, so it is not freed.
    return blacs::communicator(handle);
  }
};

}  // namespace hone::detail
