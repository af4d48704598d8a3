#include "scaling.hpp"

#include <cmath>

namespace {

using Sizes = Eigen::MatrixX<long double>;
using Scales = Eigen::VectorX<long double>;

/// The powers of two s that bring sᵖ · size into [1, 2ᵖ).
Scales scales_for(const Scales& sizes, int power = 1) {
  return sizes.unaryExpr([&](long double size) {
    return size > 0 ? std::exp2(-std::floor(std::logb(size) / power)) : 1;
  });
}

Scales without_zeros(const Scales& sizes) {
  return (sizes.array() > 0).select(sizes, 1);
}

Scales row_sizes(const Sizes& a, const Scales& units) {
  return (a * units.asDiagonal()).rowwise().maxCoeff();
}

bool are_spread(const Scales& sizes) {
  constexpr long double wide = 4096;
  return ((sizes.array() > 0) && (sizes.array() * wide < sizes.maxCoeff())).any();
}

/// log₂ of the product of all the scales, when the rows are divided by these sizes.
long double merit(const Sizes& a, const Scales& sizes) {
  const Scales rows = without_zeros(sizes);
  const Scales cols = without_zeros(row_sizes(a.transpose(), rows.cwiseInverse()));
  return -(rows.array().log().sum() + cols.array().log().sum()) / std::log(2.0L);
}

/// The scales that bring the mean exponent in each row of A · diag(units) to zero.
Scales level_exponents(const Sizes& a, const Scales& units) {
  return Scales::NullaryExpr(a.rows(), [&](Index i) {
    long double sum = 0;
    for (Index j = 0; j < a.cols(); ++j) {
      sum += a(i, j) > 0 ? std::ilogb(a(i, j) * units(j)) : 0;
    }
    const auto count = static_cast<long double>((a.row(i).array() > 0).count());
    return std::exp2(count > 0 ? -std::trunc(sum / count) : 0);
  });
}

/// In the caller's units, or in those of the columns' largest or typical elements.
Scales best_row_sizes(const Sizes& a) {
  constexpr long double clear_gain = 8;
  const Scales ones = Scales::Ones(a.rows());
  const Scales col_sizes = row_sizes(a.transpose(), ones);
  Scales best = row_sizes(a, ones);
  if (!are_spread(best) || !are_spread(col_sizes)) {
    return best;
  }
  const auto sweep = [&](const Scales& units) {
    return level_exponents(a.transpose(), level_exponents(a, units));
  };
  long double best_merit = merit(a, best) + clear_gain;
  for (const Scales& units :
       {Scales(without_zeros(col_sizes).cwiseInverse()), sweep(sweep(ones))}) {
    const Scales sizes = row_sizes(a, units);
    if (const long double value = merit(a, sizes); value > best_merit) {
      best_merit = value;
      best = sizes;
    }
  }
  return best;
}

}  // namespace

std::pair<Scales, Scales> scales_of(const System& system) {
  Sizes a = system.a.cwiseAbs().cast<long double>();
  if (system.method == Method::cholesky) {
    const Scales both = scales_for(a.diagonal(), 2);
    return {both, both};
  }
  if (system.method == Method::qr && a.rows() < a.cols()) {
    return {scales_for(a.rowwise().norm()), Scales::Ones(a.cols())};
  }
  if (system.method == Method::qr) {
    return {Scales::Ones(a.rows()), scales_for(a.colwise().norm())};
  }
  if (system.by_adjoint) {
    a.transposeInPlace();
  }
  const Scales rows = scales_for(best_row_sizes(a));
  const Scales cols = scales_for(row_sizes(a.transpose(), rows));
  return system.by_adjoint ? std::pair(cols, rows) : std::pair(rows, cols);
}
