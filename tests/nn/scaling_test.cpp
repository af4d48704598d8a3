// Loss scaling and master weights: what they are for, and the faults that others have shipped.

#include "reference.hpp"

namespace {

using nn::LossScaling;

nn::Training plain_sgd(Precision precision, double rate) {
  return {.precision = precision,
          .optimizer = nn::Optimizer::sgd,
          .learning_rate = rate,
          .momentum = 0};
}

nn::Mlp zero_model(const nn::Training& training) {
  return linear_model(Eigen::RowVectorXf::Zero(1), training);
}

/// At a zero output, a step in which the gradients of the weight and of the bias are both this.
nn::Step step_with_gradient(nn::Mlp& model, double gradient) {
  return model.train(number(1), number(-gradient / 2));
}

}  // namespace

TEST_SUITE_BEGIN("loss-scaling");

TEST_CASE("every precision learns") {
  const Quadrants data(500);
  for (const Precision precision : training_precisions()) {
    nn::Mlp model = make_model({{2, 33, 4}}, {.precision = precision, .learning_rate = 0.03});
    while (model.epochs() < 10) {
      model.train_next(data.points, data.labels, 64);
    }
    INFO(precision);
    CHECK(model.updates() + model.skipped_updates() == 80);
    CHECK(model.evaluate(data.points, data.labels).accuracy > 0.95);
  }
}

TEST_CASE("FP16 learns nothing from small gradients without loss scaling, and learns with it") {
  const MatrixXd x = uniform(4096, 3, 1);
  const MatrixXd targets = 1e-5 * x.rowwise().sum();
  for (const LossScaling scaling :
       {LossScaling::none, LossScaling::fixed, LossScaling::automatic}) {
    nn::Training training = plain_sgd(Precision::fp16, 0.3);
    training.loss_scaling = scaling;
    nn::Mlp model = linear_model(Eigen::RowVectorXf::Zero(3), training);
    const double first_loss = model.evaluate(x, targets).loss;
    const hone::RangeReport range = model.gradient_range(x, targets);
    for (int step = 0; step < 30; ++step) {
      model.train(x, targets);
    }
    const double share = model.evaluate(x, targets).loss / first_loss;
    CHECK((scaling == LossScaling::none ? share == 1 && range.vanish == range.count
                                        : share < 1e-3 && range.vanish < range.count / 100));
  }
}

TEST_CASE("small updates are lost without master weights, and kept with them or on average") {
  constexpr Index width = 2000;
  constexpr int steps = 200;
  for (const nn::Weights weights :
       {nn::Weights::master, nn::Weights::nearest, nn::Weights::stochastic}) {
    // Decay alone takes 2⁻¹² off each weight, a sixteenth of BF16's spacing.
    nn::Training training = plain_sgd(Precision::bf16, 1);
    training.weight_decay = 0x1p-12;
    training.weights = weights;
    nn::Mlp model = linear_model(Eigen::RowVectorXf::Ones(width), training);
    for (int step = 0; step < steps; ++step) {
      model.train(MatrixXd::Zero(1, width), number(0));
    }
    const Eigen::MatrixXf w = model.layer(0).weight;
    const double expected = weights == nn::Weights::nearest ? 1 : std::pow(1 - 0x1p-12, steps);
    // The stochastic mean has a standard deviation of 3e-4.
    CHECK(std::abs(w.mean() - expected) < 1.5e-3);
    CHECK((w == w.unaryExpr([](float value) -> float { return hone::bf16(value); })) ==
          (weights != nn::Weights::master));
  }
}

TEST_CASE("a NaN on every step brings the scale to a positive floor, and is then stuck") {
  for (const Precision precision : training_precisions()) {
    nn::Mlp model = make_model({{1, 3, 2}}, {.precision = precision});
    const Parameters before = parameters_of(model);
    int steps = 1;
    while (model.train(number(1e300), number(0)).outcome == nn::Outcome::skipped && steps < 100) {
      ++steps;
    }
    CHECK(steps == (precision == Precision::fp16 ? 41 : 32));
    CHECK(model.train(number(1e300), number(0)).outcome == nn::Outcome::stuck);
    CHECK(model.loss_scale() == (precision == Precision::fp16 ? 0x1p-24 : 1));
    CHECK((parameters_of(model) == before));
    CHECK(model.train(number(1), number(0)).outcome == nn::Outcome::updated);
  }
}

TEST_CASE("a gradient of a million takes the scale below one") {
  nn::Mlp model = zero_model(plain_sgd(Precision::fp16, 1));
  while (step_with_gradient(model, 1e6).outcome == nn::Outcome::skipped) {
  }
  CHECK(model.loss_scale() == 0x1p-4);
  CHECK(model.layer(0).weight(0) == doctest::Approx(-1e6).epsilon(0x1p-11));
}

TEST_CASE("the scale grows at the interval, up to a finite ceiling") {
  nn::Mlp model = zero_model({.precision = Precision::fp16, .growth_interval = 2});
  for (const double scale : {0x1p16, 0x1p16, 0x1p17, 0x1p17, 0x1p18}) {
    CHECK(step_with_gradient(model, 0).loss_scale == scale);
  }
  for (int step = 0; step < 300; ++step) {
    REQUIRE(step_with_gradient(model, 0).outcome == nn::Outcome::updated);
  }
  CHECK(model.loss_scale() == 0x1p24);
}

TEST_CASE("clipping comes after unscaling") {
  nn::Training training = plain_sgd(Precision::bf16, 1);
  training.loss_scaling = LossScaling::fixed;
  training.clip_norm = 1;
  nn::Mlp model = zero_model(training);
  const nn::Step step = model.train(number(0.75), number(-2));
  CHECK((step.loss_scale == 65536 && step.gradient_norm == 5));
  CHECK(parameters_of(model)[0].isApprox(MatrixXd{{-0.6, -0.8}}, 2 * u32));
}

TEST_CASE("accumulated gradients are unscaled once, and one overflow skips them all") {
  nn::Training training = plain_sgd(Precision::fp16, 0);
  training.loss_scale = 1024;
  training.accumulate = 2;
  nn::Mlp model = zero_model(training);
  CHECK(step_with_gradient(model, 1).outcome == nn::Outcome::accumulated);
  CHECK(step_with_gradient(model, 1).outcome == nn::Outcome::updated);
  CHECK(model.gradient(0).weight(0) == 2);

  CHECK(step_with_gradient(model, 100).outcome == nn::Outcome::accumulated);
  const nn::Step last = step_with_gradient(model, 1);
  CHECK((last.outcome == nn::Outcome::skipped && last.loss_scale == 1024));
  CHECK((model.updates() == 1 && model.loss_scale() == 512));
  step_with_gradient(model, 1);
  CHECK(model.gradient(0).weight(0) == 1);
}

TEST_CASE("a skipped step says so, and does not advance the schedule") {
  nn::Mlp model = zero_model({.precision = Precision::fp16, .warmup_steps = 10});
  const nn::Step first = step_with_gradient(model, 1);
  const nn::Step second = step_with_gradient(model, 1);
  CHECK((first.outcome == nn::Outcome::skipped && second.outcome == nn::Outcome::updated));
  CHECK((first.learning_rate == second.learning_rate && model.skipped_updates() == 1));
  // Adam's first update is as long as the rate.
  CHECK(model.layer(0).weight(0) == doctest::Approx(-1e-4).scale(0));
}

TEST_SUITE_END();
