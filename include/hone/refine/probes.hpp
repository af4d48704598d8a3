// Random right-hand sides that expose a singular matrix, and give its condition number.
//
// A small residual does not rule out a singular matrix: with a consistent b, refinement converges
// to one of many solutions. But if uᵀÂ = 0 for a unit vector u, then ‖z − Ây‖₂ ≥ |uᵀz| for every y,
// and for a standard normal z that is below ε with a chance of at most 1.13 ε, even for a complex
// u. So two z leave residuals below 5 · 10⁻⁷ with a chance below 3.2 · 10⁻¹³. Where rounding
// stops them short of that, a second pair joins in: four below 7 · 10⁻⁴ have a chance below 4 ·
// 10⁻¹³.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

#include "hone/core/matrix.hpp"
#include "hone/core/random.hpp"
#include "hone/refine/column.hpp"

namespace hone::detail {

inline constexpr Index probe_count = 2;
inline constexpr double residual_for_one_pair = 5e-7;
inline constexpr double residual_for_two_pairs = 7e-4;
inline constexpr double stable_probe_error = 2 * unit_roundoff;

/// A probe also stops once it has been solved for stably. Of factors in working precision that is
/// all that is asked, since they are the last word on the condition number.
template <class T>
Goal probe_goal(bool working_precision) {
  return {.equilibrated_error = working_precision ? default_tolerance<T>(0) : stable_probe_error,
          .residual = working_precision ? residual_for_two_pairs : residual_for_one_pair};
}

template <class W>
bool are_within(std::span<const Column<W>> probes, double residual) {
  return std::ranges::all_of(
      probes, [&](const Column<W>& probe) { return probe.errors.residual <= residual; });
}

/// Independent standard normal numbers that depend on nothing but their position.
template <class W>
struct FillNormal {
  MatrixView<W> to;
  std::uint64_t first_counter = 0;
  /// At least as many as `to` has.
  Index columns = probe_count;

  /// The Box–Muller transform.
  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const auto counter = first_counter + static_cast<std::uint64_t>(2 * (i * columns + j));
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
  Probes(L& lane, Index length, Index random_rows, std::uint64_t pair)
      : z_(lane, length, probe_count), y_(lane, length, probe_count) {
    fill(lane, z_.view(), 0);
    const MatrixView<W> random = z_.view().row_range(length - random_rows, random_rows);
    lane.for_each(random_rows, probe_count, FillNormal<W>{random, random_stream(0, pair)});
  }

  /// A fresh column to refine.
  Column<W> column(Index probe, const Goal& goal) const {
    return {.b = z_.col(probe), .x = y_.col(probe), .goal = goal, .is_probe = true};
  }

  ConstView<W> z() const { return z_.view(); }
  ConstView<W> y() const { return y_.view(); }

 private:
  Matrix<W, L> z_;
  Matrix<W, L> y_;
};

/// Whether the probes' solutions lie in a few directions, as any error in x then does. Among d
/// directions the cosine between two is about 1 / √d.
template <Lane L, class W>
bool are_aligned(L& lane, const Probes<L, W>& probes) {
  constexpr double largest_chance_cosine = 0.2;
  const ConstView<W> first = probes.y().col(0);
  const ConstView<W> second = probes.y().col(1);
  const double product =
      modulus(reduce_column(lane, first.rows(), DotProduct<W>{{}, first, second}));
  return !(product <= largest_chance_cosine * two_norm(lane, first) * two_norm(lane, second));
}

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
