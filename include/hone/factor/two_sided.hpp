// A dense block as M = M₁M₂, for algorithms that treat rows and columns alike.
#pragma once

#include "hone/factor/cholesky.hpp"
#include "hone/factor/lu_factors.hpp"

namespace hone::detail {

/// Side 0 is M = M₁M₂, and side 1 is Mᴴ = M₂ᴴM₁ᴴ. For LU, M₁ = PᵀL and M₂ = U. For Cholesky,
/// M₁ = Rᴴ and M₂ = R, so that the sides are the same.
template <Lane L, class W, bool Hermitian>
class TwoSidedFactors {
 public:
  static constexpr int sides = Hermitian ? 1 : 2;

  static constexpr int other(int side) { return sides - 1 - side; }

  /// In place, in the layout of factors. Returns false after a breakdown.
  bool factor(L& lane, MatrixView<W> a) {
    a_ = a;
    const Index n = a.rows();
    const Blocking blocks = lane.policy().template blocking<W>(n);
    if constexpr (Hermitian) {
      factor_cholesky(lane, {own_precision<W>}, a, blocks, always_go_on);
    } else {
      pivots_.resize(static_cast<std::size_t>(n));
      factor_lu(lane, {own_precision<W>}, a, std::span(pivots_), blocks, always_go_on);
      lane.for_each(n, 1, CountFromPanelTop{pivots_.data(), blocks.outer});
    }
    return !pivot_failure(lane, a);
  }

  /// x ← (that side's first factor)⁻¹x
  void solve_first(L& lane, int side, MatrixView<W> x) const {
    if (Hermitian || side == 1) {
      return solve_upper(lane, a_, true, x);
    }
    lane.swap_rows(x, std::span<const Index>(pivots_));
    lane.solve_triangular(unit_lower, unscaled(a_), x);
  }

  /// x ← (that side's second factor)⁻¹x
  void solve_second(L& lane, int side, MatrixView<W> x) const {
    if (side == 0) {
      return solve_upper(lane, a_, false, x);
    }
    lane.solve_triangular(unit_lower.transpose(), adjoint(a_), x);
    for (Index i = std::ssize(pivots_); i-- > 0;) {
      for (Index j = 0; j < x.cols(); ++j) {
        std::swap(x(i, j), x(pivots_[i], j));
      }
    }
  }

 private:
  MatrixView<W> a_;
  std::vector<Index> pivots_;
};

}  // namespace hone::detail
