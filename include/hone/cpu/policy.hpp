#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "hone/cpu/balance.hpp"

namespace hone::detail {

/// The CPU's model of `Policy`.
struct CpuPolicy {
  const CpuContext& cpu;

  Rates rates() const {
    // What one core of a Zen 5 sustains. The cost model uses only their ratio.
    constexpr double cycles_per_second = 2.6e9;
    constexpr double bytes_per_second = 15e9;
    // A model is slow, but whoever asks for one wants to see it used.
    Rates rates{.fastest = Precision::int16,
                .middle = Precision::fp32,
                .forced = cpu.model ? Precision::fp16 : Precision::automatic,
                .forced_sparse_order = cpu.forced_sparse_order,
                .bytes = bytes_per_second,
                .packed_bytes = bytes_per_second,
                .approximate_solve_share = 0.5,
                .residual_cost = 1.3};
    for (std::size_t row = 0; row < precisions.size(); ++row) {
      const double per_cycle = cpu.kernels->tiles[index_of(precisions[row].slice)].nominal_rate;
      rates.flops[row] = per_cycle / precisions[row].products() * cycles_per_second;
    }
    rates.flops[index_of(Precision::fp64)] = cpu.kernels->fp64.nominal_rate * cycles_per_second;
    return rates;
  }

  /// Wide blocks make the update efficient, and narrow ones keep the panels cheap. Factors that are
  /// rounded to `precision` are found a segment at a time.
  template <class F>
  Blocking blocking(Index n, Precision precision = Precision::automatic) const {
    // A block widens at each of these orders. On Zen 3, FP64 gains up to a tenth from widths that
    // are whole tiles high, and too little from still wider ones to be worth their workspace.
    // FP32's are whole int16 segments.
    constexpr bool single = std::is_same_v<F, SingleOf<F>>;
    constexpr std::array<Index, 3> orders{single ? 768 : 256, 1024, 3072};
    constexpr std::array<Index, 4> widths{64, single ? 128 : 96, single ? 192 : 144, slab_depth};
    const auto steps = std::ranges::upper_bound(orders, n * parts_in<F>) - orders.begin();
    const Index block = widths[steps] / parts_in<F>;
    // From this order on, such an update is at most a sixteenth as deep as it is wide.
    constexpr Index least_deep_order = 16 * most_update_depth;
    const bool deep = single && n * parts_in<F> >= least_deep_order;
    const Index update_depth = precision == Precision::int16
                                   ? factor_packing(cpu, precision).tile.update_depth
                                   : cpu.kernels->tiles[index_of(Precision::int16)].update_depth;
    const Index segment = single && is_kept_rounded(precision)
                              ? factor_packing(cpu, precision).segment_depth
                              : slab_depth;
    return {deep ? update_depth / parts_in<F> : block, std::min(block, segment / parts_in<F>)};
  }
};

}  // namespace hone::detail
