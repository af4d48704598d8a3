// The standard errors of NIST's regression sets, from hone and from LAPACK's QR, against rational
// arithmetic. The sets are in the folder `matrices` of the one that HONE_TEST_DATA names.

#include <gmpxx.h>
#include <lapacke.h>

#include <cstdio>
#include <cstdlib>
#include <hone/hone.hpp>
#include <vector>

#include "../../examples/files/input_file.hpp"

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using hone::Index;
using Row = std::vector<mpq_class>;

constexpr int exit_no_data = 77;

MatrixXd read(const std::string& path) {
  const FileMatrix file = read_matrix(path);
  return MatrixXd::NullaryExpr(file.rows, file.cols,
                               [&](Index i, Index j) { return file.at(i, j).real(); });
}

/// Gauss–Jordan elimination of [G, Aᵀb, I; bᵀA, bᵀb, 0] leaves G⁻¹, and the residual's square.
VectorXd exact_errors(const MatrixXd& a, const MatrixXd& b) {
  const Index n = a.cols();
  MatrixXd both(a.rows(), n + 1);
  both << a, b;
  std::vector<Row> rows(n + 1, Row(2 * n + 1));
  for (Index i = 0; i <= n; ++i) {
    for (Index j = 0; j <= n; ++j) {
      for (Index k = 0; k < a.rows(); ++k) {
        rows[i][j] += mpq_class(both(k, i)) * mpq_class(both(k, j));
      }
    }
  }
  for (Index k = 0; k < n; ++k) {
    rows[k][n + 1 + k] = 1;
    for (Index i = 0; i <= n; ++i) {
      const mpq_class multiple = i == k ? mpq_class(0) : rows[i][k] / rows[k][k];
      for (Index j = 0; j <= 2 * n; ++j) {
        rows[i][j] -= multiple * rows[k][j];
      }
    }
  }
  return VectorXd::NullaryExpr(n, [&](Index k) {
    return std::sqrt(
        mpq_class(rows[n][n] / (a.rows() - n) * rows[k][n + 1 + k] / rows[k][k]).get_d());
  });
}

VectorXd lapacks_errors(MatrixXd a, MatrixXd b) {
  const auto m = static_cast<lapack_int>(a.rows());
  const auto n = static_cast<lapack_int>(a.cols());
  LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', m, n, 1, a.data(), m, b.data(), m);
  LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', n, a.data(), m);
  const MatrixXd inverse = a.topRows(n).triangularView<Eigen::Upper>();
  return inverse.rowwise().norm() * b.bottomRows(m - n).norm() / std::sqrt(m - n);
}

/// Relative, except where the fit is perfect.
double worst_error(const VectorXd& found, const VectorXd& exact) {
  return ((found - exact).array().abs() / (exact.array() == 0).select(1, exact.array()))
      .maxCoeff<Eigen::PropagateNaN>();
}

}  // namespace

int main() try {
  const char* folder = std::getenv("HONE_TEST_DATA");
  if (folder == nullptr) {
    std::puts("HONE_TEST_DATA is not set.");
    return exit_no_data;
  }
  constexpr double luck = 10;
  constexpr double few_roundings = 1e-15;
  bool passed = true;
  for (const char* name :
       {"filip", "longley", "noint1", "norris", "wampler1", "wampler3", "wampler5"}) {
    const std::string stem = std::string(folder) + "/matrices/strd_" + name;
    const MatrixXd a = read(stem + ".mtx.gz");
    const MatrixXd b = read(stem + "_b.mtx.gz");
    const VectorXd exact = exact_errors(a, b);
    const double ours = worst_error(hone::regress(a, b).standard_errors(), exact);
    const double theirs = worst_error(lapacks_errors(a, b), exact);
    std::printf("%-9s hone %.1e, LAPACK %.1e\n", name, ours, theirs);
    passed = passed && ours <= luck * theirs + few_roundings;
  }
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
