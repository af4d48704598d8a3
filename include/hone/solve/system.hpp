// What the driver and the ladder need of a kind of problem.
#pragma once

#include <algorithm>
#include <concepts>
#include <optional>
#include <span>

#include "hone/factor/factored.hpp"
#include "hone/refine/full_refiner.hpp"
#include "hone/refine/probes.hpp"
#include "hone/solve/cost_model.hpp"

namespace hone::detail {

/// Only factors in working precision are believed about a condition number above this.
template <class T>
inline constexpr double doubtful_condition = 0.01 / roundoff_of<T>;

/// Above this sensitivity, a small residual promises no digit of x.
template <class T>
inline constexpr double hopeless_condition = 1 / (10 * roundoff_of<T>);

/// How much x can magnify a relative change in the data: κ + κ² ‖r‖ / (‖A‖‖x‖). An x that is known
/// to be right is not held to account for being smaller than ‖r‖ / ‖A‖.
template <class T, class W>
double sensitivity(double condition, std::span<Column<W>> solutions) {
  double misfit = 0;
  for (const Column<W>& column : solutions) {
    const bool right = column.errors.estimate <= negligible_error<T>;
    misfit = std::max(misfit, right ? std::min(column.errors.misfit, 1.0) : column.errors.misfit);
  }
  return misfit == 0 ? condition : condition + condition * condition * misfit;
}

/// What corrections from extra-precise residuals are to columns that have passed.
enum class Polishing {
  needless,
  /// The columns are about as good as LAPACK's, which by luck is often ten times better.
  helpful,
  /// The test alone does not make them so.
  required,
};

/// A scaled matrix and its current factors.
template <class S, class L, class W = WideOf<typename S::Scalar>>
concept System = Refinable<S> &&
    requires(S& system, const Options& options, Rung rung, const Probes<L, W>& probes) {
  { S::method } -> std::convertible_to<Method>;
  // Sets the embedding for the options' operation, and returns the goal of a solution.
  { system.select(options) } -> std::same_as<Goal>;
  // Empty if there is no choice of precision.
  { system.workload() } -> std::same_as<std::optional<Workload>>;
  // The last argument says whether a higher rung is the better answer to a breakdown.
  { system.factor(rung, options, true) } -> std::same_as<Factored>;
  system.prepare(Demand{});
  // From probes that have passed, and the largest that lower precisions are believed about.
  { system.condition(probes) } -> std::same_as<double>;
  { system.largest_believed_condition() } -> std::same_as<double>;
  // From `Errors::spread` to the likely error, once the condition number has been estimated.
  { system.error_gain() } -> std::same_as<double>;
  // For this many columns. The second argument says whether the factors are in working precision.
  { system.row_goal(options, true, Index{}) } -> std::same_as<RowGoal>;
};

}  // namespace hone::detail
