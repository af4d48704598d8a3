#pragma once

#include <functional>

#include "hone/core/float_scope.hpp"
#include "hone/core/report.hpp"

namespace hone {

/// How far x is refined.
enum class Accuracy {
  backward,  ///< x is as accurate as its data allows, or has the backward error `tolerance`.
  full,      ///< x is also right to its last digit, and `Report::forward_error` bounds its error.
};

/// How each correction to x is found.
enum class Refinement {
  automatic,  ///< Classical steps while each gains several digits, GMRES otherwise.
  classical,  ///< x ← x + M⁻¹(b − Ax), where M is the product of the factors.
  gmres,      ///< Flexible GMRES, preconditioned by M.
};

/// The half of a symmetric or Hermitian matrix that is read.
enum class Triangle {
  lower,
  upper,
  /// The default, which reads the lower one. It throws if only the upper one has been filled.
  automatic,
};

/// What op(A) is: A, Aᵀ or Aᴴ.
enum class Operation { none, transpose, adjoint };

/// The part of a solve that is under way.
enum class Phase { factoring, refining };

/// What a solver tells `Options::progress` after each block column and each refinement step.
struct Progress {
  /// What it is doing.
  Phase phase = Phase::factoring;
  Precision precision = Precision::automatic;    ///< The current rung.
  double fraction = 0;                           ///< Of this phase, from 0 to 1.
  int steps = 0;                                 ///< Refinement steps taken on this rung.
  double backward_error = detail::not_a_number;  ///< The latest entry of `Attempt::history`.
};

/// How to solve. Name the fields you need: `{.precision = hone::Precision::fp16}`.
struct Options {
  /// The first rung of the ladder.
  Precision precision = Precision::automatic;
  /// Whether to factor again in a higher precision when a rung fails.
  bool fallback = true;
  /// Whether a small backward error is enough.
  Accuracy accuracy = Accuracy::backward;
  /// The normwise backward error at which a column is done. Zero asks for the componentwise test.
  double tolerance = 0;
  /// The most refinement steps on each rung. Zero gives the unrefined solution.
  int max_steps = 200;
  /// How the corrections are found.
  Refinement refinement = Refinement::automatic;
  /// The triangle that Cholesky and the symmetric solvers read. Naming one for another throws.
  Triangle triangle = Triangle::automatic;
  /// Solve op(A) x = b.
  Operation operation = Operation::none;
  /// Start from the contents of x. Only for calls that write into the caller's x.
  bool use_initial_guess = false;
  /// Least squares counts a column as dependent once pivoted QR of the scaled matrix leaves less
  /// than this share of it. Zero means 4 · max(√n, 10) · u, where n is the smaller dimension
  /// and u the scalar's unit roundoff. Setting it for a square solver throws.
  double rank_tolerance = 0;
  /// Called on the calling thread, in the default floating-point environment. Return false to
  /// cancel, which gives `Status::not_converged`. What it throws passes through.
  std::function<bool(const Progress&)> progress{};
  /// `Check::every_column` is slower for many right-hand sides, and promises more of each.
  Check check = Check::automatic;
  /// What `log_determinant` will be given, if that is not zero. `automatic` then starts from
  /// factors that should meet it, and so need not be made again.
  double determinant_tolerance = 0;
};

namespace detail {

template <class Enum>
void require_enumerator(std::string_view field, Enum value, Enum last) {
  if (value < Enum{} || value > last) {
    throw_misuse(field, " is ", static_cast<int>(value), ", which is none of its enumerators");
  }
}

/// Throws for a value that means nothing, and for an option that this method cannot honour.
inline void validate(const Options& options, Method method) {
  if (!(options.tolerance >= 0 && options.tolerance < 1)) {
    throw_misuse("tolerance is ", options.tolerance, ", but must be at least 0 and below 1");
  }
  if (!(options.rank_tolerance >= 0 && options.rank_tolerance < 1)) {
    throw_misuse("rank_tolerance is ", options.rank_tolerance,
                 ", but must be at least 0 and below 1");
  }
  if (!(options.determinant_tolerance >= 0)) {
    throw_misuse("determinant_tolerance is ", options.determinant_tolerance,
                 ", but must be at least 0");
  }
  if (options.max_steps < 0) {
    throw_misuse("max_steps is ", options.max_steps, ", but must be at least 0");
  }
  require_enumerator("accuracy", options.accuracy, Accuracy::full);
  require_enumerator("refinement", options.refinement, Refinement::gmres);
  require_enumerator("triangle", options.triangle, Triangle::automatic);
  require_enumerator("operation", options.operation, Operation::adjoint);
  require_enumerator("check", options.check, Check::automatic);
  if (options.triangle != Triangle::automatic && method != Method::cholesky) {
    throw_misuse(
        "triangle cannot be honoured: this call reads all of A. Only Cholesky and the symmetric "
        "solvers read one half");
  }
  if (options.rank_tolerance != 0 && method != Method::qr) {
    throw_misuse("rank_tolerance cannot be honoured: it belongs to least squares");
  }
}

/// Stands for the options that a call did not give.
inline constexpr auto kept_operation = static_cast<Operation>(-1);
inline const Options no_options{.operation = kept_operation};

/// The options for one solve with kept factors: those of the call, except where they are at their
/// defaults. It refers to the callback, and never allocates.
inline Options merge(const Options& kept, const Options& call) {
  const Options defaults;
  const auto pick = [&](auto field) {
    return call.*field == defaults.*field ? kept.*field : call.*field;
  };
  const auto is_upper = [](Triangle triangle) { return triangle == Triangle::upper; };
  if (pick(&Options::precision) != kept.precision ||
      is_upper(pick(&Options::triangle)) != is_upper(kept.triangle) ||
      pick(&Options::rank_tolerance) != kept.rank_tolerance) {
    throw_misuse(
        "precision, triangle and rank_tolerance belong to the factors: give them to the "
        "constructor");
  }
  if (call.operation == Operation::none && kept.operation != Operation::none) {
    throw_misuse(
        "the constructor was given an operation, so a solve with options must name it too. To "
        "solve with A as well, leave it out of the constructor");
  }
  Options merged{kept.precision,
                 pick(&Options::fallback),
                 pick(&Options::accuracy),
                 pick(&Options::tolerance),
                 pick(&Options::max_steps),
                 pick(&Options::refinement),
                 pick(&Options::triangle),
                 (call.operation == kept_operation ? kept : call).operation,
                 pick(&Options::use_initial_guess),
                 kept.rank_tolerance};
  merged.check = pick(&Options::check);
  merged.determinant_tolerance = pick(&Options::determinant_tolerance);
  if (call.progress || kept.progress) {
    merged.progress = std::cref(call.progress ? call.progress : kept.progress);
  }
  return merged;
}

/// Tells the caller how far the work is, and returns whether to go on.
inline bool notify(const Options& options, const Progress& progress) {
  return !options.progress || in_default_environment([&] { return options.progress(progress); });
}

}  // namespace detail
}  // namespace hone
