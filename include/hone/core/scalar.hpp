// The four scalars, and arithmetic that reads the same for real and complex ones.
#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "hone/core/complex.hpp"

namespace hone::detail {

template <class T>
struct ScalarParts {
  using Real = T;
  template <class Other>
  using With = Other;
};

template <template <class> class Family, class Part>
requires std::is_same_v<Family<Part>, std::complex<Part>> ||
    std::is_same_v<Family<Part>, Complex<Part>>
struct ScalarParts<Family<Part>> {
  using Real = Part;
  template <class Other>
  using With = Family<Other>;
};

template <class T>
using RealOf = typename ScalarParts<T>::Real;

/// The scalar of the same kind in FP32, and in FP64. Refinement always works in the wide one.
template <class T>
using SingleOf = typename ScalarParts<T>::template With<float>;
template <class T>
using WideOf = typename ScalarParts<T>::template With<double>;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, RealOf<T>>;

/// The scalar as the algorithms have it, and as callers and Eigen do.
template <class T>
using InternalOf = std::conditional_t<is_complex<T>, Complex<RealOf<T>>, T>;
template <class T>
using StandardOf = std::conditional_t<is_complex<T>, std::complex<RealOf<T>>, T>;

template <class T>
inline constexpr double smallest_normal = std::numeric_limits<RealOf<T>>::min();
template <class T>
inline constexpr double largest_finite = std::numeric_limits<RealOf<T>>::max();

template <class T>
inline constexpr int parts_in = is_complex<T> ? 2 : 1;

template <class T>
concept Scalar = std::is_same_v < RealOf<T>,
float > || std::is_same_v<RealOf<T>, double>;

template <class T>
inline constexpr double roundoff_of = std::numeric_limits<RealOf<T>>::epsilon() / 2;

template <class T>
HONE_HOST_DEVICE constexpr RealOf<T> real_part(T x) {
  if constexpr (is_complex<T>) {
    return x.real();
  } else {
    return x;
  }
}

template <class T>
HONE_HOST_DEVICE constexpr RealOf<T> imaginary_part([[maybe_unused]] T x) {
  if constexpr (is_complex<T>) {
    return x.imag();
  } else {
    return 0;
  }
}

/// A real `T` drops the imaginary part.
template <class T>
HONE_HOST_DEVICE constexpr T from_parts(double real, [[maybe_unused]] double imaginary) {
  if constexpr (is_complex<T>) {
    return {static_cast<RealOf<T>>(real), static_cast<RealOf<T>>(imaginary)};
  } else {
    return static_cast<T>(real);
  }
}

/// The nearest `Real`. Without `volatile`, GCC 12 drops both conversions where it vectorises them.
template <class Real>
HONE_HOST_DEVICE double rounded_to(double value) {
  const volatile auto narrow = static_cast<Real>(value);
  return narrow;
}

template <class T>
HONE_HOST_DEVICE constexpr T conjugate_if(bool wanted, T x) {
  if constexpr (is_complex<T>) {
    return {x.real(), wanted ? -x.imag() : x.imag()};
  } else {
    return x;
  }
}

template <class T>
HONE_HOST_DEVICE constexpr T conjugate(T x) {
  return conjugate_if(true, x);
}

template <class T>
HONE_HOST_DEVICE bool is_finite(T x) {
  return std::isfinite(real_part(x)) && std::isfinite(imaginary_part(x));
}

template <class T>
HONE_HOST_DEVICE constexpr RealOf<T> squared_modulus(T x) {
  if constexpr (is_complex<T>) {
    return x.real() * x.real() + x.imag() * x.imag();
  } else {
    return x * x;
  }
}

/// |Re z| + |Im z|
template <class T>
HONE_HOST_DEVICE RealOf<T> sum_of_parts(T z) {
  if constexpr (is_complex<T>) {
    return std::abs(z.real()) + std::abs(z.imag());
  } else {
    return std::abs(z);
  }
}

template <class T>
HONE_HOST_DEVICE RealOf<T> modulus(T x) {
  if constexpr (is_complex<T>) {
    // hypot is slow, and only needed where the square is out of range.
    const RealOf<T> square = squared_modulus(x);
    const bool in_range = square >= smallest_normal<T> && square <= largest_finite<T>;
    return in_range ? std::sqrt(square) : std::hypot(x.real(), x.imag());
  } else {
    return std::abs(x);
  }
}

}  // namespace hone::detail
