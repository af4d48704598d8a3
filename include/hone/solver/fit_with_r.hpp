// A fit that also gives R, which has the singular values of A.
#pragma once

#include "hone/solver/single_solve.hpp"

namespace hone::detail {

template <class Public, class Backend>
void fit_with_r(Backend& backend, ConstView<Public> a, ConstView<Public> b, MatrixView<Public> x,
                MatrixView<Public> r, const Options& given, Report& report) {
  using T = InternalOf<Public>;
  using W = WideOf<T>;
  using L = LaneOf<Backend>;
  L& lane = BackendAccess::lane(backend);
  in_default_environment([&] {
    const Options options = settled(lane, given, Method::qr);
    require_separate(a, x);
    require_shapes(a, options.operation, b, x);
    AugmentedSystem<L, T> system(lane, a.rows(), a.cols(), options, {.statistics = true});
    Solver<L, T> solver(lane, system);
    solver.assign(unscaled(internal(a)), false);
    solver.solve(internal(b), internal(x), overlap_in_memory(b, x), options, report);

    const Matrix<W, L> scaled(lane, r.rows(), r.cols());
    fill(lane, scaled.view(), not_a_number);
    if (solver.ladder().has_factors() && report.status != Status::not_converged) {
      if (!solver.ladder().at_top()) {
        solver.ladder().insist_on(own_precision<T>, options);
      }
      if (solver.ladder().factored().failure != Ending::cancelled) {
        system.qr().copy_r(lane, scaled.view());
      }
    }
    const bool has_scales = solver.ladder().has_factors();
    const Slot<RealOf<T>> scales{0, r.cols(), has_scales ? system.col_scales() : nullptr};
    for_each_by_column(lane, r.rows(), r.cols(), [&](Index j) {
      return Rescale<W, T, RealOf<T>>{scaled.col(j),       {},    0,
                                      -scales.exponent(j), false, internal(r).col(j)};
    });
  });
}

}  // namespace hone::detail
