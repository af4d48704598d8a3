// Named tensors in a file. Only safetensors.hpp sees JSON, and `hone::compiled` has that compiled.
#pragma once

#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "hone/core/file_error.hpp"

namespace hone::detail {

/// The last index runs fastest.
struct Tensor {
  std::vector<Index> shape;
  std::vector<float> values{};
  /// "F32", which has `values`, or else "I8" or "U8", which have `bytes`.
  std::string type = "F32";
  std::string bytes{};

  bool has_floats() const { return type == "F32"; }

  std::string_view data() const {
    if (!has_floats()) {
      return bytes;
    }
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
  }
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

/// Throws FileError for a file that is damaged, or that holds any other type.
template <class = void>
HONE_EXPORT TensorFile read_safetensors(std::string_view bytes, const std::string& name);

/// Throws std::invalid_argument unless they are UTF-8.
template <class = void>
HONE_EXPORT std::string names_as_json(const std::vector<std::string>& names);

/// Throws a FileError for that file unless the text is a list of strings.
template <class = void>
HONE_EXPORT std::vector<std::string> names_from_json(std::string_view text,
                                                     const std::string& file);

}  // namespace hone::detail
