// `Check::sampled`: solves for every column, and tests a few random combinations of them.
//
// Each of the k columns is scaled so that ‖x̂‖∞ = 1. If all of them have |r| ≤ ε (|A||x| + |b|),
// then a combination with standard normal weights g should have
//
//     |Σ gⱼ rⱼ|  ≤  ε Σ (|A||xⱼ| + |bⱼ|),
//
// which is the test, with the aim of refinement for ε. A row that exceeds this bound 16 times in
// any one column passes with a chance below 0.05, and in all eight combinations below 10⁻¹⁰.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "hone/refine/probes.hpp"
#include "hone/refine/refiner.hpp"
#include "hone/refine/right_hand_sides.hpp"

namespace hone::detail {

inline constexpr Index combinations = 8;

/// With no more than this, the combinations would save too little.
inline constexpr Index most_columns_checked = 4 * combinations;

/// to ← from
template <class W>
struct CopyReals {
  const double* from;
  MatrixView<W> to;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const { to(i, 0) = from[i]; }
};

/// The largest |rᵢⱼ| over the size of a vector of `ExtendedSum`s.
template <class W>
struct LargestShare : MaxReduction {
  ConstView<W> r;
  ConstView<W> sums;

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const {
    return r(i, j) == W{0} ? 0 : sum_of_parts(r(i, j)) / sum_of_parts(sums(i, size_word));
  }
};

/// Of a square system. It owns the workspace, so that a second call allocates nothing.
template <Lane L, class T>
class SampledCheck {
 public:
  using W = WideOf<T>;

  SampledCheck(L& lane, Equations<T>& system) : lane_(lane), system_(system) {}

  /// Returns whether all the combinations pass, and leave no column an estimated error above
  /// `largest_error`. Each column then has the figures of the worst, and has passed.
  bool solve(RightHandSides<L, T>& all, double tolerance, double largest_error) {
    const Index count = all.b().cols();
    solve_unrefined(all);
    choose_weights(all);
    const MatrixView<W> b = combine(all.b(), 0);
    const MatrixView<W> x = combine(all.x(), 1);
    const MatrixView<W> r = work_.view().col_range(2 * combinations, combinations);
    Column<W> combined{};
    std::array<Iterate<W>, combinations> iterates;
    iterates.fill({&combined});
    system_.begin(b);
    system_.check(iterates, b, x, r);

    const MatrixView<W> sums = work_.view().col_range(3 * combinations, sum_words);
    exact_residual(lane_, system_, sum_of_moduli(all.b(), b.col(0)),
                   sum_of_moduli(all.x(), b.col(1)), sums);
    std::array<double, combinations> shares;
    lane_.reduce(r.rows(), LargestShare<W>{{}, r, sums}, std::span<double>(shares));
    const double limit = std::max(tolerance, backward_error_aim<T>);
    bool passed = std::ranges::all_of(shares, [&](double share) { return share <= limit; });

    const auto worst =
        std::ranges::max_element(iterates, {}, [](const auto& c) { return c.errors.noise; });
    const double size = largest_modulus(lane_, x.col(worst - iterates.begin()));
    for (Index j = 0; j < count && passed; ++j) {
      Errors& errors = all.columns()[j].errors = worst->errors;
      const double scale = norms_[j].largest;
      errors.size = norms_[j].callers;
      errors.equilibrated *= scale > 0 ? size : 0;
      errors.caller *= relative_size(scale * worst->errors.size, errors.size);
      errors.noise *= scale;
      // One column may have all of a combination's residual.
      passed = std::sqrt(count) * system_.likely_error(errors) <= largest_error * errors.size;
    }
    for (Column<W>& column : all.columns()) {
      column.passed = passed;
    }
    return passed;
  }

 private:
  void solve_unrefined(RightHandSides<L, T>& all) {
    const Index count = all.b().cols();
    const Index width = ceil_div(count, ceil_div(count, widest_block(true)));
    work_.resize(lane_, all.b().rows(), width);
    for (Index j = 0; j < count; j += width) {
      const MatrixView<W> b = work_.first_cols(std::min(width, count - j));
      lane_.copy(unscaled(all.b().col_range(j, b.cols())), b);
      system_.first_iterates(b, all.x().col_range(j, b.cols()));
    }
    round_as_returned<T>(lane_, all.x());
  }

  /// The scales are divided by √k, so that a combination is as large as a column. An x that is not
  /// finite, or is zero when its b is not, makes every combination NaN.
  void choose_weights(RightHandSides<L, T>& all) {
    const Index count = all.b().cols();
    measure_columns(lane_, MeasureVector<W, RealOf<T>>{all.x(), system_.embedding().x}, norms_);
    scales_.resize(static_cast<std::size_t>(count));
    weights_.resize(static_cast<std::size_t>(count * combinations));
    const FillNormal<W> draw{{weights_.data(), count * combinations, 1}, random_stream(1, 0)};
    for (Index i = 0; i < count * combinations; ++i) {
      const Index j = i % count;
      scales_[j] = all.is_zero(j) ? 0 : 1 / (norms_[j].largest * std::sqrt(count));
      draw(i, 0);
      weights_[i] = weights_[i] * scales_[j];
    }
    lane_weights_.resize(lane_, count * combinations, 1);
    lane_.upload(weights_, lane_weights_.data());
    reals_.resize(lane_, std::max(count, all.b().rows()), 3);
    lane_.upload(scales_, reals_.data());
  }

  /// Into the workspace's block of this number.
  MatrixView<W> combine(ConstView<W> columns, Index block) {
    const MatrixView<W> sums = work_.view().col_range(block * combinations, combinations);
    fill(lane_, sums, 0);
    lane_.multiply_compensated(1, unscaled(columns),
                               ConstView<W>(lane_weights_.data(), columns.cols(), combinations),
                               sums);
    return sums;
  }

  MatrixView<W> sum_of_moduli(ConstView<W> columns, MatrixView<W> to) {
    lane_.row_magnitudes(unscaled(columns).scaled_by(nullptr, reals_.data()), Summed::moduli,
                         reals_.col(1).data(), reals_.col(2).data());
    lane_.for_each(to.rows(), 1, CopyReals<W>{reals_.col(2).data(), to});
    return to;
  }

  L& lane_;
  Equations<T>& system_;
  Matrix<W, L> work_;
  std::vector<Norms> norms_;
  std::vector<double> scales_;
  std::vector<W> weights_;
  Matrix<W, L> lane_weights_;
  Matrix<double, L> reals_;
};

}  // namespace hone::detail
