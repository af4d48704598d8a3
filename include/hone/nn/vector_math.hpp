// FP32 functions with no branch and no library call, so that a loop over them vectorises. Each is
// within a few units in the last place, except where it says otherwise.
#pragma once

#include <cmath>
#include <cstdint>

#include "hone/core/view.hpp"

namespace hone::detail {

/// A column-major matrix. A MatrixView would test its layout at every element.
template <class T>
struct Columns {
  Columns(MatrixView<T> view) : data(view.data()), stride(view.leading_dimension()) {}

  HONE_HOST_DEVICE T& operator()(Index i, Index j) const { return data[i + j * stride]; }

  T* data;
  Index stride;
};

/// first ? a : b. A compiler may not compute both sides of that, in case one traps.
HONE_HOST_DEVICE inline float choose(bool first, float a, float b) {
  const std::uint32_t mask = -static_cast<std::uint32_t>(first);
  return bit_cast<float>((bit_cast<std::uint32_t>(a) & mask) |
                         (bit_cast<std::uint32_t>(b) & ~mask));
}

/// Adding this leaves the nearest integer in the last bits.
inline constexpr float integer_aligner = 0x1.8p23F;

/// eˣ = power · (1 + rest), where power is one of two.
struct Exponential {
  float power;
  float rest;
};

/// For x ≤ 0. Below −87 it is as at −87.
HONE_HOST_DEVICE inline Exponential exponential(float x) {
  constexpr float least = -87;
  constexpr float log2_e = 1.44269504F;
  // ln 2 in two parts, of which the first times k is exact.
  constexpr float ln2_high = 0.693359375F;
  constexpr float ln2_low = -2.12194440e-4F;
  x = choose(x < least, least, x);
  const float aligned = x * log2_e + integer_aligner;
  const float k = aligned - integer_aligner;
  const float r = (x - k * ln2_high) - k * ln2_low;
  const float series = 1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040)));
  return {bit_cast<float>((bit_cast<std::uint32_t>(aligned) + 127) << 23),
          r + r * r * (1.F / 2 + r * (1.F / 6 + r * series))};
}

HONE_HOST_DEVICE inline float hyperbolic_tangent(float x) {
  const Exponential e = exponential(-2 * std::abs(x));
  const float minus_one = e.power * e.rest + (e.power - 1);
  return std::copysign(minus_one / (minus_one + 2), x);
}

/// The standard normal distribution Φ and density φ.
struct Normal {
  float distribution;
  float density;
};

/// Abramowitz and Stegun's 26.2.17, whose absolute error is below 10⁻⁷.
HONE_HOST_DEVICE inline Normal standard_normal(float x) {
  constexpr float peak = 0.39894228F;
  const Exponential e = exponential(-x * x / 2);
  const float density = peak * e.power * (1 + e.rest);
  const float t = 1 / (1 + 0.2316419F * std::abs(x));
  const float series = 1.781477937F + t * (-1.821255978F + t * 1.330274429F);
  const float tail = density * t * (0.319381530F + t * (-0.356563782F + t * series));
  return {choose(x < 0, tail, 1 - tail), density};
}

/// Newton's method for 1 / √x, from a guess that halves the exponent. For finite x ≥ 0.
HONE_HOST_DEVICE inline float square_root(float x) {
  auto y = bit_cast<float>(0x5f375a86U - (bit_cast<std::uint32_t>(x) >> 1));
  y *= 1.5F - 0.5F * (x * y * y);
  y *= 1.5F - 0.5F * (x * y * y);
  y *= 1.5F - 0.5F * (x * y * y);
  return x * y;
}

}  // namespace hone::detail
