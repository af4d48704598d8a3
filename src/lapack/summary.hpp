// The calls that were taken and passed on, printed when the program ends.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <map>
#include <mutex>
#include <string_view>
#include <tuple>

namespace hone::lapack {

/// Who solved a call, and if it was LAPACK, why.
enum class Route {
  hone,
  nothing_to_solve,
  factors_wanted,
  lapack_faster,
  not_ok,
  wide_integers,
  other_routine
};

struct Size {
  int rows;
  int cols;
  int right_hand_sides;

  friend auto operator<=>(const Size&, const Size&) = default;
};

class Summary {
 public:
  void add(std::string_view routine, Size size, Route route, double seconds) {
    const std::scoped_lock lock(mutex_);
    Tally& tally = tallies_[{routine, size, route}];
    ++tally.calls;
    tally.seconds += seconds;
  }

  void print() {
    const std::scoped_lock lock(mutex_);
    if (tallies_.empty()) {
      std::fprintf(stderr, "libhone_lapack: %s called none of its routines\n",
                   program_invocation_short_name);
      return;
    }
    std::fprintf(stderr, "%-7s %8s %8s %6s %8s %10s  %s\n", "routine", "rows", "columns", "nrhs",
                 "calls", "seconds", "solved by");
    long taken = 0;
    long all = 0;
    for (const auto& [kind, tally] : tallies_) {
      const auto& [routine, size, route] = kind;
      std::fprintf(stderr, "%-7.*s %8d %8d %6d %8ld %10.6f  %s\n", static_cast<int>(routine.size()),
                   routine.data(), size.rows, size.cols, size.right_hand_sides, tally.calls,
                   tally.seconds, explanations[static_cast<std::size_t>(route)]);
      taken += route == Route::hone ? tally.calls : 0;
      all += tally.calls;
    }
    std::fprintf(stderr, "libhone_lapack: %ld taken, %ld passed on\n", taken, all - taken);
  }

 private:
  struct Tally {
    long calls = 0;
    double seconds = 0;
  };

  static constexpr std::array explanations{
      "hone",
      "LAPACK: empty, invalid or a workspace query",
      "LAPACK: HONE_LAPACK_FACTORS=unused is not set",
      "LAPACK: a tuned one is faster at this size",
      "LAPACK: hone could not vouch for its answer, or needed FP64 factors",
      "LAPACK: its integers have 8 bytes",
      "LAPACK: hone only takes calls that factor and solve at once"};

  std::mutex mutex_;
  std::map<std::tuple<std::string_view, Size, Route>, Tally> tallies_;
};

/// Never destroyed, since other destructors may still solve.
inline Summary& summary() {
  static auto* const kept = new Summary;
  return *kept;
}

}  // namespace hone::lapack
