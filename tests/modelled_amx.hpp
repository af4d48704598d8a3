// AMX's registers and instructions, after the pseudocode in Intel's manual. It stands in for
// hone/cpu/kernels/amx_instructions.hpp, and aborts wherever the processor would fault.
#pragma once

#include <immintrin.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "../include/hone/formats/vector_target.hpp"

#define HONE_AMX_IS_MODELLED

HONE_BEGIN_TARGET("avx2,fma")
namespace modelled::amx {

enum class Fault { none, permission_refused, wrong_products };

inline Fault fault = Fault::none;
inline bool permitted = false;

inline constexpr int side = 16;
inline constexpr int lanes = 8;
using Words = hone::detail::VectorN<std::int32_t, lanes>;
using Unsigned = hone::detail::VectorN<std::uint32_t, lanes>;
using Floats = hone::detail::VectorN<float, lanes>;
using Register = std::array<std::array<Unsigned, side / lanes>, side>;

inline thread_local bool configured = false;
inline thread_local std::array<Register, 8> registers;

inline void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

inline Register& use(int number) {
  require(configured && __atomic_load_n(&permitted, __ATOMIC_RELAXED));
  return registers.at(number);
}

/// Only whole registers are modelled, so this is the one configuration that it takes.
inline void configure(const std::array<std::uint8_t, 64>& bytes) {
  constexpr int row_bytes_offset = 16;
  constexpr int rows_offset = 48;
  std::array<std::uint8_t, 64> whole{1};
  for (int number = 0; number < 8; ++number) {
    whole[row_bytes_offset + 2 * number] = 64;
    whole[rows_offset + number] = side;
  }
  require(bytes == whole);
  configured = true;
  registers = {};
}

inline Unsigned spread(const Register& a, int row, int word) {
  return Unsigned{} + a[row][word / lanes][word % lanes];
}

/// Even and odd elements have sums of their own, which are added to C at the end.
[[gnu::noinline]] inline void add_bf16_product(Register& c, const Register& a, const Register& b) {
  for (int m = 0; m < side; ++m) {
    for (int n = 0; n < side / lanes; ++n) {
      Floats even{};
      Floats odd{};
      for (int k = 0; k < side; ++k) {
        const Unsigned left = spread(a, m, k);
        even = _mm256_fmadd_ps(Floats(left << 16), Floats(b[k][n] << 16), even);
        odd = _mm256_fmadd_ps(Floats(left & 0xffff0000), Floats(b[k][n] & 0xffff0000), odd);
      }
      c[m][n] = Unsigned(Floats(c[m][n]) + (even + odd));
    }
  }
}

/// Bytes 1 and 3 of each word, or 0 and 2, as signed 16-bit numbers.
inline __m256i widened(Unsigned words, bool odd) {
  return _mm256_srai_epi16(odd ? __m256i(words) : _mm256_slli_epi16(__m256i(words), 8), 8);
}

inline void add_int8_product(Register& c, const Register& a, const Register& b) {
  for (int m = 0; m < side; ++m) {
    std::array<Unsigned, side / lanes> sums = c[m];
    for (int k = 0; k < side; ++k) {
      const Unsigned left = spread(a, m, k);
#pragma GCC unroll 2
      for (int n = 0; n < side / lanes; ++n) {
        sums[n] += Unsigned(_mm256_madd_epi16(widened(left, false), widened(b[k][n], false))) +
                   Unsigned(_mm256_madd_epi16(widened(left, true), widened(b[k][n], true)));
      }
    }
    c[m] = sums;
  }
  if (fault == Fault::wrong_products) {
    c[side - 1] = c[0];
  }
}

}  // namespace modelled::amx

namespace hone::detail::amx {

namespace model = modelled::amx;

inline bool request_registers() {
  const bool granted = model::fault != model::Fault::permission_refused;
  __atomic_store_n(&model::permitted, granted, __ATOMIC_RELAXED);
  return granted;
}

template <class Configuration>
void configure(const Configuration& configuration) {
  model::configure(__builtin_bit_cast(std::array<std::uint8_t, 64>, configuration));
}

inline void release() {
  model::configured = false;
}

template <int T>
void zero() {
  model::use(T) = {};
}

template <int T>
void load_rows(const void* first, std::ptrdiff_t stride_bytes) {
  model::Register& rows = model::use(T);
  for (int i = 0; i < model::side; ++i) {
    std::memcpy(&rows[i], static_cast<const char*>(first) + i * stride_bytes, sizeof rows[i]);
  }
}

template <int T>
void store_rows(void* first, std::ptrdiff_t stride_bytes) {
  const model::Register& rows = model::use(T);
  for (int i = 0; i < model::side; ++i) {
    std::memcpy(static_cast<char*>(first) + i * stride_bytes, &rows[i], sizeof rows[i]);
  }
}

/// It rounds to nearest and has no subnormals, whatever MXCSR says, and leaves MXCSR alone.
template <int C, int A, int B>
void add_bf16_product() {
  static_assert(C != A && C != B && A != B);
  constexpr unsigned nearest_masked_and_flushing = 0x9fc0;
  const unsigned found = _mm_getcsr();
  _mm_setcsr(nearest_masked_and_flushing);
  model::add_bf16_product(model::use(C), model::use(A), model::use(B));
  _mm_setcsr(found);
}

template <int C, int A, int B>
void add_int8_product() {
  static_assert(C != A && C != B && A != B);
  model::add_int8_product(model::use(C), model::use(A), model::use(B));
}

}  // namespace hone::detail::amx
HONE_END_TARGET
