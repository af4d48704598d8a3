// The driver on one machine: brings the caller's matrices to the back end, and X back.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "hone/core/staging.hpp"
#include "hone/solve/driver.hpp"
#include "hone/solve/least_squares_system.hpp"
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

template <Lane L, class T, Method M>
using SystemFor =
    std::conditional_t<M == Method::qr, LeastSquaresSystem<L, T>, SquareSystem<L, T, M>>;

template <Lane L, class Public, Method M>
class Solver final : public Engine<Public> {
  using T = InternalOf<Public>;

 public:
  Solver(L& lane, Index rows, Index cols, Options options)
      : lane_(lane), options_(std::move(options)), driver_(lane, rows, cols, options_) {
    require_valid(lane, options_);
    if (options_.precision == Precision::automatic) {
      options_.precision = lane.policy().rates().forced;
    }
  }

  Index rows() const override { return a_.rows(); }
  Index cols() const override { return a_.cols(); }
  Options options(const Options& call) const override { return merge(options_, call); }

  void assign(ConstView<Public> a, bool keep_factors, bool own_copy) override {
    driver_.matrix_changed(keep_factors);
    in_default_environment([&] { a_ = staged_a_.input(lane_, internal(a), own_copy); });
    callers_a_ = own_copy ? a_ : internal(a);
  }

  void factor() override {
    in_default_environment([&] { driver_.factor(a_, options_); });
  }

  void solve(ConstView<Public> b, MatrixView<Public> x, const Options& call,
             Report& report) override {
    in_default_environment(
        [&] { stage_and_solve(internal(b), internal(x), options(call), report); });
  }

 private:
  void stage_and_solve(ConstView<T> callers_b, MatrixView<T> callers_x, const Options& options,
                       Report& report) {
    require_separate(callers_a_, callers_x);
    const ConstView<T> b = staged_b_.input(lane_, callers_b);
    const MatrixView<T> x = staged_x_.output(lane_, callers_x, options.use_initial_guess);
    if (driver_.solve(a_, b, x, overlap_in_memory(callers_b, callers_x), options, report)) {
      staged_x_.deliver(lane_, x, callers_x);
    }
  }

  L& lane_;
  ConstView<T> callers_a_;
  ConstView<T> a_;
  Staging<T, L> staged_a_;
  Staging<T, L> staged_b_;
  Staging<T, L> staged_x_;
  Options options_;
  Driver<L, SystemFor<L, T, M>> driver_;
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
