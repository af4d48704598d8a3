// hone inside someone else's program: its floating-point environment, and its threads.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <cstring>
#include <thread>

#include "library.hpp"
#include "support.hpp"

namespace {

using hone::Accuracy;

/// What a thread's environment does, as far as arithmetic shows it.
struct Behaviour {
  int rounding = std::fegetround();
  int traps = fegetexcept();
  bool flushes = [] {
    const volatile double smallest_normal = std::numeric_limits<double>::min();
    const volatile double half = smallest_normal / 2;
    return half == 0;
  }();

  bool operator==(const Behaviour&) const = default;
};

void trap() {
  feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
}

constexpr std::array<void (*)(), 4> disturbances{trap, hone::detail::flush_subnormals_from_now,
                                                 [] { std::fesetround(FE_UPWARD); },
                                                 [] { std::fesetround(FE_TOWARDZERO); }};

/// Calls `action` on each thread of a team of two.
template <class Action>
void on_both_threads(const Action& action) {
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#endif
  action();
}

/// Systems that overflow, break down and meet subnormals on the way, with threads at work.
class Workload {
 public:
  std::vector<MatrixXd> run() const {
    std::vector<MatrixXd> results;
    hone::Cpu cpu(2);
    for (const MatrixXd* a : {&definite_, &tiny_, &zero_, &hilbert_}) {
      const auto b = a->leftCols(1);
      for (const Precision precision : {Precision::int16, Precision::fp16}) {
        const hone::Options options{
            .precision = precision, .accuracy = Accuracy::full, .max_steps = 12};
        results.emplace_back(hone::solve(*a, b, options, cpu).x);
        results.emplace_back(hone::Cholesky(*a, options, cpu).solve(b).x);
        results.emplace_back(hone::least_squares(a->leftCols(a->cols() / 2), b, options, cpu).x);
      }
    }
    return results;
  }

 private:
  static constexpr Index n = 200;

  MatrixXd definite_ =
      MatrixXd(uniform(n, n, 1).selfadjointView<Eigen::Lower>()) + 20 * MatrixXd::Identity(n, n);
  MatrixXd tiny_ = 1e-310 * definite_.topLeftCorner(n / 4, n / 4);
  MatrixXd zero_ = MatrixXd::Zero(4, 4);
  MatrixXd hilbert_ = hilbert(20);
};

bool same_bits(const std::vector<MatrixXd>& first, const std::vector<MatrixXd>& second) {
  return std::ranges::equal(first, second, [](const MatrixXd& a, const MatrixXd& b) {
    return std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
  });
}

}  // namespace

TEST_SUITE_BEGIN("environment");

TEST_CASE("traps, flushing and rounding modes change no bit, and are left as they were") {
  const Workload workload;
  const std::vector<MatrixXd> expected = workload.run();
  for (const auto disturb : disturbances) {
    on_both_threads(disturb);
    const Behaviour before;
    std::feclearexcept(FE_ALL_EXCEPT);
    const std::vector<MatrixXd> results = workload.run();
    const int raised = std::fetestexcept(FE_ALL_EXCEPT);
    std::atomic<bool> kept = true;
    on_both_threads([&] {
      if (Behaviour() != before) {
        kept = false;
      }
      std::fesetenv(FE_DFL_ENV);
    });
    CHECK(kept);
    CHECK(raised == 0);
    CHECK(same_bits(results, expected));
  }
}

TEST_CASE("threads that a solve starts have the caller's environment") {
  const MatrixXd a = well_conditioned(200, 1);
  std::atomic<bool> inherited = true;
  // A new thread has no team yet.
  std::thread([&] {
    inherited = hone::solve(a, a.leftCols(1), {}, hone::Cpu(2)).report.ok();
    on_both_threads([&] {
      if (Behaviour().flushes) {
        inherited = false;
      }
    });
  }).join();
  CHECK(inherited);
}

TEST_CASE("a callback can neither see nor disturb the solver's environment, even if it throws") {
  const MatrixXd a = well_conditioned(150, 1);
  const MatrixXd b = uniform(150, 1, 2);
  const Behaviour usual;
  hone::Options options{.precision = Precision::int16};
  const MatrixXd expected = hone::solve(a, b, options).x;
  options.progress = [&](const hone::Progress&) {
    CHECK(Behaviour() == usual);
    return std::fesetround(FE_UPWARD) == 0;
  };
  CHECK((hone::solve(a, b, options).x == expected));

  options.progress = [](const hone::Progress&) -> bool { throw std::runtime_error("stop"); };
  MatrixXd x = b;
  std::fesetround(FE_DOWNWARD);
  const Behaviour before;
  CHECK_THROWS_AS(hone::solve(a, x, x, options).ok(), std::runtime_error);
  CHECK(Behaviour() == before);
  std::fesetround(FE_TONEAREST);
  CHECK((x == b));
}

TEST_CASE("subnormal numbers are flushed while factoring, but not in A") {
  // The last pivot is 10⁻⁴⁰, which only FP32 has to flush.
  const MatrixXd chain{{1, 1e-20, 0, 0}, {0, 1, 0, 1e-20}, {0, 0, 1, 1}, {1, 0, 0, 0}};
  const hone::Report report =
      solve(chain, MatrixXd::Ones(4, 1), {.precision = Precision::fp32}).report;
  CHECK(report.attempts[0].ending == Ending::zero_pivot);
  CHECK(report.attempts.back().ending != Ending::zero_pivot);

  const MatrixXd tiny = 0x1p-1060 * MatrixXd{{2, 1}, {1, 3}};
  const Solved solved = solve(tiny, tiny.rowwise().sum(), {.accuracy = Accuracy::full});
  CHECK((solved.report.ok() && solved.x == MatrixXd::Ones(2, 1)));
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("threads");

TEST_CASE("solves from many threads, and inside a parallel region, give the bits of a lone one") {
  const Workload workload;
  const std::vector<MatrixXd> expected = workload.run();
  std::atomic<int> different = 0;
  const auto compare = [&] { different += same_bits(workload.run(), expected) ? 0 : 1; };
  {
    const std::jthread first(compare);
    const std::jthread second(compare);
  }
  CHECK(different == 0);

  const MatrixXd a = well_conditioned(200, 1);
  const MatrixXd serial =
      hone::solve(a, a.leftCols(2), {.precision = Precision::int16}, hone::Cpu(1)).x;
  on_both_threads([&] {
    hone::Cpu cpu(4);
    const bool same =
        hone::solve(a, a.leftCols(2), {.precision = Precision::int16}, cpu).x == serial;
    different += same && cpu.threads() == 1 ? 0 : 1;
  });
  CHECK(different == 0);
}

TEST_CASE("threads take turns at a factorization and its plain factors") {
  const MatrixXd a = well_conditioned(100, 1);
  const MatrixXd b = uniform(100, 20, 2);
  hone::Cpu cpu(1);
  hone::Lu lu(a, {.precision = Precision::fp64}, cpu);
  const auto factors = lu.factors();
  const MatrixXd plain = factors.solve(b);
  const MatrixXd refined = lu.solve(b).x;
  std::atomic<int> different = 0;
  const auto compare = [&] {
    for (int round = 0; round < 50; ++round) {
      different += factors.solve(b) == plain && lu.solve(b).x == refined ? 0 : 1;
    }
  };
  std::thread other(compare);
  compare();
  other.join();
  CHECK(different == 0);
  const hone::Options meddling{
      .progress = [&](const hone::Progress&) { return factors.solve(b) == plain; }};
  CHECK_THROWS_AS(lu.solve(b, meddling).report.ok(), std::invalid_argument);
}

TEST_CASE("a child of fork solves after its parent has used threads") {
  constexpr unsigned patience_seconds = 120;
  const MatrixXd a = well_conditioned(300, 1);
  const auto solves = [&] { return hone::solve(a, a.col(0), {}, hone::Cpu(2)).report.ok(); };
  REQUIRE(solves());
  const pid_t child = fork();
  if (child == 0) {
    alarm(patience_seconds);
    _exit(solves() ? 0 : 1);
  }
  int status = -1;
  CHECK((waitpid(child, &status, 0) == child && status == 0));
}

TEST_CASE("more threads than cores repeat their bits") {
  const MatrixXd a = well_conditioned(500, 1);
  const MatrixXd b = uniform(500, 20, 2);
  const hone::Options options{.precision = Precision::int16, .fallback = false};
  for (const int threads : {5, 16, 67}) {
    const Solved first = solve(a, b, options, {.threads = threads});
    check_solution(a, b, first);
    CHECK((solve(a, b, options, {.threads = threads}).x == first.x));
  }
}

TEST_CASE("Cholesky and QR with more threads than a panel has rows or columns") {
  const MatrixXd tall = integers(900, 300, 8, 1);
  const MatrixXd definite = tall.transpose().lazyProduct(tall);
  const MatrixXd x = integers(300, 3, 8, 2);
  const hone::Options options{
      .precision = Precision::int16, .fallback = false, .accuracy = Accuracy::full};
  for (const int threads : {16, 67}) {
    hone::Cpu cpu(threads);
    for (const auto& solved :
         {hone::solve_spd(definite, MatrixXd(definite.lazyProduct(x)), options, cpu),
          hone::least_squares(tall, MatrixXd(tall.lazyProduct(x)), options, cpu)}) {
      CHECK((solved.report.ok() && solved.report.precision == Precision::int16));
      CHECK((solved.x - x).cwiseAbs().maxCoeff() <= 10 * u64 * x.cwiseAbs().maxCoeff());
    }
  }
}

TEST_SUITE_END();
