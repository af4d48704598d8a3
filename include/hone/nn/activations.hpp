// What follows a layer's product, forwards and backwards. Each column is a sample.
#pragma once

#include "hone/nn/options.hpp"
#include "hone/nn/vector_math.hpp"

namespace hone::detail {

// An activation has a `value` at z, and a `slope` from what was saved for it.

struct Identity {
  static constexpr bool saves_slope = false;

  HONE_HOST_DEVICE static float value(float z) { return z; }
};

struct Relu {
  static constexpr bool saves_slope = false;

  /// A NaN stays one.
  HONE_HOST_DEVICE static float value(float z) { return choose(z < 0, 0, z); }
  HONE_HOST_DEVICE static float slope(float value) { return choose(value > 0, 1, 0); }
};

struct Tanh {
  static constexpr bool saves_slope = false;

  HONE_HOST_DEVICE static float value(float z) { return hyperbolic_tangent(z); }
  HONE_HOST_DEVICE static float slope(float value) { return 1 - value * value; }
};

/// Its value does not determine its slope, so that is saved too.
struct Gelu {
  static constexpr bool saves_slope = true;

  HONE_HOST_DEVICE static float value(float z) { return z * standard_normal(z).distribution; }
  HONE_HOST_DEVICE static float slope(float saved) { return saved; }

  HONE_HOST_DEVICE static float slope_at(float z) {
    const Normal normal = standard_normal(z);
    return normal.distribution + z * normal.density;
  }
};

template <class Use>
void with_activation(nn::Activation activation, const Use& use) {
  if (activation == nn::Activation::relu) {
    use(Relu{});
  } else if (activation == nn::Activation::gelu) {
    use(Gelu{});
  } else {
    use(Tanh{});
  }
}

/// y ← f(y + bias)
template <class F>
struct Activate {
  const float* bias;
  Columns<float> y;
  Columns<float> slopes;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const float z = y(i, j) + bias[i];
    y(i, j) = F::value(z);
    if constexpr (F::saves_slope) {
      slopes(i, j) = F::slope_at(z);
    }
  }
};

/// δ ← δ ∘ f′
template <class F>
struct TimesSlope {
  Columns<float> saved;
  Columns<float> delta;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { delta(i, j) *= F::slope(saved(i, j)); }
};

}  // namespace hone::detail
