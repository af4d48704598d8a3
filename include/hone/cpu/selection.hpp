// Chooses the instruction set at run time, so that a plain -O2 build gets the fastest kernels.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "hone/cpu/gemm.hpp"

namespace hone::detail {

/// Whether a product of small integers comes out right, through packing and every part of a tile.
inline bool multiplies_correctly(const KernelTable& kernels, Precision precision) {
  constexpr Index n = 32;
  constexpr Index modulus = 11;
  std::vector<float> elements(2 * n * n);
  const MatrixView<float> a(elements.data(), n, n, Layout::row_major);
  const MatrixView<float> c(elements.data() + n * n, n, n, Layout::row_major);
  for (Index k = 0; k < n * n; ++k) {
    const Index value = (k * k + k / n * k) % modulus - modulus / 2;
    elements[k] = static_cast<float>(value);
  }
  CpuContext cpu(kernels, 1, std::nullopt);
  gemm(cpu, float_packing(kernels, std::nullopt, precision), 1.0F, unscaled(a), unscaled(a), 0.0F,
       c);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      float exact = 0;
      for (Index k = 0; k < n; ++k) {
        exact += a(i, k) * a(k, j);
      }
      if (std::round(c(i, j)) != exact) {
        return false;
      }
    }
  }
  return true;
}

/// A matrix unit needs more than its feature bit, which a virtual machine may pass on without it.
inline bool is_usable(const KernelTable& kernels) {
  const FloatScope scope;
  for (std::size_t row = 0; row < kernels.tiles.size(); ++row) {
    const MatrixUnit* unit = kernels.tiles[row].unit;
    if (unit != nullptr &&
        !(unit->request() && multiplies_correctly(kernels, static_cast<Precision>(row)))) {
      return false;
    }
  }
  return true;
}

/// These kernels, or the fastest below them that work.
inline const KernelTable& fastest_usable(const KernelTable& kernels) {
  return is_usable(kernels)
             ? kernels
             : fastest_usable(kernels_of(fastest_set(traits_of(set_before(kernels.set)).name)));
}

/// The tables that stand in for those of each set, once it has been tried.
inline std::array<std::atomic<const KernelTable*>, instruction_sets.size()> tried_kernels{};

/// The kernels to use for one tile. Asking for a matrix unit changes the whole process, since its
/// signal stacks must then be larger, and so that waits until one of its tiles is needed.
inline const KernelTable& kernels_for(const KernelTable* kernels, const TileKernel<float>& tile) {
  if (tile.unit == nullptr) {
    return *kernels;
  }
  std::atomic<const KernelTable*>& tried = tried_kernels[static_cast<std::size_t>(kernels->set)];
  if (tried == nullptr) {
    tried = &fastest_usable(*kernels);
  }
  return *tried;
}

/// The fastest that this processor has, up to the set named. An empty name sets no limit.
inline const KernelTable& select_kernels(std::string_view limit) {
  if (!limit.empty() &&
      std::ranges::count(instruction_sets, limit, &InstructionSetTraits::name) == 0) {
    std::string names;
    for (const InstructionSetTraits& set : instruction_sets) {
      names.append(" ").append(set.name);
    }
    throw_misuse("HONE_ISA is \"", limit, "\", but must be one of:", names);
  }
  return kernels_of(fastest_set(limit));
}

/// The kernels for this process. HONE_ISA is read once.
inline const KernelTable& default_kernels() {
  static const KernelTable& kernels = select_kernels(users_limit());
  return kernels;
}

/// `Real` is double for fp64, and float for every other precision.
template <class Real>
Packing<Real> packing_for(const CpuContext& cpu, Precision precision) {
  if constexpr (std::is_same_v<Real, float>) {
    const auto& tile = cpu.kernels->tiles[index_of(traits_of(precision).slice)];
    return float_packing(kernels_for(cpu.kernels, tile), cpu.model, precision);
  } else {
    return {.tile = cpu.kernels->fp64};
  }
}

/// The same, for operands that can spare a bit of their range for Winograd's inner product.
inline Packing<float> quickest_packing(const CpuContext& cpu, Precision precision) {
  static const std::optional<Family> gaining = family_with_spare_adders();
  const bool gains = gaining == traits_of(cpu.kernels->set).family;
  Packing<float> packing = packing_for<float>(cpu, precision);
  if (gains && packing.quantize && cpu.kernels->winograd_int16.multiply != nullptr) {
    packing.tile = cpu.kernels->winograd_int16;
    packing.limits = summable_limits;
  }
  return packing;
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
