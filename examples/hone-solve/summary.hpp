// What hone-solve prints when it has finished.
#pragma once

#include <hone/core/report.hpp>
#include <optional>
#include <string>

struct TimedSolve {
  hone::Report report{};
  double seconds = 0;
};

struct Ranks {
  int rows;
  int cols;
  /// The most resident memory of any, A included.
  double peak_bytes;
};

struct Summary {
  hone::Index rows = 0;
  hone::Index cols = 0;
  int threads = 0;
  TimedSolve solve{};
  /// With --compare.
  std::optional<TimedSolve> fp64{};
  std::optional<Ranks> ranks{};
  /// The relative error, when the right-hand side was made from a known x.
  std::optional<double> error{};
};

std::string as_text(const Summary& summary);

/// One object. A figure that is unknown or infinite is null.
std::string as_json(const Summary& summary);
