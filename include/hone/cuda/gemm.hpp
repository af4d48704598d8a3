// Products through cuBLAS.
#pragma once

#include <algorithm>
#include <type_traits>

#include "hone/cuda/copy.hpp"
#include "hone/cuda/kernels/side_by_side.hpp"
#include "hone/cuda/pack.hpp"

namespace hone::detail {

struct BlasProduct {
  BlasFormat format;
  BlasOperand left;
  BlasOperand right;
  /// Of one slice.
  Index depth;
  /// The operands are real, whatever C is.
  bool packed;
  /// The product of the last slices is lifted like the others, so one call does all three.
  bool evenly_lifted = false;
};

/// How large the elements of a product's operands can be.
enum class OperandRange { any, below_1024 };

/// Whether b is aᴴ, in the same memory.
template <class A, class B>
bool are_adjoints(const ScaledView<A>& a, const ScaledView<B>& b) {
  if constexpr (std::is_same_v<A, B>) {
    const ScaledView<A> turned = a.adjoint();
    return turned.values.data() == b.values.data() && turned.cols() == b.cols() &&
           turned.values.layout() == b.values.layout() &&
           turned.values.leading_dimension() == b.values.leading_dimension() &&
           turned.row_scales == b.row_scales && turned.col_scales == b.col_scales &&
           (!is_complex<A> || turned.conjugated == b.conjugated);
  } else {
    return false;
  }
}

template <class Q, class First, class Second>
void launch_both(Q& queue, const First& first, const Second& second) {
  if constexpr (std::is_same_v<First, Second>) {
    queue.launch(SideBySideKernel(first, second));
  } else {
    queue.launch(first);
    queue.launch(second);
  }
}

/// For sums in `Sum`. The operands are packed unless they can be read as they lie.
template <class Sum, class Q, class A, class B>
BlasProduct prepare_product(Q& queue, Precision precision, const ScaledView<A>& a,
                            const ScaledView<B>& b, OperandRange range = OperandRange::any) {
  const BlasFormat format = blas_format(precision);
  if (std::is_same_v<A, Sum> && std::is_same_v<B, Sum> && precision == own_precision<Sum>) {
    const std::optional<BlasOperand> left = as_it_lies(a);
    const std::optional<BlasOperand> right = as_it_lies(b);
    if (left && right) {
      return {{cuda_type<Sum>, sizeof(Sum), format.compute}, *left, *right, a.cols(), false};
    }
  }
  constexpr float left_part_of_lift = 32;
  const bool lifts = format.slice_lift > 1 && range == OperandRange::below_1024;
  const float left_lift = lifts ? left_part_of_lift : 1;
  const float right_lift = lifts ? format.slice_lift / left_lift : 1;
  const PlannedOperand<A> left = plan_packing(queue, precision, a, true, left_lift);
  BlasOperand right = left.packed;
  if (!is_complex<A> && format.slices() == 1 && are_adjoints(a, b)) {
    queue.launch(left.kernel);
    right.operation = left.packed.operation == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N;
  } else {
    const PlannedOperand<B> own = plan_packing(queue, precision, b, false, right_lift);
    launch_both(queue, left.kernel, own.kernel);
    right = own.packed;
  }
  const bool evenly_lifted = lifts || format.slice_lift == 1;
  return {format, left.packed, right, packed_depth<A>(a.cols()), true, evenly_lifted};
}

/// A column-major C ← alpha · (the product's block at `first_row`, `first_col`) + beta · C
template <class T>
void multiply_prepared(const Queue& queue, const BlasProduct& product, Index first_row,
                       Index first_col, RealOf<T> alpha, RealOf<T> beta, MatrixView<T> c) {
  if (c.empty()) {
    return;
  }
  const BlasFormat& format = product.format;
  const BlasOperand& left = product.left;
  const BlasOperand& right = product.right;
  const Index parts = product.packed ? parts_in<T> : 1;
  const auto call = [&](Index first_slice, Index slices, RealOf<T> of_product, RealOf<T> of_c) {
    const Index k = first_slice * product.depth;
    // Aligned as cuBLAS's complex types are. A real call reads their first parts.
    alignas(cuDoubleComplex) const T scale = of_product;
    alignas(cuDoubleComplex) const T keep = of_c;
    queue.with_blas("cublasGemmEx", [&](cublasHandle_t blas) {
      return cublasGemmEx_64(
          blas, left.operation, right.operation, c.rows() * parts, c.cols(), slices * product.depth,
          &scale, left.data + left.offset(first_row * parts, k) * format.bytes, format.type,
          left.leading_dimension, right.data + right.offset(k, first_col) * format.bytes,
          format.type, right.leading_dimension, &keep, c.data(),
          product.packed ? cuda_type<RealOf<T>> : cuda_type<T>, c.leading_dimension() * parts,
          format.compute, CUBLAS_GEMM_DEFAULT);
    });
  };
  if (format.slices() == 1) {
    call(0, 1, alpha, beta);
  } else if (product.evenly_lifted) {
    call(0, 3, alpha / format.slice_lift, beta);
  } else {
    call(0, 2, alpha / format.slice_lift, beta);
    call(2, 1, alpha, 1);
  }
}

/// c ← alpha · product + beta · c, where a zero beta leaves c unread.
template <class Sum, class T>
struct AddScaledProduct {
  T alpha;
  ConstView<Sum> product;
  T beta;
  MatrixView<T> c;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    c(i, j) = static_cast<T>(alpha * product(i, j)) + (beta == 0 ? 0 : beta * c(i, j));
  }
};

template <class Launcher, class A, class B, class T>
void gemm(LaunchQueue<Launcher>& queue, Precision precision, RealOf<T> alpha,
          const ScaledView<A>& a, const ScaledView<B>& b, RealOf<T> beta, MatrixView<T> c) {
  if (c.row_major()) {
    return gemm(queue, precision, alpha, b.transpose(), a.transpose(), beta, c.transpose());
  }
  if constexpr (!is_complex<T>) {
    // Only hone::gemm can ask for sums in another precision than C's.
    if ((precision == Precision::fp64) != std::is_same_v<T, double>) {
      using Sum = std::conditional_t<std::is_same_v<T, double>, float, double>;
      const MatrixView<Sum> sums = queue.staging.template matrix<Sum>(c.rows(), c.cols());
      multiply_prepared(queue, prepare_product<Sum>(queue, precision, a, b), 0, 0, 1, 0, sums);
      return queue.for_each(c.rows(), c.cols(), AddScaledProduct<Sum, T>{alpha, sums, beta, c});
    }
  }
  multiply_prepared(queue, prepare_product<T>(queue, precision, a, b), 0, 0, alpha, beta, c);
}

/// Beyond this, it pays to widen a matrix for cuBLAS.
inline constexpr Index most_columns_streamed = Index{4} * columns_per_pass;

/// y ← y + alpha · a · x in FP64. For many columns, panels of `a` are widened and go through GEMM.
template <class Q, class T, class W>
void wide_product(Q& queue, double alpha, const ScaledView<T>& a, Input<W> x, MatrixView<W> y) {
  constexpr Index panel_cols = 512;
  if (y.cols() <= most_columns_streamed) {
    return streamed_product(queue, Summation::plain, alpha, a, x, y);
  }
  for (Index k = 0; k < a.cols(); k += panel_cols) {
    const Index depth = std::min(panel_cols, a.cols() - k);
    const MatrixView<W> panel = queue.staging.template matrix<W>(a.rows(), depth);
    copy_columns(queue, a, k, panel);
    gemm(queue, Precision::fp64, alpha, unscaled(panel), unscaled(x.row_range(k, depth)), 1, y);
  }
}

}  // namespace hone::detail
