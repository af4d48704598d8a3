// What every layer shares, down to the number types: device annotations and misuse errors.
#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

/// Marks code that may also run on a GPU. It avoids the standard library, which is host code.
#ifdef __CUDACC__
#define HONE_HOST_DEVICE __host__ __device__
#else
#define HONE_HOST_DEVICE
#endif

namespace hone::detail {

template <class To, class From>
HONE_HOST_DEVICE constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

/// The number of bits up to and including the highest one that is set.
template <class Word>
HONE_HOST_DEVICE constexpr int bit_width(Word value) {
  constexpr int word_bits = 64;
  if constexpr (sizeof(Word) > sizeof(std::uint64_t)) {
    const auto high = static_cast<std::uint64_t>(value >> word_bits);
    return high != 0 ? word_bits + bit_width(high) : bit_width(static_cast<std::uint64_t>(value));
  } else {
#ifdef __CUDA_ARCH__
    int width = 0;
    for (int step = word_bits / 2; step > 0; step /= 2) {
      width += (std::uint64_t{value} >> (width + step)) != 0 ? step : 0;
    }
    return value == 0 ? 0 : width + 1;
#else
    return value == 0 ? 0 : word_bits - __builtin_clzll(value);
#endif
  }
}

template <class... Parts>
[[gnu::cold, gnu::noinline]] std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Reports a call that is wrong whatever the numbers in its arguments are.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_misuse(const Parts&... parts) {
  throw std::invalid_argument(concatenate("hone: ", parts...));
}

}  // namespace hone::detail
