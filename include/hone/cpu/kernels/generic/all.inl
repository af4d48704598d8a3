// Every kernel, written once on the compiler's vector types. An instruction set's file includes
// this inside its namespace and target region, after defining:
//
//   vector_bytes, tile_vectors   the size of a vector, and how many suit the registers in six rows
//   Words                        a vector of 32-bit integers
//   load_words, store_words      access to a vector's first words, leaving the rest untouched
//   multiply_add, widen          a · b + c, and half a vector of floats as doubles
//   has_fused_multiply_add       whether multiply_add surely rounds once
//   square_roots                 of each lane
//
// Lambdas are avoided here, because compilers drop the target from them.

/// The first argument of every kernel that is called from outside. See `in_family`.
struct Tag {
  static constexpr Index bytes = vector_bytes;
  /// Of the widest row that `substitute` takes.
  static constexpr Index strip_bytes = Index{tile_vectors} * vector_bytes;
};

#include "hone/cpu/kernels/generic/vector.inl"

#include "hone/cpu/kernels/generic/complex.inl"

#include "hone/cpu/kernels/generic/copy.inl"
#include "hone/cpu/kernels/generic/eliminate.inl"
#include "hone/cpu/kernels/generic/gemv.inl"
#include "hone/cpu/kernels/generic/magnitudes.inl"
#include "hone/cpu/kernels/generic/map.inl"
#include "hone/cpu/kernels/generic/narrow.inl"
#include "hone/cpu/kernels/generic/tile.inl"

#include "hone/cpu/kernels/generic/bytes.inl"
#include "hone/cpu/kernels/generic/direct.inl"
#include "hone/cpu/kernels/generic/extended.inl"
#include "hone/cpu/kernels/generic/rounded_factors.inl"
#include "hone/cpu/kernels/generic/staged_product.inl"
#include "hone/cpu/kernels/generic/symv.inl"

#include "hone/cpu/kernels/generic/packs.inl"
#include "hone/cpu/kernels/generic/small_lu.inl"
#include "hone/cpu/kernels/generic/small_systems.inl"

/// The base of a product for tile.inl. One that wants another shape hides `rows` or `vectors`.
template <class WordType, class SumType>
struct UsualProduct {
  using Word = WordType;
  using Sum = SumType;
  static constexpr int rows = 6;
  static constexpr int vectors = tile_vectors;
  /// What one counts for in an integer sum. A product of byte slices has no lowest byte.
  static constexpr float sum_unit = 1;
};

template <class Real>
struct RealProduct : UsualProduct<Real, Real> {
  HONE_INLINE static Vector<Real> step(Vector<Real> a, Vector<Real> b, Vector<Real> sum) {
    return accumulate(a, b, sum);
  }
};

/// Of words that hold two 16-bit numbers: integers if the sums are, and otherwise BF16.
template <class Sum>
using PairProduct = UsualProduct<std::int32_t, Sum>;

/// Of words that hold four bytes, for a processor with no instruction for that.
struct ShiftedByteProduct : UsualProduct<std::int32_t, std::int32_t> {
  HONE_INLINE static Words step(Words a, Words b, Words sum) {
    constexpr int top_byte = 24;
    HONE_UNROLL
    for (int shift = 0; shift <= top_byte; shift += 8) {
      sum += (a >> shift & 0xff) * (Words(Unsigned(b) << (top_byte - shift)) >> top_byte);
    }
    return sum;
  }
};

/// Squares the right operand.
struct SquaresProduct : UsualProduct<double, double> {
  HONE_INLINE static Wide step(Wide a, Wide b, Wide sum) { return accumulate(a, b * b, sum); }
};

/// The FP64 tile for many columns of this kind.
template <GemvKind Kind>
TileKernel<double> tile_for(Tag /*tag*/) {
  if constexpr (Kind == GemvKind::squares) {
    return describe<SquaresProduct>("squares", 0);
  } else {
    return {"chains",
            multiply_chained_tile<RealProduct<double>>,
            RealProduct<double>::rows,
            Index{tile_vectors} * wide_lanes,
            {},
            chained_slab_depth};
  }
}
