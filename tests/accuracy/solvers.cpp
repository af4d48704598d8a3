#include "solvers.hpp"

#include <complex>
#include <hone/cpu/cpu.hpp>
#include <limits>
#include <tuple>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): LAPACKE's names.
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <lapacke.h>

#include "../../examples/dispatch.hpp"

namespace {

template <class T>
Eigen::MatrixX<T> narrowed(const MatrixXcd& values) {
  if constexpr (Eigen::NumTraits<T>::IsComplex) {
    return values.cast<T>();
  } else {
    return values.real().cast<T>();
  }
}

/// Returns call(a value of the scalar, its three LAPACK routines).
template <class Call>
auto with_scalar(const ScalarKind& scalar, const Call& call) {
  if (scalar.complex) {
    return scalar.single ? call(std::complex<float>{},
                                std::make_tuple(LAPACKE_cgesv, LAPACKE_cposv, LAPACKE_cgels))
                         : call(std::complex<double>{},
                                std::make_tuple(LAPACKE_zgesv, LAPACKE_zposv, LAPACKE_zgels));
  }
  return scalar.single
             ? call(float{}, std::make_tuple(LAPACKE_sgesv, LAPACKE_sposv, LAPACKE_sgels))
             : call(double{}, std::make_tuple(LAPACKE_dgesv, LAPACKE_dposv, LAPACKE_dgels));
}

}  // namespace

Solved solve_with_hone(const System& system, hone::Options options) {
  return with_scalar(system.scalar, [&]<class T>(T /*scalar*/, const auto& /*routines*/) {
    Eigen::MatrixX<T> stored = narrowed<T>(system.a);
    if (system.by_adjoint) {
      stored.adjointInPlace();
      options.operation = hone::Operation::adjoint;
    }
    if (system.row_major) {
      stored.transposeInPlace();
    }
    const Eigen::MatrixX<T> b = narrowed<T>(system.b);
    Eigen::MatrixX<T> x(system.a.cols(), b.cols());
    hone::Cpu cpu;
    const hone::Report report = dispatch<T>(
        system.method, system.row_major ? hone::view(stored).transpose() : hone::view(stored),
        hone::view(b), hone::view(x), options, cpu);
    return Solved{x.template cast<std::complex<double>>(), report};
  });
}

std::optional<MatrixXcd> solve_with_lapack(const System& system) {
  return with_scalar(system.scalar, [&]<class T>(T /*scalar*/, const auto& routines) {
    const auto& [gesv, posv, gels] = routines;
    const auto m = static_cast<lapack_int>(system.a.rows());
    const auto n = static_cast<lapack_int>(system.a.cols());
    const auto columns = static_cast<lapack_int>(system.b.cols());
    Eigen::MatrixX<T> a = narrowed<T>(system.a);
    Eigen::MatrixX<T> x = Eigen::MatrixX<T>::Zero(std::max(m, n), columns);
    x.topRows(m) = narrowed<T>(system.b);
    std::vector<lapack_int> pivots(n);
    lapack_int info = 0;
    if (system.method == Method::lu) {
      info = gesv(LAPACK_COL_MAJOR, n, columns, a.data(), n, pivots.data(), x.data(), n);
    } else if (system.method == Method::cholesky) {
      info = posv(LAPACK_COL_MAJOR, 'L', n, columns, a.data(), n, x.data(), n);
    } else {
      info = gels(LAPACK_COL_MAJOR, 'N', m, n, columns, a.data(), m, x.data(), std::max(m, n));
    }
    return info == 0 ? std::optional<MatrixXcd>(x.topRows(n).template cast<std::complex<double>>())
                     : std::nullopt;
  });
}

Eigen::MatrixXd r_by_lapack(Eigen::MatrixXd a) {
  const auto m = static_cast<lapack_int>(a.rows());
  Eigen::VectorXd tau(a.cols());
  LAPACKE_dgeqrf(LAPACK_COL_MAJOR, m, static_cast<lapack_int>(a.cols()), a.data(), m, tau.data());
  return a.topRows(a.cols());
}

double inverse_norm_by_lapack(Eigen::MatrixXd a) {
  const auto n = static_cast<lapack_int>(a.rows());
  std::vector<lapack_int> pivots(n);
  if (LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, a.data(), n, pivots.data()) != 0) {
    return std::numeric_limits<double>::infinity();
  }
  LAPACKE_dgetri(LAPACK_COL_MAJOR, n, a.data(), n, pivots.data());
  return a.cwiseAbs().rowwise().sum().maxCoeff<Eigen::PropagateNaN>();
}
