// Matrix Market files, read into a dense matrix and written as an array.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>
#include <ostream>
#include <string>
#include <vector>

#include "fields.hpp"
#include "numbers.hpp"

namespace hone::detail {

class MatrixMarketReader {
 public:
  /// `lines` is at its first line.
  explicit MatrixMarketReader(TextLines& lines) : lines_(lines) {}

  FileMatrix read(double max_bytes) && {
    read_banner();
    read_size();
    matrix_.reserve(lines_.where(lines_.line().number), max_bytes);
    coordinate_ ? read_coordinates() : read_array();
    if (next_data_line()) {
      lines_.fail("more entries than the ", entries_, " that the header announces");
    }
    if (symmetry_ != Symmetry::general) {
      mirror();
    }
    return std::move(matrix_);
  }

 private:
  enum class Symmetry { general, symmetric, skew, hermitian };

  /// Empty beyond the last.
  std::string_view word(std::size_t position) const {
    return position < words_.size() ? std::string_view(words_[position].text) : "";
  }

  /// A count or an index, which the message calls `what`.
  Index whole_number(std::size_t position, std::string_view what) const {
    Index value = 0;
    if (parse_plain(word(position), value) != std::errc{} || value < 0) {
      lines_.fail(what, ' ', excerpt(word(position)), " is not a whole number from 0 to 2^63 - 1");
    }
    return value;
  }

  double real_number(std::size_t position) const {
    double value = 0;
    if (const std::errc error = parse_real(word(position), value); error != std::errc{}) {
      lines_.fail(excerpt(word(position)), explain_number(error));
    }
    return value;
  }

  std::string banner_word(std::size_t position,
                          std::initializer_list<std::string_view> choices) const {
    std::string found = lower_case(word(position));
    if (std::ranges::find(choices, found) == choices.end()) {
      std::string list;
      for (const std::string_view choice : choices) {
        list.append(" ").append(choice);
      }
      lines_.fail("the banner has ", excerpt(found), " where it needs one of:", list);
    }
    return found;
  }

  void read_banner() {
    split(lines_.line().text, blanks, words_);
    if (lower_case(word(0)) != "%%matrixmarket" && lower_case(word(0)) != "%matrixmarket") {
      lines_.fail("expected a %%MatrixMarket banner, but found ", excerpt(word(0)));
    }
    matrix_.is_vector = banner_word(1, {"matrix", "vector"}) == "vector";
    coordinate_ = banner_word(2, {"coordinate", "array"}) == "coordinate";
    const std::string field =
        banner_word(3, {"real", "complex", "double", "integer", "unsigned-integer", "pattern"});
    pattern_ = field == "pattern";
    matrix_.is_complex = field == "complex";
    const std::string symmetry =
        banner_word(4, {"general", "symmetric", "skew-symmetric", "hermitian"});
    symmetry_ = symmetry == "general" ? Symmetry::general : Symmetry::symmetric;
    symmetry_ = symmetry == "hermitian" ? Symmetry::hermitian : symmetry_;
    symmetry_ = symmetry == "skew-symmetric" ? Symmetry::skew : symmetry_;
    if (pattern_ && !coordinate_) {
      lines_.fail("a pattern needs the coordinate format, not array");
    }
  }

  bool next_data_line() {
    while (lines_.next()) {
      split(lines_.line().text, blanks, words_);
      if (!word(0).starts_with('%')) {
        return true;
      }
    }
    return false;
  }

  void require_words(std::size_t count, std::string_view what) const {
    if (words_.size() != count) {
      lines_.fail(what, " needs ", count, count == 1 ? " number" : " numbers",
                  ", but this line has ", words_.size());
    }
  }

  std::size_t dimensions() const { return matrix_.is_vector ? 1 : 2; }

  void read_size() {
    if (!next_data_line()) {
      lines_.fail("the file ends before the size line");
    }
    require_words(dimensions() + (coordinate_ ? 1 : 0), "the size line");
    matrix_.rows = whole_number(0, "the row count");
    matrix_.cols = matrix_.is_vector ? 1 : whole_number(1, "the column count");
    entries_ = coordinate_ ? whole_number(dimensions(), "the entry count") : 0;
    if (symmetry_ != Symmetry::general && matrix_.rows != matrix_.cols) {
      lines_.fail("a matrix with a symmetry must be square, but this one is ", matrix_.rows, " x ",
                  matrix_.cols);
    }
  }

  void next_entry(Index done, std::size_t words) {
    if (!next_data_line()) {
      lines_.fail("the file ends after ", done, " of ", entries_, " entries");
    }
    require_words(words, "an entry");
    const std::string_view last = word(words - 1);
    const std::size_t tail = last.size() - std::min(last.find_first_of(".eEdD"), last.size());
    const bool has_exponent = last.find_first_of("eEdD") != last.npos && is_digit(last.back());
    if (done + 1 == entries_ && lines_.stops_in_a_word()) {
      // Programs write all their numbers alike, and people write few digits.
      if (done > 0 && ((all_have_exponents_ && !has_exponent) || (tail < tail_ && tail_ > 3))) {
        lines_.fail("there is no line end, and ", excerpt(last), " is cut short beside the others");
      }
      matrix_.notes.push_back(lines_.where(lines_.line().number) +
                              ": there is no line end, so the last number may be cut short");
    }
    all_have_exponents_ = all_have_exponents_ && has_exponent;
    tail_ = done == 0 || tail == tail_ ? tail : 0;
  }

  Index index(std::size_t position, std::string_view what, Index count) const {
    const Index value = whole_number(position, what);
    if (value < 1 || value > count) {
      lines_.fail(what, ' ', value, " is outside 1 to ", count);
    }
    return value - 1;
  }

  std::size_t value_words() const {
    return pattern_ ? 0 : static_cast<std::size_t>(matrix_.parts());
  }

  /// Of element (i, j), from this word of the line on.
  std::complex<double> value(std::size_t position, Index i, Index j) const {
    if (pattern_) {
      return 1;
    }
    const std::complex<double> z(real_number(position),
                                 matrix_.is_complex ? real_number(position + 1) : 0);
    if (i == j && symmetry_ == Symmetry::skew && z != 0.0) {
      lines_.fail("a skew-symmetric matrix must have a zero diagonal");
    }
    if (i == j && symmetry_ == Symmetry::hermitian && z.imag() != 0) {
      lines_.fail("a Hermitian matrix must have a real diagonal");
    }
    return z;
  }

  /// Repeated entries are added.
  void read_coordinates() {
    matrix_.values.resize(matrix_.value_count());
    for (Index done = 0; done < entries_; ++done) {
      next_entry(done, dimensions() + value_words());
      const Index i = index(0, "row", matrix_.rows);
      const Index j = matrix_.is_vector ? 0 : index(1, "column", matrix_.cols);
      const std::complex<double> z = value(dimensions(), i, j);
      if (symmetry_ != Symmetry::general && i != j && matrix_.at(j, i) != 0.0) {
        lines_.fail("entries (", i + 1, ", ", j + 1, ") and (", j + 1, ", ", i + 1,
                    ") are both given; store one triangle, or call the matrix general");
      }
      matrix_.set(i, j, matrix_.at(i, j) + z);
    }
  }

  void read_array() {
    const Index n = matrix_.rows;
    const bool general = symmetry_ == Symmetry::general;
    const Index below = symmetry_ == Symmetry::skew ? 1 : 0;
    entries_ = general ? n * matrix_.cols : n * (n + 1) / 2 - below * n;
    Index done = 0;
    for (Index j = 0; j < matrix_.cols; ++j) {
      const Index first = general ? 0 : j + below;
      matrix_.values.resize(matrix_.position(first, j));
      for (Index i = first; i < n; ++i) {
        next_entry(done++, value_words());
        matrix_.append(value(0, i, j));
      }
    }
  }

  /// Of each pair of mirrored entries, at most one was given.
  void mirror() {
    const bool skew = symmetry_ == Symmetry::skew;
    for (Index j = 0; j < matrix_.cols; ++j) {
      for (Index i = j + 1; i < matrix_.rows; ++i) {
        const auto [row, column] = matrix_.at(i, j) != 0.0 ? std::pair(i, j) : std::pair(j, i);
        if (const auto z = matrix_.at(row, column); z != 0.0) {
          matrix_.set(column, row, skew ? -z : conjugate_if(symmetry_ == Symmetry::hermitian, z));
        }
      }
    }
  }

  TextLines& lines_;
  std::vector<Field> words_;
  FileMatrix matrix_;
  bool coordinate_ = false;
  bool pattern_ = false;
  Symmetry symmetry_ = Symmetry::general;
  Index entries_ = 0;
  /// Of the numbers that end the lines: their length from the point on, or 0 if that varies.
  std::size_t tail_ = 0;
  bool all_have_exponents_ = true;
};

/// Each number is the shortest text that reads back to the same bits.
inline void write_matrix_market(std::ostream& out, const FileMatrix& matrix) {
  out << "%%MatrixMarket matrix array " << (matrix.is_complex ? "complex" : "real") << " general\n"
      << std::to_string(matrix.rows) << ' ' << std::to_string(matrix.cols) << '\n';
  const auto write = [&out](double value, char after) {
    std::array<char, 32> text{};
    const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
    out.write(text.data(), end - text.data()).put(after);
  };
  for (Index j = 0; j < matrix.cols; ++j) {
    for (Index i = 0; i < matrix.rows; ++i) {
      write(matrix.at(i, j).real(), matrix.is_complex ? ' ' : '\n');
      if (matrix.is_complex) {
        write(matrix.at(i, j).imag(), '\n');
      }
    }
  }
}

}  // namespace hone::detail
