// IDX files of unsigned bytes, the format of MNIST and its relatives.
#pragma once

#include <algorithm>
#include <array>
#include <istream>
#include <string>

#include "file_matrix.hpp"

namespace hone::detail {

/// A matrix with one column for each item: the pixels of an image, or a label.
/// Throws FileError, with `name`, for a file that is damaged or too large.
inline FileMatrix read_idx(std::istream& in, const std::string& name, double max_bytes) {
  constexpr Index unsigned_bytes = 0x08;
  constexpr Index most_dimensions = 3;
  const auto read_word = [&] {
    std::array<unsigned char, 4> bytes{};
    if (!in.read(reinterpret_cast<char*>(bytes.data()), bytes.size())) {
      throw FileError(name, "the file ends inside the IDX header");
    }
    return Index{bytes[0]} << 24 | Index{bytes[1]} << 16 | Index{bytes[2]} << 8 | Index{bytes[3]};
  };
  const Index magic = read_word();
  const Index dimensions = magic & 0xff;
  if (magic >> 8 != unsigned_bytes || dimensions < 1 || dimensions > most_dimensions) {
    throw FileError(name, "not an IDX file of unsigned bytes in 1 to 3 dimensions");
  }
  FileMatrix items{.rows = 1, .cols = read_word()};
  for (Index dimension = 1; dimension < dimensions; ++dimension) {
    // Capped so that the product cannot overflow. Such a size is refused anyway.
    items.rows = std::min(items.rows, Index{1} << 30) * read_word();
  }
  items.reserve(name, max_bytes);
  while (items.values.size() < items.value_count()) {
    const int byte = in.rdbuf()->sbumpc();
    if (byte == std::istream::traits_type::eof()) {
      throw FileError(name, "the file ends after ", items.values.size(), " of ",
                      items.value_count(), " values");
    }
    items.values.push_back(byte);
  }
  if (in.peek() != std::istream::traits_type::eof()) {
    throw FileError(name, "there is more data after the ", items.value_count(), " values");
  }
  return items;
}

}  // namespace hone::detail
