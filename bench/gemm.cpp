// hone::gemm, conversion and packing included, beside the peak of the instruction that it uses.

#include <hone/hone.hpp>
#include <string>

#include "harness.hpp"
#include "peak.hpp"

namespace {

constexpr Eigen::Index order = 4096;
constexpr double giga = 1e9;

template <class T>
void run_gemm(benchmark::State& state, hone::Precision precision) {
  static const Eigen::MatrixX<T> a = uniform_matrix<T>(order, order, 1);
  static const Eigen::MatrixX<T> b = uniform_matrix<T>(order, order, 2);
  static Eigen::MatrixX<T> c = Eigen::MatrixX<T>::Ones(order, order);
  hone::Kernel kernel;
  const double seconds = time_call(state, [&] { kernel = hone::gemm(precision, 1, a, b, 0, c); });
  state.counters["Gop/s"] = 2.0 * order * order * order / seconds / giga;
  state.SetLabel(std::string(kernel.name));
}

template <class T>
void add_case(hone::Precision precision) {
  const std::string name =
      "gemm " + std::string(to_string(precision)) + " n=" + std::to_string(order);
  add_contender(name + "/hone", [=](benchmark::State& state) { run_gemm<T>(state, precision); });

  Eigen::MatrixX<T> empty;
  if (const auto loop = peak_loop(hone::gemm(precision, 1, empty, empty, 0, empty).name)) {
    add_contender(name + "/peak", [=](benchmark::State& state) {
      double operations = 0;
      const double seconds = time_call(state, [&] { operations = loop(); });
      state.counters["Gop/s"] = operations / seconds / giga;
    });
  }
}

}  // namespace

void register_gemm_benchmarks() {
  add_case<float>(hone::Precision::int16);
  add_case<float>(hone::Precision::bf16);
  add_case<float>(hone::Precision::fp32);
  add_case<double>(hone::Precision::fp64);
}
