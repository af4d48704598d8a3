// The converting, scaling copy between any two layouts.

template <class From, class To>
inline constexpr int copy_lanes = std::min(lanes<From>, lanes<To>);

/// Elements (i, j), (i, j + 1), ... of a row-major matrix, scaled and converted.
template <class To, class From, int Lanes = copy_lanes<From, To>>
HONE_INLINE Vector<To, Lanes> load_converted(const ScaledView<From>& a, Index i, Index j) {
  const Index count = a.cols() - j;
  const From* first = a.values.data() + i * a.values.leading_dimension() + j;
  const auto row_scaled = conjugated_if<From>(a.conjugated, load<From, Lanes>(first, count)) *
                          scale_at(a.row_scales, i);
  return convert<To, From, Lanes>(times_scales<From, Lanes>(row_scaled, a.col_scales, j, count));
}

/// A block that is read in pieces too short for the hardware's own prefetching.
template <class From>
struct Prefetched {
  ScaledView<From> block;
  /// From an element to the one that is worth asking for.
  Index ahead;
};

template <class To, class From>
HONE_INLINE auto load_converted(const Prefetched<From>& a, Index i, Index j) {
  __builtin_prefetch(a.block.values.data() + i * a.block.values.leading_dimension() + j + a.ahead,
                     0, 2);
  return load_converted<To>(a.block, i, j);
}

/// Of two vectors that are cut into runs of `Run` lanes: the even runs of both, or the odd ones.
template <bool Odd, int Run>
struct AlternateRuns {
  static constexpr int source(int i, int count) {
    return i / (2 * Run) * 2 * Run + (Odd ? Run : 0) + i % Run + i / Run % 2 * count;
  }
};

/// Exchanges the off-diagonal quarters of a square of vectors, and then those of each quarter.
template <class T, int Lanes, int Side = Lanes / 2>
HONE_INLINE void transpose_square(std::array<Vector<T, Lanes>, Lanes>& rows) {
  if constexpr (Side > 0) {
    HONE_UNROLL
    for (int r = 0; r < Lanes; ++r) {
      if ((r & Side) == 0) {
        const Vector<T, Lanes> top = rows[r];
        rows[r] = shuffle<AlternateRuns<false, Side * parts_in<T>>>(top, rows[r + Side]);
        rows[r + Side] = shuffle<AlternateRuns<true, Side * parts_in<T>>>(top, rows[r + Side]);
      }
    }
    transpose_square<T, Lanes, Side / 2>(rows);
  }
}

template <int Lanes, class Source, class To>
void copy_rows_to_rows(const Source from, const MatrixView<To> to) {
  for (Index i = 0; i < to.rows(); ++i) {
    To* row = to.data() + i * to.leading_dimension();
    for (Index j = 0; j < to.cols(); j += Lanes) {
      store(row + j, load_converted<To>(from, i, j), to.cols() - j);
    }
  }
}

template <int Lanes, class Source, class To>
void copy_rows_to_columns(const Source from, const MatrixView<To> to) {
  constexpr int side = Lanes;
  for (Index j = 0; j < to.cols(); j += side) {
    for (Index i = 0; i < to.rows(); i += side) {
      std::array<Vector<To, side>, side> square;
      HONE_UNROLL
      for (int r = 0; r < side; ++r) {
        square[r] = load_converted<To>(from, std::min(i + r, to.rows() - 1), j);
      }
      transpose_square<To, side>(square);
      HONE_UNROLL
      for (int c = 0; c < side; ++c) {
        if (j + c < to.cols()) {
          store(to.data() + (j + c) * to.leading_dimension() + i, square[c], to.rows() - i);
        }
      }
    }
  }
}

/// From whatever `load_converted` can read along its rows.
template <int Lanes, class Source, class To>
void copy_rows(const Source& from, MatrixView<To> to) {
  if (to.row_major()) {
    copy_rows_to_rows<Lanes>(from, to);
  } else {
    copy_rows_to_columns<Lanes>(from, to);
  }
}

/// Narrow blocks are panels, which are copied from left to right.
template <class From>
HONE_INLINE Index prefetch_distance(const ScaledView<From>& rows, bool transposing) {
  constexpr Index rows_ahead = 4;
  constexpr Index transposed_ahead = 128 / sizeof(From);
  if (transposing) {
    return transposed_ahead;
  }
  return rows.cols() <= tile_vectors * lanes<float> ? rows.cols()
                                                    : rows_ahead * rows.values.leading_dimension();
}

template <class From, class To>
void copy_elements(Tag /*tag*/, const ScaledView<From>& from, MatrixView<To> to) {
  const bool by_rows = from.values.row_major();
  const ScaledView<From> rows = by_rows ? from : from.transpose();
  copy_rows<copy_lanes<From, To>>(
      Prefetched<From>{rows, prefetch_distance(rows, by_rows != to.row_major())},
      by_rows ? to : to.transpose());
}
