// Operations that read a matrix once. cuBLAS has neither scales, mixed types nor compensated sums.
#pragma once

#include <algorithm>

#include "hone/core/extended_sum.hpp"
#include "hone/cuda/reduce.hpp"

namespace hone::detail {

template <class T>
struct Magnitudes {
  struct Value {
    double largest;
    double sum;
  };

  Summed summed;

  HONE_HOST_DEVICE static Value identity() { return {0, 0}; }

  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return {b.largest > a.largest ? b.largest : a.largest, a.sum + b.sum};
  }

  /// The modulus of a finite element is kept finite.
  HONE_HOST_DEVICE Value term(T x, Index /*k*/) const {
    const double exact = modulus(static_cast<WideOf<T>>(x));
    const double size = is_finite(x) && exact > largest_finite<T> ? largest_finite<T> : exact;
    return {size, summed == Summed::squares ? size * size : size};
  }
};

template <class T>
struct StoreMagnitudes {
  RealOf<T>* largest;
  RealOf<T>* sums;

  HONE_HOST_DEVICE void operator()(Index i, const typename Magnitudes<T>::Value& value) const {
    largest[i] = static_cast<RealOf<T>>(value.largest);
    sums[i] = static_cast<RealOf<T>>(value.sum);
  }
};

template <class Launcher, class T>
void row_magnitudes(LaunchQueue<Launcher>& queue, const ScaledView<T>& a, Summed summed,
                    RealOf<T>* largest, RealOf<T>* sums) {
  reduce_rows(queue, a, Magnitudes<T>{summed}, StoreMagnitudes<T>{largest, sums});
}

/// One right-hand side and the two probes share a pass.
inline constexpr int columns_per_pass = 3;

/// Each product is rounded once, and every sum keeps its error by Knuth's TwoSum.
template <class T>
struct Products {
  using W = WideOf<T>;

  /// Plain arrays, since std::array is host code.
  struct Value {
    W sum[columns_per_pass];
    W error[columns_per_pass];
  };

  ConstView<W> x;

  HONE_HOST_DEVICE static Value identity() { return {}; }

  HONE_HOST_DEVICE static Value combine(Value a, const Value& b) {
    for (int c = 0; c < columns_per_pass; ++c) {
      a.error[c] += two_sum(a.sum[c], b.sum[c]) + b.error[c];
    }
    return a;
  }

  HONE_HOST_DEVICE Value term(T element, Index k) const {
    Value value{};
    for (int c = 0; c < columns_per_pass; ++c) {
      value.sum[c] = c < x.cols() ? static_cast<W>(element) * x(k, c) : W{0};
    }
    return value;
  }
};

template <class T>
struct AddProducts {
  double alpha;
  MatrixView<WideOf<T>> y;

  HONE_HOST_DEVICE void operator()(Index i, const typename Products<T>::Value& value) const {
    for (int c = 0; c < columns_per_pass && c < y.cols(); ++c) {
      WideOf<T> sum = y(i, c);
      const WideOf<T> error = two_sum(sum, alpha * value.sum[c]) + alpha * value.error[c];
      y(i, c) = sum + error;
    }
  }
};

/// y ← y + alpha · a · x
template <class Q, class T>
void compensated_product(Q& queue, double alpha, const ScaledView<T>& a, Input<WideOf<T>> x,
                         MatrixView<WideOf<T>> y) {
  for (Index j = 0; j < y.cols(); j += columns_per_pass) {
    const Index cols = std::min<Index>(columns_per_pass, y.cols() - j);
    reduce_rows(queue, a, Products<T>{x.col_range(j, cols)},
                AddProducts<T>{alpha, y.col_range(j, cols)});
  }
}

template <class T>
struct NegatedProducts {
  struct Value {
    ExtendedSum parts[parts_in<T>];
  };

  ConstView<WideOf<T>> x;

  HONE_HOST_DEVICE static Value identity() { return {}; }

  HONE_HOST_DEVICE static Value combine(Value a, const Value& b) {
    for (int part = 0; part < parts_in<T>; ++part) {
      a.parts[part].add(b.parts[part]);
    }
    return a;
  }

  HONE_HOST_DEVICE Value term(T element, Index k) const {
    const T a = -element;
    Value value{{ExtendedSum::product(real_part(a), real_part(x(k, 0)))}};
    if constexpr (is_complex<T>) {
      value.parts[0].add(ExtendedSum::product(-a.imag(), x(k, 0).imag()));
      value.parts[1] = ExtendedSum::product(a.real(), x(k, 0).imag());
      value.parts[1].add(ExtendedSum::product(a.imag(), x(k, 0).real()));
    }
    return value;
  }
};

template <class T>
struct AddExtended {
  MatrixView<double> sums;

  HONE_HOST_DEVICE void operator()(Index i, const typename NegatedProducts<T>::Value& value) const {
    for (int part = 0; part < parts_in<T>; ++part) {
      value.parts[part].add_to(sums, i * parts_in<T> + part);
    }
  }
};

}  // namespace hone::detail
