// The number types, gemm and the solvers, on the CPU.
#pragma once

#include "hone/core/report_text.hpp"
#include "hone/cpu/cpu.hpp"
#include "hone/formats.hpp"
#include "hone/solve/batch.hpp"
#include "hone/solve/factorization.hpp"
#include "hone/solve/gemm.hpp"
#include "hone/solve/refine.hpp"
#include "hone/solve/regress.hpp"
#include "hone/solve/solve.hpp"
