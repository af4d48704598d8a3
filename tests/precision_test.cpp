// Each precision on its own, with the fallback off.

#include <cmath>

#include "library.hpp"
#include "support.hpp"

namespace {

void check_reaches_fp64(const MatrixXd& a, Precision precision, const Setup& setup,
                        hone::Refinement refinement = hone::Refinement::automatic,
                        Index columns = 1) {
  INFO(precision, " on ", setup.instruction_set, ", order ", a.rows());
  const MatrixXd b = uniform(a.rows(), columns, 99);
  const Solved solved =
      solve(a, b, {.precision = precision, .fallback = false, .refinement = refinement}, setup);
  check_solution(a, b, solved);
  CHECK(solved.report.precision == precision);
  CHECK(solved.report.attempts.size() == 1);
}

/// The root mean square of one operand's relative rounding error.
double typical_rounding(Precision precision, const std::string& set) {
  // Errors uniform within half a unit in the last place, of significands spread logarithmically.
  const double per_roundoff = std::sqrt(1 / (8 * std::log(2.0)));
  switch (precision) {
    case Precision::int16:
      if (slices_bytes(set)) {
        // The largest of 64 elements, about 2.6 times their root mean square, has 32639 units.
        return std::sqrt(1.0 / 12) * 2.6 / 32639;
      }
      return std::sqrt(64.0 / 12) / 46000;  // 64 elements share a 2-norm of 46000 units.
    case Precision::bf16:
      return per_roundoff * 0x1p-8;
    case Precision::fp21:
      return per_roundoff * 0x1p-13;
    case Precision::bf16x3:
      // The second slice is below half a unit of the first, and the product of two is dropped.
      return per_roundoff * 0x1p-17;
    case Precision::fp16x3:
    case Precision::fp32:
      return per_roundoff * u32;
    default:
      return per_roundoff * 0x1p-11;
  }
}

/// ‖b − Ax‖₂ / ‖x‖₂ for an unrefined x, if every operand of a trailing update had an independent
/// relative error of typical size one. The operands come from textbook elimination in FP64.
/// Where they are kept as the factors, an error only touches one element of A.
double error_per_unit_rounding(MatrixXd a, Index block, bool are_kept) {
  const Index n = a.rows();
  double variance = 0;
  for (Index k = 0; k < n; ++k) {
    Index pivot = 0;
    a.col(k).tail(n - k).cwiseAbs().maxCoeff(&pivot);
    a.row(k).swap(a.row(k + pivot));
    const Index rest = n - k - 1;
    a.col(k).tail(rest) /= a(k, k);
    a.bottomRightCorner(rest, rest) -= a.col(k).tail(rest) * a.row(k).tail(rest);
    const Index trailing = std::max<Index>(n - (k / block + 1) * block, 0);
    const double of_l = a.col(k).tail(trailing).squaredNorm();
    const double of_u = a.row(k).tail(trailing).squaredNorm();
    variance += are_kept ? of_l * a(k, k) * a(k, k) + of_u : 2 * of_l * of_u;
  }
  return std::sqrt(variance / static_cast<double>(n));
}

}  // namespace

TEST_SUITE_BEGIN("precision");

TEST_CASE("every precision reaches FP64 accuracy around every block boundary") {
  // A panel's leaves are 12 wide, and blocks 64. A triangular solve works in 64 or 256 rows.
  for (const Index n : {1, 2, 11, 12, 13, 63, 64, 65, 127, 128, 129, 255, 256, 257}) {
    const MatrixXd a = well_conditioned(n, n);
    for (const std::string& set : instruction_sets()) {
      for (const Precision precision : reduced_precisions) {
        check_reaches_fp64(a, precision, {.instruction_set = set, .row_major = n % 3 == 0});
      }
      check_reaches_fp64(a, Precision::fp64, {.instruction_set = set});
    }
  }
}

TEST_CASE("and where the blocks widen, to 128, 192 and 256") {
  for (const Index n : {767, 768, 769, 1023, 1024, 1025, 3071, 3072, 3073}) {
    const MatrixXd a = well_conditioned(n, n);
    for (const Precision precision : reduced_precisions) {
      // These take three times as long, so they get one size of each block.
      if ((precision != Precision::bf16x3 && precision != Precision::fp16x3) || n % 256 == 1) {
        check_reaches_fp64(a, precision, {});
      }
    }
  }
}

TEST_CASE("the unrefined error tracks each format's roundoff") {
  constexpr Index n = 512;
  constexpr Index block = 64;
  const MatrixXd a = uniform(n, n, 1);
  const MatrixXd b = uniform(n, 8, 2);
  const double if_kept = error_per_unit_rounding(a, block, true);
  const double if_not = error_per_unit_rounding(a, block, false);
  for (const std::string& set : instruction_sets()) {
    for (const Precision precision : reduced_precisions) {
      const auto [x, report] =
          solve(a, b, {.precision = precision, .fallback = false, .max_steps = 0}, {set});
      const auto residual =
          static_cast<double>((b.cast<long double>() - exact_product(a, x)).norm());
      const double per_unit = hone::detail::is_kept_rounded(precision) ? if_kept : if_not;
      const double ratio = residual / x.norm() / (per_unit * typical_rounding(precision, set));
      INFO(precision, " on ", set);
      CHECK(report.status == Status::not_converged);
      CHECK(report.attempts[0].flop_share > 0.8);
      // The model is statistical. This band is narrower than the gap between any two formats, and
      // from FP16x3 up the error of the sums, which it leaves out, is up to √block times larger.
      CHECK(ratio > 0.6);
      CHECK(ratio < (precision >= Precision::fp16x3 ? 8 : 1.4));
    }
  }
}

TEST_CASE("16-bit factors serve on both sides of the order and the columns at which they shrink") {
  for (const Index n : {511, 512}) {
    const MatrixXd a = well_conditioned(n, 1);
    for (const Precision precision : {Precision::int16, Precision::fp16, Precision::bf16}) {
      for (const Index columns : {8, 9}) {
        check_reaches_fp64(a, precision, {}, hone::Refinement::automatic, columns);
      }
    }
  }
}

TEST_CASE("both kinds of refinement work alone, with one column or many") {
  const MatrixXd a = well_conditioned(260, 1);
  for (const Precision precision : reduced_precisions) {
    for (const Index columns : {1, 30, 31, 70}) {
      check_reaches_fp64(a, precision, {}, hone::Refinement::classical, columns);
      check_reaches_fp64(a, precision, {}, hone::Refinement::gmres, columns);
    }
  }
  check_reaches_fp64(a, Precision::fp64, {}, hone::Refinement::automatic, 600);
}

TEST_CASE("GMRES converges where classical refinement cannot") {
  const MatrixXd a = geometric_spectrum(300, 1e4, 1);
  const hone::Options classical{
      .precision = Precision::bf16, .fallback = false, .refinement = hone::Refinement::classical};
  CHECK(solve(a, uniform(300, 1, 1), classical).report.status == Status::not_converged);
  check_reaches_fp64(a, Precision::bf16, {}, hone::Refinement::gmres);
  check_reaches_fp64(a, Precision::bf16, {}, hone::Refinement::automatic, 3);
}

TEST_CASE("each precision copes with a condition number near its reciprocal roundoff") {
  for (const Precision precision : reduced_precisions) {
    const double rounding = typical_rounding(precision, std::string(hone::Cpu().instruction_set()));
    check_reaches_fp64(geometric_spectrum(300, 1 / rounding, 2), precision, {});
  }
}

TEST_CASE("growth beyond FP16's range does not overflow its operands") {
  // The last column of U doubles 20 times, which is past 65504.
  MatrixXd a = MatrixXd::Identity(130, 130);
  a.topLeftCorner(21, 21).triangularView<Eigen::StrictlyLower>().setConstant(-1);
  a.col(129).setOnes();
  a.block(64, 0, 66, 21) = uniform(66, 21, 1) / 2;
  check_reaches_fp64(a, Precision::fp16, {});
}

TEST_CASE("a model serves a solve, and refuses what its card lacks") {
  const MatrixXd a = uniform(300, 300, 1);
  const MatrixXd b = uniform(300, 1, 2);
  const auto [x, report] = hone::solve(a, b, {.fallback = false}, hone::Cpu(hone::Gpu::v100));
  check_solution(a, b, {x, report});
  CHECK(report.precision == Precision::fp16);
  CHECK(report.attempts[0].kernel.name == "v100 model");
  for (const Precision lacking : {Precision::int16, Precision::bf16}) {
    CHECK_THROWS_AS((void)hone::solve(a, b, {.precision = lacking}, hone::Cpu(hone::Gpu::v100)),
                    std::invalid_argument);
  }
}

TEST_SUITE_END();
