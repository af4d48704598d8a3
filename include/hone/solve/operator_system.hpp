// `refine` behind its boundary.
#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "hone/core/task_ref.hpp"
#include "hone/cpu/lane.hpp"
#include "hone/refine/square_test.hpp"
#include "hone/solve/driver.hpp"

namespace hone::detail {

/// The caller's two functions as a `System`. Nothing is scaled, and there is nothing to factor.
template <class W>
class OperatorSystem {
 public:
  using Scalar = W;
  using Element = StandardOf<W>;
  using Function = TaskRef<const Element*, Element*>;
  static constexpr Method method = Method::custom;
  static constexpr bool classical_first = true;

  OperatorSystem(CpuLane& lane, Index n, Function multiply, double norm, Function solve)
      : lane_(lane),
        multiply_(multiply),
        solve_(solve),
        norms_{.relative = norm, .equilibrated = norm},
        embedding_{.length = n, .b = {0, n}, .x = {0, n}, .residual_rows = n} {}

  Goal select(const Options& options) const {
    return solution_goal<W>(embedding_.length, options.tolerance);
  }
  const Embedding<double>& embedding() const { return embedding_; }
  static std::optional<Workload> workload() { return std::nullopt; }
  static Factored factor(Rung /*rung*/, const Options& /*options*/, bool /*prefer_next_rung*/) {
    return {};
  }
  static void prepare(const Demand& /*demand*/) {}
  static double largest_believed_condition() { return doubtful_condition<W>; }
  double error_gain() const { return test_.error_gain(); }

  /// The elements of A are not to be had.
  static RowGoal row_goal(const Options& /*options*/, bool /*at_top*/, Index /*columns*/) {
    return {};
  }

  /// With no adjoint to hand, all there is to go by is the size of y = A⁻¹z.
  double condition(const Probes<CpuLane, W>& probes) const {
    return norms_.equilibrated * max_or_nan(largest_modulus(lane_, probes.y().col(0)),
                                            largest_modulus(lane_, probes.y().col(1)));
  }

  void first_iterates(MatrixView<W> b, MatrixView<W> x) { call(solve_, b, x); }

  void check(std::span<Iterate<W>> iterates, MatrixView<W> b, MatrixView<W> x, MatrixView<W> r) {
    call(multiply_, x, r);
    lane_.for_each(r.rows(), r.cols(), Scale<W>{r, -1, r});
    lane_.for_each(r.rows(), r.cols(), Add<W>{b, r});
    estimate(iterates, x, r);
  }

  void estimate(std::span<Iterate<W>> iterates, MatrixView<W> x, MatrixView<W> r) {
    test_.measure(lane_, norms_, iterates, x, r);
  }

  void precondition(MatrixView<W> r, MatrixView<W> z) { call(solve_, r, z); }
  void apply(MatrixView<W> z, MatrixView<W> w) { call(multiply_, z, w); }

 private:
  void call(Function function, ConstView<W> in, MatrixView<W> out) const {
    fill(lane_, out, 0);
    for (Index j = 0; j < in.cols(); ++j) {
      if (largest_modulus(lane_, in.col(j)) != 0) {
        function(reinterpret_cast<const Element*>(in.col(j).data()),
                 reinterpret_cast<Element*>(out.col(j).data()));
      }
    }
  }

  CpuLane& lane_;
  Function multiply_;
  Function solve_;
  SystemNorms<double> norms_;
  Embedding<double> embedding_;
  SquareTest<W> test_;
};

/// All that the driver sees of the caller's operator.
struct SquareShape {
  Index order;

  Index rows() const { return order; }
  Index cols() const { return order; }
};

inline void require_refinable(double norm, const Options& options) {
  validate(options);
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

template <class Function, class W>
Report refine_around(Function multiply, double norm, Function solve, ConstView<W> b,
                     MatrixView<W> x, const Options& options) {
  require_refinable(norm, options);
  CpuLane lane(default_kernels(), 0);
  Driver<CpuLane, OperatorSystem<W>> driver(lane, b.rows(), multiply, norm, solve);
  const Options one_rung = merge(options, {.fallback = false});
  Report report;
  driver.solve(SquareShape{b.rows()}, b, x, overlap_in_memory(b, x), one_rung, report);
  return report;
}

template <class T>
HONE_EXPORT Report refine_views(TaskRef<const T*, T*> multiply, double norm,
                                TaskRef<const T*, T*> solve, ConstView<T> b, MatrixView<T> x,
                                const Options& options) {
  return in_default_environment(
      [&] { return refine_around(multiply, norm, solve, internal(b), internal(x), options); });
}

}  // namespace hone::detail
