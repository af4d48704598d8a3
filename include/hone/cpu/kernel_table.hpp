// What an instruction set provides. Kernels are plain functions that run on one thread.
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>

#include "hone/core/backend.hpp"
#include "hone/formats/processor.hpp"
#include "hone/formats/tensor_core.hpp"

namespace hone::detail {

/// The usual depth of a factorization's update, and the longest sum that an int16 kernel forms.
inline constexpr Index slab_depth = 256;
inline constexpr Index most_update_depth = 2 * slab_depth;
/// A quarter of a slab halves the int16 rounding error, for 7% more time in the products.
inline constexpr Index factor_segment_depth = slab_depth / 4;

/// The most columns of x that `multiply_vectors` takes.
inline constexpr Index max_gemv_cols = 16;

/// The products that `multiply_chained_tile` adds plainly, and those that it is given at a time.
inline constexpr Index tile_chain_length = 16;
inline constexpr Index chained_slab_depth = 512;

/// The block of a matrix that `multiply_staged` copies at a time, in real numbers. The stride is an
/// odd number of cache lines.
inline constexpr Index staged_rows = 256;
inline constexpr Index staged_depth = 128;
inline constexpr Index staged_stride = staged_rows + 8;

template <class Real>
struct TileOutput {
  Real alpha;
  Real beta;
  Real* c;
  Index stride;
};

/// C ← alpha · left · right + beta · C for one whole tile. A zero beta leaves the old C unread.
///
/// Operands are made of words: one `Real`, or two 16-bit numbers. Both are row-major without gaps,
/// unless the kernel has them `interleaved`. Nothing need be aligned.
///
/// An int16 product is a sum over segments of the depth. Element (s, i) of the scales multiplies
/// row i of `left`, or column i of `right`, in segment s. Other kernels ignore all three fields.
/// Any terms for Winograd's inner product lie half a row after their scales.
template <class Real>
struct Tile {
  Index depth;
  const Real* left;
  const Real* right;
  Index segment_depth;
  ConstView<float> row_scales;
  ConstView<float> col_scales;
  TileOutput<Real> output;
  /// Only a modelled tile reads this.
  Gpu gpu{};
  /// Whether a product of byte slices includes that of the low bytes.
  bool with_lows = false;
};

/// How a rounded float becomes half of a word.
enum class Half {
  integer,
  top_bits,
  /// An integer 256 h + l, as its two signed bytes. A segment is [h l] on the left and [l; h] on
  /// the right, so their product is h·l + l·h, and a second one of half the depth gives h·h. The
  /// product l·l is about as small as the errors of rounding to integers, and is usually left out.
  byte_slices,
};

inline constexpr int high_byte_unit = 256;

/// What a kernel needs that runs on a processor's matrix unit.
struct MatrixUnit {
  /// Asks the operating system for it, and returns whether it may be used.
  bool (*request)();
  /// Each thread calls these before and after a run of tiles.
  void (*acquire)();
  void (*release)();
};

inline constexpr Index most_tile_elements = 1024;
inline constexpr Index interleaved_step = 2;

/// How large the 2-norm and the elements of a segment of integers may be.
struct IntegerLimits {
  float norm;
  float element;
  /// Its scale is rounded up to this many bits after the point.
  int scale_bits = std::numeric_limits<float>::digits - 1;
};

/// With 2-norms this small, Cauchy–Schwarz keeps a sum of products inside 32 bits. The margin
/// below √(2³¹) = 46340 covers rounding the elements of a slab.
inline constexpr IntegerLimits whole_limits{46000, 32767};
/// Any two of these add up without overflow.
inline constexpr IntegerLimits summable_limits{46000, 16383};
/// Both bytes are at most 127, and a slab's sum is below 2³¹ in units of 256 whatever they are.
inline constexpr IntegerLimits sliced_limits{std::numeric_limits<float>::infinity(), 32639};

/// The values of a rounded factor: multiples of a scale, with this many bits after the point.
struct FactorFormat {
  IntegerLimits limits;
  int fraction_bits;
};

/// All that packing, blocking and the cost model know of a kernel.
template <class Real>
struct TileKernel {
  std::string_view name{};
  void (*multiply)(const Tile<Real>&) = nullptr;
  /// The shape of its tile of C.
  Index rows = 0;
  Index cols = 0;
  /// Set if it reads two 16-bit numbers from each word.
  std::optional<Half> pair{};
  /// The elements along k that `gemm` gives it at a time.
  Index depth = 0;
  /// Flops per cycle and core.
  double nominal_rate = 0;
  /// The words along k that it takes at a time. Operands are padded with zeros to whole steps.
  Index step = 1;
  /// Whether each operand has two words of every line, then the next two of every line, and so on.
  bool interleaved = false;
  /// The depth of a large factorization's updates.
  Index update_depth = slab_depth;
  const MatrixUnit* unit = nullptr;
  /// Set for Winograd's inner product. It finds each line's term, from the words of one segment.
  void (*find_terms)(ConstView<float> words, float* terms) = nullptr;
};

/// While it lives, this thread may call a kernel that has this unit, which may be null.
class UnitScope {
 public:
  explicit UnitScope(const MatrixUnit* unit) : unit_(unit) {
    if (unit_ != nullptr) {
      unit_->acquire();
    }
  }

  UnitScope(const UnitScope&) = delete;
  UnitScope& operator=(const UnitScope&) = delete;

  ~UnitScope() {
    if (unit_ != nullptr) {
      unit_->release();
    }
  }

 private:
  const MatrixUnit* unit_;
};

/// A file in kernels/ adds a kernel by specialising this. Later sets of the same family inherit it.
template <InstructionSet Set, Precision P>
inline constexpr TileKernel<std::conditional_t<P == Precision::fp64, double, float>> tile_kernel{};

/// A kernel by Winograd's inner product, for a processor whose adders would be idle otherwise.
template <InstructionSet Set>
inline constexpr TileKernel<float> winograd_kernel{};

/// The same as `tile_kernel` for words of four bytes: from 0 to 127 on the left, and from −127 to
/// 127 on the right. Within those limits, signed, unsigned and saturating instructions all give the
/// exact sum.
template <InstructionSet Set>
inline constexpr TileKernel<float> byte_kernel{};

inline constexpr float byte_limit = 127;
inline constexpr Index bytes_per_word = 4;

/// A byte q on the left stands for lowest + step · q.
struct ByteRange {
  float lowest;
  float step;
};

/// Forward substitution on the rows of x. Element (i, k) of the triangle is at
/// t[i · row_step + k · col_step], so negative steps make it back substitution.
template <class T, class X>
struct Substitution {
  const T* t;
  Index row_step;
  Index col_step;
  Index order;
  bool unit_diagonal;
  bool conjugated;
  X* x;
  Index x_step;
};

/// Every kind ignores the matrix's scales.
enum class GemvKind {
  /// Each real part of the matrix is squared first.
  squares,
  plain,
  compensated,  ///< Adds its rounding errors to `errors` instead of to y.
};

/// y ← y + alpha · a · x. The vectors are column-major.
template <class T>
struct Gemv {
  double alpha;
  ScaledView<T> a;
  ConstView<WideOf<T>> x;
  MatrixView<WideOf<T>> y;
  MatrixView<WideOf<T>> errors{};
};

/// Some rows of a factor, as 16-bit integers with a scale for each column. They are cut into
/// blocks, and those into chunks two vectors of floats wide: a vector of words for each row, and
/// the scales.
struct IntegerStrip {
  const float* words;
  Index depth;
  /// The real columns of a block, and the words from one block to the next.
  Index block_cols;
  Index block_step;
};

/// A format narrower than FP32, as the vector rounding needs it.
struct NarrowFormat {
  int fraction_bits;
  int max_exponent;
};

/// An instruction set: its tiles, and the family that has all its other kernels.
struct KernelTable {
  InstructionSet set{};
  /// For each precision with FP32 sums. Empty where the hardware cannot multiply it.
  std::array<TileKernel<float>, precisions.size()> tiles{};
  TileKernel<double> fp64{};
  TileKernel<float> winograd_int16{};

  /// The kernel that rounds nothing.
  template <class Real>
  const TileKernel<Real>& plain() const {
    if constexpr (std::is_same_v<Real, double>) {
      return fp64;
    } else {
      return tiles[index_of(Precision::fp32)];
    }
  }
};

}  // namespace hone::detail
