// A libFuzzer target for the reader that HONE_FUZZ_READER names. Any input must give a FileError,
// or a consistent matrix that survives being written and read again.

#include <cstdint>
#include <cstdlib>
#include <hone/nn/safetensors.hpp>
#include <sstream>
#include "../../examples/files/idx.hpp"
#include "../../examples/files/read.hpp"
#include "../../examples/files/sample_table.hpp"

namespace {

using namespace hone::detail;

constexpr double max_bytes = 1 << 16;

FileMatrix read(const std::string& reader, std::istream& in) {
  if (reader == "safetensors") {
    SafetensorsReader(std::string(std::istreambuf_iterator<char>(in), {}), "fuzz").read();
    return {};
  }
  if (reader == "idx") {
    return read_idx(in, "fuzz", max_bytes);
  }
  TableOptions options;
  int kind = 0;
  if (reader == "table") {
    const int choice = in.get() & 0xff;
    kind = in.get() & 3;
    options.decimal = static_cast<Mark>(choice % 3);
    options.header_rows =
        choice / 3 % 4 == 0 ? std::optional<hone::Index>(choice / 12 % 3) : std::nullopt;
    options.vector_length =
        choice > 127 ? std::optional<hone::Index>(choice / 16 % 4) : std::nullopt;
  }
  return read_any(in, "fuzz." + reader, max_bytes, [&](TextLines& lines) {
    if (kind < 2) {
      return TableReader(lines, options, max_bytes).read();
    }
    FileMatrix none;
    const hone::nn::Table table =
        SampleReader(lines, {options, {"x"}, 2, kind == 3}, max_bytes).read(none.notes);
    if (table.rows() != std::ssize(table.lines)) {
      std::abort();
    }
    return none;
  });
}

bool survives_writing(const FileMatrix& matrix) {
  std::stringstream text;
  write_matrix_market(text, matrix);
  const FileMatrix copy = read_matrix(text, "copy.mtx", 2 * max_bytes);
  bool same = copy.rows == matrix.rows && copy.cols == matrix.cols;
  for (hone::Index j = 0; same && j < matrix.cols; ++j) {
    for (hone::Index i = 0; i < matrix.rows; ++i) {
      same = same && (copy.at(i, j) == matrix.at(i, j) || matrix.at(i, j) != matrix.at(i, j));
    }
  }
  return same;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const char* reader = std::getenv("HONE_FUZZ_READER");
  std::istringstream in(std::string(reinterpret_cast<const char*>(data), size));
  FileMatrix matrix;
  try {
    matrix = read(reader == nullptr ? "table" : reader, in);
  } catch (const FileError&) {
    return 0;
  }
  if (matrix.values.size() != matrix.value_count() || !survives_writing(matrix)) {
    std::abort();
  }
  return 0;
}
