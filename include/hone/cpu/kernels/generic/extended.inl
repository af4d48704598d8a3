// Subtracts a matrix times one vector from a vector of `ExtendedSum`s, which are left loose.

/// An `ExtendedSum` in each lane, with the words in the order of `SumWord`.
using WideSum = std::array<Wide, sum_words>;

HONE_INLINE Wide fused_multiply_add(Wide a, Wide b, Wide c) {
  if constexpr (has_fused_multiply_add) {
    return multiply_add(a, b, c);
  } else {
    for (int lane = 0; lane < wide_lanes; ++lane) {
      c[lane] = std::fma(a[lane], b[lane], c[lane]);
    }
    return c;
  }
}

HONE_INLINE void add_words(WideSum& sum, Wide high, Wide middle) {
  Wide carry{};
  add_compensated(sum[high_word], carry, high);
  add_compensated(sum[middle_word], sum[low_word], carry);
  sum[doubt_word] += magnitude<double>(sum[low_word]);
  add_compensated(sum[middle_word], sum[low_word], middle);
  sum[doubt_word] += magnitude<double>(sum[low_word]);
}

HONE_INLINE void add_product(WideSum& sum, Wide a, Wide x) {
  const Wide rounded = fused_multiply_add(a, x, Wide{});
  add_words(sum, rounded, fused_multiply_add(a, x, -rounded));
  sum[size_word] += magnitude<double>(rounded);
}

/// sum ← sum − (elements (i, j), (i, j + 1), ... of a row-major matrix) · x. Each part of x fills
/// both lanes of its element.
template <class T>
HONE_INLINE void subtract_products(WideSum& sum, const ScaledView<T>& a, Index i, Index j,
                                   Wide x_real, [[maybe_unused]] Wide x_imaginary) {
  using W = WideOf<T>;
  const Index count = a.cols() - j;
  const T* first = a.values.data() + i * a.values.leading_dimension() + j;
  prefetch_ahead(first);
  const Wide stored = convert<W, T, wide_count<T>>(load<T, wide_count<T>>(first, count));
  const Wide negated = times_both_scales<W>(-conjugated_if<W>(a.conjugated, stored),
                                            scale_at(a.row_scales, i), a.col_scales, j, count);
  add_product(sum, negated, x_real);
  if constexpr (is_complex<T>) {
    add_product(sum, rotated<W>(negated), x_imaginary);
  }
}

template <int Part, int Parts>
struct RepeatPart {
  static constexpr int source(int i, int /*count*/) { return i / Parts * Parts + Part % Parts; }
};

template <int Distance>
struct LaneAcross {
  static constexpr int source(int i, int /*count*/) { return i ^ Distance; }
};

/// Adds up the lanes of each part, into the first `Parts` of them.
template <int Parts, int Distance = wide_lanes / 2>
HONE_INLINE void fold_lanes(WideSum& sum) {
  if constexpr (Distance >= Parts) {
    WideSum other;
    HONE_UNROLL
    for (int word = 0; word < sum_words; ++word) {
      other[word] = shuffle<LaneAcross<Distance>>(sum[word], sum[word]);
    }
    add_words(sum, other[high_word], other[middle_word]);
    sum[low_word] += other[low_word];
    sum[doubt_word] += other[doubt_word] + magnitude<double>(sum[low_word]);
    sum[size_word] += other[size_word];
    fold_lanes<Parts, Distance / 2>(sum);
  }
}

template <class T, class W>
void subtract_by_rows(const ScaledView<T> a, const W* x, MatrixView<W> sums) {
  constexpr int parts = parts_in<T>;
  for (Index i = 0; i < a.rows(); ++i) {
    WideSum sum{};
    for (Index j = 0; j < a.cols(); j += wide_count<T>) {
      const Wide both = load<W>(x + j, a.cols() - j);
      subtract_products(sum, a, i, j, shuffle<RepeatPart<0, parts>>(both, both),
                        shuffle<RepeatPart<1, parts>>(both, both));
    }
    fold_lanes<parts>(sum);
    for (int lane = 0; lane < parts; ++lane) {
      ExtendedSum{sum[high_word][lane], sum[middle_word][lane], sum[low_word][lane],
                  sum[size_word][lane], sum[doubt_word][lane]}
          .add_loosely_to(as_real(sums), i * parts + lane);
    }
  }
}

/// The rows of `columns` are the columns of the matrix.
template <class T, class W>
void subtract_by_columns(const ScaledView<T> columns, const W* x, MatrixView<W> sums) {
  constexpr Index group = 4;
  for (Index first = 0; first < columns.rows(); first += group) {
    for (Index i = 0; i < sums.rows(); i += wide_count<T>) {
      W* words = sums.data() + i;
      WideSum sum;
      HONE_UNROLL
      for (int word = 0; word < sum_words; ++word) {
        sum[word] = load<W>(words + word * sums.leading_dimension(), sums.rows() - i);
      }
      for (Index j = first; j < std::min(first + group, columns.rows()); ++j) {
        subtract_products(sum, columns, j, i, broadcast(real_part(x[j])),
                          broadcast(imaginary_part(x[j])));
      }
      HONE_UNROLL
      for (int word = 0; word < sum_words; ++word) {
        store(words + word * sums.leading_dimension(), sum[word], sums.rows() - i);
      }
    }
  }
}

template <class T, class W>
void subtract_extended(Tag /*tag*/, const ScaledView<T>& a, const W* x, MatrixView<W> sums) {
  if (a.values.row_major()) {
    subtract_by_rows(a, x, sums);
  } else {
    subtract_by_columns(a.transpose(), x, sums);
  }
}
