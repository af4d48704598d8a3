// The one place that asks what the processor can do, and that reads HONE_ISA.
#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string_view>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace hone::detail {

/// Instruction sets with the same vectors, for which vector code is compiled once.
enum class Family { portable, avx2, avx512, neon };

/// From the slowest to the fastest, for x86-64 and then for AArch64.
enum class InstructionSet {
  portable,
  avx2,
  avx_vnni,
  avx512,
  avx512_vnni,
  avx512_bf16,
  amx,
  neon,
  neon_bf16,
  neon_i8mm
};

constexpr InstructionSet set_before(InstructionSet set) {
  return static_cast<InstructionSet>(static_cast<int>(set) - 1);
}

struct InstructionSetTraits {
  std::string_view name;
  Family family;
};

inline constexpr auto instruction_sets = std::to_array<InstructionSetTraits>({
    {"portable", Family::portable},
    {"avx2", Family::avx2},
    {"avx_vnni", Family::avx2},
    {"avx512", Family::avx512},
    {"avx512_vnni", Family::avx512},
    {"avx512_bf16", Family::avx512},
    {"amx", Family::avx512},
    {"neon", Family::neon},
    {"neon_bf16", Family::neon},
    {"neon_i8mm", Family::neon},
});

constexpr InstructionSetTraits traits_of(InstructionSet set) {
  return instruction_sets[static_cast<std::size_t>(set)];
}

#if defined(__x86_64__) && !defined(__CUDA_ARCH__)

/// Older compilers have no name for this feature, so read leaf 7, subleaf 1 directly.
inline bool has_avx_vnni_bit() {
  constexpr unsigned bit = 1U << 4;
  unsigned eax = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 1, &eax, &unused, &unused, &unused) != 0 && (eax & bit) != 0;
}

/// The registers, and the BF16 and INT8 products, in leaf 7.
inline bool has_amx_bits() {
  constexpr unsigned bits = 1U << 24 | 1U << 22 | 1U << 25;
  unsigned edx = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 0, &unused, &unused, &unused, &edx) != 0 && (edx & bits) == bits;
}

/// The vectors whose int16 products leave this processor's adders idle, if any do.
inline std::optional<Family> family_with_spare_adders() {
  constexpr unsigned zen_1_and_2 = 0x17;
  constexpr unsigned zen_5 = 0x1a;
  unsigned eax = 0;
  unsigned unused = 0;
  __builtin_cpu_init();
  if (!__builtin_cpu_is("amd") || __get_cpuid(1, &eax, &unused, &unused, &unused) == 0) {
    return {};
  }
  const unsigned generation = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
  if (generation == zen_1_and_2) {
    return Family::avx2;
  }
  return generation >= zen_5 ? std::optional(Family::avx512) : std::nullopt;
}

inline bool processor_has(InstructionSet set) {
  __builtin_cpu_init();
  switch (set) {
    case InstructionSet::avx2:
      return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    case InstructionSet::avx_vnni:
      return processor_has(InstructionSet::avx2) && has_avx_vnni_bit();
    case InstructionSet::avx512:
      return processor_has(InstructionSet::avx2) && __builtin_cpu_supports("avx512f") &&
             __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512vl");
    case InstructionSet::avx512_vnni:
      return processor_has(InstructionSet::avx512) && __builtin_cpu_supports("avx512vnni");
    case InstructionSet::avx512_bf16:
      return processor_has(InstructionSet::avx512_vnni) && __builtin_cpu_supports("avx512bf16");
    case InstructionSet::amx:
      return processor_has(InstructionSet::avx512_bf16) && has_amx_bits();
    default:
      return set == InstructionSet::portable;
  }
}

#elif defined(__aarch64__) && !defined(__CUDA_ARCH__)

/// By its place in Linux's second word of capabilities. Older headers have no names for these.
inline bool has_capability([[maybe_unused]] int bit) {
#ifdef __linux__
  return (getauxval(AT_HWCAP2) >> bit & 1) != 0;
#else
  return false;
#endif
}

inline bool processor_has(InstructionSet set) {
  constexpr int i8mm_bit = 13;
  constexpr int bf16_bit = 14;
  switch (set) {
    case InstructionSet::neon_bf16:
      return has_capability(bf16_bit);
    case InstructionSet::neon_i8mm:
      return has_capability(bf16_bit) && has_capability(i8mm_bit);
    default:
      return set == InstructionSet::portable || set == InstructionSet::neon;
  }
}

#else

inline bool processor_has(InstructionSet set) {
  return set == InstructionSet::portable;
}

#endif

#if !defined(__x86_64__) || defined(__CUDA_ARCH__)
inline std::optional<Family> family_with_spare_adders() {
  return {};
}
#endif

/// The fastest set that this processor has, up to the one named. Any other name sets no limit.
inline InstructionSet fastest_set(std::string_view limit) {
  InstructionSet best = InstructionSet::portable;
  for (std::size_t i = 0; i < instruction_sets.size(); ++i) {
    const auto set = static_cast<InstructionSet>(i);
    best = processor_has(set) ? set : best;
    if (traits_of(set).name == limit) {
      break;
    }
  }
  return best;
}

inline std::string_view users_limit() {
  const char* setting = std::getenv("HONE_ISA");
  return setting == nullptr ? "" : setting;
}

}  // namespace hone::detail
