// Eigen objects as views. No layer below this one knows Eigen.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <ranges>
#include <type_traits>
#include <vector>

#include "hone/core/report.hpp"
#include "hone/core/scalar.hpp"
#include "hone/core/view.hpp"

namespace hone {
namespace detail {

/// Only declared. The base's argument is deduced, since that of `v.head(n)` is not its own type.
template <template <class> class Base, class Derived>
void as_base(const Base<Derived>&);

/// A matrix or an array, or any expression of those.
template <class M>
concept EigenMatrix = requires(const std::remove_cvref_t<M>& matrix) {
  as_base<Eigen::DenseBase>(matrix);
};

/// The same, or what can only be assigned to one, such as a self-adjoint view or a diagonal.
template <class M>
concept EigenObject = requires(const std::remove_cvref_t<M>& matrix) {
  as_base<Eigen::EigenBase>(matrix);
}
|| EigenMatrix<M>;

/// An Eigen object whose elements lie in memory, not an expression yet to be evaluated. In Eigen
/// 3.4, a slice by `seq` claims that, but has no `data`.
template <class M>
concept StoredEigenMatrix = EigenMatrix<M> &&
                                (std::remove_cvref_t<M>::Flags& Eigen::DirectAccessBit) != 0 &&
                            requires(const std::remove_cvref_t<M>& matrix) {
  matrix.data();
};

template <class M>
concept OwningEigenMatrix = requires(const std::remove_cvref_t<M>& matrix) {
  as_base<Eigen::PlainObjectBase>(matrix);
}
&&EigenMatrix<M>;

/// A std::vector, a std::span or the like, which stands for one column.
template <class M>
concept Sequence =
    std::ranges::contiguous_range<M> && std::ranges::sized_range<M> && !EigenObject<M>;

/// A sequence as a view. Anything else stays as it is.
template <class M>
decltype(auto) as_matrix(M& columns) {
  if constexpr (Sequence<M>) {
    return MatrixView<std::remove_reference_t<std::ranges::range_reference_t<M>>>(
        std::ranges::data(columns), std::ranges::ssize(columns), 1);
  } else {
    return columns;
  }
}

template <class M>
using ScalarOf = typename std::remove_cvref_t<decltype(as_matrix(std::declval<M&>()))>::Scalar;

template <class M>
concept View = std::same_as<std::remove_cvref_t<M>, MatrixView<ScalarOf<M>>> ||
    std::same_as<std::remove_cvref_t<M>, ConstView<ScalarOf<M>>>;

template <class M>
concept AnyMatrix = EigenObject<M> || View<M>;

/// What B and X may be.
template <class M>
concept AnyColumns = AnyMatrix<M> || Sequence<M>;

/// A B for which an X can be returned.
template <class M>
concept RightHandSide = EigenMatrix<M> || Sequence<M>;

/// A view needs the elements of each column, or of each row, to be adjacent.
template <StoredEigenMatrix M>
bool fits_a_view(const M& matrix) {
  const bool column_major = matrix.rows() <= 1 || matrix.rowStride() == 1;
  const bool row_major = matrix.cols() <= 1 || matrix.colStride() == 1;
  return matrix.size() == 0 ||
         (column_major && (matrix.cols() == 1 || matrix.colStride() >= matrix.rows())) ||
         (row_major && (matrix.rows() == 1 || matrix.rowStride() >= matrix.cols()));
}

}  // namespace detail

/// A view of an Eigen matrix, vector, map or block, read-only if that is.
/// Throws std::invalid_argument if neither its rows nor its columns are contiguous.
template <detail::StoredEigenMatrix M>
requires(std::is_lvalue_reference_v<M> || !detail::OwningEigenMatrix<M>) auto view(M&& matrix) {
  using Result = MatrixView<std::remove_pointer_t<decltype(matrix.data())>>;
  const Index rows = matrix.rows();
  const Index cols = matrix.cols();
  if (!detail::fits_a_view(matrix)) {
    detail::throw_misuse("a ", rows, " x ", cols, " matrix with strides ", matrix.rowStride(),
                         " and ", matrix.colStride(), " has no contiguous rows or columns");
  }
  if (matrix.size() == 0) {
    return Result(matrix.data(), rows, cols);
  }
  if ((rows == 1 || matrix.rowStride() == 1) && (cols == 1 || matrix.colStride() >= rows)) {
    return Result(matrix.data(), rows, cols, cols == 1 ? rows : matrix.colStride());
  }
  return Result(matrix.data(), rows, cols, rows == 1 ? cols : matrix.rowStride(),
                Layout::row_major);
}

/// What a solver returns when it is given no X: `auto [x, report] = hone::solve(A, b);`
template <class X>
struct Solution {
  /// The solution. Look at the report before you use it.
  X x;
  /// How the solve went.
  Report report;
};

namespace detail {

/// An input as a view. It is copied only if it is an expression or has awkward strides.
template <class T>
class Operand {
 public:
  template <AnyMatrix M>
  explicit Operand(const M& matrix) {
    static_assert(std::is_same_v<ScalarOf<M>, T>,
                  "this call takes matrices of another scalar type");
    if constexpr (View<M>) {
      view_ = matrix;
    } else {
      if constexpr (StoredEigenMatrix<M>) {
        if (fits_a_view(matrix)) {
          view_ = hone::view(matrix);
          return;
        }
      }
      copy_ = matrix;
      view_ = hone::view(copy_);
    }
  }

  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;

  ConstView<T> view() const { return view_; }

 private:
  Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> copy_;
  ConstView<T> view_;
};

/// An output as a view.
template <AnyMatrix M>
MatrixView<ScalarOf<M>> writable_view(M& matrix) {
  if constexpr (View<M>) {
    return matrix;
  } else {
    return hone::view(matrix);
  }
}

/// Of X, for a matrix of `T`.
template <class T, class B>
using SolutionScalar = std::conditional_t<is_complex<ScalarOf<B>>, ScalarOf<B>, T>;

/// The kind of Eigen vector or matrix that B is. For least squares its length is always dynamic.
template <Method M, class X, class B>
struct ReturnedFor {
  using Type = std::conditional_t<(M == Method::qr && B::RowsAtCompileTime != Eigen::Dynamic) ||
                                      !std::is_same_v<X, ScalarOf<B>>,
                                  Eigen::Matrix<X, Eigen::Dynamic, B::ColsAtCompileTime>,
                                  typename B::PlainObject>;
};

template <Method M, class X, Sequence B>
struct ReturnedFor<M, X, B> {
  using Type = std::vector<X>;
};

template <Method M, class T, class B>
using SolutionFor = Solution<typename ReturnedFor<M, SolutionScalar<T, B>, B>::Type>;

/// A solution with x yet to be filled in. A square system's has the shape of B, right or wrong.
template <Method M, class T, RightHandSide B>
SolutionFor<M, T, B> solution_for(const B& b, Index unknowns, bool use_initial_guess) {
  if (use_initial_guess) {
    throw_misuse("use_initial_guess needs a call that takes x, but this one returns it");
  }
  SolutionFor<M, T, B> solution{};
  const Index rows = M == Method::qr ? unknowns : as_matrix(b).rows();
  if constexpr (Sequence<B>) {
    solution.x.resize(static_cast<std::size_t>(rows));
  } else {
    solution.x.resize(rows, b.cols());
  }
  return solution;
}

}  // namespace detail
}  // namespace hone
