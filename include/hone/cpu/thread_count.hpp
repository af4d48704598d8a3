// How many of OpenMP's threads to ask for.
#pragma once

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <vector>

#include "hone/cpu/control_groups.hpp"

namespace hone::detail {

/// OpenMP counts the processors that a process may run on, and not the time that it may have there.
/// A number that the user has set stands.
inline int threads_within(double quota) {
  const int threads = omp_get_max_threads();
  const bool is_over = quota < threads && threads == omp_get_num_procs() &&
                       std::getenv("OMP_NUM_THREADS") == nullptr;
  return is_over ? static_cast<int>(std::ceil(quota)) : threads;
}

inline int default_thread_count() {
  static const double quota = processor_quota();
  return threads_within(quota);
}

/// Zero unless OMP_STACKSIZE names one. Its unit is B, K, M or G, and by default K.
inline std::size_t openmp_stack_bytes() {
  constexpr int bits_for_each_unit = 10;
  const char* setting = std::getenv("OMP_STACKSIZE");
  char* unit = nullptr;
  const std::size_t size = std::strtoull(setting == nullptr ? "" : setting, &unit, 10);
  const std::string_view rest(unit);
  const std::size_t letter = rest.find_first_not_of(' ');
  const std::size_t place =
      letter == rest.npos ? 1 : std::string_view("BKMGbkmg").find(rest[letter]) % 4;
  return size << (bits_for_each_unit * place);
}

/// A thread that only shows that there is room for it, until its gate opens.
class TrialThread {
 public:
  bool start(std::mutex& gate) {
    gate_ = &gate;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (const std::size_t bytes = openmp_stack_bytes(); bytes > 0) {
      pthread_attr_setstacksize(&attributes, bytes);
    }
    const bool started = pthread_create(&handle_, &attributes, run, this) == 0;
    pthread_attr_destroy(&attributes);
    return started;
  }

  /// Linux counts a thread against the limit on processes for a moment after it has been joined.
  void join() const {
    pthread_join(handle_, nullptr);
#ifdef __linux__
    while (syscall(SYS_tgkill, getpid(), number_, 0) == 0) {
      sched_yield();
    }
#endif
  }

 private:
  static void* run(void* self) {
    auto& thread = *static_cast<TrialThread*>(self);
#ifdef __linux__
    thread.number_ = syscall(SYS_gettid);
#endif
    const std::scoped_lock lock(*thread.gate_);
    return nullptr;
  }

  pthread_t handle_{};
  std::mutex* gate_ = nullptr;
  [[maybe_unused]] long number_ = 0;
};

/// OpenMP ends the process if it cannot start a thread. It keeps those of a caller's last team, so
/// only a larger one is tried out first. Returns the size that can be had.
inline int startable_threads(int wanted) {
  thread_local int last_team = 1;
  if (wanted > last_team) {
    std::vector<TrialThread> trials(static_cast<std::size_t>(wanted - last_team));
    std::mutex gate;
    std::unique_lock closed(gate);
    const auto end =
        std::ranges::find_if_not(trials, [&](TrialThread& trial) { return trial.start(gate); });
    closed.unlock();
    std::for_each(trials.begin(), end, [](const TrialThread& trial) { trial.join(); });
    wanted = last_team + static_cast<int>(end - trials.begin());
  }
  last_team = wanted;
  return wanted;
}

}  // namespace hone::detail
