// A matrix times a few vectors, in one pass over the matrix and in FP64 whatever it is stored in.
//
// In the compensated kind, no real product passes through more than five roundings before it joins
// a sum whose rounding errors are kept.

/// The elements in a vector of FP64 parts.
template <class T>
inline constexpr int wide_count = lanes<WideOf<T>>;

/// The products that are added plainly, one after the other.
inline constexpr int chain_length = 4;

/// From element `position` of a row or column of the matrix on. It asks for what lies `ahead`.
template <GemvKind Kind, class T>
HONE_INLINE Wide load_wide(const T* line, Index position, Index count, Index ahead) {
  __builtin_prefetch(line + position + ahead);
  const Wide values =
      convert<WideOf<T>, T, wide_count<T>>(load<T, wide_count<T>>(line + position, count));
  return Kind == GemvKind::squares ? values * values : values;
}

/// sum + error ← sum + error + term, by Knuth's TwoSum.
template <class V>
HONE_INLINE void add_compensated(V& sum, V& error, V term) {
  const V total = sum + term;
  const V absorbed = total - sum;
  error += (sum - (total - absorbed)) + (term - absorbed);
  sum = total;
}

template <int Length = chain_length, class Factor>
HONE_INLINE Wide chain(const Wide* a, const Factor* x) {
  const Wide zero{};
  Wide sum = a[0] * x[0];
  HONE_UNROLL
  for (int k = 1; k < Length; ++k) {
    sum = multiply_add(a[k], x[k] - zero, sum);
  }
  return sum;
}

// Row-major: dot products of a few rows at a time.

inline constexpr int dot_rows = tile_vectors;

struct RunningSum {
  Wide sum;
  Wide error;
};

/// For each column of x, and each part of the result. The second takes x with its parts swapped.
template <class T>
using DotSums = std::array<std::array<RunningSum, dot_rows>, max_gemv_cols * parts_in<T>>;

template <int Length>
using DotChains = std::array<std::array<Wide, Length>, dot_rows>;

template <GemvKind Kind, int Length, class T>
HONE_INLINE void load_dot_chains(const Gemv<T>& g, Index i, Index j, Index count, Index ahead,
                                 DotChains<Length>& a) {
  HONE_UNROLL
  for (int r = 0; r < dot_rows; ++r) {
    const Index row = std::min(i + r, g.a.rows() - 1);
    const T* line = g.a.values.data() + row * g.a.values.leading_dimension();
    HONE_UNROLL
    for (int k = 0; k < Length; ++k) {
      a[r][k] = load_wide<Kind>(line, j + k * wide_count<T>, count, ahead);
    }
  }
}

/// Adds the products of `Length` vectors of each row, from column j on. Each has `count` elements.
template <GemvKind Kind, int Length, class T>
HONE_INLINE void add_dot_chains(const Gemv<T>& g, Index i, Index j, Index count, Index ahead,
                                DotSums<T>& sums) {
  DotChains<Length> a;
  load_dot_chains<Kind, Length>(g, i, j, count, ahead, a);
  for (Index c = 0; c < g.x.cols() * parts_in<T>; ++c) {
    const WideOf<T>* column = g.x.data() + c / parts_in<T> * g.x.leading_dimension() + j;
    std::array<Wide, Length> x;
    HONE_UNROLL
    for (int k = 0; k < Length; ++k) {
      x[k] = load<WideOf<T>>(column + k * wide_count<T>, count);
      x[k] = c % parts_in<T> == 1 ? shuffle<SwapParts>(x[k], x[k]) : x[k];
    }
    HONE_UNROLL
    for (int r = 0; r < dot_rows; ++r) {
      if constexpr (Kind == GemvKind::compensated) {
        add_compensated(sums[c][r].sum, sums[c][r].error, chain<Length>(a[r].data(), x.data()));
      } else {
        sums[c][r].sum += chain<Length>(a[r].data(), x.data());
      }
    }
  }
}

/// Adds the lanes to one part of y(i, c). Odd lanes come from the matrix's imaginary parts.
template <GemvKind Kind, class T>
HONE_INLINE void finish_dot(const Gemv<T>& g, Index i, Index c, int part, const RunningSum& dot) {
  const bool subtract_odd = is_complex<T> && (part == 0) != g.a.conjugated;
  const Wide weights = alternating<Wide>(g.alpha, subtract_odd ? -g.alpha : g.alpha);
  const Wide terms = weights * dot.sum;
  double& y = reinterpret_cast<double*>(&g.y(i, c))[part];
  if constexpr (Kind == GemvKind::compensated) {
    double sum = y;
    double error = sum_of_lanes<double>(weights * dot.error);
    for (int lane = 0; lane < wide_lanes; ++lane) {
      add_compensated(sum, error, terms[lane]);
    }
    y = sum;
    reinterpret_cast<double*>(&g.errors(i, c))[part] += error;
  } else {
    y += sum_of_lanes<double>(terms);
  }
}

template <GemvKind Kind, class T>
void gemv_by_rows(const Gemv<T> g) {
  constexpr Index stride = Index{chain_length} * wide_count<T>;
  const ReadAhead<T> ahead(g.a.values, dot_rows);
  DotSums<T> sums;
  for (Index i = 0; i < g.a.rows(); i += dot_rows) {
    for (Index c = 0; c < g.x.cols() * parts_in<T>; ++c) {
      sums[c] = {};
    }
    Index j = 0;
    for (; j + stride <= g.a.cols(); j += stride) {
      add_dot_chains<Kind, chain_length>(g, i, j, wide_count<T>, ahead.from(j), sums);
    }
    for (; j < g.a.cols(); j += wide_count<T>) {
      add_dot_chains<Kind, 1>(g, i, j, g.a.cols() - j, ahead.from(j), sums);
    }
    for (Index c = 0; c < g.x.cols() * parts_in<T>; ++c) {
      for (Index r = 0; r < std::min<Index>(dot_rows, g.a.rows() - i); ++r) {
        finish_dot<Kind>(g, i + r, c / parts_in<T>, static_cast<int>(c % parts_in<T>), sums[c][r]);
      }
    }
  }
}

// Column-major: a few columns at a time are added to y. A conjugated matrix is applied as the
// conjugate of its stored values times the conjugate of x.

inline constexpr int group_cols = 2 * chain_length;

/// Columns of the matrix with their multipliers. Those past the last column multiply by zero.
template <class T>
struct ColumnGroup {
  std::array<const T*, group_cols> columns;
  std::array<std::array<double, group_cols>, max_gemv_cols> real;
  std::array<std::array<double, group_cols>, is_complex<T> ? max_gemv_cols : 0> imaginary;
};

template <class T>
HONE_INLINE void load_group(const Gemv<T>& g, Index j, ColumnGroup<T>& group) {
  for (int k = 0; k < group_cols; ++k) {
    const Index col = std::min(j + k, g.a.cols() - 1);
    group.columns[k] = &g.a.values(0, col);
    for (Index c = 0; c < g.x.cols(); ++c) {
      const WideOf<T> x = col == j + k ? g.alpha * conjugate_if(g.a.conjugated, g.x(col, c)) : 0;
      group.real[c][k] = real_part(x);
      if constexpr (is_complex<T>) {
        group.imaginary[c][k] = x.imag();
      }
    }
  }
}

HONE_INLINE Wide combine_group(const Wide* a, const double* x) {
  return chain(a, x) + chain(a + chain_length, x + chain_length);
}

/// Adds the group's share to up to one vector of rows, from row i on.
template <GemvKind Kind, class T>
HONE_INLINE void add_group(const Gemv<T>& g, const ColumnGroup<T>& group, Index i, Index count,
                           Index ahead) {
  using W = WideOf<T>;
  std::array<Wide, group_cols> a;
  HONE_UNROLL
  for (int k = 0; k < group_cols; ++k) {
    a[k] = load_wide<Kind>(group.columns[k], i, count, ahead);
  }
  for (Index c = 0; c < g.x.cols(); ++c) {
    Wide term = combine_group(a.data(), group.real[c].data());
    if constexpr (is_complex<T>) {
      term += rotated<W>(combine_group(a.data(), group.imaginary[c].data()));
      term = conjugated_if<W>(g.a.conjugated, term);
    }
    W* y = g.y.data() + c * g.y.leading_dimension() + i;
    Wide sum = load<W>(y, count);
    if constexpr (Kind == GemvKind::compensated) {
      W* kept = g.errors.data() + c * g.errors.leading_dimension() + i;
      Wide error = load<W>(kept, count);
      add_compensated(sum, error, term);
      store(kept, error, count);
    } else {
      sum += term;
    }
    store(y, sum, count);
  }
}

template <GemvKind Kind, class T>
void gemv_by_columns(const Gemv<T> g) {
  const ReadAhead<T> ahead(g.a.values, group_cols);
  ColumnGroup<T> group;
  for (Index j = 0; j < g.a.cols(); j += group_cols) {
    load_group(g, j, group);
    Index i = 0;
    for (; i + wide_count<T> <= g.a.rows(); i += wide_count<T>) {
      add_group<Kind>(g, group, i, wide_count<T>, ahead.from(i));
    }
    for (; i < g.a.rows(); i += wide_count<T>) {
      add_group<Kind>(g, group, i, g.a.rows() - i, ahead.from(i));
    }
  }
}

template <GemvKind Kind, class T>
void multiply_vectors(Tag /*tag*/, const Gemv<T>& g) {
  if (g.a.values.row_major()) {
    gemv_by_rows<Kind>(g);
  } else {
    gemv_by_columns<Kind>(g);
  }
}
