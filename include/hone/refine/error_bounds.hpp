// The forward and the componentwise error of an iterate, from its residual in `ExtendedSum`s.
#pragma once

#include <algorithm>

#include "hone/core/extended_sum.hpp"
#include "hone/refine/column.hpp"

namespace hone::detail {

/// The error in x̂ is at most first_rows · ‖f‖₂ + last_rows · ‖g‖₂, where g is the part of the
/// residual in the embedding's `residual_rows`, and f is any part above that.
struct ErrorGains {
  double first_rows = 0;
  double last_rows = 0;
  /// However little the bound needs, a correction must leave g this far below the residual.
  double least_reduction = 1;
  /// The likely error, over that bound.
  double likely_share = 1;
};

/// The gains come from a condition estimate, which is a lower bound. The accuracy suite finds it
/// within 30 times the truth, and for the adjoint it can be √n too low.
inline constexpr double estimate_margin = 1e3;

/// With the rounding errors of each sum allowed for.
template <class W>
struct LargestResidual : MaxReduction {
  ConstView<W> sums;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return modulus(sums(i, high_word)) + unit_roundoff * sum_of_parts(sums(i, doubt_word));
  }
};

/// max |b − Ax|ᵢ / (|A||x| + |b|)ᵢ, which scaling leaves as it is (Oettli and Prager, 1964).
template <class W>
struct ComponentwiseError : MaxReduction {
  ConstView<W> sums;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    const double residual = sum_of_parts(sums(i, high_word));
    return residual == 0 ? 0 : residual / sum_of_parts(sums(i, size_word));
  }
};

template <class Real>
struct LargestExponent : MaxReduction {
  Slot<Real> slot;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const { return slot.exponent(i); }
};

/// The ∞-norm in the caller's variables, divided by the largest scale.
template <class W, class Real>
struct CallersNorm : MaxReduction {
  ConstView<W> x;
  Slot<Real> slot;
  int largest_exponent;

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const {
    return times_power_of_two(modulus(x(i, j)), slot.exponent(i) - largest_exponent);
  }
};

/// Of x̂. The last two are ∞-norms in the caller's variables, divided by the largest scale, so an
/// error in x̂ can only be smaller there.
struct SolutionSizes {
  double least = infinity;
  double largest = 0;
  double callers = 0;
  /// What the x that is returned lacks.
  double rounding = 0;
};

template <class T>
struct MeasureSolution {
  using Value = SolutionSizes;

  ConstView<WideOf<T>> sums;
  ConstView<WideOf<T>> returned;
  Slot<RealOf<T>> slot;
  int largest_exponent;

  HONE_HOST_DEVICE static Value identity() { return {}; }

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    const int weight = slot.exponent(i) - largest_exponent;
    const double size = modulus(sums(i, high_word));
    const double lost =
        modulus(sums(i, high_word) - returned(i, 0) + sums(i, middle_word)) +
        unit_roundoff * (sum_of_parts(sums(i, middle_word)) + sum_of_parts(sums(i, doubt_word)));
    return {size, size, times_power_of_two(size, weight), times_power_of_two(lost, weight)};
  }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return {b.least < a.least ? b.least : a.least, max_or_nan(a.largest, b.largest),
            max_or_nan(a.callers, b.callers), max_or_nan(a.rounding, b.rounding)};
  }
};

/// The error in x̂ at which x is right to its last digit: in norm, and in each element that is not
/// tiny. Elements that are exactly zero could never be.
template <class T>
double wanted_error(const SolutionSizes& x) {
  constexpr double tiny = 1e-8;
  return roundoff_of<T> / 2 * std::min(x.callers, std::max(x.least, tiny * x.largest));
}

/// A bound on ‖x − the true x‖∞ / ‖the true x‖∞, or NaN if there is none below 1. A bound of less
/// than a unit in the last place could not be checked, and so is raised to that.
template <class T>
double forward_error(const SolutionSizes& x, double error) {
  constexpr double upward = 1 + 16 * unit_roundoff;
  const double total = upward * (error + x.rounding);
  if (total == 0) {
    return 0;
  }
  return 2 * total < x.callers ? std::max(total / (x.callers - error), 2 * roundoff_of<T>)
                               : not_a_number;
}

/// What `Accuracy::full` promises.
template <class T>
inline constexpr double full_forward_error = 10 * roundoff_of<T>;

}  // namespace hone::detail
