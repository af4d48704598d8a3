// What hone and the stand-in assume of cuBLAS and cuSOLVER. This file links with the stand-in or
// with the real libraries, so on a GPU it shows at once where the documentation was misread.

#include <hone/cuda/panels.hpp>
#include <hone/formats.hpp>

#include "../support.hpp"
#include "device_matrix.hpp"

namespace {

using Complex = std::complex<double>;
using Eigen::MatrixXcd;
using Eigen::MatrixXf;
using hone::detail::Queue;
using hone::detail::with_solver_workspace;

template <class T>
cublasStatus_t product(const Queue& queue, cudaDataType type, cublasComputeType_t compute,
                       const DeviceMatrix<T>& a, const DeviceMatrix<float>& c, Index lda) {
  const float one = 1;
  const float zero = 0;
  const Index n = a.view().cols();
  cublasStatus_t status{};
  queue.with_blas("gemm", [&](cublasHandle_t blas) {
    status = cublasGemmEx_64(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, a.view().rows(), &one, a.data(),
                             type, lda, a.data(), type, a.view().rows(), &zero, c.data(),
                             CUDA_R_32F, n, compute, CUBLAS_GEMM_DEFAULT);
    return CUBLAS_STATUS_SUCCESS;
  });
  return status;
}

template <class Format>
void check_fp32_sums(cudaDataType type, cublasComputeType_t compute) {
  const Queue queue;
  const DeviceMatrix<Format> a(queue, Eigen::MatrixX<Format>::Ones(2112, 8));
  const DeviceMatrix<float> c(queue, MatrixXf::Constant(8, 8, NAN));
  CHECK(product(queue, type, compute, a, c, 2112) == CUBLAS_STATUS_SUCCESS);
  CHECK((c.values().array() == 2112).all());
}

}  // namespace

TEST_SUITE_BEGIN("contract");

TEST_CASE("narrow products sum in FP32, and a zero beta leaves C unread") {
  check_fp32_sums<hone::fp16>(CUDA_R_16F, CUBLAS_COMPUTE_32F);
  check_fp32_sums<hone::bf16>(CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  check_fp32_sums<hone::tf32>(CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
}

TEST_CASE("a wrong leading dimension and an illegal combination of types are refused") {
  const Queue queue;
  const DeviceMatrix<float> a(queue, MatrixXf::Ones(16, 8));
  const DeviceMatrix<float> c(queue, MatrixXf::Ones(8, 8));
  CHECK(product(queue, CUDA_R_32F, CUBLAS_COMPUTE_32F, a, c, 16) == CUBLAS_STATUS_SUCCESS);
  CHECK(product(queue, CUDA_R_32F, CUBLAS_COMPUTE_32F, a, c, 15) != CUBLAS_STATUS_SUCCESS);
  CHECK(product(queue, CUDA_R_16F, CUBLAS_COMPUTE_64F, a, c, 16) != CUBLAS_STATUS_SUCCESS);
}

TEST_CASE("getrf counts pivots from one, and gives P A = L U past a zero pivot") {
  Queue queue;
  MatrixXd permuted{{0, 1}, {0, 2}, {0, 4}};
  const DeviceMatrix<double> a(queue, permuted);
  const DeviceMatrix<Index> pivots(queue, Eigen::MatrixX<Index>::Zero(2, 1));
  const DeviceMatrix<int> info(queue, Eigen::MatrixXi::Zero(1, 1));
  with_solver_workspace(
      queue, "getrf",
      [&](auto... sizes) {
        return cusolverDnXgetrf_bufferSize(queue.solver(), queue.params(), 3, 2, CUDA_R_64F,
                                           a.data(), 3, CUDA_R_64F, sizes...);
      },
      [&](auto... work) {
        return cusolverDnXgetrf(queue.solver(), queue.params(), 3, 2, CUDA_R_64F, a.data(), 3,
                                pivots.data(), CUDA_R_64F, work..., info.data());
      });
  for (Index k = 0; k < 2; ++k) {
    const Index row = pivots.values()(k) - 1;
    REQUIRE((row >= k && row < 3));
    permuted.row(k).swap(permuted.row(row));
  }
  const MatrixXd l = a.values().triangularView<Eigen::UnitLower>();
  const MatrixXd u = a.values().topRows(2).triangularView<Eigen::Upper>();
  CHECK((l.lazyProduct(u) == permuted && u(0, 0) == 0 && info.values()(0) == 1));
}

TEST_CASE("potrf leaves the other triangle unread, and reports a breakdown") {
  Queue queue;
  for (const double corner : {5.0, -5.0}) {
    const DeviceMatrix<double> a(queue, MatrixXd{{4, nan64}, {2, corner}});
    const DeviceMatrix<int> info(queue, Eigen::MatrixXi::Ones(1, 1));
    constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    with_solver_workspace(
        queue, "potrf",
        [&](auto... sizes) {
          return cusolverDnXpotrf_bufferSize(queue.solver(), queue.params(), lower, 2, CUDA_R_64F,
                                             a.data(), 2, CUDA_R_64F, sizes...);
        },
        [&](auto... work) {
          return cusolverDnXpotrf(queue.solver(), queue.params(), lower, 2, CUDA_R_64F, a.data(), 2,
                                  CUDA_R_64F, work..., info.data());
        });
    CHECK(info.values()(0) == (corner > 0 ? 0 : 2));
    CHECK((corner < 0 || a.values().row(1) == Eigen::RowVector2d(1, 2)));
  }
}

TEST_CASE("geqrf and larft give A = (I − V T Vᴴ) R") {
  constexpr cudaDataType type = CUDA_C_64F;
  Queue queue;
  const MatrixXcd original = uniform(5, 3, 1) + Complex(0, 1) * uniform(5, 3, 2);
  const DeviceMatrix<Complex> a(queue, original);
  const DeviceMatrix<Complex> tau(queue, MatrixXcd::Zero(3, 1));
  const DeviceMatrix<Complex> t(queue, MatrixXcd::Constant(3, 3, nan64));
  const DeviceMatrix<int> info(queue, Eigen::MatrixXi::Ones(1, 1));
  with_solver_workspace(
      queue, "geqrf",
      [&](auto... sizes) {
        return cusolverDnXgeqrf_bufferSize(queue.solver(), queue.params(), 5, 3, type, a.data(), 5,
                                           type, tau.data(), type, sizes...);
      },
      [&](auto... work) {
        return cusolverDnXgeqrf(queue.solver(), queue.params(), 5, 3, type, a.data(), 5, type,
                                tau.data(), type, work..., info.data());
      });
  const MatrixXcd r = a.values().triangularView<Eigen::Upper>();
  const MatrixXcd v = a.values().triangularView<Eigen::UnitLower>();
  const DeviceMatrix<Complex> explicit_v(queue, v);
  const auto larft = [&](auto routine, auto... rest) {
    return routine(queue.solver(), queue.params(), CUBLAS_DIRECT_FORWARD, CUBLAS_STOREV_COLUMNWISE,
                   5, 3, type, explicit_v.data(), 5, type, tau.data(), type, t.data(), 3, type,
                   rest...);
  };
  with_solver_workspace(
      queue, "larft", [&](auto... sizes) { return larft(cusolverDnXlarft_bufferSize, sizes...); },
      [&](auto... work) { return larft(cusolverDnXlarft, work...); });
  const MatrixXcd upper_t = t.values().triangularView<Eigen::Upper>();
  CHECK((r - v.lazyProduct(upper_t.lazyProduct(v.adjoint().lazyProduct(r))) - original).norm() <
        100 * u64);
}

TEST_SUITE_END();
