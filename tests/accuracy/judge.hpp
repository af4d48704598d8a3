// Holds each report against the truth.
#pragma once

#include <hone/core/options.hpp>
#include <limits>
#include <string>
#include <vector>

#include "system.hpp"

inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// A promise that a solve broke.
enum class Fault { false_ok, low_bound, missed };

/// One solve by hone. Errors are the worst column's true ones.
struct Trial {
  hone::Precision first_rung;
  bool fallback;
  bool full;
  hone::Report report;
  double backward_error = unknown;
  double forward_error = unknown;
  /// The error over LAPACK's, for an `ok` answer whose error is above the floor. Otherwise zero.
  double lapack_ratio = 0;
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
  double sensitivity;
  /// NaN if LAPACK reported a failure.
  double lapack_error = unknown;
  /// The reference is too rough to check an error of a few u.
  bool rough = false;
  /// The first has the default options.
  std::vector<Trial> trials{};
  /// By the other public calls that suit the system, or one that is made from it.
  std::vector<Trial> other_trials{};
  std::vector<Claim> claims{};
};

/// Solves from `automatic`, and from `first_rung` with and without fallback, each at both
/// accuracies. hone is given `tolerance`, but is always held to the default one.
Verdict judge(const System& system, hone::Precision first_rung, double tolerance);
