// `Accuracy::full`: refinement with extra-precise residuals, after Demmel et al. (2006).
//
//     r ← b − A x;   repeat:  solve A d = r;  x ← x + d;  r ← r − A d
//
// x and r are `ExtendedSum`s, so r stays the true residual of x. Each solve is an ordinary refined
// one, which makes low-precision factors enough. The error is bounded by ‖A⁻¹‖ ‖r‖.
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
  { system.error_gains() } -> std::same_as<ErrorGains>;
};

/// Owns the workspace, so that a second call allocates nothing.
template <Lane L, Refinable System>
class FullRefiner {
 public:
  using T = typename System::Scalar;
  using W = WideOf<T>;

  FullRefiner(L& lane, System& system, Refiner<L, System>& refiner)
      : lane_(lane), system_(system), refiner_(refiner) {}

  /// Improves columns that have passed, and sets their forward and componentwise errors. Returns
  /// `converged` if all have full accuracy. Each correction and each of its steps is a step.
  Ending refine(std::span<Column<W>> columns, const Options& options, const Attempt& attempt,
                double affordable_steps) {
    start(columns);
    Ending ending = Ending::converged;
    while (ending == Ending::converged && pose_corrections()) {
      ending = solve_corrections(options, attempt, affordable_steps);
      apply_corrections();
    }
    bool reached = true;
    for (State& state : states_) {
      finish(state, attempt.steps + steps_);
      reached = reached && state.column->errors.forward <= full_forward_error<T>;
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
      const auto own = vectors_.view().col_range(std::ssize(states_) * vectors_each, vectors_each);
      states_.push_back({&column, own.col_range(0, sum_words), own.col_range(sum_words, sum_words),
                         own.col(vectors_each - 1)});
      add_exactly(lane_, 1, column.b, states_.back().r);
      add(column.x, states_.back());
    }
  }

  /// x ← x + d and r ← r − A d. The column stays open while that helps and more is wanted.
  void add(ConstView<W> d, State& state) {
    constexpr double least_gain = 0.5;
    add_exactly(lane_, 1, d, state.x);
    system_.subtract_exactly(d, state.r);

    const double underflow = static_cast<double>(4 * d.rows()) * roundoff_of<T> *
                             largest_modulus(lane_, state.x.col(high_word)) * smallest_normal<T>;
    const Index g_rows = system_.embedding().residual_rows;
    const double f = residual_norm(state.r.row_range(0, d.rows() - g_rows), underflow);
    const double g = residual_norm(state.r.row_range(d.rows() - g_rows, g_rows), underflow);
    const ErrorGains gains = system_.error_gains();
    const double error = estimate_margin * (gains.first_rows * f + gains.last_rows * g);
    state.wanted = wanted_error<T>(measure(state));
    state.open = error > state.wanted && error < least_gain * state.error;
    state.residual = f + g;
    state.error = error;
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
      const double enough = std::min(state.wanted / (2 * estimate_margin * gains.last_rows),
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
    for (State& state : states_) {
      if (state.open && !corrections_.empty()) {
        add(state.d, state);
      }
    }
  }

  /// The column takes x, rounded, if that has a bound and still passes.
  void finish(State& state, int steps) {
    const auto& embedding = system_.embedding();
    Column<W>& column = *state.column;
    lane_.copy(unscaled(state.x.col(high_word)), state.d);
    lane_.for_each(embedding.x.count, 1,
                   RoundAsReturned<T>{embedding.x.in(state.d), embedding.x, *column.exponent});
    const double forward = forward_error<T>(measure(state), state.error);

    Iterate<W> iterate{&column};
    lane_.copy(unscaled(column.b), state.r.col(0));
    system_.check(std::span(&iterate, 1), state.r.col(0), state.d,
                  state.r.col(1).row_range(0, embedding.residual_rows));
    if (!std::isnan(forward) && column.goal.met_by(iterate.errors)) {
      lane_.copy(unscaled(state.d), column.x);
      column.errors = iterate.errors;
      column.errors.forward = forward;
      column.steps = steps;
    }

    fill(lane_, state.r, 0);
    add_exactly(lane_, 1, column.b, state.r);
    system_.subtract_exactly(column.x, state.r);
    column.errors.componentwise =
        reduce_column(lane_, embedding.b.count, ComponentwiseError<W>{{}, embedding.b.in(state.r)});
  }

  L& lane_;
  System& system_;
  Refiner<L, System>& refiner_;
  Matrix<W, L> vectors_;
  std::vector<State> states_;
  std::vector<Column<W>> corrections_;
  /// Takes the record of one solve for the corrections.
  Attempt inner_;
  int largest_exponent_ = 0;
  int steps_ = 0;
};

}  // namespace hone::detail
