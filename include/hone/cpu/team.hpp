// Cuts work into tasks for threads.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "hone/cpu/threads.hpp"

namespace hone::detail {

/// Consecutive indices.
struct Range {
  Index first;
  Index count;

  Index end() const { return first + count; }
};

/// Piece `number` when [0, total) is cut into pieces of `length`.
inline Range piece(Index number, Index length, Index total) {
  return {number * length, std::min(length, total - number * length)};
}

inline int checked_threads(int threads) {
  constexpr int most_threads = 4096;
  if (threads < 0 || threads > most_threads) {
    throw_misuse("threads is ", threads, ", but must be from 0 to ", most_threads);
  }
  return threads;
}

/// Threads that share out tasks, each thread with scratch memory of its own.
/// No result depends on which thread takes which task.
class Team {
 public:
  /// Zero threads means the default.
  explicit Team(int threads) { resize(threads); }

  void resize([[maybe_unused]] int threads) {
#ifdef _OPENMP
    scratch_.resize(static_cast<std::size_t>(threads > 0 ? threads : default_thread_count()));
#else
    scratch_.resize(1);
#endif
  }

  /// Makes this the team for the side tasks of another, whose idle threads it borrows.
  void assist(const Team& host) {
    assists_ = true;
    resize(side_threads(host.size()));
  }

  /// One inside the caller's own parallel region, and in a child of a process that had threads.
  int size() const {
#ifdef _OPENMP
    if ((omp_in_parallel() != 0 && !assists_) || lost_threads_in_fork) {
      return 1;
    }
#endif
    return static_cast<int>(scratch_.size());
  }

  /// Whether work should be cut for many threads, even at some cost to each.
  bool is_large() const {
    constexpr int few_threads = 4;
    return size() > few_threads;
  }

  /// Calls task(number, scratch) for every number below `count`. `elements` is roughly how many
  /// matrix elements all the tasks move, which decides whether threads are worth waking.
  template <class F>
  void run(Index count, Index elements, const F& task) {
    run_tasks(count, elements, TaskRef<Index, Scratch&>(task));
  }

  /// Calls task(number, member), where no two threads are the same member below `size()` at once.
  /// The tasks are taken to be worth threads.
  template <class F>
  void run_numbered(Index count, const F& task) {
    run(count, min_parallel_elements, [&](Index number, Scratch& scratch) {
      task(number, &scratch == &serial_scratch_ ? 0 : &scratch - scratch_.data());
    });
  }

  /// Calls task(range, scratch) for the pieces of [0, total).
  template <class F>
  void run_pieces(Index total, Index length, Index elements, const F& task) {
    run(ceil_div(total, length), elements,
        [&](Index number, Scratch& scratch) { task(piece(number, length, total), scratch); });
  }

  /// The length of an even share of `total` for each thread: a multiple of `unit`, up to `limit`.
  /// If the work is also cut `across` ways in another direction, fewer shares are needed.
  HONE_OUT_OF_LINE Index share(Index total, Index unit, Index limit, Index across = 1) const {
    const Index threads = size();
    const Index pieces = round_up(ceil_div(std::max<Index>(total, 1), limit),
                                  std::min(threads, ceil_div(2 * threads, across)));
    return round_up(ceil_div(std::max<Index>(total, 1), pieces), unit);
  }

  /// Has one thread do `side` at the start of the first `run` in `work`, and then join the others.
  /// Returns false, with `side` undone, if there was no such run on several threads.
  template <class Side, class Work>
  [[nodiscard]] bool overlap(const Side& side, const Work& work) {
    const TaskRef<> task(side);
    side_task_ = &task;
    try {
      work();
    } catch (...) {
      side_task_ = nullptr;
      throw;
    }
    return std::exchange(side_task_, nullptr) == nullptr;
  }

 private:
  /// A few microseconds of work.
  static constexpr Index min_parallel_elements = 20000;

  HONE_OUT_OF_LINE void run_tasks(Index count, Index elements, TaskRef<Index, Scratch&> task) {
    const bool worth_threads = (count > 1 && elements >= min_parallel_elements) || side_task_;
    if (worth_threads && size() > 1) {
      run_in_parallel(count, task);
      return;
    }
    for (Index number = 0; number < count; ++number) {
      task(number, serial_scratch_);
    }
  }

  void run_in_parallel([[maybe_unused]] Index count,
                       [[maybe_unused]] TaskRef<Index, Scratch&> task) {
#ifdef _OPENMP
    run_job({count, task, std::exchange(side_task_, nullptr), scratch_});
#endif
    // Whichever thread takes the largest task next time, it will not have to allocate.
    const Index largest = std::ranges::max_element(scratch_, {}, &Scratch::bytes)->bytes();
    for (Scratch& scratch : scratch_) {
      scratch.get<std::byte>(largest);
    }
    serial_scratch_.get<std::byte>(largest);
  }

  std::vector<Scratch> scratch_;
  /// Apart from the others, or the next parallel run would have to grow them all to its size.
  Scratch serial_scratch_;
  const TaskRef<>* side_task_ = nullptr;
  bool assists_ = false;
};

}  // namespace hone::detail
