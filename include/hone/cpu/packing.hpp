// How an instruction set multiplies each precision.
#pragma once

#include <optional>
#include <type_traits>

#include "hone/core/precision.hpp"
#include "hone/cpu/context.hpp"
#include "hone/cpu/modelled_tile.hpp"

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
  /// The card that a modelled kernel imitates.
  Gpu gpu{};
  IntegerLimits limits = whole_limits;

  Index products() const { return slice_lift != 0 ? 3 : 1; }
  bool slices_bytes() const { return tile.pair == Half::byte_slices; }
  /// The words that a line of this many elements becomes.
  Index words(Index elements) const {
    return tile.pair ? round_up(ceil_div(elements, 2), (slices_bytes() ? 2 : 1) * tile.step)
                     : elements;
  }
  Kernel kernel() const { return {tile.name, tile.pair || (!format && !quantize)}; }
};

/// A precision that the hardware lacks is rounded all the same, and multiplied in FP32.
inline Packing<float> float_packing(const KernelTable& kernels, std::optional<Gpu> model,
                                    Precision precision) {
  const PrecisionTraits traits = traits_of(precision);
  if (traits.slice == Precision::automatic) {
    throw_misuse("the CPU back end has no precision ", traits.name);
  }
  Packing<float> packing{.slice_lift = traits.slice_lift, .quantize = traits.fraction_bits == 0};
  if (!packing.quantize && is_rounded(traits.slice)) {
    packing.format = {traits.fraction_bits, traits.max_exponent};
  }
  if (model) {
    packing.tile = modelled_kernel(*model, precision);
    packing.gpu = *model;
  }
  if (packing.tile.multiply == nullptr) {
    const TileKernel<float>& native = kernels.tiles[index_of(traits.slice)];
    packing.tile = native.multiply != nullptr ? native : kernels.plain<float>();
  }
  packing.limits = packing.slices_bytes() ? sliced_limits : whole_limits;
  return packing;
}

}  // namespace hone::detail
