// The CPU operations that take longest to compile. A file that includes this only links them, from
// the solvers of their scalar.
#pragma once

#include "cpu_products.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types.

#define HONE_CPU_OPERATIONS(HOW, T)                                                             \
  HOW void stream_product<GemvKind::plain>(CpuContext&, const Gemv<T>&);                        \
  HOW void stream_product<GemvKind::compensated>(CpuContext&, const Gemv<T>&);                  \
  HOW void stream_product<GemvKind::squares>(CpuContext&, const Gemv<T>&);                      \
  HOW void multiply_scaling_matrix(CpuContext&, double, const ScaledView<T>&, Input<WideOf<T>>, \
                                   MatrixView<WideOf<T>>, bool);                                \
  HOW void multiply_scaled<GemvKind::plain>(CpuContext&, double, const ScaledView<T>&,          \
                                            Input<WideOf<T>>, MatrixView<WideOf<T>>);           \
  HOW void multiply_scaled<GemvKind::compensated>(CpuContext&, double, const ScaledView<T>&,    \
                                                  Input<WideOf<T>>, MatrixView<WideOf<T>>);     \
  HOW void multiply_scaled<GemvKind::squares>(CpuContext&, double, const ScaledView<T>&,        \
                                              Input<WideOf<T>>, MatrixView<WideOf<T>>);         \
  HOW void subtract_exactly(CpuContext&, const ScaledView<T>&, const WideOf<T>*,                \
                            MatrixView<WideOf<T>>);                                             \
  HOW void row_magnitudes(CpuContext&, const ScaledView<T>&, Summed, RealOf<T>*, RealOf<T>*);   \
  HOW void solve_triangular(CpuContext&, TriangularPart, const ScaledView<T>&, MatrixView<T>);  \
  HOW void factor_lu_panel(CpuContext&, MatrixView<T>, std::span<Index>);                       \
  HOW PackedProduct<RealOf<T>> pack_balanced(CpuContext&, Precision, const ScaledView<T>&,      \
                                             const ScaledView<T>&, const Balance*)

#define HONE_CPU_OPERATIONS_OF_PAIR(HOW, F, W)                                               \
  HONE_CPU_OPERATIONS(HOW, F);                                                               \
  HONE_CPU_OPERATIONS(HOW, W);                                                               \
  HOW class RoundedTriangles<F>;                                                             \
  HOW void round_factor<F>(CpuContext&, Precision, FactorPart, ConstView<F>, MatrixView<F>); \
  HOW void solve_triangular(CpuContext&, TriangularPart, const ScaledView<F>&, MatrixView<W>)

// NOLINTEND(bugprone-macro-parentheses)

namespace hone::detail {

HONE_CPU_OPERATIONS_OF_PAIR(extern template, float, double);
HONE_CPU_OPERATIONS_OF_PAIR(extern template, Complex<float>, Complex<double>);

}  // namespace hone::detail
