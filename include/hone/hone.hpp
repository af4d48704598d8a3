// The number types, gemm and the solvers, on the CPU.
#pragma once

#include "hone/api/batch.hpp"
#include "hone/api/factorization.hpp"
#include "hone/api/gemm.hpp"
#include "hone/api/refine.hpp"
#include "hone/api/regress.hpp"
#include "hone/api/solve.hpp"
#include "hone/core/report_text.hpp"
#include "hone/cpu/cpu.hpp"
#include "hone/formats.hpp"
