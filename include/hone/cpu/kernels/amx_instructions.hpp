// Intel's AMX instructions, one function each. A register's number is a template argument.
//
// GCC 12's intrinsics do not declare all the memory that they read, so these are assembly.
#pragma once

#include <cstddef>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace hone::detail::amx {

/// Linux saves the registers only for a process that has asked. It may refuse, for instance when a
/// signal stack is too small for them.
inline bool request_registers() {
#ifdef __linux__
  constexpr int request_permission = 0x1023;
  constexpr int tile_data = 18;
  return syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
#else
  return false;
#endif
}

template <class Configuration>
void configure(const Configuration& configuration) {
  asm volatile("ldtilecfg %0" : : "m"(configuration));
}

inline void release() {
  asm volatile("tilerelease");
}

template <int T>
void zero() {
  asm volatile("tilezero %%tmm%c0" : : "n"(T));
}

template <int T>
void load_rows(const void* first, std::ptrdiff_t stride_bytes) {
  asm volatile("tileloadd (%0,%1,1), %%tmm%c2"
               :
               : "r"(first), "r"(stride_bytes), "n"(T)
               : "memory");
}

template <int T>
void store_rows(void* first, std::ptrdiff_t stride_bytes) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,1)"
               :
               : "r"(first), "r"(stride_bytes), "n"(T)
               : "memory");
}

/// C ← C + A B, where a word of A or B has two BF16 numbers along k, and C is FP32.
template <int C, int A, int B>
void add_bf16_product() {
  asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "n"(C), "n"(A), "n"(B));
}

/// The same for four signed bytes, and 32-bit integers.
template <int C, int A, int B>
void add_int8_product() {
  asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "n"(C), "n"(A), "n"(B));
}

}  // namespace hone::detail::amx
