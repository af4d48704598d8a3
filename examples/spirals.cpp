// A training loop: tells three interleaved spirals apart, in BF16.

#include <cmath>
#include <cstdio>
#include <hone/nn.hpp>
#include <vector>

int main() try {
  constexpr int samples = 3072;
  constexpr int epochs = 40;
  constexpr int batch = 64;

  Eigen::MatrixXf points(samples, 2);
  std::vector<int> labels(samples);
  for (int i = 0; i < samples; ++i) {
    labels[i] = i % 3;
    const float radius = static_cast<float>(i + 100) / samples;
    const float angle = 9 * radius + 2.0944F * static_cast<float>(labels[i]);
    points.row(i) << radius * std::cos(angle), radius * std::sin(angle);
  }

  hone::nn::Mlp model({.widths = {2, 64, 64, 3}}, {.precision = hone::Precision::bf16,
                                                   .learning_rate = 1e-2,
                                                   .total_steps = epochs * samples / batch});
  while (model.epochs() < epochs) {
    const hone::nn::Step step = model.train_next(points, labels, batch);
    if (step.outcome == hone::nn::Outcome::stuck) {
      return 1;
    }
    if (model.updates() % 240 == 0) {
      std::printf("epoch %2d: loss %.4f\n", static_cast<int>(model.epochs()), step.loss);
    }
  }

  const double accuracy = model.evaluate(points, labels).accuracy;
  std::printf("accuracy %.1f%%\n", 100 * accuracy);
  return accuracy > 0.98 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
