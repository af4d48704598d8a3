// From the state of the columns to the figures of a report.
#pragma once

#include <algorithm>

#include "hone/core/elementwise.hpp"
#include "hone/core/options.hpp"
#include "hone/core/report.hpp"

namespace hone::detail {

/// Keeps the report's storage, and leaves its attempts to be overwritten.
inline void reset(Report& report, Method method, Index columns) {
  report = Report{.method = method,
                  .columns = std::move(report.columns),
                  .attempts = std::move(report.attempts)};
  report.columns.assign(static_cast<std::size_t>(columns), {});
}

/// The report takes the worst of its columns' figures, and of their statuses and its own.
inline void summarise_columns(Report& report, Accuracy accuracy) {
  report.backward_error = 0;
  report.error_estimate = 0;
  report.componentwise_error = accuracy == Accuracy::full ? 0 : not_a_number;
  report.forward_error = report.componentwise_error;
  for (const ColumnReport& column : report.columns) {
    report.status = std::max(report.status, column.status);
    report.backward_error = max_or_nan(report.backward_error, column.backward_error);
    report.error_estimate = max_or_nan(report.error_estimate, column.error_estimate);
    report.componentwise_error = max_or_nan(report.componentwise_error, column.componentwise_error);
    report.forward_error = max_or_nan(report.forward_error, column.forward_error);
  }
}

inline void describe_factors(Report& report, const Attempt& attempt) {
  report.method = attempt.method;
  report.precision = attempt.precision;
  report.steps = attempt.steps;
  report.shift = attempt.shift;
  report.sparse_elements = attempt.sparse_elements;
}

}  // namespace hone::detail
