// A regression surrogate, trained while its simulation runs: where a ball lands, and when, from how
// it is thrown through air. Every batch is fresh from the simulation.

#include <cmath>
#include <cstdio>
#include <hone/nn.hpp>

namespace {

/// Range and flight time under quadratic drag, with g = 1. Each parameter is within ±1.
Eigen::RowVector2d fly(const Eigen::RowVector3d& parameters) {
  constexpr double time_step = 2e-3;
  const double speed = 1.5 + parameters(0) / 2;
  const double angle = 0.8 + parameters(1) / 2;
  const double drag = (1 + parameters(2)) / 2;
  Eigen::Vector2d position(0, 0);
  Eigen::Vector2d velocity(speed * std::cos(angle), speed * std::sin(angle));
  double time = 0;
  while (position.y() >= 0) {
    velocity -= time_step * (Eigen::Vector2d::UnitY() + drag * velocity.norm() * velocity);
    position += time_step * velocity;
    time += time_step;
  }
  const double overshoot = position.y() / velocity.y();
  return {position.x() - overshoot * velocity.x(), time - overshoot};
}

struct Throws {
  explicit Throws(int count) : parameters(Eigen::MatrixXd::Random(count, 3)), results(count, 2) {
    for (int i = 0; i < count; ++i) {
      results.row(i) = fly(parameters.row(i));
    }
  }

  Eigen::MatrixXd parameters;
  Eigen::MatrixXd results;
};

}  // namespace

int main() try {
  namespace nn = hone::nn;
  constexpr int steps = 1500;
  constexpr int batch = 32;
  // FP16 has three more bits than BF16, which a regression can use. It gets dynamic loss scaling.
  nn::Mlp surrogate({{3, 48, 48, 2}, nn::Activation::gelu, nn::Loss::mean_squared_error},
                    {.precision = hone::Precision::fp16,
                     .learning_rate = 1e-2,
                     .warmup_steps = 50,
                     .total_steps = steps});
  for (int step = 0; step < steps; ++step) {
    const Throws throws(batch);
    surrogate.train(throws.parameters, throws.results);
  }

  const Throws unseen(1000);
  const Eigen::MatrixXd predicted = surrogate.predict(unseen.parameters);
  const double error = (predicted - unseen.results).norm() / unseen.results.norm();
  std::printf("relative error on unseen throws: %.2f%% (%d steps skipped, loss scale %g)\n",
              100 * error, static_cast<int>(surrogate.skipped_updates()), surrogate.loss_scale());
  return error < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
