#pragma once

#include <concepts>

#include "hone/core/view.hpp"

namespace hone {

/// Matrices of one shape, evenly spaced in someone else's memory. `T` is const for an input.
template <class T>
class BatchView {
 public:
  /// `T` without const.
  using Scalar = std::remove_const_t<T>;

  BatchView() = default;

  /// `first`, and each next matrix `stride` elements on. A stride of zero repeats one input.
  /// Throws std::invalid_argument for a negative count or stride.
  BatchView(MatrixView<T> first, Index count, Index stride)
      : first_(first), count_(count), stride_(stride) {
    if (count < 0 || stride < 0) {
      detail::throw_misuse("a batch cannot have ", count, " matrices at a stride of ", stride);
    }
  }

  /// Matrices stored without gaps, one after the other.
  BatchView(T* data, Index count, Index rows, Index cols, Layout layout = Layout::column_major)
      : BatchView(MatrixView<T>(count == 0 ? &nothing : data, rows, cols, layout), count,
                  rows * cols) {}

  /// The same with gaps, which are counted in elements.
  BatchView(T* data, Index count, Index rows, Index cols, Index leading_dimension, Index stride,
            Layout layout = Layout::column_major)
      : BatchView(
            MatrixView<T>(count == 0 ? &nothing : data, rows, cols, leading_dimension, layout),
            count, stride) {}

  /// A writable batch is also a read-only one.
  template <std::same_as<Scalar> U>
  BatchView(const BatchView<U>& other) : BatchView(other[0], other.count(), other.stride()) {}

  /// The number of matrices.
  Index count() const { return count_; }
  /// The elements from one matrix to the next.
  Index stride() const { return stride_; }

  /// The height of each matrix.
  Index rows() const { return first_.rows(); }
  /// The width of each matrix.
  Index cols() const { return first_.cols(); }

  /// Counted from zero, and not range-checked.
  MatrixView<T> operator[](Index number) const {
    T* data = first_.empty() ? first_.data() : first_.data() + number * stride_;
    return {data, rows(), cols(), first_.leading_dimension(), first_.layout()};
  }

  /// The transposes, in the same memory.
  BatchView transpose() const { return {first_.transpose(), count_, stride_}; }

 private:
  /// What a batch of no matrices points to, since an empty container may have no data.
  static inline Scalar nothing{};

  MatrixView<T> first_;
  Index count_ = 0;
  Index stride_ = 0;
};

namespace detail {

template <class T>
auto internal(BatchView<T> batch) {
  return BatchView(internal(batch[0]), batch.count(), batch.stride());
}

}  // namespace detail
}  // namespace hone
