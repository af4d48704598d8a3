#include "families.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "applications.hpp"

namespace {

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
  draw.singular = true;
  const Index rank = draw.below(2) == 0 ? draw.cols - 1 : draw.below(draw.cols);
  const MatrixXcd right = integers(rank, draw.cols);
  return times(draw.definite ? MatrixXcd(right.adjoint()) : integers(draw.rows, rank), right);
}

constexpr std::array<Family, 23> families{{{"randsvd 1", randsvd<1>},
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
                                           {"singular", singular},
                                           {"penalty", penalty},
                                           {"Lagrange", lagrange},
                                           {"radial basis", radial_basis},
                                           {"Gaussian process", gaussian_process},
                                           {"interior point", interior_point},
                                           {"weighted", weighted_regression},
                                           {"dummy variables", dummy_regression},
                                           {"mixed units", mixed_units},
                                           {"Markov", markov}}};

struct LargeKind {
  MatrixXcd (*make)(Draw&);
  Method method;
};

constexpr std::array<LargeKind, 12> large_kinds{{{radial_basis, Method::lu},
                                                 {penalty, Method::cholesky},
                                                 {gaussian_process, Method::cholesky},
                                                 {lagrange, Method::lu},
                                                 {interior_point, Method::lu},
                                                 {weighted_regression, Method::qr},
                                                 {mixed_units, Method::lu},
                                                 {markov, Method::lu},
                                                 {penalty, Method::lu},
                                                 {uniform, Method::lu},
                                                 {radial_basis, Method::cholesky},
                                                 {dummy_regression, Method::qr}}};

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
  // hone does less for each column where there are many.
  constexpr Index many = 17;
  constexpr Index most_rows_for_many = 500;
  const bool has_many = draw.below(32) == 0 && a.rows() <= most_rows_for_many;
  const Index columns = has_many ? many : 1 + draw.below(2);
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

System make_system(Draw& draw, const Family& family, Method method, std::string name) {
  MatrixXcd a = family.make(draw);
  if (draw.definite) {
    a = (a + MatrixXcd(a.adjoint())) / 2;
  } else if (method == Method::qr && draw.below(3) == 0) {
    a.adjointInPlace();
    draw.b.resize(0, 0);
  }
  a = rounded(draw.scalar, a);
  const bool own_b = draw.b.size() > 0 && draw.below(4) != 0;
  const MatrixXcd b = rounded(draw.scalar, own_b ? draw.b : draw_right_hand_sides(draw, a));
  return {std::move(name),
          std::string(family.name),
          method,
          draw.scalar,
          a,
          b,
          draw.singular,
          draw.below(2) == 0,
          method == Method::lu && draw.below(4) == 0};
}

std::mt19937_64 generator_for(std::uint64_t seed, Index number) {
  std::seed_seq seeds{seed, seed >> 32, static_cast<std::uint64_t>(number)};
  return std::mt19937_64(seeds);
}

}  // namespace

System generate(std::uint64_t seed, Index number, Index largest) {
  constexpr std::array methods{Method::lu, Method::cholesky, Method::qr};
  const Family& family = families[number % families.size()];
  const Method method = methods[number / families.size() % methods.size()];
  const ScalarKind& scalar =
      scalar_kinds[number / families.size() / methods.size() % scalar_kinds.size()];
  Draw draw{scalar, method == Method::cholesky, generator_for(seed, number)};
  draw_shape(draw, method, largest);
  return make_system(draw, family, method, std::to_string(number));
}

System generate_large(std::uint64_t seed, Index number) {
  constexpr double least_order = 2000;
  const LargeKind& kind = large_kinds[number % large_kinds.size()];
  Draw draw{scalar_kinds[0], kind.method == Method::cholesky, generator_for(seed, number)};
  draw.cols = std::lround(least_order * std::exp2(draw.uniform(0, 1)));
  draw.rows = draw.cols + (kind.method == Method::qr ? draw.cols / 2 : 0);
  const Family& family = *std::ranges::find(families, kind.make, &Family::make);
  return make_system(draw, family, kind.method, std::to_string(number));
}

std::size_t family_count() {
  return families.size();
}

System generate_square(std::size_t family, Method method, Index order, double condition) {
  Draw draw{scalar_kinds[0],
            method == Method::cholesky,
            generator_for(family, std::ilogb(condition)),
            order,
            order,
            condition};
  System system = make_system(draw, families[family], method, "");
  system.b = system.b.col(0).eval();
  return system;
}

MatrixXcd right_hand_sides_for(const System& system) {
  Draw draw{system.scalar, false, std::mt19937_64()};
  MatrixXcd b = draw.matrix(system.a.rows(), 2);
  b.col(0) = system.a.rowwise().sum();
  return rounded(system.scalar, b);
}
