// What hone needs from the compiler, and the few definitions that every layer shares.
#pragma once

#include <cstdint>
#include <limits>

#include "hone/formats/base.hpp"

/// Marks what the compiled library provides, for a program that hides its own symbols.
#define HONE_EXPORT __attribute__((visibility("default")))

/// For a function that is called from many places, and does far more than a call costs. Inlining
/// these would take much of a program's compile time.
#define HONE_OUT_OF_LINE __attribute__((noinline))

namespace hone {

/// Sizes, strides and positions.
using Index = std::int64_t;

namespace detail {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double unit_roundoff = std::numeric_limits<double>::epsilon() / 2;

/// A test for NaN that holds under -ffast-math.
inline bool is_unknown(const double& figure) {
  constexpr std::uint64_t infinity_without_sign = 0xffe0000000000000;
  return bit_cast<std::uint64_t>(figure) << 1 > infinity_without_sign;
}

constexpr Index ceil_div(Index count, Index step) {
  return (count + step - 1) / step;
}

constexpr Index round_up(Index count, Index step) {
  return ceil_div(count, step) * step;
}

}  // namespace detail
}  // namespace hone
