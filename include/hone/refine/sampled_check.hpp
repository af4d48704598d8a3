// `Check::sampled`: solves for every column, and tests a few random combinations of them.
//
// Each of the k columns is scaled so that ‖x‖∞ = 1, and the weights are normal with variance 1 / k.
// A combination passes if its residual is below τ ‖Â‖∞. If some column has the backward error η, an
// element of that residual has a deviation of at least η ‖Â‖∞ / √k, and passes with a chance below
// 0.8 √k τ / η. For η = 16 √k τ, all eight pass with a chance below 10⁻¹⁰. In the caller's
// variables, the residual is held against the smallest column.
#pragma once

#include <vector>

#include "hone/refine/error_bounds.hpp"
#include "hone/refine/refiner.hpp"
#include "hone/refine/right_hand_sides.hpp"

namespace hone::detail {

/// Owns the workspace, so that a second call allocates nothing.
template <Lane L, Refinable System>
class SampledCheck {
 public:
  using T = typename System::Scalar;
  using W = WideOf<T>;

  static constexpr Index combinations = 8;
  /// With no more than this, the combinations would save too little.
  static constexpr Index most_columns_checked = 4 * combinations;

  SampledCheck(L& lane, System& system) : lane_(lane), system_(system) {}

  /// Returns the errors of the worst combination, if all pass. Otherwise X is zero again.
  std::optional<Errors> solve(RightHandSides<L, T>& columns) {
    solve_unrefined(columns);
    choose_weights(columns);
    const MatrixView<W> b = combine(columns.b(), 0);
    const MatrixView<W> x = combine(columns.x(), 1);

    Column<W> combined{.b = {}, .x = {}, .goal = columns.solutions().front().goal};
    std::array<Iterate<W>, combinations> iterates;
    iterates.fill({&combined});
    system_.check(iterates, b, x, work_.view().col_range(2 * combinations, combinations));
    measure(x);
    for (Index c = 0; c < combinations; ++c) {
      // They were relative to the combination's own size, which one column may dominate.
      Errors& errors = iterates[c].errors;
      errors.equilibrated *= sizes_[c];
      errors.caller *= callers_sizes_[c] / least_callers_size_;
      errors.spread *= callers_sizes_[c] / least_callers_size_;
    }
    if (!std::ranges::all_of(iterates, [&](const Iterate<W>& iterate) {
          return combined.goal.met_by(iterate.errors);
        })) {
      fill(lane_, columns.x(), 0);
      return std::nullopt;
    }
    return std::ranges::max(iterates, {}, &Iterate<W>::distance).errors;
  }

 private:
  void solve_unrefined(RightHandSides<L, T>& columns) {
    constexpr Index widest_block = 512;
    const Index count = columns.b().cols();
    const Index width = ceil_div(count, ceil_div(count, widest_block));
    work_.resize(lane_, columns.b().rows(), width);
    for (Index j = 0; j < count; j += width) {
      const MatrixView<W> b = work_.first_cols(std::min(width, count - j));
      lane_.copy(unscaled(columns.b().col_range(j, b.cols())), b);
      system_.first_iterates(b, columns.x().col_range(j, b.cols()));
    }
    const auto& slot = system_.embedding().x;
    for_each_by_column(lane_, slot.count, count, [&](Index j) {
      const Column<W>& column = columns.solutions()[j];
      return RoundAsReturned<T>{slot.in(column.x), slot, *column.exponent};
    });
  }

  /// Each column's ∞-norm, as it is and in the caller's variables.
  void measure(ConstView<W> x) {
    const auto& slot = system_.embedding().x;
    const auto exponent =
        static_cast<int>(reduce_column(lane_, slot.count, LargestExponent<RealOf<T>>{{}, slot}));
    sizes_.resize(static_cast<std::size_t>(x.cols()));
    callers_sizes_.resize(sizes_.size());
    lane_.reduce(x.rows(), InfinityNorm<W>{{}, x}, std::span(sizes_));
    lane_.reduce(x.rows(), CallersNorm<W, RealOf<T>>{{}, x, slot, exponent},
                 std::span(callers_sizes_));
  }

  /// An x that is not finite, or is zero when its b is not, makes every combination NaN.
  void choose_weights(RightHandSides<L, T>& columns) {
    const Index count = columns.b().cols();
    measure(columns.x());
    least_callers_size_ = infinity;
    for (Index j = 0; j < count; ++j) {
      // A zero column gives NaN, which this passes over.
      least_callers_size_ = std::fmin(least_callers_size_, callers_sizes_[j] / sizes_[j]);
    }
    host_weights_.resize(static_cast<std::size_t>(count * combinations));
    const FillNormal<W> draw{{host_weights_.data(), count * combinations, 1}, random_stream(1, 0)};
    for (Index i = 0; i < count * combinations; ++i) {
      const bool is_zero = columns.solutions()[i % count].passed();
      draw(i, 0);
      host_weights_[i] = is_zero ? 0 : host_weights_[i] / (sizes_[i % count] * std::sqrt(count));
    }
    weights_.resize(lane_, count * combinations, 1);
    lane_.upload(host_weights_, weights_.data());
  }

  /// Into the workspace's block of this number.
  MatrixView<W> combine(ConstView<W> columns, Index block) {
    const MatrixView<W> sums = work_.view().col_range(block * combinations, combinations);
    fill(lane_, sums, 0);
    lane_.multiply_compensated(1, unscaled(columns),
                               ConstView<W>(weights_.data(), columns.cols(), combinations), sums);
    return sums;
  }

  L& lane_;
  System& system_;
  Matrix<W, L> work_;
  std::vector<double> sizes_;
  std::vector<double> callers_sizes_;
  /// Of any column, once it is scaled.
  double least_callers_size_ = 0;
  std::vector<W> host_weights_;
  Matrix<W, L> weights_;
};

}  // namespace hone::detail
