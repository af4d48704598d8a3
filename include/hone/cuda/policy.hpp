#pragma once

#include "hone/cuda/card.hpp"
#include "hone/cuda/tuning.hpp"

namespace hone::detail {

/// CUDA's model of `Policy`.
struct CudaPolicy {
  const Card& card;
  const Tuning& tuning;

  /// The split format is as good as FP32, and still runs on Tensor Cores. The latencies are
  /// estimates for an H100, from the launches and waits that the tests count.
  Rates rates() const {
    Rates rates{.fastest = Precision::fp16,
                .middle = Precision::fp16x3,
                .bytes = card.rates.bytes,
                .latencies = {.cholesky_column = 1e-6,
                              .rounded_lu_column = 2e-6,
                              .other_column = 6e-6,
                              .vector_step = 200e-6}};
    for (std::size_t row = 0; row < precisions.size(); ++row) {
      rates.flops[row] = card.rates.flops(precisions[row].slice) / precisions[row].products();
    }
    return rates;
  }

  template <class F>
  Blocking blocking(Index n, Precision /*precision*/ = Precision::automatic) const {
    return tuning.blocking<F>(n);
  }
};

}  // namespace hone::detail
