#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "hone/core/scratch.hpp"

namespace hone::detail {

inline constexpr std::size_t cache_line_bytes = 64;
inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define HONE_CHECKS_ADDRESSES
#endif
#endif

/// malloc is several times as slow when it must align to a cache line, which shows in a small
/// solve. So buffers are aligned by hand, unless the slack would hide an overrun from a sanitizer.
#if defined(HONE_CHECKS_ADDRESSES) || defined(__SANITIZE_ADDRESS__)
inline constexpr std::size_t requested_alignment = cache_line_bytes;
#else
inline constexpr std::size_t requested_alignment = alignof(std::max_align_t);
#endif
#undef HONE_CHECKS_ADDRESSES

/// Uninitialised host memory, aligned to a cache line, and on huge pages when it is large.
template <class T>
class HostBuffer {
 public:
  HostBuffer() = default;

  HONE_OUT_OF_LINE explicit HostBuffer(Index size) : size_(size) {
    if (size > std::numeric_limits<Index>::max() / Index{sizeof(T)}) {
      throw std::bad_array_new_length();
    }
    const std::size_t bytes = static_cast<std::size_t>(size) * sizeof(T);
    const bool huge = bytes >= 2 * huge_page_bytes;
    const std::align_val_t alignment{huge ? huge_page_bytes : requested_alignment};
    std::size_t room = bytes + cache_line_bytes - requested_alignment;
    block_ = {::operator new(room, alignment), Release{alignment}};
    void* start = block_.get();
    data_ = static_cast<T*>(std::align(cache_line_bytes, bytes, start, room));
#ifdef MADV_HUGEPAGE
    if (huge) {
      // Only a hint: where it is refused, the pages are merely small.
      madvise(data_, bytes, MADV_HUGEPAGE);
    }
#endif
  }

  T* data() const {
    return block_ ? data_ : nullptr;
  }
  Index size() const {
    return block_ ? size_ : 0;
  }

 private:
  struct Release {
    std::align_val_t alignment;

    void operator()(void* block) const { ::operator delete(block, alignment); }
  };

  std::unique_ptr<void, Release> block_;
  T* data_ = nullptr;
  Index size_ = 0;
};

/// Lets the system have the whole huge pages between two places in a buffer. They stay usable, but
/// lose their contents.
inline void release_pages([[maybe_unused]] void* first, [[maybe_unused]] const void* end) {
#ifdef __linux__
  auto room = static_cast<std::size_t>(static_cast<const char*>(end) - static_cast<char*>(first));
  if (std::align(huge_page_bytes, huge_page_bytes, first, room) != nullptr) {
    madvise(first, room / huge_page_bytes * huge_page_bytes, MADV_DONTNEED);
  }
#endif
}

using Scratch = ScratchIn<HostBuffer<std::byte>>;

}  // namespace hone::detail
