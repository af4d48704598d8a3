// Two independent kernels in one launch. Small ones would each leave most of the card idle.
#pragma once

#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

/// A thread whose grid starts some blocks into the real one.
template <class Thread>
struct LaterThread : Thread {
  unsigned skipped_blocks;
  int block_size;

  HONE_DEVICE unsigned block() const { return Thread::block() - skipped_blocks; }
  HONE_DEVICE Index in_grid() const { return Index{block()} * block_size + Thread::index(); }
};

/// Both get whole blocks of `block_threads`, and the same kind of shared memory.
template <class First, class Second>
struct SideBySideKernel {
  static constexpr Occupancy occupancy = First::occupancy;
  using Shared = typename First::Shared;

  SideBySideKernel(const First& one, const Second& other)
      : first(one), second(other), first_blocks(static_cast<unsigned>(one.shape().blocks)) {}

  LaunchShape shape() const { return {first_blocks + second.shape().blocks}; }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    if (thread.block() < first_blocks) {
      first(thread, shared);
    } else {
      second(LaterThread<Thread>{thread, first_blocks, block_threads}, shared);
    }
  }

  First first;
  Second second;
  unsigned first_blocks;
};

}  // namespace hone::detail
