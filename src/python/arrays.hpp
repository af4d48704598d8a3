// NumPy's arrays as views.
#pragma once

#include <nanobind/ndarray.h>

#include <algorithm>
#include <complex>
#include <hone/core/batch_view.hpp>
#include <type_traits>

#include "bindings.hpp"

namespace hone::python {

using Texts = std::vector<std::string>;

using Input = nb::ndarray<nb::ro, nb::device::cpu>;
using Output = nb::ndarray<nb::device::cpu>;

template <class T, class Array>
auto* data_of(const Array& array) {
  if (array.dtype() != nb::dtype<T>()) {
    throw nb::type_error("the array has another scalar");
  }
  return static_cast<std::conditional_t<std::is_same_v<Array, Input>, const T, T>*>(array.data());
}

/// Of the last two axes. The stride along an axis of one element means nothing.
template <class T, class Array>
auto view_of(const Array& array) {
  if (array.ndim() < 2) {
    throw nb::type_error("the array is no matrix");
  }
  const std::size_t axis = array.ndim() - 2;
  const auto rows = static_cast<Index>(array.shape(axis));
  const auto cols = static_cast<Index>(array.shape(axis + 1));
  const Index down = rows > 1 && cols > 0 ? array.stride(axis) : 1;
  const Index across = cols > 1 && rows > 0 ? array.stride(axis + 1) : 1;
  if (down == 1 && (cols <= 1 || rows == 0 || across >= rows)) {
    return MatrixView(data_of<T>(array), rows, cols, std::max(across, rows));
  }
  if (across != 1) {
    throw nb::type_error("the array has gaps along both axes");
  }
  return MatrixView(data_of<T>(array), rows, cols, down, Layout::row_major);
}

template <class T, class Array>
auto batch_of(const Array& array) {
  const auto count = static_cast<Index>(array.shape(0));
  return BatchView(view_of<T>(array), count, count > 1 ? array.stride(0) : 0);
}

/// Calls use(a zero of the array's scalar), which is one of those listed.
template <class T, class... Others, class Array, class Use>
auto with_scalar(const Array& array, const Use& use) {
  if constexpr (sizeof...(Others) > 0) {
    if (array.dtype() != nb::dtype<T>()) {
      return with_scalar<Others...>(array, use);
    }
  }
  return use(T{});
}

template <class Use>
auto with_solver_scalar(const Input& array, const Use& use) {
  return with_scalar<double, float, std::complex<double>, std::complex<float>>(array, use);
}

}  // namespace hone::python
