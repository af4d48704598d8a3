// From floats to words in one pass, and between any two layouts.

/// A row-major matrix of words that is never formed. Each has two floats, rounded to BF16.
struct Bf16Pairs {
  const float* low;
  Index to_high;
  Index stride;
  /// From an element to the one that is worth asking for. The rows are too short for the hardware's
  /// own prefetching.
  Index ahead;
};

/// Rounded to nearest even, in the top half of each word.
HONE_INLINE Unsigned bf16_on_top(Vector<float> values) {
  constexpr std::uint32_t quiet_bit = 1U << 22;
  const auto bits = Unsigned(values);
  // NOLINTNEXTLINE(misc-redundant-expression): a test for NaN.
  return values == values ? bits + 0x7fff + (bits >> 16 & 1) : bits | quiet_bit;
}

/// The matrix from row i down.
HONE_INLINE Bf16Pairs row_of(const Bf16Pairs& a, Index i) {
  return {a.low + i * a.stride, a.to_high, a.stride, a.ahead};
}

template <class To>
HONE_INLINE Vector<float> load_converted(const Bf16Pairs& a, Index j, Index count) {
  const float* low = a.low + j;
  __builtin_prefetch(low + a.ahead);
  __builtin_prefetch(low + a.to_high + a.ahead);
  return Vector<float>(bf16_on_top(load<float>(low, count)) >> 16 |
                       (bf16_on_top(load<float>(low + a.to_high, count)) & 0xffff0000));
}

/// Rounds to BF16 and does what `pair_up` does.
HONE_OUT_OF_LINE inline void pair_up_bf16(Tag /*tag*/, ConstView<float> block,
                                          MatrixView<float> words) {
  constexpr Index rows_ahead = 8;
  constexpr Index elements_ahead = 48;
  const Index stride = block.leading_dimension();
  const MatrixView<float> to = block.row_major() ? words : words.transpose();
  const Bf16Pairs pairs{block.data(), &block(0, words.cols()) - block.data(), stride,
                        to.row_major() ? rows_ahead * stride : elements_ahead};
  copy_rows<lanes<float>>(pairs, to);
}

/// The same for integers. The gains belong to the rows, or else to the columns.
template <bool ByRow>
struct Int16Pairs {
  const float* low;
  Index to_high;
  Index stride;
  const float* gains;
};

template <bool ByRow>
HONE_INLINE Int16Pairs<ByRow> row_of(const Int16Pairs<ByRow>& a, Index i) {
  return {a.low + i * a.stride, a.to_high, a.stride, ByRow ? a.gains + i : a.gains};
}

template <class To, bool ByRow>
HONE_INLINE Vector<float> load_converted(const Int16Pairs<ByRow>& a, Index j, Index count) {
  // Adding it leaves the nearest integer in the last bits.
  const Vector<float> aligner = broadcast(0x1.8p23F);
  const Vector<float> gain = ByRow ? broadcast(*a.gains) : load<float>(a.gains + j, count);
  const auto low = Unsigned(multiply_add(load<float>(a.low + j, count), gain, aligner));
  const auto high =
      Unsigned(multiply_add(load<float>(a.low + a.to_high + j, count), gain, aligner));
  return Vector<float>((low & 0xffff) | high << 16);
}

/// Does what `quantize` and `pair_up` do. `gains` has room for one number for each row.
HONE_OUT_OF_LINE inline void pair_up_int16(Tag /*tag*/, IntegerLimits limits,
                                           ConstView<float> block, MatrixView<float> words,
                                           float* scales, float* gains) {
  find_scales(limits, block, scales);
  for (Index i = 0; i < block.rows(); ++i) {
    gains[i] = 1 / scales[i];
  }
  const Index to_high = &block(0, words.cols()) - block.data();
  const Index stride = block.leading_dimension();
  if (block.row_major()) {
    copy_rows<lanes<float>>(Int16Pairs<true>{block.data(), to_high, stride, gains}, words);
  } else {
    copy_rows<lanes<float>>(Int16Pairs<false>{block.data(), to_high, stride, gains},
                            words.transpose());
  }
}
