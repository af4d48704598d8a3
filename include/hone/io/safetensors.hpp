// safetensors files of FP32 tensors: the header's length, a JSON header, and then the values.
#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "hone/io/json_text.hpp"

namespace hone::detail {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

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

inline void write_safetensors(std::ostream& out, const TensorFile& file) {
  constexpr Index alignment = 8;
  std::string header = "{\"__metadata__\":{";
  for (const auto& [key, value] : file.metadata) {
    header += (header.ends_with('{') ? "" : ",") + json_string(key) + ':' + json_string(value);
  }
  header += '}';
  Index offset = 0;
  for (const auto& [name, tensor] : file.tensors) {
    const Index end = offset + std::ssize(tensor.values) * Index{sizeof(float)};
    header += ',' + json_string(name) + R"(:{"dtype":"F32","shape":[)" + joined(tensor.shape) +
              R"(],"data_offsets":[)" + joined({offset, end}) + "]}";
    offset = end;
  }
  header += '}';
  header.resize(static_cast<std::size_t>(round_up(std::ssize(header), alignment)), ' ');
  const std::uint64_t length = header.size();
  out.write(reinterpret_cast<const char*>(&length), sizeof length) << header;
  for (const auto& [name, tensor] : file.tensors) {
    out.write(reinterpret_cast<const char*>(tensor.values.data()),
              std::ssize(tensor.values) * Index{sizeof(float)});
  }
}

class SafetensorsReader {
 public:
  SafetensorsReader(std::string_view bytes, std::string name)
      : data_(bytes), name_(std::move(name)) {}

  /// Throws FileError for a file that is damaged, or that holds anything but FP32.
  TensorFile read() && {
    std::uint64_t length = 0;
    data_.copy(reinterpret_cast<char*>(&length), sizeof length);
    if (data_.size() <= sizeof length || data_[sizeof length] != '{') {
      throw FileError(name_, "not a safetensors file");
    }
    if (length > data_.size() - sizeof length) {
      throw FileError(name_, "the file ends inside its header");
    }
    JsonText json(data_.substr(sizeof length, length), name_);
    data_.remove_prefix(sizeof length + length);
    json.object([&](const std::string& key) {
      if (key == "__metadata__") {
        json.object([&](const std::string& field) { file_.metadata[field] = json.string(); });
      } else {
        file_.tensors[key] = read_tensor(json, key);
      }
    });
    json.require_end();
    if (used_ != std::ssize(data_)) {
      throw FileError(name_, "there is more data than the header describes");
    }
    return std::move(file_);
  }

 private:
  Tensor read_tensor(JsonText& json, const std::string& key) {
    std::string type;
    std::map<std::string, std::vector<Index>> lists;
    json.object([&](const std::string& field) {
      if (field == "dtype") {
        type = json.string();
      } else {
        lists[field] = json.whole_numbers();
      }
    });
    if (type != "F32") {
      throw FileError(name_, "tensor ", excerpt(key), " has type ", excerpt(type), ", not F32");
    }
    const std::vector<Index>& offsets = lists["data_offsets"];
    double bytes = sizeof(float);
    for (const Index size : lists["shape"]) {
      bytes *= static_cast<double>(size);
    }
    if (offsets.size() != 2 || static_cast<double>(offsets[1] - offsets[0]) != bytes) {
      throw FileError(name_, "the size of tensor ", excerpt(key), " does not match its shape");
    }
    if (offsets[1] > std::ssize(data_) || (used_ += offsets[1] - offsets[0]) > std::ssize(data_)) {
      throw FileError(name_, "the file ends inside tensor ", excerpt(key));
    }
    Tensor tensor{lists["shape"], std::vector<float>((offsets[1] - offsets[0]) / sizeof(float))};
    data_.copy(reinterpret_cast<char*>(tensor.values.data()), offsets[1] - offsets[0], offsets[0]);
    return tensor;
  }

  std::string_view data_;
  std::string name_;
  Index used_ = 0;
  TensorFile file_;
};

}  // namespace hone::detail
