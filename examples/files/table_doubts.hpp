// Tables that read without a mistake, but may have been meant otherwise.
#pragma once

#include <optional>
#include <regex>
#include <span>
#include <string>
#include <string_view>

#include "table_layout.hpp"

namespace hone::detail {

/// Whether the line could be one number, such as 1 234,5 or 1,234.50.
inline bool may_be_one_grouped_number(std::string_view text) {
  constexpr std::size_t longest = 40;
  static const std::regex grouped(R"(-?[1-9]\d{0,2}([ ,])\d{3}(\1\d{3})*([.,]\d*)?)");
  return text.size() <= longest && std::regex_match(text.begin(), text.end(), grouped);
}

/// What a comment shows to be wrong with reading the file as a table.
class CommentWatch {
 public:
  std::optional<std::string_view> take(std::string_view line) {
    const std::string text = lower_case(trimmed(line));
    if (text.starts_with("%%matrixmarket")) {
      return "the Matrix Market banner must be the first line";
    }
    octave_variables_ += text.starts_with("# name: ") ? 1 : 0;
    const bool octave_type = octave_variables_ > 0 && text.starts_with("# type: ");
    if (octave_variables_ > 1 ||
        (octave_type && text != "# type: matrix" && text != "# type: scalar")) {
      return "of Octave's files, only one full real matrix can be read; use save -ascii -double";
    }
    return std::nullopt;
  }

 private:
  int octave_variables_ = 0;
};

/// What has held for every row so far.
struct RowHabits {
  void take(std::string_view text, std::span<const Field> fields) {
    if (rows++ == 0) {
      first_row_counts = fields.size() > 1 && counts_from_zero(fields);
      first_index = fields[0].text == "0" ? 0 : 1;
    }
    first_column_counts =
        first_column_counts && fields[0].text == std::to_string(first_index + rows - 1);
    grouped = grouped && may_be_one_grouped_number(trimmed(text));
  }

  Index rows = 0;
  bool first_row_counts = false;
  bool first_column_counts = true;
  Index first_index = 0;
  bool grouped = true;
};

}  // namespace hone::detail
