// Cuts points into groups of close ones, and finds each group's neighbours, from distances alone.
#pragma once

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "hone/core/random.hpp"
#include "hone/factor/determinant.hpp"

namespace hone::detail {

/// How a sparse inverse divides the rows.
struct SparseShape {
  /// The head has the middle one of every run of this many close rows.
  Index run;
  /// This many rows, in whole runs, share their neighbours.
  Index group;
  Index neighbours;
};

/// Indices with the keys that they are chosen by.
using Keyed = std::vector<std::pair<double, Index>>;

inline Keyed keyed_by(std::span<const Index> indices, const double* keys) {
  Keyed keyed(indices.size());
  for (std::size_t k = 0; k < keyed.size(); ++k) {
    keyed[k] = {keys[k], indices[k]};
  }
  return keyed;
}

/// In no order. It is Hoare's selection with Lomuto's partition, which has no branch to mispredict,
/// and so takes a third of the time of std::nth_element.
inline Keyed least_of(Keyed keyed, Index count) {
  for (Index first = 0, end = std::ssize(keyed); first < count && count < end;) {
    const double place = random_fraction(static_cast<std::uint64_t>(first + end));
    std::swap(keyed[first + static_cast<Index>(place * static_cast<double>(end - 1 - first))],
              keyed[end - 1]);
    const auto [key, index] = keyed[end - 1];
    Index lesser = first;
    for (Index k = first; k < end; ++k) {
      const auto one = keyed[k];
      keyed[k] = keyed[lesser];
      keyed[lesser] = one;
      lesser += Index{one.first < key} | (Index{one.first == key} & Index{one.second <= index});
    }
    // The pivot is now the last of the lesser.
    if (lesser > count) {
      end = lesser - 1;
    } else {
      first = lesser;
    }
  }
  keyed.resize(std::min(count, std::ssize(keyed)));
  return keyed;
}

/// Sorted.
inline std::vector<Index> with_least_keys(Keyed keyed, Index count) {
  keyed = least_of(std::move(keyed), count);
  std::vector<Index> kept(keyed.size());
  std::ranges::transform(keyed, kept.begin(), &Keyed::value_type::second);
  std::ranges::sort(kept);
  return kept;
}

/// `Distances` is as `RowDistances`. Only the order of its values matters.
template <class Distances>
class Neighbourhoods {
 public:
  template <class L>
  Neighbourhoods(L& lane, Index n, Distances distance, SparseShape shape)
      : n_(n), distance_(std::move(distance)), shape_(shape), order_(in_order(n)) {
    for (std::vector<std::span<Index>> parts{order_}; !parts.empty();) {
      std::vector<std::span<Index>> halves(2 * parts.size());
      lane.share_out(std::ssize(parts), [&](L& /*own*/, Index k) {
        const Index cut = bisect(parts[k]);
        halves[2 * k] = parts[k].first(cut);
        halves[2 * k + 1] = parts[k].subspan(cut);
      });
      std::erase_if(halves, [&](auto half) { return std::ssize(half) <= shape.run; });
      parts = std::move(halves);
    }
    middles_.resize(first_run(groups()));
    Keyed loneliness(order_.size());
    lane.share_out(std::ssize(middles_), [&](L& /*own*/, Index r) { measure_run(r, loneliness); });
    choose_head(std::move(loneliness));
  }

  /// Whether points of one run are nearly always nearer than those of different halves.
  bool are_coherent() const {
    Index nearer = 0;
    Index pairs = 0;
    for (Index k = 0; k + 1 < n_; k += 4, ++pairs) {
      const Index i = order_[k];
      nearer += distance_(i, order_[k + 1]) < distance_(i, order_[(k + n_ / 2) % n_]) ? 1 : 0;
    }
    return 8 * nearer > 7 * pairs;
  }

  /// The head in two parts: a few rows that are spread evenly, and those between them. These, the
  /// members and the neighbours are sorted.
  const std::vector<Index>& coarse_head() const { return coarse_head_; }
  const std::vector<Index>& fine_head() const { return fine_head_; }

  std::vector<Index> members(Index g) const {
    std::vector<Index> rows;
    for (Index r = first_run(g); r < first_run(g + 1); ++r) {
      std::ranges::copy_if(run(r), std::back_inserter(rows),
                           [&](Index i) { return group_of_[i] == g; });
    }
    std::ranges::sort(rows);
    return rows;
  }

  /// The rows of earlier groups that are among the nearest k of any member, for the largest k that
  /// leaves few enough. Ranks give a member in a sparse region as many as one beside a cluster.
  std::vector<Index> neighbours(Index g) const {
    std::vector<Index> rows = in_order(n_);
    std::erase_if(rows, [&](Index i) { return group_of_[i] > g; });
    std::vector<Index> middles(middles_.begin() + first_run(g),
                               middles_.begin() + first_run(g + 1));
    std::ranges::sort(middles);
    const std::vector<double> to_middles = distance_.table(rows, middles);
    std::vector<Index> ranks(order_.size(), n_);
    std::vector<Index> strays;
    for (Index r = first_run(g); r < first_run(g + 1) && !rows.empty(); ++r) {
      // The rows of a run look only among those near its middle, unless they lie far from that.
      const std::size_t column = std::ranges::find(middles, middles_[r]) - middles.begin();
      Keyed near = least_of(keyed_by(rows, &to_middles[column * rows.size()]), shape_.neighbours);
      const std::vector<Index> inner = with_least_keys(near, shape_.neighbours / 4);
      std::vector<Index> own;
      for (const Index i : run(r)) {
        const bool is_stray = group_of_[i] == g && !std::ranges::binary_search(inner, i);
        (is_stray ? strays : own).push_back(i);
      }
      lower_ranks(near, ranks);
      rank_nearest(with_least_keys(std::move(near), shape_.neighbours), std::move(own), ranks);
    }
    rank_nearest(rows, std::move(strays), ranks);
    Keyed ranked;
    for (const Index i : rows) {
      if (group_of_[i] < g && ranks[i] < n_) {
        ranked.emplace_back(ranks[i], i);
      }
    }
    return with_least_keys(std::move(ranked), shape_.neighbours);
  }

  Index groups() const { return ceil_div(n_, shape_.group); }

 private:
  Index first_run(Index g) const { return ceil_div(std::min(g * shape_.group, n_), shape_.run); }

  std::span<const Index> run(Index r) const {
    return std::span(order_).subspan(r * shape_.run, std::min(shape_.run, n_ - r * shape_.run));
  }

  /// Lowers each row's rank to its place among these.
  static void lower_ranks(Keyed nearest, std::vector<Index>& ranks) {
    std::ranges::sort(nearest);
    for (Index k = 0; k < std::ssize(nearest); ++k) {
      ranks[nearest[k].second] = std::min(ranks[nearest[k].second], k);
    }
  }

  /// Each of the group's `own` rows ranks its nearest candidates. Those further off look alike from
  /// all of a run, and are left to its middle.
  void rank_nearest(const std::vector<Index>& candidates, std::vector<Index> own,
                    std::vector<Index>& ranks) const {
    constexpr Index most_ranked = 64;
    std::ranges::sort(own);
    const std::vector<double> table = distance_.table(candidates, own);
    for (std::size_t j = 0; j < own.size(); ++j) {
      lower_ranks(least_of(keyed_by(candidates, &table[j * candidates.size()]), most_ranked),
                  ranks);
    }
  }

  /// Cuts between two points that lie far apart, into whole groups or else whole runs. Returns how
  /// many rows lie before the cut.
  Index bisect(std::span<Index> rows) const {
    const Index count = std::ssize(rows);
    const Index unit = count > shape_.group ? shape_.group : shape_.run;
    const auto [p, q] = poles(rows);
    const Index half = ceil_div(count, unit) / 2 * unit;
    Keyed keyed(rows.size());
    for (Index k = 0; k < count; ++k) {
      const Index i = rows[k];
      keyed[k] = {distance_.along(i, p, q), i};
    }
    std::ranges::nth_element(keyed, keyed.begin() + half);
    std::ranges::transform(keyed, rows.begin(), &Keyed::value_type::second);
    return half;
  }

  /// The farthest pair of a sample.
  std::pair<Index, Index> poles(std::span<const Index> rows) const {
    constexpr std::size_t sample = 12;
    std::pair<Index, Index> farthest;
    double largest = -infinity;
    for (std::size_t k = 0; k < sample; ++k) {
      for (std::size_t l = 0; l < k; ++l) {
        const std::pair pair(rows[k * rows.size() / sample], rows[l * rows.size() / sample]);
        if (const double length = distance_(pair.first, pair.second); length > largest) {
          largest = length;
          farthest = pair;
        }
      }
    }
    return farthest;
  }

  /// Finds its middle point, and for each of its rows, minus the distance to the nearest other.
  void measure_run(Index r, Keyed& loneliness) {
    Keyed reaches;
    for (const Index i : run(r)) {
      double least = infinity;
      double largest = -infinity;
      for (const Index j : run(r)) {
        const double length = distance_(i, j);
        least = i == j ? least : std::min(least, length);
        largest = i == j ? largest : std::max(largest, length);
      }
      reaches.emplace_back(largest, i);
      loneliness[i] = {-least, i};
    }
    middles_[r] = std::ranges::min(reaches).second;
  }

  /// The middle point of each run, and the loneliest of all. Among those are the rows that stand
  /// for no point, such as the border of a spline's matrix.
  void choose_head(Keyed loneliness) {
    constexpr Index loneliest_count = 16;
    constexpr Index middles_per_coarse_row = 4;
    group_of_.resize(order_.size());
    for (Index k = 0; k < n_; ++k) {
      group_of_[order_[k]] = k / shape_.group;
    }
    for (const Index i : with_least_keys(std::move(loneliness), loneliest_count)) {
      take_into(coarse_head_, i);
    }
    for (Index r = 0; r < std::ssize(middles_); ++r) {
      take_into(r % middles_per_coarse_row == 0 ? coarse_head_ : fine_head_, middles_[r]);
    }
    std::ranges::sort(coarse_head_);
    std::ranges::sort(fine_head_);
  }

  void take_into(std::vector<Index>& head, Index i) {
    if (std::exchange(group_of_[i], groups()) != groups()) {
      head.push_back(i);
    }
  }

  Index n_;
  Distances distance_;
  SparseShape shape_;
  std::vector<Index> order_;
  std::vector<Index> middles_;
  std::vector<Index> coarse_head_;
  std::vector<Index> fine_head_;
  /// The head counts as a group after the last.
  std::vector<Index> group_of_;
};

}  // namespace hone::detail
