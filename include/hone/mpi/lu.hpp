// Right-looking LU on a process grid. `LuFactors` describes the operations.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "hone/factor/lu_factors.hpp"
#include "hone/mpi/storage.hpp"
#include "hone/mpi/triangular.hpp"

namespace hone::detail {

template <class F>
class DistributedLu final : public Factors<MpiLane, WideOf<F>> {
 public:
  using W = WideOf<F>;

  DistributedLu(MpiLane& /*lane*/, Index n, Index /*cols*/) : n_(n) {}

  template <class T>
  Factored factor(MpiLane& lane, const DistributedView<T>& a, const FactorProgress& progress) {
    lu_.reset();
    lu_ = room_for<F>(lane, a, lane.policy().blocking<F>(n_).inner);
    copy_distributed(lane, a, lu());
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    pivots_.assign(static_cast<std::size_t>(lu().local.rows() + lu().down.block), 0);
    const Index block = !is_rounded(progress.precision) ? n_ : lu().down.block;
    for (Index step = 0; step * block < n_; ++step) {
      const Range panel = piece(step, block, n_);
      factor_panel(lane, panel, !is_rounded(progress.precision));
      if (panel.end() < n_) {
        update(lane, progress.precision, panel);
      }
      if (!progress(share_done(n_ - panel.end(), n_))) {
        return {Ending::cancelled};
      }
    }
    find_order(lane.grid());
    return {pivot_failure(lane, lu()), trailing_share(n_, block)};
  }

  void solve(MpiLane& lane, bool adjoint_solve, MatrixView<W> b, MatrixView<W> x) override {
    if (adjoint_solve) {
      solve_triangular(lane, upper.transpose(), adjoint(lu()), b);
      solve_triangular(lane, unit_lower.transpose(), adjoint(lu()), b);
    }
    lane.for_each(x.rows(), x.cols(), PermuteRows<W>{order_.data(), adjoint_solve, b, x});
    if (!adjoint_solve) {
      solve_triangular(lane, unit_lower, unscaled(lu()), x);
      solve_triangular(lane, upper, unscaled(lu()), x);
    }
  }

  double largest_element(MpiLane& lane) override { return largest_in(lane, unscaled(lu())); }

 private:
  const Cyclic<F>& lu() const { return lu_->view(); }
  Range from(Index first) const { return {first, n_ - first}; }

  /// Factors the columns from their diagonal down, and swaps the rows of all the others.
  void factor_panel(MpiLane& lane, Range panel, bool by_scalapack) {
    if (lane.grid().rows == 1 && !by_scalapack) {
      return factor_local_panel(lane, panel);
    }
    using scalapack::first;
    using scalapack::Number;
    const Number corner(panel.first + 1);
    const auto descriptor = lu().descriptor();
    F* values = lu().local.data();
    int info = 0;
    lane.grid().all.agree();
    scalapack::getrf<F>(Number(n_ - panel.first), Number(panel.count), values, corner, corner,
                        descriptor.data(), pivots_.data(), &info);
    for (const Range cols : {Range{0, panel.first}, from(panel.end())}) {
      if (cols.count > 0) {
        scalapack::laswp<F>("F", "R", Number(cols.count), values, &first, Number(cols.first + 1),
                            descriptor.data(), corner, Number(panel.end()), pivots_.data(), 1, 1);
      }
    }
  }

  /// With one process row, neither pivoting nor swapping needs a message. ScaLAPACK would go
  /// column by column and row by row all the same.
  void factor_local_panel(MpiLane& lane, Range panel) {
    std::vector<Index> pivots(static_cast<std::size_t>(panel.count));
    if (lu().across.owns(panel.first)) {
      lane.factor_lu_panel(own_precision<F>, lu().share(from(panel.first), panel),
                           std::span(pivots));
    }
    lane.grid().all.broadcast(std::span(pivots), lu().across.owner(panel.first));

    lane.swap_rows(lu().share(from(panel.first), from(panel.end())), pivots);
    for (Index i = 0; i < panel.count; ++i) {
      pivots_[panel.first + i] = static_cast<int>(panel.first + pivots[i] + 1);
    }
    if (panel.end() == n_) {
      swap_rows_of_l(lane, lu().down.block);
    }
  }

  /// Each column takes all the later swaps at once, while it is in the cache.
  void swap_rows_of_l(MpiLane& lane, Index block) {
    std::vector<Index> later;
    for (Index end = block; end < n_; end += block) {
      later.clear();
      for (Index i = end; i < n_; ++i) {
        later.push_back(pivots_[i] - 1 - end);
      }
      lane.swap_rows(lu().share(from(end), {end - block, block}), later);
    }
  }

  void update(MpiLane& lane, Precision precision, Range panel) {
    const Range rest = from(panel.end());
    const MatrixView<F> l = spread(lane, Along::row, lu().across.owner(panel.first),
                                   lu().share(from(panel.first), panel), panel.count, l_);

    // U12 ← L11⁻¹ A12
    const MatrixView<F> a12 = lu().share(panel, rest);
    if (!a12.empty()) {
      lane.solve_triangular(unit_lower, unscaled(l.row_range(0, panel.count)), a12);
    }
    const MatrixView<F> u12 =
        spread(lane, Along::column, lu().down.owner(panel.first), a12, panel.count, u_);

    // A22ᵀ ← A22ᵀ − U12ᵀ L21ᵀ, with both operands rounded. The kernel's C is row-major.
    const MatrixView<F> a22 = lu().share(rest, rest);
    if (!a22.empty()) {
      const MatrixView<F> l21 = l.row_range(l.rows() - a22.rows(), a22.rows());
      lane.subtract_product(
          lane.pack(precision, unscaled(u12.transpose()), unscaled(l21.transpose())), 0,
          a22.transpose());
    }
  }

  void find_order(const Grid& grid) {
    const std::vector<Index> pivots = gather_indices(grid, lu().down, pivots_);
    order_.resize(pivots.size());
    std::iota(order_.begin(), order_.end(), 0);
    for (Index i = 0; i < n_; ++i) {
      std::swap(order_[i], order_[std::clamp(pivots[i], i, n_ - 1)]);
    }
  }

  Index n_;
  std::optional<CyclicMatrix<F>> lu_;
  /// As ScaLAPACK keeps them.
  std::vector<int> pivots_;
  std::vector<Index> order_;
  Matrix<F, CpuLane> l_;
  Matrix<F, CpuLane> u_;
};

}  // namespace hone::detail
