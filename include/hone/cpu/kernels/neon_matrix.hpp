// Arm's matrix instructions. Each takes two words of two rows and two words of two columns, and
// adds their product to a 2 × 2 block of sums.
#pragma once

#include "hone/cpu/kernels/neon.hpp"

namespace hone::detail::neon::matrix {

inline constexpr int side = interleaved_step;
/// Two blocks in each turn of the loop, whose own instructions would otherwise hold up the others.
inline constexpr Index step = 2 * side;

/// The 24 blocks of sums leave eight registers for operands.
template <class Sum>
struct Product : PairProduct<Sum> {
  static constexpr int rows = 8;
  static constexpr int vectors = 3;
  static constexpr int cols = vectors * lanes<Sum>;

  using Blocks = std::array<std::array<Vector<Sum>, cols / side>, rows / side>;
};

/// An instruction by its encoding, with the numbers of its registers filled in. Its name or its
/// intrinsic would need a version of the architecture that may be below the user's own.
template <std::uint32_t Opcode, class Sums>
HONE_INLINE void add_block_by(Sums& sums, Words a, Words b) {
  asm(".irp "
      "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      ".set .Lhone_v\\n, \\n\n"
      ".endr\n"
      ".inst %c3 | .Lhone_%0 | (.Lhone_%1 << 5) | (.Lhone_%2 << 16)"
      : "+w"(sums)
      : "w"(a), "w"(b), "n"(Opcode));
}

/// It rounds its sums to odd, and reads and writes subnormals as zero.
HONE_INLINE void add_block(Floats& sums, Words a, Words b) {
  constexpr std::uint32_t bfmmla = 0x6e40ec00;
  add_block_by<bfmmla>(sums, a, b);
}

HONE_INLINE void add_block(Words& sums, Words a, Words b) {
  constexpr std::uint32_t smmla = 0x4e80a400;
  add_block_by<smmla>(sums, a, b);
}

template <class P>
HONE_INLINE void add_blocks(const float* a, const float* b, typename P::Blocks& blocks) {
  std::array<Words, P::rows / side> left;
  HONE_UNROLL
  for (int i = 0; i < P::rows / side; ++i) {
    left[i] = load<std::int32_t>(a + i * side * side);
  }
  HONE_UNROLL
  for (int j = 0; j < P::cols / side; ++j) {
    const Words right = load<std::int32_t>(b + j * side * side);
    HONE_UNROLL
    for (int i = 0; i < P::rows / side; ++i) {
      add_block(blocks[i][j], left[i], right);
    }
    keep_order();
  }
}

/// Adds the product of so many words of each operand, from the given ones on.
template <class P>
HONE_INLINE void add_words(const Tile<float>& tile, Index left, Index right, Index words,
                           typename P::Blocks& blocks) {
  const float* a = tile.left + left * P::rows;
  const float* b = tile.right + right * P::cols;
  for (const float* end = a + words * P::rows; a != end; a += step * P::rows, b += step * P::cols) {
    add_blocks<P>(a, b, blocks);
    add_blocks<P>(a + side * P::rows, b + side * P::cols, blocks);
  }
}

/// One row of two blocks that lie side by side.
template <int Row>
struct RowOfBlocks {
  static constexpr int source(int i, int count) { return i / side * count + Row * side + i % side; }
};

template <class P>
HONE_INLINE void blocks_to_rows(const typename P::Blocks& blocks, TileOf<P>& sums) {
  HONE_UNROLL
  for (int i = 0; i < P::rows / side; ++i) {
    HONE_UNROLL
    for (int v = 0; v < P::vectors; ++v) {
      sums[side * i][v] = shuffle<RowOfBlocks<0>>(blocks[i][2 * v], blocks[i][2 * v + 1]);
      sums[side * i + 1][v] = shuffle<RowOfBlocks<1>>(blocks[i][2 * v], blocks[i][2 * v + 1]);
    }
  }
}

template <class Sum>
struct OnePassProduct : Product<Sum> {
  using Base = Product<Sum>;

  HONE_INLINE static void multiply(const Tile<float>& tile, Index first, Index end,
                                   TileOf<Base>& sums) {
    prefetch_ends<Base>(tile.output);
    typename Base::Blocks blocks{};
    add_words<Base>(tile, first, first, end - first, blocks);
    blocks_to_rows<Base>(blocks, sums);
  }
};

struct Bf16Product : OnePassProduct<float> {};
struct ByteProduct : OnePassProduct<std::int32_t> {};

/// Of operands that are packed as `Half::byte_slices`.
struct Int16Product : Product<std::int32_t> {
  static constexpr float sum_unit = high_byte_unit;

  HONE_INLINE static void multiply(const Tile<float>& tile, Index first, Index end,
                                   TileOf<Product>& sums) {
    const Index half = (end - first) / 2;
    prefetch_ends<Product>(tile.output);
    Blocks blocks{};
    add_words<Product>(tile, first, first + half, half, blocks);
    HONE_UNROLL
    for (int i = 0; i < rows / side; ++i) {
      HONE_UNROLL
      for (int j = 0; j < cols / side; ++j) {
        blocks[i][j] *= high_byte_unit;
      }
    }
    add_words<Product>(tile, first, first, end - first, blocks);
    blocks_to_rows<Product>(blocks, sums);
    if (tile.with_lows) {
      blocks = {};
      add_words<Product>(tile, first + half, first, half, blocks);
      TileOf<Product> lows;
      blocks_to_rows<Product>(blocks, lows);
      add_lows<Product>(lows, sums);
    }
  }
};

}  // namespace hone::detail::neon::matrix

namespace hone::detail {

namespace neon {

/// It needs no permission and has no state.
inline constexpr MatrixUnit unit{[] { return true; }, [] {}, [] {}};

template <class Product>
constexpr TileKernel<float> describe_blocks(std::string_view name, double rate) {
  TileKernel<float> kernel = describe<Product>(name, rate);
  kernel.step = matrix::step;
  kernel.interleaved = true;
  kernel.unit = &unit;
  return kernel;
}

}  // namespace neon

template <>
inline constexpr auto tile_kernel<InstructionSet::neon_bf16, Precision::bf16> =
    neon::describe_blocks<neon::matrix::Bf16Product>("neon_bf16 bf16", 128);
template <>
inline constexpr auto tile_kernel<InstructionSet::neon_i8mm, Precision::int16> =
    neon::describe_blocks<neon::matrix::Int16Product>("neon_i8mm int16", 85);
template <>
inline constexpr auto byte_kernel<InstructionSet::neon_i8mm> =
    neon::describe_blocks<neon::matrix::ByteProduct>("neon_i8mm int8", 256);

}  // namespace hone::detail
