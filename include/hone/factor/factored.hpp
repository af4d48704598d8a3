// What the three factorizations have in common.
//
// Each copies the scaled A and then flushes subnormal numbers, which the fill-in of a sparse matrix
// decays into. Beside elements near 1 they are far below the rounding errors.
#pragma once

#include <algorithm>
#include <optional>

#include "hone/core/matrix.hpp"
#include "hone/core/options.hpp"
#include "hone/core/report.hpp"

namespace hone::detail {

/// How a factorization went.
struct Factored {
  /// Why the factors cannot be used, if they cannot.
  std::optional<Ending> failure{};
  /// The share of the flops whose operands were rounded.
  double update_share = 0;
  double shift = 0;
  /// The share of the flops that were in FP64, though the factors are not.
  double head_share = 0;
  /// Set by a QR that decides the rank, and by one that vouches for this condition number.
  std::optional<Index> rank{};
  std::optional<double> condition{};
  /// As in `Report`.
  Index sparse_elements = 0;
};

/// The precision follows the Schur complement down: the columns before `head` are eliminated in
/// FP64, any others before `lead` in FP32, and the rest with rounded products. Those first columns
/// are drawn at random, since in a sorted matrix they would cover only one corner of it.
///
/// The factors are stored in FP32 all the same. Rounding them afterwards is amplified by √κ, but
/// rounding a Schur complement on the way is amplified by its own κ.
struct Grading {
  Index head = 0;
  Index lead = head;

  friend bool operator==(const Grading&, const Grading&) = default;
};

/// The columns of a graded matrix that are gathered and updated at a time.
inline constexpr Index strip_cols = 256;

/// The operands of the updates are rounded to `precision`, from column `lead` on.
struct Schedule {
  Precision precision;
  Index lead = 0;

  template <class F>
  Precision at(Index col) const {
    return col < lead ? own_precision<F> : precision;
  }
};

/// Passes the share of the work that is done to the caller, and returns whether to go on.
struct FactorProgress {
  const Options& options;
  Precision precision;
  Grading grading{};

  bool operator()(double fraction) const {
    return notify(options,
                  {.phase = Phase::factoring, .precision = precision, .fraction = fraction});
  }

  /// For the Schur complement of the head.
  Schedule after_head() const { return {precision, grading.lead - grading.head}; }
};

/// For the factorization of one outer block, which is not worth interrupting.
inline bool always_go_on(double /*fraction*/) {
  return true;
}

/// Rounds some rows of U, R or Lᵀ that have just been solved for, on a lane that keeps them so.
template <Lane L, class F>
void round_factor([[maybe_unused]] L& lane, [[maybe_unused]] Precision precision,
                  [[maybe_unused]] FactorPart part, [[maybe_unused]] MatrixView<F> diagonal,
                  [[maybe_unused]] MatrixView<F> rows) {
  if constexpr (RoundsFactors<L, F>) {
    if (is_kept_rounded(precision) && !rows.empty()) {
      lane.round_factor(precision, part, diagonal, rows);
    }
  }
}

/// The operands of an update: what lies below this diagonal block, and what lies beside it.
template <Lane L, class F>
auto pack_factors(L& lane, Precision precision, [[maybe_unused]] FactorPart part,
                  [[maybe_unused]] MatrixView<F> diagonal, const ScaledView<F>& below,
                  MatrixView<F> beside) {
  if constexpr (ScalesFactors<L, F>) {
    if (is_kept_rounded(precision)) {
      return lane.pack_factors(precision, part, diagonal, below, unscaled(beside));
    }
  }
  return lane.pack(precision, below, unscaled(beside));
}

/// U12 ← L11⁻¹A12 or R12 ← R11⁻ᴴA12, in blocks of `inner` rows with rounded products between them.
template <Lane L, class F>
void solve_in_blocks(L& lane, Precision precision, FactorPart part, MatrixView<F> a11,
                     MatrixView<F> a12, Index inner) {
  const ScaledView<F> t = part == FactorPart::u ? unscaled(a11) : adjoint(a11);
  for (Index k = 0; k < a12.rows(); k += inner) {
    const Index width = std::min(inner, a12.rows() - k);
    const Index rest = a12.rows() - k - width;
    const MatrixView<F> diagonal = a11.block(k, k, width, width);
    const MatrixView<F> solved = a12.row_range(k, width);
    lane.solve_triangular(part == FactorPart::u ? unit_lower : upper.transpose(),
                          t.block(k, k, width, width), solved);
    round_factor(lane, precision, part, diagonal, solved);
    if (rest > 0) {
      lane.subtract_product(
          pack_factors(lane, precision, part, diagonal, t.block(k + width, k, rest, width), solved),
          0, a12.row_range(k + width, rest));
    }
  }
}

/// x ← R⁻¹x or R⁻ᴴx
template <Lane L, class F, class W>
void solve_upper(L& lane, MatrixView<F> r, bool adjoint_solve, MatrixView<W> x) {
  lane.solve_triangular(adjoint_solve ? upper.transpose() : upper,
                        adjoint_solve ? adjoint(r) : unscaled(r), x);
}

/// The share of a square factorization's flops that is done when `rest` columns remain.
inline double share_done(Index rest, Index n) {
  const double left = static_cast<double>(rest) / static_cast<double>(n);
  return 1 - left * left * left;
}

/// The share of LU's or Cholesky's flops that is in the trailing updates.
inline double trailing_share(Index n, Index block) {
  double share = 0;
  for (Index rest = n - block; rest > 0; rest -= block) {
    const double left = static_cast<double>(rest) / static_cast<double>(n);
    share += 3 * left * left * static_cast<double>(block) / static_cast<double>(n);
  }
  return share;
}

/// The share that is in the updates after the lead.
inline double rounded_share(Index n, Grading grading, Index block) {
  const Index rest = n - grading.lead;
  return (1 - share_done(rest, n)) * trailing_share(rest, block);
}

/// The mean of log₂|pivot|, in each run of `length` pivots.
template <class F>
struct PivotLevels : SumReduction<> {
  ConstView<F> factors;
  Index length;

  HONE_HOST_DEVICE Value operator()(Index i, Index run) const {
    const double size = modulus(factors(run * length + i, run * length + i));
    return std::log2(size) / static_cast<double>(length);
  }
};

/// The worst thing on a diagonal. Overflow outranks a zero, which it may have caused.
template <class F>
struct PivotFault : MaxReduction {
  static constexpr Value none = 0;
  static constexpr Value zero = 1;
  static constexpr Value not_finite = 2;

  ConstView<F> a;

  HONE_HOST_DEVICE static Value of(F pivot) {
    if (!is_finite(pivot)) {
      return not_finite;
    }
    return pivot == F{0} ? zero : none;
  }

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const { return of(a(i, i)); }

  static std::optional<Ending> ending(Value fault) {
    if (fault == none) {
      return std::nullopt;
    }
    return fault == zero ? Ending::zero_pivot : Ending::overflow;
  }
};

template <Lane L, class F>
std::optional<Ending> pivot_failure(L& lane, MatrixView<F> factors) {
  return PivotFault<F>::ending(reduce_column(lane, factors.cols(), PivotFault<F>{{}, factors}));
}

}  // namespace hone::detail
