// How a factorization keeps A, which refinement needs for as long as the factors are used.
#pragma once

#include <type_traits>

#include "hone/api/eigen.hpp"

namespace hone {

/// A matrix that a factorization refers to instead of copying. `borrow` makes one.
template <class T>
struct Borrowed {
  /// A's scalar.
  using Scalar = T;

  /// A itself.
  MatrixView<const T> view;

  /// A's height.
  Index rows() const { return view.rows(); }
  /// A's width.
  Index cols() const { return view.cols(); }
};

/// Spares a factorization its copy of A. A must outlive it. After any change to A, call
/// `update` or `refactor` with it again.
/// A temporary is rejected; for a block of a longer-lived matrix, borrow `hone::view(block)`.
template <detail::StoredEigenMatrix M>
requires std::is_lvalue_reference_v<M> Borrowed<detail::ScalarOf<M>> borrow(M&& matrix) {
  return {view(matrix)};
}

/// The same for a view.
template <class T>
Borrowed<std::remove_const_t<T>> borrow(MatrixView<T> matrix) {
  return {matrix};
}

namespace detail {

template <class M>
concept HoldableMatrix =
    AnyMatrix<M> || std::same_as<std::remove_cvref_t<M>, Borrowed<ScalarOf<M>>>;

/// An Eigen matrix that can be moved from, or an expression that has to be evaluated anyway.
template <class M>
concept WorthAdopting = EigenMatrix<M> &&
    (!StoredEigenMatrix<M> || (OwningEigenMatrix<M> && !std::is_reference_v<M>));

}  // namespace detail
}  // namespace hone
