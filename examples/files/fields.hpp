// A line of text as fields.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "text_lines.hpp"

namespace hone::detail {

/// The delimiter that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

struct Field {
  /// Without its quotes, and the blanks around it.
  std::string_view text;
  bool quoted = false;
};

/// The position of the quote that closes the one that `text` starts with.
inline std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find(text[0], 1);
  while (at != std::string_view::npos && at + 1 < text.size() && text[at + 1] == text[0]) {
    at = text.find(text[0], at + 2);
  }
  return at;
}

/// Takes a field off the start of the line, and leaves the delimiter after it.
inline Field take_field(std::string_view& rest, char delimiter) {
  const auto ends_field = [&](char c) {
    return delimiter == blanks ? is_blank(c) : c == delimiter;
  };
  while (!rest.empty() && is_blank(rest[0]) && (delimiter == blanks || rest[0] != delimiter)) {
    rest.remove_prefix(1);
  }
  const bool opens = rest.starts_with('"') || rest.starts_with('\'');
  const std::size_t closing = opens ? std::min(closing_quote(rest), rest.size()) : 0;
  const auto length = std::find_if(rest.begin() + closing, rest.end(), ends_field) - rest.begin();
  const std::string_view text = trimmed(rest.substr(0, length));
  rest.remove_prefix(length);
  return opens && closing + 1 == text.size() ? Field{trimmed(text.substr(1, closing - 1)), true}
                                             : Field{text};
}

/// Empty fields at the end of the line are left out.
inline void split(std::string_view line, char delimiter, std::vector<Field>& fields) {
  fields.clear();
  while (!line.empty()) {
    fields.push_back(take_field(line, delimiter));
    line.remove_prefix(line.empty() ? 0 : 1);
  }
  while (!fields.empty() && fields.back().text.empty()) {
    fields.pop_back();
  }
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
  constexpr std::array<std::string_view, 8> words{"NA",   "N/A",  "n/a", "NULL",
                                                  "null", "None", "-",   "?"};
  return text.starts_with("###") || starts_with_spreadsheet_error(text) ||
         std::ranges::find(words, text) != words.end();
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
