#include "files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <hone/io/matrix_market.hpp>
#include <hone/io/npy.hpp>
#include <system_error>

namespace {

namespace fs = std::filesystem;

/// The file that a path names, through any symbolic links.
fs::path resolve(const std::string& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) {
    throw FileError(path, "cannot write: ", error.message());
  }
  return target;
}

bool reach_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY);
  return descriptor >= 0 && fsync(descriptor) == 0 && close(descriptor) == 0;
}

}  // namespace

void check_output_path(const std::string& path, const std::vector<std::string>& inputs) {
  if (!path.ends_with(".mtx") && !path.ends_with(".npy")) {
    throw FileError(path, "--out must end in .mtx or .npy");
  }
  const fs::path target = resolve(path);
  if (fs::exists(target) && !fs::is_regular_file(target)) {
    throw FileError(path, "cannot write: it is not a regular file");
  }
  if (access(target.parent_path().c_str(), W_OK) != 0) {
    throw FileError(path, "cannot write: ", std::strerror(errno));
  }
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(target, input, ignored)) {
      throw FileError(path, "--out would overwrite an input");
    }
  }
}

void write_matrix(const std::string& path, const FileMatrix& matrix) {
  const fs::path target = resolve(path);
  const fs::path draft = target.parent_path() / (".hone-solve." + std::to_string(getpid()));
  std::ofstream out(draft, std::ios::binary);
  if (path.ends_with(".npy")) {
    hone::detail::write_npy(out, matrix);
  } else {
    hone::detail::write_matrix_market(out, matrix);
  }
  out.close();

  std::error_code error;
  if (!out || !reach_disk(draft)) {
    error.assign(errno != 0 ? errno : EIO, std::generic_category());
  } else if (fs::exists(target)) {
    fs::permissions(draft, fs::status(target).permissions(), error);
  }
  if (!error) {
    fs::rename(draft, target, error);
  }
  if (error) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw FileError(path, "cannot write: ", error.message());
  }
}
