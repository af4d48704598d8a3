// GNU's OpenMP cannot start a team in a child of `fork`: it waits for threads that were not copied.
#pragma once

#include <pthread.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <string>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace hone::detail {

inline std::atomic<bool> lost_threads_in_fork{false};

/// The team may have been the caller's own, so any thread of the parent counts.
inline void note_fork() {
#if __has_include(<sys/single_threaded.h>)
  lost_threads_in_fork = __libc_single_threaded == 0;
#else
  lost_threads_in_fork = true;
#endif
}

/// Whether Linux has marked this process as one that has run no program of its own since a `fork`.
inline bool is_child_of_fork() {
  constexpr unsigned forked_without_exec = 0x40;
  constexpr int fields_before_flags = 6;
  std::ifstream stat("/proc/self/stat");
  std::string name;
  std::getline(stat, name, '\0');
  std::istringstream fields(name.substr(name.rfind(')') + 1));
  fields.imbue(std::locale::classic());
  for (int k = 0; k < fields_before_flags; ++k) {
    fields >> name;
  }
  unsigned flags = 0;
  return fields >> flags && (flags & forked_without_exec) != 0;
}

/// From when this code is loaded, since the first solve may be in the child. So may the loading.
inline const bool watching_forks = [] {
  if (is_child_of_fork()) {
    note_fork();
  }
  return pthread_atfork(nullptr, nullptr, note_fork) == 0;
}();

}  // namespace hone::detail
