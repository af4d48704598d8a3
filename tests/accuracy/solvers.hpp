// hone and LAPACK on a system, in its own scalar.
#pragma once

#include <hone/core/options.hpp>
#include <optional>

#include "system.hpp"

struct Solved {
  MatrixXcd x;
  hone::Report report;
};

Solved solve_with_hone(const System& system, hone::Options options);

/// By gesv, posv or gels. Empty unless it reports success.
std::optional<MatrixXcd> solve_with_lapack(const System& system);

/// For a tall A = Q R: R, with leftovers below its diagonal.
Eigen::MatrixXd r_by_lapack(Eigen::MatrixXd a);

/// ‖A⁻¹‖∞
double inverse_norm_by_lapack(Eigen::MatrixXd a);
