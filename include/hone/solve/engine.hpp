// The boundary between the public calls and the solvers. A program that defines HONE_COMPILED sees
// only this side of it, and links solvers that were compiled once.
#pragma once

#include <memory>

#include "hone/core/backend_access.hpp"
#include "hone/core/options.hpp"
#include "hone/core/report.hpp"
#include "hone/core/view.hpp"

namespace hone::detail {

/// One method for matrices of one size. It refers to A and to its back end, which must outlive it.
template <class T, template <class> class View = MatrixView>
class Engine {
  static_assert(Scalar<T>, "the scalar must be float, double, or a std::complex of either");

 public:
  virtual ~Engine() = default;

  virtual Index rows() const = 0;
  virtual Index cols() const = 0;

  /// The options that a solve with these would have.
  virtual Options options(const Options& call) const = 0;

  /// With `keep_factors`, those of the last matrix are tried first. With `own_copy`, the caller's
  /// matrix need not outlive this call.
  virtual void assign(View<const T> a, bool keep_factors, bool own_copy) = 0;

  /// Factors now if there are no factors, instead of in the next solve.
  virtual void factor() = 0;

  virtual void solve(View<const T> b, View<T> x, const Options& call, Report& report) = 0;
};

/// `assign` must follow, with a matrix of this size.
template <Method M, class T, class Backend>
HONE_EXPORT std::unique_ptr<Engine<T>> make_engine(Backend& backend, Index rows, Index cols,
                                                   const Options& options);

template <class Matrix>
void require_shape(Method method, const Matrix& a) {
  if (method != Method::qr && a.rows() != a.cols()) {
    throw_misuse("A must be square, but is ", shape(a));
  }
}

/// The rows of B.
template <class Matrix>
Index equations(const Matrix& a, Operation operation) {
  return operation == Operation::none ? a.rows() : a.cols();
}

/// The rows of X.
template <class Matrix>
Index unknowns(const Matrix& a, Operation operation) {
  return operation == Operation::none ? a.cols() : a.rows();
}

}  // namespace hone::detail
