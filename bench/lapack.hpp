// The LAPACK routines that the benchmarks race against. A trailing size is a string's length.
#pragma once

#include <complex>
#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names.
extern "C" {
void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* pivots, double* b,
            const int* ldb, int* info);
void zgesv_(const int* n, const int* nrhs, std::complex<double>* a, const int* lda, int* pivots,
            std::complex<double>* b, const int* ldb, int* info);
void dgesvx_(const char* equilibrate, const char* operation, const int* n, const int* nrhs,
             double* a, const int* lda, double* factors, const int* ldf, int* pivots, char* scaled,
             double* row_scales, double* col_scales, double* b, const int* ldb, double* x,
             const int* ldx, double* reciprocal_condition, double* forward_errors,
             double* backward_errors, double* work, int* integer_work, int* info, std::size_t,
             std::size_t, std::size_t);
void dsgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* pivots, const double* b,
             const int* ldb, double* x, const int* ldx, double* work, float* single_work,
             int* steps, int* info);
void zcgesv_(const int* n, const int* nrhs, std::complex<double>* a, const int* lda, int* pivots,
             const std::complex<double>* b, const int* ldb, std::complex<double>* x, const int* ldx,
             std::complex<double>* work, std::complex<float>* single_work, double* real_work,
             int* steps, int* info);
void dposv_(const char* triangle, const int* n, const int* nrhs, double* a, const int* lda,
            double* b, const int* ldb, int* info, std::size_t);
void dsposv_(const char* triangle, const int* n, const int* nrhs, double* a, const int* lda,
             const double* b, const int* ldb, double* x, const int* ldx, double* work,
             float* single_work, int* steps, int* info, std::size_t);
void dgetrf_(const int* m, const int* n, double* a, const int* lda, int* pivots, int* info);
void dgetrs_(const char* operation, const int* n, const int* nrhs, const double* a, const int* lda,
             const int* pivots, double* b, const int* ldb, int* info, std::size_t);
void dtrtri_(const char* triangle, const char* diagonal, const int* n, double* a, const int* lda,
             int* info, std::size_t, std::size_t);
void dtrsm_(const char* side, const char* triangle, const char* operation, const char* diagonal,
            const int* m, const int* n, const double* alpha, const double* a, const int* lda,
            double* b, const int* ldb, std::size_t, std::size_t, std::size_t, std::size_t);
void dtrmv_(const char* triangle, const char* operation, const char* diagonal, const int* n,
            const double* a, const int* lda, double* x, const int* step, std::size_t, std::size_t,
            std::size_t);
void dsysv_(const char* triangle, const int* n, const int* nrhs, double* a, const int* lda,
            int* pivots, double* b, const int* ldb, double* work, const int* work_size, int* info,
            std::size_t);
void dgels_(const char* operation, const int* m, const int* n, const int* nrhs, double* a,
            const int* lda, double* b, const int* ldb, double* work, const int* work_size,
            int* info, std::size_t);
void dgelsd_(const int* m, const int* n, const int* nrhs, double* a, const int* lda, double* b,
             const int* ldb, double* singular_values, const double* cut, int* rank, double* work,
             const int* work_size, int* integer_work, int* info);
}
// NOLINTEND(readability-identifier-naming)
