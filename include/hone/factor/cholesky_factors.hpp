// A finished Cholesky factor, and solves with it.
#pragma once

#include "hone/factor/cholesky.hpp"
#include "hone/factor/factors.hpp"
#include "hone/factor/reordered.hpp"
#include "hone/factor/triangles.hpp"

namespace hone::detail {

/// M = PᵀRᴴR P ≈ A + shift · diag(A), with R stored as `F`. P is I unless the factorization is
/// graded, and then there is no shift.
template <class F, Lane L>
class CholeskyFactors final : public Factors<L, WideOf<F>> {
 public:
  using W = WideOf<F>;

  CholeskyFactors(L& lane, Index n, Index /*cols*/) : r_(lane, n, FactorPart::r) {
    if constexpr (requires { lane.touch_pages(r_.view()); }) {
      lane.touch_pages(r_.view());
    }
  }

  template <class T>
  Factored factor(L& lane, const ScaledView<T>& a, const FactorProgress& progress,
                  double first_shift = 0) {
    graded_ = progress.grading.lead > 0;
    return factor_with_shifts(graded_ ? 0 : first_shift, [&](double shift) {
      // A shift leaves GMRES a direction for each lost pivot, and so cures only a few.
      constexpr double most_lost = 16;
      const bool is_futile =
          shift > 0 && progress.options.precision == Precision::automatic &&
          progress.options.fallback &&
          reduce_column(lane, a.rows(), ColumnsLost<F>{{}, r_.view()}) > most_lost;
      return is_futile ? Factored{Ending::zero_pivot} : factor_shifted(lane, a, progress, shift);
    });
  }

  void prepare(L& lane, const Demand& demand) override { r_.prepare(lane, demand); }

  void solve(L& lane, bool /*adjoint_solve*/, MatrixView<W> b, MatrixView<W> x) override {
    lane.copy(unscaled(b), x);
    solve_left_half(lane, x, b);
    solve_right_half(lane, x, b);
  }

  void solve_right_half(L& lane, MatrixView<W> x, MatrixView<W> spare) override {
    r_.solve(lane, FactorPart::r, false, x);
    if (graded_) {
      restore_order(lane, order_.data(), x, spare);
    }
  }

  void solve_left_half(L& lane, MatrixView<W> x, MatrixView<W> spare) override {
    if (graded_) {
      take_order(lane, order_.data(), x, spare);
    }
    r_.solve(lane, FactorPart::r, true, x);
  }

  Unbounded<W> determinant(L& lane) override {
    const Unbounded<W> root = r_.diagonal_product(lane);
    return root * root;
  }

  /// Until `prepare`. What lies below the diagonal means nothing.
  MatrixView<F> r() const { return r_.view(); }

  /// log₂ of the pivots' geometric mean, in each run of this many. A pivot is the square of rᵢᵢ.
  void pivot_levels(L& lane, Index length, std::span<double> levels) const {
    lane.reduce(length, PivotLevels<F>{{}, r_.view(), length}, levels);
    for (double& level : levels) {
      level *= 2;
    }
  }

  static double moved_share(L& /*lane*/) { return 0; }

 private:
  template <class T>
  Factored factor_shifted(L& lane, const ScaledView<T>& a, const FactorProgress& progress,
                          double shift) {
    const Index n = a.rows();
    const Blocking blocks = lane.policy().template blocking<F>(n, progress.precision);
    const Index head = progress.grading.head;
    const double head_share = share_done(n - head, n);
    r_.start(graded_ ? own_precision<F> : progress.precision, blocks.inner);
    if (!load(lane, a, blocks.outer, progress)) {
      return {Ending::cancelled};
    }
    lane.for_each(n, 1, ShiftDiagonal<F>{r_.view(), shift});
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    if (!factor_cholesky(lane, progress.after_head(),
                         r_.view().block(head, head, n - head, n - head), blocks,
                         [&](double done) { return progress(std::lerp(head_share, 1.0, done)); })) {
      return {Ending::cancelled};
    }
    return {cholesky_failure(lane, r_.view()), rounded_share(n, progress.grading, blocks.inner),
            shift, head_share};
  }

  /// Copies the upper triangle, with any head eliminated. Returns false if that is cancelled.
  template <class T>
  bool load(L& lane, const ScaledView<T>& a, Index block, const FactorProgress& progress) {
    const Index n = a.rows();
    if constexpr (!std::is_same_v<F, W>) {
      if (graded_) {
        order_.resize(lane, n, 1);
        lane.upload(graded_order(n, progress.grading), order_.data());
        ReorderedMatrix<L, T> reordered(lane, a, order_.data(), order_.data());
        return eliminate_head(lane, reordered, progress);
      }
    }
    for (Index k = 0; k < n; k += block) {
      const Index width = std::min(block, n - k);
      lane.copy(a.block(k, k, n - k, width).adjoint(), r_.view().block(k, k, width, n - k));
    }
    return true;
  }

  /// Left-looking, so that only [R11 R12] and one strip are ever held in FP64.
  template <class T>
  bool eliminate_head(L& lane, ReorderedMatrix<L, T>& a, const FactorProgress& progress) {
    const Index n = r_.view().rows();
    const Index head = progress.grading.head;
    const Matrix<W, L> top(lane, head, n, L::factor_layout);
    const MatrixView<W> r = top.view();
    if (head > 0) {
      const MatrixView<W> r11 = r.col_range(0, head);
      lane.copy(adjoint(a.block(0, 0, n, head)), r);
      factor_cholesky(lane, {Precision::fp64}, r11, lane.policy().template blocking<W>(head),
                      always_go_on);
      lane.solve_triangular(upper.transpose(), adjoint(r11), r.col_range(head, n - head));
      lane.copy(unscaled(r), r_.view().row_range(0, head));
    }
    for (Index j = head; j < n; j += strip_cols) {
      const MatrixView<W> strip = a.block(j, j, n - j, std::min(strip_cols, n - j));
      if (head > 0) {
        // A22 ← A22 − R12ᴴ R12
        lane.gemm(Precision::fp64, -1, adjoint(r.col_range(j, n - j)),
                  unscaled(r.col_range(j, strip.cols())), 1, strip);
      }
      lane.copy(adjoint(strip), r_.view().block(j, j, strip.cols(), n - j));
      if (!progress(share_done(n - head, n) * share_done(n - j, n))) {
        return false;
      }
    }
    return true;
  }

  Triangles<F, L> r_;
  bool graded_ = false;
  Matrix<Index, L> order_;
};

}  // namespace hone::detail
