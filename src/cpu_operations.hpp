// The CPU operations that take longest to compile. A file that includes this links them from the
// solvers of their scalar, and does not compile them again.
#pragma once

#include <hone/cpu/lane.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types.
#define HONE_CPU_OPERATIONS(HOW, T)                                                             \
  HOW void stream_product<GemvKind::plain>(CpuContext&, const Gemv<T>&);                        \
  HOW void stream_product<GemvKind::compensated>(CpuContext&, const Gemv<T>&);                  \
  HOW void stream_product<GemvKind::squares>(CpuContext&, const Gemv<T>&);                      \
  HOW void multiply_scaling_matrix(CpuContext&, double, const ScaledView<T>&, Input<WideOf<T>>, \
                                   MatrixView<WideOf<T>>, bool);                                \
  HOW void subtract_exactly(CpuContext&, const ScaledView<T>&, const WideOf<T>*,                \
                            MatrixView<WideOf<T>>);                                             \
  HOW void row_magnitudes(CpuContext&, const ScaledView<T>&, Summed, RealOf<T>*, RealOf<T>*);   \
  HOW void solve_triangular(CpuContext&, TriangularPart, const ScaledView<T>&, MatrixView<T>);  \
  HOW void factor_lu_panel(CpuContext&, MatrixView<T>, std::span<Index>);                       \
  HOW void copy(CpuContext&, const ScaledView<T>&, MatrixView<T>);                              \
  HOW void gemm(CpuContext&, const Packing<RealOf<T>>&, RealOf<T>, const ScaledView<T>&,        \
                const ScaledView<T>&, RealOf<T>, MatrixView<T>, const Epilogue*)

#define HONE_CPU_OPERATIONS_OF_PAIR(HOW, F, W)                                                 \
  HONE_CPU_OPERATIONS(HOW, F);                                                                 \
  HONE_CPU_OPERATIONS(HOW, W);                                                                 \
  HOW void solve_triangular(CpuContext&, TriangularPart, const ScaledView<F>&, MatrixView<W>); \
  HOW void copy(CpuContext&, const ScaledView<W>&, MatrixView<F>);                             \
  HOW void gemm(CpuContext&, const Packing<double>&, double, const ScaledView<F>&,             \
                const ScaledView<W>&, double, MatrixView<W>, const Epilogue*)
// NOLINTEND(bugprone-macro-parentheses)

namespace hone::detail {

extern template const KernelTable& kernels_of(InstructionSet);
HONE_CPU_OPERATIONS_OF_PAIR(extern template, float, double);
HONE_CPU_OPERATIONS_OF_PAIR(extern template, Complex<float>, Complex<double>);

}  // namespace hone::detail
