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
         report.sampled_check || !solves_complex_symmetric();
}
