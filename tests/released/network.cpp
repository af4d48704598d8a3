#include <hone/hone.hpp>
#include <hone/nn.hpp>

#include "require.hpp"

namespace {

namespace nn = hone::nn;

constexpr nn::Training training{.precision = hone::Precision::fp16,
                                .optimizer = nn::Optimizer::adamw,
                                .learning_rate = 0.05,
                                .warmup_steps = 5,
                                .total_steps = 400,
                                .decay = nn::Decay::linear,
                                .momentum = 0.9,
                                .beta2 = 0.99,
                                .epsilon = 1e-8,
                                .weight_decay = 1e-4,
                                .loss_scaling = nn::LossScaling::dynamic,
                                .loss_scale = 64,
                                .growth_interval = 1000,
                                .clip_norm = 10,
                                .accumulate = 1,
                                .recompute = true,
                                .weights = nn::Weights::master,
                                .seed = 1};

}  // namespace

int main() try {
  const Eigen::MatrixXf inputs{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const Eigen::VectorXi labels{{0, 1, 1, 0}};
  const nn::Architecture shape{
      .widths = {2, 16, 2}, .activation = nn::Activation::tanh, .loss = nn::Loss::cross_entropy};
  nn::Mlp model(shape, training);
  while (model.epochs() < 200) {
    model.train_next(inputs, labels, 4);
  }
  const nn::Step step = model.train(inputs, labels);
  require(step.outcome == nn::Outcome::updated && step.samples == 4 && step.loss < 0.1);
  require(step.gradient_norm < 10 && step.learning_rate > 0 && step.loss_scale > 0);
  const auto [loss, accuracy] = model.evaluate(inputs, labels);
  require(loss < 0.1 && accuracy == 1 && model.updates() + model.skipped_updates() == 201);
  require(model.memory().parameters > 0 && model.loss_scale() > 0 && !model.kernel().name.empty());
  require(model.gradient(0).weight.rows() == 16 && model.gradient_range(inputs, labels).count > 0);

  model.save("xor.safetensors", {{"task", "xor"}});
  hone::Cpu cpu;
  nn::Mlp resumed(model.architecture(), model.training(), cpu);
  require(resumed.load("xor.safetensors").at("task") == "xor" && resumed.epochs() == 200);
  nn::Mlp other(shape, {.precision = hone::Precision::fp16});
  other.load_weights("xor.safetensors");
  require(other.predict(inputs) == model.predict(inputs));
  const nn::Layer layer = model.layer(1);
  other.set_layer(1, {-layer.weight, -layer.bias});
  require(other.evaluate(inputs, labels).accuracy == 0);
} catch (...) {
  return 2;
}
