// What only the CUDA back end has: device views, and a lent stream and handles. HONE_TEST_BACKEND
// names the stand-in or a GPU.

#include HONE_TEST_BACKEND

#include <hone/factor/cholesky_qr.hpp>

#include "device_matrix.hpp"

namespace {

using Backend = TestBackend::Type;
using hone::detail::Queue;

template <class A, class C>
void check_gemm(Backend& gpu, Precision precision) {
  const MatrixXd a = integers(37, 70, 9, 1);
  const MatrixXd b = integers(70, 21, 9, 2);
  const MatrixXd expected = 2 * exact_product(a, b).cast<double>().array() + 3;
  Eigen::MatrixX<C> by_columns = Eigen::MatrixX<C>::Ones(37, 21);
  RowMajor<C> by_rows = RowMajor<C>::Ones(37, 21);
  hone::gemm(precision, 2, RowMajor<A>(a.cast<A>()), b.cast<A>(), 3, by_columns, gpu);
  hone::gemm(precision, 2, a.cast<A>(), b.cast<A>(), 3, by_rows, gpu);
  CHECK((by_columns.template cast<double>() == expected &&
         by_rows.template cast<double>() == expected));
}

}  // namespace

/// to ← from, after long enough for a solve that does not wait to have started.
struct CopyLate {
  hone::MatrixView<const double> from;
  hone::MatrixView<double> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    double delay = 4 + from(i, j);
    for (int step = 0; i + j == 0 && step < 1000000; ++step) {
      delay = std::sqrt(delay) + 2;
    }
    to(i, j) = delay > 0 ? from(i, j) : 0;
  }
};

TEST_SUITE_BEGIN("cuda-backend");

TEST_CASE("gemm is exact on small integers, in every precision, type and layout") {
  Backend gpu;
  for (auto number = static_cast<int>(Precision::bf16); number <= static_cast<int>(Precision::fp64);
       ++number) {
    INFO(static_cast<Precision>(number));
    check_gemm<float, float>(gpu, static_cast<Precision>(number));
    check_gemm<double, double>(gpu, static_cast<Precision>(number));
  }
  CHECK_THROWS_WITH((check_gemm<float, float>(gpu, Precision::int16)),
                    "hone: the CUDA back end has no precision int16");
}

TEST_CASE("a deep, thin product is exact, whatever its depth") {
  Backend gpu;
  for (const Index depth : {4097, 8200, 32771}) {
    const MatrixXd a = integers(3, depth, 9, 1);
    const MatrixXd b = integers(depth, 5, 9, 2);
    for (const Precision precision : {Precision::fp16, Precision::tf32, Precision::fp16x3}) {
      MatrixXd c(3, 5);
      hone::gemm(precision, 1, a, b, 0, c, gpu);
      CHECK((c == exact_product(a, b).cast<double>()));
    }
  }
}

TEST_CASE("an overflow during LU is reported, though cuSOLVER may drop its NaN") {
  // Wilkinson's matrix overflows FP32 in row 128. Below that, ±∞ meet in each growing column.
  constexpr Index n = 200;
  for (const Index growing : {n - 1, Index{140}}) {
    MatrixXd a = MatrixXd::Identity(n, n);
    a.triangularView<Eigen::StrictlyLower>().setConstant(-1);
    a.col(growing).setOnes();
    a.block(growing, 130, n - growing, 1).setOnes();
    const hone::Report report =
        hone::solve(a, uniform(n, 1, 1), {.precision = Precision::fp32, .fallback = false},
                    Backend{})
            .report;
    CHECK((report.status == Status::not_converged &&
           report.attempts.back().ending == hone::Ending::overflow &&
           report.attempts.back().history.empty()));
  }
}

TEST_CASE("a copy takes lines that lie further apart than a pitch can") {
  const Queue queue;
  constexpr Index stride = Index{1} << 28;
  const std::unique_ptr<double[]> wide(new double[stride + 1]);
  wide[0] = 1;
  wide[stride] = 2;
  const DeviceMatrix<double> to(queue, MatrixXd::Zero(1, 2));
  queue.enqueue_copy<double>({wide.get(), 1, 2, stride}, to.view());
  CHECK((to.values() == Eigen::RowVector2d(1, 2)));
}

TEST_CASE("device views are solved in place, on the caller's stream") {
  const Queue queue;
  Backend gpu(queue.stream());
  const MatrixXd a = well_conditioned(150, 1);
  const MatrixXd b = uniform(150, 2, 2);
  const DeviceMatrix<double> device_a(queue, a);
  const DeviceMatrix<double> bx(queue, b);
  const hone::Options options{.precision = Precision::fp16, .fallback = false};
  const hone::Report report = hone::solve(device_a.view(), bx.view(), bx.view(), options, gpu);
  check_solution(a, b, {bx.values(), report});
  CHECK((device_a.values() == a));

  hone::Lu lu(device_a.view(), options, gpu);
  const auto [x, from_host] = lu.solve(b);
  check_solution(a, b, {x, from_host});
}

TEST_CASE("a default back end sees what a default stream has yet to write") {
  const MatrixXd a = well_conditioned(40, 1);
  const MatrixXd b = uniform(40, 1, 2);
  Backend gpu;
  for (cudaStream_t stream : {cudaStream_t{}, cudaStreamPerThread}) {
    Backend callers(stream);
    auto& queue = hone::detail::BackendAccess::lane(callers).queue();
    const DeviceMatrix<double> source(queue, a);
    const DeviceMatrix<double> late(queue, MatrixXd::Identity(40, 40));
    // Loading a kernel for the first time can wait for the device.
    REQUIRE(hone::solve(late.view(), b, {}, gpu).report.ok());
    queue.for_each(40, 40, CopyLate{source.view(), late.view()});
    const auto [x, report] = hone::solve(late.view(), b, {}, gpu);
    check_solution(a, b, {x, report});
  }
}

TEST_CASE("a factorization that is assigned to frees its memory in order") {
  const MatrixXd a = well_conditioned(40, 1);
  const MatrixXd b = uniform(40, 1, 2);
  hone::Lu<double, Backend> lu(well_conditioned(50, 3));
  lu = hone::Lu<double, Backend>(a);
  const auto [x, report] = lu.solve(b);
  check_solution(a, b, {x, report});
}

TEST_CASE("every tuning gives factors of the same quality") {
  using hone::detail::Tuning;
  const MatrixXd general = well_conditioned(330, 1);
  const MatrixXd definite = general.transpose().lazyProduct(general);
  const MatrixXd b = uniform(330, 1, 2);
  const hone::Options options{.precision = Precision::fp16x3, .fallback = false};
  for (const Tuning& tuning :
       {Tuning{.outer_block = 256, .inner_block = 128},
        Tuning{.outer_block = 128, .tournament = false},
        Tuning{.outer_block = 256, .inner_block = 256, .look_ahead = false}}) {
    Backend gpu;
    hone::detail::BackendAccess::lane(gpu).tuning() = tuning;
    for (const bool by_lu : {true, false}) {
      const auto [x, report] = by_lu ? hone::solve(general, b, options, gpu)
                                     : hone::solve_spd(definite, b, options, gpu);
      check_solution(by_lu ? general : definite, b, {x, report});
      CHECK(report.attempts[0].history[0] < 30 * u32);
    }
  }
}

TEST_CASE("with no solution, a host x that is b stays as it was") {
  MatrixXd b = uniform(3, 1, 1);
  CHECK(hone::solve(MatrixXd::Zero(3, 3), b, b, {}, Backend{}).status == Status::singular);
  CHECK((b == uniform(3, 1, 1)));
}

TEST_CASE("a lent handle's modes have no effect, and are left as they were") {
  const Queue queue;
  const auto blas = hone::detail::create<hone::detail::OwnedBlas>("cublasCreate", cublasCreate_v2);
  CHECK_THROWS_AS(Backend(queue.stream(), blas.get()), std::invalid_argument);
  REQUIRE(cublasSetStream(blas.get(), queue.stream()) == CUBLAS_STATUS_SUCCESS);
  const hone::detail::BlasModes modes{CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_POINTER_MODE_DEVICE};
  REQUIRE(modes.apply_to(blas.get()) == CUBLAS_STATUS_SUCCESS);

  const MatrixXd a = well_conditioned(150, 1);
  const MatrixXd b = uniform(150, 1, 2);
  const hone::Options options{.precision = Precision::fp32, .fallback = false};
  const auto [x, report] =
      hone::solve(a, b, options, Backend(queue.stream(), blas.get(), queue.solver()));
  check_solution(a, b, {x, report});
  // TF32 products would start a thousand times higher.
  CHECK(report.attempts[0].history[0] < 30 * u32);
  const auto found = hone::detail::BlasModes::of(blas.get());
  CHECK((found.math == modes.math && found.pointers == modes.pointers));
}

TEST_CASE("the rung above FP16 is the split format") {
  const MatrixXd a = geometric_spectrum(200, 1e6, 1);
  const MatrixXd b = uniform(200, 1, 2);
  const auto [x, report] =
      hone::solve(a, b, {.precision = Precision::fp16, .max_steps = 20}, Backend{});
  check_solution(a, b, {x, report});
  CHECK((report.precision == Precision::fp16x3 && report.attempts.size() == 2));
}

TEST_CASE("Cholesky QR on Tensor Cores factors AᵀA") {
  using hone::detail::unscaled;
  constexpr Index m = 331;
  constexpr Index n = 150;
  const Queue queue;
  Backend gpu(queue.stream());
  auto& lane = hone::detail::BackendAccess::lane(gpu);
  // FP16 holds these, and FP32 their sums, so only the Cholesky factorization rounds.
  const MatrixXd a = integers(m, n, 9, 1);
  const DeviceMatrix<double> device_a(queue, a);
  hone::detail::CholeskyQrFactors<float, hone::detail::LaneOf<Backend>> qr(lane, m, n);
  const hone::Options options;
  REQUIRE(
      !qr.factor(lane,
                 hone::detail::Ridged<hone::detail::ScaledView<double>>{unscaled(device_a.view())},
                 {options, Precision::fp16})
           .failure);

  const DeviceMatrix<double> device_r(queue, MatrixXd::Zero(n, n));
  lane.copy(unscaled(qr.r()), device_r.view());
  const MatrixXd r = device_r.values();
  const ExtendedMatrix gram = exact_product(a.transpose(), a);
  CHECK(r.isUpperTriangular(0));
  CHECK((exact_product(r.transpose(), r) - gram).cwiseAbs().maxCoeff() <=
        (n + 1) * u32 * gram.maxCoeff());
}

TEST_SUITE_END();
