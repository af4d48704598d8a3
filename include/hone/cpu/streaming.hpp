// Threaded operations that read a matrix once.
#pragma once

#include <algorithm>

#include "hone/core/matrix.hpp"
#include "hone/cpu/submatrices.hpp"

namespace hone::detail {

template <class T, class Real>
void row_magnitudes(CpuContext& cpu, const ScaledView<T>& a, Summed summed, Real* largest,
                    Real* sums) {
  std::fill_n(largest, a.rows(), 0);
  std::fill_n(sums, a.rows(), 0);
  for_each_submatrix(cpu.team, a, streaming(a), [&](const Submatrix<T>& part, double*) {
    in_family(*cpu.kernels, [&](auto tag) {
      add_row_magnitudes(tag, part.a, summed, largest + part.rows.first, sums + part.rows.first);
    });
  });
}

template <class T, class W>
void subtract_exactly(CpuContext& cpu, const ScaledView<T>& a, const W* x, MatrixView<W> sums) {
  // Its sums take long to gather, so the parts are square.
  constexpr Index side = 512;
  constexpr Index weight = 4;
  Traversal how = streaming(a, weight);
  how.hermitian = {side, side};
  for_each_submatrix(cpu.team, a, how, [&](const Submatrix<T>& part, double*) {
    in_family(*cpu.kernels, [&](auto tag) {
      subtract_extended(tag, part.a, x + part.cols.first,
                        sums.row_range(part.rows.first, part.rows.count));
    });
  });
  // Adding zero brings each value into its high word.
  for (Index i = 0; i < as_real(sums).rows(); ++i) {
    ExtendedSum{}.add_to(as_real(sums), i);
  }
}

/// The share of a product that one part of the matrix makes.
template <class T>
Gemv<T> share_of(const Gemv<T>& whole, const Submatrix<T>& part) {
  const auto rows_of = [&](auto matrix, Range rows) {
    return matrix.empty() ? matrix : matrix.row_range(rows.first, rows.count);
  };
  return {.alpha = whole.alpha,
          .a = part.a,
          .x = rows_of(whole.x, part.cols),
          .y = rows_of(whole.y, part.rows),
          .errors = rows_of(whole.errors, part.rows)};
}

/// Of a block below the diagonal of a real symmetric matrix, and of its mirror image.
template <GemvKind Kind, class T>
void multiply_both_shares(const KernelTable& kernels, const Gemv<T>& whole,
                          const Submatrix<T>& part) {
  const Gemv<T> below = share_of(whole, part);
  const Gemv<T> above = share_of(whole, Submatrix<T>{part.a.transpose(), part.cols, part.rows});
  const bool by_rows = part.a.values.row_major();
  in_family(kernels, [&](auto tag) {
    multiply_with_mirror<Kind>(tag, by_rows ? above : below, by_rows ? below : above);
  });
}

/// For at most `max_gemv_cols` columns.
template <GemvKind Kind, class T>
void stream_product(CpuContext& cpu, const Gemv<T>& whole) {
  Traversal how = streaming(whole.a, ceil_div(whole.y.cols(), 4));
  // The other products wait for their arithmetic, and would gain nothing.
  constexpr bool shares_loads = !is_complex<T> && Kind != GemvKind::compensated;
  how.visits_mirrors = !shares_loads;
  for_each_submatrix(cpu.team, whole.a, how, [&](const Submatrix<T>& part, double*) {
    if constexpr (shares_loads) {
      if (whole.a.hermitian && part.rows.first != part.cols.first) {
        return multiply_both_shares<Kind>(*cpu.kernels, whole, part);
      }
    }
    Gemv<T> share = share_of(whole, part);
    share.a.conjugated = share.a.conjugated && Kind != GemvKind::squares;
    in_family(*cpu.kernels, [&](auto tag) { multiply_vectors<Kind>(tag, share); });
  });
}

/// y ← y + alpha · a · x through the gemv kernel. x and y are column-major.
template <GemvKind Kind, class T, class W = WideOf<T>>
void gemv(CpuContext& cpu, double alpha, const ScaledView<T>& a, Input<W> x, MatrixView<W> y) {
  for (Index j = 0; j < y.cols(); j += max_gemv_cols) {
    const Index cols = std::min(max_gemv_cols, y.cols() - j);
    stream_product<Kind>(cpu, Gemv<T>{alpha, a, x.col_range(j, cols), y.col_range(j, cols)});
  }
}

}  // namespace hone::detail
