// Intel's AMX: eight registers of 16 × 16 words. Registers 0 to 3 are the quarters of a tile of C,
// 4 and 5 the halves of its left operand, and 6 and 7 those of its right.
#pragma once

#include "hone/cpu/kernels/avx512.hpp"

// The tests have a model of the instructions.
#ifndef HONE_AMX_IS_MODELLED
#include "hone/cpu/kernels/amx_instructions.hpp"
#endif

namespace hone::detail::amx {

inline constexpr Index side = 16;
inline constexpr Index tile_side = 2 * side;
inline constexpr Index word_bytes = 4;

/// What `ldtilecfg` reads.
struct alignas(64) Configuration {
  std::uint8_t palette = 1;
  std::array<std::uint8_t, 15> reserved{};
  std::array<std::uint16_t, 16> row_bytes{64, 64, 64, 64, 64, 64, 64, 64};
  std::array<std::uint8_t, 16> rows{16, 16, 16, 16, 16, 16, 16, 16};
};

inline void acquire() {
  static constexpr Configuration configuration;
  configure(configuration);
}

}  // namespace hone::detail::amx

HONE_BEGIN_TARGET("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")
namespace hone::detail::avx512::matrix {

using amx::side;
using amx::tile_side;
using amx::word_bytes;

template <class Sum>
struct Product : PairProduct<Sum> {
  static constexpr int rows = tile_side;
  static constexpr int vectors = tile_side / lanes<Sum>;
};

template <class Sum, int C, int A, int B>
HONE_INLINE void add_quarter() {
  if constexpr (std::is_integral_v<Sum>) {
    amx::add_int8_product<C, A, B>();
  } else {
    amx::add_bf16_product<C, A, B>();
  }
}

/// Each load comes just after the last use of its register, so that it overlaps the other products.
template <class Sum>
HONE_INLINE void add_step(const float* left, Index left_stride, const float* right) {
  amx::load_rows<4>(left, left_stride * word_bytes);
  amx::load_rows<6>(right, tile_side * word_bytes);
  add_quarter<Sum, 0, 4, 6>();
  amx::load_rows<7>(right + side, tile_side * word_bytes);
  add_quarter<Sum, 1, 4, 7>();
  amx::load_rows<5>(left + side * left_stride, left_stride * word_bytes);
  add_quarter<Sum, 2, 5, 6>();
  add_quarter<Sum, 3, 5, 7>();
}

/// Eight steps ask for all of C.
template <class Sum>
HONE_INLINE void prefetch_for_step(const Tile<float>& tile, Index step) {
  constexpr Index vectors_per_step = 8;
  HONE_UNROLL
  for (Index v = 0; v < vectors_per_step; ++v) {
    prefetch_output<Product<Sum>>(tile.output, step * vectors_per_step + v);
  }
}

/// sums ← the product of so many words of each operand, from the given ones on.
template <class Sum>
HONE_INLINE void multiply_words(const Tile<float>& tile, Index left, Index right, Index words,
                                TileOf<Product<Sum>>& sums) {
  amx::zero<0>();
  amx::zero<1>();
  amx::zero<2>();
  amx::zero<3>();
  for (Index k = 0; k < words; k += side) {
    add_step<Sum>(tile.left + left + k, tile.depth, tile.right + (right + k) * tile_side);
    prefetch_for_step<Sum>(tile, (right + k) / side);
  }
  amx::store_rows<0>(&sums[0][0], sizeof sums[0]);
  amx::store_rows<1>(&sums[0][1], sizeof sums[0]);
  amx::store_rows<2>(&sums[side][0], sizeof sums[0]);
  amx::store_rows<3>(&sums[side][1], sizeof sums[0]);
}

/// The instruction reads subnormals as zero, and flushes subnormal sums.
struct Bf16Product : Product<float> {
  HONE_INLINE static void multiply(const Tile<float>& tile, Index first, Index end,
                                   TileOf<Product>& sums) {
    multiply_words<float>(tile, first, first, end - first, sums);
  }
};

/// Of operands that are packed as `Half::byte_slices`.
struct Int16Product : Product<std::int32_t> {
  static constexpr float sum_unit = high_byte_unit;

  HONE_INLINE static void multiply(const Tile<float>& tile, Index first, Index end,
                                   TileOf<Product>& sums) {
    const Index half = (end - first) / 2;
    TileOf<Product> highs;
    multiply_words<Sum>(tile, first, first, end - first, sums);
    multiply_words<Sum>(tile, first, first + half, half, highs);
    for (int r = 0; r < rows; ++r) {
      HONE_UNROLL
      for (int v = 0; v < vectors; ++v) {
        sums[r][v] += highs[r][v] * high_byte_unit;
      }
    }
    if (tile.with_lows) {
      TileOf<Product> lows;
      multiply_words<Sum>(tile, first + half, first, half, lows);
      add_lows<Product>(lows, sums);
    }
  }
};

struct ByteProduct : Product<std::int32_t> {
  HONE_INLINE static void multiply(const Tile<float>& tile, Index first, Index end,
                                   TileOf<Product>& sums) {
    multiply_words<Sum>(tile, first, first, end - first, sums);
  }
};

}  // namespace hone::detail::avx512::matrix
HONE_END_TARGET

namespace hone::detail {

namespace amx {

inline constexpr MatrixUnit unit{request_registers, acquire, release};

template <class Product>
constexpr TileKernel<float> describe(std::string_view name, double rate) {
  TileKernel<float> kernel = avx512::describe<Product>(name, rate);
  kernel.step = side;
  // At one slab, reading and writing C would take longer than the products.
  kernel.update_depth = most_update_depth;
  kernel.unit = &unit;
  return kernel;
}

}  // namespace amx

// The rates are half of the instructions' peak, since loads and sums do not overlap them fully.
template <>
inline constexpr auto tile_kernel<InstructionSet::amx, Precision::bf16> =
    amx::describe<avx512::matrix::Bf16Product>("amx bf16", 512);
template <>
inline constexpr auto tile_kernel<InstructionSet::amx, Precision::int16> =
    amx::describe<avx512::matrix::Int16Product>("amx int16", 340);
template <>
inline constexpr auto byte_kernel<InstructionSet::amx> =
    amx::describe<avx512::matrix::ByteProduct>("amx int8", 1024);

}  // namespace hone::detail
