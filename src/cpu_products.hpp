// The CPU's products and copies. A file that includes this only links them, from cpu.cpp.
#pragma once

#include <hone/cpu/lane.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types.

/// From `T` into `U`.
#define HONE_CPU_PRODUCTS(HOW, T, U)                                                               \
  HOW void copy(CpuContext&, const ScaledView<T>&, MatrixView<U>);                                 \
  HOW void copy_block(const KernelTable&, const ScaledView<T>&, MatrixView<U>);                    \
  HOW void pack_lines(const KernelTable&, const Packing<RealOf<U>>&, const ScaledView<T>&, Range,  \
                      Layout, const PackedOperand<RealOf<U>>&, RealOf<T>*);                        \
  HOW void pack_panels(const KernelTable&, const Packing<RealOf<U>>&, const ScaledView<T>&, Range, \
                       const PackedOperand<RealOf<U>>&, RealOf<T>*);                               \
  HOW void gemm(CpuContext&, const Packing<RealOf<U>>&, RealOf<U>, const ScaledView<T>&,           \
                const ScaledView<U>&, RealOf<U>, MatrixView<U>)

#define HONE_CPU_PRODUCTS_OF_PAIR(HOW, F, W)                                    \
  HONE_CPU_PRODUCTS(HOW, F, F);                                                 \
  HONE_CPU_PRODUCTS(HOW, F, W);                                                 \
  HONE_CPU_PRODUCTS(HOW, W, W);                                                 \
  HOW void copy_block(const KernelTable&, const ScaledView<W>&, MatrixView<F>); \
  HOW void copy(CpuContext&, const ScaledView<W>&, MatrixView<F>)

// NOLINTEND(bugprone-macro-parentheses)

namespace hone::detail {

extern template const KernelTable& kernels_of(InstructionSet);
HONE_CPU_PRODUCTS_OF_PAIR(extern template, float, double);
HONE_CPU_PRODUCTS_OF_PAIR(extern template, Complex<float>, Complex<double>);

}  // namespace hone::detail
