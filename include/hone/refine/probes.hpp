// Random right-hand sides that expose a singular matrix, and give its condition number.
//
// A small residual does not rule out a singular matrix: with a consistent b, refinement converges
// to one of many solutions. But if uᵀÂ = 0 for a unit vector u, then ‖z − Ây‖₂ ≥ |uᵀz| for every y,
// and for a standard normal z that is below 10⁻³ once in 1,250 draws. There are two such z.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

#include "hone/core/matrix.hpp"
#include "hone/core/random.hpp"
#include "hone/refine/column.hpp"

namespace hone::detail {

inline constexpr Index probe_count = 2;

/// Factors in working precision are the last word on the condition number, even where it is so
/// large that no y has a small residual. There it is enough that they solve for y stably.
template <class T>
Goal probe_goal(bool working_precision) {
  constexpr double residual_limit = 1e-3;
  return {.equilibrated_error = working_precision ? default_tolerance<T>(0) : 0,
          .residual = residual_limit};
}

/// Independent standard normal numbers that depend on nothing but their position.
template <class W>
struct FillNormal {
  MatrixView<W> to;

  /// The Box–Muller transform.
  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const auto counter = static_cast<std::uint64_t>(2 * (i * probe_count + j));
    const double radius = std::sqrt(-2 * std::log(random_fraction(counter)));
    to(i, j) = radius * std::cos(2 * std::numbers::pi * random_fraction(counter + 1));
  }
};

/// The first row in which the solutions of the probes are largest.
template <class W>
struct LargestRow {
  struct Value {
    double size;
    Index row;
  };

  ConstView<W> y;

  HONE_HOST_DEVICE static Value identity() { return {-1, 0}; }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
  }

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    double size = 0;
    for (Index probe = 0; probe < probe_count; ++probe) {
      size += modulus(y(i, probe));
    }
    return {size, i};
  }
};

template <Lane L, class W>
class Probes {
 public:
  /// Each z is zero, except in its last `random_rows`.
  Probes(L& lane, Index length, Index random_rows)
      : z_(lane, length, probe_count), y_(lane, length, probe_count) {
    fill(lane, z_.view(), 0);
    lane.for_each(random_rows, probe_count,
                  FillNormal<W>{z_.view().row_range(length - random_rows, random_rows)});
  }

  /// A fresh column to refine.
  Column<W> column(Index probe, const Goal& goal) const {
    return {.b = z_.col(probe), .x = y_.col(probe), .goal = goal};
  }

  ConstView<W> z() const { return z_.view(); }
  ConstView<W> y() const { return y_.view(); }

 private:
  Matrix<W, L> z_;
  Matrix<W, L> y_;
};

/// Estimates ‖Â⁻¹‖∞, once both probes have passed. solve_adjoint(b, x) sets x = M⁻ᴴb, and `work`
/// has two columns.
///
/// As in Hager's method, y = Â⁻¹z points to a large row i of Â⁻¹, and w = M⁻ᴴeᵢ is that row. But
/// M⁻¹ from low-precision factors can be far smaller than Â⁻¹. The refined yᵢ is the true row
/// times z, so yᵢ / wᴴz corrects the size of w.
template <Lane L, class W, class SolveAdjoint>
double inverse_norm(L& lane, const Probes<L, W>& probes, MatrixView<W> work,
                    const SolveAdjoint& solve_adjoint) {
  const Index n = work.rows();
  const auto largest = reduce_column(lane, n, LargestRow<W>{probes.y()});
  const MatrixView<W> unit = work.col(0);
  const MatrixView<W> w = work.col(1);
  fill(lane, unit, 0);
  fill(lane, unit.row_range(largest.row, 1), 1);
  solve_adjoint(unit, w);

  double unrefined_size = 0;
  for (Index probe = 0; probe < probe_count; ++probe) {
    unrefined_size += modulus(reduce_column(lane, n, DotProduct<W>{{}, w, probes.z().col(probe)}));
  }
  return reduce_column(lane, n, OneNorm<W>{{}, w}) * (largest.size / unrefined_size);
}

}  // namespace hone::detail
