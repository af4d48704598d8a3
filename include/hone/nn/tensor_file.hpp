// Named tensors in a file. Only safetensors.hpp sees JSON, and `hone::compiled` has that compiled.
#pragma once

#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "hone/core/file_error.hpp"

namespace hone::detail {

struct Tensor {
  std::vector<Index> shape;
  /// The last index runs fastest.
  std::vector<float> values;
};

struct TensorFile {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

inline std::string joined(const std::vector<Index>& values) {
  std::string text;
  for (const Index value : values) {
    text.append(text.empty() ? "" : ",").append(std::to_string(value));
  }
  return text;
}

/// Throws std::invalid_argument unless the metadata is UTF-8.
template <class = void>
HONE_EXPORT void write_safetensors(std::ostream& out, const TensorFile& file);

/// Throws FileError for a file that is damaged, or that holds anything but FP32.
template <class = void>
HONE_EXPORT TensorFile read_safetensors(std::string_view bytes, const std::string& name);

}  // namespace hone::detail
