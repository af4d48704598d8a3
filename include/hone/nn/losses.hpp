// The loss of each sample, and its gradient. Each column is a sample.
#pragma once

#include <cmath>

#include "hone/core/elementwise.hpp"
#include "hone/nn/options.hpp"

namespace hone::detail {

/// Called as (sample, 0), it returns that sample's loss, and overwrites its outputs y with `scale`
/// times the gradient.
struct SampleLoss : SumReduction<> {
  nn::Loss kind;
  MatrixView<float> y;
  ConstView<float> targets;
  float scale;

  HONE_HOST_DEVICE Value operator()(Index j, Index /*column*/) const {
    return kind == nn::Loss::cross_entropy ? cross_entropy(j) : squared_error(j);
  }

  /// −Σ tᵢ log pᵢ for p = softmax(y). Its gradient is p Σt − t.
  HONE_HOST_DEVICE float cross_entropy(Index j) const {
    float largest = y(0, j);
    for (Index i = 1; i < y.rows(); ++i) {
      largest = std::fmax(largest, y(i, j));
    }
    float sum = 0;
    float mass = 0;
    for (Index i = 0; i < y.rows(); ++i) {
      sum += std::exp(y(i, j) - largest);
      mass += targets(i, j);
    }
    const float log_sum = std::log(sum);
    float loss = 0;
    for (Index i = 0; i < y.rows(); ++i) {
      const float log_p = (y(i, j) - largest) - log_sum;
      loss -= targets(i, j) * log_p;
      y(i, j) = scale * (mass * std::exp(log_p) - targets(i, j));
    }
    return loss;
  }

  HONE_HOST_DEVICE float squared_error(Index j) const {
    const auto outputs = static_cast<float>(y.rows());
    float sum = 0;
    for (Index i = 0; i < y.rows(); ++i) {
      const float error = y(i, j) - targets(i, j);
      sum += error * error;
      y(i, j) = scale * (2 * error / outputs);
    }
    return sum / outputs;
  }
};

}  // namespace hone::detail
