// Takes the place of gpu.cu in a build without CUDA.

#include "../no_gpu.hpp"

#include "methods.hpp"

void start_gpu() {
  refuse_gpu();
}

template <class T>
hone::Report run_on_gpu(hone::Method /*method*/, hone::MatrixView<const T> /*a*/,
                        hone::MatrixView<const T> /*b*/, hone::MatrixView<T> /*x*/,
                        const hone::Options& /*options*/) {
  refuse_gpu();
}

template decltype(run_on_gpu<double>) run_on_gpu<double>;
template decltype(run_on_gpu<std::complex<double>>) run_on_gpu<std::complex<double>>;
