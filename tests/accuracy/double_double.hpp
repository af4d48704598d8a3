// Matrices whose elements are sums of two doubles, and so have about 106 bits.
#pragma once

#include "real_form.hpp"

struct DoubleDouble {
  explicit DoubleDouble(const MatrixXd& values)
      : high(values), low(MatrixXd::Zero(values.rows(), values.cols())) {}

  /// this ← this + sign · other
  DoubleDouble& add(const DoubleDouble& other, double sign = 1);

  /// this ← this − A x
  DoubleDouble& subtract(const MatrixXd& a, const DoubleDouble& x);

  /// The nearest double, and the rest.
  MatrixXd high;
  MatrixXd low;
};
