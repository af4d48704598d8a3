// The determinant from the factors, and how far off that is.
//
// With M = M₁M₂ and E = M₁⁻¹Â M₂⁻¹ − I, log det Â − log det M = tr log(I + E), which is within ‖E‖²
// of tr E while the Frobenius norm is below 1/2. For a standard normal z, zᴴE z has the mean tr E
// and a deviation of at most √2 ‖E‖, and ‖E z‖² has the mean ‖E‖² (Girard, 1989; Hutchinson, 1990).
// Any split of M gives the same trace, but an even one magnifies the rounding of the factors by √κ,
// not κ.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "hone/core/log_determinant.hpp"
#include "hone/solve/describe.hpp"
#include "hone/solve/ladder.hpp"

namespace hone::detail {

/// What random vectors show of E.
struct Defect {
  static constexpr Index vectors = 16;

  double trace = infinity;
  double norm = infinity;

  /// The mean of the traces is given 3.5 deviations.
  double error() const { return trace + 1.25 * norm + norm * norm; }

  /// If Â is singular, E has the eigenvalue −1. This norm is then seen with a chance below 10⁻⁷.
  bool rules_out_singularity() const { return norm <= 0.25; }
};

/// For least squares, E is R⁻ᴴÂᴴÂ R⁻¹ − I.
template <Lane L, System<L> S>
Defect measure_defect(L& lane, S& system, Precision precision, const Options& options) {
  using W = WideOf<typename S::Scalar>;
  constexpr Index count = Defect::vectors;
  system.select(options);
  system.prepare({precision, count, 0, false});
  const Index n = system.embedding().residual_rows;
  const Matrix<W, L> z(lane, n, count);
  const Matrix<W, L> y(lane, system.embedding().length, count);
  const Matrix<W, L> ez(lane, n, count);
  lane.for_each(n, count, FillNormal<W>{z.view(), random_stream(2, 0), count});
  lane.copy(unscaled(z.view()), ez.view());
  system.apply_between_factors(ez.view(), y.view());
  lane.for_each(n, count, Scale<W>{ez.view(), -1, ez.view()});
  lane.for_each(n, count, Add<W>{z.view(), ez.view()});
  std::array<W, count> traces{};
  std::array<double, count> squares{};
  lane.reduce(n, DotProduct<W>{{}, z.view(), ez.view()}, std::span<W>(traces));
  lane.reduce(n, SquaredNorm<W>{{}, ez.view()}, std::span<double>(squares));
  return {modulus(std::accumulate(traces.begin(), traces.end(), W{0})) / count,
          std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0) / count)};
}

/// From the ladder's present factors.
template <Lane L, System<L> S, class Public = StandardOf<typename S::Scalar>>
LogDeterminant<Public> determinant_of_factors(L& lane, S& system, Ladder<L, S>& ladder,
                                              const Options& options, Defect& defect) {
  LogDeterminant<Public> result{.status = status_of_factors(S::method, ladder.failure()),
                                .precision = ladder.precision()};
  defect = {};
  if (!result.ok()) {
    if (result.status == Status::singular || result.status == Status::rank_deficient) {
      result.value = -infinity;
      result.error = infinity;
    }
    return result;
  }
  defect = measure_defect(lane, system, ladder.precision(), options);
  const auto product = system.determinant();
  const auto sign = product.fraction / modulus(product.fraction);
  result.value = product.log_modulus();
  result.sign = std::bit_cast<Public>(static_cast<typename S::Scalar>(sign));
  const auto n = static_cast<double>(system.embedding().residual_rows);
  const double rounding = 2 * unit_roundoff * (n + 1 + std::abs(result.value)) +
                          (is_complex<Public> ? roundoff_of<Public> : 0);
  result.error = defect.rules_out_singularity() ? defect.error() + rounding : infinity;
  return result;
}

/// Factors below working precision will do if their error is within a tolerance that is not zero.
template <Lane L, System<L> S>
auto find_log_determinant(L& lane, S& system, Ladder<L, S>& ladder, const Options& options,
                          double tolerance) {
  using T = typename S::Scalar;
  LogDeterminant<StandardOf<T>> result;
  Defect defect;
  const auto is_good_enough = [&](double limit) {
    result = determinant_of_factors(lane, system, ladder, options, defect);
    return std::isfinite(result.error) && result.error <= limit;
  };
  // E does not show what has become of Q since an update.
  const bool sees_all = system.knows_sign() && !(S::method == Method::qr && ladder.is_stale());
  if (tolerance > 0 && ladder.has_factors() && !ladder.at_top() && sees_all) {
    if (is_good_enough(tolerance)) {
      return result;
    }
    const Precision middle = lane.policy().rates().middle;
    const double gain = traits_of(middle).roundoff / traits_of(ladder.precision()).roundoff;
    if (gain < 1 && Defect{gain * defect.trace, gain * defect.norm}.error() <= tolerance) {
      ladder.insist_on(middle, options);
      if (system.knows_sign() && is_good_enough(tolerance)) {
        return result;
      }
    }
  }
  if (!ladder.at_top() || S::method == Method::qr || ladder.failure()) {
    ladder.insist_on(ladder.at_top() ? ladder.precision() : own_precision<T>, options);
  }
  // There is only a rung left where LU's pivots have grown.
  if (!is_good_enough(tolerance > 0 ? tolerance : std::sqrt(roundoff_of<T>)) &&
      ladder.failure() != Ending::cancelled && ladder.climb(options)) {
    result = determinant_of_factors(lane, system, ladder, options, defect);
  }
  if (result.ok() && (std::isinf(result.error) || (tolerance > 0 && result.error > tolerance))) {
    result.status = Status::ill_conditioned;
  }
  return result;
}

}  // namespace hone::detail
