// Running the library without the GIL.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <hone/core/options.hpp>
#include <hone/cpu/cpu.hpp>
#include <mutex>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "keywords.hpp"

namespace hone::python {

/// From threadpoolctl, or zero. OpenMP's own limit only binds the thread that set it.
inline std::atomic<int> thread_limit{0};

inline int default_threads() {
#ifdef _OPENMP
  const int limit = thread_limit;
  return limit > 0 ? std::min(limit, omp_get_max_threads()) : omp_get_max_threads();
#else
  return 1;
#endif
}

/// What a call is given apart from its `Options`.
struct Controls {
  int threads = 0;
  /// Takes the fields of a `Progress`, and returns whether to go on.
  nb::object progress{};
};

/// A back end that Python's threads take turns at.
class Worker {
 public:
  Cpu& cpu() { return cpu_; }

  /// For `Options::progress`. A KeyboardInterrupt leaves through it.
  auto listener() {
    return [this](const Progress& progress) { return listen(progress); };
  }

  /// The work must touch no Python object.
  template <class Work>
  auto run(const Controls& controls, const Work& work) {
    if (user_ == std::this_thread::get_id()) {
      throw std::runtime_error("this object is in the middle of another call");
    }
    const nb::gil_scoped_release released;
    const std::scoped_lock lock(mutex_);
    const Turn turn(user_);
    progress_ = controls.progress;
    last_look_ = Clock::now();
    const int threads = controls.threads != 0 ? controls.threads : default_threads();
    detail::BackendAccess::state(cpu_).set_threads(threads);
    return work();
  }

 private:
  using Clock = std::chrono::steady_clock;

  class Turn {
   public:
    explicit Turn(std::atomic<std::thread::id>& user) : user_(user) {
      user_ = std::this_thread::get_id();
    }
    ~Turn() { user_ = std::thread::id{}; }

   private:
    std::atomic<std::thread::id>& user_;
  };

  bool listen(const Progress& now) {
    // Taking the GIL from a busy thread costs 5 ms.
    constexpr std::chrono::milliseconds between_looks{100};
    if (!progress_.is_valid() && Clock::now() - last_look_ < between_looks) {
      return true;
    }
    const nb::gil_scoped_acquire held;
    last_look_ = Clock::now();
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
    const char* phase = now.phase == Phase::factoring ? "factoring" : "refining";
    return !progress_.is_valid() ||
           nb::cast<bool>(progress_(phase, to_string(now.precision), now.fraction, now.steps,
                                    now.backward_error));
  }

  Cpu cpu_{1};
  std::mutex mutex_;
  std::atomic<std::thread::id> user_{};
  nb::handle progress_;
  Clock::time_point last_look_;
};

}  // namespace hone::python
