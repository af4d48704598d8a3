// The only place that starts threads: OpenMP's, or none without it.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <span>

#ifdef _OPENMP
#include <omp.h>

#include "hone/cpu/fork.hpp"
#include "hone/cpu/thread_count.hpp"
#endif

#include "hone/core/float_scope.hpp"
#include "hone/core/task_ref.hpp"
#include "hone/cpu/memory.hpp"

namespace hone::detail {

/// Numbered tasks that may run in any order, perhaps beside one long task.
struct Job {
  Index count;
  TaskRef<Index, Scratch&> task;
  /// It may run jobs of its own, for which `side_threads` are kept until it ends.
  const TaskRef<>* side;
  /// One for each thread.
  std::span<Scratch> scratch;
};

/// A quarter covers the panels' share of an LU of a few thousand rows.
constexpr int side_threads(int threads) {
  return std::max(threads / 4, 1);
}

#ifdef _OPENMP

/// One job on its way through some threads, which are its members.
class RunningJob {
 public:
  explicit RunningJob(const Job& job) : job_(job) {}

  void run_in_new_region() {
    const int threads = startable_threads(members());
    const int kept = job_.side == nullptr ? 1 : side_threads(threads);
    // Threads that start here inherit this environment, and later serve the caller's own regions.
    const FloatScope inherited = FloatScope::of_caller();
#pragma omp parallel num_threads(threads)
    {
      // The other threads that are kept wait at the barrier, where OpenMP gives them tasks: those
      // of the side's jobs, and at last these.
      const int member = omp_get_thread_num();
      if (member == 0) {
        run_side();
        for (int helper = 1; helper < kept; ++helper) {
#pragma omp task firstprivate(helper)
          take_tasks(helper);
        }
      }
      if (member == 0 || member >= kept) {
        take_tasks(member);
      }
    }
  }

  /// From a side task, on whichever threads of its region are idle.
  void run_as_tasks() {
    const Index wanted = std::min<Index>(job_.count, members());
#pragma omp taskgroup
    {
      for (int helper = 1; helper < wanted; ++helper) {
#pragma omp task firstprivate(helper)
        take_tasks(helper);
      }
      run_side();
      take_tasks(0);
    }
  }

  void rethrow() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  int members() const {
    return static_cast<int>(job_.scratch.size());
  }

  void run_side() {
    if (job_.side != nullptr) {
      guarded(*job_.side);
    }
  }

  void take_tasks(int member) {
    guarded([&] {
      for (Index number = next_++; number < job_.count; number = next_++) {
        job_.task(number, job_.scratch[member]);
      }
    });
  }

  /// No exception may leave an OpenMP construct.
  template <class Work>
  void guarded(const Work& work) {
    const FloatScope scope(subnormals_);
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) {
        failure_ = std::current_exception();
      }
    }
  }

  const Job& job_;
  Subnormals subnormals_ = FloatScope::current_subnormals();
  std::atomic<Index> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

inline void run_on_threads(const Job& job) {
  RunningJob running(job);
  if (omp_in_parallel() != 0) {
    running.run_as_tasks();
  } else {
    running.run_in_new_region();
  }
  running.rethrow();
}

/// A benchmark replaces this, to time each task.
inline void (*run_job)(const Job&) = run_on_threads;

#endif

}  // namespace hone::detail
