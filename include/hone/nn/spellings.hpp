// Finding a name, a category or a class, however another table spells it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hone/nn/model_file.hpp"
#include "hone/nn/table.hpp"

namespace hone::detail {

/// A whole number has neither a point nor an exponent.
inline std::string spelling_of(double number) {
  constexpr double largest_exact = 0x1p53;
  const bool is_whole = number == std::floor(number) && std::abs(number) <= largest_exact;
  return is_whole ? std::to_string(static_cast<std::int64_t>(number)) : exact_text(number);
}

inline std::string spelling_of(const nn::Cells& cells, Index row) {
  const bool is_bare = cells.text(row).empty() && cells.kind(row) == nn::Cells::Kind::number;
  return is_bare ? spelling_of(cells.number(row)) : std::string(cells.text(row));
}

inline std::string column_in_words(const std::string& name, Index place) {
  return name.empty() ? concatenate("column ", place + 1) : concatenate("column ", excerpt(name));
}

template <class... Cause>
[[noreturn]] void refuse_cell(const nn::Table& table, Index place, Index row,
                              const Cause&... cause) {
  const nn::Cells& cells = table.columns[place];
  throw_misuse(excerpt(spelling_of(cells, row)), " in ", column_in_words(cells.name, place),
               table.lines.empty() ? concatenate(", row ", row, " (from 0), ")
                                   : concatenate(", line ", table.lines[row], ", "),
               cause...);
}

/// A spelling is found exactly, or else as the only one that differs just in its letter case, or in
/// how a number is written.
class Spellings {
 public:
  explicit Spellings(const std::vector<std::string>& known) {
    for (Index place = 0; place < std::ssize(known); ++place) {
      add(exact_, known[place], place);
      add(loose_, loosely(known[place]), place);
    }
  }

  /// Empty if there is none, or more than one.
  std::optional<Index> find(const std::string& spelling) const {
    const auto exact = exact_.find(spelling);
    if (exact != exact_.end()) {
      return exact->second;
    }
    const auto loose = loose_.find(loosely(spelling));
    return loose == loose_.end() ? std::nullopt : loose->second;
  }

  bool has(const std::string& spelling) const { return loose_.contains(loosely(spelling)); }

  /// A number too long for a double keeps its digits.
  static std::string loosely(const std::string& spelling) {
    constexpr double largest_exact = 0x1p53;
    double number = 0;
    const bool is_number =
        read_decimal(spelling, number) == std::errc{} && std::abs(number) < largest_exact;
    return is_number ? spelling_of(number) : lower_case(spelling);
  }

 private:
  using Places = std::map<std::string, std::optional<Index>>;

  static void add(Places& places, const std::string& key, Index place) {
    if (!places.try_emplace(key, place).second) {
      places[key].reset();
    }
  }

  Places exact_;
  Places loose_;
};

}  // namespace hone::detail
