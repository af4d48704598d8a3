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
#include "hone/solver/solver.hpp"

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
template <Lane L, class T>
Defect measure_defect(L& lane, System<L, T>& system) {
  using W = WideOf<T>;
  constexpr Index count = Defect::vectors;
  system.select({});
  system.factors()->prepare(lane, {count, false});
  const Index n = system.order();
  const Matrix<W, L> z(lane, n, count);
  const Matrix<W, L> y(lane, system.embedding().length, count);
  const Matrix<W, L> ez(lane, n, count);
  lane.for_each(n, count, FillNormal<W>{z.view(), random_stream(2, 0), count});
  lane.copy(unscaled(z.view()), ez.view());
  system.apply_between_factors(ez.view(), y.view());
  lane.for_each(n, count, Difference<W>{z.view(), ez.view(), ez.view()});
  std::array<W, count> traces{};
  std::array<double, count> squares{};
  lane.reduce(n, DotProduct<W>{{}, z.view(), ez.view()}, std::span<W>(traces));
  lane.reduce(n, SquaredNorm<W>{{}, ez.view()}, std::span<double>(squares));
  return {modulus(std::accumulate(traces.begin(), traces.end(), W{0})) / count,
          std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0) / count)};
}

/// From the ladder's present factors. A matrix that is not square gets a positive one.
template <Lane L, class T, class Public = StandardOf<T>>
LogDeterminant<Public> determinant_of_factors(L& lane, Solver<L, T>& solver, Defect& defect) {
  System<L, T>& system = solver.system();
  const Index n = system.order();
  LogDeterminant<Public> result{.status = solver.status_of_factors(),
                                .precision = solver.ladder().rung().precision};
  defect = {};
  if (!result.ok()) {
    if (result.status == Status::singular || result.status == Status::rank_deficient) {
      result.value = -infinity;
      result.error = infinity;
    }
    return result;
  }
  defect = measure_defect(lane, system);
  auto product = system.factors()->determinant(lane);
  for (const RealOf<T>* scales : {system.row_scales(), system.col_scales()}) {
    product.exponent -= scales == nullptr ? 0 : sum_of_exponents(lane, scales, n);
  }
  const auto sign =
      system.rows() == system.cols() ? product.fraction / modulus(product.fraction) : 1;
  result.value = product.log_modulus();
  result.sign = std::bit_cast<Public>(static_cast<T>(sign));
  const double rounding =
      2 * unit_roundoff * (static_cast<double>(n + 1) + std::abs(result.value)) +
      (is_complex<T> ? roundoff_of<T> : 0);
  result.error = defect.rules_out_singularity() ? defect.error() + rounding : infinity;
  return result;
}

/// Factors below working precision will do if their error is within a tolerance that is not zero.
template <Lane L, class T>
LogDeterminant<StandardOf<T>> find_log_determinant(L& lane, Solver<L, T>& solver,
                                                   const Options& options, double tolerance) {
  if (!(tolerance >= 0)) {
    throw_misuse("the determinant's tolerance is ", tolerance, ", but must be at least 0");
  }
  if (solver.system().empty()) {
    return {0, 1, 0, Status::ok, own_precision<T>};
  }
  LogDeterminant<StandardOf<T>> result{.status = solver.scale()};
  if (!result.ok()) {
    return result;
  }
  Ladder<L, T>& ladder = solver.ladder();
  Defect defect;
  const auto is_good_enough = [&](double limit) {
    result = determinant_of_factors(lane, solver, defect);
    return std::isfinite(result.error) && result.error <= limit;
  };
  // The sign of a square QR is in Q, and E does not show what has become of that since an update.
  const bool is_qr = solver.system().method() == Method::qr;
  if (tolerance > 0 && ladder.has_factors() && !ladder.at_top() &&
      !is_rough_inverse(ladder.rung().kind) && !(is_qr && ladder.is_stale()) &&
      (ladder.rung().kind != FactorKind::cholesky_qr ||
       solver.system().rows() != solver.system().cols())) {
    if (is_good_enough(tolerance)) {
      return result;
    }
    const Precision middle = lane.policy().rates().middle;
    const double gain = traits_of(middle).roundoff / traits_of(ladder.rung().precision).roundoff;
    if (gain < 1 && Defect{gain * defect.trace, gain * defect.norm}.error() <= tolerance) {
      ladder.insist_on(middle, options);
      if (is_good_enough(tolerance)) {
        return result;
      }
    }
  }
  if (!ladder.at_top() || ladder.rung().kind == FactorKind::cholesky_qr ||
      ladder.factored().failure == Ending::cancelled) {
    ladder.insist_on(ladder.at_top() ? ladder.rung().precision : own_precision<T>, options);
  }
  ladder.climb_past_breakdowns(options);
  if (!is_good_enough(tolerance > 0 ? tolerance : std::sqrt(roundoff_of<T>)) && result.ok() &&
      ladder.climb(Ending::stagnated, options)) {
    result = determinant_of_factors(lane, solver, defect);
  }
  if (result.ok() && (std::isinf(result.error) || (tolerance > 0 && result.error > tolerance))) {
    result.status = Status::ill_conditioned;
  }
  return result;
}

}  // namespace hone::detail
