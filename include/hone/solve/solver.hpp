// The driver on one machine: brings the caller's matrices to the back end, and X back.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "hone/core/staging.hpp"
#include "hone/solve/driver.hpp"
#include "hone/solve/least_squares_system.hpp"
#include "hone/solve/small_systems.hpp"
#include "hone/solve/square_system.hpp"

namespace hone::detail {

template <class T>
void require_separate(ConstView<T> a, Input<T> x) {
  if (overlap_in_memory(a, x)) {
    throw_misuse("X shares memory with A, which is never changed");
  }
}

template <Lane L>
void require_valid(const L& lane, const Options& options) {
  validate(options);
  if (options.precision != Precision::automatic) {
    lane.kernel(options.precision);  // Throws if the back end lacks it.
  }
}

/// Checks the options, and names the precision if the back end insists on one.
template <Lane L>
Options settled(const L& lane, Options options) {
  require_valid(lane, options);
  if (options.precision == Precision::automatic) {
    options.precision = lane.policy().rates().forced;
  }
  return options;
}

template <Lane L, class T, Method M>
using SystemFor =
    std::conditional_t<M == Method::qr, LeastSquaresSystem<L, T>, SquareSystem<L, T, M>>;

/// It runs in the default floating-point environment. `Engine` describes the operations.
template <Lane L, class T, Method M>
class Solver {
 public:
  Solver(L& lane, Index rows, Index cols, const Options& options)
      : lane_(lane), options_(settled(lane, options)), driver_(lane, rows, cols, options_) {}

  const Options& options() const { return options_; }
  ConstView<T> matrix() const { return a_; }
  Driver<L, SystemFor<L, T, M>>& driver() { return driver_; }

  void assign(ConstView<T> a, bool keep_factors, bool own_copy) {
    driver_.matrix_changed(keep_factors);
    a_ = staged_a_.input(lane_, a, own_copy);
    callers_a_ = own_copy ? a_ : a;
  }

  void solve(ConstView<T> callers_b, MatrixView<T> callers_x, const Options& options,
             Report& report) {
    require_separate(callers_a_, callers_x);
    const ConstView<T> b = staged_b_.input(lane_, callers_b);
    const MatrixView<T> x = staged_x_.output(lane_, callers_x, options.use_initial_guess);
    if (driver_.solve(a_, b, x, overlap_in_memory(callers_b, callers_x), options, report)) {
      staged_x_.deliver(lane_, x, callers_x);
    }
  }

 private:
  L& lane_;
  ConstView<T> callers_a_;
  ConstView<T> a_;
  Staging<T, L> staged_a_;
  Staging<T, L> staged_b_;
  Staging<T, L> staged_x_;
  Options options_;
  Driver<L, SystemFor<L, T, M>> driver_;
};

template <Method M, Lane L, class T>
void solve_by_driver(L& lane, ConstView<T> a, ConstView<T> b, MatrixView<T> x,
                     const Options& options, Report& report) {
  Solver<L, T, M> solver(lane, a.rows(), a.cols(), options);
  solver.assign(a, false, false);
  solver.solve(b, x, solver.options(), report);
}

template <Method M, Lane L, class T>
void solve_on_lane(L& lane, ConstView<T> a, ConstView<T> b, MatrixView<T> x, const Options& options,
                   Report& report) {
  if constexpr (SolvesSmall<L, T, M>) {
    validate(options);
    require_separate(a, x);
    require_shapes(a, options.operation, b, x);
    if (solve_if_small<M>(lane, a, b, x, options, report)) {
      return;
    }
  }
  solve_by_driver<M>(lane, a, b, x, options, report);
}

template <Method M, class T, class Backend>
void solve_views(Backend& backend, ConstView<T> a, ConstView<T> b, MatrixView<T> x,
                 const Options& options, Report& report) {
  static_assert(Scalar<T>, "the scalar must be float, double, or a std::complex of either");
  in_default_environment([&] {
    solve_on_lane<M>(BackendAccess::lane(backend), internal(a), internal(b), internal(x), options,
                     report);
  });
}

}  // namespace hone::detail
