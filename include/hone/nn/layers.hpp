// The forward and the backward pass. Each column is a sample, and layer l takes xₗ to xₗ₊₁:
//
//     xₗ₊₁ = f(Wₗ xₗ + bₗ),     ∇[Wₗ bₗ] = δₗ₊₁ [xₗ; 1]ᵀ,     δₗ = (Wₗᵀ δₗ₊₁) ∘ f′
//
// Only the layers at work are in FP32, in a few buffers that take turns.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "hone/nn/activations.hpp"
#include "hone/nn/network.hpp"
#include "hone/nn/saved_activations.hpp"

namespace hone::detail {

template <Trains L>
class Layers {
 public:
  Layers(L& lane, const nn::Architecture& architecture, const nn::Training& training,
         float* weights, float* gradients)
      : lane_(lane),
        widths_(architecture.widths),
        activation_(architecture.activation),
        precision_(training.precision),
        layout_(widths_),
        weights_(weights),
        gradients_(gradients),
        segment_(training.recompute ? std::lround(std::ceil(std::sqrt(layout_.layers()))) : 1),
        inputs_(widths_.size()),
        slopes_(widths_.size()) {
    for (Index l = 0; l < layout_.layers(); ++l) {
      held_.push_back(lane.hold_weights(precision_, w(l)));
    }
  }

  /// Changes Wₗ by functor(k, 0), where k counts from its first element.
  template <class F>
  void update(Index l, const F& functor) {
    lane_.update_weights(held_[l], w(l), functor);
  }

  /// After any other change to the weights.
  void forget_weights() {
    for (auto& held : held_) {
      held.forget();
    }
  }

  /// Returns the outputs. With `save`, `backward` may follow.
  MatrixView<float> forward(ConstView<float> host_inputs, bool save) {
    reserve(host_inputs.cols());
    lane_.transfer(host_inputs, in(x_, 0));
    for (Index l = 0; l < layout_.layers(); ++l) {
      if (save) {
        save_input(l);
      }
      apply(l);
    }
    return in(x_, layout_.layers());
  }

  /// The outputs have been overwritten with their δ.
  void backward(const Backward& how) {
    std::swap(x_, delta_);
    for (Index l = layout_.layers() - 1; l >= 0; --l) {
      if (l + 1 < layout_.layers() && (l + 1) % segment_ == 0) {
        recompute(l + 1 - segment_, l);
      }
      inputs_[slot(l)].load(lane_, precision_, in(x_, l));
      how.deltas == nullptr ? add_gradient(l, how) : append_delta(l + 1, *how.deltas);
      if (l > 0) {
        propagate(l);
      }
    }
  }

  void count_bytes(nn::Memory& memory) const {
    for (std::size_t l = 0; l < widths_.size(); ++l) {
      memory.saved_activations += inputs_[l].bytes() + slopes_[l].bytes();
    }
    memory.workspace += buffers_.size() * Index{sizeof(float)};
    for (const auto& held : held_) {
      memory.workspace += held.bytes();
    }
  }

 private:
  bool saves_slope() const { return activation_ == nn::Activation::gelu; }

  /// There is room for a row of ones below.
  MatrixView<float> in(float* buffer, Index l) const {
    return {buffer, widths_[l], samples_, padded_length<float>(widths_[l] + 1)};
  }

  MatrixView<float> w(Index l) const { return layout_.weights(weights_, l); }

  /// The first layer of each segment has a slot of its own. The others share across the segments.
  Index slot(Index l) const { return l % segment_ == 0 ? l : l % segment_; }

  void reserve(Index samples) {
    const Index length =
        round_up(padded_length<float>(std::ranges::max(widths_) + 1) * samples, activation_granule);
    const Index count = saves_slope() ? 4 : 3;
    if (count * length > buffers_.size()) {
      buffers_ = lane_.template allocate<float>(count * length);
      fill(lane_, MatrixView(buffers_.data(), length, count), 0);
    }
    samples_ = samples;
    x_ = buffers_.data();
    y_ = x_ + length;
    delta_ = y_ + length;
    slope_ = saves_slope() ? delta_ + length : delta_;
  }

  void save_input(Index l) {
    inputs_[slot(l)].store(lane_, precision_, in(x_, l));
    if (saves_slope() && l > 0) {
      slopes_[slot(l)].store(lane_, precision_, in(slope_, l));
    }
  }

  /// x ← f(W x + b)
  void apply(Index l) {
    const MatrixView<float> y = in(y_, l + 1);
    const auto run = [&]<class F>(F /*activation*/) {
      const float* bias = layout_.layer(weights_, l).col(widths_[l]).data();
      lane_.multiply_then(held_[l], false, in(x_, l), y, Activate<F>{bias, y, in(slope_, l + 1)});
    };
    l + 1 == layout_.layers() ? run(Identity{}) : with_activation(activation_, run);
    std::swap(x_, y_);
  }

  /// Saves the inputs of the layers after `first` again, up to `last` (Chen et al., 2016).
  void recompute(Index first, Index last) {
    for (Index l = first; l < last; ++l) {
      if (l == first) {
        inputs_[slot(l)].load(lane_, precision_, in(x_, l));
      }
      apply(l);
      save_input(l + 1);
    }
  }

  void add_gradient(Index l, const Backward& how) {
    const MatrixView<float> x = in(x_, l);
    const MatrixView<float> x_and_ones(x.data(), x.rows() + 1, x.cols(), x.leading_dimension());
    fill(lane_, x_and_ones.row_range(x.rows(), 1).transpose(), 1);
    lane_.gemm(precision_, how.weight, unscaled(in(delta_, l + 1)),
               unscaled(x_and_ones.transpose()), how.keep, layout_.layer(gradients_, l));
  }

  /// δ ← (Wᵀδ) ∘ f′
  void propagate(Index l) {
    if (saves_slope()) {
      slopes_[slot(l)].load(lane_, precision_, in(x_, l));
    }
    with_activation(activation_, [&]<class F>(F /*activation*/) {
      lane_.multiply_then(held_[l], true, in(delta_, l + 1), in(y_, l),
                          TimesSlope<F>{in(x_, l), in(y_, l)});
    });
    std::swap(delta_, y_);
  }

  void append_delta(Index l, std::vector<float>& values) {
    const std::size_t first = values.size();
    values.resize(first + static_cast<std::size_t>(widths_[l] * samples_));
    lane_.transfer(ConstView<float>(in(delta_, l)),
                   MatrixView(&values[first], widths_[l], samples_));
  }

  L& lane_;
  std::vector<Index> widths_;
  nn::Activation activation_;
  Precision precision_;
  ParameterLayout layout_;
  float* weights_;
  float* gradients_;
  /// The layers from one saved input to the next.
  Index segment_;
  std::vector<typename L::Weights> held_;
  std::vector<SavedActivations<L>> inputs_;
  std::vector<SavedActivations<L>> slopes_;

  Index samples_ = 0;
  typename L::template Buffer<float> buffers_;
  float* x_ = nullptr;
  float* y_ = nullptr;
  float* delta_ = nullptr;
  float* slope_ = nullptr;
};

}  // namespace hone::detail
