// The one column of a table that may hold words, such as the names of classes.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>

#include "table_layout.hpp"

namespace hone::detail {

/// Some spellings of a missing value are good names for a class too.
inline bool may_be_name(std::string_view text) {
  return text == "None" || text == "-";
}

/// Whether a cell is a name, and neither a real number nor a missing value.
inline bool is_name(const Field& field, const Cell& cell) {
  const bool is_number = cell.error != std::errc::invalid_argument && !cell.is_complex;
  const bool is_missing = field.text.empty() || (is_missing_value(field.text) && !field.quoted &&
                                                 !may_be_name(field.text));
  return !is_number && !is_missing;
}

/// Whether a few words among numbers are more likely to be slips: no true name among them repeats.
inline bool words_look_like_slips(const FileMatrix& table) {
  std::set<std::string_view> seen;
  for (const auto& [row, word] : table.words) {
    if (!may_be_name(word) && !seen.insert(word).second) {
      return false;
    }
  }
  return !table.words.empty() && std::ssize(table.words) < table.rows &&
         (seen.empty() || 2 * std::ssize(table.words) <= table.rows);
}

/// Whether the first row is 0, 1, 2, ... around a word of its own, as in a header by pandas.
inline bool first_row_may_be_header(const FileMatrix& table) {
  if (!table.words.contains(0) || table.rows < 2) {
    return false;
  }
  double expected = 0;
  for (Index j = 0; j < table.cols; ++j) {
    if (j != table.word_column && table.at(0, j).real() != expected++) {
      return false;
    }
  }
  const auto is_same = [&](const auto& entry) { return entry.second == table.words.at(0); };
  return std::ranges::count_if(table.words, is_same) == 1;
}

}  // namespace hone::detail
