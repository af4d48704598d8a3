// Threaded operations that read a matrix once, and so run at the speed of memory.
#pragma once

#include <algorithm>

#include "hone/cpu/copy.hpp"

namespace hone::detail {

/// The most rows of a Hermitian matrix that are taken at once.
inline constexpr Index hermitian_rows = 256;

/// Long pieces of a column stream best, as long as their sums stay in the L2 cache.
template <class T>
Index streaming_rows(const Team& team, const ScaledView<T>& a) {
  constexpr Index row_major_limit = 256;
  constexpr Index column_major_limit = 4096;
  const Index limit = a.values.row_major() ? row_major_limit : column_major_limit;
  return team.share(a.rows(), row_unit, a.hermitian ? hermitian_rows : limit);
}

/// The elements of workspace that `for_each_part` needs.
template <class T>
Index part_workspace(const ScaledView<T>& a, Index rows) {
  return a.hermitian ? rows * rows : 0;
}

/// Calls visit(part, its columns) for parts that together are these rows of `a`. Those of a
/// Hermitian matrix are the stored part, the diagonal block written out, and the mirrored part.
template <class T, class Visit>
void for_each_part(const ScaledView<T>& a, Range rows, T* workspace, const Visit& visit) {
  const Range left{0, a.hermitian ? rows.first : a.cols()};
  visit(a.block(rows.first, 0, rows.count, left.count), left);
  if (!a.hermitian) {
    return;
  }
  ScaledView<T> diagonal = a.block(rows.first, rows.first, rows.count, rows.count);
  const MatrixView<T> whole(workspace, rows.count, rows.count);
  for (Index j = 0; j < rows.count; ++j) {
    whole(j, j) = real_part(diagonal.values(j, j));
    for (Index i = j + 1; i < rows.count; ++i) {
      whole(i, j) = diagonal.values(i, j);
      whole(j, i) = conjugate(diagonal.values(i, j));
    }
  }
  diagonal.values = whole;
  visit(diagonal, rows);
  const Range right{rows.end(), a.cols() - rows.end()};
  const ScaledView<T> mirrored = a.adjoint().scaled_by(a.row_scales, a.col_scales);
  visit(mirrored.block(rows.first, right.first, rows.count, right.count), right);
}

template <class T, class Real>
void row_magnitudes(CpuContext& cpu, const ScaledView<T>& a, Summed summed, Real* largest,
                    Real* sums) {
  std::fill_n(largest, a.rows(), 0);
  std::fill_n(sums, a.rows(), 0);
  const Index length = streaming_rows(cpu.team, a);
  cpu.team.run_pieces(a.rows(), length, a.rows() * a.cols(), [&](Range rows, Scratch& scratch) {
    for_each_part(a, rows, scratch.get<T>(part_workspace(a, length)), [&](const auto& part, Range) {
      in_family(*cpu.kernels, [&](auto tag) {
        add_row_magnitudes(tag, part, summed, largest + rows.first, sums + rows.first);
      });
    });
  });
}

template <class T, class W>
void subtract_exactly(CpuContext& cpu, const ScaledView<T>& a, const W* x, MatrixView<W> sums) {
  const Index length = streaming_rows(cpu.team, a);
  cpu.team.run_pieces(a.rows(), length, a.rows() * a.cols(), [&](Range rows, Scratch& scratch) {
    for_each_part(
        a, rows, scratch.get<T>(part_workspace(a, length)), [&](const auto& part, Range cols) {
          in_family(*cpu.kernels, [&](auto tag) {
            subtract_extended(tag, part, x + cols.first, sums.row_range(rows.first, rows.count));
          });
        });
  });
}

/// Some rows of a product with at most `max_gemv_cols` columns. `whole.errors` is workspace.
template <GemvKind Kind, class T>
void gemv_rows(const KernelTable& kernels, const Gemv<T>& whole, Range rows, T* workspace) {
  const bool by_rows = whole.a.values.row_major();
  Gemv<T> g = whole;
  g.y = whole.y.row_range(rows.first, rows.count);
  g.line_offset = by_rows ? 0 : rows.first;
  g.line_length = by_rows ? whole.a.cols() : whole.a.rows();
  std::fill_n(g.errors.data(), g.errors.rows() * g.errors.cols(), 0);
  for_each_part(whole.a, rows, workspace, [&](const ScaledView<T>& part, Range cols) {
    g.a = part;
    g.x = whole.x.row_range(cols.first, cols.count);
    in_family(kernels, [&](auto tag) { multiply_vectors<Kind>(tag, g); });
  });
  for (Index j = 0; j < g.errors.cols(); ++j) {
    for (Index i = 0; i < rows.count; ++i) {
      g.y(i, j) += g.errors(i, j);
    }
  }
}

/// y ← y + alpha · a · x through the gemv kernel. x and y are column-major.
template <GemvKind Kind, class T, class W = WideOf<T>>
void gemv(CpuContext& cpu, double alpha, const ScaledView<T>& a, Input<W> x, MatrixView<W> y) {
  if (a.values.empty()) {
    return;
  }
  // With many columns the work is arithmetic, and short pieces keep y in the L1 cache.
  constexpr Index many_cols_rows = 128;
  const Index length = y.cols() >= max_gemv_cols
                           ? cpu.team.share(a.rows(), row_unit, many_cols_rows)
                           : streaming_rows(cpu.team, a);
  const Index error_cols = Kind == GemvKind::compensated ? std::min(y.cols(), max_gemv_cols) : 0;
  const Index elements = a.rows() * a.cols() * ceil_div(y.cols(), 4);
  cpu.team.run_pieces(a.rows(), length, elements, [&](Range rows, Scratch& scratch) {
    // An odd multiple of the unit, so that the columns do not compete for one cache set.
    const Index stride = (length / row_unit | 1) * row_unit;
    W* errors = scratch.get<W>(stride * error_cols + part_workspace(a, length));
    for (Index j = 0; j < y.cols(); j += max_gemv_cols) {
      const Index cols = std::min(max_gemv_cols, y.cols() - j);
      const Gemv<T> g{alpha,
                      a,
                      x.col_range(j, cols),
                      y.col_range(j, cols),
                      {errors, stride, std::min(cols, error_cols)}};
      gemv_rows<Kind>(*cpu.kernels, g, rows, reinterpret_cast<T*>(errors + stride * error_cols));
    }
  });
}

}  // namespace hone::detail
