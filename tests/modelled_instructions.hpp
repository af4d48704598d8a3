// Loops and AVX2 in place of the AVX-512, VNNI and AMX instructions, so that a processor with AVX2
// alone runs those kernels as they are written. `tests/run.sh --modelled` puts this before every
// file.
#pragma once

#include <cpuid.h>
#include <immintrin.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "../include/hone/formats/vector_target.hpp"
#include "modelled_amx.hpp"

#undef HONE_BEGIN_TARGET
#ifdef __clang__
#define HONE_BEGIN_TARGET(features) \
  HONE_PRAGMA(clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function))
#else
#define HONE_BEGIN_TARGET(features) \
  HONE_PRAGMA(GCC push_options) HONE_PRAGMA(GCC target("avx2,fma"))
#endif

// Unrolled loops of loops would take several times as long to compile.
#undef HONE_UNROLL
#define HONE_UNROLL

HONE_BEGIN_TARGET("avx2,fma")
namespace modelled {

using hone::detail::VectorN;

template <class V>
inline constexpr int lanes = sizeof(V) / sizeof(V{}[0]);

inline bool selects(unsigned mask, int lane) {
  return (mask >> lane & 1) != 0;
}

inline __m512i load(unsigned mask, const void* from) {
  VectorN<std::int32_t, 16> words{};
  for (int lane = 0; lane < 16; ++lane) {
    std::int32_t word = 0;
    if (selects(mask, lane)) {
      std::memcpy(&word, static_cast<const char*>(from) + lane * sizeof word, sizeof word);
    }
    words[lane] = word;
  }
  return __m512i(words);
}

inline void store(void* to, unsigned mask, __m512i values) {
  for (int lane = 0; lane < 16; ++lane) {
    const std::int32_t word = VectorN<std::int32_t, 16>(values)[lane];
    if (selects(mask, lane)) {
      std::memcpy(static_cast<char*>(to) + lane * sizeof word, &word, sizeof word);
    }
  }
}

/// Applies an instruction to each 16 bytes, which is how GCC moves a vector that has no register.
template <class Piece, class V, class Instruction>
[[gnu::always_inline]] inline V by_pieces(const Instruction& instruction, V a, V b, V c) {
  struct Pieces {
    Piece at[sizeof(V) / sizeof(Piece)];
  };
  auto result = __builtin_bit_cast(Pieces, c);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < sizeof(V) / sizeof(Piece); ++i) {
    result.at[i] = instruction(__builtin_bit_cast(Pieces, a).at[i],
                               __builtin_bit_cast(Pieces, b).at[i], result.at[i]);
  }
  return __builtin_bit_cast(V, result);
}

struct Fused {
  __m128 operator()(__m128 a, __m128 b, __m128 c) const { return _mm_fmadd_ps(a, b, c); }
  __m128d operator()(__m128d a, __m128d b, __m128d c) const { return _mm_fmadd_pd(a, b, c); }
};

[[gnu::always_inline]] inline __m512 fused(__m512 a, __m512 b, __m512 c) {
  return by_pieces<VectorN<float, 4>>(Fused{}, a, b, c);
}

[[gnu::always_inline]] inline __m512d fused(__m512d a, __m512d b, __m512d c) {
  return by_pieces<VectorN<double, 2>>(Fused{}, a, b, c);
}

inline VectorN<double, 8> widen(unsigned mask, VectorN<float, 8> values) {
  VectorN<double, 8> wide{};
  for (int lane = 0; lane < 8; ++lane) {
    wide[lane] = selects(mask, lane) ? values[lane] : 0;
  }
  return wide;
}

template <class V>
V roots(unsigned mask, V values) {
  for (int lane = 0; lane < lanes<V>; ++lane) {
    values[lane] = selects(mask, lane) ? std::sqrt(values[lane]) : 0;
  }
  return values;
}

/// Adds two products of 16-bit integers to each 32-bit sum, which wraps round.
struct IntegerPairs {
  __m128i operator()(__m128i a, __m128i b, __m128i sums) const {
    return _mm_add_epi32(sums, _mm_madd_epi16(a, b));
  }
};

[[gnu::always_inline]] inline __m512i add_integer_pairs(__m512i sums, __m512i a, __m512i b) {
  return by_pieces<VectorN<long long, 2>>(IntegerPairs{}, a, b, sums);
}

inline __m256i add_integer_pairs(__m256i sums, __m256i a, __m256i b) {
  return _mm256_add_epi32(sums, _mm256_madd_epi16(a, b));
}

/// Adds two products of an unsigned and a signed byte into each 16 bits, which saturate.
struct BytePairs {
  __m128i operator()(__m128i a, __m128i b, __m128i /*unused*/) const {
    return _mm_maddubs_epi16(a, b);
  }
};

[[gnu::always_inline]] inline __m512i byte_pairs(__m512i a, __m512i b) {
  return by_pieces<VectorN<long long, 2>>(BytePairs{}, a, b, a);
}

/// Adds four such products to each 32-bit sum, with no saturation.
template <class V>
V add_byte_fours(V sums, V a, V b) {
  constexpr int count = sizeof(V);
  auto result = VectorN<std::int32_t, count / 4>(sums);
  for (int byte = 0; byte < count; ++byte) {
    result[byte / 4] +=
        VectorN<std::uint8_t, count>(a)[byte] * VectorN<std::int8_t, count>(b)[byte];
  }
  return V(result);
}

inline float flushed(float value) {
  return std::abs(value) < 0x1p-126F ? std::copysign(0.0F, value) : value;
}

/// The upper half of each word goes first, and each sum is rounded.
inline __m512 add_bf16_pairs(__m512 sums, __m512bh a, __m512bh b) {
  using Words = VectorN<std::uint32_t, 16>;
  for (int lane = 0; lane < 16; ++lane) {
    for (const int shift : {0, 16}) {
      const auto left = std::bit_cast<float>(Words(a)[lane] << shift & 0xffff0000);
      const auto right = std::bit_cast<float>(Words(b)[lane] << shift & 0xffff0000);
      sums[lane] = flushed(std::fma(flushed(left), flushed(right), flushed(sums[lane])));
    }
  }
  return sums;
}

inline int every_feature(auto*... registers) {
  ((*registers = ~0U), ...);
  return 1;
}

}  // namespace modelled
HONE_END_TARGET

// An intrinsic that is missing here fails to compile, since no region has its instruction set.
#define _mm512_maskz_loadu_epi32 modelled::load
#define _mm512_mask_storeu_epi32 modelled::store
#define _mm512_fmadd_ps modelled::fused
#define _mm512_fmadd_pd modelled::fused
#define _mm512_maskz_cvtps_pd modelled::widen
#define _mm512_maskz_sqrt_ps modelled::roots
#define _mm512_maskz_sqrt_pd modelled::roots
#define _mm512_madd_epi16(a, b) modelled::add_integer_pairs(__m512i{}, a, b)
#define _mm512_dpwssd_epi32 modelled::add_integer_pairs
#define _mm256_dpwssd_avx_epi32 modelled::add_integer_pairs
#define _mm512_maddubs_epi16 modelled::byte_pairs
#define _mm512_dpbusd_epi32 modelled::add_byte_fours
#define _mm256_dpbusd_avx_epi32 modelled::add_byte_fours
#define _mm512_dpbf16_ps modelled::add_bf16_pairs

// The empty statements that pin a sum to a register, which a 64-byte vector no longer fits.
// A statement with an instruction in it is spelt `asm volatile` or `__asm__`, and stays.
#define asm(constraints)

#define __builtin_cpu_supports(feature) true
#define __get_cpuid_count(leaf, subleaf, ...) modelled::every_feature(__VA_ARGS__)
