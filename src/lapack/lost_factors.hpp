// What is left in A instead of factors, and what becomes of a call that then uses it.
#pragma once

#include <bit>
#include <cstdint>
#include <hone/cpu/team.hpp>

#include "real_lapack.hpp"

namespace hone::lapack {

/// A quiet NaN that no arithmetic makes. Its payload spells "hone".
inline constexpr std::uint64_t lost_bits = 0x7ff8'0000'686f'6e65;

/// So that a program that does read the factors gets no plausible answer.
template <class T>
void mark_as_lost(MatrixView<T> a, std::optional<Triangle> only = std::nullopt) {
  const auto nan = std::bit_cast<double>(lost_bits);
  detail::Team(0).run(a.cols(), a.rows() * a.cols(), [&](Index j, detail::Scratch&) {
    const Index first = only == Triangle::lower ? j : 0;
    const Index end = only == Triangle::upper ? j + 1 : a.rows();
    std::fill_n(&a(first, j), end - first, detail::from_parts<T>(nan, nan));
  });
}

template <class T>
bool are_lost(const T* factors) {
  return std::bit_cast<std::uint64_t>(std::real(*factors)) == lost_bits;
}

/// In LAPACK's way for an illegal argument: through the program's `xerbla`, which may not return.
inline void refuse_lost_factors(const Real& real, const Name& routine, int position, int* info) {
  Name capitals = routine;
  const Length length = std::string_view(routine.letters).size() - 1;
  std::ranges::transform(routine.letters, capitals.letters,
                         [](char letter) { return static_cast<char>(std::toupper(letter)); });
  std::fprintf(
      stderr,
      "libhone_lapack: %.*s was given factors that were declared unused, and so were never "
      "made. Unset HONE_LAPACK_FACTORS for this program.\n",
      static_cast<int>(length), routine.letters);
  *info = -position;
  void* xerbla = dlsym(RTLD_DEFAULT, "xerbla_");
  xerbla = xerbla != nullptr ? xerbla : find_from(file_at(real.address).dli_fname, "xerbla_");
  if (xerbla != nullptr) {
    Real{xerbla}(&capitals.letters[0], &position, length);
  }
}

}  // namespace hone::lapack
