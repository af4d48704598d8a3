// A kernel's threads on the host. Each has its own stack, and gives way at every barrier.
//
// The order is as unfair as a card may be: a thread runs as far as it can before the next one
// starts, and so does a warp, and a block. A missing barrier thus reads what is not yet written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <hone/cuda/kernels/kernel.hpp>

namespace stand_in {

using hone::detail::warp_threads;

/// Makes the next wait for the stream fail.
void report_fault(const char* rule);

/// Has the members of `hone::detail::DeviceThread`.
class Thread {
 public:
  Thread(unsigned block, int index, int threads)
      : block_(block), index_(index), threads_(threads) {}

  unsigned block() const { return block_; }
  int index() const { return index_; }
  int warp() const { return index_ / warp_threads; }
  int lane() const { return index_ % warp_threads; }
  hone::Index in_grid() const { return hone::Index{block_} * threads_ + index_; }

  static void sync_block();
  static void meet_block() { sync_block(); }
  static void sync_warp();

  template <class Value>
  Value shuffle(const Value& value, int from_lane) const {
    static_assert(sizeof value <= sizeof(Slot));
    Slot* slots = next_slots();
    std::memcpy(slots[lane()], &value, sizeof value);
    sync_warp();
    Value result;
    std::memcpy(static_cast<void*>(&result), slots[from_lane], sizeof value);
    return result;
  }

  unsigned warp_max(unsigned value) const;
  static unsigned count_up(unsigned* counter) { return (*counter)++; }
  static void publish(std::uint64_t* box, std::uint64_t word) { *box = word; }

  static std::uint64_t await(const std::uint64_t* box, std::uint64_t absent, bool /*urgent*/) {
    if (*box == absent) {
      report_fault("a block must only wait for one that started before it");
    }
    return *box;
  }

 private:
  using Slot = std::byte[256];

  /// One for each lane. There are two sets, since a lane may be one exchange ahead of the others.
  Slot* next_slots() const;

  unsigned block_;
  int index_;
  int threads_;
  mutable int exchanges_ = 0;
};

/// Runs body(index) for each thread of one block.
void run_block(int threads, bool backwards, const std::function<void(int)>& body);

/// Shared memory starts as NaN in every block.
template <class Body>
void run_grid(const Body& body, hone::detail::LaunchShape shape, bool backwards) {
  typename Body::Shared shared;
  for (hone::Index step = 0; step < shape.blocks; ++step) {
    const auto block = static_cast<unsigned>(backwards ? shape.blocks - 1 - step : step);
    std::memset(static_cast<void*>(&shared), 0xff, sizeof shared);
    const auto run_thread = [&](int index) { body(Thread(block, index, shape.threads), shared); };
    if constexpr (requires { body.elements(); }) {
      // The commonest kernel has no barrier, and so needs no stacks.
      for (int index = 0; index < shape.threads; ++index) {
        run_thread(backwards ? shape.threads - 1 - index : index);
      }
    } else {
      run_block(shape.threads, backwards, run_thread);
    }
  }
}

}  // namespace stand_in
