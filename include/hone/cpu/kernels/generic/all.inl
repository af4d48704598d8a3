// Every kernel, written once on the compiler's vector types. An instruction set's file includes
// this inside its namespace and target region, after defining:
//
//   vector_bytes, tile_vectors   the size of a vector, and the width of a tile in vectors
//   Words                        a vector of 32-bit integers
//   load_words, store_words      access to a vector's first words, leaving the rest untouched
//   multiply_add, widen          a · b + c, and half a vector of floats as doubles
//   has_fused_multiply_add       whether multiply_add surely rounds once
//   square_roots                 of each lane
//
// Lambdas are avoided here, because compilers drop the target from them.

/// The first argument of every kernel that is called from outside. See `in_family`.
struct Tag {};

#include "hone/cpu/kernels/generic/vector.inl"

#include "hone/cpu/kernels/generic/complex.inl"
#include "hone/cpu/kernels/generic/fp21_lines.inl"

#include "hone/cpu/kernels/generic/copy.inl"
#include "hone/cpu/kernels/generic/eliminate.inl"
#include "hone/cpu/kernels/generic/gemv.inl"
#include "hone/cpu/kernels/generic/magnitudes.inl"
#include "hone/cpu/kernels/generic/map.inl"
#include "hone/cpu/kernels/generic/narrow.inl"
#include "hone/cpu/kernels/generic/tile.inl"

#include "hone/cpu/kernels/generic/extended.inl"
#include "hone/cpu/kernels/generic/staged_product.inl"

template <class Real>
struct RealProduct {
  using Word = Real;
  using Sum = Real;

  HONE_INLINE static Vector<Real> step(Vector<Real> a, Vector<Real> b, Vector<Real> sum) {
    return multiply_add(a, b, sum);
  }
};

/// The base of a product of words that hold two 16-bit numbers.
template <class SumType>
struct PairProduct {
  using Word = std::int32_t;
  using Sum = SumType;
};

constexpr KernelTable make_table(Family family, std::string_view fp32_name,
                                 std::string_view fp64_name, double fp32_rate) {
  return {.name = fp32_name.substr(0, fp32_name.find(' ')),
          .family = family,
          .vector_bytes = vector_bytes,
          .tile_vectors = tile_vectors,
          .fp32 = {fp32_name, multiply_tile<RealProduct<float>>, fp32_rate},
          .fp64 = {fp64_name, multiply_tile<RealProduct<double>>, fp32_rate / 2}};
}

constexpr KernelTable with_int16(KernelTable table, std::string_view name, TileKernel<float> tile) {
  table.name = name;
  table.int16 = tile;
  return table;
}

constexpr KernelTable with_bf16(KernelTable table, std::string_view name, TileKernel<float> tile) {
  table.name = name;
  table.bf16 = tile;
  return table;
}
