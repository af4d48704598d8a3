// Sums of products in several FP64 words, after Ogita, Rump and Oishi (2005).
#pragma once

#include <cmath>

#include "hone/core/view.hpp"

namespace hone::detail {

/// Knuth's TwoSum: adds the term to the sum, and returns exactly what rounding lost.
template <class W>
HONE_HOST_DEVICE W two_sum(W& sum, W term) {
  const W total = sum + term;
  const W absorbed = total - sum;
  const W lost = (sum - (total - absorbed)) + (term - absorbed);
  sum = total;
  return lost;
}

/// A vector of `ExtendedSum`s is a column-major matrix with these columns. The parts of a complex
/// element are separate sums.
enum SumWord : int { high_word, middle_word, low_word, size_word, doubt_word, sum_words };

/// The value is high + middle + low. The third word is what leaves a whole double-double after the
/// leading one has cancelled, as it does in a residual.
struct ExtendedSum {
  double high = 0;
  double middle = 0;
  double low = 0;
  /// The sum of the terms' magnitudes.
  double size = 0;
  /// A running bound on the rounding errors, in units of u. Only the low word makes any.
  double doubt = 0;

  HONE_HOST_DEVICE static ExtendedSum of(double value) { return {value, 0, 0, std::abs(value)}; }

  /// A plain a · x could be fused into the sum that takes it.
  HONE_HOST_DEVICE static ExtendedSum product(double a, double x) {
    const double rounded = std::fma(a, x, 0.0);
    return {rounded, std::fma(a, x, -rounded), 0, std::abs(rounded)};
  }

  HONE_HOST_DEVICE static ExtendedSum load(MatrixView<double> sums, Index i) {
    return {sums(i, high_word), sums(i, middle_word), sums(i, low_word), sums(i, size_word),
            sums(i, doubt_word)};
  }

  HONE_HOST_DEVICE void store(MatrixView<double> sums, Index i) const {
    sums(i, high_word) = high;
    sums(i, middle_word) = middle;
    sums(i, low_word) = low;
    sums(i, size_word) = size;
    sums(i, doubt_word) = doubt;
  }

  HONE_HOST_DEVICE void add(const ExtendedSum& other) {
    add_to_low(two_sum(middle, two_sum(high, other.high)));
    add_to_low(two_sum(middle, other.middle));
    add_to_low(other.low);
    size += other.size;
    doubt += other.doubt;
  }

  HONE_HOST_DEVICE void add_to_low(double term) {
    doubt += std::abs(two_sum(low, term)) / unit_roundoff;
  }

  /// Adds this to element i, whose high word is then its value, rounded.
  HONE_HOST_DEVICE void add_to(MatrixView<double> sums, Index i) const {
    constexpr int sweeps = 3;
    ExtendedSum total = load(sums, i);
    total.add(*this);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      total.low = two_sum(total.middle, total.low);
      total.middle = two_sum(total.high, total.middle);
    }
    total.store(sums, i);
  }

  /// The same, but the words may cancel each other until the next `add_to`.
  HONE_HOST_DEVICE void add_loosely_to(MatrixView<double> sums, Index i) const {
    ExtendedSum total = load(sums, i);
    total.add(*this);
    total.store(sums, i);
  }
};

struct AddToSums {
  double sign;
  ConstView<double> terms;
  MatrixView<double> sums;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    ExtendedSum::of(sign * terms(i, 0)).add_to(sums, i);
  }
};

/// sums ← sums ± terms
template <class L, class W>
void add_exactly(L& lane, double sign, Input<W> terms, MatrixView<W> sums) {
  lane.for_each(as_real(sums).rows(), 1, AddToSums{sign, as_real(terms), as_real(sums)});
}

}  // namespace hone::detail
