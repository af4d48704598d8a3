// The factor that keeps small gradients within FP16's range (Micikevicius et al., 2018).
#pragma once

#include <algorithm>

#include "hone/nn/options.hpp"

namespace hone::detail {

inline nn::LossScaling scaling_of(const nn::Training& training) {
  if (training.loss_scaling != nn::LossScaling::automatic) {
    return training.loss_scaling;
  }
  return training.precision == Precision::fp16 ? nn::LossScaling::dynamic : nn::LossScaling::none;
}

struct LossScaler {
  static constexpr double floor = 0x1p-24;
  static constexpr double ceiling = 0x1p24;
  /// A scale that cannot change is stuck after this many overflows in a row.
  static constexpr Index patience = 32;

  explicit LossScaler(const nn::Training& training)
      : scale(scaling_of(training) == nn::LossScaling::none ? 1 : training.loss_scale) {}

  /// Takes whether a gradient was finite, and says what becomes of its update.
  nn::Outcome judge(const nn::Training& training, bool finite) {
    const bool dynamic = scaling_of(training) == nn::LossScaling::dynamic;
    overflows = finite ? 0 : overflows + 1;
    clean_updates = finite ? clean_updates + 1 : 0;
    if (!finite) {
      const bool stuck = dynamic ? scale == floor : overflows >= patience;
      scale = dynamic ? std::max(scale / 2, floor) : scale;
      return stuck ? nn::Outcome::stuck : nn::Outcome::skipped;
    }
    if (dynamic && clean_updates >= training.growth_interval) {
      scale = std::min(2 * scale, ceiling);
      clean_updates = 0;
    }
    return nn::Outcome::updated;
  }

  double scale;
  /// Both in a row.
  Index clean_updates = 0;
  Index overflows = 0;
};

}  // namespace hone::detail
