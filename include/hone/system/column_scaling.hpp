// Column scaling of a tall matrix. Scaling its rows would change the least-squares problem.
#pragma once

#include <cmath>
#include <optional>

#include "hone/core/ridged.hpp"
#include "hone/system/scales.hpp"

namespace hone::detail {

/// sizes[i] ← the 2-norm of a column, from the sum of its squares after scaling by scales[i], and
/// from the ridge below it.
template <class Real>
struct UnscaledNorms {
  const Real* squares;
  const Real* scales;
  double ridge;
  Real* sizes;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const double size = std::hypot(double{std::sqrt(squares[i]) / scales[i]}, ridge);
    sizes[i] = static_cast<Real>(size < largest_finite<Real> ? size : largest_finite<Real>);
  }
};

template <class Real>
struct LargestScaledNorm : MaxReduction {
  const Real* squares;
  const Real* old_scales;
  const Real* scales;
  double ridge;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return std::hypot(double{std::sqrt(squares[i]) * (scales[i] / old_scales[i])},
                      ridge * scales[i]);
  }
};

/// Â = A C, in which every column has a 2-norm near 1. It is never formed. A may have row scales of
/// its own, which are then weights.
template <Lane L, class T>
class ColumnScaledMatrix {
 public:
  using Real = RealOf<T>;

  ColumnScaledMatrix(L& lane, Index cols) : lane_(lane), vectors_(lane, cols, vector_count) {}

  /// Returns whether the earlier matrix's scales were kept, as `keep` asks if they still suit.
  bool assign(const Ridged<OperatorOf<L, T>>& whole, bool keep) {
    const OperatorOf<L, T>& a = whole.top;
    a_ = whole;
    row_spread_.reset();
    finite_ = measure_rows(lane_, a.transpose(), Summed::moduli, vectors_.col(sizes),
                           vectors_.col(squares));
    if (!finite_) {
      return false;
    }
    // Squares are safe to add once each column's largest element is near 1.
    choose_scales(lane_, {.sizes = vector(sizes)}, vectors_.col(first_scales), false);
    lane_.row_magnitudes(a.scaled_by(a.row_scales, vector(first_scales)).transpose(),
                         Summed::squares, vector(sizes), vector(squares));
    lane_.for_each(
        a.cols(), 1,
        UnscaledNorms<Real>{vector(squares), vector(first_scales), a_.ridge, vector(sizes)});
    keep = choose_scales(lane_, {.sizes = vector(sizes)}, vectors_.col(scales), keep);
    norm_ = reduce_column(lane_, a.cols(),
                          LargestScaledNorm<Real>{
                              {}, vector(squares), vector(first_scales), vector(scales), a_.ridge});
    return keep;
  }

  /// If not, nothing else here is defined.
  bool finite() const { return finite_; }

  Ridged<OperatorOf<L, T>> view() const {
    return {a_.top.scaled_by(a_.top.row_scales, col_scales()), a_.stacked, a_.ridge};
  }

  const Real* col_scales() const { return vector(scales); }

  /// The largest 2-norm of a column, which is at most ‖Â‖₂.
  double norm() const { return norm_; }

  /// The size of the caller's largest row over that of the smallest that is not zero.
  double row_spread() {
    if (!row_spread_) {
      rows_.resize(lane_, a_.top.rows(), 2);
      lane_.row_magnitudes(a_.top, Summed::moduli, rows_.data(), rows_.col(1).data());
      const auto extremes = reduce_column(lane_, a_.top.rows(), Extremes<Real>{rows_.data()});
      row_spread_ = extremes.largest / extremes.least;
    }
    return *row_spread_;
  }

 private:
  enum Vector { scales, first_scales, sizes, squares, vector_count };

  Real* vector(Vector which) const { return vectors_.col(which).data(); }

  L& lane_;
  Ridged<OperatorOf<L, T>> a_;
  Matrix<Real, L> vectors_;
  bool finite_ = false;
  double norm_ = 0;
  Matrix<Real, L> rows_;
  std::optional<double> row_spread_;
};

}  // namespace hone::detail
