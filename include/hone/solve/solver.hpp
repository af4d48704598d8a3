// A problem from end to end: checks the call, finds bad input, and runs the ladder.
#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "hone/core/staging.hpp"
#include "hone/solve/engine.hpp"
#include "hone/solve/least_squares_system.hpp"
#include "hone/solve/square_system.hpp"
#include "hone/solve/verdict.hpp"

namespace hone::detail {

template <class A, class B, class X>
void require_shapes(const A& a, Operation operation, const B& b, const X& x) {
  if (b.rows() != equations(a, operation)) {
    throw_misuse("A is ", shape(a), ", so B must have ", equations(a, operation), " rows, but is ",
                 shape(b));
  }
  if (x.rows() != unknowns(a, operation) || x.cols() != b.cols()) {
    throw_misuse("X is ", shape(x), ", but must be ", unknowns(a, operation), " x ", b.cols());
  }
}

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

template <Lane L, class T, Method M>
using SystemFor =
    std::conditional_t<M == Method::qr, LeastSquaresSystem<L, T>, SquareSystem<L, T, M>>;

template <Lane L, class Public, Method M>
class Solver final : public Engine<Public> {
  using T = InternalOf<Public>;

 public:
  Solver(L& lane, Index rows, Index cols, Options options)
      : lane_(lane),
        options_(std::move(options)),
        system_(lane, rows, cols, options_),
        ladder_(lane, system_),
        columns_(lane) {
    require_valid(lane, options_);
    if (options_.precision == Precision::automatic) {
      options_.precision = lane.policy().rates().forced;
    }
  }

  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  Index rows() const override { return a_.rows(); }
  Index cols() const override { return a_.cols(); }
  Options options(const Options& call) const override { return merge(options_, call); }

  void assign(ConstView<Public> a, bool keep_factors, bool own_copy) override {
    examined_ = false;
    ladder_.matrix_changed(keep_factors);
    in_default_environment([&] { a_ = staged_a_.input(lane_, internal(a), own_copy); });
    callers_a_ = own_copy ? a_ : internal(a);
  }

  void factor() override {
    in_default_environment([&] {
      if (!a_.empty() && examine() == Status::ok) {
        ladder_.factor_ahead(options_);
      }
    });
  }

  void solve(ConstView<Public> b, MatrixView<Public> x, const Options& call,
             Report& report) override {
    in_default_environment(
        [&] { stage_and_solve(internal(b), internal(x), options(call), report); });
  }

 private:
  using S = SystemFor<L, T, M>;

  void stage_and_solve(ConstView<T> callers_b, MatrixView<T> callers_x, const Options& options,
                       Report& report) {
    validate(options);
    require_shapes(callers_a_, options.operation, callers_b, callers_x);
    require_separate(callers_a_, callers_x);
    const ConstView<T> b = staged_b_.input(lane_, callers_b);
    const MatrixView<T> x = staged_x_.output(lane_, callers_x, options.use_initial_guess);
    solve_staged(b, x, options, report);
    if (prepare_result(lane_, report.status, overlap_in_memory(callers_b, callers_x), x)) {
      staged_x_.deliver(lane_, x, callers_x);
    }
  }

  void solve_staged(ConstView<T> b, MatrixView<T> x, const Options& options, Report& report) {
    reset(report, M, b.cols());
    const Status at_a_glance = a_.empty() ? Status::ok : examine();
    const auto triangle = M == Method::cholesky ? std::optional(options.triangle) : std::nullopt;
    report.non_finite_at = at_a_glance == Status::non_finite
                               ? columns_.find_non_finite('A', a_, triangle)
                               : columns_.find_non_finite_input(b, x, options);
    if (report.non_finite_at || at_a_glance != Status::ok) {
      report.attempts.clear();
      report.status = report.non_finite_at ? Status::non_finite : at_a_glance;
    } else if (a_.empty()) {
      fill(lane_, x, 0);
      describe_empty_system<T>(report, options.accuracy);
    } else {
      report.status = solve_and_judge(lane_, system_, ladder_, columns_, b, x, options, report);
    }
  }

  /// Scales a new matrix, which shows whether there is any use in factoring it.
  Status examine() {
    if (!examined_) {
      [[maybe_unused]] const auto phase = lane_.phase("hone: scale");
      ladder_.matrix_changed(system_.assign(unscaled(a_), ladder_.has_factors()));
      examined_ = true;
    }
    return system_.status_at_a_glance();
  }

  L& lane_;
  ConstView<T> callers_a_;
  ConstView<T> a_;
  Staging<T, L> staged_a_;
  Staging<T, L> staged_b_;
  Staging<T, L> staged_x_;
  bool examined_ = false;
  Options options_;
  S system_;
  Ladder<L, S> ladder_;
  RightHandSides<L, T> columns_;
};

template <Method M, class T, class Backend>
std::unique_ptr<Engine<T>> make_engine(Backend& backend, Index rows, Index cols,
                                       const Options& options) {
  return in_default_environment([&] {
    return std::make_unique<Solver<LaneOf<Backend>, T, M>>(BackendAccess::lane(backend), rows, cols,
                                                           options);
  });
}

}  // namespace hone::detail
