#pragma once

#include <string_view>

#include "hone/nn/formats.hpp"
#include "hone/nn/loss_scaler.hpp"
#include "hone/nn/options.hpp"

namespace hone::detail {

template <class T>
void require_within(std::string_view name, T value, double least, double most) {
  if (!(static_cast<double>(value) >= least && static_cast<double>(value) <= most)) {
    throw_misuse(name, " is ", value, ", but must be from ", least, " to ", most);
  }
}

inline void validate(const nn::Architecture& architecture) {
  constexpr double widest = 1e8;
  if (architecture.widths.size() < 2) {
    throw_misuse("a network needs the widths of its input and output, but has ",
                 architecture.widths.size());
  }
  for (const Index width : architecture.widths) {
    require_within("a layer's width", width, 1, widest);
  }
}

inline void validate(const nn::Training& training) {
  constexpr double large = 1e15;
  constexpr double nearly_one = 0.999999;
  constexpr double least_epsilon = 1e-30;
  with_format(training.precision, [](auto /*format*/) {});
  if (training.precision == Precision::int16 && training.weights != nn::Weights::master) {
    throw_misuse("int16 needs master weights, since it is no format for a single number");
  }
  require_within("learning_rate", training.learning_rate, 0, large);
  require_within("warmup_steps", training.warmup_steps, 0, large);
  if (training.total_steps != 0) {
    require_within("total_steps", training.total_steps, static_cast<double>(training.warmup_steps),
                   large);
  }
  require_within("momentum", training.momentum, 0, nearly_one);
  require_within("beta2", training.beta2, 0, nearly_one);
  require_within("epsilon", training.epsilon, least_epsilon, large);
  require_within("weight_decay", training.weight_decay, 0, large);
  require_within("loss_scale", training.loss_scale, LossScaler::floor, LossScaler::ceiling);
  require_within("growth_interval", training.growth_interval, 1, large);
  require_within("clip_norm", training.clip_norm, 0, infinity);
  require_within("accumulate", training.accumulate, 1, large);
}

}  // namespace hone::detail
