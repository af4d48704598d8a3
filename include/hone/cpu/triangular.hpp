// B ← T⁻¹B, in the precision of B.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "hone/core/backend.hpp"
#include "hone/cpu/gemm.hpp"
#include "hone/cpu/streaming.hpp"

namespace hone::detail {

/// Diagonal blocks of a narrow B are solved on one thread, so they are kept small.
inline constexpr Index narrow_block = 64;
/// A large team takes several at a time, so that it has fewer and longer tasks between them.
inline constexpr Index shared_block = 4 * narrow_block;

/// Substitution on a row-major strip. An upper triangle is a lower one read backwards.
template <class T, class X>
void substitute_in_strip(const KernelTable& kernels, TriangularPart part,
                         const ScaledView<T>& triangle, MatrixView<X> strip) {
  const ConstView<T> t = triangle.values;
  const Index start = part.lower ? 0 : t.rows() - 1;
  const Index direction = part.lower ? 1 : -1;
  const Substitution<T, X> arguments{
      .t = &t(start, start),
      .row_step = direction * (t.row_major() ? t.leading_dimension() : 1),
      .col_step = direction * (t.row_major() ? 1 : t.leading_dimension()),
      .order = t.rows(),
      .unit_diagonal = part.unit_diagonal,
      .conjugated = triangle.conjugated,
      .x = &strip(start, 0),
      .x_step = direction * strip.leading_dimension()};
  in_family(kernels, [&](auto tag) { substitute(tag, arguments, strip.cols()); });
}

/// Into or out of a strip. Storing parts of vectors is slower than a plain loop over a few columns.
template <class X>
void copy_columns(const KernelTable& kernels, MatrixView<X> from, MatrixView<X> to, Index lanes) {
  if (to.cols() >= lanes) {
    return copy_block(kernels, unscaled(from), to);
  }
  for (Index j = 0; j < to.cols(); ++j) {
    for (Index i = 0; i < to.rows(); ++i) {
      to(i, j) = from(i, j);
    }
  }
}

/// If so, a strip of it is spread over the cache, and needs no copy.
template <class X>
bool has_padded_rows(MatrixView<X> b) {
  return b.row_major() && b.leading_dimension() == padded_length<X>(b.leading_dimension());
}

/// For a triangle that fits the cache. Threads take strips of B's columns.
template <class T, class X>
void solve_diagonal_block(CpuContext& cpu, TriangularPart part, const ScaledView<T>& t,
                          MatrixView<X> b) {
  const Index lanes =
      in_family(*cpu.kernels, [](auto tag) { return decltype(tag)::bytes / Index{sizeof(X)}; });
  const Index widest = in_family(
      *cpu.kernels, [](auto tag) { return decltype(tag)::strip_bytes / Index{sizeof(X)}; });
  const Index elements = b.rows() * b.cols() * ceil_div(b.rows(), 32);
  cpu.team.run_pieces(b.cols(), widest, elements, [&](Range cols, Scratch& scratch) {
    const Index width = cols.count <= lanes ? lanes : widest;
    const MatrixView<X> columns = b.col_range(cols.first, cols.count);
    if (cols.count == width && has_padded_rows(b)) {
      return substitute_in_strip(*cpu.kernels, part, t, columns);
    }
    const MatrixView<X> strip(scratch.get<X>(b.rows() * width), b.rows(), width, Layout::row_major);
    if (cols.count < width) {
      std::fill_n(strip.data(), b.rows() * width, X{0});
    }
    copy_columns(*cpu.kernels, columns, strip.col_range(0, cols.count), lanes);
    substitute_in_strip(*cpu.kernels, part, t, strip);
    copy_columns(*cpu.kernels, strip.col_range(0, cols.count), columns, lanes);
  });
}

/// Whether B is so narrow that reading T, not arithmetic, takes the time.
template <class X>
bool suits_gemv(MatrixView<X> b) {
  return std::is_same_v<X, WideOf<X>> && !b.row_major() && b.cols() <= max_gemv_cols;
}

/// B[unknown] ← B[unknown] − T[unknown, solved] B[solved]
template <class T, class X>
void eliminate(CpuContext& cpu, const ScaledView<T>& t, Range solved, Range unknown,
               MatrixView<X> b) {
  const ScaledView<T> coupling = t.block(unknown.first, solved.first, unknown.count, solved.count);
  const MatrixView<X> x = b.row_range(solved.first, solved.count);
  const MatrixView<X> y = b.row_range(unknown.first, unknown.count);
  if constexpr (std::is_same_v<X, WideOf<X>>) {
    if (suits_gemv(b)) {
      return gemv<GemvKind::plain>(cpu, -1, coupling, x, y);
    }
  }
  plain_gemm(cpu, -1, coupling, x, 1, y);
}

template <class T, class X>
void solve_triangular(CpuContext& cpu, TriangularPart part, const ScaledView<T>& t,
                      MatrixView<X> b) {
  const Index n = t.rows();
  const bool narrow = suits_gemv(b);
  const bool nested = narrow && cpu.team.is_large() && n > shared_block;
  const Index block = nested ? shared_block : (narrow ? narrow_block : slab_depth / parts_in<T>);
  const Index blocks = ceil_div(n, block);
  // Looking back reads whole rows of T, but too few for a large team. Looking ahead reads whole
  // columns.
  const bool look_back = t.values.row_major() && narrow && !nested;
  for (Index step = 0; step < blocks; ++step) {
    const Range current = piece(part.lower ? step : blocks - 1 - step, block, n);
    const Range above{0, current.first};
    const Range below{current.end(), n - current.end()};
    if (look_back) {
      eliminate(cpu, t, part.lower ? above : below, current, b);
    }
    const auto solve = nested ? solve_triangular<T, X> : solve_diagonal_block<T, X>;
    solve(cpu, part, t.block(current.first, current.first, current.count, current.count),
          b.row_range(current.first, current.count));
    if (!look_back) {
      eliminate(cpu, t, current, part.lower ? below : above, b);
    }
  }
}

/// Whether no element is near underflow there. Scaling may have made one that matters tiny.
template <class X>
bool suits_fp32(MatrixView<X> b) {
  constexpr double smallest_safe = 0x1p-100;
  const auto parts = as_real(b.row_major() ? b.transpose() : b);
  for (Index j = 0; j < parts.cols(); ++j) {
    for (Index i = 0; i < parts.rows(); ++i) {
      if (std::abs(parts(i, j)) < smallest_safe && parts(i, j) != 0) {
        return false;
      }
    }
  }
  return true;
}

/// Calls solve(B). One that may be `approximate` is in the triangle's precision T, if that is
/// quicker.
template <class T, class X, class Solve>
void solve_in_either(CpuContext& cpu, bool approximate, MatrixView<X> b, const Solve& solve) {
  if (std::is_same_v<T, X> || !approximate || suits_gemv(b) || !suits_fp32(b)) {
    return solve(b);
  }
  const FloatScope flushing(Subnormals::flushed);
  const Index stride = padded_length<T>(b.cols());
  const MatrixView<T> narrowed(cpu.panel.get<T>(b.rows() * stride), b.rows(), b.cols(), stride,
                               Layout::row_major);
  copy(cpu, unscaled(b), narrowed);
  solve(narrowed);
  copy(cpu, unscaled(narrowed), b);
}

}  // namespace hone::detail
