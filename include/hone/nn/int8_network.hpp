// Inference on 8-bit integers, after Jacob et al. (2018). Each sample x is rounded as it comes to
// lowest + step · q, with q from 0 to 127, so that
//
//     W x + b = step · W q + lowest · W 1 + b
#pragma once

#include <array>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "hone/nn/activations.hpp"
#include "hone/nn/network.hpp"

namespace hone::detail {

/// y ← f(y + lowest · W 1 + b)
template <class F>
struct ShiftAndActivate {
  const float* row_sums;
  const float* lowest;
  const float* bias;
  Columns<float> y;

  void operator()(Index i, Index j) const {
    y(i, j) = F::value(y(i, j) + lowest[j] * row_sums[i] + bias[i]);
  }
};

template <class L>
class Int8Network final : public Network {
 public:
  Int8Network(L& lane, const nn::Architecture& architecture, std::vector<Int8Layer> layers)
      : lane_(lane),
        activation_(architecture.activation),
        layout_(architecture.widths),
        layers_(std::move(layers)) {
    for (const Int8Layer& layer : layers_) {
      held_.push_back({lane.hold_bytes(layer.view(), layer.scales), row_sums_of(layer)});
    }
  }

  void predict(ConstView<float> inputs, MatrixView<float> outputs) override {
    [[maybe_unused]] const auto flushing = lane_.flush_subnormals();
    lowest_.resize(static_cast<std::size_t>(inputs.cols()));
    ConstView<float> x = inputs;
    for (Index l = 0; l + 1 < layout_.layers(); ++l) {
      Matrix<float, L>& y = buffers_[l % 2];
      y.resize(lane_, layers_[l].outputs(), x.cols());
      with_activation(activation_, [&]<class F>(F /*activation*/) { apply<F>(l, x, y.view()); });
      x = y.view();
    }
    apply<Identity>(layout_.layers() - 1, x, outputs);
  }

  double backpropagate(const Batch& /*batch*/, const Backward& /*how*/) override { refuse(); }
  double gradient_norm() override { refuse(); }
  void update(const Update& /*update*/) override { refuse(); }
  void upload(ParameterArray /*array*/, std::span<const float> /*values*/) override { refuse(); }

  std::vector<float> download(ParameterArray array) override {
    if (array != ParameterArray::weights) {
      refuse();
    }
    std::vector<float> values(static_cast<std::size_t>(layout_.length()));
    for (Index l = 0; l < layout_.layers(); ++l) {
      expand(layers_[l], layout_.layer(values.data(), l));
    }
    return values;
  }

  std::span<const Int8Layer> int8_layers() const override { return layers_; }

  nn::Memory memory() const override {
    constexpr Index float_bytes = sizeof(float);
    nn::Memory memory;
    for (Index l = 0; l < layout_.layers(); ++l) {
      memory.parameters += std::ssize(layers_[l].integers) + 2 * layers_[l].outputs() * float_bytes;
      memory.workspace += held_[l].weights.bytes();
    }
    for (const Matrix<float, L>& buffer : buffers_) {
      memory.workspace += buffer.view().rows() * buffer.view().cols() * float_bytes;
    }
    return memory;
  }

  Kernel kernel() const override { return {held_.front().weights.kernel_name(), true}; }

 private:
  struct Held {
    typename L::Bytes weights;
    std::vector<float> row_sums;
  };

  [[noreturn]] static void refuse() {
    throw_misuse("an INT8 model only predicts; train or change the model that it was made from");
  }

  static std::vector<float> row_sums_of(const Int8Layer& layer) {
    std::vector<float> sums;
    for (Index i = 0; i < layer.outputs(); ++i) {
      const std::int8_t* row = &layer.view()(i, 0);
      const Index sum = std::accumulate(row, row + layer.inputs(), Index{0});
      sums.push_back(layer.scales[i] * static_cast<float>(sum));
    }
    return sums;
  }

  template <class F>
  void apply(Index l, ConstView<float> x, MatrixView<float> y) {
    const ShiftAndActivate<F> finish{held_[l].row_sums.data(), lowest_.data(),
                                     layers_[l].bias.data(), y};
    lane_.multiply_bytes_then(held_[l].weights, x, lowest_.data(), y, finish);
  }

  L& lane_;
  nn::Activation activation_;
  ParameterLayout layout_;
  std::vector<Int8Layer> layers_;
  std::vector<Held> held_;
  std::vector<float> lowest_;
  std::array<Matrix<float, L>, 2> buffers_;
};

template <class Backend>
std::unique_ptr<Network> make_int8_network([[maybe_unused]] Backend& backend,
                                           [[maybe_unused]] const nn::Architecture& architecture,
                                           [[maybe_unused]] std::vector<Int8Layer>&& layers) {
  if constexpr (requires { typename LaneOf<Backend>::Bytes; }) {
    return std::make_unique<Int8Network<LaneOf<Backend>>>(BackendAccess::lane(backend),
                                                          architecture, std::move(layers));
  } else {
    throw_misuse("an INT8 model runs on the CPU back end only");
  }
}

}  // namespace hone::detail
