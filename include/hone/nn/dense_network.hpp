// A network's parameters and passes on one back end. `Network` describes the operations.
#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "hone/nn/layers.hpp"
#include "hone/nn/losses.hpp"

namespace hone::detail {

template <Trains L>
class DenseNetwork final : public Network {
 public:
  DenseNetwork(L& lane, const nn::Architecture& architecture, const nn::Training& training)
      : lane_(lane),
        kernel_(lane.kernel(training.precision)),
        loss_(architecture.loss),
        training_(training),
        layout_(architecture.widths),
        arrays_(lane, layout_.length(), training.optimizer == nn::Optimizer::sgd ? 3 : 4),
        row_sizes_(lane, length() / ParameterLayout::granule, 2),
        layers_(lane, architecture, training, data(ParameterArray::weights),
                data(ParameterArray::gradients)) {
    fill(lane_, arrays_.view(), 0);
  }

  void predict(ConstView<float> inputs, MatrixView<float> outputs) override {
    [[maybe_unused]] const auto flushing = lane_.flush_subnormals();
    lane_.transfer(ConstView<float>(layers_.forward(inputs, false)), outputs);
  }

  double backpropagate(const Batch& batch, const Backward& how) override {
    [[maybe_unused]] const auto flushing = lane_.flush_subnormals();
    const auto samples = static_cast<double>(batch.inputs.cols());
    targets_.resize(lane_, batch.targets.rows(), batch.targets.cols());
    lane_.transfer(batch.targets, targets_.view());
    const MatrixView<float> y = layers_.forward(batch.inputs, true);
    const SampleLoss losses{
        {}, loss_, y, targets_.view(), static_cast<float>(how.loss_scale / samples)};
    const double loss = reduce_column(lane_, y.cols(), losses) / samples;
    layers_.backward(how);
    return loss;
  }

  double gradient_norm() override {
    const MatrixView rows(data(ParameterArray::gradients), row_sizes_.view().rows(),
                          ParameterLayout::granule, Layout::row_major);
    lane_.row_magnitudes(unscaled(rows), Summed::squares, row_sizes_.data(),
                         row_sizes_.col(1).data());
    return std::sqrt(reduce_column(lane_, rows.rows(), OneNorm<float>{{}, row_sizes_.col(1)}));
  }

  void update(const Update& update) override {
    // The moments of a dead unit decay into subnormal numbers.
    [[maybe_unused]] const auto flushing = lane_.flush_subnormals();
    const bool is_sgd = training_.optimizer == nn::Optimizer::sgd;
    const ParameterArrays all{data(ParameterArray::weights), data(ParameterArray::gradients),
                              data(ParameterArray::first_moment),
                              is_sgd ? nullptr : data(ParameterArray::second_moment)};
    for (Index l = 0; l < layout_.layers(); ++l) {
      const MatrixView<float> layer = layout_.layer(all.w, l);
      const Index weights = layer.leading_dimension() * (layer.cols() - 1);
      const ParameterArrays w = all.from(layer.data() - all.w);
      apply_rule(update, w, weights, [&](const auto& rule) { layers_.update(l, rule); });
      apply_rule(update, w.from(weights), layer.rows(),
                 [&](const auto& rule) { lane_.map(layer.rows(), 1, rule); });
    }
    const bool stochastic = training_.weights == nn::Weights::stochastic;
    round_weights(stochastic ? Rounding::stochastic : Rounding::nearest_even, update.stream);
  }

  std::vector<float> download(ParameterArray array) override {
    std::vector<float> values(static_cast<std::size_t>(length()));
    lane_.download(data(array), std::span(values));
    return values;
  }

  void upload(ParameterArray array, std::span<const float> values) override {
    lane_.upload(values, data(array));
    if (array == ParameterArray::weights) {
      layers_.forget_weights();
      round_weights(Rounding::nearest_even, 0);
    }
  }

  nn::Memory memory() const override {
    nn::Memory memory{.parameters = length() * arrays_.view().cols() * Index{sizeof(float)}};
    layers_.count_bytes(memory);
    return memory;
  }

  Kernel kernel() const override { return kernel_; }

 private:
  Index length() const { return arrays_.view().rows(); }
  float* data(ParameterArray array) const { return arrays_.col(static_cast<Index>(array)).data(); }

  /// Calls apply(the rule that updates one tensor of `count` parameters).
  template <class Apply>
  void apply_rule(const Update& update, ParameterArrays p, Index count, const Apply& apply) {
    if (training_.optimizer == nn::Optimizer::sgd) {
      apply(Sgd(training_, update, p));
    } else if (training_.optimizer == nn::Optimizer::adamw) {
      apply(AdamW(training_, update, p));
    } else {
      lane_.map(count, 1, Moments(training_, update, p));
      std::array<double, 2> squares{};
      lane_.reduce(count, LambNorms{{}, Descent(training_, update, p, 1)},
                   std::span<double>(squares));
      apply(Descent(training_, update, p, update.rate * trust_ratio(squares[0], squares[1])));
    }
  }

  void round_weights(Rounding mode, std::uint64_t stream) {
    with_format(training_.precision, [&]<class F>(F /*format*/) {
      if constexpr (Format<F>) {
        if (training_.weights != nn::Weights::master) {
          lane_.for_each(length(), 1, RoundWeights<F>{data(ParameterArray::weights), mode, stream});
          layers_.forget_weights();
        }
      }
    });
  }

  L& lane_;
  Kernel kernel_;
  nn::Loss loss_;
  nn::Training training_;
  ParameterLayout layout_;
  /// A column for each `ParameterArray`.
  Matrix<float, L> arrays_;
  Matrix<float, L> row_sizes_;
  Matrix<float, L> targets_;
  Layers<L> layers_;
};

template <class Backend>
std::unique_ptr<Network> make_network(Backend& backend, const nn::Architecture& architecture,
                                      const nn::Training& training) {
  return std::make_unique<DenseNetwork<LaneOf<Backend>>>(BackendAccess::lane(backend), architecture,
                                                         training);
}

}  // namespace hone::detail
