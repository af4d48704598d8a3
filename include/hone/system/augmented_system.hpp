// Least squares and minimum norm, by refining Björck's (1967) augmented system:
//
//     [ I   A ] [ r ]   [ b ]        f = b − r − A x
//     [ Aᴴ  0 ] [ x ] = [ c ]        g = c − Aᴴ r
//
// Refining x alone would settle where the residual is orthogonal to the rounded A, not to A. Each
// block of equations faces the componentwise test. With h = R⁻ᴴg, a correction takes one of two
// forms:
//
// - With Q in FP64, or from a QR that decides the rank, the residual is [f; h]. Then
//   Qᴴf = [d₁; d₂], dx = R⁻¹(d₁ − h) and dr = Q [h; d₂].
// - Otherwise f is moved into r, and the residual is h. Then dx = −R⁻¹h and dr = −A dx, which keeps
//   the first equation. GMRES sees R⁻ᴴAᴴA R⁻¹, which is positive definite and near I.
#pragma once

#include <span>
#include <vector>

#include "hone/refine/componentwise_test.hpp"
#include "hone/refine/verdict.hpp"
#include "hone/system/tall_matrix.hpp"

namespace hone::detail {

/// to ← up to one rounding of numbers with these sizes.
template <class T>
struct RandomRoundings {
  ConstView<WideOf<T>> sizes;
  MatrixView<WideOf<T>> to;
  std::uint64_t first_counter = random_stream(4, 0);

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const double fraction = random_fraction(first_counter + i * to.cols() + j);
    to(i, j) = sizes(i, 0) * (roundoff_of<T> * (2 * fraction - 1));
  }
};

template <Lane L, class T>
class AugmentedSystem final : public TallMatrix<L, T> {
  using W = WideOf<T>;
  using Real = RealOf<T>;
  using Block = MatrixView<W>;
  using Base = TallMatrix<L, T>;
  using Base::a_, Base::lane_, Base::m_, Base::n_, Base::norm_;

 public:
  using Base::Base, Base::qr;

  void select(const Options& options) override {
    const Slot<Real> first_block{0, a_.view().top.rows(), this->weighting_.binades};
    const Slot<Real> second_block{m_, n_, a_.col_scales()};
    minimum_norm_ = this->stored_wide_ == (options.operation == Operation::none);
    x_slot_ = minimum_norm_ ? Slot<Real>{m_, n_} : second_block.measured(lane_);
    this->embedding_ = {m_ + n_, minimum_norm_ ? second_block : first_block,
                        minimum_norm_ ? first_block : x_slot_,
                        options.operation == Operation::transpose, n_};
    // The f of an uncorrected x may lie wholly in the range of A, where it moves x √(m/n) times as
    // far as rounding errors of its size.
    doubts_first_f_ =
        m_ >= 4 * n_ && !minimum_norm_ && options.max_steps > 0 && !options.use_initial_guess;
  }

  Index residual_rows() const override { return corrects_with_q() ? m_ + n_ : n_; }

  void begin(ConstView<W> b) override {
    first_test_.begin(r_of(b));
    second_test_.begin(x_of(b));
    states_.assign(static_cast<std::size_t>(b.cols()), {});
  }

  /// Without Q, x = R⁻¹R⁻ᴴ(Aᴴb − c), and the first check sets r = b − A x. With R in FP64 that
  /// often passes at once, unless Aᴴb has the errors of a plain sum.
  void first_iterates(Block b, Block u) override {
    const bool has_q = this->kind_ != FactorKind::cholesky_qr;
    if (!has_q) {
      multiply(lane_, this->is_wide_ ? Sums::compensated : Sums::plain, -1, a_.view(), true,
               r_of(b), x_of(b));
    }
    qr().solve_r(lane_, true, x_of(b));
    if (has_q) {
      solve_with_q(b, u);
    } else {
      qr().solve_r(lane_, false, x_of(b));
      lane_.for_each(n_, u.cols(), Scale<W>{x_of(b), -1, x_of(u)});
      fill(lane_, r_of(u), 0);
    }
    is_first_check_ = true;
  }

  void check(std::span<Iterate<W>> iterates, ConstView<W> b, Block u, Block t) override {
    f_.resize(lane_, m_, u.cols());
    g_.resize(lane_, n_, u.cols());
    lane_.for_each(m_, u.cols(), Difference<W>{r_of(b), r_of(u), f_.view()});
    multiply(lane_, Sums::compensated, -1, a_.view(), false, x_of(u), f_.view());
    measure_columns(lane_, MeasureVector<W, Real>{f_.view()}, f_norms_);
    measure_columns(lane_, MeasureVector<W, Real>{x_of(u), x_slot_}, x_norms_);
    move_f_into_r(u, [&](Index j) {
      return is_first_check_ ||
             first_error(iterates[j], j) >
                 std::max(iterates[j].column->goal.normwise, backward_error_aim<T>);
    });
    measure_columns(lane_, MeasureVector<W, Real>{r_of(u)}, r_norms_);
    try_zero_r(iterates, u);
    test_both_blocks(iterates, b, u);
    if (move_f_into_r(u, [&](Index j) { return needs_fresh_r(iterates[j], j); })) {
      measure_columns(lane_, MeasureVector<W, Real>{r_of(u)}, r_norms_);
      test_both_blocks(iterates, b, u);
    }
    is_first_check_ = false;
    form_residual(t);
    for (Index j = 0; j < u.cols(); ++j) {
      iterates[j].errors = errors_of(iterates[j], j);
      if (iterates[j].distance() > 1) {
        if (f_rows_[j].distance > 1 || !is_rounding_of_r(j)) {
          drop_settled_rows(lane_, f_rows_[j], f_norms_[j], f_.col(j));
        }
        drop_settled_rows(lane_, g_rows_[j], g_norms_[j], g_.col(j));
      }
    }
    form_residual(t);
    for (Index j = 0; j < u.cols(); ++j) {
      iterates[j].errors.remaining = t_norms_[j].largest;
      states_[iterates[j].slot].distance_per_residual =
          iterates[j].errors.row_distance / t_norms_[j].two();
    }
  }

  /// ‖g‖ is at most ‖R‖‖h‖. No row is tested, so g must fall to the aim of a typical row, and also
  /// by the factor that the last check called for. A consistent problem is done when r is small.
  void estimate(std::span<Iterate<W>> iterates, ConstView<W> u, ConstView<W> t) override {
    // What is left of r lies along A, and so moves x further than rounding errors of its size.
    constexpr double peak = 16;
    measure_columns(lane_, MeasureVector<W, Real>{t}, t_norms_);
    measure_columns(lane_, MeasureVector<W, Real>{r_of(u)}, r_norms_);
    measure_columns(lane_, MeasureVector<W, Real>{x_of(u), x_slot_}, x_norms_);
    for (Index j = 0; j < u.cols(); ++j) {
      const State& state = states_[iterates[j].slot];
      const double g = norm_ * t_norms_[j].two();
      const double r = r_norms_[j].two();
      const double of_g =
          relative_size(g * std::sqrt(m_) / std::sqrt(n_), backward_error_aim<T> * r);
      const bool may_vanish = is_fit(iterates[j]) && !state.has_tried_zero_r;
      const double of_r =
          may_vanish ? peak * relative_size(r, largest_zero_r(iterates[j], j)) : infinity;
      Errors& errors = iterates[j].errors;
      errors.finite = std::isfinite(g + r + x_norms_[j].largest);
      errors.caller =
          std::min(relative_size(g, norm_ * r),
                   is_fit(iterates[j]) ? relative_size(r, norm_ * x_norms_[j].two()) : infinity);
      errors.equilibrated = errors.caller;
      errors.row_distance =
          std::min(std::fmax(of_g, state.distance_per_residual * t_norms_[j].two()), of_r);
      errors.residual = g;
      errors.size = (minimum_norm_ ? r_norms_ : x_norms_)[j].callers;
      errors.remaining = t_norms_[j].largest;
      errors.noise = t_norms_[j].two() / std::sqrt(n_) + errors.rounding;
    }
  }

  void precondition(Block t, Block z) override {
    if (corrects_with_q()) {
      return solve_with_q(t, z);
    }
    qr().solve_r(lane_, false, t);
    fill(lane_, r_of(z), 0);
    multiply(lane_, Sums::plain, 1, a_.view(), false, t, r_of(z));
    lane_.for_each(n_, t.cols(), Scale<W>{t, -1, x_of(z)});
  }

  /// Where R may be very ill conditioned, R⁻ᴴ would magnify the errors of a plain sum.
  void apply(ConstView<W> z, Block w, double /*left*/) override {
    const Sums sums = corrects_with_q() ? Sums::compensated : Sums::plain;
    fill(lane_, h_of(w), 0);
    multiply(lane_, sums, 1, a_.view(), true, r_of(z), h_of(w));
    qr().solve_r(lane_, true, h_of(w));
    if (corrects_with_q()) {
      lane_.copy(unscaled(r_of(z)), r_of(w));
      multiply(lane_, sums, 1, a_.view(), false, x_of(z), r_of(w));
    }
  }

  bool shows_singularity(const Errors& probe) const override {
    return !(roundoff_of<T> * probe.inverse_norm < 1);
  }

  /// x is off by A⁺f − R⁻¹h, and r by (I − A A⁺) f + Q h. Rounding has moved h by R⁻ᴴ δg.
  double likely_error(const Errors& errors) const override {
    constexpr double peak = 4;
    if (minimum_norm_) {
      return peak * errors.noise + this->frobenius_norm_ * errors.gradient_noise;
    }
    return x_slot_.largest * x_slot_.unit * this->frobenius_norm_ *
           (errors.noise + this->inverse_norm_ * errors.gradient_noise);
  }

  /// The roots of the weights and of the ridge are rounded, and no correction sees that. Norms give
  /// a quick figure, which may be far off, and says nothing where the rows had to be sorted.
  /// Stable factors can solve for such roundings instead.
  double error_from_data(const Column<W>& column) override {
    if (this->weighting_.roots == nullptr && this->weighting_.ridge == 0) {
      return 0;
    }
    const Errors& errors = column.errors;
    const double noise = errors.rounding * (roundoff_of<T> / unit_roundoff);
    const double in_norms = relative_size(likely_error(Errors{.noise = noise}), errors.size);
    if (in_norms < doubtful_error && this->kind_ != FactorKind::sorted_qr) {
      return in_norms;
    }
    if (!this->is_stable_) {
      return infinity;
    }
    // The true roundings seldom do more than four times as much as the worst of four random ones.
    constexpr Index trials = 4;
    const Matrix<W, L> sums(lane_, m_ + n_, sum_words);
    exact_residual(lane_, *this, column.b, column.x, sums.view());
    const Matrix<W, L> moves(lane_, m_ + n_, trials);
    lane_.for_each(m_, trials, RandomRoundings<T>{sums.col(size_word), r_of(moves.view())});
    qr().solve(lane_, false, r_of(moves.view()), x_of(moves.view()));
    measure_columns(lane_, MeasureVector<W, Real>{x_of(moves.view()), x_slot_}, x_norms_);
    return trials *
           relative_size(std::ranges::max(x_norms_, {}, &Norms::callers).callers, errors.size);
  }

  /// It is if Aᴴb is.
  bool has_zero_solution(const Column<W>& column) override {
    const Matrix<W, L> sums(lane_, n_, sum_words);
    fill(lane_, sums.view(), 0);
    detail::subtract_exactly(lane_, a_.view(), true, r_of(column.b), sums.view());
    return !minimum_norm_ && largest_modulus(lane_, sums.col(high_word)) == 0 &&
           largest_modulus(lane_, sums.col(doubt_word)) == 0;
  }

  void subtract_exactly(ConstView<W> u, Block sums) override {
    add_exactly(lane_, -1, r_of(u), r_of(sums));
    detail::subtract_exactly(lane_, a_.view(), false, x_of(u), r_of(sums));
    detail::subtract_exactly(lane_, a_.view(), true, r_of(u), x_of(sums));
  }

  /// In a heavy row, Â R⁻¹z would be all rounding. So there it is M⁺Â z.
  void apply_between_factors(Block z, Block work) override {
    if (this->kind_ == FactorKind::sorted_qr) {
      fill(lane_, r_of(work), 0);
      multiply(lane_, Sums::plain, 1, a_.view(), false, z, r_of(work));
      return qr().solve(lane_, false, r_of(work), z);
    }
    qr().solve_r(lane_, false, z);
    fill(lane_, r_of(work), 0);
    multiply(lane_, Sums::plain, 1, a_.view(), false, z, r_of(work));
    fill(lane_, z, 0);
    multiply(lane_, Sums::compensated, 1, a_.view(), true, r_of(work), z);
    qr().solve_r(lane_, true, z);
  }

 private:
  struct State {
    /// How often f has failed its test and been moved into r.
    int moves = 0;
    bool has_tried_zero_r = false;
    /// At the last check.
    double distance_per_residual = 0;
  };

  template <class E>
  MatrixView<E> r_of(MatrixView<E> u) const {
    return u.row_range(0, m_);
  }

  template <class E>
  MatrixView<E> x_of(MatrixView<E> u) const {
    return u.row_range(m_, n_);
  }

  Block h_of(Block t) const { return t.row_range(t.rows() - n_, n_); }

  bool corrects_with_q() const {
    return this->kind_ == FactorKind::householder_qr ? this->is_wide_
                                                     : this->kind_ != FactorKind::cholesky_qr;
  }

  /// Other than one of zeros.
  bool f_may_pass() const { return !(is_first_check_ && doubts_first_f_); }

  /// Whether c is zero, so that r = 0 solves the second block.
  bool is_fit(const Iterate<W>& iterate) const {
    return !minimum_norm_ && iterate.column->role == Role::solution;
  }

  /// ‖b‖ + ‖A‖‖x‖, which bounds the 2-norm of the first block's weights.
  double first_size(const Iterate<W>& iterate, Index j) const {
    return first_test_.b_norms(iterate).two() + a_.norm() * x_norms_[j].two();
  }

  double first_error(const Iterate<W>& iterate, Index j) const {
    return relative_size(f_norms_[j].two(), first_size(iterate, j));
  }

  double largest_zero_r(const Iterate<W>& iterate, Index j) const {
    return backward_error_aim<T> * first_size(iterate, j);
  }

  void solve_with_q(Block t, Block z) {
    const Block d1 = z.row_range(0, n_);
    lane_.copy(unscaled(r_of(t)), r_of(z));
    qr().apply_q(lane_, true, r_of(z));
    lane_.for_each(n_, z.cols(), Difference<W>{d1, h_of(t), x_of(z)});
    qr().solve_r(lane_, false, x_of(z));
    lane_.copy(unscaled(h_of(t).row_range(0, this->rank_)), d1.row_range(0, this->rank_));
    qr().apply_q(lane_, false, r_of(z));
  }

  bool is_rounding_of_r(Index j) const {
    return f_norms_[j].two() <= backward_error_aim<W> * r_norms_[j].two();
  }

  /// Mostly f stays, since it is the rounding of x, and no g could be small if r had to carry that.
  /// But a correction that ignored the rounding of r would move x to make up for it. And f may be
  /// all that still fails, or all that is left once r has vanished.
  bool needs_fresh_r(const Iterate<W>& iterate, Index j) {
    constexpr int most_moves = 3;
    const bool g_passes = g_rows_[j].distance <= 1;
    if (!iterate.column->goal.componentwise || f_norms_[j].largest == 0) {
      return false;
    }
    const bool has_vanished = r_norms_[j].two() <= backward_error_aim<W> * f_norms_[j].two();
    const bool blames_f = g_passes ? f_rows_[j].distance > 1 : has_vanished;
    return (!g_passes && is_rounding_of_r(j)) ||
           (blames_f && states_[iterate.slot].moves++ < most_moves);
  }

  /// Where corrections cannot reach f, this moves it into r, and so into g. Returns whether it did.
  template <class Wanted>
  bool move_f_into_r(Block u, const Wanted& wanted) {
    bool moved = false;
    for (Index j = 0; j < u.cols() && !corrects_with_q(); ++j) {
      if (wanted(j)) {
        lane_.for_each(m_, 1, Add<W>{f_.col(j), r_of(u).col(j)});
        fill(lane_, f_.col(j), 0);
        f_norms_[j] = {};
        moved = true;
      }
    }
    return moved;
  }

  template <class Wanted>
  std::span<const RowFindings> test_first_block(std::span<Iterate<W>> iterates, ConstView<W> u,
                                                ConstView<W> f, std::span<const Norms> norms,
                                                std::span<const Norms> r_norms,
                                                const Wanted& wanted) {
    const double row_norm = a_.norm() * std::sqrt(n_);
    return first_test_.measure(
        {a_.view(), false, row_norm, x_slot_, 0, x_of(u), x_norms_, f, norms, r_norms}, iterates,
        [&](Index j) { return f_may_pass() && wanted(j); });
  }

  /// In a consistent problem r is only rounding errors, which would take as many steps again to
  /// make orthogonal to A. But if b − A x passes as the first block, then r = 0 will do.
  void try_zero_r(std::span<Iterate<W>> iterates, Block u) {
    const auto is_small = [&](Index j) {
      return is_fit(iterates[j]) && f_may_pass() && r_norms_[j].largest > 0 &&
             r_norms_[j].two() <= largest_zero_r(iterates[j], j);
    };
    Index first = 0;
    while (first < u.cols() && !is_small(first)) {
      ++first;
    }
    if (first == u.cols()) {
      return;
    }
    s_.resize(lane_, m_, u.cols());
    lane_.copy(unscaled(f_.view()), s_.view());
    lane_.for_each(m_, u.cols(), Add<W>{r_of(u), s_.view()});
    measure_columns(lane_, MeasureVector<W, Real>{s_.view()}, t_norms_);
    const auto rows = test_first_block(iterates, u, s_.view(), t_norms_, {}, is_small);
    for (Index j = 0; j < u.cols(); ++j) {
      states_[iterates[j].slot].has_tried_zero_r |= is_small(j);
      if (is_small(j) && rows[j].distance <= 1) {
        lane_.copy(unscaled(s_.col(j)), f_.col(j));
        fill(lane_, r_of(u).col(j), 0);
        f_norms_[j] = t_norms_[j];
        r_norms_[j] = {};
      }
    }
  }

  /// An f that no correction would read can wait until g has passed.
  void test_both_blocks(std::span<Iterate<W>> iterates, ConstView<W> b, ConstView<W> u) {
    lane_.copy(unscaled(x_of(b)), g_.view());
    multiply(lane_, Sums::compensated, -1, a_.view(), true, r_of(u), g_.view());
    measure_columns(lane_, MeasureVector<W, Real>{g_.view()}, g_norms_);
    g_rows_ = second_test_.measure(
        {a_.view(), true, a_.norm(), {}, m_, r_of(u), r_norms_, g_.view(), g_norms_}, iterates,
        [](Index /*j*/) { return true; });
    f_rows_ = test_first_block(iterates, u, f_.view(), f_norms_, r_norms_, [&](Index j) {
      return corrects_with_q() || g_rows_[j].distance <= 1;
    });
  }

  void form_residual(Block t) {
    if (corrects_with_q()) {
      lane_.copy(unscaled(f_.view()), r_of(t));
    }
    lane_.copy(unscaled(g_.view()), h_of(t));
    qr().solve_r(lane_, true, h_of(t));
    measure_columns(lane_, MeasureVector<W, Real>{t}, t_norms_);
    measure_columns(lane_, MeasureVector<W, Real>{h_of(t)}, h_norms_);
  }

  /// In 2-norms, the backward error is the larger of ‖f‖ / (‖b‖ + ‖A‖‖x‖) and ‖g‖ / (‖A‖‖r‖), or
  /// for a fit ‖b − Ax‖ / (‖A‖‖x‖) if that is less.
  Errors errors_of(const Iterate<W>& iterate, Index j) const {
    const double f = f_norms_[j].two();
    const double g = g_norms_[j].two();
    const double r = r_norms_[j].two();
    if (!std::isfinite(f + g + r + x_norms_[j].two() + h_norms_[j].two())) {
      return {};
    }
    const double of_blocks = std::max(first_error(iterate, j), relative_size(g, norm_ * r));
    const double misfit =
        is_fit(iterate) ? relative_size(r + f, norm_ * x_norms_[j].two()) : infinity;
    const double root = std::sqrt(m_);
    const double rounding = unit_roundoff / 2 * first_size(iterate, j) / root;
    // Rough factors can make h far too small, and a bound on the error must not depend on them.
    const bool doubts_h = iterate.column->role == Role::correction && !this->is_stable_;
    return {.finite = true,
            .caller = std::min(of_blocks, misfit),
            .equilibrated = std::min(of_blocks, misfit),
            .row_distance = max_or_nan(f_rows_[j].distance, g_rows_[j].distance),
            .residual = g,
            .noise = f / root + h_norms_[j].two() / std::sqrt(n_) + rounding,
            .gradient_noise = unit_roundoff / 2 * r / root + (doubts_h ? g / std::sqrt(n_) : 0),
            .rounding = rounding,
            .size = (minimum_norm_ ? r_norms_ : x_norms_)[j].callers,
            .inverse_norm = r};
  }

  /// The caller's right-hand side is c, and the solution is r.
  bool minimum_norm_ = false;
  Slot<Real> x_slot_;
  bool is_first_check_ = false;
  bool doubts_first_f_ = false;
  ComponentwiseTest<L, T> first_test_{lane_};
  ComponentwiseTest<L, T> second_test_{lane_};
  /// For each slot of the block.
  std::vector<State> states_;
  /// For each column of the last check.
  Matrix<W, L> f_;
  Matrix<W, L> g_;
  Matrix<W, L> s_;
  std::span<const RowFindings> f_rows_;
  std::span<const RowFindings> g_rows_;
  std::vector<Norms> r_norms_;
  std::vector<Norms> x_norms_;
  std::vector<Norms> f_norms_;
  std::vector<Norms> g_norms_;
  std::vector<Norms> h_norms_;
  std::vector<Norms> t_norms_;
};

}  // namespace hone::detail
