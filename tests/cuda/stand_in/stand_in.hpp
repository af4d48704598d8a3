// A stand-in, on the host, for the CUDA runtime, cuBLAS and cuSOLVER calls that hone makes.
//
// It defines the real entry points, against the real headers, so it is never linked with the real
// libraries. It computes, and it is as unfriendly as the documentation allows:
//
// - A call that the documentation does not allow fails, and `complaint` says why.
// - Device memory starts as NaN, and the host cannot touch it.
// - Nothing runs until someone waits. Then the newest work that is free to run goes first.
// - Library calls and copies on two streams that touch the same memory unordered are refused.
// - `Xgetrf` drops NaN, and a narrow product needs a depth that is a multiple of 64.
// - Kernels run their own bodies, thread by thread (threads.hpp).
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <hone/core/view.hpp>
#include <hone/cuda/check.hpp>
#include <string>

#include "threads.hpp"

namespace stand_in {

struct Settings {
  /// This many more calls succeed, and the next fails. Negative means that none does.
  long calls_until_failure = -1;
  int generation = 9;
  int fp32_to_fp64_rate = 2;
  int devices = 1;
  std::size_t memory = std::size_t{1} << 32;
  /// Blocks and threads run backwards.
  bool backwards = false;
  /// Of the work that is free to run, that of the oldest stream goes first, and not the newest.
  bool oldest_stream_first = false;
  /// A planted fault: this many more cudaStreamWaitEvent calls work, and the next does nothing.
  long waits_until_lost = -1;
};

struct Counters {
  long calls = 0;
  long allocations = 0;
  long host_waits = 0;
  long device_waits = 0;
  std::size_t bytes_to_or_from_host = 0;
  double aligned_tensor_flops = 0;
  /// Of cuBLAS and cuSOLVER.
  double other_flops = 0;
};

Settings& settings();
Counters& counters();

/// A test fixture.
struct FreshSettings {
  FreshSettings() { settings() = {}; }
  FreshSettings(const FreshSettings&) = delete;
  FreshSettings& operator=(const FreshSettings&) = delete;
  ~FreshSettings() { settings() = {}; }
};

/// Why the last call that broke a rule was refused.
std::string& complaint();

/// Allocations, streams, events and handles.
long live_resources();

cudaError_t launch(cudaStream_t stream, std::function<void()> kernel);

struct Launcher {
  template <class Body>
  static cudaError_t launch(cudaStream_t stream, hone::detail::LaunchShape shape, Body body) {
    static_assert(std::is_trivially_copyable_v<Body> && sizeof body <= 4096,
                  "a kernel's arguments are copied as bytes");
    static_assert(sizeof(typename Body::Shared) <= 48 << 10,
                  "every card has this much shared memory");
    if (shape.blocks < 1 || shape.blocks >= 1L << 31 || shape.threads > Body::occupancy.threads ||
        shape.threads < warp_threads || shape.threads % warp_threads != 0) {
      complaint() = "a launch must have some blocks, of whole warps within the kernel's bounds";
      return cudaErrorInvalidConfiguration;
    }
    return stand_in::launch(
        stream, [=, backwards = settings().backwards] { run_grid(body, shape, backwards); });
  }
};

}  // namespace stand_in
