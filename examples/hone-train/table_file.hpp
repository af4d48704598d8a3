// A table from a file of any format.
#pragma once

#include <hone/nn/spellings.hpp>
#include <iomanip>
#include <iostream>

#include "../files/input_file.hpp"
#include "../files/sample_table.hpp"

inline bool is_utf8(const std::vector<std::string>& texts) {
  try {
    hone::detail::names_as_json(texts);
  } catch (const std::invalid_argument&) {
    return false;
  }
  return true;
}

/// A model's names are UTF-8. One in an unknown encoding is escaped, so it still matches itself.
inline std::string storable(const std::string& name) {
  std::string escaped;
  for (const unsigned char byte : name) {
    escaped += byte < 0x80 ? std::string(1, static_cast<char>(byte))
                           : hone::detail::concatenate('%', std::hex, int{byte});
  }
  return escaped == name || is_utf8({name}) ? name : escaped;
}

inline hone::nn::Table table_of(const FileMatrix& matrix) {
  hone::nn::Table table{std::vector<hone::nn::Cells>(matrix.cols)};
  for (hone::Index j = 0; j < matrix.cols; ++j) {
    for (hone::Index i = 0; i < matrix.rows; ++i) {
      table.columns[j].append(matrix.at(i, j).real());
    }
  }
  return table;
}

/// Says on standard error what it passed over.
inline hone::nn::Table read_table(const std::string& path,
                                  const hone::detail::SampleOptions& options) {
  InputFile in(path);
  const double limit = largest_matrix_bytes();
  hone::nn::Table table;
  const FileMatrix matrix =
      hone::detail::read_any(in, path, limit, [&](hone::detail::TextLines& lines) {
        FileMatrix none;
        table = hone::detail::SampleReader(lines, options, limit).read(none.notes);
        return none;
      });
  for (const std::string& note : matrix.notes) {
    std::cerr << note << '\n';
  }
  if (table.columns.empty() && (matrix.is_complex || matrix.cols < 1 || matrix.rows < 1)) {
    throw FileError(path, "it needs rows of real numbers");
  }
  for (hone::nn::Cells& cells : table.columns) {
    cells.name = storable(cells.name);
  }
  return table.columns.empty() ? table_of(matrix) : std::move(table);
}
