// x ← T⁻¹x in FP64, for a block-cyclic triangle with square blocks and an x that every rank holds.
//
// ScaLAPACK's own solves would round x to the precision of T, and leave most ranks idle.
#pragma once

#include <algorithm>

#include "hone/mpi/lane.hpp"

namespace hone::detail {

/// The blocks are taken in groups. All the ranks first apply what is known to a whole group's rows,
/// which leaves only the work inside the group to be done in turn.
template <class F, class W>
class DistributedSubstitution {
 public:
  DistributedSubstitution(MpiLane& lane, TriangularPart shape, const DistributedView<F>& t,
                          MatrixView<W> x)
      : lane_(lane),
        shape_(shape),
        t_(t),
        x_(x),
        sums_(t.down().count(), x.cols()),
        known_(t.across().count(), x.cols()) {}

  void run() {
    constexpr Index least_group_rows = 1024;
    const Index block = t_.down().block;
    const Index group_rows =
        block * std::max<Index>(ceil_div(least_group_rows, block), t_.down().processes);
    const Range all{0, t_.rows()};
    in_order(all, group_rows, [&](Range group) {
      subtract(group, side(all, group, shape_.lower));
      in_order(group, block, [&](Range current) {
        solve_block(current);
        subtract(side(group, current, !shape_.lower), current);
      });
    });
  }

 private:
  static Range side(Range whole, Range inner, bool above) {
    return above ? Range{whole.first, inner.first - whole.first}
                 : Range{inner.end(), whole.end() - inner.end()};
  }

  template <class Visit>
  void in_order(Range whole, Index length, const Visit& visit) const {
    const Index count = ceil_div(whole.count, length);
    for (Index step = 0; step < count; ++step) {
      const Range next = piece(shape_.lower ? step : count - 1 - step, length, whole.count);
      visit(Range{whole.first + next.first, next.count});
    }
  }

  ScaledView<F> share(Range rows, Range cols) const {
    return t_.local().block(rows.first, cols.first, rows.count, cols.count);
  }

  /// This rank's part of sums[rows] ← sums[rows] − T[rows, cols] x[cols]
  void subtract(Range global_rows, Range global_cols) {
    const Range rows = t_.down().local(global_rows);
    const Range cols = t_.across().local(global_cols);
    if (rows.count > 0 && cols.count > 0) {
      lane_.multiply(-1, share(rows, cols), known_.view.row_range(cols.first, cols.count),
                     sums_.view.row_range(rows.first, rows.count));
    }
  }

  void solve_block(Range current) {
    const Grid& grid = lane_.grid();
    const Range rows = t_.down().local(current);
    const Range cols = t_.across().local(current);
    const int owner =
        grid.rank_at(t_.stored.down.owner(current.first), t_.stored.across.owner(current.first));
    const MatrixView<W> x = x_.row_range(current.first, current.count);
    Block<W> b(x.rows(), x.cols());
    lane_.copy(unscaled(sums_.view.row_range(rows.first, rows.count)),
               b.view.row_range(0, rows.count));
    grid.all.combine_at(owner, std::span(b.values), [](W& total, W term) { total += term; });
    if (grid.all.rank() == owner) {
      lane_.for_each(x.rows(), x.cols(), Add<W>{x, b.view});
      lane_.solve_triangular(shape_, share(rows, cols), b.view);
    }
    grid.all.broadcast(std::span(b.values), owner);
    lane_.copy(unscaled(b.view), x);
    lane_.copy(unscaled(b.view.row_range(0, cols.count)),
               known_.view.row_range(cols.first, cols.count));
  }

  MpiLane& lane_;
  TriangularPart shape_;
  DistributedView<F> t_;
  MatrixView<W> x_;
  /// For this rank's rows of T, and the solved x for its columns.
  Block<W> sums_;
  Block<W> known_;
};

template <class F, class W>
void solve_triangular(MpiLane& lane, TriangularPart shape, const DistributedView<F>& t,
                      MatrixView<W> x) {
  DistributedSubstitution<F, W>(lane, shape, t, x).run();
}

}  // namespace hone::detail
