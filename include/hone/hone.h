/* The solvers for C. Link hone::compiled.
 *
 * As in LAPACK's dsgesv, matrices are column-major, A and B are left unchanged, and the solution
 * goes to X. There is no workspace and no ipiv. X may be B, but may not overlap A. A name with d is
 * for double, and one with z for double complex. No call prints, exits or throws.
 */
#pragma once

#include <stdint.h>

#include "hone/version.h"

#define HONE_C_EXPORT __attribute__((visibility("default")))

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */
#ifdef __cplusplus
#include <complex>
typedef std::complex<double> hone_complex;
extern "C" {
#else
typedef double _Complex hone_complex;
#endif

/* What a call returns. From -1 to -99, argument number -code is illegal. After a negative code, X
 * is as it was. Where X would be filled with NaN but is B, it is also left as it was. */
enum {
  HONE_OK = 0,                    /* X is as accurate as LAPACK's, or within the tolerance. */
  HONE_ILL_CONDITIONED = 1,       /* It passes, but no digit of X is promised. */
  HONE_RANK_DEFICIENT = 2,        /* X is the least-squares solution of least norm. */
  HONE_NOT_CONVERGED = 3,         /* X is the best iterate. */
  HONE_NOT_POSITIVE_DEFINITE = 4, /* X is NaN. */
  HONE_SINGULAR = 5,              /* X is NaN. */
  HONE_NON_FINITE = 6,            /* NaN or infinity in the input, or X overflows. X is NaN. */
  HONE_MISUSE = -100,             /* Invalid options or HONE_ISA, or X overlaps A. */
  HONE_OUT_OF_MEMORY = -101,
  HONE_INTERNAL_ERROR = -102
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
 * also gives the defaults. A field with no comment is that of hone::Options. */
typedef struct hone_options {
  int precision;     /* The first rung. */
  int no_fallback;   /* Never factor again in a higher precision. */
  int full_accuracy; /* Take X to its last digit, and bound its error. */
  int max_steps;     /* On each rung. A negative number gives the unrefined solution. */
  int threads;       /* Zero is OpenMP's default. */
  int borrow; /* Kept factors refer to the caller's A, which must outlive them, instead of a copy.
               */
  double tolerance;
  double rank_tolerance;
  int sampled_check; /* Test random combinations of many columns, as hone::Check::sampled does. */
} hone_options;

/* The figures of hone::Report. One that is not known is NaN, or -1 for the rank. */
typedef struct hone_report {
  int status;    /* What the call returned. */
  int precision; /* Of the factors that gave X. */
  int steps;
  int attempts; /* The number of rungs that were tried. */
  int64_t rank;
  double backward_error;
  double componentwise_error;
  double forward_error;
  double condition;
  double shift;
  double error_estimate;
  int sampled_check; /* Whether that was done, and not a test of every column. */
} hone_report;

/* A program that was compiled when hone_options ended at `rank_tolerance`, and hone_report at
 * `shift`, calls the plain symbols, which go no further than that. */
#define hone_dgesv_with hone_dgesv_with_v2
#define hone_zgesv_with hone_zgesv_with_v2
#define hone_dposv_with hone_dposv_with_v2
#define hone_zposv_with hone_zposv_with_v2
#define hone_dgels_with hone_dgels_with_v2
#define hone_zgels_with hone_zgels_with_v2
#define hone_dlu hone_dlu_v2
#define hone_zlu hone_zlu_v2
#define hone_dcholesky hone_dcholesky_v2
#define hone_zcholesky hone_zcholesky_v2
#define hone_dqr hone_dqr_v2
#define hone_zqr hone_zqr_v2
#define hone_dsolve hone_dsolve_v2
#define hone_zsolve hone_zsolve_v2

/* A X = B for a square A, by LU. */
HONE_C_EXPORT int hone_dgesv(int64_t n, int64_t nrhs, const double* a, int64_t lda, const double* b,
                             int64_t ldb, double* x, int64_t ldx);
HONE_C_EXPORT int hone_zgesv(int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
                             const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx);

/* The same for a positive definite A, by Cholesky from its triangle uplo: 'L' or 'U'. */
HONE_C_EXPORT int hone_dposv(char uplo, int64_t n, int64_t nrhs, const double* a, int64_t lda,
                             const double* b, int64_t ldb, double* x, int64_t ldx);
HONE_C_EXPORT int hone_zposv(char uplo, int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
                             const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx);

/* The least-squares or minimum-norm solution of op(A) X = B for an m by n A, by QR. trans is 'N',
 * 'T' or 'C'. B has the rows of op(A), and X has a row for each of its columns. */
HONE_C_EXPORT int hone_dgels(char trans, int64_t m, int64_t n, int64_t nrhs, const double* a,
                             int64_t lda, const double* b, int64_t ldb, double* x, int64_t ldx);
HONE_C_EXPORT int hone_zgels(char trans, int64_t m, int64_t n, int64_t nrhs, const hone_complex* a,
                             int64_t lda, const hone_complex* b, int64_t ldb, hone_complex* x,
                             int64_t ldx);

/* The same with options and a report. Either may be null. */
HONE_C_EXPORT int hone_dgesv_with(int64_t n, int64_t nrhs, const double* a, int64_t lda,
                                  const double* b, int64_t ldb, double* x, int64_t ldx,
                                  const hone_options* options, hone_report* report);
HONE_C_EXPORT int hone_zgesv_with(int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
                                  const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx,
                                  const hone_options* options, hone_report* report);
HONE_C_EXPORT int hone_dposv_with(char uplo, int64_t n, int64_t nrhs, const double* a, int64_t lda,
                                  const double* b, int64_t ldb, double* x, int64_t ldx,
                                  const hone_options* options, hone_report* report);
HONE_C_EXPORT int hone_zposv_with(char uplo, int64_t n, int64_t nrhs, const hone_complex* a,
                                  int64_t lda, const hone_complex* b, int64_t ldb, hone_complex* x,
                                  int64_t ldx, const hone_options* options, hone_report* report);
HONE_C_EXPORT int hone_dgels_with(char trans, int64_t m, int64_t n, int64_t nrhs, const double* a,
                                  int64_t lda, const double* b, int64_t ldb, double* x, int64_t ldx,
                                  const hone_options* options, hone_report* report);
HONE_C_EXPORT int hone_zgels_with(char trans, int64_t m, int64_t n, int64_t nrhs,
                                  const hone_complex* a, int64_t lda, const hone_complex* b,
                                  int64_t ldb, hone_complex* x, int64_t ldx,
                                  const hone_options* options, hone_report* report);

/* A matrix with its factors, for any number of solves. It serves one thread at a time. */
typedef struct hone_factors hone_factors;

/* Factor A, and set *factors, to null on failure. A matrix that is singular, indefinite or not
 * finite is no failure here: it shows in what each solve returns. */
HONE_C_EXPORT int hone_dlu(int64_t n, const double* a, int64_t lda, const hone_options* options,
                           hone_factors** factors);
HONE_C_EXPORT int hone_zlu(int64_t n, const hone_complex* a, int64_t lda,
                           const hone_options* options, hone_factors** factors);
HONE_C_EXPORT int hone_dcholesky(char uplo, int64_t n, const double* a, int64_t lda,
                                 const hone_options* options, hone_factors** factors);
HONE_C_EXPORT int hone_zcholesky(char uplo, int64_t n, const hone_complex* a, int64_t lda,
                                 const hone_options* options, hone_factors** factors);
HONE_C_EXPORT int hone_dqr(int64_t m, int64_t n, const double* a, int64_t lda,
                           const hone_options* options, hone_factors** factors);
HONE_C_EXPORT int hone_zqr(int64_t m, int64_t n, const hone_complex* a, int64_t lda,
                           const hone_options* options, hone_factors** factors);

/* op(A) X = B, refined and tested like the single calls. The report may be null. */
HONE_C_EXPORT int hone_dsolve(hone_factors* factors, char trans, int64_t nrhs, const double* b,
                              int64_t ldb, double* x, int64_t ldx, hone_report* report);
HONE_C_EXPORT int hone_zsolve(hone_factors* factors, char trans, int64_t nrhs,
                              const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx,
                              hone_report* report);

/* Replace A by a matrix of the same shape. The old factors are kept for as long as they serve. */
HONE_C_EXPORT int hone_dupdate(hone_factors* factors, const double* a, int64_t lda);
HONE_C_EXPORT int hone_zupdate(hone_factors* factors, const hone_complex* a, int64_t lda);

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
