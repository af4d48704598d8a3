#include "critical_path.hpp"

#include <algorithm>
#include <chrono>
#include <hone/cpu/threads.hpp>
#include <stdexcept>
#include <utility>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

/// Runs every task on one thread, and adds up their times in two ways.
class Stopwatch {
 public:
  WorkAndPath time(const std::function<void()>& work) {
    position_ = 0;
    total_ = 0;
    mark_ = Clock::now();
    const double path = longest_path(work);
    return {total_, path};
  }

  /// A job waits for its longest task, or for the longest path through its side task.
  void run(const hone::detail::Job& job) {
    path_ += lap();
    double longest = job.side == nullptr ? 0 : longest_path(*job.side);
    for (hone::Index number = 0; number < job.count; ++number) {
      job.task(number, job.scratch.front());
      longest = std::max(longest, lap());
    }
    path_ += longest;
  }

 private:
  template <class Work>
  double longest_path(const Work& work) {
    const double outer = std::exchange(path_, 0);
    work();
    path_ += lap();
    return std::exchange(path_, outer);
  }

  /// The seconds since the last lap, or those of the same lap in an earlier run if they are fewer.
  /// Otherwise the longest of many tasks would be whichever was interrupted.
  double lap() {
    const double seconds = std::chrono::duration<double>(Clock::now() - mark_).count();
    if (position_ == laps_.size()) {
      laps_.push_back(seconds);
    }
    double& least = laps_[position_++];
    least = std::min(least, seconds);
    total_ += least;
    mark_ = Clock::now();
    return least;
  }

  std::vector<double> laps_;
  std::size_t position_ = 0;
  Clock::time_point mark_;
  double total_ = 0;
  double path_ = 0;
};

}  // namespace

WorkAndPath time_tasks([[maybe_unused]] const std::function<void()>& work) {
#ifdef _OPENMP
  constexpr int runs = 3;
  static Stopwatch stopwatch;
  stopwatch = {};
  const auto usual = std::exchange(hone::detail::run_job,
                                   [](const hone::detail::Job& job) { stopwatch.run(job); });
  WorkAndPath times{};
  for (int run = 0; run < runs; ++run) {
    times = stopwatch.time(work);
  }
  hone::detail::run_job = usual;
  return times;
#else
  throw std::runtime_error("without OpenMP there are no tasks to time");
#endif
}
