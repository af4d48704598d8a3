// cuSOLVER's solvers, on column-major device matrices that they overwrite.
#pragma once

#include <chrono>
#include <hone/cuda/queue.hpp>
#include <string>

struct Timing {
  double seconds = 0;
  std::string remark{};
  bool ok = true;
};

/// With the stream empty before and after.
template <class Call>
double seconds_of(const hone::detail::Queue& queue, const Call& call) {
  queue.wait();
  const auto start = std::chrono::steady_clock::now();
  call();
  queue.wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Each leaves x at the top of b. The first call for a size also allocates the queue's workspace.
using Peer = Timing(hone::detail::Queue& queue, hone::MatrixView<double> a,
                    hone::MatrixView<double> b);
Peer run_getrf;
Peer run_potrf;
Peer run_geqrf;
/// AᵀA x = Aᵀb by Cholesky in FP64, which is the quickest way to a well-conditioned fit.
Peer run_normal_equations;

/// cuSOLVER's own refinement, by GMRES from factors in the lowest precision.
Timing run_irs(cusolverPrecType_t lowest, hone::detail::Queue& queue, hone::MatrixView<double> a,
               hone::MatrixView<double> b);

/// Prints how many elements of some cuBLAS products differ from the Tensor Core model's.
void compare_model_with_card(const hone::detail::Queue& queue);
