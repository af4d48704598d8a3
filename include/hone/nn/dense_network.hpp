// A network's parameters and passes on one back end. `Network` describes the operations.
#pragma once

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
        arrays_(lane, ParameterLayout(architecture.widths).length(),
                training.optimizer == nn::Optimizer::sgd ? 3 : 4),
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
    ParameterArrays p{data(ParameterArray::weights), data(ParameterArray::gradients),
                      data(ParameterArray::first_moment), nullptr};
    if (training_.optimizer == nn::Optimizer::sgd) {
      lane_.map(length(), 1, Sgd(training_, update, p));
    } else {
      p.v = data(ParameterArray::second_moment);
      lane_.map(length(), 1, AdamW(training_, update, p));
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

  void round_weights(Rounding mode, std::uint64_t stream) {
    with_format(training_.precision, [&]<class F>(F /*format*/) {
      if constexpr (Format<F>) {
        if (training_.weights != nn::Weights::master) {
          lane_.for_each(length(), 1, RoundWeights<F>{data(ParameterArray::weights), mode, stream});
        }
      }
    });
  }

  L& lane_;
  Kernel kernel_;
  nn::Loss loss_;
  nn::Training training_;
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
