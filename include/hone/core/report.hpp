#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "hone/core/config.hpp"
#include "hone/core/precision.hpp"

namespace hone {

/// The outcome of a solve. Where several apply, it is the last one listed.
enum class Status {
  ok,                     ///< x passes the test and has digits, and A is not singular.
  ill_conditioned,        ///< A is singular to working precision, or x has no sure digit.
  rank_deficient,         ///< Least squares only. x is the minimum-norm solution.
  not_converged,          ///< x is the best iterate, or zero if there was none.
  not_positive_definite,  ///< Cholesky broke down in working precision. x is NaN.
  singular,               ///< A zero pivot in working precision. x is NaN.
  non_finite,             ///< NaN or infinity in the input, or x overflows. That column is NaN.
};

/// `custom` is the caller's own solver, in `hone::refine`.
enum class Method { lu, cholesky, qr, custom };

/// How the columns of X are tested.
enum class Check {
  every_column,
  /// Random combinations are tested instead, where a square system has many columns and factors in
  /// working precision. Any doubt falls back to every column.
  sampled,
  /// The default, which is `sampled` wherever that applies. No report has it.
  automatic,
};

/// Why the work on one rung ended.
enum class Ending {
  converged,    ///< Every column passed, and the probes confirmed the factors.
  zero_pivot,   ///< The factorization broke down.
  overflow,     ///< The factors or an iterate were not finite.
  stagnated,    ///< Further steps stopped helping.
  too_slow,     ///< The next rung was predicted to finish sooner.
  step_limit,   ///< `Options::max_steps` was reached.
  unconfirmed,  ///< These factors cannot show that A is nonsingular, or that x has digits.
  cancelled,    ///< `Options::progress` returned false.
};

/// The work done with one factorization.
struct Attempt {
  /// Of the products that made these factors.
  Precision precision = Precision::automatic;
  /// What multiplied them.
  Kernel kernel{};
  /// The share of the factorization's flops done in `precision`. The rest are in FP32, except
  /// for `fp64_share`.
  double flop_share = 0;
  /// Refinement steps taken with these factors.
  int steps = 0;
  /// The worst column's larger backward error, before the first step and after each one.
  /// Inside a GMRES cycle it comes from the recurrence, and it stands still during the steps
  /// towards `Accuracy::full`. The last is from a fresh residual.
  std::vector<double> history{};
  /// Why it went no further.
  Ending ending = Ending::converged;
  /// The kind of factors.
  Method method = Method::lu;
  /// The factors were those of an earlier matrix, which `update` replaced.
  bool stale = false;
  /// As in `Report`.
  double shift = 0;
  /// The share done in FP64. Below that rung it is the first columns', where they cancel heavily.
  double fp64_share = 0;
  /// As in `Report`.
  Index sparse_elements = 0;
};

/// The figures for one right-hand side. They belong to the x that was returned.
struct ColumnReport {
  /// Whether it passed the test of its backward error.
  bool passed = false;
  /// Refinement steps that this column took.
  int steps = 0;
  /// ‖b − Ax‖∞ / (‖A‖∞ ‖x‖∞). For least squares, that of the augmented system.
  double backward_error = detail::not_a_number;
  double equilibrated_error = detail::not_a_number;  ///< The same for the equilibrated system.
  /// For `Accuracy::full`: the largest |b − Ax|ᵢ / (|A||x| + |b|)ᵢ, where |z| is |Re z| + |Im z|.
  /// For a tall A, the least-squares residual counts as part of Ax.
  double componentwise_error = detail::not_a_number;
  /// For `Accuracy::full`: a bound on the relative error of x in the ∞-norm. It is NaN where no
  /// bound can be trusted.
  double forward_error = detail::not_a_number;
  /// The likely ‖x − the true x‖∞ / ‖x‖∞. It is an estimate, not a bound.
  double error_estimate = detail::not_a_number;
  /// What a solve for this column alone would report.
  Status status = Status::not_converged;
};

/// An element of the input, counted from zero.
struct Position {
  char matrix = 'A';  ///< 'A', 'B', or 'X' for an initial guess.
  /// Its row.
  Index row = 0;
  /// Its column.
  Index col = 0;

  /// The same element of the same matrix.
  friend bool operator==(const Position&, const Position&) = default;
};

/// How a solve went. A figure that is not known is NaN. `std::cout << report` prints it.
struct Report {
  /// The outcome, which is that of the worst column.
  Status status = Status::not_converged;
  /// The kind of factors that gave x.
  Method method = Method::lu;
  /// Of the factors that gave x.
  Precision precision = Precision::automatic;
  /// Refinement steps taken with those factors.
  int steps = 0;
  /// The largest `ColumnReport::backward_error`.
  double backward_error = detail::not_a_number;
  /// The largest of the columns', or NaN if any is.
  double componentwise_error = detail::not_a_number;
  /// The largest of the columns', or NaN if any is.
  double forward_error = detail::not_a_number;
  /// An estimate of the equilibrated matrix's condition number: in the ∞-norm, or for least
  /// squares in the 2-norm.
  double condition = detail::not_a_number;
  /// −1 if not known.
  Index rank = -1;
  /// Cholesky factored A + shift · diag(A), because rounding destroyed definiteness.
  double shift = 0;
  /// A NaN or infinity in the input: the first, going down each column in turn.
  std::optional<Position> non_finite_at{};
  /// One for each right-hand side.
  std::vector<ColumnReport> columns{};
  /// Every rung tried, in order.
  std::vector<Attempt> attempts{};
  /// The largest `ColumnReport::error_estimate`, at every accuracy. It is known where the status is
  /// `ok` or `ill_conditioned`.
  double error_estimate = detail::not_a_number;
  /// What was done. If it is `sampled`, each column has the figures of the worst combination.
  Check check = Check::every_column;
  /// The size of the sparse inverse that stood in for dense factors, or zero if none did.
  Index sparse_elements = 0;

  /// Whether the status is `Status::ok`, so that x can be trusted.
  bool ok() const { return status == Status::ok; }
};

/// The enumerator's name.
constexpr std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 7> names{
      "ok",       "ill_conditioned", "rank_deficient", "not_converged", "not_positive_definite",
      "singular", "non_finite"};
  return detail::name_in(names, status);
}

/// The enumerator's name.
constexpr std::string_view to_string(Method method) {
  constexpr std::array<std::string_view, 4> names{"lu", "cholesky", "qr", "custom"};
  return detail::name_in(names, method);
}

/// The enumerator's name.
constexpr std::string_view to_string(Ending ending) {
  constexpr std::array<std::string_view, 8> names{"converged",   "zero_pivot", "overflow",
                                                  "stagnated",   "too_slow",   "step_limit",
                                                  "unconfirmed", "cancelled"};
  return detail::name_in(names, ending);
}

}  // namespace hone
