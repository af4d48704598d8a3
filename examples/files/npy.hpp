// NumPy's .npy files: a magic string, a Python dictionary that describes the array, and raw data.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <istream>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hone/formats/decimal.hpp>
#include <hone/formats/float.hpp>
#include "file_matrix.hpp"

namespace hone::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr char native_byte_order = std::endian::native == std::endian::little ? '<' : '>';

/// Returns false if a finite number is too large for FP64.
template <class T>
bool widen_npy(const char* from, std::size_t count, double* to) {
  for (std::size_t i = 0; i < count; ++i) {
    std::array<char, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), from + i * sizeof(T), sizeof(T));
    const T value = std::bit_cast<T>(bytes);
    to[i] = static_cast<double>(value);
    if (std::isinf(to[i]) &&
        std::isfinite(static_cast<std::conditional_t<(sizeof(T) > 8), T, double>>(value))) {
      return false;
    }
  }
  return true;
}

struct NpyType {
  /// NumPy names a type by its size, by one letter, or by a word.
  std::array<std::string_view, 3> names;
  /// Of one part, if the type is complex.
  std::size_t bytes;
  decltype(&widen_npy<double>) widen;
};

/// A file does not say whose long double it holds. Like NumPy, this takes the machine's own.
inline constexpr auto npy_types = std::to_array<NpyType>({
    {{"f8", "d", "float64"}, 8, widen_npy<double>},
    {{"f4", "f", "float32"}, 4, widen_npy<float>},
    {{"f2", "e", "float16"}, 2, widen_npy<fp16>},
    {{"i8", "q", "int64"}, 8, widen_npy<std::int64_t>},
    {{"i4", "i", "int32"}, 4, widen_npy<std::int32_t>},
    {{"i2", "h", "int16"}, 2, widen_npy<std::int16_t>},
    {{"i1", "b", "int8"}, 1, widen_npy<std::int8_t>},
    {{"u8", "Q", "uint64"}, 8, widen_npy<std::uint64_t>},
    {{"u4", "I", "uint32"}, 4, widen_npy<std::uint32_t>},
    {{"u2", "H", "uint16"}, 2, widen_npy<std::uint16_t>},
    {{"u1", "B", "uint8"}, 1, widen_npy<std::uint8_t>},
    {{"b1", "?", "bool"}, 1, widen_npy<std::uint8_t>},
    {{"l", "l", "long"}, sizeof(long), widen_npy<long>},
    {{"c16", "D", "complex128"}, 8, widen_npy<double>},
    {{"c8", "F", "complex64"}, 4, widen_npy<float>},
    {{sizeof(long double) == 16 ? "f16" : "g", "g", "longdouble"},
     sizeof(long double),
     widen_npy<long double>},
    {{sizeof(long double) == 16 ? "c32" : "G", "G", "clongdouble"},
     sizeof(long double),
     widen_npy<long double>},
});

class NpyReader {
 public:
  NpyReader(std::istream& in, std::string name) : in_(in), name_(std::move(name)) {}

  FileMatrix read(double max_bytes) {
    read_header();
    const std::string_view descriptor = field("descr", "'\"", "'\"");
    const NpyType& type = find_type(descriptor);
    FileMatrix matrix = parse_shape();
    const std::string_view order = after("fortran_order");
    if (!order.starts_with("True") && !order.starts_with("False")) {
      throw FileError(name_, "'fortran_order' is neither True nor False: ", excerpt(order));
    }
    matrix.layout = order.starts_with("True") ? Layout::column_major : Layout::row_major;
    matrix.is_complex = type.names[2].starts_with('c');
    matrix.reserve(name_, max_bytes);
    const bool has_order = descriptor[0] == '<' || descriptor[0] == '>';
    read_values(type, has_order && descriptor[0] != native_byte_order, matrix.value_count(),
                matrix.values);
    if (in_.peek() != std::istream::traits_type::eof()) {
      throw FileError(name_, "there is more data after the ", matrix.rows, " x ", matrix.cols,
                      " array");
    }
    return matrix;
  }

 private:
  std::string read_header_bytes(std::size_t count) {
    std::string bytes(count, '\0');
    if (!in_.read(bytes.data(), static_cast<std::streamsize>(count))) {
      throw FileError(name_, "the file ends inside the .npy header");
    }
    return bytes;
  }

  void read_header() {
    constexpr std::size_t longest_header = 1 << 20;
    if (read_header_bytes(npy_magic.size()) != npy_magic) {
      throw FileError(name_, "not a .npy file: it does not begin with \\x93NUMPY");
    }
    const int version = static_cast<unsigned char>(read_header_bytes(2)[0]);
    if (version < 1 || version > 3) {
      throw FileError(name_, "unknown .npy version ", version);
    }
    const std::string little_endian = read_header_bytes(version == 1 ? 2 : 4);
    std::size_t length = 0;
    for (std::size_t i = 0; i < little_endian.size(); ++i) {
      length |= std::size_t{static_cast<unsigned char>(little_endian[i])} << (8 * i);
    }
    if (length > longest_header) {
      throw FileError(name_, "the .npy header claims to be ", length, " bytes long");
    }
    header_ = read_header_bytes(length);
    std::erase(header_, ' ');
  }

  /// The rest of the header from the value of a key on.
  std::string_view after(std::string_view key) const {
    for (const char quote : {'\'', '"'}) {
      const std::string label = concatenate(quote, key, quote, ':');
      if (const std::size_t at = header_.find(label); at != std::string::npos) {
        return std::string_view(header_).substr(at + label.size());
      }
    }
    throw FileError(name_, "the .npy header has no '", key, "'");
  }

  /// A value, without the characters that open and close it.
  std::string_view field(std::string_view key, const char* opening, const char* closing) const {
    const std::string_view rest = after(key);
    const std::size_t end = rest.find_first_of(closing, 1);
    if (rest.find_first_of(opening) != 0 || end == std::string_view::npos) {
      throw FileError(name_, "cannot use the .npy header's '", key, "': ", excerpt(rest));
    }
    return rest.substr(1, end - 1);
  }

  const NpyType& find_type(std::string_view descriptor) const {
    const std::string_view code = descriptor.substr(descriptor.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* type = std::ranges::find_if(
        npy_types, [&](const NpyType& t) { return std::ranges::count(t.names, code) > 0; });
    if (type == npy_types.end()) {
      throw FileError(name_, "the element type is ", excerpt(descriptor),
                      ", which is not a number");
    }
    return *type;
  }

  FileMatrix parse_shape() const {
    const std::string_view tuple = field("shape", "(", ")");
    std::vector<Index> sizes;
    for (std::string_view rest = tuple; !rest.empty();) {
      const std::string_view item = rest.substr(0, rest.find(','));
      // Python 2 ends a long integer with L.
      const std::string_view word = item.substr(0, item.size() - (item.ends_with('L') ? 1 : 0));
      Index size = 0;
      if (read_decimal(word, size) != std::errc{} || size < 0) {
        throw FileError(name_, "the shape ", excerpt(tuple), " is not a list of sizes");
      }
      sizes.push_back(size);
      rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    }
    if (sizes.empty() || sizes.size() > 2) {
      throw FileError(name_, "the array has ", sizes.size(), " dimensions, but must have 1 or 2");
    }
    return {
        .rows = sizes[0], .cols = sizes.size() == 2 ? sizes[1] : 1, .is_vector = sizes.size() == 1};
  }

  void read_values(const NpyType& type, bool swap_bytes, std::size_t total,
                   std::vector<double>& values) {
    constexpr std::size_t chunk_length = 1 << 14;
    std::vector<char> chunk(chunk_length * type.bytes);
    for (std::size_t done = 0; done < total; done += chunk_length) {
      const std::size_t count = std::min(chunk_length, total - done);
      if (!in_.read(chunk.data(), static_cast<std::streamsize>(count * type.bytes))) {
        throw FileError(name_, "the file ends after ", done + in_.gcount() / type.bytes, " of ",
                        total, " numbers");
      }
      for (std::size_t i = 0; swap_bytes && i < count; ++i) {
        std::reverse(chunk.data() + i * type.bytes, chunk.data() + (i + 1) * type.bytes);
      }
      values.resize(done + count);
      if (!type.widen(chunk.data(), count, values.data() + done)) {
        throw FileError(name_, "a number is outside the range of FP64");
      }
    }
  }

  std::istream& in_;
  std::string name_;
  /// Without its spaces.
  std::string header_;
};

/// Writes version 1.0, with FP64 elements.
inline void write_npy(std::ostream& out, const FileMatrix& matrix) {
  constexpr Index alignment = 64;
  constexpr Index preamble_bytes = 10;
  std::string header =
      concatenate("{'descr': '", native_byte_order, matrix.is_complex ? "c16" : "f8",
                  "', 'fortran_order': ", matrix.layout == Layout::column_major ? "True" : "False",
                  ", 'shape': (", std::to_string(matrix.rows), ",",
                  matrix.is_vector ? "" : " " + std::to_string(matrix.cols), "), }");
  const Index length =
      round_up(preamble_bytes + std::ssize(header) + 1, alignment) - preamble_bytes;
  header.resize(static_cast<std::size_t>(length) - 1, ' ');
  out << npy_magic << '\1' << '\0' << static_cast<char>(length & 0xff)
      << static_cast<char>(length >> 8) << header << '\n';
  out.write(reinterpret_cast<const char*>(matrix.values.data()),
            static_cast<std::streamsize>(matrix.values.size() * sizeof(double)));
}

}  // namespace hone::detail
