// Cholesky QR: R from AᴴA = RᴴR, with Q = A R⁻¹ never formed. For a tall A it takes half the flops
// of Householder QR, has no panels and needs no copy of A.
//
// Below FP64, both operands of AᴴA are rounded alike, so the product is that of one nearby matrix,
// and their rounding is amplified by κ. Only the FP32 sums suffer κ², which limits κ to a few
// thousand.
#pragma once

#include <utility>

#include "hone/factor/cholesky.hpp"
#include "hone/factor/factors.hpp"
#include "hone/factor/gram.hpp"

namespace hone::detail {

/// Multiplies the upper triangle by `sign`, and zeroes the rest. It runs along the memory.
template <class F>
struct KeepUpperTriangle {
  MatrixView<F> a;
  RealOf<F> sign;

  HONE_HOST_DEVICE void operator()(Index along, Index line) const {
    const Index i = a.row_major() ? line : along;
    const Index j = a.row_major() ? along : line;
    a(i, j) = i <= j ? sign * a(i, j) : F{0};
  }
};

/// For real elements.
inline double cholesky_qr_flops(Index rows, Index cols) {
  const auto m = static_cast<double>(rows);
  const auto n = static_cast<double>(cols);
  return n * n * (m + n / 3);
}

/// RᴴR ≈ AᴴA, with R stored as `F`.
template <class F, Lane L>
class CholeskyQrFactors final : public OrthogonalFactors<L, WideOf<F>> {
 public:
  using W = WideOf<F>;

  CholeskyQrFactors(L& lane, Index m, Index n)
      : r_(lane, n, n, L::factor_layout), sum_(lane, m, n) {}

  /// Of A times the inverse of `divisor`, if there is one.
  template <class T>
  Factored factor(L& lane, const Ridged<ScaledView<T>>& a, const FactorProgress& progress,
                  MatrixView<F> divisor = {}) {
    const Index n = a.cols();
    const double gram_share =
        static_cast<double>(a.rows()) * static_cast<double>(n * n) / cholesky_qr_flops(a.rows(), n);
    const auto during_gram = [&](double done) { return progress(done * gram_share); };
    const auto during_cholesky = [&](double done) {
      return progress(1 - (1 - done) * (1 - gram_share));
    };
    fill(lane, r().row_major() ? r().transpose() : r(), 0);
    if (!sum_.subtract(lane, progress.precision, a, divisor, r(), during_gram)) {
      return {Ending::cancelled};
    }
    lane.for_each(n, n, KeepUpperTriangle<F>{r(), -1});
    gram_.resize(lane, n, n, L::factor_layout);
    lane.copy(unscaled(r()), gram_.view());
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    if (!factor_cholesky(lane, {own_precision<F>}, r(), lane.policy().template blocking<F>(n),
                         during_cholesky)) {
      return {Ending::cancelled};
    }
    lane.for_each(n, n, KeepUpperTriangle<F>{r(), 1});
    return {cholesky_failure(lane, r()), gram_share};
  }

  /// Squaring has cost R the digits of κ². The same again on A R⁻¹, which is nearly orthonormal,
  /// makes it as accurate as Householder's (Yamamoto and others, 2015).
  template <class T>
  Factored factor_again(L& lane, const Ridged<ScaledView<T>>& a, const FactorProgress& progress) {
    const Index n = a.cols();
    const Matrix<F, L> first = std::exchange(r_, Matrix<F, L>(lane, n, n, L::factor_layout));
    const Factored result = factor(lane, a, progress, first.view());
    const Matrix<F, L> second = std::exchange(r_, Matrix<F, L>(lane, n, n, L::factor_layout));
    lane.gemm(own_precision<F>, 1, unscaled(second.view()), unscaled(first.view()), 0, r());
    return result;
  }

  /// With its zeros.
  MatrixView<F> r() const { return r_.view(); }

  /// The upper triangle of AᴴA.
  ConstView<SingleOf<F>> gram() const { return gram_.view(); }

  /// Of R.
  Unbounded<W> determinant(L& lane) override { return diagonal_product(lane, r()); }

  void copy_r(L& lane, MatrixView<W> to) override { lane.copy(unscaled(r()), to); }

  void solve_r(L& lane, bool adjoint_solve, MatrixView<W> x) override {
    solve_upper(lane, r(), adjoint_solve, x);
  }

 private:
  Matrix<F, L> r_;
  GramSum<F, L> sum_;
  Matrix<SingleOf<F>, L> gram_;
};

}  // namespace hone::detail
