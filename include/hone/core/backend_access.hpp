// What the public calls know of a back end: that it has a lane.
#pragma once

#include <type_traits>
#include <utility>

#include "hone/core/config.hpp"

namespace hone {

/// The default back end. Only calls that use it need its definition.
class HONE_EXPORT Cpu;

namespace detail {

/// Opens a public back end, such as hone::Cpu, to the library.
struct BackendAccess {
  template <class B>
  static auto lane(B& backend) -> decltype(backend.lane()) {
    return backend.lane();
  }

  template <class B>
  static auto& state(B& backend) {
    return backend.state();
  }
};

template <class B>
using LaneOf = std::remove_reference_t<decltype(BackendAccess::lane(std::declval<B&>()))>;

template <class B>
concept Backend = requires {
  typename LaneOf<B>;
};

}  // namespace detail
}  // namespace hone
