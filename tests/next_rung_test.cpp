// When a rung is given up, the choice of the next as a table, and the table of precisions that it
// reads.

#include <doctest/doctest.h>

#include <hone/formats/float.hpp>
#include <hone/formats/traits.hpp>
#include <hone/refine/monitor.hpp>
#include <hone/solve/next_rung.hpp>
#include <limits>

namespace {

using hone::Method;
using hone::detail::Evidence;
using hone::detail::Rung;
using hone::detail::Rungs;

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
    monitor.record({.distance = distance, .weighings = first > 0 && step >= first ? 1 : 0});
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

TEST_CASE("a short plateau is waited out where factoring again is dear, also once the goal moves") {
  constexpr double dear = 45;
  constexpr double cheap = 10;
  CHECK(step_of_giving_up(0, 5, dear) == 0);
  CHECK(step_of_giving_up(10, 5, dear) == 0);
  CHECK(step_of_giving_up(0, 100, dear) == 8);
  CHECK(step_of_giving_up(0, 5, cheap) == 3);
}

TEST_CASE("what follows each kind of failure") {
  using enum hone::Precision;
  using enum Method;
  constexpr Rungs cpu{lu, fp32, fp64};
  constexpr Rungs gpu{cholesky, fp16x3, fp64};
  constexpr Rungs single{lu, fp32, fp32};
  constexpr Rungs named{.method = lu, .middle = fp32, .working = fp64, .automatic = false};
  constexpr Rungs strict{.method = lu, .middle = fp32, .working = fp64, .fallback = false};
  struct Row {
    const char* name;
    Rungs rungs;
    Evidence failed;
    std::optional<Rung> next;
  };
  const std::initializer_list<Row> table{
      {"16 bits", cpu, {{lu, int16}}, Rung{lu, fp32}},
      {"slices coarser than the middle", cpu, {{lu, fp16x3}}, Rung{lu, fp32}},
      {"the middle", cpu, {{lu, fp32}}, Rung{lu, fp64}},
      {"the top", cpu, {{lu, fp64}}, {}},
      {"another middle", gpu, {{cholesky, bf16x3}}, Rung{cholesky, fp16x3}},
      {"finer than the middle", gpu, {{cholesky, fp32}}, Rung{cholesky, fp64}},
      {"16 bits, for float", single, {{lu, bf16}}, Rung{lu, fp32}},
      {"the top, for float", single, {{lu, fp32}}, {}},
      {"a head is kept", cpu, {{lu, int16, {64, 320}}}, Rung{lu, fp32, {64, 64}}},
      {"but not at the top", cpu, {{lu, fp32, {64, 64}}}, Rung{lu, fp64}},
      {"stale factors", cpu, {.rung = {lu, int16}, .stale = true}, Rung{lu, int16}},
      {"stale QR in place of LU", cpu, {.rung = {qr, fp64}, .stale = true}, Rung{lu, fp64}},
      {"falling pivots", cpu, {.rung = {lu, int16}, .pivots_keep_falling = true}, Rung{lu, fp64}},
      {"the same, named", named, {.rung = {lu, tf32}, .pivots_keep_falling = true}, Rung{lu, fp32}},
      {"growth below the top", cpu, {.rung = {lu, fp32}, .pivots_grew = true}, Rung{lu, fp64}},
      {"growth at the top", cpu, {.rung = {lu, fp64}, .pivots_grew = true}, Rung{qr, fp64}},
      {"growth, for float", single, {.rung = {lu, fp32}, .pivots_grew = true}, Rung{qr, fp64}},
      {"no fallback", strict, {{lu, int16}}, {}},
      {"no fallback, stale", strict, {.rung = {lu, int16}, .stale = true}, {}},
  };
  for (const Row& row : table) {
    CHECK_MESSAGE((next_rung(row.rungs, row.failed) == row.next), std::string(row.name));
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
