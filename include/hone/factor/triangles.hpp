// The triangles of LU or Cholesky, in whichever form they are stored.
#pragma once

#include <cstddef>

#include "hone/factor/determinant.hpp"
#include "hone/factor/factored.hpp"

namespace hone::detail {

template <class F, class L>
struct RoundedForm {
  using Type = std::nullptr_t;
};

template <class F, ScalesFactors<F> L>
struct RoundedForm<F, L> {
  using Type = typename L::template Rounded<F>;
};

/// One square matrix of `F`. Where they are rounded to 16 bits, they move to two bytes for each
/// element before the first solve with a few columns.
template <class F, Lane L>
class Triangles {
 public:
  using W = WideOf<F>;

  Triangles(L& lane, Index n, FactorPart upper_part)
      : upper_part_(upper_part), dense_(lane, n, n, L::factor_layout) {}

  /// For a factorization that rounds every block of this many rows to `precision`.
  void start(Precision precision, Index depth) {
    precision_ = precision;
    depth_ = depth;
    is_rounded_ = false;
    approximate_ = false;
    ++factorizations_;
  }

  /// Until `prepare`.
  MatrixView<F> view() const { return dense_.view(); }

  void prepare([[maybe_unused]] L& lane, const Demand& demand) {
    approximate_ = demand.approximate;
    if constexpr (ScalesFactors<L, F>) {
      if (is_rounded_ || !has_16_bits(precision_) || demand.columns > Rounded::most_columns ||
          view().rows() < Rounded::least_blocks * depth_) {
        return;
      }
      diagonal_product_ = detail::diagonal_product(lane, view());
      lane.store_rounded(precision_, upper_part_, view(), depth_, rounded_);
      is_rounded_ = true;
      // Whoever has factored twice will do so again.
      if (factorizations_ == 1) {
        rounded_.release_rest(view());
        lane.release_workspace();
      }
    }
  }

  /// x ← T⁻¹x or T⁻ᴴx
  void solve(L& lane, FactorPart part, bool adjoint_solve, MatrixView<W> x) const {
    const TriangularPart shape{(part == FactorPart::l) != adjoint_solve, part == FactorPart::l,
                               approximate_};
    if constexpr (ScalesFactors<L, F>) {
      if (is_rounded_) {
        return lane.solve_triangular(shape, adjoint_solve, rounded_, x);
      }
    }
    lane.solve_triangular(shape, adjoint_solve ? adjoint(view()) : unscaled(view()), x);
  }

  Unbounded<W> diagonal_product(L& lane) const {
    return is_rounded_ ? diagonal_product_ : detail::diagonal_product(lane, view());
  }

  bool is_rounded() const { return is_rounded_; }

 private:
  using Rounded = typename RoundedForm<F, L>::Type;

  FactorPart upper_part_;
  Matrix<F, L> dense_;
  Precision precision_ = own_precision<F>;
  Index depth_ = 0;
  Index factorizations_ = 0;
  bool approximate_ = false;
  bool is_rounded_ = false;
  Rounded rounded_{};
  Unbounded<W> diagonal_product_{};
};

}  // namespace hone::detail
