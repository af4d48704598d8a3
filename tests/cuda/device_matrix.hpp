#pragma once

#include <Eigen/Core>
#include <hone/api/eigen.hpp>
#include <hone/cuda/queue.hpp>

/// A column-major matrix in device memory, whose copies use the queue's stream.
template <class T>
class DeviceMatrix {
 public:
  DeviceMatrix(const hone::detail::Queue& queue, const Eigen::MatrixX<T>& values)
      : queue_(queue),
        buffer_(queue.arena(), values.size()),
        view_(buffer_.data(), values.rows(), values.cols()) {
    queue.enqueue_copy(hone::view(values), view_);
    queue.wait();
  }

  T* data() const { return view_.data(); }
  hone::MatrixView<T> view() const { return view_; }

  Eigen::MatrixX<T> values() const {
    Eigen::MatrixX<T> values(view_.rows(), view_.cols());
    queue_.enqueue_copy(hone::MatrixView<const T>(view_), hone::view(values));
    queue_.wait();
    return values;
  }

 private:
  const hone::detail::Queue& queue_;
  hone::detail::DeviceBuffer<T> buffer_;
  hone::MatrixView<T> view_;
};
