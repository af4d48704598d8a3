// The stand-in's CUDA runtime.

#include <climits>
#include <cstring>
#include <utility>

#include "device.hpp"

using namespace stand_in;

namespace {

constexpr cudaError_t refused = cudaErrorInvalidValue;

void copy_lines(std::byte* to, std::size_t to_pitch, const std::byte* from, std::size_t from_pitch,
                std::size_t width, std::size_t height) {
  for (std::size_t line = 0; line < height; ++line) {
    std::memcpy(to + line * to_pitch, from + line * from_pitch, width);
  }
}

Access lines_on_device(const void* data, std::size_t pitch, std::size_t width, std::size_t height,
                       bool writes) {
  if (!on_device(data)) {
    counters().bytes_to_or_from_host += width * height;
    return {{}, writes};
  }
  return device_matrix(data, static_cast<Index>(width), static_cast<Index>(height),
                       static_cast<Index>(pitch), 1, writes);
}

/// A host source is read at once, and a host target is written as late as possible.
void enqueue_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                  std::size_t width, std::size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  require(kind == cudaMemcpyDefault, "the direction must be left to the runtime");
  const auto* source = static_cast<const std::byte*>(from);
  std::vector<std::byte> staged(on_device(from) ? 0 : width * height);
  copy_lines(staged.data(), width, source, from_pitch, width, staged.empty() ? 0 : height);
  enqueue(stream,
          {lines_on_device(from, from_pitch, width, height, false),
           lines_on_device(to, to_pitch, width, height, true)},
          [=, staged = std::move(staged)] {
            copy_lines(static_cast<std::byte*>(to), to_pitch,
                       staged.empty() ? source : staged.data(), staged.empty() ? from_pitch : width,
                       width, height);
          });
}

/// An H100 SXM's, but for the settings.
int attribute_value(cudaDeviceAttr attribute) {
  const std::map<cudaDeviceAttr, int> values{
      {cudaDevAttrComputeCapabilityMajor, settings().generation},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, settings().fp32_to_fp64_rate},
      {cudaDevAttrMultiProcessorCount, 132},
      {cudaDevAttrClockRate, 1980000},
      {cudaDevAttrMemoryClockRate, 2619000},
      {cudaDevAttrGlobalMemoryBusWidth, 5120}};
  require(values.contains(attribute), "unknown attribute");
  return values.at(attribute);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) {
    return "out of memory";
  }
  return error == cudaErrorNoDevice ? "no CUDA-capable device is detected" : complaint().c_str();
}

cudaError_t cudaGetLastError() {
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return guarded(cudaErrorNoDevice, [&] {
    require(settings().devices > 0, "there is no device");
    *count = settings().devices;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return guarded(refused, [&] { *device = 0; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  return guarded(refused, [&] { *value = attribute_value(attribute); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return guarded(refused, [&] {
    *least = 0;
    *greatest = -5;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return guarded(refused, [&] {
    require(properties->allocType == cudaMemAllocationTypePinned &&
                properties->location.type == cudaMemLocationTypeDevice,
            "a pool must be of a device's own memory");
    create(pool);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/,
                                    void* /*value*/) {
  return guarded(refused, [&] { require_live(pool); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t /*bytes_to_keep*/) {
  require_live(pool);
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return destroy(pool, refused);
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return guarded(cudaErrorMemoryAllocation, [&] {
    require_live(pool);
    resolve(stream);
    *memory = allocate(bytes);
  });
}

/// The memory goes when the stream gets there, so other streams' work may find it gone. Nobody
/// reads what this returns, so a refusal ends the program.
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  require(allocated_bytes(memory) > 0, "only an allocation can be freed");
  enqueue(stream, {}, [memory] { deallocate(memory); });
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  return guarded(refused, [&] {
    attributes->type = on_device(memory) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return guarded(refused, [&] {
    require(to_pitch >= width && from_pitch >= width, "a pitch must reach the width");
    require(std::max(to_pitch, from_pitch) <= INT_MAX, "a pitch has a maximum");
    enqueue_copy(to, to_pitch, from, from_pitch, width, height, kind, stream);
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return guarded(refused, [&] { enqueue_copy(to, bytes, from, bytes, bytes, 1, kind, stream); });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return guarded(refused, [&] {
    static long streams = 0;
    create(stream);
    (*stream)->id = ++streams;
    (*stream)->blocking = flags != cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return destroy(stream, refused);
}

/// Like the real one, it reports a failure only when the work is over.
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  wait_for(resolve(stream)->clock);
  return take_fault() ? cudaErrorLaunchFailure : guarded(refused, [] {});
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return guarded(refused, [&] { create(event); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return destroy(event, refused);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return guarded(refused, [&] {
    require_live(event);
    join_default(resolve(stream));
    event->of_default_stream = resolve(stream) != stream;
    event->clock = resolve(stream)->clock;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return guarded(refused, [&] {
    require_live(event);
    // Only waits between hone's own streams are lost.
    if (!event->of_default_stream && settings().waits_until_lost >= 0 &&
        settings().waits_until_lost-- == 0) {
      return;
    }
    merge(resolve(stream)->clock, event->clock);
  });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
