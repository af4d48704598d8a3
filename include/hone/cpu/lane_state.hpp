#pragma once

#include "hone/cpu/lane.hpp"
#include "hone/cpu/state.hpp"

namespace hone::detail {

class LaneState final : public CpuState {
 public:
  LaneState(int threads, std::optional<Gpu> model)
      : lane_(default_kernels(), checked_threads(threads), model) {}

  CpuLane& lane() override { return lane_; }
  std::optional<Gpu> model() const override { return lane_.model(); }
  int threads() const override { return lane_.threads(); }
  void set_threads(int threads) override { lane_.set_threads(checked_threads(threads)); }
  std::string_view instruction_set() const override { return lane_.instruction_set(); }

 private:
  CpuLane lane_;
};

template <class>
std::unique_ptr<CpuState> make_cpu_state(int threads, std::optional<Gpu> model) {
  return std::make_unique<LaneState>(threads, model);
}

}  // namespace hone::detail
