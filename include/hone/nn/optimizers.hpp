// The update rules, each one pass over all the parameters, and the learning rate.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "hone/core/random.hpp"
#include "hone/formats/float.hpp"
#include "hone/nn/options.hpp"
#include "hone/nn/vector_math.hpp"

namespace hone::detail {

/// For the update that follows `done` others.
inline double scheduled_rate(const nn::Training& training, Index done) {
  const auto ratio = [](Index a, Index b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  if (done < training.warmup_steps) {
    return training.learning_rate * ratio(done + 1, training.warmup_steps);
  }
  if (training.total_steps == 0 || done >= training.total_steps) {
    return training.total_steps == 0 ? training.learning_rate : 0;
  }
  const double part =
      ratio(done - training.warmup_steps, training.total_steps - training.warmup_steps);
  const bool cosine = training.decay == nn::Decay::cosine;
  return training.learning_rate * (cosine ? (1 + std::cos(std::numbers::pi * part)) / 2 : 1 - part);
}

struct Update {
  /// Counted from one.
  Index number;
  double rate;
  /// Takes the stored gradient to the one to follow: it unscales, averages and clips.
  double gradient_factor;
  /// The first counter for stochastic rounding.
  std::uint64_t stream;
};

/// Flat arrays of one length.
struct ParameterArrays {
  float* w;
  const float* g;
  float* m;
  float* v;
};

/// m ← μ m + g + λ w;  w ← w − rate · m
struct Sgd {
  Sgd(const nn::Training& training, const Update& update, ParameterArrays arrays)
      : p(arrays),
        factor(static_cast<float>(update.gradient_factor)),
        rate(static_cast<float>(update.rate)),
        momentum(static_cast<float>(training.momentum)),
        decay(static_cast<float>(training.weight_decay)) {}

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const float m = momentum * p.m[i] + (factor * p.g[i] + decay * p.w[i]);
    p.m[i] = m;
    p.w[i] -= rate * m;
  }

  ParameterArrays p;
  float factor;
  float rate;
  float momentum;
  float decay;
};

/// Loshchilov and Hutter (2019), where m̂ = m / (1 − β₁ᵗ) and v̂ = v / (1 − β₂ᵗ):
///
///     m ← β₁ m + (1 − β₁) g;   v ← β₂ v + (1 − β₂) g²;   w ← w − rate · (m̂ / (√v̂ + ε) + λ w)
struct AdamW {
  AdamW(const nn::Training& training, const Update& update, ParameterArrays arrays)
      : p(arrays),
        factor(static_cast<float>(update.gradient_factor)),
        m_share(static_cast<float>(1 - training.momentum)),
        v_share(static_cast<float>(1 - training.beta2)),
        m_gain(static_cast<float>(update.rate / (1 - std::pow(training.momentum, update.number)))),
        root_gain(static_cast<float>(1 / std::sqrt(1 - std::pow(training.beta2, update.number)))),
        epsilon(static_cast<float>(training.epsilon)),
        decay(static_cast<float>(update.rate * training.weight_decay)) {}

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const float g = factor * p.g[i];
    const float m = p.m[i] + m_share * (g - p.m[i]);
    const float v = p.v[i] + v_share * (g * g - p.v[i]);
    p.m[i] = m;
    p.v[i] = v;
    p.w[i] -= m_gain * m / (root_gain * square_root(v) + epsilon) + decay * p.w[i];
  }

  ParameterArrays p;
  float factor;
  float m_share;
  float v_share;
  float m_gain;
  float root_gain;
  float epsilon;
  float decay;
};

/// Leaves each weight a value of the format.
template <class F>
struct RoundWeights {
  float* w;
  Rounding mode;
  std::uint64_t stream;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    w[i] = from_pattern<F>(encode<EncodingOf<F>>(exact(w[i]), {mode}, random_word(stream + i)));
  }
};

}  // namespace hone::detail
