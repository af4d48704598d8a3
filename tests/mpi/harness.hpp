// Whole matrices, dealt out to the ranks and collected again.
#pragma once

#include <hone/api/engine.hpp>
#include <hone/mpi.hpp>

#include "../../examples/process_grid.hpp"
#include "../scalars/reference.hpp"

/// The one that the command line asked for.
const ProcessGrid& test_grid();

inline int world_rank() {
  return hone::detail::Communicator(MPI_COMM_WORLD).rank();
}

inline bool is_last_rank() {
  return world_rank() + 1 == test_grid().rows * test_grid().cols;
}

/// Whether every rank has the same text.
inline bool same_everywhere(const std::string& text) {
  std::array<std::uint64_t, 2> hashes{std::hash<std::string>{}(text),
                                      ~std::hash<std::string>{}(text)};
  MPI_Allreduce(MPI_IN_PLACE, hashes.data(), 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
  return hashes[0] == ~hashes[1];
}

template <class T>
LocalMatrix<T> dealt(const MatrixXcd& whole, Blocks blocks) {
  blocks.source_row %= test_grid().rows;
  blocks.source_col %= test_grid().cols;
  return {test_grid(), static_cast<int>(whole.rows()), static_cast<int>(whole.cols()), blocks,
          [&](int i, int j) {
            return hone::detail::from_parts<T>(whole(i, j).real(), whole(i, j).imag());
          }};
}

template <class T>
MatrixXcd collected(const LocalMatrix<T>& local) {
  MatrixXcd whole = MatrixXcd::Zero(local.descriptor[2], local.descriptor[3]);
  auto value = local.values.begin();
  for (const int j : local.cols) {
    for (const int i : local.rows) {
      whole(i, j) = *value++;
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, whole.data(), static_cast<int>(2 * whole.size()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
  return whole;
}

/// Also checks that every rank has the same report. B and X lie in blocks of their own.
template <class T>
Outcome solve_on_grid(Method method, const MatrixXcd& a, const MatrixXcd& b, hone::Options options,
                      const Blocks& blocks) {
  if (method == Method::qr && !options.fallback && hone::detail::is_rounded(options.precision)) {
    options.precision = Precision::fp32;
  }
  LocalMatrix<T> own_a = dealt<T>(a, blocks);
  LocalMatrix<T> own_b = dealt<T>(b, {blocks.rows, 2});
  LocalMatrix<T> x = dealt<T>(
      MatrixXcd::Zero(hone::detail::unknowns(a, options.operation), b.cols()), {7, 1, 1, 1});
  auto* solver = method == Method::lu ? hone::mpi::solve<T, T, T> : hone::mpi::solve_spd<T, T, T>;
  solver = method == Method::qr ? hone::mpi::least_squares<T, T, T> : solver;
  const hone::Report report = solver(own_a.matrix(), own_b.matrix(), x.matrix(), options, 1);
  CHECK(same_everywhere(
      hone::detail::concatenate(report, std::hexfloat, report.backward_error, report.condition)));
  return {collected(x), report};
}

inline ScalarKind kind_of(bool complex) {
  const auto whole = [](const MatrixXcd& values) { return values; };
  const auto real = [](const MatrixXcd& values) -> MatrixXcd { return values.real(); };
  return {complex ? "complex" : "real",
          complex,
          u64,
          complex ? +whole : +real,
          nullptr,
          nullptr,
          nullptr,
          nullptr,
          nullptr,
          nullptr,
          Precision::int16,
          {}};
}

inline Outcome solve_on_grid(const ScalarKind& kind, Method method, const MatrixXcd& a,
                             const MatrixXcd& b, const hone::Options& options = {},
                             const Blocks& blocks = {32}) {
  return kind.complex ? solve_on_grid<Complex>(method, a, b, options, blocks)
                      : solve_on_grid<double>(method, a, b, options, blocks);
}
