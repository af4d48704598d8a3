// The LAPACK and BLAS that the program would have called.
#pragma once

#include <dlfcn.h>

#include <complex>
#include <cstdio>
#include <cstdlib>
#include <hone/core/options.hpp>
#include <hone/core/view.hpp>

namespace hone::lapack {

/// Fortran passes one for each character argument, after the others.
using Length = std::size_t;

/// A linker drops a library whose every routine that is used was found here, and a library that was
/// opened privately is not searched. Then the system's LAPACK serves.
inline void* find_routine(const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) {
    return next;
  }
  static void* const system_lapack = dlopen("liblapack.so.3", RTLD_NOW);
  if (void* found = system_lapack != nullptr ? dlsym(system_lapack, name) : nullptr) {
    return found;
  }
  std::fprintf(stderr,
               "libhone_lapack: no other library has %s. Link a shared LAPACK after this one, with "
               "-Wl,--no-as-needed.\n",
               name);
  std::abort();
}

/// A routine's name, as a template argument.
struct Name {
  char letters[8]{};

  template <std::size_t Size>
  constexpr Name(const char (&text)[Size]) {
    std::copy_n(text, Size, letters);
  }
};

template <Name Routine, class... Arguments>
void call_real(Arguments... arguments) {
  static const auto routine =
      reinterpret_cast<void (*)(Arguments...)>(find_routine(Routine.letters));
  routine(arguments...);
}

/// r ← r − op(A) x, as LAPACK's own drivers compute it.
template <class T>
void subtract_product(bool adjoint, MatrixView<const T> a, MatrixView<T> x, MatrixView<T> r) {
  constexpr Name gemm = std::is_same_v<T, double> ? Name("dgemm_") : Name("zgemm_");
  const auto m = static_cast<int>(r.rows());
  const auto n = static_cast<int>(r.cols());
  const auto k = static_cast<int>(x.rows());
  const auto lda = static_cast<int>(a.leading_dimension());
  const auto ldx = static_cast<int>(x.leading_dimension());
  const auto ldr = static_cast<int>(r.leading_dimension());
  const T minus_one = -1;
  const T one = 1;
  call_real<gemm>(adjoint ? "C" : "N", "N", &m, &n, &k, &minus_one, a.data(), &lda, x.data(), &ldx,
                  &one, r.data(), &ldr, Length{1}, Length{1});
}

/// The same for one triangle of a Hermitian matrix.
template <class T>
void subtract_product(Triangle triangle, MatrixView<const T> a, MatrixView<T> x, MatrixView<T> r) {
  constexpr Name hemm = std::is_same_v<T, double> ? Name("dsymm_") : Name("zhemm_");
  const auto m = static_cast<int>(r.rows());
  const auto n = static_cast<int>(r.cols());
  const auto lda = static_cast<int>(a.leading_dimension());
  const auto ldx = static_cast<int>(x.leading_dimension());
  const auto ldr = static_cast<int>(r.leading_dimension());
  const T minus_one = -1;
  const T one = 1;
  call_real<hemm>("L", triangle == Triangle::lower ? "L" : "U", &m, &n, &minus_one, a.data(), &lda,
                  x.data(), &ldx, &one, r.data(), &ldr, Length{1}, Length{1});
}

}  // namespace hone::lapack
