// Decimal text as a binary number, whatever the locale is.
#pragma once

#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <concepts>
#include <cstdlib>
#include <locale>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

namespace hone::detail {

/// Reads all of the text, as std::from_chars would if every C++ library had it for these types. A
/// number beyond the range is an error, and gives an infinity or a zero.
template <std::floating_point Real>
std::errc read_decimal(std::string_view text, Real& value) {
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  if constexpr (std::is_same_v<Real, float>) {
    value = strtof_l(terminated.c_str(), &end, c_locale);
  } else {
    value = strtod_l(terminated.c_str(), &end, c_locale);
  }
  // C also takes blanks and a plus sign at the start, and hexadecimal numbers.
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || end != terminated.c_str() + text.size() || text.front() <= '+' ||
      digits.starts_with("0x") || digits.starts_with("0X")) {
    return std::errc::invalid_argument;
  }
  const bool is_subnormal = value != 0 && std::abs(value) < 1;
  return errno == ERANGE && !is_subnormal ? std::errc::result_out_of_range : std::errc{};
}

template <std::integral Integer>
std::errc read_decimal(std::string_view text, Integer& value) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return stop == end ? error : std::errc::invalid_argument;
}

}  // namespace hone::detail
