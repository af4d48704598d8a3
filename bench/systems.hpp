// The seeded systems that are timed.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <random>
#include <span>
#include <vector>

template <class T>
struct System {
  Eigen::MatrixX<T> a;
  Eigen::MatrixX<T> b;
};

template <class T>
Eigen::MatrixX<T> uniform_matrix(Eigen::Index rows, Eigen::Index cols, std::uint64_t seed) {
  std::mt19937_64 generator(seed);
  std::uniform_real_distribution<T> uniform(-1, 1);
  return Eigen::MatrixX<T>::NullaryExpr(rows, cols, [&] { return uniform(generator); });
}

inline System<double> uniform_system(int n, int right_hand_sides = 1) {
  return {uniform_matrix<double>(n, n, 1), uniform_matrix<double>(n, right_hand_sides, 2)};
}

inline System<double> dominant_system(int n) {
  System<double> system = uniform_system(n);
  system.a.diagonal().array() += n;
  return system;
}

inline System<std::complex<double>> complex_system(int n, int columns = 1) {
  const std::complex<double> i(0, 1);
  return {uniform_matrix<double>(n, n, 1) + i * uniform_matrix<double>(n, n, 3),
          uniform_matrix<double>(n, columns, 2) + i * uniform_matrix<double>(n, columns, 4)};
}

/// By Wigner's law the eigenvalues fill an interval, which the diagonal moves to give κ near 100.
inline System<double> definite_system(int n) {
  System<double> system = uniform_system(n);
  system.a = Eigen::MatrixXd(system.a.selfadjointView<Eigen::Lower>());
  system.a.diagonal().array() += 1.02 * 2 * std::sqrt(n / 3.0);
  return system;
}

inline System<double> gaussian_system(int m, int n) {
  std::mt19937_64 generator(1);
  std::normal_distribution<double> normal;
  const auto draw = [&] { return normal(generator); };
  return {Eigen::MatrixXd::NullaryExpr(m, n, draw), Eigen::MatrixXd::NullaryExpr(m, 1, draw)};
}

/// The columns share a large mean, which gives κ near 250.
inline System<double> correlated_system(int m, int n) {
  System<double> system = gaussian_system(m, n);
  system.a.array() += 10;
  return system;
}

/// Multiplies on the right by random signs and a Hadamard matrix, whose order is a power of two.
inline void mix_columns(Eigen::MatrixXd& a, std::uint64_t seed) {
  const Eigen::Index n = a.cols();
  a.array().rowwise() *= uniform_matrix<double>(1, n, seed).row(0).array().sign() / std::sqrt(n);
  for (Eigen::Index half = 1; half < n; half *= 2) {
    for (Eigen::Index j = 0; j < n; ++j) {
      if ((j & half) == 0) {
        const Eigen::VectorXd first = a.col(j);
        a.col(j) += a.col(j + half);
        a.col(j + half) = first - a.col(j + half);
      }
    }
  }
}

/// The singular values fall geometrically from 1 to 1 / κ. n is a power of two.
inline System<double> geometric_system(int n, double condition) {
  constexpr int mixings_on_each_side = 3;
  const Eigen::VectorXd spectrum = Eigen::ArrayXd::LinSpaced(n, 0, -std::log(condition)).exp();
  Eigen::MatrixXd a = spectrum.asDiagonal();
  for (int seed = 0; seed < 2 * mixings_on_each_side; ++seed) {
    mix_columns(a, seed);
    a.transposeInPlace();
  }
  return {a, uniform_matrix<double>(n, 1, 2)};
}

/// Uniform in [−1, 1]ᵈ, one in each column.
inline Eigen::MatrixXd random_points(int dimensions, int count) {
  return uniform_matrix<double>(dimensions, count, 5);
}

/// In the order of their first coordinate.
inline Eigen::MatrixXd sorted(Eigen::MatrixXd points) {
  std::sort(points.row(0).begin(), points.row(0).end());
  return points;
}

/// Element (i, j) is a function of the distance between points i and j.
template <class Function>
Eigen::MatrixXd radial_matrix(const Eigen::MatrixXd& points, const Function& function) {
  return Eigen::MatrixXd::NullaryExpr(points.cols(), points.cols(),
                                      [&](Eigen::Index i, Eigen::Index j) {
                                        return function((points.col(i) - points.col(j)).norm());
                                      });
}

/// The covariance of a Gaussian process, with this variance of the noise.
inline System<double> kernel_system(const Eigen::MatrixXd& points, double noise, int columns = 1) {
  Eigen::MatrixXd a = radial_matrix(points, [](double r) { return std::exp(-4 * r * r); });
  a.diagonal().array() += noise;
  return {a, uniform_matrix<double>(a.rows(), columns, 2)};
}

/// Matérn's covariance of smoothness 1/2, 3/2 or 5/2, for `degree` 0, 1 or 2.
inline System<double> matern_system(const Eigen::MatrixXd& points, int degree, double noise) {
  Eigen::MatrixXd a = radial_matrix(points, [&](double r) {
    return (1 + (degree > 0 ? 3 * r : 0) + (degree > 1 ? 3 * r * r : 0)) * std::exp(-3 * r);
  });
  a.diagonal().array() += noise;
  Eigen::MatrixXd b = uniform_matrix<double>(a.rows(), 1, 2);
  return {std::move(a), std::move(b)};
}

/// Laplace's single layer on an ellipsoid. Each point has a panel as wide as its four nearest
/// neighbours are far.
inline System<double> single_layer_system(int n) {
  const Eigen::ArrayXd places = Eigen::ArrayXd::LinSpaced(n, 0.5, n - 0.5);
  const Eigen::ArrayXd z = 1 - 2 * places / n;
  const Eigen::ArrayXd angles = 2 * std::numbers::pi * std::numbers::phi * places;
  Eigen::MatrixXd points(n, 3);
  points << (1 - z * z).sqrt() * angles.cos(), 0.7 * (1 - z * z).sqrt() * angles.sin(), 0.4 * z;
  System<double> system{radial_matrix(points.transpose(), [](double r) { return r; }),
                        uniform_matrix<double>(n, 1, 2)};
  for (int j = 0; j < n; ++j) {
    std::array<double, 5> nearest{};
    std::ranges::partial_sort_copy(std::span(&system.a(0, j), n), nearest);
    const double width = (nearest[1] + nearest[2] + nearest[3] + nearest[4]) / 4;
    system.a(j, j) = width / 3.5;
    system.a.col(j) = width * width / system.a.col(j).array();
  }
  return system;
}

/// Interpolation by r² log r in two dimensions or r³ in three, bordered by a linear polynomial.
inline System<double> spline_system(const Eigen::MatrixXd& points) {
  const Eigen::Index dimensions = points.rows();
  const Eigen::Index count = points.cols();
  const Eigen::Index n = count + dimensions + 1;
  System<double> system{Eigen::MatrixXd::Zero(n, n), uniform_matrix<double>(n, 1, 2)};
  system.a.topLeftCorner(count, count) = radial_matrix(
      points, [&](double r) { return r == 0 ? 0 : r * r * (dimensions == 2 ? std::log(r) : r); });
  system.a.block(count, 0, dimensions, count) = points;
  system.a.row(n - 1).head(count).setOnes();
  system.a.topRightCorner(count, n - count) =
      system.a.bottomLeftCorner(n - count, count).transpose().eval();
  system.b.bottomRows(n - count).setZero();
  return system;
}

inline System<double> spline_system(int n, int dimensions) {
  return spline_system(random_points(dimensions, n - dimensions - 1));
}

/// The same system, with its unknowns and equations in a random order.
inline System<double> shuffled(const System<double>& system) {
  std::vector<Eigen::Index> order(system.a.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937_64(6));
  return {system.a(order, order), system.b(order, Eigen::all)};
}
