// The kernels of every instruction set, and how a call reaches those of one.
#pragma once

#include <array>
#include <utility>

#include "hone/cpu/kernels/portable.hpp"

#ifdef __x86_64__
#include "hone/cpu/kernels/avx2.hpp"
// A test build that can never run these leaves them out.
#ifndef HONE_OMIT_AVX512
#include "hone/cpu/kernels/amx.hpp"
#include "hone/cpu/kernels/avx512.hpp"
#endif
#endif

#ifdef __aarch64__
#include "hone/cpu/kernels/neon.hpp"
#include "hone/cpu/kernels/neon_matrix.hpp"
#endif

namespace hone::detail {

/// The set's own kernel, or else that of the set before it in its family.
template <InstructionSet Set, Precision P>
constexpr auto inherited_kernel() {
  constexpr auto own = tile_kernel<Set, P>;
  static_assert(own.rows * own.cols <= most_tile_elements);
  if constexpr (own.name.empty() && Set != InstructionSet::portable) {
    constexpr auto before = set_before(Set);
    return traits_of(before).family == traits_of(Set).family ? inherited_kernel<before, P>() : own;
  } else {
    return own;
  }
}

template <InstructionSet Set, std::size_t... Rows>
constexpr KernelTable table_of(std::index_sequence<Rows...> /*precisions*/) {
  constexpr auto with_float_sums = [](std::size_t row) {
    return row == index_of(Precision::fp64) ? Precision::automatic : static_cast<Precision>(row);
  };
  return {Set,
          {inherited_kernel<Set, with_float_sums(Rows)>()...},
          inherited_kernel<Set, Precision::fp64>(),
          winograd_kernel < Set == InstructionSet::avx512_bf16 ? set_before(Set) : Set > };
}

template <std::size_t... Sets>
constexpr auto tables_of(std::index_sequence<Sets...> /*sets*/) {
  constexpr std::make_index_sequence<precisions.size()> rows;
  return std::array{table_of<static_cast<InstructionSet>(Sets)>(rows)...};
}

/// A template, so that a program may compile the tiles in one file alone.
template <class = void>
const KernelTable& kernels_of(InstructionSet set) {
  static constexpr auto tables = tables_of(std::make_index_sequence<instruction_sets.size()>{});
  return tables[static_cast<std::size_t>(set)];
}

/// The set's own, or else that of the nearest before it. The first of each family has one.
template <class = void>
const TileKernel<float>& byte_kernel_of(InstructionSet set) {
  static constexpr auto own = []<std::size_t... Sets>(std::index_sequence<Sets...>) {
    return std::array{byte_kernel<static_cast<InstructionSet>(Sets)>...};
  }
  (std::make_index_sequence<instruction_sets.size()>{});
  while (own[static_cast<std::size_t>(set)].multiply == nullptr) {
    set = set_before(set);
  }
  return own[static_cast<std::size_t>(set)];
}

/// Returns call(the family's tag). A kernel takes the tag as its first argument, which finds the
/// right copy of it, so only the kernels that a program uses are ever compiled.
template <class Call>
auto in_family([[maybe_unused]] const KernelTable& kernels, const Call& call) {
#ifdef __x86_64__
  const Family family = traits_of(kernels.set).family;
#ifndef HONE_OMIT_AVX512
  if (family == Family::avx512) {
    return call(avx512::Tag{});
  }
#endif
  if (family == Family::avx2) {
    return call(avx2::Tag{});
  }
#endif
#ifdef __aarch64__
  // The portable copies would be NEON too, and take as long again to compile.
  return call(neon::Tag{});
#else
  return call(portable::Tag{});
#endif
}

/// to ← from, on the calling thread.
template <class From, class To>
HONE_OUT_OF_LINE void copy_block(const KernelTable& kernels, const ScaledView<From>& from,
                                 MatrixView<To> to) {
  in_family(kernels, [&](auto tag) { copy_elements(tag, from, to); });
}

}  // namespace hone::detail
