// Test matrices, independent references, and hone behind plain functions. Calling those keeps a
// test file from compiling the kernels again.
#pragma once

#include <doctest/doctest.h>

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <hone/core/options.hpp>
#include <hone/core/report_text.hpp>
#include <limits>
#include <string>
#include <vector>

using Eigen::MatrixXd;
using hone::Ending;
using hone::Index;
using hone::Precision;
using hone::Status;

template <class T>
using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using ExtendedMatrix = Eigen::MatrixX<long double>;

inline constexpr double u64 = 0x1p-53;
inline constexpr double u32 = 0x1p-24;
inline constexpr double nan64 = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf64 = std::numeric_limits<double>::infinity();

inline constexpr std::array reduced_precisions{
    Precision::int16, Precision::bf16,   Precision::fp16,   Precision::tf32,
    Precision::fp21,  Precision::bf16x3, Precision::fp16x3, Precision::fp32};

/// Every instruction set that this processor can run.
std::vector<std::string> instruction_sets();

/// Whether the set multiplies int16 as two bytes.
bool slices_bytes(const std::string& set);

/// Entries uniform in (−1, 1).
MatrixXd uniform(Index rows, Index cols, std::uint64_t seed);

/// exp(−sharpness · r²) between random points of a cube, with this much more on the diagonal.
MatrixXd gaussian_covariance(Index n, double sharpness, double noise);

/// Integers from −limit to limit.
MatrixXd integers(Index rows, Index cols, int limit, std::uint64_t seed);

/// κ₂ is about 4, within every format's reach, but it cannot be factored without pivoting.
MatrixXd well_conditioned(Index n, std::uint64_t seed);

/// U Σ Vᵀ with random orthogonal factors.
MatrixXd with_singular_values(const Eigen::VectorXd& values, std::uint64_t seed);

/// Singular values that fall geometrically from 1 to 1 / condition.
MatrixXd geometric_spectrum(Index n, double condition, std::uint64_t seed);

MatrixXd hilbert(Index n);

/// A B in extended precision.
ExtendedMatrix exact_product(const MatrixXd& a, const MatrixXd& b);

/// The largest ‖b − Ax‖∞ / (‖A‖∞ ‖x‖∞) of any column, in extended precision.
double backward_error(const MatrixXd& a, const MatrixXd& x, const MatrixXd& b);

/// The same after scaling the rows, and then the columns, by powers of two.
double equilibrated_error(const MatrixXd& a, const MatrixXd& x, const MatrixXd& b);

/// κ∞ of the matrix after that scaling, from its inverse in extended precision.
double equilibrated_condition(const MatrixXd& a);

/// max(√n, 10) u
double tolerance(Index n);

/// Two, or what HONE_TEST_THREADS says.
int usual_threads();

struct Setup {
  /// Empty means the default.
  std::string instruction_set{};
  int threads = usual_threads();
  bool row_major = false;
  /// The contents of x before the call.
  MatrixXd initial_x{};
  /// The cost model gets rates at which `automatic` starts a modest problem in the fastest
  /// precision. They are the same whatever the hardware.
  bool slow_arithmetic = false;
};

struct Solved {
  MatrixXd x;
  hone::Report report;
};

Solved solve(const MatrixXd& a, const MatrixXd& b, const hone::Options& options = {},
             const Setup& setup = {});

/// Requires `ok`, and checks both backward errors independently.
void check_solution(const MatrixXd& a, const MatrixXd& b, const Solved& solved);
