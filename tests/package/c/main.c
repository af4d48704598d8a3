/* From a project with no C++ of its own. tests/released has every call. */

#include <complex.h>
#include <hone/hone.h>

enum { columns = 40 };

/* [[2 + i, i], [i, 3]] is symmetric, and not Hermitian. */
static int solves_complex_symmetric(void) {
  const hone_complex a[] = {2 + I, I, 0, 3};
  const hone_complex b[] = {2 + 2 * I, 3 + I};
  hone_complex x[2];
  return hone_zhesv('L', 2, 1, a, 2, b, 2, x, 2) == HONE_MISUSE &&
         hone_zsysv('L', 2, 1, a, 2, b, 2, x, 2) == HONE_OK && x[0] == 1 && x[1] == 1;
}

/* diag(4, 9) becomes diag(4, 25), and then diag(4, 25, 16). */
static int modifies_factors(void) {
  const double a[] = {4, 0, 0, 9};
  const double v[] = {0, 4};
  const double column[] = {0, 0, 16};
  double x[3];
  hone_factors* f;
  const int is_right = hone_dcholesky('L', 2, a, 2, 0, &f) == HONE_OK &&
                       hone_dmodify(f, HONE_SUBTRACT, 1, v, 2) == HONE_NOT_POSITIVE_DEFINITE &&
                       hone_dsolve(f, 'N', 1, v, 2, x, 2, 0) == HONE_OK &&
                       hone_dmodify(f, HONE_ADD, 1, v, 2) == HONE_OK &&
                       hone_dapply(f, HONE_SOLVE_LOWER, 'N', 1, v, 2, x, 2) == HONE_OK &&
                       x[1] > 0.7999 && x[1] < 0.8001 &&
                       hone_dmodify(f, HONE_APPEND, 1, column, 2) == -5 &&
                       hone_dmodify(f, HONE_APPEND, 1, column, 3) == HONE_OK &&
                       hone_dapply(f, HONE_SOLVE, 'N', 1, column, 3, x, 3) == HONE_OK &&
                       x[2] == 1 && hone_dsolve(f, 'N', 1, column, 3, x, 3, 0) == HONE_MISUSE;
  hone_free(f);
  return is_right;
}

int main(void) {
  const double a[] = {4, 2, 1, 3};
  double b[2 * columns];
  double x[2 * columns];
  for (int i = 0; i < 2 * columns; ++i) {
    b[i] = i + 1;
  }
  hone_options options = {.precision = HONE_FP64, .sampled_check = 1};
  hone_report report;
  if (hone_dgesv_with(2, columns, a, 2, b, 2, x, 2, &options, &report) != HONE_OK ||
      !report.sampled_check || !(report.error_estimate > 0 && report.error_estimate < 1e-13)) {
    return 1;
  }
  options.sampled_check = -1;
  return hone_dgesv_with(2, columns, a, 2, b, 2, x, 2, &options, &report) != HONE_OK ||
         report.sampled_check || !solves_complex_symmetric() || !modifies_factors();
}
