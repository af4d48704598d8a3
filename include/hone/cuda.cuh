// The number types, gemm and the solvers, on an NVIDIA GPU. Compile with nvcc, and link hone::cuda.
#pragma once

#include "hone/api/checked_gemm.hpp"
#include "hone/api/factorization.hpp"
#include "hone/api/gemm.hpp"
#include "hone/api/regress.hpp"
#include "hone/api/solve.hpp"
#include "hone/core/report_text.hpp"
#include "hone/cuda/backend.hpp"
#include "hone/cuda/launch.cuh"
#include "hone/formats.hpp"

namespace hone {

/// The CUDA back end. Pass one as the last argument of `gemm` or a solver.
/// `detail::CudaBackend` documents its members.
class Cuda : public detail::CudaBackend<detail::KernelLauncher> {
 public:
  using CudaBackend::CudaBackend;
};

}  // namespace hone
