#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <type_traits>

#include "hone/cpu/cpu.hpp"
#include "hone/refine/square_test.hpp"
#include "hone/solve/eigen.hpp"
#include "hone/solve/verdict.hpp"

namespace hone {
namespace detail {

/// The caller's two functions as a `System`. Nothing is scaled, and there is nothing to factor.
template <class W, class Multiply, class Solve>
class OperatorSystem {
 public:
  using Scalar = W;
  static constexpr Method method = Method::custom;
  static constexpr bool classical_first = true;

  OperatorSystem(CpuLane& lane, Index n, Multiply& multiply, double norm, Solve& solve)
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
  static std::optional<Rung> rescue() { return std::nullopt; }
  static double largest_believed_condition() { return doubtful_condition<W>; }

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
  template <class Function>
  static void call(Function& function, ConstView<W> in, MatrixView<W> out) {
    for (Index j = 0; j < in.cols(); ++j) {
      using Element = StandardOf<W>;
      const Eigen::Map<const Eigen::VectorX<Element>> from(
          reinterpret_cast<const Element*>(in.col(j).data()), in.rows());
      Eigen::Map<Eigen::VectorX<Element>> to(reinterpret_cast<Element*>(out.col(j).data()),
                                             out.rows());
      to.setZero();
      if (!from.isZero(0)) {
        function(from, to);
      }
    }
  }

  CpuLane& lane_;
  Multiply& multiply_;
  Solve& solve_;
  SystemNorms<double> norms_;
  Embedding<double> embedding_;
  SquareTest<W> test_;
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

template <class Multiply, class Solve, class W>
Report refine_views(Multiply& multiply, double norm, Solve& solve, ConstView<W> b, MatrixView<W> x,
                    const Options& options) {
  require_refinable(norm, options);
  if (x.rows() != b.rows() || x.cols() != b.cols()) {
    throw_misuse("X is ", shape(x), ", but must be ", shape(b));
  }
  CpuLane lane(default_kernels(), 0);
  OperatorSystem<W, Multiply, Solve> system(lane, b.rows(), multiply, norm, solve);
  Ladder ladder(lane, system);
  RightHandSides<CpuLane, W> columns(lane);

  Report report;
  reset(report, Method::custom, b.cols());
  report.non_finite_at = columns.find_non_finite_input(b, x, options);
  if (report.non_finite_at) {
    report.status = Status::non_finite;
  } else if (b.rows() == 0) {
    describe_empty_system<W>(report, options.accuracy);
  } else {
    const Options one_rung = merge(options, {.fallback = false});
    report.status = solve_and_judge(system, ladder, columns, b, x, one_rung, report);
  }
  prepare_result(lane, report.status, overlap_in_memory(b, x), x);
  return report;
}

}  // namespace detail

/// Solves A X = B by the solvers' own refinement, around the caller's operator and approximate
/// solver.
///
/// multiply(x, y) sets y = A x in FP64, and solve(r, z) sets z ≈ A⁻¹r, as roughly and as variably
/// as it likes. Each gets two Eigen::Map vectors, of which the first is never zero and the second
/// starts as zero. They are also called for the two probes. `norm` is ‖A‖∞, or a lower bound on it.
///
/// B and X are MatrixViews or Eigen objects of `double` or `std::complex<double>`, and X may be B.
/// The test is that of `solve`, on the system as it is and on the residual that `multiply` gives.
/// The functions run in the default floating-point environment. What they throw passes through, and
/// leaves X as it was.
template <class Multiply, class Solve, detail::AnyMatrix B, detail::AnyMatrix X>
[[nodiscard]] Report refine(Multiply&& multiply, double norm, Solve&& solve, const B& b, X&& x,
                            const Options& options = {}) {
  using W = detail::InternalOf<detail::ScalarOf<B>>;
  static_assert(std::is_same_v<W, detail::WideOf<W>>, "refine needs residuals in FP64");
  const detail::Operand<detail::ScalarOf<B>> operand(b);
  const MatrixView<const W> rhs = detail::internal(operand.view());
  const MatrixView<W> solution = detail::internal(detail::writable_view(x));
  return detail::in_default_environment(
      [&] { return detail::refine_views(multiply, norm, solve, rhs, solution, options); });
}

/// The same, returning X as the kind of Eigen vector or matrix that B is.
template <class Multiply, class Solve, detail::EigenMatrix B>
[[nodiscard]] Solution<typename B::PlainObject> refine(Multiply&& multiply, double norm,
                                                       Solve&& solve, const B& b,
                                                       const Options& options = {}) {
  auto solution = detail::solution_for<Method::custom>(b, b.rows(), options.use_initial_guess);
  solution.report = hone::refine(multiply, norm, solve, b, solution.x, options);
  return solution;
}

}  // namespace hone
