// hone itself, for the tests that call it directly.
#pragma once

#include <hone/cpu/lane.hpp>
#include <hone/hone.hpp>
#include <string>

/// An empty name means the default set.
inline hone::Cpu cpu_with(const std::string& instruction_set, int threads = 2) {
  hone::Cpu cpu;
  hone::detail::BackendAccess::lane(cpu) =
      hone::detail::CpuLane(hone::detail::select_kernels(instruction_set), threads);
  return cpu;
}
