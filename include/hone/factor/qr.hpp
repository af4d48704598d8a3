// Blocked Householder QR in the compact WY form, with one panel of look-ahead.
#pragma once

#include <algorithm>

#include "hone/core/compact_wy.hpp"
#include "hone/core/ridged.hpp"
#include "hone/factor/factors.hpp"

namespace hone::detail {

/// A = Q₁Q₂ ⋯ [R; 0], where Qₖ = I − Vₖ Tₖ Vₖᴴ acts on the rows from its block's first on.
template <class F>
struct QrStorage {
  /// Starts as A, which is m × n with m ≥ n, and ends with each V in its block column.
  MatrixView<F> v;
  /// n × n, and zero to start with.
  MatrixView<F> r;
  /// n × block: each T, one below the other.
  MatrixView<F> t;
  /// The widest panel that the lane factors at once.
  Index inner;

  Index block() const { return t.cols(); }
  Index width_at(Index k) const { return std::min(block(), v.cols() - k); }
  MatrixView<F> v_at(Index k) const { return v.block(k, k, v.rows() - k, width_at(k)); }
  MatrixView<F> t_at(Index k) const { return t.block(k, 0, width_at(k), width_at(k)); }
  MatrixView<F> r_at(Index k) const { return r.block(k, k, width_at(k), width_at(k)); }
};

/// For `factor_qr_recursively`.
template <Lane L, class F>
struct LaneQrOps {
  L& lane;
  Precision precision;
  Index inner;

  Index first_half(Index cols) const { return ceil_div(cols, inner) / 2 * inner; }
  void factor_leaf(MatrixView<F> a, MatrixView<F> t, MatrixView<F> r) const {
    lane.factor_qr_panel(a, t, r);
  }

  void tall_gemm(RealOf<F> alpha, const ScaledView<F>& a, ConstView<F> b, RealOf<F> beta,
                 MatrixView<F> c) const {
    lane.gemm(precision, alpha, a, unscaled(b), beta, c);
  }

  void small_gemm(RealOf<F> alpha, const ScaledView<F>& a, ConstView<F> b, RealOf<F> beta,
                  MatrixView<F> c) const {
    lane.gemm(own_precision<F>, alpha, a, unscaled(b), beta, c);
  }

  void copy(MatrixView<F> from, MatrixView<F> to) const { lane.copy(unscaled(from), to); }
  void zero(MatrixView<F> block) const { fill(lane, block, 0); }
};

template <Lane L, class F>
void factor_qr_block_column(L& lane, Precision precision, const QrStorage<F>& qr, Index k) {
  factor_qr_recursively(LaneQrOps<L, F>{lane, precision, qr.inner}, qr.v_at(k), qr.t_at(k),
                        qr.r_at(k));
}

/// Applies the factored panel at column k to the columns after it, and factors the next panel:
///
///     [ V1  A12 ]
///     [ V2  A22 ]
///
/// `work` has two blocks of rows.
template <Lane L, class F>
void qr_step(L& lane, Precision precision, const QrStorage<F>& qr, MatrixView<F> work, Index k) {
  const Index width = qr.block();
  const Index next = k + width;
  const Index below = qr.v.rows() - next;
  const Index rest = qr.v.cols() - next;
  const MatrixView<F> v = qr.v_at(k);
  const MatrixView<F> a2 = qr.v.block(k, next, width + below, rest);
  const MatrixView<F> y = work.block(0, 0, width, rest);
  const MatrixView<F> w = work.block(width, 0, width, rest);

  // W ← Tᴴ (Vᴴ A2), with V and A2 rounded.
  lane.gemm(precision, 1, adjoint(v), unscaled(a2), 0, y);
  lane.gemm(own_precision<F>, 1, adjoint(qr.t_at(k)), unscaled(y), 0, w);

  // R12 ← A12 − V1 W
  const MatrixView<F> r12 = qr.r.block(k, next, width, rest);
  lane.copy(unscaled(a2.row_range(0, width)), r12);
  lane.gemm(own_precision<F>, -1, unscaled(v.row_range(0, width)), unscaled(w), 1, r12);

  // A22 ← A22 − V2 W, with both operands rounded. The next panel goes first.
  const auto v2_w = lane.pack(precision, unscaled(v.row_range(width, below)), unscaled(w));
  const Index ahead = qr.width_at(next);
  const MatrixView<F> trailing = qr.v.block(next, next + ahead, below, rest - ahead);
  lane.subtract_product(v2_w, 0, qr.v_at(next));
  lane.overlap([&](L& side) { factor_qr_block_column(side, precision, qr, next); },
               [&] { lane.subtract_product(v2_w, ahead, trailing); });
}

/// For real elements.
inline double qr_flops(Index rows, Index cols) {
  const auto m = static_cast<double>(rows);
  const auto n = static_cast<double>(cols);
  return 2 * n * n * (m - n / 3);
}

/// Calls keep_going(the share of the flops issued) after each step, and gives up if it says so.
template <Lane L, class F, class KeepGoing>
Factored factor_qr(L& lane, Precision precision, const QrStorage<F>& qr, MatrixView<F> work,
                   const KeepGoing& keep_going) {
  const Index m = qr.v.rows();
  const Index n = qr.v.cols();
  double rounded_flops = 0;
  factor_qr_block_column(lane, precision, qr, 0);
  for (Index k = 0; k < n; k += qr.block()) {
    const Index next = k + qr.width_at(k);
    if (next < n) {
      qr_step(lane, precision, qr, work, k);
      rounded_flops +=
          static_cast<double>(4 * qr.block() * (m - next)) * static_cast<double>(n - next);
    }
    if (!keep_going(1 - qr_flops(m - next, n - next) / qr_flops(m, n))) {
      return {Ending::cancelled};
    }
  }
  return {pivot_failure(lane, qr.r), rounded_flops / qr_flops(m, n)};
}

/// det Q. A unitary I − τ v vᴴ has −τ / conj(τ), and each τ is on the diagonal of a T.
template <class F>
struct ReflectorDeterminants : ProductReduction<WideOf<F>> {
  using W = WideOf<F>;

  ConstView<F> t;

  HONE_HOST_DEVICE Unbounded<W> operator()(Index i, Index /*j*/) const {
    const auto tau = static_cast<W>(t(i, i % t.cols()));
    return {tau == W{0} ? W{1} : -tau / conjugate(tau), 0};
  }
};

/// M = QR ≈ A, stored as `F`.
template <class F, Lane L>
class QrFactors final : public OrthogonalFactors<L, WideOf<F>> {
 public:
  using W = WideOf<F>;

  QrFactors(L& lane, Index m, Index n)
      : v_(lane, m, n, L::factor_layout),
        r_(lane, n, n, L::factor_layout),
        t_(lane, n, std::min(lane.policy().template blocking<F>(n).outer, n), L::factor_layout),
        work_(lane, 2 * t_.view().cols(), n, L::factor_layout),
        inner_(lane.policy().template blocking<F>(n).inner) {}

  template <class T>
  Factored factor(L& lane, const Ridged<ScaledView<T>>& a, const FactorProgress& progress) {
    copy_rows(lane, a, 0, v_.view());
    // Down the columns of the transpose is along the memory.
    fill(lane, L::factor_layout == Layout::row_major ? r().transpose() : r(), 0);
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    return factor_qr(lane, progress.precision, storage(), work_.view(), progress);
  }

  /// With its zeros.
  MatrixView<F> r() const { return r_.view(); }

  /// Of M, if that is square. Otherwise only the modulus means anything.
  Unbounded<W> determinant(L& lane) override {
    return diagonal_product(lane, r()) *
           reduce_column(lane, r().rows(), ReflectorDeterminants<F>{{}, t_.view()});
  }

  void copy_r(L& lane, MatrixView<W> to) override { lane.copy(unscaled(r()), to); }

  void solve_r(L& lane, bool adjoint_solve, MatrixView<W> x) override {
    solve_upper(lane, r(), adjoint_solve, x);
  }

  void apply_q(L& lane, bool adjoint_q, MatrixView<W> x) override {
    const QrStorage<F> qr = storage();
    const Index blocks = ceil_div(qr.v.cols(), qr.block());
    products_.resize(lane, 2 * qr.block(), x.cols());
    for (Index step = 0; step < blocks; ++step) {
      const Index k = (adjoint_q ? step : blocks - 1 - step) * qr.block();
      const MatrixView<W> part = x.row_range(k, x.rows() - k);
      const MatrixView<W> y = products_.view().row_range(0, qr.width_at(k));
      const MatrixView<W> w = products_.view().row_range(qr.block(), qr.width_at(k));
      fill(lane, products_.view(), 0);
      lane.multiply(1, adjoint(qr.v_at(k)), part, y);
      lane.multiply(1, adjoint_q ? adjoint(qr.t_at(k)) : unscaled(qr.t_at(k)), y, w);
      lane.multiply(-1, unscaled(qr.v_at(k)), w, part);
    }
  }

 private:
  QrStorage<F> storage() const { return {v_.view(), r_.view(), t_.view(), inner_}; }

  Matrix<F, L> v_;
  Matrix<F, L> r_;
  Matrix<F, L> t_;
  Matrix<F, L> work_;
  Index inner_;
  Matrix<W, L> products_;
};

}  // namespace hone::detail
