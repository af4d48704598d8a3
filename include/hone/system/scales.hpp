// Scaling by powers of two, which changes no digit.
#pragma once

#include <cmath>
#include <limits>

#include "hone/core/matrix.hpp"

namespace hone::detail {

/// The exponent of the scale s that brings sⁿ · sizes[i] into [1, 2ⁿ), where n is `power`.
template <class Real>
struct IdealExponent {
  static constexpr int widest = 1 - std::numeric_limits<Real>::min_exponent;

  const Real* sizes;
  int power = 1;
  int lowest = -widest;

  HONE_HOST_DEVICE int operator()(Index i) const {
    const int exponent = sizes[i] == 0 ? 0 : exponent_of(sizes[i]);
    const int wanted = -(power == 2 ? exponent >> 1 : exponent);
    return wanted < lowest ? lowest : (wanted > widest ? widest : wanted);
  }
};

template <class Real>
struct SetScales {
  IdealExponent<Real> ideal;
  Real* scales;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    scales[i] = static_cast<Real>(times_power_of_two(1.0, ideal(i)));
  }
};

/// The most binades that any scale is from its ideal.
template <class Real>
struct ScaleDrift : MaxReduction {
  IdealExponent<Real> ideal;
  const Real* scales;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return std::abs(static_cast<double>(ideal(i) - exponent_of(scales[i])));
  }
};

/// In binades.
inline constexpr double allowed_drift = 2;

/// Sets the scales. With `keep`, old ones that are all nearly ideal stay. Returns whether they did.
template <Lane L, class Real>
bool choose_scales(L& lane, const IdealExponent<Real>& ideal, MatrixView<Real> scales, bool keep) {
  if (keep && reduce_column(lane, scales.rows(), ScaleDrift<Real>{{}, ideal, scales.data()}) <=
                  allowed_drift) {
    return true;
  }
  lane.for_each(scales.rows(), 1, SetScales<Real>{ideal, scales.data()});
  return false;
}

/// Sizes within this factor of one another cost too few digits to look into.
inline constexpr double wide_spread = 4096;

/// Whether the sizes that are not zero differ by more than this factor.
template <Lane L, class Real>
bool are_spread(L& lane, MatrixView<Real> sizes, double factor) {
  const auto extremes = reduce_column(lane, sizes.rows(), Extremes<Real>{sizes.data()});
  return extremes.largest / factor > extremes.least;
}

/// From the results of `row_magnitudes`: infinite or NaN if some element is. A sum alone may just
/// have overflowed.
template <class Real>
struct LargestElement : MaxReduction {
  const Real* largest;
  const Real* sums;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return std::isnan(sums[i]) ? sums[i] : largest[i];
  }
};

/// Takes the magnitudes of A's rows, and returns whether all its elements are finite.
template <Lane L, class Operator, class Real>
bool measure_rows(L& lane, const Operator& a, Summed summed, MatrixView<Real> largest,
                  MatrixView<Real> sums) {
  lane.row_magnitudes(a, summed, largest.data(), sums.data());
  return std::isfinite(
      reduce_column(lane, a.rows(), LargestElement<Real>{{}, largest.data(), sums.data()}));
}

}  // namespace hone::detail
