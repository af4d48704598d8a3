// A report as the fields of Python's dataclasses.
#pragma once

#include <nanobind/stl/vector.h>

#include <hone/hone.hpp>
#include <sstream>

#include "keywords.hpp"

namespace hone::python {

inline nb::tuple fields_of(const ColumnReport& column) {
  return nb::make_tuple(column.passed, column.steps, column.backward_error,
                        column.equilibrated_error, column.componentwise_error, column.forward_error,
                        column.error_estimate, to_string(column.status));
}

inline nb::tuple fields_of(const Attempt& attempt) {
  return nb::make_tuple(
      to_string(attempt.method), to_string(attempt.precision), attempt.kernel.name,
      attempt.kernel.native, attempt.flop_share, attempt.fp64_share, attempt.steps, attempt.history,
      to_string(attempt.ending), attempt.stale, attempt.shift, attempt.sparse_elements);
}

template <class Part>
nb::list fields_of(const std::vector<Part>& parts) {
  nb::list all;
  for (const Part& part : parts) {
    all.append(fields_of(part));
  }
  return all;
}

inline nb::tuple fields_of(const Report& report) {
  const std::optional<Position>& at = report.non_finite_at;
  std::ostringstream text;
  text << report;
  return nb::make_tuple(to_string(report.status), to_string(report.method),
                        to_string(report.precision), report.steps, report.backward_error,
                        report.componentwise_error, report.forward_error, report.error_estimate,
                        report.condition, report.rank, report.shift,
                        report.check == Check::sampled ? "sampled" : "every_column",
                        at ? nb::object(nb::make_tuple(at->matrix, at->row, at->col)) : nb::none(),
                        report.sparse_elements, text.str());
}

inline void bind_report(nb::module_& module) {
  nb::class_<Report>(module, "Outcome")
      .def_prop_ro("status", [](const Report& report) { return to_string(report.status); })
      .def_prop_ro("bad_input",
                   [](const Report& report) { return report.non_finite_at.has_value(); })
      .def_ro("condition", &Report::condition)
      .def_ro("rank", &Report::rank)
      .def_prop_ro("method", [](const Report& report) { return to_string(report.method); })
      .def_ro("steps", &Report::steps)
      .def("join_parts", &detail::join_parts)
      .def("fields", [](const Report& report) { return fields_of(report); })
      .def("columns", [](const Report& report) { return fields_of(report.columns); })
      .def("attempts", [](const Report& report) { return fields_of(report.attempts); });
}

}  // namespace hone::python
