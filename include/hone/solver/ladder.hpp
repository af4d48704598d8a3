// Which factors a system has, and making those of the next rung.
#pragma once

#include <optional>

#include "hone/system/system.hpp"

namespace hone::detail {

/// Keeps its factors from one call to the next. The system is finite, and not empty.
template <Lane L, class T>
class Ladder {
 public:
  Ladder(L& lane, System<L, T>& system) : lane_(lane), system_(system) {}

  /// The system has a new matrix. Factors may stay as an approximation to it, unless they failed or
  /// were a last resort.
  void matrix_changed(bool keep_factors) {
    condition_.reset();
    factored_.condition.reset();
    stale_ = true;
    share_wasted_ = 0;
    if (!keep_factors || factored_.failure || factored_.rank ||
        (rung_ && rung_->kind == FactorKind::rescaled_lu)) {
      rung_.reset();
    }
  }

  /// Makes sure that there are factors, on the rung that suits this many right-hand sides.
  void start(Index columns, const Options& options) {
    columns_ = columns;
    const std::optional<CostModel<T>> costs = cost_model(columns, options);
    const Precision named =
        options.precision == Precision::automatic ? own_precision<T> : options.precision;
    const Precision first = costs ? costs->first_precision() : named;
    const bool may_refactor = rung_ && costs && (options.fallback || is_rough_inverse(rung_->kind));
    if (!rung_ || factored_.failure == Ending::cancelled) {
      begin_with(costs ? first_rung(*costs) : Rung{first}, options);
    } else if (may_refactor && options.fallback && !at_top() && !stale_ &&
               share_wasted_ > share_wasted_at_most) {
      begin_with({own_precision<T>}, options);
    } else if (may_refactor && costs->worth_refactoring(*rung_, first)) {
      begin_with(first_dense_rung(*costs), options);
    } else if (counted_on_next_rung_ && !options.fallback &&
               (factored_.failure || (factored_.rank && at_top()))) {
      // A shortcut has failed, or has left an R that is rougher than its rung.
      begin_with(*rung_, options);
    }
  }

  /// A solve with the present factors took this many steps.
  void note_steps(Index columns, int steps, const Options& options) {
    if (!at_top() && !stale_) {
      const std::optional<CostModel<T>> costs = cost_model(columns, options);
      share_wasted_ += costs ? costs->share_wasted(*rung_, steps) : 0;
    }
  }

  /// Makes sure that the factors are this very matrix's, and are what naming this precision gives.
  void insist_on(Precision precision, const Options& options) {
    Options named = merge(options, no_options);
    named.precision = precision;
    const FactorKind kind = rung_ && rung_->kind == FactorKind::rescaled_lu
                                ? rung_->kind
                                : system_.first_kind(precision, named);
    if (rung_ != Rung{precision, {}, kind} || stale_ || factored_.failure == Ending::cancelled) {
      factor({precision, {}, kind}, named);
    }
  }

  /// Replaces factors that have ended so. Returns whether there was anything left to try.
  bool climb(Ending ending, const Options& options) {
    const bool may_go_on = ending != Ending::converged && ending != Ending::cancelled;
    if (may_go_on && is_rough_inverse(rung_->kind)) {
      first_dense_ = with_kind(first_dense_rung(*cost_model(columns_, options)), options);
    }
    const std::optional<Rung> next =
        may_go_on
            ? after(at_top() ? system_.obstacle(*rung_, ending, options) : Obstacle::none, options)
            : std::nullopt;
    if (next) {
      factor(*next, options);
    }
    return next.has_value();
  }

  /// Climbs from factors that have broken down, whatever `fallback` says.
  void climb_past_breakdowns(const Options& options) {
    Options climbing = merge(options, no_options);
    climbing.fallback = true;
    while (factored_.failure && climb(*factored_.failure, climbing)) {
    }
  }

  bool has_factors() const { return rung_.has_value(); }
  bool is_stale() const { return stale_; }
  const Rung& rung() const { return *rung_; }
  const Factored& factored() const { return factored_; }
  const Outlook& outlook() const { return outlook_; }
  /// Of Â, once refinement with the present factors has shown A to be nonsingular.
  std::optional<double>& condition() { return condition_; }

  /// Whether the factors are those of this very matrix, in working precision.
  bool at_top() const {
    return rung_ && !stale_ && rung_->kind != FactorKind::custom &&
           !is_rough_inverse(rung_->kind) && is_working_precision<T>(rung_->precision);
  }

  /// Whether there is surely a next rung.
  bool can_climb(const Options& options) const {
    return after(Obstacle::none, options).has_value();
  }

  /// A caller who names a rung gets it for as long as it can finish within the step limit.
  double affordable_steps(Index columns, const Options& options) const {
    const std::optional<Rung> next = after(Obstacle::none, options);
    const std::optional<CostModel<T>> costs = cost_model(columns, options);
    if (!next) {
      return infinity;
    }
    return costs ? costs->affordable_steps(*rung_, next->precision) : options.max_steps;
  }

  /// Starts the record of an attempt with the present factors.
  void begin(Attempt& attempt) const {
    const auto [precision, grading, kind] = *rung_;
    const bool is_custom = kind == FactorKind::custom;
    // Panels run in the precision of the factors.
    const bool whole = precision == Precision::fp32 || precision == Precision::fp64;
    attempt = Attempt{.precision = is_custom ? Precision::automatic : precision,
                      .kernel = is_custom ? Kernel{} : lane_.kernel(precision),
                      .flop_share = whole ? 1 - factored_.head_share : factored_.update_share,
                      .history = std::move(attempt.history),
                      .method = method_of(kind, system_.method()),
                      .stale = stale_,
                      .shift = factored_.shift,
                      .fp64_share = precision == Precision::fp64 ? 1 : factored_.head_share,
                      .sparse_elements = factored_.sparse_elements};
    attempt.history.clear();
    if (kind == FactorKind::pivoted_qr || kind == FactorKind::sorted_qr) {
      attempt.kernel = {kind == FactorKind::sorted_qr ? "sorted qr fp64" : "pivoted qr fp64", true};
    }
  }

 private:
  std::optional<Rung> after(Obstacle obstacle, const Options& options) const {
    return next_rung({*rung_, stale_, obstacle, first_dense_}, lane_.policy().rates().middle,
                     own_precision<T>, options.fallback);
  }

  /// Tries a sparse inverse on samples, where one could be the quicker. If it is no match for the
  /// best of dense factors, it may still beat those that this matrix needs.
  Rung first_rung(const CostModel<T>& costs) {
    // Few kernels do better.
    constexpr SparseOutlook at_best{.bits_per_step = 6, .steps = 7};
    first_dense_ = {costs.first_precision()};
    const bool has_a_chance = costs.prefers_sparse(at_best, first_dense_, {});
    const SparseOutlook sparse = has_a_chance ? system_.try_sparse_inverse() : SparseOutlook{};
    if (!costs.prefers_sparse(sparse, first_dense_, {})) {
      first_dense_ = first_dense_rung(costs);
      if (!costs.prefers_sparse(sparse, first_dense_, outlook_)) {
        return first_dense_;
      }
    }
    // Four probes have a wider limit than two, and so need fewer steps than x.
    outlook_ = {.needs_more_probes = true};
    return sparse_rung;
  }

  /// Looks at the matrix first, where that is worth the time.
  Rung first_dense_rung(const CostModel<T>& costs) {
    outlook_ = {};
    if (const Index run = costs.run_to_look_at(); run > 0) {
      [[maybe_unused]] const auto phase = lane_.phase("hone: look");
      outlook_ = system_.look(run);
      return costs.first_rung(outlook_);
    }
    return {costs.first_precision()};
  }

  /// There is one only where the choice of precision is the library's.
  std::optional<CostModel<T>> cost_model(Index columns, const Options& options) const {
    const std::optional<Workload> work =
        options.precision == Precision::automatic ? system_.workload() : std::nullopt;
    if (!work) {
      return std::nullopt;
    }
    return CostModel<T>(lane_.policy().rates(), *work, columns, options);
  }

  Rung with_kind(Rung rung, const Options& options) const {
    rung.kind =
        is_rough_inverse(rung.kind) ? rung.kind : system_.first_kind(rung.precision, options);
    return rung;
  }

  void begin_with(const Rung& rung, const Options& options) {
    factor(with_kind(rung, options), options);
  }

  void factor(const Rung& rung, const Options& options) {
    [[maybe_unused]] const auto phase = lane_.phase("hone: factor");
    rung_.reset();
    condition_.reset();
    counted_on_next_rung_ =
        options.fallback && options.precision == Precision::automatic &&
        (!is_working_precision<T>(rung.precision) || rung.kind == FactorKind::cholesky_qr);
    factored_ = system_.factor(rung, options, counted_on_next_rung_);
    rung_ = rung;
    stale_ = false;
  }

  /// Kept factors move to working precision once their steps have cost this share of that.
  static constexpr double share_wasted_at_most = 0.5;

  L& lane_;
  System<L, T>& system_;
  Index columns_ = 1;
  Rung first_dense_{};
  double share_wasted_ = 0;
  /// Empty if there are no factors.
  std::optional<Rung> rung_;
  Factored factored_;
  Outlook outlook_;
  /// If so, the factorization did not do all it could to avoid a breakdown.
  bool counted_on_next_rung_ = false;
  bool stale_ = false;
  std::optional<double> condition_;
};

}  // namespace hone::detail
