#pragma once

#include <limits>
#include <new>

#include "hone/core/backend.hpp"

namespace hone::detail {

/// A leading dimension of whole cache lines, and an odd number of them, so that successive
/// columns do not compete for one cache set.
template <class T>
constexpr Index padded_length(Index length) {
  constexpr Index per_cache_line = 64 / sizeof(T);
  return (ceil_div(length, per_cache_line) | 1) * per_cache_line;
}

/// A matrix that owns its storage in a lane's memory.
template <class T, class L>
class Matrix {
 public:
  Matrix() = default;

  Matrix(L& lane, Index rows, Index cols, Layout layout = Layout::column_major) {
    resize(lane, rows, cols, layout);
  }

  /// Leaves the contents undefined. Allocates only to grow.
  HONE_OUT_OF_LINE void resize(L& lane, Index rows, Index cols,
                               Layout layout = Layout::column_major) {
    const bool row_major = layout == Layout::row_major;
    const Index leading_dimension = padded_length<T>(row_major ? cols : rows);
    const Index lines = row_major ? rows : cols;
    if (lines > std::numeric_limits<Index>::max() / leading_dimension) {
      throw std::bad_array_new_length();
    }
    if (leading_dimension * lines > buffer_.size()) {
      *this = Matrix();
      buffer_ = lane.template allocate<T>(leading_dimension * lines);
    }
    view_ = MatrixView<T>(buffer_.data(), rows, cols, leading_dimension, layout);
  }

  MatrixView<T> view() const { return view_; }
  MatrixView<T> col(Index j) const { return view_.col(j); }
  MatrixView<T> first_cols(Index count) const { return view_.col_range(0, count); }
  T* data() const { return view_.data(); }

 private:
  typename L::template Buffer<T> buffer_;
  MatrixView<T> view_;
};

}  // namespace hone::detail
