// What factorizations and refinement steps should take on an H100, priced from the calls that they
// really make. The stand-in for CUDA computes nothing here, and adds up a price for each call.

#include <cstdio>
#include <hone/factor/cholesky_factors.hpp>
#include <hone/factor/cholesky_qr.hpp>
#include <hone/factor/lu_factors.hpp>
#include <hone/factor/qr.hpp>

#include "../../tests/cuda/stand_in/backend.hpp"

using namespace hone::detail;
using hone::Index;
using hone::Precision;

namespace {

using Device = LaneOf<stand_in::Backend>;

template <class Work>
double price_of(const Work& work) {
  stand_in::counters() = {};
  work();
  return stand_in::counters().seconds;
}

/// A step is a solve with the factors, and a product with A, or for a fit with A and Aᵀ.
template <class Kind>
void print_row(Device& lane, const char* name, Index m, Index n, Precision precision,
               double peer_seconds) {
  const Matrix<double, Device> data(lane, m, n);
  const Matrix<double, Device> long_vectors(lane, m, columns_per_pass);
  const Matrix<double, Device> x(lane, n, columns_per_pass);
  const ScaledView<double> a = unscaled(data.view());
  Kind factors(lane, m, n);
  const hone::Options options;
  const double factoring = price_of([&] {
    if constexpr (requires { factors.solve_r(lane, true, x.view()); }) {
      factors.factor(lane, Ridged<ScaledView<double>>{a}, {options, precision});
    } else {
      factors.factor(lane, a, {options, precision});
    }
  });
  const double step = price_of([&] {
    lane.multiply_compensated(1, a, x.view(), long_vectors.view());
    if constexpr (requires { factors.solve_r(lane, true, x.view()); }) {
      lane.multiply_compensated(1, a.adjoint(), long_vectors.view(), x.view());
      factors.solve_r(lane, true, x.view());
      factors.solve_r(lane, false, x.view());
    } else {
      factors.solve(lane, false, long_vectors.view(), x.view());
    }
  });
  std::printf("%-28s %-7s %10.3f %10.4f %10.3f %10.0f\n", name,
              std::string(to_string(precision)).c_str(), factoring, step, peer_seconds,
              (peer_seconds - factoring) / step);
}

}  // namespace

int main() try {
  stand_in::settings().memory = std::size_t{60} << 30;
  stand_in::Backend gpu;
  Device& lane = BackendAccess::lane(gpu);
  stand_in::settings().only_prices = true;
  std::puts("Estimates for an H100, in seconds. None is a measurement.");
  std::printf("%-28s %-7s %10s %10s %10s %10s\n", "", "from", "factoring", "a step", "cuSOLVER",
              "even at");
  // cuSOLVER's FP64 is taken to reach 47, 50 and 30 Tflop/s.
  constexpr Index n = 32768;
  constexpr double cube = 1.0 * n * n * n;
  for (const Precision precision : {Precision::fp16, Precision::fp16x3}) {
    print_row<LuFactors<float, Device>>(lane, "LU, 32768", n, n, precision, 2 * cube / 3 / 47e12);
  }
  print_row<CholeskyFactors<float, Device>>(lane, "Cholesky, 32768", n, n, Precision::fp16,
                                            cube / 3 / 50e12);
  print_row<CholeskyQrFactors<float, Device>>(lane, "least squares, 65536 x 8192", 2 * n, n / 4,
                                              Precision::fp16, qr_flops(2 * n, n / 4) / 30e12);
  std::puts("The last column is the number of steps at which hone would be no quicker.");
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
