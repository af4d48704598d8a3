// `Lu`, `Cholesky` and `Qr` behind their boundary.
#pragma once

#include <memory>

#include "hone/solver/determinant.hpp"
#include "hone/solver/plain_solver.hpp"
#include "hone/solver/single_solve.hpp"

namespace hone::detail {

template <Lane L, class Public, Method M>
class KeptSolver final : public KeptEngine<Public> {
  using T = InternalOf<Public>;

 public:
  KeptSolver(L& lane, Index rows, Index cols, const Options& options)
      : lane_(lane),
        options_(std::make_shared<const Options>(settled(lane, options, M))),
        system_(lane, rows, cols, *options_),
        solver_(lane, system_) {}

  Index rows() const override { return system_.rows(); }
  Index cols() const override { return system_.cols(); }
  Options options(const Options& call) const override { return merge(*options_, call); }

  void assign(ConstView<Public> a, bool keep_factors, bool own_copy) override {
    turns_->take([&] {
      if constexpr (M == Method::cholesky) {
        require_hermitian<L, T>(lane_, {internal(a), 1, 0}, options_->triangle);
      }
      const ConstView<T> staged = staged_a_.input(lane_, internal(a), own_copy);
      callers_a_ = own_copy ? staged : internal(a);
      solver_.assign(unscaled(staged), keep_factors);
    });
  }

  void factor() override {
    turns_->take([&] { solver_.factor(*options_); });
  }

  void solve(ConstView<Public> b, MatrixView<Public> x, const Options& call,
             Report& report) override {
    turns_->take([&] {
      const Options merged = options(call);
      validate(merged, M);
      require_separate(callers_a_, internal(x));
      require_shapes(system_, merged.operation, b, x);
      solver_.solve(internal(b), internal(x), overlap_in_memory(b, x), merged, report);
    });
  }

  LogDeterminant<Public> log_determinant(double tolerance) override {
    return turns_->take([&] { return find_log_determinant(lane_, solver_, *options_, tolerance); });
  }

  std::unique_ptr<PlainEngine<Public>> plain_factors() override {
    return turns_->take([&] {
      return std::make_unique<PlainSolver<L, Public, M>>(lane_, solver_, options_, turns_);
    });
  }

  std::vector<Index> row_order() override {
    return turns_->take([&] {
      return system_.factors() ? system_.factors()->row_order(lane_) : std::vector<Index>{};
    });
  }

 private:
  L& lane_;
  std::shared_ptr<const Options> options_;
  std::shared_ptr<Turns> turns_ = std::make_shared<Turns>();
  ConstView<T> callers_a_;
  Staging<T, L> staged_a_;
  SystemFor<L, T, M> system_;
  Solver<L, T> solver_;
};

template <Method M, class T, class Backend>
std::unique_ptr<KeptEngine<T>> make_engine(Backend& backend, Index rows, Index cols,
                                           const Options& options) {
  return in_default_environment([&] {
    return std::make_unique<KeptSolver<LaneOf<Backend>, T, M>>(BackendAccess::lane(backend), rows,
                                                               cols, options);
  });
}

}  // namespace hone::detail
