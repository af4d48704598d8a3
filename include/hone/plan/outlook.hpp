// What a look at a matrix has shown, for the cost model.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "hone/plan/rung.hpp"

namespace hone::detail {

/// As it starts, it says that there is nothing to fear.
struct Outlook {
  /// A sample of the matrix has this many runs of columns.
  static constexpr int runs = 8;
  static constexpr Index shortest_run = 16;
  /// A slope is not carried on for more than this many.
  static constexpr Index most_runs = 128;

  /// The sample is an eighth of the matrix, or up to a quarter where that would be too noisy.
  static Index run_for(Index n) {
    return round_up(std::max(n / 64, std::min(n / 32, 2 * shortest_run)), shortest_run);
  }

  static Index cluster_run_for(Index n) {
    return std::min(run_for(n), std::max(4 * shortest_run, ceil_div(n, most_runs)));
  }

  /// Zero if no grading would help.
  Index run = 0;
  /// How many of a precision's bits are of no use to refinement, if it takes over after this many
  /// runs.
  std::array<double, runs + 1> lost_bits{};
  /// Of those, the bits that only the worst directions lose. The determinant averages over all.
  double bits_lost_at_worst = 0;
  /// Rounding will keep two probes from their limit, and so four had better go together.
  bool needs_more_probes = false;
  /// An LU that rounds inside its solves loses fewer bits.
  bool rounds_inside = false;

  /// Of a precision that takes over at this column.
  double useful_bits(Precision precision, Index first_col) const {
    constexpr double bits_regained = 2;
    const Index before = run == 0 ? 0 : std::min<Index>(first_col / run, runs);
    return -std::log2(traits_of(precision).roundoff) - lost_bits[before] +
           (rounds_inside && is_kept_rounded(precision) ? bits_regained : 0);
  }

  /// What a step of refinement gains with these factors.
  double bits_per_step(const Rung& rung) const {
    return std::min(useful_bits(Precision::fp32, rung.grading.head),
                    useful_bits(rung.precision, rung.grading.lead));
  }

  /// In the logarithm. FP32 sums drop their smallest terms, which moves all n pivots one way. The
  /// rounding of operands evens out.
  double determinant_error(const Rung& rung, double n) const {
    return (n * std::exp2(-useful_bits(Precision::fp32, rung.grading.head)) +
            std::sqrt(n) * std::exp2(-useful_bits(rung.precision, rung.grading.lead))) *
           std::exp2(-bits_lost_at_worst);
  }

  /// With less, Cholesky breaks down and LU takes dozens of steps.
  bool allows(const Rung& rung) const {
    constexpr double least_bits = 2.5;
    return bits_per_step(rung) >= least_bits;
  }
};

/// What samples say of a sparse inverse. As it starts, it says that there is no hope.
struct SparseOutlook {
  double bits_per_step = 0;
  double steps = infinity;

  /// Points in three dimensions gain little from a step, and so get twice the neighbours.
  Index neighbour_factor() const { return bits_per_step < 2 ? 2 : 1; }
};

}  // namespace hone::detail
