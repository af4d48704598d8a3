// Text as numbered lines, whatever its line ends and its Unicode encoding.
#pragma once

#include <algorithm>
#include <istream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "file_matrix.hpp"
#include "numbers.hpp"

namespace hone::detail {

inline bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

inline std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& c : result) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

struct Line {
  Index number = 0;
  std::string text{};
};

class TextLines {
 public:
  TextLines(std::istream& in, std::string name) : bytes_(*in.rdbuf()), name_(std::move(name)) {
    const int first = bytes_.sgetc();
    if (first == 0xff || first == 0xfe) {
      utf16_ = true;
      big_endian_ = first == 0xfe;
      if (next_unit() != byte_order_mark) {
        fail_as_binary();
      }
    }
  }

  /// Moves to the next line that is not blank. Returns false at the end of the file.
  bool next() {
    while (read_line()) {
      if (!trimmed(line_.text).empty()) {
        return true;
      }
    }
    return false;
  }

  const Line& line() const { return line_; }
  void rewrite(std::string text) { line_.text = std::move(text); }

  /// Whether the file stops right after the last word of this line.
  bool stops_in_a_word() const { return unended_ && !is_blank(line_.text.back()); }

  std::string where(Index number) const {
    return concatenate(name_, ':', std::max<Index>(number, 1));
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    throw FileError(where(line_.number), cause...);
  }

 private:
  static constexpr int end_of_file = std::char_traits<char>::eof();
  static constexpr int byte_order_mark = 0xfeff;
  /// Room for a row of ten million numbers.
  static constexpr std::size_t longest_line = std::size_t{1} << 28;

  [[noreturn]] void fail_as_binary() const {
    fail("this is not text; save the matrix as CSV, Matrix Market or .npy");
  }

  /// A byte, or a UTF-16 code unit.
  int next_unit() {
    const int first = bytes_.sbumpc();
    if (!utf16_ || first == end_of_file) {
      return first;
    }
    const int second = bytes_.sbumpc();
    if (second == end_of_file) {
      fail("the file ends inside a UTF-16 character");
    }
    return big_endian_ ? first << 8 | second : second << 8 | first;
  }

  void append(int unit) {
    if (unit == 0) {
      fail_as_binary();
    }
    if (line_.text.size() >= longest_line) {
      fail("the line is longer than ", longest_line, " bytes");
    }
    if (!utf16_ || unit < 0x80) {
      line_.text += static_cast<char>(unit);
    } else if (unit < 0x800) {
      line_.text += {static_cast<char>(0xc0 | unit >> 6), static_cast<char>(0x80 | (unit & 0x3f))};
    } else {
      line_.text +=
          {static_cast<char>(0xe0 | unit >> 12), static_cast<char>(0x80 | (unit >> 6 & 0x3f)),
           static_cast<char>(0x80 | (unit & 0x3f))};
    }
  }

  bool read_line() {
    int unit = next_unit();
    if (after_carriage_return_ && unit == '\n') {
      unit = next_unit();
    }
    if (unit == end_of_file) {
      return false;
    }
    ++line_.number;
    line_.text.clear();
    bool ascii = true;
    for (; unit != end_of_file && unit != '\n' && unit != '\r'; unit = next_unit()) {
      ascii = ascii && unit < 0x80;
      append(unit);
    }
    after_carriage_return_ = unit == '\r';
    unended_ = unit == end_of_file;
    if (!ascii) {
      replace_all("\xEF\xBB\xBF", "");   // A byte-order mark.
      replace_all("\xC2\xA0", " ");      // A no-break space.
      replace_all("\xE2\x88\x92", "-");  // A minus sign.
    }
    return true;
  }

  void replace_all(std::string_view from, std::string_view to) {
    std::string result;
    std::string_view rest = line_.text;
    for (auto at = rest.find(from); at != std::string_view::npos; at = rest.find(from)) {
      result.append(rest.substr(0, at));
      rest.remove_prefix(at + from.size());
      // Inside a number it separates thousands, and must not split it.
      const bool inside =
          !result.empty() && is_digit(result.back()) && !rest.empty() && is_digit(rest[0]);
      result.append(inside && to == " " ? "_" : to);
    }
    line_.text = result.append(rest);
  }

  std::streambuf& bytes_;
  std::string name_;
  bool utf16_ = false;
  bool big_endian_ = false;
  bool after_carriage_return_ = false;
  bool unended_ = false;
  Line line_;
};

}  // namespace hone::detail
