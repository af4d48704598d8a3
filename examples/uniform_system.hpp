// A random system of which any rank can make any element.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <hone/core/random.hpp>

struct UniformSystem {
  int n;
  /// Symmetric, with a diagonal that moves the eigenvalues to give κ near 100.
  bool definite;

  /// Uniform in (−1, 1], apart from that.
  double a(int i, int j) const {
    const std::uint64_t row = definite ? std::max(i, j) : i;
    const std::uint64_t col = definite ? std::min(i, j) : j;
    const double shift = definite && i == j ? 1 + 1.02 * 2 * std::sqrt(n / 3.0) : 0;
    return 2 * hone::detail::random_fraction(row << 32 | col) - 1 + shift;
  }

  /// The row's sum, so that the solution is all ones.
  double b(int i) const {
    long double sum = 0;
    for (int j = 0; j < n; ++j) {
      sum += a(i, j);
    }
    return static_cast<double>(sum);
  }
};
