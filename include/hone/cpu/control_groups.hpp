// The limits that Linux's control groups set, as a container or a batch system does.
#pragma once

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>

namespace hone::detail {

inline constexpr double no_limit = std::numeric_limits<double>::infinity();

/// The least limit(folder) over this process's group for one controller, and the groups above it.
template <class Limit>
double least_group_limit(const std::string& root, const std::string& controller,
                         const Limit& limit) {
  double least = no_limit;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    // Version 2 has one tree, and names no controller.
    if (controllers.empty() ||
        (',' + controllers + ',').find(',' + controller + ',') != path.npos) {
      const std::string tree = root + "/sys/fs/cgroup/" + (controllers.empty() ? "" : controller);
      path += '/';
      for (std::size_t end = 0; end != path.npos; end = path.find('/', end + 1)) {
        least = std::min(least, limit(tree + path.substr(0, end + 1)));
      }
    }
  }
  return least;
}

/// The number in this place of a file. A missing file, "max" and −1 all set no limit.
inline double limit_in(const std::string& file, int place = 0) {
  std::ifstream in(file);
  in.imbue(std::locale::classic());
  double value = 0;
  for (int k = 0; k <= place; ++k) {
    in >> value;
  }
  return in && value > 0 ? value : no_limit;
}

/// How many processors' worth of time this process may use.
inline double processor_quota(const std::string& root = "") {
  return least_group_limit(root, "cpu", [](const std::string& folder) {
    const double time =
        std::min(limit_in(folder + "cpu.max"), limit_in(folder + "cpu.cfs_quota_us"));
    const double period =
        std::min(limit_in(folder + "cpu.max", 1), limit_in(folder + "cpu.cfs_period_us"));
    return time == no_limit ? no_limit : time / period;
  });
}

/// In bytes.
inline double memory_quota(const std::string& root = "") {
  return least_group_limit(root, "memory", [](const std::string& folder) {
    return std::min(limit_in(folder + "memory.max"), limit_in(folder + "memory.limit_in_bytes"));
  });
}

}  // namespace hone::detail
