// A line of text as fields.
#pragma once

#include <csv.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "text_lines.hpp"

namespace hone::detail {

/// The delimiter that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

struct Field {
  /// Without its quotes, and the blanks around it.
  std::string text;
  bool quoted = false;
};

/// A field whose quote is never closed keeps it.
inline void split_all(std::string_view text, char delimiter, std::vector<Field>& fields) {
  struct Reader : csv_parser {
    std::vector<Field>& fields;
  } reader{{}, fields};
  const auto take = [](void* data, std::size_t size, void* context) {
    auto& self = *static_cast<Reader*>(context);
    std::string_view field = trimmed({static_cast<const char*>(data), size});
    const bool in_single =
        field.size() > 1 && field.starts_with('\'') && field.ends_with('\'') && self.quoted == 0;
    field = in_single ? trimmed(field.substr(1, field.size() - 2)) : field;
    if (!field.empty() || self.quoted != 0 || self.delim_char != blanks) {
      self.fields.push_back({std::string(field), self.quoted != 0 || in_single});
    }
  };
  std::string line(text);
  std::ranges::replace(line, '\t', delimiter == blanks ? blanks : '\t');
  fields.clear();
  csv_init(&reader, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&reader, csv_free);
  csv_set_delim(&reader, delimiter);
  csv_set_quote(&reader, line.find('"') == std::string::npos ? '\'' : '"');
  // From delimiter to delimiter, since the parser only shows between calls what it found quoted.
  std::size_t last_start = 0;
  for (std::size_t at = 0, end = 0; at < line.size(); at = end) {
    end = std::min(line.find(delimiter, at + 1), line.size());
    const std::size_t before = fields.size();
    csv_parse(&reader, &line[at], end - at, take, nullptr, &reader);
    last_start = fields.size() > before ? at + 1 : last_start;
  }
  csv_set_opts(&reader, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&reader, take, nullptr, &reader) != 0) {
    fields.push_back({std::string(trimmed(text.substr(last_start)))});
  }
}

/// Empty fields at the end of the line are left out.
inline void split(std::string_view text, char delimiter, std::vector<Field>& fields) {
  split_all(text, delimiter, fields);
  while (!fields.empty() && fields.back().text.empty()) {
    fields.pop_back();
  }
}

/// A quoted cell may go on over several lines. A quote inside a cell, as in 5", opens none.
inline bool ends_in_quotes(std::string_view line, bool is_open) {
  for (auto at = line.find('"'); at != line.npos; at = line.find('"', at + 1)) {
    is_open = !is_open && (at == 0 || line.substr(at - 1, 1).find_first_of(",;\t \"") == 0);
  }
  return is_open;
}

/// Whether the text starts with a cell such as #N/A, #DIV/0! or ####, in any language.
inline bool starts_with_spreadsheet_error(std::string_view text) {
  const std::string_view cell = text.substr(0, text.find_first_of(",;\t"));
  const std::string_view word = cell.substr(0, cell.find(' '));
  if (cell.starts_with("###") && cell.find_first_not_of('#') == std::string_view::npos) {
    return cell.size() < text.size();
  }
  const bool capitals = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return word == "#N/A" || word == "#NV" || word == "#N/D" ||
         (word.size() > 3 && word[0] == '#' && capitals &&
          (word.ends_with('!') || word.ends_with('?')));
}

/// What spreadsheets and statistics programs write in place of a number.
inline bool is_missing_value(std::string_view text) {
  constexpr std::array words{"", "NA", "N/A", "n/a", "NULL", "null", "None", "-", "?"};
  return text.starts_with("###") || starts_with_spreadsheet_error(text) ||
         std::ranges::count(words, text) > 0;
}

/// A comment starts with #, %, ! or //, first in the line or after a blank.
inline std::string_view without_comment(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t");
  for (std::size_t i = first; i < line.size(); ++i) {
    if (i > first && !is_blank(line[i - 1])) {
      continue;
    }
    // Enough to tell, so that a long line is not searched again and again.
    constexpr std::size_t look_ahead = 40;
    const std::string_view rest = line.substr(i, look_ahead);
    // After a number, a lone % is a unit.
    const bool percent =
        rest[0] == '%' && (i == first || (rest.size() > 2 && rest[1] == ' ' && rest[2] > '9'));
    const bool hash = rest[0] == '#' && !starts_with_spreadsheet_error(rest);
    if (hash || percent || rest[0] == '!' || rest.starts_with("//")) {
      return line.substr(0, i);
    }
  }
  return line;
}

}  // namespace hone::detail
