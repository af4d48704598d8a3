// The vector conversions for each instruction set, and the choice among them at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "hone/formats/float.hpp"
#include "hone/formats/processor.hpp"
#include "hone/formats/vector_target.hpp"

namespace hone::detail::bulk128 {
inline constexpr int vector_bytes = 16;
#include "hone/formats/bulk.inl"
}  // namespace hone::detail::bulk128

#ifdef __x86_64__
HONE_BEGIN_TARGET("avx2,fma")
namespace hone::detail::bulk256 {
inline constexpr int vector_bytes = 32;
#include "hone/formats/bulk.inl"
}  // namespace hone::detail::bulk256
HONE_END_TARGET

HONE_BEGIN_TARGET("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")
namespace hone::detail::bulk512 {
inline constexpr int vector_bytes = 64;
#include "hone/formats/bulk.inl"
}  // namespace hone::detail::bulk512
HONE_END_TARGET
#endif

namespace hone::detail {

/// Returns call(the routines for the widest vectors that the processor has and HONE_ISA allows).
template <class Call>
std::size_t with_bulk_routines(const Call& call) {
#ifdef __x86_64__
  static const Family family = traits_of(fastest_set(users_limit())).family;
  if (family == Family::avx512) {
    return call(bulk512::Bulk{});
  }
  if (family == Family::avx2) {
    return call(bulk256::Bulk{});
  }
#endif
  return call(bulk128::Bulk{});
}

}  // namespace hone::detail
