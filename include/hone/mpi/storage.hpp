// Block-cyclic matrices that hone owns, and the scaled copy of A from which factors are made.
#pragma once

#include <optional>

#include "hone/factor/factored.hpp"
#include "hone/mpi/lane.hpp"

namespace hone::detail {

/// Its contents start undefined.
template <class F>
class CyclicMatrix {
 public:
  CyclicMatrix(MpiLane& lane, const Axis& down, const Axis& across) {
    require_addressable(padded_length<F>(down.count()), across.count());
    storage_.resize(lane, down.count(), across.count());
    view_ = {storage_.view(), down, across, lane.grid().context};
  }

  const Cyclic<F>& view() const { return view_; }

 private:
  Matrix<F, CpuLane> storage_;
  Cyclic<F> view_;
};

/// Whether factors with blocks of about this width can lie as `a` does.
template <class T>
bool suits_factors(const DistributedView<T>& a, Index block) {
  const Index own = a.stored.down.block;
  return !a.transposed && own == a.stored.across.block && 2 * own >= block &&
         own <= std::min(slab_depth / parts_in<T>, 4 * block);
}

/// Room for a matrix like `a`, in square blocks of about this width.
template <class F, class T>
CyclicMatrix<F> room_for(MpiLane& lane, const DistributedView<T>& a, Index block) {
  Axis down = a.stored.down.resized(a.rows());
  Axis across = a.stored.across.resized(a.cols());
  if (!suits_factors(a, block)) {
    down.block = block;
    across.block = block;
  }
  return {lane, down, across};
}

/// to ← a, scaled and converted. Of a Hermitian matrix, only the lower triangle is sure to be set.
template <class F, class T>
void copy_distributed(MpiLane& lane, const DistributedView<T>& a, const Cyclic<F>& to) {
  const bool in_place = !a.transposed && to.down.block == a.down().block &&
                        to.across.block == a.across().block && to.down.source == a.down().source &&
                        to.across.source == a.across().source;
  const LocalShare share(a);
  if (in_place && a.hermitian) {
    share.for_each_strip([&](Range crossing, Range below, Range cols) {
      const Range rows{crossing.first, crossing.count + below.count};
      lane.copy(share.block(rows, cols), part(to.local, rows, cols));
    });
  } else if (in_place) {
    lane.copy(share.view(), to.local);
  } else {
    using scalapack::first;
    using scalapack::Number;
    const CyclicMatrix<F> converted(lane, a.stored.down, a.stored.across);
    const Cyclic<F>& from = converted.view();
    lane.copy(share.view(), a.transposed ? from.local.transpose() : from.local);
    const F one = 1;
    const F zero = 0;
    lane.grid().all.agree();
    scalapack::geadd<F>(a.transposed ? "T" : "N", Number(a.rows()), Number(a.cols()), &one,
                        from.local.data(), &first, &first, from.descriptor().data(), &zero,
                        to.local.data(), &first, &first, to.descriptor().data());
  }
}

template <class F>
std::optional<Ending> pivot_failure(MpiLane& lane, const Cyclic<F>& factors) {
  double fault = PivotFault<F>::none;
  factors.for_each_diagonal(
      [&](Index /*i*/, F element) { fault = std::max(fault, PivotFault<F>::of(element)); });
  return PivotFault<F>::ending(lane.grid().all.largest(fault));
}

/// A block that one rank of each process row, or column, has: in place there, and in the workspace
/// on the others.
template <class F>
MatrixView<F> spread(MpiLane& lane, Along along, int source, MatrixView<F> own, Index width,
                     Matrix<F, CpuLane>& workspace) {
  const Grid& grid = lane.grid();
  const bool in_row = along == Along::row;
  if (source != (in_row ? grid.col : grid.row)) {
    workspace.resize(lane, in_row ? own.rows() : width, in_row ? width : own.cols());
    own = workspace.view();
  }
  grid.all.agree();
  grid.broadcast(along, source, own);
  return own;
}

}  // namespace hone::detail
