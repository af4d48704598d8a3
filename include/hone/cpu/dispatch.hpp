// Chooses the instruction set at run time, so that a plain -O2 build gets the fastest kernels.
#pragma once

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

#include "hone/cpu/kernels/portable.hpp"

#ifdef __x86_64__
#include "hone/cpu/kernels/avx2.hpp"
#include "hone/cpu/kernels/avx512.hpp"
#endif

namespace hone::detail {

struct InstructionSet {
  const KernelTable* table;
  bool (*available)();
};

inline bool always_available() {
  return true;
}

/// From the slowest to the fastest.
inline constexpr std::array instruction_sets{
    InstructionSet{&portable::table, always_available},
#ifdef __x86_64__
    InstructionSet{&avx2::table, has_avx2},
    InstructionSet{&avx2::vnni::table, has_avx_vnni},
    InstructionSet{&avx512::table, has_avx512},
    InstructionSet{&avx512::vnni::table, has_avx512_vnni},
    InstructionSet{&avx512::bf16::table, has_avx512_bf16},
#endif
};

/// The fastest set that this processor has, up to the one named. An empty name sets no limit.
inline const KernelTable& select_kernels(std::string_view limit) {
  const KernelTable* best = &portable::table;
  std::string names;
  for (const InstructionSet& set : instruction_sets) {
    best = set.available() ? set.table : best;
    if (set.table->name == limit) {
      return *best;
    }
    names.append(" ").append(set.table->name);
  }
  if (!limit.empty()) {
    throw_misuse("HONE_ISA is \"", limit, "\", but must be one of:", names);
  }
  return *best;
}

/// Returns call(the family's tag). A kernel takes the tag as its first argument, which finds the
/// right copy of it, so only the kernels that a program uses are ever compiled.
template <class Call>
auto in_family([[maybe_unused]] const KernelTable& kernels, const Call& call) {
#ifdef __x86_64__
  if (kernels.family == Family::avx512) {
    return call(avx512::Tag{});
  }
  if (kernels.family == Family::avx2) {
    return call(avx2::Tag{});
  }
#endif
  return call(portable::Tag{});
}

/// to ← from, on the calling thread.
template <class From, class To>
void copy_block(const KernelTable& kernels, const ScaledView<From>& from, MatrixView<To> to) {
  in_family(kernels, [&](auto tag) { copy_elements(tag, from, to); });
}

/// The kernels for this process. HONE_ISA is read once.
inline const KernelTable& default_kernels() {
  static const KernelTable& kernels = []() -> const KernelTable& {
    const char* limit = std::getenv("HONE_ISA");
    return select_kernels(limit == nullptr ? "" : limit);
  }();
  return kernels;
}

}  // namespace hone::detail
