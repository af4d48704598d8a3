// From the state of the columns to the figures of a report.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "hone/core/backend.hpp"
#include "hone/core/options.hpp"
#include "hone/refine/column.hpp"

namespace hone::detail {

/// Keeps the report's storage, and leaves its attempts to be overwritten.
inline void reset(Report& report, Method method, Index columns) {
  report = Report{.method = method,
                  .columns = std::move(report.columns),
                  .attempts = std::move(report.attempts)};
  report.columns.assign(static_cast<std::size_t>(columns), {});
}

/// For a system with no rows or no columns, where zero is exact.
template <class T>
void describe_empty_system(Report& report, Accuracy accuracy) {
  const double full_error = accuracy == Accuracy::full ? 0 : not_a_number;
  report.status = Status::ok;
  report.precision = own_precision<T>;
  report.backward_error = 0;
  report.componentwise_error = full_error;
  report.forward_error = full_error;
  report.error_estimate = 0;
  report.condition = 1;
  report.rank = 0;
  report.attempts.clear();
  std::ranges::fill(report.columns, ColumnReport{true, 0, 0, 0, full_error, full_error, 0});
}

/// What a zero pivot in working precision means.
constexpr Status breakdown_status(Method method) {
  if (method == Method::qr) {
    return Status::rank_deficient;
  }
  return method == Method::cholesky ? Status::not_positive_definite : Status::singular;
}

/// Of factors in working precision.
constexpr Status status_of_factors(Method method, std::optional<Ending> failure) {
  if (!failure) {
    return Status::ok;
  }
  return failure == Ending::zero_pivot ? breakdown_status(method) : Status::not_converged;
}

inline void describe_factors(Report& report, const Attempt& attempt) {
  report.method = attempt.method;
  report.precision = attempt.precision;
  report.steps = attempt.steps;
  report.shift = attempt.shift;
}

/// The worst column speaks for all, since after a failure it may come from an earlier rung.
template <class W>
void describe_solutions(Report& report, std::span<Column<W>> solutions) {
  report.backward_error = 0;
  report.error_estimate = 0;
  double worst = 0;
  for (std::size_t j = 0; j < solutions.size(); ++j) {
    const Column<W>& column = solutions[j];
    report.columns[j] = {column.passed(), column.steps, column.errors.caller,
                         column.errors.equilibrated};
    report.columns[j].error_estimate = column.errors.estimate;
    report.error_estimate = max_or_nan(report.error_estimate, column.errors.estimate);
    report.backward_error = std::max(report.backward_error, column.errors.caller);
    if (column.attempt > 0 && column.errors.worse() > worst) {
      worst = column.errors.worse();
      describe_factors(report, report.attempts[column.attempt - 1]);
    }
  }
}

/// A forward error rests on the condition estimate, and is only as trustworthy as that.
template <class W>
void describe_full_accuracy(Report& report, std::span<Column<W>> solutions, bool trusted) {
  report.componentwise_error = 0;
  report.forward_error = 0;
  for (std::size_t j = 0; j < solutions.size(); ++j) {
    ColumnReport& column = report.columns[j];
    column.componentwise_error = solutions[j].errors.componentwise;
    column.forward_error = trusted ? solutions[j].errors.forward : not_a_number;
    report.componentwise_error = max_or_nan(report.componentwise_error, column.componentwise_error);
    report.forward_error = max_or_nan(report.forward_error, column.forward_error);
  }
}

}  // namespace hone::detail
