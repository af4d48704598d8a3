// The converting, scaling copy between any two layouts.

template <class From, class To>
inline constexpr int copy_lanes = std::min(lanes<From>, lanes<To>);

/// A row of a row-major matrix.
template <class T>
struct ScaledRow {
  const T* values;
  RealOf<T> scale;
  const RealOf<T>* col_scales;
  bool conjugated;
};

template <class T>
HONE_INLINE ScaledRow<T> row_of(const ScaledView<T>& a, Index i) {
  return {a.values.data() + i * a.values.leading_dimension(), scale_at(a.row_scales, i),
          a.col_scales, a.conjugated};
}

/// Elements j, j + 1, ... of a row, scaled and converted.
template <class To, class From, int Lanes = copy_lanes<From, To>>
HONE_INLINE Vector<To, Lanes> load_converted(const ScaledRow<From>& row, Index j, Index count) {
  const auto row_scaled =
      conjugated_if<From>(row.conjugated, load<From, Lanes>(row.values + j, count)) * row.scale;
  return convert<To, From, Lanes>(times_scales<From, Lanes>(row_scaled, row.col_scales, j, count));
}

/// A block or a row that is read in pieces too short for the hardware's own prefetching.
template <class Source>
struct Prefetched {
  Source source;
  /// From an element to the one that is worth asking for.
  Index ahead;
};

template <class T>
HONE_INLINE Prefetched<ScaledRow<T>> row_of(const Prefetched<ScaledView<T>>& a, Index i) {
  return {row_of(a.source, i), a.ahead};
}

template <class To, class From>
HONE_INLINE auto load_converted(const Prefetched<ScaledRow<From>>& row, Index j, Index count) {
  __builtin_prefetch(row.source.values + j + row.ahead, 0, 2);
  return load_converted<To>(row.source, j, count);
}

/// Rows i, i + 1, ... of a matrix with this many, whose last row stands in for any beyond it.
template <std::size_t Count, class Source>
HONE_INLINE auto rows_from(const Source& from, Index i, Index height) {
  std::array<decltype(row_of(from, i)), Count> rows;
  HONE_UNROLL
  for (Index r = 0; r < Index{Count}; ++r) {
    rows[r] = row_of(from, std::min(i + r, height - 1));
  }
  return rows;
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
    const auto row = row_of(from, i);
    To* out = to.data() + i * to.leading_dimension();
    Index j = 0;
    for (; j + Lanes <= to.cols(); j += Lanes) {
      store(out + j, load_converted<To>(row, j, Lanes));
    }
    if (j < to.cols()) {
      store(out + j, load_converted<To>(row, j, to.cols() - j), to.cols() - j);
    }
  }
}

/// From element j of the rows on, into a square of a column-major matrix.
template <class Row, std::size_t Side, class To>
HONE_INLINE void copy_square(const std::array<Row, Side>& rows, Index j, To* out, Index stride) {
  std::array<Vector<To, Side>, Side> square;
  HONE_UNROLL
  for (std::size_t r = 0; r < Side; ++r) {
    square[r] = load_converted<To>(rows[r], j, Side);
  }
  transpose_square<To, Side>(square);
  HONE_UNROLL
  for (Index c = 0; c < Index{Side}; ++c) {
    store(out + c * stride, square[c]);
  }
}

template <int Side, class To>
HONE_OUT_OF_LINE void store_transposed(std::array<Vector<To, Side>, Side>& square, Index height,
                                       Index width, To* out, Index stride) {
  transpose_square<To, Side>(square);
  for (Index c = 0; c < std::min<Index>(width, Side); ++c) {
    store(out + c * stride, square[c], height);
  }
}

/// The same for a part of a square, at the edge of the matrix.
template <int Side, class Source, class To>
HONE_INLINE void copy_edge(const Source& from, Index i, Index j, Index height, Index width, To* out,
                           Index stride) {
  std::array<Vector<To, Side>, Side> square{};
  for (Index r = 0; r < std::min<Index>(height, Side); ++r) {
    square[r] = load_converted<To>(row_of(from, i + r), j, width);
  }
  store_transposed<Side>(square, height, width, out, stride);
}

/// In strips, so that each cache line is read in one go and stays in L1 while it is written.
template <int Side, class Source, class To>
void copy_rows_to_columns(const Source from, const MatrixView<To> to) {
  constexpr Index strip_cols = 32;
  const Index stride = to.leading_dimension();
  for (Index first = 0; first < to.cols(); first += strip_cols) {
    const Index end = std::min(first + strip_cols, to.cols());
    for (Index i = 0; i < to.rows(); i += Side) {
      const auto rows = rows_from<Side>(from, i, to.rows());
      const Index height = to.rows() - i;
      Index j = first;
      for (; height >= Side && j + Side <= end; j += Side) {
        copy_square(rows, j, to.data() + j * stride + i, stride);
      }
      for (; j < end; j += Side) {
        copy_edge<Side>(from, i, j, height, end - j, to.data() + j * stride + i, stride);
      }
    }
  }
}

/// From whatever has a `row_of` that `load_converted` can read.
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
  constexpr Index transposed_ahead = 256 / sizeof(From);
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
      Prefetched<ScaledView<From>>{rows, prefetch_distance(rows, by_rows != to.row_major())},
      by_rows ? to : to.transpose());
}

/// Cuts a row-major block into gapless row-major panels, whose width is a number of whole vectors.
/// It reads along the rows: going down a panel would take a single cache line from each page.
/// A complex row is followed by i times itself.
template <class From, class To>
void copy_to_panels(Tag /*tag*/, const ScaledView<From> from, Index width, To* panels) {
  constexpr Index bytes_ahead = 4096;
  const Index rows_ahead = bytes_ahead / ((from.cols() + 1) * Index{sizeof(From)}) + 1;
  const Prefetched<ScaledView<From>> source{from, rows_ahead * from.values.leading_dimension()};
  for (Index i = 0; i < from.rows(); ++i) {
    const auto row = row_of(source, i);
    for (Index first = 0; first < from.cols(); first += width) {
      To* out = panels + (first * from.rows() + i * width) * parts_in<To>;
      for (Index j = 0; j < width; j += copy_lanes<From, To>) {
        const auto values = load_converted<To>(row, first + j, copy_lanes<From, To>);
        store(out + j, values);
        if constexpr (is_complex<To>) {
          store(out + width + j, rotated<To>(values));
        }
      }
    }
  }
}
