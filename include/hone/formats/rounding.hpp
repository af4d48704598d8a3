// The rounding modes, and which way each one goes.
#pragma once

#include <cstdint>
#include <type_traits>

#include "hone/formats/base.hpp"

namespace hone {

/// Which neighbour a value goes to when the format cannot hold it.
enum class Rounding {
  nearest_even,
  nearest_away,  ///< Ties go away from zero.
  toward_zero,
  upward,
  downward,
  to_odd,      ///< Truncates, and sets the last bit if anything was lost.
  stochastic,  ///< Away from zero with a probability equal to the fraction that is dropped.
};

/// How to round. Name the fields you need: `{.saturate = true}`.
struct RoundingOptions {
  /// Which neighbour to take.
  Rounding mode = Rounding::nearest_even;
  /// Whatever would overflow, and infinity itself, becomes the largest finite value.
  bool saturate = false;
  /// A result that is subnormal after rounding becomes zero, and keeps its sign.
  bool flush_subnormals = false;
};

namespace detail {

template <class T>
concept RoundingChoice = std::is_same_v<T, Rounding> || std::is_same_v<T, RoundingOptions>;

HONE_HOST_DEVICE constexpr RoundingOptions as_options(Rounding mode) {
  return {.mode = mode};
}

HONE_HOST_DEVICE constexpr RoundingOptions as_options(RoundingOptions options) {
  return options;
}

/// value / 2^shift as an integer and a fraction.
struct Split {
  std::uint64_t whole;
  /// In units of 2⁻⁶⁴. Its last bit is set if anything lies beyond.
  std::uint64_t fraction;
};

/// value / 2^shift for shift ≥ 0, with the last bit set if any bit was lost.
template <class Word>
HONE_HOST_DEVICE constexpr Word shift_keeping_sticky_bit(Word value, int shift) {
  const Word kept = shift < 8 * static_cast<int>(sizeof(Word)) ? value >> shift : 0;
  return kept == 0 ? Word{value != 0} : kept | Word{(kept << shift) != value};
}

HONE_HOST_DEVICE constexpr Split split(std::uint64_t value, int shift) {
  constexpr int word_bits = 64;
  if (shift <= 0) {
    return {value << -shift, 0};
  }
  if (shift >= word_bits) {
    return {0, shift_keeping_sticky_bit(value, shift - word_bits)};
  }
  return {value >> shift, value << (word_bits - shift)};
}

/// The whole number that a magnitude rounds to. `random` is uniform, and only read if stochastic.
HONE_HOST_DEVICE constexpr std::uint64_t round_magnitude(Split size, bool negative, Rounding mode,
                                                         std::uint64_t random = 0) {
  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  const bool inexact = size.fraction != 0;
  switch (mode) {
    case Rounding::nearest_even:
      return size.whole + (size.fraction > half - size.whole % 2);
    case Rounding::nearest_away:
      return size.whole + (size.fraction >= half);
    case Rounding::upward:
      return size.whole + (inexact && !negative);
    case Rounding::downward:
      return size.whole + (inexact && negative);
    case Rounding::to_odd:
      return size.whole | std::uint64_t{inexact};
    case Rounding::stochastic:
      return size.whole + (random < size.fraction);
    default:
      return size.whole;
  }
}

/// Whether a finite value beyond the range stops at the largest finite one.
HONE_HOST_DEVICE constexpr bool stays_finite(RoundingOptions how, bool negative) {
  return how.saturate || how.mode == Rounding::toward_zero || how.mode == Rounding::to_odd ||
         how.mode == (negative ? Rounding::upward : Rounding::downward);
}

/// 64 uniform bits from a standard random bit generator of any range.
template <class Generator>
HONE_HOST_DEVICE constexpr std::uint64_t random_bits(Rounding mode, Generator& generator) {
  constexpr int word_bits = 64;
  constexpr std::uint64_t range = Generator::max() - Generator::min();
  constexpr int bits_per_draw = bit_width(range) - ((range & (range + 1)) == 0 ? 0 : 1);
  std::uint64_t bits = 0;
  for (int filled = 0; mode == Rounding::stochastic && filled < word_bits;) {
    const std::uint64_t draw = generator() - Generator::min();
    if (bit_width(draw) <= bits_per_draw) {
      bits |= draw << filled;
      filled += bits_per_draw;
    }
  }
  return bits;
}

HONE_HOST_DEVICE constexpr std::uint64_t random_bits(Rounding mode) {
  if (mode == Rounding::stochastic) {
#ifdef __CUDA_ARCH__
    __trap();
#else
    throw_misuse("stochastic rounding needs a random bit generator as the last argument");
#endif
  }
  return 0;
}

}  // namespace detail
}  // namespace hone
