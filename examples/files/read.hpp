// A matrix from a file in any of the formats that hone reads.
#pragma once

#include <istream>
#include <string>

#include "matrix_market.hpp"
#include "npy.hpp"
#include "table.hpp"

namespace hone::detail {

/// The contents decide the format. The name only keeps a damaged Matrix Market or NumPy file from
/// being read as a table. Throws FileError, with the name and the line, for a file that is damaged,
/// ambiguous, or larger than `max_bytes` as a dense matrix.
template <class ReadTable>
FileMatrix read_any(std::istream& in, const std::string& name, double max_bytes,
                    const ReadTable& read_table) {
  const auto is_named = [&](const std::string& extension) {
    return lower_case(name).ends_with(extension) || lower_case(name).ends_with(extension + ".gz");
  };
  if (in.peek() == std::char_traits<char>::to_int_type(npy_magic[0]) ||
      (is_named(".npy") && in.peek() != '%')) {
    return NpyReader(in, name).read(max_bytes);
  }
  TextLines lines(in, name);
  if (!lines.next()) {
    lines.fail("the file is empty");
  }
  const std::string first = lower_case(trimmed(lines.line().text));
  if (is_named(".mtx") || is_named(".npy") ||
      (first.starts_with('%') && first.find("matrixmarket") != std::string::npos)) {
    return MatrixMarketReader(lines).read(max_bytes);
  }
  return read_table(lines);
}

inline FileMatrix read_matrix(std::istream& in, const std::string& name, double max_bytes,
                              const TableOptions& options = {}) {
  return read_any(in, name, max_bytes,
                  [&](TextLines& lines) { return TableReader(lines, options, max_bytes).read(); });
}

}  // namespace hone::detail
