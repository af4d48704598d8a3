// The refinement loop. A block of columns shares every pass over A and the factors.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "hone/refine/arnoldi.hpp"
#include "hone/refine/componentwise_test.hpp"
#include "hone/refine/monitor.hpp"

namespace hone::detail {

/// Rounds to the digits of a float, whatever the exponent, so that what is tested is what the
/// caller gets.
struct RoundToSingle {
  MatrixView<double> x;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    constexpr std::uint64_t half = std::uint64_t{1} << 28;
    const auto rounded =
        bit_cast<double>((bit_cast<std::uint64_t>(x(i, j)) + half) & ~(2 * half - 1));
    x(i, j) = is_finite(x(i, j)) ? rounded : x(i, j);
  }
};

template <class T, Lane L, class W>
void round_as_returned([[maybe_unused]] L& lane, [[maybe_unused]] MatrixView<W> x) {
  if constexpr (!std::is_same_v<T, W>) {
    lane.for_each(as_real(x).rows(), x.cols(), RoundToSingle{as_real(x)});
  }
}

/// Where the caller's columns begin: at the factors' solution, at their own x unless that is wildly
/// too large, or at their own x.
enum class Start { afresh, from_guess, as_they_are };

/// The most columns that are refined together. Each may need its own Krylov space, unless the
/// factors are so good that classical steps will do. Four probes fit beside 64 columns.
constexpr Index widest_block(bool is_direct) {
  return is_direct ? 512 : 68;
}

/// Owns the workspace, so that a second call allocates nothing.
template <Lane L, class T>
class Refiner {
 public:
  using W = WideOf<T>;

  Refiner(L& lane, Equations<T>& system) : lane_(lane), system_(system) {}

  /// Refines until every column passes or there is no use in going on, and leaves in each column
  /// its best iterate and what was found of that. Probes come first.
  Ending refine(std::span<Column<W>* const> columns, Start from, const Options& options,
                Attempt& attempt, double affordable_steps) {
    monitor_.start(options, attempt, affordable_steps);
    start(columns, from);
    check_residuals(options.max_steps == 0);
    while (!ending()) {
      uses_gmres_ = uses_gmres_ || needs_gmres(options.refinement);
      uses_gmres_ ? gmres_cycle() : classical_step();
      check_residuals(false);
    }
    monitor_.finish();
    return *ending();
  }

  /// Whether a probe of the last call has shown that these factors will confirm nothing.
  bool is_hopeless() const { return is_hopeless_; }

  /// What probes have shown no longer holds: the matrix or its factors are new.
  void forget_probes() { understatement_ = 1; }

 private:
  Index count() const { return std::ssize(active_); }

  void copy(ConstView<W> from, MatrixView<W> to) { lane_.copy(unscaled(from), to); }

  /// The active columns' right-hand sides, in z_.
  MatrixView<W> gather_b() {
    for (Index j = 0; j < count(); ++j) {
      copy(active_[j].column->b, z_.col(j));
    }
    return z_.first_cols(count());
  }

  void start(std::span<Column<W>* const> columns, Start from) {
    // Corrections to a guess this many times too large would have to cancel all of it first.
    constexpr double wildest_guess = 1e8;
    x_.resize(lane_, system_.embedding().length, std::ssize(columns));
    z_.resize(lane_, system_.embedding().length, std::ssize(columns));
    r_.resize(lane_, system_.residual_rows(), std::ssize(columns));
    active_.clear();
    failure_.reset();
    is_hopeless_ = false;
    uses_gmres_ = false;
    open_.clear();
    retired_error_ = 0;
    for (Column<W>* column : columns) {
      column->passed = false;
      active_.push_back({column, count()});
    }
    const MatrixView<W> b = gather_b();
    system_.begin(b);
    if (from != Start::as_they_are) {
      system_.first_iterates(b, x_.view());
    }
    for (Index j = 0; from != Start::afresh && j < count(); ++j) {
      const Column<W>& column = *columns[j];
      if (column.role == Role::solution &&
          (from == Start::as_they_are || !(largest_modulus(lane_, column.x) >
                                           wildest_guess * largest_modulus(lane_, x_.col(j))))) {
        copy(column.x, x_.col(j));
      }
    }
  }

  void record_standing() {
    Standing standing{.error = retired_error_};
    for (Iterate<W>& iterate : active_) {
      iterate.first = monitor_.steps() == 0 ? iterate.errors.remaining : iterate.first;
      if (iterate.distance() > 1) {
        standing.distance = std::max(standing.distance, iterate.distance());
        standing.gain =
            std::fmin(standing.gain, std::log(iterate.first / iterate.errors.remaining));
      }
      if (iterate.column->role == Role::solution) {
        standing.error = std::max(standing.error, iterate.errors.normwise());
      }
    }
    monitor_.record(standing);
  }

  /// Only a fresh residual can pass a column, or change its best iterate. `are_final` says that no
  /// step could improve these.
  void check_residuals(bool are_final) {
    const Index first = std::ranges::count_if(
        active_, [](const Iterate<W>& iterate) { return iterate.column->role != Role::solution; });
    round_as_returned<T>(lane_,
                         system_.embedding().x.in(x_.view().col_range(first, count() - first)));
    system_.check(active_, gather_b(), x_.first_cols(count()), r_.first_cols(count()));
    record_standing();
    Index kept = 0;
    for (Index j = 0; j < count(); ++j) {
      note_progress(active_[j]);
      keep_if_best(active_[j], x_.col(j),
                   !ran_out_of_steps(j) && passes(active_[j], x_.col(j), are_final));
      if (!retires(active_[j])) {
        move_column(j, kept++);
      }
    }
    active_.erase(active_.begin() + kept, active_.end());
  }

  /// Before the first step, the residual is held against b, whose elements are about 1.
  void note_progress(Iterate<W>& iterate) {
    constexpr double least_gain = 0.95;
    const double remaining = iterate.errors.remaining;
    const bool is_first = monitor_.steps() == 0;
    if (is_first) {
      const bool is_scaled = iterate.column->role != Role::correction;
      iterate.last = is_scaled ? 2 : largest_modulus(lane_, iterate.column->b);
      iterate.first_size = iterate.errors.size;
    }
    iterate.stalls = remaining < least_gain * iterate.best ? 0 : iterate.stalls + 1;
    iterate.best = std::min(iterate.best, remaining);
    iterate.contraction = remaining / std::exchange(iterate.last, remaining);
  }

  /// Before its GMRES cycle had come to `share_of_goal`, without which a small residual does not
  /// make x accurate.
  bool ran_out_of_steps(Index j) const {
    return monitor_.reason_to_stop() == Ending::step_limit &&
           active_[j].column->goal.componentwise && std::ranges::binary_search(open_, j);
  }

  /// An iterate that can come no nearer to the aim gets the test itself. A GMRES cycle that
  /// was cut short does not show that.
  bool passes(const Iterate<W>& iterate, ConstView<W> x, bool is_final) {
    is_final = is_final || (iterate.stalls > 0 && open_.empty());
    return iterate.distance() <= 1 ||
           (is_final && iterate.column->goal.componentwise &&
            iterate.errors.equilibrated <= backward_error_limit<T> &&
            passes_exactly(lane_, system_, iterate.column->b, x, exact_work_));
  }

  void keep_if_best(const Iterate<W>& iterate, ConstView<W> x, bool passed) {
    Column<W>& column = *iterate.column;
    const auto rank = [](const Errors& errors) {
      return std::pair(std::max(errors.normwise(), backward_error_aim<T>), errors.remaining);
    };
    const bool better = monitor_.steps() == 0 || rank(iterate.errors) <= rank(column.errors);
    if (iterate.errors.finite && (passed || better)) {
      copy(x, column.x);
      column.errors = iterate.errors;
      column.passed = passed;
      column.steps = monitor_.steps();
    }
  }

  /// Whether the column is done with. What a probe has reached is for its owner to judge.
  bool retires(const Iterate<W>& iterate) {
    constexpr int most_stalls = 3;
    const Column<W>& column = *iterate.column;
    const bool finite = iterate.errors.finite;
    if (column.role == Role::probe && (!finite || system_.shows_singularity(iterate.errors))) {
      is_hopeless_ = true;
    }
    if (!column.passed && finite && iterate.stalls < most_stalls) {
      return false;
    }
    if (!column.passed && column.role != Role::probe) {
      failure_ = finite ? failure_.value_or(Ending::stagnated) : Ending::overflow;
    }
    if (column.role == Role::solution) {
      retired_error_ = std::max(retired_error_, iterate.errors.normwise());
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
    const std::optional<Ending> stop = monitor_.reason_to_stop();
    if (stop == Ending::cancelled && !active_.empty()) {
      return stop;
    }
    if (is_hopeless_) {
      return failure_.value_or(Ending::unconfirmed);
    }
    if (active_.empty()) {
      return failure_.value_or(Ending::converged);
    }
    return stop || monitor_.on_last_rung() ? stop : failure_;
  }

  bool needs_gmres(Refinement refinement) const {
    // A classical step is cheaper than a GMRES cycle, and as good while it gains this much.
    constexpr double strong_contraction = 3e-3;
    if (refinement != Refinement::automatic) {
      return refinement == Refinement::gmres;
    }
    return std::ranges::any_of(active_, [](const Iterate<W>& iterate) {
      return iterate.contraction > strong_contraction;
    });
  }

  /// x ← x + M⁻¹r
  void classical_step() {
    monitor_.begin_step();
    system_.precondition(r_.first_cols(count()), z_.first_cols(count()));
    lane_.for_each(x_.view().rows(), count(), Add<W>{z_.view(), x_.view()});
  }

  /// The share of its goal at which a column's cycle ends. Half is left to the rounding errors of
  /// a fresh residual.
  ///
  /// If ‖A⁻¹z‖ = g ‖M⁻¹z‖, then A M⁻¹ has eigenvalues near 1 / g, along the least singular vectors
  /// of A. GMRES leaves its residual there, where it moves x up to √n times as far as rounding
  /// errors of its size. So the cycle goes further by the lesser of the two.
  double share_of_goal() {
    for (const Iterate<W>& iterate : active_) {
      if (iterate.column->role == Role::probe) {
        understatement_ = std::fmax(understatement_, iterate.errors.size / iterate.first_size);
      }
    }
    return 0.5 / std::min(understatement_, std::sqrt(system_.embedding().order));
  }

  /// Grows a Krylov space for each column until its recurrence says that it would pass.
  void gmres_cycle() {
    constexpr Index longest_cycle = 200;
    w_.resize(lane_, r_.view().rows(), count());
    spaces_.resize(std::max(spaces_.size(), active_.size()));
    open_.clear();
    for (Index j = 0; j < count(); ++j) {
      spaces_[j].start(lane_, x_.col(j), r_.col(j));
      open_.push_back(j);
    }
    std::erase_if(open_, [&](Index j) { return spaces_[j].exhausted(); });
    for (Index length = 1;; ++length) {
      monitor_.begin_step();
      if (open_.empty() || !gmres_step()) {
        return;
      }
      system_.estimate(active_, x_.first_cols(count()), r_.first_cols(count()));
      const double share = share_of_goal();
      std::erase_if(open_, [&](Index j) {
        return !active_[j].errors.finite || active_[j].distance() <= share ||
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

  /// Returns false if a probe has met a direction in which A is not positive.
  bool gmres_step() {
    const Index width = std::ssize(open_);
    const MatrixView<W> w = w_.first_cols(width);
    const MatrixView<W> z = z_.first_cols(width);
    double left = 0;
    for (Index k = 0; k < width; ++k) {
      copy(spaces_[open_[k]].next_direction(), w.col(k));
      left = std::max(left, spaces_[open_[k]].reduction());
    }
    // z ← M⁻¹v, then w ← Â z
    system_.precondition(w, z);
    system_.apply(z, w, left);
    for (Index k = 0; k < width && !is_hopeless_; ++k) {
      const Index j = open_[k];
      const bool definite = active_[j].column->role == Role::probe && system_.may_be_indefinite();
      is_hopeless_ = !spaces_[j].extend(lane_, z.col(k), w.col(k), definite);
      if (!is_hopeless_) {
        spaces_[j].iterate(lane_, x_.col(j), r_.col(j));
      }
    }
    return !is_hopeless_;
  }

  L& lane_;
  Equations<T>& system_;
  ConvergenceMonitor monitor_;
  /// Each has its iterate and residual at the same position in x_ and r_.
  std::vector<Iterate<W>> active_;
  std::optional<Ending> failure_;
  bool is_hopeless_ = false;
  bool uses_gmres_ = false;
  double retired_error_ = 0;
  /// The largest ‖A⁻¹z‖ / ‖M⁻¹z‖ that a probe has shown.
  double understatement_ = 1;
  Matrix<W, L> x_;
  Matrix<W, L> r_;
  Matrix<W, L> z_;
  Matrix<W, L> w_;
  Matrix<W, L> exact_work_;
  std::vector<Arnoldi<L, W>> spaces_;
  /// The positions in `active_` whose GMRES cycle is still running.
  std::vector<Index> open_;
};

}  // namespace hone::detail
