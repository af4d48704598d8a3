#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "hone/core/random.hpp"

namespace hone::detail {

/// The uses of a training seed. Each has a stream of its own for every epoch or update.
enum class Draw : std::uint64_t { first_weights, shuffle, rounding };

inline std::uint64_t stream_for(std::uint64_t seed, Draw use, Index number) {
  return random_stream(random_stream(seed, static_cast<std::uint64_t>(use)), number);
}

/// The order of the samples in one epoch, by Fisher and Yates. Nothing else decides it, so a
/// checkpoint need only hold the seed, the epoch and a position.
inline std::vector<Index> shuffled(Index count, std::uint64_t seed, Index epoch) {
  std::vector<Index> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  const std::uint64_t stream = stream_for(seed, Draw::shuffle, epoch);
  for (std::size_t i = 1; i < order.size(); ++i) {
    std::swap(order[i], order[random_word(stream + i) % (i + 1)]);
  }
  return order;
}

}  // namespace hone::detail
