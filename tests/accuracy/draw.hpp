// What the families of matrices share.
#pragma once

#include <cblas.h>

#include <cmath>
#include <random>

#include "system.hpp"

using Complex = std::complex<double>;

/// What a family needs to know, and its source of randomness.
struct Draw {
  ScalarKind scalar;
  bool definite;
  std::mt19937_64 generator;
  /// There are at least as many rows as columns.
  Index rows = 0;
  Index cols = 0;
  double condition = 1;
  /// Set by a family whose matrix has less than full rank, or that has right-hand sides of its own.
  bool singular = false;
  MatrixXcd b{};

  /// The standard's distributions differ from one library to the next.
  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(generator() >> 11) * 0x1p-53;
  }

  /// 10 to a power between these.
  double decades(double low, double high) { return std::pow(10, uniform(low, high)); }

  Index below(Index count) { return static_cast<Index>(generator() % count); }

  MatrixXcd matrix(Index m, Index n) {
    return MatrixXcd::NullaryExpr(m, n, [&] {
      const double real = uniform(-1, 1);
      return Complex(real, scalar.complex ? uniform(-1, 1) : 0);
    });
  }

  /// For families that are hopeless beyond a small order.
  void limit_order(Index order) {
    const Index extra = rows - cols;
    cols = 1 + (cols - 1) % order;
    rows = cols + extra;
  }
};

struct Family {
  std::string_view name;
  MatrixXcd (*make)(Draw&);
};

inline MatrixXcd times(const MatrixXcd& a, const MatrixXcd& b) {
  const auto m = static_cast<int>(a.rows());
  const auto k = static_cast<int>(a.cols());
  if (a.imag().isZero(0) && b.imag().isZero(0)) {
    const Eigen::MatrixXd left = a.real();
    const Eigen::MatrixXd right = b.real();
    Eigen::MatrixXd c = Eigen::MatrixXd::Zero(a.rows(), b.cols());
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, static_cast<int>(b.cols()), k, 1,
                left.data(), std::max(m, 1), right.data(), std::max(k, 1), 1, c.data(),
                std::max(m, 1));
    return c.cast<Complex>();
  }
  MatrixXcd c = MatrixXcd::Zero(a.rows(), b.cols());
  const Complex one = 1;
  cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, static_cast<int>(b.cols()), k, &one,
              a.data(), std::max(m, 1), b.data(), std::max(k, 1), &one, c.data(), std::max(m, 1));
  return c;
}

/// A itself, or AᴴA where a definite matrix is wanted.
inline MatrixXcd definite_if_wanted(const Draw& draw, const MatrixXcd& a) {
  return draw.definite ? times(a.adjoint(), a) : a;
}

/// Gives a real pattern complex phases, which change no singular value.
inline MatrixXcd with_phases(Draw& draw, const MatrixXcd& a) {
  if (!draw.scalar.complex) {
    return a;
  }
  const Eigen::VectorXcd phases = draw.matrix(a.rows(), 1).array().sign();
  if (draw.b.size() > 0) {
    draw.b = phases.asDiagonal() * draw.b;
  }
  return phases.asDiagonal() * a * phases.head(a.cols()).conjugate().asDiagonal();
}
