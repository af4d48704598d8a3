// What the user declares in the environment.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace hone::lapack {

struct Settings {
  bool factors_unused;
  bool all_sizes;
  bool summary;
};

/// Whether the variable has the one value that it may have.
inline bool is_set(const char* variable, const char* value) {
  const char* found = std::getenv(variable);
  if (found == nullptr || *found == 0) {
    return false;
  }
  if (std::string_view(found) != value) {
    std::fprintf(stderr, "libhone_lapack: ignoring %s=%s, which can only be %s\n", variable, found,
                 value);
    return false;
  }
  return true;
}

inline const Settings& settings() {
  static const Settings read{is_set("HONE_LAPACK_FACTORS", "unused"),
                             is_set("HONE_LAPACK_SIZES", "all"),
                             is_set("HONE_LAPACK_SUMMARY", "1")};
  return read;
}

}  // namespace hone::lapack
