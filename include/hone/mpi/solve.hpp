// The solvers for block-cyclic matrices. They are hone::solve, solve_spd and least_squares, and Lu,
// Cholesky and Qr, with the same options, tests and reports.
//
// Every call is collective over the BLACS grid of A, on which B and X must lie too, in any blocks.
// The ranks pass the same options, and all get the same report. What throws on one rank throws on
// all, unless A's context is no grid there, and a callback on any may cancel. `threads` is for
// hone's kernels on each rank; zero means OpenMP's default.
#pragma once

#include <memory>
#include <type_traits>

#include "hone/api/engine.hpp"
#include "hone/mpi/matrix.hpp"

#ifndef HONE_COMPILED_MPI
#include "hone/mpi/solver.hpp"
#endif

namespace hone::detail {

#ifdef HONE_COMPILED_MPI
template <Method M, class T>
std::unique_ptr<Engine<T, mpi::Matrix>> make_distributed_engine(const mpi::Matrix<const T>& a,
                                                                const Options& options,
                                                                int threads);
#endif

template <Method M, class A, class B, class T>
Report solve_distributed(const mpi::Matrix<A>& a, const mpi::Matrix<B>& b, const mpi::Matrix<T>& x,
                         const Options& options, int threads) {
  const auto engine = make_distributed_engine<M, T>(a, options, threads);
  engine->assign(a, false, false);
  Report report;
  engine->solve(b, x, no_options, report);
  return report;
}

/// The members of `mpi::Lu`, `mpi::Cholesky` and `mpi::Qr`. They must not outlive the grid.
template <Method M, class T>
class DistributedFactorization {
 public:
  /// Keeps a copy of this rank's part of A, unless it is passed as `borrow(A)`.
  explicit DistributedFactorization(const mpi::Matrix<const T>& a, const Options& options = {},
                                    int threads = 1)
      : engine_(make_distributed_engine<M, T>(a, options, threads)) {
    refactor(a);
  }

  /// Only refers to A.
  explicit DistributedFactorization(const mpi::Borrowed<T>& a, const Options& options = {},
                                    int threads = 1)
      : engine_(make_distributed_engine<M, T>(a.matrix, options, threads)) {
    refactor(a);
  }

  /// X may be B. The report is valid until the next solve.
  [[nodiscard]] const Report& solve_into(const mpi::Matrix<const T>& b, const mpi::Matrix<T>& x,
                                         const Options& options = no_options) {
    engine().solve(b, x, options, report_);
    return report_;
  }

  /// Starts again with another matrix of the same shape.
  void refactor(const mpi::Matrix<const T>& a) { take(a, false, true); }
  /// The same, only referring to A.
  void refactor(const mpi::Borrowed<T>& a) { take(a.matrix, false, false); }

  /// Replaces A by a matrix close to it, and keeps the factors for as long as they serve.
  void update(const mpi::Matrix<const T>& a) { take(a, true, true); }
  /// The same, only referring to A.
  void update(const mpi::Borrowed<T>& a) { take(a.matrix, true, false); }

 private:
  void take(const mpi::Matrix<const T>& a, bool keep_factors, bool own_copy) {
    engine().assign(a, keep_factors, own_copy);
    engine().factor();
  }

  Engine<T, mpi::Matrix>& engine() const {
    if (!engine_) {
      throw_misuse("this factorization has been moved from");
    }
    return *engine_;
  }

  std::unique_ptr<Engine<T, mpi::Matrix>> engine_;
  Report report_;
};

}  // namespace hone::detail

namespace hone::mpi {

/// Solves A X = B by LU. X may be B.
template <class A, class B, class T>
[[nodiscard]] Report solve(const Matrix<A>& a, const Matrix<B>& b, const Matrix<T>& x,
                           const Options& options = {}, int threads = 1) {
  return detail::solve_distributed<Method::lu>(a, b, x, options, threads);
}

/// The same by Cholesky, from the triangle that the options name.
template <class A, class B, class T>
[[nodiscard]] Report solve_spd(const Matrix<A>& a, const Matrix<B>& b, const Matrix<T>& x,
                               const Options& options = {}, int threads = 1) {
  return detail::solve_distributed<Method::cholesky>(a, b, x, options, threads);
}

/// Least squares or minimum norm, by QR. With `fallback`, a first rung below FP32 is raised to it.
template <class A, class B, class T>
[[nodiscard]] Report least_squares(const Matrix<A>& a, const Matrix<B>& b, const Matrix<T>& x,
                                   const Options& options = {}, int threads = 1) {
  return detail::solve_distributed<Method::qr>(a, b, x, options, threads);
}

/// `mpi::solve` with the factors kept.
template <class Scalar = double>
class Lu : public detail::DistributedFactorization<Method::lu, Scalar> {
 public:
  using detail::DistributedFactorization<Method::lu, Scalar>::DistributedFactorization;
};

/// Deduces the scalar from A.
template <template <class> class Held, class T>
Lu(const Held<T>&, const Options& = {}, int = 1) -> Lu<std::remove_const_t<T>>;

/// `mpi::solve_spd` with the factors kept.
template <class Scalar = double>
class Cholesky : public detail::DistributedFactorization<Method::cholesky, Scalar> {
 public:
  using detail::DistributedFactorization<Method::cholesky, Scalar>::DistributedFactorization;
};

/// Deduces the scalar from A.
template <template <class> class Held, class T>
Cholesky(const Held<T>&, const Options& = {}, int = 1) -> Cholesky<std::remove_const_t<T>>;

/// `mpi::least_squares` with the factors kept.
template <class Scalar = double>
class Qr : public detail::DistributedFactorization<Method::qr, Scalar> {
 public:
  using detail::DistributedFactorization<Method::qr, Scalar>::DistributedFactorization;
};

/// Deduces the scalar from A.
template <template <class> class Held, class T>
Qr(const Held<T>&, const Options& = {}, int = 1) -> Qr<std::remove_const_t<T>>;

}  // namespace hone::mpi
