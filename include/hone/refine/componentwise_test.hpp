// The test of `ok`, after Oettli and Prager (1964). In every row,
//
//     |b − A x|  ≤  ω (|A| x̄ + |b|),      x̄ = |x| + u ‖x‖∞,      ω = 64 u.
//
// x̄ is for rows that only meet zeros of the true x, where no rounding error in x could pass
// (Arioli, Demmel and Duff, 1989).
//
// Rounding errors mostly add up like random numbers, and so refinement aims far inside that bound:
//
//     |b − A x|ᵢ  ≤  aim · wᵢ,      wᵢ² = Σⱼ |aᵢⱼ|² x̄ⱼ² + |bᵢ|².
//
// That implies the test, with room for the rounding of the residual. Where the errors have one
// sign, no x need reach the aim, and a column that stalls is tested on an exact residual instead.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "hone/core/matrix.hpp"
#include "hone/core/ridged.hpp"
#include "hone/refine/equations.hpp"

namespace hone::detail {

template <class T>
inline constexpr double backward_error_limit = 64 * roundoff_of<T>;

/// Over many rows, rounding x leaves up to 4u of a weight, and the FP64 residual up to 8u.
template <class T>
inline constexpr double backward_error_aim = 4 * roundoff_of<T> + 8 * unit_roundoff;

/// The weights are computed again if an element of x̄ shrinks by more than this.
inline constexpr double allowed_shrinking = 2;

/// What the limit leaves for the error of a computed residual, over |A||x|.
template <class T>
inline constexpr double allowed_residual_error =
    backward_error_limit<T> - allowed_shrinking* backward_error_aim<T>;

/// x̄. The norm is the smaller of the caller's and the scaled one, so units cannot weaken the test.
template <class T>
struct RaisedModuli {
  ConstView<WideOf<T>> x;
  Slot<RealOf<T>> slot;
  Norms norms;

  HONE_HOST_DEVICE double operator()(Index i) const {
    const double callers = slot.scales == nullptr ? norms.largest : norms.callers / slot.weight(i);
    return modulus(x(i, 0)) + roundoff_of<T> * (callers < norms.largest ? callers : norms.largest);
  }
};

/// to ← x̄, or (2^exponent x̄)²
template <class T>
struct StoreRaised {
  RaisedModuli<T> raised;
  MatrixView<WideOf<T>> to;
  bool squared = false;
  int exponent = 0;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const double value = times_power_of_two(raised(i), exponent);
    to(i, 0) = squared ? value * value : value;
  }
};

/// max |rᵢ| / (|K||u| + |b|)ᵢ, from two vectors of `ExtendedSum`s. Here |z| is |Re z| + |Im z|.
template <class W>
struct ComponentwiseError : MaxReduction {
  ConstView<W> residual;
  ConstView<W> sizes;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    const double size = sum_of_parts(residual(i, high_word));
    return size == 0 ? 0 : size / sum_of_parts(sizes(i, size_word));
  }
};

/// The test itself, at the price of two exact products.
template <Lane L, class T, class W>
bool passes_exactly(L& lane, Equations<T>& system, Input<W> b, Input<W> u, Matrix<W, L>& work) {
  const auto& embedding = system.embedding();
  work.resize(lane, embedding.length, 2 * sum_words + 1);
  const MatrixView<W> residual = work.first_cols(sum_words);
  const MatrixView<W> sizes = work.view().col_range(sum_words, sum_words);
  const MatrixView<W> raised = work.col(2 * sum_words);
  // A fit has a second vector, before or after the caller's x.
  const Slot<RealOf<T>> other{embedding.x.first == 0 ? embedding.x.count : 0,
                              embedding.length - embedding.x.count};
  for (const auto& slot : std::array{embedding.x, other}) {
    if (slot.count > 0) {
      const Norms norms =
          reduce_column(lane, slot.count, MeasureVector<W, RealOf<T>>{slot.in(u), slot});
      lane.for_each(slot.count, 1, StoreRaised<T>{{slot.in(u), slot, norms}, slot.in(raised)});
    }
  }
  exact_residual(lane, system, b, u, residual);
  exact_residual(lane, system, b, raised, sizes);
  const double error = reduce_column(lane, u.rows(), ComponentwiseError<W>{{}, residual, sizes});
  return parts_in<T> * error <= backward_error_limit<T>;
}

/// How a residual compares with the aim.
struct RowFindings {
  /// The largest |rᵢ| / (aim · wᵢ), or a lower bound on it.
  double distance = infinity;
  /// The largest |rᵢ| among the rows that fail.
  double remaining = infinity;
};

template <class T>
struct MeasureRows {
  using Value = RowFindings;

  ConstView<WideOf<T>> r;
  /// The squares of the weights, each times 2^exponent first.
  ConstView<WideOf<T>> squares;
  int exponent;
  /// Added to every weight.
  double floor;

  HONE_HOST_DEVICE static Value identity() { return {0, 0}; }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return {max_or_nan(a.distance, b.distance),
            b.remaining > a.remaining ? b.remaining : a.remaining};
  }

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    const double weight = times_power_of_two(std::sqrt(sum_of_parts(squares(i, 0))), -exponent);
    const double residual = modulus(r(i, 0));
    const double ratio =
        residual / (backward_error_aim<T> * (weight + floor) + smallest_normal<double>);
    return {ratio, ratio > 1 ? residual : 0};
  }
};

/// Positive if an element of x̄ has shrunk too far since its square was stored, or else grown.
template <class T>
struct Drift : MaxReduction {
  StoreRaised<T> stored;
  bool shrinking;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    constexpr double limit = allowed_shrinking * allowed_shrinking;
    const double raised = times_power_of_two(stored.raised(i), stored.exponent);
    const double then = real_part(stored.to(i, 0));
    return shrinking ? then - limit * raised * raised : raised * raised - limit * then;
  }
};

/// to ← |2^exponent · from|²
template <class W>
struct ScaledSquares {
  ConstView<W> from;
  int exponent;
  MatrixView<W> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    to(i, j) = squared_modulus(times_power_of_two(from(i, j), exponent));
  }
};

template <class W>
struct DropAbove {
  MatrixView<W> r;
  double threshold;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    r(i, j) = modulus(r(i, j)) > threshold ? W{0} : r(i, j);
  }
};

/// What is left in a heavy row that has passed is the rounding of x. It would swamp the other rows
/// in the next correction, and so is taken out of r.
template <Lane L, class W>
void drop_settled_rows(L& lane, const RowFindings& rows, const Norms& norms, MatrixView<W> r) {
  constexpr double swamping = 16;
  if (norms.largest > swamping * rows.remaining) {
    lane.for_each(r.rows(), 1, DropAbove<W>{r, swamping * rows.remaining});
  }
}

/// Holds the residuals of some equations against the aim. The weights take a pass over A, so they
/// wait until a residual is small enough to have a chance, and are then kept.
template <Lane L, class T>
class ComponentwiseTest {
 public:
  using W = WideOf<T>;

  /// r = b − A x, or b − Aᴴx, where b is that part of each column's which begins in row `first`.
  struct Residuals {
    Ridged<OperatorOf<L, T>> a;
    bool adjoint_matrix;
    /// A bound on the 2-norm of any row.
    double row_norm;
    Slot<RealOf<T>> unknowns;
    Index first;
    ConstView<W> x;
    std::span<const Norms> x_norms;
    ConstView<W> r;
    std::span<const Norms> r_norms;
    /// For the first block of a fit: those of the unknown that the identity multiplies.
    std::span<const Norms> other_norms{};
  };

  explicit ComponentwiseTest(L& lane) : lane_(lane) {}

  /// Takes that part of a new block of right-hand sides.
  void begin(ConstView<W> b) {
    measure_columns(lane_, MeasureVector<W, RealOf<T>>{b}, b_norms_);
    exponents_.assign(b_norms_.size(), std::nullopt);
  }

  const Norms& b_norms(const Iterate<W>& iterate) const { return b_norms_[iterate.slot]; }

  /// Findings for each iterate. Those of column j are only exact if wanted(j).
  template <class Wanted>
  std::span<const RowFindings> measure(const Residuals& of, std::span<const Iterate<W>> iterates,
                                       const Wanted& wanted) {
    findings_.clear();
    to_weigh_.clear();
    for (Index j = 0; j < std::ssize(iterates); ++j) {
      // No weight is above this.
      const double heaviest = of.row_norm * of.x_norms[j].largest + b_norms(iterates[j]).largest;
      const double residual = of.r_norms[j].largest;
      const double least = relative_size(residual, backward_error_aim<T> * heaviest);
      findings_.push_back({residual == 0 ? 0 : max_or_nan(least, 2), residual});
      if (!iterates[j].column->goal.componentwise || !wanted(j) || !(least > 0)) {
        continue;
      }
      if (exponents_[iterates[j].slot] ? !judge_as_weighed(of, iterates[j], j) : least <= 1) {
        to_weigh_.push_back(j);
      }
    }
    weigh(of, iterates);
    return findings_;
  }

 private:
  StoreRaised<T> squares_of_x(const Residuals& of, Index slot, Index j) const {
    return {
        {of.x.col(j), of.unknowns, of.x_norms[j]}, x_squares_.col(slot), true, *exponents_[slot]};
  }

  void judge(const Residuals& of, Index slot, Index j) {
    const double floor = of.other_norms.empty() ? 0 : roundoff_of<T> * of.other_norms[j].largest;
    findings_[j] = reduce_column(
        lane_, of.r.rows(),
        MeasureRows<T>{of.r.col(j), weight_squares_.col(slot), *exponents_[slot], floor});
  }

  /// Judges by the weights that are kept. Returns false if the column would pass on outdated ones,
  /// or has stalled on them.
  bool judge_as_weighed(const Residuals& of, const Iterate<W>& iterate, Index j) {
    judge(of, iterate.slot, j);
    const bool passes = !(findings_[j].distance > 1);
    return (!passes && iterate.stalls == 0) ||
           reduce_column(lane_, of.x.rows(),
                         Drift<T>{{}, squares_of_x(of, iterate.slot, j), passes}) <= 0;
  }

  /// One pass over A serves all the columns, which are first brought side by side.
  void weigh(const Residuals& of, std::span<const Iterate<W>> iterates) {
    // The largest element is brought to 2 to this power, so that few squares underflow.
    constexpr int top_exponent = 250;
    const Index count = std::ssize(to_weigh_);
    if (count == 0) {
      return;
    }
    x_squares_.resize(lane_, of.x.rows(), std::ssize(exponents_));
    weight_squares_.resize(lane_, of.r.rows(), std::ssize(exponents_));
    // The first columns of the block lie side by side as they are.
    const bool in_place = iterates[to_weigh_.back()].slot == count - 1;
    if (!in_place) {
      factors_.resize(lane_, of.x.rows(), std::ssize(exponents_));
      sums_.resize(lane_, of.r.rows(), std::ssize(exponents_));
    }
    const MatrixView<W> factors = (in_place ? x_squares_ : factors_).first_cols(count);
    const MatrixView<W> sums = (in_place ? weight_squares_ : sums_).first_cols(count);
    for (Index k = 0; k < count; ++k) {
      const Index j = to_weigh_[k];
      const Index slot = iterates[j].slot;
      exponents_[slot] =
          top_exponent - exponent_of(std::max(of.x_norms[j].largest, b_norms_[slot].largest));
      lane_.for_each(of.x.rows(), 1, squares_of_x(of, slot, j));
      const ConstView<W> b = iterates[j].column->b.row_range(of.first, of.r.rows());
      lane_.for_each(b.rows(), 1, ScaledSquares<W>{b, *exponents_[slot], sums.col(k)});
      if (!in_place) {
        lane_.copy(unscaled(x_squares_.col(slot)), factors.col(k));
      }
    }
    {
      [[maybe_unused]] const auto flushing = lane_.flush_subnormals();
      multiply(lane_, Sums::squares, 1, of.a, of.adjoint_matrix, factors, sums);
    }
    for (Index k = 0; k < count; ++k) {
      const Index slot = iterates[to_weigh_[k]].slot;
      if (!in_place) {
        lane_.copy(unscaled(sums.col(k)), weight_squares_.col(slot));
      }
      judge(of, slot, to_weigh_[k]);
    }
  }

  L& lane_;
  /// For each slot of the block. A slot has an exponent once it has been weighed.
  std::vector<Norms> b_norms_;
  std::vector<std::optional<int>> exponents_;
  Matrix<W, L> x_squares_;
  Matrix<W, L> weight_squares_;
  std::vector<RowFindings> findings_;
  std::vector<Index> to_weigh_;
  Matrix<W, L> factors_;
  Matrix<W, L> sums_;
};

}  // namespace hone::detail
