// The functions of <hone/hone.h>.

#include <hone/cpu/cpu.hpp>
#include <hone/solve/engine.hpp>
#include <memory>
#include <tuple>

#include "c_arguments.hpp"

using namespace hone;
using namespace hone::detail;

template <class T>
using EnginePointer = std::unique_ptr<Engine<T>>;

// NOLINTNEXTLINE(readability-identifier-naming): its name in C.
struct hone_factors {
  explicit hone_factors(const hone_options& options)
      : cpu(options.threads), own_copy(options.borrow == 0) {}

  Cpu cpu;
  bool own_copy;
  /// One of them is set.
  std::tuple<EnginePointer<double>, EnginePointer<hone_complex>> engines;
  Report report;
};

namespace {

/// The arguments that describe A.
struct Shape {
  char uplo = 'L';
  char trans = 'N';
  Index m = 0;
  Index n = 0;
};

/// Takes those that the method has after any trans, and returns the triangle.
Triangle take_shape(Arguments& arguments, Method method, const Shape& shape) {
  const Triangle triangle =
      method == Method::cholesky ? arguments.triangle(shape.uplo) : Triangle::lower;
  if (method == Method::qr) {
    arguments.size(shape.m);
  }
  arguments.size(shape.n);
  return triangle;
}

template <class T>
Engine<T>& take_engine(Arguments& arguments, hone_factors* factors) {
  Engine<T>* engine =
      factors == nullptr ? nullptr : std::get<EnginePointer<T>>(factors->engines).get();
  arguments.check(engine != nullptr, "is null, or holds the factors of another scalar type");
  return *engine;
}

template <Method M, class T>
int solve_call(const Shape& shape, Index nrhs, const T* a, Index lda, const T* b, Index ldb, T* x,
               Index ldx, const hone_options* options, hone_report* wanted) {
  return guarded(wanted, [&](Arguments& arguments) {
    const Operation operation =
        M == Method::qr ? arguments.operation(shape.trans) : Operation::none;
    const Triangle triangle = take_shape(arguments, M, shape);
    arguments.size(nrhs);
    const auto matrix = arguments.matrix(a, lda, shape.m, shape.n);
    const auto rhs = arguments.matrix(b, ldb, equations(matrix, operation), nrhs);
    const auto solution = arguments.matrix(x, ldx, unknowns(matrix, operation), nrhs);

    const hone_options given = or_defaults(options);
    Cpu cpu(given.threads);
    const auto engine =
        make_engine<M, T>(cpu, shape.m, shape.n, to_options(given, triangle, operation));
    engine->assign(matrix, false, false);
    Report report;
    engine->solve(rhs, solution, no_options, report);
    return report;
  });
}

template <Method M, class T>
int factor_call(const Shape& shape, const T* a, Index lda, const hone_options* options,
                hone_factors** result) {
  if (result != nullptr) {
    *result = nullptr;
  }
  return guarded(nullptr, [&](Arguments& arguments) {
    const Triangle triangle = take_shape(arguments, M, shape);
    const auto matrix = arguments.matrix(a, lda, shape.m, shape.n);
    arguments.skip();
    arguments.check(result != nullptr, "is null");

    const hone_options given = or_defaults(options);
    auto factors = std::make_unique<hone_factors>(given);
    auto& engine = std::get<EnginePointer<T>>(factors->engines);
    engine = make_engine<M, T>(factors->cpu, shape.m, shape.n,
                               to_options(given, triangle, Operation::none));
    engine->assign(matrix, false, factors->own_copy);
    engine->factor();
    *result = factors.release();
    return Report{.status = Status::ok};
  });
}

template <class T>
int reuse_call(hone_factors* factors, char trans, Index nrhs, const T* b, Index ldb, T* x,
               Index ldx, hone_report* wanted) {
  return guarded(wanted, [&](Arguments& arguments) -> const Report& {
    Engine<T>& engine = take_engine<T>(arguments, factors);
    const Operation operation = arguments.operation(trans);
    arguments.size(nrhs);
    const auto rhs = arguments.matrix(b, ldb, equations(engine, operation), nrhs);
    const auto solution = arguments.matrix(x, ldx, unknowns(engine, operation), nrhs);
    engine.solve(rhs, solution, {.operation = operation}, factors->report);
    return factors->report;
  });
}

template <class T>
int update_call(hone_factors* factors, const T* a, Index lda) {
  return guarded(nullptr, [&](Arguments& arguments) {
    Engine<T>& engine = take_engine<T>(arguments, factors);
    engine.assign(arguments.matrix(a, lda, engine.rows(), engine.cols()), true, factors->own_copy);
    engine.factor();
    return Report{.status = Status::ok};
  });
}

}  // namespace

int hone_dgesv(int64_t n, int64_t nrhs, const double* a, int64_t lda, const double* b, int64_t ldb,
               double* x, int64_t ldx) {
  return hone_dgesv_with(n, nrhs, a, lda, b, ldb, x, ldx, nullptr, nullptr);
}

int hone_dgesv_with(int64_t n, int64_t nrhs, const double* a, int64_t lda, const double* b,
                    int64_t ldb, double* x, int64_t ldx, const hone_options* options,
                    hone_report* report) {
  return solve_call<Method::lu>({.m = n, .n = n}, nrhs, a, lda, b, ldb, x, ldx, options, report);
}

int hone_zgesv(int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda, const hone_complex* b,
               int64_t ldb, hone_complex* x, int64_t ldx) {
  return hone_zgesv_with(n, nrhs, a, lda, b, ldb, x, ldx, nullptr, nullptr);
}

int hone_zgesv_with(int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
                    const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx,
                    const hone_options* options, hone_report* report) {
  return solve_call<Method::lu>({.m = n, .n = n}, nrhs, a, lda, b, ldb, x, ldx, options, report);
}

int hone_dposv(char uplo, int64_t n, int64_t nrhs, const double* a, int64_t lda, const double* b,
               int64_t ldb, double* x, int64_t ldx) {
  return hone_dposv_with(uplo, n, nrhs, a, lda, b, ldb, x, ldx, nullptr, nullptr);
}

int hone_dposv_with(char uplo, int64_t n, int64_t nrhs, const double* a, int64_t lda,
                    const double* b, int64_t ldb, double* x, int64_t ldx,
                    const hone_options* options, hone_report* report) {
  return solve_call<Method::cholesky>({.uplo = uplo, .m = n, .n = n}, nrhs, a, lda, b, ldb, x, ldx,
                                      options, report);
}

int hone_zposv(char uplo, int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
               const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx) {
  return hone_zposv_with(uplo, n, nrhs, a, lda, b, ldb, x, ldx, nullptr, nullptr);
}

int hone_zposv_with(char uplo, int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
                    const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx,
                    const hone_options* options, hone_report* report) {
  return solve_call<Method::cholesky>({.uplo = uplo, .m = n, .n = n}, nrhs, a, lda, b, ldb, x, ldx,
                                      options, report);
}

int hone_dgels(char trans, int64_t m, int64_t n, int64_t nrhs, const double* a, int64_t lda,
               const double* b, int64_t ldb, double* x, int64_t ldx) {
  return hone_dgels_with(trans, m, n, nrhs, a, lda, b, ldb, x, ldx, nullptr, nullptr);
}

int hone_dgels_with(char trans, int64_t m, int64_t n, int64_t nrhs, const double* a, int64_t lda,
                    const double* b, int64_t ldb, double* x, int64_t ldx,
                    const hone_options* options, hone_report* report) {
  return solve_call<Method::qr>({.trans = trans, .m = m, .n = n}, nrhs, a, lda, b, ldb, x, ldx,
                                options, report);
}

int hone_zgels(char trans, int64_t m, int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
               const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx) {
  return hone_zgels_with(trans, m, n, nrhs, a, lda, b, ldb, x, ldx, nullptr, nullptr);
}

int hone_zgels_with(char trans, int64_t m, int64_t n, int64_t nrhs, const hone_complex* a,
                    int64_t lda, const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx,
                    const hone_options* options, hone_report* report) {
  return solve_call<Method::qr>({.trans = trans, .m = m, .n = n}, nrhs, a, lda, b, ldb, x, ldx,
                                options, report);
}

int hone_dlu(int64_t n, const double* a, int64_t lda, const hone_options* options,
             hone_factors** factors) {
  return factor_call<Method::lu>({.m = n, .n = n}, a, lda, options, factors);
}

int hone_zlu(int64_t n, const hone_complex* a, int64_t lda, const hone_options* options,
             hone_factors** factors) {
  return factor_call<Method::lu>({.m = n, .n = n}, a, lda, options, factors);
}

int hone_dcholesky(char uplo, int64_t n, const double* a, int64_t lda, const hone_options* options,
                   hone_factors** factors) {
  return factor_call<Method::cholesky>({.uplo = uplo, .m = n, .n = n}, a, lda, options, factors);
}

int hone_zcholesky(char uplo, int64_t n, const hone_complex* a, int64_t lda,
                   const hone_options* options, hone_factors** factors) {
  return factor_call<Method::cholesky>({.uplo = uplo, .m = n, .n = n}, a, lda, options, factors);
}

int hone_dqr(int64_t m, int64_t n, const double* a, int64_t lda, const hone_options* options,
             hone_factors** factors) {
  return factor_call<Method::qr>({.m = m, .n = n}, a, lda, options, factors);
}

int hone_zqr(int64_t m, int64_t n, const hone_complex* a, int64_t lda, const hone_options* options,
             hone_factors** factors) {
  return factor_call<Method::qr>({.m = m, .n = n}, a, lda, options, factors);
}

int hone_dsolve(hone_factors* factors, char trans, int64_t nrhs, const double* b, int64_t ldb,
                double* x, int64_t ldx, hone_report* report) {
  return reuse_call(factors, trans, nrhs, b, ldb, x, ldx, report);
}

int hone_dupdate(hone_factors* factors, const double* a, int64_t lda) {
  return update_call(factors, a, lda);
}

int hone_zsolve(hone_factors* factors, char trans, int64_t nrhs, const hone_complex* b, int64_t ldb,
                hone_complex* x, int64_t ldx, hone_report* report) {
  return reuse_call(factors, trans, nrhs, b, ldb, x, ldx, report);
}

int hone_zupdate(hone_factors* factors, const hone_complex* a, int64_t lda) {
  return update_call(factors, a, lda);
}

void hone_free(hone_factors* factors) {
  delete factors;
}

const char* hone_status_name(int code) {
  switch (code) {
    case HONE_MISUSE:
      return "misuse";
    case HONE_OUT_OF_MEMORY:
      return "out_of_memory";
    case HONE_INTERNAL_ERROR:
      return "internal_error";
    default:
      return code < 0 ? "illegal_argument" : to_string(static_cast<Status>(code)).data();
  }
}

const char* hone_last_error() {
  return last_error.data();
}
