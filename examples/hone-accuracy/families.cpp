#include "families.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace {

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

  /// The standard's distributions differ from one library to the next.
  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(generator() >> 11) * 0x1p-53;
  }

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

MatrixXcd times(const MatrixXcd& a, const MatrixXcd& b) {
  return a.lazyProduct(b);
}

/// a ← Q a, where Q is the product of a reflection for each column of `directions`.
void reflect(const MatrixXcd& directions, MatrixXcd& a) {
  for (Index k = 0; k < directions.cols(); ++k) {
    const Eigen::VectorXcd v = directions.col(k).normalized();
    for (Index j = 0; j < a.cols(); ++j) {
      a.col(j) -= Complex(2.0 * v.dot(a.col(j))) * v;
    }
  }
}

/// The five modes of LAPACK's latm1, from 1 down to 1 / κ.
template <int Mode>
MatrixXcd randsvd(Draw& draw) {
  const Index n = draw.cols;
  MatrixXcd a = MatrixXcd::Zero(n, draw.rows);
  for (Index i = 0; i < n; ++i) {
    const double place = static_cast<double>(i) / static_cast<double>(std::max<Index>(n - 1, 1));
    const double end = std::floor(place);
    const double inside = i == 0 || i == n - 1 ? place : draw.uniform(0, 1);
    const std::array values{std::pow(draw.condition, -std::ceil(place)),
                            std::pow(draw.condition, -end), std::pow(draw.condition, -place),
                            (1 - place) + place / draw.condition,
                            std::pow(draw.condition, -inside)};
    a(i, i) = values[Mode - 1];
  }
  const MatrixXcd right = draw.matrix(n, n);
  reflect(right, a);
  a.adjointInPlace();
  reflect(draw.definite ? right : draw.matrix(draw.rows, n), a);
  return a;
}

/// A itself, or AᴴA where a definite matrix is wanted.
MatrixXcd definite_if_wanted(const Draw& draw, const MatrixXcd& a) {
  return draw.definite ? times(a.adjoint(), a) : a;
}

/// Gives a real pattern complex phases, which change no singular value.
MatrixXcd with_phases(Draw& draw, const MatrixXcd& a) {
  if (!draw.scalar.complex) {
    return a;
  }
  const Eigen::VectorXcd phases = draw.matrix(a.rows(), 1).array().sign();
  return phases.asDiagonal() * a * phases.head(a.cols()).conjugate().asDiagonal();
}

template <class Element>
MatrixXcd from_formula(Draw& draw, const Element& element) {
  return with_phases(draw, MatrixXcd::NullaryExpr(draw.rows, draw.cols, [&](Index i, Index j) {
                       return Complex(element(static_cast<double>(i), static_cast<double>(j)));
                     }));
}

MatrixXcd uniform(Draw& draw) {
  return definite_if_wanted(draw, draw.matrix(draw.rows, draw.cols));
}

MatrixXcd hilbert(Draw& draw) {
  constexpr Index largest_order = 16;
  draw.limit_order(largest_order);
  return from_formula(draw, [](double i, double j) { return 1 / (i + j + 1); });
}

MatrixXcd vandermonde(Draw& draw) {
  constexpr Index largest_order = 36;
  draw.limit_order(largest_order);
  const double first = draw.uniform(-1, 0);
  const double step = (1 - first) / static_cast<double>(draw.rows);
  return definite_if_wanted(draw, from_formula(draw, [&](double i, double j) {
                              return std::pow(first + (i + 1) * step, j);
                            }));
}

/// Its condition number is far larger than its diagonal shows: about (1 + c)ⁿ once scaled.
MatrixXcd kahan(Draw& draw) {
  const double growth = std::pow(draw.condition, 1 / static_cast<double>(draw.cols));
  const double c = std::min(growth - 1, 0.9);
  const double s = std::sqrt(1 - c * c);
  return definite_if_wanted(draw, from_formula(draw, [&](double i, double j) {
                              return i > j ? 0 : std::pow(s, i) * (i == j ? 1 : -c);
                            }));
}

/// Partial pivoting lets its last column grow by up to 2ⁿ⁻¹.
MatrixXcd wilkinson(Draw& draw) {
  const double below = draw.below(2) == 0 ? -1 : draw.uniform(-1, -0.5);
  const auto last = static_cast<double>(draw.cols - 1);
  return definite_if_wanted(draw, from_formula(draw, [&](double i, double j) {
                              return i == j || j == last ? 1 : (i > j ? below : 0);
                            }));
}

/// Rows, columns or both are scaled over many orders of magnitude.
MatrixXcd graded(Draw& draw) {
  const Index sides = draw.below(3);
  const double widest = (draw.scalar.single ? 14 : 150) / (sides == 2 || draw.definite ? 2.0 : 1.0);
  const double decades = draw.uniform(1, widest);
  const auto scales = [&](Index count, bool wanted) -> Eigen::VectorXcd {
    return Eigen::VectorXcd::NullaryExpr(
        count, [&] { return Complex(wanted ? std::pow(10, draw.uniform(-decades, decades)) : 1); });
  };
  draw.condition = std::sqrt(draw.condition);
  const Eigen::VectorXcd cols = scales(draw.cols, draw.definite || sides != 0);
  const Eigen::VectorXcd rows =
      draw.definite ? cols : scales(draw.rows, sides != 1 && draw.rows == draw.cols);
  return rows.asDiagonal() * randsvd<3>(draw) * cols.asDiagonal();
}

/// A Gaussian kernel on points in the plane, with a ridge of 1 / κ.
MatrixXcd kernel(Draw& draw) {
  const Eigen::Matrix2Xd points =
      Eigen::Matrix2Xd::NullaryExpr(2, draw.rows, [&] { return draw.uniform(0, 1); });
  const double sharpness = std::pow(10, draw.uniform(0, 3));
  return from_formula(draw, [&](double i, double j) {
    const double squared = (points.col(std::lround(i)) - points.col(std::lround(j))).squaredNorm();
    return std::exp(-sharpness * squared) + (i == j ? 1 / draw.condition : 0);
  });
}

/// A diagonal, and a few more elements in each row.
MatrixXcd sparse(Draw& draw) {
  MatrixXcd a = MatrixXcd::Zero(draw.rows, draw.cols);
  a.diagonal() = draw.matrix(draw.cols, 1);
  for (Index k = 0; k < 2 * draw.rows; ++k) {
    const Index i = draw.below(draw.rows);
    a(i, draw.below(draw.cols)) += draw.matrix(1, 1)(0);
  }
  return definite_if_wanted(draw, a);
}

/// A product of thin matrices of small integers, which every scalar holds exactly.
MatrixXcd singular(Draw& draw) {
  const auto integers = [&](Index m, Index n) -> MatrixXcd {
    return draw.matrix(m, n).unaryExpr(
        [](Complex z) { return Complex(std::round(4 * z.real()), std::round(4 * z.imag())); });
  };
  const Index rank = draw.below(2) == 0 ? draw.cols - 1 : draw.below(draw.cols);
  const MatrixXcd right = integers(rank, draw.cols);
  return times(draw.definite ? MatrixXcd(right.adjoint()) : integers(draw.rows, rank), right);
}

struct Family {
  std::string_view name;
  MatrixXcd (*make)(Draw&);
};

constexpr std::array<Family, 14> families{{{"randsvd 1", randsvd<1>},
                                           {"randsvd 2", randsvd<2>},
                                           {"randsvd 3", randsvd<3>},
                                           {"randsvd 4", randsvd<4>},
                                           {"randsvd 5", randsvd<5>},
                                           {"uniform", uniform},
                                           {"Hilbert", hilbert},
                                           {"Vandermonde", vandermonde},
                                           {"Kahan", kahan},
                                           {"Wilkinson", wilkinson},
                                           {"graded", graded},
                                           {"kernel", kernel},
                                           {"sparse", sparse},
                                           {"singular", singular}}};

void draw_shape(Draw& draw, Method method, Index largest) {
  // Half are large enough for several blocks, and so for low-precision products.
  const auto top = static_cast<double>(largest);
  draw.cols = std::lround(draw.below(2) == 0 ? std::pow(top, draw.uniform(0, 1))
                                             : top * std::pow(4, draw.uniform(-1, 0)));
  draw.cols = std::max<Index>(draw.cols, 1);
  draw.rows = draw.cols + (method == Method::qr ? draw.below(draw.cols + 4) : 0);
  // Most of the range is beyond a float, so it is mostly spared that part.
  const bool short_range = draw.scalar.single && draw.below(4) != 0;
  draw.condition = std::pow(10, draw.uniform(0, short_range ? 8 : 18));
}

/// A random b, a column of A, or A x for a plain or a random x, with or without noise.
MatrixXcd draw_right_hand_sides(Draw& draw, const MatrixXcd& a) {
  const Index columns = 1 + draw.below(2);
  const Index kind = draw.below(5);
  if (kind == 4) {
    return a.col(draw.below(a.cols()));
  }
  if (kind == 0) {
    return draw.matrix(a.rows(), columns);
  }
  const MatrixXcd fit =
      times(a, kind == 1 ? MatrixXcd::Ones(a.cols(), columns) : draw.matrix(a.cols(), columns));
  const double noise = kind == 3 ? std::pow(10, draw.uniform(-16, 0)) : 0;
  return fit + noise * fit.cwiseProduct(draw.matrix(a.rows(), columns));
}

}  // namespace

System generate(std::uint64_t seed, Index number, Index largest) {
  constexpr std::array methods{Method::lu, Method::cholesky, Method::qr};
  const Family& family = families[number % families.size()];
  const Method method = methods[number / families.size() % methods.size()];
  const ScalarKind& scalar =
      scalar_kinds[number / families.size() / methods.size() % scalar_kinds.size()];
  std::seed_seq seeds{seed, seed >> 32, static_cast<std::uint64_t>(number)};
  Draw draw{scalar, method == Method::cholesky, std::mt19937_64(seeds)};
  draw_shape(draw, method, largest);

  MatrixXcd a = family.make(draw);
  if (draw.definite) {
    a = (a + MatrixXcd(a.adjoint())) / 2;
  } else if (method == Method::qr && draw.below(3) == 0) {
    a.adjointInPlace();
  }
  a = rounded(scalar, a);
  const MatrixXcd b = rounded(scalar, draw_right_hand_sides(draw, a));
  return {std::to_string(number),  std::string(family.name), method, scalar, a, b,
          family.make == singular, draw.below(2) == 0};
}

MatrixXcd right_hand_sides_for(const System& system) {
  Draw draw{system.scalar, false, std::mt19937_64()};
  MatrixXcd b = draw.matrix(system.a.rows(), 2);
  b.col(0) = system.a.rowwise().sum();
  return rounded(system.scalar, b);
}
