// A table of samples, whose cells may be numbers, words or gaps.
#pragma once

#include <map>
#include <set>

#include "table.hpp"

namespace hone::detail {

struct SampleOptions : TableOptions {
  /// Of the features that a model takes. A row that spells them is the header.
  std::vector<std::string> names{};
  /// Empty columns at the sides are dropped, down to this width.
  std::size_t least_width = 0;
  /// Set where a lost row would put every later answer out of step.
  bool needs_every_row = false;
};

class SampleReader {
 public:
  /// `lines` is at its first line.
  SampleReader(TextLines& lines, SampleOptions options, double max_bytes)
      : source_(lines), options_(std::move(options)), decimal_(options_.decimal) {
    // Its text, and what a cell takes in a table and then as an input.
    constexpr double bytes_for_each_byte = 8;
    bool is_open = false;
    for (double bytes = 0; lines_.empty() || lines.next();) {
      const Line& line = lines.line();
      bytes += bytes_for_each_byte * static_cast<double>(line.text.size());
      if (bytes > max_bytes) {
        lines.fail("the table needs more than the limit of ", gigabytes(max_bytes));
      }
      (is_open ? lines_.back().text += '\n' : lines_.emplace_back(Line{line.number}).text) +=
          line.text;
      is_open = (is_open || !is_comment(line)) && ends_in_quotes(line.text, is_open);
    }
    if (is_open) {
      fail(lines_.size() - 1, "a quote is never closed");
    }
  }

  /// Adds to `notes` what it passed over.
  nn::Table read(std::vector<std::string>& notes) && {
    choose_delimiter();
    table_.columns.resize(width_);
    const std::size_t first = read_top(notes);
    for (std::size_t k = first; k < lines_.size(); ++k) {
      add_row(k);
    }
    decimal_.require_certain(delimiter_, source_);
    if (table_.lines.empty()) {
      source_.fail("there is no row of values");
    }
    name_columns(notes);
    return std::move(table_);
  }

 private:
  using Row = std::vector<Field>;
  using Kind = nn::Cells::Kind;

  /// The rows that the layout and the header are judged by.
  static constexpr std::size_t sample = 200;

  template <class... Parts>
  [[noreturn]] void fail(std::size_t k, const Parts&... cause) const {
    throw FileError(source_.where(lines_[k].number), cause...);
  }

  static bool is_comment(const Line& line) { return trimmed(without_comment(line.text)).empty(); }
  static bool is_gap(std::string_view text) { return is_missing_value(text) || spells_gap(text); }
  static bool is_filled(const Field& field) { return !field.text.empty(); }
  static bool is_word(const Field& field) { return !is_real(field) && !is_gap(field.text); }

  static bool is_real(const Field& field) {
    const Cell cell = parse_cell(field.text);
    return cell.error == std::errc{} && !cell.is_complex && !std::isnan(cell.value.real());
  }

  /// Only " # " starts a remark, since "class #2" must not lose its end. Cells in the margin at the
  /// right may be lacking.
  Row row_of(std::string_view text) const {
    const std::string_view before = text.substr(0, text.find(" # "));
    Row row;
    split_all(std::ranges::count(before, '"') % 2 == 0 ? before : text, delimiter_, row);
    if (row.size() >= used_ && width_ > 0 && filled_width(row) <= width_) {
      row.resize(width_);
    }
    return row;
  }

  static std::size_t filled_width(const Row& row) {
    return static_cast<std::size_t>(row.rend() - std::find_if(row.rbegin(), row.rend(), is_filled));
  }

  /// Of those that cut most lines into one number of cells, the one that leaves the fewest other
  /// delimiters inside words, and then the most numbers.
  void choose_delimiter() {
    const auto is_uncut = [](const Field& field) {
      return !field.quoted && field.text.find_first_of(",;\t") != std::string::npos &&
             is_word(field);
    };
    const bool may_be_mark =
        options_.decimal == Mark::comma && lines_.back().text.find('"') == std::string::npos;
    std::tuple<std::pair<Index, Index>, char, std::size_t, std::size_t> best{{}, '\n', 1, 1};
    for (const char delimiter : {';', '\t', may_be_mark ? ';' : ',', blanks}) {
      delimiter_ = delimiter == blanks && std::get<char>(best) == '\t' ? '\t' : delimiter;
      std::map<std::size_t, std::tuple<Index, Index, Index, std::size_t>> widths;
      Index lines = 0;
      for (const Line& line : std::span(lines_).last(std::min(sample, lines_.size()))) {
        if (const Row row = row_of(line.text); !is_comment(line)) {
          auto& [rows, uncut, numbers, used] = widths[row.size()];
          ++lines, ++rows;
          uncut += std::ranges::count_if(row, is_uncut);
          numbers += std::ranges::count_if(row, is_real);
          used = std::max(used, filled_width(row));
        }
      }
      for (const auto& [width, tally] : widths) {
        const auto& [rows, uncut, numbers, used] = tally;
        const bool is_better =
            std::get<char>(best) == '\n' || std::pair(-uncut / rows, numbers) > std::get<0>(best);
        if (width > 1 && 2 * rows >= lines && is_better) {
          best = {{-uncut / rows, numbers}, delimiter_, width, std::max<std::size_t>(used, 1)};
        }
      }
    }
    std::tie(std::ignore, delimiter_, width_, used_) = best;
  }

  /// How the cells of a line compare with those below them.
  struct Contrast {
    Index numbers = 0;
    /// The words that occur again.
    Index known = 0;
    /// The others, in the columns of numbers and in the columns of words that repeat.
    Index over_numbers = 0;
    Index over_categories = 0;
    std::string first_new{};
  };

  Contrast contrast(const Row& row, std::size_t k) const {
    constexpr std::size_t least_rows = 8;
    std::vector<Row> below;
    for (++k; k < lines_.size() && below.size() < sample; ++k) {
      if (Row other = row_of(lines_[k].text); other.size() == width_ && !is_comment(lines_[k])) {
        below.push_back(std::move(other));
      }
    }
    Contrast found{.numbers = std::ranges::count_if(row, is_real)};
    for (std::size_t j = 0; j < std::min(row.size(), width_); ++j) {
      std::set<std::string_view> words;
      Index lead = 0;
      for (const Row& other : below) {
        lead += (is_real(other[j]) ? 1 : 0) - (is_word(other[j]) ? 1 : 0);
        words.insert(other[j].text);
      }
      const bool repeats = below.size() >= least_rows && 2 * words.size() <= below.size();
      if (is_word(row[j]) && words.contains(row[j].text)) {
        ++found.known;
      } else if (is_word(row[j]) && (lead > 0 || repeats)) {
        ++(lead > 0 ? found.over_numbers : found.over_categories);
        found.first_new = found.first_new.empty()
                              ? concatenate(excerpt(row[j].text), " in column ", j + 1)
                              : found.first_new;
      }
    }
    return found;
  }

  std::size_t known_names(const Row& row) const {
    std::set<std::string> spelled;
    for (const Field& field : row) {
      spelled.insert(lower_case(field.text));
    }
    return std::ranges::count_if(options_.names, [&](const std::string& name) {
      return !name.empty() && spelled.contains(lower_case(name));
    });
  }

  enum class Role { title, header, row };

  Role role_of(const Row& row, std::size_t k) const {
    const Contrast found = contrast(row, k);
    const bool is_text = found.numbers == 0 && found.known == 0;
    if (!names_.empty()) {  // Units may follow, but no row to predict for is ever passed over.
      return is_text && found.over_numbers > 0 && !options_.needs_every_row ? Role::title
                                                                            : Role::row;
    }
    const std::size_t named = known_names(row);
    if (named > 0 && (is_text || named == options_.names.size())) {
      return Role::header;
    }
    if (row.size() != width_ || (filled_width(row) == 1 && used_ > 1)) {
      const bool is_title =
          is_word(row[0]) && found.known == 0 && found.numbers + 1 < static_cast<Index>(width_);
      return is_title ? Role::title : Role::row;
    }
    const bool has_quantity =
        width_ == 1 && is_data({row[0].text.substr(row[0].text.rfind(' ') + 1)});
    const Index new_words =
        found.over_numbers + (options_.needs_every_row ? 0 : found.over_categories);
    if ((is_text && new_words > 0 && !has_quantity) ||
        (width_ > 2 && !is_filled(row[0]) && counts_from_zero(std::span(row).subspan(1)))) {
      return Role::header;
    }
    if (found.known == 0 && !found.first_new.empty()) {
      fail(k, found.first_new,
           " is unlike the cells below it, so this could be a header or a row; give --header-rows "
           "1 or 0");
    }
    if (width_ > 1 && counts_from_zero(row) && k + 1 < lines_.size()) {
      fail(k, "0, 1, ... could be a header or a row; give --header-rows 1 or 0");
    }
    return Role::row;
  }

  /// Finds the names, and returns the place of the first row.
  std::size_t read_top(std::vector<std::string>& notes) {
    Row above;
    std::size_t k = 0;
    for (Index headings = 0; k < lines_.size() && !may_be_row(lines_[k]); ++k) {
      const std::string_view text = lines_[k].text;
      const bool is_marked = text.starts_with("# ") &&
                             known_names(row_of(text)) <= known_names(row_of(text.substr(2)));
      const Row row = row_of(text.substr(is_marked ? 2 : 0));
      if (is_comment(lines_[k])) {  // NumPy writes its header as one.
        const bool is_header = options_.needs_every_row ? known_names(row) > 0 : text[0] == '#';
        above = is_header && row.size() == width_ ? row : above;
        continue;
      }
      if (filled_width(row) == 0) {
        if (options_.needs_every_row && !names_.empty() && headings >= options_.header_rows) {
          break;
        }
        continue;
      }
      const bool is_full = row.size() == width_ && (filled_width(row) > 1 || used_ == 1);
      const Role given = headings++ >= options_.header_rows
                             ? Role::row
                             : (is_full && names_.empty() ? Role::header : Role::title);
      const Role role = options_.header_rows ? given : role_of(row, k);
      if (role == Role::row) {
        break;
      }
      (role == Role::header ? names_ : above) = row;
      if (role == Role::title) {
        notes.push_back(
            concatenate(source_.where(lines_[k].number), ": skipped the heading ", excerpt(text)));
      }
    }
    take_names(above, k);
    return k;
  }

  /// R writes no name above its row labels.
  void take_names(const Row& above, std::size_t k) {
    const bool is_short =
        above.size() + 1 == width_ && std::ranges::all_of(above, is_word) && !above.empty() &&
        (above[0].quoted || (delimiter_ != blanks && width_ > 2 && !options_.header_rows));
    if (names_.empty() && (is_short || (above.size() == width_ &&
                                        filled_width(above) >= std::min<std::size_t>(used_, 2)))) {
      names_ = above;
    }
    if (names_.size() + 1 == width_ && !names_.empty() && names_[0].quoted) {
      names_.insert(names_.begin(), Field{});
    }
    if (!names_.empty() && names_.size() != width_) {
      fail(std::min(k, lines_.size() - 1), "the header has ", names_.size(),
           " names, but the rows have ", width_, " values");
    }
  }

  /// Whether a comment has a row's cells: with numbers among them, or starting like #ff0000.
  bool may_be_row(const Line& line) const {
    const Row row = is_comment(line) ? row_of(line.text) : Row{};
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(row, is_real));
    const bool is_cell =
        numbers > 0 || ((!names_.empty() || !table_.lines.empty()) && line.text[1] != ' ');
    return row.size() == width_ && is_cell && (delimiter_ != blanks || numbers + 1 == width_);
  }

  void add_row(std::size_t k) {
    const Line& line = lines_[k];
    if (is_comment(line)) {
      // Among numbers that only train, it is a row that was struck out.
      const bool matters =
          options_.needs_every_row ||
          !is_real({std::string(trimmed(line.text.substr(1, line.text.find(delimiter_, 2) - 1)))});
      if (matters && may_be_row(line)) {
        fail(k, excerpt(line.text),
             " could be a comment or a row; remove it, or put its first cell in quotes");
      }
      return;
    }
    const Row row = row_of(line.text);
    const bool is_inside = !table_.lines.empty() || !names_.empty();
    empty_rows_ += width_ == 1 && is_inside && k > 0 ? line.number - lines_[k - 1].number - 1 : 0;
    if (filled_width(row) == 0) {
      ++empty_rows_;
      return;
    }
    if (row.size() != width_) {
      fail(k, "this row has ", row.size(), " values, but most have ", width_,
           table_.lines.empty() ? "; if it is a heading, give --header-rows" : "");
    }
    for (; empty_rows_ > 0 && options_.needs_every_row; --empty_rows_) {
      add_cells(Row(width_), line.number - empty_rows_);
    }
    add_cells(row, line.number);
  }

  void add_cells(const Row& row, Index line) {
    table_.lines.push_back(line);
    for (std::size_t j = 0; j < width_; ++j) {
      std::string text = row[j].text;
      const Cell cell = parse_cell(text);
      if (is_gap(text) || std::isnan(cell.value.real())) {
        const bool may_be_name = row[j].quoted || text == "None" || text == "none" || text == "-" ||
                                 text == "." || text == "n.a.";
        table_.columns[j].append(may_be_name && !text.empty() ? Kind::gap_or_name : Kind::gap,
                                 text);
      } else if (cell.error != std::errc{} || cell.is_complex ||
                 (row[j].quoted && decimal_.take(cell.mark, text, line))) {
        table_.columns[j].append(Kind::word, text);
      } else if (const auto conflict = decimal_.take(cell.mark, text, line)) {
        throw FileError(source_.where(line), *conflict);
      } else {
        std::ranges::replace(text, ',', row[j].quoted ? ',' : '.');
        table_.columns[j].append(Kind::number, text, cell.value.real());
      }
    }
  }

  /// Drops the margins, and a first column with no name, as pandas and R write row labels.
  void name_columns(std::vector<std::string>& notes) {
    std::vector<nn::Cells>& columns = table_.columns;
    for (std::size_t j = 0; j < names_.size(); ++j) {
      columns[j].name = names_[j].text;
    }
    const auto is_margin = [&](const nn::Cells& cells) {
      return cells.name.empty() && cells.is_blank() &&
             columns.size() > std::max<std::size_t>(names_.empty() ? options_.least_width : 1, 1);
    };
    while (is_margin(columns.back())) {
      columns.pop_back();
    }
    while (is_margin(columns.front())) {
      columns.erase(columns.begin());
    }
    if (columns.size() > 1 && columns[0].name.empty() && !columns[1].name.empty()) {
      columns.erase(columns.begin());
      notes.push_back(source_.where(table_.lines[0]) +
                      ": skipped the first column, which has no name, as row labels");
    }
  }

  TextLines& source_;
  SampleOptions options_;
  DecimalMark decimal_;
  std::vector<Line> lines_;
  char delimiter_ = blanks;
  /// The cells in a row, and those before its margin.
  std::size_t width_ = 0;
  std::size_t used_ = 0;
  Row names_;
  /// Since the last row. Those at the end of the file are none.
  Index empty_rows_ = 0;
  nn::Table table_;
};

}  // namespace hone::detail
