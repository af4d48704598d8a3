// safetensors files of FP32 tensors: the header's length, a JSON header, and then the values.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <map>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "hone/nn/json_text.hpp"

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
      if (key != "__metadata__") {
        read_entry(json, key);
      } else if (std::exchange(has_metadata_, true)) {
        json.fail();
      } else if (!json.null()) {
        json.object([&](const std::string& field) { file_.metadata[field] = json.string(); });
      }
    });
    json.require_end();
    read_tensors();
    return std::move(file_);
  }

 private:
  struct Entry {
    std::vector<Index> offsets;
    std::vector<Index> shape;
    std::string key;

    bool operator<(const Entry& other) const { return offsets < other.offsets; }
  };

  /// As in the format's own library, the last entry of a name is the one that counts.
  void read_entry(JsonText& json, const std::string& key) {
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
    entries_[key] = {offsets, lists["shape"], key};
  }

  /// The tensors must fill the data, with no gap and no overlap.
  void read_tensors() {
    std::vector<Entry> in_order;
    for (auto& [key, entry] : entries_) {
      in_order.push_back(std::move(entry));
    }
    std::sort(in_order.begin(), in_order.end());
    Index used = 0;
    for (const auto& [offsets, shape, key] : in_order) {
      if (offsets[1] > std::ssize(data_)) {
        throw FileError(name_, "the file ends inside tensor ", excerpt(key));
      }
      if (offsets[0] != std::exchange(used, offsets[1])) {
        throw FileError(name_, "tensor ", excerpt(key),
                        " does not start where the one before ends");
      }
      const auto bytes = static_cast<std::size_t>(offsets[1] - offsets[0]);
      Tensor& tensor = file_.tensors[key] = {shape, std::vector<float>(bytes / sizeof(float))};
      data_.copy(reinterpret_cast<char*>(tensor.values.data()), bytes, offsets[0]);
    }
    if (used != std::ssize(data_)) {
      throw FileError(name_, "there is more data than the header describes");
    }
  }

  std::string_view data_;
  std::string name_;
  bool has_metadata_ = false;
  std::map<std::string, Entry> entries_;
  TensorFile file_;
};

}  // namespace hone::detail
