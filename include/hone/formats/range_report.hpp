#pragma once

#include <algorithm>
#include <cstddef>
#include <ostream>
#include <span>
#include <vector>

#include "hone/formats/convert.hpp"

namespace hone {

/// How an array would fare if it were rounded to a format. `std::cout << report` prints it.
struct RangeReport {
  /// The number of values with 2^exponent ≤ |value| < 2^(exponent + 1).
  struct Bin {
    /// The power of two at its lower end.
    int exponent = 0;
    /// The values in it.
    std::size_t count = 0;
  };

  /// All the values.
  std::size_t count = 0;
  /// Zeros that were there already. They and the next count nowhere below.
  std::size_t zero = 0;
  /// Infinities and NaN that were there already.
  std::size_t non_finite = 0;

  /// Those that overflow when they are rounded to nearest even.
  std::size_t overflow = 0;
  /// Those that rounding makes zero.
  std::size_t vanish = 0;
  /// Those that rounding leaves subnormal.
  std::size_t subnormal = 0;

  /// The bins that are not empty, by rising exponent.
  std::vector<Bin> histogram{};
  /// The smallest exponent of the format's normal numbers.
  int min_exponent = 0;
  /// The largest.
  int max_exponent = 0;

  /// Multiply by 2^scale_exponent for the best fit. Nothing then overflows, and the small values
  /// are lifted as far as they need or as that allows. It is zero if everything fits as it is.
  int scale_exponent = 0;
};

namespace detail {

inline void add_to_histogram(std::vector<RangeReport::Bin>& bins, int exponent) {
  auto bin = std::lower_bound(bins.begin(), bins.end(), exponent,
                              [](const RangeReport::Bin& b, int e) { return b.exponent < e; });
  if (bin == bins.end() || bin->exponent != exponent) {
    bin = bins.insert(bin, {.exponent = exponent});
  }
  ++bin->count;
}

template <class E>
std::uint64_t nearest_magnitude(Exact value, int scale_exponent = 0) {
  value.exponent += scale_exponent;
  return round_finite<E>(value, Rounding::nearest_even, 0);
}

}  // namespace detail

/// Examines a span, vector or array of any type that `round_to` takes, against the format `F`.
template <detail::Format F, detail::Contiguous Values>
RangeReport range_report(const Values& values) {
  using E = detail::EncodingOf<F>;
  RangeReport report{.min_exponent = E::min_exponent, .max_exponent = E::max_exponent};
  constexpr int unlimited = 1 << 16;
  int headroom = unlimited;
  for (const auto& element : std::span(values)) {
    const detail::Exact value = detail::exact(element);
    ++report.count;
    if (!value.is_finite() || value.is_zero()) {
      ++(value.is_zero() ? report.zero : report.non_finite);
      continue;
    }
    const std::uint64_t rounded = detail::nearest_magnitude<E>(value);
    report.overflow += rounded > E::largest ? 1 : 0;
    report.vanish += rounded == 0 ? 1 : 0;
    report.subnormal += rounded > 0 && rounded < E::hidden_bit ? 1 : 0;
    detail::add_to_histogram(report.histogram, value.binade());
    const int to_top = E::max_exponent - value.binade();
    if (to_top <= headroom) {
      const bool carries = detail::nearest_magnitude<E>(value, to_top) > E::largest;
      headroom = std::min(headroom, carries ? to_top - 1 : to_top);
    }
  }
  if (!report.histogram.empty()) {
    const bool all_normal = report.vanish + report.subnormal == 0 && headroom >= 0;
    const int needed = all_normal ? 0 : E::min_exponent - report.histogram.front().exponent;
    report.scale_exponent = std::min(std::max(needed, 0), headroom);
  }
  return report;
}

/// Prints the counts, and the histogram with a mark on each bin outside the normal range.
inline std::ostream& operator<<(std::ostream& out, const RangeReport& report) {
  constexpr std::size_t longest_bar = 40;
  std::ostringstream text;
  text << report.count << " values: " << report.overflow << " overflow, " << report.vanish
       << " vanish, " << report.subnormal << " turn subnormal, " << report.zero << " zero, "
       << report.non_finite << " not finite\nbest scale: 2^" << report.scale_exponent << '\n';
  std::size_t fullest = 1;
  for (const RangeReport::Bin& bin : report.histogram) {
    fullest = std::max(fullest, bin.count);
  }
  for (const RangeReport::Bin& bin : report.histogram) {
    const std::size_t length = (bin.count * longest_bar + fullest - 1) / fullest;
    text.width(sizeof("2^-1074") - 1);
    text << detail::concatenate("2^", bin.exponent) << ' ' << std::string(length, '#') << ' '
         << bin.count << (bin.exponent > report.max_exponent ? " (too large)" : "")
         << (bin.exponent < report.min_exponent ? " (below normal)" : "") << '\n';
  }
  return out << text.str();
}

}  // namespace hone
