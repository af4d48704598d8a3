// Solvers for block-cyclic matrices, and data-parallel training. Link hone::mpi.
#pragma once

#include "hone/core/report_text.hpp"
#include "hone/mpi/solve.hpp"

// Training needs this for its checkpoints. The solvers do not.
#if defined(HONE_COMPILED) || __has_include(<nlohmann/json.hpp>)
#include "hone/mpi/data_parallel.hpp"
#include "hone/nn.hpp"
#endif
