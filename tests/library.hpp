// hone itself, for the tests that call it directly.
#pragma once

#include <hone/hone.hpp>
#include <string>

#include "../src/cpu_operations.hpp"

/// An empty name means the default set, which HONE_ISA may lower.
inline hone::Cpu cpu_with(const std::string& instruction_set, int threads = 2) {
  const auto& kernels = instruction_set.empty() ? hone::detail::default_kernels()
                                                : hone::detail::select_kernels(instruction_set);
  hone::Cpu cpu;
  hone::detail::BackendAccess::lane(cpu) = hone::detail::CpuLane(kernels, threads);
  return cpu;
}
