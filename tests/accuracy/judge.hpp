// Holds each report against the truth.
#pragma once

#include <hone/core/options.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "system.hpp"

inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// A promise that a solve broke.
enum class Fault {
  /// It is `ok`, but breaks the inequality or lacks digits.
  false_ok,
  /// It is `ok`, with an error above 30e, ten times LAPACK's and the floor.
  inaccurate,
  low_bound,
  /// A well-posed system was refused.
  missed,
};

/// One solve by hone. Errors are the worst column's true ones.
struct Trial {
  hone::Precision first_rung;
  bool fallback;
  bool full;
  hone::Report report;
  double forward_error = unknown;
  /// Whether an `ok` answer's error is within ten times LAPACK's or the floor. Empty where LAPACK
  /// failed or was lucky, with an error below e / 10.
  std::optional<bool> is_near_lapack{};
  /// False if it is `ok` and no reference could solve the system.
  bool is_confirmed = true;
  /// Each with its reason.
  std::vector<std::pair<Fault, std::string>> faults{};
  /// The public call, unless it is the method's usual one.
  std::string call{};
};

/// A result that has no report, beside the error that it should be within.
struct Claim {
  std::string name;
  double error;
  double allowed;
};

struct Verdict {
  double condition;
  /// NaN if LAPACK reported a failure.
  double lapack_error = unknown;
  /// The first has the default options.
  std::vector<Trial> trials{};
  /// By the other public calls that suit the system, or one that is made from it.
  std::vector<Trial> other_trials{};
  std::vector<Claim> claims{};
};

/// Solves from `automatic`, and from `first_rung` with and without fallback, each at both
/// accuracies. hone is given `tolerance`, but is always held to the default one.
Verdict judge(const System& system, hone::Precision first_rung, double tolerance);
