#include "support.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>

#include "../src/cpu_products.hpp"

namespace {

using LongVector = Eigen::VectorX<long double>;

struct Scales {
  LongVector rows;
  LongVector cols;
};

long double scale_for(long double largest) {
  return largest == 0 ? 1 : std::ldexp(1.0L, -std::ilogb(largest));
}

Scales equilibrating_scales(const MatrixXd& a) {
  Eigen::VectorXd largest = Eigen::VectorXd::Zero(a.rows());
  for (Index j = 0; j < a.cols(); ++j) {
    largest = largest.cwiseMax(a.col(j).cwiseAbs());
  }
  Scales scales{largest.cast<long double>().unaryExpr(&scale_for), LongVector(a.cols())};
  for (Index j = 0; j < a.cols(); ++j) {
    scales.cols(j) =
        scale_for(scales.rows.cwiseProduct(a.col(j).cwiseAbs().cast<long double>()).maxCoeff());
  }
  return scales;
}

long double infinity_norm(const ExtendedMatrix& a) {
  LongVector sums = LongVector::Zero(a.rows());
  for (Index j = 0; j < a.cols(); ++j) {
    sums += a.col(j).cwiseAbs();
  }
  return sums.maxCoeff<Eigen::PropagateNaN>();
}

/// The backward error of the system whose rows and columns have these scales.
double scaled_error(const MatrixXd& a, const MatrixXd& x, const MatrixXd& b, const Scales& scales) {
  ExtendedMatrix r = b.cast<long double>();
  LongVector row_sums = LongVector::Zero(a.rows());
  // Stores of long doubles are slow, so each sum takes a run of columns at a time.
  constexpr Index run = 16;
  for (Index k = 0; k < a.cols(); k += run) {
    const Index count = std::min(run, a.cols() - k);
    const auto columns = a.middleCols(k, count).cast<long double>();
    r -= columns.lazyProduct(x.middleRows(k, count).cast<long double>());
    row_sums += columns.cwiseAbs().lazyProduct(scales.cols.segment(k, count));
  }
  const long double a_norm = infinity_norm(scales.rows.cwiseProduct(row_sums));
  double worst = 0;
  for (Index j = 0; j < x.cols(); ++j) {
    const long double r_norm = infinity_norm(scales.rows.cwiseProduct(r.col(j)));
    const long double x_norm =
        infinity_norm(x.col(j).cast<long double>().cwiseQuotient(scales.cols));
    const auto error = static_cast<double>(r_norm == 0 ? 0 : r_norm / (a_norm * x_norm));
    worst = std::max(worst, std::fmin(error, inf64));  // NaN counts as infinity.
  }
  return worst;
}

/// Multiplies from the left by a product of n random reflections.
void rotate(MatrixXd& a, std::uint64_t seed) {
  const MatrixXd directions = uniform(a.rows(), a.rows(), seed);
  for (Index k = 0; k < a.rows(); ++k) {
    const Eigen::VectorXd v = directions.col(k).normalized();
    for (Index j = 0; j < a.cols(); ++j) {
      a.col(j) -= 2 * v.dot(a.col(j)) * v;
    }
  }
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const auto& set : hone::detail::instruction_sets) {
    if (traits_of(fastest_usable(hone::detail::select_kernels(set.name)).set).name == set.name) {
      names.emplace_back(set.name);
    }
  }
  return names;
}

int usual_threads() {
  const char* setting = std::getenv("HONE_TEST_THREADS");
  return setting == nullptr ? 2 : std::stoi(setting);
}

bool slices_bytes(const std::string& set) {
  return set == "amx" || set == "neon_i8mm";
}

MatrixXd uniform(Index rows, Index cols, std::uint64_t seed) {
  std::mt19937_64 generator(seed);
  MatrixXd a(rows, cols);
  std::generate_n(a.data(), a.size(),
                  [&] { return static_cast<double>(generator() >> 11) * 0x1p-52 - 1; });
  return a;
}

MatrixXd gaussian_covariance(Index n, double sharpness, double noise) {
  const MatrixXd points = uniform(n, 3, 1);
  return MatrixXd::NullaryExpr(n, n, [&](Index i, Index j) {
    const double squared = (points.row(i) - points.row(j)).squaredNorm();
    return std::exp(-sharpness * squared) + (i == j ? noise : 0);
  });
}

MatrixXd integers(Index rows, Index cols, int limit, std::uint64_t seed) {
  return (uniform(rows, cols, seed) * limit).array().round();
}

MatrixXd well_conditioned(Index n, std::uint64_t seed) {
  MatrixXd a = uniform(n, n, seed);
  std::vector<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  std::shuffle(rows.begin(), rows.end(), std::mt19937_64(seed));
  for (Index j = 0; j < n; ++j) {
    a(j, j) = 0;
    a(rows[j], j) = 2 * std::sqrt(static_cast<double>(n));
  }
  return a;
}

MatrixXd with_singular_values(const Eigen::VectorXd& values, std::uint64_t seed) {
  MatrixXd a = values.asDiagonal();
  rotate(a, 2 * seed);
  a.transposeInPlace();
  rotate(a, 2 * seed + 1);
  return a;
}

MatrixXd geometric_spectrum(Index n, double condition, std::uint64_t seed) {
  return with_singular_values(Eigen::ArrayXd::LinSpaced(n, 0, -std::log(condition)).exp(), seed);
}

MatrixXd hilbert(Index n) {
  return MatrixXd::NullaryExpr(n, n,
                               [](Index i, Index j) { return 1 / static_cast<double>(i + j + 1); });
}

ExtendedMatrix exact_product(const MatrixXd& a, const MatrixXd& b) {
  return ExtendedMatrix(a.cast<long double>()) * ExtendedMatrix(b.cast<long double>());
}

double backward_error(const MatrixXd& a, const MatrixXd& x, const MatrixXd& b) {
  return scaled_error(a, x, b, {LongVector::Ones(a.rows()), LongVector::Ones(a.cols())});
}

double equilibrated_error(const MatrixXd& a, const MatrixXd& x, const MatrixXd& b) {
  return scaled_error(a, x, b, equilibrating_scales(a));
}

double equilibrated_condition(const MatrixXd& a) {
  const Scales scales = equilibrating_scales(a);
  const ExtendedMatrix scaled =
      scales.rows.asDiagonal() * a.cast<long double>() * scales.cols.asDiagonal();
  return static_cast<double>(infinity_norm(scaled) * infinity_norm(scaled.inverse()));
}

double tolerance(Index n) {
  return std::max(std::sqrt(static_cast<double>(n)), 10.0) * u64;
}

void check_solution(const MatrixXd& a, const MatrixXd& b, const Solved& solved) {
  INFO(solved.report);
  REQUIRE(solved.report.status == Status::ok);
  CHECK(backward_error(a, solved.x, b) <= tolerance(a.rows()));
  CHECK(equilibrated_error(a, solved.x, b) <= tolerance(a.rows()));
}
