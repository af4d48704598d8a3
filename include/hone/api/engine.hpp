// The boundary between the public calls and the solvers. A program that defines HONE_COMPILED sees
// only this side of it, and links solvers that were compiled once.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "hone/core/backend_access.hpp"
#include "hone/core/log_determinant.hpp"
#include "hone/core/options.hpp"
#include "hone/core/report.hpp"
#include "hone/core/view.hpp"

namespace hone::detail {

/// What follows it in an `if constexpr` adds no errors of its own.
template <class T>
consteval bool require_scalar() {
  static_assert(Scalar<T>, "hone solves in float, double, or a std::complex of either: cast A");
  return Scalar<T>;
}

/// One method for matrices of one size. It refers to A and to its back end, which must outlive it.
template <class T, template <class> class View = MatrixView>
class Engine {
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

enum class Action { solve, solve_lower, multiply_lower };
enum class Part { lower, upper, inverse };
/// Of Cholesky factors. The last takes the lower triangle of its matrix as L, unchecked.
enum class Modification { update, downdate, append, replace };

/// What `PlainFactors` calls. It refers to its back end, which must outlive it.
template <class T>
class PlainEngine {
 public:
  virtual ~PlainEngine() = default;

  /// Goes on calling `Options::progress` after the factorization that had it is gone.
  virtual void keep_progress() = 0;
  virtual Status status() const = 0;
  virtual Index rows() const = 0;
  virtual Index cols() const = 0;

  /// Each throws std::invalid_argument if the method has no such thing, or for a wrong shape.
  virtual void apply(Action action, Operation operation, ConstView<T> b, MatrixView<T> x) = 0;
  virtual void extract(Part part, MatrixView<T> to) = 0;
  /// The row of A that is in each place of L U.
  virtual std::vector<Index> row_order() = 0;
  /// New factors, on the same back end.
  virtual std::unique_ptr<PlainEngine> modified(Modification how, ConstView<T> v) = 0;
};

/// One on a single machine, whose factors are to be had.
template <class T>
class KeptEngine : public Engine<T> {
 public:
  virtual LogDeterminant<T> log_determinant(double tolerance) = 0;
  virtual std::unique_ptr<PlainEngine<T>> plain_factors() = 0;
  /// The row of A that is in each place of the present L U, whatever its precision. It is empty
  /// for other factors.
  virtual std::vector<Index> row_order() = 0;
};

/// `assign` must follow, with a matrix of this size.
template <Method M, class T, class Backend>
HONE_EXPORT std::unique_ptr<KeptEngine<T>> make_engine(Backend& backend, Index rows, Index cols,
                                                       const Options& options);

/// One solve, which keeps nothing.
template <Method M, class T, class Backend>
HONE_EXPORT void solve_views(Backend& backend, ConstView<T> a, ConstView<T> b, MatrixView<T> x,
                             const Options& options, Report& report);

enum class Symmetry { hermitian, symmetric };

/// The same by LU, for the matrix that one triangle stands for.
template <class T, class Backend>
HONE_EXPORT void solve_mirrored_views(Backend& backend, Symmetry symmetry, ConstView<T> a,
                                      ConstView<T> b, MatrixView<T> x, const Options& options,
                                      Report& report);

/// Least squares in host memory, and the square R of the tall one of A and Aᴴ, in working
/// precision. R is NaN where there is none.
template <class T, class Backend>
HONE_EXPORT void fit_with_r(Backend& backend, ConstView<T> a, ConstView<T> b, MatrixView<T> x,
                            MatrixView<T> r, const Options& options, Report& report);

/// What `regress` is asked, and where its results go. All but A and b are in host memory. No Eigen
/// object crosses this boundary, since how one is allocated depends on the compiler's flags.
template <class T>
struct RegressionCall {
  ConstView<T> a;
  ConstView<T> b;
  std::optional<std::span<const double>> weights{};
  double ridge = 0;
  MatrixView<T> x{};
  /// One for each column of b.
  std::span<double> residual_norms{};
  /// Each is only written if it is there. Those of the columns of b lie side by side.
  MatrixView<T> covariance{};
  RealOf<T>* standard_errors = nullptr;
  double degrees_of_freedom = not_a_number;
};

template <class T, class Backend>
HONE_EXPORT void regress_views(Backend& backend, RegressionCall<T>& call, const Options& options,
                               Report& report);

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

template <class A, class B, class X>
void require_shapes(const A& a, Operation operation, const B& b, const X& x) {
  if (b.rows() != equations(a, operation)) {
    throw_misuse("A is ", shape(a), ", so B must have ", equations(a, operation), " rows, but is ",
                 shape(b));
  }
  if (x.rows() != unknowns(a, operation) || x.cols() != b.cols()) {
    throw_misuse("X is ", shape(x), ", but must be ", unknowns(a, operation), " x ", b.cols());
  }
}

}  // namespace hone::detail
