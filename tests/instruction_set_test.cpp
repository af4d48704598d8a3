// Which instruction set's kernels are chosen.

#include "library.hpp"
#include "support.hpp"

TEST_SUITE_BEGIN("gemm");

TEST_CASE("a matrix unit is not used if it is refused, or if its products are wrong") {
  using hone::detail::MatrixUnit;
  constexpr MatrixUnit granted{[] { return true; }, [] {}, [] {}};
  constexpr MatrixUnit refused{[] { return false; }, [] {}, [] {}};
  hone::detail::KernelTable kernels = hone::detail::select_kernels("portable");
  auto& kernel = kernels.tiles[hone::detail::index_of(Precision::fp32)];
  static const auto sound = kernel;
  kernel.unit = &granted;
  CHECK(is_usable(kernels));
  kernel.unit = &refused;
  CHECK_FALSE(is_usable(kernels));
  kernel.unit = &granted;
  kernel.multiply = [](const hone::detail::Tile<float>& tile) {
    sound.multiply(tile);
    std::swap(tile.output.c[1], tile.output.c[tile.output.stride]);
  };
  CHECK_FALSE(is_usable(kernels));
}

#ifdef HONE_AMX_IS_MODELLED
TEST_CASE("AMX is chosen where it works, and otherwise the set below it") {
  using hone::detail::InstructionSet;
  using modelled::amx::Fault;
  for (const Fault fault : {Fault::permission_refused, Fault::wrong_products, Fault::none}) {
    modelled::amx::fault = fault;
    CHECK(hone::detail::select_kernels("").set ==
          (fault == Fault::none ? InstructionSet::amx : InstructionSet::avx512_bf16));
    CHECK_FALSE(modelled::amx::configured);
  }
}
#endif

TEST_CASE("no set that the processor has fails its own test") {
  for (const auto& set : hone::detail::instruction_sets) {
    const auto& kernels = hone::detail::kernels_of(hone::detail::fastest_set(set.name));
    const auto* unit = kernels.tiles[hone::detail::index_of(Precision::bf16)].unit;
    INFO(set.name);
    CHECK(is_usable(kernels) == (unit == nullptr || unit->request()));
  }
}

TEST_SUITE_END();
