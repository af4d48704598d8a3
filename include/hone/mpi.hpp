// Solvers for block-cyclic matrices, and data-parallel training. Link hone::mpi.
#pragma once

#include "hone/core/report_text.hpp"
#include "hone/mpi/data_parallel.hpp"
#include "hone/mpi/solve.hpp"
#include "hone/nn.hpp"
