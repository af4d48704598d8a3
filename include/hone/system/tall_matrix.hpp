// The matrix of a fit: its scaling, every kind of QR, and what those show of its rank.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "hone/factor/deflated_qr.hpp"
#include "hone/factor/factor_kinds.hpp"
#include "hone/factor/rank_revealing_qr.hpp"
#include "hone/refine/probes.hpp"
#include "hone/system/column_scaling.hpp"
#include "hone/system/system.hpp"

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
  /// The statistics need an R that is as accurate as Householder's in working precision.
  bool statistics = false;
};

/// Here A is m × n: the tall one of the caller's matrix and its adjoint.
template <Lane L, class T>
class TallMatrix : public System<L, T> {
 public:
  using W = WideOf<T>;

  TallMatrix(L& lane, Index rows, Index cols, const Options& options,
             const Weighting<RealOf<T>>& weighting = {})
      : System<L, T>(lane, Method::qr, rows, cols),
        weighting_(weighting),
        stored_wide_(rows < cols && !weighting.stacked),
        m_(weighting.stacked ? rows + cols : std::max(rows, cols)),
        n_(stored_wide_ ? rows : cols),
        a_(lane, n_),
        rank_tolerance_(options.rank_tolerance > 0 ? options.rank_tolerance
                                                   : 4 * usual_rounding<T>(n_)),
        work_(lane, n_, 2) {}

  Index order() const override { return n_; }

  bool assign(const OperatorOf<L, T>& a, bool keep) override {
    const OperatorOf<L, T> tall =
        stored_wide_ ? a.adjoint() : a.scaled_by(weighting_.roots, nullptr);
    keep = a_.assign({tall, weighting_.stacked, weighting_.ridge}, keep);
    norm_ = a_.norm();
    return keep;
  }

  /// With no rows and no ridge, nothing settles the unknowns of a regression.
  Status status_at_a_glance() const override {
    if (this->empty()) {
      return weighting_.stacked && n_ > 0 && weighting_.ridge == 0 ? Status::rank_deficient
                                                                   : Status::ok;
    }
    return a_.finite() ? Status::ok : Status::non_finite;
  }

  /// The steps were measured at κ = 100, and count the fresh residuals too.
  std::optional<Workload> workload() const override {
    if (weighting_.statistics) {
      return std::nullopt;
    }
    const auto m = static_cast<double>(m_);
    const auto n = static_cast<double>(n_);
    Workload work{.method = Method::qr,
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
      work.shortcut_share = (cholesky_qr_flops(m_, n_) + n * n * n / 3) / work.factor_flops;
      work.shortcut_method = Method::cholesky;
      work.has_fp64_shortcut = is_long();
    }
    return work;
  }

  /// `automatic` tries AᴴA in the fastest precision, where Householder QR would be slow to refine
  /// if that failed. It tries it in FP64 on a long matrix, where that is several times as quick.
  FactorKind first_kind(Precision precision, const Options& options) const override {
    const bool suits = precision == Precision::fp64 ? is_long() && options.max_steps > 0
                                                    : precision == lane_.policy().rates().fastest;
    const bool may_fail = options.precision == Precision::automatic && options.fallback;
    return FactorKinds<L>::has_cholesky_qr && may_fail && suits ? FactorKind::cholesky_qr
                                                                : FactorKind::householder_qr;
  }

  Factored factor(const Rung& rung, const Options& options, bool can_climb) override {
    const FactorProgress progress{options, rung.precision};
    kind_ = rung.kind;
    is_stable_ = is_working_precision<T>(rung.precision) && kind_ != FactorKind::cholesky_qr;
    is_wide_ = rung.precision == Precision::fp64;
    Factored result = is_wide_ ? factor_as<W>(progress) : factor_as<SingleOf<T>>(progress);
    rank_ = result.rank.value_or(n_);
    // An R that is singular in its own precision shows without any step that they would be slow.
    if (can_climb && !is_wide_ && !result.failure && !result.rank &&
        !(norm_ * inverse_r_norm() * roundoff_of<float> <= 0.1)) {
      result.failure = Ending::too_slow;
    }
    return result;
  }

  Obstacle obstacle(const Rung& rung, Ending ending, const Options& options) override {
    if (rung.kind != FactorKind::householder_qr) {
      return Obstacle::none;
    }
    if (options.fallback && options.rank_tolerance == 0 && has_heavy_rows()) {
      return Obstacle::heavy_rows;
    }
    return ending == Ending::zero_pivot || ending == Ending::unconfirmed ? Obstacle::rank
                                                                         : Obstacle::none;
  }

  /// A probe's x is −(AᴴA)⁻¹z and its r is −A x: a step of inverse iteration.
  double study(std::span<const Column<W>> probes) override {
    frobenius_norm_ = 0;
    inverse_norm_ = probes.empty() ? inverse_r_norm() : 0;
    for (const Column<W>& probe : probes) {
      const double r_size = probe.errors.inverse_norm;
      frobenius_norm_ = max_or_nan(frobenius_norm_, r_size);
      inverse_norm_ =
          max_or_nan(inverse_norm_, two_norm(lane_, probe.x.row_range(m_, n_)) / r_size);
    }
    if (probes.empty()) {
      lane_.for_each(n_, probe_count, FillNormal<W>{work_.view()});
      qr().solve_r(lane_, true, work_.view());
      frobenius_norm_ = std::max(two_norm(lane_, work_.col(0)), two_norm(lane_, work_.col(1)));
    }
    return norm_ * inverse_norm_;
  }

  /// Below this estimate, no column is within the rank's tolerance of the others.
  double largest_condition() const override { return 0.1 / rank_tolerance_; }

  const RealOf<T>* col_scales() const override { return a_.col_scales(); }

  OrthogonalFactors<L, W>& qr() const {
    return static_cast<OrthogonalFactors<L, W>&>(*this->factors());
  }

 protected:
  using System<L, T>::lane_;

  Weighting<RealOf<T>> weighting_;
  bool stored_wide_;
  Index m_;
  Index n_;
  ColumnScaledMatrix<L, T> a_;
  /// Of the present factors.
  FactorKind kind_ = FactorKind::householder_qr;
  bool is_wide_ = false;
  bool is_stable_ = false;
  Index rank_ = 0;
  /// Estimates of ‖Â‖₂, ‖Â⁺‖₂ and the Frobenius norm of Â⁺.
  double norm_ = 0;
  double inverse_norm_ = 0;
  double frobenius_norm_ = 0;

 private:
  /// A smaller fit has little to gain by AᴴA, and a squarer one is seldom conditioned well enough.
  bool is_long() const {
    constexpr Index least_rows = 256;
    constexpr Index least_rows_per_col = 8;
    return m_ >= std::max(least_rows, least_rows_per_col * n_);
  }

  /// Weights alone may then have taken half of the digits.
  bool has_heavy_rows() { return a_.row_spread() > 1 / std::sqrt(roundoff_of<T>); }

  Eigen::VectorXd scales_on_host() {
    return to_host(lane_, ConstView<RealOf<T>>(col_scales(), n_, 1)).template cast<double>();
  }

  template <class F>
  Factored factor_as(const FactorProgress& progress) {
    if (kind_ == FactorKind::pivoted_qr || kind_ == FactorKind::sorted_qr) {
      return kind_ == FactorKind::sorted_qr ? factor_sorted(progress) : factor_pivoted<F>(progress);
    }
    if constexpr (FactorKinds<L>::has_cholesky_qr) {
      if (kind_ == FactorKind::cholesky_qr) {
        return factor_gram<F>(progress);
      }
    }
    Factored result = factor_into(this->template storage<QrOf<F, L>>(m_, n_), progress);
    if (!result.failure && is_working_precision<T>(progress.precision) &&
        !(norm_ * inverse_r_norm() <= std::min(largest_condition(), 0.1 / noise_in_r<T>()))) {
      result.failure = Ending::unconfirmed;
    }
    return result;
  }

  /// In FP64, R is kept if it is surely right to a few digits. It then vouches for the condition
  /// number, which spares probes that are as long as b.
  template <class F>
  Factored factor_gram(const FactorProgress& progress) {
    constexpr double largest_error = 1e-3;
    // Up to this κ, squaring costs R too little to call for a second pass.
    constexpr double harmless_condition = 10;
    auto& gram = this->template storage<CholeskyQrFactors<F, L>>(m_, n_);
    Factored result = factor_into(gram, progress);
    if (result.failure == Ending::cancelled) {
      return result;
    }
    if constexpr (!std::is_same_v<F, W>) {
      const bool has_lost_pivot =
          result.failure || DeflatedQr<F, L>::has_lost_pivot(lane_, gram.r());
      return has_lost_pivot ? deflate(gram.gram(), result, progress) : result;
    }
    const double condition = result.failure ? infinity : norm_ * inverse_r_norm();
    if (!(condition * condition * noise_in_r<F>() <= largest_error &&
          condition <= largest_condition())) {
      result.failure = result.failure.value_or(Ending::unconfirmed);
      return deflate(gram.gram(), result, progress);
    }
    if (weighting_.statistics && condition > harmless_condition) {
      result = gram.factor_again(lane_, a_.view(), progress);
    }
    result.condition = condition;
    return result;
  }

  /// Where a pivot of AᴴA is lost in rounding, its column may be dependent. That is judged in
  /// norms, which heavy rows would mislead. The R that is left is too rough for statistics.
  Factored deflate(ConstView<SingleOf<T>> gram, const Factored& whole,
                   const FactorProgress& progress) {
    if (weighting_.statistics || has_heavy_rows()) {
      return whole;
    }
    const auto deflated = std::make_shared<DeflatedQr<SingleOf<T>, L>>(lane_, n_, scales_on_host());
    Factored result = deflated->factor(lane_, a_.view(), gram, rank_tolerance_, progress);
    if (result.failure == Ending::unconfirmed) {
      return whole;
    }
    this->adopt(deflated);
    is_wide_ = false;
    result.update_share = whole.update_share;
    return result;
  }

  auto new_revealing_qr() {
    return std::make_shared<RankRevealingQr<L, W>>(scales_on_host(), rank_tolerance_,
                                                   usual_rounding<T>(m_));
  }

  /// It goes on from Householder's factors, which stay if the rank is full.
  template <class F>
  Factored factor_pivoted(const FactorProgress& progress) {
    const auto revealing = new_revealing_qr();
    const auto outer = std::static_pointer_cast<QrOf<F, L>>(this->factors());
    const auto r = unscaled(outer->r());
    const Factored result = revealing->factor_pivoted(
        lane_, a_.view(), outer, matrix_on_host<W>(lane_, Ridged<std::decay_t<decltype(r)>>{r}),
        progress);
    if (result.rank != n_) {
      this->adopt(revealing);
    }
    return result;
  }

  /// A heavy row looks like large units in the columns that it meets, and large units look like
  /// heavy rows. Either mistake can only lower the rank, so the higher of the two readings is kept.
  Factored factor_sorted(const FactorProgress& progress) {
    Factored best;
    for (const bool in_callers_units : {true, false}) {
      const auto revealing = new_revealing_qr();
      const Factored result =
          revealing->factor_sorted(lane_, a_.view(), in_callers_units, progress);
      if (result.failure || result.rank > best.rank) {
        best = result;
        this->adopt(revealing);
      }
      if (best.failure || best.rank == n_) {
        break;
      }
    }
    return best;
  }

  template <class Type>
  Factored factor_into(Type& factors, const FactorProgress& progress) {
    const Factored result = factors.factor(lane_, a_.view(), progress);
    if (result.failure != Ending::cancelled) {
      norm_ = std::fmax(
          a_.norm(), operator_norm([&](bool adjoint_r, MatrixView<W> from, MatrixView<W> to) {
            fill(lane_, to, 0);
            lane_.multiply(1, adjoint_r ? adjoint(factors.r()) : unscaled(factors.r()), from, to);
          }));
    }
    return result;
  }

  /// About the most that rounding leaves of a dependent column. Along a constant column the errors
  /// of a sum all have one sign, and so they grow with the length of its runs.
  template <class F>
  double noise_in_r() const {
    constexpr double longest_run = 256;
    constexpr double least_runs = 32;
    return (longest_run + static_cast<double>(m_) / least_runs) * roundoff_of<F>;
  }

  double inverse_r_norm() {
    return operator_norm([&](bool adjoint_r, MatrixView<W> from, MatrixView<W> to) {
      lane_.copy(unscaled(from), to);
      qr().solve_r(lane_, adjoint_r, to);
    });
  }

  /// A lower bound on the 2-norm of apply(adjoint, from, to), by the power method.
  template <class Multiply>
  double operator_norm(const Multiply& apply) {
    constexpr int products = 6;
    lane_.for_each(n_, 1, FillNormal<W>{work_.col(1)});
    double norm = two_norm(lane_, work_.col(1));
    for (int product = 0; product < products && norm > 0; ++product) {
      lane_.for_each(n_, 1, Scale<W>{work_.col(1), 1 / norm, work_.col(0)});
      apply(product % 2 == 1, work_.col(0), work_.col(1));
      norm = two_norm(lane_, work_.col(1));
    }
    return norm;
  }

  double rank_tolerance_;
  Matrix<W, L> work_;
};

}  // namespace hone::detail
