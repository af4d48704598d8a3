// Tools for compiling one file of vector code once for each instruction set.
#pragma once

#define HONE_PRAGMA(text) _Pragma(#text)

#ifdef __clang__
#define HONE_BEGIN_TARGET(features) \
  HONE_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define HONE_END_TARGET HONE_PRAGMA(clang attribute pop)
#define HONE_ALWAYS_UNROLL HONE_PRAGMA(unroll)
#define HONE_INDEPENDENT HONE_PRAGMA(clang loop vectorize(assume_safety))
#define HONE_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define HONE_BEGIN_TARGET(features) HONE_PRAGMA(GCC push_options) HONE_PRAGMA(GCC target(features))
#define HONE_END_TARGET HONE_PRAGMA(GCC pop_options)
// Only full unrolling lets an array of vectors live in registers at -O2.
#ifdef __NVCC__
// nvcc passes the pragma on to GCC, but would warn that it does not know it.
#define HONE_ALWAYS_UNROLL HONE_PRAGMA(nv_diag_suppress 1675) HONE_PRAGMA(GCC unroll 16)
#define HONE_INDEPENDENT HONE_PRAGMA(nv_diag_suppress 1675) HONE_PRAGMA(GCC ivdep)
#else
#define HONE_ALWAYS_UNROLL HONE_PRAGMA(GCC unroll 16)
#define HONE_INDEPENDENT HONE_PRAGMA(GCC ivdep)
#endif
#define HONE_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, decltype((a) < (b)){__VA_ARGS__})
#endif

#define HONE_ALWAYS_INLINE inline __attribute__((always_inline))
#define HONE_INLINE HONE_ALWAYS_INLINE
#define HONE_UNROLL HONE_ALWAYS_UNROLL

// Under a sanitizer, inlined and unrolled kernels take several times as long to compile. Only the
// GEMM tile repays that.
#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#undef HONE_UNROLL
#undef HONE_INLINE
#define HONE_UNROLL
#define HONE_INLINE inline
#endif
#endif

namespace hone::detail {

template <class T, int Lanes>
struct VectorOf {
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

template <class T, int Lanes>
using VectorN = typename VectorOf<T, Lanes>::Type;

}  // namespace hone::detail
