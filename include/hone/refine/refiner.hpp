// Iterative refinement of a block of columns, which share every pass over A and the factors.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hone/refine/arnoldi.hpp"
#include "hone/refine/column.hpp"
#include "hone/refine/monitor.hpp"

namespace hone::detail {

/// A scaled linear system with an approximate solver. Each argument is a block of columns.
template <class S, class W = WideOf<typename S::Scalar>>
concept Refinable = requires(S& system, MatrixView<W> block, std::span<Iterate<W>> iterates) {
  { system.embedding() } -> std::convertible_to<Embedding<RealOf<typename S::Scalar>>>;
  // (b, x): the unrefined solution. It uses b up.
  system.first_iterates(block, block);
  // (b, x, r): a fresh residual, and each iterate's errors. It uses b up.
  system.check(iterates, block, block, block);
  // (x, r): the errors, from a residual that a recurrence gave.
  system.estimate(iterates, block, block);
  // (r, z): the correction for a residual. It uses r up.
  system.precondition(block, block);
  // (z, w): what a correction takes off the residual.
  system.apply(block, block);
  // Whether a classical step saves enough to be tried first.
  { S::classical_first } -> std::convertible_to<bool>;
};

/// Owns the workspace, so that a second call allocates nothing.
template <Lane L, Refinable System>
class Refiner {
 public:
  using T = typename System::Scalar;
  using W = WideOf<T>;

  Refiner(L& lane, System& system) : lane_(lane), system_(system) {}

  /// Refines until every column passes or there is no use in going on, and leaves in each column
  /// its best iterate. The work is recorded in the last attempt.
  Ending refine(std::span<Column<W>> columns, const Options& options, std::span<Attempt> attempts,
                double affordable_steps) {
    monitor_.start(options, attempts.back(), affordable_steps);
    attempt_ = attempts.size();
    start(columns, options.use_initial_guess);
    check_residuals();
    while (!ending()) {
      if (use_gmres(options.refinement)) {
        gmres_cycle();
      } else {
        classical_step();
      }
      check_residuals();
    }
    monitor_.finish();
    return *ending();
  }

 private:
  /// A classical step is cheaper than a GMRES cycle, and as good while it gains this much.
  static constexpr double strong_contraction = 3e-3;
  /// A column is given up after this many checks in a row that gained less than this.
  static constexpr int most_stalls = 3;
  static constexpr double least_gain = 0.95;
  /// A cycle aims inside the goal, since its recurrence only approximates the residual.
  static constexpr double cycle_margin = 0.8;
  static constexpr Index longest_cycle = 200;
  /// An initial guess this many times the unrefined solution is passed over.
  static constexpr double wildest_guess = 1e8;

  Index count() const { return std::ssize(active_); }
  void copy(ConstView<W> from, MatrixView<W> to) { lane_.copy(unscaled(from), to); }

  /// The active columns' right-hand sides, in z_.
  MatrixView<W> gather_b() {
    for (Index j = 0; j < count(); ++j) {
      copy(active_[j].column->b, z_.col(j));
    }
    return z_.first_cols(count());
  }

  void start(std::span<Column<W>> columns, bool use_initial_guess) {
    const auto& embedding = system_.embedding();
    x_.resize(lane_, embedding.length, std::ssize(columns));
    z_.resize(lane_, embedding.length, std::ssize(columns));
    r_.resize(lane_, embedding.residual_rows, std::ssize(columns));
    active_.clear();
    failure_.reset();
    retired_error_ = 0;
    for (Column<W>& column : columns) {
      active_.push_back(
          {.column = &column, .slot = count(), .last_residual = two_norm(lane_, column.b)});
    }
    system_.first_iterates(gather_b(), x_.view());
    for (Index j = 0; use_initial_guess && j < count(); ++j) {
      // Corrections to a guess that is far too large would have to cancel all of it first.
      if (columns[j].is_callers() && !(largest_modulus(lane_, columns[j].x) >
                                       wildest_guess * largest_modulus(lane_, x_.col(j)))) {
        copy(columns[j].x, x_.col(j));
      }
    }
  }

  void record_standing() {
    Standing standing{.error = retired_error_};
    for (const Iterate<W>& iterate : active_) {
      standing.distance = std::max(standing.distance, iterate.distance());
      standing.weighings += iterate.weighings;
      if (iterate.column->is_callers()) {
        standing.error = std::max(standing.error, iterate.errors.worse());
      }
    }
    monitor_.record(standing);
  }

  /// The caller's columns are the last ones.
  void round_as_returned() {
    const auto& slot = system_.embedding().x;
    const Index first = std::ranges::count_if(
        active_, [](const Iterate<W>& iterate) { return !iterate.column->is_callers(); });
    for_each_by_column(lane_, slot.count, count() - first, [&](Index k) {
      const Index j = first + k;
      return RoundAsReturned<T>{slot.in(x_.col(j)), slot, *active_[j].column->exponent};
    });
  }

  /// Only a fresh residual can pass a column, or change its best iterate.
  void check_residuals() {
    round_as_returned();
    system_.check(std::span(active_), gather_b(), x_.first_cols(count()), r_.first_cols(count()));
    record_standing();

    Index kept = 0;
    for (Index j = 0; j < count(); ++j) {
      note_progress(active_[j]);
      keep_if_best(active_[j], x_.col(j));
      if (!retires(active_[j])) {
        move_column(j, kept++);
      }
    }
    active_.erase(active_.begin() + kept, active_.end());
  }

  void keep_if_best(const Iterate<W>& iterate, ConstView<W> x) {
    Column<W>& column = *iterate.column;
    // Rows are only weighed once the normwise test is passed, so that counts first.
    const auto standing = [&](const Errors& errors) {
      return std::pair(std::max(column.goal.normwise_distance(errors), 1.0),
                       column.goal.distance(errors));
    };
    const bool better = standing(iterate.errors) <= standing(column.errors);
    if (iterate.errors.finite && (better || column.goal.met_by(iterate.errors))) {
      copy(x, column.x);
      column.errors = iterate.errors;
      column.attempt = attempt_;
      column.steps = monitor_.steps();
    }
  }

  /// Notes what a fresh residual showed. Rows that rounding holds back are excused from their test.
  static void note_progress(Iterate<W>& iterate) {
    const Errors& errors = iterate.errors;
    iterate.stalls =
        iterate.distance() < least_gain * iterate.best_distance ? 0 : iterate.stalls + 1;
    iterate.best_distance = std::min(iterate.best_distance, iterate.distance());
    iterate.contraction = errors.residual / iterate.last_residual;
    iterate.last_residual = errors.residual;

    RowGoal& rows = iterate.column->goal.rows;
    if (iterate.stalls > 0 && errors.row_distance <= rows.rounding_distance &&
        iterate.column->goal.normwise_distance(errors) <= 1) {
      rows = {};
    }
  }

  /// Whether the column is done with.
  bool retires(const Iterate<W>& iterate) {
    const Errors& errors = iterate.errors;
    if (!iterate.column->goal.met_by(errors)) {
      if (errors.finite && iterate.stalls < most_stalls) {
        return false;
      }
      failure_ = errors.finite ? failure_.value_or(Ending::stagnated) : Ending::overflow;
    }
    if (iterate.column->is_callers()) {
      retired_error_ = std::max(retired_error_, errors.worse());
    }
    return true;
  }

  void move_column(Index from, Index to) {
    if (from != to) {
      active_[to] = active_[from];
      copy(x_.col(from), x_.col(to));
      copy(r_.col(from), r_.col(to));
    }
  }

  /// One failure sends the whole block up a rung. On the last rung, the others carry on.
  std::optional<Ending> ending() const {
    if (active_.empty()) {
      return failure_.value_or(Ending::converged);
    }
    const std::optional<Ending> stop = monitor_.reason_to_stop();
    return stop || monitor_.on_last_rung() ? stop : failure_;
  }

  bool use_gmres(Refinement refinement) const {
    if (refinement != Refinement::automatic) {
      return refinement == Refinement::gmres;
    }
    return !System::classical_first || std::ranges::any_of(active_, [](const Iterate<W>& iterate) {
      return iterate.contraction > strong_contraction;
    });
  }

  /// x ← x + M⁻¹r
  void classical_step() {
    monitor_.begin_step();
    system_.precondition(r_.first_cols(count()), z_.first_cols(count()));
    lane_.for_each(x_.view().rows(), count(), Add<W>{z_.view(), x_.view()});
  }

  /// Grows a Krylov space for each column until its recurrence says that it would pass.
  void gmres_cycle() {
    w_.resize(lane_, r_.view().rows(), count());
    spaces_.resize(std::max(spaces_.size(), active_.size()));
    open_.clear();
    for (Index j = 0; j < count(); ++j) {
      spaces_[j].start(lane_, x_.col(j), r_.col(j));
      open_.push_back(j);
    }
    for (Index length = 1;; ++length) {
      gmres_step();
      system_.estimate(std::span(active_), x_.first_cols(count()), r_.first_cols(count()));
      std::erase_if(open_, [&](Index j) {
        return !active_[j].errors.finite || active_[j].distance() <= cycle_margin ||
               spaces_[j].exhausted();
      });
      if (open_.empty() || length == std::min(longest_cycle, r_.view().rows())) {
        return;
      }
      record_standing();
      if (monitor_.reason_to_stop()) {
        return;
      }
    }
  }

  void gmres_step() {
    monitor_.begin_step();
    const Index width = std::ssize(open_);
    const MatrixView<W> w = w_.first_cols(width);
    const MatrixView<W> z = z_.first_cols(width);
    for (Index k = 0; k < width; ++k) {
      copy(spaces_[open_[k]].next_direction(), w.col(k));
    }
    // z ← M⁻¹v, then w ← Â z
    system_.precondition(w, z);
    system_.apply(z, w);
    for (Index k = 0; k < width; ++k) {
      const Index j = open_[k];
      spaces_[j].extend(lane_, z.col(k), w.col(k));
      spaces_[j].iterate(lane_, x_.col(j), r_.col(j));
    }
  }

  L& lane_;
  System& system_;
  ConvergenceMonitor monitor_;
  std::size_t attempt_ = 0;

  /// Each has its iterate and residual at the same position in x_ and r_.
  std::vector<Iterate<W>> active_;
  std::optional<Ending> failure_;
  double retired_error_ = 0;

  Matrix<W, L> x_;
  Matrix<W, L> r_;
  Matrix<W, L> z_;
  Matrix<W, L> w_;
  std::vector<Arnoldi<L, W>> spaces_;
  /// The positions in `active_` whose GMRES cycle is still running.
  std::vector<Index> open_;
};

}  // namespace hone::detail
