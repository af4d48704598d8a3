// CSV, TSV and whitespace tables, as spreadsheets, scripts and people save them.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "complex_cells.hpp"
#include "table_doubts.hpp"

namespace hone::detail {

/// What settles a table that could be read in two ways. Messages name them as the programs' flags.
struct TableOptions {
  Mark decimal = Mark::unknown;
  /// The lines above the numbers, not counting blank ones and comments.
  std::optional<Index> header_rows{};
  /// Set if a single column of this length would make sense.
  std::optional<Index> vector_length{};
};

class TableReader {
 public:
  /// `lines` is at its first line.
  TableReader(TextLines& lines, const TableOptions& options, double max_bytes)
      : lines_(lines), options_(options), max_bytes_(max_bytes), decimal_(options.decimal) {}

  FileMatrix read() && {
    read_top();
    const std::vector<Line> held = look_for_decimal_commas();
    for (const Line& line : held) {
      add_row(line);
    }
    for (bool more = !at_end_; more; more = next_line()) {
      add_row(lines_.line());
    }
    refuse_doubts();
    matrix_.is_vector = matrix_.cols == 1;
    return std::move(matrix_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void fail(Index line, const Parts&... cause) const {
    throw FileError(lines_.where(line), cause...);
  }

  /// Of the current line, whose complex values it joins into words.
  bool is_empty() {
    lines_.rewrite(with_complex_words(lines_.line().text, options_.decimal != Mark::comma));
    const Line& line = lines_.line();
    if (without_comment(line.text).find_first_not_of(" \t,;\"") != std::string_view::npos) {
      return false;
    }
    if (const auto reason = comments_.take(line.text)) {
      fail(line.number, *reason);
    }
    return true;
  }

  bool next_line() {
    do {
      at_end_ = !lines_.next();
    } while (!at_end_ && is_empty());
    return !at_end_;
  }

  /// Finds the first row of numbers, and checks that what is above it is no row.
  void read_top() {
    constexpr Index most_headings = 100;
    const Index given = options_.header_rows.value_or(0);
    std::vector<Line> above;
    std::optional<TableLayout> layout;
    for (bool more = !is_empty() || next_line(); more; more = next_line()) {
      const std::string_view header = above.empty() ? "" : without_comment(above.back().text);
      if (std::ssize(above) >= given) {
        layout = layout_of(without_comment(lines_.line().text), header, options_.decimal);
      }
      if (layout || std::ssize(above) - given > most_headings) {
        break;
      }
      above.push_back(lines_.line());
    }
    for (Index i = 0; i < std::ssize(above); ++i) {
      const std::string_view text = without_comment(above[i].text);
      layout_ = layout ? *layout : guess_layout(text);
      if (i >= given && (options_.header_rows || !is_heading(text, layout_))) {
        refuse_as_row(above[i]);
      } else {
        matrix_.notes.push_back(
            concatenate(lines_.where(above[i].number), ": skipped the heading ", excerpt(text)));
      }
    }
    if (!layout) {
      fail(above.empty() ? 1 : above[0].number,
           "found no row of numbers, and no Matrix Market banner");
    }
    layout_ = *layout;
    has_header_ = !above.empty() || options_.header_rows;
    if (!above.empty()) {
      check_header(without_comment(above.back().text));
    }
    if (layout_.labelled) {
      matrix_.notes.push_back(lines_.where(lines_.line().number) +
                              ": skipped the first column, which has no name, as row labels");
    }
  }

  /// An empty column at either side is only a margin if the header has no name for it.
  void check_header(std::string_view header) {
    split(header, layout_.delimiter, fields_);
    header_is_short_ =
        fields_.size() + 1 == layout_.width && layout_.width > 2 && !options_.header_rows;
    const auto places = std::ranges::count(lines_.line().text, layout_.delimiter) + std::size_t{1};
    const bool is_wider = layout_.delimiter != blanks && fields_.size() > layout_.width;
    for (std::size_t j = 0; is_wider && j < std::min(places, fields_.size()); ++j) {
      const bool is_empty =
          j < layout_.margin ? !layout_.labelled : j >= layout_.margin + layout_.width;
      if (is_empty && !fields_[j].text.empty()) {
        fail(lines_.line().number, "the value in column ", j + 1, " is missing");
      }
    }
  }

  /// Throws what is wrong with a line above the first good row.
  void refuse_as_row(const Line& line) {
    try {
      add_row(line);
    } catch (const FileError& error) {
      throw FileError(error.what(), "if that line is a heading, give --header-rows");
    }
  }

  /// For the message about a file that has no good row.
  TableLayout guess_layout(std::string_view text) {
    const std::size_t at =
        text.find(';') != std::string_view::npos ? text.find(';') : text.find_first_of("\t,");
    const char delimiter = at == std::string_view::npos ? blanks : text[at];
    split(text, delimiter, fields_);
    return {.delimiter = delimiter, .width = std::max<std::size_t>(fields_.size(), 1)};
  }

  /// Lines such as 1,5 are one column or two. Returns those that it had to read to find out.
  std::vector<Line> look_for_decimal_commas() {
    const auto is_one_number = [](const Line& line) {
      const Cell cell = parse_cell(trimmed(without_comment(line.text)));
      return cell.error == std::errc{} && cell.mark != Mark::point;
    };
    std::vector<Line> held;
    while (options_.vector_length && options_.decimal == Mark::unknown && !at_end_ &&
           std::ssize(held) < *options_.vector_length && is_one_number(lines_.line())) {
      held.push_back(lines_.line());
      next_line();
    }
    const auto commas = std::ranges::count_if(held, [](const Line& line) {
      return without_comment(line.text).find(',') != std::string_view::npos;
    });
    if (commas > 0 && at_end_ && std::ssize(held) == options_.vector_length && !layout_.labelled) {
      if (commas == std::ssize(held)) {
        fail(held[0].number, excerpt(held[0].text),
             " could be one number or two; give --decimal comma or --decimal point");
      }
      layout_ = {.width = 1};
      options_.decimal = Mark::comma;
    }
    return held;
  }

  void add_row(const Line& line) {
    const std::string_view text = without_comment(line.text);
    // Beside a single column, a comma is more likely to start another.
    const bool lone = layout_.delimiter == blanks && layout_.width == 1 &&
                      options_.decimal != Mark::comma && !layout_.labelled &&
                      text.find(',') != std::string_view::npos;
    split(text, lone ? ',' : layout_.delimiter, fields_);
    require_shape(line.number);
    if (matrix_.rows == 0) {
      first_row_ = line.number;
      matrix_.cols = static_cast<Index>(layout_.width);
    }
    ++matrix_.rows;
    habits_.take(text, fields_);
    for (std::size_t j = layout_.margin; j < fields_.size(); ++j) {
      add_value(line.number, j);
    }
  }

  void require_shape(Index line) const {
    for (std::size_t j = 0; j < std::min(layout_.margin, fields_.size()); ++j) {
      if (fields_[j].text.empty() == layout_.labelled) {
        fail(line, "column ", j + 1, layout_.labelled ? " has no label" : " has a value",
             ", unlike the other rows");
      }
    }
    const std::size_t count = fields_.size() - std::min(layout_.margin, fields_.size());
    if (count != layout_.width) {
      const bool hint = std::max(count, layout_.width) == 2 && options_.decimal == Mark::unknown;
      fail(line, "this row has ", count, count == 1 ? " value" : " values", ", but the ",
           matrix_.rows == 0 ? "next" : "first", " has ", layout_.width,
           hint ? "; for decimal commas, give --decimal comma" : "");
    }
  }

  void add_value(Index line, std::size_t j) {
    const std::string_view text = fields_[j].text;
    const Cell cell = parse_cell(text);
    if (cell.error != std::errc{} && is_missing_value(text)) {
      fail(line, "the value in column ", j + 1, " is missing",
           text.empty() ? "" : ": " + excerpt(text));
    }
    if (cell.error != std::errc{}) {
      const bool grouped = text.find_first_not_of("+-0123456789.,_' ") == std::string_view::npos &&
                           is_digit(text.back());
      fail(line, excerpt(text), " in column ", j + 1, explain_number(cell.error),
           grouped ? "; save the file without thousands separators" : "");
    }
    if (const auto conflict = decimal_.take(cell.mark, text, line)) {
      fail(line, *conflict);
    }
    if (cell.is_complex) {
      matrix_.make_complex();
    }
    if (matrix_.bytes() > max_bytes_) {
      matrix_.require_room(lines_.where(line), max_bytes_);
    }
    matrix_.append(cell.value);
  }

  void refuse_doubts() const {
    decimal_.require_certain(layout_.delimiter, lines_);
    if (habits_.grouped && matrix_.rows == options_.vector_length &&
        options_.decimal == Mark::unknown) {
      fail(first_row_,
           "each row could be one number with thousands separators; save the file without them, or "
           "give --decimal if they are columns");
    }
    if (header_is_short_ && habits_.first_column_counts && matrix_.rows > 1) {
      fail(first_row_,
           "the first column could be row numbers; save the file without them, or give "
           "--header-rows if they are values");
    }
    // Small square matrices do start with 0, 1.
    const bool fits =
        matrix_.rows == options_.vector_length ||
        (matrix_.rows == matrix_.cols && (matrix_.cols == 2 || decimal_.mark() == Mark::unknown));
    if (habits_.first_row_counts && !has_header_ && matrix_.rows > 1 && !fits) {
      fail(first_row_, "0, 1, ... could be a header or a row; give --header-rows 1 or 0");
    }
  }

  TextLines& lines_;
  TableOptions options_;
  double max_bytes_;
  bool at_end_ = false;
  TableLayout layout_;
  DecimalMark decimal_;
  bool has_header_ = false;
  Index first_row_ = 0;
  bool header_is_short_ = false;
  RowHabits habits_;
  CommentWatch comments_;
  std::vector<Field> fields_;
  FileMatrix matrix_{.layout = Layout::row_major};
};

}  // namespace hone::detail
