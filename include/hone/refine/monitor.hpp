// Counts refinement steps, and decides when they are no longer worth taking.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "hone/core/options.hpp"
#include "hone/core/report.hpp"

namespace hone::detail {

/// The state of a block of columns after one step.
struct Standing {
  /// The largest `Goal::distance` among them, probes included.
  double distance = 0;
  /// The least logarithm of the factor by which a residual has fallen.
  double gain = infinity;
  /// The largest backward error among the caller's columns.
  double error = 0;
};

class ConvergenceMonitor {
 public:
  /// Starts on a block of columns. `affordable_steps` cost as much as moving to the next rung,
  /// and are infinite if there is none.
  void start(const Options& options, Attempt& attempt, double affordable_steps) {
    options_ = &options;
    attempt_ = &attempt;
    affordable_steps_ = affordable_steps;
    // Room now keeps a later solve that takes a few more steps from allocating.
    constexpr std::size_t usual_steps = 256;
    standings_.reserve(usual_steps);
    attempt.history.reserve(usual_steps);
    standings_.assign(1, {});
    cancelled_ = false;
  }

  int steps() const { return static_cast<int>(standings_.size()) - 1; }
  bool on_last_rung() const { return std::isinf(affordable_steps_); }

  void begin_step() { standings_.emplace_back(); }

  /// A later record for one step replaces the earlier.
  void record(const Standing& standing) {
    standings_.back() = standing;
    const double fraction =
        standing.distance <= 1 ? 1 : standing.gain / (standing.gain + std::log(standing.distance));
    const Progress progress{Phase::refining, attempt_->precision,
                            fraction > 0 ? std::min(fraction, 1.0) : 0, steps(), standing.error};
    cancelled_ = cancelled_ || !notify(*options_, progress);
  }

  std::optional<Ending> reason_to_stop() const {
    if (cancelled_) {
      return Ending::cancelled;
    }
    if (steps() >= options_->max_steps) {
      return Ending::step_limit;
    }
    return too_slow() ? std::optional(Ending::too_slow) : std::nullopt;
  }

  /// Merges this block's history into the attempt's. A block that has finished keeps its last
  /// error.
  void finish() const {
    std::vector<double>& history = attempt_->history;
    const double last = history.empty() ? 0 : history.back();
    history.resize(std::max(history.size(), standings_.size()), last);
    for (std::size_t i = 0; i < history.size(); ++i) {
      history[i] = std::max(history[i], standings_[std::min(i, standings_.size() - 1)].error);
    }
    attempt_->steps = std::max(attempt_->steps, steps());
  }

 private:
  /// Extrapolates the gain of the later half of the steps.
  bool too_slow() const {
    // GMRES often starts slowly, and so gets this share of the affordable steps without question.
    constexpr double grace = 0.2;
    // At a standstill `automatic` gives it no more than these, in which it finds the few small
    // singular values that one large random matrix in five has.
    constexpr double plateau_steps = 8;
    constexpr double standstill_gain = 0.1;
    constexpr int least_steps_judged = 3;
    const int window = (steps() + 1) / 2;
    const double gain = standings_.back().gain - standings_[steps() - window].gain;
    const bool at_a_standstill =
        options_->precision == Precision::automatic && gain < standstill_gain;
    const double patience =
        std::min(grace * affordable_steps_, at_a_standstill ? plateau_steps : infinity);
    return steps() >= least_steps_judged && steps() >= patience && !on_last_rung() &&
           !(std::log(standings_.back().distance) <= gain / window * affordable_steps_);
  }

  const Options* options_ = nullptr;
  Attempt* attempt_ = nullptr;
  double affordable_steps_ = infinity;
  std::vector<Standing> standings_;
  bool cancelled_ = false;
};

}  // namespace hone::detail
