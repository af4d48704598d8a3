#include <hone/hone.hpp>

#include "../dispatch.hpp"
#include "methods.hpp"

template <class T>
hone::Report run_method(hone::Method method, hone::MatrixView<const T> a,
                        hone::MatrixView<const T> b, hone::MatrixView<T> x,
                        const hone::Options& options, const Machine& machine) {
  if (machine.cuda) {
    return run_on_gpu(method, a, b, x, options);
  }
  hone::Cpu cpu(machine.threads, machine.model);
  return dispatch(method, a, b, x, options, cpu);
}

template decltype(run_method<double>) run_method<double>;
template decltype(run_method<std::complex<double>>) run_method<std::complex<double>>;
