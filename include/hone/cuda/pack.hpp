// The operands of cublasGemmEx. We round them ourselves, since its own "fast" modes only may.
//
// cuBLAS has no complex 16-bit product, so a complex one becomes a real one of twice the height and
// depth. An element x + iy turns into [x −y; y x] on the left, and into [x; y] on the right and in
// C.
//
// The three products of a split format become one of three times the depth, smallest terms first:
//
//     [ low  high  high ] · [ high ; low ; high ]
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstddef>
#include <optional>
#include <string_view>

#include "hone/cuda/streaming.hpp"
#include "hone/formats/float.hpp"

namespace hone::detail {

/// Tensor Cores run fastest when pointers and dimensions are multiples of 16 bytes.
inline constexpr Index aligned_elements = 8;

/// On Hopper and Blackwell, a product that cuBLAS splits along its depth can be wrong if the splits
/// do not divide that depth (NVIDIA's bug 6580689). So it is padded with zeros to a multiple of
/// this.
inline constexpr Index aligned_depth = 64;

/// How a precision is stored and multiplied.
struct BlasFormat {
  cudaDataType type{};
  Index bytes = 0;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  /// Empty if there is no such kernel.
  std::string_view name{};
  /// The least compute capability that has it.
  int first_generation = 0;
  /// If not zero there is a second slice, stored at this multiple of its size.
  float slice_lift = 0;

  constexpr Index slices() const { return slice_lift != 0 ? 3 : 1; }
};

constexpr BlasFormat blas_format(Precision precision) {
  constexpr int ampere = 8;
  const float lift = traits_of(precision).slice_lift;
  switch (traits_of(precision).slice) {
    case Precision::fp16:
      return {CUDA_R_16F, sizeof(fp16), CUBLAS_COMPUTE_32F, "cublas fp16", 0, lift};
    case Precision::bf16:
      return {CUDA_R_16BF, sizeof(bf16), CUBLAS_COMPUTE_32F, "cublas bf16", ampere, lift};
    case Precision::tf32:
      return {CUDA_R_32F, sizeof(tf32), CUBLAS_COMPUTE_32F_FAST_TF32, "cublas tf32", ampere};
    case Precision::fp21:
    case Precision::fp32:
      return {CUDA_R_32F, sizeof(float), CUBLAS_COMPUTE_32F, "cublas fp32"};
    case Precision::fp64:
      return {CUDA_R_64F, sizeof(double), CUBLAS_COMPUTE_64F, "cublas fp64"};
    default:
      return {};
  }
}

struct BlasOperand {
  const std::byte* data;
  Index leading_dimension;
  cublasOperation_t operation;

  /// How many elements on (i, j) of the operand is, after its operation.
  Index offset(Index i, Index j) const {
    return operation == CUBLAS_OP_N ? i + j * leading_dimension : j + i * leading_dimension;
  }
};

/// The view as it lies, if cuBLAS can read it so.
template <class T>
std::optional<BlasOperand> as_it_lies(const ScaledView<T>& a) {
  const bool conjugated = is_complex<T> && a.conjugated;
  if (a.row_scales != nullptr || a.col_scales != nullptr || (conjugated && !a.values.row_major())) {
    return std::nullopt;
  }
  const cublasOperation_t transposed = conjugated ? CUBLAS_OP_C : CUBLAS_OP_T;
  return BlasOperand{reinterpret_cast<const std::byte*>(a.values.data()),
                     a.values.leading_dimension(), a.values.row_major() ? transposed : CUBLAS_OP_N};
}

/// Rounds to nearest by the card's own instruction, and returns the rounded value. A program may
/// have turned the conversion operators off.
template <class Real>
HONE_DEVICE float round_to_half(Real value, __half& to) {
  if constexpr (std::is_same_v<Real, float>) {
    to = __float2half_rn(value);
  } else {
    to = __double2half(value);
  }
  return __half2float(to);
}

template <class Real>
HONE_DEVICE float round_to_half(Real value, __nv_bfloat16& to) {
  if constexpr (std::is_same_v<Real, float>) {
    to = __float2bfloat16_rn(value);
  } else {
    to = __double2bfloat16(value);
  }
  return __bfloat162float(to);
}

/// Writes an element of a column-major source. The storage has the same layout.
template <class T>
struct PackOperand {
  using Real = RealOf<T>;

  ScaledView<T> source;
  /// The operand is the transpose of `source`.
  bool transposed;
  bool is_left;
  Precision slice;
  float slice_lift;
  /// What the last slice is multiplied by.
  float last_lift;
  /// Steps for the rows, the columns and the slices of the real operand.
  Index row_step;
  Index col_step;
  Index slice_step;
  std::byte* data;

  HONE_DEVICE void operator()(Index i, Index j, T stored) const {
    const T z = i < source.rows() && j < source.cols() ? as_element(source, stored, i, j) : stored;
    const int col_parts = is_left ? parts_in<T> : 1;
    const Index corner =
        (transposed ? j : i) * parts_in<T> * row_step + (transposed ? i : j) * col_parts * col_step;
    HONE_DEVICE_LOOP
    for (int place = 0; place < parts_in<T> * col_parts; ++place) {
      const int row = place % 2;
      const int col = place / 2;
      const Real off_diagonal = row > col ? imaginary_part(z) : -imaginary_part(z);
      store(corner + row * row_step + col * col_step, row == col ? real_part(z) : off_diagonal);
    }
  }

  HONE_DEVICE void store(Index position, Real value) const {
    if (slice == Precision::fp16) {
      store_slices(reinterpret_cast<__half*>(data) + position, value);
    } else if (slice == Precision::bf16) {
      store_slices(reinterpret_cast<__nv_bfloat16*>(data) + position, value);
    } else if (slice == Precision::tf32) {
      reinterpret_cast<tf32*>(data)[position] = static_cast<tf32>(value);
    } else if (slice == Precision::fp21) {
      reinterpret_cast<fp21*>(data)[position] = static_cast<fp21>(value);
    } else if (slice == Precision::fp32) {
      reinterpret_cast<float*>(data)[position] = static_cast<float>(value);
    } else {
      reinterpret_cast<double*>(data)[position] = value;
    }
  }

  template <class Half>
  HONE_DEVICE void store_slices(Half* first, Real value) const {
    const bool split = slice_lift != 0;
    const float high = round_to_half(value, first[split && is_left ? slice_step : 0]);
    if (split) {
      round_to_half((value - high) * slice_lift, first[is_left ? 0 : slice_step]);
      round_to_half(high * last_lift, first[2 * slice_step]);
    }
  }
};

/// The real depth of one slice.
template <class T>
Index packed_depth(Index depth) {
  return round_up(depth, aligned_depth) * parts_in<T>;
}

/// An operand as it will be, once the kernel has run.
template <class T>
struct PlannedOperand {
  BlasOperand packed;
  StreamKernel<T, PackOperand<T>> kernel;
};

template <class Q, class T>
PlannedOperand<T> plan_packing(Q& queue, Precision precision, const ScaledView<T>& operand,
                               bool is_left, float last_lift) {
  const BlasFormat format = blas_format(precision);
  const bool transposed = operand.values.row_major();
  const ScaledView<T> source = transposed ? operand.transpose() : operand;
  const Index depth = packed_depth<T>(is_left ? operand.cols() : operand.rows());
  const Index breadth = is_left ? round_up(operand.rows(), aligned_elements) * parts_in<T>
                                : round_up(operand.cols(), aligned_elements);
  const Index rows = is_left ? breadth : depth * format.slices();
  const Index cols = is_left ? depth * format.slices() : breadth;
  auto* data = (is_left ? queue.packed_left : queue.packed_right)
                   .template get<std::byte>(rows * cols * format.bytes);
  const BlasOperand packed{data, transposed ? cols : rows, transposed ? CUBLAS_OP_T : CUBLAS_OP_N};
  const PackOperand<T> sink{
      .source = source,
      .transposed = transposed,
      .is_left = is_left,
      .slice = traits_of(precision).slice,
      .slice_lift = format.slice_lift,
      .last_lift = last_lift,
      .row_step = packed.offset(1, 0),
      .col_step = packed.offset(0, 1),
      .slice_step = is_left ? packed.offset(0, depth) : packed.offset(depth, 0),
      .data = data};
  const bool rows_are_depth = is_left == transposed;
  return {
      packed,
      {source.values, round_up(source.rows(), rows_are_depth ? aligned_depth : aligned_elements),
       round_up(source.cols(), rows_are_depth ? aligned_elements : aligned_depth), false, sink}};
}

}  // namespace hone::detail
