// Finished LU factors, and solves with them.
#pragma once

#include <algorithm>
#include <span>

#include "hone/factor/factors.hpp"
#include "hone/factor/lu.hpp"
#include "hone/factor/reordered.hpp"
#include "hone/factor/triangles.hpp"

namespace hone::detail {

struct RowNumbers {
  MatrixView<Index> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { to(i, j) = i; }
};

struct MovedRows : SumReduction<> {
  const Index* order;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const { return order[i] == i ? 0 : 1; }
};

/// Makes in `a` the interchanges that `factor_lu` recorded with blocks of this width.
template <Lane L, class E>
void apply_pivots(L& lane, std::span<Index> pivots, Index block, MatrixView<E> a) {
  for (Index k = 0; k < std::ssize(pivots) && !a.empty(); k += block) {
    lane.swap_rows(a.row_range(k, a.rows() - k),
                   pivots.subspan(k, std::min(block, std::ssize(pivots) - k)));
  }
}

/// The largest modulus, or NaN if there is one.
template <Lane L, template <class> class Operator, class F>
double largest_in(L& lane, const Operator<F>& a) {
  const Matrix<RealOf<F>, L> rows(lane, a.rows(), 2);
  lane.row_magnitudes(a, Summed::moduli, rows.data(), rows.col(1).data());
  const double largest_sum = largest_modulus(lane, rows.col(1));
  return std::isnan(largest_sum) ? largest_sum : largest_modulus(lane, rows.col(0));
}

template <class F>
struct ScaleByPivotRoots {
  ConstView<F> lu;
  bool divide;
  MatrixView<WideOf<F>> x;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const double root = std::sqrt(double{modulus(lu(i, i))});
    x(i, j) = divide ? x(i, j) / root : x(i, j) * root;
  }
};

/// M = PᵀLU Q ≈ A, with L and U stored as `F`. Q is I unless the factorization is graded.
template <class F, Lane L>
class LuFactors final : public Factors<L, WideOf<F>> {
 public:
  using W = WideOf<F>;

  LuFactors(L& lane, Index n, Index /*cols*/)
      : lu_(lane, n, FactorPart::u), pivots_(lane, n, 1), order_(lane, n, 1) {}

  template <class T>
  Factored factor(L& lane, const ScaledView<T>& a, const FactorProgress& progress) {
    const Index n = a.rows();
    const Blocking blocks = lane.policy().template blocking<F>(n, progress.precision);
    const Index head = progress.grading.head;
    const double head_share = share_done(n - head, n);
    graded_ = progress.grading.lead > 0;
    lu_.start(graded_ ? own_precision<F> : progress.precision, blocks.inner);
    if (!load(lane, a, progress)) {
      return {Ending::cancelled};
    }
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    const std::span<Index> pivots = all_pivots().subspan(head);
    if (!factor_lu(lane, progress.after_head(), lu_.view().block(head, head, n - head, n - head),
                   pivots, blocks,
                   [&](double done) { return progress(std::lerp(head_share, 1.0, done)); })) {
      return {Ending::cancelled};
    }
    apply_pivots(lane, pivots, blocks.outer, lu_.view().block(head, 0, n - head, head));
    apply_pivots(lane, pivots, blocks.outer, order_.view().row_range(head, n - head));
    return {pivot_failure(lane, lu_.view()), rounded_share(n, progress.grading, blocks.inner), 0,
            head_share};
  }

  void prepare(L& lane, const Demand& demand) override { lu_.prepare(lane, demand); }

  void solve(L& lane, bool adjoint_solve, MatrixView<W> b, MatrixView<W> x) override {
    if (adjoint_solve) {
      if (graded_) {
        lane.for_each(x.rows(), x.cols(), PermuteRows<W>{col_order_.data(), false, b, x});
        lane.copy(unscaled(x), b);
      }
      lu_.solve(lane, FactorPart::u, true, b);
      lu_.solve(lane, FactorPart::l, true, b);
    }
    lane.for_each(x.rows(), x.cols(), PermuteRows<W>{order_.data(), adjoint_solve, b, x});
    if (!adjoint_solve) {
      lu_.solve(lane, FactorPart::l, false, x);
      lu_.solve(lane, FactorPart::u, false, x);
      if (graded_) {
        restore_order(lane, col_order_.data(), x, b);
      }
    }
  }

  /// Each half has the roots of the pivots. But without grading, L and U may be far worse
  /// conditioned than M, and so M is not split.
  void solve_right_half(L& lane, MatrixView<W> x, MatrixView<W> spare) override {
    if (!graded_) {
      return Factors<L, W>::solve_right_half(lane, x, spare);
    }
    lane.for_each(x.rows(), x.cols(), ScaleByPivotRoots<F>{lu_.view(), false, x});
    lu_.solve(lane, FactorPart::u, false, x);
    restore_order(lane, col_order_.data(), x, spare);
  }

  void solve_left_half(L& lane, MatrixView<W> x, MatrixView<W> spare) override {
    if (graded_) {
      take_order(lane, order_.data(), x, spare);
      lu_.solve(lane, FactorPart::l, false, x);
      lane.for_each(x.rows(), x.cols(), ScaleByPivotRoots<F>{lu_.view(), true, x});
    }
  }

  Unbounded<W> determinant(L& lane) override {
    const double sign = sign_of_permutation(order_on_host(lane, order_)) *
                        (graded_ ? sign_of_permutation(order_on_host(lane, col_order_)) : 1);
    return lu_.diagonal_product(lane) * Unbounded<W>::of(sign);
  }

  /// L and U, until `prepare`, and the row of A that is in each place.
  MatrixView<F> triangles() const { return lu_.view(); }
  const Matrix<Index, L>& order() const { return order_; }

  /// log₂ of the pivots' geometric mean, in each run of this many.
  void pivot_levels(L& lane, Index length, std::span<double> levels) const {
    lane.reduce(length, PivotLevels<F>{{}, lu_.view(), length}, levels);
  }

  /// The share of the rows that were interchanged.
  double moved_share(L& lane) const {
    const Index n = order_.view().rows();
    return reduce_column(lane, n, MovedRows{{}, order_.data()}) / static_cast<double>(n);
  }

  /// Growth is judged from factors that are not rounded, which are the next to be tried.
  double largest_element(L& lane) override {
    return lu_.is_rounded() ? 0 : largest_in(lane, unscaled(lu_.view()));
  }
  std::vector<Index> row_order(L& lane) override { return order_on_host(lane, order_); }

 private:
  std::span<Index> all_pivots() const {
    return {pivots_.data(), static_cast<std::size_t>(pivots_.view().rows())};
  }

  /// Copies A, with any head eliminated. Returns false if that is cancelled.
  template <class T>
  bool load(L& lane, const ScaledView<T>& a, const FactorProgress& progress) {
    if constexpr (!std::is_same_v<F, W>) {
      if (graded_) {
        const std::vector<Index> order = graded_order(a.rows(), progress.grading);
        col_order_.resize(lane, a.rows(), 1);
        lane.upload(order, col_order_.data());
        lane.upload(order, order_.data());
        ReorderedMatrix<L, T> reordered(lane, a, order_.data(), col_order_.data());
        return eliminate_head(lane, reordered, progress);
      }
    }
    lane.for_each(a.rows(), 1, RowNumbers{order_.view()});
    lane.copy(a, lu_.view());
    return true;
  }

  /// Left-looking, so that only [L11; L21] and one strip are ever held in FP64.
  template <class T>
  bool eliminate_head(L& lane, ReorderedMatrix<L, T>& a, const FactorProgress& progress) {
    const Index n = lu_.view().rows();
    const Index head = progress.grading.head;
    const Matrix<W, L> panel(lane, n, head, L::factor_layout);
    const MatrixView<W> l = panel.view();
    if (head > 0) {
      const Blocking blocks = lane.policy().template blocking<W>(head);
      lane.copy(unscaled(a.block(0, 0, n, head)), l);
      factor_lu(lane, {Precision::fp64}, l, all_pivots().first(head), blocks, always_go_on);
      apply_pivots(lane, all_pivots().first(head), blocks.outer, order_.view());
      lane.copy(unscaled(l), lu_.view().col_range(0, head));
    }
    for (Index j = head; j < n; j += strip_cols) {
      const MatrixView<W> strip = a.block(0, j, n, std::min(strip_cols, n - j));
      if (head > 0) {
        // U12 ← L11⁻¹ A12, and A22 ← A22 − L21 U12
        const MatrixView<W> u12 = strip.row_range(0, head);
        lane.solve_triangular(unit_lower, unscaled(l.row_range(0, head)), u12);
        lane.gemm(Precision::fp64, -1, unscaled(l.row_range(head, n - head)), unscaled(u12), 1,
                  strip.row_range(head, n - head));
      }
      lane.copy(unscaled(strip), lu_.view().col_range(j, strip.cols()));
      if (!progress(share_done(n - head, n) * static_cast<double>(j) / static_cast<double>(n))) {
        return false;
      }
    }
    return true;
  }

  Triangles<F, L> lu_;
  Matrix<Index, L> pivots_;
  Matrix<Index, L> order_;
  bool graded_ = false;
  Matrix<Index, L> col_order_;
};

}  // namespace hone::detail
