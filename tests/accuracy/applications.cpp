#include "applications.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Ranges are given in decades for `double`, and shrink for `float`.
double decades(Draw& draw, double low, double high) {
  const double share = draw.scalar.single ? 0.4 : 1;
  return draw.decades(share * low, share * high);
}

MatrixXd random_matrix(Draw& draw, Index rows, Index cols) {
  return MatrixXd::NullaryExpr(rows, cols, [&] { return draw.uniform(-1, 1); });
}

/// Makes a real system the draw's. Least squares gets further rows, which repeat earlier ones.
MatrixXcd finish(Draw& draw, MatrixXd a, VectorXd b) {
  const Index given = a.rows();
  a.conservativeResize(draw.rows, Eigen::NoChange);
  b.conservativeResize(draw.rows);
  for (Index i = given; i < draw.rows; ++i) {
    const Index repeated = draw.below(given);
    a.row(i) = a.row(repeated);
    b(i) = b(repeated) * (1 + draw.uniform(-1e-3, 1e-3));
  }
  draw.b = b.cast<Complex>();
  return with_phases(draw, a.cast<Complex>());
}

/// The same, by the normal equations where a definite matrix is wanted.
MatrixXcd finish_fit(Draw& draw, const MatrixXd& a, const VectorXd& b) {
  if (draw.definite) {
    return finish(draw, times(a.transpose().cast<Complex>(), a.cast<Complex>()).real(),
                  a.transpose().lazyProduct(b));
  }
  return finish(draw, a, b);
}

void add_spring(MatrixXd& k, Index i, Index j, double stiffness) {
  k(i, i) += stiffness;
  k(j, j) += stiffness;
  k(i, j) -= stiffness;
  k(j, i) -= stiffness;
}

/// Of a chain of springs or of a square net, with nothing held.
MatrixXd stiffness(Draw& draw, Index n) {
  const Index width = draw.below(2) == 0 ? n : std::lround(std::sqrt(n));
  MatrixXd k = MatrixXd::Zero(n, n);
  for (Index i = 1; i < n; ++i) {
    add_spring(k, i - 1, i, draw.decades(-0.5, 0.5));
    if (i >= width) {
      add_spring(k, i - width, i, draw.decades(-0.5, 0.5));
    }
  }
  return k;
}

double smooth_value(const MatrixXd& points, Index i) {
  return std::sin(3 * points(0, i)) * std::cos(2 * points(1, i));
}

/// [H Cᵀ; C 0]
MatrixXd saddle_point(const MatrixXd& h, const MatrixXd& c) {
  MatrixXd a = MatrixXd::Zero(h.rows() + c.rows(), h.rows() + c.rows());
  a.topLeftCorner(h.rows(), h.rows()) = h;
  a.bottomLeftCorner(c.rows(), c.cols()) = c;
  a.topRightCorner(c.cols(), c.rows()) = c.transpose();
  return a;
}

}  // namespace

MatrixXcd penalty(Draw& draw) {
  const Index n = draw.cols;
  MatrixXd k = stiffness(draw, n);
  VectorXd load = VectorXd::Constant(n, 1 / static_cast<double>(n * n));
  const double weight = decades(draw, 6, draw.rows > n ? 10 : 30);
  for (Index held = draw.below(std::min<Index>(n, 20)); held >= 0; --held) {
    const Index i = draw.below(n);
    k(i, i) += weight;
    load(i) = weight * draw.uniform(1, 2);
  }
  return finish(draw, k, load);
}

MatrixXcd lagrange(Draw& draw) {
  const Index held = std::min(1 + draw.below(1 + draw.cols / 10), draw.cols / 2);
  const Index nodes = draw.cols - held;
  MatrixXd c = MatrixXd::Zero(held, nodes);
  for (Index i = 0; i < held; ++i) {
    c(i, i * (nodes / held)) = 1;
    c(i, draw.below(nodes)) += draw.uniform(0, 1);
  }
  const double modulus = decades(draw, 0, draw.definite ? 2 : 11);
  return finish_fit(draw, saddle_point(modulus * stiffness(draw, nodes), c),
                    random_matrix(draw, draw.cols, 1));
}

MatrixXcd radial_basis(Draw& draw) {
  constexpr Index linear_terms = 3;
  const bool spline = !draw.definite && draw.cols >= 2 * linear_terms;
  const Index n = draw.cols - (spline ? linear_terms : 0);
  const MatrixXd points = random_matrix(draw, 2, n);
  const double sharpness = static_cast<double>(n) * draw.decades(-1, 1);
  const MatrixXd kernel = MatrixXd::NullaryExpr(n, n, [&](Index i, Index j) {
    const double squared = (points.col(i) - points.col(j)).squaredNorm();
    return spline ? squared * std::log(i == j ? 1 : squared) / 2
                  : 1 / std::sqrt(1 + sharpness * squared);
  });
  const VectorXd values = VectorXd::NullaryExpr(
      draw.cols, [&](Index i) { return i < n ? smooth_value(points, i) : 0; });
  MatrixXd linear = MatrixXd::Ones(linear_terms, n);
  linear.bottomRows(2) = points;
  return finish(draw, spline ? saddle_point(kernel, linear) : kernel, values);
}

MatrixXcd gaussian_process(Draw& draw) {
  const Index n = draw.cols;
  const MatrixXd points = random_matrix(draw, 2 + draw.below(7), n);
  const double length = draw.decades(-0.7, 0.3);
  const double noise = decades(draw, -8, -1);
  const bool matern = draw.below(2) == 0;
  const MatrixXd covariance = MatrixXd::NullaryExpr(n, n, [&](Index i, Index j) {
    const double r = (points.col(i) - points.col(j)).norm() / length;
    return (matern ? (1 + r) * std::exp(-r) : std::exp(-r * r / 2)) + (i == j ? noise : 0);
  });
  return finish(draw, covariance, VectorXd::NullaryExpr(n, [&](Index i) {
                  return smooth_value(points, i) + std::sqrt(noise) * draw.uniform(-1, 1);
                }));
}

MatrixXcd scattered_points(Draw& draw) {
  enum Flaw { repeated, indefinite, spoilt, clustered, flaw_count = 6 };
  const Index n = draw.cols;
  const Index flaw = n < 2 || draw.rows > n ? Index{flaw_count} : draw.below(flaw_count);
  MatrixXd points = random_matrix(draw, 2 + draw.below(2), n);
  for (Index i = 0; flaw == clustered && i < n - n / 8 - 1; ++i) {
    points.col(i) = 0.05 * points.col(i) + points.col(n - 1 - draw.below(1 + n / 100));
  }
  if (flaw == repeated) {
    points.col(0) = points.col(n - 1);
  }
  const double noise = flaw == repeated ? 0 : decades(draw, -7, -2);
  const Index kernel = draw.below(draw.definite ? 3 : 4);
  MatrixXd a = MatrixXd::NullaryExpr(n, n, [&](Index i, Index j) {
    const double r = (points.col(i) - points.col(j)).norm();
    const std::array values{std::exp(-3 * r), (1 + 3 * r) * std::exp(-3 * r), 1 / (1 + 50 * r), r};
    return values[kernel] + (i == j ? noise : 0);
  });
  for (int count = 0; flaw == spoilt && count < 3; ++count) {
    const Index i = draw.below(n);
    a(i, draw.below(n)) += draw.definite ? noise / 4 : draw.uniform(-1, 1);
  }
  if (flaw == indefinite) {
    a(0, n - 1) = a(n - 1, 0) = 1.02 * (1 + noise);
  }
  draw.singular = flaw == repeated || (flaw == indefinite && draw.definite);
  // Phases would round the repeated rows apart.
  return flaw == repeated ? MatrixXcd(a.cast<Complex>())
                          : finish(draw, a, random_matrix(draw, n, 1));
}

MatrixXcd interior_point(Draw& draw) {
  const bool whole = !draw.definite && draw.rows == draw.cols;
  const Index constraints = whole ? draw.cols / 3 : draw.cols;
  const Index variables = whole ? draw.cols - constraints : std::max(draw.rows, 2 * draw.cols);
  const double gap = decades(draw, -10, -4);
  // About as many variables are clear of their bounds as there are constraints.
  const Index basic = constraints + draw.below(3) - 1;
  const VectorXd theta = VectorXd::NullaryExpr(
      variables, [&](Index i) { return (i < basic ? gap : 1 / gap) * draw.decades(-1, 1); });
  const MatrixXd c = random_matrix(draw, constraints, variables);
  if (whole) {
    return finish(draw, saddle_point(theta.asDiagonal(), c), random_matrix(draw, draw.cols, 1));
  }
  const MatrixXd fit = (theta.cwiseSqrt().cwiseInverse().asDiagonal() * c.transpose())
                           .topRows(draw.definite ? variables : draw.rows)
                           .colwise()
                           .reverse();
  return finish_fit(draw, fit, random_matrix(draw, fit.rows(), 1));
}

MatrixXcd weighted_regression(Draw& draw) {
  const MatrixXd design = random_matrix(draw, draw.rows, draw.cols);
  const VectorXd observed = design.lazyProduct(random_matrix(draw, draw.cols, 1)) +
                            draw.decades(-3, 0) * random_matrix(draw, draw.rows, 1);
  // A float can go beyond 1 / u here, since the reference still resolves that.
  const double heaviest = draw.uniform(0, draw.definite ? 5 : 11);
  const bool few = draw.below(2) == 0;
  VectorXd weights =
      VectorXd::NullaryExpr(draw.rows, [&] { return few ? 1 : draw.decades(0, heaviest); });
  for (Index heavy = draw.below(3); heavy >= 0; --heavy) {
    weights(draw.below(2) == 0 ? 0 : draw.below(draw.rows)) = std::pow(10, heaviest);
  }
  return finish_fit(draw, weights.asDiagonal() * design, weights.cwiseProduct(observed));
}

MatrixXcd dummy_regression(Draw& draw) {
  constexpr Index other_columns = 2;
  const Index dummies = std::max<Index>(draw.cols - other_columns, 0);
  // Complex phases would round the dependence away.
  draw.singular = dummies > 0 && !draw.scalar.complex && !draw.definite && draw.below(3) == 0;
  const Index groups = draw.singular ? dummies : dummies + 1;
  MatrixXd design = MatrixXd::Zero(draw.rows, draw.cols);
  for (Index i = 0; i < draw.rows; ++i) {
    design(i, draw.cols - 1) = static_cast<double>(2000 + i % 25) + (i < groups ? 0 : 0.5);
    design(i, 0) = 1;
    if (i % groups < dummies) {
      design(i, 1 + i % groups) = 1;
    }
  }
  return finish_fit(draw, design, random_matrix(draw, draw.rows, 1).array() + 10);
}

MatrixXcd mixed_units(Draw& draw) {
  const auto units = [&](Index count, Index odd) {
    VectorXd scales = VectorXd::Ones(count);
    for (; odd > 0; --odd) {
      scales(draw.below(count)) = decades(draw, -18, 18);
    }
    return scales;
  };
  const MatrixXd integers = (9.5 * random_matrix(draw, draw.rows, draw.cols)).array().round();
  const bool free_rows = !draw.definite && draw.rows == draw.cols;
  const VectorXd rows = units(draw.rows, free_rows ? draw.below(3) : 0);
  const VectorXd cols = units(draw.cols, 1 + draw.below(3));
  return finish_fit(draw, rows.asDiagonal() * integers * cols.asDiagonal(),
                    rows.cwiseProduct(random_matrix(draw, draw.rows, 1)));
}

MatrixXcd markov(Draw& draw) {
  const Index n = draw.cols;
  const double slowest = -draw.uniform(1, 8);
  MatrixXd flow = MatrixXd::Zero(n, n);
  for (Index k = 0; k < 3 * n; ++k) {
    const Index from = k % n;
    const Index to = k < n ? (from + 1) % n : draw.below(n);
    const double rate = decades(draw, slowest, 0);
    if (draw.definite) {
      add_spring(flow, from, to, rate);
    } else {
      flow(from, from) += rate;
      flow(to, from) -= rate;
    }
  }
  if (draw.definite) {
    flow(n - 1, n - 1) += 1;
  } else {
    flow.row(n - 1).setOnes();
  }
  return finish(draw, flow, VectorXd::Unit(n, draw.definite ? 0 : n - 1));
}
