#include "peers.hpp"

#include <hone/cuda/panels.hpp>
#include <hone/cuda/triangular.hpp>

using namespace hone::detail;
using hone::Index;
using hone::MatrixView;

namespace {

constexpr cudaDataType fp64 = CUDA_R_64F;

std::string remark_from(const Queue& queue, const DeviceBuffer<int>& info) {
  int value = 0;
  queue.enqueue_copy(MatrixView<const int>(info.data(), 1, 1), MatrixView<int>(&value, 1, 1));
  queue.wait();
  return value == 0 ? "" : concatenate("info ", value, ' ');
}

int narrow(Index size) {
  return static_cast<int>(size);
}

}  // namespace

Timing run_getrf(Queue& queue, MatrixView<double> a, MatrixView<double> b) {
  const Index n = a.rows();
  const Index lda = a.leading_dimension();
  const DeviceBuffer<Index> pivots(queue.arena(), n);
  const DeviceBuffer<int> info(queue.arena(), 2);
  const double seconds = seconds_of(queue, [&] {
    with_solver_workspace(
        queue, "getrf",
        [&](auto... sizes) {
          return cusolverDnXgetrf_bufferSize(queue.solver(), queue.params(), n, n, fp64, a.data(),
                                             lda, fp64, sizes...);
        },
        [&](auto... work) {
          return cusolverDnXgetrf(queue.solver(), queue.params(), n, n, fp64, a.data(), lda,
                                  pivots.data(), fp64, work..., info.data());
        });
    check(cusolverDnXgetrs(queue.solver(), queue.params(), CUBLAS_OP_N, n, 1, fp64, a.data(), lda,
                           pivots.data(), fp64, b.data(), n, info.data() + 1),
          "getrs");
  });
  return {seconds, remark_from(queue, info)};
}

Timing run_potrf(Queue& queue, MatrixView<double> a, MatrixView<double> b) {
  constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  const Index n = a.rows();
  const Index lda = a.leading_dimension();
  const DeviceBuffer<int> info(queue.arena(), 2);
  const double seconds = seconds_of(queue, [&] {
    with_solver_workspace(
        queue, "potrf",
        [&](auto... sizes) {
          return cusolverDnXpotrf_bufferSize(queue.solver(), queue.params(), lower, n, fp64,
                                             a.data(), lda, fp64, sizes...);
        },
        [&](auto... work) {
          return cusolverDnXpotrf(queue.solver(), queue.params(), lower, n, fp64, a.data(), lda,
                                  fp64, work..., info.data());
        });
    check(cusolverDnXpotrs(queue.solver(), queue.params(), lower, n, 1, fp64, a.data(), lda, fp64,
                           b.data(), n, info.data() + 1),
          "potrs");
  });
  return {seconds, remark_from(queue, info)};
}

Timing run_geqrf(Queue& queue, MatrixView<double> a, MatrixView<double> b) {
  const int m = narrow(a.rows());
  const int n = narrow(a.cols());
  const int lda = narrow(a.leading_dimension());
  const DeviceBuffer<double> tau(queue.arena(), n);
  const DeviceBuffer<int> info(queue.arena(), 2);
  int count = 0;
  check(cusolverDnDormqr_bufferSize(queue.solver(), CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 1, n,
                                    a.data(), lda, tau.data(), b.data(), m, &count),
        "ormqr");
  const DeviceBuffer<double> ormqr_work(queue.arena(), count);
  const double seconds = seconds_of(queue, [&] {
    with_solver_workspace(
        queue, "geqrf",
        [&](auto... sizes) {
          return cusolverDnXgeqrf_bufferSize(queue.solver(), queue.params(), m, n, fp64, a.data(),
                                             lda, fp64, tau.data(), fp64, sizes...);
        },
        [&](auto... work) {
          return cusolverDnXgeqrf(queue.solver(), queue.params(), m, n, fp64, a.data(), lda, fp64,
                                  tau.data(), fp64, work..., info.data());
        });
    check(cusolverDnDormqr(queue.solver(), CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 1, n, a.data(), lda,
                           tau.data(), b.data(), m, ormqr_work.data(), count, info.data() + 1),
          "ormqr");
    trsm(queue, upper, unscaled(a.row_range(0, n)), b.row_range(0, n));
  });
  return {seconds, remark_from(queue, info)};
}

Timing run_normal_equations(Queue& queue, MatrixView<double> a, MatrixView<double> b) {
  const int m = narrow(a.rows());
  const int n = narrow(a.cols());
  const int lda = narrow(a.leading_dimension());
  const MatrixView<double> normal = queue.panel.matrix<double>(n, n + 1);
  const double one = 1;
  const double zero = 0;
  const double forming = seconds_of(queue, [&] {
    queue.with_blas("syrk", [&](cublasHandle_t blas) {
      return cublasDsyrk(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, n, m, &one, a.data(), lda,
                         &zero, normal.data(), narrow(normal.leading_dimension()));
    });
    queue.with_blas("gemv", [&](cublasHandle_t blas) {
      return cublasDgemv(blas, CUBLAS_OP_T, m, n, &one, a.data(), lda, b.data(), 1, &zero,
                         normal.col(n).data(), 1);
    });
  });
  Timing timing = run_potrf(queue, normal.col_range(0, n), normal.col(n));
  queue.enqueue_copy<double>(normal.col(n), b.row_range(0, n));
  timing.seconds += forming;
  return timing;
}

Timing run_irs(cusolverPrecType_t lowest, Queue& queue, MatrixView<double> a,
               MatrixView<double> b) {
  const int n = narrow(a.rows());
  const auto params = create<Owned<cusolverDnIRSParams_t, cusolverDnIRSParamsDestroy>>(
      "IRS", cusolverDnIRSParamsCreate);
  const auto infos = create<Owned<cusolverDnIRSInfos_t, cusolverDnIRSInfosDestroy>>(
      "IRS", cusolverDnIRSInfosCreate);
  check(cusolverDnIRSParamsSetSolverPrecisions(params.get(), CUSOLVER_R_64F, lowest), "IRS");
  check(cusolverDnIRSParamsSetRefinementSolver(params.get(), CUSOLVER_IRS_REFINE_GMRES), "IRS");
  // As many as hone allows itself.
  constexpr int most_steps = 200;
  check(cusolverDnIRSParamsSetMaxIters(params.get(), most_steps), "IRS");
  std::size_t bytes = 0;
  check(cusolverDnIRSXgesv_bufferSize(queue.solver(), params.get(), n, 1, &bytes), "IRS");
  auto* work = queue.solver_workspace.get<std::byte>(static_cast<Index>(bytes));
  const DeviceBuffer<double> x(queue.arena(), n);
  const DeviceBuffer<int> info(queue.arena(), 1);
  int steps = 0;
  cusolverStatus_t status{};
  const double seconds = seconds_of(queue, [&] {
    status = cusolverDnIRSXgesv(queue.solver(), params.get(), infos.get(), n, 1, a.data(),
                                narrow(a.leading_dimension()), b.data(), n, x.data(), n, work,
                                bytes, &steps, info.data());
  });
  queue.enqueue_copy(MatrixView<const double>(x.data(), n, 1), b);
  return {seconds, concatenate(remark_from(queue, info), "status ", status, ", ", steps,
                               steps < 0 ? " (fell back to fp64)" : " steps")};
}
