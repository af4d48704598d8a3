#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace hone {

/// The format that the operands of a matrix product are rounded to.
/// Sums are FP32, except for `fp64`.
enum class Precision {
  automatic,  ///< A solver chooses by its cost model; `gemm` uses the precision of C.
  int16,      ///< 16-bit integers, with a scale for each row and column of each 256-deep slab.
  bf16,
  fp16,
  tf32,
  fp21,
  bf16x3,  ///< Each operand as two BF16 slices, and the three largest of their products.
  fp16x3,  ///< The same with FP16 slices.
  fp32,
  fp64,
};

/// The routine that multiplies one precision on one machine.
struct Kernel {
  /// The instruction set and the format that it multiplies, such as "avx2 int16".
  std::string_view name{};
  /// False if the hardware lacks the precision, so operands are rounded and multiplied in FP32.
  bool native = false;
};

namespace detail {

struct PrecisionTraits {
  std::string_view name;
  /// The relative error of a rounded operand.
  double roundoff = 0;
  /// An operand is the sum of one or two slices, which are numbers of this precision.
  Precision slice = Precision::automatic;
  /// The format of a slice, if that is floating point.
  int fraction_bits = 0;
  int max_exponent = 0;
  /// If not zero there is a second slice, rounded at this multiple of its size. In FP16 it is then
  /// no more likely to be subnormal than the first (Ootomo and Yokota, 2022).
  float slice_lift = 0;

  /// Of slices, for one product of operands.
  constexpr int products() const { return slice_lift != 0 ? 3 : 1; }
};

/// A row for each enumerator, in their order. That order says nothing about accuracy.
inline constexpr auto precisions = std::to_array<PrecisionTraits>({
    {"automatic"},
    {"int16", 0x1p-13, Precision::int16},
    {"bf16", 0x1p-8, Precision::bf16, 7, 127},
    {"fp16", 0x1p-11, Precision::fp16, 10, 15},
    {"tf32", 0x1p-11, Precision::tf32, 10, 127},
    {"fp21", 0x1p-13, Precision::fp21, 12, 127},
    {"bf16x3", 0x1p-16, Precision::bf16, 7, 127, 1},
    {"fp16x3", 0x1p-22, Precision::fp16, 10, 15, 0x1p11F},
    {"fp32", 0x1p-24, Precision::fp32, 23, 127},
    {"fp64", 0x1p-53, Precision::fp64, 52, 1023},
});

constexpr std::size_t index_of(Precision precision) {
  return static_cast<std::size_t>(precision);
}

constexpr PrecisionTraits traits_of(Precision precision) {
  const std::size_t row = index_of(precision);
  return row < precisions.size() ? precisions[row] : PrecisionTraits{"invalid"};
}

constexpr bool is_finer(Precision precision, Precision other) {
  return traits_of(precision).roundoff < traits_of(other).roundoff;
}

/// Whether operands lose digits that FP32 would keep.
constexpr bool is_rounded(Precision precision) {
  return is_finer(Precision::fp32, precision);
}

/// Whether operands must be scaled to fit FP16's narrow range.
constexpr bool has_fp16_range(Precision precision) {
  return traits_of(precision).max_exponent == traits_of(Precision::fp16).max_exponent;
}

template <class Enum, std::size_t Count>
constexpr std::string_view name_in(const std::array<std::string_view, Count>& names, Enum value) {
  const auto position = static_cast<std::size_t>(value);
  return position < Count ? names[position] : "invalid";
}

/// Whether each operand of a product is one rounded number, which can then stand for it.
constexpr bool is_kept_rounded(Precision precision) {
  return precision != Precision::automatic && is_rounded(precision) &&
         traits_of(precision).products() == 1;
}

constexpr bool has_16_bits(Precision precision) {
  return precision == Precision::int16 || precision == Precision::fp16 ||
         precision == Precision::bf16;
}

}  // namespace detail

/// The enumerator's name.
constexpr std::string_view to_string(Precision precision) {
  return detail::traits_of(precision).name;
}

/// The precision with this name, if there is one.
constexpr std::optional<Precision> parse_precision(std::string_view name) {
  for (std::size_t i = 0; i < detail::precisions.size(); ++i) {
    if (detail::precisions[i].name == name) {
      return static_cast<Precision>(i);
    }
  }
  return std::nullopt;
}

}  // namespace hone
