// Text as numbered lines, whatever its line ends and its Unicode encoding.
#pragma once

#include <algorithm>
#include <hone/nn/table.hpp>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "file_matrix.hpp"
#include "numbers.hpp"
#include "utf16.hpp"

namespace hone::detail {

struct Line {
  Index number = 0;
  std::string text{};
};

class TextLines {
 public:
  TextLines(std::istream& in, std::string name) : bytes_(in.rdbuf()), name_(std::move(name)) {
    const int first = bytes_->sgetc();
    if (first == 0xff || first == 0xfe) {
      utf16_ = std::make_unique<Utf16Buffer>(*bytes_, name_);
      bytes_ = utf16_.get();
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
  /// Room for a row of ten million numbers.
  static constexpr std::size_t longest_line = std::size_t{1} << 28;

  bool read_line() {
    int byte = bytes_->sbumpc();
    byte = after_carriage_return_ && byte == '\n' ? bytes_->sbumpc() : byte;
    if (byte == end_of_file) {
      return false;
    }
    ++line_.number;
    line_.text.clear();
    bool ascii = true;
    for (; byte != end_of_file && byte != '\n' && byte != '\r'; byte = bytes_->sbumpc()) {
      ascii = ascii && byte < 0x80;
      if (byte == 0 || line_.text.size() >= longest_line) {
        byte == 0 ? fail(not_text) : fail("the line is longer than ", longest_line, " bytes");
      }
      line_.text += static_cast<char>(byte);
    }
    after_carriage_return_ = byte == '\r';
    unended_ = byte == end_of_file;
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

  std::streambuf* bytes_;
  std::string name_;
  std::unique_ptr<Utf16Buffer> utf16_;
  bool after_carriage_return_ = false;
  bool unended_ = false;
  Line line_;
};

}  // namespace hone::detail
