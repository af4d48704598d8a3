// How good a model's answers are.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <hone/nn/mlp.hpp>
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
    add_errors(score, model.predict(samples.inputs), samples.targets);
  }
  return score;
}
