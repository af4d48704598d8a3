// The pure decisions, as tables: when a rung is given up, which is next, and what the status is.

#include <doctest/doctest.h>

#include <hone/formats/float.hpp>
#include <hone/formats/traits.hpp>
#include <hone/plan/rung.hpp>
#include <hone/refine/monitor.hpp>
#include <hone/refine/verdict.hpp>
#include <limits>

namespace {

using hone::detail::Failure;
using hone::detail::Findings;
using hone::detail::Obstacle;
using hone::detail::Rung;

template <class Format>
void check_row(hone::Precision precision) {
  using Limits = std::numeric_limits<Format>;
  const hone::detail::PrecisionTraits row = hone::detail::traits_of(precision);
  INFO(std::string(row.name));
  CHECK(row.slice == precision);
  CHECK(row.roundoff == static_cast<double>(Limits::epsilon()) / 2);
  CHECK(row.fraction_bits == Limits::digits - 1);
  CHECK(row.max_exponent == Limits::max_exponent - 1);
}

/// The step at which a rung is given up, if the error stands still for `plateau` steps from step
/// `first` on, and otherwise falls tenfold in each. Zero if it converges.
int step_of_giving_up(int first, int plateau, double affordable_steps) {
  const hone::Options options;
  hone::Attempt attempt;
  hone::detail::ConvergenceMonitor monitor;
  monitor.start(options, attempt, affordable_steps);
  double distance = 1e12;
  for (int step = 0; distance > 1; ++step) {
    monitor.record({.distance = distance, .gain = std::log(1e12 / distance)});
    if (monitor.reason_to_stop()) {
      return step;
    }
    monitor.begin_step();
    distance /= step >= first && step < first + plateau ? 1 : 10;
  }
  return 0;
}

}  // namespace

TEST_SUITE_BEGIN("next-rung");

TEST_CASE("a short plateau is waited out where factoring again is dear") {
  constexpr double dear = 45;
  constexpr double cheap = 10;
  CHECK(step_of_giving_up(0, 5, dear) == 0);
  CHECK(step_of_giving_up(10, 5, dear) == 0);
  CHECK(step_of_giving_up(0, 100, dear) == 8);
  CHECK(step_of_giving_up(0, 5, cheap) == 3);
}

TEST_CASE("what follows each kind of failure") {
  using enum hone::Precision;
  using enum hone::detail::FactorKind;
  struct Rungs {
    hone::Precision middle;
    hone::Precision working;
    bool fallback = true;
  };
  constexpr Rungs cpu{fp32, fp64};
  constexpr Rungs gpu{fp16x3, fp64};
  constexpr Rungs single{fp32, fp32};
  constexpr Rungs strict{fp32, fp64, false};
  constexpr Rung qr{fp64, {}, householder_qr};
  struct Row {
    const char* name;
    Rungs rungs;
    Failure failed;
    std::optional<Rung> next;
  };
  const std::initializer_list<Row> table{
      {"16 bits", cpu, {{int16}}, Rung{fp32}},
      {"slices coarser than the middle", cpu, {{fp16x3}}, Rung{fp32}},
      {"the middle", cpu, {{fp32}}, Rung{fp64}},
      {"the top", cpu, {{fp64}}, {}},
      {"another middle", gpu, {{bf16x3, {}, cholesky}}, Rung{fp16x3, {}, cholesky}},
      {"finer than the middle", gpu, {{fp32, {}, cholesky}}, Rung{fp64, {}, cholesky}},
      {"16 bits, for float", single, {{bf16}}, Rung{fp32}},
      {"the top, for float", single, {{fp32}}, {}},
      {"a head is kept", cpu, {{int16, {64, 320}}}, Rung{fp32, {64, 64}}},
      {"but not at the top", cpu, {{fp32, {64, 64}}}, Rung{fp64}},
      {"stale factors", cpu, {{int16}, true}, Rung{int16}},
      {"a sparse inverse",
       strict,
       {hone::detail::sparse_rung, false, Obstacle::none, {int16}},
       Rung{int16}},
      {"a stale one", cpu, {hone::detail::sparse_rung, true}, hone::detail::sparse_rung},
      {"growth", cpu, {{fp64}, false, Obstacle::pivot_growth}, qr},
      {"growth, for float", single, {{fp32}, false, Obstacle::pivot_growth}, qr},
      {"poor scales", cpu, {{fp64}, false, Obstacle::scaling}, Rung{fp64, {}, rescaled_lu}},
      {"rough normal equations", cpu, {{int16, {}, cholesky_qr}}, Rung{fp32, {}, householder_qr}},
      {"normal equations at the top", cpu, {{fp64, {}, cholesky_qr}}, qr},
      {"the same, for float", single, {{fp64, {}, cholesky_qr}}, Rung{fp32, {}, householder_qr}},
      {"heavy rows", cpu, {qr, false, Obstacle::heavy_rows}, Rung{fp64, {}, sorted_qr}},
      {"low rank", cpu, {qr, false, Obstacle::rank}, Rung{fp64, {}, pivoted_qr}},
      {"the rank is decided", cpu, {{fp64, {}, pivoted_qr}}, {}},
      {"no fallback", strict, {{int16}}, {}},
      {"no fallback, stale", strict, {{int16}, true}, {}},
      {"no fallback, low rank", strict, {qr, false, Obstacle::rank}, Rung{fp64, {}, pivoted_qr}},
  };
  for (const Row& row : table) {
    const auto next =
        next_rung(row.failed, row.rungs.middle, row.rungs.working, row.rungs.fallback);
    CHECK_MESSAGE((next == row.next), std::string(row.name));
  }
}

TEST_CASE("the status that follows from each finding") {
  using enum hone::Ending;
  using enum hone::Method;
  using enum hone::Status;
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  const std::initializer_list<std::pair<Findings, hone::Status>> table{
      {{}, ok},
      {{.stable_factors = false}, ok},
      {{.error_estimate = 0.0099}, ok},
      // It was another column that stalled.
      {{.ending = stagnated}, ok},
      {{.error_estimate = 0.01}, ill_conditioned},
      {{.error_estimate = unknown}, ill_conditioned},
      {{.ending = unconfirmed, .nonsingular = false}, ill_conditioned},
      {{.ending = unconfirmed, .nonsingular = false, .passed = false}, ill_conditioned},
      {{.stable_factors = false, .error_estimate = 0.01}, not_converged},
      {{.stable_factors = false, .nonsingular = false}, not_converged},
      {{.ending = step_limit, .nonsingular = false}, not_converged},
      {{.ending = stagnated, .passed = false}, not_converged},
      {{.accurate = false}, not_converged},
      {{.ending = cancelled}, not_converged},
      {{.method = qr, .full_rank = false, .nonsingular = false}, rank_deficient},
      {{.ending = zero_pivot, .nonsingular = false}, singular},
      {{.method = cholesky, .ending = zero_pivot, .nonsingular = false}, not_positive_definite},
      {{.ending = zero_pivot, .stable_factors = false, .nonsingular = false}, not_converged},
      {{.finite = false}, non_finite},
      {{.ending = zero_pivot, .finite = false}, non_finite},
  };
  int row = 0;
  for (const auto& [findings, status] : table) {
    CHECK_MESSAGE(to_string(status_of(findings)) == to_string(status), "row ", row);
    ++row;
  }
}

TEST_CASE("the table of precisions agrees with the number types") {
  check_row<hone::bf16>(hone::Precision::bf16);
  check_row<hone::fp16>(hone::Precision::fp16);
  check_row<hone::tf32>(hone::Precision::tf32);
  check_row<hone::fp21>(hone::Precision::fp21);
  check_row<float>(hone::Precision::fp32);
  check_row<double>(hone::Precision::fp64);
}

TEST_SUITE_END();
