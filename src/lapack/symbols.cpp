// libhone_lapack: LAPACK's own symbols, each of which gives a call to hone or passes it on.

#include <cctype>
#include <chrono>

#include "drivers.hpp"
#include "settings.hpp"
#include "summary.hpp"

namespace hone::lapack {
namespace {

using Complex = std::complex<double>;

/// From races against OpenBLAS on two cores of a Xeon. With more right-hand sides, checking them
/// costs more than the factorization saves.
bool hone_is_faster(Method method, Size size, bool is_complex) {
  constexpr int least_real_lu_order = 512;
  constexpr int least_real_cholesky_order = 1024;
  constexpr int least_complex_order = 2048;
  constexpr int least_fit_order = 16;
  constexpr double least_fit_flops = 2e7;
  constexpr int order_for_each_column = 512;
  const int order = std::min(size.rows, size.cols);
  if (size.right_hand_sides > std::max(order / order_for_each_column, 1)) {
    return false;
  }
  if (method == Method::qr) {
    return order >= least_fit_order && 2.0 * size.rows * size.cols * order >= least_fit_flops;
  }
  if (is_complex) {
    return order >= least_complex_order;
  }
  return order >= (method == Method::lu ? least_real_lu_order : least_real_cholesky_order);
}

struct Request {
  Method method;
  Size size;
  bool is_complex;
  /// Whether LAPACK would accept the arguments other than the sizes.
  bool valid;
  bool promises_factors;
};

template <class Take>
Route offer_to_hone(const Request& request, const Take& take) {
  const Size size = request.size;
  if (!request.valid || std::min({size.rows, size.cols, size.right_hand_sides}) <= 0) {
    return Route::nothing_to_solve;
  }
  if (!settings().all_sizes && !hone_is_faster(request.method, size, request.is_complex)) {
    return Route::lapack_faster;
  }
  if (request.promises_factors && !settings().factors_unused) {
    return Route::factors_wanted;
  }
  try {
    return take() ? Route::hone : Route::not_ok;
  } catch (const std::invalid_argument& error) {
    // The arguments are valid, so this is about the environment, and would come with every call.
    [[maybe_unused]] static const int once =
        std::fprintf(stderr, "libhone_lapack: %s\n", error.what());
    return Route::not_ok;
  } catch (const std::exception&) {
    // Most likely there is no memory for factors, which LAPACK does not need.
    return Route::not_ok;
  }
}

/// The arguments are the routine's own.
template <Name Routine, class Take, class... Arguments>
void serve(const Request& request, int* info, const Take& take, Arguments... arguments) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = settings().summary ? Clock::now() : Clock::time_point{};
  const Route route = offer_to_hone(request, take);
  if (route == Route::hone) {
    *info = 0;
  } else {
    call_real<Routine>(arguments...);
  }
  if (settings().summary) {
    const std::string_view symbol = Routine.letters;
    summary().add(symbol.substr(0, symbol.size() - 1), request.size, route,
                  std::chrono::duration<double>(Clock::now() - start).count());
  }
}

[[gnu::destructor]] void print_summary() {
  summary().print();
}

bool is_letter(const char* argument, char letter) {
  return std::toupper(static_cast<unsigned char>(*argument)) == letter;
}

std::optional<Triangle> triangle_of(const char* uplo) {
  if (is_letter(uplo, 'L')) {
    return Triangle::lower;
  }
  return is_letter(uplo, 'U') ? std::optional(Triangle::upper) : std::nullopt;
}

/// The arguments that describe a square system. Only Cholesky has `uplo`, and only LU `ipiv`.
template <class T>
struct Square {
  const char* uplo;
  int n;
  int nrhs;
  T* a;
  int lda;
  int* ipiv;
  T* b;
  int ldb;

  Request request(Method method, bool promises_factors, int ldx) const {
    const bool valid = std::min({lda, ldb, ldx}) >= n && (uplo == nullptr || triangle_of(uplo));
    return {method, {n, n, nrhs}, std::is_same_v<T, Complex>, valid, promises_factors};
  }

  Call<T> call() const {
    return {{a, n, n, lda}, {b, n, nrhs, ldb}, uplo ? triangle_of(uplo) : std::nullopt, ipiv};
  }
};

template <Name Routine, Method M, class T, class... Arguments>
void serve_plain(const Square<T>& system, int* info, Arguments... arguments) {
  const auto take = [&] { return take_plain<M>(system.call()); };
  serve<Routine>(system.request(M, true, system.ldb), info, take, arguments...);
}

template <class T, class Single>
struct MixedResults {
  T* x;
  int ldx;
  Single* swork;
  int* iter;
  int* info;
};

template <Name Routine, Method M, class T, class Single, class... Arguments>
void serve_mixed(const Square<T>& system, const MixedResults<T, Single>& to,
                 Arguments... arguments) {
  const auto take = [&] {
    const MatrixView<T> x(to.x, system.n, system.nrhs, to.ldx);
    return take_mixed<M>(system.call(), x, to.swork, *to.iter);
  };
  serve<Routine>(system.request(M, false, to.ldx), to.info, take, arguments...);
}

template <Name Routine, class T>
void serve_fit(const char* trans, const int* m, const int* n, const int* nrhs, T* a, const int* lda,
               T* b, const int* ldb, T* work, const int* lwork, int* info) {
  const bool adjoint = is_letter(trans, std::is_same_v<T, double> ? 'T' : 'C');
  const Index order = std::min(*m, *n);
  const bool valid = (adjoint || is_letter(trans, 'N')) && *lda >= *m && *ldb >= std::max(*m, *n) &&
                     *lwork >= order + std::max<Index>(order, *nrhs);
  const auto take = [&] {
    // `work` must come back with the size that LAPACK would like.
    const int query = -1;
    call_real<Routine>(trans, m, n, nrhs, a, lda, b, ldb, work, &query, info, Length{1});
    return take_fit<T>({{a, *m, *n, *lda}, {b, std::max(*m, *n), *nrhs, *ldb}},
                       adjoint ? Operation::adjoint : Operation::none);
  };
  serve<Routine>({Method::qr, {*m, *n, *nrhs}, std::is_same_v<T, Complex>, valid, true}, info, take,
                 trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info, Length{1});
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are Fortran's names.
#pragma GCC visibility push(default)
extern "C" {

void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* ipiv, double* b,
            const int* ldb, int* info) {
  serve_plain<"dgesv_", Method::lu, double>({nullptr, *n, *nrhs, a, *lda, ipiv, b, *ldb}, info, n,
                                            nrhs, a, lda, ipiv, b, ldb, info);
}

void zgesv_(const int* n, const int* nrhs, Complex* a, const int* lda, int* ipiv, Complex* b,
            const int* ldb, int* info) {
  serve_plain<"zgesv_", Method::lu, Complex>({nullptr, *n, *nrhs, a, *lda, ipiv, b, *ldb}, info, n,
                                             nrhs, a, lda, ipiv, b, ldb, info);
}

void dposv_(const char* uplo, const int* n, const int* nrhs, double* a, const int* lda, double* b,
            const int* ldb, int* info) {
  serve_plain<"dposv_", Method::cholesky, double>({uplo, *n, *nrhs, a, *lda, nullptr, b, *ldb},
                                                  info, uplo, n, nrhs, a, lda, b, ldb, info,
                                                  Length{1});
}

void zposv_(const char* uplo, const int* n, const int* nrhs, Complex* a, const int* lda, Complex* b,
            const int* ldb, int* info) {
  serve_plain<"zposv_", Method::cholesky, Complex>({uplo, *n, *nrhs, a, *lda, nullptr, b, *ldb},
                                                   info, uplo, n, nrhs, a, lda, b, ldb, info,
                                                   Length{1});
}

void dgels_(const char* trans, const int* m, const int* n, const int* nrhs, double* a,
            const int* lda, double* b, const int* ldb, double* work, const int* lwork, int* info) {
  serve_fit<"dgels_">(trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info);
}

void zgels_(const char* trans, const int* m, const int* n, const int* nrhs, Complex* a,
            const int* lda, Complex* b, const int* ldb, Complex* work, const int* lwork,
            int* info) {
  serve_fit<"zgels_">(trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info);
}

void dsgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* ipiv, double* b,
             const int* ldb, double* x, const int* ldx, double* work, float* swork, int* iter,
             int* info) {
  serve_mixed<"dsgesv_", Method::lu, double, float>({nullptr, *n, *nrhs, a, *lda, ipiv, b, *ldb},
                                                    {x, *ldx, swork, iter, info}, n, nrhs, a, lda,
                                                    ipiv, b, ldb, x, ldx, work, swork, iter, info);
}

void zcgesv_(const int* n, const int* nrhs, Complex* a, const int* lda, int* ipiv, Complex* b,
             const int* ldb, Complex* x, const int* ldx, Complex* work, std::complex<float>* swork,
             double* rwork, int* iter, int* info) {
  serve_mixed<"zcgesv_", Method::lu, Complex, std::complex<float>>(
      {nullptr, *n, *nrhs, a, *lda, ipiv, b, *ldb}, {x, *ldx, swork, iter, info}, n, nrhs, a, lda,
      ipiv, b, ldb, x, ldx, work, swork, rwork, iter, info);
}

void dsposv_(const char* uplo, const int* n, const int* nrhs, double* a, const int* lda, double* b,
             const int* ldb, double* x, const int* ldx, double* work, float* swork, int* iter,
             int* info) {
  serve_mixed<"dsposv_", Method::cholesky, double, float>(
      {uplo, *n, *nrhs, a, *lda, nullptr, b, *ldb}, {x, *ldx, swork, iter, info}, uplo, n, nrhs, a,
      lda, b, ldb, x, ldx, work, swork, iter, info, Length{1});
}

void zcposv_(const char* uplo, const int* n, const int* nrhs, Complex* a, const int* lda,
             Complex* b, const int* ldb, Complex* x, const int* ldx, Complex* work,
             std::complex<float>* swork, double* rwork, int* iter, int* info) {
  serve_mixed<"zcposv_", Method::cholesky, Complex, std::complex<float>>(
      {uplo, *n, *nrhs, a, *lda, nullptr, b, *ldb}, {x, *ldx, swork, iter, info}, uplo, n, nrhs, a,
      lda, b, ldb, x, ldx, work, swork, rwork, iter, info, Length{1});
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

}  // namespace hone::lapack
