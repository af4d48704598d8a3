// The column of a table that is to be predicted.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "hone/nn/census.hpp"
#include "hone/nn/encode.hpp"

namespace hone::detail {

/// In a column of words, a spelling such as "None" is a class like any other.
inline std::vector<Index> labelled_rows(const nn::Cells& labels, bool are_words) {
  std::vector<Index> rows;
  for (Index row = 0; row < labels.size(); ++row) {
    if (!labels.is_gap(row) || (are_words && labels.kind(row) == nn::Cells::Kind::gap_or_name)) {
      rows.push_back(row);
    }
  }
  return rows;
}

/// As they are spelled, but that programs write a whole number as 1.0 or 1e+00. Numbers come in
/// their order, and words in that of their bytes.
inline std::vector<std::string> classes_of(const nn::Cells& labels, std::span<const Index> rows) {
  const bool are_numbers = Census(labels).words == 0;
  const bool are_whole = are_numbers && Census(labels).are_whole;
  std::map<std::pair<double, std::string>, bool> ordered;
  for (const Index row : rows) {
    const std::string text = spelling_of(labels, row);
    const bool is_respelt = are_whole && text.find_first_of(".,eE") != std::string::npos;
    ordered[{are_numbers ? labels.number(row) : 0,
             is_respelt ? spelling_of(labels.number(row)) : text}] = true;
  }
  std::vector<std::string> names;
  names.reserve(ordered.size());
  for (const auto& entry : ordered) {
    names.push_back(entry.first.second);
  }
  return names;
}

/// For these rows, the number of each one's class, or −1 if there is none such. Without classes, it
/// is the quantity itself.
inline std::vector<double> targets_of(const nn::Table& table, Index place,
                                      std::span<const Index> rows,
                                      const std::vector<std::string>& classes) {
  const Spellings known(classes);
  std::vector<double> targets;
  targets.reserve(rows.size());
  for (const Index row : rows) {
    targets.push_back(
        classes.empty()
            ? number_in(table, place, row, ColumnKind::number)
            : static_cast<double>(known.find(spelling_of(table.columns[place], row)).value_or(-1)));
  }
  return targets;
}

inline void require_known_classes(const nn::Table& table, Index place, std::span<const Index> rows,
                                  const std::vector<double>& targets) {
  if (const auto unknown = std::ranges::find(targets, -1); unknown != targets.end()) {
    refuse_cell(table, place, rows[unknown - targets.begin()],
                "is a label that the training set lacks");
  }
}

inline bool has_word(const std::vector<std::string>& classes) {
  double number = 0;
  return std::ranges::any_of(
      classes, [&](const std::string& name) { return read_decimal(name, number) != std::errc{}; });
}

}  // namespace hone::detail
