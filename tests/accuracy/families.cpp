#include "families.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "applications.hpp"

namespace {

/// a ← Q a, where Q = I − V T Vᴴ is the product of a reflection for each column of V. Then T⁻¹ is
/// the lower triangle of VᴴV, with half of its diagonal (Puglisi, 1992).
void reflect(const MatrixXcd& v, MatrixXcd& a) {
  const MatrixXcd adjoint = v.adjoint();
  MatrixXcd triangle = times(adjoint, v);
  triangle.diagonal() /= 2;
  MatrixXcd y = times(adjoint, a);
  const Complex one = 1;
  const auto k = static_cast<int>(v.cols());
  cblas_ztrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, k,
              static_cast<int>(y.cols()), &one, triangle.data(), k, y.data(), k);
  a -= times(v, y);
}

/// U diag(value(i)) Vᴴ
template <class Value>
MatrixXcd with_singular_values(Draw& draw, const Value& value) {
  const Index n = draw.cols;
  MatrixXcd a = MatrixXcd::Zero(n, draw.rows);
  for (Index i = 0; i < n; ++i) {
    a(i, i) = value(i);
  }
  const MatrixXcd right = draw.matrix(n, n);
  reflect(right, a);
  a.adjointInPlace();
  reflect(draw.definite ? right : draw.matrix(draw.rows, n), a);
  return a;
}

/// The five modes of LAPACK's latm1, from 1 down to 1 / κ.
template <int Mode>
MatrixXcd randsvd(Draw& draw) {
  const Index n = draw.cols;
  return with_singular_values(draw, [&](Index i) {
    const double place = static_cast<double>(i) / static_cast<double>(std::max<Index>(n - 1, 1));
    const double end = std::floor(place);
    const double inside = i == 0 || i == n - 1 ? place : draw.uniform(0, 1);
    const std::array values{std::pow(draw.condition, -std::ceil(place)),
                            std::pow(draw.condition, -end), std::pow(draw.condition, -place),
                            (1 - place) + place / draw.condition,
                            std::pow(draw.condition, -inside)};
    return values[Mode - 1];
  });
}

MatrixXcd few_tiny_values(Draw& draw) {
  const Index count = 2 + draw.below(5);
  return with_singular_values(draw, [&](Index i) {
    return draw.uniform(0.5, 1) / (i > 0 && i + count >= draw.cols ? draw.condition : 1);
  });
}

/// A product of thin matrices, with a ridge of about 1 / κ.
MatrixXcd low_rank_and_ridge(Draw& draw) {
  const Index rank = 1 + draw.below(draw.cols);
  const MatrixXcd right = draw.matrix(rank, draw.cols);
  MatrixXcd a =
      times(draw.definite ? MatrixXcd(right.adjoint()) : draw.matrix(draw.rows, rank), right);
  a.diagonal().array() += static_cast<double>(draw.cols) / draw.condition;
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

/// I − (1 ± ε) v vᴴ for a unit v. Its one small eigenvalue may be negative.
MatrixXcd rank_one_update(Draw& draw) {
  const double clear_of_rounding = 100 * draw.scalar.roundoff();
  const bool negative = draw.below(2) == 0;
  const double gap = std::max(1 / draw.condition, clear_of_rounding);
  const MatrixXcd v = draw.matrix(draw.rows, 1).normalized();
  draw.singular = draw.definite && negative;
  return MatrixXcd::Identity(draw.rows, draw.cols) -
         (negative ? 1 + gap : 1 - gap) * times(v, v.topRows(draw.cols).adjoint());
}

/// A band of small integers, whose columns are often solved with no rounding at all.
MatrixXcd banded(Draw& draw) {
  const auto width = static_cast<double>(draw.below(3));
  return from_formula(draw, [&](double i, double j) {
    return i == j ? 2 * width + std::fmod(i, 7) + 1 : (std::abs(i - j) <= width ? -1 : 0);
  });
}

/// Its condition number grows as a power of the number of blocks.
MatrixXcd block_triangular(Draw& draw) {
  const Index block = 1 + draw.cols / (2 + draw.below(7));
  MatrixXcd a = draw.matrix(draw.rows, draw.cols);
  for (Index j = 0; j < draw.cols; ++j) {
    const Index end = std::min((j / block + 1) * block, draw.cols);
    a.col(j).segment(end, draw.cols - end).setZero();
  }
  return definite_if_wanted(draw, a);
}

/// Measurements that vary little about a common mean.
MatrixXcd offset(Draw& draw) {
  const double mean = std::pow(draw.condition, draw.definite ? 0.25 : 0.5);
  return definite_if_wanted(draw, draw.matrix(draw.rows, draw.cols).array() + mean);
}

constexpr std::array<Family, 30> families{{{"randsvd 1", randsvd<1>},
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
                                           {"rank-one update", rank_one_update},
                                           {"banded", banded},
                                           {"penalty", penalty},
                                           {"Lagrange", lagrange},
                                           {"radial basis", radial_basis},
                                           {"Gaussian process", gaussian_process},
                                           {"interior point", interior_point},
                                           {"weighted", weighted_regression},
                                           {"dummy variables", dummy_regression},
                                           {"mixed units", mixed_units},
                                           {"Markov", markov},
                                           {"few tiny values", few_tiny_values},
                                           {"low rank and ridge", low_rank_and_ridge},
                                           {"block triangular", block_triangular},
                                           {"offset", offset},
                                           {"scattered points", scattered_points}}};

void draw_shape(Draw& draw, Method method, Index smallest, Index largest) {
  // The time goes as the cube of the order, so the more there is of it, the rarer is an order.
  constexpr double costly_order = 256;
  const auto top = static_cast<double>(largest);
  const auto bottom = static_cast<double>(smallest);
  const double place = std::pow(draw.uniform(0, 1), top > costly_order ? 3 : 0.7);
  draw.cols = std::lround(bottom * std::pow(top / bottom, place));
  draw.rows = draw.cols + (method == Method::qr ? draw.below(draw.cols + 4) : 0);
  // Most of the range is beyond a float, so it is mostly spared that part.
  const bool short_range = draw.scalar.single && draw.below(4) != 0;
  draw.condition = std::pow(10, draw.uniform(0, short_range ? 8 : 18));
}

/// A random B, columns of A or of I, or A X for a plain or a random X, with or without noise.
MatrixXcd draw_right_hand_sides(Draw& draw, const MatrixXcd& a, Index columns) {
  const Index kind = draw.below(6);
  if (kind == 0) {
    return draw.matrix(a.rows(), columns);
  }
  if (kind >= 4) {
    const Index first = draw.below(a.cols());
    return MatrixXcd::NullaryExpr(a.rows(), columns, [&](Index i, Index j) {
      return kind == 4 ? a(i, (first + j) % a.cols())
                       : Complex(i == (first + j) % a.rows() ? 1 : 0);
    });
  }
  const MatrixXcd fit =
      times(a, kind == 1 ? MatrixXcd::Ones(a.cols(), columns) : draw.matrix(a.cols(), columns));
  const double noise = kind == 3 ? std::pow(10, draw.uniform(-16, 0)) : 0;
  return fit + noise * fit.cwiseProduct(draw.matrix(a.rows(), columns));
}

/// The family's own b comes first, and now and then the last column is near the underflow.
MatrixXcd draw_columns(Draw& draw, const MatrixXcd& a) {
  constexpr std::array<Index, 8> counts{1, 1, 1, 3, 3, 17, 17, 100};
  MatrixXcd b = draw_right_hand_sides(draw, a, counts[draw.below(counts.size())]);
  if (draw.b.size() > 0 && draw.below(4) != 0) {
    b.col(0) = draw.b;
  }
  const double largest = b.rightCols(1).cwiseAbs().maxCoeff();
  if (draw.below(10) == 0 && largest > 0) {
    b.rightCols(1) *= 1 / largest;
    b.rightCols(1) *= draw.scalar.smallest_normal() * draw.decades(-5, 2);
  }
  return b;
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
  const MatrixXcd b = rounded(draw.scalar, draw_columns(draw, a));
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

System generate(std::uint64_t seed, Index number, Index smallest, Index largest, FamilyRange range,
                Index more_rows) {
  constexpr std::array methods{Method::lu, Method::cholesky, Method::qr};
  const std::size_t first = std::min(range.first, families.size() - 1);
  const std::size_t count = std::clamp(range.second, first + 1, families.size()) - first;
  const Family& family = families[first + number % count];
  const Method method = more_rows > 0 ? Method::qr : methods[number / count % methods.size()];
  const ScalarKind& scalar = scalar_kinds[number / count / methods.size() % scalar_kinds.size()];
  Draw draw{scalar, method == Method::cholesky, generator_for(seed, number)};
  draw_shape(draw, method, smallest, largest);
  draw.rows += more_rows;
  return make_system(draw, family, method, std::to_string(number));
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
