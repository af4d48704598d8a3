/* A report that has grown, from a project with no C++ of its own. The rest is in tests/released. */

#include <hone/hone.h>
#include <stddef.h>

/* As a program calls it that was compiled when the report ended at `shift`. */
#undef hone_dgesv_with
int hone_dgesv_with(int64_t n, int64_t nrhs, const double* a, int64_t lda, const double* b,
                    int64_t ldb, double* x, int64_t ldx, const hone_options* options, void* report);

int main(void) {
  const double a[] = {4, 2, 1, 3};
  const double b[] = {6, 8};
  double x[2];
  hone_report report = {.shift = -1, .error_estimate = -1};
  if (hone_dgesv_with(2, 1, a, 2, b, 2, x, 2, NULL, &report) != HONE_OK || report.shift != 0 ||
      report.error_estimate != -1) {
    return 1;
  }
  if (hone_dgesv_with_v2(2, 1, a, 2, b, 2, x, 2, NULL, &report) != HONE_OK) {
    return 2;
  }
  return report.error_estimate > 0 && report.error_estimate < 1e-13 ? 0 : 3;
}
