#pragma once

#include "../library.hpp"
#include "../support.hpp"

struct TestBackend {
  using Type = hone::Cpu;
  static constexpr Precision fast = Precision::int16;

  static Type make(const Setup& setup) {
    Type cpu = cpu_with(setup.instruction_set, setup.threads);
    if (setup.slow_arithmetic) {
      static const hone::detail::KernelTable kernels =
          with_avx2_rates(hone::detail::default_kernels());
      hone::detail::BackendAccess::lane(cpu) = hone::detail::CpuLane(kernels, setup.threads);
    }
    return cpu;
  }

  static hone::detail::KernelTable with_avx2_rates(hone::detail::KernelTable kernels) {
    auto& int16 = kernels.tiles[hone::detail::index_of(Precision::int16)];
    int16.nominal_rate = int16.multiply == nullptr ? 0 : 40;
    kernels.tiles[hone::detail::index_of(Precision::fp32)].nominal_rate = 32;
    kernels.fp64.nominal_rate = 16;
    return kernels;
  }

  static std::vector<std::string> variants() { return instruction_sets(); }
};
