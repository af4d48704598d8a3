// Which systems the CPU's kernel for small ones may try before the solver, and on what terms.
#pragma once

#include <algorithm>
#include <array>

#include "hone/cpu/small_job.hpp"
#include "hone/refine/extended_refiner.hpp"
#include "hone/solver/describe.hpp"
#include "hone/system/system.hpp"

namespace hone::detail {

template <class L, class T, Method M>
concept SolvesSmall = M != Method::qr&& requires(L& lane, const SmallJob<T>& job) {
  lane.solve_small(job);
};

/// The kernel has one way of working, so the options must leave every choice to the library.
template <Lane L>
bool suits_small_kernel(const L& lane, Index n, Index columns, const Options& options) {
  return n > 0 && n <= most_small_order && columns > 0 && columns <= most_small_columns &&
         !lane.model() && options.precision == Precision::automatic &&
         options.accuracy == Accuracy::backward && options.max_steps > 0 &&
         options.refinement == Refinement::automatic && !options.use_initial_guess &&
         !options.progress;
}

/// The solver's own first pair, so that both find the same condition number.
inline ConstView<double> small_probes() {
  static const auto values = [] {
    std::array<double, most_small_order * probe_count> drawn{};
    const FillNormal<double> draw{{drawn.data(), most_small_order, probe_count},
                                  random_stream(0, 0)};
    for (Index k = 0; k < std::ssize(drawn); ++k) {
      draw(k / probe_count, k % probe_count);
    }
    return drawn;
  }();
  return {values.data(), most_small_order, probe_count};
}

template <Method M, class T>
SmallJob<T> small_job(BatchView<const T> a, BatchView<const T> b, BatchView<T> x,
                      const Options& options, Status* statuses) {
  constexpr bool definite = M == Method::cholesky;
  const bool transposed =
      definite ? options.triangle == Triangle::upper : options.operation != Operation::none;
  return {.a = transposed ? a.transpose() : a,
          .b = b,
          .x = x,
          .conjugated = definite ? transposed != (options.operation == Operation::transpose)
                                 : options.operation == Operation::adjoint,
          .definite = definite,
          .probes = small_probes(),
          .limits = {backward_error_aim<T>,
                     options.tolerance > 0 ? goal_for(options.tolerance).normwise : 1,
                     negligible_error<T>, probe_limit(probe_count), 1 / roundoff_of<T>},
          .statuses = statuses};
}

template <class T>
void describe_small_system(Report& report, Index n, double condition, const SmallErrors* errors) {
  report.attempts.assign(1, {.precision = Precision::fp64,
                             .kernel = {"small systems fp64", true},
                             .flop_share = 1,
                             .steps = 1,
                             .method = report.method,
                             .fp64_share = 1});
  std::vector<double>& history = report.attempts.back().history;
  history.assign(2, 0);
  describe_factors(report, report.attempts.back());
  for (ColumnReport& column : report.columns) {
    const SmallErrors& found = *errors++;
    column = {true, 1, found.caller, found.equilibrated};
    column.error_estimate = std::max(found.estimate, roundoff_of<T>);
    column.status = Status::ok;
    history[0] = std::max(history[0], found.unrefined);
    history[1] = std::max({history[1], found.caller, found.equilibrated});
  }
  report.condition = condition;
  report.rank = n;
  report.status = Status::ok;
  summarise_columns(report, Accuracy::backward);
}

/// Returns whether it has solved a valid call. If not, nothing is changed.
template <Method M, Lane L, class T>
bool solve_if_small(L& lane, ConstView<T> a, ConstView<T> b, MatrixView<T> x,
                    const Options& options, Report& report) {
  // One system fills no vector, so the solver's kernels overtake it as columns are added.
  constexpr Index most_elements_of_b = 256;
  if (b.rows() * b.cols() > most_elements_of_b ||
      !suits_small_kernel(lane, a.rows(), b.cols(), options)) {
    return false;
  }
  Status status = Status::not_converged;
  double condition = 0;
  std::array<SmallErrors, most_small_columns> errors;
  SmallJob<T> job = small_job<M, T>({a, 1, 0}, {b, 1, 0}, {x, 1, 0}, options, &status);
  job.condition = &condition;
  job.errors = errors.data();
  lane.solve_small(job);
  if (status == Status::ok) {
    reset(report, M, b.cols());
    describe_small_system<T>(report, a.rows(), condition, errors.data());
  }
  return status == Status::ok;
}

}  // namespace hone::detail
