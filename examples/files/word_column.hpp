// The one column of a table that may hold words, such as the names of classes.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table_layout.hpp"

namespace hone::detail {

/// Some spellings of a missing value are good names for a class too.
inline bool may_be_name(std::string_view text) {
  return text == "None" || text == "-" || text == "." || text == "n.a.";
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

/// Whether the first row's word is its own, as a header's would be, where other words repeat.
inline bool first_row_may_be_header(const FileMatrix& table) {
  constexpr Index least_rows = 10;
  if (!table.words.contains(0) || table.rows < least_rows) {
    return false;
  }
  std::map<std::string_view, Index> counts;
  for (const auto& entry : table.words) {
    ++counts[entry.second];
  }
  return counts.at(table.words.at(0)) == 1 && 2 * std::ssize(counts) < table.rows;
}

/// Among names, only " # " starts a comment, since "class #2" must not lose its end.
inline std::string_view without_remark(std::string_view line) {
  const std::string_view before = line.substr(0, line.find(" # "));
  return std::ranges::count(before, '"') % 2 == 0 ? before : line;
}

/// Whether it has as many cells as a row, and all but one are numbers.
inline bool has_shape_of_row(std::string_view line, const TableLayout& layout) {
  std::vector<Field> fields;
  split(line, layout.delimiter, fields);
  const auto numbers = static_cast<std::size_t>(std::ranges::count_if(fields, is_number));
  return fields.size() == layout.margin + layout.width && numbers > 0 &&
         numbers + 1 >= layout.width;
}

/// The layout in which the first line is a row with one word. A title such as "Run 3" is told from
/// that by the lines after it.
inline std::optional<TableLayout> layout_with_word(std::span<const Line> lines,
                                                   std::string_view header, Mark decimal) {
  constexpr std::size_t lines_to_agree = 5;
  const auto layout = layout_of(without_remark(lines.front().text), header, decimal, 1);
  std::vector<Field> fields;
  for (std::size_t i = 1; layout && i < std::min(lines_to_agree, lines.size()); ++i) {
    split(without_remark(lines[i].text), layout->delimiter, fields);
    // A ragged row further down is reported when it is read, unless it shows these to be titles.
    const bool is_header = std::ranges::none_of(fields, is_number);
    if (is_header || (i == 1 && fields.size() != layout->margin + layout->width)) {
      return std::nullopt;
    }
  }
  return layout;
}

}  // namespace hone::detail
