// Right-looking Cholesky, A = L Lᴴ, on a process grid. `CholeskyFactors` describes the operations.
#pragma once

#include <optional>

#include "hone/factor/cholesky.hpp"
#include "hone/factor/factors.hpp"
#include "hone/mpi/storage.hpp"
#include "hone/mpi/triangular.hpp"

namespace hone::detail {

template <class F>
class DistributedCholesky final : public Factors<MpiLane, WideOf<F>> {
 public:
  using W = WideOf<F>;

  DistributedCholesky(MpiLane& /*lane*/, Index n, Index /*cols*/) : n_(n) {}

  template <class T>
  Factored factor(MpiLane& lane, const DistributedView<T>& a, const FactorProgress& progress,
                  double first_shift) {
    l_.reset();
    l_ = room_for<F>(lane, a, lane.policy().blocking<F>(n_).inner);
    return factor_with_shifts(first_shift, [&](double shift) {
      copy_distributed(lane, a, l());
      l().for_each_diagonal([&](Index /*i*/, F& element) {
        element = from_parts<F>(real_part(element) * (1 + shift), 0);
      });
      Factored result = factor_in_place(lane, progress);
      result.shift = shift;
      return result;
    });
  }

  void solve(MpiLane& lane, bool /*adjoint_solve*/, MatrixView<W> b, MatrixView<W> x) override {
    lane.copy(unscaled(b), x);
    solve_triangular(lane, upper.transpose(), unscaled(l()), x);
    solve_triangular(lane, upper, adjoint(l()), x);
  }

 private:
  const Cyclic<F>& l() const { return l_->view(); }

  Factored factor_in_place(MpiLane& lane, const FactorProgress& progress) {
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    const Index block = !is_rounded(progress.precision) ? n_ : l().down.block;
    for (Index step = 0; step * block < n_; ++step) {
      const Range panel = piece(step, block, n_);
      if (!factor_diagonal(lane.grid(), panel)) {
        return {Ending::zero_pivot};
      }
      if (panel.end() < n_) {
        update(lane, progress.precision, panel);
      }
      if (!progress(share_done(n_ - panel.end(), n_))) {
        return {Ending::cancelled};
      }
    }
    return {pivot_failure(lane, l()) ? std::optional(Ending::zero_pivot) : std::nullopt,
            trailing_share(n_, block)};
  }

  bool factor_diagonal(const Grid& grid, Range panel) {
    const scalapack::Number corner(panel.first + 1);
    int info = 0;
    grid.all.agree();
    scalapack::potrf<F>("L", scalapack::Number(panel.count), l().local.data(), corner, corner,
                        l().descriptor().data(), &info, 1);
    return grid.all.largest(info) == 0;
  }

  void update(MpiLane& lane, Precision precision, Range panel) {
    const Range rest{panel.end(), n_ - panel.end()};

    // L21ᵀ ← conj(L11)⁻¹ A21ᵀ
    const MatrixView<F> l11 = spread(lane, Along::column, l().down.owner(panel.first),
                                     l().share(panel, panel), panel.count, diagonal_);
    const MatrixView<F> a21 = l().share(rest, panel);
    if (!a21.empty()) {
      lane.solve_triangular(upper.transpose(), adjoint(l11).transpose(), a21.transpose());
    }
    const MatrixView<F> for_rows =
        spread(lane, Along::row, l().across.owner(panel.first), a21, panel.count, for_rows_);
    const MatrixView<F> for_cols = turn_to_columns(lane, rest, for_rows);

    // A22ᵀ ← A22ᵀ − conj(L21) L21ᵀ, with both operands rounded, one block row at a time.
    const MatrixView<F> a22 = l().share(rest, rest);
    if (a22.empty()) {
      return;
    }
    auto product =
        lane.pack(precision, adjoint(for_cols).transpose(), unscaled(for_rows.transpose()));
    product.with_lows = true;
    for (Index i = 0; i < a22.rows(); i += l().down.block) {
      const Index height = std::min(l().down.block, a22.rows() - i);
      const Index end = l().down.global(l().down.count_below(rest.first) + i) + height;
      const Index width = l().across.local({rest.first, end - rest.first}).count;
      lane.subtract_product(product, i, a22.block(i, 0, height, width).transpose());
    }
  }

  /// The rows of L21 that match this rank's columns. Some rank of its process column has each.
  MatrixView<F> turn_to_columns(MpiLane& lane, Range rest, MatrixView<F> for_rows) {
    const Range cols = l().across.local(rest);
    for_cols_.resize(lane, cols.count, for_rows.cols());
    for (Index j = 0; j < cols.count; j += l().across.block) {
      const Index global = l().across.global(cols.first + j);
      const MatrixView<F> block =
          for_cols_.view().row_range(j, std::min(l().across.block, cols.count - j));
      if (l().down.owns(global)) {
        lane.copy(unscaled(for_rows.row_range(
                      l().down.local({rest.first, global - rest.first}).count, block.rows())),
                  block);
      }
    }
    lane.grid().all.agree();
    for (Index j = 0; j < cols.count; j += l().across.block) {
      lane.grid().broadcast(
          Along::column, l().down.owner(l().across.global(cols.first + j)),
          for_cols_.view().row_range(j, std::min(l().across.block, cols.count - j)));
    }
    return for_cols_.view();
  }

  Index n_;
  std::optional<CyclicMatrix<F>> l_;
  Matrix<F, CpuLane> diagonal_;
  Matrix<F, CpuLane> for_rows_;
  Matrix<F, CpuLane> for_cols_;
};

}  // namespace hone::detail
