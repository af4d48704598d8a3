// A solve from end to end, for every method and back end: validate, scale, factor, refine, judge.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "hone/solve/describe.hpp"
#include "hone/solve/engine.hpp"
#include "hone/solve/rung_refiner.hpp"
#include "hone/solve/weighted_fit.hpp"

namespace hone::detail {

/// Calls solve(columns of B, those of X, their report). One machine takes them all at once.
template <Lane L, class T, class Solve>
void for_each_block(L& /*lane*/, Input<T> b, MatrixView<T> x, Report& report, const Solve& solve) {
  solve(b, x, report);
}

/// Its matrices are views of the lane's memory, or block-cyclic. It keeps the scales and the
/// factors from one call to the next.
template <Lane L, System<L> S>
class Driver {
 public:
  using T = typename S::Scalar;

  explicit Driver(L& lane, const auto&... for_system)
      : lane_(lane),
        system_(lane, for_system...),
        ladder_(lane, system_),
        refiner_(lane, system_, ladder_),
        columns_(lane) {}

  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  /// Returns whether X has been written. Where there is no solution it becomes NaN, unless that
  /// would destroy B.
  template <class A, class B, class X>
  bool solve(const A& a, const B& b, const X& x, bool x_is_b, const Options& options,
             Report& report) {
    validate(options);
    require_shapes(a, options.operation, b, x);
    reset(report, S::method, b.cols());

    const Status at_a_glance = scale(a);
    report.non_finite_at = find_bad_input(a, b, x, at_a_glance, options);
    if (report.non_finite_at || at_a_glance != Status::ok) {
      report.attempts.clear();
      report.status = report.non_finite_at ? Status::non_finite : at_a_glance;
    } else if (is_empty(a)) {
      fill(lane_, x, 0);
      describe_empty_system<T>(report, options.accuracy);
    } else {
      ladder_.start(b.cols(), options);
      for_each_block(lane_, b, x, report, [&](ConstView<T> rhs, MatrixView<T> out, Report& part) {
        load(rhs, out, options);
        const double condition = refine(options, part.attempts);
        part.status = judge(out, condition, options, part);
      });
    }

    const bool no_solution = report.status > Status::not_converged;
    if (no_solution && !x_is_b) {
      fill(lane_, x, from_parts<T>(not_a_number, not_a_number));
    }
    return !no_solution || !x_is_b;
  }

  /// Factors now, instead of in the next solve.
  template <class A>
  void factor(const A& a, const Options& options) {
    if (!is_empty(a) && scale(a) == Status::ok) {
      ladder_.start(1, options);
    }
  }

  /// Scales a new matrix, which shows whether there is any use in factoring it.
  Status scale([[maybe_unused]] const auto& a) {
    if constexpr (S::method != Method::custom) {
      if (!scaled_ && !is_empty(a)) {
        [[maybe_unused]] const auto phase = lane_.phase("hone: scale");
        ladder_.matrix_changed(system_.assign(unscaled(a), ladder_.has_factors()));
        scaled_ = true;
      }
      return scaled_ ? system_.status_at_a_glance() : Status::ok;
    }
    return Status::ok;
  }

  /// For what comes from the factors themselves, once a matrix has been scaled.
  S& system() { return system_; }
  Ladder<L, S>& ladder() { return ladder_; }

  /// Of the last solve, in scaled variables.
  auto solutions() { return columns_.solutions(); }

  /// The next call has another matrix. With `keep_factors`, the present ones are tried first.
  void matrix_changed(bool keep_factors) {
    scaled_ = false;
    ladder_.matrix_changed(keep_factors);
  }

 private:
  static bool is_empty(const auto& a) { return a.rows() == 0 || a.cols() == 0; }

  std::optional<Position> find_bad_input([[maybe_unused]] const auto& a, const auto& b,
                                         const auto& x, [[maybe_unused]] Status of_a,
                                         const Options& options) {
    if constexpr (S::method != Method::custom) {
      if (of_a == Status::non_finite) {
        const bool whole = S::method != Method::cholesky;
        return find_non_finite(lane_, 'A', a,
                               whole ? std::nullopt : std::optional(options.triangle));
      }
    }
    const std::optional<Position> in_b = find_non_finite(lane_, 'B', b);
    return in_b || !options.use_initial_guess ? in_b : find_non_finite(lane_, 'X', x);
  }

  void load(ConstView<T> b, ConstView<T> guess, const Options& options) {
    const Goal goal = system_.select(options);
    columns_.load(system_.embedding(), b, goal);
    if (options.use_initial_guess) {
      columns_.load_guess(guess);
    }
  }

  /// Refines on rung after rung, and lists what was tried. Returns the condition number, or NaN.
  double refine(const Options& options, std::vector<Attempt>& attempts) {
    std::size_t tried = 0;
    Ending ending{};
    do {
      ++tried;
      attempts.resize(std::max(attempts.size(), tried));
      ending = refiner_.refine(columns_, options, std::span(attempts).first(tried));
      attempts[tried - 1].ending = ending;
    } while (ending != Ending::converged && ending != Ending::cancelled && ladder_.climb(options));
    attempts.resize(tried);

    const double condition = ladder_.findings().condition.value_or(not_a_number);
    if constexpr (S::method == Method::qr) {
      if (!is_done_with_weights(system_, condition, columns_.solutions(), options, ending)) {
        WeightedFit<L, S> fit(lane_, system_);
        return fit.solve(columns_.solutions(), options, attempts).value_or(condition);
      }
    }
    return condition;
  }

  /// Decides the status, and writes X unless that says that there is none.
  Status judge(MatrixView<T> x, double condition, const Options& options, Report& report) {
    const auto solutions = columns_.solutions();
    const Attempt& last = report.attempts.back();
    describe_factors(report, last);
    if (ladder_.at_top() && last.ending == Ending::zero_pivot) {
      return after_breakdown(x, report);
    }
    // Sound factors in working precision could not give some column even one finite iterate.
    const bool overflows =
        ladder_.at_top() && last.ending == Ending::overflow && !last.history.empty() &&
        std::ranges::any_of(solutions, [](const auto& column) { return !column.errors.finite; });
    if (overflows || !columns_.store(x)) {
      return Status::non_finite;
    }
    if constexpr (S::method == Method::qr) {
      system_.allow_for_rounded_data(solutions);
    }
    describe_solutions(report, solutions);
    report.condition = condition;
    report.check = refiner_.check();
    if (options.accuracy == Accuracy::full) {
      describe_full_accuracy(report, solutions, condition <= hopeless_condition<T>);
    }
    if (last.ending != Ending::converged) {
      return Status::not_converged;
    }
    if (S::method == Method::qr || condition <= hopeless_condition<T>) {
      report.rank = system_.embedding().residual_rows;
    }
    const bool has_digits = sensitivity<T>(condition, solutions) <= hopeless_condition<T>;
    return has_digits ? Status::ok : Status::ill_conditioned;
  }

  /// In working precision. Only least squares still has a solution to store.
  Status after_breakdown([[maybe_unused]] MatrixView<T> x, [[maybe_unused]] Report& report) {
    if constexpr (S::method == Method::qr) {
      for (const auto& column : columns_.solutions()) {
        system_.solve_truncated(column);
      }
      report.rank = system_.deficient_rank().value_or(-1);
      return columns_.store(x) ? Status::rank_deficient : Status::non_finite;
    } else {
      return breakdown_status(S::method);
    }
  }

  L& lane_;
  S system_;
  bool scaled_ = false;
  Ladder<L, S> ladder_;
  RungRefiner<L, S> refiner_;
  RightHandSides<L, T> columns_;
};

}  // namespace hone::detail
