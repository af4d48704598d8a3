// The compiled half of the Python package. It works on arrays that the Python half has given the
// right scalar and strides, and `hone/_hone.pyi` lists it.
#pragma once

#include <nanobind/nanobind.h>

namespace hone::python {

namespace nb = nanobind;

void bind_solvers(nb::module_& module);
void bind_numbers(nb::module_& module);
void bind_tables(nanobind::module_& module);
void bind_network(nb::module_& module);

}  // namespace hone::python
