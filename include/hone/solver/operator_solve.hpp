// `refine` behind its boundary.
#pragma once

#include "hone/cpu/lane.hpp"
#include "hone/solver/solver.hpp"
#include "hone/system/operator_system.hpp"

namespace hone::detail {

inline void require_refinable(double norm, const Options& options) {
  validate(options, Method::custom);
  if (options.accuracy == Accuracy::full) {
    throw_misuse("refine cannot give Accuracy::full, since your product is rounded to FP64");
  }
  if (!(norm > 0 && std::isfinite(norm))) {
    throw_misuse("the norm of A is ", norm, ", but must be positive and finite");
  }
  if (options.precision != Precision::automatic || options.operation != Operation::none) {
    throw_misuse(
        "refine has no precision or operation to choose: they are those of your functions");
  }
}

/// The elements of A are not to be had, so the test is the normwise one.
template <class T>
HONE_EXPORT Report refine_views(TaskRef<const T*, T*> multiply, double norm,
                                TaskRef<const T*, T*> solve, ConstView<T> b, MatrixView<T> x,
                                const Options& given) {
  return in_default_environment([&] {
    require_refinable(norm, given);
    Options options = merge(given, {.fallback = false});
    options.tolerance = options.tolerance > 0 ? options.tolerance : usual_rounding<T>(b.rows());
    CpuLane lane(default_kernels(), 0);
    OperatorSystem<CpuLane, InternalOf<T>> system(lane, b.rows(), multiply, norm, solve);
    require_shapes(system, options.operation, b, x);
    Report report;
    Solver(lane, system).solve(internal(b), internal(x), overlap_in_memory(b, x), options, report);
    return report;
  });
}

}  // namespace hone::detail
