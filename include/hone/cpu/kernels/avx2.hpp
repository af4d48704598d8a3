// AVX2 with FMA, and AVX-VNNI on top of it: 16 registers of 32 bytes.
#pragma once

#include <immintrin.h>

#include "hone/cpu/kernels/target.hpp"

HONE_BEGIN_TARGET("avx2,fma")
namespace hone::detail::avx2 {

inline constexpr int vector_bytes = 32;
inline constexpr int tile_vectors = 2;
inline constexpr bool has_fused_multiply_add = true;

using Words = VectorN<std::int32_t, 8>;
using Floats = VectorN<float, 8>;
using Doubles = VectorN<double, 4>;

HONE_INLINE __m256i first_words(int count) {
  return __m256i(Words{0, 1, 2, 3, 4, 5, 6, 7} < count);
}

HONE_INLINE Words load_words(const void* from, int count) {
  return Words(_mm256_maskload_epi32(static_cast<const int*>(from), first_words(count)));
}

/// AMD's masked stores are slower than these three plain ones.
HONE_INLINE void store_words(void* to, Words words, int count) {
  auto* next = static_cast<std::int32_t*>(to);
  __m128i rest = _mm256_castsi256_si128(__m256i(words));
  if ((count & 4) != 0) {
    std::memcpy(next, &rest, 4 * sizeof *next);
    rest = _mm256_extracti128_si256(__m256i(words), 1);
  }
  if ((count & 2) != 0) {
    std::memcpy(next + (count & 4), &rest, 2 * sizeof *next);
    rest = _mm_unpackhi_epi64(rest, rest);
  }
  if ((count & 1) != 0) {
    std::memcpy(next + (count & 6), &rest, sizeof *next);
  }
}

HONE_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}

HONE_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm256_fmadd_pd(a, b, c);
}

// With all the registers in use, GCC moves a tile's sums between them and spills some, which costs
// Zen a tenth of the rate. These instructions leave each sum where it is.

HONE_INLINE Floats accumulate(Floats a, Floats b, Floats sum) {
  __asm__("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+x"(sum) : "x"(a), "x"(b));
  return sum;
}

HONE_INLINE Doubles accumulate(Doubles a, Doubles b, Doubles sum) {
  __asm__("vfmadd231pd {%2, %1, %0|%0, %1, %2}" : "+x"(sum) : "x"(a), "x"(b));
  return sum;
}

HONE_INLINE Doubles widen(VectorN<float, 4> values) {
  return _mm256_cvtps_pd(values);
}

HONE_INLINE Floats square_roots(Floats values) {
  return _mm256_sqrt_ps(values);
}

HONE_INLINE Doubles square_roots(Doubles values) {
  return _mm256_sqrt_pd(values);
}

#include "hone/cpu/kernels/generic/all.inl"
#include "hone/cpu/kernels/generic/winograd.inl"

struct Int16Product : PairProduct<std::int32_t> {
  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    const __m256i products = _mm256_madd_epi16(__m256i(a), __m256i(b));
    // Otherwise the compiler regroups the sums of several steps, and runs out of registers.
    __asm__("vpaddd {%1, %0, %0|%0, %0, %1}" : "+x"(sum) : "x"(products));
    return sum;
  }
};

/// For Zen and Zen 2, where three pipes add integers and only one of them multiplies.
using Int16Winograd = WinogradProduct<Int16Product, 3, 4, 3>;

struct ByteProduct : UsualProduct<std::int32_t, std::int32_t> {
  /// A sixth would leave no register for the ones.
  static constexpr int rows = 5;

  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    constexpr std::int32_t ones = 0x10001;
    const auto pairs = Words(_mm256_maddubs_epi16(__m256i(a), __m256i(b)));
    return Int16Product::step(pairs, broadcast(ones), sum);
  }
};

}  // namespace hone::detail::avx2
HONE_END_TARGET

HONE_BEGIN_TARGET("avx2,fma,avxvnni")
namespace hone::detail::avx2::vnni {

#include "hone/cpu/kernels/generic/tile.inl"

struct Int16Product : PairProduct<std::int32_t> {
  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    return Words(_mm256_dpwssd_avx_epi32(__m256i(sum), __m256i(a), __m256i(b)));
  }
};

struct ByteProduct : UsualProduct<std::int32_t, std::int32_t> {
  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    return Words(_mm256_dpbusd_avx_epi32(__m256i(sum), __m256i(a), __m256i(b)));
  }
};

}  // namespace hone::detail::avx2::vnni
HONE_END_TARGET

namespace hone::detail {

template <>
inline constexpr auto tile_kernel<InstructionSet::avx2, Precision::fp32> =
    avx2::describe<avx2::RealProduct<float>>("avx2 fp32", 32);
template <>
inline constexpr auto tile_kernel<InstructionSet::avx2, Precision::fp64> =
    avx2::describe<avx2::RealProduct<double>>("avx2 fp64", 16);
/// On Zen 3 this has 1.5 times the rate of FP32, and 1.4 times once packing is counted.
template <>
inline constexpr auto tile_kernel<InstructionSet::avx2, Precision::int16> =
    avx2::describe<avx2::Int16Product>("avx2 int16", 44);
template <>
inline constexpr auto tile_kernel<InstructionSet::avx_vnni, Precision::int16> =
    avx2::vnni::describe<avx2::vnni::Int16Product>("avx_vnni int16", 64);
template <>
inline constexpr auto winograd_kernel<InstructionSet::avx2> =
    avx2::describe_winograd<avx2::Int16Winograd>("avx2 int16", 38);
template <>
inline constexpr auto byte_kernel<InstructionSet::avx2> =
    avx2::describe<avx2::ByteProduct>("avx2 int8", 64);
template <>
inline constexpr auto byte_kernel<InstructionSet::avx_vnni> =
    avx2::vnni::describe<avx2::vnni::ByteProduct>("avx_vnni int8", 128);

}  // namespace hone::detail
