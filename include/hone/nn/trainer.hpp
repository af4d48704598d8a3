// From batches to updates: accumulation, loss scaling, clipping and the schedule.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "hone/nn/loss_scaler.hpp"
#include "hone/nn/network.hpp"
#include "hone/nn/process_group.hpp"
#include "hone/nn/schema.hpp"
#include "hone/nn/shuffle.hpp"
#include "hone/nn/weight_sharing.hpp"

namespace hone::detail {

/// All that a run depends on, beside its arrays and its options.
struct TrainingState {
  LossScaler scaler;
  std::uint64_t seed = 0;
  Index updates = 0;
  Index skipped = 0;

  /// Whole epochs, and how far into the next one's samples.
  Index epoch = 0;
  Index position = 0;
  Index epoch_samples = 0;

  /// The batches since the last update. Each one's gradient is weighted by its size over the
  /// first's.
  Index pending_batches = 0;
  Index pending_samples = 0;
  Index first_batch_samples = 0;
  /// What the stored gradients are multiplied by.
  double gradient_scale = 1;
};

struct Trainer {
  Trainer(nn::Architecture shape, const nn::Training& options, std::unique_ptr<Network> built)
      : architecture(std::move(shape)), training(options), network(std::move(built)) {}

  void draw_first_weights() const { network->upload(ParameterArray::weights, first_weights()); }

  nn::Storage storage() const {
    if (!network->int8_layers().empty()) {
      return nn::Storage::int8;
    }
    return clusters.empty() ? nn::Storage::fp32 : nn::Storage::shared;
  }

  /// Any weights, which are then no longer shared.
  void set_weights(const std::vector<float>& values) {
    network->upload(ParameterArray::weights, values);
    clusters.clear();
  }

  std::vector<float> finite_weights() const {
    std::vector<float> values = network->download(ParameterArray::weights);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      throw_misuse("the weights cannot be compressed, since they are not all finite");
    }
    return values;
  }

  std::vector<Int8Layer> quantized() const {
    const std::vector<float> values = finite_weights();
    std::vector<Int8Layer> layers;
    layers.reserve(static_cast<std::size_t>(layout.layers()));
    for (Index l = 0; l < layout.layers(); ++l) {
      layers.push_back(quantize_layer(layout.layer(values.data(), l)));
    }
    return layers;
  }

  /// Starts a new run. With equal moments and equal gradients, a cluster's weights then stay equal.
  void share_weights(const nn::Sharing& sharing) {
    std::vector<float> values = finite_weights();
    std::vector<Clusters> found;
    found.reserve(static_cast<std::size_t>(layout.layers()));
    for (Index l = 0; l < layout.layers(); ++l) {
      found.emplace_back(sharing.bits, layout.weights(values.data(), l));
    }
    average(found, values);
    network->upload(ParameterArray::weights, values);
    std::ranges::fill(values, 0.0F);
    network->upload(ParameterArray::first_moment, values);
    if (training.optimizer != nn::Optimizer::sgd) {
      network->upload(ParameterArray::second_moment, values);
    }
    clusters = std::move(found);
    state = {state.scaler, state.seed};
    training.learning_rate = sharing.learning_rate;
    training.total_steps = sharing.total_steps;
    training.warmup_steps = 0;
  }

  /// In a process group, the batch may be empty.
  nn::Step step(const Batch& batch) {
    group->agree();
    nn::Step step{.learning_rate = scheduled_rate(training, state.updates),
                  .loss_scale = state.scaler.scale};
    const auto samples = static_cast<double>(batch.inputs.cols());
    std::array totals{samples > 0 ? samples * add_gradients(batch) : 0, samples};
    group->sum(totals);
    step.loss = totals[0] / totals[1];
    step.samples = std::lround(totals[1]);
    if (++state.pending_batches >= training.accumulate) {
      update(step);
    }
    return step;
  }

  /// Gives every process the sum of all their pending gradients.
  void pool_gradients() {
    if (group->size() == 1) {
      return;
    }
    std::array counts{
        static_cast<double>(state.pending_samples),
        state.pending_samples > 0 ? static_cast<double>(state.first_batch_samples) : 0};
    group->sum(counts);
    std::vector<float> gradients = state.pending_samples > 0
                                       ? network->download(ParameterArray::gradients)
                                       : std::vector<float>(layout.length());
    scale(gradients,
          static_cast<float>(static_cast<double>(state.first_batch_samples) / counts[1]));
    group->sum_gradients(gradients);
    network->upload(ParameterArray::gradients, gradients);
    state.pending_samples = std::lround(counts[0]);
    state.first_batch_samples = std::lround(counts[1]);
    state.gradient_scale = state.scaler.scale;
  }

  /// When every process has the same pending gradients, only one may count them.
  void leave_pending_to_first() {
    state.pending_samples = group->rank() == 0 ? state.pending_samples : 0;
  }

  nn::Architecture architecture;
  nn::Training training;
  ParameterLayout layout{architecture.widths};
  std::unique_ptr<Network> network;
  std::unique_ptr<ProcessGroup> group = std::make_unique<ProcessGroup>();
  TrainingState state{LossScaler(training), training.seed};
  nn::Schema schema{};
  /// Those of the file that it was opened from.
  std::map<std::string, std::string> notes{};
  /// For each layer, if the weights are shared.
  std::vector<Clusters> clusters{};

 private:
  void average(const std::vector<Clusters>& layers, std::vector<float>& values) const {
    for (Index l = 0; l < std::ssize(layers); ++l) {
      const MatrixView<float> w = layout.weights(values.data(), l);
      layers[l].spread(layers[l].means(w), w);
    }
  }

  /// Projects the gradient onto the changes that keep the weights shared.
  void share_gradients() const {
    if (!clusters.empty()) {
      std::vector<float> gradients = network->download(ParameterArray::gradients);
      average(clusters, gradients);
      network->upload(ParameterArray::gradients, gradients);
    }
  }

  /// Uniform within ±1 / √inputs, as in PyTorch's nn.Linear.
  std::vector<float> first_weights() const {
    std::vector<float> values(static_cast<std::size_t>(layout.length()));
    std::uint64_t counter = stream_for(training.seed, Draw::first_weights, 0);
    for (Index l = 0; l < layout.layers(); ++l) {
      const MatrixView<float> layer = layout.layer(values.data(), l);
      const double bound = 1 / std::sqrt(architecture.widths[l]);
      for (Index j = 0; j < layer.cols(); ++j) {
        for (Index i = 0; i < layer.rows(); ++i) {
          layer(i, j) = static_cast<float>(bound * (2 * random_fraction(counter++) - 1));
        }
      }
    }
    return values;
  }

  double add_gradients(const Batch& batch) {
    const Index samples = batch.inputs.cols();
    const bool first = state.pending_samples == 0;
    const float weight =
        first ? 1 : static_cast<float>(samples) / static_cast<float>(state.first_batch_samples);
    const double loss =
        network->backpropagate(batch, {state.scaler.scale, weight, first ? 0.F : 1.F});
    state.gradient_scale = state.scaler.scale;
    state.first_batch_samples = first ? samples : state.first_batch_samples;
    state.pending_samples += samples;
    return loss;
  }

  void update(nn::Step& step) {
    pool_gradients();
    share_gradients();
    // An infinity in any batch is still in the sum. The norm is that of the true mean gradient.
    double factor = static_cast<double>(state.first_batch_samples) /
                    static_cast<double>(std::exchange(state.pending_samples, 0)) / step.loss_scale;
    state.pending_batches = 0;
    step.gradient_norm = factor * network->gradient_norm();
    if (training.clip_norm > 0 && step.gradient_norm > training.clip_norm) {
      factor *= training.clip_norm / step.gradient_norm;
    }
    // Adam could not square a larger one.
    constexpr double largest_norm = 1e19;
    step.outcome = state.scaler.judge(training, step.gradient_norm <= largest_norm);
    if (step.outcome == nn::Outcome::updated) {
      ++state.updates;
      network->update({state.updates, step.learning_rate, factor,
                       stream_for(state.seed, Draw::rounding, state.updates)});
    } else {
      ++state.skipped;
    }
  }
};

}  // namespace hone::detail
