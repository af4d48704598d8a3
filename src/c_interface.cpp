// The functions of <hone/hone.h>.

#include <hone/api/batch.hpp>
#include <hone/api/engine.hpp>
#include <hone/cpu/cpu.hpp>
#include <memory>
#include <variant>
#include <vector>

#include "c_arguments.hpp"

using namespace hone;
using namespace hone::detail;

/// What a handle has: a solver with its matrix, or after a modification only plain factors.
template <class T>
struct Held {
  std::unique_ptr<KeptEngine<T>> solver;
  std::shared_ptr<PlainEngine<T>> modified{};

  Index rows() const { return modified ? modified->rows() : solver->rows(); }
  Index cols() const { return modified ? modified->cols() : solver->cols(); }
  std::shared_ptr<PlainEngine<T>> plain() const {
    return modified ? modified : solver->plain_factors();
  }
};

// NOLINTNEXTLINE(readability-identifier-naming): its name in C.
struct hone_factors {
  explicit hone_factors(const hone_options& options)
      : cpu(options.threads), own_copy(options.borrow == 0) {}

  Cpu cpu;
  bool own_copy;
  std::variant<Held<float>, Held<double>, Held<hone_complex_float>, Held<hone_complex>> held;
  Report report;
};

namespace {

/// The arguments that describe A.
struct Shape {
  char uplo = 'L';
  char trans = 'N';
  Index m = 0;
  Index n = 0;
  /// Set if LU is given one triangle.
  std::optional<Symmetry> mirrored{};
};

/// Takes those that the method has after any trans, and returns the triangle.
Triangle take_shape(Arguments& arguments, Method method, const Shape& shape) {
  const Triangle triangle = method == Method::cholesky || shape.mirrored
                                ? arguments.triangle(shape.uplo)
                                : Triangle::automatic;
  if (method == Method::qr) {
    arguments.size(shape.m);
  }
  arguments.size(shape.n);
  return triangle;
}

template <class T>
Held<T>& take_held(Arguments& arguments, hone_factors* factors) {
  arguments.check(factors != nullptr && std::holds_alternative<Held<T>>(factors->held),
                  "is null, or holds the factors of another scalar type");
  return std::get<Held<T>>(factors->held);
}

template <class T>
KeptEngine<T>& take_engine(Arguments& arguments, hone_factors* factors) {
  const Held<T>& held = take_held<T>(arguments, factors);
  if (held.modified) {
    throw_misuse(
        "modified factors have no matrix to refine against: use hone_?apply or hone_?extract");
  }
  return *held.solver;
}

template <class T>
void store_if_wanted(T* to, T value) {
  if (to != nullptr) {
    *to = value;
  }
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
    const Options chosen = to_options(given, triangle, operation);
    Report report;
    shape.mirrored
        ? solve_mirrored_views<T>(cpu, *shape.mirrored, matrix, rhs, solution, chosen, report)
        : solve_views<M, T>(cpu, matrix, rhs, solution, chosen, report);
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
    auto& engine = factors->held.emplace<Held<T>>().solver;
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

template <class T, class Real = RealOf<T>>
int regress_call(Index m, Index n, const T* a, Index lda, const T* b, double ridge,
                 const Real* weights, T* x, Real* residual_norm, Real* standard_errors,
                 T* covariance, Index ldc, const hone_options* options, hone_report* wanted) {
  return guarded(wanted, [&](Arguments& arguments) {
    arguments.size(m);
    arguments.size(n);
    RegressionCall<T> call{arguments.matrix(a, lda, m, n), arguments.vector(b, m)};
    call.ridge = ridge;
    const std::vector<double> wide_weights(weights, weights == nullptr ? weights : weights + m);
    if (weights != nullptr) {
      call.weights = wide_weights;
    }
    arguments.skip(2);
    call.x = arguments.vector(x, n);
    call.standard_errors = standard_errors;
    arguments.skip(2);
    if (covariance != nullptr) {
      call.covariance = arguments.matrix(covariance, ldc, n, n);
    }

    const hone_options given = or_defaults(options);
    Cpu cpu(given.threads);
    Report report;
    double norm = not_a_number;
    call.residual_norms = std::span(&norm, 1);
    regress_views(cpu, call, to_options(given, Triangle::automatic, Operation::none), report);
    store_if_wanted(residual_norm, static_cast<Real>(norm));
    return report;
  });
}

/// The three arguments that describe a batch.
template <class T>
struct Strided {
  T* data;
  Index leading_dimension;
  Index stride;

  BatchView<T> take(Arguments& arguments, Index count, Index rows, Index cols) const {
    const auto first = arguments.matrix(data, leading_dimension, rows, count == 0 ? 0 : cols);
    return {first.data(), count, rows, cols, leading_dimension, arguments.size(stride)};
  }
};

template <Method M, class T>
int batch_call(char uplo, Index count, Index n, Index nrhs, Strided<const T> a, Strided<const T> b,
               Strided<T> x, int* statuses, const hone_options* options) {
  return guarded(nullptr, [&](Arguments& arguments) {
    const Triangle triangle =
        M == Method::cholesky ? arguments.triangle(uplo) : Triangle::automatic;
    arguments.size(count);
    arguments.size(n);
    arguments.size(nrhs);
    const auto matrices = a.take(arguments, count, n, n);
    const auto rhs = b.take(arguments, count, n, nrhs);
    const auto solutions = x.take(arguments, count, n, nrhs);
    arguments.vector(statuses, count);

    const hone_options given = or_defaults(options);
    Cpu cpu(given.threads);
    Status worst = Status::ok;
    for (const Status status : solve_batch_views<M, T>(
             cpu, matrices, rhs, solutions, to_options(given, triangle, Operation::none))) {
      *statuses++ = static_cast<int>(status);
      worst = std::max(worst, status);
    }
    return Report{.status = worst};
  });
}

template <class T>
int determinant_call(hone_factors* factors, double tolerance, double* value, T* sign,
                     double* error) {
  return guarded(nullptr, [&](Arguments& arguments) {
    const auto determinant = take_engine<T>(arguments, factors).log_determinant(tolerance);
    store_if_wanted(value, determinant.value);
    store_if_wanted(sign, determinant.sign);
    store_if_wanted(error, determinant.error);
    return Report{.status = determinant.status};
  });
}

template <class T>
int apply_call(hone_factors* factors, int action, char trans, Index nrhs, const T* b, Index ldb,
               T* x, Index ldx) {
  return guarded(nullptr, [&](Arguments& arguments) {
    const Held<T>& engine = take_held<T>(arguments, factors);
    arguments.check(action >= HONE_SOLVE && action <= HONE_MULTIPLY_LOWER, "is no action");
    const Operation operation = arguments.operation(trans);
    arguments.size(nrhs);
    const auto rhs = arguments.matrix(b, ldb, equations(engine, operation), nrhs);
    const auto result = arguments.matrix(x, ldx, unknowns(engine, operation), nrhs);
    const auto plain = engine.plain();
    plain->apply(static_cast<Action>(action), operation, rhs, result);
    return Report{.status = plain->status()};
  });
}

template <class T>
int extract_call(hone_factors* factors, int part, T* to, Index ldt) {
  return guarded(nullptr, [&](Arguments& arguments) {
    const Held<T>& engine = take_held<T>(arguments, factors);
    arguments.check(part >= HONE_LOWER && part <= HONE_INVERSE, "is no part");
    const Index order = std::min(engine.rows(), engine.cols());
    const auto result = part == HONE_INVERSE
                            ? arguments.matrix(to, ldt, engine.cols(), engine.rows())
                            : arguments.matrix(to, ldt, order, order);
    const auto plain = engine.plain();
    plain->extract(static_cast<Part>(part), result);
    return Report{.status = plain->status()};
  });
}

template <class T>
int modify_call(hone_factors* factors, int how, Index k, const T* v, Index ldv) {
  return guarded(nullptr, [&](Arguments& arguments) {
    Held<T>& held = take_held<T>(arguments, factors);
    arguments.check(how >= HONE_ADD && how <= HONE_APPEND, "is no modification");
    arguments.size(k);
    const auto columns = arguments.matrix(v, ldv, held.rows() + (how == HONE_APPEND ? k : 0), k);
    std::shared_ptr<PlainEngine<T>> result =
        held.plain()->modified(static_cast<Modification>(how), columns);
    const Status status = result->status();
    if (status == Status::ok) {
      held = {nullptr, std::move(result)};
    }
    return Report{.status = status};
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HONE_SYSTEM(T) const T *a, int64_t lda, const T *b, int64_t ldb, T *x, int64_t ldx
#define HONE_WITH const hone_options *options, hone_report *report
#define HONE_FACTORED(T) \
  const T *a, int64_t lda, const hone_options *options, hone_factors **factors
#define HONE_BATCH(T)                                                                            \
  int64_t count, int64_t n, int64_t nrhs, const T *a, int64_t lda, int64_t stride_a, const T *b, \
      int64_t ldb, int64_t stride_b, T *x, int64_t ldx, int64_t stride_x, int *statuses,         \
      const hone_options *options

/// Both forms of a single solve. The last arguments are its first parameters.
#define HONE_SOLVER(name, T, M, shape, ...)                                      \
  int hone_##name(__VA_ARGS__, int64_t nrhs, HONE_SYSTEM(T)) {                   \
    return solve_call<M>(shape, nrhs, a, lda, b, ldb, x, ldx, nullptr, nullptr); \
  }                                                                              \
  int hone_##name##_with(__VA_ARGS__, int64_t nrhs, HONE_SYSTEM(T), HONE_WITH) { \
    return solve_call<M>(shape, nrhs, a, lda, b, ldb, x, ldx, options, report);  \
  }

#define HONE_CALLS(p, T, R)                                                                        \
  HONE_SOLVER(p##gesv, T, Method::lu, (Shape{.m = n, .n = n}), int64_t n)                          \
  HONE_SOLVER(p##posv, T, Method::cholesky, (Shape{uplo, 'N', n, n}), char uplo, int64_t n)        \
  HONE_SOLVER(p##hesv, T, Method::lu, (Shape{uplo, 'N', n, n, Symmetry::hermitian}), char uplo,    \
              int64_t n)                                                                           \
  HONE_SOLVER(p##sysv, T, Method::lu, (Shape{uplo, 'N', n, n, Symmetry::symmetric}), char uplo,    \
              int64_t n)                                                                           \
  HONE_SOLVER(p##gels, T, Method::qr, (Shape{'L', trans, m, n}), char trans, int64_t m, int64_t n) \
  int hone_##p##regress(int64_t m, int64_t n, const T* a, int64_t lda, const T* b, double ridge,   \
                        const R* weights, T* x, R* residual_norm, R* standard_errors,              \
                        T* covariance, int64_t ldc, HONE_WITH) {                                   \
    return regress_call(m, n, a, lda, b, ridge, weights, x, residual_norm, standard_errors,        \
                        covariance, ldc, options, report);                                         \
  }                                                                                                \
  int hone_##p##gesv_batch(HONE_BATCH(T)) {                                                        \
    return batch_call<Method::lu, T>('L', count, n, nrhs, {a, lda, stride_a}, {b, ldb, stride_b},  \
                                     {x, ldx, stride_x}, statuses, options);                       \
  }                                                                                                \
  int hone_##p##posv_batch(char uplo, HONE_BATCH(T)) {                                             \
    return batch_call<Method::cholesky, T>(uplo, count, n, nrhs, {a, lda, stride_a},               \
                                           {b, ldb, stride_b}, {x, ldx, stride_x}, statuses,       \
                                           options);                                               \
  }                                                                                                \
  int hone_##p##lu(int64_t n, HONE_FACTORED(T)) {                                                  \
    return factor_call<Method::lu>({.m = n, .n = n}, a, lda, options, factors);                    \
  }                                                                                                \
  int hone_##p##cholesky(char uplo, int64_t n, HONE_FACTORED(T)) {                                 \
    return factor_call<Method::cholesky>({uplo, 'N', n, n}, a, lda, options, factors);             \
  }                                                                                                \
  int hone_##p##qr(int64_t m, int64_t n, HONE_FACTORED(T)) {                                       \
    return factor_call<Method::qr>({.m = m, .n = n}, a, lda, options, factors);                    \
  }                                                                                                \
  int hone_##p##solve(hone_factors* factors, char trans, int64_t nrhs, const T* b, int64_t ldb,    \
                      T* x, int64_t ldx, hone_report* report) {                                    \
    return reuse_call(factors, trans, nrhs, b, ldb, x, ldx, report);                               \
  }                                                                                                \
  int hone_##p##update(hone_factors* factors, const T* a, int64_t lda) {                           \
    return update_call(factors, a, lda);                                                           \
  }                                                                                                \
  int hone_##p##log_determinant(hone_factors* factors, double tolerance, double* value, T* sign,   \
                                double* error) {                                                   \
    return determinant_call(factors, tolerance, value, sign, error);                               \
  }                                                                                                \
  int hone_##p##apply(hone_factors* factors, int action, char trans, int64_t nrhs, const T* b,     \
                      int64_t ldb, T* x, int64_t ldx) {                                            \
    return apply_call(factors, action, trans, nrhs, b, ldb, x, ldx);                               \
  }                                                                                                \
  int hone_##p##extract(hone_factors* factors, int part, T* to, int64_t ldt) {                     \
    return extract_call(factors, part, to, ldt);                                                   \
  }                                                                                                \
  int hone_##p##modify(hone_factors* factors, int how, int64_t k, const T* v, int64_t ldv) {       \
    return modify_call(factors, how, k, v, ldv);                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

HONE_FOR_EACH_SCALAR(HONE_CALLS)

int hone_row_order(hone_factors* factors, int64_t n, int64_t* rows) {
  return guarded(nullptr, [&](Arguments& arguments) {
    arguments.check(factors != nullptr, "is null");
    const auto write_order = [&](const auto& engine) {
      arguments.check(n == engine.rows(), "is ", n, ", but A has ", engine.rows(), " rows");
      arguments.vector(rows, n);
      const auto plain = engine.plain();
      std::ranges::copy(plain->row_order(), rows);
      return Report{.status = plain->status()};
    };
    return std::visit(write_order, factors->held);
  });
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
