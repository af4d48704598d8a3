// hone and LAPACK on a system, in its own scalar.
#pragma once

#include <hone/core/log_determinant.hpp>
#include <hone/core/options.hpp>
#include <optional>

#include "system.hpp"

struct Solved {
  MatrixXcd x;
  hone::Report report;
};

/// A batch and a plain solve report nothing but the status.
Solved solve_with_hone(const System& system, hone::Options options, Call call = Call::usual);

/// Fits the first column of B.
Solved regress_with_hone(const System& system, const Eigen::VectorXd& weights, double ridge,
                         Eigen::VectorXd& standard_errors_over_s);

hone::LogDeterminant<std::complex<double>> determinant_with_hone(const System& system,
                                                                 hone::Precision first_rung,
                                                                 double tolerance);

/// By gesv, posv or gels. Empty unless it reports success.
std::optional<MatrixXcd> solve_with_lapack(const System& system);

/// R⁻¹Qᵀ, for a tall A.
Eigen::MatrixXd pseudo_inverse_by_lapack(Eigen::MatrixXd a);
