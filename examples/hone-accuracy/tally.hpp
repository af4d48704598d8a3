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
    /// In units of u, over the solves that are `ok`: with `full`, and with the default options.
    double worst_full_error = 0;
    std::vector<double> errors{};
    std::vector<double> lapack_errors{};
    /// LAPACK reported success for an x with no correct digit.
    Index lapack_wrong = 0;
  };

 private:
  Index systems_ = 0;
  Group total_;
  /// Families, methods, scalars and first rungs.
  std::array<std::map<std::string, Group>, 4> groups_;
  /// Solves that are `ok` at full accuracy, where the reference cannot confirm it.
  Index unconfirmed_ = 0;
  Index estimates_ = 0;
  Index close_estimates_ = 0;
  std::vector<std::string> faults_;
};
