// hone and LAPACK on a system, in its own scalar.
#pragma once

#include <hone/core/options.hpp>
#include <optional>

#include "system.hpp"

struct Solved {
  MatrixXcd x;
  hone::Report report;
};

Solved solve_with_hone(const System& system, const hone::Options& options);

/// By gesv, posv or gels. Empty unless it reports success.
std::optional<MatrixXcd> solve_with_lapack(const System& system);
