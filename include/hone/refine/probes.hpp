// Random right-hand sides that show that A is not singular, and how large its inverse is.
//
// A small residual does not rule out a singular matrix: with a consistent b, refinement converges
// to one of many solutions. But if vᴴÂ = 0 for a unit vector v, then ‖z − Ây‖₂ ≥ |vᴴz| for every y,
// and for a standard normal z that is below ε with a chance of at most 1.13 ε, even for a complex
// v. So k probes all leave residuals below ε with a chance of at most (1.13 ε)ᵏ.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "hone/core/matrix.hpp"
#include "hone/core/random.hpp"
#include "hone/refine/column.hpp"

namespace hone::detail {

/// Two probes are refined first. Where rounding keeps them from their limit, there are four or
/// eight.
inline constexpr Index probe_count = 2;
inline constexpr Index most_probes = 8;

/// The residual that this many probes must reach. The three chances add up to less than 10⁻¹².
inline double probe_limit(Index count) {
  constexpr double chance = 3e-13;
  const double of_one = std::sqrt(chance);
  return (count == 2 ? of_one : std::sqrt(count == 4 ? of_one : std::sqrt(of_one))) / 1.13;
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

template <Lane L, class W>
class Probes {
 public:
  void forget() { count_ = 0; }

  std::span<Column<W>> all() { return std::span(columns_).first(count_); }

  /// Brings their number up to `count`, and returns the new ones, which are yet to be refined.
  template <class Real>
  std::span<Column<W>> extend_to(L& lane, const Embedding<Real>& embedding, Index count) {
    // Steps beyond this gain little, and are left to the last try.
    const double stable_error = count == most_probes ? 0 : 2 * unit_roundoff;
    const Index first = std::exchange(count_, count);
    for (Index k = first; k < count; ++k) {
      Matrix<W, L>& pair = pairs_[k / 2];
      if (pair.view().empty()) {
        pair.resize(lane, embedding.length, 4);
        fill(lane, pair.view(), 0);
        const auto z = pair.view().block(embedding.length - embedding.order, 0, embedding.order, 2);
        lane.for_each(z.rows(), 2, FillNormal<W>{z, random_stream(0, k / 2)});
      }
      columns_[k] = {pair.col(k % 2), pair.col(2 + k % 2), Role::probe,
                     Goal{.equilibrated = stable_error, .residual = probe_limit(count)}};
    }
    return all().subspan(first);
  }

  /// The least number, no less than the present one, whose limit they all meet. Zero if there is
  /// none.
  Index count_needed() {
    for (Index count = count_; count <= most_probes; count *= 2) {
      const double limit = probe_limit(count);
      if (std::ranges::all_of(all(), [&](const auto& z) { return z.errors.residual <= limit; })) {
        return count;
      }
    }
    return 0;
  }

 private:
  Index count_ = 0;
  std::array<Column<W>, most_probes> columns_{};
  /// Each has two z, and their solutions.
  std::array<Matrix<W, L>, most_probes / 2> pairs_;
};

/// The first row in which the solutions of two probes are largest.
template <class W>
struct LargestRow {
  struct Value {
    double size;
    Index row;
  };

  ConstView<W> first;
  ConstView<W> second;

  HONE_HOST_DEVICE static Value identity() { return {-1, 0}; }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
  }

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return {modulus(first(i, 0)) + modulus(second(i, 0)), i};
  }
};

/// Estimates ‖Â⁻¹‖∞. solve_adjoint(b, x) sets x = M⁻ᴴb, and `work` has two columns.
///
/// As in Hager's method, y = Â⁻¹z points to a large row i of Â⁻¹, and w = M⁻ᴴeᵢ is that row. But
/// M⁻¹ from low-precision factors can be far smaller than Â⁻¹. The refined yᵢ is the true row
/// times z, so yᵢ / wᴴz corrects the size of w.
template <Lane L, class W, class SolveAdjoint>
double inverse_norm(L& lane, std::span<const Column<W>> probes, MatrixView<W> work,
                    const SolveAdjoint& solve_adjoint) {
  const Index n = work.rows();
  const auto largest = reduce_column(lane, n, LargestRow<W>{probes[0].x, probes[1].x});
  const MatrixView<W> w = work.col(1);
  set_to_identity(lane, work.col(0), largest.row);
  solve_adjoint(work.col(0), w);
  const double unrefined_size = modulus(reduce_column(lane, n, DotProduct<W>{{}, w, probes[0].b})) +
                                modulus(reduce_column(lane, n, DotProduct<W>{{}, w, probes[1].b}));
  return reduce_column(lane, n, OneNorm<W>{{}, w}) * (largest.size / unrefined_size);
}

}  // namespace hone::detail
