// A file of tensors with hone's version and checksum. docs/checkpoints.md describes the formats.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "hone/formats/decimal.hpp"
#include "hone/nn/tensor_file.hpp"

namespace hone::detail {

/// A file has the oldest version that can hold it, so that more releases can read it.
inline constexpr std::string_view checkpoint_version = "1";
inline constexpr std::string_view compressed_version = "2";
inline constexpr std::string_view columns_version = "3";

/// The shortest text that reads back the same.
template <class T>
std::string exact_text(T value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// FNV-1a, over the contents and not their arrangement in the file.
inline std::string checksum(const TensorFile& file) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto add = [&](std::string_view bytes) {
    for (const char byte : bytes) {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  };
  for (const auto& [key, value] : file.metadata) {
    add(key == "hone.checksum" ? "" : concatenate(key, '=', value, '\n'));
  }
  for (const auto& [name, tensor] : file.tensors) {
    add(name + '=' + joined(tensor.shape) + '\n');
    add(tensor.data());
  }
  return exact_text(hash);
}

/// As in a torch.nn.Sequential in which each activation is a module too.
inline std::string tensor_name(Index layer, std::string_view part) {
  return concatenate(2 * layer, '.', part);
}

inline void copy_on_host(ConstView<float> from, MatrixView<float> to) {
  for (Index j = 0; j < to.cols(); ++j) {
    for (Index i = 0; i < to.rows(); ++i) {
      to(i, j) = from(i, j);
    }
  }
}

inline Tensor tensor_of(const std::vector<Index>& shape, ConstView<float> block) {
  Tensor tensor{shape, std::vector<float>(static_cast<std::size_t>(block.rows() * block.cols()))};
  copy_on_host(block, {tensor.values.data(), block.rows(), block.cols(), Layout::row_major});
  return tensor;
}

/// Every failure is a FileError. A file with none of hone's metadata is not checked.
class ModelFile {
 public:
  explicit ModelFile(const std::string& path) : path_(path) {
    std::ifstream in(path, std::ios::binary);
    std::ostringstream bytes;
    if (!in || (in.peek() != std::ifstream::traits_type::eof() && !(bytes << in.rdbuf())) ||
        in.bad()) {
      fail("cannot read: ", std::strerror(errno));
    }
    file_ = read_safetensors(bytes.str(), path);
    if (is_hones()) {
      verify();
    }
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    throw FileError(path_, cause...);
  }

  const std::string& path() const { return path_; }
  const TensorFile& contents() const { return file_; }

  bool is_hones() const {
    return std::ranges::any_of(file_.metadata,
                               [](const auto& entry) { return entry.first.starts_with("hone."); });
  }

  bool has(const std::string& key) const { return file_.metadata.contains(key); }

  const std::string& text(const std::string& key) const {
    if (!has(key)) {
      fail("it is no checkpoint of a run, since it has no ", key);
    }
    return file_.metadata.at(key);
  }

  /// The parts of a text between its commas.
  std::vector<std::string> words(const std::string& key) const {
    std::vector<std::string> parts;
    std::istringstream in(text(key));
    for (std::string word; std::getline(in, word, ',');) {
      parts.push_back(word);
    }
    return parts;
  }

  template <class T>
  std::vector<T> numbers(const std::string& key) const {
    std::vector<T> values;
    for (const std::string& word : words(key)) {
      values.push_back(parse<T>(key, word));
    }
    return values;
  }

  /// One number that is not negative.
  template <class T>
  T amount(const std::string& key) const {
    if (text(key).starts_with('-')) {
      fail(key, " cannot be ", excerpt(text(key)));
    }
    return parse<T>(key, text(key));
  }

  template <class Enum>
  Enum named(const std::string& key) const {
    return named<Enum>(key, text(key));
  }

  /// Of one word under that key.
  template <class Enum>
  Enum named(const std::string& key, const std::string& word) const {
    for (int number = 0; to_string(static_cast<Enum>(number)) != "invalid"; ++number) {
      if (to_string(static_cast<Enum>(number)) == word) {
        return static_cast<Enum>(number);
      }
    }
    fail(key, " cannot be ", excerpt(word));
  }

  const Tensor& tensor(const std::string& name, const std::vector<Index>& shape,
                       std::string_view type = "F32") const {
    const auto entry = file_.tensors.find(name);
    if (entry == file_.tensors.end()) {
      fail("it has no tensor ", name);
    }
    if (entry->second.type != type) {
      fail("tensor ", name, " has type ", entry->second.type, ", not ", type);
    }
    if (entry->second.shape != shape) {
      fail(name, " has shape [", joined(entry->second.shape), "], but the model's is [",
           joined(shape), ']');
    }
    return entry->second;
  }

  /// The metadata that is not hone's own.
  std::map<std::string, std::string> notes() const {
    std::map<std::string, std::string> rest = file_.metadata;
    std::erase_if(rest, [](const auto& entry) {
      return entry.first == "format" || entry.first.starts_with("hone.");
    });
    return rest;
  }

 private:
  void verify() const {
    const std::string& version = text("hone.version");
    if (version != checkpoint_version && version != compressed_version &&
        version != columns_version) {
      fail("the format version is ", excerpt(version), ", but this hone reads ", checkpoint_version,
           " to ", columns_version);
    }
    if (text("hone.checksum") != checksum(file_)) {
      fail("the file is damaged: its checksum does not match");
    }
  }

  template <class T>
  T parse(const std::string& key, const std::string& word) const {
    T value{};
    if (read_decimal(word, value) != std::errc{}) {
      fail(key, " cannot be ", excerpt(word));
    }
    return value;
  }

  std::string path_;
  TensorFile file_;
};

}  // namespace hone::detail
