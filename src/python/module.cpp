#include <hone/version.h>

#include <hone/core/file_error.hpp>

#include "bindings.hpp"
#include "worker.hpp"

// For threadpoolctl.
extern "C" {

NB_EXPORT int hone_python_threads() {
  return hone::python::default_threads();
}

NB_EXPORT void hone_python_limit_threads(int threads) {
  hone::python::thread_limit = threads;
}
}

NB_MODULE(_hone, module) {
  namespace nb = nanobind;
  // Objects that a daemon thread still holds at exit are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const hone::detail::FileError& error) {
      PyErr_SetString(PyExc_OSError, error.what());
    }
  });
  module.attr("version") = hone::detail::concatenate(HONE_VERSION_MAJOR, '.', HONE_VERSION_MINOR,
                                                     '.', HONE_VERSION_PATCH);
  hone::python::bind_solvers(module);
  hone::python::bind_numbers(module);
  hone::python::bind_network(module);
}
