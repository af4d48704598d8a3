#pragma once

#include <compare>
#include <cstdint>
#include <type_traits>

#include "hone/formats/sources.hpp"

namespace hone {

template <int ExponentBits, int FractionBits, Specials Top = Specials::ieee>
class Float;

namespace detail {

template <int ExponentBits, int FractionBits, Specials Top>
struct EncodingTrait<Float<ExponentBits, FractionBits, Top>> {
  using Type = Encoding<ExponentBits, FractionBits, Top>;
};

template <class T>
inline constexpr bool is_float_format = false;
template <int ExponentBits, int FractionBits, Specials Top>
inline constexpr bool is_float_format<Float<ExponentBits, FractionBits, Top>> = true;

template <class T>
concept Format = is_float_format<T>;

template <Format F>
HONE_HOST_DEVICE constexpr auto operand(F value) {
  return widened<WordFor<EncodingOf<F>>>(exact(value));
}

template <Encoded F, class Word>
HONE_HOST_DEVICE constexpr F nearest(const ExactIn<Word>& value) {
  return from_pattern<F>(encode<EncodingOf<F>>(shortened(value)));
}

}  // namespace detail

/// A binary floating-point number with subnormals, signed zeros, NaN and (usually) infinities.
///
/// Narrowing is explicit, and rounds once, to nearest with ties to even; `round_to` has the other
/// modes. Arithmetic on two numbers of one format is correctly rounded in the same way. None of
/// this depends on the floating-point environment. Widening is exact and implicit, so an
/// expression with any other type is ordinary `float` or `double` arithmetic.
///
/// In memory the pattern fills the top of its word, so a `tf32` or an `fp21` is a valid `float`.
template <int ExponentBits, int FractionBits, Specials Top>
class Float {
  using Encoding = detail::Encoding<ExponentBits, FractionBits, Top>;
  static_assert(
      ExponentBits >= 2 && FractionBits >= 1 && detail::fits_in<Encoding, detail::Binary64>,
      "a hone::Float has at least 2 exponent bits and 1 fraction bit, and fits in a double");
  static constexpr bool fits_in_float = detail::fits_in<Encoding, detail::Binary32>;

 public:
  /// The width of the exponent field.
  static constexpr int exponent_bits = ExponentBits;
  /// The width of the fraction field, without the hidden bit.
  static constexpr int fraction_bits = FractionBits;

  /// The smallest unsigned integer that holds the pattern.
  using Bits = detail::UnsignedFor<Encoding::width>;

  /// Uninitialised, like a `float`. `Float{}` is zero.
  Float() = default;

  /// From any built-in number, another format, `__half`, `__nv_bfloat16`, `Eigen::half` or
  /// `Eigen::bfloat16`. Those four convert back with `static_cast`.
  template <detail::Roundable T>
  HONE_HOST_DEVICE constexpr explicit Float(T value)
      : Float(detail::nearest<Float>(detail::exact(value))) {}

  /// The number whose `bits()` are `bits`.
  HONE_HOST_DEVICE static constexpr Float from_bits(Bits bits) {
    return detail::from_pattern<Float>(bits);
  }

  /// Sign, exponent and fraction, with the fraction's last bit at bit 0.
  HONE_HOST_DEVICE constexpr Bits bits() const {
    return static_cast<Bits>(word_ >> (detail::bits_in<Bits> - Encoding::width));
  }

  /// Exact and implicit if a float can hold the format, and otherwise explicit and rounded.
  HONE_HOST_DEVICE constexpr explicit(!fits_in_float) operator float() const {
    return detail::from_pattern<float>(detail::reencode<detail::Binary32, Encoding>(bits()));
  }

  /// Exact.
  HONE_HOST_DEVICE constexpr explicit(fits_in_float) operator double() const {
    return detail::from_pattern<double>(detail::reencode<detail::Binary64, Encoding>(bits()));
  }

  /// The number itself.
  HONE_HOST_DEVICE constexpr Float operator+() const { return *this; }

  /// Changes the sign bit.
  HONE_HOST_DEVICE constexpr Float operator-() const {
    return detail::from_pattern<Float>(bits() ^ Encoding::sign_bit);
  }

  /// Correctly rounded.
  HONE_HOST_DEVICE friend constexpr Float operator+(Float a, Float b) {
    return detail::nearest<Float>(detail::operand(a) + detail::operand(b));
  }

  /// Correctly rounded.
  HONE_HOST_DEVICE friend constexpr Float operator-(Float a, Float b) { return a + -b; }

  /// Correctly rounded.
  HONE_HOST_DEVICE friend constexpr Float operator*(Float a, Float b) {
    return detail::nearest<Float>(detail::operand(a) * detail::operand(b));
  }

  /// Correctly rounded.
  HONE_HOST_DEVICE friend constexpr Float operator/(Float a, Float b) {
    return detail::nearest<Float>(detail::operand(a) / detail::operand(b));
  }

  /// Correctly rounded.
  HONE_HOST_DEVICE constexpr Float& operator+=(Float other) { return *this = *this + other; }
  /// Correctly rounded.
  HONE_HOST_DEVICE constexpr Float& operator-=(Float other) { return *this = *this - other; }
  /// Correctly rounded.
  HONE_HOST_DEVICE constexpr Float& operator*=(Float other) { return *this = *this * other; }
  /// Correctly rounded.
  HONE_HOST_DEVICE constexpr Float& operator/=(Float other) { return *this = *this / other; }

  /// A NaN equals nothing, and the two zeros are equal.
  HONE_HOST_DEVICE friend constexpr bool operator==(Float a, Float b) {
    return ordered(a, b) && a.rank() == b.rank();
  }

  /// False for a NaN. These are written out, since device code cannot read the result of <=>.
  HONE_HOST_DEVICE friend constexpr bool operator<(Float a, Float b) {
    return ordered(a, b) && a.rank() < b.rank();
  }
  /// True for a NaN.
  HONE_HOST_DEVICE friend constexpr bool operator!=(Float a, Float b) { return !(a == b); }
  /// False for a NaN.
  HONE_HOST_DEVICE friend constexpr bool operator>(Float a, Float b) { return b < a; }
  /// False for a NaN.
  HONE_HOST_DEVICE friend constexpr bool operator<=(Float a, Float b) { return a < b || a == b; }
  /// False for a NaN.
  HONE_HOST_DEVICE friend constexpr bool operator>=(Float a, Float b) { return b <= a; }

  /// Unordered for a NaN.
  friend constexpr std::partial_ordering operator<=>(Float a, Float b) {
    return ordered(a, b) ? a.rank() <=> b.rank() : std::partial_ordering::unordered;
  }

 private:
  HONE_HOST_DEVICE constexpr std::uint64_t magnitude() const {
    return bits() & (Encoding::sign_bit - 1);
  }

  HONE_HOST_DEVICE static constexpr bool ordered(Float a, Float b) {
    return a.magnitude() < Encoding::first_nan && b.magnitude() < Encoding::first_nan;
  }

  /// The signed number of steps from zero.
  HONE_HOST_DEVICE constexpr std::int64_t rank() const {
    const auto steps = static_cast<std::int64_t>(magnitude());
    return bits() == magnitude() ? steps : -steps;
  }

  Bits word_;
};

using fp16 = Float<5, 10>;  ///< IEEE 754 binary16.
using bf16 = Float<8, 7>;   ///< The top 16 bits of a float.
using tf32 = Float<8, 10>;  ///< The top 19 bits of a float.
using fp21 = Float<8, 12>;  ///< The top 21 bits of a float.
using e5m2 = Float<5, 2>;   ///< The top 8 bits of an fp16.
/// The FP8 format whose largest value is 448. What overflows becomes NaN, unless it saturates.
using e4m3 = Float<4, 3, Specials::nan_only>;

/// `value` rounded once to the format `F`. `how` is a `Rounding` or `RoundingOptions`.
///
/// Stochastic rounding takes a random bit generator, such as std::mt19937_64, as a last argument.
/// Without one it throws std::invalid_argument.
template <detail::Format F, detail::Roundable T, detail::RoundingChoice How = RoundingOptions,
          class... Generator>
HONE_HOST_DEVICE constexpr F round_to(T value, How how = {}, Generator&... generator) {
  const RoundingOptions options = detail::as_options(how);
  const std::uint64_t random = detail::random_bits(options.mode, generator...);
  return detail::from_pattern<F>(
      detail::encode<detail::EncodingOf<F>>(detail::exact(value), options, random));
}

}  // namespace hone
