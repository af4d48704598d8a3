// Small networks, and their arithmetic in FP64 straight from the definitions.
#pragma once

#include <hone/nn/mlp.hpp>
#include <vector>

#include "../support.hpp"

namespace nn = hone::nn;

/// On the back end under test.
nn::Mlp make_model(const nn::Architecture& architecture, const nn::Training& training);
nn::Mlp open_model(const std::string& path);

/// Those that the back end has.
std::vector<Precision> training_precisions();

/// Each layer's [W b].
using Parameters = std::vector<MatrixXd>;

inline Parameters each_layer(const nn::Mlp& model, nn::Layer (nn::Mlp::*part)(Index) const) {
  Parameters all;
  for (Index l = 0; l + 1 < std::ssize(model.architecture().widths); ++l) {
    const nn::Layer layer = (model.*part)(l);
    all.emplace_back(layer.weight.rows(), layer.weight.cols() + 1) << layer.weight.cast<double>(),
        layer.bias.cast<double>();
  }
  return all;
}

inline Parameters parameters_of(const nn::Mlp& model) {
  return each_layer(model, &nn::Mlp::layer);
}

inline Parameters gradients_of(const nn::Mlp& model) {
  return each_layer(model, &nn::Mlp::gradient);
}

inline double activate(nn::Activation activation, double z) {
  if (activation == nn::Activation::gelu) {
    return z * std::erfc(-z / std::sqrt(2.0)) / 2;
  }
  return activation == nn::Activation::relu ? std::max(z, 0.0) : std::tanh(z);
}

inline MatrixXd outputs_of(const Parameters& parameters, nn::Activation activation, MatrixXd x) {
  for (const MatrixXd& layer : parameters) {
    MatrixXd z = x.lazyProduct(layer.leftCols(x.cols()).transpose());
    z.rowwise() += layer.col(x.cols()).transpose();
    x = &layer == &parameters.back()
            ? z
            : z.unaryExpr([&](double value) { return activate(activation, value); });
  }
  return x;
}

inline double loss_of(nn::Loss loss, const MatrixXd& y, const MatrixXd& targets) {
  if (loss == nn::Loss::mean_squared_error) {
    return (y - targets).squaredNorm() / static_cast<double>(y.size());
  }
  const Eigen::ArrayXXd log_p = y.array().colwise() - y.array().exp().rowwise().sum().log();
  return -(targets.array() * log_p).sum() / static_cast<double>(y.rows());
}

/// y = w · x + b with a squared error, starting from the given weights and a zero bias.
inline nn::Mlp linear_model(const Eigen::RowVectorXf& w, const nn::Training& training) {
  nn::Mlp model = make_model({{w.size(), 1}, {}, nn::Loss::mean_squared_error}, training);
  model.set_layer(0, {w, Eigen::VectorXf::Zero(1)});
  return model;
}

inline MatrixXd number(double value) {
  return MatrixXd::Constant(1, 1, value);
}

/// Points in a square, labelled by the quadrant.
struct Quadrants {
  explicit Quadrants(Index count) : points(uniform(count, 2, 1)) {
    for (Index i = 0; i < count; ++i) {
      labels.push_back((points(i, 0) > 0 ? 1 : 0) + (points(i, 1) > 0 ? 2 : 0));
    }
  }

  MatrixXd points;
  std::vector<int> labels;
};
