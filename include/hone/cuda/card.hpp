// What a card is, and how fast it should be. The rates are nominal: no clock is read.
#pragma once

#include "hone/core/precision.hpp"
#include "hone/cuda/check.hpp"

namespace hone::detail {

/// Per second, as sustained by large products and copies.
struct CardRates {
  double half_flops = 0;
  double fp32_flops = 0;
  double fp64_flops = 0;
  double bytes = 0;

  /// Zero if the card does not multiply such slices.
  double flops(Precision slice) const {
    switch (slice) {
      case Precision::bf16:
      case Precision::fp16:
        return half_flops;
      case Precision::tf32:
        return half_flops / 2;
      case Precision::fp32:
        return fp32_flops;
      case Precision::fp64:
        return fp64_flops;
      default:
        return 0;
    }
  }
};

struct Card {
  int device = 0;
  /// The major compute capability.
  int generation = 0;
  int multiprocessors = 0;
  CardRates rates{};

  /// With CUDA 12.8 to 13.1, two products at once can be wrong on compute capability 10 and 11
  /// (NVIDIA's bug 5807900).
  bool overlaps_products() const { return generation != 10 && generation != 11; }
};

/// This is the first call to fail where there is no driver or no GPU.
inline int current_device() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "looking for a GPU");
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

inline int attribute_of(int device, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

/// Flops per cycle and multiprocessor, with FP32 sums.
inline double tensor_flops_per_cycle(int generation, bool fast_fp64) {
  constexpr double volta = 1024;
  switch (generation) {
    case 8:
      return fast_fp64 ? 2 * volta : volta;
    case 9:
      return 4 * volta;
    case 10:
      return 8 * volta;
    default:
      return volta;
  }
}

inline CardRates nominal_rates(const Card& card) {
  // The shares of the peak that a card is taken to sustain.
  constexpr double tensor_share = 0.6;
  constexpr double plain_share = 0.75;
  constexpr double memory_share = 0.85;
  constexpr double kilo = 1e3;
  const auto of_card = [&](cudaDeviceAttr attribute) {
    return attribute_of(card.device, attribute);
  };
  const double cycles = kilo * of_card(cudaDevAttrClockRate) * card.multiprocessors;
  const int fp64_slowdown = of_card(cudaDevAttrSingleToDoublePrecisionPerfRatio);
  // Such a card has FP64 Tensor Cores, which are as fast as FP32.
  const bool fast_fp64 = fp64_slowdown <= 2 && card.generation >= 8;
  const bool narrow = card.generation < 8 || (card.generation == 8 && fast_fp64);
  const double fp32_flops = plain_share * cycles * (narrow ? 128 : 256);
  const double transfers = 2 * kilo * of_card(cudaDevAttrMemoryClockRate);
  return {.half_flops = tensor_share * cycles * tensor_flops_per_cycle(card.generation, fast_fp64),
          .fp32_flops = fp32_flops,
          .fp64_flops = fast_fp64 ? fp32_flops : fp32_flops / fp64_slowdown,
          .bytes = memory_share * transfers * of_card(cudaDevAttrGlobalMemoryBusWidth) / 8};
}

inline Card current_card() {
  Card card{.device = current_device()};
  card.generation = attribute_of(card.device, cudaDevAttrComputeCapabilityMajor);
  card.multiprocessors = attribute_of(card.device, cudaDevAttrMultiProcessorCount);
  card.rates = nominal_rates(card);
  return card;
}

}  // namespace hone::detail
