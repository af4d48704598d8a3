// Runs the kernels of cuda/kernels/ on a GPU.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>

#include "hone/cuda/check.hpp"
#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

/// What a kernel can ask of the hardware. Every thread of a warp takes part in what the warp does.
struct DeviceThread {
  static constexpr unsigned whole_warp = ~0U;

  HONE_DEVICE unsigned block() const { return blockIdx.x; }
  HONE_DEVICE int index() const { return static_cast<int>(threadIdx.x); }
  HONE_DEVICE int warp() const { return static_cast<int>(threadIdx.x / warp_threads); }
  HONE_DEVICE int lane() const { return static_cast<int>(threadIdx.x % warp_threads); }
  HONE_DEVICE Index in_grid() const { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

  HONE_DEVICE void sync_block() const { __syncthreads(); }
  /// The same, where the warps come from different places in the code.
  HONE_DEVICE void meet_block() const { __barrier_sync(0); }
  HONE_DEVICE void sync_warp() const { __syncwarp(); }

  /// The value that another lane passes.
  template <class Value>
  HONE_DEVICE Value shuffle(Value value, int from_lane) const {
    constexpr int count = (sizeof(Value) + sizeof(unsigned) - 1) / sizeof(unsigned);
    unsigned words[count] = {};
    memcpy(words, &value, sizeof value);
    HONE_DEVICE_UNROLL
    for (int i = 0; i < count; ++i) {
      words[i] = __shfl_sync(whole_warp, words[i], from_lane);
    }
    memcpy(&value, words, sizeof value);
    return value;
  }

  HONE_DEVICE unsigned warp_max(unsigned value) const {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(whole_warp, value);
#else
    for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
      value = max(value, __shfl_xor_sync(whole_warp, value, distance));
    }
    return value;
#endif
  }

  /// Adds one, atomically, and returns what was there.
  HONE_DEVICE unsigned count_up(unsigned* counter) const {
    return atomicAdd(counter, 1U);
  }

  /// Writes a word for another block's `await`. It orders no other memory.
  HONE_DEVICE void publish(std::uint64_t* box, std::uint64_t word) const {
    *static_cast<volatile std::uint64_t*>(box) = word;
  }

  /// The word, once it is no longer `absent`. Its writer must be running, or have finished.
  HONE_DEVICE std::uint64_t await(const std::uint64_t* box, std::uint64_t absent,
                                  [[maybe_unused]] bool urgent) const {
    for (;;) {
      const std::uint64_t word = *static_cast<const volatile std::uint64_t*>(box);
      if (word != absent) {
        return word;
      }
#if __CUDA_ARCH__ >= 700
      constexpr unsigned pause_nanoseconds = 250;
      if (!urgent) {
        __nanosleep(pause_nanoseconds);
      }
#endif
    }
  }
};

template <class Body>
__global__ void __launch_bounds__(Body::occupancy.threads, Body::occupancy.blocks)
    run_kernel(const Body body) {
  __shared__ typename Body::Shared shared;
  body(DeviceThread{}, shared);
}

struct KernelLauncher {
  /// Unlike <<< >>>, this returns the launch's own error, and not one that the caller left behind.
  template <class Body>
  static cudaError_t launch(cudaStream_t stream, LaunchShape shape, Body body) {
    void* arguments[] = {&body};
    return cudaLaunchKernel(run_kernel<Body>, static_cast<unsigned>(shape.blocks),
                            static_cast<unsigned>(shape.threads), arguments, 0, stream);
  }
};

}  // namespace hone::detail
