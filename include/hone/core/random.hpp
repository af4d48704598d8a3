// Random numbers that depend on nothing but a counter, so that any thread can draw any of them.
#pragma once

#include <cstdint>

#include "hone/core/config.hpp"

namespace hone::detail {

/// Steele, Lea and Flood's SplitMix64.
HONE_HOST_DEVICE constexpr std::uint64_t random_word(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// In (0, 1].
HONE_HOST_DEVICE constexpr double random_fraction(std::uint64_t counter) {
  return static_cast<double>((random_word(counter) >> 11) + 1) * 0x1p-53;
}

/// The first counter of a run of numbers that has nothing to do with any other run.
constexpr std::uint64_t random_stream(std::uint64_t seed, std::uint64_t number) {
  return random_word(random_word(seed) + number);
}

}  // namespace hone::detail
