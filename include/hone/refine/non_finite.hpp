#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "hone/core/backend.hpp"
#include "hone/core/options.hpp"

namespace hone::detail {

/// Minus the first row that is not finite, or −∞. Of a triangle's diagonal only the real part
/// counts.
template <class T>
struct FirstNonFinite : MaxReduction {
  ConstView<T> a;
  Index first_col;
  bool skip_above;
  bool skip_below;

  HONE_HOST_DEVICE Value operator()(Index i, Index offset) const {
    const Index j = first_col + offset;
    const bool skipped = (skip_above && i < j) || (skip_below && i > j);
    const bool real_only = (skip_above || skip_below) && i == j;
    const bool fine = skipped || (real_only ? is_finite(real_part(a(i, j))) : is_finite(a(i, j)));
    return fine ? -infinity : -static_cast<double>(i);
  }
};

/// The first, going down each column in turn.
template <Lane L, class T>
std::optional<Position> find_non_finite(L& lane, char name, const ScaledView<T>& matrix,
                                        std::optional<Triangle> only = {}) {
  constexpr Index most_cols = 512;
  const ConstView<T> a = matrix.values;
  std::array<double, most_cols> rows;
  const bool upper_only = only == Triangle::upper;
  for (Index first = 0; first < a.cols(); first += most_cols) {
    const Index count = std::min(most_cols, a.cols() - first);
    const FirstNonFinite<T> search{{}, a, first, only && !upper_only, upper_only};
    lane.reduce(a.rows(), search, std::span(rows).first(count));
    for (Index j = 0; j < count; ++j) {
      if (std::isfinite(rows[j])) {
        return Position{name, static_cast<Index>(-rows[j]), first + j};
      }
    }
  }
  return std::nullopt;
}

}  // namespace hone::detail
