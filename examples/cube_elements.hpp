// Boundary elements for the potential of a charged unit cube.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <vector>

inline constexpr int cuts_per_edge = 32;

/// In units of 4πε₀, and how near to that this mesh comes.
inline constexpr double known_capacitance = 0.660678;
inline constexpr double discretisation_error = 1e-4;

/// A rectangle in the plane where coordinate `normal` equals `level`.
struct Panel {
  int normal;
  double level;
  Eigen::Array2d low;
  Eigen::Array2d high;

  double area() const { return (high - low).prod(); }

  Eigen::Vector3d centre() const {
    Eigen::Vector3d point;
    point(normal) = level;
    point((normal + 1) % 3) = (low(0) + high(0)) / 2;
    point((normal + 2) % 3) = (low(1) + high(1)) / 2;
    return point;
  }
};

/// The cuts crowd towards the edges, where the charge does.
inline double cut(int number) {
  return (1 - std::cos(std::numbers::pi * number / cuts_per_edge)) / 2;
}

inline std::vector<Panel> mesh_cube() {
  std::vector<Panel> panels;
  for (int face = 0; face < 6; ++face) {
    for (int i = 0; i < cuts_per_edge; ++i) {
      for (int j = 0; j < cuts_per_edge; ++j) {
        panels.push_back(
            {face / 2, face % 2 == 0 ? 0.0 : 1.0, {cut(i), cut(j)}, {cut(i + 1), cut(j + 1)}});
      }
    }
  }
  return panels;
}

/// An antiderivative of 1 / √(x² + y² + z²) in both x and y.
inline double antiderivative(double x, double y, double z) {
  const double r = std::sqrt(x * x + y * y + z * z);
  return x * std::asinh(y / std::sqrt(x * x + z * z)) +
         y * std::asinh(x / std::sqrt(y * y + z * z)) - z * std::atan2(x * y, z * r);
}

/// At `point`, of a unit charge density on the panel.
inline double potential(const Panel& panel, const Eigen::Vector3d& point) {
  const Eigen::Array2d foot(point((panel.normal + 1) % 3), point((panel.normal + 2) % 3));
  const Eigen::Array2d low = panel.low - foot;
  const Eigen::Array2d high = panel.high - foot;
  const double z = std::abs(point(panel.normal) - panel.level);
  const Eigen::Array2d middle = (low + high) / 2;
  const Eigen::Array2d half = (high - low) / 2;

  // From this many half-diagonals away, the 2 × 2 Gauss rule is good to five digits.
  constexpr double far = 12;
  if (middle.square().sum() + z * z < far * far * half.square().sum()) {
    return antiderivative(high(0), high(1), z) - antiderivative(low(0), high(1), z) -
           antiderivative(high(0), low(1), z) + antiderivative(low(0), low(1), z);
  }
  const Eigen::Array4d x =
      middle(0) + half(0) * std::numbers::inv_sqrt3 * Eigen::Array4d(-1, -1, 1, 1);
  const Eigen::Array4d y =
      middle(1) + half(1) * std::numbers::inv_sqrt3 * Eigen::Array4d(-1, 1, -1, 1);
  return panel.area() * (x.square() + y.square() + z * z).rsqrt().mean();
}

inline Eigen::MatrixXd assemble(const std::vector<Panel>& panels) {
  const auto n = std::ssize(panels);
  Eigen::MatrixXd a(n, n);
  for (Eigen::Index j = 0; j < n; ++j) {
    for (Eigen::Index i = 0; i < n; ++i) {
      a(i, j) = potential(panels[j], panels[i].centre());
    }
  }
  return a;
}

inline double total_charge(const std::vector<Panel>& panels, const Eigen::VectorXd& density) {
  double charge = 0;
  for (Eigen::Index j = 0; j < density.size(); ++j) {
    charge += density(j) * panels[j].area();
  }
  return charge;
}
