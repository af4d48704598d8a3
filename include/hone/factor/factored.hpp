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

/// B ← T⁻¹B for a lower triangle, in blocks of `inner` rows with rounded products between them.
template <Lane L, class F>
void solve_in_blocks(L& lane, Precision precision, TriangularPart part, const ScaledView<F>& t,
                     MatrixView<F> b, Index inner) {
  for (Index k = 0; k < b.rows(); k += inner) {
    const Index width = std::min(inner, b.rows() - k);
    const Index rest = b.rows() - k - width;
    const MatrixView<F> solved = b.row_range(k, width);
    lane.solve_triangular(part, t.block(k, k, width, width), solved);
    if (rest > 0) {
      lane.subtract_product(
          lane.pack(precision, t.block(k + width, k, rest, width), unscaled(solved)), 0,
          b.row_range(k + width, rest));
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

/// Has the lane compress a finished triangle or expand it again, whichever suits the next solves.
template <Lane L, class F>
void suit_storage(L& lane, const Demand& demand, MatrixView<F> factors, TriangularPart& part) {
  part.approximate = demand.approximate;
  const Index bytes = factors.rows() * factors.cols() * Index{sizeof(F)};
  if (lane.policy().wants_compression(bytes, demand) != part.compressed) {
    part.compressed = !part.compressed;
    lane.set_compression(part, factors);
  }
}

}  // namespace hone::detail
