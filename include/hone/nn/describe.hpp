// The schema that suits a training table.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "hone/core/float_scope.hpp"
#include "hone/nn/census.hpp"

namespace hone::detail {

/// What the user says of a column.
enum class Wish { none, keep, ignore, label };

/// The most inputs that the values of one column become. The commonest get them.
inline constexpr std::size_t most_categories = 100;

/// In an order that letter case does not change.
inline std::vector<std::string> categories_of(const nn::Cells& cells, std::span<const Index> rows) {
  std::map<std::pair<std::string, std::string>, Index> counts;
  for (const Index row : rows) {
    if (!cells.is_gap(row)) {
      const std::string text = spelling_of(cells, row);
      ++counts[{lower_case(text), text}];
    }
  }
  std::vector<std::pair<Index, std::pair<std::string, std::string>>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [text, count] : counts) {
    ranked.emplace_back(-count, text);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), most_categories));
  std::vector<std::string> names(ranked.size());
  std::ranges::transform(ranked, names.begin(),
                         [](const auto& entry) { return entry.second.second; });
  return names;
}

/// What was decided about a column, and if it is left out, why.
struct Decision {
  nn::Column column;
  std::string_view reason{};
};

/// The kind is judged by all the rows, and the rest by the training rows.
inline Decision decide(const nn::Table& table, Index place, Wish wish,
                       std::span<const Index> rows) {
  const nn::Cells& cells = table.columns[place];
  if (wish >= Wish::ignore) {
    return {{cells.name, wish == Wish::label ? ColumnKind::label : ColumnKind::ignored},
            "as asked"};
  }
  const auto gaps = std::ranges::count_if(rows, [&](Index row) { return cells.is_gap(row); });
  if (gaps == std::ssize(rows)) {
    return {{cells.name, ColumnKind::ignored}, "it is empty"};
  }
  const Census census(cells);
  ColumnKind kind =
      census.words > 0 || cells.is_categorical ? ColumnKind::category : ColumnKind::number;
  kind = census.truths == census.filled() ? ColumnKind::truth : kind;
  if (wish == Wish::none && !cells.is_categorical) {
    refuse_slips(table, place, census);
    if (kind == ColumnKind::category ? census.hardly_repeats() : census.counts_rows()) {
      return {{cells.name, ColumnKind::ignored},
              kind == ColumnKind::number ? "it only counts the rows" : "its text hardly repeats"};
    }
  }
  return {{cells.name, kind,
           kind == ColumnKind::category ? categories_of(cells, rows) : std::vector<std::string>{},
           gaps > 0}};
}

/// The mean of each column, and one over its deviation. NaN is passed over. A column that only
/// rounding keeps from being constant is not magnified.
inline nn::Scaling standardising(ConstView<double> values) {
  constexpr double rounding = 0x1p-48;
  struct Sums {
    double origin = 0;
    double count = 0;
    double values = 0;
    double squares = 0;
  };
  std::vector<Sums> all(static_cast<std::size_t>(values.cols()));
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index k = 0; k < values.cols(); ++k) {
      if (Sums& sums = all[k]; !std::isnan(values(i, k))) {
        // Measured from the first, so that a large mean cancels nothing.
        sums.origin = sums.count++ == 0 ? values(i, k) : sums.origin;
        const double value = values(i, k) - sums.origin;
        sums.values += value;
        sums.squares += value * value;
      }
    }
  }
  nn::Scaling scaling;
  for (const Sums& sums : all) {
    const double variance = sums.squares / sums.count - std::pow(sums.values / sums.count, 2);
    if (!std::isfinite(variance)) {
      throw_misuse("a column's values are too large to be squared");
    }
    scaling.offsets.push_back(sums.origin + sums.values / sums.count);
    scaling.gains.push_back(variance > std::pow(rounding * sums.origin, 2) ? 1 / std::sqrt(variance)
                                                                           : 1);
  }
  return scaling;
}

/// Of the inputs. Numbers are standardised, and the zeros and ones of the others are only centred.
inline nn::Schema schema_for(std::vector<nn::Column> columns, const nn::Table& table,
                             std::span<const Index> rows) {
  const Index width = inputs_of(columns);
  if (width == 0) {
    throw_misuse("no column of the table is left as a feature");
  }
  const RowMajorMatrix inputs = encode(columns, std::vector<double>(width, not_a_number), table,
                                       match_by_place(columns, std::ssize(columns)), rows);
  nn::Schema schema{standardising({inputs.data(), inputs.rows(), width, Layout::row_major})};
  auto gain = schema.inputs.gains.begin();
  bool is_plain = true;
  for (const nn::Column& column : columns) {
    const Index numbers = column.kind == ColumnKind::number ? 1 : 0;
    std::fill(gain + numbers, gain + column.inputs(), 1);
    gain += column.inputs();
    is_plain =
        is_plain && (column.kind == ColumnKind::label || (numbers == 1 && !column.marks_gaps));
  }
  if (!is_plain) {
    schema.columns = std::move(columns);
  } else if (has_names(columns)) {
    std::erase_if(columns, [](const nn::Column& column) { return !column.is_feature(); });
    schema.input_names = names_in(columns);
  }
  return schema;
}

inline std::vector<Index> consecutive(Index first, Index count) {
  std::vector<Index> rows(static_cast<std::size_t>(count));
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

}  // namespace hone::detail

namespace hone::nn {

/// The schema for a training table of features. A column is a number, a truth value, or a category,
/// whose 100 commonest values get an input each. `inputs.gains.size()` is the network's first
/// width.
///
/// A column that only counts the rows, or whose text hardly repeats, is ignored unless it is named
/// in `keep`. Throws std::invalid_argument, naming the cell, for a few words among numbers.
inline Schema describe(const Table& table, const std::vector<std::string>& keep = {}) {
  const std::vector<Index> rows = detail::consecutive(0, table.rows());
  std::vector<detail::Wish> wishes(table.columns.size());
  const detail::Spellings names(detail::names_in(table.columns));
  for (const std::string& name : keep) {
    const std::optional<Index> place = names.find(name);
    if (!place) {
      detail::throw_misuse("the table has no one column named ", detail::excerpt(name));
    }
    wishes[*place] = detail::Wish::keep;
  }
  return detail::in_default_environment([&] {
    std::vector<Column> columns;
    columns.reserve(wishes.size());
    for (Index place = 0; place < std::ssize(wishes); ++place) {
      columns.push_back(detail::decide(table, place, wishes[place], rows).column);
    }
    return detail::schema_for(std::move(columns), table, rows);
  });
}

}  // namespace hone::nn
