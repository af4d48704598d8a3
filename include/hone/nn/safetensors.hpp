// safetensors files: the header's length, a JSON header, and then the values.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "hone/nn/tensor_file.hpp"

namespace hone::detail {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

using Json = nlohmann::ordered_json;

/// Floats come first, which keeps them aligned.
template <class Visit>
void in_stored_order(const TensorFile& file, const Visit& visit) {
  for (const bool floats : {true, false}) {
    for (const auto& [name, tensor] : file.tensors) {
      if (tensor.has_floats() == floats) {
        visit(name, tensor);
      }
    }
  }
}

inline std::string header_of(const TensorFile& file) {
  Json header{{"__metadata__", file.metadata}};
  Index offset = 0;
  in_stored_order(file, [&](const std::string& name, const Tensor& tensor) {
    const Index end = offset + std::ssize(tensor.data());
    header[name] = {
        {"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  });
  try {
    return header.dump();
  } catch (const Json::type_error& error) {
    throw_misuse("a note is not UTF-8, as JSON must be: ", error.what());
  }
}

template <class>
void write_safetensors(std::ostream& out, const TensorFile& file) {
  constexpr Index alignment = 8;
  std::string header = header_of(file);
  header.resize(static_cast<std::size_t>(round_up(std::ssize(header), alignment)), ' ');
  const std::uint64_t length = header.size();
  out.write(reinterpret_cast<const char*>(&length), sizeof length) << header;
  in_stored_order(file,
                  [&](const std::string& /*name*/, const Tensor& tensor) { out << tensor.data(); });
}

template <class>
std::string names_as_json(const std::vector<std::string>& names) {
  try {
    return Json(names).dump();
  } catch (const Json::type_error& error) {
    throw_misuse("a name is not UTF-8: ", error.what());
  }
}

template <class>
std::vector<std::string> names_from_json(std::string_view text, const std::string& file) {
  try {
    return Json::parse(text).get<std::vector<std::string>>();
  } catch (const Json::exception& error) {
    throw FileError(file, "a list of names is damaged: ", error.what());
  }
}

/// Version 1 checkpoints may have notes of any bytes, which is no JSON. They are parsed with each
/// byte as the character of that number.
inline std::string bytes_as_characters(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    text += byte < 0x80 ? std::string(1, static_cast<char>(byte))
                        : concatenate("\\u00", std::hex, +byte);
  }
  return text;
}

inline std::string characters_as_bytes(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_pair = static_cast<unsigned char>(text[i]) >= 0xc0 && i + 1 < text.size();
    bytes += is_pair ? static_cast<char>((text[i] & 3) << 6 | (text[i + 1] & 0x3f)) : text[i];
    i += is_pair ? 1 : 0;
  }
  return bytes;
}

class SafetensorsReader {
 public:
  SafetensorsReader(std::string_view bytes, std::string name)
      : data_(bytes), name_(std::move(name)) {}

  TensorFile read() && {
    std::uint64_t length = 0;
    data_.copy(reinterpret_cast<char*>(&length), sizeof length);
    if (data_.size() <= sizeof length || data_[sizeof length] != '{') {
      throw FileError(name_, "not a safetensors file");
    }
    if (length > data_.size() - sizeof length) {
      throw FileError(name_, "the file ends inside its header");
    }
    const std::string_view header = data_.substr(sizeof length, length);
    data_.remove_prefix(sizeof length + length);
    try {
      read_header(header);
    } catch (const Json::exception& error) {
      throw FileError(name_, "the header is damaged: ", error.what());
    }
    read_tensors();
    return std::move(file_);
  }

 private:
  struct Entry {
    std::vector<Index> offsets;
    std::vector<Index> shape;
    std::string key;
    std::string type;

    bool operator<(const Entry& other) const { return offsets < other.offsets; }
  };

  /// As in the format's own library, the last entry of a name counts, but metadata may not repeat.
  Json parse(std::string_view text) const {
    constexpr int deepest = 3;
    int metadata = 0;
    return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json& value) {
      metadata += depth == 1 && event == Json::parse_event_t::key && value == "__metadata__";
      if (depth > deepest || metadata > 1) {
        throw FileError(name_,
                        "the header is damaged: it is nested too deeply, or repeats its metadata");
      }
      return true;
    });
  }

  void read_header(std::string_view text) {
    const bool is_json = Json::accept(text);
    const Json header = is_json ? parse(text) : parse(bytes_as_characters(text));
    const auto as_saved = [&](const std::string& word) {
      return is_json ? word : characters_as_bytes(word);
    };
    for (const auto& entry : header.items()) {
      if (entry.key() != "__metadata__") {
        read_entry(entry.key(), entry.value());
      } else if (!entry.value().is_null()) {
        for (const auto& [key, value] : entry.value().get<decltype(file_.metadata)>()) {
          file_.metadata[as_saved(key)] = as_saved(value);
        }
      }
    }
  }

  std::vector<Index> whole_numbers(const std::string& key, const Json& list) const {
    const auto is_whole = [](const Json& n) {
      return n.is_number_unsigned() && n.get<Index>() >= 0;
    };
    if (!std::all_of(list.begin(), list.end(), is_whole)) {
      throw FileError(name_, "the shape or place of tensor ", excerpt(key),
                      " is no list of whole numbers");
    }
    return list.get<std::vector<Index>>();
  }

  void read_entry(const std::string& key, const Json& entry) {
    const auto type = entry.at("dtype").get<std::string>();
    if (type != "F32" && type != "I8" && type != "U8") {
      throw FileError(name_, "tensor ", excerpt(key), " has type ", excerpt(type), ", not F32");
    }
    const std::vector<Index> offsets = whole_numbers(key, entry.at("data_offsets"));
    const std::vector<Index> shape = whole_numbers(key, entry.at("shape"));
    double bytes = type == "F32" ? sizeof(float) : 1;
    for (const Index size : shape) {
      bytes *= static_cast<double>(size);
    }
    if (offsets.size() != 2 || static_cast<double>(offsets[1] - offsets[0]) != bytes) {
      throw FileError(name_, "the size of tensor ", excerpt(key), " does not match its shape");
    }
    entries_.push_back({offsets, shape, key, type});
  }

  /// The tensors must fill the data, with no gap and no overlap.
  void read_tensors() {
    std::sort(entries_.begin(), entries_.end());
    Index used = 0;
    for (const auto& [offsets, shape, key, type] : entries_) {
      if (offsets[1] > std::ssize(data_)) {
        throw FileError(name_, "the file ends inside tensor ", excerpt(key));
      }
      if (offsets[0] != std::exchange(used, offsets[1])) {
        throw FileError(name_, "tensor ", excerpt(key),
                        " does not start where the one before ends");
      }
      const auto bytes = static_cast<std::size_t>(offsets[1] - offsets[0]);
      Tensor& tensor = file_.tensors[key] = {.shape = shape, .type = type};
      if (tensor.has_floats()) {
        tensor.values.resize(bytes / sizeof(float));
        data_.copy(reinterpret_cast<char*>(tensor.values.data()), bytes, offsets[0]);
      } else {
        tensor.bytes = data_.substr(offsets[0], bytes);
      }
    }
    if (used != std::ssize(data_)) {
      throw FileError(name_, "there is more data than the header describes");
    }
  }

  std::string_view data_;
  std::string name_;
  std::vector<Entry> entries_;
  TensorFile file_;
};

template <class>
TensorFile read_safetensors(std::string_view bytes, const std::string& name) {
  return SafetensorsReader(bytes, name).read();
}

}  // namespace hone::detail
