// A solve from end to end, for every method and back end: scale, factor, refine, judge.
#pragma once

#include <memory>
#include <vector>

#include "hone/api/engine.hpp"
#include "hone/core/staging.hpp"
#include "hone/refine/non_finite.hpp"
#include "hone/solver/describe.hpp"
#include "hone/solver/rung_work.hpp"

namespace hone::detail {

template <class T>
void require_separate(ConstView<T> a, Input<T> x) {
  if (overlap_in_memory(a, x)) {
    throw_misuse("X shares memory with A, which is never changed");
  }
}

template <Lane L>
void require_valid(const L& lane, const Options& options, Method method) {
  validate(options, method);
  if (options.precision != Precision::automatic) {
    lane.kernel(options.precision);  // Throws if the back end lacks it.
  }
}

/// Checks the options, and names the precision if the back end insists on one.
template <Lane L>
Options settled(const L& lane, Options options, Method method) {
  require_valid(lane, options, method);
  if (options.precision == Precision::automatic) {
    options.precision = lane.policy().rates().forced;
  }
  return options;
}

/// It keeps the scales and the factors from one call to the next. Calls run in the default
/// floating-point environment, and their options have been checked.
template <Lane L, class T>
class Solver {
 public:
  using W = WideOf<T>;

  Solver(L& lane, System<L, T>& system)
      : lane_(lane),
        system_(system),
        ladder_(lane, system),
        work_(lane, system, ladder_),
        columns_(lane) {}

  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  /// A is in the lane's memory. With `keep_factors`, those of the last matrix are tried first.
  void assign(const OperatorOf<L, T>& a, bool keep_factors) {
    a_ = a;
    scaled_ = false;
    ladder_.matrix_changed(keep_factors);
  }

  /// Scales a new matrix, which shows whether there is any use in factoring it.
  Status scale() {
    if (!scaled_ && !system_.empty()) {
      [[maybe_unused]] const auto phase = lane_.phase("hone: scale");
      ladder_.matrix_changed(system_.assign(a_, ladder_.has_factors()));
      scaled_ = true;
    }
    return system_.status_at_a_glance();
  }

  /// Factors now, instead of in the next solve.
  void factor(const Options& options) {
    if (scale() == Status::ok && !system_.empty()) {
      ladder_.start(1, options);
    }
  }

  /// B and X may be in any memory. A column with no solution becomes NaN, unless X is B.
  void solve(ConstView<T> callers_b, MatrixView<T> callers_x, bool x_is_b, const Options& options,
             Report& report) {
    reset(report, system_.method(), callers_b.cols());
    const ConstView<T> b = staged_b_.input(lane_, callers_b);
    const MatrixView<T> x = staged_x_.output(lane_, callers_x, options.use_initial_guess || x_is_b);
    report.status = scale();
    const bool is_solvable = report.status == Status::ok && !system_.empty();
    const Index finite_columns = is_solvable ? load(b, x, options) : 0;
    if (finite_columns < b.cols() || !is_solvable) {
      report.non_finite_at = find_bad_input(b, x, report.status, options);
    }
    if (is_solvable && (finite_columns > 0 || b.cols() == 0)) {
      climb(b, x, options, report.attempts);
      judge(options, report);
      store(x, report);
    } else {
      judge_at_a_glance(x, options, report);
    }
    for (Index j = 0; j < x.cols() && !x_is_b; ++j) {
      if (report.columns[j].status > Status::not_converged) {
        fill(lane_, x.col(j), from_parts<T>(not_a_number, not_a_number));
      }
    }
    staged_x_.deliver(lane_, x, callers_x);
  }

  /// For what comes from the factors themselves, once a matrix has been scaled.
  System<L, T>& system() { return system_; }
  Ladder<L, T>& ladder() { return ladder_; }
  /// Of the last solve.
  RightHandSides<L, T>& columns() { return columns_; }

  /// What the present factors are good for on their own, as LAPACK would see them.
  Status status_of_factors() {
    Findings found = findings(ladder_.factored().failure.value_or(Ending::converged));
    found.nonsingular = true;
    found.passed = !ladder_.factored().failure;
    return status_of(found);
  }

 private:
  /// Of the present factors, apart from any column.
  Findings findings(Ending ending) {
    const bool has_failed = ending != Ending::converged && ending != Ending::cancelled;
    return {.method = system_.method(),
            .ending = ending,
            .stable_factors = ladder_.at_top() && !(has_failed && system_.pivots_grew()),
            .full_rank = work_.has_full_rank(),
            .nonsingular = ladder_.condition().has_value()};
  }

  /// Returns how many columns are finite.
  Index load(ConstView<T> b, ConstView<T> guess, const Options& options) {
    system_.select(options);
    columns_.load(system_.embedding(), b,
                  options.use_initial_guess ? std::optional(guess) : std::nullopt,
                  goal_for(options.tolerance));
    Index count = 0;
    for (Index j = 0; j < b.cols(); ++j) {
      count += columns_.is_finite(j) ? 1 : 0;
    }
    return count;
  }

  std::optional<Position> find_bad_input(ConstView<T> b, ConstView<T> x, Status of_a,
                                         const Options& options) {
    if (of_a == Status::non_finite) {
      const bool whole = system_.method() != Method::cholesky;
      return find_non_finite(lane_, 'A', a_,
                             whole ? std::nullopt : std::optional(options.triangle));
    }
    const std::optional<Position> in_b = find_non_finite(lane_, 'B', unscaled(b));
    return in_b || !options.use_initial_guess ? in_b : find_non_finite(lane_, 'X', unscaled(x));
  }

  /// Works on rung after rung, and lists what was tried.
  void climb(ConstView<T> b, ConstView<T> guess, const Options& options,
             std::vector<Attempt>& attempts) {
    ladder_.start(b.cols(), options);
    std::size_t tried = 0;
    do {
      if (tried > 0 && ladder_.rung().kind == FactorKind::rescaled_lu) {
        load(b, guess, options);
      }
      attempts.resize(std::max(attempts.size(), tried + 1));
      Attempt& attempt = attempts[tried++];
      attempt.ending = work_.run(columns_, options, attempt);
    } while (ladder_.climb(attempts[tried - 1].ending, options));
    attempts.resize(tried);
    ladder_.note_steps(b.cols(), attempts.back().steps, options);
  }

  void judge(const Options& options, Report& report) {
    const Attempt& last = report.attempts.back();
    const Findings of_factors = findings(last.ending);
    columns_.find_overflows();
    report.status = status_of(of_factors);
    for (Index j = 0; j < std::ssize(report.columns); ++j) {
      const Column<W>& column = columns_.columns()[j];
      Findings found = of_factors;
      // Sound factors in working precision could not give it even one finite iterate. That of a fit
      // holds more than x.
      const bool overflows = found.stable_factors && found.method != Method::qr &&
                             last.ending == Ending::overflow && !column.errors.finite;
      found.finite = columns_.is_finite(j) && !overflows;
      found.passed = column.passed;
      found.error_estimate = column.estimate;
      found.accurate = is_accurate<T>(column, options);
      const Status status = status_of(found);
      if (status <= Status::not_converged) {
        const double forward = status == Status::ill_conditioned ? not_a_number : column.forward;
        report.columns[j] = {
            column.passed,        column.steps, column.errors.caller, column.errors.equilibrated,
            column.componentwise, forward,      column.estimate};
      }
      report.columns[j].status = status;
    }
    summarise_columns(report, options.accuracy);
    // After a factorization has failed, x is from the one before.
    const auto refined =
        std::find_if(report.attempts.rbegin(), report.attempts.rend(),
                     [](const Attempt& attempt) { return !attempt.history.empty(); });
    describe_factors(report,
                     report.status == Status::not_converged && refined != report.attempts.rend()
                         ? *refined
                         : last);
    report.condition = work_.condition();
    report.check = work_.check();
    report.rank =
        ladder_.factored().rank.value_or(of_factors.nonsingular ? system_.embedding().order : -1);
  }

  /// Each run of columns that have a solution goes at once.
  void store(MatrixView<T> x, const Report& report) {
    for (Index first = 0, end = 0; first < x.cols(); first = ++end) {
      while (end < x.cols() && report.columns[end].status <= Status::not_converged) {
        ++end;
      }
      columns_.store(first, x.col_range(first, end - first));
    }
  }

  /// Either no column has a solution, or the system has no rows or no columns, and zero is exact.
  void judge_at_a_glance(MatrixView<T> x, const Options& options, Report& report) {
    report.attempts.clear();
    report.status = report.non_finite_at ? Status::non_finite : report.status;
    if (report.status > Status::not_converged) {
      std::ranges::fill(report.columns, ColumnReport{.status = report.status});
      return;
    }
    const double exact = options.accuracy == Accuracy::full ? 0 : not_a_number;
    std::ranges::fill(report.columns, ColumnReport{true, 0, 0, 0, exact, exact, 0, report.status});
    summarise_columns(report, options.accuracy);
    report.precision = own_precision<T>;
    report.condition = 1;
    report.rank = 0;
    fill(lane_, x, 0);
  }

  L& lane_;
  System<L, T>& system_;
  OperatorOf<L, T> a_{};
  bool scaled_ = false;
  Ladder<L, T> ladder_;
  RungWork<L, T> work_;
  RightHandSides<L, T> columns_;
  Staging<T, L> staged_b_;
  Staging<T, L> staged_x_;
};

}  // namespace hone::detail
