// Outputs, gradients and updates against their definitions.

#include <numbers>

#include "reference.hpp"

namespace {

constexpr std::array activations{nn::Activation::relu, nn::Activation::gelu, nn::Activation::tanh};

Parameters finite_differences(const nn::Architecture& shape, Parameters parameters,
                              const MatrixXd& x, const MatrixXd& targets) {
  constexpr double step = 1e-7;
  Parameters slopes = parameters;
  for (std::size_t l = 0; l < parameters.size(); ++l) {
    for (Index k = 0; k < parameters[l].size(); ++k) {
      const double value = parameters[l](k);
      const auto loss_at = [&](double moved) {
        parameters[l](k) = moved;
        return loss_of(shape.loss, outputs_of(parameters, shape.activation, x), targets);
      };
      slopes[l](k) = (loss_at(value + step) - loss_at(value - step)) / (2 * step);
      parameters[l](k) = value;
    }
  }
  return slopes;
}

double relative_difference(const Parameters& computed, const Parameters& expected) {
  double worst = 0;
  for (std::size_t l = 0; l < expected.size(); ++l) {
    worst =
        hone::detail::max_or_nan(worst, (computed[l] - expected[l]).norm() / expected[l].norm());
  }
  return worst;
}

double roundoff(Precision precision) {
  const std::map<Precision, double> roundoffs{{Precision::fp32, u32},
                                              {Precision::bf16, 0x1p-8},
                                              {Precision::fp21, 0x1p-13},
                                              {Precision::int16, 0x1p-13}};
  return roundoffs.contains(precision) ? roundoffs.at(precision) : 0x1p-11;
}

/// Follows twenty updates in FP64, from the model's own gradients. rule(t, g, w, m, v) makes one.
template <class Rule>
void check_rule(const nn::Training& training, const Rule& rule) {
  nn::Mlp model = make_model({{40, 37}, {}, nn::Loss::mean_squared_error}, training);
  Eigen::ArrayXXd w = parameters_of(model)[0];
  Eigen::ArrayXXd m = 0 * w;
  Eigen::ArrayXXd v = 0 * w;
  for (int t = 1; t <= 20; ++t) {
    model.train(uniform(5, 40, t), uniform(5, 37, ~t));
    rule(t, Eigen::ArrayXXd(gradients_of(model)[0]), w, m, v);
    CHECK((parameters_of(model)[0].array() - w).abs().maxCoeff() <= t * u32);
  }
}

}  // namespace

TEST_SUITE_BEGIN("gradients");

TEST_CASE("gradients agree with finite differences, for every activation and loss") {
  const MatrixXd x = 3 * uniform(7, 5, 1);
  const MatrixXd targets = uniform(7, 3, 2).cwiseAbs();
  for (const nn::Activation activation : activations) {
    for (const nn::Loss loss : {nn::Loss::cross_entropy, nn::Loss::mean_squared_error}) {
      INFO(to_string(activation), " and ", to_string(loss));
      const nn::Architecture shape{{5, 35, 9, 3}, activation, loss};
      nn::Mlp model =
          make_model(shape, {.precision = Precision::fp32, .loss_scaling = nn::LossScaling::fixed});
      const Parameters before = parameters_of(model);
      const MatrixXd y = outputs_of(before, activation, x);
      CHECK((model.predict(x) - y).norm() <= 20 * u32 * y.norm());
      CHECK(model.evaluate(x, targets).loss ==
            doctest::Approx(loss_of(loss, y, targets)).epsilon(20 * u32));
      CHECK(model.train(x, targets).loss ==
            doctest::Approx(loss_of(loss, y, targets)).epsilon(20 * u32));
      CHECK(relative_difference(gradients_of(model),
                                finite_differences(shape, before, x, targets)) <= 50 * u32);
    }
  }
}

TEST_CASE("each precision's gradients are as rough as its format, at any width") {
  const MatrixXd x = uniform(301, 530, 1);
  const MatrixXd targets = uniform(301, 1, 2);
  for (const nn::Activation activation : {nn::Activation::gelu, nn::Activation::tanh}) {
    Parameters exact;
    for (const Precision precision : training_precisions()) {
      INFO(precision, " with ", to_string(activation));
      nn::Mlp model = make_model({{530, 67, 129, 1}, activation, nn::Loss::mean_squared_error},
                                 {.precision = precision, .loss_scale = 1024});
      model.train(x, targets);
      exact = precision == Precision::fp32 ? gradients_of(model) : exact;
      const double error = relative_difference(gradients_of(model), exact);
      CHECK(error <= 10 * roundoff(precision));
      CHECK((precision == Precision::fp32 || error >= roundoff(precision) / 30));
    }
  }
}

TEST_CASE("the activations are accurate over their whole range") {
  const Eigen::VectorXf z = Eigen::ArrayXf::LinSpaced(4001, -5, 5).cube();
  for (const nn::Activation activation : activations) {
    nn::Mlp model = make_model({{1, 1, 1}, activation}, {.precision = Precision::fp32});
    model.set_layer(0, {Eigen::MatrixXf::Ones(1, 1), Eigen::VectorXf::Zero(1)});
    model.set_layer(1, model.layer(0));
    const MatrixXd exact = outputs_of(parameters_of(model), activation, z.cast<double>());
    CHECK(((model.predict(z) - exact).array().abs() <= 6 * u32 * z.cast<double>().array().abs())
              .all());
  }
}

TEST_CASE("SGD and AdamW follow their published rules") {
  const nn::Training sgd{.precision = Precision::fp32,
                         .optimizer = nn::Optimizer::sgd,
                         .learning_rate = 0.1,
                         .momentum = 0.8,
                         .weight_decay = 0.01};
  check_rule(sgd, [](int /*t*/, const auto& g, auto& w, auto& m, auto& /*v*/) {
    m = 0.8 * m + g + 0.01 * w;
    w -= 0.1 * m;
  });
  const nn::Training adamw{
      .precision = Precision::fp32, .learning_rate = 0.01, .epsilon = 1e-4, .weight_decay = 0.1};
  check_rule(adamw, [](int t, const auto& g, auto& w, auto& m, auto& v) {
    m = 0.9 * m + 0.1 * g;
    v = 0.999 * v + 0.001 * g * g;
    w -= 0.01 *
         (m / (1 - std::pow(0.9, t)) / ((v / (1 - std::pow(0.999, t))).sqrt() + 1e-4) + 0.1 * w);
  });
}

TEST_CASE("LAMB follows its published rule, with a trust ratio for each weight and bias") {
  const nn::Training lamb{.precision = Precision::fp32,
                          .optimizer = nn::Optimizer::lamb,
                          .learning_rate = 0.02,
                          .epsilon = 1e-4,
                          .weight_decay = 0.1};
  check_rule(lamb, [](int t, const auto& g, auto& w, auto& m, auto& v) {
    m = 0.9 * m + 0.1 * g;
    v = 0.999 * v + 0.001 * g * g;
    const Eigen::ArrayXXd r =
        m / (1 - std::pow(0.9, t)) / ((v / (1 - std::pow(0.999, t))).sqrt() + 1e-4) + 0.1 * w;
    for (const auto& [first, count] : {std::pair(0, 40), std::pair(40, 1)}) {
      const double trust =
          w.middleCols(first, count).matrix().norm() / r.middleCols(first, count).matrix().norm();
      w.middleCols(first, count) -= 0.02 * trust * r.middleCols(first, count);
    }
  });
  // Weights of zero have no norm to go by, and must still move.
  nn::Mlp from_zero = linear_model(Eigen::RowVectorXf::Zero(1), lamb);
  from_zero.train(number(1), number(1));
  CHECK(from_zero.layer(0).weight(0) == doctest::Approx(0.02).epsilon(1e-4));
}

TEST_CASE("the rate warms up, and then decays to zero") {
  const double half = std::numbers::sqrt2 / 2;
  const std::map<nn::Decay, std::vector<double>> rates{
      {nn::Decay::cosine, {1, 2, 2, 1 + half, 1, 1 - half, 0, 0}},
      {nn::Decay::linear, {1, 2, 2, 1.5, 1, 0.5, 0, 0}}};
  for (const auto& [decay, expected] : rates) {
    nn::Mlp model =
        linear_model(Eigen::RowVectorXf::Zero(1),
                     {.learning_rate = 2, .warmup_steps = 2, .total_steps = 6, .decay = decay});
    for (const double rate : expected) {
      CHECK(model.train(number(1), number(1)).learning_rate == doctest::Approx(rate));
    }
  }
}

TEST_CASE("accumulated batches of unequal size make the update of one large batch") {
  const Quadrants data(30);
  nn::Training training{
      .precision = Precision::fp32, .optimizer = nn::Optimizer::sgd, .learning_rate = 1};
  nn::Mlp whole = make_model({{2, 9, 4}}, training);
  training.accumulate = 2;
  nn::Mlp parts = make_model({{2, 9, 4}}, training);
  const double norm = whole.train(data.points, data.labels).gradient_norm;
  CHECK(parts.train(data.points.topRows(19), std::span(data.labels).first(19)).outcome ==
        nn::Outcome::accumulated);
  CHECK(parts.train(data.points.bottomRows(11), std::span(data.labels).last(11)).gradient_norm ==
        doctest::Approx(norm));
  CHECK(relative_difference(parameters_of(parts), parameters_of(whole)) <= 10 * u32);
}

TEST_CASE("activations are saved narrow, and recomputing them changes no bit") {
  const std::map<Precision, double> shares{
      {Precision::fp32, 1}, {Precision::tf32, 2.0 / 3}, {Precision::fp21, 2.0 / 3}};
  const nn::Architecture deep{{70, 90, 70, 80, 70, 60, 70, 90, 4}, nn::Activation::gelu};
  const MatrixXd x = uniform(48, 70, 1);
  double full_bytes = 0;
  for (const Precision precision : training_precisions()) {
    INFO(precision);
    nn::Mlp saving = make_model(deep, {.precision = precision});
    nn::Mlp recomputing = make_model(deep, {.precision = precision, .recompute = true});
    saving.train(x, Quadrants(48).labels);
    recomputing.train(x, Quadrants(48).labels);
    CHECK((gradients_of(recomputing) == gradients_of(saving)));
    const auto bytes = static_cast<double>(saving.memory().saved_activations);
    full_bytes = std::max(full_bytes, bytes);
    CHECK(std::abs(bytes / full_bytes - (shares.contains(precision) ? shares.at(precision) : 0.5)) <
          0.03);
    CHECK(static_cast<double>(recomputing.memory().saved_activations) < 0.7 * bytes);
  }
}

TEST_SUITE_END();
