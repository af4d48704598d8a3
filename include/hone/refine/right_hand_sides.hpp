// The caller's B and X, as columns of the scaled system. No column has any effect on another.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "hone/core/matrix.hpp"
#include "hone/refine/column.hpp"

namespace hone::detail {

/// The largest binary exponent in R b: −∞ if b is zero, and NaN if it is not finite. Forming R b
/// itself could overflow.
template <class E, class Real>
struct ScaledExponent : MaxReduction {
  ConstView<E> b;
  Slot<Real> slot;

  HONE_HOST_DEVICE Value operator()(Index i, Index j) const {
    const double size = max_or_nan(std::abs(real_part(b(i, j))), std::abs(imaginary_part(b(i, j))));
    if (size > 0 && size < infinity) [[likely]] {
      return exponent_of(size) + slot.exponent(i);
    }
    return size == 0 ? -infinity : not_a_number;
  }
};

/// to ← 2^exponent · (the slot's scales)^power · from, in one rounding.
template <class From, class To, class Real>
struct Rescale {
  ConstView<From> from;
  Slot<Real> slot;
  int power;
  int exponent;
  bool conjugated;
  MatrixView<To> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const auto value = static_cast<WideOf<From>>(conjugate_if(conjugated, from(i, j)));
    to(i, j) = static_cast<To>(times_power_of_two(value, exponent + power * slot.exponent(i)));
  }
};

/// Holds its own copies, so the caller's x may be b, and is not touched until `store`.
template <Lane L, class T>
class RightHandSides {
 public:
  using W = WideOf<T>;
  using Real = RealOf<T>;

  explicit RightHandSides(L& lane) : lane_(lane) {}

  /// Scales B, and any guess. Other iterates start as zero. Input that is not finite is replaced by
  /// zeros, so that its column can go along with the others.
  void load(const Embedding<Real>& embedding, ConstView<T> b, std::optional<ConstView<T>> guess,
            const Goal& goal) {
    embedding_ = embedding;
    b_.resize(lane_, embedding.length, b.cols());
    x_.resize(lane_, embedding.length, b.cols());
    fill(lane_, x_.view(), 0);
    if (embedding.b.count < embedding.length) {
      fill(lane_, b_.view(), 0);
    }
    find_exponents(b, embedding.b, exponents_);
    if (guess) {
      find_exponents(*guess, {}, other_exponents_);
    }
    columns_.clear();
    for (Index j = 0; j < b.cols(); ++j) {
      exponents_[j] = guess && std::isnan(other_exponents_[j]) ? not_a_number : exponents_[j];
      columns_.push_back(Column<W>{.b = b_.col(j), .x = x_.col(j), .goal = goal});
    }
    for_each_by_column(lane_, b.rows(), b.cols(), [&](Index j) {
      return rescaling(b.col(j), embedding.b, 1, exponent(j), embedding.b.in(b_.col(j)));
    });
    for (Index j = 0; j < b.cols(); ++j) {
      if (!is_finite(j)) {
        fill(lane_, b_.col(j), 0);
      } else if (guess && !is_zero(j)) {
        lane_.for_each(
            guess->rows(), 1,
            rescaling(guess->col(j), embedding.x, -1, exponent(j), embedding.x.in(x_.col(j))));
      }
    }
  }

  /// B̂ and X̂.
  ConstView<W> b() const { return b_.view(); }
  MatrixView<W> x() const { return x_.view(); }
  std::span<Column<W>> columns() { return columns_; }

  /// As in `Embedding`.
  int exponent(Index j) const { return is_zero(j) ? 0 : -static_cast<int>(exponents_[j]); }
  bool is_zero(Index j) const { return !std::isfinite(exponents_[j]); }
  /// Whether the column's input is finite, and after `find_overflows` its solution too.
  bool is_finite(Index j) const { return !std::isnan(exponents_[j]); }

  void find_overflows() {
    find_exponents(ConstView<W>(embedding_.x.in(x())), embedding_.x, other_exponents_);
    for (Index j = 0; j < std::ssize(columns_); ++j) {
      if (!(other_exponents_[j] - exponent(j) < std::numeric_limits<Real>::max_exponent)) {
        exponents_[j] = not_a_number;
      }
    }
  }

  /// Writes the solutions of the columns from `first` on, in the caller's variables. An element
  /// that is subnormal there is rounded once more.
  void store(Index first, MatrixView<T> x) {
    for_each_by_column(lane_, x.rows(), x.cols(), [&](Index j) {
      return rescaling(ConstView<W>(embedding_.x.in(x_.col(first + j))), embedding_.x, 1,
                       -exponent(first + j), x.col(j));
    });
  }

 private:
  template <class E>
  void find_exponents(ConstView<E> of, const Slot<Real>& slot, std::vector<double>& exponents) {
    exponents.resize(static_cast<std::size_t>(of.cols()));
    lane_.reduce(of.rows(), ScaledExponent<E, Real>{{}, of, slot}, std::span(exponents));
  }

  template <class From, class To>
  Rescale<From, To, Real> rescaling(ConstView<From> from, const Slot<Real>& slot, int power, int by,
                                    MatrixView<To> to) const {
    return {from, slot, power, by, embedding_.conjugated, to};
  }

  L& lane_;
  Embedding<Real> embedding_;
  Matrix<W, L> b_;
  Matrix<W, L> x_;
  std::vector<Column<W>> columns_;
  std::vector<double> exponents_;
  std::vector<double> other_exponents_;
};

}  // namespace hone::detail
