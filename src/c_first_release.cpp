// The symbols of programs that were compiled when hone_options ended at `rank_tolerance`, and
// hone_report at `shift`.

#include <hone/hone.h>

#include <cstddef>
#include <cstring>

#undef hone_dgesv_with
#undef hone_zgesv_with
#undef hone_dposv_with
#undef hone_zposv_with
#undef hone_dgels_with
#undef hone_zgels_with
#undef hone_dlu
#undef hone_zlu
#undef hone_dcholesky
#undef hone_zcholesky
#undef hone_dqr
#undef hone_zqr
#undef hone_dsolve
#undef hone_zsolve

namespace {

/// It lives until the end of the call.
class WholeOptions {
 public:
  explicit WholeOptions(const void* given) {
    if (given != nullptr) {
      std::memcpy(&options_, given, offsetof(hone_options, sampled_check));
    }
  }

  operator const hone_options*() const { return &options_; }

 private:
  hone_options options_{};
};

template <class Call, class... Leading>
int with_short_report(Call call, void* report, Leading... arguments) {
  hone_report whole;
  const int status = call(arguments..., &whole);
  if (report != nullptr) {
    std::memcpy(report, &whole, offsetof(hone_report, error_estimate));
  }
  return status;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int hone_dgesv_with(int64_t n, int64_t nrhs, const double* a, int64_t lda, const double* b,
                    int64_t ldb, double* x, int64_t ldx, const void* options, void* report) {
  return with_short_report(hone_dgesv_with_v2, report, n, nrhs, a, lda, b, ldb, x, ldx,
                           WholeOptions(options));
}

int hone_zgesv_with(int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
                    const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx,
                    const void* options, void* report) {
  return with_short_report(hone_zgesv_with_v2, report, n, nrhs, a, lda, b, ldb, x, ldx,
                           WholeOptions(options));
}

int hone_dposv_with(char uplo, int64_t n, int64_t nrhs, const double* a, int64_t lda,
                    const double* b, int64_t ldb, double* x, int64_t ldx, const void* options,
                    void* report) {
  return with_short_report(hone_dposv_with_v2, report, uplo, n, nrhs, a, lda, b, ldb, x, ldx,
                           WholeOptions(options));
}

int hone_zposv_with(char uplo, int64_t n, int64_t nrhs, const hone_complex* a, int64_t lda,
                    const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx,
                    const void* options, void* report) {
  return with_short_report(hone_zposv_with_v2, report, uplo, n, nrhs, a, lda, b, ldb, x, ldx,
                           WholeOptions(options));
}

int hone_dgels_with(char trans, int64_t m, int64_t n, int64_t nrhs, const double* a, int64_t lda,
                    const double* b, int64_t ldb, double* x, int64_t ldx, const void* options,
                    void* report) {
  return with_short_report(hone_dgels_with_v2, report, trans, m, n, nrhs, a, lda, b, ldb, x, ldx,
                           WholeOptions(options));
}

int hone_zgels_with(char trans, int64_t m, int64_t n, int64_t nrhs, const hone_complex* a,
                    int64_t lda, const hone_complex* b, int64_t ldb, hone_complex* x, int64_t ldx,
                    const void* options, void* report) {
  return with_short_report(hone_zgels_with_v2, report, trans, m, n, nrhs, a, lda, b, ldb, x, ldx,
                           WholeOptions(options));
}

int hone_dlu(int64_t n, const double* a, int64_t lda, const void* options, hone_factors** factors) {
  return hone_dlu_v2(n, a, lda, WholeOptions(options), factors);
}

int hone_zlu(int64_t n, const hone_complex* a, int64_t lda, const void* options,
             hone_factors** factors) {
  return hone_zlu_v2(n, a, lda, WholeOptions(options), factors);
}

int hone_dcholesky(char uplo, int64_t n, const double* a, int64_t lda, const void* options,
                   hone_factors** factors) {
  return hone_dcholesky_v2(uplo, n, a, lda, WholeOptions(options), factors);
}

int hone_zcholesky(char uplo, int64_t n, const hone_complex* a, int64_t lda, const void* options,
                   hone_factors** factors) {
  return hone_zcholesky_v2(uplo, n, a, lda, WholeOptions(options), factors);
}

int hone_dqr(int64_t m, int64_t n, const double* a, int64_t lda, const void* options,
             hone_factors** factors) {
  return hone_dqr_v2(m, n, a, lda, WholeOptions(options), factors);
}

int hone_zqr(int64_t m, int64_t n, const hone_complex* a, int64_t lda, const void* options,
             hone_factors** factors) {
  return hone_zqr_v2(m, n, a, lda, WholeOptions(options), factors);
}

int hone_dsolve(hone_factors* factors, char trans, int64_t nrhs, const double* b, int64_t ldb,
                double* x, int64_t ldx, void* report) {
  return with_short_report(hone_dsolve_v2, report, factors, trans, nrhs, b, ldb, x, ldx);
}

int hone_zsolve(hone_factors* factors, char trans, int64_t nrhs, const hone_complex* b, int64_t ldb,
                hone_complex* x, int64_t ldx, void* report) {
  return with_short_report(hone_zsolve_v2, report, factors, trans, nrhs, b, ldb, x, ldx);
}
}
#pragma GCC visibility pop
