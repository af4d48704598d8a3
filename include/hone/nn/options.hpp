// What a network is, how it is trained, and what a step reports.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hone/core/config.hpp"
#include "hone/core/precision.hpp"

namespace hone::nn {

/// GELU is the exact one, x Φ(x).
enum class Activation { relu, gelu, tanh };

/// What training makes small.
enum class Loss {
  cross_entropy,       ///< Of the outputs' softmax, averaged over the samples.
  mean_squared_error,  ///< Averaged over the samples and the outputs.
};

/// Dense layers, each but the last followed by the activation.
struct Architecture {
  /// Of the input, each hidden layer, and the output.
  std::vector<Index> widths{};
  /// After each hidden layer.
  Activation activation = Activation::relu;
  /// Of the outputs.
  Loss loss = Loss::cross_entropy;
};

/// The rule that turns gradients into updates.
enum class Optimizer {
  adamw,  ///< By PyTorch's rule. Without weight decay it is Adam.
  sgd,    ///< With momentum, by PyTorch's rule.
  /// For large batches (You et al., 2020): AdamW's step, stretched so that each layer's weight, and
  /// each bias, changes by the rate times its own norm. Rates near 0.01 suit it.
  lamb,
};

/// The shape in which the learning rate falls to zero.
enum class Decay { cosine, linear };

/// How the loss is multiplied, to keep small gradients within range.
enum class LossScaling {
  automatic,  ///< Dynamic for FP16, and none for the other precisions.
  none,
  fixed,
  dynamic,  ///< Halved after an overflow, and doubled after `growth_interval` updates without one.
};

/// How the weights are kept between updates.
enum class Weights {
  master,      ///< Kept in FP32, and rounded only for each product.
  nearest,     ///< Rounded to the precision after each update, to show what that loses.
  stochastic,  ///< The same, but rounded stochastically.
};

/// How to train. Name the fields you need, in this order.
struct Training {
  /// Of the products' operands and the saved activations: bf16, fp16, tf32, fp21, int16 or fp32.
  Precision precision = Precision::bf16;
  /// The update rule.
  Optimizer optimizer = Optimizer::adamw;
  /// At its peak.
  double learning_rate = 1e-3;
  /// The rate rises linearly over this many updates.
  Index warmup_steps = 0;
  /// It then decays, to zero after this many updates in all. Zero keeps it constant.
  Index total_steps = 0;
  /// The shape of that fall.
  Decay decay = Decay::cosine;
  /// SGD's momentum, or Adam's β₁.
  double momentum = 0.9;
  /// Adam's β₂.
  double beta2 = 0.999;
  /// Adam's ε.
  double epsilon = 1e-8;
  /// λ, which applies to the biases too.
  double weight_decay = 0;
  /// The default suits every precision.
  LossScaling loss_scaling = LossScaling::automatic;
  /// The fixed scale, or the first dynamic one, from 2⁻²⁴ to 2²⁴.
  double loss_scale = 65536;
  /// The updates without overflow after which a dynamic scale doubles.
  Index growth_interval = 2000;
  /// A gradient with a larger 2-norm is scaled down to this. Zero means no limit.
  double clip_norm = 0;
  /// The batches that make one update, which follows the mean gradient of their samples.
  Index accumulate = 1;
  /// Save the activations of only about √layers layers, and compute the others again.
  bool recompute = false;
  /// Anything but master weights is for experiments.
  Weights weights = Weights::master;
  /// Of the first weights, the shuffling and stochastic rounding.
  std::uint64_t seed = 0;
};

/// How `Mlp::share_weights` clusters, and how training goes on afterwards.
struct Sharing {
  /// Each layer keeps 2 to this power of different weights. From 1 to 8.
  int bits = 4;
  /// It replaces that of the `Training`, and there is no warm-up.
  double learning_rate = 1e-4;
  /// The updates over which the rate falls to zero. Zero keeps it constant.
  Index total_steps = 0;
};

/// What a model's weights are.
enum class Storage {
  fp32,
  int8,    ///< After `Mlp::to_int8`. It predicts, and cannot be trained.
  shared,  ///< After `Mlp::share_weights`.
};

/// What became of a batch.
enum class Outcome {
  updated,
  accumulated,  ///< The update waits for more batches.
  skipped,      ///< The gradient was not finite. The weights and the schedule are as they were.
  stuck,        ///< Skipped, and no loss scale is going to help: look at the data and the rate.
};

/// What one batch did.
struct Step {
  /// Whether the weights moved.
  Outcome outcome = Outcome::accumulated;
  /// The mean over the batch, unscaled.
  double loss = detail::not_a_number;
  /// Unscaled, and before clipping. NaN while it is being accumulated.
  double gradient_norm = detail::not_a_number;
  /// The one that this batch had.
  double learning_rate = 0;
  /// The one that this batch had.
  double loss_scale = 1;
  /// In the batch, over all ranks.
  Index samples = 0;
};

/// How well a model does on some samples.
struct Evaluation {
  /// The mean over the samples.
  double loss = detail::not_a_number;
  /// For cross-entropy: the share of the samples whose largest output is at their largest target.
  double accuracy = detail::not_a_number;
};

/// In bytes, for the largest batch so far. The products' own workspace is the back end's.
struct Memory {
  /// Weights, gradients and the optimizer's moments.
  Index parameters = 0;
  /// Kept from the forward pass for the backward one.
  Index saved_activations = 0;
  /// FP32 activations of the layers at work, and on a CPU the weights as packed for the products.
  Index workspace = 0;
};

/// The enumerator's name.
constexpr std::string_view to_string(Activation activation) {
  return detail::name_in(std::array<std::string_view, 3>{"relu", "gelu", "tanh"}, activation);
}

/// The enumerator's name.
constexpr std::string_view to_string(Loss loss) {
  return detail::name_in(std::array<std::string_view, 2>{"cross_entropy", "mean_squared_error"},
                         loss);
}

/// The enumerator's name.
constexpr std::string_view to_string(Optimizer optimizer) {
  return detail::name_in(std::array<std::string_view, 3>{"adamw", "sgd", "lamb"}, optimizer);
}

/// The enumerator's name.
constexpr std::string_view to_string(LossScaling scaling) {
  return detail::name_in(std::array<std::string_view, 4>{"automatic", "none", "fixed", "dynamic"},
                         scaling);
}

/// The enumerator's name.
constexpr std::string_view to_string(Weights weights) {
  return detail::name_in(std::array<std::string_view, 3>{"master", "nearest", "stochastic"},
                         weights);
}

/// The enumerator's name.
constexpr std::string_view to_string(Storage storage) {
  return detail::name_in(std::array<std::string_view, 3>{"fp32", "int8", "shared"}, storage);
}

/// The enumerator's name.
constexpr std::string_view to_string(Outcome outcome) {
  return detail::name_in(
      std::array<std::string_view, 4>{"updated", "accumulated", "skipped", "stuck"}, outcome);
}

}  // namespace hone::nn
