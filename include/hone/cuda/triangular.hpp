// Triangular solves: by hone's kernels where the time is mostly latency, and otherwise by cuBLAS.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hone/cuda/gemm.hpp"
#include "hone/cuda/kernels/solve_chain.hpp"
#include "hone/cuda/kernels/solve_panel.hpp"
#include "hone/cuda/tuning.hpp"

namespace hone::detail {

/// A column-major B ← T⁻¹B or B T⁻¹, where T lies in a way that cuBLAS can read.
template <class X>
void call_trsm(const Queue& queue, cublasSideMode_t side, TriangularPart part,
               const BlasOperand& triangle, MatrixView<X> b) {
  const bool stored_lower = part.lower == (triangle.operation == CUBLAS_OP_N);
  const auto call = [&]<class Element>(auto routine, Element one) {
    queue.with_blas("cublasTrsm", [&](cublasHandle_t blas) {
      return routine(
          blas, side, stored_lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
          triangle.operation, part.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
          b.rows(), b.cols(), &one, reinterpret_cast<const Element*>(triangle.data),
          triangle.leading_dimension, reinterpret_cast<Element*>(b.data()), b.leading_dimension());
    });
  };
  if constexpr (cuda_type<X> == CUDA_R_32F) {
    call(cublasStrsm_v2_64, 1.0F);
  } else if constexpr (cuda_type<X> == CUDA_R_64F) {
    call(cublasDtrsm_v2_64, 1.0);
  } else if constexpr (cuda_type<X> == CUDA_C_32F) {
    call(cublasCtrsm_v2_64, cuComplex{1, 0});
  } else {
    call(cublasZtrsm_v2_64, cuDoubleComplex{1, 0});
  }
}

template <class X>
struct Conjugate {
  MatrixView<X> b;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { b(i, j) = conjugate(b(i, j)); }
};

/// B ← T⁻¹B, in any layouts.
template <class Q, class X>
void trsm(Q& queue, TriangularPart part, ScaledView<X> t, MatrixView<X> b) {
  const cublasSideMode_t side = b.row_major() ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT;
  if (b.row_major()) {
    part = part.transpose();
    t = t.transpose();
    b = b.transpose();
  }
  if constexpr (is_complex<X>) {
    // cuBLAS cannot conjugate T without transposing it.
    if (!as_it_lies(t)) {
      queue.for_each(b.rows(), b.cols(), Conjugate<X>{b});
      call_trsm(queue, side, part, as_it_lies(unscaled(t.values)).value(), b);
      return queue.for_each(b.rows(), b.cols(), Conjugate<X>{b});
    }
  }
  call_trsm(queue, side, part, as_it_lies(t).value(), b);
}

/// B ← T⁻¹B for a few FP64 columns.
template <class Q, class F, class W>
void solve_in_chain(Q& queue, TriangularPart part, const ScaledView<F>& t, MatrixView<W> b) {
  const Index n = t.rows();
  auto triangle = Strided<const F>::of(t.values);
  auto columns = Strided<W>::of(b);
  if (!part.lower) {
    // Counted from the far corner, an upper triangle is a lower one.
    triangle = {&triangle(n - 1, n - 1), -triangle.row_step, -triangle.col_step};
    columns = {&columns(n - 1, 0), -columns.row_step, columns.col_step};
  }
  const Index words = n * b.cols() * parts_in<W>;
  auto* mailbox = queue.staging.template get<std::uint64_t>(words + 1);
  queue.for_each(words + 1, 1, Fill<std::uint64_t>{{mailbox, words + 1, 1}, ~std::uint64_t{0}});
  auto* tickets = reinterpret_cast<unsigned*>(mailbox + words);
  if (t.values.row_major()) {
    queue.launch(SolveChainKernel<F, Layout::row_major>{triangle, t.conjugated, part.unit_diagonal,
                                                        columns, n, b.cols(), tickets, mailbox});
  } else {
    queue.launch(SolveChainKernel<F, Layout::column_major>{
        triangle, t.conjugated, part.unit_diagonal, columns, n, b.cols(), tickets, mailbox});
  }
}

/// B ← T⁻¹B for an FP32 triangle and many FP64 columns. Each diagonal block is widened for cuBLAS.
template <class Q, class F, class W>
void solve_widened(Q& queue, TriangularPart part, const ScaledView<F>& t, MatrixView<W> b) {
  const Index n = t.rows();
  // Each block is a few launches, and its widening is traffic on top of the triangle's own.
  const Index block = std::clamp<Index>(round_up(n / 32, 128), 128, 1024);
  const Index blocks = ceil_div(n, block);
  for (Index step = 0; step < blocks; ++step) {
    const Index k = (part.lower ? step : blocks - 1 - step) * block;
    const Index width = std::min(block, n - k);
    const MatrixView<W> diagonal = queue.staging.template matrix<W>(width, width);
    copy_columns(queue, t.block(k, k, width, width), 0, diagonal);
    trsm(queue, part, unscaled(diagonal), b.row_range(k, width));

    const Index first = part.lower ? k + width : 0;
    const Index rest = part.lower ? n - first : k;
    if (rest > 0) {
      wide_product(queue, -1, t.block(first, k, rest, width), b.row_range(k, width),
                   b.row_range(first, rest));
    }
  }
}

template <class Q, class T, class X>
void solve_triangular(Q& queue, TriangularPart part, const ScaledView<T>& t, MatrixView<X> b,
                      const Tuning& tuning) {
  if (b.empty()) {
    return;
  }
  if constexpr (!std::is_same_v<T, X>) {
    if (b.cols() <= most_columns_streamed) {
      solve_in_chain(queue, part, t, b);
    } else {
      solve_widened(queue, part, t, b);
    }
  } else {
    if constexpr (std::is_same_v<T, SingleOf<T>>) {
      if (tuning.own_solves && part.lower && b.row_major() && b.rows() <= panel_order<T>) {
        return queue.launch(
            SolvePanelKernel<T>{t, part.unit_diagonal, Strided<T>::of(b), b.cols()});
      }
    } else if (tuning.own_solves && b.cols() <= most_columns_streamed && !b.row_major()) {
      return solve_in_chain(queue, part, t, b);
    }
    trsm(queue, part, t, b);
  }
}

/// As in `RoundsFactors`. The scales of packing are powers of two, and so change no value. Cholesky
/// gains no step from it, and is left alone.
template <class Q, class F>
void round_factor(Q& queue, Precision precision, FactorPart part, MatrixView<F> diagonal,
                  MatrixView<F> rows) {
  // The elements of L are about 1 at most.
  constexpr float most_last_places = 8;
  const PrecisionTraits traits = traits_of(precision);
  const bool of_l = part == FactorPart::l;
  const RoundedSolve<F> solve{traits.fraction_bits,
                              of_l ? most_last_places * static_cast<float>(traits.roundoff)
                                   : std::numeric_limits<float>::max()};
  if (part != FactorPart::r) {
    queue.launch(
        SolvePanelKernel<F, RoundedSolve<F>>{unscaled(of_l ? diagonal.transpose() : diagonal),
                                             !of_l, Strided<F>::of(rows), rows.cols(), solve});
  }
}

}  // namespace hone::detail
