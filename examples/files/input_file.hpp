// Opening a data file that may be gzipped.
#pragma once

#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <hone/cpu/control_groups.hpp>
#include <iostream>
#include <memory>
#include <string>
#include <vector>
#include "read.hpp"

using hone::detail::FileError;
using hone::detail::FileMatrix;

/// A file's bytes, unzipped if they are gzip.
class GzipBuffer : public std::streambuf {
 public:
  explicit GzipBuffer(const std::string& path)
      : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) {
      throw FileError(path, "cannot open: ", std::strerror(errno));
    }
  }

 protected:
  int_type underflow() override {
    const int count = gzread(file_.get(), bytes_.data(), static_cast<unsigned>(bytes_.size()));
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_ERRNO) {
      throw FileError(path_, "cannot read: ", std::strerror(errno));
    }
    if (error != Z_OK) {
      throw FileError(path_, "the gzip data is ", error == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    setg(bytes_.data(), bytes_.data(), bytes_.data() + count);
    return count > 0 ? traits_type::to_int_type(bytes_[0]) : traits_type::eof();
  }

 private:
  static constexpr std::size_t buffer_bytes = 1 << 16;

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> bytes_ = std::vector<char>(buffer_bytes);
};

class InputFile : private GzipBuffer, public std::istream {
 public:
  explicit InputFile(const std::string& path) : GzipBuffer(path), std::istream(this) {
    // Otherwise the stream would swallow the buffer's FileError.
    exceptions(std::ios::badbit);
  }
};

/// The machine's memory, or less if a container or `ulimit -v` allows less.
inline double usable_memory() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  bytes = std::min(bytes, hone::detail::memory_quota());
  rlimit addresses{};
  if (getrlimit(RLIMIT_AS, &addresses) == 0) {
    bytes = std::min(bytes, static_cast<double>(addresses.rlim_cur));
  }
  return bytes;
}

/// Half of it, since FP64 factors take as much again.
inline double largest_matrix_bytes() {
  return usable_memory() / 2;
}

/// Reads any format, gzipped or not, and says on standard error what it passed over.
inline FileMatrix read_matrix(const std::string& path,
                              const hone::detail::TableOptions& options = {}) {
  InputFile in(path);
  FileMatrix matrix = hone::detail::read_matrix(in, path, largest_matrix_bytes(), options);
  for (const std::string& note : matrix.notes) {
    std::cerr << note << '\n';
  }
  return matrix;
}
