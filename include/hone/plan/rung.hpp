// The ways to factor, and which to try after one has failed. `CostModel` says where to begin.
#pragma once

#include <optional>

#include "hone/factor/factored.hpp"

namespace hone::detail {

enum class FactorKind {
  lu,
  /// LU once more, after scaling A by a matching.
  rescaled_lu,
  cholesky,
  householder_qr,
  cholesky_qr,
  /// The two forms of `RankRevealingQr`.
  pivoted_qr,
  sorted_qr,
  /// For a square system, and in FP64.
  sparse_inverse,
  /// The caller's own solver.
  custom,
};

/// Whether M would differ from A even without rounding. Such a kind stands in for the system's own
/// method. It shows nothing of A by breaking down, and the first dense factors follow it.
constexpr bool is_rough_inverse(FactorKind kind) {
  return kind == FactorKind::sparse_inverse;
}

constexpr Method method_of(FactorKind kind, Method of_system) {
  if (is_rough_inverse(kind)) {
    return of_system;
  }
  if (kind == FactorKind::lu || kind == FactorKind::rescaled_lu) {
    return Method::lu;
  }
  if (kind == FactorKind::cholesky) {
    return Method::cholesky;
  }
  return kind == FactorKind::custom ? Method::custom : Method::qr;
}

/// One way to factor. The precision is that of the products. Factors are stored in FP64 if that is
/// `fp64`, and otherwise found in FP32.
struct Rung {
  Precision precision;
  Grading grading{};
  FactorKind kind = FactorKind::lu;

  friend bool operator==(const Rung&, const Rung&) = default;
};

/// Whether factors in this precision are as good as the scalar `T` itself.
template <class T>
constexpr bool is_working_precision(Precision precision) {
  return precision == Precision::fp64 ||
         (precision == Precision::fp32 && std::is_same_v<T, SingleOf<T>>);
}

inline constexpr Rung sparse_rung{Precision::fp64, {}, FactorKind::sparse_inverse};

/// What may have defeated factors in working precision, other than the condition of A.
enum class Obstacle { none, pivot_growth, scaling, rank, heavy_rows };

struct Failure {
  Rung rung;
  /// The factors are those of an earlier matrix.
  bool stale = false;
  Obstacle obstacle = Obstacle::none;
  /// Where the ladder would begin without a rough inverse.
  Rung first_dense{};
};

/// Empty where there is nothing left to try. `middle` is as in `Rates`. Without `fallback`, the
/// only steps are to decide the rank, which makes no new factors of A, and to the first dense ones.
constexpr std::optional<Rung> next_rung(const Failure& failed, Precision middle, Precision working,
                                        bool fallback) {
  const auto [precision, grading, kind] = failed.rung;
  if (failed.obstacle == Obstacle::rank) {
    return Rung{precision, {}, FactorKind::pivoted_qr};
  }
  if (is_rough_inverse(kind) && !failed.stale) {
    return failed.first_dense;
  }
  if (!fallback) {
    return std::nullopt;
  }
  if (failed.stale) {
    return failed.rung;
  }
  const FactorKind stable_kind =
      kind == FactorKind::cholesky_qr ? FactorKind::householder_qr : kind;
  if (is_finer(working, precision)) {
    return is_finer(middle, precision) ? Rung{middle, {grading.head}, stable_kind}
                                       : Rung{working, {}, stable_kind};
  }
  switch (failed.obstacle) {
    case Obstacle::pivot_growth:
      return Rung{Precision::fp64, {}, FactorKind::householder_qr};
    case Obstacle::scaling:
      return Rung{precision, {}, FactorKind::rescaled_lu};
    case Obstacle::heavy_rows:
      return Rung{Precision::fp64, {}, FactorKind::sorted_qr};
    default:
      return kind == stable_kind ? std::nullopt : std::optional(Rung{working, {}, stable_kind});
  }
}

}  // namespace hone::detail
