// The number types, gemm and the solvers, on an NVIDIA GPU. Compile with nvcc, and link hone::cuda.
#pragma once

#include "hone/core/report_text.hpp"
#include "hone/cuda/backend.hpp"
#include "hone/cuda/launch.cuh"
#include "hone/formats.hpp"
#include "hone/solve/checked_gemm.hpp"
#include "hone/solve/factorization.hpp"
#include "hone/solve/gemm.hpp"
#include "hone/solve/regress.hpp"
#include "hone/solve/solve.hpp"

namespace hone {

/// The CUDA back end. Pass one as the last argument of `gemm` or a solver.
/// `detail::CudaBackend` documents its members.
class Cuda : public detail::CudaBackend<detail::KernelLauncher> {
 public:
  using CudaBackend::CudaBackend;
};

}  // namespace hone
