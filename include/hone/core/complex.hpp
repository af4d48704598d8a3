// A complex number that device code can use, which std::complex is not.
#pragma once

#include <cmath>

#include "hone/core/config.hpp"

namespace hone::detail {

/// It has the layout of std::complex, and may stand for one in the caller's memory.
template <class Real>
class [[gnu::may_alias]] Complex {
 public:
  Complex() = default;
  HONE_HOST_DEVICE constexpr Complex(Real real, Real imaginary = 0)
      : real_(real), imaginary_(imaginary) {}

  template <class Other>
  HONE_HOST_DEVICE constexpr explicit Complex(Complex<Other> z)
      : Complex(static_cast<Real>(z.real()), static_cast<Real>(z.imag())) {}

  HONE_HOST_DEVICE constexpr Real real() const { return real_; }
  HONE_HOST_DEVICE constexpr Real imag() const { return imaginary_; }

  HONE_HOST_DEVICE constexpr Complex operator-() const { return {-real_, -imaginary_}; }

  HONE_HOST_DEVICE friend constexpr Complex operator+(Complex a, Complex b) {
    return {a.real_ + b.real_, a.imaginary_ + b.imaginary_};
  }

  HONE_HOST_DEVICE friend constexpr Complex operator-(Complex a, Complex b) { return a + -b; }

  HONE_HOST_DEVICE friend constexpr Complex operator*(Complex a, Complex b) {
    return {a.real_ * b.real_ - a.imaginary_ * b.imaginary_,
            a.real_ * b.imaginary_ + a.imaginary_ * b.real_};
  }

  HONE_HOST_DEVICE friend constexpr Complex operator*(Complex a, Real b) {
    return {a.real_ * b, a.imaginary_ * b};
  }
  HONE_HOST_DEVICE friend constexpr Complex operator*(Real a, Complex b) { return b * a; }
  HONE_HOST_DEVICE friend constexpr Complex operator/(Complex a, Real b) {
    return {a.real_ / b, a.imaginary_ / b};
  }

  /// The divisor is brought near 1 first, so that its square stays in range.
  HONE_HOST_DEVICE friend Complex operator/(Complex a, Complex b) {
    // std::fmax would be a call, for which a kernel must give up its registers.
    const Real size = std::abs(std::abs(b.real_) > std::abs(b.imaginary_) ? b.real_ : b.imaginary_);
    const Complex unit(b.real_ / size, -b.imaginary_ / size);
    return a / size * unit / (unit.real_ * unit.real_ + unit.imaginary_ * unit.imaginary_);
  }

  HONE_HOST_DEVICE constexpr Complex& operator+=(Complex z) { return *this = *this + z; }
  HONE_HOST_DEVICE constexpr Complex& operator-=(Complex z) { return *this = *this - z; }

  template <class Divisor>
  HONE_HOST_DEVICE Complex& operator/=(Divisor divisor) {
    return *this = *this / divisor;
  }

  HONE_HOST_DEVICE friend constexpr bool operator==(Complex a, Complex b) {
    return a.real_ == b.real_ && a.imaginary_ == b.imaginary_;
  }

 private:
  Real real_;
  Real imaginary_;
};

}  // namespace hone::detail
