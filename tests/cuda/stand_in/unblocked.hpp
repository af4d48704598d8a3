// The textbook factorizations behind the stand-in's cuSOLVER, with LAPACK's conventions.
#pragma once

#include <cmath>
#include <complex>
#include <hone/core/view.hpp>
#include <utility>
#include <vector>

namespace stand_in {

using hone::Index;
using hone::MatrixView;
using hone::detail::conjugate;

/// Returns `info`. Like cuSOLVER's before CUDA 13.4, it can drop NaN: here every one becomes zero.
template <class T>
int getrf(MatrixView<T> a, Index* pivots) {
  int info = 0;
  for (Index k = 0; k < std::min(a.rows(), a.cols()); ++k) {
    for (Index i = 0; i < a.rows(); ++i) {
      a(i, k) = a(i, k) == a(i, k) ? a(i, k) : T{};  // NOLINT(misc-redundant-expression)
    }
    Index pivot = k;
    for (Index i = k; i < a.rows(); ++i) {
      pivot = std::norm(a(i, k)) > std::norm(a(pivot, k)) ? i : pivot;
    }
    pivots[k] = pivot + 1;
    for (Index j = 0; j < a.cols(); ++j) {
      std::swap(a(k, j), a(pivot, j));
    }
    if (a(k, k) == T{}) {
      info = info != 0 ? info : static_cast<int>(k + 1);
      continue;
    }
    for (Index i = k + 1; i < a.rows(); ++i) {
      a(i, k) /= a(k, k);
    }
    for (Index j = k + 1; j < a.cols(); ++j) {
      for (Index i = k + 1; i < a.rows(); ++i) {
        a(i, j) -= a(i, k) * a(k, j);
      }
    }
  }
  return info;
}

/// In the upper triangle. Returns `info`, and stops at a breakdown.
template <class T>
int potrf(MatrixView<T> a) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i <= j; ++i) {
      T rest = a(i, j);
      for (Index k = 0; k < i; ++k) {
        rest -= conjugate(a(k, i)) * a(k, j);
      }
      if (i == j && std::real(rest) <= 0) {
        return static_cast<int>(j + 1);
      }
      a(i, j) = i == j ? T{std::sqrt(std::real(rest))} : rest / a(i, i);
    }
  }
  return 0;
}

/// vᴴ (column j), for the reflector in column k with its leading one left out.
template <class T>
T project(MatrixView<T> a, Index k, Index j) {
  T sum = a(k, j);
  for (Index i = k + 1; i < a.rows(); ++i) {
    sum += conjugate(a(i, k)) * a(i, j);
  }
  return sum;
}

template <class T>
void geqrf(MatrixView<T> a, T* tau) {
  for (Index k = 0; k < std::min(a.rows(), a.cols()); ++k) {
    double squares = 0;
    for (Index i = k; i < a.rows(); ++i) {
      squares += std::norm(static_cast<hone::detail::WideOf<T>>(a(i, k)));
    }
    const auto beta = static_cast<hone::detail::RealOf<T>>(
        -std::copysign(std::sqrt(squares), std::real(a(k, k))));
    tau[k] = beta == 0 ? T{} : (beta - a(k, k)) / beta;
    for (Index i = k + 1; i < a.rows() && beta != 0; ++i) {
      a(i, k) /= a(k, k) - beta;
    }
    a(k, k) = beta;
    for (Index j = k + 1; j < a.cols(); ++j) {
      const T weight = conjugate(tau[k]) * project(a, k, j);
      a(k, j) -= weight;
      for (Index i = k + 1; i < a.rows(); ++i) {
        a(i, j) -= weight * a(i, k);
      }
    }
  }
}

/// Nothing is promised below T's diagonal, so that becomes NaN.
template <class T>
void larft(MatrixView<T> v, const T* tau, MatrixView<T> t) {
  for (Index j = 0; j < v.cols(); ++j) {
    for (Index i = 0; i < v.cols(); ++i) {
      t(i, j) = i < j ? T{} : (i == j ? tau[j] : T{NAN});
    }
    for (Index k = 0; k < j; ++k) {
      const T weight = -tau[j] * conjugate(project(v, j, k));
      for (Index i = 0; i <= k; ++i) {
        t(i, j) += t(i, k) * weight;
      }
    }
  }
}

}  // namespace stand_in
