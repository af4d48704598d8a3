// Matrices as applications make them. Each has a form for every method.
#pragma once

#include "draw.hpp"

/// A stiffness matrix whose boundary values are held by very stiff springs.
MatrixXcd penalty(Draw& draw);

/// The same, held by Lagrange multipliers that are in other units.
MatrixXcd lagrange(Draw& draw);

/// Interpolation by thin-plate splines with a linear part, or by inverse multiquadrics.
MatrixXcd radial_basis(Draw& draw);

/// A squared-exponential or Matérn covariance, with noise on its diagonal.
MatrixXcd gaussian_process(Draw& draw);

/// A rough kernel on points that may be clustered. A point may be repeated, or a few elements
/// spoilt.
MatrixXcd scattered_points(Draw& draw);

/// A Newton step late in an interior-point run: the KKT matrix, its normal equations, or their fit.
MatrixXcd interior_point(Draw& draw);

/// Observations with weights over many decades, or with a few very heavy ones.
MatrixXcd weighted_regression(Draw& draw);

/// An intercept, a year, and a column for each group. With all groups kept it is singular.
MatrixXcd dummy_regression(Draw& draw);

/// Small integers, zeros among them, with some rows and columns in other units.
MatrixXcd mixed_units(Draw& draw);

/// The stationary distribution of a Markov chain whose rates span decades, or a grounded Laplacian.
MatrixXcd markov(Draw& draw);
