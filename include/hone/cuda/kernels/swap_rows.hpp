#pragma once

#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

/// Exchanges row i with row pivots[i], for each i in turn.
///
/// Swapping in order would be a long chain of dependent accesses. So a block works out where a
/// whole batch of swaps sends each row, and moves them all at once, in a strip of columns at a
/// time.
template <class T>
struct SwapRowsKernel {
  static constexpr int threads = 512;
  static constexpr Occupancy occupancy{threads, 2};
  static constexpr int per_thread = leaf_order<T>;
  /// The rows that a batch can change: first its own, and then their partners. A partner that is
  /// listed twice gets the same values twice.
  static constexpr int slots = per_thread * threads / warp_threads;
  static constexpr int batch = slots / 2;

  struct Shared {
    int pivots[batch];
    int sources[slots];
    int targets[slots];
  };

  Strided<T> a;
  Index cols;
  const Index* pivots;
  int count;

  LaunchShape shape() const { return {blocks(), threads}; }

  HONE_HOST_DEVICE Index blocks() const {
    constexpr Index enough = 256;
    return least((cols + warp_threads - 1) / warp_threads, enough);
  }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    for (int first = 0; first < count; first += batch) {
      const int swaps = least(count - first, int{batch});
      if (thread.index() < swaps) {
        shared.pivots[thread.index()] = static_cast<int>(pivots[first + thread.index()]);
      }
      thread.sync_block();
      if (thread.index() < slots) {
        find_source(thread.index(), first, swaps, shared);
      }
      thread.sync_block();
      HONE_DEVICE_LOOP
      for (Index strip = thread.block(); strip * warp_threads < cols; strip += blocks()) {
        move_rows(thread, strip * warp_threads + thread.lane(), shared);
      }
    }
  }

  /// Follows a row back through the swaps, to where its new contents are now.
  HONE_DEVICE static void find_source(int slot, int first, int swaps, Shared& shared) {
    const bool used = slot < 2 * swaps;
    const int target = slot < swaps || !used ? first + slot : shared.pivots[slot - swaps];
    int row = target;
    for (int i = used ? swaps - 1 : -1; i >= 0; --i) {
      const int partner = shared.pivots[i];
      row = row == first + i ? partner : (row == partner ? first + i : row);
    }
    shared.sources[slot] = row;
    shared.targets[slot] = target;
  }

  template <class Thread>
  HONE_DEVICE void move_rows(const Thread& thread, Index j, const Shared& shared) const {
    const int first_slot = thread.warp() * per_thread;
    const auto moves = [&](int slot) {
      return j < cols && shared.sources[slot] != shared.targets[slot];
    };
    T held[per_thread];
    HONE_DEVICE_UNROLL
    for (int k = 0; k < per_thread; ++k) {
      held[k] = moves(first_slot + k) ? a(shared.sources[first_slot + k], j) : T{0};
    }
    thread.sync_block();
    HONE_DEVICE_UNROLL
    for (int k = 0; k < per_thread; ++k) {
      if (moves(first_slot + k)) {
        a(shared.targets[first_slot + k], j) = held[k];
      }
    }
  }
};

}  // namespace hone::detail
