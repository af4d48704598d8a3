// One right-hand side of the scaled system, how good its solution is, and how good it must be.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "hone/core/backend.hpp"

namespace hone::detail {

/// Where the caller's b or x lies in a column of the scaled system. Null scales are ones.
template <class Real>
struct Slot {
  Index first = 0;
  Index count = 0;
  const Real* scales = nullptr;
  /// The least and the largest scale, and about 1 / √(their product). `measured` sets them.
  double least = 1;
  double largest = 1;
  double unit = 1;

  template <class W>
  MatrixView<W> in(MatrixView<W> columns) const {
    return columns.row_range(first, count);
  }

  HONE_HOST_DEVICE int exponent(Index i) const {
    return scales == nullptr ? 0 : exponent_of(scales[i]);
  }

  /// weight(i) · x̂ᵢ is the caller's xᵢ, but for one common factor that keeps it in range.
  HONE_HOST_DEVICE double weight(Index i) const { return scales == nullptr ? 1 : unit * scales[i]; }

  template <Lane L>
  Slot measured(L& lane) const {
    if (scales == nullptr) {
      return *this;
    }
    const auto [low, high] = reduce_column(lane, count, Extremes<Real>{scales});
    return {first, count, scales,
            low,   high,  std::ldexp(1, -(std::ilogb(low) + std::ilogb(high)) / 2)};
  }
};

/// b̂ = 2^exponent · R b has its largest magnitude near 1, and x = 2^−exponent · C x̂, where R and C
/// are the slots' scales. Working near 1 keeps every step clear of overflow and underflow. The
/// rest of b̂ is zero.
template <class Real>
struct Embedding {
  Index length = 0;
  Slot<Real> b{};
  Slot<Real> x{};
  /// Both are conjugated, which turns a transposed solve into an adjoint one.
  bool conjugated = false;
  /// The smaller dimension of A. A probe fills that many rows of b̂, the last ones.
  Index order = 0;
};

/// Norms of a vector v.
struct Norms {
  /// ‖v‖∞, which is NaN if any element is, and ‖v‖∞ in the caller's variables.
  double largest = 0;
  double callers = 0;
  double squares = 0;

  /// Where the squares have underflowed or overflowed, the largest element stands in.
  double two() const {
    return squares < infinity ? max_or_nan(std::sqrt(squares), largest) : largest;
  }
};

template <class W, class Real>
struct MeasureVector {
  using Value = Norms;

  ConstView<W> v;
  Slot<Real> slot{};
  /// The caller's residual is R⁻¹r̂, where its solution is C x̂.
  bool is_residual = false;

  HONE_HOST_DEVICE static Value identity() { return {}; }

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const {
    const double size = modulus(v(i, j));
    const bool divide = is_residual && slot.scales != nullptr;
    return {size, size * (divide ? slot.least / slot.scales[i] : slot.weight(i)), size * size};
  }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return {max_or_nan(a.largest, b.largest), b.callers > a.callers ? b.callers : a.callers,
            a.squares + b.squares};
  }
};

/// norms[j] ← those of column j
template <Lane L, class W, class Real>
void measure_columns(L& lane, const MeasureVector<W, Real>& vectors, std::vector<Norms>& norms) {
  norms.resize(static_cast<std::size_t>(vectors.v.cols()));
  lane.reduce(vectors.v.rows(), vectors, std::span(norms));
}

/// A size that is zero is within any bound.
inline double relative_size(double size, double bound) {
  return size == 0 ? 0 : size / bound;
}

/// What a residual shows of an iterate. One that is not finite keeps these defaults.
struct Errors {
  bool finite = false;
  /// The normwise backward error, for the caller's system and for the equilibrated one.
  double caller = infinity;
  double equilibrated = infinity;
  /// What the rounding of a residual from the GEMM may hide of both, beyond that of any residual.
  double hidden = 0;
  /// The largest ratio of a row's residual to what `ComponentwiseTest` allows it.
  double row_distance = infinity;
  /// ‖r‖₂, over the rows that a probe fills.
  double residual = infinity;
  /// The largest element of the residual that is still to be removed. Progress is measured by it.
  double remaining = infinity;
  /// The root mean square of the residual, its own rounding included. For a fit, `gradient_noise`
  /// is the rounding of Aᴴr. `Equations::likely_error` turns them into an error in x.
  double noise = infinity;
  double gradient_noise = 0;
  /// The part of `noise` that any residual has.
  double rounding = 0;
  /// ‖x‖∞ in the caller's variables, by `Slot::weight`.
  double size = 0;
  /// For a probe, this is about the Frobenius norm of Â⁻¹ or Â⁺.
  double inverse_norm = 0;

  double normwise() const { return std::max(caller, equilibrated); }
};

/// A column passes when it meets any one of these. A limit of zero is not in force.
struct Goal {
  bool componentwise = false;
  double normwise = 0;
  double equilibrated = 0;
  double residual = 0;
  double noise = 0;

  /// How many times too large the error is, by the nearest limit. NaN can only fail.
  double distance(const Errors& errors) const {
    double nearest = infinity;
    const auto consider = [&](double error, double limit) {
      nearest = errors.finite && limit > 0 ? std::fmin(nearest, error / limit) : nearest;
    };
    consider(errors.row_distance, componentwise ? 1 : 0);
    consider(errors.normwise() + errors.hidden, normwise);
    consider(errors.equilibrated, equilibrated);
    consider(errors.residual, residual);
    consider(errors.noise - errors.rounding, noise);
    return nearest;
  }
};

/// The componentwise test, unless there is a tolerance. That is lowered by the rounding error of
/// the residual itself, so that the exact residual passes too.
inline Goal goal_for(double tolerance) {
  return {tolerance == 0, std::max(tolerance - compensated_sum_error, tolerance / 2)};
}

enum class Role { solution, probe, correction };

template <class W>
struct Column {
  ConstView<W> b;
  /// The best iterate so far, which the rest describes.
  MatrixView<W> x;
  Role role = Role::solution;
  Goal goal{};
  Errors errors{};
  bool passed = false;
  int steps = 0;
  /// As in `ColumnReport`.
  double estimate = not_a_number;
  double forward = not_a_number;
  double componentwise = not_a_number;
};

/// A column that is still being refined.
template <class W>
struct Iterate {
  Column<W>* column;
  /// Its place in the block, which stays as other columns drop out.
  Index slot = 0;
  Errors errors{};
  /// `errors.remaining` at the first, the best and the last fresh residual.
  double first = 0;
  double best = infinity;
  double last = 0;
  /// `errors.size` of the factors' own solution.
  double first_size = 0;
  /// The ratio of the last to the one before, and how many in a row have gained nothing.
  double contraction = 0;
  int stalls = 0;

  double distance() const { return column->goal.distance(errors); }
};

}  // namespace hone::detail
