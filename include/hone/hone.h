/* The solvers for C. Link hone::compiled.
 *
 * As in LAPACK's dsgesv, matrices are column-major, A and B are left unchanged, and the solution
 * goes to X. There is no workspace and no ipiv. X may be B, but may not overlap A. No call prints,
 * exits or throws.
 *
 * Each call has four forms, and ? stands for their letter: s for float, d for double, c for float
 * complex and z for double complex. T is that scalar, and R its real type. So hone_dgesv takes
 * doubles.
 */
#pragma once

#include <stdint.h>

#include "hone/version.h"

#define HONE_C_EXPORT __attribute__((visibility("default")))

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */
#ifdef __cplusplus
#include <complex>
typedef std::complex<double> hone_complex;
typedef std::complex<float> hone_complex_float;
extern "C" {
#else
typedef double _Complex hone_complex;      /* In C++, it is std::complex. */
typedef float _Complex hone_complex_float; /* Likewise. */
#endif

/* What a call returns. From -1 to -99, argument number -code is illegal. After a negative code, X
 * is as it was. Where X is B, a column that would be NaN is also left as it was. */
enum {
  HONE_OK = 0,                    /* X passes the test and has digits, and A is not singular. */
  HONE_ILL_CONDITIONED = 1,       /* No digit of X is promised. */
  HONE_RANK_DEFICIENT = 2,        /* X is the least-squares solution of least norm. */
  HONE_NOT_CONVERGED = 3,         /* X is the best iterate. */
  HONE_NOT_POSITIVE_DEFINITE = 4, /* X is NaN. */
  HONE_SINGULAR = 5,              /* X is NaN. */
  HONE_NON_FINITE = 6,       /* NaN or infinity in the input, or X overflows: that column is NaN. */
  HONE_MISUSE = -100,        /* Options or arguments that do not fit: see hone_last_error. */
  HONE_OUT_OF_MEMORY = -101, /* An allocation failed. */
  HONE_INTERNAL_ERROR = -102 /* A fault in hone. */
};

/* The formats of the factorization's matrix products. */
enum {
  HONE_AUTOMATIC,
  HONE_INT16,
  HONE_BF16,
  HONE_FP16,
  HONE_TF32,
  HONE_FP21,
  HONE_BF16X3,
  HONE_FP16X3,
  HONE_FP32,
  HONE_FP64
};

/* Zero is the default of every field, so start from `hone_options options = {0};`. A null pointer
 * also gives the defaults. */
typedef struct hone_options {
  int precision;     /* The first rung. */
  int no_fallback;   /* Never factor again in a higher precision. */
  int full_accuracy; /* Take X to its last digit, and bound its error. */
  int max_steps;     /* On each rung. A negative number gives the unrefined solution. */
  int threads;       /* Zero is OpenMP's default. */
  int borrow; /* Kept factors refer to the caller's A, which must outlive them, instead of a copy.
               */
  double tolerance;      /* A backward error to stop at. Zero asks for the componentwise test. */
  double rank_tolerance; /* As in hone::Options. */
  int sampled_check;     /* Negative tests each of many columns, and not random combinations. */
  double determinant_tolerance; /* As in hone::Options. */
} hone_options;

/* The figures of hone::Report. One that is not known is NaN, or -1 for the rank. */
typedef struct hone_report {
  int status;                 /* What the call returned. */
  int precision;              /* Of the factors that gave X. */
  int steps;                  /* Of refinement, with those factors. */
  int attempts;               /* The number of rungs that were tried. */
  int64_t rank;               /* Of A. */
  double backward_error;      /* Of the worst column. */
  double componentwise_error; /* With full_accuracy. */
  double forward_error;       /* With full_accuracy: a bound on the relative error of X. */
  double condition;           /* An estimate, for the scaled A. */
  double shift;               /* Cholesky factored A + shift diag(A). */
  double error_estimate;      /* The likely relative error of X. */
  int sampled_check;          /* Whether that was done, and not a test of every column. */
  int64_t sparse_elements;    /* The size of the sparse inverse that was used, or zero. */
} hone_report;

/* A matrix with its factors, for any number of solves. It serves one thread at a time. */
typedef struct hone_factors hone_factors;

/* The actions of hone_?apply. The last two are for Cholesky. */
enum { HONE_SOLVE, HONE_SOLVE_LOWER, HONE_MULTIPLY_LOWER };

/* The parts of hone_?extract. Cholesky has no upper one, and QR no lower one. */
enum { HONE_LOWER, HONE_UPPER, HONE_INVERSE };

/* The modifications of hone_?modify: an update, a downdate, and more rows and columns. */
enum { HONE_ADD, HONE_SUBTRACT, HONE_APPEND };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define HONE_FOR_EACH_SCALAR(CALLS)   \
  CALLS(s, float, float)              \
  CALLS(d, double, double)            \
  CALLS(c, hone_complex_float, float) \
  CALLS(z, hone_complex, double)

/* hone_?gesv: A X = B for a square A, by LU. Here and below, the form with _with adds options and a
 * report, either of which may be null. */
#define HONE_CALLS(p, T, R)                                                                      \
  HONE_C_EXPORT int hone_##p##gesv(int64_t n, int64_t nrhs, const T* a, int64_t lda, const T* b, \
                                   int64_t ldb, T* x, int64_t ldx);                              \
  HONE_C_EXPORT int hone_##p##gesv_with(int64_t n, int64_t nrhs, const T* a, int64_t lda,        \
                                        const T* b, int64_t ldb, T* x, int64_t ldx,              \
                                        const hone_options* options, hone_report* report);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?posv: the same for a positive definite A, by Cholesky from its triangle uplo: 'L' or 'U'.
 */
#define HONE_CALLS(p, T, R)                                                                      \
  HONE_C_EXPORT int hone_##p##posv(char uplo, int64_t n, int64_t nrhs, const T* a, int64_t lda,  \
                                   const T* b, int64_t ldb, T* x, int64_t ldx);                  \
  HONE_C_EXPORT int hone_##p##posv_with(char uplo, int64_t n, int64_t nrhs, const T* a,          \
                                        int64_t lda, const T* b, int64_t ldb, T* x, int64_t ldx, \
                                        const hone_options* options, hone_report* report);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?hesv: the same for a Hermitian A that may be indefinite. Here and for Cholesky, a diagonal
 * that is plainly not real is HONE_MISUSE. */
#define HONE_CALLS(p, T, R)                                                                      \
  HONE_C_EXPORT int hone_##p##hesv(char uplo, int64_t n, int64_t nrhs, const T* a, int64_t lda,  \
                                   const T* b, int64_t ldb, T* x, int64_t ldx);                  \
  HONE_C_EXPORT int hone_##p##hesv_with(char uplo, int64_t n, int64_t nrhs, const T* a,          \
                                        int64_t lda, const T* b, int64_t ldb, T* x, int64_t ldx, \
                                        const hone_options* options, hone_report* report);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?sysv: the same for an A that equals its transpose. */
#define HONE_CALLS(p, T, R)                                                                      \
  HONE_C_EXPORT int hone_##p##sysv(char uplo, int64_t n, int64_t nrhs, const T* a, int64_t lda,  \
                                   const T* b, int64_t ldb, T* x, int64_t ldx);                  \
  HONE_C_EXPORT int hone_##p##sysv_with(char uplo, int64_t n, int64_t nrhs, const T* a,          \
                                        int64_t lda, const T* b, int64_t ldb, T* x, int64_t ldx, \
                                        const hone_options* options, hone_report* report);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?gels: the least-squares or minimum-norm solution of op(A) X = B for an m by n A, by QR.
 * trans is 'N', 'T' or 'C'. B has the rows of op(A), and X has a row for each of its columns. */
#define HONE_CALLS(p, T, R)                                                                    \
  HONE_C_EXPORT int hone_##p##gels(char trans, int64_t m, int64_t n, int64_t nrhs, const T* a, \
                                   int64_t lda, const T* b, int64_t ldb, T* x, int64_t ldx);   \
  HONE_C_EXPORT int hone_##p##gels_with(                                                       \
      char trans, int64_t m, int64_t n, int64_t nrhs, const T* a, int64_t lda, const T* b,     \
      int64_t ldb, T* x, int64_t ldx, const hone_options* options, hone_report* report);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?regress: hone::regress, for an m by n A and one column b. Any pointer after ridge but x may
 * be null. Without standard_errors and covariance, x can come from quicker factors. */
#define HONE_CALLS(p, T, R)                                                                      \
  HONE_C_EXPORT int hone_##p##regress(int64_t m, int64_t n, const T* a, int64_t lda, const T* b, \
                                      double ridge, const R* weights, T* x, R* residual_norm,    \
                                      R* standard_errors, T* covariance, int64_t ldc,            \
                                      const hone_options* options, hone_report* report);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?gesv_batch and hone_?posv_batch: count systems, whose matrices lie a stride of elements
 * apart. Each gets its own code in statuses. The call returns the largest, or a negative code. */
#define HONE_CALLS(p, T, R)                                                                      \
  HONE_C_EXPORT int hone_##p##gesv_batch(int64_t count, int64_t n, int64_t nrhs, const T* a,     \
                                         int64_t lda, int64_t stride_a, const T* b, int64_t ldb, \
                                         int64_t stride_b, T* x, int64_t ldx, int64_t stride_x,  \
                                         int* statuses, const hone_options* options);            \
  HONE_C_EXPORT int hone_##p##posv_batch(                                                        \
      char uplo, int64_t count, int64_t n, int64_t nrhs, const T* a, int64_t lda,                \
      int64_t stride_a, const T* b, int64_t ldb, int64_t stride_b, T* x, int64_t ldx,            \
      int64_t stride_x, int* statuses, const hone_options* options);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?lu, hone_?cholesky and hone_?qr factor A, and set *factors, to null on failure. A matrix
 * that is singular, indefinite or not finite is no failure here: it shows in what each later call
 * returns. */
#define HONE_CALLS(p, T, R)                                                                       \
  HONE_C_EXPORT int hone_##p##lu(int64_t n, const T* a, int64_t lda, const hone_options* options, \
                                 hone_factors** factors);                                         \
  HONE_C_EXPORT int hone_##p##cholesky(char uplo, int64_t n, const T* a, int64_t lda,             \
                                       const hone_options* options, hone_factors** factors);      \
  HONE_C_EXPORT int hone_##p##qr(int64_t m, int64_t n, const T* a, int64_t lda,                   \
                                 const hone_options* options, hone_factors** factors);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?solve: op(A) X = B, refined and tested like the single calls. The report may be null.
 * hone_?update replaces A by a matrix of the same shape, and keeps the factors while they serve. */
#define HONE_CALLS(p, T, R)                                                                      \
  HONE_C_EXPORT int hone_##p##solve(hone_factors* factors, char trans, int64_t nrhs, const T* b, \
                                    int64_t ldb, T* x, int64_t ldx, hone_report* report);        \
  HONE_C_EXPORT int hone_##p##update(hone_factors* factors, const T* a, int64_t lda);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?log_determinant: the fields of hone::LogDeterminant, whose status it returns. Any of the
 * three pointers may be null. A tolerance of zero asks for factors in working precision. */
#define HONE_CALLS(p, T, R)                                                            \
  HONE_C_EXPORT int hone_##p##log_determinant(hone_factors* factors, double tolerance, \
                                              double* value, T* sign, double* error);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone::PlainFactors, whose status they return: nothing is refined or tested. hone_?apply takes an
 * action. hone_?extract writes a whole part, with its zeros: n by m for the inverse, and otherwise
 * square. */
#define HONE_CALLS(p, T, R)                                                                      \
  HONE_C_EXPORT int hone_##p##apply(hone_factors* factors, int action, char trans, int64_t nrhs, \
                                    const T* b, int64_t ldb, T* x, int64_t ldx);                 \
  HONE_C_EXPORT int hone_##p##extract(hone_factors* factors, int part, T* to, int64_t ldt);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* hone_?modify makes Cholesky factors those of A + V V^H or A - V V^H, for an n by k V. With
 * HONE_APPEND, V is the last k columns of a matrix of order n + k that starts with A. It takes
 * O(n^2) for each column. Unless it returns HONE_OK, the factors are as they were. Afterwards they
 * have no matrix, and serve only hone_?apply, hone_?extract and this call. */
#define HONE_CALLS(p, T, R)                                                                 \
  HONE_C_EXPORT int hone_##p##modify(hone_factors* factors, int how, int64_t k, const T* v, \
                                     int64_t ldv);
HONE_FOR_EACH_SCALAR(HONE_CALLS)
#undef HONE_CALLS

/* NOLINTEND(bugprone-macro-parentheses) */

/* For the L and U of hone_?extract: row i of L U is row rows[i] of the n by n A, counted from zero.
 */
HONE_C_EXPORT int hone_row_order(hone_factors* factors, int64_t n, int64_t* rows);

/* A null pointer is ignored. */
HONE_C_EXPORT void hone_free(hone_factors* factors);

/* The name of a code, such as "singular". */
HONE_C_EXPORT const char* hone_status_name(int code);

/* The reason for this thread's latest negative code, until it gets another. */
HONE_C_EXPORT const char* hone_last_error(void);

#ifdef __cplusplus
}
#endif
#undef HONE_C_EXPORT
/* NOLINTEND(modernize-use-using, readability-identifier-naming) */
