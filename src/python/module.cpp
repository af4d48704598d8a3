#include <hone/version.h>

#include <hone/core/file_error.hpp>

#include "bindings.hpp"
#include "worker.hpp"

// For threadpoolctl.
extern "C" {

NB_EXPORT int hone_python_threads() {
  return hone::python::thread_limit;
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
  using hone::python::Calls;
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(Calls::before_fork),
      nb::arg("after_in_parent") = nb::cpp_function(Calls::after_fork_in_parent),
      nb::arg("after_in_child") = nb::cpp_function(Calls::after_fork_in_child));
  hone::python::bind_solvers(module);
  hone::python::bind_numbers(module);
  hone::python::bind_tables(module);
  hone::python::bind_network(module);
}
