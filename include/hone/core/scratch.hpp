#pragma once

#include "hone/core/config.hpp"

namespace hone::detail {

/// Memory that is kept between uses, and grows on demand. `Buffer` holds bytes.
template <class Buffer>
class ScratchIn {
 public:
  /// Room for `count` elements. What an earlier call returned is no longer valid.
  template <class T>
  T* get(Index count) {
    const Index bytes = count * Index{sizeof(T)};
    if (bytes > buffer_.size()) {
      grow(bytes);
    }
    return reinterpret_cast<T*>(buffer_.data());
  }

  Index bytes() const { return buffer_.size(); }

 private:
  HONE_OUT_OF_LINE void grow(Index bytes) {
    buffer_ = {};
    buffer_ = Buffer(bytes);
  }

  Buffer buffer_;
};

}  // namespace hone::detail
