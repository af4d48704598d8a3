// The factors of a tall matrix with scaled columns, of whichever kind suits the rung, and its rank.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include "hone/refine/column_scaling.hpp"
#include "hone/solve/factor_kinds.hpp"
#include "hone/solve/host_vectors.hpp"
#include "hone/solve/system.hpp"

namespace hone::detail {

template <Lane L, class T>
class LeastSquaresFactors {
 public:
  using W = WideOf<T>;

  LeastSquaresFactors(L& lane, const ColumnScaledMatrix<L, T>& a, Index m, Index n,
                      double rank_tolerance)
      : lane_(lane),
        a_(a),
        m_(m),
        n_(n),
        rank_tolerance_(rank_tolerance > 0 ? rank_tolerance : 4 * default_tolerance<T>(n)),
        work_(lane, n, 2) {}

  Factored factor(const FactorProgress& progress, bool prefer_next_rung) {
    truncated_.reset();
    sums_need_care_ = false;
    if constexpr (has_cholesky_qr) {
      // Where it breaks down, Householder QR in 16 bits would be slow to refine.
      if (prefer_next_rung && progress.precision == lane_.policy().rates().fastest) {
        return factor_as<CholeskyQr>(progress);
      }
      if (suits_wide_gram(progress)) {
        const Factored result = factor_as<WideCholeskyQr>(progress);
        if (result.failure == Ending::cancelled) {
          return result;
        }
        if (!result.failure && is_harmless_to_square()) {
          return needs_second_pass() ? factor_again(progress) : result;
        }
      }
    }
    return progress.precision == Precision::fp64 ? factor_householder<W>(progress)
                                                 : factor_householder<SingleOf<T>>(progress);
  }

  /// From now on, R in working precision must itself be as accurate as Householder's.
  void demand_accurate_r() { accurate_r_ = true; }

  bool has_q() const {
    return !factors_.template holds<CholeskyQr>() && !factors_.template holds<WideCholeskyQr>();
  }

  /// Whether they stand for working precision, but only with refinement.
  bool need_steps() const { return factors_.template holds<WideCholeskyQr>(); }

  /// Of those: estimates of ‖R⁻¹‖₂, and of the root mean square of its singular values.
  std::pair<double, double> inverse_norms() {
    lane_.for_each(n_, probe_count, FillNormal<W>{work_.view()});
    solve_r(true, work_.view());
    const double larger = std::max(two_norm(lane_, work_.col(0)), two_norm(lane_, work_.col(1)));
    return {inverse_norm_, larger / std::sqrt(n_)};
  }

  /// An estimate of ‖R‖₂, and so of ‖A‖₂.
  double norm() const { return r_norm_; }

  /// R⁻ᴴ would magnify the errors of a plain sum down a column into the leading digits.
  bool sums_need_care() const { return sums_need_care_; }

  double largest_believed_condition() const {
    return std::min(doubtful_condition<T>, surely_independent(rank_tolerance_));
  }

  void solve_r(bool adjoint_solve, MatrixView<W> x) {
    factors_.visit([&](auto& qr) { qr.solve_r(lane_, adjoint_solve, x); });
  }

  void apply_q(bool adjoint_q, MatrixView<W> x) {
    factors_.visit([&](auto& qr) {
      if constexpr (requires { qr.apply_q(lane_, adjoint_q, x); }) {
        qr.apply_q(lane_, adjoint_q, x);
      }
    });
  }

  /// Without Q, only its modulus means anything.
  Unbounded<W> determinant() {
    Unbounded<W> result{};
    factors_.visit([&](auto& qr) { result = qr.determinant(lane_); });
    return result;
  }

  template <class Kind>
  std::shared_ptr<Kind> share() const {
    return factors_.template share<Kind>();
  }

  /// Set when factors in working precision have shown the rank to be too low.
  std::optional<Index> deficient_rank() const {
    return truncated_ ? std::optional(truncated_->rank()) : std::nullopt;
  }

  /// x ← A⁺b, where the rank is deficient. It uses up b.
  void solve_truncated(MatrixView<W> b, MatrixView<W> x) {
    apply_q(true, b);
    auto host = to_host(lane_, b.row_range(0, n_));
    truncated_->solve(host);
    from_host(lane_, host, x);
  }

  /// r ← A⁺ᴴc
  void solve_truncated_adjoint(ConstView<W> c, MatrixView<W> r) {
    auto host = to_host(lane_, c);
    truncated_->solve_adjoint(host);
    fill(lane_, r, 0);
    from_host(lane_, host, r);
    apply_q(false, r);
  }

 private:
  using CholeskyQr = CholeskyQrFactors<SingleOf<T>, L>;
  using WideCholeskyQr = CholeskyQrFactors<W, L>;
  static constexpr bool has_cholesky_qr = FactorKinds<L>::has_cholesky_qr;

  /// Below this estimate of the condition number, no column is within `share` of the others.
  static double surely_independent(double share) { return 0.1 / share; }

  /// About the most that rounding leaves of a dependent column. Along a constant column the errors
  /// of a sum all have one sign, and so they grow with the length of its runs.
  double noise_in_r() const {
    constexpr double longest_run = 256;
    constexpr double least_runs = 32;
    return (longest_run + static_cast<double>(m_) / least_runs) * roundoff_of<T>;
  }

  /// Householder QR of a long, thin matrix waits for memory, so trying AᴴA first risks little.
  bool suits_wide_gram(const FactorProgress& progress) const {
    constexpr Index least_rows = 8192;
    // For an accurate R, the only other choice is Householder QR in the same precision.
    const Index least_rows_per_col = accurate_r_ ? 16 : 64;
    return progress.precision == Precision::fp64 &&
           progress.options.precision == Precision::automatic && progress.options.max_steps > 0 &&
           m_ >= std::max(least_rows, least_rows_per_col * n_);
  }

  /// Whether R from AᴴA is surely right to a few digits, which is all that refinement asks of it.
  bool is_harmless_to_square() {
    constexpr double largest_error = 1e-3;
    inverse_norm_ = inverse_r_norm();
    const double condition = r_norm_ * inverse_norm_;
    return condition * condition * noise_in_r() <= largest_error &&
           condition <= surely_independent(rank_tolerance_);
  }

  /// Below this κ, squaring costs R less than the factor by which LAPACK may be lucky.
  bool needs_second_pass() const {
    constexpr double harmless_condition = 10;
    return accurate_r_ && r_norm_ * inverse_norm_ > harmless_condition;
  }

  Factored factor_again(const FactorProgress& progress) {
    return factors_.template storage<WideCholeskyQr>(lane_, m_, n_)
        .factor_again(lane_, a_.view(), progress);
  }

  template <class Kind>
  Factored factor_as(const FactorProgress& progress) {
    auto& qr = factors_.template storage<Kind>(lane_, m_, n_);
    const Factored result = qr.factor(lane_, a_.view(), progress);
    if (result.failure != Ending::cancelled) {
      r_norm_ = operator_norm([&](bool adjoint_r, MatrixView<W> from, MatrixView<W> to) {
        fill(lane_, to, 0);
        lane_.multiply(1, adjoint_r ? adjoint(qr.r()) : unscaled(qr.r()), from, to);
      });
    }
    return result;
  }

  /// In working precision, this also decides the rank.
  template <class F>
  Factored factor_householder(const FactorProgress& progress) {
    Factored result = factor_as<QrOf<F, L>>(progress);
    if (result.failure == Ending::cancelled || !is_working_precision<T>(progress.precision)) {
      return result;
    }
    const double limit = surely_independent(std::max(rank_tolerance_, noise_in_r()));
    const double condition = result.failure ? infinity : r_norm_ * inverse_r_norm();
    constexpr double harmless_noise = 1e-4;
    sums_need_care_ = condition * noise_in_r() > harmless_noise;
    if (!(condition <= limit)) {
      const auto& qr = factors_.template storage<QrOf<F, L>>(lane_, m_, n_);
      truncated_.emplace(lane_, qr.r(), a_.col_scales());
      const Index rank = find_rank();
      if (rank < n_ || result.failure) {
        truncated_->truncate(rank, default_tolerance<T>(m_));
        result.failure = Ending::zero_pivot;
      } else {
        truncated_.reset();
      }
    }
    return result;
  }

  /// The last pivot may be mere noise, and so must show itself in A too.
  Index find_rank() {
    const double first = truncated_->pivot_size(0);
    Index rank = 0;
    while (rank < n_ && truncated_->pivot_size(rank) > rank_tolerance_ * first) {
      ++rank;
    }
    while (rank > 1 && true_pivot_size(rank - 1) <= rank_tolerance_ * first) {
      --rank;
    }
    return rank;
  }

  /// The distance of pivot column k from the earlier ones. A compensated product cancels most of
  /// the column, so that the errors of Q only touch what is left.
  double true_pivot_size(Index k) {
    from_host(lane_, truncated_->dependence(k), work_.col(0));
    const Matrix<W, L> rest(lane_, m_, 1);
    fill(lane_, rest.view(), 0);
    multiply(lane_, Sums::compensated, 1, a_.view(), false, work_.col(0), rest.view());
    apply_q(true, rest.view());
    return std::hypot(truncated_->distance(k, to_host(lane_, rest.view().row_range(0, n_))),
                      two_norm(lane_, rest.view().row_range(n_, m_ - n_)));
  }

  double inverse_r_norm() {
    return operator_norm([&](bool adjoint_r, MatrixView<W> from, MatrixView<W> to) {
      lane_.copy(unscaled(from), to);
      solve_r(adjoint_r, to);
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

  L& lane_;
  const ColumnScaledMatrix<L, T>& a_;
  Index m_;
  Index n_;
  double rank_tolerance_;
  std::conditional_t<has_cholesky_qr,
                     FactorStore<CholeskyQr, WideCholeskyQr, QrOf<SingleOf<T>, L>, QrOf<W, L>>,
                     FactorStore<QrOf<SingleOf<T>, L>, QrOf<W, L>>>
      factors_;
  std::optional<TruncatedOf<StandardOf<W>, L>> truncated_;
  bool accurate_r_ = false;
  bool sums_need_care_ = false;
  double r_norm_ = 0;
  double inverse_norm_ = 0;
  Matrix<W, L> work_;
};

}  // namespace hone::detail
