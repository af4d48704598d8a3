// The suite's results, as a table and as JSON.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "judge.hpp"

class Tally {
 public:
  void add(const System& system, const Verdict& verdict);

  /// No promise was broken.
  bool passed() const;

  std::string table() const;
  std::string json() const;

  /// The solves that share a family, a method, a scalar or a first rung.
  struct Group {
    Index solves = 0;
    Index ok = 0;
    std::array<Index, 3> faults{};
    /// `ok` answers that have more than 10 times LAPACK's error.
    Index behind = 0;
    /// Default solves whose x came from 16-bit factors.
    Index narrow = 0;
    /// In units of u, over the solves that are `ok`: with `full`, and with the default options.
    double worst_full_error = 0;
    std::vector<double> errors{};
    std::vector<double> lapack_errors{};
    /// LAPACK reported success for an x with no correct digit.
    Index lapack_wrong = 0;
  };

 private:
  struct Share {
    Index held = 0;
    Index cases = 0;

    void count(bool holds) {
      held += holds ? 1 : 0;
      ++cases;
    }

    /// Allows for two standard deviations of chance, since a few cases say little.
    bool reaches(double share) const;
    std::string text() const;
  };

  void judge_estimates(const Verdict& verdict, const Trial& trial, const ScalarKind& scalar);

  void add_other_calls(const System& system, const Verdict& verdict);

  Index systems_ = 0;
  Group total_;
  /// Families, methods, scalars and first rungs. Last, and in no total, are the other calls.
  std::array<std::map<std::string, Group>, 5> groups_;
  /// Solves that are `ok` at full accuracy, where the reference cannot confirm it.
  Index unconfirmed_ = 0;
  /// Of the `ok` answers without `full`: those that keep the promise.
  Share as_accurate_;
  Share close_conditions_;
  /// Of the same answers: those whose error estimate is not far too low, and not far too high.
  Share safe_estimates_;
  Share sharp_estimates_;
  /// For each other call, its `ok` answers that keep the promise. For each kind of claim, those
  /// that hold.
  std::map<std::string, Share> others_;
  std::vector<std::string> far_behind_;
  std::vector<std::string> faults_;
};
