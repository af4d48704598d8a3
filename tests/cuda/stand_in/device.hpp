// What the stand-in's entry points share: memory, streams, and the checking of rules.
#pragma once

#include <library_types.h>
#include <complex>
#include <cstddef>
#include <deque>
#include <map>
#include <vector>

#include "stand_in.hpp"

namespace stand_in {

using hone::Index;

/// For each stream, the number of its last piece of work that is known to come earlier.
using Clock = std::map<long, long>;

/// Column-major bytes that a call reads or writes.
struct Access {
  hone::MatrixView<const std::byte> bytes;
  bool writes;
};

struct Work {
  long stream = 0;
  long number = 0;
  Clock after{};
  std::vector<Access> accesses{};
  std::function<void()> run{};
};

/// Thrown inside an entry point, and turned into its error code.
struct Refusal {};

void require(bool condition, const char* rule);

/// Counts a call, and refuses it if it is the one that is to fail.
void count_call();

/// Runs the body of an entry point that may fail.
template <class Status, class Body>
Status guarded(Status refused, const Body& body) {
  try {
    count_call();
    body();
    return Status{};
  } catch (const Refusal&) {
    return refused;
  }
}

/// Handles are kept track of, so that a leak or a stale one shows.
void adopt(const void* resource);
bool release(const void* resource);
void require_live(const void* resource);

template <class Handle>
void create(Handle** handle) {
  *handle = new Handle{};
  adopt(*handle);
}

template <class Status, class Handle>
Status destroy(Handle* handle, Status refused) {
  if (!release(handle)) {
    return refused;
  }
  delete handle;
  return Status{};
}

void* allocate(std::size_t bytes);
/// Of the allocation that starts here, or zero.
std::size_t allocated_bytes(const void* memory);
void deallocate(void* memory);
bool on_device(const void* memory);
void set_reachable(bool reachable);

/// Requires a legal leading dimension, an aligned pointer, and one allocation that holds it all.
Access device_matrix(const void* data, Index rows, Index cols, Index leading_dimension,
                     Index element_bytes, bool writes);

void enqueue(cudaStream_t stream, std::vector<Access> accesses, std::function<void()> run);

/// Runs everything that must come before `clock`, and perhaps more.
void wait_for(const Clock& clock);
void wait_for_device();

/// Whether a kernel has broken a rule since the last call.
bool take_fault();

/// A default stream: the legacy one for null, or cudaStreamPerThread. Any other is itself.
cudaStream_t resolve(cudaStream_t stream);

/// Orders the stream's next work after what the legacy default stream has, if it is a blocking one.
void join_default(cudaStream_t stream);
void merge(Clock& clock, const Clock& other);

Index size_of(cudaDataType type);

/// Calls use(a zero of the type), which must be one of the four scalars.
template <class Use>
void with_scalar(cudaDataType type, const Use& use) {
  switch (type) {
    case CUDA_R_32F:
      return use(float{});
    case CUDA_R_64F:
      return use(double{});
    case CUDA_C_32F:
      return use(std::complex<float>{});
    case CUDA_C_64F:
      return use(std::complex<double>{});
    default:
      require(false, "the type must be FP32 or FP64, real or complex");
  }
}

/// The flops of `real_flops` on elements of this type.
double flops_in(cudaDataType type, double real_flops);

}  // namespace stand_in

// The real headers leave these types incomplete.
// NOLINTBEGIN(readability-identifier-naming)
struct CUstream_st {
  long id = 0;
  bool blocking = true;
  stand_in::Clock clock{};
};

struct CUmemPoolHandle_st {};

struct CUevent_st {
  bool of_default_stream = false;
  stand_in::Clock clock;
};
// NOLINTEND(readability-identifier-naming)
