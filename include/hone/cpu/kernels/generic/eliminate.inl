// The innermost steps of elimination: substitution, and one column of a panel.

inline constexpr int solved_rows = 6;

template <class T, class X>
HONE_INLINE X triangle_element(const Substitution<T, X>& s, const T* row, Index k) {
  return conjugate_if(s.conjugated, static_cast<X>(row[k * s.col_step]));
}

/// Gives vector v of row i of x its value, from the sum over the rows above it.
struct Solved {
  template <class T, class X>
  HONE_INLINE Vector<X> operator()(const Substitution<T, X>& s, const T* row, Index i, int v,
                                   Vector<X> sum) const {
    const Vector<X> rest = load<X>(s.x + i * s.x_step + v * lanes<X>) - sum;
    return s.unit_diagonal ? rest : divided(rest, triangle_element(s, row, i));
  }
};

/// Solves for rows i to i + solved_rows − 1 of x, given the rows above them.
template <int Vectors, class T, class X, class Finish>
HONE_INLINE void substitute_rows(const Substitution<T, X>& s, Index i, const Finish& finish) {
  std::array<const T*, solved_rows> t;
  HONE_UNROLL
  for (int r = 0; r < solved_rows; ++r) {
    t[r] = s.t + std::min(i + r, s.order - 1) * s.row_step;
  }
  std::array<std::array<Vector<X>, Vectors>, solved_rows> sums{};
  for (Index k = 0; k < i; ++k) {
    HONE_UNROLL
    for (int r = 0; r < solved_rows; ++r) {
      const X factor = triangle_element(s, t[r], k);
      HONE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        sums[r][v] = add_multiple(factor, load<X>(s.x + k * s.x_step + v * lanes<X>), sums[r][v]);
      }
    }
  }
  HONE_UNROLL
  for (int r = 0; r < solved_rows; ++r) {
    if (i + r < s.order) {
      HONE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Vector<X> solved = finish(s, t[r], i + r, v, sums[r][v]);
        store(s.x + (i + r) * s.x_step + v * lanes<X>, solved);
        HONE_UNROLL
        for (int below = r + 1; below < solved_rows; ++below) {
          sums[below][v] =
              add_multiple(triangle_element(s, t[below], i + r), solved, sums[below][v]);
        }
      }
    }
  }
}

template <int Vectors, class T, class X, class Finish = Solved>
void substitute_strip(const Substitution<T, X> s, const Finish finish = {}) {
  for (Index i = 0; i < s.order; i += solved_rows) {
    substitute_rows<Vectors>(s, i, finish);
  }
}

/// For an x that is one vector or one tile wide.
template <class T, class X>
void substitute(Tag /*tag*/, const Substitution<T, X>& s, Index width) {
  if (width == lanes<X>) {
    substitute_strip<1>(s);
  } else {
    substitute_strip<tile_vectors>(s);
  }
}

/// The lowest row among the lanes with the largest peak. A lane's peak is in the vector that
/// starts at row starts[lane].
template <class T>
HONE_INLINE Index first_peak(Vector<T> peaks, Vector<IntegerLike<RealOf<T>>> starts) {
  const RealOf<T> largest = largest_lane<RealOf<T>>(peaks);
  Index first = std::numeric_limits<Index>::max();
  for (int lane = 0; lane < lanes<RealOf<T>>; ++lane) {
    if (peaks[lane] == largest) {
      first = std::min(first, Index{starts[lane]} + lane / parts_in<T>);
    }
  }
  return first;
}

/// Subtracts l · u from `column`, and returns the first position of its largest |re| + |im|.
/// `l` is column-major. A NaN is never the largest, so the result is in range whatever the input.
template <class T>
Index update_column(Tag /*tag*/, Input<T> l, const T* u, T* column) {
  using Integer = IntegerLike<RealOf<T>>;
  Vector<T> peaks{};
  Vector<Integer> starts{};
  for (Index i = 0; i < l.rows(); i += lanes<T>) {
    const Index count = l.rows() - i;
    Vector<T> value = load<T>(column + i, count);
    for (Index k = 0; k < l.cols(); ++k) {
      value = add_multiple(-u[k], load<T>(l.data() + k * l.leading_dimension() + i, count), value);
    }
    store(column + i, value, count);
    Vector<T> size = magnitude<RealOf<T>>(value);
    if constexpr (is_complex<T>) {
      size += shuffle<SwapParts>(size, size);
    }
    starts = size > peaks ? broadcast(static_cast<Integer>(i)) : starts;
    peaks = larger(peaks, size);
  }
  return first_peak<T>(peaks, starts);
}

/// Takes row j off the rows below it, in the columns after j of a column-major block. Whole vectors
/// are stored where the next call will load them, with multipliers of zero down to row j.
template <class T>
void eliminate_below(Tag /*tag*/, MatrixView<T> a, Index j) {
  using Integer = IntegerLike<RealOf<T>>;
  Vector<Integer> row_of_lane{};
  for (int lane = 0; lane < lanes<RealOf<T>>; ++lane) {
    row_of_lane[lane] = lane / parts_in<T>;
  }
  for (Index i = (j + 1) / lanes<T> * lanes<T>; i < a.rows(); i += lanes<T>) {
    const Index count = a.rows() - i;
    const Vector<T> stored = load<T>(a.data() + j * a.leading_dimension() + i, count);
    const Vector<T> multipliers = row_of_lane > static_cast<Integer>(j - i) ? -stored : Vector<T>{};
    for (Index col = j + 1; col < a.cols(); ++col) {
      T* column = a.data() + col * a.leading_dimension();
      store(column + i, add_multiple(column[j], multipliers, load<T>(column + i, count)), count);
    }
  }
}

template <class T>
void divide(Tag /*tag*/, T* values, Index count, T divisor) {
  for (Index i = 0; i < count; i += lanes<T>) {
    store(values + i, divided(load<T>(values + i, count - i), divisor), count - i);
  }
}

/// xᴴy, summed in several chains.
template <class T>
T inner_product(Tag /*tag*/, const T* x, const T* y, Index count) {
  constexpr int chains = 4;
  std::array<Vector<T>, chains> real{};
  std::array<Vector<T>, chains> imaginary{};
  for (Index i = 0; i < count; i += chains * lanes<T>) {
    HONE_UNROLL
    for (int k = 0; k < chains; ++k) {
      const Index at = std::min(i + k * lanes<T>, count);
      const Vector<T> left = load<T>(x + at, count - at);
      const Vector<T> right = load<T>(y + at, count - at);
      real[k] = multiply_add(left, right, real[k]);
      if constexpr (is_complex<T>) {
        imaginary[k] = multiply_add(rotated<T>(left), right, imaginary[k]);
      }
    }
  }
  return from_parts<T>(
      sum_of_lanes<RealOf<T>>((real[0] + real[1]) + (real[2] + real[3])),
      sum_of_lanes<RealOf<T>>((imaginary[0] + imaginary[1]) + (imaginary[2] + imaginary[3])));
}
