#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <type_traits>

namespace hone::mpi {

/// This rank's part of a block-cyclic matrix, in the caller's memory: the array and the descriptor
/// that ScaLAPACK would take. `T` is `double` or `std::complex<double>`, and const for an input.
/// The solvers check it, so that every rank hears of a mistake.
template <class T>
class Matrix {
 public:
  /// `T` without const.
  using Scalar = std::remove_const_t<T>;

  /// Copies the descriptor's nine integers.
  Matrix(T* local, const int* descriptor) : local_(local) {
    std::copy_n(descriptor, descriptor_.size(), descriptor_.begin());
  }

  /// A writable matrix is also a read-only one.
  template <std::same_as<Scalar> U>
  Matrix(const Matrix<U>& other) : Matrix(other.local(), other.descriptor().data()) {}

  /// This rank's array.
  T* local() const { return local_; }
  /// ScaLAPACK's nine integers.
  const std::array<int, 9>& descriptor() const { return descriptor_; }

 private:
  T* local_;
  std::array<int, 9> descriptor_{};
};

/// A matrix that a factorization refers to instead of copying. `borrow` makes one.
template <class T>
struct Borrowed {
  /// A itself.
  Matrix<const T> matrix;
};

/// Spares a factorization its copy of A, which must then outlive it.
template <class T>
Borrowed<std::remove_const_t<T>> borrow(const Matrix<T>& a) {
  return {a};
}

}  // namespace hone::mpi
