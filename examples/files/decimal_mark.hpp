// Numbers in a table, whose decimal mark is found from the numbers themselves.
#pragma once

#include <algorithm>
#include <complex>
#include <optional>
#include <string>
#include <string_view>

#include "numbers.hpp"
#include "text_lines.hpp"

namespace hone::detail {

enum class Mark { unknown, point, comma };

struct Cell {
  std::errc error{};
  std::complex<double> value{};
  bool is_complex = false;
  /// `unknown` if it has none.
  Mark mark = Mark::unknown;
};

/// A number with either decimal mark, but not both.
inline Cell parse_cell(std::string_view text) {
  Cell cell;
  std::string respelt;
  const bool has_point = text.find('.') != std::string_view::npos;
  cell.mark = has_point ? Mark::point : Mark::unknown;
  if (!has_point && text.find(',') != std::string_view::npos && !text.ends_with(',')) {
    cell.mark = Mark::comma;
    respelt = text;
    std::ranges::replace(respelt, ',', '.');
    text = respelt;
  }
  double real = 0;
  cell.error = parse_real(text, real);
  cell.value = real;
  if (cell.error == std::errc::invalid_argument) {
    cell.is_complex = true;
    cell.error = parse_complex(text, cell.value);
  }
  return cell;
}

/// Whether the mark could as well separate thousands, as in 1.234 and 12,345.
inline bool may_group_thousands(std::string_view text) {
  constexpr std::size_t group = 3;
  text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  const std::size_t mark = text.find_first_of(".,");
  return mark >= 1 && mark <= group && text.size() == mark + 1 + group && text[0] != '0' &&
         std::ranges::count_if(text, is_digit) + 1 == std::ssize(text);
}

/// Holds a table to one mark.
class DecimalMark {
 public:
  explicit DecimalMark(Mark given) : mark_(given), certain_(given != Mark::unknown) {}

  Mark mark() const { return mark_; }

  /// Why the number does not fit those before it, if it does not.
  std::optional<std::string> take(Mark mark, std::string_view text, Index line) {
    if (mark == Mark::unknown) {
      return std::nullopt;
    }
    if (mark_ == Mark::unknown) {
      mark_ = mark;
      first_ = {line, excerpt(text)};
    }
    if (mark != mark_) {
      return concatenate(
          excerpt(text), " has a ", name(mark), ", but the decimal mark is a ", name(mark_),
          first_.text.empty() ? ""
                              : concatenate(", as in ", first_.text, " on line ", first_.number));
    }
    certain_ = certain_ || !may_group_thousands(text);
    return std::nullopt;
  }

  /// Throws if all could be thousands, and the mark is not the one that goes with the delimiter.
  void require_certain(char delimiter, const TextLines& lines) const {
    if (!certain_ && mark_ != Mark::unknown && (mark_ == Mark::comma) != (delimiter == ';')) {
      throw FileError(lines.where(first_.number), first_.text,
                      " could have decimals or thousands; give --decimal, or save the file without "
                      "thousands separators");
    }
  }

 private:
  static std::string_view name(Mark mark) { return mark == Mark::point ? "point" : "comma"; }

  Mark mark_;
  bool certain_;
  Line first_;
};

}  // namespace hone::detail
