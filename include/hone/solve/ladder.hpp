// The precision ladder: which factors a system has, and making those of the next rung.
#pragma once

#include <optional>

#include "hone/solve/next_rung.hpp"
#include "hone/solve/system.hpp"

namespace hone::detail {

/// Keeps its factors from one call to the next. The system is finite, and not empty.
template <Lane L, System<L> S>
class Ladder {
 public:
  using T = typename S::Scalar;

  /// What refinement has found out about the current factors and the current matrix.
  struct Findings {
    /// The condition number of Â, once the probes have confirmed the factors.
    std::optional<double> condition;
    /// The most steps that a solve has taken with them.
    int most_steps = 0;
  };

  Ladder(L& lane, S& system) : lane_(lane), system_(system) {}

  /// The system has a new matrix. Sound factors may stay, as an approximation to it.
  void matrix_changed(bool keep_factors) {
    findings_.condition.reset();
    stale_ = true;
    if (!keep_factors || factored_.failure) {
      rung_.reset();
    }
  }

  /// Makes sure that there are factors, on the rung that suits this many right-hand sides.
  void start(Index columns, const Options& options) {
    if (starts_at_top_ && options.precision == Precision::automatic) {
      return go_to_top(options);
    }
    const std::optional<CostModel<T>> costs = cost_model(columns, options);
    const Precision first = costs ? costs->first_precision() : options.precision;
    if (!rung_ || factored_.failure == Ending::cancelled ||
        (costs && options.fallback && is_finer(first, rung_->precision) &&
         costs->worth_refactoring(rung_->precision, first))) {
      factor(costs ? first_rung(*costs) : Rung{S::method, first}, options);
    } else if ((factored_.failure && counted_on_next_rung_ && !options.fallback) ||
               lacks_steps(options)) {
      factor(*rung_, options);
    }
  }

  /// Makes sure that the factors are this very matrix's, and are what naming this precision gives.
  void insist_on(Precision precision, const Options& options) {
    Options named = merge(options, no_options);
    named.precision = precision;
    named.max_steps = 0;
    const Rung rung{S::method, precision};
    if (rung_ != rung || stale_ || factored_.failure == Ending::cancelled || lacks_steps(named)) {
      factor(rung, named);
    }
  }

  /// From now on, `automatic` passes over the lower rungs.
  void start_at_top() { starts_at_top_ = true; }

  /// Makes sure that the factors are in working precision, of whichever kind the options allow.
  void go_to_top(const Options& options) {
    if (!at_top()) {
      factor({S::method, own_precision<T>}, options);
    }
  }

  /// Replaces factors that have failed. Returns whether there was anything left to try.
  bool climb(const Options& options) {
    const std::optional<Rung> next = next_rung(rungs(options), evidence(options, true));
    if (next) {
      factor(*next, options);
    }
    return next.has_value();
  }

  bool is_stale() const { return stale_; }
  bool has_factors() const { return rung_.has_value(); }
  Precision precision() const { return rung_->precision; }
  const Outlook& outlook() const { return outlook_; }

  Findings& findings() { return findings_; }

  /// How the factorization broke down, if it did.
  std::optional<Ending> failure() const { return factored_.failure; }

  /// Whether the factors are those of this very matrix, in working precision.
  bool at_top() const { return rung_ && !stale_ && is_working_precision<T>(rung_->precision); }

  bool can_climb(const Options& options) const { return options.fallback && !at_top(); }

  /// Whether no factors could be better than these.
  bool is_last_word(const Options& options) {
    return at_top() && !next_rung(rungs(options), evidence(options, false));
  }

  /// A caller who names a rung gets it for as long as it can finish within the step limit.
  double affordable_steps(Index columns, const Options& options) {
    if (!can_climb(options)) {
      // QR follows an LU whose pivots have grown, and costs about this many steps more.
      constexpr double steps_for_qr = 20;
      return options.precision == Precision::automatic && at_top() && !is_last_word(options)
                 ? steps_for_qr
                 : infinity;
    }
    const std::optional<CostModel<T>> costs = cost_model(columns, options);
    const Rung next = *next_rung(rungs(options), evidence(options, false));
    return costs ? costs->affordable_steps(rung_->precision, next.precision) : options.max_steps;
  }

  /// Starts the record of an attempt with the current factors.
  void begin(Attempt& attempt) const {
    attempt.precision = rung_->precision;
    attempt.method = rung_->method;
    attempt.kernel = rung_->method == Method::custom ? Kernel{} : lane_.kernel(rung_->precision);
    // Panels run in the precision of the factors.
    const bool whole = rung_->precision == Precision::fp32 || rung_->precision == Precision::fp64;
    attempt.flop_share = whole ? 1 - factored_.head_share : factored_.update_share;
    attempt.fp64_share = rung_->precision == Precision::fp64 ? 1 : factored_.head_share;
    attempt.stale = stale_;
    attempt.shift = factored_.shift;
    attempt.steps = 0;
    attempt.history.clear();
  }

 private:
  Rungs rungs(const Options& options) const {
    return {S::method, lane_.policy().rates().middle, own_precision<T>, options.fallback,
            options.precision == Precision::automatic};
  }

  /// Whether the factors were made in the belief that there would be refinement.
  bool lacks_steps([[maybe_unused]] const Options& options) const {
    if constexpr (S::method == Method::qr) {
      return options.max_steps == 0 && system_.factors_need_steps();
    }
    return false;
  }

  /// Looks at the matrix first, where that is worth the time.
  Rung first_rung(const CostModel<T>& costs) {
    outlook_ = {};
    if constexpr (requires { system_.look(Index{}); }) {
      if (const Index run = costs.run_to_look_at(); run > 0) {
        [[maybe_unused]] const auto phase = lane_.phase("hone: look");
        outlook_ = system_.look(run);
        return costs.first_rung(outlook_);
      }
    }
    return {S::method, costs.first_precision()};
  }

  /// The pivots are only read where they could matter.
  Evidence evidence([[maybe_unused]] const Options& options, [[maybe_unused]] bool has_failed) {
    Evidence known{*rung_, stale_};
    if constexpr (S::method == Method::lu) {
      known.pivots_keep_falling = has_failed && can_climb(options) && !factored_.failure &&
                                  rung_->grading.lead == 0 && system_.pivots_keep_falling();
      known.pivots_grew = options.fallback && at_top() && system_.pivots_grew();
    }
    return known;
  }

  /// There is one only where the choice of precision is the library's.
  std::optional<CostModel<T>> cost_model(Index columns, const Options& options) const {
    const std::optional<Workload> work = system_.workload();
    if (!work || options.precision != Precision::automatic) {
      return std::nullopt;
    }
    return CostModel<T>(lane_.policy().rates(), *work, columns, options);
  }

  void factor(Rung rung, const Options& options) {
    [[maybe_unused]] const auto phase = lane_.phase("hone: factor");
    rung_.reset();
    findings_ = {};
    counted_on_next_rung_ = options.fallback && options.precision == Precision::automatic &&
                            !is_working_precision<T>(rung.precision);
    factored_ = system_.factor(rung, options, counted_on_next_rung_);
    rung_ = rung;
    stale_ = false;
  }

  L& lane_;
  S& system_;
  /// Empty if there are no factors.
  std::optional<Rung> rung_;
  Factored factored_;
  Outlook outlook_;
  /// If so, the factorization did not do all it could to avoid a breakdown.
  bool counted_on_next_rung_ = false;
  bool stale_ = false;
  bool starts_at_top_ = false;
  Findings findings_;
};

}  // namespace hone::detail
