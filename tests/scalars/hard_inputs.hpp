// Inputs that a test in norms gets wrong. Each has a solution that is known exactly, and is tried
// through a function, so that MPI shares them.
#pragma once

#include <functional>

#include "reference.hpp"

struct SolverUnderTest {
  const ScalarKind& kind;
  std::function<Outcome(Method, const MatrixXcd& a, const MatrixXcd& b, const hone::Options&)>
      solve;
};

struct KnownSystem {
  MatrixXcd a;
  MatrixXcd b;
  MatrixXcd x;
};

/// The largest ‖x − expected‖∞ / ‖expected‖∞ of any column.
double relative_error(const MatrixXcd& x, const MatrixXcd& expected);

/// The error that is promised where LAPACK does as well: 10⁻¹³ for `double`.
double error_floor(const ScalarKind& kind);

/// A string under an even load, whose ends are held at 1 and 2 by springs of this stiffness.
KnownSystem held_string(Index n, double stiffness, double load);

/// Pᵀ, where P has small integers and its first row is `weight` · e₀. P x = b.
KnownSystem heavy_column(Index n, double weight);

void check_penalties(const SolverUnderTest& solver);
void check_heavy_column_transposed(const SolverUnderTest& solver);
void check_mixed_units(const SolverUnderTest& solver);
void check_heavy_rows(const SolverUnderTest& solver);
void check_constant_columns(const SolverUnderTest& solver);
void check_zero_solutions(const SolverUnderTest& solver);

// What `ok` promises, at the edges of the format and for several columns.
void check_exact_columns(const SolverUnderTest& solver);
void check_digits(const SolverUnderTest& solver);
void check_subnormal_solutions(const SolverUnderTest& solver);
void check_independent_columns(const SolverUnderTest& solver);
void check_barely_indefinite(const SolverUnderTest& solver);
void check_stiff_fits(const SolverUnderTest& solver);
void check_insensitive_systems(const SolverUnderTest& solver);
void check_extreme_units(const SolverUnderTest& solver);
