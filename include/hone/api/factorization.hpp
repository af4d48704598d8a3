#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "hone/api/engine.hpp"
#include "hone/api/held_matrix.hpp"
#include "hone/api/plain_factors.hpp"

#ifndef HONE_COMPILED
#include "hone/solver/kept_solver.hpp"
#endif

namespace hone {
namespace detail {

/// The members of `Lu`, `Cholesky` and `Qr`, which factor once for any number of solves.
///
/// Every solve is refined and tested as in the single calls, and may factor again in a higher
/// precision, so solving is not const. Threads that call `solve` take turns. They can be moved
/// but not copied.
template <Method M, class Scalar, Backend B>
class Factorization {
 public:
  /// Keeps A: copied, moved from an Eigen rvalue, or only referred to if passed as `borrow(A)`.
  /// Throws std::invalid_argument for a wrong shape or invalid options. A matrix that is singular
  /// or not finite shows in the report of each solve.
  template <HoldableMatrix A>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): this class is no HoldableMatrix.
  explicit Factorization(A&& a, const Options& options = {}) : own_backend_(std::make_shared<B>()) {
    start(std::forward<A>(a), options, *own_backend_);
  }

  /// The same on the caller's back end, which must outlive this object.
  template <HoldableMatrix A>
  Factorization(A&& a, const Options& options, B& backend) {
    start(std::forward<A>(a), options, backend);
  }

  /// A's height.
  Index rows() const { return solver().rows(); }
  /// A's width.
  Index cols() const { return solver().cols(); }

  /// Solves op(A) X = B, and returns X as the kind of Eigen object that B is, or a std::vector.
  ///
  /// A field of `options` that is left at its default keeps the constructor's value, but an
  /// `operation` of the constructor's must be named again. Changing `precision`, `triangle` or
  /// `rank_tolerance` throws.
  template <RightHandSide Rhs>
  [[nodiscard]] SolutionFor<M, Scalar, Rhs> solve(const Rhs& b,
                                                  const Options& options = no_options) {
    const Options merged = solver().options(options);
    auto solution =
        solution_for<M, Scalar>(b, unknowns(*this, merged.operation), merged.use_initial_guess);
    solve_and_report(b, solution.x, options, solution.report);
    return solution;
  }

  /// Writes into the caller's X, which may be B. Each is a view, an Eigen object or a range. The
  /// report is valid until the next solve, which reuses its storage and the workspace.
  template <AnyColumns Rhs, AnyColumns X>
  [[nodiscard]] const Report& solve_into(const Rhs& b, X&& x, const Options& options = no_options) {
    solve_and_report(b, x, options, report_);
    return report_;
  }

  /// Refinement corrects x and nothing else, so this is only as good as the factors. They are made
  /// again in working precision, whatever `fallback` says, unless a tolerance is given and the
  /// estimated error is within it.
  [[nodiscard]] LogDeterminant<Scalar> log_determinant(double tolerance = 0) {
    return solver().log_determinant(tolerance);
  }

  /// The factors in working precision, which are made now if these are in another. Later solves use
  /// them too. To factor only once, give the constructor that precision.
  [[nodiscard]] PlainFactors<M, Scalar> factors() {
    return {own_backend_, solver().plain_factors()};
  }

  /// Starts again with another matrix of the same shape. The storage is reused, unless that
  /// calls for another kind of factors.
  template <HoldableMatrix A>
  void refactor(A&& a) {
    replace(std::forward<A>(a), false);
  }

  /// Replaces A by a matrix close to it, and keeps the factors. Solves are refined and tested
  /// against the new matrix. It is factored when that becomes quicker, unless `fallback` is off,
  /// and at once if its rows or columns need other scales.
  template <HoldableMatrix A>
  void update(A&& a) {
    replace(std::forward<A>(a), true);
  }

 private:
  template <class Rhs, class X>
  void solve_and_report(const Rhs& b, X& x, const Options& options, Report& report) {
    solve_through_views<Scalar>(
        *this, solver().options(options).operation, b, x, report,
        [&](auto from, auto to) { solver().solve(from, to, options, report); });
  }

  template <class A>
  void start(A&& a, const Options& options, B& backend) {
    if constexpr (require_scalar<Scalar>()) {
      // Checked before A is moved from, so that a mistake does not cost the caller the matrix.
      require_shape(M, a);
      solver_ = make_engine<M, Scalar>(backend, a.rows(), a.cols(), options);
      take(std::forward<A>(a), false);
    }
  }

  template <class A>
  void replace(A&& a, bool keep_factors) {
    if (a.rows() != rows() || a.cols() != cols()) {
      throw_misuse("the new matrix is ", shape(a), ", but the factors are ", shape(*this));
    }
    take(std::forward<A>(a), keep_factors);
  }

  template <class A>
  void take(A&& a, bool keep_factors) {
    static_assert(std::is_same_v<ScalarOf<A>, Scalar>,
                  "this factorization has another scalar type");
    std::shared_ptr<const void> adopted;
    if constexpr (!AnyMatrix<A>) {
      solver().assign(a.view, keep_factors, false);
    } else if constexpr (WorthAdopting<A>) {
      const auto owned =
          std::make_shared<const typename std::remove_cvref_t<A>::PlainObject>(std::forward<A>(a));
      solver().assign(view(*owned), keep_factors, false);
      adopted = owned;
    } else {
      solver().assign(Operand<Scalar>(a).view(), keep_factors, true);
    }
    adopted_ = std::move(adopted);
    solver().factor();
  }

  KeptEngine<Scalar>& solver() const {
    if (!solver_) {
      throw_misuse("this factorization has been moved from");
    }
    return *solver_;
  }

  std::shared_ptr<B> own_backend_;
  std::shared_ptr<const void> adopted_;
  std::unique_ptr<KeptEngine<Scalar>> solver_;
  Report report_;
};

}  // namespace detail

/// `hone::solve` with the factors kept: `hone::Lu lu(A);`
template <class Scalar = double, detail::Backend Backend = Cpu>
class Lu : public detail::Factorization<Method::lu, Scalar, Backend> {
 public:
  using detail::Factorization<Method::lu, Scalar, Backend>::Factorization;
};

/// `hone::solve_spd` with the factors kept: `hone::Cholesky cholesky(A);`
template <class Scalar = double, detail::Backend Backend = Cpu>
class Cholesky : public detail::Factorization<Method::cholesky, Scalar, Backend> {
 public:
  using detail::Factorization<Method::cholesky, Scalar, Backend>::Factorization;
};

/// `hone::least_squares` with the factors kept: `hone::Qr qr(A);`
template <class Scalar = double, detail::Backend Backend = Cpu>
class Qr : public detail::Factorization<Method::qr, Scalar, Backend> {
 public:
  using detail::Factorization<Method::qr, Scalar, Backend>::Factorization;
};

/// Deduces the scalar from A.
template <detail::HoldableMatrix A>
Lu(A&&, const Options& = {}) -> Lu<detail::ScalarOf<A>>;
/// Deduces the back end too.
template <detail::HoldableMatrix A, detail::Backend Backend>
Lu(A&&, const Options&, Backend&) -> Lu<detail::ScalarOf<A>, Backend>;

/// Deduces the scalar from A.
template <detail::HoldableMatrix A>
Cholesky(A&&, const Options& = {}) -> Cholesky<detail::ScalarOf<A>>;
/// Deduces the back end too.
template <detail::HoldableMatrix A, detail::Backend Backend>
Cholesky(A&&, const Options&, Backend&) -> Cholesky<detail::ScalarOf<A>, Backend>;

/// Deduces the scalar from A.
template <detail::HoldableMatrix A>
Qr(A&&, const Options& = {}) -> Qr<detail::ScalarOf<A>>;
/// Deduces the back end too.
template <detail::HoldableMatrix A, detail::Backend Backend>
Qr(A&&, const Options&, Backend&) -> Qr<detail::ScalarOf<A>, Backend>;

}  // namespace hone
