// Any processor: the compiler's 16-byte vectors, which become SSE2 or VSX.
#pragma once

#include "hone/cpu/kernels/target.hpp"

namespace hone::detail::portable {

inline constexpr int vector_bytes = 16;
inline constexpr int tile_vectors = 2;
inline constexpr bool has_fused_multiply_add = false;

using Words = VectorN<std::int32_t, 4>;

HONE_OUT_OF_LINE inline Words load_words(const void* from, int count) {
  Words words{};
  std::memcpy(&words, from, static_cast<std::size_t>(count) * sizeof(std::int32_t));
  return words;
}

HONE_OUT_OF_LINE inline void store_words(void* to, Words words, int count) {
  std::memcpy(to, &words, static_cast<std::size_t>(count) * sizeof(std::int32_t));
}

template <class V>
HONE_INLINE V multiply_add(V a, V b, V c) {
  return a * b + c;
}

HONE_INLINE VectorN<double, 2> widen(VectorN<float, 2> values) {
  return __builtin_convertvector(values, VectorN<double, 2>);
}

template <class V>
HONE_INLINE V square_roots(V values) {
  for (std::size_t lane = 0; lane < sizeof values / sizeof values[0]; ++lane) {
    values[lane] = std::sqrt(values[lane]);
  }
  return values;
}

#include "hone/cpu/kernels/generic/all.inl"

}  // namespace hone::detail::portable

namespace hone::detail {

template <>
inline constexpr auto tile_kernel<InstructionSet::portable, Precision::fp32> =
    portable::describe<portable::RealProduct<float>>("portable fp32", 12);
template <>
inline constexpr auto tile_kernel<InstructionSet::portable, Precision::fp64> =
    portable::describe<portable::RealProduct<double>>("portable fp64", 6);
template <>
inline constexpr auto byte_kernel<InstructionSet::portable> =
    portable::describe<portable::ShiftedByteProduct>("portable int8", 4);

}  // namespace hone::detail
