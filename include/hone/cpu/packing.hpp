// How an instruction set multiplies each precision.
#pragma once

#include <optional>
#include <type_traits>

#include "hone/core/precision.hpp"
#include "hone/cpu/context.hpp"
#include "hone/cpu/modelled_tile.hpp"
#include "hone/formats/float.hpp"

namespace hone::detail {

/// What happens to the operands of a product whose sums are `Real`, and the kernel for them.
template <class Real>
struct Packing {
  TileKernel<Real> tile{};
  /// Round to this format first.
  std::optional<NarrowFormat> format{};
  /// If not zero, what that rounding left is rounded too, at this multiple of its size. The three
  /// products of the slices are laid end to end along k.
  float slice_lift = 0;
  /// Scale and round to integers first.
  bool quantize = false;
  /// The run of elements along k that share a scale, and within which they are paired.
  Index segment_depth = slab_depth;
  /// Set if the kernel reads two 16-bit numbers from each word.
  std::optional<Half> pair{};
  /// Set if the kernel imitates this card.
  std::optional<Gpu> model{};

  Index products() const { return slice_lift != 0 ? 3 : 1; }
  Kernel kernel() const { return {tile.name, pair || (!format && !quantize)}; }
};

template <class Format>
inline constexpr NarrowFormat narrow_format{Format::fraction_bits,
                                            EncodingOf<Format>::max_exponent};

/// A precision that the hardware lacks is rounded all the same, and multiplied in FP32.
inline Packing<float> float_packing(const KernelTable& kernels, Precision precision) {
  const auto paired_if_native = [&](Packing<float> packing, const TileKernel<float>& native,
                                    Half half) {
    packing.tile = native.multiply != nullptr ? native : kernels.fp32;
    packing.pair = native.multiply != nullptr ? std::optional(half) : std::nullopt;
    return packing;
  };
  switch (precision) {
    case Precision::int16:
      return paired_if_native({.quantize = true}, kernels.int16, Half::integer);
    case Precision::bf16:
      return paired_if_native({.format = narrow_format<bf16>}, kernels.bf16, Half::top_bits);
    case Precision::fp16:
      return {.tile = kernels.fp32, .format = narrow_format<fp16>};
    case Precision::tf32:
      return {.tile = kernels.fp32, .format = narrow_format<tf32>};
    case Precision::fp21:
      return {.tile = kernels.fp32, .format = narrow_format<fp21>};
    case Precision::bf16x3:
      return paired_if_native({.format = narrow_format<bf16>, .slice_lift = 1}, kernels.bf16,
                              Half::top_bits);
    case Precision::fp16x3:
      return {.tile = kernels.fp32, .format = narrow_format<fp16>, .slice_lift = fp16_slice_lift};
    case Precision::fp32:
      return {.tile = kernels.fp32};
    default:
      throw_misuse("the CPU back end has no precision ", to_string(precision));
  }
}

template <class Format>
Packing<float> modelled_packing(Gpu gpu, Precision precision) {
  constexpr std::array<std::string_view, 5> names{"v100 model", "a100 model", "ada model",
                                                  "h100 model", "b200 model"};
  if (find_rules<Format, float>(gpu, Instruction::mma).length == 0) {
    throw_misuse("the ", to_string(gpu), " model has no precision ", to_string(precision));
  }
  return {.tile = {names[static_cast<std::size_t>(gpu)], multiply_modelled_tile<Format>, 1},
          .format = narrow_format<Format>,
          .model = gpu};
}

/// As on a card, there is no int16. The other precisions run as they do without a model.
inline Packing<float> modelled_packing(const KernelTable& kernels, Gpu gpu, Precision precision) {
  switch (precision) {
    case Precision::fp16:
      return modelled_packing<fp16>(gpu, precision);
    case Precision::bf16:
      return modelled_packing<bf16>(gpu, precision);
    case Precision::tf32:
      return modelled_packing<tf32>(gpu, precision);
    case Precision::int16:
      throw_misuse("the ", to_string(gpu), " model has no precision int16");
    default:
      return float_packing(kernels, precision);
  }
}

/// `Real` is double for fp64, and float for every other precision.
template <class Real>
Packing<Real> packing_for(const CpuContext& cpu, Precision precision) {
  if constexpr (std::is_same_v<Real, float>) {
    return cpu.model ? modelled_packing(*cpu.kernels, *cpu.model, precision)
                     : float_packing(*cpu.kernels, precision);
  } else {
    return {.tile = cpu.kernels->fp64};
  }
}

/// Returns function(the packing for this precision).
template <class F>
auto with_packing(const CpuContext& cpu, Precision precision, const F& function) {
  if (precision == Precision::fp64) {
    return function(packing_for<double>(cpu, precision));
  }
  return function(packing_for<float>(cpu, precision));
}

}  // namespace hone::detail
