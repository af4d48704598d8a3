// How a table is laid out, from its first lines.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "decimal_mark.hpp"
#include "fields.hpp"

namespace hone::detail {

struct TableLayout {
  char delimiter = blanks;
  /// The fields before a row's numbers. They are empty, unless they are labels.
  std::size_t margin = 0;
  bool labelled = false;
  std::size_t width = 0;
};

inline bool is_number(const Field& field) {
  return parse_cell(field.text).error != std::errc::invalid_argument;
}

/// Whether it was meant to be a number, even if it is not one.
inline bool is_data(const Field& field) {
  const std::size_t first = field.text.find_first_not_of("+-.,($");
  return is_number(field) || is_missing_value(field.text) ||
         (first != std::string_view::npos && is_digit(field.text[first]));
}

/// 0, 1, 2, ..., which is how pandas names columns.
inline bool counts_from_zero(std::span<const Field> fields) {
  std::size_t expected = 0;
  return std::ranges::all_of(
      fields, [&](const Field& field) { return field.text == std::to_string(expected++); });
}

/// Whether the header has no name for the first column, as pandas and R write row labels.
inline bool announces_labels(std::span<const Field> header, std::span<const Field> row) {
  if (header.empty() || row.size() < 2 || row[0].text.empty()) {
    return false;
  }
  return (header.size() == row.size() && header[0].text.empty()) ||
         (header.size() + 1 == row.size() && header[0].quoted && row[0].quoted && !row[1].quoted);
}

/// The layout in which this line is a row of numbers, if there is one.
inline std::optional<TableLayout> layout_of(std::string_view line, std::string_view line_above,
                                            Mark decimal) {
  std::vector<Field> row;
  std::vector<Field> header;
  for (const char delimiter : {';', '\t', ',', blanks}) {
    const bool is_mark =
        delimiter == ',' && decimal == Mark::comma && line.find('"') == std::string_view::npos;
    if (is_mark || (delimiter != blanks && line.find(delimiter) == std::string_view::npos)) {
      continue;
    }
    split(line, delimiter, row);
    split(line_above, delimiter, header);
    const bool labelled = announces_labels(header, row);
    const auto first = labelled ? row.begin() + 1
                                : std::ranges::find_if(
                                      row, [](const Field& field) { return !field.text.empty(); });
    const std::span<const Field> numbers(first, row.end());
    const std::size_t margin = row.size() - numbers.size();
    if (numbers.empty() || (margin == 1 && !labelled && counts_from_zero(numbers))) {
      return std::nullopt;
    }
    // An empty field is a missing value, and no reason to try another delimiter.
    const auto is_word = [](const Field& field) {
      return !field.text.empty() && !is_number(field);
    };
    if (std::ranges::none_of(numbers, is_word)) {
      return TableLayout{delimiter, margin, labelled, numbers.size()};
    }
  }
  return std::nullopt;
}

/// Whether a line above the first row is a title or a header, and not a row with a mistake in it.
inline bool is_heading(std::string_view line, const TableLayout& layout) {
  std::vector<Field> fields;
  split(line, layout.delimiter, fields);
  if (layout.labelled && !fields.empty() && fields[0].text.empty()) {
    return true;
  }
  std::erase_if(fields, [](const Field& field) { return field.text.empty(); });
  // A row of units has a dash for a column with none.
  const auto is_dash = [](const Field& field) { return field.text == "-"; };
  const auto is_unit = [&](const Field& field) { return is_dash(field) || !is_data(field); };
  if (fields.empty() ||
      (!std::ranges::all_of(fields, is_dash) && std::ranges::all_of(fields, is_unit))) {
    return true;
  }
  // A title may have numbers in it, as long as it has words too and is not shaped like a row.
  const auto is_letter = [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; };
  constexpr std::ptrdiff_t least_letters = 3;
  const bool wordy = !is_number(fields[0]) && !is_missing_value(fields[0].text) &&
                     std::ranges::count_if(line, is_letter) >= least_letters;
  const bool has_text = !is_data(fields[0]) || fields.size() == 1 || layout.delimiter == blanks;
  const bool could_be_labelled_row =
      layout.width > 1 && std::ranges::count_if(fields, is_number) == std::ssize(fields) - 1 &&
      fields.size() > layout.width;
  return wordy && has_text && !could_be_labelled_row &&
         (fields.size() != layout.width ||
          std::ranges::count_if(fields, is_data) + 1 < std::ssize(fields));
}

}  // namespace hone::detail
