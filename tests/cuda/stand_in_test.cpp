// That the stand-in catches planted faults, and what it shows of hone's use of a device.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <hone/core/report_text.hpp>
#include <hone/cuda/exact_math.hpp>
#include <hone/cuda/panels.hpp>

#include "../scalars/reference.hpp"
#include "device_matrix.hpp"
#include "stand_in/device.hpp"

namespace {

using hone::detail::Queue;
using stand_in::counters;
using stand_in::FreshSettings;
using stand_in::settings;

const hone::Options fp16{.precision = Precision::fp16, .fallback = false};

/// Positive definite, so that it serves every method.
MatrixXcd definite(Index n) {
  const MatrixXd a = uniform(n, n, 1).selfadjointView<Eigen::Lower>();
  return a + 2 * std::sqrt(n) * MatrixXd::Identity(n, n);
}

Outcome solve_small(Method method) {
  const MatrixXcd a = definite(70);
  return scalar_kinds().front().solve(method, a, a.col(0), fp16, {});
}

/// Of the factorization alone.
stand_in::Counters count_factorization(Method method, Index n) {
  const MatrixXcd a = definite(n);
  counters() = {};
  const auto factors = scalar_kinds().front().factor(method, a, fp16);
  return counters();
}

enum class Barrier { block, warp, first_warp_only };

/// Each thread writes a one, and adds that of a thread in the other warp.
struct ReadNeighbour {
  static constexpr int threads = 64;

  struct Shared {
    int values[threads];
  };

  Barrier barrier;
  int* sum;

  void operator()(const stand_in::Thread& thread, Shared& shared) const {
    shared.values[thread.index()] = 1;
    if (barrier == Barrier::warp) {
      stand_in::Thread::sync_warp();
    } else if (barrier == Barrier::block || thread.warp() == 0) {
      stand_in::Thread::sync_block();
    }
    *sum += shared.values[(thread.index() + threads / 2) % threads];
  }
};

}  // namespace

TEST_SUITE_BEGIN("stand-in");

TEST_CASE_FIXTURE(FreshSettings, "any one missing event is refused, or changes the result") {
  const MatrixXcd a = definite(200);
  for (const Method method : all_methods) {
    const auto factors = scalar_kinds().front().factor(method, a, fp16);
    const MatrixXcd expected = factors->solve(a.col(0), {}, {}).x;
    const auto notices = [&](long lost_wait, bool oldest_stream_first) {
      stand_in::wait_for_device();
      settings() = {.oldest_stream_first = oldest_stream_first, .waits_until_lost = lost_wait};
      try {
        factors->refactor(a);
        return factors->solve(a.col(0), {}, {}).x != expected;
      } catch (const hone::CudaError&) {
        return stand_in::complaint().ends_with("must be ordered by an event");
      }
    };
    long wait = 0;
    while (notices(wait, false) || notices(wait, true)) {
      ++wait;
    }
    INFO(method, ", wait ", wait);
    // The first loss that goes unnoticed is of a wait that never came.
    CHECK((wait > 0 && settings().waits_until_lost == 0));
    settings() = {};
  }
}

TEST_CASE("between two kernels, a missing event gives the wrong order") {
  const Queue first;
  const Queue second;
  for (const bool with_event : {true, false}) {
    std::string order;
    stand_in::launch(first.stream(), [&] { order += '1'; });
    if (with_event) {
      second.follow(first.stream());
    }
    stand_in::launch(second.stream(), [&] { order += '2'; });
    first.wait();
    second.wait();
    CHECK(order == (with_event ? "12" : "21"));
  }
}

TEST_CASE("in a kernel, a missing barrier shows, and so does one that some threads miss") {
  const auto sum_of = [](Barrier barrier, bool backwards) {
    int sum = 0;
    stand_in::run_grid(ReadNeighbour{barrier, &sum}, {1, ReadNeighbour::threads}, backwards);
    return sum;
  };
  for (const bool backwards : {false, true}) {
    CHECK(sum_of(Barrier::block, backwards) == ReadNeighbour::threads);
    CHECK(sum_of(Barrier::warp, backwards) < ReadNeighbour::threads);
    CHECK_FALSE(stand_in::take_fault());
    sum_of(Barrier::first_warp_only, backwards);
    CHECK(stand_in::take_fault());
  }
}

TEST_CASE("a host read of device memory is caught") {
  const Queue queue;
  const hone::detail::DeviceBuffer<int> buffer(queue.arena(), 1);
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGSEGV, SIG_DFL);
    const volatile int value = *buffer.data();
    _exit(value);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV));
}

TEST_CASE("a short workspace, and a leading dimension that runs off the end, are caught") {
  Queue queue;
  const DeviceMatrix<double> a(queue, MatrixXd::Identity(4, 4));
  const DeviceMatrix<Index> pivots(queue, Eigen::MatrixX<Index>::Zero(5, 1));
  const auto getrf = [&](Index lda, std::size_t missing) {
    hone::detail::with_solver_workspace(
        queue, "getrf",
        [&](auto... sizes) {
          return cusolverDnXgetrf_bufferSize(queue.solver(), queue.params(), 4, 4, CUDA_R_64F,
                                             a.data(), lda, CUDA_R_64F, sizes...);
        },
        [&](void* device, std::size_t bytes, auto... host) {
          return cusolverDnXgetrf(queue.solver(), queue.params(), 4, 4, CUDA_R_64F, a.data(), lda,
                                  pivots.data(), CUDA_R_64F, device, bytes - missing, host...,
                                  reinterpret_cast<int*>(pivots.data() + 4));
        });
  };
  CHECK_NOTHROW(getrf(4, 0));
  CHECK_THROWS_AS(getrf(4, 1), hone::CudaError);
  CHECK(stand_in::complaint() == "a workspace must be as large as the query said");
  CHECK_THROWS_AS(getrf(5, 0), hone::CudaError);
  CHECK(stand_in::complaint() == "an operand must lie inside one allocation");
}

TEST_CASE_FIXTURE(FreshSettings, "whichever call fails, it throws and nothing leaks") {
  // The first back end of a process makes a few more calls.
  REQUIRE(solve_small(Method::lu).report.ok());
  for (const Method method : all_methods) {
    counters() = {};
    REQUIRE(solve_small(method).report.ok());
    const long calls = counters().calls;
    long thrown = 0;
    for (long call = 0; call < calls; ++call) {
      settings().calls_until_failure = call;
      try {
        const Outcome outcome = solve_small(method);
        REQUIRE(outcome.report.ok());
      } catch (const hone::CudaError&) {
        ++thrown;
      }
      REQUIRE(stand_in::live_resources() == 0);
    }
    // The exceptions are the last waits of two queues and their arenas, which are in destructors.
    CHECK(thrown == calls - 4);
  }
}

TEST_CASE_FIXTURE(FreshSettings, "no device, too little memory and an old card are explained") {
  settings().devices = 0;
  CHECK_THROWS_WITH(solve_small(Method::lu),
                    "hone: looking for a GPU failed: no CUDA-capable device is detected");
  settings() = {.memory = 50000};
  CHECK_THROWS_WITH(solve_small(Method::lu),
                    doctest::Contains("bytes on the device failed: out of memory"));
  settings() = {.generation = 7};
  CHECK(solve_small(Method::lu).report.ok());
  CHECK_THROWS_WITH(scalar_kinds().front().solve(Method::lu, definite(2), definite(2),
                                                 {.precision = Precision::bf16}, {}),
                    "hone: precision bf16 needs compute capability 8, but this card has 7");
  CHECK(stand_in::live_resources() == 0);
}

TEST_CASE(
    "the flops are on aligned Tensor Core products, and the host waits no more for a larger n") {
  constexpr Index n = 1003;
  constexpr double cube = 1.0 * n * n * n;
  for (const Method method : all_methods) {
    const stand_in::Counters small = count_factorization(method, n / 4);
    const stand_in::Counters large = count_factorization(method, n);
    // Against the textbook count, so that wasted products cannot raise the share.
    const double needed =
        cube * (method == Method::lu ? 2.0 : (method == Method::qr ? 4.0 : 1.0)) / 3;
    const double share = 1 - large.other_flops / needed;
    MESSAGE(to_string(method), ": share ", share, ", host waits ", small.host_waits, " and ",
            large.host_waits);
    CHECK(share >= 0.85);
    CHECK(large.aligned_tensor_flops >= 0.85 * needed);
    CHECK(large.host_waits <= small.host_waits);
  }
}

TEST_CASE("no solve waits for the whole device, and a second one allocates nothing") {
  const MatrixXcd a = definite(150);
  for (const Method method : all_methods) {
    counters() = {};
    const auto factors = scalar_kinds().front().factor(method, a, fp16);
    REQUIRE(factors->solve(a.col(0), {}, {}).report.ok());
    CHECK(std::exchange(counters().allocations, 0) > 0);
    CHECK(factors->solve(a.col(1), {}, {}).report.ok());
    factors->refactor(2 * a);
    CHECK(factors->solve(a.col(2), {}, {}).report.ok());
    CHECK((counters().allocations == 0 && counters().device_waits == 0));
  }
}

TEST_CASE("only a few scalars cross in a refinement step") {
  constexpr Index n = 400;
  for (const Method method : all_methods) {
    const MatrixXcd a = definite(n);
    const auto factors = scalar_kinds().front().factor(method, a, fp16);
    counters() = {};
    const hone::Report report = factors->solve(a.col(0), {}, {}).report;
    const auto beyond_b_and_x =
        static_cast<Index>(counters().bytes_to_or_from_host / sizeof(double)) - 2 * n;
    CHECK((report.ok() && beyond_b_and_x < 100 * (report.steps + 1)));
  }
}

TEST_CASE("kernels that flush subnormal numbers are refused") {
  hone::detail::LaunchQueue<stand_in::Launcher> queue;
  CHECK_NOTHROW(hone::detail::require_exact_math(queue));
  const hone::detail::FloatScope flushing(hone::detail::Subnormals::flushed);
  CHECK_THROWS_WITH(hone::detail::require_exact_math(queue), doctest::Contains("--use_fast_math"));
}

TEST_CASE_FIXTURE(FreshSettings, "compute capability 10 and 11 run one product at a time") {
  const MatrixXcd a = definite(200);
  for (const int generation : {9, 10, 11, 12}) {
    // Only a wait between two of hone's streams uses this up.
    settings() = {.generation = generation, .waits_until_lost = 1000};
    CHECK(scalar_kinds().front().solve(Method::lu, a, a.col(0), fp16, {}).report.ok());
    CHECK((settings().waits_until_lost == 1000) == (generation == 10 || generation == 11));
  }
}

TEST_CASE_FIXTURE(FreshSettings, "the order in which a kernel's threads run changes no bit") {
  const MatrixXcd a = definite(150);
  for (const Method method : all_methods) {
    const auto solve = [&](const char* order) {
      return scalar_kinds().front().solve(method, a, a.col(0), fp16, {order}).x;
    };
    CHECK((solve("forwards") == solve("backwards")));
  }
}

TEST_SUITE_END();
