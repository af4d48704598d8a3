// Vectors of complex elements. Each operation also serves real ones.

struct SwapParts {
  static constexpr int source(int i, int /*count*/) { return i ^ 1; }
};

/// even, odd, even, odd, ...
template <class V, class Real>
HONE_INLINE V alternating(Real even, Real odd) {
  const V zero{};
  return shuffle<Interleave>(even - zero, odd - zero);
}

template <class T, class V>
HONE_INLINE V conjugated_if(bool wanted, V values) {
  if constexpr (is_complex<T>) {
    return values * alternating<V, RealOf<T>>(1, wanted ? -1 : 1);
  } else {
    return values;
  }
}

/// i · values
template <class T, class V>
HONE_INLINE V rotated(V values) {
  return shuffle<SwapParts>(values, values) * alternating<V, RealOf<T>>(-1, 1);
}

/// factor · values + sum
template <class T>
HONE_INLINE Vector<T> add_multiple(T factor, Vector<T> values, Vector<T> sum) {
  if constexpr (is_complex<T>) {
    sum = multiply_add(broadcast(factor.imag()), rotated<T>(values), sum);
  }
  return multiply_add(broadcast(real_part(factor)), values, sum);
}

template <class T>
HONE_INLINE Vector<T> divided(Vector<T> values, T divisor) {
  if constexpr (is_complex<T>) {
    return add_multiple(T{1} / divisor, values, Vector<T>{});
  } else {
    return values / divisor;
  }
}

/// `values` times the real scales from position `first` on, where null stands for ones.
template <class T, int Lanes = lanes<T>, class Scale>
HONE_INLINE Vector<T, Lanes> times_scales(Vector<T, Lanes> values, const Scale* scales, Index first,
                                          Index count) {
  if (scales == nullptr) {
    return values;
  }
  constexpr int real_lanes = Lanes * parts_in<T>;
  const auto loaded = convert<RealOf<T>, Scale, real_lanes>(
      load<Scale, real_lanes>(scales + first, std::min<Index>(count, Lanes)));
  if constexpr (is_complex<T>) {
    return values * shuffle<Interleave>(loaded, loaded);
  } else {
    return values * loaded;
  }
}

/// The same times one more scale. The larger goes first, so that no digit underflows on the way.
template <class W, class Scale>
HONE_INLINE Vector<W> times_both_scales(Vector<W> values, double scale, const Scale* scales,
                                        Index first, Index count) {
  const Vector<W> one = broadcast(scale);
  const Vector<W> other = times_scales<W>(broadcast(1.0), scales, first, count);
  return values * larger(one, other) * (other < one ? other : one);
}

/// Sets each odd row of a row-major block to i times the row above it.
template <class Real>
void rotate_rows(Tag /*tag*/, MatrixView<Real> block) {
  for (Index k = 0; k < block.rows(); k += 2) {
    for (Index j = 0; j < block.cols(); j += lanes<Real>) {
      store(&block(k + 1, j), rotated<Real>(load<Real>(&block(k, j))));
    }
  }
}
