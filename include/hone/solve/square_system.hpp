// A square system, by LU or by Cholesky. `System` and `FullyRefinable` describe the operations.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "hone/refine/equilibrate.hpp"
#include "hone/refine/row_test.hpp"
#include "hone/solve/factor_kinds.hpp"
#include "hone/solve/look.hpp"
#include "hone/solve/system.hpp"

namespace hone::detail {

template <Lane L, class T, Method M>
class SquareSystem {
 public:
  using Scalar = T;
  using W = WideOf<T>;
  static constexpr Method method = M;
  static constexpr bool classical_first = true;
  static constexpr bool hermitian = M == Method::cholesky;

  SquareSystem(L& lane, Index n, Index /*cols*/, const Options& options)
      : lane_(lane),
        n_(n),
        triangle_(options.triangle),
        a_(lane, n, starts_coarse(lane)),
        work_(lane, n, 2),
        row_test_(lane) {}

  /// Returns whether the scales, and so any factors, still suit.
  bool assign(const OperatorOf<L, T>& a, bool keep_scales) {
    OperatorOf<L, T> stored = hermitian && triangle_ == Triangle::upper ? a.adjoint() : a;
    stored.hermitian = hermitian;
    test_.forget_probes();
    return a_.assign(stored, keep_scales);
  }

  /// What is wrong with A, if that is clear without factoring, and otherwise `ok`.
  Status status_at_a_glance() const {
    if (!a_.finite()) {
      return Status::non_finite;
    }
    return a_.plainly_indefinite() ? Status::not_positive_definite : Status::ok;
  }

  Goal select(const Options& options) {
    const bool was_adjoint =
        std::exchange(adjoint_, !hermitian && options.operation != Operation::none);
    norms_ = a_.norms(adjoint_);
    if (adjoint_ != was_adjoint) {
      test_.turn_to_adjoint(norms_);
    }
    embedding_ = {.length = n_,
                  .b = {0, n_, norms_.row_scales},
                  .x = {0, n_, norms_.col_scales},
                  .conjugated = options.operation == Operation::transpose,
                  .residual_rows = n_};
    may_take_steps_ = options.max_steps > 0;
    return solution_goal<T>(n_, options.tolerance);
  }

  const Embedding<RealOf<T>>& embedding() const { return embedding_; }

  /// The steps were measured on uniform random matrices, and for Cholesky at κ = 10³.
  std::optional<Workload> workload() const {
    const auto n = static_cast<double>(n_);
    const double stored_share = hermitian ? 0.5 : 1;
    const double single_steps = hermitian ? 3 : 3 + std::sqrt(n) / 64;
    const bool mild = hermitian || a_.has_heavy_columns();
    // In FP32, the condition number of a large general matrix is more than rounded factors may
    // confirm.
    const bool confirmable = mild || std::is_same_v<T, W>;
    const double general_steps = 4 + std::sqrt(n) / (starts_coarse(lane_) ? 3.5 : 9);
    return Workload{.method = M,
                    .order = n,
                    .factor_flops = stored_share * 2 * n * n * n / 3,
                    .stored_elements = stored_share * n * n,
                    .solve_elements = n * n,
                    .product_elements = n * n,
                    .vector_elements = n,
                    .narrow_steps = mild ? 5 : (confirmable ? general_steps : n),
                    .split_steps = confirmable ? (mild ? 3 : single_steps) : n,
                    .single_steps = single_steps,
                    .working_steps = 1,
                    .solve_share = lane_.policy().rates().approximate_solve_share,
                    .block = lane_.policy().template blocking<SingleOf<T>>(n_).outer,
                    .least_mixed_order = hermitian ? least_mixed_cholesky : 0};
  }

  Outlook look(Index run) requires FactorKinds<L>::can_grade {
    using Factors = std::conditional_t<hermitian, CholeskyOf<W, L>, LuOf<W, L>>;
    return Look<L, T, Factors>(lane_, a_.view(), a_.norms(adjoint_).equilibrated).outlook(run);
  }

  Factored factor(Rung rung, const Options& options, bool prefer_next_rung) {
    largest_element_.reset();
    test_.forget_probes();
    lapacks_pivots_ = rung.method == M && rung.grading.lead == 0 && a_.keeps_pivots();
    const Factored factored =
        factor_by(rung, {options, rung.precision, rung.grading}, prefer_next_rung);
    mean_growth_ = factored.growth;
    return factored;
  }

  /// The unrefined solution from working precision needs no test where it is LAPACK's own.
  RowGoal row_goal(const Options& options, bool at_top, Index columns) const {
    const bool direct = at_top && !options.use_initial_guess;
    if (direct && (options.max_steps == 0 || (lapacks_pivots_ && columns > few_columns))) {
      return {};
    }
    // At worst the residual's errors and the rounding of x all have one sign.
    const double rounding = (compensated_sum_error + roundoff_of<T>)*std::sqrt(n_);
    const double room = columns > few_columns ? 1 / share_for_luck : 1;
    const double limit = std::max(least_row_limit, room * limit_from_growth());
    return {limit, std::max(rounding / limit, 1.0)};
  }

  /// With growth, the row-wise test has already taken x well beyond LAPACK's. And luck evens out
  /// over many columns, or over many directions in which x can err.
  Polishing polishing(std::span<const Column<W>> columns) const {
    // An estimate that the condition number cannot explain comes from a few heavy unknowns.
    constexpr double margin = 100;
    const double usual = margin * roundoff_of<T> * norms_.equilibrated * inverse_norm_;
    const auto is_usual = [&](const Column<W>& column) { return column.errors.estimate <= usual; };
    // A smaller system has few directions in any case, and polishing it takes no time.
    constexpr Index least_order = 256;
    const bool no_luck =
        limit_from_growth() > least_row_limit || (n_ >= least_order && !few_directions_);
    const bool needless =
        std::ssize(columns) > few_columns || (no_luck && std::ranges::all_of(columns, is_usual));
    return needless ? Polishing::needless : Polishing::helpful;
  }

  void prepare(const Demand& demand) {
    factors_.visit([&](auto& factors) { factors.prepare(lane_, demand); });
  }

  /// Those of random matrices stay well below n.
  bool pivots_grew() {
    factors_.visit([&](auto& factors) {
      if constexpr (requires { factors.largest_element(lane_); }) {
        largest_element_ = largest_element_ ? *largest_element_ : factors.largest_element(lane_);
      }
    });
    constexpr double usual_growth_per_row = 8;
    return !(largest_element_.value_or(0) <= usual_growth_per_row * static_cast<double>(n_));
  }

  /// Of the caller's matrix, as the factors have it.
  Unbounded<W> determinant() {
    Unbounded<W> result{};
    factors_.visit([&](auto& factors) { result = factors.determinant(lane_); });
    result.exponent -=
        sum_of_exponents(lane_, row_scales(), n_) + sum_of_exponents(lane_, col_scales(), n_);
    return result;
  }

  /// z ← M₁⁻¹Â M₂⁻¹z, where M₁M₂ = M, and M₁ = I unless the halves are even. `work` is as large as
  /// z.
  void apply_between_factors(MatrixView<W> z, MatrixView<W> work) {
    factors_.visit([&](auto& factors) {
      if constexpr (requires { factors.has_even_halves(); }) {
        if (factors.has_even_halves()) {
          factors.solve_right_half(lane_, z, work);
          fill(lane_, work, 0);
          lane_.multiply(1, a_.view(), z, work);
          lane_.copy(unscaled(work), z);
          return factors.solve_left_half(lane_, z, work);
        }
      }
      precondition(z, work);
      apply(work, z);
    });
  }

  static bool knows_sign() { return true; }
  const RealOf<T>* row_scales() const { return a_.view().row_scales; }
  const RealOf<T>* col_scales() const { return a_.view().col_scales; }
  const auto& factors() const { return factors_; }

  std::vector<Index> row_order() {
    std::vector<Index> order;
    factors_.visit([&](auto& factors) {
      if constexpr (requires { factors.order(); }) {
        order = order_on_host(lane_, factors.order());
      }
    });
    return order;
  }

  bool pivots_keep_falling() {
    bool falling = false;
    factors_.visit([&](auto& factors) {
      if constexpr (requires { factors.pivots_keep_falling(lane_); }) {
        falling = factors.pivots_keep_falling(lane_);
      }
    });
    return falling;
  }

  double condition(const Probes<L, W>& probes) {
    const auto solve_adjoint = [&](MatrixView<W> b, MatrixView<W> x) { solve(!adjoint_, b, x); };
    inverse_norm_ = inverse_norm(lane_, probes, work_.view(), solve_adjoint);
    few_directions_ = are_aligned(lane_, probes);
    return norms_.equilibrated * inverse_norm_;
  }

  double error_gain() const { return test_.error_gain(); }

  ErrorGains error_gains() const {
    const double gain = error_gain() * (norms_.least_col_scale / norms_.largest_col_scale);
    const double share = gain / (inverse_norm_ * std::sqrt(n_));
    return {.last_rows = inverse_norm_, .likely_share = share > 0 && share < 1 ? share : 1};
  }

  void subtract_exactly(ConstView<W> x, MatrixView<W> sums) {
    lane_.subtract_exactly(a_.view(adjoint_), x, sums);
  }

  static double largest_believed_condition() { return doubtful_condition<T>; }

  void first_iterates(MatrixView<W> b, MatrixView<W> x) {
    row_test_.start(x.cols());
    solve(adjoint_, b, x);
  }

  void check(std::span<Iterate<W>> iterates, MatrixView<W> b, MatrixView<W> x, MatrixView<W> r) {
    lane_.copy(unscaled(b), r);
    last_rounding_ =
        multiply_within(lane_, allowed_rounding(iterates), -1, a_.view(adjoint_), x, r);
    measure(iterates, x, r, last_rounding_);
    row_test_.drop_settled_rows(iterates, r);
  }

  void estimate(std::span<Iterate<W>> iterates, MatrixView<W> x, MatrixView<W> r) {
    measure(iterates, x, r, last_rounding_);
    // A fresh residual will add the rounding of x, which takes up to this share of the least limit.
    constexpr double rounding_share = 0.4;
    for (Iterate<W>& iterate : iterates) {
      const double limit = std::max(iterate.column->goal.rows.limit, least_row_limit);
      iterate.errors.row_distance /= 1 - rounding_share * least_row_limit / limit;
    }
  }

  void precondition(MatrixView<W> r, MatrixView<W> z) { solve(adjoint_, r, z); }

  void apply(MatrixView<W> z, MatrixView<W> w) {
    fill(lane_, w, 0);
    lane_.multiply(1, a_.view(adjoint_), z, w);
  }

 private:
  /// The fastest precision has so few digits that it only suits some matrices.
  static bool starts_coarse(const L& lane) {
    return is_finer(Precision::int16, lane.policy().rates().fastest);
  }

  /// Where FP64 and FP32 take equally long on Zen 3, over the families of the accuracy suite.
  static constexpr double least_mixed_cholesky = 896;

  /// As near as a residual can show that x is to the solution.
  static constexpr double least_row_limit = 12 * roundoff_of<T>;

  /// An error this far below LAPACK's usual one is hardly ever ten times its luckiest.
  static constexpr double share_for_luck = 0.1;

  /// That share of the row-wise error that dgesv leaves, which on random matrices of order 100 to
  /// 8192 is from 0.6 to 6 times growth · √n · u.
  double limit_from_growth() const {
    constexpr double factor = 2;
    return share_for_luck * factor * (mean_growth_ - 1) * std::sqrt(n_) * roundoff_of<T>;
  }

  /// |A||x| is usually below half of ‖A‖∞‖x‖∞. A column that this leaves undecided stalls, and then
  /// gets a compensated residual.
  double allowed_rounding(std::span<const Iterate<W>> iterates) const {
    const bool stalled = std::ranges::any_of(iterates, [](const Iterate<W>& iterate) {
      return iterate.stalls > 0 && !iterate.column->is_probe;
    });
    return stalled || !may_take_steps_ ? 0 : 1.5 * iterates.back().column->goal.both_errors;
  }

  /// The residual may be wrong by `rounding` · |A||x|.
  void measure(std::span<Iterate<W>> iterates, ConstView<W> x, ConstView<W> r, double rounding) {
    test_.measure(lane_, norms_, iterates, x, r);
    // A row's sum of squares is at most its largest element times its sum.
    const double largest_row_norm = std::sqrt(a_.element_bound() * norms_.equilibrated);
    for (Index j = 0; j < x.cols() && rounding > compensated_sum_error; ++j) {
      const double share = test_.share_of_norms(j, norms_, largest_row_norm);
      iterates[j].errors.doubt = std::max(share * rounding - compensated_sum_error, 0.0);
    }
    row_test_.measure(a_.view(adjoint_), largest_row_norm, test_, iterates, x, r);
  }

  Factored factor_by(Rung rung, const FactorProgress& progress, bool prefer_next_rung) {
    if constexpr (!hermitian) {
      if (rung.method == Method::qr) {
        return storage<QrOf<W, L>>().factor(lane_, a_.view(), progress);
      }
    }
    return rung.precision == Precision::fp64 ? factor_as<W>(progress, prefer_next_rung)
                                             : factor_as<SingleOf<T>>(progress, prefer_next_rung);
  }

  template <class Kind>
  Kind& storage() {
    return factors_.template storage<Kind>(lane_, n_, n_);
  }

  template <class F>
  Factored factor_as(const FactorProgress& progress, [[maybe_unused]] bool prefer_next_rung) {
    if constexpr (hermitian) {
      // A breakdown in working precision is final. One just below it costs the most to climb
      // from.
      const Precision precision = progress.precision;
      const bool shifts = !is_working_precision<T>(precision) &&
                          (!prefer_next_rung || !is_finer(Precision::fp16x3, precision));
      return storage<CholeskyOf<F, L>>().factor(lane_, a_.view(), progress,
                                                shifts ? traits_of(precision).roundoff : 0);
    } else {
      return storage<LuOf<F, L>>().factor(lane_, a_.view(), progress);
    }
  }

  void solve(bool adjoint_solve, MatrixView<W> b, MatrixView<W> x) {
    factors_.visit([&](auto& factors) { factors.solve(lane_, adjoint_solve, b, x); });
  }

  L& lane_;
  Index n_;
  Triangle triangle_;
  EquilibratedMatrix<L, T> a_;
  std::conditional_t<hermitian, FactorStore<CholeskyOf<SingleOf<T>, L>, CholeskyOf<W, L>>,
                     FactorStore<LuOf<SingleOf<T>, L>, LuOf<W, L>, QrOf<W, L>>>
      factors_;
  /// The largest element of LU factors, once it has been needed.
  std::optional<double> largest_element_;
  double mean_growth_ = 1;
  /// The scaling has not changed which pivots LAPACK's driver would choose.
  bool lapacks_pivots_ = false;
  double inverse_norm_ = 0;
  bool few_directions_ = true;
  Matrix<W, L> work_;

  bool adjoint_ = false;
  bool may_take_steps_ = false;
  /// Of the last fresh residual, and so most likely of the next.
  double last_rounding_ = 0;
  SystemNorms<RealOf<T>> norms_;
  Embedding<RealOf<T>> embedding_;
  SquareTest<T> test_;
  RowTest<L, T> row_test_;
};

}  // namespace hone::detail
