// Poisson's equation in a cube, with no matrix stored: hone::refine around conjugate gradients
// whose vectors are packed FP21. The inner solver is good to a few digits, and refinement adds the
// rest.

#include <hone/hone.hpp>
#include <iostream>
#include <numbers>
#include <span>

namespace {

using Eigen::Index;
using hone::PackedFp21;

constexpr Index side = 48;
constexpr Index plane_size = side * side;
constexpr Index unknowns = side * plane_size;
constexpr double operator_norm = 12;

/// The seven-point stencil in one plane of the grid. Beyond the boundary everything is zero.
template <class Real>
Eigen::ArrayX<Real> laplacian(const Eigen::ArrayX<Real>& below, const Eigen::ArrayX<Real>& plane,
                              const Eigen::ArrayX<Real>& above) {
  Eigen::ArrayX<Real> result = 6 * plane - below - above;
  auto out = result.reshaped(side, side);
  const auto in = plane.reshaped(side, side);
  out.topRows(side - 1) -= in.bottomRows(side - 1);
  out.bottomRows(side - 1) -= in.topRows(side - 1);
  out.leftCols(side - 1) -= in.rightCols(side - 1);
  out.rightCols(side - 1) -= in.leftCols(side - 1);
  return result;
}

void multiply(const Eigen::Ref<const Eigen::VectorXd>& x, Eigen::Ref<Eigen::VectorXd> y) {
  const auto plane = [&](Index k) -> Eigen::ArrayXd {
    return k < 0 || k == side ? Eigen::VectorXd::Zero(plane_size).eval()
                              : x.segment(k * plane_size, plane_size);
  };
  for (Index k = 0; k < side; ++k) {
    y.segment(k * plane_size, plane_size) = laplacian(plane(k - 1), plane(k), plane(k + 1));
  }
}

/// Only a few planes at a time are ever held as floats.
Eigen::ArrayXf load(const PackedFp21& vector, Index k) {
  Eigen::ArrayXf plane = Eigen::ArrayXf::Zero(plane_size);
  if (k >= 0 && k < side) {
    vector.unpack({plane.data(), plane_size}, k * plane_size);
  }
  return plane;
}

/// Returns the sum of the squares.
double store(PackedFp21& vector, Index k, const Eigen::ArrayXf& plane) {
  vector.pack({plane.data(), plane_size}, k * plane_size);
  return plane.square().sum();
}

/// y ← keep · y + add · x. Returns ‖y‖².
double combine(double keep, PackedFp21& y, double add, const PackedFp21& x) {
  double squares = 0;
  for (Index k = 0; k < side; ++k) {
    squares +=
        store(y, k, static_cast<float>(keep) * load(y, k) + static_cast<float>(add) * load(x, k));
  }
  return squares;
}

/// q ← A p. Returns pᵀq.
double apply(const PackedFp21& p, PackedFp21& q) {
  double product = 0;
  for (Index k = 0; k < side; ++k) {
    const Eigen::ArrayXf plane = load(p, k);
    const Eigen::ArrayXf image = laplacian(load(p, k - 1), plane, load(p, k + 1));
    store(q, k, image);
    product += (plane * image).sum();
  }
  return product;
}

void conjugate_gradients(const Eigen::Ref<const Eigen::VectorXd>& b,
                         Eigen::Ref<Eigen::VectorXd> x) {
  constexpr double reduction = 1e-3;
  constexpr int most_steps = 300;
  // Scale first: a small residual would vanish in a narrow format.
  const double size = b.norm();
  Eigen::VectorXf floats = (b / size).cast<float>();
  PackedFp21 r(std::span<const float>(floats.data(), unknowns));
  PackedFp21 p = r;
  PackedFp21 q(unknowns);
  PackedFp21 z(unknowns);
  double squares = 1;
  for (int step = 0; step < most_steps && squares > reduction * reduction; ++step) {
    const double alpha = squares / apply(p, q);
    combine(1, z, alpha, p);
    const double next_squares = combine(1, r, -alpha, q);
    combine(next_squares / squares, p, 1, r);
    squares = next_squares;
  }
  z.unpack({floats.data(), unknowns});
  x = size * floats.cast<double>();
}

}  // namespace

int main() try {
  // Small integers, so that b is exact.
  const Eigen::VectorXd known = (100 * Eigen::ArrayXd::Random(unknowns)).round();
  Eigen::VectorXd b(unknowns);
  multiply(known, b);

  const auto [x, report] = hone::refine(multiply, operator_norm, conjugate_gradients, b);

  // ‖A⁻¹‖∞ ≤ (side + 1)² / 8, by the maximum principle. A plain FP64 residual may hide a few u.
  const double condition = operator_norm * (side + 1) * (side + 1) / 8;
  const double allowed = condition * (report.backward_error + 0x1p-50);
  const double error = (x - known).lpNorm<Eigen::Infinity>() / known.lpNorm<Eigen::Infinity>();
  std::cout << report << "\nThe " << unknowns << " unknowns are right to a relative " << error
            << ".\n";
  return report.ok() && error <= allowed ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
