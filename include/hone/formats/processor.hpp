// The one place that asks what the processor can do, and that reads HONE_ISA.
#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace hone::detail {

/// Instruction sets with the same vectors, for which vector code is compiled once.
enum class Family { portable, avx2, avx512 };

/// From the slowest to the fastest.
enum class InstructionSet { portable, avx2, avx_vnni, avx512, avx512_vnni, avx512_bf16 };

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
    default:
      return set == InstructionSet::portable;
  }
}

#else

inline bool processor_has(InstructionSet set) {
  return set == InstructionSet::portable;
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
