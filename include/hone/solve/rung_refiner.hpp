// The work on one rung: refine the columns, confirm the factors with probes, and polish.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "hone/refine/sampled_check.hpp"
#include "hone/solve/ladder.hpp"

namespace hone::detail {

template <Lane L, System<L> S>
class RungRefiner {
 public:
  using T = typename S::Scalar;
  using W = WideOf<T>;

  RungRefiner(L& lane, S& system, Ladder<L, S>& ladder)
      : lane_(lane),
        system_(system),
        ladder_(ladder),
        refiner_(lane, system),
        full_refiner_(lane, system, refiner_),
        sampled_check_(lane, system) {}

  /// Uses the ladder's current factors, and writes the last of the attempts.
  Ending refine(RightHandSides<L, T>& columns, const Options& options,
                std::span<Attempt> attempts) {
    [[maybe_unused]] const auto phase = lane_.phase("hone: refine");
    Attempt& attempt = attempts.back();
    ladder_.begin(attempt);
    if (std::exchange(check_, Check::every_column) == Check::sampled && attempts.size() > 1) {
      // The last rung's figures were those of combinations.
      for (Column<W>& column : columns.solutions()) {
        column.errors = {};
      }
    }
    if (ladder_.failure()) {
      return *ladder_.failure();
    }
    // The last rung needs the best solves that its factors can give.
    const bool approximate = ladder_.can_climb(options);
    int& most_steps = ladder_.findings().most_steps;
    system_.prepare({attempt.precision, std::ssize(columns.solutions()), most_steps, approximate});
    start_columns(columns.solutions(), options);
    if (options.check == Check::sampled && attempts.size() == 1) {
      try_sampling(columns, options, attempt);
    }
    const Ending ending = refine_in_blocks(columns, options, attempts);
    most_steps = std::max(most_steps, attempt.steps);
    if (ladder_.at_top() && options.max_steps > 0) {
      // LAPACK has these factors too, and does less with them.
      set_row_goals(columns.solutions(), {});
    }
    const auto passed_here = [&](const Column<W>& column) {
      return column.passed() && column.attempt == attempts.size();
    };
    if (ending == Ending::cancelled ||
        (ending != Ending::converged && !std::ranges::all_of(columns.solutions(), passed_here))) {
      return ending;
    }
    if (!condition()) {
      return Ending::unconfirmed;
    }
    estimate_errors(columns.solutions());
    if constexpr (FullyRefinable<S>) {
      return improve(columns.solutions(), options, attempt);
    }
    return Ending::converged;
  }

  /// Of the last call.
  Check check() const { return check_; }

 private:
  std::optional<double>& condition() { return ladder_.findings().condition; }

  /// Whether x must be as accurate as LAPACK's, and nothing else sees to that.
  static bool has_default_accuracy(const Options& options) {
    return options.tolerance == 0 && options.accuracy == Accuracy::backward;
  }

  static void set_row_goals(std::span<Column<W>> columns, const RowGoal& rows) {
    for (Column<W>& column : columns) {
      column.goal.rows = rows;
    }
  }

  /// What an earlier rung left in a column only counts until this one passes the normwise test.
  void start_columns(std::span<Column<W>> columns, const Options& options) {
    if (has_default_accuracy(options)) {
      set_row_goals(columns, system_.row_goal(options, ladder_.at_top(), std::ssize(columns)));
    }
    for (Column<W>& column : columns) {
      column.errors.row_distance = column.attempt > 0 ? infinity : 0;
      column.settled = false;
    }
  }

  void estimate_errors(std::span<Column<W>> columns) const {
    for (Column<W>& column : columns) {
      const double estimate = system_.error_gain() * column.errors.spread;
      column.errors.estimate = column.errors.spread == 0 ? 0 : max_or_nan(estimate, roundoff_of<T>);
    }
  }

  /// Only where the unrefined solution is LAPACK's own, and so needs no row-wise test.
  void try_sampling([[maybe_unused]] RightHandSides<L, T>& columns,
                    [[maybe_unused]] const Options& options, [[maybe_unused]] Attempt& attempt) {
    if constexpr (S::method == Method::lu || S::method == Method::cholesky) {
      const auto solutions = columns.solutions();
      if (!ladder_.at_top() || options.use_initial_guess || options.accuracy == Accuracy::full ||
          std::ssize(solutions) <= SampledCheck<L, S>::most_columns_checked ||
          solutions.front().goal.rows.limit > 0) {
        return;
      }
      if (const std::optional<Errors> errors = sampled_check_.solve(columns)) {
        for (Column<W>& column : solutions) {
          column.errors = column.passed() ? column.errors : *errors;
          column.attempt = 1;
        }
        attempt.history.assign(1, errors->worse());
        check_ = Check::sampled;
      }
    }
  }

  /// Takes columns that have passed on to the accuracy that the options call for.
  Ending improve(std::span<Column<W>> columns, const Options& options, Attempt& attempt) {
    if constexpr (S::method == Method::qr) {
      system_.settle_zero_solutions(columns);
    }
    if (options.accuracy == Accuracy::full) {
      return std::isinf(*condition()) ? Ending::stagnated
                                      : refine_fully(Aim::full, columns, options, attempt);
    }
    for (Column<W>& column : columns) {
      column.settled = column.errors.estimate <= negligible_error<T>;
    }
    if (!has_default_accuracy(options) || options.max_steps == 0 ||
        *condition() > hopeless_condition<T> || std::ranges::all_of(columns, &Column<W>::settled)) {
      return Ending::converged;
    }
    const Polishing polishing = system_.polishing(columns);
    if (polishing == Polishing::needless) {
      return Ending::converged;
    }
    const Ending ending = refine_fully(Aim::polish, columns, options, attempt);
    const bool matters = polishing == Polishing::required && !ladder_.at_top();
    return matters || ending == Ending::cancelled ? ending : Ending::converged;
  }

  Ending refine_fully(Aim aim, std::span<Column<W>> columns, const Options& options,
                      Attempt& attempt) {
    const double affordable = ladder_.affordable_steps(std::ssize(columns), options);
    int steps = 0;
    const Ending ending = in_blocks(columns, options, [&](std::span<Column<W>> block) {
      const Ending result = full_refiner_.refine(aim, block, options, attempt, affordable);
      steps = std::max(steps, full_refiner_.steps());
      return result;
    });
    attempt.steps += steps;
    attempt.history.resize(attempt.history.size() + steps, double{attempt.history.back()});
    attempt.history.back() = 0;
    for (const Column<W>& column : columns) {
      attempt.history.back() = std::max(attempt.history.back(), column.errors.worse());
    }
    return ending;
  }

  /// The probes, if these factors have yet to face them, travel with the first block.
  Ending refine_in_blocks(RightHandSides<L, T>& columns, const Options& options,
                          std::span<Attempt> attempts) {
    if constexpr (S::method == Method::qr) {
      condition() = condition() ? condition() : system_.condition_without_probes();
    }
    const std::size_t pairs = condition() ? 0 : start_probes(columns);
    const double affordable = ladder_.affordable_steps(std::ssize(columns.solutions()), options);
    const auto refine_block = [&](std::span<Column<W>> block) {
      return refiner_.refine(block, options, attempts, affordable);
    };
    const std::size_t count =
        pairs * probe_count + (check_ == Check::sampled ? 0 : columns.solutions().size());
    const Ending ending =
        in_blocks(columns.all().subspan((2 - pairs) * probe_count, count), options, refine_block);
    if (pairs == 0 || ending == Ending::cancelled) {
      return ending;
    }
    const auto first = columns.probes(0);
    bool probes_pass = ladder_.at_top() ? std::ranges::all_of(first, &Column<W>::passed)
                                        : are_within<W>(first, residual_for_one_pair);
    if (!probes_pass && !ladder_.at_top() && are_within<W>(first, residual_for_two_pairs) &&
        std::ranges::all_of(columns.solutions(), &Column<W>::passed)) {
      if (pairs == 1) {
        start_pair(1, {.residual = residual_for_two_pairs}, columns);
        if (refine_block(columns.probes(1)) == Ending::cancelled) {
          return Ending::cancelled;
        }
      }
      probes_pass = are_within<W>(columns.probes(1), residual_for_two_pairs);
    }
    confirm(probes_pass, first, options);
    return ending;
  }

  /// Returns how many pairs there are to refine.
  std::size_t start_probes(RightHandSides<L, T>& columns) {
    if (ladder_.at_top() || !ladder_.outlook().needs_two_pairs) {
      start_pair(0, probe_goal<T>(ladder_.at_top()), columns);
      return 1;
    }
    start_pair(0, {.residual = residual_for_two_pairs}, columns);
    start_pair(1, {.residual = residual_for_two_pairs}, columns);
    return 2;
  }

  void start_pair(std::size_t pair, const Goal& goal, RightHandSides<L, T>& columns) {
    if (!probes_[pair]) {
      const auto& embedding = system_.embedding();
      probes_[pair].emplace(lane_, embedding.length, embedding.residual_rows, pair);
    }
    for (Index probe = 0; probe < probe_count; ++probe) {
      columns.probes(pair)[probe] = probes_[pair]->column(probe, goal);
    }
  }

  /// After a failure, the remaining blocks are left to the next rung if there is one.
  template <class Refine>
  Ending in_blocks(std::span<Column<W>> rest, const Options& options, const Refine& refine) {
    Ending ending = Ending::converged;
    while (!rest.empty() && ending != Ending::cancelled &&
           (ending == Ending::converged || !ladder_.can_climb(options))) {
      const std::span<Column<W>> block = rest.first(std::min(rest.size(), block_columns()));
      rest = rest.subspan(block.size());
      const Ending result = refine(block);
      ending = result == Ending::converged ? ending : result;
    }
    return ending;
  }

  /// Each column in a block may need its own Krylov space, unless classical steps will do.
  std::size_t block_columns() const {
    constexpr std::size_t wide_block = 512;
    constexpr std::size_t narrow_block = 64 + 2 * probe_count;
    return ladder_.at_top() && S::classical_first ? wide_block : narrow_block;
  }

  void confirm(bool passed, std::span<const Column<W>> probes, const Options& options) {
    double estimate = infinity;
    if (passed) {
      // NaN can only come from an overflow, so it counts as infinity.
      estimate = std::fmin(system_.condition(*probes_[0]), infinity);
    } else if (std::ranges::any_of(probes,
                                   [](const Column<W>& probe) { return probe.errors.finite; })) {
      return;
    }
    if (estimate <= system_.largest_believed_condition() || ladder_.is_last_word(options)) {
      condition() = std::max(estimate, 1.0);
    }
  }

  L& lane_;
  S& system_;
  Ladder<L, S>& ladder_;
  std::array<std::optional<Probes<L, W>>, 2> probes_;
  Refiner<L, S> refiner_;
  FullRefiner<L, S> full_refiner_;
  SampledCheck<L, S> sampled_check_;
  Check check_ = Check::every_column;
};

}  // namespace hone::detail
