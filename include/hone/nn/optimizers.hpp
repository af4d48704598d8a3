// The update rules, for one parameter each, and the learning rate.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "hone/core/elementwise.hpp"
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

  ParameterArrays from(Index first) const {
    return {w + first, g + first, m + first, v == nullptr ? nullptr : v + first};
  }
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

/// Kingma and Ba (2015), where m̂ = m / (1 − β₁ᵗ) and v̂ = v / (1 − β₂ᵗ):
///
///     m ← β₁ m + (1 − β₁) g;   v ← β₂ v + (1 − β₂) g²
struct Moments {
  Moments(const nn::Training& training, const Update& update, ParameterArrays arrays)
      : p(arrays),
        factor(static_cast<float>(update.gradient_factor)),
        m_share(static_cast<float>(1 - training.momentum)),
        v_share(static_cast<float>(1 - training.beta2)) {}

  struct Pair {
    float m;
    float v;
  };

  /// Returns the new moments, since reading them back at once would stall.
  HONE_HOST_DEVICE Pair operator()(Index i, Index /*j*/) const {
    const float g = factor * p.g[i];
    const float m = p.m[i] + m_share * (g - p.m[i]);
    const float v = p.v[i] + v_share * (g * g - p.v[i]);
    p.m[i] = m;
    p.v[i] = v;
    return {m, v};
  }

  ParameterArrays p;
  float factor;
  float m_share;
  float v_share;
};

/// w ← w − rate · r,  for r = m̂ / (√v̂ + ε) + λ w
struct Descent {
  Descent(const nn::Training& training, const Update& update, ParameterArrays arrays, double rate)
      : p(arrays),
        m_gain(static_cast<float>(rate / (1 - std::pow(training.momentum, update.number)))),
        root_gain(static_cast<float>(1 / std::sqrt(1 - std::pow(training.beta2, update.number)))),
        epsilon(static_cast<float>(training.epsilon)),
        decay(static_cast<float>(rate * training.weight_decay)) {}

  HONE_HOST_DEVICE float change(float w, Moments::Pair now) const {
    return m_gain * now.m / (root_gain * square_root(now.v) + epsilon) + decay * w;
  }

  HONE_HOST_DEVICE float change(Index i) const { return change(p.w[i], {p.m[i], p.v[i]}); }
  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const { p.w[i] -= change(i); }

  ParameterArrays p;
  float m_gain;
  float root_gain;
  float epsilon;
  float decay;
};

/// Loshchilov and Hutter (2019): both of those in one pass.
struct AdamW {
  AdamW(const nn::Training& training, const Update& update, ParameterArrays arrays)
      : moments(training, update, arrays), descent(training, update, arrays, update.rate) {}

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const float w = descent.p.w[i];
    descent.p.w[i] = w - descent.change(w, moments(i, j));
  }

  Moments moments;
  Descent descent;
};

/// ‖w‖² in column 0, and ‖r‖² in column 1, for a descent at the rate 1.
struct LambNorms : SumReduction<> {
  Descent descent;

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const {
    const double value = j == 0 ? descent.p.w[i] : descent.change(i);
    return value * value;
  }
};

/// LAMB (You et al., 2020) multiplies each tensor's rate by ‖w‖ / ‖r‖, unless either is zero.
inline double trust_ratio(double w_squared, double r_squared) {
  return w_squared > 0 && r_squared > 0 ? std::sqrt(w_squared / r_squared) : 1;
}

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
