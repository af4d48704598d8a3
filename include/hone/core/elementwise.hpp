// Functors for a lane's `for_each` and `reduce`, and the scalar arithmetic that they share.
#pragma once

#include <cmath>
#include <cstdint>

#include "hone/core/exact_math.hpp"
#include "hone/core/view.hpp"

namespace hone::detail {

inline constexpr int max_normal_exponent = 1023;
inline constexpr int min_normal_exponent = -1022;
inline constexpr int double_fraction_bits = 52;

/// The larger of a and b, or NaN if either is. A running maximum a waits for one instruction only.
HONE_HOST_DEVICE inline double max_or_nan(double a, double b) {
  if (std::isnan(b)) [[unlikely]] {
    return b;
  }
  return b > a ? b : a;
}

/// ⌊log₂|value|⌋ of a finite value that is not zero.
HONE_HOST_DEVICE inline int exponent_of(double value) {
  const auto bits = bit_cast<std::uint64_t>(value);
  const auto field = static_cast<int>((bits << 1) >> (double_fraction_bits + 1));
  if (field == 0) [[unlikely]] {
    return std::ilogb(value);
  }
  return field - max_normal_exponent;
}

/// value · 2^exponent, like ldexp but without a library call in the usual case.
template <class W>
HONE_HOST_DEVICE inline W times_power_of_two(W value, int exponent) {
  if (exponent < min_normal_exponent || exponent > max_normal_exponent) [[unlikely]] {
    return from_parts<W>(std::ldexp(real_part(value), exponent),
                         std::ldexp(imaginary_part(value), exponent));
  }
  const auto field = static_cast<std::uint64_t>(std::int64_t{exponent} + max_normal_exponent);
  return value * bit_cast<double>(field << double_fraction_bits);
}

template <class T>
struct Fill {
  MatrixView<T> to;
  T value;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { to(i, j) = value; }
};

/// to ← factor · from
template <class W>
struct Scale {
  ConstView<W> from;
  double factor;
  MatrixView<W> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { to(i, j) = factor * from(i, j); }
};

/// to ← a − b
template <class W>
struct Difference {
  ConstView<W> a;
  ConstView<W> b;
  MatrixView<W> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { to(i, j) = a(i, j) - b(i, j); }
};

/// to ← to + addend
template <class W>
struct Add {
  ConstView<W> addend;
  MatrixView<W> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { to(i, j) += addend(i, j); }
};

template <class T>
struct CopyDiagonal {
  ConstView<T> a;
  RealOf<T>* diagonal;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const { diagonal[i] = real_part(a(i, i)); }
};

/// The base of a reduction that adds its values.
template <class Sum = double>
struct SumReduction {
  using Value = Sum;

  HONE_HOST_DEVICE static Value identity() { return 0; }
  HONE_HOST_DEVICE static Value combine(Value a, Value b) { return a + b; }
};

/// The base of a reduction that keeps its largest value, or NaN if it meets one.
struct MaxReduction {
  using Value = double;

  HONE_HOST_DEVICE static Value identity() { return -infinity; }
  HONE_HOST_DEVICE static Value combine(Value a, Value b) { return max_or_nan(a, b); }
};

/// xᴴy
template <class W>
struct DotProduct : SumReduction<W> {
  ConstView<W> x;
  ConstView<W> y;

  HONE_HOST_DEVICE W operator()(Index i, Index j) const { return conjugate(x(i, j)) * y(i, j); }
};

template <class W>
struct SquaredNorm : SumReduction<> {
  ConstView<W> x;

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const { return squared_modulus(x(i, j)); }
};

template <class W>
struct OneNorm : SumReduction<> {
  ConstView<W> x;

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const { return modulus(x(i, j)); }
};

template <class T>
struct InfinityNorm : MaxReduction {
  ConstView<T> x;

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const { return modulus(x(i, j)); }
};

/// The largest of some sizes, and the least that is not zero.
template <class Real>
struct Extremes {
  struct Value {
    double least;
    double largest;
  };

  const Real* sizes;

  HONE_HOST_DEVICE static Value identity() { return {infinity, 0}; }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return {b.least < a.least ? b.least : a.least, b.largest > a.largest ? b.largest : a.largest};
  }

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return {sizes[i] > 0 ? sizes[i] : infinity, sizes[i]};
  }
};

}  // namespace hone::detail
