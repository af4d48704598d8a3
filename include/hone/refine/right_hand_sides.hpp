// The caller's B and X, as columns of the scaled system.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "hone/refine/column.hpp"
#include "hone/refine/non_finite.hpp"
#include "hone/refine/probes.hpp"

namespace hone::detail {

/// Holds its own copies, so the caller's x may be b, and is not touched until `store`.
template <Lane L, class T>
class RightHandSides {
 public:
  using W = WideOf<T>;
  using Real = RealOf<T>;

  explicit RightHandSides(L& lane) : lane_(lane) {}

  /// Scales a finite B. Every iterate starts as zero.
  void load(const Embedding<Real>& embedding, ConstView<T> b, const Goal& goal) {
    embedding_ = embedding;
    for (Matrix<W, L>* block : {&b_, &x_}) {
      block->resize(lane_, embedding.length, b.cols());
      fill(lane_, block->view(), 0);
    }
    per_column_.resize(static_cast<std::size_t>(b.cols()));
    lane_.reduce(b.rows(), ScaledExponent<T>{{}, b, embedding.b}, std::span(per_column_));

    columns_.assign(2 * probe_count, {});
    for (Index j = 0; j < b.cols(); ++j) {
      const bool zero = std::isinf(per_column_[j]);
      const int exponent = zero ? 0 : -static_cast<int>(per_column_[j]);
      columns_.push_back({.b = b_.col(j),
                          .x = x_.col(j),
                          .goal = goal,
                          .exponent = exponent,
                          .errors = zero ? no_errors : Errors{}});
    }
    for_each_by_column(lane_, b.rows(), b.cols(), [&](Index j) {
      return rescaling(b.col(j), embedding.b, 1, *solutions()[j].exponent,
                       embedding.b.in(b_.col(j)));
    });
  }

  /// A guess for a zero column is passed over, since zero is exact.
  void load_guess(ConstView<T> x) {
    for (Index j = 0; j < x.cols(); ++j) {
      const Column<W>& column = solutions()[j];
      if (!column.passed()) {
        lane_.for_each(
            x.rows(), 1,
            rescaling(x.col(j), embedding_.x, -1, *column.exponent, embedding_.x.in(column.x)));
      }
    }
  }

  /// B̂ and X̂, without the probes.
  ConstView<W> b() const { return b_.view(); }
  MatrixView<W> x() const { return x_.view(); }

  /// The second pair of probes, the first pair and the solutions. The caller sets the probes.
  std::span<Column<W>> all() { return columns_; }
  std::span<Column<W>> probes(std::size_t pair) {
    return all().subspan((1 - pair) * probe_count, probe_count);
  }
  std::span<Column<W>> solutions() { return all().subspan(2 * probe_count); }

  /// Writes the solutions in the caller's variables. If one overflows, writes nothing and returns
  /// false. The right-hand sides are used up.
  bool store(MatrixView<T> x) {
    const MatrixView<T> staged(reinterpret_cast<T*>(b_.data()), x.rows(), x.cols());
    for_each_by_column(lane_, x.rows(), x.cols(), [&](Index j) {
      const Column<W>& column = solutions()[j];
      return rescaling(ConstView<W>(embedding_.x.in(column.x)), embedding_.x, 1, -*column.exponent,
                       staged.col(j));
    });
    if (find_non_finite(lane_, 'X', staged)) {
      return false;
    }
    lane_.copy(unscaled(staged), x);
    return true;
  }

 private:
  template <class From, class To>
  Rescale<From, To, Real> rescaling(ConstView<From> from, const Slot<Real>& slot, int power,
                                    int exponent, MatrixView<To> to) const {
    return {from, slot, power, exponent, embedding_.conjugated, to};
  }

  L& lane_;
  Embedding<Real> embedding_;
  Matrix<W, L> b_;
  Matrix<W, L> x_;
  std::vector<Column<W>> columns_;
  std::vector<double> per_column_;
};

}  // namespace hone::detail
