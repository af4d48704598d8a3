// A frame's columns, and what the network's schema makes of them.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <hone/nn/describe.hpp>
#include <hone/nn/labels.hpp>

#include "arrays.hpp"
#include "bindings.hpp"

namespace hone::python {
namespace {

void add_numbers(nn::Table& table, const std::string& name, const Input& numbers) {
  const auto column = view_of<double>(numbers);
  nn::Cells& cells = table.columns.emplace_back(name);
  for (Index row = 0; row < column.rows(); ++row) {
    cells.append(column(row, 0));
  }
}

void add_texts(nn::Table& table, const std::string& name, const Texts& texts, bool is_categorical) {
  table.columns.emplace_back(name, texts).is_categorical = is_categorical;
}

/// The rest take a table whose one column has a label in every row.
Texts classes(const nn::Table& table) {
  detail::refuse_slips(table, 0, detail::Census(table.columns.at(0)));
  return detail::classes_of(table.columns[0], detail::consecutive(0, table.rows()));
}

std::vector<double> targets(const nn::Table& table, const Texts& names) {
  const std::vector<Index> rows = detail::consecutive(0, table.rows());
  std::vector<double> found = detail::targets_of(table, 0, rows, names);
  if (!names.empty()) {
    detail::require_known_classes(table, 0, rows, found);
  }
  return found;
}

std::vector<Index> labelled(const nn::Table& table, const Texts& names) {
  const nn::Cells& labels = table.columns.at(0);
  return detail::labelled_rows(
      labels, names.empty() ? detail::Census(labels).words > 0 : detail::has_word(names));
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<nn::Table>(module, "Table")
      .def(nb::init<>())
      .def("add_numbers", &add_numbers)
      .def("add_texts", &add_texts)
      .def("labelled", &labelled)
      .def("classes", &classes)
      .def("targets", &targets);
  module.def("has_word", &detail::has_word);
  module.def("standardising", [](const Input& values) {
    const nn::Scaling scaling = detail::standardising(view_of<double>(values));
    return nb::make_tuple(scaling.offsets, scaling.gains);
  });
}

}  // namespace hone::python
