// The boundary between the trainer, on the host, and a network on some back end. A program that
// defines HONE_COMPILED sees only this side of it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hone/core/matrix.hpp"
#include "hone/nn/int8_layer.hpp"
#include "hone/nn/optimizers.hpp"

namespace hone::detail {

/// Where each layer's [W b] lies in a flat array. The gaps stay zero.
class ParameterLayout {
 public:
  /// The length is a multiple of this.
  static constexpr Index granule = 1024;

  explicit ParameterLayout(const std::vector<Index>& widths) : widths_(widths), offsets_{0} {
    constexpr Index longest = Index{1} << 48;
    for (Index l = 0; l < layers(); ++l) {
      offsets_.push_back(offsets_.back() + padded_length<float>(widths[l + 1]) * (widths[l] + 1));
      if (offsets_.back() > longest) {
        throw std::bad_array_new_length();
      }
    }
  }

  Index layers() const { return std::ssize(widths_) - 1; }
  Index length() const { return round_up(offsets_.back(), granule); }

  /// A row for each output, a column for each input, and then the bias.
  template <class T>
  MatrixView<T> layer(T* array, Index l) const {
    return {array + offsets_[l], widths_[l + 1], widths_[l] + 1,
            padded_length<float>(widths_[l + 1])};
  }

  /// Without the bias.
  template <class T>
  MatrixView<T> weights(T* array, Index l) const {
    return layer(array, l).col_range(0, widths_[l]);
  }

 private:
  std::vector<Index> widths_;
  std::vector<Index> offsets_;
};

/// SGD has no second moment.
enum class ParameterArray { weights, gradients, first_moment, second_moment };

/// Column-major and on the host. Each column is a sample.
struct Batch {
  ConstView<float> inputs;
  ConstView<float> targets;
};

struct Backward {
  double loss_scale;
  /// gradients ← weight · (those of loss_scale · the mean loss) + keep · gradients
  float weight = 1;
  float keep = 0;
  /// If set, the gradients are left alone, and each layer's δ is appended to this.
  std::vector<float>* deltas = nullptr;
};

/// It refers to its back end, which must outlive it. Every array starts as zero.
class Network {
 public:
  virtual ~Network() = default;

  virtual void predict(ConstView<float> inputs, MatrixView<float> outputs) = 0;
  /// Returns the mean loss.
  virtual double backpropagate(const Batch& batch, const Backward& how) = 0;
  /// Not finite if any gradient is not, or is too large to be squared.
  virtual double gradient_norm() = 0;
  virtual void update(const Update& update) = 0;

  virtual std::vector<float> download(ParameterArray array) = 0;
  /// Weights are rounded to nearest, unless they are master weights.
  virtual void upload(ParameterArray array, std::span<const float> values) = 0;

  /// Empty unless it is an INT8 network, which only predicts.
  virtual std::span<const Int8Layer> int8_layers() const { return {}; }

  virtual nn::Memory memory() const = 0;
  virtual Kernel kernel() const = 0;
};

template <class Backend>
HONE_EXPORT std::unique_ptr<Network> make_network(Backend& backend,
                                                  const nn::Architecture& architecture,
                                                  const nn::Training& training);

template <class Backend>
HONE_EXPORT std::unique_ptr<Network> make_int8_network(Backend& backend,
                                                       const nn::Architecture& architecture,
                                                       std::vector<Int8Layer>&& layers);

}  // namespace hone::detail
