// AVX-512, and its VNNI and BF16 extensions: 32 registers of 64 bytes.
#pragma once

#include <immintrin.h>

#include "hone/cpu/kernels/target.hpp"

HONE_BEGIN_TARGET("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")
namespace hone::detail::avx512 {

inline constexpr int vector_bytes = 64;
inline constexpr int tile_vectors = 4;
inline constexpr bool has_fused_multiply_add = true;

using Words = VectorN<std::int32_t, 16>;
using Floats = VectorN<float, 16>;
using Doubles = VectorN<double, 8>;

HONE_INLINE __mmask16 first_words(int count) {
  return static_cast<__mmask16>((1U << count) - 1);
}

HONE_INLINE Words load_words(const void* from, int count) {
  return Words(_mm512_maskz_loadu_epi32(first_words(count), from));
}

HONE_INLINE void store_words(void* to, Words words, int count) {
  _mm512_mask_storeu_epi32(to, first_words(count), __m512i(words));
}

HONE_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}

HONE_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return _mm512_fmadd_pd(a, b, c);
}

/// The unmasked intrinsics draw a false "uninitialized" warning from GCC 12.
inline constexpr __mmask8 all_doubles = 0xff;

HONE_INLINE Doubles widen(VectorN<float, 8> values) {
  return _mm512_maskz_cvtps_pd(all_doubles, values);
}

HONE_INLINE Floats square_roots(Floats values) {
  return _mm512_maskz_sqrt_ps(first_words(16), values);
}

HONE_INLINE Doubles square_roots(Doubles values) {
  return _mm512_maskz_sqrt_pd(all_doubles, values);
}

#include "hone/cpu/kernels/generic/all.inl"

struct Int16Product : PairProduct<std::int32_t> {
  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    sum += Words(_mm512_madd_epi16(__m512i(a), __m512i(b)));
    // Otherwise the compiler regroups the sums of several steps, and runs out of registers.
    asm("" : "+v"(sum));
    return sum;
  }
};

struct ByteProduct : UsualProduct<std::int32_t, std::int32_t> {
  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    constexpr std::int32_t ones = 0x10001;
    const auto pairs = Words(_mm512_maddubs_epi16(__m512i(a), __m512i(b)));
    return Int16Product::step(pairs, broadcast(ones), sum);
  }
};

}  // namespace hone::detail::avx512
HONE_END_TARGET

HONE_BEGIN_TARGET("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")
namespace hone::detail::avx512::vnni {

#include "hone/cpu/kernels/generic/tile.inl"
#include "hone/cpu/kernels/generic/winograd.inl"

struct Int16Product : PairProduct<std::int32_t> {
  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    return Words(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
  }
};

/// For Zen 5, where two of four pipes only add.
using Int16Winograd = WinogradProduct<Int16Product, 8, 2, 5>;

struct ByteProduct : UsualProduct<std::int32_t, std::int32_t> {
  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    return Words(_mm512_dpbusd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
  }
};

}  // namespace hone::detail::avx512::vnni
HONE_END_TARGET

HONE_BEGIN_TARGET("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512bf16")
namespace hone::detail::avx512::bf16 {

#include "hone/cpu/kernels/generic/tile.inl"

/// The instruction reads subnormals as zero, and flushes subnormal sums.
struct Bf16Product : PairProduct<float> {
  HONE_INLINE static Floats step(Words a, Words b, Floats sum) {
    return _mm512_dpbf16_ps(sum, __m512bh(a), __m512bh(b));
  }
};

}  // namespace hone::detail::avx512::bf16
HONE_END_TARGET

namespace hone::detail {

template <>
inline constexpr auto tile_kernel<InstructionSet::avx512, Precision::fp32> =
    avx512::describe<avx512::RealProduct<float>>("avx512 fp32", 64);
template <>
inline constexpr auto tile_kernel<InstructionSet::avx512, Precision::fp64> =
    avx512::describe<avx512::RealProduct<double>>("avx512 fp64", 32);
/// Without VNNI, the two instructions of a step share the ports of FP32's one.
template <>
inline constexpr auto tile_kernel<InstructionSet::avx512, Precision::int16> =
    avx512::describe<avx512::Int16Product>("avx512 int16", 64);
template <>
inline constexpr auto tile_kernel<InstructionSet::avx512_vnni, Precision::int16> =
    avx512::vnni::describe<avx512::vnni::Int16Product>("avx512_vnni int16", 128);
template <>
inline constexpr auto tile_kernel<InstructionSet::avx512_bf16, Precision::bf16> =
    avx512::bf16::describe<avx512::bf16::Bf16Product>("avx512_bf16 bf16", 128);
template <>
inline constexpr auto winograd_kernel<InstructionSet::avx512_vnni> =
    avx512::vnni::describe_winograd<avx512::vnni::Int16Winograd>("avx512_vnni int16", 160);
template <>
inline constexpr auto byte_kernel<InstructionSet::avx512> =
    avx512::describe<avx512::ByteProduct>("avx512 int8", 85);
template <>
inline constexpr auto byte_kernel<InstructionSet::avx512_vnni> =
    avx512::vnni::describe<avx512::vnni::ByteProduct>("avx512_vnni int8", 256);

}  // namespace hone::detail
