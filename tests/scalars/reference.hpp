// Problems for every scalar, and their checks in extended precision.
#pragma once

#include <cstdint>
#include <vector>

#include "driver.hpp"

inline constexpr std::array all_methods{Method::lu, Method::cholesky, Method::qr};

/// Every rung up to the scalar's own.
std::vector<Precision> precisions_of(const ScalarKind& kind);

/// Parts uniform in (−1, 1).
MatrixXcd random_matrix(const ScalarKind& kind, Index rows, Index cols, std::uint64_t seed);

/// Singular values from 1 down to 1 / condition. For Cholesky it is positive definite.
MatrixXcd conditioned(const ScalarKind& kind, Method method, Index rows, Index cols,
                      double condition, std::uint64_t seed);

MatrixXcd product(const MatrixXcd& a, const MatrixXcd& b);

MatrixXcd applied(Operation operation, const MatrixXcd& a);

/// The largest ‖b − Ax‖∞ / (‖A‖∞ ‖x‖∞) of any column.
double complex_backward_error(const MatrixXcd& a, const MatrixXcd& x, const MatrixXcd& b);

/// A⁺B for a matrix of full rank, by Householder QR.
MatrixXcd pseudo_solution(const MatrixXcd& a, const MatrixXcd& b);

/// log det A by Householder QR. For a tall A, only its real part means anything.
Complex true_log_determinant(const MatrixXcd& a);

/// ‖x − expected‖ / ‖expected‖, over all elements. It is infinite for another shape, or for NaN.
double distance_from(const MatrixXcd& x, const MatrixXcd& expected);

/// Requires `ok`. A square method must pass the backward error test. Least squares must be within
/// 10 √n u (κ + κ² ‖r‖ / (‖A‖‖x‖)) of the solution, for a matrix from `conditioned`.
void check_outcome(const ScalarKind& kind, Method method, const MatrixXcd& a, const MatrixXcd& b,
                   double condition, const Outcome& outcome);
