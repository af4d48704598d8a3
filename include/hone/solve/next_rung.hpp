// What to try after factors have failed. `CostModel::first_rung` says where to begin.
#pragma once

#include <optional>

#include "hone/solve/rung.hpp"

namespace hone::detail {

/// The rungs that one solve may use.
struct Rungs {
  Method method;
  /// As in `Rates`.
  Precision middle;
  Precision working;
  /// As in `Options`, and whether its precision is `automatic`.
  bool fallback = true;
  bool automatic = true;
};

/// What is known of the factors that failed.
struct Evidence {
  Rung rung;
  /// They are those of an earlier matrix.
  bool stale = false;
  /// LU's pivots fall so steadily that only working precision will do.
  bool pivots_keep_falling = false;
  /// LU's pivots have grown so far that no precision will do.
  bool pivots_grew = false;
};

/// Empty where there is nothing left to try.
constexpr std::optional<Rung> next_rung(const Rungs& rungs, const Evidence& failed) {
  const Precision precision = failed.rung.precision;
  if (!rungs.fallback) {
    return std::nullopt;
  }
  if (failed.stale) {
    return Rung{rungs.method, precision, failed.rung.grading};
  }
  if (is_finer(rungs.working, precision)) {
    const bool skips_middle = rungs.automatic && failed.pivots_keep_falling;
    const bool to_middle = is_finer(rungs.middle, precision) && !skips_middle;
    return to_middle ? Rung{rungs.method, rungs.middle, {failed.rung.grading.head}}
                     : Rung{rungs.method, rungs.working};
  }
  if (failed.pivots_grew) {
    return Rung{Method::qr, Precision::fp64};
  }
  return std::nullopt;
}

}  // namespace hone::detail
