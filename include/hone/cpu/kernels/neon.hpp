// NEON, which every AArch64 processor has: 32 registers of 16 bytes.
#pragma once

#include <arm_neon.h>

#include "hone/cpu/kernels/target.hpp"

namespace hone::detail::neon {

inline constexpr int vector_bytes = 16;
inline constexpr int tile_vectors = 4;
inline constexpr bool has_fused_multiply_add = true;

using Words = VectorN<std::int32_t, 4>;
using Floats = VectorN<float, 4>;
using Doubles = VectorN<double, 2>;

HONE_INLINE Words load_words(const void* from, int count) {
  Words words{};
  std::memcpy(&words, from, static_cast<std::size_t>(count) * sizeof(std::int32_t));
  return words;
}

HONE_INLINE void store_words(void* to, Words words, int count) {
  std::memcpy(to, &words, static_cast<std::size_t>(count) * sizeof(std::int32_t));
}

HONE_INLINE Floats multiply_add(Floats a, Floats b, Floats c) {
  return vfmaq_f32(c, a, b);
}

HONE_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
  return vfmaq_f64(c, a, b);
}

HONE_INLINE Doubles widen(VectorN<float, 2> values) {
  return vcvt_f64_f32(values);
}

HONE_INLINE Floats square_roots(Floats values) {
  return vsqrtq_f32(values);
}

HONE_INLINE Doubles square_roots(Doubles values) {
  return vsqrtq_f64(values);
}

#include "hone/cpu/kernels/generic/all.inl"

/// Otherwise GCC moves later loads up to here, and runs out of registers.
HONE_INLINE void keep_order() {
  asm volatile("" ::: "memory");
}

/// sum ← sum + a · b[Lane]. From the intrinsic, GCC 12 copies the lane to a register of its own.
template <int Lane>
HONE_INLINE void add_by_lane(Floats& sum, Floats a, Floats b) {
  asm volatile("fmla %0.4s, %1.4s, %2.s[%c3]" : "+w"(sum) : "w"(a), "w"(b), "n"(Lane));
}

template <int Lane>
HONE_INLINE void add_by_lane(Doubles& sum, Doubles a, Doubles b) {
  asm volatile("fmla %0.2d, %1.2d, %2.d[%c3]" : "+w"(sum) : "w"(a), "w"(b), "n"(Lane));
}

/// Asks for both ends of each row of C, which are at most a cache line apart.
template <class Product, class Real>
HONE_INLINE void prefetch_ends(const TileOutput<Real>& out) {
  HONE_UNROLL
  for (int r = 0; r < Product::rows; ++r) {
    prefetch_output<Product>(out, r * Product::vectors);
    prefetch_output<Product>(out, (r + 1) * Product::vectors - 1);
  }
}

/// NEON multiplies by any lane of a register, so one load from each row serves several steps.
template <class Real>
struct LaneProduct : RealProduct<Real> {
  using Base = RealProduct<Real>;
  using Lefts = std::array<Vector<Real>, Base::rows>;

  HONE_INLINE static void multiply(const Tile<Real>& given, Index first, Index end,
                                   TileOf<Base>& sums) {
    const Tile<Real> tile = given;
    prefetch_ends<Base>(tile.output);
    sums = {};
    Index k = first;
    for (; k + lanes<Real> <= end; k += lanes<Real>) {
      Lefts left;
      HONE_UNROLL
      for (int r = 0; r < Base::rows; ++r) {
        left[r] = load<Real>(tile.left + r * tile.depth + k);
      }
      add_lanes(left, tile.right + k * Base::vectors * lanes<Real>, sums);
    }
    for (; k < end; ++k) {
      add_outer_product<Base>(tile, k, sums);
    }
  }

  /// Beside the sums and the left operand, there are registers for two vectors of the right.
  template <int Lane = 0>
  HONE_INLINE static void add_lanes(const Lefts& left, const Real* right, TileOf<Base>& sums) {
    HONE_UNROLL
    for (int v = 0; v < Base::vectors; v += 2) {
      const Vector<Real> first = load<Real>(right + v * lanes<Real>);
      const Vector<Real> second = load<Real>(right + (v + 1) * lanes<Real>);
      HONE_UNROLL
      for (int r = 0; r < Base::rows; ++r) {
        add_by_lane<Lane>(sums[r][v], first, left[r]);
        add_by_lane<Lane>(sums[r][v + 1], second, left[r]);
      }
      keep_order();
    }
    if constexpr (Lane + 1 < lanes<Real>) {
      add_lanes<Lane + 1>(left, right + Base::vectors * lanes<Real>, sums);
    }
  }
};

}  // namespace hone::detail::neon

namespace hone::detail {

// The rates are those of Neoverse V1 and V2, which have four vector pipes.
template <>
inline constexpr auto tile_kernel<InstructionSet::neon, Precision::fp32> =
    neon::describe<neon::LaneProduct<float>>("neon fp32", 32);
template <>
inline constexpr auto tile_kernel<InstructionSet::neon, Precision::fp64> =
    neon::describe<neon::LaneProduct<double>>("neon fp64", 16);
template <>
inline constexpr auto byte_kernel<InstructionSet::neon> =
    neon::describe<neon::ShiftedByteProduct>("neon int8", 8);

}  // namespace hone::detail
