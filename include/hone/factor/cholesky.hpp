// Right-looking blocked Cholesky with one block of look-ahead, and solves with its factor.
#pragma once

#include <algorithm>

#include "hone/factor/factored.hpp"

namespace hone::detail {

/// Overwrites the upper triangle of A with R such that A ≈ RᴴR. Only the operands of the updates
/// are rounded to `precision`. A breakdown leaves NaN on the diagonal.
///
/// Calls keep_going(the share of the flops issued) after each step, and returns false if it does.
template <Lane L, class F, class KeepGoing>
bool factor_cholesky(L& lane, Precision precision, MatrixView<F> a, Blocking blocks,
                     const KeepGoing& keep_going);

template <Lane L, class F>
void factor_diagonal_block(L& lane, Precision precision, MatrixView<F> a, Index inner) {
  if (a.rows() <= inner) {
    lane.factor_cholesky_block(a);
  } else {
    factor_cholesky(lane, precision, a, {inner, inner}, always_go_on);
  }
}

/// One step, on a matrix whose first diagonal block is already factored:
///
///     [ R11  A12 ]
///     [      A22 ]
///
/// It leaves the next diagonal block factored in turn.
template <Lane L, class F>
void cholesky_step(L& lane, Precision precision, MatrixView<F> a, Blocking blocks) {
  const Index width = blocks.outer;
  const Index rest = a.rows() - width;
  const MatrixView<F> r12 = a.block(0, width, width, rest);
  const MatrixView<F> a22 = a.block(width, width, rest, rest);

  // R12 ← R11⁻ᴴ A12
  solve_in_blocks(lane, precision, upper.transpose(), adjoint(a.block(0, 0, width, width)), r12,
                  blocks.inner);

  // A22 ← A22 − R12ᴴ R12, with both operands rounded. The next diagonal block goes first.
  const auto r12_r12 = lane.pack(precision, adjoint(r12), unscaled(r12));
  const Index ahead = std::min(width, rest);
  const MatrixView<F> diagonal = a22.block(0, 0, ahead, ahead);
  lane.subtract_upper_product(r12_r12, 0, diagonal);
  lane.overlap(
      [&](L& side) { factor_diagonal_block(side, precision, diagonal, blocks.inner); },
      [&] { lane.subtract_upper_product(r12_r12, ahead, a22.col_range(ahead, rest - ahead)); });
}

template <Lane L, class F, class KeepGoing>
bool factor_cholesky(L& lane, Precision precision, MatrixView<F> a, Blocking blocks,
                     const KeepGoing& keep_going) {
  const Index n = a.rows();
  const Index first_width = std::min(blocks.outer, n);
  factor_diagonal_block(lane, precision, a.block(0, 0, first_width, first_width), blocks.inner);
  for (Index k = 0; k < n; k += blocks.outer) {
    const Index next = std::min(k + blocks.outer, n);
    if (lane.is_known_nan(a.block(next - 1, next - 1, 1, 1))) {
      break;
    }
    if (next < n) {
      cholesky_step(lane, precision, a.block(k, k, n - k, n - k), blocks);
    }
    if (!keep_going(share_done(n - next, n))) {
      return false;
    }
  }
  return true;
}

/// The factor of a definite matrix cannot overflow, so any fault is a breakdown.
template <Lane L, class F>
std::optional<Ending> cholesky_failure(L& lane, MatrixView<F> r) {
  return pivot_failure(lane, r) ? std::optional(Ending::zero_pivot) : std::nullopt;
}

template <class F>
struct ShiftDiagonal {
  MatrixView<F> a;
  double shift;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    a(i, i) = from_parts<F>(real_part(a(i, i)) * (1 + shift), 0);
  }
};

/// Rounding can destroy definiteness. After a breakdown of factor(0), this tries shifts from
/// `first_shift` up, unless that is zero, as in Higham and Pranesh (2021).
template <class Factor>
Factored factor_with_shifts(double first_shift, const Factor& factor) {
  // A larger shift would only hide a matrix that is plainly indefinite.
  const double largest_shift = std::min(64 * first_shift, 1.0 / 32);
  Factored result = factor(0);
  for (double shift = first_shift;
       shift > 0 && shift <= largest_shift && result.failure == Ending::zero_pivot; shift *= 4) {
    result = factor(shift);
  }
  return result;
}

/// M = RᴴR ≈ A + shift · diag(A), with R stored as `F`.
template <class F, Lane L>
class CholeskyFactors {
 public:
  using W = WideOf<F>;

  CholeskyFactors(L& lane, Index n, Index /*cols*/) : r_(lane, n, n, L::factor_layout) {}

  template <class T>
  Factored factor(L& lane, const ScaledView<T>& a, const FactorProgress& progress,
                  double first_shift) {
    return factor_with_shifts(
        first_shift, [&](double shift) { return factor_shifted(lane, a, progress, shift); });
  }

  void prepare(L& lane, const Demand& demand) { suit_storage(lane, demand, r_.view(), part_); }

  /// x ← M⁻¹b, which is also M⁻ᴴb.
  void solve(L& lane, bool /*adjoint_solve*/, MatrixView<W> b, MatrixView<W> x) const {
    lane.copy(unscaled(b), x);
    lane.solve_triangular(part_.transpose(), adjoint(r_.view()), x);
    lane.solve_triangular(part_, unscaled(r_.view()), x);
  }

 private:
  template <class T>
  Factored factor_shifted(L& lane, const ScaledView<T>& a, const FactorProgress& progress,
                          double shift) {
    const Index n = a.rows();
    const Blocking blocks = lane.policy().template blocking<F>(n);
    part_ = upper;
    for (Index k = 0; k < n; k += blocks.outer) {
      const Index width = std::min(blocks.outer, n - k);
      lane.copy(a.block(k, k, n - k, width).adjoint(), r_.view().block(k, k, width, n - k));
    }
    lane.for_each(n, 1, ShiftDiagonal<F>{r_.view(), shift});
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    if (!factor_cholesky(lane, progress.precision, r_.view(), blocks, progress)) {
      return {Ending::cancelled};
    }
    return {cholesky_failure(lane, r_.view()), trailing_share(n, blocks.inner), shift};
  }

  Matrix<F, L> r_;
  TriangularPart part_ = upper;
};

}  // namespace hone::detail
