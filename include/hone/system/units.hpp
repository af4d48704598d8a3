// Finds the units of the unknowns, where scaling the rows first would mistake them.
//
// A column in large units sets the scale of each row that it touches, and the other columns keep
// only the rows where it is zero. Of the scalings that leave no element above 1, the best has the
// largest product of scales. That takes a matching to find (matching.hpp), but it gives a measure
// by which to choose among a few guesses.
#pragma once

#include <cmath>

#include "hone/system/scales.hpp"

namespace hone::detail {

/// scales[i] ← 1 / sizes[i], within range.
template <class Real>
struct SetReciprocals {
  const Real* sizes;
  Real* scales;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const double size = max_or_nan(sizes[i], smallest_normal<Real>);
    scales[i] = static_cast<Real>(sizes[i] == 0 ? 1 : 1 / size);
  }
};

/// The scales that bring the mean exponent of each row to zero.
template <class Real>
struct CancelMeanExponents {
  const Real* exponents;
  const Real* counts;
  Real* scales;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    constexpr int widest = IdealExponent<Real>::widest;
    const auto mean = static_cast<int>(counts[i] > 0 ? exponents[i] / counts[i] : 0);
    scales[i] = static_cast<Real>(
        times_power_of_two(1.0, mean > widest ? -widest : (mean < -widest ? widest : -mean)));
  }
};

template <class Real>
struct SumOfLogarithms : SumReduction<> {
  const Real* sizes;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return sizes[i] == 0 ? 0 : std::log2(double{sizes[i]});
  }
};

/// It takes up to twelve passes over a square, finite matrix.
template <Lane L, class T>
class UnitSearch {
 public:
  using Real = RealOf<T>;

  UnitSearch(L& lane, const OperatorOf<L, T>& a)
      : lane_(lane), a_(a), vectors_(lane, a.rows(), vector_count) {}

  /// Takes the largest modulus of each row. If other units are clearly better, replaces them by
  /// those in these units, and returns true.
  bool improve(MatrixView<Real> row_sizes) {
    constexpr double clear_gain = 8;
    best_ = merit(row_sizes.data()) + clear_gain;

    measure(a_.transpose(), Summed::moduli, sums);
    if (!are_spread(lane_, vectors_.col(largest), wide_spread)) {
      return false;
    }
    lane_.for_each(a_.rows(), 1, SetReciprocals<Real>{vector(largest), vector(units)});
    const bool by_largest = try_units(row_sizes);

    fit_exponents();
    return try_units(row_sizes) || by_largest;
  }

 private:
  enum Vector { units, scales, sizes, largest, sums, row_counts, col_counts, vector_count };

  Real* vector(Vector which) const { return vectors_.col(which).data(); }

  void measure(const OperatorOf<L, T>& a, Summed summed, Vector into) {
    lane_.row_magnitudes(a, summed, vector(largest), vector(into));
  }

  /// log₂ of the product of the scales, when the rows are divided by these sizes, and then the
  /// columns by theirs.
  double merit(const Real* row_sizes) {
    lane_.for_each(a_.rows(), 1, SetReciprocals<Real>{row_sizes, vector(scales)});
    measure(a_.scaled_by(vector(scales), nullptr).transpose(), Summed::moduli, sums);
    return -reduce_column(lane_, a_.rows(), SumOfLogarithms<Real>{{}, row_sizes}) -
           reduce_column(lane_, a_.rows(), SumOfLogarithms<Real>{{}, vector(largest)});
  }

  bool try_units(MatrixView<Real> row_sizes) {
    lane_.row_magnitudes(a_.scaled_by(nullptr, vector(units)), Summed::moduli, vector(sizes),
                         vector(sums));
    const double value = merit(vector(sizes));
    if (!(value > best_)) {
      return false;
    }
    best_ = value;
    lane_.copy(unscaled(vectors_.col(sizes)), row_sizes);
    return true;
  }

  /// Curtis and Reid's (1972) least-squares fit to the exponents, which sees through the units of
  /// rows and columns at once. It converges in a sweep or two unless A is sparse.
  void fit_exponents() {
    constexpr int sweeps = 2;
    measure(a_, Summed::count, row_counts);
    measure(a_.transpose(), Summed::count, col_counts);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      measure(a_.scaled_by(nullptr, sweep == 0 ? nullptr : vector(units)), Summed::exponents, sums);
      lane_.for_each(a_.rows(), 1,
                     CancelMeanExponents<Real>{vector(sums), vector(row_counts), vector(scales)});
      measure(a_.scaled_by(vector(scales), nullptr).transpose(), Summed::exponents, sums);
      lane_.for_each(a_.rows(), 1,
                     CancelMeanExponents<Real>{vector(sums), vector(col_counts), vector(units)});
    }
  }

  L& lane_;
  OperatorOf<L, T> a_;
  Matrix<Real, L> vectors_;
  double best_ = 0;
};

}  // namespace hone::detail
