#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "hone/nn/encode.hpp"
#include "hone/nn/formats.hpp"
#include "hone/nn/loss_scaler.hpp"
#include "hone/nn/options.hpp"
#include "hone/nn/schema.hpp"
#include "hone/nn/tensor_file.hpp"
#include "hone/nn/weight_sharing.hpp"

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

inline void validate(const nn::Sharing& sharing, nn::Training training) {
  require_within("bits", sharing.bits, 1, most_shared_bits);
  if (training.weights != nn::Weights::master) {
    throw_misuse("only master weights can be shared, since rounding would part them");
  }
  training.learning_rate = sharing.learning_rate;
  training.total_steps = sharing.total_steps;
  training.warmup_steps = 0;
  validate(training);
}

inline void validate(std::string_view what, const nn::Scaling& scaling, Index width) {
  if (scaling.offsets.size() != scaling.gains.size() ||
      (!scaling.gains.empty() && std::ssize(scaling.gains) != width)) {
    throw_misuse("there are ", scaling.offsets.size(), " offsets and ", scaling.gains.size(),
                 " gains for ", width, ' ', what, 's');
  }
  for (std::size_t j = 0; j < scaling.gains.size(); ++j) {
    if (!std::isfinite(scaling.offsets[j]) || !std::isfinite(scaling.gains[j])) {
      throw_misuse(what, ' ', j, " has the offset ", scaling.offsets[j], " and the gain ",
                   scaling.gains[j], ", but both must be finite");
    }
  }
}

inline void validate(std::string_view what, const std::vector<std::string>& names, Index width) {
  if (!names.empty() && std::ssize(names) != width) {
    throw_misuse("there are ", names.size(), " names for ", width, ' ', what);
  }
  // It throws for a name that could not be saved.
  names_as_json(names);
}

inline void validate(const nn::Schema& schema, const nn::Architecture& architecture) {
  const bool classifies = architecture.loss == nn::Loss::cross_entropy;
  const Index outputs = architecture.widths.back();
  validate("input", schema.inputs, architecture.widths.front());
  validate("regression target", schema.targets, classifies ? 0 : outputs);
  validate("classes", schema.class_names, classifies ? outputs : 0);
  validate("inputs", schema.input_names, architecture.widths.front());
  if (!schema.columns.empty() && inputs_of(schema.columns) != architecture.widths.front()) {
    throw_misuse("the columns make ", inputs_of(schema.columns), " inputs, but the network takes ",
                 architecture.widths.front());
  }
  names_as_json(names_in(schema.columns));
  for (const nn::Column& column : schema.columns) {
    names_as_json(column.categories);
  }
  if (std::ranges::count(schema.targets.gains, 0.0) > 0) {
    throw_misuse("a target's gain is 0, which could not be undone");
  }
}

}  // namespace hone::detail
