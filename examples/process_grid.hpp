// A BLACS grid and a matrix on it, as a ScaLAPACK program would have them.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <exception>
#include <hone/mpi/matrix.hpp>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): BLACS's and ScaLAPACK's names.
extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);
int numroc_(const int* size, const int* block, const int* own, const int* source,
            const int* processes);
int indxl2g_(const int* local, const int* block, const int* own, const int* source,
             const int* processes);
}
// NOLINTEND(readability-identifier-naming)

/// MPI, from start to end.
struct MpiWorld {
  MpiWorld() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }

  MpiWorld(const MpiWorld&) = delete;
  MpiWorld& operator=(const MpiWorld&) = delete;

  /// After an exception the other ranks may be waiting. Without this call, mpirun stops them.
  ~MpiWorld() {
    if (std::uncaught_exceptions() == 0) {
      MPI_Finalize();
    }
  }

  int rank = 0;
  int size = 0;
};

/// Of all the ranks.
struct ProcessGrid {
  ProcessGrid(int process_rows, int process_cols, const char* order = "Row") {
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, order, process_rows, process_cols);
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
  }

  ProcessGrid(const ProcessGrid&) = delete;
  ProcessGrid& operator=(const ProcessGrid&) = delete;

  ~ProcessGrid() {
    if (std::uncaught_exceptions() == 0) {
      Cblacs_gridexit(context);
    }
  }

  int context = 0;
  int rows = 0;
  int cols = 0;
  int row = 0;
  int col = 0;
};

struct Blocks {
  int rows;
  int cols = rows;
  int source_row = 0;
  int source_col = 0;
};

template <class T>
struct LocalMatrix {
  /// Each element of this rank is element(its global row, its global column).
  template <class Element>
  LocalMatrix(const ProcessGrid& grid, int m, int n, const Blocks& blocks, const Element& element)
      : rows(own_indices(m, blocks.rows, grid.row, blocks.source_row, grid.rows)),
        cols(own_indices(n, blocks.cols, grid.col, blocks.source_col, grid.cols)),
        descriptor{1,
                   grid.context,
                   m,
                   n,
                   blocks.rows,
                   blocks.cols,
                   blocks.source_row,
                   blocks.source_col,
                   std::max(static_cast<int>(rows.size()), 1)} {
    values.reserve(rows.size() * cols.size());
    for (const int j : cols) {
      for (const int i : rows) {
        values.push_back(element(i, j));
      }
    }
  }

  static std::vector<int> own_indices(int size, int block, int own, int source, int processes) {
    std::vector<int> indices;
    for (int local = 1; local <= numroc_(&size, &block, &own, &source, &processes); ++local) {
      indices.push_back(indxl2g_(&local, &block, &own, &source, &processes) - 1);
    }
    return indices;
  }

  hone::mpi::Matrix<T> matrix() { return {values.data(), descriptor.data()}; }

  std::vector<int> rows;
  std::vector<int> cols;
  std::array<int, 9> descriptor;
  std::vector<T> values;
};
