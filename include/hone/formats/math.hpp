// The functions of <cmath>, with the same names and meanings. Call them unqualified, as in
// `using std::sqrt; sqrt(x)`, or as hone::sqrt(x).
#pragma once

#include <cmath>

#include "hone/formats/float.hpp"

namespace hone {

/// `FP_NORMAL`, `FP_SUBNORMAL`, `FP_ZERO`, `FP_INFINITE` or `FP_NAN`.
template <detail::Format F>
HONE_HOST_DEVICE constexpr int fpclassify(F x) {
  const detail::Exact value = detail::exact(x);
  if (!value.is_finite()) {
    return value.kind == detail::Kind::nan ? FP_NAN : FP_INFINITE;
  }
  if (value.is_zero()) {
    return FP_ZERO;
  }
  return value.significand < detail::EncodingOf<F>::hidden_bit ? FP_SUBNORMAL : FP_NORMAL;
}

/// Whether x is NaN.
template <detail::Format F>
HONE_HOST_DEVICE constexpr bool isnan(F x) {
  return fpclassify(x) == FP_NAN;
}

/// Whether x is ±∞.
template <detail::Format F>
HONE_HOST_DEVICE constexpr bool isinf(F x) {
  return fpclassify(x) == FP_INFINITE;
}

/// Whether x is neither NaN nor ±∞.
template <detail::Format F>
HONE_HOST_DEVICE constexpr bool isfinite(F x) {
  return detail::exact(x).is_finite();
}

/// Whether x is finite, and neither zero nor subnormal.
template <detail::Format F>
HONE_HOST_DEVICE constexpr bool isnormal(F x) {
  return fpclassify(x) == FP_NORMAL;
}

/// Whether the sign bit is set, as it is in −0.
template <detail::Format F>
HONE_HOST_DEVICE constexpr bool signbit(F x) {
  return detail::exact(x).negative;
}

// Exact, or correctly rounded to nearest even, whatever the floating-point environment is.

/// |x|
template <detail::Format F>
HONE_HOST_DEVICE constexpr F abs(F x) {
  return signbit(x) ? -x : x;
}

/// |x|
template <detail::Format F>
HONE_HOST_DEVICE constexpr F fabs(F x) {
  return abs(x);
}

/// The first's size with the second's sign.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F copysign(F size, F sign) {
  return signbit(size) == signbit(sign) ? size : -size;
}

/// The smaller, passing over a NaN. −0 is below +0.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F fmin(F a, F b) {
  return isnan(a) || b < a || (b == a && signbit(b)) ? b : a;
}

/// The larger, passing over a NaN.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F fmax(F a, F b) {
  return -fmin(-a, -b);
}

/// max(a − b, 0)
template <detail::Format F>
HONE_HOST_DEVICE constexpr F fdim(F a, F b) {
  return a <= b ? F{} : a - b;
}

/// √x, correctly rounded.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F sqrt(F x) {
  return detail::nearest<F>(detail::square_root(detail::operand(x)));
}

/// a · b + c with one rounding.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F fma(F a, F b, F c) {
  return detail::nearest<F>(detail::operand(a) * detail::operand(b) + detail::operand(c));
}

/// The neighbour of `from` in the direction of `to`.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F nextafter(F from, F to) {
  if (isnan(from) || isnan(to)) {
    return from + to;
  }
  if (from == to) {
    return to;
  }
  if (from == F{}) {
    return copysign(F::from_bits(1), to);
  }
  const bool outward = (from < to) != signbit(from);
  return detail::from_pattern<F>(outward ? from.bits() + 1U : from.bits() - 1U);
}

/// x times 2 to this power, rounded once.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F ldexp(F x, int exponent) {
  constexpr int beyond_any_range = 1 << 16;
  detail::Exact value = detail::exact(x);
  const int limited = exponent < -beyond_any_range ? -beyond_any_range : exponent;
  value.exponent += limited > beyond_any_range ? beyond_any_range : limited;
  return detail::nearest<F>(value);
}

/// The same as `ldexp`.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F scalbn(F x, int exponent) {
  return ldexp(x, exponent);
}

/// ⌊log₂|x|⌋
template <detail::Format F>
HONE_HOST_DEVICE constexpr int ilogb(F x) {
  const detail::Exact value = detail::exact(x);
  if (!value.is_finite()) {
    return isnan(x) ? FP_ILOGBNAN : __INT_MAX__;
  }
  return value.is_zero() ? FP_ILOGB0 : value.binade();
}

/// Splits x into a size from ½ up to 1, and a power of two.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F frexp(F x, int* exponent) {
  *exponent = isfinite(x) && x != F{} ? ilogb(x) + 1 : 0;
  return ldexp(x, -*exponent);
}

#define HONE_ROUND_TO_INTEGER(name, mode)                                                    \
  /** To a whole number, exactly. */                                                         \
  template <detail::Format F>                                                                \
  HONE_HOST_DEVICE constexpr F name(F x) {                                                   \
    return detail::nearest<F>(detail::rounded_to_integer(detail::exact(x), Rounding::mode)); \
  }

HONE_ROUND_TO_INTEGER(floor, downward)
HONE_ROUND_TO_INTEGER(ceil, upward)
HONE_ROUND_TO_INTEGER(trunc, toward_zero)
HONE_ROUND_TO_INTEGER(round, nearest_away)
HONE_ROUND_TO_INTEGER(rint, nearest_even)
HONE_ROUND_TO_INTEGER(nearbyint, nearest_even)

#undef HONE_ROUND_TO_INTEGER

/// Splits x into its fraction, which is returned, and a whole number.
template <detail::Format F>
HONE_HOST_DEVICE constexpr F modf(F x, F* whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? F{} : x - *whole, x);
}

#define HONE_UNARY_IN_DOUBLE(name)                             \
  /** The standard function in `double`, rounded once more. */ \
  template <detail::Format F>                                  \
  HONE_HOST_DEVICE F name(F x) {                               \
    return F(std::name(static_cast<double>(x)));               \
  }

#define HONE_BINARY_IN_DOUBLE(name)                                      \
  /** The standard function in `double`, rounded once more. */           \
  template <detail::Format F>                                            \
  HONE_HOST_DEVICE F name(F x, F y) {                                    \
    return F(std::name(static_cast<double>(x), static_cast<double>(y))); \
  }

HONE_UNARY_IN_DOUBLE(exp)
HONE_UNARY_IN_DOUBLE(exp2)
HONE_UNARY_IN_DOUBLE(expm1)
HONE_UNARY_IN_DOUBLE(log)
HONE_UNARY_IN_DOUBLE(log2)
HONE_UNARY_IN_DOUBLE(log10)
HONE_UNARY_IN_DOUBLE(log1p)
HONE_UNARY_IN_DOUBLE(cbrt)
HONE_UNARY_IN_DOUBLE(sin)
HONE_UNARY_IN_DOUBLE(cos)
HONE_UNARY_IN_DOUBLE(tan)
HONE_UNARY_IN_DOUBLE(asin)
HONE_UNARY_IN_DOUBLE(acos)
HONE_UNARY_IN_DOUBLE(atan)
HONE_UNARY_IN_DOUBLE(sinh)
HONE_UNARY_IN_DOUBLE(cosh)
HONE_UNARY_IN_DOUBLE(tanh)
HONE_UNARY_IN_DOUBLE(asinh)
HONE_UNARY_IN_DOUBLE(acosh)
HONE_UNARY_IN_DOUBLE(atanh)
HONE_UNARY_IN_DOUBLE(erf)
HONE_UNARY_IN_DOUBLE(erfc)
HONE_UNARY_IN_DOUBLE(tgamma)
HONE_UNARY_IN_DOUBLE(lgamma)
HONE_UNARY_IN_DOUBLE(logb)
HONE_BINARY_IN_DOUBLE(pow)
HONE_BINARY_IN_DOUBLE(atan2)
HONE_BINARY_IN_DOUBLE(hypot)
HONE_BINARY_IN_DOUBLE(fmod)
HONE_BINARY_IN_DOUBLE(remainder)

#undef HONE_UNARY_IN_DOUBLE
#undef HONE_BINARY_IN_DOUBLE

}  // namespace hone
