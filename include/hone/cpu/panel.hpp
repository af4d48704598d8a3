// What the panel factorizations share. They work in the panel's own precision.
#pragma once

#include "hone/core/matrix.hpp"
#include "hone/cpu/triangular.hpp"

namespace hone::detail {

/// Panels this narrow are factored column by column. Tiles of 4, 6 or 12 rows then leave no edge.
inline constexpr Index leaf_cols = 12;

/// The columns in the first half of a recursion. The second half is a number of whole leaves.
constexpr Index first_half(Index cols) {
  return cols - round_up(cols / 2 - leaf_cols / 2 + 1, leaf_cols);
}

/// Calls factor(a column-major copy of the panel), and copies the result back. Pivot searches and
/// reflections run down the columns.
template <class F, class Factor>
void factor_by_columns(CpuContext& cpu, MatrixView<F> panel, const Factor& factor) {
  const Index stride = padded_length<F>(panel.rows());
  const MatrixView<F> columns(cpu.panel.get<F>(stride * panel.cols()), panel.rows(), panel.cols(),
                              stride);
  copy(cpu, unscaled(panel), columns);
  factor(columns);
  copy(cpu, unscaled(columns), panel);
}

}  // namespace hone::detail
