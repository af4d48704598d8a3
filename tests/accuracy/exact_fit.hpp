// Least squares in thousands of bits, for weights that defeat the usual reference.
#pragma once

#include "system.hpp"

/// The solution of a system of full rank, rounded to FP64.
MatrixXcd exact_fit(const System& system);
