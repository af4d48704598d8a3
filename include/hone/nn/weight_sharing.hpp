// Weight sharing (Han, Mao and Dally, 2016): a layer's weights fall into clusters, and all the
// weights of a cluster are equal. Biases are not shared.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "hone/core/view.hpp"

namespace hone::detail {

inline constexpr int most_shared_bits = 8;

/// The midpoints between `count` centres, by Lloyd's k-means. The centres start evenly spread over
/// the range, which keeps some for the few large weights.
inline std::vector<double> cluster_borders(std::vector<float> values, std::size_t count) {
  constexpr int most_rounds = 1000;
  std::ranges::sort(values);
  std::vector<double> sums(values.size() + 1);
  std::inclusive_scan(values.begin(), values.end(), sums.begin() + 1, std::plus<>(), 0.0);
  std::vector<double> centres(count);
  for (std::size_t c = 0; c < count; ++c) {
    const double part = static_cast<double>(c) / static_cast<double>(count - 1);
    centres[c] = (1 - part) * values.front() + part * values.back();
  }
  std::vector<double> borders(count - 1);
  for (int round = 0; round < most_rounds; ++round) {
    Index first = 0;
    for (std::size_t c = 0; c < count; ++c) {
      Index end = std::ssize(values);
      if (c + 1 < count) {
        borders[c] = (centres[c] + centres[c + 1]) / 2;
        end = std::ranges::upper_bound(values, borders[c]) - values.begin();
      }
      if (end > first) {
        centres[c] = (sums[end] - sums[first]) / static_cast<double>(end - first);
      }
      first = end;
    }
  }
  return borders;
}

/// The cluster of each weight of one layer.
class Clusters {
 public:
  /// `members` is column-major.
  Clusters(int bits, std::vector<std::uint8_t> members)
      : bits_(bits), members_(std::move(members)) {}

  /// The weights are finite.
  Clusters(int bits, ConstView<float> w) : bits_(bits) {
    std::vector<float> values;
    for_each(w, [&](float value, std::size_t /*number*/) { values.push_back(value); });
    const std::vector<double> borders = cluster_borders(values, count());
    for (const double value : values) {
      const auto below = std::ranges::lower_bound(borders, value) - borders.begin();
      members_.push_back(static_cast<std::uint8_t>(below));
    }
  }

  int bits() const { return bits_; }
  std::size_t count() const { return std::size_t{1} << bits_; }
  const std::vector<std::uint8_t>& members() const { return members_; }

  /// Of each cluster's elements of a. An empty one has zero.
  std::vector<float> means(ConstView<float> a) const {
    std::vector<double> sums(count());
    std::vector<Index> sizes(count());
    for_each(a, [&](float value, std::size_t number) {
      sums[members_[number]] += value;
      ++sizes[members_[number]];
    });
    std::vector<float> result(count());
    for (std::size_t c = 0; c < count(); ++c) {
      result[c] = static_cast<float>(sums[c] / static_cast<double>(std::max<Index>(sizes[c], 1)));
    }
    return result;
  }

  /// Gives each element of a its cluster's value.
  void spread(const std::vector<float>& codebook, MatrixView<float> a) const {
    for_each(a, [&](float& value, std::size_t number) { value = codebook[members_[number]]; });
  }

 private:
  template <class T, class Visit>
  static void for_each(MatrixView<T> a, const Visit& visit) {
    std::size_t number = 0;
    for (Index j = 0; j < a.cols(); ++j) {
      for (Index i = 0; i < a.rows(); ++i) {
        visit(a(i, j), number++);
      }
    }
  }

  int bits_;
  std::vector<std::uint8_t> members_;
};

}  // namespace hone::detail
