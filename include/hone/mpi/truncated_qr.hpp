// Deficient rank on a process grid. `TruncatedQr` describes the operations.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include "hone/mpi/qr.hpp"

namespace hone::detail {

/// R P = Q₁ [R₁; 0] by column pivoting, with what lies beyond the rank dropped. G = R₁ Pᵀ D P has
/// full row rank, where D = min(C) · C⁻¹ leads to the caller's variables.
template <class Standard>
class DistributedTruncatedQr {
 public:
  using W = InternalOf<Standard>;
  using Vector = Eigen::VectorX<Standard>;

  template <class F>
  DistributedTruncatedQr(MpiLane& lane, const Cyclic<F>& r, const double* col_scales,
                         double tolerance, double /*noise*/)
      : lane_(lane),
        pivoted_(lane, r.down, r.across),
        tau_(static_cast<std::size_t>(r.local.cols() + 1)) {
    const Cyclic<W>& a = pivoted_.view();
    lane.copy(unscaled(r.local), a.local);
    order_ = gather_indices(lane.grid(), a.across, factor_with_pivoting());
    std::vector<double> pivots(order_.size());
    a.for_each_diagonal([&](Index i, W element) { pivots[i] = modulus(element); });
    lane.grid().all.sum(std::span(pivots));
    while (rank_ < a.cols() && pivots[rank_] > tolerance * pivots[0]) {
      ++rank_;
    }
    const double least = *std::min_element(col_scales, col_scales + a.cols());
    for (const Index col : order_) {
      d_.push_back(least / col_scales[col]);
    }
  }

  Index rank() const { return rank_; }

  void solve(Vector& whole) {
    const MatrixView<W> v(reinterpret_cast<W*>(whole.data()), whole.size(), 1);
    reflect(lane_, pivoted_.view(), tau_, true, v);
    const Block<W> y = least_squares("N", v);
    for (Index j = 0; j < v.rows(); ++j) {
      v(order_[j], 0) = d_[j] * y.values[j];
    }
  }

  void solve_adjoint(Vector& whole) {
    const MatrixView<W> v(reinterpret_cast<W*>(whole.data()), whole.size(), 1);
    Block<W> y(v.rows(), 1);
    for (Index j = 0; j < v.rows(); ++j) {
      y.values[j] = d_[j] * v(order_[j], 0);
    }
    lane_.copy(unscaled(least_squares(scalapack::adjoint_flag<W>, y.view).view), v);
    fill(lane_, v.row_range(rank_, v.rows() - rank_), 0);
    reflect(lane_, pivoted_.view(), tau_, false, v);
  }

 private:
  std::vector<int> factor_with_pivoting() {
    using scalapack::first;
    const Cyclic<W>& a = pivoted_.view();
    const scalapack::Number n(a.cols());
    std::vector<int> order(static_cast<std::size_t>(a.local.cols() + a.across.block));
    [[maybe_unused]] std::vector<double> norms(2 * order.size());
    with_workspace<W>(lane_.grid(), [&](W* work, const int* length, int* info) {
      if constexpr (is_complex<W>) {
        scalapack::z_geqpf(n, n, a.local.data(), &first, &first, a.descriptor().data(),
                           order.data(), tau_.data(), work, length, norms.data(),
                           scalapack::Number(*length < 0 ? -1 : std::ssize(norms)), info);
      } else {
        scalapack::d_geqpf(n, n, a.local.data(), &first, &first, a.descriptor().data(),
                           order.data(), tau_.data(), work, length, info);
      }
    });
    return order;
  }

  /// G⁺b or G⁺ᴴb. Both vectors have room for the longer of the two.
  Block<W> least_squares(const char* operation, MatrixView<W> b) {
    using scalapack::first;
    if (rank_ == 0) {
      return {b.rows(), 1};
    }
    const CyclicMatrix<W> rows = upper_rows(lane_, pivoted_.view(), rank_);
    const Cyclic<W>& g = rows.view();
    for_each_own(g, {0, g.cols()},
                 [&](W& element, Index /*i*/, Index j) { element = d_[j] * element; });
    const CyclicMatrix<W> shares = beside(lane_, g, b);
    const Cyclic<W>& x = shares.view();
    with_workspace<W>(lane_.grid(), [&](W* work, const int* length, int* info) {
      scalapack::gels<W>(operation, scalapack::Number(rank_), scalapack::Number(g.cols()), &first,
                         g.local.data(), &first, &first, g.descriptor().data(), x.local.data(),
                         &first, &first, x.descriptor().data(), work, length, info, 1);
    });
    return gather<W>(lane_.grid(), x, {0, 1});
  }

  MpiLane& lane_;
  CyclicMatrix<W> pivoted_;
  std::vector<W> tau_;
  /// Column j of R P is column order_[j] of R, and has the scale d_[j].
  std::vector<Index> order_;
  std::vector<double> d_;
  Index rank_ = 0;
};

}  // namespace hone::detail
