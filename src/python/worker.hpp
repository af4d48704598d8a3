// Running the library without the GIL.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <hone/core/options.hpp>
#include <hone/cpu/cpu.hpp>
#include <thread>

#ifdef _OPENMP
#include <hone/cpu/thread_count.hpp>
#endif

#include "interpreter.hpp"
#include "keywords.hpp"

namespace hone::python {

#ifdef _OPENMP
/// What threadpoolctl reads and sets. OpenMP's own limit stays apart: it only binds the thread that
/// set it, and would otherwise be put back here for good.
inline std::atomic<int> thread_limit{std::max(omp_get_num_procs(), omp_get_max_threads())};

inline int default_threads() {
  return std::clamp(thread_limit.load(), 1, detail::default_thread_count());
}
#else
inline std::atomic<int> thread_limit{1};

inline int default_threads() {
  return 1;
}
#endif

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
    WithoutGil released;
    const Calls::Turn turn(user_);
    released_ = &released;
    progress_ = controls.progress;
    last_look_ = Clock::now();
    const int threads = controls.threads != 0 ? controls.threads : default_threads();
    detail::BackendAccess::state(cpu_).set_threads(threads);
    return work();
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool listen(const Progress& now) {
    // Taking the GIL from a busy thread costs 5 ms.
    constexpr std::chrono::milliseconds between_looks{100};
    if (!progress_.is_valid() && Clock::now() - last_look_ < between_looks) {
      return true;
    }
    return released_->interrupt([&] {
      last_look_ = Clock::now();
      if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
      }
      return !progress_.is_valid() || tell(now);
    });
  }

  bool tell(const Progress& now) const {
    const char* phase = now.phase == Phase::factoring ? "factoring" : "refining";
    const nb::tuple fields = nb::make_tuple(phase, to_string(now.precision), now.fraction,
                                            now.steps, now.backward_error);
    const nb::object answer = nb::steal(
        unless_exiting([&] { return PyObject_CallObject(progress_.ptr(), fields.ptr()); }));
    if (!answer.is_valid()) {
      throw nb::python_error();
    }
    return nb::cast<bool>(answer);
  }

  Cpu cpu_{1};
  std::thread::id user_{};
  WithoutGil* released_ = nullptr;
  nb::handle progress_;
  Clock::time_point last_look_;
};

}  // namespace hone::python
