// A layer's weights as 8-bit integers, with a scale for each output.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "hone/core/view.hpp"

namespace hone::detail {

/// W = diag(scales) · integers
struct Int8Layer {
  static constexpr float limit = 127;

  /// Row-major, from −127 to 127.
  std::vector<std::int8_t> integers;
  std::vector<float> scales;
  std::vector<float> bias;

  Index outputs() const { return std::ssize(scales); }
  Index inputs() const { return std::ssize(integers) / outputs(); }
  ConstView<std::int8_t> view() const {
    return {integers.data(), outputs(), inputs(), Layout::row_major};
  }
};

/// From [W b], which is finite.
inline Int8Layer quantize_layer(ConstView<float> layer) {
  const Index inputs = layer.cols() - 1;
  Int8Layer result;
  for (Index i = 0; i < layer.rows(); ++i) {
    float largest = 0;
    for (Index k = 0; k < inputs; ++k) {
      largest = std::max(largest, std::abs(layer(i, k)));
    }
    const float scale = std::max(largest / Int8Layer::limit, std::numeric_limits<float>::min());
    for (Index k = 0; k < inputs; ++k) {
      result.integers.push_back(static_cast<std::int8_t>(std::lround(layer(i, k) / scale)));
    }
    result.scales.push_back(scale);
    result.bias.push_back(layer(i, inputs));
  }
  return result;
}

/// [W b] ← what the integers stand for.
inline void expand(const Int8Layer& from, MatrixView<float> layer) {
  const ConstView<std::int8_t> integers = from.view();
  for (Index i = 0; i < integers.rows(); ++i) {
    for (Index k = 0; k < integers.cols(); ++k) {
      layer(i, k) = from.scales[i] * static_cast<float>(integers(i, k));
    }
    layer(i, integers.cols()) = from.bias[i];
  }
}

}  // namespace hone::detail
