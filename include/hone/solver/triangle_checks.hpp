// What a matrix shows when one triangle of it is about to be misread. It may be in any memory.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "hone/core/backend.hpp"
#include "hone/core/batch_view.hpp"
#include "hone/core/options.hpp"

namespace hone::detail {

/// Thrown for a complex matrix that is meant to be Hermitian, and cannot be.
struct NotHermitian : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Whether it is far more than rounding leaves of the imaginary part of a number as large as
/// `beside`.
template <class T>
bool is_plainly_complex(T value, T beside) {
  return std::abs(imaginary_part(value)) > std::sqrt(roundoff_of<T>) * modulus(beside);
}

[[noreturn]] inline void refuse_diagonal(Index i) {
  throw NotHermitian(concatenate("hone: A(", i, ", ", i,
                                 ") is not real, so A is not Hermitian. If it equals its "
                                 "transpose, call solve_complex_symmetric or hone_zsysv"));
}

[[noreturn]] inline void refuse_unnamed_triangle() {
  throw_misuse(
      "only the upper triangle of A is filled, and the lower one is read by default. Set triangle "
      "to upper, or to lower if A is diagonal");
}

/// Whether is_wanted(place, element) holds anywhere in one row or column.
template <Lane L, class T, class Wanted>
bool is_anywhere(L& lane, ConstView<T> line, const Wanted& is_wanted) {
  constexpr Index length = 128;
  std::array<T, length> host;
  const ConstView<T> column = line.cols() == 1 ? line : line.transpose();
  for (Index first = 0; first < column.rows() && !line.empty(); first += length) {
    const Index count = std::min(length, column.rows() - first);
    lane.transfer(column.row_range(first, count),
                  MatrixView<T>(host.data(), count, 1, column.layout()));
    for (Index k = 0; k < count; ++k) {
      if (is_wanted(first + k, host[k])) {
        return true;
      }
    }
  }
  return false;
}

/// Whether anything but zeros lies below the diagonal. A dense matrix shows that at once.
template <Lane L, class T>
bool is_filled_below(L& lane, ConstView<T> a) {
  for (Index k = 1; k < a.rows(); ++k) {
    const ConstView<T> line =
        a.row_major() ? a.block(k, 0, 1, k) : a.block(k, k - 1, a.rows() - k, 1);
    if (is_anywhere(lane, line, [](Index /*place*/, T value) { return !(value == T{0}); })) {
      return true;
    }
  }
  return false;
}

/// For square matrices that are all read alike.
template <Lane L, class T>
void require_filled_triangle(L& lane, BatchView<const T> a, Triangle triangle) {
  const auto is_any_filled = [&](bool below) {
    Index k = 0;
    while (k < a.count() && !is_filled_below(lane, below ? a[k] : a[k].transpose())) {
      ++k;
    }
    return k < a.count();
  };
  lane.follow_caller();
  if (triangle == Triangle::automatic && !is_any_filled(true) && is_any_filled(false)) {
    refuse_unnamed_triangle();
  }
}

template <Lane L, class T>
void require_hermitian(L& lane, BatchView<const T> a, Triangle triangle) {
  require_filled_triangle(lane, a, triangle);
  for (Index k = 0; is_complex<T> && k < a.count(); ++k) {
    const ConstView<T> lower = triangle == Triangle::upper ? a[k].transpose() : a[k];
    const Index n = lower.rows();
    // A diagonal of zeros has only the rest of its row to be held against.
    is_anywhere(lane, ConstView<T>(lower.data(), 1, n, lower.leading_dimension() + 1),
                [&](Index i, T value) {
                  const auto explains = [&](Index /*place*/, T other) {
                    return !is_plainly_complex(value, other);
                  };
                  if (is_plainly_complex(value, value) &&
                      !is_anywhere(lane, lower.block(i, 0, 1, i), explains) &&
                      !is_anywhere(lane, lower.block(i, i, n - i, 1), explains)) {
                    refuse_diagonal(i);
                  }
                  return false;
                });
  }
}

}  // namespace hone::detail
