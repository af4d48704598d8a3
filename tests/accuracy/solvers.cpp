#include "solvers.hpp"

#include <complex>
#include <hone/cpu/lane.hpp>
#include <hone/hone.hpp>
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

/// Returns use(the Lu, Cholesky or Qr).
template <class T, class Use>
auto with_factors(Method method, hone::MatrixView<const T> a, const hone::Options& options,
                  const Use& use) {
  if (method == Method::lu) {
    return use(hone::Lu(a, options));
  }
  return method == Method::qr ? use(hone::Qr(a, options)) : use(hone::Cholesky(a, options));
}

template <class T>
hone::Status solve_in_batch(Method method, hone::MatrixView<const T> a, const Eigen::MatrixX<T>& b,
                            Eigen::MatrixX<T>& x, const hone::Options& options) {
  const Index n = a.rows();
  Eigen::MatrixX<T> matrices = Eigen::MatrixX<T>::Ones(n, 3 * n);
  std::copy_n(a.data(), n * n, &matrices(0, n));
  matrices(0, 2 * n) = std::numeric_limits<float>::infinity();
  Eigen::MatrixX<T> columns = b.replicate(1, 3);
  const hone::BatchView<const T> left(matrices.data(), 3, n, n, a.layout());
  const hone::BatchView<T> right(columns.data(), 3, n, b.cols());
  const auto statuses = method == Method::lu ? hone::solve_batch(left, right, right, options)
                                             : hone::solve_spd_batch(left, right, right, options);
  x = columns.middleCols(b.cols(), b.cols());
  return statuses[1];
}

template <class T>
hone::Report solve_by(Call call, Method method, hone::MatrixView<const T> a,
                      const Eigen::MatrixX<T>& b, Eigen::MatrixX<T>& x,
                      const hone::Options& options) {
  if (call == Call::batch) {
    return {.status = solve_in_batch(method, a, b, x, options)};
  }
  if (call == Call::symmetric) {
    return hone::solve_symmetric(a, b, x, options);
  }
  if (call == Call::plain) {
    return {.status = with_factors(method, a, options, [&](auto kept) {
              const auto factors = kept.factors();
              factors.solve_into(b, x, options.operation);
              return factors.status();
            })};
  }
  if constexpr (!Eigen::NumTraits<T>::IsComplex) {
    if (call == Call::parts) {
      return with_factors(method, a, options, [&](auto kept) {
        auto solution = kept.solve(Eigen::MatrixX<std::complex<T>>(std::complex<T>(0, 1) * b));
        x = solution.x.imag();
        return solution.report;
      });
    }
  }
  hone::Cpu cpu;
  if (call == Call::sparse) {
    hone::detail::BackendAccess::lane(cpu).force_sparse_inverse();
  }
  return dispatch<T>(method, a, hone::view(b), hone::view(x), options, cpu);
}

}  // namespace

Solved solve_with_hone(const System& system, hone::Options options, Call call) {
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
    const hone::Report report = solve_by<T>(
        call, system.method, system.row_major ? hone::view(stored).transpose() : hone::view(stored),
        b, x, options);
    return Solved{x.template cast<std::complex<double>>(), report};
  });
}

Solved regress_with_hone(const System& system, const Eigen::VectorXd& weights, double ridge,
                         Eigen::VectorXd& standard_errors_over_s) {
  return with_scalar(system.scalar, [&]<class T>(T /*scalar*/, const auto& /*routines*/) {
    const auto fit =
        hone::regress(narrowed<T>(system.a), narrowed<T>(system.b.col(0)), {weights, ridge});
    standard_errors_over_s = fit.standard_errors().template cast<double>() *
                             (std::sqrt(fit.degrees_of_freedom) / fit.residual_norm);
    return Solved{fit.x.template cast<std::complex<double>>(), fit.report};
  });
}

hone::LogDeterminant<std::complex<double>> determinant_with_hone(const System& system,
                                                                 hone::Precision first_rung,
                                                                 double tolerance) {
  return with_scalar(system.scalar, [&]<class T>(T /*scalar*/, const auto& /*routines*/) {
    const Eigen::MatrixX<T> a = narrowed<T>(system.a);
    const auto d = with_factors(system.method, hone::view(a), {first_rung},
                                [&](auto kept) { return kept.log_determinant(tolerance); });
    return hone::LogDeterminant<std::complex<double>>{d.value, d.sign, d.error, d.status,
                                                      d.precision};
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

Eigen::MatrixXd pseudo_inverse_by_lapack(Eigen::MatrixXd a) {
  const auto m = static_cast<lapack_int>(a.rows());
  const auto n = static_cast<lapack_int>(a.cols());
  Eigen::VectorXd tau(n);
  LAPACKE_dgeqrf(LAPACK_COL_MAJOR, m, n, a.data(), m, tau.data());
  const Eigen::MatrixXd r = a.topRows(n);
  LAPACKE_dorgqr(LAPACK_COL_MAJOR, m, n, n, a.data(), m, tau.data());
  a.transposeInPlace();
  const lapack_int info =
      LAPACKE_dtrtrs(LAPACK_COL_MAJOR, 'U', 'N', 'N', n, m, r.data(), n, a.data(), n);
  return a * (info == 0 ? 1 : std::numeric_limits<double>::quiet_NaN());
}
