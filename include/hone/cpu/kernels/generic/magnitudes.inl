// The largest modulus of each row, and one of the sums that `Summed` names.

/// Rows or columns read at once. Several streams draw more from memory than one does.
inline constexpr int magnitude_streams = 4;

template <class T>
struct Magnitudes {
  Vector<T> peak;
  Vector<T> total;
};

/// The exponent field goes into the last bits of a power of two, which is then taken off.
template <class Real>
HONE_INLINE Vector<Real> exponents(Vector<Real> sizes) {
  using Bits = Vector<IntegerLike<Real>>;
  constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  constexpr Real power = 1 / std::numeric_limits<Real>::epsilon();
  constexpr Real bias = std::numeric_limits<Real>::max_exponent - 1;
  return Vector<Real>(Bits(sizes) >> fraction_bits | Bits(broadcast(power))) - (power + bias);
}

template <class Real>
HONE_INLINE Vector<Real> summands(Summed summed, Vector<Real> sizes) {
  if (__builtin_expect(summed <= Summed::squares, true)) {
    return summed == Summed::squares ? sizes * sizes : sizes;
  }
  const Vector<Real> terms = summed == Summed::count ? broadcast<Real>(1) : exponents<Real>(sizes);
  return sizes >= std::numeric_limits<Real>::min() ? terms : Vector<Real>{};
}

/// √(x² + y²), for x and y that are not negative. It is finite if they are.
template <class Real>
HONE_INLINE Vector<Real> hypotenuses(Vector<Real> x, Vector<Real> y) {
  // Beyond these, a square could overflow or underflow.
  constexpr Real large = sizeof(Real) == sizeof(float) ? 0x1p50 : 0x1p480;
  constexpr Real shift = sizeof(Real) == sizeof(float) ? 0x1p90 : 0x1p600;
  const Vector<Real> peak = larger(x, y);
  const Vector<Real> one = broadcast<Real>(1);
  const Vector<Real> down = peak > large ? one / shift : (peak < 1 / large ? one * shift : one);
  const Vector<Real> up = peak > large ? one * shift : (peak < 1 / large ? one / shift : one);
  const Vector<Real> root = square_roots((x * down) * (x * down) + (y * down) * (y * down)) * up;
  const Vector<Real> ceiling = larger(broadcast(std::numeric_limits<Real>::max()), peak);
  return root > ceiling ? ceiling : root;
}

/// The even lanes of two vectors, or the odd ones.
template <int Part>
struct EveryOtherLane {
  static constexpr int source(int i, int /*count*/) { return 2 * i + Part; }
};

/// Takes up to one vector of moduli, from element j of a row on, into a running maximum and a
/// running sum.
template <class T, class Real = RealOf<T>>
HONE_INLINE void add_magnitudes(const ScaledRow<T>& row, Summed summed, Index j, Index count,
                                Magnitudes<T>& running) {
  prefetch_ahead(row.values + j);
  Vector<Real> size = magnitude<Real>(load_converted<T>(row, j, count));
  if constexpr (is_complex<T>) {
    const Index taken = std::min<Index>(count, lanes<T>);
    const Vector<Real> rest = magnitude<Real>(load_converted<T>(row, j + taken, count - taken));
    size = hypotenuses<Real>(shuffle<EveryOtherLane<0>>(size, rest),
                             shuffle<EveryOtherLane<1>>(size, rest));
  }
  running.peak = larger(running.peak, size);
  running.total += summands<Real>(summed, size);
}

template <class T, class Real>
void magnitudes_along_rows(const ScaledView<T> a, Summed summed, Real* largest, Real* sums) {
  for (Index i = 0; i < a.rows(); i += magnitude_streams) {
    const auto rows = rows_from<magnitude_streams>(a, i, a.rows());
    std::array<Magnitudes<T>, magnitude_streams> running{};
    Index j = 0;
    for (; j + lanes<Real> <= a.cols(); j += lanes<Real>) {
      HONE_UNROLL
      for (int s = 0; s < magnitude_streams; ++s) {
        add_magnitudes(rows[s], summed, j, lanes<Real>, running[s]);
      }
    }
    // The copy may be indexed by a variable, and the running sums still stay in registers.
    std::array<Magnitudes<T>, magnitude_streams> totals = running;
    for (Index s = 0; s < std::min<Index>(a.rows() - i, magnitude_streams); ++s) {
      if (j < a.cols()) {
        add_magnitudes(row_of(a, i + s), summed, j, a.cols() - j, totals[s]);
      }
      largest[i + s] = larger(largest[i + s], largest_lane<Real>(totals[s].peak));
      sums[i + s] += sum_of_lanes<Real>(totals[s].total);
    }
  }
}

template <class T, class Real>
void magnitudes_down_columns(const ScaledView<T> a, Summed summed, Real* largest, Real* sums) {
  for (Index i = 0; i < a.rows(); i += magnitude_streams) {
    const auto rows = rows_from<magnitude_streams>(a, i, a.rows());
    const Index height = std::min<Index>(a.rows() - i, magnitude_streams);
    Index j = 0;
    for (; height == magnitude_streams && j + lanes<Real> <= a.cols(); j += lanes<Real>) {
      Magnitudes<T> running{load<Real>(largest + j), load<Real>(sums + j)};
      HONE_UNROLL
      for (int s = 0; s < magnitude_streams; ++s) {
        add_magnitudes(rows[s], summed, j, lanes<Real>, running);
      }
      store(largest + j, running.peak);
      store(sums + j, running.total);
    }
    for (; j < a.cols(); j += lanes<Real>) {
      const Index count = std::min<Index>(a.cols() - j, lanes<Real>);
      Magnitudes<T> running{load<Real>(largest + j, count), load<Real>(sums + j, count)};
      for (Index s = 0; s < height; ++s) {
        add_magnitudes(row_of(a, i + s), summed, j, count, running);
      }
      store(largest + j, running.peak, count);
      store(sums + j, running.total, count);
    }
  }
}

/// Takes the rows of `a` into what `largest` and `sums` already hold.
template <class T>
void add_row_magnitudes(Tag /*tag*/, const ScaledView<T>& a, Summed summed, RealOf<T>* largest,
                        RealOf<T>* sums) {
  if (a.values.row_major()) {
    magnitudes_along_rows(a, summed, largest, sums);
  } else {
    magnitudes_down_columns(a.transpose(), summed, largest, sums);
  }
}
