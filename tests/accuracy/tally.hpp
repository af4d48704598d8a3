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

  /// The solves that share a family, a method, a scalar, a first rung or a size.
  struct Group {
    Index solves = 0;
    Index ok = 0;
    std::array<Index, 4> faults{};
    /// `ok` answers that have more than 10 times LAPACK's error.
    Index behind = 0;
    /// Default solves whose x came from 16-bit factors.
    Index narrow = 0;
    Index climbed = 0;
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
  /// Families, methods, scalars, first rungs, columns and orders. Last, and in no total, are the
  /// other calls.
  std::array<std::map<std::string, Group>, 7> groups_;
  Index unconfirmed_ = 0;
  /// What need only hold nearly always.
  std::map<std::string, Share> shares_;
  std::vector<std::string> faults_;
};
