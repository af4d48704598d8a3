#include <concepts>
#include <hone/cuda.cuh>
#include <hone/hone.hpp>

#include "require.hpp"

static_assert(std::constructible_from<hone::Cuda, cudaStream_t>);
static_assert(
    std::constructible_from<hone::Cuda, cudaStream_t, cublasHandle_t, cusolverDnHandle_t>);
static_assert(std::constructible_from<hone::Lu<double, hone::Cuda>, hone::MatrixView<const double>,
                                      hone::Options, hone::Cuda&>);

int main() {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Ones(2, 2);
  Eigen::MatrixXf c(2, 2);
  try {
    hone::Cuda gpu;
    hone::gemm<hone::fp16>(1, a, a, 0, c, gpu);
    require(c == 2 * a && cudaStreamSynchronize(gpu.stream()) == cudaSuccess);
  } catch (const hone::CudaError&) {
    require(!hone::Cuda::available());
  }
}
