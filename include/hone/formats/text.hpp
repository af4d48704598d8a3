// Decimal text that reads back to the same bits.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>

#include <cstdint>
#include <istream>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include "hone/formats/decimal.hpp"
#include "hone/formats/float.hpp"

namespace hone {
namespace detail {

/// A positive number 0.digits · 10^exponent, with no zero at either end of the digits.
struct Decimal {
  std::int64_t exponent = 0;
  std::string digits;

  bool exceeds(const Decimal& other) const {
    return exponent != other.exponent ? exponent > other.exponent
                                      : digits.compare(other.digits) > 0;
  }
};

/// `text` is a valid, unsigned decimal number. Zero has no digits.
inline Decimal decimal_of(std::string_view text) {
  constexpr std::int64_t beyond_any_range = std::int64_t{1} << 40;
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  std::int64_t power = 0;
  for (const char c : text.substr(mark)) {
    power = c >= '0' && c <= '9' ? std::min(10 * power + (c - '0'), beyond_any_range) : power;
  }
  Decimal result{.exponent = text.find('-') == std::string_view::npos ? power : -power,
                 .digits = std::string(text.substr(0, mark))};
  const std::size_t point = std::min(result.digits.find('.'), mark);
  result.digits.erase(point, 1);
  const std::size_t leading_zeros = std::min(result.digits.find_first_not_of('0'), mark);
  result.digits.erase(result.digits.find_last_not_of('0') + 1).erase(0, leading_zeros);
  result.exponent += static_cast<std::int64_t>(point) - static_cast<std::int64_t>(leading_zeros);
  return result;
}

/// Every double is a decimal with at most this many significant digits.
inline constexpr int exact_digits = 767;

inline std::string printed(double value, std::chars_format format, int precision) {
  std::array<char, exact_digits + 16> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value, format, precision).ptr};
}

/// A number that rounds as the unsigned text does. Going through the nearest double alone would
/// round twice, so a trace is added or taken away to show on which side of it the text lies.
inline std::optional<Exact> read_magnitude(std::string_view text) {
  constexpr int trace_bits = 8;
  constexpr int beyond_any_range = 1 << 16;
  double nearby = 0;
  const std::errc error = read_decimal(text, nearby);
  if (error == std::errc::invalid_argument || text.starts_with('-')) {
    return std::nullopt;
  }
  if (error == std::errc::result_out_of_range) {
    return Exact{.significand = 1,
                 .exponent = decimal_of(text).exponent > 0 ? beyond_any_range : -beyond_any_range};
  }
  Exact value = exact(nearby);
  if (value.is_finite() && !value.is_zero()) {
    const Decimal wanted = decimal_of(text);
    const Decimal found = decimal_of(printed(nearby, std::chars_format::scientific, exact_digits));
    value.significand =
        (value.significand << trace_bits) + wanted.exceeds(found) - found.exceeds(wanted);
    value.exponent -= trace_bits;
  }
  return value;
}

inline constexpr std::string_view payload_start = "nan(0x";

/// The NaN with the fraction that "nan(0x…)" names, or the usual one.
template <class E>
std::uint64_t read_nan(std::string_view text) {
  std::uint64_t fraction = 0;
  if (text.starts_with(payload_start)) {
    std::from_chars(text.data() + payload_start.size(), text.data() + text.size(), fraction, 16);
  }
  return fraction > 0 && fraction < E::hidden_bit ? E::overflow | fraction : E::quiet_nan;
}

/// Whether `c` may be the next character of a number that starts with `text`.
inline bool continues_number(std::string_view text, char c) {
  const auto is_in = [](std::string_view set, char letter) {
    return set.find(letter) != std::string_view::npos;
  };
  if (text.find_first_of("iInN") != std::string_view::npos) {
    const bool open = is_in(text, '(');
    return !text.ends_with(')') &&
           (open ? is_in("x0123456789abcdef)", c) : is_in("afintyAFINTY(", c));
  }
  if (c == '+' || c == '-') {
    return text.empty() || is_in("eE", text.back());
  }
  return is_in(
      text.find_first_not_of("+-") == std::string_view::npos ? "0123456789.iInN" : "0123456789.eE",
      c);
}

}  // namespace detail

/// Decimal text, "inf" or "nan", rounded once to nearest even. Empty unless all of it is a number.
template <detail::Format F>
std::optional<F> from_string(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
  const std::optional<detail::Exact> size = detail::read_magnitude(text);
  if (!size) {
    return std::nullopt;
  }
  const F value = size->kind == detail::Kind::nan
                      ? detail::from_pattern<F>(detail::read_nan<detail::EncodingOf<F>>(text))
                      : detail::nearest<F>(*size);
  return negative ? -value : value;
}

/// The value rounded to as few digits as it takes to read back to the same bits, a NaN's payload
/// included.
template <detail::Format F>
std::string to_string(F value) {
  using E = detail::EncodingOf<F>;
  const detail::Exact parts = detail::exact(value);
  if (parts.negative) {
    return '-' + to_string(-value);
  }
  if (parts.kind == detail::Kind::nan && value.bits() != E::quiet_nan) {
    return detail::concatenate(detail::payload_start, std::hex, value.bits() % E::hidden_bit, ')');
  }
  // Whole numbers up to here are written out, rather than as 6.55e+04.
  constexpr int longest_whole_number = 6;
  const auto wide = static_cast<double>(value);
  constexpr int enough_for_double = 17;
  for (int digits = 1;; ++digits) {
    std::string text = detail::printed(wide, std::chars_format::general, digits);
    if (from_string<F>(text).value().bits() == value.bits() || digits == enough_for_double) {
      const std::string whole =
          detail::printed(wide, std::chars_format::general, std::max(digits, longest_whole_number));
      const bool short_whole = text.find('+') != text.npos && whole.find('+') == text.npos;
      return short_whole ? whole : text;
    }
  }
}

/// Writes `to_string(value)`. Once the stream's precision or notation is set, it writes the value
/// as it would a `double`.
template <detail::Format F>
std::ostream& operator<<(std::ostream& out, F value) {
  constexpr std::streamsize default_precision = 6;
  if (out.precision() != default_precision ||
      (out.flags() & (std::ios::floatfield | std::ios::showpos)) != 0) {
    return out << static_cast<double>(value);
  }
  return out << to_string(value);
}

/// Reads as `from_string` does. On failure it sets the failbit, and leaves `value` as it was.
template <detail::Format F>
std::istream& operator>>(std::istream& in, F& value) {
  const std::istream::sentry ready(in);
  std::string text;
  while (ready && in.peek() != std::istream::traits_type::eof() &&
         detail::continues_number(text, static_cast<char>(in.peek()))) {
    text += static_cast<char>(in.get());
  }
  if (const std::optional<F> number = from_string<F>(text)) {
    value = *number;
  } else {
    in.setstate(std::ios::failbit);
  }
  return in;
}

}  // namespace hone
