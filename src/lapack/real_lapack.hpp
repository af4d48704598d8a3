// The LAPACK and BLAS that the program would have called.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <hone/core/options.hpp>
#include <hone/core/view.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace hone::lapack {

/// Fortran passes one for each character argument, after the others.
using Length = std::size_t;

/// The loaded file that an address lies in.
inline Dl_info file_at(const void* address) {
  Dl_info file{};
  dladdr(address, &file);
  return file;
}

/// Searches a loaded file and those that it needs. The file stays loaded from then on.
inline void* find_from(const char* file, const char* name) {
  void* handle = file == nullptr ? nullptr : dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  return handle == nullptr ? nullptr : dlsym(handle, name);
}

/// The same for a routine that this library has too. One that hides it is found by its `ilaver`.
inline void* find_other_from(const char* file, const char* name) {
  static const char own = 0;
  void* found = find_from(file, name);
  if (file_at(found).dli_fbase != file_at(&own).dli_fbase) {
    return found;
  }
  return find_from(file_at(find_from(file, "ilaver_")).dli_fname, name);
}

/// No result can be given, as when the loader finds no symbol.
[[noreturn]] inline void stop(const char* name, const char* cause) {
  constexpr int loaders_code = 127;
  std::fprintf(stderr, "libhone_lapack: %s was called, but %s\n", name, cause);
  std::_Exit(loaders_code);
}

/// Of the LAPACK that has this routine. A wide version number overwrites both halves.
inline bool has_32_bit_integers(const void* routine) {
  void* ilaver = find_from(file_at(routine).dli_fname, "ilaver_");
  std::array<std::array<int, 2>, 3> version{{{-1, -1}}};
  if (ilaver != nullptr) {
    reinterpret_cast<void (*)(int*, int*, int*)>(ilaver)(version[0].data(), version[1].data(),
                                                         version[2].data());
  }
  return ilaver != nullptr && version[0][1] == -1;
}

/// For a caller that names no LAPACK, such as a foreign-function interface.
inline void* find_in_any_file(const char* name) {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t /*size*/, void* all) {
        static_cast<std::vector<std::string>*>(all)->emplace_back(file->dlpi_name);
        return 0;
      },
      &files);
  void* first = nullptr;
  for (const std::string& file : files) {
    void* found = find_other_from(file.c_str(), name);
    first = first == nullptr ? found : first;
    if (found != nullptr && has_32_bit_integers(found) != has_32_bit_integers(first)) {
      stop(name, "the caller names no LAPACK, and those that are loaded differ in their integers");
    }
  }
  if (first == nullptr) {
    stop(name, "no LAPACK is loaded. Link a shared one after this library");
  }
  return first;
}

/// A routine's name, as a template argument.
struct Name {
  char letters[8]{};

  template <std::size_t Size>
  constexpr Name(const char (&text)[Size]) {
    std::copy_n(text, Size, letters);
  }
};

/// A routine of the real LAPACK's.
struct Real {
  void* address = nullptr;
  /// If not, hone cannot read the arguments.
  bool has_32_bit_integers = false;
  /// The caller is another of that library's routines.
  bool is_inner_call = false;

  /// The one that the code at this address would have called: the first that the whole process can
  /// see, or else the one that the caller was linked with.
  static Real serving(const void* caller, const char* name) {
    void* found = dlsym(RTLD_NEXT, name);
    found = found != nullptr ? found : find_other_from(file_at(caller).dli_fname, name);
    found = found != nullptr ? found : find_in_any_file(name);
    return {found, lapack::has_32_bit_integers(found),
            file_at(found).dli_fbase == file_at(caller).dli_fbase};
  }

  /// Another that goes with it, such as one of its BLAS.
  Real beside(const char* name) const {
    void* found = find_from(file_at(address).dli_fname, name);
    if (found == nullptr) {
      throw std::runtime_error(name);
    }
    return {found};
  }

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    reinterpret_cast<void (*)(Arguments...)>(address)(arguments...);
  }
};

/// A search is slow, so each thread remembers the last few callers.
template <Name Routine>
Real real_routine(const void* caller) {
  constexpr std::size_t remembered = 4;
  thread_local std::array<const void*, remembered> callers{};
  thread_local std::array<Real, remembered> routines{};
  thread_local std::size_t searches = 0;
  auto place = static_cast<std::size_t>(std::ranges::find(callers, caller) - callers.begin());
  if (place == remembered) {
    place = searches++ % remembered;
    callers[place] = caller;
    routines[place] = Real::serving(caller, Routine.letters);
  }
  return routines[place];
}

/// r ← r − op(A) x, as LAPACK's own drivers compute it.
template <class T>
void subtract_product(const Real& real, bool adjoint, MatrixView<const T> a, MatrixView<T> x,
                      MatrixView<T> r) {
  const Real gemm = real.beside(std::is_same_v<T, double> ? "dgemm_" : "zgemm_");
  const auto m = static_cast<int>(r.rows());
  const auto n = static_cast<int>(r.cols());
  const auto k = static_cast<int>(x.rows());
  const auto lda = static_cast<int>(a.leading_dimension());
  const auto ldx = static_cast<int>(x.leading_dimension());
  const auto ldr = static_cast<int>(r.leading_dimension());
  const T minus_one = -1;
  const T one = 1;
  gemm(adjoint ? "C" : "N", "N", &m, &n, &k, &minus_one, a.data(), &lda, x.data(), &ldx, &one,
       r.data(), &ldr, Length{1}, Length{1});
}

/// The same for one triangle of a Hermitian matrix.
template <class T>
void subtract_product(const Real& real, Triangle triangle, MatrixView<const T> a, MatrixView<T> x,
                      MatrixView<T> r) {
  const Real hemm = real.beside(std::is_same_v<T, double> ? "dsymm_" : "zhemm_");
  const auto m = static_cast<int>(r.rows());
  const auto n = static_cast<int>(r.cols());
  const auto lda = static_cast<int>(a.leading_dimension());
  const auto ldx = static_cast<int>(x.leading_dimension());
  const auto ldr = static_cast<int>(r.leading_dimension());
  const T minus_one = -1;
  const T one = 1;
  hemm("L", triangle == Triangle::lower ? "L" : "U", &m, &n, &minus_one, a.data(), &lda, x.data(),
       &ldx, &one, r.data(), &ldr, Length{1}, Length{1});
}

}  // namespace hone::lapack
