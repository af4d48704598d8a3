// Refinement with extra-precise residuals, after Demmel et al. (2006).
//
//     r ← b − A x;   repeat:  solve A d = r;  x ← x + d;  r ← r − A d
//
// x and r are `ExtendedSum`s, so r stays the true residual of x. Each solve goes through the
// refinement loop, which makes low-precision factors enough. The error in x + d is that in d. It is
// below ‖d‖ once the corrections converge, and the residual of d may show that it is far smaller.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "hone/core/random.hpp"
#include "hone/refine/refiner.hpp"
#include "hone/refine/verdict.hpp"

namespace hone::detail {

/// An error in x that is not worth reducing by default.
template <class T>
inline constexpr double negligible_error = 300 * roundoff_of<T>;

/// Whether the column has what `Options::accuracy` asks beyond the default.
template <class T, class W>
bool is_accurate(const Column<W>& column, const Options& options) {
  constexpr double full_error = 10 * roundoff_of<T>;
  return options.accuracy != Accuracy::full || column.forward <= full_error;
}

/// to ← r, moved at random by more than all that rounding may have done to it. A correction then
/// shows what that rounding could do to x.
struct PerturbedResidual {
  MatrixView<double> sums;
  std::uint64_t first_counter;
  MatrixView<double> to;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const double reach = 8 * unit_roundoff * (std::abs(sums(i, high_word)) + sums(i, doubt_word));
    to(i, 0) = sums(i, high_word) + reach * (2 * random_fraction(first_counter + i) - 1);
  }
};

/// Of a vector of `ExtendedSum`s.
struct SolutionSizes {
  /// The least and the largest modulus in x̂.
  double least = infinity;
  double largest = 0;
  /// In the caller's variables: ‖x‖∞, and how far from x the vector is that will be returned.
  double callers = 0;
  double rounding = 0;
};

template <class T>
struct MeasureSolution {
  using Value = SolutionSizes;

  ConstView<WideOf<T>> sums;
  ConstView<WideOf<T>> returned;
  Slot<RealOf<T>> slot;

  HONE_HOST_DEVICE static Value identity() { return {}; }

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    const double size = modulus(sums(i, high_word));
    const double lost =
        modulus(sums(i, high_word) - returned(i, 0) + sums(i, middle_word)) +
        unit_roundoff * (sum_of_parts(sums(i, middle_word)) + sum_of_parts(sums(i, doubt_word)));
    return {size, size, size * slot.weight(i), lost * slot.weight(i)};
  }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return {b.least < a.least ? b.least : a.least, max_or_nan(a.largest, b.largest),
            max_or_nan(a.callers, b.callers), max_or_nan(a.rounding, b.rounding)};
  }
};

/// Owns the workspace, so that a second call allocates nothing.
template <Lane L, class T>
class ExtendedRefiner {
 public:
  using W = WideOf<T>;

  ExtendedRefiner(L& lane, Equations<T>& system, Refiner<L, T>& refiner)
      : lane_(lane), system_(system), refiner_(refiner) {}

  /// Takes columns that have passed to a negligible error, or for `Accuracy::full` to their last
  /// digit. Each correction and each of its steps is a step. Returns how many were taken, and sets
  /// `ending` if they were cut short.
  int refine(std::span<Column<W>* const> columns, const Options& options, const Attempt& attempt,
             double affordable_steps, Ending& ending) {
    full_ = options.accuracy == Accuracy::full;
    int steps = attempt.steps;
    const auto run = [&](Start from, int most_steps) {
      const auto forward = [&](Progress progress) {
        progress.steps += steps;
        progress.backward_error = attempt.history.back();
        return notify(options, progress);
      };
      inner_.precision = attempt.precision;
      inner_.steps = 0;
      inner_.history.clear();
      const Ending result = refiner_.refine(block_, from,
                                            Options{.max_steps = most_steps,
                                                    .refinement = options.refinement,
                                                    .progress = std::cref(forward)},
                                            inner_, affordable_steps);
      steps += inner_.steps;
      return result;
    };
    start(columns);
    bool going = ending != Ending::cancelled;
    while (ending != Ending::cancelled) {
      while (going && pose_corrections(steps)) {
        const bool has_steps = steps < options.max_steps;
        steps += has_steps ? 1 : 0;
        const Ending result =
            has_steps ? run(Start::afresh, options.max_steps - steps) : Ending::step_limit;
        going = result == Ending::converged || result == Ending::stagnated;
        apply_corrections(!going);
        ending = going ? ending : result;
      }
      // Once it is rounded, x must pass the test again.
      pose_solutions();
      ending = run(Start::as_they_are, 0) == Ending::cancelled ? Ending::cancelled : ending;
      if (!going || !reopen_failures()) {
        break;
      }
    }
    for (State& state : states_) {
      finish(state, steps);
    }
    return steps - attempt.steps;
  }

 private:
  struct State {
    Column<W>* column;
    /// Vectors of `ExtendedSum`s.
    MatrixView<W> x;
    MatrixView<W> r;
    /// Room for the right-hand side and the solution of `solved`.
    MatrixView<W> work;
    /// The latest correction, and at the end x as it is returned.
    Column<W> solved{};
    /// In the caller's variables: the error in x, the last correction, and the least error that a
    /// residual has shown.
    double error = 0;
    double correction = infinity;
    double by_residual = infinity;
    bool halved = false;
    bool open = true;
  };

  /// From a likely error to one that can be relied on. A bound must allow for unlucky probes.
  double margin() const { return full_ ? 1000 : 8; }

  /// The last digit is that of every element within 10⁸ of the largest. Zeros could never have one.
  double wanted_error(const SolutionSizes& x) const {
    constexpr double tiny = 1e-8;
    const double share = std::max(relative_size(x.least, x.largest), tiny);
    return x.callers / 2 * (full_ ? roundoff_of<T> * share : negligible_error<T>);
  }

  SolutionSizes measure(const State& state) {
    const auto& slot = system_.embedding().x;
    return reduce_column(lane_, slot.count,
                         MeasureSolution<T>{slot.in(state.x), slot.in(state.work.col(1)), slot});
  }

  /// The noise that even the extended sums leave.
  double doubt_in_r(const State& state) {
    return 8 * unit_roundoff * largest_modulus(lane_, state.r.col(doubt_word));
  }

  void start(std::span<Column<W>* const> columns) {
    constexpr Index vectors_each = 2 * Index{sum_words} + 2;
    vectors_.resize(lane_, system_.embedding().length, vectors_each * std::ssize(columns));
    fill(lane_, vectors_.view(), 0);
    states_.clear();
    for (Column<W>* column : columns) {
      const auto own = vectors_.view().col_range(std::ssize(states_) * vectors_each, vectors_each);
      states_.push_back(State{.column = column,
                              .x = own.col_range(0, sum_words),
                              .r = own.col_range(sum_words, sum_words),
                              .work = own.col_range(2 * Index{sum_words}, 2),
                              .error = margin() * system_.likely_error(column->errors)});
      add_exactly(lane_, 1, column->x, states_.back().x);
      exact_residual(lane_, system_, column->b, column->x, states_.back().r);
    }
  }

  /// Each is refined until it passes the test, or until it would close its column.
  bool pose_corrections(int steps) {
    block_.clear();
    for (State& state : states_) {
      if (state.open) {
        const MatrixView<double> b = as_real(state.work.col(0));
        lane_.for_each(b.rows(), 1,
                       PerturbedResidual{as_real(state.r), random_stream(3, steps), b});
        const double enough = wanted_error(measure(state)) /
                              (2 * margin() * system_.likely_error(Errors{.noise = 1}));
        state.solved = {
            state.work.col(0), state.work.col(1), Role::correction,
            Goal{.componentwise = true, .noise = std::fmax(enough - doubt_in_r(state), 0)}};
        block_.push_back(&state.solved);
      }
    }
    return !block_.empty();
  }

  /// One that was abandoned halfway shows nothing of the error that is left.
  void apply_corrections(bool abandoned) {
    for (State& state : states_) {
      const Errors& d = state.solved.errors;
      state.halved = state.halved && !state.open;
      state.open = state.open && d.finite;
      if (!state.open) {
        continue;
      }
      add_exactly(lane_, 1, state.solved.x, state.x);
      const double by_residual =
          margin() *
          (system_.likely_error(d) + system_.likely_error(Errors{.noise = doubt_in_r(state)}));
      // In a fit, the first correction to x may be off by far more than its size, through the
      // rounding of that to r. The next one is then larger, and only the residual shows progress.
      const bool is_unproven = std::isinf(state.correction) && system_.likely_error(d) > d.size;
      state.halved = d.size < state.correction / 2 || by_residual < state.by_residual / 2;
      state.correction = d.size;
      state.by_residual = std::fmin(state.by_residual, by_residual);
      // A correction that was only taken far enough for `by_residual` may itself be far off.
      const bool was_cut_short =
          d.row_distance > 1 && d.noise - d.rounding <= state.solved.goal.noise;
      const double by_size = is_unproven || was_cut_short ? infinity : d.size;
      state.error = state.solved.passed ? std::fmin(by_residual, by_size)
                                        : (abandoned ? state.error : by_residual) + d.size;
      state.open = state.halved && state.error > wanted_error(measure(state));
      if (state.open) {
        system_.subtract_exactly(state.solved.x, state.r);
      }
    }
  }

  void pose_solutions() {
    block_.clear();
    for (State& state : states_) {
      lane_.copy(unscaled(state.x.col(high_word)), state.work.col(1));
      state.solved = {state.column->b, state.work.col(1), Role::solution, state.column->goal};
      block_.push_back(&state.solved);
    }
  }

  /// A light row may need more digits than were asked for. Returns whether any column goes on.
  bool reopen_failures() {
    for (State& state : states_) {
      state.open = state.halved && !state.solved.passed;
      if (state.open) {
        exact_residual(lane_, system_, state.column->b, state.x.col(high_word), state.r);
        system_.subtract_exactly(state.x.col(middle_word), state.r);
      }
    }
    return std::ranges::any_of(states_, &State::open);
  }

  /// The column takes the new x, if that passes and is better.
  void finish(State& state, int steps) {
    Column<W>& column = *state.column;
    const bool has_new_x = state.solved.role == Role::solution && state.solved.passed;
    if (!has_new_x) {
      lane_.copy(unscaled(column.x), state.work.col(1));
    }
    // This is the error in whichever of the two x, relative to the true one.
    const SolutionSizes x = measure(state);
    const double error =
        relative_size(state.error + x.rounding, std::max(x.callers - state.error, 0.0));
    if (has_new_x && error < 1) {
      lane_.copy(unscaled(state.solved.x), column.x);
      column.errors = state.solved.errors;
      column.steps = steps;
    }
    // One more rounding covers what is too small to be measured.
    const double bound = error == 0 ? 0 : std::max(error, roundoff_of<T>) + roundoff_of<T>;
    column.estimate = bound;
    if (full_) {
      column.forward = error < 1 ? bound : not_a_number;
      exact_residual(lane_, system_, column.b, column.x, state.r);
      const MatrixView<W> r = system_.embedding().b.in(state.r);
      column.componentwise = reduce_column(lane_, r.rows(), ComponentwiseError<W>{{}, r, r});
    }
  }

  L& lane_;
  Equations<T>& system_;
  Refiner<L, T>& refiner_;
  bool full_ = false;
  Matrix<W, L> vectors_;
  std::vector<State> states_;
  std::vector<Column<W>*> block_;
  /// Takes the record of one run of the loop.
  Attempt inner_;
};

}  // namespace hone::detail
