// y ← y + alpha · R A C x in FP64, for alpha = ±1 and diagonal R and C of powers of two. The
// weights of a regression are not, and cost one more rounding.
#pragma once

#include <algorithm>
#include <cmath>

#include "hone/cpu/gemm.hpp"
#include "hone/cpu/streaming.hpp"

namespace hone::detail {

inline constexpr double moderate_scale = 0x1p128;

/// Whether each scale is zero, or within this factor of one. Null stands for ones.
template <class Real>
bool are_moderate_scales(const Real* scales, Index count, double limit = moderate_scale) {
  return scales == nullptr || std::all_of(scales, scales + count, [&](double scale) {
           return (scale >= 1 / limit || scale == 0) && scale <= limit;
         });
}

/// Whether the largest part in each column is zero, or within a factor of 2⁵¹² of one.
template <class W>
bool are_moderate_columns(ConstView<W> x) {
  constexpr double limit = 0x1p512;
  const ConstView<double> parts = as_real(x);
  for (Index j = 0; j < parts.cols(); ++j) {
    double largest = 0;
    for (Index i = 0; i < parts.rows(); ++i) {
      largest = std::max(largest, std::abs(parts(i, j)));
    }
    if (largest > limit || (largest > 0 && largest < 1 / limit)) {
      return false;
    }
  }
  return true;
}

/// If so, and R A C is equilibrated, then R (A (C x)) cannot overflow, and what it loses to
/// underflow is below 2⁻⁴⁰⁰ ‖x‖∞ in each term.
template <class T, class W = WideOf<T>>
bool can_scale_vectors(const ScaledView<T>& a, Input<W> x) {
  return are_moderate_scales(a.row_scales, a.rows()) &&
         are_moderate_scales(a.col_scales, a.cols()) && are_moderate_columns<W>(x);
}

/// to ← to + diag(scales) · from, where null stands for ones. For squares, the scales count twice.
template <GemvKind Kind, class Real, class W>
void add_scaled_rows(const Real* scales, Input<W> from, MatrixView<W> to) {
  for (Index j = 0; j < to.cols(); ++j) {
    for (Index i = 0; i < to.rows(); ++i) {
      const double scale = scales == nullptr ? 1.0 : double{scales[i]};
      to(i, j) += from(i, j) * (Kind == GemvKind::squares ? scale * scale : scale);
    }
  }
}

/// The same on all threads.
template <GemvKind Kind, class Real, class W>
void add_scaled_rows(Team& team, const Real* scales, Input<W> from, MatrixView<W> to) {
  constexpr Index most_rows = 32768;
  team.run_pieces(to.rows(), most_rows, to.rows() * to.cols(), [&](Range rows, Scratch&) {
    add_scaled_rows<Kind>(scales == nullptr ? scales : scales + rows.first,
                          from.row_range(rows.first, rows.count),
                          to.row_range(rows.first, rows.count));
  });
}

/// As R (A (C x)), which spares the kernel two multiplications for each element of A. Without C, x
/// is read where it lies, and without R, y is its own sum.
template <GemvKind Kind, class T, class W = WideOf<T>>
void multiply_scaling_vectors(CpuContext& cpu, double alpha, const ScaledView<T>& a, Input<W> x,
                              MatrixView<W> y) {
  const std::array<Index, 3> lengths{a.col_scales == nullptr ? 0 : x.rows(),
                                     a.row_scales == nullptr ? 0 : y.rows(),
                                     Kind == GemvKind::compensated ? y.rows() : 0};
  const auto size_of = [&](Index length) { return padded_length<W>(length) * y.cols(); };
  const Index size = size_of(lengths[0]) + size_of(lengths[1]) + size_of(lengths[2]);
  W* next = cpu.panel.get<W>(size);
  std::fill_n(next, size, 0);
  const auto take = [&](Index length) {
    return MatrixView<W>(std::exchange(next, next + size_of(length)), length, y.cols(),
                         padded_length<W>(length));
  };
  const MatrixView<W> scaled_x = take(lengths[0]);
  const MatrixView<W> sums = take(lengths[1]);
  const MatrixView<W> errors = take(lengths[2]);

  add_scaled_rows<Kind>(cpu.team, a.col_scales, x, scaled_x);
  stream_product<Kind>(
      cpu, Gemv<T>{alpha, a, scaled_x.empty() ? x : scaled_x, sums.empty() ? y : sums, errors});
  add_scaled_rows<Kind>(cpu.team, a.row_scales, sums, y.row_range(0, sums.rows()));
  add_scaled_rows<Kind>(cpu.team, a.row_scales, errors, y.row_range(0, errors.rows()));
}

/// As (R A C) x, compensated. Each block of A is scaled into the cache, which many columns repay.
template <class T, class W = WideOf<T>>
void multiply_scaling_matrix(CpuContext& cpu, double alpha, const ScaledView<T>& a, Input<W> x,
                             MatrixView<W> y, bool squared) {
  const Index stride = padded_length<W>(y.rows());
  const MatrixView<W> errors(cpu.panel.get<W>(stride * y.cols()), y.rows(), y.cols(), stride);
  const Index elements = y.rows() * y.cols();
  cpu.team.run(y.cols(), elements,
               [&](Index j, Scratch&) { std::fill_n(&errors(0, j), y.rows(), 0); });
  const Traversal how{.rows = staged_rows,
                      .hermitian = {staged_rows, staged_rows},
                      .weight = ceil_div(y.cols(), 4),
                      .spare = staged_stride * staged_depth};
  for_each_submatrix(cpu.team, a, how, [&](const Submatrix<T>& part, double* spare) {
    const Gemv<T> share = share_of(Gemv<T>{alpha, a, x, y, errors}, part);
    in_family(*cpu.kernels, [&](auto tag) { multiply_staged(tag, share, squared, spare); });
  });
  cpu.team.run(y.cols(), elements, [&](Index j, Scratch&) {
    add_scaled_rows<GemvKind::plain, double>(nullptr, errors.col(j), y.col(j));
  });
}

/// Through the GEMM, with A as the tile's right operand. x and y are column-major.
template <class T, class W>
void multiply_in_tiles(CpuContext& cpu, const TileKernel<double>& tile, double alpha,
                       const ScaledView<T>& a, Input<W> x, MatrixView<W> y) {
  const auto add = [&](const Submatrix<T>& part) {
    gemm(cpu, Packing<double>{.tile = tile}, alpha, part.a,
         unscaled(x.row_range(part.cols.first, part.cols.count)), 1,
         y.row_range(part.rows.first, part.rows.count));
  };
  const Range rows{0, a.rows()};
  if (a.hermitian) {
    T* workspace = cpu.panel.get<T>(written_elements(a));
    const TaskRef<const Submatrix<T>&> visit(add);
    HermitianWalk<T>{a, {a.rows(), a.rows()}, workspace, visit}.on_diagonal(rows);
  } else {
    add({a, rows, {0, a.cols()}});
  }
}

template <GemvKind Kind, class T, class W>
void multiply_in_tiles(CpuContext& cpu, double alpha, const ScaledView<T>& a, Input<W> x,
                       MatrixView<W> y) {
  const auto tile = in_family(*cpu.kernels, [](auto tag) { return tile_for<Kind>(tag); });
  multiply_in_tiles(cpu, tile, alpha, a, x, y);
}

/// Packing scales A in its own precision, one scale after the other, which must lose nothing that
/// matters.
template <class T>
bool suits_tiles(const ScaledView<T>& a, Index columns) {
  constexpr double limit = std::is_same_v<T, WideOf<T>> ? moderate_scale : 0x1p32;
  return columns > max_gemv_cols && are_moderate_scales(a.row_scales, a.rows(), limit) &&
         are_moderate_scales(a.col_scales, a.cols(), limit);
}

/// A bound on the error of the chained tiles, over |A||x|. A product is rounded in its chain, twice
/// by Kahan's sum, and with y after each slab and each block of a Hermitian matrix.
template <class T>
double chained_error(const ScaledView<T>& a) {
  const auto blocks =
      a.hermitian ? std::bit_width(static_cast<std::uint64_t>(a.cols() / written_order)) + 1 : 0;
  const Index roundings = tile_chain_length + 4 +
                          ceil_div(a.cols() * parts_in<T>, chained_slab_depth) +
                          static_cast<Index>(blocks);
  return std::sqrt(parts_in<T>) * static_cast<double>(roundings) * unit_roundoff;
}

/// x and y are column-major.
template <GemvKind Kind, class T, class W = WideOf<T>>
void multiply_scaled(CpuContext& cpu, double alpha, const ScaledView<T>& a, Input<W> x,
                     MatrixView<W> y) {
  constexpr Index most_streamed_cols = Kind == GemvKind::compensated ? 8 : max_gemv_cols;
  if (x.empty() || y.empty()) {
    return;
  }
  if (y.cols() <= most_streamed_cols && can_scale_vectors(a, x)) {
    multiply_scaling_vectors<Kind>(cpu, alpha, a, x, y);
  } else {
    multiply_scaling_matrix(cpu, alpha, a, x, y, Kind == GemvKind::squares);
  }
}

}  // namespace hone::detail
