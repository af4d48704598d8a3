// What one column holds.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "hone/nn/encode.hpp"

namespace hone::detail {

struct Census {
  explicit Census(const nn::Cells& column) : cells(column) {
    for (Index row = 0; row < cells.size(); ++row) {
      if (cells.kind(row) == nn::Cells::Kind::word) {
        first_word = words++ == 0 ? row : first_word;
        truths += truth_of(cells.text(row)) ? 1 : 0;
      } else if (cells.kind(row) == nn::Cells::Kind::number) {
        const double number = cells.number(row);
        ++numbers;
        are_whole = are_whole && number == std::floor(number);
        least = std::min(least, number);
        largest = std::max(largest, number);
      }
    }
  }

  Index filled() const { return numbers + words; }

  /// How often each value occurs.
  std::map<std::string, Index> counts() const {
    std::map<std::string, Index> counts;
    for (Index row = 0; row < cells.size(); ++row) {
      if (!cells.is_gap(row)) {
        ++counts[spelling_of(cells, row)];
      }
    }
    return counts;
  }

  /// Words among numbers are slips, unless they are the most, or a fair share of a few values, as
  /// in 1, 2, 3 and "more".
  bool has_slips() const {
    constexpr Index few_values = 20;
    constexpr Index fair_share = 10;
    return words > 0 && words <= numbers &&
           (words * fair_share < filled() || std::ssize(counts()) > few_values);
  }

  /// Different whole numbers, in any order, that leave out few of their range.
  bool counts_rows() const {
    constexpr double widest_range = 1.25;
    return numbers == cells.size() && numbers >= least_rows && are_whole &&
           largest - least < widest_range * static_cast<double>(numbers) &&
           std::ssize(counts()) == numbers;
  }

  bool hardly_repeats() const {
    return filled() >= least_rows && 2 * std::ssize(counts()) > filled();
  }

  /// With fewer, any column could look like an ID.
  static constexpr Index least_rows = 8;

  const nn::Cells& cells;
  Index numbers = 0;
  /// The truth values are among the words.
  Index words = 0;
  Index truths = 0;
  Index first_word = 0;
  /// Of the numbers.
  bool are_whole = true;
  double least = infinity;
  double largest = -infinity;
};

inline void refuse_slips(const nn::Table& table, Index place, const Census& census) {
  if (census.has_slips()) {
    refuse_cell(table, place, census.first_word, "is not a number, unlike most of that column");
  }
}

}  // namespace hone::detail
