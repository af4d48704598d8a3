// The BLACS, PBLAS and ScaLAPACK routines that hone calls, which have no standard header.
//
// Each is declared under a name of hone's own, so that it cannot clash with the caller's
// declaration. Every Fortran argument is a pointer, and the lengths of any strings follow the
// others.
#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <type_traits>

#include "hone/core/scalar.hpp"

#define HONE_STRING(text) #text
#define HONE_PREFIXED(prefix, name) HONE_STRING(prefix) #name
#define HONE_SYMBOL(name) asm(HONE_PREFIXED(__USER_LABEL_PREFIX__, name))

namespace hone::detail::blacs {

void grid_info(int context, int* rows, int* cols, int* row, int* col) HONE_SYMBOL(Cblacs_gridinfo);
void get(int context, int what, int* value) HONE_SYMBOL(Cblacs_get);
MPI_Comm communicator(int handle) HONE_SYMBOL(Cblacs2sys_handle);
void send(int context, const char* scope, const char* topology, int rows, int cols,
          const void* words, int stride) HONE_SYMBOL(Cigebs2d);
void receive(int context, const char* scope, const char* topology, int rows, int cols, void* words,
             int stride, int source_row, int source_col) HONE_SYMBOL(Cigebr2d);

}  // namespace hone::detail::blacs

namespace hone::detail::scalapack {

using Int = const int*;
using Text = const char*;
using Length = std::size_t;

/// A matrix is its values, its first row and column counted from one, and its descriptor.
#define HONE_MATRIX void*, Int, Int, Int

using Geadd = void(Text, Int, Int, const void*, HONE_MATRIX, const void*, HONE_MATRIX);
using Getrf = void(Int, Int, HONE_MATRIX, int*, int*);
using Laswp = void(Text, Text, Int, HONE_MATRIX, Int, Int, int*, Length, Length);
using Potrf = void(Text, Int, HONE_MATRIX, int*, Length);
using Geqrf = void(Int, Int, HONE_MATRIX, void*, void*, Int, int*);
using Ormqr = void(Text, Text, Int, Int, Int, HONE_MATRIX, void*, HONE_MATRIX, void*, Int, int*,
                   Length, Length);

/// Declares a routine for each scalar, and `name<T>` for the one that takes `T`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and names.
#define HONE_ROUTINE(Type, name, complex_name)    \
  Type s_##name HONE_SYMBOL(ps##name##_);         \
  Type d_##name HONE_SYMBOL(pd##name##_);         \
  Type c_##name HONE_SYMBOL(pc##complex_name##_); \
  Type z_##name HONE_SYMBOL(pz##complex_name##_); \
  template <class T>                              \
  inline constexpr Type* name =                   \
      std::array{s_##name, d_##name, c_##name,    \
                 z_##name}[(is_complex<T> ? 2 : 0) + (std::is_same_v<T, WideOf<T>> ? 1 : 0)]
// NOLINTEND(bugprone-macro-parentheses)

HONE_ROUTINE(Geadd, geadd, geadd);
HONE_ROUTINE(Getrf, getrf, getrf);
HONE_ROUTINE(Laswp, laswp, laswp);
HONE_ROUTINE(Potrf, potrf, potrf);
HONE_ROUTINE(Geqrf, geqrf, geqrf);
HONE_ROUTINE(Ormqr, ormqr, unmqr);

/// An integer argument. It lives until the end of the call.
class Number {
 public:
  explicit Number(Index value) : value_(static_cast<int>(value)) {}

  operator Int() const { return &value_; }

 private:
  int value_;
};

inline constexpr int first = 1;

template <class T>
inline constexpr Text adjoint_flag = is_complex<T> ? "C" : "T";

}  // namespace hone::detail::scalapack

#undef HONE_ROUTINE
#undef HONE_MATRIX
#undef HONE_SYMBOL
#undef HONE_PREFIXED
#undef HONE_STRING
