// The work on one rung: refine the columns, show that A is nonsingular, and see that x has digits.
#pragma once

#include <span>
#include <vector>

#include "hone/refine/extended_refiner.hpp"
#include "hone/refine/sampled_check.hpp"
#include "hone/solver/ladder.hpp"

namespace hone::detail {

template <Lane L, class T>
class RungWork {
 public:
  using W = WideOf<T>;

  RungWork(L& lane, System<L, T>& system, Ladder<L, T>& ladder)
      : lane_(lane),
        system_(system),
        ladder_(ladder),
        refiner_(lane, system),
        extended_(lane, system, refiner_),
        sampled_check_(lane, system) {}

  /// With the ladder's present factors. It ends as `converged` if every column can be `ok`.
  Ending run(RightHandSides<L, T>& all, const Options& options, Attempt& attempt) {
    [[maybe_unused]] const auto phase = lane_.phase("hone: refine");
    ladder_.begin(attempt);
    check_ = Check::every_column;
    condition_ = not_a_number;
    for (Column<W>& column : all.columns()) {
      column.passed = false;
      column.estimate = column.forward = column.componentwise = not_a_number;
    }
    if (ladder_.factored().failure) {
      return *ladder_.factored().failure;
    }
    auto& condition = ladder_.condition();
    if (system_.factors()) {
      // The last rung needs the best solves that its factors can give.
      system_.factors()->prepare(lane_, {all.b().cols(), ladder_.can_climb(options)});
    }
    affordable_steps_ = ladder_.affordable_steps(all.b().cols(), options);
    const Ending ending = refine(all, options, attempt);
    if (!condition || ending == Ending::cancelled) {
      return ending == Ending::converged && has_full_rank() ? Ending::unconfirmed : ending;
    }
    condition_ = *condition;
    const bool is_given_up = ending != Ending::converged && ladder_.can_climb(options);
    return is_given_up ? ending : see_to_digits(all, options, attempt, ending);
  }

  /// Of the last call. The condition number may be known although A was not shown to be
  /// nonsingular.
  Check check() const { return check_; }
  double condition() const { return condition_; }

  bool has_full_rank() const {
    return ladder_.factored().rank.value_or(system_.order()) == system_.order();
  }

 private:
  /// The probes, if these factors have yet to face them, travel with the first block.
  Ending refine(RightHandSides<L, T>& all, const Options& options, Attempt& attempt) {
    std::optional<double>& condition = ladder_.condition();
    const Factored& factored = ladder_.factored();
    if (!condition) {
      refiner_.forget_probes();
    }
    if (!condition && factored.condition) {
      system_.study({});
      condition_ = std::max(*factored.condition, 1.0);
      // Rounding leaves a singular matrix a larger one.
      condition = condition_ <= 0.1 / roundoff_of<T> ? std::optional(condition_) : std::nullopt;
    }
    probes_.forget();
    pending_.clear();
    if (!condition && !factored.rank) {
      add(probes_.extend_to(lane_, system_.embedding(),
                            ladder_.outlook().needs_more_probes ? 2 * probe_count : probe_count));
    }
    const bool samples = may_sample(all, options);
    add(samples ? std::span<Column<W>>() : all.columns());
    Start from = options.use_initial_guess && has_full_rank() ? Start::from_guess : Start::afresh;
    const auto refine_block = [&](std::span<Column<W>* const> block) {
      const Ending ending = refiner_.refine(block, from, options, attempt, affordable_steps_);
      return block.front()->role == Role::probe ? confirm(ending, options, attempt) : ending;
    };
    const Ending ending = in_blocks(options, refine_block);
    if (!samples || ending == Ending::cancelled) {
      return ending;
    }
    if (condition && sampled_check_.solve(all, options.tolerance, doubtful_error)) {
      check_ = Check::sampled;
      attempt.history.assign(attempt.steps + 1, all.columns().front().errors.normwise());
      return Ending::converged;
    }
    // A check that failed has left the unrefined solutions.
    from = condition ? Start::as_they_are : from;
    pending_.clear();
    add(all.columns());
    const Ending of_columns = in_blocks(options, refine_block);
    return of_columns == Ending::converged ? ending : of_columns;
  }

  /// Only where the unrefined solution is LAPACK's own, and so as accurate as anyone expects.
  bool may_sample(const RightHandSides<L, T>& all, const Options& options) const {
    return options.check != Check::every_column && all.b().cols() > most_columns_checked &&
           ladder_.at_top() && !options.use_initial_guess && options.accuracy != Accuracy::full &&
           system_.solves_as_lapack();
  }

  /// Judges the probes of a block that ended so, and adds more if they need that.
  Ending confirm(Ending ending, const Options& options, Attempt& attempt) {
    const auto has_hope = [&] { return ending != Ending::cancelled && !refiner_.is_hopeless(); };
    const bool is_worth_more = ending == Ending::converged || !ladder_.can_climb(options);
    while (has_hope() && is_worth_more && std::ssize(probes_.all()) < most_probes) {
      const Index needed = probes_.count_needed();
      if (needed == std::ssize(probes_.all()) || (needed == 0 && ladder_.can_climb(options))) {
        break;
      }
      if (needed == 0) {
        probes_.forget();
      }
      std::array<Column<W>*, most_probes> more{};
      const auto added =
          probes_.extend_to(lane_, system_.embedding(), needed == 0 ? most_probes : needed);
      std::ranges::transform(added, more.begin(), [](Column<W>& probe) { return &probe; });
      const Ending of_more = refiner_.refine(std::span(more).first(added.size()), Start::afresh,
                                             options, attempt, affordable_steps_);
      ending = of_more == Ending::converged ? ending : of_more;
    }
    const bool passed = has_hope() && probes_.count_needed() == std::ssize(probes_.all());
    if (passed || (ladder_.at_top() && ending != Ending::cancelled)) {
      // NaN can only come from an overflow, so it counts as infinity.
      condition_ = probes_.all().front().errors.finite
                       ? std::fmax(std::fmin(system_.study(probes_.all()), infinity), 1)
                       : infinity;
    }
    if (passed && condition_ <= system_.largest_condition()) {
      ladder_.condition() = condition_;
      return ending;
    }
    return ending == Ending::converged ? Ending::unconfirmed : ending;
  }

  /// Estimates each error, and takes extra-precise steps where they are needed or cost little.
  Ending see_to_digits(RightHandSides<L, T>& all, const Options& options, Attempt& attempt,
                       Ending ending) {
    // For this many elements of A times columns, they take about a tenth of a millisecond.
    constexpr Index little_work = Index{1} << 17;
    const bool full = options.accuracy == Accuracy::full;
    const bool is_cheap = options.tolerance == 0 && check_ != Check::sampled &&
                          system_.rows() * system_.cols() * all.b().cols() <= little_work;
    const double enough =
        is_cheap || may_hide_error(options) ? negligible_error<T> : doubtful_error;
    pending_.clear();
    for (Column<W>& column : all.columns()) {
      if (!column.passed) {
        continue;
      }
      const double estimate =
          relative_size(system_.likely_error(column.errors), column.errors.size);
      column.estimate = estimate == 0 ? 0 : max_or_nan(estimate, roundoff_of<T>);
      if (!(column.estimate <= doubtful_error) && system_.has_zero_solution(column)) {
        lane_.copy(unscaled(column.b), column.x);
        column.estimate = column.forward = column.componentwise = 0;
      } else if (system_.has_exact_products() &&
                 (full || (!(column.estimate <= enough) && options.max_steps > 0))) {
        pending_.push_back(&column);
      }
    }
    const Ending of_steps = refine_pending_further(options, attempt);
    if (ending != Ending::converged || of_steps == Ending::cancelled) {
      return of_steps == Ending::cancelled ? of_steps : ending;
    }
    if (of_steps != Ending::converged && may_hide_error(options) && ladder_.can_climb(options)) {
      return of_steps;
    }
    for (Column<W>& column : all.columns()) {
      column.estimate =
          column.estimate == 0 ? 0 : max_or_nan(column.estimate, system_.error_from_data(column));
      if (!(column.estimate < largest_error_with_digits)) {
        ending = attempt.steps >= options.max_steps ? Ending::step_limit : Ending::unconfirmed;
      } else if (ending == Ending::converged && !is_accurate<T>(column, options)) {
        ending = of_steps == Ending::converged ? Ending::stagnated : of_steps;
      }
    }
    return ending;
  }

  /// A fit's steps work on AᴴA. If the factors are too rough to have seen its least singular
  /// values, what is left of the residual may lie along those, and move x much further than
  /// rounding errors of its size.
  bool may_hide_error(const Options& options) const {
    constexpr double least_unseen = 0.1;
    return system_.method() == Method::qr && options.tolerance == 0 && !ladder_.at_top() &&
           condition_ * traits_of(ladder_.rung().precision).roundoff > least_unseen;
  }

  Ending refine_pending_further(const Options& options, Attempt& attempt) {
    int steps = 0;
    const Ending ending = in_blocks(options, [&](std::span<Column<W>* const> block) {
      Ending of_block = Ending::converged;
      steps =
          std::max(steps, extended_.refine(block, options, attempt, affordable_steps_, of_block));
      return of_block;
    });
    if (steps > 0) {
      attempt.steps += steps;
      attempt.history.resize(attempt.history.size() + steps, double{attempt.history.back()});
      attempt.history.back() = 0;
      for (const Column<W>* column : pending_) {
        attempt.history.back() = std::max(attempt.history.back(), column->errors.normwise());
      }
    }
    return ending;
  }

  void add(std::span<Column<W>> columns) {
    for (Column<W>& column : columns) {
      pending_.push_back(&column);
    }
  }

  /// After a failure, the remaining blocks are left to the next rung if there is one.
  template <class Refine>
  Ending in_blocks(const Options& options, const Refine& refine_block) {
    const Index count = std::ssize(pending_);
    const Index blocks =
        ceil_div(count, widest_block(ladder_.at_top() && system_.method() != Method::qr));
    Ending ending = Ending::converged;
    for (Index k = 0; k < blocks && ending != Ending::cancelled &&
                      (ending == Ending::converged || !ladder_.can_climb(options));
         ++k) {
      // They are of one width, since a narrow last one would cost nearly as much as the others.
      const Ending result = refine_block(std::span(pending_.begin() + k * count / blocks,
                                                   pending_.begin() + (k + 1) * count / blocks));
      ending = result == Ending::converged ? ending : result;
    }
    return ending;
  }

  L& lane_;
  System<L, T>& system_;
  Ladder<L, T>& ladder_;
  Probes<L, W> probes_;
  Refiner<L, T> refiner_;
  ExtendedRefiner<L, T> extended_;
  SampledCheck<L, T> sampled_check_;
  std::vector<Column<W>*> pending_;
  double affordable_steps_ = infinity;
  Check check_ = Check::every_column;
  double condition_ = not_a_number;
};

}  // namespace hone::detail
