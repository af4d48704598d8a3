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

TEST_CASE("a matrix unit is only asked for once one of its tiles is needed") {
  using namespace hone::detail;
  static int requests = 0;
  static constexpr MatrixUnit unit{[] { return ++requests > 0; }, [] {}, [] {}};
  static KernelTable kernels = select_kernels("portable");
  kernels.tiles[index_of(Precision::tf32)] = kernels.plain<float>();
  kernels.tiles[index_of(Precision::tf32)].unit = &unit;
  hone::Cpu cpu;
  BackendAccess::lane(cpu) = CpuLane(kernels, 1);
  const MatrixXd a{{1, 2}, {3, 4}};
  MatrixXd c(2, 2);
  for (const Precision precision :
       {Precision::fp64, Precision::fp32, Precision::tf32, Precision::tf32}) {
    hone::gemm(precision, 1.0, a, a, 0.0, c, cpu);
    CHECK((c == MatrixXd{{7, 10}, {15, 22}}));
    CHECK(requests == (precision == Precision::tf32 ? 1 : 0));
  }
  tried_kernels[0] = nullptr;
}

#ifdef HONE_AMX_IS_MODELLED
TEST_CASE("AMX is chosen where it works, and otherwise the set below it") {
  using hone::detail::InstructionSet;
  using modelled::amx::Fault;
  for (const Fault fault : {Fault::permission_refused, Fault::wrong_products, Fault::none}) {
    modelled::amx::fault = fault;
    CHECK(fastest_usable(hone::detail::select_kernels("")).set ==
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
