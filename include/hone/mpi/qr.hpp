// ScaLAPACK's Householder QR. `QrFactors` describes the operations.
#pragma once

#include <optional>
#include <vector>

#include "hone/factor/qr.hpp"
#include "hone/mpi/storage.hpp"
#include "hone/mpi/triangular.hpp"

namespace hone::detail {

inline constexpr Index qr_block = 64;

/// The workspace is a whole block wide, however few the columns are.
inline Index qr_block_for(Index cols) {
  return std::min(qr_block, cols);
}

/// Calls routine(work, its length, info): to ask for that length, and then in earnest. It is a
/// block for each row and column of this rank's share of `a`, and one more, counted in 32 bits.
template <class F, class Routine>
void with_workspace(const Grid& grid, const Cyclic<F>& a, Index block, const Routine& routine) {
  // The answer may have been rounded to FP32.
  constexpr double margin = 1.001;
  const Index lines = a.local.rows() + a.local.cols() + 2 * block;
  require_addressable(static_cast<Index>(margin * static_cast<double>(lines)) + 1, block);
  F length = 0;
  int info = 0;
  grid.all.agree();
  routine(&length, scalapack::Number(-1), &info);
  std::vector<F> work(static_cast<std::size_t>(margin * real_part(length)) + 1);
  grid.all.agree();
  routine(work.data(), scalapack::Number(std::ssize(work)), &info);
  if (info != 0) {
    throw std::runtime_error(concatenate("hone: a ScaLAPACK routine returned ", info));
  }
}

/// Whole vectors as a block-cyclic matrix whose rows lie as those of `a`.
template <class F, class W>
CyclicMatrix<F> beside(MpiLane& lane, const Cyclic<F>& a, MatrixView<W> x) {
  CyclicMatrix<F> shares(lane, a.down.resized(x.rows()), a.across.resized(x.cols()));
  scatter(x, 0, shares.view());
  return shares;
}

/// x ← Q x or Qᴴx, in the precision of Q's reflections, which lie below the diagonal of `v`.
template <class F, class W>
void reflect(MpiLane& lane, const Cyclic<F>& v, std::vector<F>& tau, bool adjoint_q,
             MatrixView<W> x) {
  using scalapack::first;
  using scalapack::Number;
  // A correction can be too small for FP32.
  std::vector<int> exponents;
  for (Index j = 0; j < x.cols(); ++j) {
    const double largest = largest_modulus(lane, x.col(j));
    exponents.push_back(largest > 0 && std::isfinite(largest) ? exponent_of(largest) : 0);
  }
  lane.for_each(x.rows(), x.cols(),
                [&](Index i, Index j) { x(i, j) = times_power_of_two(x(i, j), -exponents[j]); });
  const CyclicMatrix<F> shares = beside(lane, v, x);
  const Cyclic<F>& c = shares.view();
  with_workspace<F>(lane.grid(), c, v.across.block, [&](F* work, const int* length, int* info) {
    scalapack::ormqr<F>("L", adjoint_q ? scalapack::adjoint_flag<F> : "N", Number(c.rows()),
                        Number(c.cols()), Number(v.cols()), v.local.data(), &first, &first,
                        v.descriptor().data(), tau.data(), c.local.data(), &first, &first,
                        c.descriptor().data(), work, length, info, 1, 1);
  });
  const Block<W> result = gather<W>(lane.grid(), c, {0, x.cols()});
  lane.for_each(x.rows(), x.cols(), [&](Index i, Index j) {
    x(i, j) = times_power_of_two(result.view(i, j), exponents[j]);
  });
}

/// The first rows of `a`, with zeros below the diagonal.
template <class F>
CyclicMatrix<F> upper_rows(MpiLane& lane, const Cyclic<F>& a, Index rows) {
  CyclicMatrix<F> r(lane, a.down.resized(rows), a.across);
  const MatrixView<F> local = r.view().local;
  lane.copy(unscaled(a.local.row_range(0, local.rows())), local);
  for_each_own(r.view(), {0, a.cols()},
               [](F& element, Index i, Index j) { element = i > j ? 0 : element; });
  return r;
}

template <class F>
class DistributedQr final : public OrthogonalFactors<MpiLane, WideOf<F>> {
 public:
  using W = WideOf<F>;

  DistributedQr(MpiLane& /*lane*/, Index /*m*/, Index /*n*/) {}

  template <class T>
  Factored factor(MpiLane& lane, const Ridged<DistributedView<T>>& unstacked,
                  const FactorProgress& progress) {
    const DistributedView<T>& a = unstacked.top;
    using scalapack::first;
    using scalapack::Number;
    v_.reset();
    r_.reset();
    v_ = room_for<F>(lane, a, qr_block_for(a.cols()));
    const Cyclic<F>& v = v_->view();
    copy_distributed(lane, a, v);
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    tau_.resize(static_cast<std::size_t>(v.local.cols() + 1));
    with_workspace<F>(lane.grid(), v, v.across.block, [&](F* work, const int* length, int* info) {
      scalapack::geqrf<F>(Number(v.rows()), Number(v.cols()), v.local.data(), &first, &first,
                          v.descriptor().data(), tau_.data(), work, length, info);
    });
    r_ = upper_rows(lane, v, v.cols());
    return {progress(1) ? pivot_failure(lane, r()) : Ending::cancelled};
  }

  const Cyclic<F>& r() const { return r_->view(); }

  void solve_r(MpiLane& lane, bool adjoint_solve, MatrixView<W> x) override {
    solve_triangular(lane, adjoint_solve ? upper.transpose() : upper,
                     adjoint_solve ? adjoint(r()) : unscaled(r()), x);
  }

  void apply_q(MpiLane& lane, bool adjoint_q, MatrixView<W> x) override {
    reflect(lane, v_->view(), tau_, adjoint_q, x);
  }

 private:
  std::optional<CyclicMatrix<F>> v_;
  std::optional<CyclicMatrix<F>> r_;
  std::vector<F> tau_;
};

}  // namespace hone::detail
