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

/// log₂(Lanes) perfect shuffles transpose a square of vectors.
template <class T, int Lanes>
HONE_INLINE void transpose_square(std::array<Vector<T, Lanes>, Lanes>& rows) {
  constexpr int half = Lanes / 2;
  HONE_UNROLL
  for (int round = 0; round < __builtin_ctz(Lanes); ++round) {
    std::array<Vector<T, Lanes>, Lanes> shuffled;
    HONE_UNROLL
    for (int r = 0; r < half; ++r) {
      shuffled[2 * r] = shuffle<Interleave<false, parts_in<T>>>(rows[r], rows[r + half]);
      shuffled[2 * r + 1] = shuffle<Interleave<true, parts_in<T>>>(rows[r], rows[r + half]);
    }
    rows = shuffled;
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

template <class From, class To>
void copy_elements(Tag /*tag*/, const ScaledView<From>& from, MatrixView<To> to) {
  const bool by_rows = from.values.row_major();
  copy_rows<copy_lanes<From, To>>(by_rows ? from : from.transpose(), by_rows ? to : to.transpose());
}
