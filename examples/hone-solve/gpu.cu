#include <hone/cuda.cuh>

#include "../dispatch.hpp"
#include "methods.hpp"

void start_gpu() {
  const hone::Cuda gpu;
}

template <class T>
hone::Report run_on_gpu(hone::Method method, hone::MatrixView<const T> a,
                        hone::MatrixView<const T> b, hone::MatrixView<T> x,
                        const hone::Options& options) {
  hone::Cuda gpu;
  return dispatch(method, a, b, x, options, gpu);
}

template decltype(run_on_gpu<double>) run_on_gpu<double>;
template decltype(run_on_gpu<std::complex<double>>) run_on_gpu<std::complex<double>>;
