// Products of many numbers, which would leave the range of FP64.
#pragma once

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "hone/core/backend.hpp"
#include "hone/core/matrix.hpp"

namespace hone::detail {

/// fraction · 2^exponent. Unlike a sum of logarithms, a product of these keeps its relative error
/// small however large the logarithm is.
template <class W>
struct Unbounded {
  W fraction;
  double exponent;

  HONE_HOST_DEVICE static Unbounded of(W value, double exponent = 0) {
    const double size = max_or_nan(std::abs(real_part(value)), std::abs(imaginary_part(value)));
    const int shift = size > 0 && is_finite(size) ? exponent_of(size) : 0;
    return {times_power_of_two(value, -shift), exponent + shift};
  }

  HONE_HOST_DEVICE Unbounded operator*(const Unbounded& other) const {
    return of(fraction * other.fraction, exponent + other.exponent);
  }

  double log_modulus() const { return std::log(modulus(fraction)) + exponent * std::numbers::ln2; }
};

template <class W>
struct ProductReduction {
  using Value = Unbounded<W>;

  HONE_HOST_DEVICE static Value identity() { return {W{1}, 0}; }
  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) { return a * b; }
};

template <class F>
struct DiagonalProduct : ProductReduction<WideOf<F>> {
  ConstView<F> a;

  HONE_HOST_DEVICE Unbounded<WideOf<F>> operator()(Index i, Index /*j*/) const {
    return Unbounded<WideOf<F>>::of(static_cast<WideOf<F>>(a(i, i)));
  }
};

template <Lane L, class F>
Unbounded<WideOf<F>> diagonal_product(L& lane, MatrixView<F> a) {
  return reduce_column(lane, a.rows(), DiagonalProduct<F>{{}, a});
}

template <class Real>
struct SumOfExponents : SumReduction<> {
  const Real* scales;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const { return exponent_of(scales[i]); }
};

/// log₂ of the determinant of a scaling.
template <Lane L, class Real>
double sum_of_exponents(L& lane, const Real* scales, Index count) {
  return reduce_column(lane, count, SumOfExponents<Real>{{}, scales});
}

template <Lane L>
std::vector<Index> order_on_host(L& lane, const Matrix<Index, L>& order) {
  std::vector<Index> host(static_cast<std::size_t>(order.view().rows()));
  lane.download(order.data(), std::span(host));
  return host;
}

inline std::vector<Index> in_order(Index count) {
  std::vector<Index> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Each interchange that sorts it flips the sign.
inline double sign_of_permutation(std::vector<Index> order) {
  double sign = 1;
  for (Index i = 0; i < std::ssize(order); ++i) {
    while (order[i] != i) {
      std::swap(order[i], order[order[i]]);
      sign = -sign;
    }
  }
  return sign;
}

}  // namespace hone::detail
