// The interface of every approximate inverse.
#pragma once

#include <vector>

#include "hone/factor/determinant.hpp"
#include "hone/factor/factored.hpp"

namespace hone::detail {

/// A matrix M ≈ Â that can be solved with, in the wide scalar `W`. Each kind also has a constructor
/// from (lane, rows, columns), and a `factor` that returns `Factored`.
template <Lane L, class W>
class Factors {
 public:
  virtual ~Factors() = default;

  /// x ← M⁻¹b or M⁻ᴴb, or the same with M⁺. It uses b up. This is all that refinement needs.
  virtual void solve(L& lane, bool adjoint_solve, MatrixView<W> b, MatrixView<W> x) = 0;

  /// May change the storage, to suit the solves to come.
  virtual void prepare(L& /*lane*/, const Demand& /*demand*/) {}

  /// Of M, or NaN if the factors do not give it.
  virtual Unbounded<W> determinant(L& /*lane*/) { return {W{not_a_number}, 0}; }

  /// x ← M₁⁻¹x and x ← M₂⁻¹x, where M = M₁M₂. The more alike the halves are, the sharper is the
  /// estimate of the determinant's error. Both use `spare` up.
  virtual void solve_left_half(L& /*lane*/, MatrixView<W> /*x*/, MatrixView<W> /*spare*/) {}

  virtual void solve_right_half(L& lane, MatrixView<W> x, MatrixView<W> spare) {
    lane.copy(unscaled(x), spare);
    solve(lane, false, spare, x);
  }

  /// For LU: its largest element, which is infinite or NaN after an overflow, and the row of A that
  /// is in each place.
  virtual double largest_element(L& /*lane*/) { return 0; }
  virtual std::vector<Index> row_order(L& /*lane*/) { return {}; }
};

/// M = Q [R; 0] for a tall matrix. R may hide a permutation, and have fewer rows than columns.
template <Lane L, class W>
class OrthogonalFactors : public Factors<L, W> {
 public:
  /// x ← R⁺x or R⁺ᴴx. The rows that R lacks are not read, or become zero.
  virtual void solve_r(L& lane, bool adjoint_solve, MatrixView<W> x) = 0;

  /// to ← a square R with RᴴR = ÂᴴÂ, for the kinds that keep one.
  virtual void copy_r(L& /*lane*/, MatrixView<W> /*to*/) {}

  /// x ← Q x or Qᴴx, for the kinds that keep Q.
  virtual void apply_q(L& /*lane*/, bool /*adjoint_q*/, MatrixView<W> /*x*/) {}

  /// x = R⁺Qᴴb, or the solution of least norm x = Q R⁺ᴴb.
  void solve(L& lane, bool adjoint_solve, MatrixView<W> b, MatrixView<W> x) final {
    if (adjoint_solve) {
      solve_r(lane, true, b);
      fill(lane, x, 0);
      lane.copy(unscaled(b), x.row_range(0, b.rows()));
      apply_q(lane, false, x);
    } else {
      apply_q(lane, true, b);
      lane.copy(unscaled(b.row_range(0, x.rows())), x);
      solve_r(lane, false, x);
    }
  }
};

}  // namespace hone::detail
