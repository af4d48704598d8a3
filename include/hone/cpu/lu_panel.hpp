// LU with partial pivoting of a tall, column-major panel.
#pragma once

#include <span>
#include <utility>

#include "hone/cpu/panel.hpp"

namespace hone::detail {

/// Below this, packing for a product takes longer than the arithmetic.
inline constexpr Index most_leaf_rows = 64;

/// A tall leaf looks left, so that each column is written once. A short one looks right, which has
/// no scalar loop.
template <class Tag, class F>
void factor_lu_leaf(Tag tag, MatrixView<F> a, std::span<Index> pivots) {
  const bool looks_right = a.rows() <= most_leaf_rows;
  const Index stride = a.leading_dimension();
  for (Index j = 0; j < a.cols(); ++j) {
    F* column = &a(0, j);
    const Index pending = looks_right ? 0 : j;
    for (Index k = 0; k < pending; ++k) {
      for (Index i = k + 1; i < j; ++i) {
        column[i] -= a(i, k) * column[k];
      }
    }
    const Index rest = a.rows() - j;
    pivots[j] = j + update_column(tag, a.block(j, 0, rest, pending), column, column + j);
    F* row = &a(j, 0);
    F* pivot_row = &a(pivots[j], 0);
    for (Index k = 0; k < a.cols(); ++k) {
      std::swap(row[k * stride], pivot_row[k * stride]);
    }
    if (column[j] != F{0}) {
      divide(tag, column + j + 1, rest - 1, column[j]);
    }
    if (looks_right) {
      eliminate_below(tag, a, j);
    }
  }
}

/// Toledo's recursion on the columns, which turns most of the work into matrix products.
template <class F>
void factor_lu_panel(CpuContext& cpu, MatrixView<F> a, std::span<Index> pivots) {
  if (a.cols() <= leaf_cols || a.rows() <= most_leaf_rows) {
    in_family(*cpu.kernels, [&](auto tag) { factor_lu_leaf(tag, a, pivots); });
    return;
  }
  const Index n1 = first_half(a.cols());
  const Index n2 = a.cols() - n1;
  const Index m2 = a.rows() - n1;
  const MatrixView<F> a12 = a.block(0, n1, n1, n2);
  const MatrixView<F> a21 = a.block(n1, 0, m2, n1);
  const MatrixView<F> a22 = a.block(n1, n1, m2, n2);
  const std::span<Index> first_pivots = pivots.first(n1);
  const std::span<Index> second_pivots = pivots.subspan(n1);

  factor_lu_panel(cpu, a.col_range(0, n1), first_pivots);
  swap_rows(cpu, a.col_range(n1, n2), first_pivots);
  solve_triangular(cpu, unit_lower, unscaled(a.block(0, 0, n1, n1)), a12);
  plain_gemm(cpu, -1, unscaled(a21), a12, 1, a22);
  factor_lu_panel(cpu, a22, second_pivots);
  swap_rows(cpu, a21, second_pivots);
  for (Index& pivot : second_pivots) {
    pivot += n1;
  }
}

}  // namespace hone::detail
