/* Every function of hone.h, on systems whose solutions are small whole numbers. */

#include <complex.h>
#include <hone/hone.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(int holds, int line) {
  if (!holds) {
    printf("line %d fails; the last error is: %s\n", line, hone_last_error());
    ++failures;
  }
}

#define CHECK(condition) check(condition, __LINE__)

/* Every κ here is below 10, and the test allows a backward error of 10u. */
static int near(hone_complex value, hone_complex expected) {
  return cabs(value - expected) < 1e-13;
}

/* [4 1; 2 3] with a leading dimension of 3, and its product with (1, 2). */
static const double a[] = {4, 2, NAN, 1, 3, NAN};
static const double b[] = {6, 8};

/* [4 i; -i 3], and its product with (1, i). */
static const hone_complex az[] = {4, -I, I, 3};
static const hone_complex bz[] = {3, 2 * I};

static void single_calls(void) {
  double x[2];
  CHECK(hone_dgesv(2, 1, a, 3, b, 2, x, 2) == HONE_OK && near(x[0], 1) && near(x[1], 2));
  const double lower_b[] = {8, 8};
  CHECK(hone_dposv('L', 2, 1, a, 3, lower_b, 2, x, 2) == HONE_OK && near(x[0], 1) && near(x[1], 2));
  const double upper_b[] = {6, 7};
  CHECK(hone_dposv('u', 2, 1, a, 3, upper_b, 2, x, 2) == HONE_OK && near(x[0], 1) && near(x[1], 2));
  const double ones[] = {1, 1};
  CHECK(hone_dgels('N', 2, 1, 1, ones, 2, b, 2, x, 1) == HONE_OK && near(x[0], 7));
  CHECK(hone_dgels('T', 2, 1, 1, ones, 2, b, 1, x, 2) == HONE_OK && near(x[0], 3) && near(x[1], 3));

  hone_complex z[2];
  CHECK(hone_zgesv(2, 1, az, 2, bz, 2, z, 2) == HONE_OK && near(z[0], 1) && near(z[1], I));
  CHECK(hone_zposv('U', 2, 1, az, 2, bz, 2, z, 2) == HONE_OK && near(z[0], 1) && near(z[1], I));
  CHECK(hone_zgels('C', 2, 2, 1, az, 2, bz, 2, z, 2) == HONE_OK && near(z[0], 1) && near(z[1], I));
  CHECK(hone_dgesv(0, 1, NULL, 1, NULL, 1, NULL, 1) == HONE_OK);
}

static void options_and_reports(void) {
  hone_options options = {.precision = HONE_BF16, .no_fallback = 1, .full_accuracy = 1};
  hone_report report;
  double x[] = {6, 8};
  CHECK(hone_dgesv_with(2, 1, a, 3, x, 2, x, 2, &options, &report) == HONE_OK);
  CHECK(x[0] == 1 && x[1] == 2 && report.precision == HONE_BF16 && report.forward_error < 1e-15);
  options.precision = HONE_FP64 + 1;
  CHECK(hone_dgesv_with(2, 1, a, 3, b, 2, x, 2, &options, &report) == HONE_MISUSE);
  CHECK(report.status == HONE_MISUSE && x[0] == 1);
}

static void statuses(void) {
  const double singular[] = {1, 1, 1, 1};
  const double indefinite[] = {1, 2, 2, 1};
  const double nearly_singular[] = {1, 1, 1, 1 + 0x1p-50};
  double x[2];
  hone_report report;
  CHECK(hone_dgesv(2, 1, singular, 2, b, 2, x, 2) == HONE_SINGULAR && isnan(x[0]));
  CHECK(hone_dposv('L', 2, 1, indefinite, 2, b, 2, x, 2) == HONE_NOT_POSITIVE_DEFINITE);
  CHECK(hone_dgesv(2, 1, a, 2, b, 2, x, 2) == HONE_NON_FINITE);
  CHECK(hone_dgesv(2, 1, nearly_singular, 2, b, 2, x, 2) == HONE_ILL_CONDITIONED);
  CHECK(hone_dgels_with('N', 2, 2, 1, singular, 2, b, 2, x, 2, NULL, &report) ==
        HONE_RANK_DEFICIENT);
  CHECK(report.rank == 1 && near(x[0], 3.5));
  const hone_options unrefined = {.precision = HONE_FP32, .no_fallback = 1, .max_steps = -1};
  const double thirds[] = {1.0 / 3};
  CHECK(hone_dgesv_with(1, 1, thirds, 1, b, 1, x, 1, &unrefined, NULL) == HONE_NOT_CONVERGED);
  CHECK(strcmp(hone_status_name(HONE_SINGULAR), "singular") == 0);
  CHECK(strcmp(hone_status_name(-4), "illegal_argument") == 0);
}

static void illegal_arguments(void) {
  double x[] = {1, 0, 0, 1};
  CHECK(hone_dgesv(-1, 1, a, 3, b, 2, x, 2) == -1);
  CHECK(hone_dgesv(2, 1, NULL, 3, b, 2, x, 2) == -3);
  CHECK(hone_dgesv(2, 1, a, 1, b, 2, x, 2) == -4 && strstr(hone_last_error(), "at least 2"));
  CHECK(hone_dposv('X', 2, 1, a, 3, b, 2, x, 2) == -1);
  CHECK(hone_dgels('N', 2, 2, 1, a, 3, b, 2, x, 1) == -10);
  CHECK(hone_dgesv(2, 1, x, 2, b, 2, x, 2) == HONE_MISUSE && x[0] == 1);
  CHECK(hone_dsolve(NULL, 'N', 1, b, 2, x, 2, NULL) == -1);
  const int64_t huge = INT64_C(1) << 50;
  hone_factors* factors;
  CHECK(hone_dlu(huge, a, huge, NULL, &factors) < 0 && factors == NULL);
}

static void kept_factors(void) {
  double changing[] = {4, 2, 1, 3};
  double x[2];
  hone_complex z[2];
  hone_factors* factors;
  CHECK(hone_dlu(2, changing, 2, NULL, &factors) == HONE_OK);
  changing[0] = 6;
  const double transposed_b[] = {8, 7};
  CHECK(hone_dsolve(factors, 'T', 1, transposed_b, 2, x, 2, NULL) == HONE_OK && near(x[0], 1));
  CHECK(hone_dupdate(factors, changing, 2) == HONE_OK);
  CHECK(hone_dsolve(factors, 'N', 1, b, 2, x, 2, NULL) == HONE_OK && near(x[0], 0.625));
  CHECK(hone_zsolve(factors, 'N', 1, bz, 2, z, 2, NULL) == -1);
  hone_free(factors);

  CHECK(hone_dcholesky('U', 2, a, 3, NULL, &factors) == HONE_OK);
  CHECK(hone_dsolve(factors, 'N', 1, b, 2, x, 2, NULL) == HONE_OK && near(11 * x[0], 10));
  hone_free(factors);
  CHECK(hone_dqr(2, 1, a, 3, NULL, &factors) == HONE_OK);
  CHECK(hone_dsolve(factors, 'N', 1, b, 2, x, 1, NULL) == HONE_OK && near(x[0], 2));
  hone_free(factors);
  hone_free(NULL);
}

static void kept_complex_factors(void) {
  const hone_options borrowing = {.borrow = 1};
  hone_factors* factors[3];
  CHECK(hone_zlu(2, az, 2, &borrowing, &factors[0]) == HONE_OK);
  CHECK(hone_zcholesky('L', 2, az, 2, NULL, &factors[1]) == HONE_OK);
  CHECK(hone_zqr(2, 2, az, 2, NULL, &factors[2]) == HONE_OK);
  for (int i = 0; i < 3; ++i) {
    hone_complex z[2];
    CHECK(hone_zupdate(factors[i], az, 2) == HONE_OK);
    CHECK(hone_zsolve(factors[i], 'N', 1, bz, 2, z, 2, NULL) == HONE_OK && near(z[1], I));
    hone_free(factors[i]);
  }
}

int main(void) {
  single_calls();
  options_and_reports();
  statuses();
  illegal_arguments();
  kept_factors();
  kept_complex_factors();
  return failures;
}
