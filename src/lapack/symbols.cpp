// libhone_lapack: LAPACK's own symbols, each of which gives a call to hone or passes it on.

#include <cctype>
#include <chrono>
#include <hone/solver/triangle_checks.hpp>

#include "drivers.hpp"
#include "settings.hpp"
#include "summary.hpp"

// Only LAPACK has this. Naming it makes --as-needed keep a LAPACK whose other routines are all
// found here. No code refers to it, so a program without LAPACK still starts.
asm(".globl ilaver_");

namespace hone::lapack {
namespace {

using Complex = std::complex<double>;
using Int = const int*;
using Text = const char*;

constexpr Length one = 1;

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
Route offer_to_hone(const Real& real, const Request& request, const Take& take) {
  const Size size = request.size;
  if (!real.has_32_bit_integers) {
    return Route::wide_integers;
  }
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
  } catch (const detail::NotHermitian&) {
    // LAPACK takes the diagonal as real.
    return Route::not_ok;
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

/// Counts the call that find_route() serves.
template <Name Routine, class FindRoute>
void record(const Real& real, Size size, const FindRoute& find_route) {
  using Clock = std::chrono::steady_clock;
  const bool is_counted = settings().summary && !real.is_inner_call;
  const Clock::time_point start = is_counted ? Clock::now() : Clock::time_point{};
  const Route route = find_route();
  if (is_counted) {
    const std::string_view symbol = Routine.letters;
    summary().add(symbol.substr(0, symbol.size() - 1), size, route,
                  std::chrono::duration<double>(Clock::now() - start).count());
  }
}

/// take(the real routine) is hone's attempt. The arguments are the routine's own.
template <Name Routine, class Take, class... Arguments>
void serve(const void* caller, const Request& request, int* info, const Take& take,
           Arguments... arguments) {
  const Real real = real_routine<Routine>(caller);
  record<Routine>(real, request.size, [&] {
    const Route route = offer_to_hone(real, request, [&] { return take(real); });
    if (route == Route::hone) {
      *info = 0;
    } else {
      real(arguments...);
    }
    return route;
  });
}

/// For a routine that makes factors, or that reads them from its argument with this number.
template <Name Routine, class T, class... Arguments>
void pass_on(const void* caller, Size size, const T* factors, int position, int* info,
             Arguments... arguments) {
  const Real real = real_routine<Routine>(caller);
  const bool is_refused = settings().factors_unused && real.has_32_bit_integers && position > 0 &&
                          size.rows > 0 && are_lost(factors);
  record<Routine>(real, size, [&] {
    real(arguments...);
    return Route::other_routine;
  });
  // Its results are then NaN, even if the program carries on.
  if (is_refused) {
    refuse_lost_factors(real, Routine, position, info);
  }
}

[[gnu::destructor]] void print_summary() {
  if (settings().summary) {
    summary().print();
  }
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

  Call<T> call(const Real& real) const {
    return {real, {a, n, n, lda}, {b, n, nrhs, ldb}, uplo ? triangle_of(uplo) : std::nullopt, ipiv};
  }
};

template <Name Routine, Method M, class T, class... Arguments>
void serve_plain(const void* caller, const Square<T>& system, int* info, Arguments... arguments) {
  const auto take = [&](const Real& real) { return take_plain<M>(system.call(real)); };
  serve<Routine>(caller, system.request(M, true, system.ldb), info, take, arguments...);
}

template <Name Routine, Method M, class T, class... Arguments>
void serve_mixed(const void* caller, const Square<T>& system, const MixedResults<T>& to, int* info,
                 Arguments... arguments) {
  const Request request = system.request(M, false, to.ldx);
  const auto take = [&](const Real& real) {
    // At the other sizes, `automatic` would start in FP64.
    const bool is_large = hone_is_faster(M, request.size, request.is_complex);
    return take_mixed<M>(system.call(real), to, is_large ? Precision::automatic : Precision::fp32);
  };
  serve<Routine>(caller, request, info, take, arguments...);
}

template <Name Routine, class T>
void serve_fit(const void* caller, const char* trans, const int* m, const int* n, const int* nrhs,
               T* a, const int* lda, T* b, const int* ldb, T* work, const int* lwork, int* info) {
  const bool adjoint = is_letter(trans, std::is_same_v<T, double> ? 'T' : 'C');
  const Index order = std::min(*m, *n);
  const bool valid = (adjoint || is_letter(trans, 'N')) && *lda >= *m && *ldb >= std::max(*m, *n) &&
                     *lwork >= order + std::max<Index>(order, *nrhs);
  const auto take = [&](const Real& real) {
    // `work` must come back with the size that LAPACK would like.
    const int query = -1;
    real(trans, m, n, nrhs, a, lda, b, ldb, work, &query, info, one);
    return take_fit<T>({real, {a, *m, *n, *lda}, {b, std::max(*m, *n), *nrhs, *ldb}},
                       adjoint ? Operation::adjoint : Operation::none);
  };
  serve<Routine>(caller, {Method::qr, {*m, *n, *nrhs}, std::is_same_v<T, Complex>, valid, true},
                 info, take, trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info, one);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): Fortran's names, and
// types.
#define HONE_CALLER __builtin_return_address(0)

/// The drivers. RWORK declares the real workspace that only the complex mixed ones have.
#define HONE_DRIVERS(p, mixed, T, Single, RWORK)                                                  \
  void p##gesv_(Int n, Int nrhs, T* a, Int lda, int* ipiv, T* b, Int ldb, int* info) {            \
    serve_plain<#p "gesv_", Method::lu, T>(HONE_CALLER,                                           \
                                           {nullptr, *n, *nrhs, a, *lda, ipiv, b, *ldb}, info, n, \
                                           nrhs, a, lda, ipiv, b, ldb, info);                     \
  }                                                                                               \
  void p##posv_(Text uplo, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, int* info) {            \
    serve_plain<#p "posv_", Method::cholesky, T>(HONE_CALLER,                                     \
                                                 {uplo, *n, *nrhs, a, *lda, nullptr, b, *ldb},    \
                                                 info, uplo, n, nrhs, a, lda, b, ldb, info, one); \
  }                                                                                               \
  void p##gels_(Text trans, Int m, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, T* work,        \
                Int lwork, int* info) {                                                           \
    serve_fit<#p "gels_">(HONE_CALLER, trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info);     \
  }                                                                                               \
  void mixed##gesv_(Int n, Int nrhs, T* a, Int lda, int* ipiv, T* b, Int ldb, T* x, Int ldx,      \
                    T* work, RWORK(Single* swork, double* rwork), int* iter, int* info) {         \
    serve_mixed<#mixed "gesv_", Method::lu, T>(                                                   \
        HONE_CALLER, {nullptr, *n, *nrhs, a, *lda, ipiv, b, *ldb}, {x, *ldx, work, swork, iter},  \
        info, n, nrhs, a, lda, ipiv, b, ldb, x, ldx, work, RWORK(swork, rwork), iter, info);      \
  }                                                                                               \
  void mixed##posv_(Text uplo, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, T* x, Int ldx,      \
                    T* work, RWORK(Single* swork, double* rwork), int* iter, int* info) {         \
    serve_mixed<#mixed "posv_", Method::cholesky, T>(                                             \
        HONE_CALLER, {uplo, *n, *nrhs, a, *lda, nullptr, b, *ldb}, {x, *ldx, work, swork, iter},  \
        info, uplo, n, nrhs, a, lda, b, ldb, x, ldx, work, RWORK(swork, rwork), iter, info, one); \
  }

/// The routines that make or read factors. Those that read them are `gecon`, `getrs`, `getri` and
/// their kin.
#define HONE_FACTOR_ROUTINES(p, T)                                                                 \
  void p##getrf_(Int m, Int n, T* a, Int lda, int* ipiv, int* info) {                              \
    pass_on<#p "getrf_">(HONE_CALLER, {*m, *n, 0}, a, 0, info, m, n, a, lda, ipiv, info);          \
  }                                                                                                \
  void p##potrf_(Text uplo, Int n, T* a, Int lda, int* info) {                                     \
    pass_on<#p "potrf_">(HONE_CALLER, {*n, *n, 0}, a, 0, info, uplo, n, a, lda, info, one);        \
  }                                                                                                \
  void p##getrs_(Text trans, Int n, Int nrhs, T* a, Int lda, Int ipiv, T* b, Int ldb, int* info) { \
    pass_on<#p "getrs_">(HONE_CALLER, {*n, *n, *nrhs}, a, 4, info, trans, n, nrhs, a, lda, ipiv,   \
                         b, ldb, info, one);                                                       \
  }                                                                                                \
  void p##potrs_(Text uplo, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, int* info) {            \
    pass_on<#p "potrs_">(HONE_CALLER, {*n, *n, *nrhs}, a, 4, info, uplo, n, nrhs, a, lda, b, ldb,  \
                         info, one);                                                               \
  }                                                                                                \
  void p##getri_(Int n, T* a, Int lda, Int ipiv, T* work, Int lwork, int* info) {                  \
    pass_on<#p "getri_">(HONE_CALLER, {*n, *n, 0}, a, *lwork == -1 ? 0 : 2, info, n, a, lda, ipiv, \
                         work, lwork, info);                                                       \
  }                                                                                                \
  void p##potri_(Text uplo, Int n, T* a, Int lda, int* info) {                                     \
    pass_on<#p "potri_">(HONE_CALLER, {*n, *n, 0}, a, 3, info, uplo, n, a, lda, info, one);        \
  }                                                                                                \
  void p##gecon_(Text norm, Int n, T* a, Int lda, double* anorm, double* rcond, T* work,           \
                 void* other_work, int* info) {                                                    \
    pass_on<#p "gecon_">(HONE_CALLER, {*n, *n, 0}, a, 3, info, norm, n, a, lda, anorm, rcond,      \
                         work, other_work, info, one);                                             \
  }                                                                                                \
  void p##pocon_(Text uplo, Int n, T* a, Int lda, double* anorm, double* rcond, T* work,           \
                 void* other_work, int* info) {                                                    \
    pass_on<#p "pocon_">(HONE_CALLER, {*n, *n, 0}, a, 3, info, uplo, n, a, lda, anorm, rcond,      \
                         work, other_work, info, one);                                             \
  }

#define HONE_FIRST(first, second) first
#define HONE_BOTH(first, second) first, second

#pragma GCC visibility push(default)
extern "C" {
HONE_DRIVERS(d, ds, double, float, HONE_FIRST)
HONE_DRIVERS(z, zc, Complex, std::complex<float>, HONE_BOTH)
HONE_FACTOR_ROUTINES(d, double)
HONE_FACTOR_ROUTINES(z, Complex)
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace hone::lapack
