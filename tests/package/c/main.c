/* Structures that have grown, from a project with no C++ of its own. The rest is in tests/released.
 */

#include <hone/hone.h>
#include <stddef.h>

/* As a program calls them that was compiled against the first release. */
#undef hone_dgesv_with
#undef hone_dlu
int hone_dgesv_with(int64_t n, int64_t nrhs, const double* a, int64_t lda, const double* b,
                    int64_t ldb, double* x, int64_t ldx, const void* options, void* report);
int hone_dlu(int64_t n, const double* a, int64_t lda, const void* options, hone_factors** factors);

enum { columns = 40 };

int main(void) {
  const double a[] = {4, 2, 1, 3};
  double b[2 * columns];
  double x[2 * columns];
  for (int i = 0; i < 2 * columns; ++i) {
    b[i] = i + 1;
  }
  const hone_options options = {.precision = HONE_FP64, .sampled_check = 1};
  hone_report report = {.shift = -1, .error_estimate = -1};
  if (hone_dgesv_with(2, columns, a, 2, b, 2, x, 2, &options, &report) != HONE_OK ||
      report.shift != 0 || report.error_estimate != -1) {
    return 1;
  }
  if (hone_dgesv_with_v2(2, columns, a, 2, b, 2, x, 2, &options, &report) != HONE_OK ||
      !report.sampled_check || !(report.error_estimate > 0 && report.error_estimate < 1e-13)) {
    return 2;
  }
  /* The plain symbol does not read as far as the new field. */
  hone_factors* factors = NULL;
  const int failed = hone_dlu(2, a, 2, &options, &factors) != HONE_OK ||
                     hone_dsolve(factors, 'N', columns, b, 2, x, 2, &report) != HONE_OK ||
                     report.sampled_check;
  hone_free(factors);
  return failed ? 3 : 0;
}
