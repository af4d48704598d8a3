// hone's solvers on matrices from files. A, B and X are all real or all complex.
#pragma once

#include <hone/core/options.hpp>
#include <hone/core/report.hpp>
#include <hone/formats/tensor_core.hpp>
#include <optional>
#include "../files/file_matrix.hpp"

struct Machine {
  int threads = 0;
  std::optional<hone::Gpu> model{};
  bool cuda = false;
};

/// Defined for `double` and `std::complex<double>`.
template <class T>
hone::Report run_method(hone::Method method, hone::MatrixView<const T> a,
                        hone::MatrixView<const T> b, hone::MatrixView<T> x,
                        const hone::Options& options, const Machine& machine);

/// The same on a GPU. Throws, saying why, if there is none or the program was built without CUDA.
template <class T>
hone::Report run_on_gpu(hone::Method method, hone::MatrixView<const T> a,
                        hone::MatrixView<const T> b, hone::MatrixView<T> x,
                        const hone::Options& options);

/// Throws as `run_on_gpu` would. Otherwise it starts CUDA, so that no solve is timed with that.
void start_gpu();
