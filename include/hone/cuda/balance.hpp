// Scales that bring both operands of a product towards FP16's range, and leave the product alone.
#pragma once

#include <algorithm>
#include <functional>

#include "hone/cuda/kernels/side_by_side.hpp"
#include "hone/cuda/streaming.hpp"

namespace hone::detail {

/// Combines the shares of the largest moduli in column k of A, and in row k of B.
template <class F>
struct LargestOfBoth {
  using Shares = MatrixView<typename Magnitudes<F>::Value>;

  struct Value {
    double left;
    double right;
  };

  Shares left;
  Shares right;

  HONE_HOST_DEVICE static Value identity() { return {}; }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return {b.left > a.left ? b.left : a.left, b.right > a.right ? b.right : a.right};
  }

  HONE_HOST_DEVICE Value operator()(Index share, Index k) const {
    return {share < left.cols() ? in_column(left, k, share).largest : 0,
            share < right.cols() ? in_column(right, k, share).largest : 0};
  }
};

/// Reciprocal powers of two that make those moduli equal. The product then needs no correction,
/// which only the device would know.
struct StoreBalance {
  float* left;
  float* right;

  HONE_HOST_DEVICE void operator()(Index k, Index /*share*/, const auto& largest) const {
    constexpr int widest = 60;
    const bool is_zero = largest.left == 0 || largest.right == 0;
    const bool usable = !is_zero && is_finite(largest.left + largest.right);
    const int half_gap = usable ? (exponent_of(largest.right) - exponent_of(largest.left)) / 2 : 0;
    const int exponent = half_gap < -widest ? -widest : least(half_gap, widest);
    // A term with a factor of zero must not overflow in its other factor.
    const double keep = is_zero ? 0 : 1;
    left[k] = static_cast<float>(times_power_of_two(keep, exponent));
    right[k] = static_cast<float>(times_power_of_two(keep, -exponent));
  }
};

/// Whether aᴴ and b are parts of the same rows of one matrix, as in Cholesky. Those are as balanced
/// as the whole rows are with themselves.
template <class F>
bool are_from_same_rows(const ScaledView<F>& a, const ScaledView<F>& b) {
  const ConstView<F> turned = a.values.transpose();
  const Index leading = b.values.leading_dimension();
  return turned.row_major() && b.values.row_major() && turned.leading_dimension() == leading &&
         std::less_equal{}(turned.data(), b.values.data()) &&
         std::less{}(b.values.data(), turned.data() + leading);
}

template <class Q, class F>
void balance_for_fp16(Q& queue, ScaledView<F>& a, ScaledView<F>& b) {
  const Index depth = a.cols();
  const Magnitudes<F> moduli{Summed::moduli};
  const RowsPass<F, Magnitudes<F>> over_a(a.transpose(), Side::all, 1);
  const RowsPass<F, Magnitudes<F>> over_b(b, Side::all, 1);
  const auto shares = queue.partial_sums.template matrix<typename Magnitudes<F>::Value>(
      depth, over_a.shares() + over_b.shares());
  const LargestOfBoth<F> both{shares.col_range(0, over_a.shares()),
                              shares.col_range(over_a.shares(), over_b.shares())};
  over_a.with_kernel(moduli, both.left, [&](const auto& first) {
    over_b.with_kernel(moduli, both.right,
                       [&](const auto& second) { queue.launch(SideBySideKernel(first, second)); });
  });

  auto* left = queue.balance.template get<float>(2 * depth);
  float* right = left + depth;
  const Index terms = std::max(over_a.shares(), over_b.shares());
  queue.launch(ReduceKernel<LargestOfBoth<F>, StoreBalance>{
      both, terms, depth, 1, lanes_for(terms), {left, right}});
  a = a.scaled_by(nullptr, left);
  b = b.scaled_by(right, nullptr);
}

}  // namespace hone::detail
