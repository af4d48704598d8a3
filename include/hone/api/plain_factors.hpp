#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "hone/api/adapters.hpp"
#include "hone/api/engine.hpp"

namespace hone {

/// What `factors()` returns: the factors of A in working precision, for use as in LAPACK. Nothing
/// is refined, checked or reported, so a matrix that is nearly singular gives a wrong answer
/// silently.
///
/// It may outlive the `Lu`, `Cholesky` or `Qr` that it came from, and no later change to that
/// affects it. The two, and any copies, share a back end, at which threads take turns.
template <Method M, class Scalar>
class PlainFactors {
 public:
  /// What the triangles and the inverse come as.
  using Matrix = Eigen::MatrixX<Scalar>;

  /// Only `factors()` calls this.
  PlainFactors(std::shared_ptr<void> backend, std::shared_ptr<detail::PlainEngine<Scalar>> engine)
      : held_(std::make_shared<const Held>(Held{std::move(backend), std::move(engine)})) {}

  /// `ok`, or why there is no solution: then every result is NaN, apart from the triangles of a
  /// `singular` LU or a `rank_deficient` QR.
  Status status() const { return engine().status(); }
  /// Whether the status is `Status::ok`.
  bool ok() const { return status() == Status::ok; }

  /// A's height.
  Index rows() const { return engine().rows(); }
  /// A's width.
  Index cols() const { return engine().cols(); }

  /// op(A)⁻¹B. For QR, it is the least-squares or the minimum-norm solution.
  template <detail::RightHandSide B>
  [[nodiscard]] auto solve(const B& b, Operation operation = Operation::none) const {
    return applied(detail::Action::solve, operation, b);
  }

  /// The same into the caller's X, which may be B.
  template <detail::AnyColumns B, detail::AnyColumns X>
  void solve_into(const B& b, X&& x, Operation operation = Operation::none) const {
    apply(detail::Action::solve, operation, b, x);
  }

  /// A⁻¹, or for QR the pseudo-inverse.
  [[nodiscard]] Matrix inverse() const { return extracted(detail::Part::inverse, cols(), rows()); }

  /// L⁻¹B, where A = L Lᴴ.
  template <detail::RightHandSide B>
  [[nodiscard]] auto solve_lower(const B& b) const requires(M == Method::cholesky) {
    return applied(detail::Action::solve_lower, Operation::none, b);
  }

  /// L Z
  template <detail::RightHandSide Z>
  [[nodiscard]] auto multiply_lower(const Z& z) const requires(M == Method::cholesky) {
    return applied(detail::Action::multiply_lower, Operation::none, z);
  }

  /// The factors of A + V Vᴴ, in O(n²) for each column of V. These factors stay as they are.
  template <detail::AnyColumns V>
  [[nodiscard]] PlainFactors updated(const V& v) const requires(M == Method::cholesky) {
    return modified(detail::Modification::update, v);
  }

  /// The same for A − V Vᴴ. If that is not positive definite, the result's status says so.
  template <detail::AnyColumns V>
  [[nodiscard]] PlainFactors downdated(const V& v) const requires(M == Method::cholesky) {
    return modified(detail::Modification::downdate, v);
  }

  /// The same for A with k more rows and columns. The argument has the last k columns of the larger
  /// matrix, and so n + k rows.
  template <detail::AnyColumns V>
  [[nodiscard]] PlainFactors appended(const V& columns) const requires(M == Method::cholesky) {
    return modified(detail::Modification::append, columns);
  }

  /// L in A = L Lᴴ, or in P A = L U. LU's has a unit diagonal. Its pivots were chosen after scaling
  /// the rows, so where those differ in size its other elements may exceed 1.
  [[nodiscard]] Matrix lower() const requires(M != Method::qr) {
    return extracted(detail::Part::lower, rows(), rows());
  }

  /// U in P A = L U, or the square R in A = Q R. For a wide A, it is the R of Aᴴ.
  [[nodiscard]] Matrix upper() const requires(M != Method::cholesky) {
    const Index order = std::min(rows(), cols());
    return extracted(detail::Part::upper, order, order);
  }

  /// P in P A = L U.
  [[nodiscard]] auto permutation() const requires(M == Method::lu) {
    Eigen::PermutationMatrix<Eigen::Dynamic> p(rows());
    int place = 0;
    for (const Index row : engine().row_order()) {
      p.indices()(row) = place++;
    }
    return p;
  }

 private:
  /// The engine goes first.
  struct Held {
    std::shared_ptr<void> backend;
    std::shared_ptr<detail::PlainEngine<Scalar>> engine;
  };

  detail::PlainEngine<Scalar>& engine() const {
    if (!held_) {
      detail::throw_misuse("these factors have been moved from");
    }
    return *held_->engine;
  }

  template <class B, class X>
  void apply(detail::Action action, Operation operation, const B& b, X& x) const {
    detail::through_views<Scalar>(*this, operation, b, x, [&](auto from, auto to) {
      engine().apply(action, operation, from, to);
      return nullptr;
    });
  }

  template <class B>
  auto applied(detail::Action action, Operation operation, const B& b) const {
    auto x = detail::solution_for<M, Scalar>(b, detail::unknowns(*this, operation), false).x;
    apply(action, operation, b, x);
    return x;
  }

  template <class V>
  PlainFactors modified(detail::Modification how, const V& v) const {
    const detail::Operand<Scalar> columns(detail::as_matrix(v));
    std::shared_ptr<detail::PlainEngine<Scalar>> result = engine().modified(how, columns.view());
    return {held_->backend, std::move(result)};
  }

  Matrix extracted(detail::Part part, Index part_rows, Index part_cols) const {
    Matrix result(part_rows, part_cols);
    engine().extract(part, view(result));
    return result;
  }

  std::shared_ptr<const Held> held_;
};

}  // namespace hone
