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

enum class Loss {
  cross_entropy,       ///< Of the outputs' softmax, averaged over the samples.
  mean_squared_error,  ///< Averaged over the samples and the outputs.
};

/// Dense layers, each but the last followed by the activation.
struct Architecture {
  /// Of the input, each hidden layer, and the output.
  std::vector<Index> widths{};
  Activation activation = Activation::relu;
  Loss loss = Loss::cross_entropy;
};

/// With PyTorch's update rules. Without weight decay, AdamW is Adam.
enum class Optimizer { adamw, sgd };

enum class Decay { cosine, linear };

enum class LossScaling {
  automatic,  ///< Dynamic for FP16, and none for the other precisions.
  none,
  fixed,
  dynamic,  ///< Halved after an overflow, and doubled after `growth_interval` updates without one.
};

enum class Weights {
  master,      ///< Kept in FP32, and rounded only for each product.
  nearest,     ///< Rounded to the precision after each update, to show what that loses.
  stochastic,  ///< The same, but rounded stochastically.
};

/// How to train. Name the fields you need, in this order.
struct Training {
  /// Of the products' operands and the saved activations: bf16, fp16, tf32, fp21, int16 or fp32.
  Precision precision = Precision::bf16;
  Optimizer optimizer = Optimizer::adamw;
  double learning_rate = 1e-3;
  /// The rate rises linearly over this many updates.
  Index warmup_steps = 0;
  /// It then decays, to zero after this many updates in all. Zero keeps it constant.
  Index total_steps = 0;
  Decay decay = Decay::cosine;
  /// SGD's momentum, or Adam's β₁.
  double momentum = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;
  LossScaling loss_scaling = LossScaling::automatic;
  /// The fixed scale, or the first dynamic one, from 2⁻²⁴ to 2²⁴.
  double loss_scale = 65536;
  Index growth_interval = 2000;
  /// A gradient with a larger 2-norm is scaled down to this. Zero means no limit.
  double clip_norm = 0;
  /// The batches that make one update, which follows the mean gradient of their samples.
  Index accumulate = 1;
  /// Save the activations of only about √layers layers, and compute the others again.
  bool recompute = false;
  Weights weights = Weights::master;
  /// Of the first weights, the shuffling and stochastic rounding.
  std::uint64_t seed = 0;
};

enum class Outcome {
  updated,
  accumulated,  ///< The update waits for more batches.
  skipped,      ///< The gradient was not finite. The weights and the schedule are as they were.
  stuck,        ///< Skipped, and no loss scale is going to help: look at the data and the rate.
};

/// What one batch did.
struct Step {
  Outcome outcome = Outcome::accumulated;
  double loss = detail::not_a_number;
  /// Unscaled, and before clipping. NaN while it is being accumulated.
  double gradient_norm = detail::not_a_number;
  /// Those that this batch had.
  double learning_rate = 0;
  double loss_scale = 1;
  Index samples = 0;
};

struct Evaluation {
  double loss = detail::not_a_number;
  /// For cross-entropy: the share of the samples whose largest output is at their largest target.
  double accuracy = detail::not_a_number;
};

/// In bytes, for the largest batch so far. The products' own workspace is the back end's.
struct Memory {
  /// Weights, gradients and the optimizer's moments.
  Index parameters = 0;
  Index saved_activations = 0;
  /// FP32 activations of the layers at work.
  Index workspace = 0;
};

/// The enumerator's name.
constexpr std::string_view to_string(Activation activation) {
  return detail::name_in(std::array<std::string_view, 3>{"relu", "gelu", "tanh"}, activation);
}

constexpr std::string_view to_string(Loss loss) {
  return detail::name_in(std::array<std::string_view, 2>{"cross_entropy", "mean_squared_error"},
                         loss);
}

constexpr std::string_view to_string(Optimizer optimizer) {
  return detail::name_in(std::array<std::string_view, 2>{"adamw", "sgd"}, optimizer);
}

constexpr std::string_view to_string(LossScaling scaling) {
  return detail::name_in(std::array<std::string_view, 4>{"automatic", "none", "fixed", "dynamic"},
                         scaling);
}

constexpr std::string_view to_string(Weights weights) {
  return detail::name_in(std::array<std::string_view, 3>{"master", "nearest", "stochastic"},
                         weights);
}

constexpr std::string_view to_string(Outcome outcome) {
  return detail::name_in(
      std::array<std::string_view, 4>{"updated", "accumulated", "skipped", "stuck"}, outcome);
}

}  // namespace hone::nn
