#pragma once

#include <hone/api/solve.hpp>

template <class T, class Backend>
hone::Report dispatch(hone::Method method, hone::MatrixView<const T> a, hone::MatrixView<const T> b,
                      hone::MatrixView<T> x, const hone::Options& options, Backend& backend) {
  switch (method) {
    case hone::Method::cholesky:
      return hone::solve_spd(a, b, x, options, backend);
    case hone::Method::qr:
      return hone::least_squares(a, b, x, options, backend);
    default:
      return hone::solve(a, b, x, options, backend);
  }
}
