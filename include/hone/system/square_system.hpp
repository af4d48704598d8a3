// A square system, by LU or by Cholesky.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hone/factor/factor_kinds.hpp"
#include "hone/plan/look.hpp"
#include "hone/plan/sparse_trial.hpp"
#include "hone/refine/componentwise_test.hpp"
#include "hone/system/equilibrate.hpp"
#include "hone/system/system.hpp"

namespace hone::detail {

template <Lane L, class T, Method M>
class SquareSystem final : public System<L, T> {
  using W = WideOf<T>;
  using Block = MatrixView<W>;
  using System<L, T>::lane_;
  static constexpr bool hermitian = M == Method::cholesky;
  static constexpr FactorKind own_kind = hermitian ? FactorKind::cholesky : FactorKind::lu;
  static constexpr bool has_sparse_inverse = SharesOut<L> && FactorKinds<L>::can_grade;

 public:
  SquareSystem(L& lane, Index n, Index /*cols*/, const Options& options)
      : System<L, T>(lane, M, n, n),
        n_(n),
        triangle_(options.triangle),
        a_(lane, n, starts_coarse(lane)),
        work_(lane, n, 2),
        test_(lane) {}

  bool assign(const OperatorOf<L, T>& a, bool keep) override {
    OperatorOf<L, T> stored = hermitian && triangle_ == Triangle::upper ? a.adjoint() : a;
    stored.hermitian = hermitian;
    is_exact_ = false;
    return a_.assign(stored, keep);
  }

  Status status_at_a_glance() const override {
    if (n_ > 0 && !a_.finite()) {
      return Status::non_finite;
    }
    return a_.plainly_indefinite() ? Status::not_positive_definite : Status::ok;
  }

  void select(const Options& options) override {
    adjoint_ = !hermitian && options.operation != Operation::none;
    norms_ = a_.norms(adjoint_);
    this->embedding_ = {n_, norms_.rows, norms_.cols, options.operation == Operation::transpose,
                        n_};
  }

  /// The steps were measured on uniform random matrices, and for Cholesky at κ = 10³.
  std::optional<Workload> workload() const override {
    // Where FP64 and FP32 take equally long on Zen 3, over the families of the accuracy suite.
    constexpr double least_mixed_cholesky = 896;
    const auto n = static_cast<double>(n_);
    const double stored_share = hermitian ? 0.5 : 1;
    const double single_steps = hermitian ? 3 : 3 + std::sqrt(n) / 64;
    const bool mild = hermitian || a_.has_heavy_columns();
    // For `float`, a large general matrix takes more steps from rounded factors than they save.
    const bool pays = mild || std::is_same_v<T, W>;
    const double general_steps = 4 + std::sqrt(n) / (starts_coarse(lane_) ? 5 : 12);
    return Workload{.method = M,
                    .order = n,
                    .factor_flops = stored_share * 2 * n * n * n / 3,
                    .stored_elements = stored_share * n * n,
                    .solve_elements = n * n,
                    .product_elements = n * n,
                    .vector_elements = n,
                    .narrow_steps = mild ? 5 : (pays ? general_steps : n),
                    .split_steps = pays ? (mild ? 3 : single_steps) : n,
                    .single_steps = single_steps,
                    .working_steps = 1,
                    .solve_share = lane_.policy().rates().approximate_solve_share,
                    .block = lane_.policy().template blocking<SingleOf<T>>(n_).outer,
                    .least_mixed_order = hermitian ? least_mixed_cholesky : 0,
                    .can_sample = a_.keeps_pivots(),
                    .can_look = FactorKinds<L>::can_grade,
                    .sparse_flops = stored_share * sparse_flops(n_),
                    .sparse_elements = has_sparse_inverse ? sparse_elements(n_) : 0};
  }

  Outlook look([[maybe_unused]] Index run) override {
    if constexpr (FactorKinds<L>::can_grade) {
      using Exact = std::conditional_t<hermitian, CholeskyOf<W, L>, LuOf<W, L>>;
      Outlook outlook =
          Look<L, T, Exact>(lane_, a_.view(), a_.norms(adjoint_).equilibrated).outlook(run);
      outlook.rounds_inside = !hermitian && RoundsFactors<L, SingleOf<T>>;
      return outlook;
    }
    return {};
  }

  SparseOutlook try_sparse_inverse() override {
    if constexpr (has_sparse_inverse) {
      sparse_ =
          detail::try_sparse_inverse<hermitian>(lane_, a_.view(), a_.norms(adjoint_).equilibrated);
    }
    return sparse_;
  }

  FactorKind first_kind(Precision /*precision*/, const Options& /*options*/) const override {
    return own_kind;
  }

  Factored factor(const Rung& rung, const Options& options, bool can_climb) override {
    const FactorProgress progress{options, rung.precision, rung.grading};
    largest_element_.reset();
    rung_ = rung;
    is_exact_ = rung.precision == Precision::fp64 && !is_rough_inverse(rung.kind);
    if (rung == sparse_rung) {
      return factor_sparsely(progress);
    }
    if constexpr (!hermitian) {
      if (rung.kind == FactorKind::householder_qr) {
        return this->template storage<QrOf<W, L>>(n_, n_).factor(lane_, whole(false), progress);
      }
      if (rung.kind == FactorKind::rescaled_lu) {
        a_.take_matched_scales();
      }
    }
    return is_exact_ ? factor_as<W>(progress, can_climb)
                     : factor_as<SingleOf<T>>(progress, can_climb);
  }

  Obstacle obstacle(const Rung& rung, Ending /*ending*/, const Options& options) override {
    if constexpr (!hermitian) {
      if (options.fallback && pivots_grew()) {
        return Obstacle::pivot_growth;
      }
      if (options.fallback && rung.kind == FactorKind::lu && a_.has_better_scales()) {
        return Obstacle::scaling;
      }
    }
    return Obstacle::none;
  }

  /// Those of random matrices stay well below n.
  bool pivots_grew() override {
    constexpr double usual_growth_per_row = 8;
    largest_element_ =
        largest_element_ ? *largest_element_ : this->factors()->largest_element(lane_);
    return !(*largest_element_ <= usual_growth_per_row * static_cast<double>(n_));
  }

  bool solves_as_lapack() const override { return rung_.kind == own_kind && a_.keeps_pivots(); }

  double study(std::span<const Column<W>> probes) override {
    studied_adjoint_ = adjoint_;
    gain_ = 0;
    inverse_norm_ = 0;
    for (const Column<W>& probe : probes) {
      gain_ = max_or_nan(gain_, probe.errors.size);
      inverse_norm_ = max_or_nan(inverse_norm_, probe.errors.inverse_norm);
    }
    return norms_.equilibrated * inverse_norm(lane_, probes, work_.view(), [&](Block b, Block x) {
             this->factors()->solve(lane_, !adjoint_, b, x);
           });
  }

  void apply_between_factors(Block z, Block work) override {
    this->factors()->solve_right_half(lane_, z, work);
    apply(z, work, 1);
    lane_.copy(unscaled(work), z);
    this->factors()->solve_left_half(lane_, z, work);
  }

  const RealOf<T>* row_scales() const override { return a_.view().row_scales; }
  const RealOf<T>* col_scales() const override { return a_.view().col_scales; }

  void begin(ConstView<W> b) override { test_.begin(b); }

  void check(std::span<Iterate<W>> iterates, ConstView<W> b, Block x, Block r) override {
    // Many columns get a quicker residual, if its error is allowed for and none has stalled on it.
    const Goal& goal = iterates.back().column->goal;
    const bool stalled =
        std::ranges::any_of(iterates, [](const auto& one) { return one.stalls > 0; });
    const double allowed = goal.normwise > 0 ? goal.normwise / 2 : allowed_residual_error<T>;
    lane_.copy(unscaled(b), r);
    residual_error_ = multiply_within(lane_, stalled ? 0 : allowed, -1, a_.view(adjoint_), x, r);
    const std::span<const RowFindings> rows = measure(iterates, x, r);
    for (Index j = 0; j < r.cols(); ++j) {
      if (iterates[j].distance() > 1) {
        drop_settled_rows(lane_, rows[j], r_norms_[j], r.col(j));
      }
    }
  }

  void estimate(std::span<Iterate<W>> iterates, ConstView<W> x, ConstView<W> r) override {
    measure(iterates, x, r);
  }

  void precondition(Block r, Block z) override { this->factors()->solve(lane_, adjoint_, r, z); }

  void apply(ConstView<W> z, Block w, double left) override {
    // A plain sum's errors are √n times as large. They would show in the next fresh residual, and
    // cost a second cycle. Compensation is cheap while the product waits for memory.
    constexpr Index most_cheap_cols = 8;
    fill(lane_, w, 0);
    if (z.cols() <= most_cheap_cols && left * std::sqrt(n_) >= 1) {
      lane_.multiply_compensated(1, a_.view(adjoint_), z, w);
    } else {
      lane_.multiply(1, a_.view(adjoint_), z, w);
    }
  }

  bool shows_singularity(const Errors& probe) const override {
    return !(roundoff_of<T> * row_norm() * probe.inverse_norm < 1);
  }

  bool may_be_indefinite() const override { return hermitian && !is_exact_; }

  /// A probe is a residual whose elements are random and of size 1. Those of the adjoint system
  /// only show the Frobenius norm of the inverse.
  double likely_error(const Errors& errors) const override {
    const double of_adjoint = inverse_norm_ * (norms_.cols.largest * norms_.cols.unit);
    return (adjoint_ == studied_adjoint_ ? gain_ : of_adjoint) * errors.noise;
  }

  void subtract_exactly(ConstView<W> x, Block sums) override {
    lane_.subtract_exactly(a_.view(adjoint_), x, sums);
  }

 private:
  /// The fastest precision has so few digits that it only suits some matrices.
  static bool starts_coarse(const L& lane) {
    return is_finer(Precision::int16, lane.policy().rates().fastest);
  }

  Ridged<OperatorOf<L, T>> whole(bool adjoint_matrix) const { return {a_.view(adjoint_matrix)}; }

  /// A bound on the 2-norm of a row, whose square is at most its largest element times its sum.
  double row_norm() const { return std::sqrt(a_.element_bound() * norms_.equilibrated); }

  std::span<const RowFindings> measure(std::span<Iterate<W>> iterates, ConstView<W> x,
                                       ConstView<W> r) {
    measure_columns(lane_, MeasureVector<W, RealOf<T>>{x, norms_.cols}, x_norms_);
    measure_columns(lane_, MeasureVector<W, RealOf<T>>{r, norms_.rows, true}, r_norms_);
    const auto rows = test_.measure(
        {whole(adjoint_), false, row_norm(), norms_.cols, 0, x, x_norms_, r, r_norms_}, iterates,
        [](Index /*j*/) { return true; });
    for (std::size_t j = 0; j < iterates.size(); ++j) {
      Errors& errors = iterates[j].errors = norms_.errors_of(x_norms_[j], r_norms_[j]);
      errors.row_distance = rows[j].distance;
      errors.remaining = rows[j].remaining;
      errors.hidden = residual_error_ - compensated_sum_error;
    }
    return rows;
  }

  Factored factor_sparsely([[maybe_unused]] const FactorProgress& progress) {
    if constexpr (has_sparse_inverse) {
      SparseShape shape = sparse_shape(n_);
      shape.neighbours *= sparse_.neighbour_factor();
      const std::vector<Index> all = in_order(n_);
      return this->template storage<SparseInverse<L, W, hermitian>>(n_, n_).factor(
          lane_, PrincipalSubmatrix<T>{a_.view(), all}, shape, progress);
    }
    return {Ending::too_slow};
  }

  template <class F>
  Factored factor_as(const FactorProgress& progress, [[maybe_unused]] bool can_climb) {
    if constexpr (hermitian) {
      // A breakdown in working precision is final. One just below it costs the most to climb from.
      const Precision precision = progress.precision;
      const bool shifts = !is_working_precision<T>(precision) &&
                          (!can_climb || !is_finer(Precision::fp16x3, precision));
      return this->template storage<CholeskyOf<F, L>>(n_, n_).factor(
          lane_, a_.view(), progress, shifts ? traits_of(precision).roundoff : 0);
    } else {
      return this->template storage<LuOf<F, L>>(n_, n_).factor(lane_, a_.view(), progress);
    }
  }

  Index n_;
  Triangle triangle_;
  EquilibratedMatrix<L, T> a_;
  Rung rung_{};
  /// The factors are in FP64, and of this very matrix.
  bool is_exact_ = false;
  std::optional<double> largest_element_;
  SparseOutlook sparse_;
  /// From the probes: the largest `Errors::size` and `Errors::inverse_norm`.
  bool studied_adjoint_ = false;
  double gain_ = 0;
  double inverse_norm_ = 0;
  Matrix<W, L> work_;

  bool adjoint_ = false;
  SystemNorms<RealOf<T>> norms_;
  /// A bound on the error of the last fresh residual, over |A||x|.
  double residual_error_ = 0;
  std::vector<Norms> x_norms_;
  std::vector<Norms> r_norms_;
  ComponentwiseTest<L, T> test_;
};

}  // namespace hone::detail
