// `Lu`, `Cholesky` and `Qr` behind their boundary.
#pragma once

#include <memory>

#include "hone/solve/determinant.hpp"
#include "hone/solve/plain_solver.hpp"
#include "hone/solve/solver.hpp"

namespace hone::detail {

template <Lane L, class Public, Method M>
class KeptSolver final : public KeptEngine<Public> {
  using T = InternalOf<Public>;

 public:
  KeptSolver(L& lane, Index rows, Index cols, const Options& options)
      : lane_(lane), solver_(lane, rows, cols, options) {}

  Index rows() const override { return solver_.matrix().rows(); }
  Index cols() const override { return solver_.matrix().cols(); }
  Options options(const Options& call) const override { return merge(solver_.options(), call); }

  void assign(ConstView<Public> a, bool keep_factors, bool own_copy) override {
    in_default_environment([&] { solver_.assign(internal(a), keep_factors, own_copy); });
  }

  void factor() override {
    in_default_environment([&] { solver_.driver().factor(solver_.matrix(), solver_.options()); });
  }

  void solve(ConstView<Public> b, MatrixView<Public> x, const Options& call,
             Report& report) override {
    in_default_environment([&] { solver_.solve(internal(b), internal(x), options(call), report); });
  }

  LogDeterminant<Public> log_determinant(double tolerance) override {
    return in_default_environment([&]() -> LogDeterminant<Public> {
      if (!(tolerance >= 0)) {
        throw_misuse("the determinant's tolerance is ", tolerance, ", but must be at least 0");
      }
      if (solver_.matrix().empty()) {
        return {0, 1, 0, Status::ok, own_precision<T>};
      }
      auto& driver = solver_.driver();
      if (const Status status = driver.scale(solver_.matrix()); status != Status::ok) {
        return {.status = status};
      }
      return find_log_determinant(lane_, driver.system(), driver.ladder(), solver_.options(),
                                  tolerance);
    });
  }

  std::unique_ptr<PlainEngine<Public>> plain_factors() override {
    return in_default_environment([&] {
      auto& driver = solver_.driver();
      const Status status = driver.scale(solver_.matrix());
      auto plain = std::make_unique<PlainSolver<L, Public, M>>(lane_, rows(), cols(), status);
      if (status == Status::ok && !solver_.matrix().empty()) {
        driver.ladder().insist_on(own_precision<T>, solver_.options());
        plain->take(driver.system(), driver.ladder().failure());
      }
      return plain;
    });
  }

  std::vector<Index> row_order() override {
    if constexpr (M == Method::lu) {
      return solver_.driver().system().row_order();
    }
    return {};
  }

 private:
  L& lane_;
  Solver<L, T, M> solver_;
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
