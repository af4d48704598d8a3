// What a back end recommends, apart from what it does: precisions, rates and block sizes.
#pragma once

#include <array>
#include <concepts>

#include "hone/core/precision.hpp"
#include "hone/core/view.hpp"

namespace hone::detail {

/// Seconds that no rate accounts for, since they go on launches and waits.
struct Latencies {
  /// For each column of a factorization: Cholesky, LU with rounded products, and any other.
  double cholesky_column = 0;
  double rounded_lu_column = 0;
  double other_column = 0;
  /// For each vector in a refinement step.
  double vector_step = 0;
};

/// The rates are nominal. They come from a table, never from a clock.
struct Rates {
  /// The lowest rung that `automatic` considers.
  Precision fastest{};
  /// The one rung between a coarser precision and working precision.
  Precision middle{};
  /// Where `automatic` starts whatever it costs, if anywhere.
  Precision forced = Precision::automatic;
  /// From this order on, it starts from a sparse inverse whatever that costs.
  double forced_sparse_order = infinity;
  /// Per second, for each precision. Zero where the hardware lacks it.
  std::array<double, precisions.size()> flops{};
  double bytes = 0;
  /// Per second, where the GEMM must pack an operand before it can begin on the arithmetic.
  double packed_bytes = infinity;
  /// The time of a solve with many columns when it is `approximate`, over that when it is not.
  double approximate_solve_share = 1;
  /// The time of a residual of many columns, over that of their plain product.
  double residual_cost = 3;
  Latencies latencies{};
};

/// The width of a factorization's block columns. One that is wider than `inner` is itself factored
/// in blocks, so that its products too are rounded.
struct Blocking {
  Index outer;
  Index inner;
};

/// The solves that finished factors are about to serve.
struct Demand {
  Index columns;
  /// As in `TriangularPart`.
  bool approximate;
};

template <class P>
concept Policy = requires(const P& policy, Index n) {
  { policy.rates() } -> std::same_as<Rates>;
  { policy.template blocking<float>(n, Precision::fp16) } -> std::same_as<Blocking>;
};

}  // namespace hone::detail
