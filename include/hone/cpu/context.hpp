#pragma once

#include <optional>

#include "hone/cpu/dispatch.hpp"
#include "hone/cpu/memory.hpp"
#include "hone/cpu/team.hpp"

namespace hone::detail {

/// What every CPU operation works with: kernels, threads and reusable workspace.
struct CpuContext {
  CpuContext(const KernelTable& table, int threads, std::optional<Gpu> gpu)
      : kernels(&table), model(gpu), team(threads) {}

  const KernelTable* kernels;
  /// The card whose Tensor Cores the narrow products imitate, if any.
  std::optional<Gpu> model;
  /// As in `Rates`.
  double forced_sparse_order = infinity;
  Team team;
  Scratch packed_left;
  Scratch packed_right;
  Scratch panel;
  Scratch expanded;
};

}  // namespace hone::detail
