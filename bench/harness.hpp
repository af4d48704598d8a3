// What the benchmarks share. Each is named "case/contender", and the table compares within a case.
#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <utility>

#include "systems.hpp"

void register_convert_benchmarks();
void register_gemm_benchmarks();
void register_job_benchmarks();
void register_solve_benchmarks();

/// One timing for each repetition, so that repetitions of different contenders interleave.
inline void add_contender(const std::string& name, std::function<void(benchmark::State&)> run) {
  benchmark::RegisterBenchmark(name.c_str(), std::move(run))
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

/// Times `call`, and returns the mean seconds of this many in a row.
template <class F>
double time_call(benchmark::State& state, const F& call, int calls = 1) {
  // Idle threads of the previous contender spin for a while before they sleep.
  constexpr std::chrono::milliseconds settling_time{250};
  std::chrono::duration<double> elapsed{};
  while (state.KeepRunning()) {
    std::this_thread::sleep_for(settling_time);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) {
      call();
    }
    elapsed = std::chrono::steady_clock::now() - start;
    elapsed /= calls;
    state.SetIterationTime(elapsed.count());
  }
  return elapsed.count();
}
