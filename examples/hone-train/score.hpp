// How good a model's answers are.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <hone/nn/mlp.hpp>
#include <utility>
#include <vector>

#include "data_set.hpp"

/// What does not apply to the task is NaN.
struct Score {
  double loss = hone::detail::not_a_number;
  double accuracy = hone::detail::not_a_number;
  /// In the target's own units.
  double rmse = hone::detail::not_a_number;
  /// NaN too if the targets are all equal.
  double r2 = hone::detail::not_a_number;
};

inline bool is_regression(const hone::nn::Mlp& model) {
  return model.architecture().loss == hone::nn::Loss::mean_squared_error;
}

/// The model's outputs, with a target's scaling undone in FP64: a float has too few digits for a
/// quantity such as a date.
inline Eigen::MatrixXd outputs_of(hone::nn::Mlp& model, const Samples& samples) {
  hone::nn::Schema schema = model.schema();
  const hone::nn::Scaling scaling = std::exchange(schema.targets, {});
  model.set_schema(schema);
  Eigen::MatrixXd outputs = model.predict(samples.inputs).cast<double>();
  for (hone::Index j = 0; j < std::ssize(scaling.gains); ++j) {
    outputs.col(j) = outputs.col(j).array() / scaling.gains[j] + scaling.offsets[j];
  }
  schema.targets = scaling;
  model.set_schema(schema);
  return outputs;
}

inline void add_errors(Score& score, const Eigen::MatrixXd& predictions,
                       const std::vector<double>& targets) {
  const auto truth = Eigen::ArrayXd::Map(targets.data(), std::ssize(targets));
  const double error = (predictions.col(0).array() - truth).square().mean();
  const double variance = (truth - truth.mean()).square().mean();
  score.rmse = std::sqrt(error);
  score.r2 =
      truth.minCoeff() < truth.maxCoeff() ? 1 - error / variance : hone::detail::not_a_number;
}

inline Score score_of(hone::nn::Mlp& model, const Samples& samples) {
  const auto [loss, accuracy] = model.evaluate(samples.inputs, samples.targets);
  Score score{loss, accuracy};
  if (is_regression(model)) {
    add_errors(score, outputs_of(model, samples), samples.targets);
  }
  return score;
}
