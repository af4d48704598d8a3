// Least squares and minimum norm, by refining the augmented system of least_squares_test.hpp.
// `System` and `FullyRefinable` describe the operations.
//
// Refining x alone would settle where the residual is orthogonal to the rounded A, not to A. So a
// column holds [r; x], and every correction keeps the first block equation: dx = −R⁻¹v and
// dr = −A dx. The residual that drives them is R⁻ᴴg. GMRES then sees R⁻ᴴAᴴA R⁻¹, which is positive
// definite and near I. Q only gives a better first iterate, where there is one.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "hone/refine/least_squares_test.hpp"
#include "hone/solve/least_squares_factors.hpp"
#include "hone/solve/sorted_qr.hpp"
#include "hone/solve/system.hpp"

namespace hone::detail {

/// For a regression, A stands for [diag(roots) A; ridge · I], and b has zeros below it.
template <class Real>
struct Weighting {
  /// In the lane's memory, or null.
  const Real* roots = nullptr;
  /// The powers of two in the roots. b has been multiplied by the rest, which cannot underflow.
  const Real* binades = nullptr;
  /// Whether there are rows below A, even for a ridge of zero.
  bool stacked = false;
  double ridge = 0;
};

/// Here A is always the tall one of the caller's matrix and its adjoint.
template <Lane L, class T>
class LeastSquaresSystem {
 public:
  using Scalar = T;
  using W = WideOf<T>;
  static constexpr Method method = Method::qr;
  /// A fresh residual takes as long as a step.
  static constexpr bool classical_first = false;

  LeastSquaresSystem(L& lane, Index rows, Index cols, const Options& options,
                     const Weighting<RealOf<T>>& weighting = {})
      : lane_(lane),
        weighting_(weighting),
        stored_wide_(rows < cols && !weighting.stacked),
        m_(weighting.stacked ? rows + cols : std::max(rows, cols)),
        n_(stored_wide_ ? rows : cols),
        a_(lane, n_),
        factors_(lane, a_, m_, n_, options.rank_tolerance) {}

  /// Returns whether the scales, and so any factors, still suit.
  bool assign(const OperatorOf<L, T>& a, bool keep_scales) {
    sorted_.reset();
    close_norm_ = 0;
    const OperatorOf<L, T> tall =
        stored_wide_ ? a.adjoint() : a.scaled_by(weighting_.roots, nullptr);
    return a_.assign({tall, weighting_.stacked, weighting_.ridge}, keep_scales);
  }

  Status status_at_a_glance() const { return a_.finite() ? Status::ok : Status::non_finite; }

  Goal select(const Options& options) {
    const Slot<RealOf<T>> first_block{0, a_.view().top.rows(), weighting_.binades};
    const Slot<RealOf<T>> second_block{m_, n_, a_.col_scales()};
    minimum_norm_ = stored_wide_ == (options.operation == Operation::none);
    embedding_ = {.length = m_ + n_,
                  .b = minimum_norm_ ? second_block : first_block,
                  .x = minimum_norm_ ? first_block : second_block,
                  .conjugated = options.operation == Operation::transpose,
                  .residual_rows = n_};
    largest_exponent_ = static_cast<int>(
        reduce_column(lane_, embedding_.x.count, LargestExponent<RealOf<T>>{{}, embedding_.x}));
    goal_ = solution_goal<T>(n_, options.tolerance);
    return goal_;
  }

  const Embedding<RealOf<T>>& embedding() const { return embedding_; }

  /// The steps were measured at κ = 100, and count the fresh residuals too.
  std::optional<Workload> workload() const {
    const auto m = static_cast<double>(m_);
    const auto n = static_cast<double>(n_);
    Workload work{.method = method,
                  .order = n,
                  .factor_flops = qr_flops(m_, n_),
                  .stored_elements = 2 * m * n,
                  .solve_elements = n * n,
                  .product_elements = 2 * m * n,
                  .vector_elements = m + n,
                  .narrow_steps = 9,
                  .split_steps = 6,
                  .single_steps = 6,
                  .working_steps = 4};
    if constexpr (FactorKinds<L>::has_cholesky_qr) {
      // Its Cholesky factorization runs at half the rate.
      work.narrow_share = (cholesky_qr_flops(m_, n_) + n * n * n / 3) / work.factor_flops;
      work.narrow_method = Method::cholesky;
    }
    return work;
  }

  Factored factor(Rung rung, const Options& options, bool prefer_next_rung) {
    const Factored result = factors_.factor({options, rung.precision}, prefer_next_rung);
    close_norm_ = is_working_precision<T>(rung.precision) && !result.failure ? factors_.norm() : 0;
    return result;
  }

  bool factors_need_steps() const { return factors_.need_steps(); }

  void prepare(const Demand& /*demand*/) {}

  /// QR treats no row apart, and so neither does the test.
  static RowGoal row_goal(const Options& /*options*/, bool /*at_top*/, Index /*columns*/) {
    return {};
  }

  /// Where the rows differ in size, LAPACK can do far better than its bound.
  Polishing polishing(std::span<const Column<W>> columns) {
    if (a_.row_spread() > wide_spread) {
      return Polishing::required;
    }
    const bool helps =
        std::ssize(columns) <= few_columns ||
        std::ranges::any_of(columns, [](const auto& c) { return nearly_vanishes(c); });
    return helps ? Polishing::helpful : Polishing::needless;
  }

  /// No iteration ends at an x that is exactly zero, but Aᴴb shows it.
  void settle_zero_solutions(std::span<Column<W>> columns) {
    for (Column<W>& column : columns) {
      if (nearly_vanishes(column) && is_orthogonal(r_of(column.b))) {
        lane_.copy(unscaled(column.b), column.x);
        column.errors = no_errors;
        column.errors.estimate = 0;
        column.errors.forward = 0;
        column.errors.componentwise = 0;
        column.settled = true;
      }
    }
  }

  /// Whether weights alone may have taken half of the digits.
  bool is_stiff() { return a_.row_spread() > 1 / std::sqrt(roundoff_of<T>); }

  bool has_sorted_qr() const { return sorted_.has_value(); }

  const SortedQr<StandardOf<W>>& sorted_qr() {
    if (!sorted_) {
      const ConstView<RealOf<T>> scales(a_.col_scales(), n_, 1);
      sorted_.emplace(matrix_on_host<W>(lane_, a_.view()),
                      to_host(lane_, scales).template cast<double>());
    }
    return *sorted_;
  }

  /// Where R has shown A itself to be well conditioned, probes as long as b would add nothing.
  std::optional<double> condition_without_probes() {
    if (!factors_.need_steps() || close_norm_ == 0) {
      return std::nullopt;
    }
    std::tie(inverse_norm_, mean_inverse_norm_) = factors_.inverse_norms();
    return std::max(factors_.norm() * inverse_norm_, 1.0);
  }

  /// A probe's x is −(AᴴA)⁻¹z and its r is −A x: a step of inverse iteration.
  double condition(const Probes<L, W>& probes) {
    inverse_norm_ = 0;
    mean_inverse_norm_ = 0;
    for (Index probe = 0; probe < probe_count; ++probe) {
      const ConstView<W> y = probes.y().col(probe);
      const double r_size = two_norm(lane_, r_of(y));
      inverse_norm_ = max_or_nan(inverse_norm_, two_norm(lane_, x_of(y)) / r_size);
      mean_inverse_norm_ = max_or_nan(mean_inverse_norm_, r_size / std::sqrt(n_));
    }
    return factors_.norm() * inverse_norm_;
  }

  double error_gain() const { return minimum_norm_ ? 1 : mean_inverse_norm_; }

  /// x is off by A⁺f − (AᴴA)⁻¹g, and r by (I − A A⁺) f + A⁺ᴴg. The test of g is relative to r,
  /// which can be as small as the residual that is corrected.
  ErrorGains error_gains() const {
    const double of_f = minimum_norm_ ? 1 : inverse_norm_;
    return {of_f, of_f * inverse_norm_, unit_roundoff};
  }

  void subtract_exactly(ConstView<W> u, MatrixView<W> sums) {
    add_exactly(lane_, -1, r_of(u), r_of(sums));
    detail::subtract_exactly(lane_, a_.view(), false, x_of(u), r_of(sums));
    detail::subtract_exactly(lane_, a_.view(), true, r_of(u), x_of(sums));
  }

  double largest_believed_condition() const { return factors_.largest_believed_condition(); }

  void first_iterates(MatrixView<W> b, MatrixView<W> u) {
    if (factors_.has_q()) {
      solve_with_q(b, u);
    } else {
      solve_seminormal(b, u);
    }
  }

  void check(std::span<Iterate<W>> iterates, MatrixView<W> b, MatrixView<W> u, MatrixView<W> g) {
    f_.resize(lane_, m_, u.cols());
    lane_.for_each(m_, u.cols(), Scale<W>{r_of(u), -1, f_.view()});
    lane_.for_each(m_, u.cols(), Add<W>{r_of(b), f_.view()});
    multiply(lane_, Sums::compensated, -1, a_.view(), false, x_of(u), f_.view());
    measure({.r = r_of(u), .x = x_of(u), .b = r_of(b), .f = f_.view()});
    for (Index j = 0; j < u.cols(); ++j) {
      settle_first_block(norms_[j], iterates[j], f_.col(j), r_of(u).col(j));
    }
    lane_.copy(unscaled(x_of(b)), g);
    multiply(lane_, Sums::compensated, -1, a_.view(), true, r_of(u), g);
    for (Index j = 0; j < u.cols(); ++j) {
      norms_[j].g = two_norm(lane_, g.col(j)) / leeway_in_g(iterates[j]);
      iterates[j].errors = augmented_errors(norms_[j], a_.norm(), c_is_zero(iterates[j]));
    }
    factors_.solve_r(true, g);
    for (Index j = 0; j < u.cols(); ++j) {
      if (iterates[j].column->is_callers()) {
        set_spreads(iterates[j].errors, norms_[j], u.col(j), two_norm(lane_, g.col(j)));
      }
    }
  }

  /// ‖R⁻ᴴg‖ is the part of the residual that x can still remove. Taking it well below the goal
  /// makes x as accurate as that of a direct method.
  void estimate(std::span<Iterate<W>> iterates, MatrixView<W> u, MatrixView<W> scaled_g) {
    constexpr double margin = 20;
    measure({.r = r_of(u), .x = x_of(u), .g = scaled_g});
    for (std::size_t j = 0; j < iterates.size(); ++j) {
      AugmentedNorms& norms = norms_[j];
      const double removable = (iterates[j].column->is_callers() ? margin : 1) * norms.g;
      norms.s = std::max(norms.s, removable) / share_of_r;
      norms.g = factors_.norm() * removable;
      iterates[j].errors = augmented_errors(norms, a_.norm(), c_is_zero(iterates[j]));
    }
  }

  void precondition(MatrixView<W> v, MatrixView<W> z) {
    factors_.solve_r(false, v);
    fill(lane_, r_of(z), 0);
    multiply(lane_, Sums::plain, 1, a_.view(), false, v, r_of(z));
    lane_.for_each(n_, v.cols(), Scale<W>{v, -1, x_of(z)});
  }

  void apply(MatrixView<W> z, MatrixView<W> w) {
    fill(lane_, w, 0);
    const Sums sums = factors_.sums_need_care() ? Sums::compensated : Sums::plain;
    multiply(lane_, sums, 1, a_.view(), true, r_of(z), w);
    factors_.solve_r(true, w);
  }

  /// The roots of the weights and of the ridge are rounded, and no correction sees that.
  void allow_for_rounded_data(std::span<Column<W>> columns) const {
    if (weighting_.roots != nullptr || weighting_.ridge > 0) {
      const double magnified = error_gain() * roundoff_of<T> / unit_roundoff;
      for (Column<W>& column : columns) {
        column.errors.estimate =
            max_or_nan(column.errors.estimate, magnified * column.errors.floor);
      }
    }
  }

  /// Of the caller's matrix, as the factors have it. For one that is not square, it is positive.
  Unbounded<W> determinant() {
    Unbounded<W> result = factors_.determinant();
    result.fraction = m_ == n_ ? result.fraction : W{modulus(result.fraction)};
    result.exponent -= sum_of_exponents(lane_, a_.col_scales(), n_);
    return result;
  }

  /// z ← R⁻ᴴÂᴴÂ R⁻¹z. `work` has whole columns.
  void apply_between_factors(MatrixView<W> z, MatrixView<W> work) {
    precondition(z, work);
    apply(work, z);
  }

  bool knows_sign() const { return m_ > n_ || factors_.has_q(); }
  const RealOf<T>* col_scales() const { return a_.col_scales(); }
  LeastSquaresFactors<L, T>& factors() { return factors_; }

  std::optional<Index> deficient_rank() const { return factors_.deficient_rank(); }

  /// The minimum-norm solution, when the rank is deficient.
  void solve_truncated(const Column<W>& column) {
    const MatrixView<W> r = r_of(column.x);
    if (minimum_norm_) {
      factors_.solve_truncated_adjoint(x_of(column.b), r);
    } else {
      lane_.copy(unscaled(r_of(column.b)), r);
      factors_.solve_truncated(r, x_of(column.x));
    }
  }

 private:
  /// A consistent problem passes on r + f, and a recurrence cannot see f. So r may take only this
  /// much of the goal.
  static constexpr double share_of_r = 0.5;

  template <class E>
  MatrixView<E> r_of(MatrixView<E> u) const {
    return u.row_range(0, m_);
  }

  template <class E>
  MatrixView<E> x_of(MatrixView<E> u) const {
    return u.row_range(m_, n_);
  }

  bool c_is_zero(const Iterate<W>& iterate) const {
    return !minimum_norm_ && iterate.column->is_callers();
  }

  /// Rounding r alone leaves up to u ‖A‖₂ ‖r‖ in g, and dense rows put ‖A‖₂ far above the norm of
  /// any column. So an iterate that has stalled is held to the closer bound on ‖A‖₂.
  double leeway_in_g(const Iterate<W>& iterate) const {
    const bool has_stalled = iterate.stalls > 0 && iterate.column->is_callers();
    return has_stalled ? std::max(close_norm_ / a_.norm(), 1.0) : 1;
  }

  /// So small beside the residual that it may be nothing but rounding errors.
  static bool nearly_vanishes(const Column<W>& column) {
    return column.errors.misfit > 1 && column.errors.estimate > std::sqrt(roundoff_of<T>);
  }

  bool is_orthogonal(ConstView<W> b) {
    const Matrix<W, L> sums(lane_, n_, sum_words);
    fill(lane_, sums.view(), 0);
    detail::subtract_exactly(lane_, a_.view(), true, b, sums.view());
    return reduce_column(lane_, n_, LargestResidual<W>{{}, sums.view()}) == 0;
  }

  /// x is off by A⁺ times the part of the residual that it could still remove, which is R⁻ᴴg and
  /// a share of f. r is off by all of f.
  void set_spreads(Errors& errors, const AugmentedNorms& norms, ConstView<W> u, double removable) {
    constexpr double peak_over_mean = 3;
    const auto& slot = embedding_.x;
    const double rounding = unit_roundoff / 2 * (norms.b + a_.norm() * norms.x);
    const double share = static_cast<double>(slot.count) / static_cast<double>(m_);
    const CallersNorm<W, RealOf<T>> callers_norm{{}, slot.in(u), slot, largest_exponent_};
    const double size =
        reduce_column(lane_, slot.count, callers_norm) * std::sqrt(slot.count) / peak_over_mean;
    errors.spread = relative_size(std::max(norms.f, rounding) * std::sqrt(share) + removable, size);
    errors.floor = relative_size(rounding * std::sqrt(share), size);
  }

  /// With h = R⁻ᴴc and Qᴴb = [d₁; d₂]:  x = R⁻¹(d₁ − h) and r = Q [h; d₂].
  void solve_with_q(MatrixView<W> b, MatrixView<W> u) {
    const MatrixView<W> h = x_of(b);
    const MatrixView<W> d1 = u.row_range(0, n_);
    factors_.solve_r(true, h);
    lane_.copy(unscaled(r_of(b)), r_of(u));
    factors_.apply_q(true, r_of(u));
    lane_.for_each(n_, u.cols(), Scale<W>{h, -1, x_of(u)});
    lane_.for_each(n_, u.cols(), Add<W>{d1, x_of(u)});
    factors_.solve_r(false, x_of(u));
    lane_.copy(unscaled(h), d1);
    factors_.apply_q(false, r_of(u));
  }

  /// x = R⁻¹R⁻ᴴ(Aᴴb − c) and r = b − A x, which is one correction to [b; 0].
  void solve_seminormal(MatrixView<W> b, MatrixView<W> u) {
    const MatrixView<W> g = x_of(b);
    multiply(lane_, Sums::plain, -1, a_.view(), true, r_of(b), g);
    factors_.solve_r(true, g);
    precondition(g, u);
    lane_.for_each(m_, u.cols(), Add<W>{r_of(b), r_of(u)});
  }

  void measure(const MeasureAugmented<W>& parts) {
    norms_.resize(static_cast<std::size_t>(parts.r.cols()));
    lane_.reduce(m_, parts, std::span(norms_));
    std::ranges::transform(norms_, norms_.begin(), &AugmentedNorms::roots);
  }

  /// An f that would fail is moved into r, and so into g, where corrections can reach it. One that
  /// passes stays: it is the rounding of x, and no g could be small if r had to carry that.
  void settle_first_block(AugmentedNorms& norms, const Iterate<W>& iterate, ConstView<W> f,
                          MatrixView<W> r) {
    // A probe has no such goal of its own.
    const double own_goal = iterate.column->goal.both_errors;
    const double goal = own_goal > 0 ? own_goal : goal_.both_errors;
    // The sums b − r and r + f can each be wrong by this much.
    const double rounding = unit_roundoff * norms.r;
    const double consistent = goal * a_.norm() * norms.x;
    const bool only_f_left =
        c_is_zero(iterate) && norms.r <= share_of_r * consistent && norms.s + rounding > consistent;
    if (only_f_left || first_block_error(norms, a_.norm()) > goal) {
      lane_.for_each(m_, 1, Add<W>{f, r});
      norms.r = norms.s;
      norms.f = 2 * rounding;
    }
    norms.s += rounding;
  }

  L& lane_;
  Weighting<RealOf<T>> weighting_;
  bool stored_wide_;
  Index m_;
  Index n_;
  ColumnScaledMatrix<L, T> a_;
  LeastSquaresFactors<L, T> factors_;
  std::optional<SortedQr<StandardOf<W>>> sorted_;
  /// At most ‖A‖₂, from R of this very matrix in working precision. Otherwise it is zero.
  double close_norm_ = 0;
  /// Of A⁺: its largest singular value, and the root of their mean square.
  double inverse_norm_ = 0;
  double mean_inverse_norm_ = 0;

  /// The caller's right-hand side is c, and the solution is r.
  bool minimum_norm_ = false;
  Embedding<RealOf<T>> embedding_;
  int largest_exponent_ = 0;
  Goal goal_;
  Matrix<W, L> f_;
  std::vector<AugmentedNorms> norms_;
};

}  // namespace hone::detail
