// The stand-in's device memory, and its bookkeeping of calls and handles.

#include <sys/mman.h>

#include <cstring>
#include <set>

#include "device.hpp"

namespace stand_in {
namespace {

constexpr std::size_t arena_bytes = std::size_t{1} << 36;
constexpr std::size_t page_bytes = 4096;

std::byte* const arena = static_cast<std::byte*>(
    mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));

/// The size of each allocation, by its address.
std::map<const std::byte*, std::size_t> allocations;
std::size_t bytes_in_use = 0;
std::set<const void*> resources;

std::size_t whole_pages(std::size_t bytes) {
  return (bytes + page_bytes - 1) / page_bytes * page_bytes;
}

std::size_t top() {
  return allocations.empty()
             ? 0
             : allocations.rbegin()->first - arena + whole_pages(allocations.rbegin()->second);
}

}  // namespace

Settings& settings() {
  static Settings settings;
  return settings;
}

Counters& counters() {
  static Counters counters;
  return counters;
}

std::string& complaint() {
  static std::string complaint;
  return complaint;
}

long live_resources() {
  return std::ssize(resources) + std::ssize(allocations);
}

void require(bool condition, const char* rule) {
  if (!condition) {
    complaint() = rule;
    throw Refusal{};
  }
}

void count_call() {
  ++counters().calls;
  if (settings().calls_until_failure >= 0 && settings().calls_until_failure-- == 0) {
    throw Refusal{};
  }
}

void adopt(const void* resource) {
  resources.insert(resource);
}

bool release(const void* resource) {
  return resources.erase(resource) == 1;
}

void require_live(const void* resource) {
  require(resources.contains(resource), "a stream, event, pool or handle must exist");
}

void* allocate(std::size_t bytes) {
  if (bytes == 0) {
    return nullptr;
  }
  require(bytes_in_use + bytes <= settings().memory && top() + bytes <= arena_bytes,
          "the memory is used up");
  std::byte* memory = arena + top();
  mprotect(memory, whole_pages(bytes), PROT_READ | PROT_WRITE);
  std::memset(memory, 0xff, whole_pages(bytes));
  mprotect(memory, whole_pages(bytes), PROT_NONE);
  ++counters().allocations;
  allocations[memory] = bytes;
  bytes_in_use += bytes;
  return memory;
}

std::size_t allocated_bytes(const void* memory) {
  const auto found = allocations.find(static_cast<const std::byte*>(memory));
  return found == allocations.end() ? 0 : found->second;
}

void deallocate(void* memory) {
  const std::size_t bytes = allocated_bytes(memory);
  madvise(memory, whole_pages(bytes), MADV_DONTNEED);
  mprotect(memory, whole_pages(bytes), PROT_NONE);
  bytes_in_use -= bytes;
  allocations.erase(static_cast<const std::byte*>(memory));
}

bool on_device(const void* memory) {
  return memory >= arena && memory < arena + arena_bytes;
}

void set_reachable(bool reachable) {
  mprotect(arena, top(), reachable ? PROT_READ | PROT_WRITE : PROT_NONE);
}

Access device_matrix(const void* data, Index rows, Index cols, Index leading_dimension,
                     Index element_bytes, bool writes) {
  require(rows >= 0 && cols >= 0, "a size must not be negative");
  require(leading_dimension >= std::max<Index>(rows, 1), "a leading dimension must reach the rows");
  if (rows == 0 || cols == 0) {
    return {{}, writes};
  }
  const auto* first = static_cast<const std::byte*>(data);
  auto holder = allocations.upper_bound(first);
  require(on_device(data) && holder != allocations.begin(), "an operand must be in device memory");
  --holder;
  const std::byte* end = first + ((cols - 1) * leading_dimension + rows) * element_bytes;
  require(end <= holder->first + holder->second, "an operand must lie inside one allocation");
  require((first - arena) % element_bytes == 0, "an operand must be aligned to its element");
  return {{first, rows * element_bytes, cols, leading_dimension * element_bytes}, writes};
}

Index size_of(cudaDataType type) {
  Index bytes = 2;
  if (type != CUDA_R_16F && type != CUDA_R_16BF) {
    with_scalar(type, [&](auto zero) { bytes = sizeof zero; });
  }
  return bytes;
}

double flops_in(cudaDataType type, double real_flops) {
  return type == CUDA_C_32F || type == CUDA_C_64F ? 4 * real_flops : real_flops;
}

}  // namespace stand_in
