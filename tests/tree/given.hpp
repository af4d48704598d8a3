// The names that the manual's C++ samples take as given.
#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <iostream>
#include <random>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): matrices are capitals in the manual.
extern Eigen::MatrixXd A, A2, A3, B, C;
extern Eigen::VectorXd b, c, d;
extern Eigen::MatrixXf images, test_images, batch, targets;
extern Eigen::VectorXi labels, test_labels;
extern double *a_data, *b_data, *x_data;
extern int n, nrhs, lda, ldb;
extern int *desca, *descb, *descx;
extern double alpha, beta, norm_of_A;
extern std::mt19937_64 generator;
Eigen::VectorXd rough_solve(const Eigen::VectorXd& residual);
// NOLINTEND(readability-identifier-naming)
