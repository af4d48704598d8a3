// Columns of numbers, words and gaps, as people keep them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hone/core/config.hpp"
#include "hone/core/file_error.hpp"
#include "hone/formats/decimal.hpp"

namespace hone::detail {

inline bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

inline std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& c : result) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

/// What spreadsheets, statistics programs and people write in place of a value. Na is sodium.
inline bool spells_gap(std::string_view text) {
  constexpr std::array<std::string_view, 14> words{"",     "na",   "n/a",     "n.a.", "nan",
                                                   "null", "none", "missing", "<na>", "#n/a",
                                                   "-",    "--",   ".",       "?"};
  constexpr std::size_t longest = 7;
  const bool is_error =
      text.starts_with('#') && text.size() > 3 && (text.ends_with('!') || text.ends_with('?'));
  return is_error || (text.size() <= longest && text != "Na" &&
                      std::ranges::count(words, lower_case(text)) > 0);
}

}  // namespace hone::detail

namespace hone::nn {

/// One column of a `Table`.
class Cells {
 public:
  /// What a cell holds. A spelling such as "None" is a gap in a feature, but may name a class.
  enum class Kind : std::uint8_t { number, word, gap, gap_or_name };

  /// With no cells yet. An empty name is none.
  explicit Cells(std::string_view column_name = {}) : name(detail::trimmed(column_name)) {}

  /// Of numbers, in which NaN is a gap.
  Cells(std::string_view column_name, const std::vector<double>& numbers) : Cells(column_name) {
    std::ranges::for_each(numbers, [&](double number) { append(number); });
  }

  /// Of text, which may spell numbers and gaps.
  Cells(std::string_view column_name, const std::vector<std::string>& texts) : Cells(column_name) {
    std::ranges::for_each(texts, [&](const std::string& text) { append(text); });
  }

  /// NaN is a gap.
  void append(double number) { append(std::isnan(number) ? Kind::gap : Kind::number, {}, number); }

  /// Blanks around it do not count.
  void append(std::string_view text) {
    text = detail::trimmed(text);
    double number = 0;
    if (detail::spells_gap(text)) {
      append(text.empty() || text == "?" ? Kind::gap : Kind::gap_or_name, text);
    } else if (detail::read_decimal(text.substr(text[0] == '+' ? 1 : 0), number) == std::errc{}) {
      append(Kind::number, text, number);
    } else {
      append(Kind::word, text);
    }
  }

  /// A cell that has been read already.
  void append(Kind kind, std::string_view text, double number = detail::not_a_number) {
    texts_.append(text);
    ends_.push_back(texts_.size());
    kinds_.push_back(kind);
    numbers_.push_back(number);
  }

  /// The number of cells.
  Index size() const { return std::ssize(kinds_); }
  /// Rows count from zero.
  Kind kind(Index row) const { return kinds_[row]; }
  /// Whether a feature has no value there.
  bool is_gap(Index row) const { return kind(row) >= Kind::gap; }
  /// Whether nothing at all is written in it.
  bool is_blank() const {
    return texts_.empty() && std::ranges::count(kinds_, Kind::gap) == size();
  }
  /// NaN unless the cell is a number.
  double number(Index row) const { return numbers_[row]; }

  /// As it was spelled. It is empty for a cell that was given as a number.
  std::string_view text(Index row) const {
    const std::size_t start = row == 0 ? 0 : ends_[row - 1];
    return std::string_view(texts_).substr(start, ends_[row] - start);
  }

  /// In UTF-8.
  std::string name;
  /// Set to have numbers taken as categories.
  bool is_categorical = false;

 private:
  std::string texts_;
  std::vector<std::size_t> ends_;
  std::vector<Kind> kinds_;
  std::vector<double> numbers_;
};

/// Columns of equal length, with a row for each sample.
struct Table {
  /// They need names to be matched by name, and are otherwise taken in their order.
  std::vector<Cells> columns{};
  /// If it came from a file: the line of each row, for messages.
  std::vector<Index> lines{};

  /// Throws std::invalid_argument if the columns differ in length.
  Index rows() const {
    for (const Cells& cells : columns) {
      if (cells.size() != columns[0].size()) {
        detail::throw_misuse("a table has columns of ", columns[0].size(), " and ", cells.size(),
                             " rows");
      }
    }
    return columns.empty() ? 0 : columns[0].size();
  }
};

}  // namespace hone::nn
