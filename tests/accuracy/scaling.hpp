// The scaling that the manual describes, which defines the condition number that hone reports.
#pragma once

#include <utility>

#include "system.hpp"

/// Powers of two for the rows and for the columns.
std::pair<Eigen::VectorX<long double>, Eigen::VectorX<long double>> scales_of(const System& system);
