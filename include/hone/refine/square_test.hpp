// The backward error ‖b − Ax‖∞ / (‖A‖∞ ‖x‖∞) of a square system.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "hone/refine/column.hpp"

namespace hone::detail {

/// What the test needs to know of Â = R A C. Null scales are ones.
///
/// The caller's own norms can overflow, so they are taken with R and C replaced by their least
/// elements, which cancel in the backward error.
template <class Real>
struct SystemNorms {
  const Real* row_scales = nullptr;
  const Real* col_scales = nullptr;
  double least_row_scale = 1;
  double least_col_scale = 1;
  double largest_col_scale = 1;
  /// ‖A‖∞ times both least scales.
  double relative = 0;
  /// ‖Â‖∞
  double equilibrated = 0;
};

/// Norms of an iterate and its residual, equilibrated and in the caller's variables.
struct IterateNorms {
  double x = 0;
  double caller_x = 0;
  double r = 0;
  double caller_r = 0;
  double x_squared = 0;
  double r_squared = 0;
};

template <class T>
struct MeasureIterate {
  using Value = IterateNorms;

  ConstView<WideOf<T>> x;
  ConstView<WideOf<T>> r;
  SystemNorms<RealOf<T>> a;

  HONE_HOST_DEVICE static Value identity() { return {}; }

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const {
    const double x_size = modulus(x(i, j));
    const double r_size = modulus(r(i, j));
    const double x_weight = a.col_scales == nullptr ? 1 : a.col_scales[i] / a.least_col_scale;
    const double r_weight = a.row_scales == nullptr ? 1 : a.least_row_scale / a.row_scales[i];
    return {x_size, x_size * x_weight, r_size, r_size * r_weight, x_size * x_size, r_size * r_size};
  }

  /// A NaN in x or in r shows in `x` or in `r_squared`.
  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return {max_or_nan(a.x, b.x),      b.caller_x > a.caller_x ? b.caller_x : a.caller_x,
            a.r > b.r ? a.r : b.r,     a.caller_r > b.caller_r ? a.caller_r : b.caller_r,
            a.x_squared + b.x_squared, a.r_squared + b.r_squared};
  }
};

template <class T>
class SquareTest {
 public:
  using W = WideOf<T>;

  /// Sets each iterate's errors from its columns of x and r.
  template <Lane L>
  void measure(L& lane, const SystemNorms<RealOf<T>>& a, std::span<Iterate<W>> iterates,
               ConstView<W> x, ConstView<W> r) {
    norms_.resize(iterates.size());
    lane.reduce(x.rows(), MeasureIterate<T>{x, r, a}, std::span(norms_));
    for (std::size_t j = 0; j < iterates.size(); ++j) {
      iterates[j].errors = errors_of(norms_[j], a, x.rows());
      const Column<W>& column = *iterates[j].column;
      if (column.is_probe && column.goal.met_by(iterates[j].errors)) {
        gain_ = std::max(gain_, norms_[j].caller_x);
        scaled_gain_ = std::max(scaled_gain_, norms_[j].x);
        is_hopeless_ = scaled_gain_ * a.equilibrated * roundoff_of<T> > 1;
      }
    }
  }

  /// Of column j in the last call.
  const IterateNorms& norms(Index j) const { return norms_[j]; }

  /// A bound on ‖ |A||x| ‖∞ / (‖A‖∞ ‖x‖∞) for that column, in both systems, by Cauchy–Schwarz.
  double share_of_norms(Index j, const SystemNorms<RealOf<T>>& a, double largest_row_norm) const {
    const IterateNorms& x = norms_[j];
    // The squares may have underflowed.
    const double two_norm = std::sqrt(x.x_squared + smallest_normal<W>);
    return std::fmin(
        largest_row_norm * two_norm / std::min(a.equilibrated * x.x, a.relative * x.caller_x), 1);
  }

  /// The error in the caller's x from a residual whose elements are random and of size 1, which is
  /// what the probes are. It is zero until one has passed.
  double error_gain() const { return gain_; }

  /// Elements of column j's residual that are this small leave a negligible error.
  double negligible_residual(Index j) const {
    const double size = gain_ > 0 ? negligible_error<T> * (norms_[j].caller_x / gain_) : 0;
    return std::isfinite(size) ? size : 0;
  }

  /// Whether the probes show that no residual promises a digit.
  bool is_hopeless() const { return is_hopeless_; }

  void forget_probes() {
    is_hopeless_ = false;
    gain_ = 0;
    scaled_gain_ = 0;
  }

  /// The probes are not solved again for the adjoint, whose inverse is about as large.
  void turn_to_adjoint(const SystemNorms<RealOf<T>>& a) {
    gain_ = scaled_gain_ * (a.largest_col_scale / a.least_col_scale);
  }

 private:
  static Errors errors_of(const IterateNorms& norms, const SystemNorms<RealOf<T>>& a, Index n) {
    if (!std::isfinite(norms.x) || !std::isfinite(norms.r) || std::isnan(norms.r_squared)) {
      return {};
    }
    Errors errors = norms.r == 0 ? no_errors : Errors{.finite = true};
    errors.residual = std::sqrt(norms.r_squared);
    if (norms.x > 0 && a.equilibrated > 0) {
      errors.caller = norms.r == 0 ? 0 : norms.caller_r / a.relative / norms.caller_x;
      errors.equilibrated = norms.r / a.equilibrated / norms.x;
      // The residual's own rounding errors can hide this much, even where it comes out as zero.
      const double hidden = unit_roundoff / 2 * std::sqrt(norms.x_squared);
      errors.spread = std::hypot(errors.residual, hidden) / std::sqrt(n) / norms.caller_x;
    }
    return errors;
  }

  bool is_hopeless_ = false;
  double gain_ = 0;
  double scaled_gain_ = 0;
  std::vector<IterateNorms> norms_;
};

}  // namespace hone::detail
