#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

#include "hone/core/scalar.hpp"

namespace hone {

/// Which neighbours in a matrix are neighbours in memory: those in a column, or in a row.
enum class Layout { column_major, row_major };

/// A dense matrix in someone else's memory. `T` is const for an input.
template <class T>
class MatrixView {
 public:
  /// `T` without const.
  using Scalar = std::remove_const_t<T>;

  MatrixView() = default;

  /// `leading_dimension` is the distance between columns, or between rows if row-major.
  /// Throws std::invalid_argument for a negative size, too short a distance or missing data.
  MatrixView(T* data, Index rows, Index cols, Index leading_dimension,
             Layout layout = Layout::column_major)
      : MatrixView(data, rows, cols, layout == Layout::row_major ? leading_dimension : 1,
                   layout == Layout::row_major ? 1 : leading_dimension, layout) {
    if (rows < 0 || cols < 0) {
      detail::throw_misuse("a view cannot be ", rows, " x ", cols);
    }
    if (leading_dimension < (row_major() ? cols : rows)) {
      detail::throw_misuse("leading dimension ", leading_dimension, " is too small for a ", rows,
                           " x ", cols, row_major() ? " row-major" : " column-major", " view");
    }
    if (data == nullptr && !empty()) {
      detail::throw_misuse("a ", rows, " x ", cols, " view has a null pointer");
    }
  }

  /// A matrix stored without gaps.
  MatrixView(T* data, Index rows, Index cols, Layout layout = Layout::column_major)
      : MatrixView(data, rows, cols, layout == Layout::row_major ? cols : rows, layout) {}

  /// A writable view is also a read-only one.
  template <std::same_as<Scalar> U>
  HONE_HOST_DEVICE MatrixView(const MatrixView<U>& other)
      : MatrixView(other.data_, other.rows_, other.cols_, other.row_step_, other.col_step_,
                   other.layout()) {}

  /// Element (0, 0).
  HONE_HOST_DEVICE T* data() const { return data_; }
  /// The height.
  HONE_HOST_DEVICE Index rows() const { return rows_; }
  /// The width.
  HONE_HOST_DEVICE Index cols() const { return cols_; }
  /// The distance between columns, or between rows if row-major.
  HONE_HOST_DEVICE Index leading_dimension() const { return row_step_ + col_step_ - 1; }
  /// The order in memory.
  HONE_HOST_DEVICE Layout layout() const { return layout_; }
  /// Whether the layout is `Layout::row_major`.
  HONE_HOST_DEVICE bool row_major() const { return layout_ == Layout::row_major; }
  /// Whether it has no elements.
  HONE_HOST_DEVICE bool empty() const { return rows_ == 0 || cols_ == 0; }

  /// Element (i, j), counted from zero. Like the parts below, it is not range-checked.
  HONE_HOST_DEVICE T& operator()(Index i, Index j) const {
    return data_[i * row_step_ + j * col_step_];
  }

  /// The `rows` × `cols` part whose first element is (i, j).
  HONE_HOST_DEVICE MatrixView block(Index i, Index j, Index rows, Index cols) const {
    // An empty part could begin beyond the array.
    T* first = data_ + Index{rows != 0} * Index{cols != 0} * (i * row_step_ + j * col_step_);
    return {first, rows, cols, row_step_, col_step_, layout_};
  }

  /// `count` whole rows.
  HONE_HOST_DEVICE MatrixView row_range(Index first, Index count) const {
    return block(first, 0, count, cols_);
  }

  /// `count` whole columns.
  HONE_HOST_DEVICE MatrixView col_range(Index first, Index count) const {
    return block(0, first, rows_, count);
  }

  /// One whole column.
  HONE_HOST_DEVICE MatrixView col(Index j) const { return col_range(j, 1); }

  /// The transpose, in the same memory.
  HONE_HOST_DEVICE MatrixView transpose() const {
    const Layout other = row_major() ? Layout::column_major : Layout::row_major;
    return {data_, cols_, rows_, col_step_, row_step_, other};
  }

 private:
  template <class U>
  friend class MatrixView;

  HONE_HOST_DEVICE MatrixView(T* data, Index rows, Index cols, Index row_step, Index col_step,
                              Layout layout)
      : data_(data),
        rows_(rows),
        cols_(cols),
        row_step_(row_step),
        col_step_(col_step),
        layout_(layout) {}

  T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  /// To the next row and to the next column. One of them is 1, but with both no access branches.
  Index row_step_ = 1;
  Index col_step_ = 0;
  Layout layout_ = Layout::column_major;
};

namespace detail {

template <class T>
using ConstView = MatrixView<const T>;

/// A read-only parameter whose element type the other parameters decide.
template <class T>
using Input = std::type_identity_t<ConstView<T>>;

/// The matrix diag(row_scales) · values · diag(col_scales), never formed. Null means no scaling.
template <class T>
struct ScaledView {
  ConstView<T> values;
  const RealOf<T>* row_scales = nullptr;
  const RealOf<T>* col_scales = nullptr;
  bool conjugated = false;
  /// Only the lower triangle holds values, and the diagonal counts as real. The parts and the
  /// transposes below are of the stored values, and so are not Hermitian.
  bool hermitian = false;

  HONE_HOST_DEVICE Index rows() const { return values.rows(); }
  HONE_HOST_DEVICE Index cols() const { return values.cols(); }
  ScaledView transpose() const { return {values.transpose(), col_scales, row_scales, conjugated}; }
  ScaledView adjoint() const { return {values.transpose(), col_scales, row_scales, !conjugated}; }

  ScaledView block(Index i, Index j, Index rows, Index cols) const {
    return {values.block(i, j, rows, cols), row_scales ? row_scales + i : nullptr,
            col_scales ? col_scales + j : nullptr, conjugated};
  }

  ScaledView scaled_by(const RealOf<T>* rows, const RealOf<T>* cols) const {
    return {values, rows, cols, conjugated, hermitian};
  }
};

template <class T>
ScaledView<std::remove_const_t<T>> unscaled(MatrixView<T> values) {
  return {values};
}

template <class T>
ScaledView<std::remove_const_t<T>> adjoint(MatrixView<T> values) {
  return unscaled(values).adjoint();
}

/// The caller's matrix, with the scalar that the algorithms use.
template <class T>
auto internal(MatrixView<T> a) {
  using Element = InternalOf<std::remove_const_t<T>>;
  auto* data =
      reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Element, Element>*>(a.data());
  return MatrixView(data, a.rows(), a.cols(), a.leading_dimension(), a.layout());
}

/// The real and imaginary parts as separate elements, side by side in each row or column.
template <class T>
auto as_real(MatrixView<T> a) {
  using Plain = std::remove_const_t<T>;
  using Real = std::conditional_t<std::is_const_v<T>, const RealOf<Plain>, RealOf<Plain>>;
  constexpr Index parts = parts_in<Plain>;
  if constexpr (parts == 1) {
    return a;
  } else {
    return MatrixView<Real>(
        reinterpret_cast<Real*>(a.data()), a.rows() * (a.row_major() ? 1 : parts),
        a.cols() * (a.row_major() ? parts : 1), a.leading_dimension() * parts, a.layout());
  }
}

template <class Matrix>
std::string shape(const Matrix& matrix) {
  return concatenate(matrix.rows(), " x ", matrix.cols());
}

/// Whether two views share an element. Disjoint blocks of one matrix do not.
template <class A, class B>
bool overlap_in_memory(MatrixView<A> first, MatrixView<B> second) {
  if (first.empty() || second.empty()) {
    return false;
  }
  const MatrixView<A> a = first.row_major() ? first : first.transpose();
  const MatrixView<B> b = second.row_major() ? second : second.transpose();
  const auto a_start = reinterpret_cast<std::intptr_t>(a.data());
  const Index a_pitch = a.leading_dimension() * Index{sizeof(A)};
  for (Index i = 0; i < b.rows(); ++i) {
    const Index begin = reinterpret_cast<std::intptr_t>(&b(i, 0)) - a_start;
    const Index end = begin + b.cols() * Index{sizeof(B)};
    const Index past_first_row = begin - a.cols() * Index{sizeof(A)};
    const Index next_row = past_first_row < 0 ? 0 : past_first_row / a_pitch + 1;
    if (next_row < a.rows() && next_row * a_pitch < end) {
      return true;
    }
  }
  return false;
}

}  // namespace detail
}  // namespace hone
