// Numbers as programs and people spell them. The locale has no say.
#pragma once

#include <algorithm>
#include <complex>
#include <hone/formats/decimal.hpp>
#include <string>
#include <string_view>
#include <system_error>

namespace hone::detail {

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// The whole word, with an optional plus sign.
template <class T>
std::errc parse_plain(std::string_view word, T& value) {
  if (word.starts_with('+') && !word.starts_with("+-")) {
    word.remove_prefix(1);
  }
  return read_decimal(word, value);
}

/// Fortran marks an exponent with D or Q, and drops the letter before one of three digits.
inline std::string with_c_exponent(std::string_view word) {
  constexpr std::size_t bare_length = 4;
  std::string text(word);
  std::ranges::replace_if(
      text, [](char c) { return c == 'D' || c == 'd' || c == 'Q' || c == 'q'; }, 'e');
  const std::size_t sign = text.find_last_of("+-");
  if (sign != std::string::npos && sign + bare_length == text.size() && text.find('.') < sign &&
      is_digit(text[sign - 1])) {
    text.insert(sign, 1, 'e');
  }
  return text;
}

/// What is too small for FP64 is zero.
inline std::errc parse_real(std::string_view word, double& value) {
  std::errc error = parse_plain(word, value);
  error = error == std::errc::invalid_argument ? parse_plain(with_c_exponent(word), value) : error;
  return error == std::errc::result_out_of_range && value == 0 ? std::errc{} : error;
}

/// 1+2i, 2i, NumPy's (1+2j) and Julia's 1+2im.
inline std::errc parse_complex(std::string_view word, std::complex<double>& value) {
  if (word.size() > 2 && word.starts_with('(') && word.ends_with(')')) {
    word = word.substr(1, word.size() - 2);
  }
  word.remove_suffix(word.ends_with("im") ? 1 : 0);
  if (!word.ends_with('i') && !word.ends_with('j')) {
    return std::errc::invalid_argument;
  }
  word.remove_suffix(1);
  std::size_t split = 0;
  for (std::size_t i = 1; i < word.size() && split == 0; ++i) {
    const bool in_exponent = std::string_view("eEdD").find(word[i - 1]) != std::string_view::npos;
    split = (word[i] == '+' || word[i] == '-') && !in_exponent ? i : 0;
  }
  double real = 0;
  double imaginary = 0;
  const std::errc first = split == 0 ? std::errc{} : parse_real(word.substr(0, split), real);
  const std::errc second = parse_real(word.substr(split), imaginary);
  value = {real, imaginary};
  return first != std::errc{} ? first : second;
}

inline std::string_view explain_number(std::errc error) {
  return error == std::errc::invalid_argument ? " is not a number"
                                              : " is outside the range of FP64";
}

}  // namespace hone::detail
