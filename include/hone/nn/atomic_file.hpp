// Writing a file so that it is either complete or as it was before.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <system_error>

#include "hone/core/file_error.hpp"

namespace hone::detail {

/// The file that a path names, through any symbolic links. Throws FileError if it cannot be
/// written.
inline std::filesystem::path writable_target(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (!error && access(target.parent_path().c_str(), W_OK) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    throw FileError(path, "cannot write: ", error.message());
  }
  if (fs::exists(target) && !fs::is_regular_file(target)) {
    throw FileError(path, "cannot write: it is not a regular file");
  }
  // Renaming would replace it all the same, and `access` lets the superuser write anything.
  constexpr auto writable =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if (fs::exists(target) && (access(target.c_str(), W_OK) != 0 ||
                             (fs::status(target).permissions() & writable) == fs::perms::none)) {
    throw FileError(path, "cannot write: it is read-only");
  }
  return target;
}

inline bool reach_disk(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY);
  const bool synchronised = descriptor >= 0 && fsync(descriptor) == 0;
  return descriptor >= 0 && close(descriptor) == 0 && synchronised;
}

/// A file beside the target, which is removed unless it has been renamed. It is never open to
/// anyone who cannot read the target.
struct DraftFile {
  explicit DraftFile(const std::filesystem::path& target) {
    // Processes on several machines may share the folder, and a process number.
    std::random_device random;
    path = target.parent_path() / concatenate(".hone-draft.", random(), '.', random());
    struct stat old {};
    const bool replaces = stat(target.c_str(), &old) == 0;
    constexpr mode_t own = S_IRUSR | S_IWUSR;
    const int descriptor =
        open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, replaces ? own : DEFFILEMODE);
    if (descriptor >= 0 && replaces) {
      const bool same_group = fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
      fchmod(descriptor, (old.st_mode & (same_group ? ALLPERMS : ALLPERMS & ~S_IRWXG)) | own);
    }
    if (descriptor < 0 || close(descriptor) != 0) {
      throw FileError(target.string(), "cannot write: ", std::strerror(errno));
    }
  }

  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  ~DraftFile() {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }

  std::filesystem::path path;
};

/// Calls write(a stream). Throws FileError on any failure.
template <class Write>
void write_atomically(const std::string& path, const Write& write) {
  namespace fs = std::filesystem;
  const fs::path target = writable_target(path);
  const DraftFile draft(target);
  std::ofstream out(draft.path, std::ios::binary);
  write(out);
  out.close();

  std::error_code error;
  if (!out || !reach_disk(draft.path)) {
    error.assign(errno != 0 ? errno : EIO, std::generic_category());
  }
  if (!error) {
    fs::rename(draft.path, target, error);
  }
  if (error) {
    throw FileError(path, "cannot write: ", error.message());
  }
  // For the new name. Not every file system can, and the file is whole either way.
  reach_disk(target.parent_path());
}

}  // namespace hone::detail
