// Complex values that have a comma or blanks in them, which would otherwise split a table's cell.
#pragma once

#include <string>
#include <string_view>

#include "text_lines.hpp"

namespace hone::detail {

/// Moves (1, 2), as C++ and Fortran write it, from the start of `text` to `words`.
inline bool take_pair(std::string_view& text, std::string& words) {
  const std::size_t comma = text[0] == '(' ? text.find_first_of("(),", 1) : 0;
  const std::size_t end =
      comma < text.size() && comma > 0 ? text.find_first_of("(),", comma + 1) : text.size();
  if (end >= text.size() || text[comma] != ',' || text[end] != ')') {
    return false;
  }
  const std::string_view real = trimmed(text.substr(1, comma - 1));
  const std::string_view imaginary = trimmed(text.substr(comma + 1, end - comma - 1));
  double value = 0;
  if (parse_real(real, value) == std::errc::invalid_argument ||
      parse_real(imaginary, value) == std::errc::invalid_argument) {
    return false;
  }
  words += concatenate('(', real, imaginary.find_first_of("+-") == 0 ? "" : "+", imaginary, "i) ");
  text.remove_prefix(end + 1);
  return true;
}

/// The line with each such value as one word. `pairs` is false where a comma is the decimal mark.
inline std::string with_complex_words(std::string_view line, bool pairs) {
  std::string words;
  while (!line.empty()) {
    // As in Julia's 1.0 + 2.0im.
    const bool is_sign = line.starts_with(" + ") || line.starts_with(" - ");
    const std::string_view part = is_sign ? line.substr(0, line.find_first_of(" \t,;\"", 3)) : "";
    const bool is_spaced = part.ends_with("im") || part.ends_with('i') || part.ends_with('j');
    if (!pairs || !take_pair(line, words)) {
      words += line[is_spaced ? 1 : 0];
      line.remove_prefix(is_spaced ? 3 : 1);
    }
  }
  return words;
}

}  // namespace hone::detail
