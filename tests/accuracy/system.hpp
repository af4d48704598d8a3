// One linear system of the suite. Whatever its scalar, the values are held as complex doubles.
#pragma once

#include <Eigen/Core>
#include <array>
#include <hone/core/report.hpp>
#include <string>
#include <string_view>

using Eigen::MatrixXcd;
using hone::Index;
using hone::Method;

struct ScalarKind {
  std::string_view name;
  bool complex;
  bool single;

  double roundoff() const { return single ? 0x1p-24 : 0x1p-53; }

  double smallest_normal() const { return single ? 0x1p-126 : 0x1p-1022; }

  /// An error that is good enough however well LAPACK does.
  double error_floor() const { return 1e-13 * roundoff() / 0x1p-53; }
};

inline constexpr std::array<ScalarKind, 4> scalar_kinds{{{"double", false, false},
                                                         {"complex double", true, false},
                                                         {"float", false, true},
                                                         {"complex float", true, true}}};

/// The public call that a system is given to.
enum class Call {
  usual,
  /// As the middle one of three, between a singular system and one that is not finite.
  batch,
  /// By the lower triangle of A.
  symmetric,
  /// A real A, with the columns of B as imaginary parts.
  parts,
  /// `factors().solve`
  plain,
  /// The usual one, from a sparse inverse whatever that costs.
  sparse,
};

struct System {
  /// Its number, or its file.
  std::string name;
  std::string family;
  Method method;
  ScalarKind scalar;
  /// The scalar holds these exactly.
  MatrixXcd a{};
  MatrixXcd b{};
  /// Known from its construction to have less than full rank, or for Cholesky to be indefinite.
  bool singular = false;
  bool row_major = false;
  /// hone is given Aᴴ, and asked to solve with its adjoint.
  bool by_adjoint = false;
};

/// The nearest values that the scalar can hold.
inline MatrixXcd rounded(const ScalarKind& scalar, const MatrixXcd& values) {
  const auto narrow = [&](double part) {
    return scalar.single ? double{static_cast<float>(part)} : part;
  };
  return values.unaryExpr([&](std::complex<double> z) {
    return std::complex<double>(narrow(z.real()), scalar.complex ? narrow(z.imag()) : 0);
  });
}
