// Finished LU factors, and solves with them.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "hone/factor/lu.hpp"

namespace hone::detail {

struct RowNumbers {
  MatrixView<Index> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { to(i, j) = i; }
};

/// to ← P from, or Pᵀ from, where row i of P A is row order[i] of A.
template <class W>
struct PermuteRows {
  const Index* order;
  bool inverse;
  ConstView<W> from;
  MatrixView<W> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    to(inverse ? order[i] : i, j) = from(inverse ? i : order[i], j);
  }
};

/// The largest modulus, or NaN if there is one.
template <Lane L, template <class> class Operator, class F>
double largest_in(L& lane, const Operator<F>& a) {
  const Matrix<RealOf<F>, L> rows(lane, a.rows(), 2);
  lane.row_magnitudes(a, Summed::moduli, rows.data(), rows.col(1).data());
  const double largest_sum = largest_modulus(lane, rows.col(1));
  return std::isnan(largest_sum) ? largest_sum : largest_modulus(lane, rows.col(0));
}

/// The sum of the pivots' binary exponents, in each run of `length` of them.
template <class F>
struct PivotExponents : SumReduction<> {
  ConstView<F> lu;
  Index length;

  HONE_HOST_DEVICE Value operator()(Index i, Index run) const {
    return exponent_of(modulus(lu(run * length + i, run * length + i)));
  }
};

/// A pivot's share in the logarithm of `Factored::growth`. A small one marks a part of the matrix
/// that has no growth, whatever the rest has.
template <class F>
HONE_HOST_DEVICE double growth_term(F pivot) {
  constexpr double small_pivot = 1.0 / 16;
  return modulus(pivot) >= small_pivot ? exponent_of(modulus(pivot)) : -infinity;
}

inline double growth_from(double terms, Index n) {
  return std::max(std::exp2(terms / static_cast<double>(n)), 1.0);
}

template <class F>
struct GrowthTerms : SumReduction<> {
  ConstView<F> lu;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const { return growth_term(lu(i, i)); }
};

/// M = PᵀLU ≈ A, with L and U stored as `F`.
template <class F, Lane L>
class LuFactors {
 public:
  using W = WideOf<F>;

  LuFactors(L& lane, Index n, Index /*cols*/)
      : lu_(lane, n, n, L::factor_layout), pivots_(lane, n, 1), order_(lane, n, 1) {}

  template <class T>
  Factored factor(L& lane, const ScaledView<T>& a, const FactorProgress& progress) {
    const Index n = a.rows();
    const Blocking blocks = lane.policy().template blocking<F>(n);
    const std::span<Index> pivots(pivots_.data(), static_cast<std::size_t>(n));
    l_ = unit_lower;
    u_ = upper;
    lane.copy(a, lu_.view());
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    if (!factor_lu(lane, progress.precision, lu_.view(), pivots, blocks, progress)) {
      return {Ending::cancelled};
    }
    lane.for_each(n, 1, RowNumbers{order_.view()});
    for (Index k = 0; k < n; k += blocks.outer) {
      lane.swap_rows(order_.view().row_range(k, n - k),
                     pivots.subspan(k, std::min(blocks.outer, n - k)));
    }
    return {pivot_failure(lane, lu_.view()), trailing_share(n, blocks.inner), 0,
            growth_from(reduce_column(lane, n, GrowthTerms<F>{{}, lu_.view()}), n)};
  }

  void prepare(L& lane, const Demand& demand) {
    suit_storage(lane, demand, lu_.view(), l_);
    suit_storage(lane, demand, lu_.view(), u_);
  }

  /// x ← M⁻¹b or M⁻ᴴb, using b up.
  void solve(L& lane, bool adjoint_solve, MatrixView<W> b, MatrixView<W> x) const {
    if (adjoint_solve) {
      lane.solve_triangular(u_.transpose(), adjoint(lu_.view()), b);
      lane.solve_triangular(l_.transpose(), adjoint(lu_.view()), b);
    }
    lane.for_each(x.rows(), x.cols(), PermuteRows<W>{order_.data(), adjoint_solve, b, x});
    if (!adjoint_solve) {
      lane.solve_triangular(l_, unscaled(lu_.view()), x);
      lane.solve_triangular(u_, unscaled(lu_.view()), x);
    }
  }

  /// Of factors that are not compressed. It is infinite or NaN after an overflow.
  double largest_element(L& lane) const { return largest_in(lane, unscaled(lu_.view())); }

  /// Whether the pivots, which are finite and not zero, fall threefold from each eighth of the
  /// matrix to the next, as they do for singular values that fall geometrically to below 10⁻⁸.
  /// Later pivots may be mere rounding errors, so only three eighths are read, and a spectrum
  /// that levels off after those looks the same.
  bool pivots_keep_falling(L& lane) const {
    constexpr double least_binades = 1.58;
    const Index eighth = lu_.view().rows() / 8;
    std::array<double, 3> sums{};
    lane.reduce(eighth, PivotExponents<F>{{}, lu_.view(), eighth}, std::span<double>(sums));
    return std::min(sums[0] - sums[1], sums[1] - sums[2]) >
           least_binades * static_cast<double>(eighth);
  }

 private:
  Matrix<F, L> lu_;
  Matrix<Index, L> pivots_;
  Matrix<Index, L> order_;
  TriangularPart l_ = unit_lower;
  TriangularPart u_ = upper;
};

}  // namespace hone::detail
