// Complex vectors with 113-bit parts.
#pragma once

#include <Eigen/Core>
#include <complex>
#include <vector>

#ifdef __SIZEOF_FLOAT128__
__extension__ using Quad = __float128;
#else
using Quad = long double;
static_assert(std::numeric_limits<Quad>::digits > 100, "the reference needs quadruple precision");
#endif

struct QuadVector {
  explicit QuadVector(Eigen::Index size) : real(size), imaginary(size) {}

  /// this ← this + v
  template <class Vector>
  QuadVector& add(const Vector& v) {
    for (Eigen::Index i = 0; i < v.size(); ++i) {
      real[i] += std::real(v(i));
      imaginary[i] += std::imag(v(i));
    }
    return *this;
  }

  /// this ← this − A x, or this − Aᴴ x. The elements of A have at most 53 bits.
  template <class T>
  QuadVector& subtract(const Eigen::MatrixX<T>& a, bool adjoint, const QuadVector& x) {
    for (Eigen::Index j = 0; j < a.cols(); ++j) {
      for (Eigen::Index i = 0; i < a.rows(); ++i) {
        const Eigen::Index to = adjoint ? j : i;
        const Eigen::Index from = adjoint ? i : j;
        const Quad a_real = static_cast<double>(std::real(a(i, j)));
        real[to] -= a_real * x.real[from];
        if constexpr (Eigen::NumTraits<T>::IsComplex) {
          const Quad a_imaginary = static_cast<double>(adjoint ? -a(i, j).imag() : a(i, j).imag());
          real[to] += a_imaginary * x.imaginary[from];
          imaginary[to] -= a_real * x.imaginary[from] + a_imaginary * x.real[from];
        }
      }
    }
    return *this;
  }

  template <class T>
  Eigen::VectorX<T> rounded() const {
    return Eigen::VectorX<T>::NullaryExpr(std::ssize(real), [&](Eigen::Index i) {
      if constexpr (Eigen::NumTraits<T>::IsComplex) {
        return T(static_cast<long double>(real[i]), static_cast<long double>(imaginary[i]));
      } else {
        return static_cast<T>(real[i]);
      }
    });
  }

  std::vector<Quad> real;
  std::vector<Quad> imaginary;
};
