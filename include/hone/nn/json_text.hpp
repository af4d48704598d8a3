// As much of JSON as a safetensors header has: objects, strings, and lists of whole numbers.
#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hone/core/file_error.hpp"

namespace hone::detail {

/// Throws std::invalid_argument unless the text is UTF-8.
inline std::string json_string(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  try {
    // A path is the standard library's converter between the Unicode encodings.
    const std::filesystem::path decoded(std::u8string(text.begin(), text.end()));
    static_cast<void>(std::filesystem::path(decoded.u16string()));
  } catch (const std::filesystem::filesystem_error&) {
    throw_misuse("the text ", excerpt(text), " is not UTF-8, as JSON must be");
  }
  std::string result = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      result += {'\\', 'u', '0', '0', hex[c >> 4], hex[c & 0xf]};
    } else {
      result.append(c == '"' || c == '\\' ? "\\" : "") += c;
    }
  }
  return result + '"';
}

class JsonText {
 public:
  JsonText(std::string_view text, std::string name) : rest_(text), name_(std::move(name)) {}

  /// Calls member(key) at each value, which it must read.
  template <class Member>
  void object(const Member& member) {
    list('{', '}', [&] {
      const std::string key = string();
      expect(':');
      member(key);
    });
  }

  std::vector<Index> whole_numbers() {
    std::vector<Index> values;
    list('[', ']', [&] {
      skip_spaces();
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), values.emplace_back());
      if (error != std::errc{} || values.back() < 0) {
        fail();
      }
      rest_.remove_prefix(end - rest_.data());
    });
    return values;
  }

  std::string string() {
    expect('"');
    std::string text;
    for (char c = next(); c != '"'; c = next()) {
      text += c == '\\' ? escaped() : std::string(1, c);
    }
    return text;
  }

  /// Takes a null, if that comes next.
  bool null() {
    skip_spaces();
    return take_word("null");
  }

  void require_end() {
    skip_spaces();
    if (!rest_.empty()) {
      fail();
    }
  }

  [[noreturn]] void fail() const {
    throw FileError(name_, "the header is damaged at ", excerpt(rest_));
  }

 private:
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  char next() {
    if (rest_.empty()) {
      fail();
    }
    return std::exchange(rest_, rest_.substr(1)).front();
  }

  bool take(char c) {
    skip_spaces();
    return rest_.starts_with(c) && next() == c;
  }

  bool take_word(std::string_view word) {
    const bool found = rest_.starts_with(word);
    rest_.remove_prefix(found ? word.size() : 0);
    return found;
  }

  void expect(char c) {
    if (!take(c)) {
      fail();
    }
  }

  template <class Item>
  void list(char opening, char closing, const Item& item) {
    expect(opening);
    if (!take(closing)) {
      do {
        item();
      } while (take(','));
      expect(closing);
    }
  }

  std::string escaped() {
    constexpr std::string_view letters = "\"\\/bfnrt";
    constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
    const char letter = next();
    if (letter == 'u') {
      return code_units();
    }
    if (letters.find(letter) == std::string_view::npos) {
      fail();
    }
    return {meanings[letters.find(letter)]};
  }

  /// A run of UTF-16 code units, from the digits of the first on, as UTF-8.
  std::string code_units() {
    std::u16string units;
    do {
      const std::string digits{next(), next(), next(), next()};
      const char* end = digits.data() + digits.size();
      std::uint16_t unit = 0;
      if (std::from_chars(digits.data(), end, unit, 16).ptr != end) {
        fail();
      }
      units += static_cast<char16_t>(unit);
    } while (take_word("\\u"));
    try {
      const std::u8string text = std::filesystem::path(units).u8string();
      return {text.begin(), text.end()};
    } catch (const std::filesystem::filesystem_error&) {
      fail();
    }
  }

  std::string_view rest_;
  std::string name_;
};

}  // namespace hone::detail
