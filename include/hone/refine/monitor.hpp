// Counts refinement steps, and decides when they are no longer worth taking.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "hone/core/options.hpp"
#include "hone/core/report.hpp"

namespace hone::detail {

/// The state of a block of columns after one step.
struct Standing {
  /// The largest `Goal::distance` among them, probes included.
  double distance = 0;
  /// The largest backward error among the caller's columns.
  double error = 0;
  /// The sum of `Iterate::weighings`. When it rises, the goal has moved.
  int weighings = 0;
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
    judged_from_ = 0;
    weighings_ = 0;
    cancelled_ = false;
  }

  int steps() const { return static_cast<int>(standings_.size()) - 1; }
  bool on_last_rung() const { return std::isinf(affordable_steps_); }

  void begin_step() { standings_.emplace_back(); }

  /// A later record for one step replaces the earlier.
  void record(const Standing& standing) {
    standings_.back() = standing;
    if (std::exchange(weighings_, standing.weighings) < standing.weighings) {
      judged_from_ = steps();
    }
    const double needed = std::log(standings_.front().distance);
    const double gained = needed - std::log(standing.distance);
    const double fraction = standing.distance <= 1 ? 1 : gained / needed;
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
  /// GMRES often starts slowly, and again when the goal moves. It gets this share of the affordable
  /// steps without question.
  static constexpr double grace = 0.2;
  /// At a standstill it gets no more than these, in which it finds the few small singular values
  /// that one large random matrix in five has.
  static constexpr double plateau_steps = 8;
  static constexpr int least_steps_judged = 3;

  /// A rung that the caller named is never judged so soon: GMRES may yet come off the plateau.
  bool at_a_standstill() const {
    constexpr double least_gain = 0.9;
    return options_->precision == Precision::automatic &&
           !(standings_.back().distance <
             least_gain * standings_[(judged_from_ + steps()) / 2].distance);
  }

  /// Extrapolates the contraction of the later half of the steps.
  bool too_slow() const {
    const double patience =
        std::min(grace * affordable_steps_, at_a_standstill() ? plateau_steps : infinity);
    const int judged = steps() - judged_from_;
    if (judged < least_steps_judged || judged < patience || on_last_rung()) {
      return false;
    }
    const int window = (judged + 1) / 2;
    const double now = standings_.back().distance;
    const double before = standings_[standings_.size() - 1 - window].distance;
    const double gain_per_step = std::log(before / now) / window;
    return !(std::log(now) <= gain_per_step * affordable_steps_);
  }

  const Options* options_ = nullptr;
  Attempt* attempt_ = nullptr;
  double affordable_steps_ = infinity;
  std::vector<Standing> standings_;
  int judged_from_ = 0;
  int weighings_ = 0;
  bool cancelled_ = false;
};

}  // namespace hone::detail
