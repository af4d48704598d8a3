// A table as a network's inputs. Every language's tables pass through here.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "hone/nn/schema.hpp"
#include "hone/nn/spellings.hpp"

namespace hone::detail {

using ColumnKind = nn::Column::Kind;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Named>
std::vector<std::string> names_in(const std::vector<Named>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Named::name);
  return names;
}

template <class Named>
bool has_names(const std::vector<Named>& columns) {
  return std::ranges::any_of(columns, [](const Named& column) { return !column.name.empty(); });
}

/// A schema for plain numbers lists none, and a model's notes then say where the labels were.
inline std::vector<nn::Column> columns_of(const nn::Schema& schema, Index inputs,
                                          const std::map<std::string, std::string>& notes) {
  if (!schema.columns.empty()) {
    return schema.columns;
  }
  std::vector<nn::Column> columns(static_cast<std::size_t>(inputs));
  for (std::size_t j = 0; j < schema.input_names.size(); ++j) {
    columns[j].name = schema.input_names[j];
  }
  Index place = 0;
  if (notes.contains("label_column") &&
      read_decimal(notes.at("label_column"), place) == std::errc{} && place >= 1 &&
      place <= inputs + 1) {
    columns.insert(columns.begin() + place - 1,
                   {notes.contains("label_name") ? notes.at("label_name") : "", ColumnKind::label});
  }
  return columns;
}

/// For each of a model's columns, its place in a table.
using Places = std::vector<std::optional<Index>>;

/// Those that are `wanted` take the table's columns in turn.
template <class Wanted>
Places places_in_turn(const std::vector<nn::Column>& columns, const Wanted& wanted) {
  Places places;
  Index next = 0;
  for (const nn::Column& column : columns) {
    places.push_back(wanted(column) ? std::optional(next++) : std::nullopt);
  }
  return places;
}

/// The table has the training table's columns, with or without its labels, or only the features.
inline Places match_by_place(const std::vector<nn::Column>& columns, Index width) {
  const auto is_no_label = [](const nn::Column& column) {
    return column.kind != ColumnKind::label;
  };
  const Index features = std::ranges::count_if(columns, &nn::Column::is_feature);
  const Index unlabelled = std::ranges::count_if(columns, is_no_label);
  if (width == std::ssize(columns)) {
    return places_in_turn(columns, [](const nn::Column&) { return true; });
  }
  if (width == features) {
    return places_in_turn(columns, [](const nn::Column& column) { return column.is_feature(); });
  }
  // With one ignored column, it could as well lack that one, and have its labels.
  if (width != unlabelled || unlabelled == features + 1) {
    throw_misuse("the table has ", width, " columns, but the model takes ", features,
                 " features, from a table that had ", columns.size(),
                 ". Give it those features alone, or all the columns");
  }
  return places_in_turn(columns, is_no_label);
}

inline Places match_by_name(const std::vector<nn::Column>& columns, const nn::Table& table) {
  const Spellings own(names_in(columns));
  const Spellings given(names_in(table.columns));
  Places places;
  std::vector<bool> taken(table.columns.size());
  for (Index j = 0; j < std::ssize(columns); ++j) {
    const std::string& name = columns[j].name;
    const std::optional<Index> place =
        name.empty() || !own.find(name) ? std::nullopt : given.find(name);
    places.push_back(place && !taken[*place] ? place : std::nullopt);
    if (places.back()) {
      taken[*place] = true;
    } else if (columns[j].is_feature() && (name.empty() || !own.find(name))) {
      throw_misuse("the model's column ", j + 1, " has no name of its own, so the table must have ",
                   "the header that it was trained on");
    } else if (columns[j].is_feature()) {
      throw_misuse("the table has ", given.has(name) ? "two columns" : "no column", " named ",
                   excerpt(name), ", which the model takes");
    }
  }
  return places;
}

/// By name wherever both have names. A header that is the model's own may repeat or lack some.
inline Places match(const std::vector<nn::Column>& columns, const nn::Table& table) {
  if (!has_names(columns) || !has_names(table.columns)) {
    return match_by_place(columns, std::ssize(table.columns));
  }
  for (const bool with_labels : {true, false}) {
    const auto is_there = [&](const nn::Column& column) {
      return with_labels || column.kind != ColumnKind::label;
    };
    std::vector<nn::Column> there;
    std::ranges::copy_if(columns, std::back_inserter(there), is_there);
    if (names_in(there) == names_in(table.columns)) {
      return places_in_turn(columns, is_there);
    }
  }
  return match_by_name(columns, table);
}

inline std::optional<bool> truth_of(std::string_view text) {
  const std::string word = lower_case(text);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

/// Of a cell that is no gap. A truth value is a number too.
inline double number_in(const nn::Table& table, Index place, Index row, ColumnKind kind) {
  const nn::Cells& cells = table.columns[place];
  const double number = cells.number(row);
  if (cells.kind(row) == nn::Cells::Kind::word) {
    if (const std::optional<bool> truth = truth_of(cells.text(row))) {
      return *truth ? 1 : 0;
    }
  }
  if (kind == ColumnKind::truth ? number != 0 && number != 1 : !std::isfinite(number)) {
    refuse_cell(table, place, row,
                kind == ColumnKind::truth ? "is neither true nor false" : "is not a finite number");
  }
  return number;
}

/// Writes one column's inputs, from `first` on. A number's gap becomes `mean`, if there is one.
inline void encode_column(const nn::Column& column, const nn::Table& table, Index place,
                          std::span<const Index> rows, std::optional<double> mean, Index first,
                          RowMajorMatrix& inputs) {
  const nn::Cells& cells = table.columns[place];
  const Spellings categories(column.categories);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    const bool is_gap = cells.is_gap(rows[i]);
    if (column.marks_gaps) {
      inputs(i, first + column.inputs() - 1) = is_gap ? 1 : 0;
    }
    if (column.kind != ColumnKind::category) {
      if (is_gap && !mean) {
        refuse_cell(table, place, rows[i], "is missing, and the model knows no mean to put there");
      }
      inputs(i, first) = is_gap ? mean.value_or(0) : number_in(table, place, rows[i], column.kind);
    } else if (const auto found =
                   is_gap ? std::nullopt : categories.find(spelling_of(cells, rows[i]))) {
      inputs(i, first + *found) = 1;
    }
  }
}

inline Index inputs_of(const std::vector<nn::Column>& columns) {
  Index count = 0;
  for (const nn::Column& column : columns) {
    count += column.inputs();
  }
  return count;
}

/// The inputs for some rows, before any scaling. `means` has one for each input, or none.
inline RowMajorMatrix encode(const std::vector<nn::Column>& columns,
                             const std::vector<double>& means, const nn::Table& table,
                             const Places& places, std::span<const Index> rows) {
  RowMajorMatrix inputs = RowMajorMatrix::Zero(std::ssize(rows), inputs_of(columns));
  Index first = 0;
  for (std::size_t j = 0; j < columns.size(); first += columns[j++].inputs()) {
    if (columns[j].inputs() > 0) {
      encode_column(columns[j], table, places[j].value_or(0), rows,
                    means.empty() ? std::nullopt : std::optional(means[first]), first, inputs);
    }
  }
  return inputs;
}

}  // namespace hone::detail
