// Deferred streams, ordered by vector clocks.

#include <algorithm>
#include <utility>

#include "device.hpp"

namespace stand_in {
namespace {

long issued = 0;
bool faulted = false;
CUstream_st legacy_stream{.id = -1};
CUstream_st thread_stream{.id = -2};
std::map<long, std::deque<Work>> pending;
Clock finished;
/// Work with known accesses that the host has not waited for.
std::vector<Work> unawaited;

bool covers(const Clock& clock, long stream, long number) {
  const auto found = clock.find(stream);
  return found != clock.end() && found->second >= number;
}

bool has_finished(const Clock& clock) {
  return std::ranges::all_of(
      clock, [](const auto& entry) { return covers(finished, entry.first, entry.second); });
}

bool conflict(const std::vector<Access>& first, const std::vector<Access>& second) {
  for (const Access& a : first) {
    for (const Access& b : second) {
      if ((a.writes || b.writes) && hone::detail::overlap_in_memory(a.bytes, b.bytes)) {
        return true;
      }
    }
  }
  return false;
}

/// Running the newest work first is what exposes a missing event between two kernels.
void run_newest() {
  std::deque<Work>* newest = nullptr;
  for (auto& [stream, queue] : pending) {
    const bool preferred = newest == nullptr || (!settings().oldest_stream_first &&
                                                 queue.front().number > newest->front().number);
    if (preferred && has_finished(queue.front().after)) {
      newest = &queue;
    }
  }
  const Work work = std::move(newest->front());
  newest->pop_front();
  if (newest->empty()) {
    pending.erase(work.stream);
  }
  work.run();
  finished[work.stream] = work.number;
}

}  // namespace

void report_fault(const char* rule) {
  complaint() = rule;
  faulted = true;
}

bool take_fault() {
  return std::exchange(faulted, false);
}

cudaStream_t resolve(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamPerThread) {
    return stream == nullptr ? &legacy_stream : &thread_stream;
  }
  require_live(stream);
  return stream;
}

void merge(Clock& clock, const Clock& other) {
  for (const auto& [stream, number] : other) {
    clock[stream] = std::max(clock[stream], number);
  }
}

void join_default(cudaStream_t stream) {
  if (stream->blocking) {
    merge(stream->clock, legacy_stream.clock);
  }
}

void enqueue(cudaStream_t stream, std::vector<Access> accesses, std::function<void()> run) {
  stream = resolve(stream);
  join_default(stream);
  for (const Work& earlier : unawaited) {
    require(covers(stream->clock, earlier.stream, earlier.number) ||
                !conflict(earlier.accesses, accesses),
            "work on two streams that shares memory must be ordered by an event");
  }
  const long number = ++issued;
  if (!accesses.empty()) {
    unawaited.push_back({.stream = stream->id, .number = number, .accesses = std::move(accesses)});
  }
  pending[stream->id].push_back(
      {.stream = stream->id, .number = number, .after = stream->clock, .run = std::move(run)});
  stream->clock[stream->id] = number;
}

void wait_for(const Clock& clock) {
  ++counters().host_waits;
  if (!has_finished(clock)) {
    set_reachable(true);
    while (!has_finished(clock)) {
      run_newest();
    }
    set_reachable(false);
  }
  std::erase_if(unawaited,
                [&](const Work& work) { return covers(clock, work.stream, work.number); });
}

void wait_for_device() {
  ++counters().device_waits;
  Clock everything;
  for (const Work& work : unawaited) {
    everything[work.stream] = work.number;
  }
  for (const auto& [stream, queue] : pending) {
    everything[stream] = queue.back().number;
  }
  wait_for(everything);
}

cudaError_t launch(cudaStream_t stream, std::function<void()> kernel) {
  return guarded(cudaErrorLaunchFailure, [&] { enqueue(stream, {}, std::move(kernel)); });
}

}  // namespace stand_in
