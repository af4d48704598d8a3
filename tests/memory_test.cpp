// hone takes its matrices and workspace from the aligned operator new, and its bookkeeping from
// the plain one. This file replaces both.

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <new>

#include "library.hpp"
#include "support.hpp"

namespace {

struct Ledger {
  std::mutex mutex;
  std::map<void*, std::size_t> sizes;
  std::size_t in_use = 0;
  std::size_t peak = 0;
  long allocations = 0;
  /// The allocation with this number fails.
  long failing = -1;
};

Ledger ledger;
std::atomic<long> small_allocations;

double peak_bytes_per_element(const MatrixXd& a, const hone::Options& options) {
  ledger.peak = ledger.in_use;
  CHECK(solve(a, uniform(a.rows(), 1, 2), options).report.ok());
  return static_cast<double>(ledger.peak - ledger.in_use) / static_cast<double>(a.size());
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++small_allocations;
  if (void* memory = std::malloc(size)) {
    return memory;
  }
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
  operator delete(memory);
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
  const std::lock_guard lock(ledger.mutex);
  void* memory = nullptr;
  if (ledger.allocations++ == ledger.failing ||
      posix_memalign(&memory, static_cast<std::size_t>(alignment), size) != 0) {
    throw std::bad_alloc();
  }
  ledger.sizes[memory] = size;
  ledger.in_use += size;
  ledger.peak = std::max(ledger.peak, ledger.in_use);
  return memory;
}

void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  const std::lock_guard lock(ledger.mutex);
  ledger.in_use -= ledger.sizes[memory];
  ledger.sizes.erase(memory);
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/, std::align_val_t alignment) noexcept {
  operator delete(memory, alignment);
}

TEST_SUITE_BEGIN("memory");

TEST_CASE("a solve needs its factors and little more") {
  const MatrixXd a = uniform(3000, 3000, 1);
  const double low = peak_bytes_per_element(a, {.precision = Precision::int16, .fallback = false});
  CHECK(low > sizeof(float));
  CHECK(low < 0.7 * sizeof(double));
  // With one step allowed, it climbs to FP64. The FP32 factors must be gone by then.
  CHECK(peak_bytes_per_element(a, {.precision = Precision::int16, .max_steps = 1}) <
        1.3 * sizeof(double));
}

TEST_CASE_TEMPLATE("after the first solve, nothing allocates", Factorization, hone::Lu<>,
                   hone::Cholesky<>, hone::Qr<>) {
  constexpr Index n = 200;
  constexpr Index solves = 1000;
  const MatrixXd a =
      MatrixXd(uniform(n, n, 1).selfadjointView<Eigen::Lower>()) + 20 * MatrixXd::Identity(n, n);
  const MatrixXd b = uniform(n, solves, 2);
  MatrixXd x(n, 1);
  const std::string captured(100, ' ');
  Factorization factors(
      a, {.precision = Precision::bf16,
          .fallback = false,
          .refinement = hone::Refinement::gmres,
          .progress = [captured](const hone::Progress&) { return !captured.empty(); }});
  REQUIRE(factors.solve_into(b.col(0), x, {.accuracy = hone::Accuracy::full}).ok());
  REQUIRE(factors.solve_into(b.col(0), x).ok());
  const long before = ledger.allocations + small_allocations;
  Index passed = 0;
  for (Index j = 0; j < solves; ++j) {
    passed += factors.solve_into(b.col(j), x).ok() ? 1 : 0;
  }
  factors.refactor(a);
  factors.update(a);
  passed += factors.solve_into(b.col(0), x, {.accuracy = hone::Accuracy::full}).ok() ? 1 : 0;
  const long after = ledger.allocations + small_allocations;
  CHECK(after == before);
  CHECK(passed == solves + 1);
}

TEST_CASE("a second solve with many right-hand sides allocates nothing") {
  for (const Index n : {100, 300}) {
    const MatrixXd a = uniform(n, n, 1) + n * MatrixXd::Identity(n, n);
    for (const Index cols : {10, 64, 200}) {
      const MatrixXd b = uniform(n, cols, 2);
      MatrixXd x(n, cols);
      hone::Cpu cpu(2);
      hone::Cholesky<> factors(a, {}, cpu);
      REQUIRE(factors.solve_into(b, x).ok());
      const long before = ledger.allocations + small_allocations;
      const bool ok = factors.solve_into(b, x).ok();
      const long after = ledger.allocations + small_allocations;
      INFO(n, " x ", cols);
      CHECK((ok && after == before));
    }
  }
}

TEST_CASE("any one failed allocation throws, leaks nothing, and leaves Lu usable") {
  const MatrixXd a = geometric_spectrum(200, 1e6, 1);
  const MatrixXd b = uniform(200, 1, 2);
  const std::size_t before = ledger.in_use;
  int failures = 0;
  for (bool failed = true; failed; ++failures) {
    std::optional<hone::Lu<>> lu;
    ledger.failing = ledger.allocations + failures;
    try {
      lu.emplace(
          a, hone::Options{
                 .precision = Precision::int16, .accuracy = hone::Accuracy::full, .max_steps = 30});
      failed = !lu->solve(b).report.ok();
      REQUIRE_FALSE(failed);
    } catch (const std::bad_alloc&) {
      CHECK((!lu || lu->solve(b).report.ok()));
    }
  }
  ledger.failing = -1;
  CHECK(failures > 20);
  CHECK(ledger.in_use == before);
}

TEST_SUITE_END();
