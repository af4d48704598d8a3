// Refinement with extra-precise residuals, after Demmel et al. (2006).
//
//     r ← b − A x;   repeat:  solve A d = r;  x ← x + d;  r ← r − A d
//
// x and r are `ExtendedSum`s, so r stays the true residual of x. Each solve is an ordinary refined
// one, which makes low-precision factors enough. The error is bounded by ‖A⁻¹‖ ‖r‖. Polishing needs
// no bound, and so can often do without the last r.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "hone/refine/error_bounds.hpp"
#include "hone/refine/refiner.hpp"

namespace hone::detail {

template <class S, class W = WideOf<typename S::Scalar>>
concept FullyRefinable = Refinable<S> && requires(S& system, MatrixView<W> column) {
  // (x, sums): takes the system's matrix times x off the sums.
  system.subtract_exactly(column, column);
  // Once the condition number has been estimated.
  { system.error_gain() } -> std::same_as<double>;
  { system.error_gains() } -> std::same_as<ErrorGains>;
};

/// sums ← b − A x
template <Lane L, FullyRefinable System, class W>
void exact_residual(L& lane, System& system, Input<W> b, Input<W> x, MatrixView<W> sums) {
  fill(lane, sums, 0);
  add_exactly(lane, 1, b, sums);
  system.subtract_exactly(x, sums);
}

/// `sums` is room for a vector of `ExtendedSum`s.
template <Lane L, FullyRefinable System, class W>
double componentwise_error(L& lane, System& system, const Column<W>& column, MatrixView<W> sums) {
  const auto& slot = system.embedding().b;
  exact_residual(lane, system, column.b, column.x, sums);
  return reduce_column(lane, slot.count, ComponentwiseError<W>{{}, slot.in(sums)});
}

enum class Aim {
  /// Until the likely error is negligible.
  polish,
  /// `Accuracy::full`: until a bound on the error is below the last digit.
  full,
};

/// Owns the workspace, so that a second call allocates nothing.
template <Lane L, Refinable System>
class FullRefiner {
 public:
  using T = typename System::Scalar;
  using W = WideOf<T>;

  FullRefiner(L& lane, System& system, Refiner<L, System>& refiner)
      : lane_(lane), system_(system), refiner_(refiner) {}

  /// Improves columns that have passed and are not settled, and sets the errors that the aim calls
  /// for. Returns `converged` if all reach it. Each correction and each of its steps is a step.
  Ending refine(Aim aim, std::span<Column<W>> columns, const Options& options,
                const Attempt& attempt, double affordable_steps) {
    aim_ = aim;
    start(columns);
    Ending ending = Ending::converged;
    while (ending == Ending::converged && pose_corrections()) {
      ending = solve_corrections(options, attempt, affordable_steps);
      apply_corrections();
    }
    bool reached = true;
    for (State& state : states_) {
      finish(state, attempt.steps + steps_);
      reached = reached && meets_aim(state.column->errors);
    }
    if (reached && ending != Ending::cancelled) {
      return Ending::converged;
    }
    return ending == Ending::converged ? Ending::stagnated : ending;
  }

  /// Of the last call.
  int steps() const { return steps_; }

 private:
  struct State {
    Column<W>* column;
    /// Vectors of `ExtendedSum`s.
    MatrixView<W> x;
    MatrixView<W> r;
    /// The latest correction, and at the end x as it is returned.
    MatrixView<W> d;
    double residual = infinity;
    double error = infinity;
    double wanted = 0;
    bool open = true;
  };

  bool meets_aim(const Errors& errors) const {
    return aim_ == Aim::full ? errors.forward <= full_forward_error<T>
                             : errors.estimate <= negligible_error<T>;
  }

  /// From the gains' bound to the error that the aim is about.
  double margin() const {
    return aim_ == Aim::full ? estimate_margin : system_.error_gains().likely_share;
  }

  void start(std::span<Column<W>> columns) {
    constexpr Index vectors_each = 2 * Index{sum_words} + 1;
    const auto& embedding = system_.embedding();
    vectors_.resize(lane_, embedding.length, vectors_each * std::ssize(columns));
    fill(lane_, vectors_.view(), 0);
    largest_exponent_ = static_cast<int>(
        reduce_column(lane_, embedding.x.count, LargestExponent<RealOf<T>>{{}, embedding.x}));
    steps_ = 0;
    states_.clear();
    for (Column<W>& column : columns) {
      if (column.settled) {
        continue;
      }
      const auto own = vectors_.view().col_range(std::ssize(states_) * vectors_each, vectors_each);
      states_.push_back({&column, own.col_range(0, sum_words), own.col_range(sum_words, sum_words),
                         own.col(vectors_each - 1)});
      add_exactly(lane_, 1, column.b, states_.back().r);
      add_exactly(lane_, 1, column.x, states_.back().x);
      update_residual(column.x, states_.back());
    }
  }

  /// r ← r − A d, once x has taken d. The column stays open while that helps and more is wanted.
  void update_residual(ConstView<W> d, State& state) {
    constexpr double least_gain = 0.5;
    system_.subtract_exactly(d, state.r);

    const double underflow = static_cast<double>(4 * d.rows()) * roundoff_of<T> *
                             largest_modulus(lane_, state.x.col(high_word)) * smallest_normal<T>;
    const Index g_rows = system_.embedding().residual_rows;
    const double f = residual_norm(state.r.row_range(0, d.rows() - g_rows), underflow);
    const double g = residual_norm(state.r.row_range(d.rows() - g_rows, g_rows), underflow);
    const ErrorGains gains = system_.error_gains();
    const double error = margin() * (gains.first_rows * f + gains.last_rows * g);
    state.wanted = wanted_for(measure(state));
    state.open = error > state.wanted && error < least_gain * state.error;
    state.residual = f + g;
    state.error = error;
  }

  double wanted_for(const SolutionSizes& x) const {
    return aim_ == Aim::full ? wanted_error<T>(x) : negligible_error<T> / 2 * x.callers;
  }

  /// A bound on the 2-norm. Squares could underflow.
  double residual_norm(ConstView<W> sums, double underflow) {
    if (sums.empty()) {
      return 0;
    }
    return std::sqrt(sums.rows()) *
           (reduce_column(lane_, sums.rows(), LargestResidual<W>{{}, sums}) + underflow);
  }

  SolutionSizes measure(const State& state) {
    const auto& slot = system_.embedding().x;
    return reduce_column(
        lane_, slot.count,
        MeasureSolution<T>{slot.in(state.x), slot.in(state.d), slot, largest_exponent_});
  }

  /// Each is solved as well as FP64 allows, or until it would close its column.
  bool pose_corrections() {
    const ErrorGains gains = system_.error_gains();
    const double stable = solution_goal<W>(system_.embedding().residual_rows, 0).both_errors;
    corrections_.clear();
    for (const State& state : states_) {
      const double enough = std::min(state.wanted / (2 * margin() * gains.last_rows),
                                     gains.least_reduction * state.residual);
      if (state.open) {
        fill(lane_, state.d, 0);
        corrections_.push_back(
            {.b = state.r.col(high_word), .x = state.d, .goal = {stable, stable, enough}});
      }
    }
    return !corrections_.empty();
  }

  /// Returns `converged` if another round may follow. A solve that fell short may still have
  /// helped.
  Ending solve_corrections(const Options& options, const Attempt& attempt,
                           double affordable_steps) {
    if (attempt.steps + steps_ >= options.max_steps) {
      corrections_.clear();
      return Ending::step_limit;
    }
    const int taken = attempt.steps + ++steps_;
    const auto forward = [&](Progress progress) {
      progress.steps += taken;
      progress.backward_error = attempt.history.back();
      return notify(options, progress);
    };
    inner_.precision = attempt.precision;
    inner_.steps = 0;
    inner_.history.clear();
    const Ending ending = refiner_.refine(corrections_,
                                          {.max_steps = options.max_steps - taken,
                                           .refinement = options.refinement,
                                           .progress = std::cref(forward)},
                                          std::span(&inner_, 1), affordable_steps);
    steps_ += inner_.steps;
    return ending == Ending::stagnated || ending == Ending::overflow ? Ending::converged : ending;
  }

  void apply_corrections() {
    auto correction = corrections_.begin();
    for (State& state : states_) {
      if (!state.open || correction == corrections_.end()) {
        continue;
      }
      add_exactly(lane_, 1, state.d, state.x);
      const double error = error_after(*correction++);
      // Beside the new x, which is far smaller than the old if that was mostly error.
      if (error <= wanted_for(measure(state))) {
        state.error = error;
        state.open = false;
      } else {
        update_residual(state.d, state);
      }
    }
  }

  /// The likely error in x + d is that in d, which d's own residual shows without another pass over
  /// A. Infinite where that will not do: for a bound, and for least squares.
  double error_after(const Column<W>& correction) {
    // `update_residual` goes by the largest element of a residual, and the spread by a typical one.
    constexpr double largest_over_typical = 4;
    const auto& embedding = system_.embedding();
    const bool square = embedding.residual_rows == embedding.length;
    if (aim_ == Aim::full || !square || !(system_.error_gain() > 0)) {
      return infinity;
    }
    const CallersNorm<W, RealOf<T>> norm{{}, correction.x, embedding.x, largest_exponent_};
    return largest_over_typical * system_.error_gain() * correction.errors.spread *
           reduce_column(lane_, embedding.length, norm);
  }

  /// The column takes x, rounded, if that has a bound and still passes.
  void finish(State& state, int steps) {
    const auto& embedding = system_.embedding();
    Column<W>& column = *state.column;
    lane_.copy(unscaled(state.x.col(high_word)), state.d);
    lane_.for_each(embedding.x.count, 1,
                   RoundAsReturned<T>{embedding.x.in(state.d), embedding.x, *column.exponent});
    const SolutionSizes sizes = measure(state);
    const double likely_error = state.error * (system_.error_gains().likely_share / margin());
    const double estimate = forward_error<T>(sizes, likely_error);
    const double forward = forward_error<T>(sizes, state.error);
    if (estimate <= negligible_error<T>) {
      column.goal.rows = {};
    }

    Iterate<W> iterate{&column};
    lane_.copy(unscaled(column.b), state.r.col(0));
    system_.check(std::span(&iterate, 1), state.r.col(0), state.d,
                  state.r.col(1).row_range(0, embedding.residual_rows));
    if (!std::isnan(forward) && column.goal.met_by(iterate.errors)) {
      lane_.copy(unscaled(state.d), column.x);
      column.errors = iterate.errors;
      column.errors.estimate = estimate;
      column.errors.forward = aim_ == Aim::full ? forward : not_a_number;
      column.steps = steps;
    }
    if (aim_ == Aim::full) {
      column.errors.componentwise = componentwise_error(lane_, system_, column, state.r);
    }
  }

  L& lane_;
  System& system_;
  Refiner<L, System>& refiner_;
  Matrix<W, L> vectors_;
  std::vector<State> states_;
  std::vector<Column<W>> corrections_;
  /// Takes the record of one solve for the corrections.
  Attempt inner_;
  Aim aim_ = Aim::full;
  int largest_exponent_ = 0;
  int steps_ = 0;
};

}  // namespace hone::detail
