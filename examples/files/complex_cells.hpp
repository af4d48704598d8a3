// Complex values that have a comma or blanks in them, which would otherwise split a table's cell.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "numbers.hpp"
#include "text_lines.hpp"

namespace hone::detail {

/// A spelling at the start of some text, and what stands for it.
struct Respelling {
  std::size_t length;
  std::string text;
};

inline bool is_real_number(std::string_view word) {
  double value = 0;
  return parse_real(word, value) != std::errc::invalid_argument;
}

/// (1, 2), as C++ and Fortran write it.
inline std::optional<Respelling> respell_pair(std::string_view text) {
  const std::size_t comma = text.find_first_of("(),", 1);
  if (comma == std::string_view::npos || text[comma] != ',') {
    return std::nullopt;
  }
  const std::size_t end = text.find_first_of("(),", comma + 1);
  if (end == std::string_view::npos || text[end] != ')') {
    return std::nullopt;
  }
  const std::string_view real = trimmed(text.substr(1, comma - 1));
  const std::string_view imaginary = trimmed(text.substr(comma + 1, end - comma - 1));
  if (!is_real_number(real) || !is_real_number(imaginary)) {
    return std::nullopt;
  }
  const bool has_sign = imaginary.starts_with('+') || imaginary.starts_with('-');
  return Respelling{end + 1, concatenate('(', real, has_sign ? "" : "+", imaginary, "i) ")};
}

/// The " + 2.0im" of Julia's 1.0 + 2.0im.
inline std::optional<Respelling> respell_spaced_part(std::string_view text) {
  constexpr std::size_t sign_length = 3;
  if (!text.starts_with(" + ") && !text.starts_with(" - ")) {
    return std::nullopt;
  }
  const std::string_view rest = text.substr(sign_length);
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t,;\""));
  if (!word.ends_with("im") && !word.ends_with('i') && !word.ends_with('j')) {
    return std::nullopt;
  }
  return Respelling{sign_length, std::string(1, text[1])};
}

/// The line with each such value as one word. `pairs` is false where a comma is the decimal mark.
inline std::string with_complex_words(std::string_view line, bool pairs) {
  std::string result;
  while (!line.empty()) {
    const auto found = pairs && line[0] == '(' ? respell_pair(line) : respell_spaced_part(line);
    result += found ? std::string_view(found->text) : line.substr(0, 1);
    line.remove_prefix(found ? found->length : 1);
  }
  return result;
}

inline bool may_have_split_complex(std::string_view line) {
  return line.find('(') != std::string_view::npos || line.find(" + ") != std::string_view::npos ||
         line.find(" - ") != std::string_view::npos;
}

}  // namespace hone::detail
