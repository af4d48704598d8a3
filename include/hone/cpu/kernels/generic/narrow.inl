// Rounding GEMM operands: to a narrow floating-point format, or to int16 with a scale.

/// Rounds in place to the nearest value of the format, ties to even.
template <class Real>
void round_to_format(Tag /*tag*/, Real* values, Index count, NarrowFormat format) {
  using Integer = IntegerLike<Real>;
  using Bits = Vector<Integer>;
  constexpr Real overflow = std::numeric_limits<Real>::infinity();
  const int dropped = std::numeric_limits<Real>::digits - 1 - format.fraction_bits;
  const Integer last_place = Integer{1} << dropped;
  const Real smallest_normal = std::ldexp(Real{1}, 1 - format.max_exponent);
  const Real largest =
      std::ldexp(2 - std::ldexp(Real{1}, -format.fraction_bits), format.max_exponent);
  // Its last place is the format's subnormal spacing, so adding it rounds a subnormal.
  const Real aligner = std::ldexp(smallest_normal, dropped);

  for (Index i = 0; i < count; i += lanes<Real>) {
    const Vector<Real> value = load<Real>(values + i, count - i);
    const Vector<Real> size = magnitude<Real>(value);
    const Bits sign = Bits(value) ^ Bits(size);
    const Bits bits = Bits(size < overflow ? size : Vector<Real>{});
    const Bits odd = (bits >> dropped) & 1;
    Vector<Real> rounded = Vector<Real>((bits + (last_place / 2 - 1) + odd) & -last_place);
    rounded = size < smallest_normal ? (size + aligner) - aligner : rounded;
    rounded = rounded > largest ? broadcast(overflow) : rounded;
    // The sum makes a NaN quiet, so that its top bits alone are still a NaN.
    rounded = size < overflow ? rounded : size + size;
    store(values + i, Bits(rounded) | sign, count - i);
  }
}

/// Rounds `values` in place, and sets `rests` to what that lost, rounded at `lift` times its size.
template <class Real>
void split_into_slices(Tag tag, Real* values, Real* rests, Index count, NarrowFormat format,
                       Real lift) {
  std::copy_n(values, count, rests);
  round_to_format(tag, values, count, format);
  for (Index i = 0; i < count; i += lanes<Real>) {
    store(rests + i, (load<Real>(rests + i, count - i) - load<Real>(values + i, count - i)) * lift,
          count - i);
  }
  round_to_format(tag, rests, count, format);
  for (Index i = 0; i < count; i += lanes<Real>) {
    store(rests + i, load<Real>(rests + i, count - i) / lift, count - i);
  }
}

inline constexpr float smallest_scale = std::numeric_limits<float>::min();

/// The scale max(‖v‖₂ / norm limit, ‖v‖∞ / element limit), from `largest` = ‖v‖∞ and
/// `squares` = Σ (vᵢ / ‖v‖∞)². It is NaN if v is not finite, which spreads to the product.
HONE_INLINE float int16_scale(IntegerLimits limits, float largest, float squares) {
  const float relative = larger(std::sqrt(squares) / limits.norm, 1 / limits.element);
  return larger(largest * relative, smallest_scale);
}

HONE_INLINE Vector<float> nearest_integer(Vector<float> values) {
  constexpr float aligner = 0x1.8p23F;
  return (values + aligner) - aligner;
}

inline void quantize_row(IntegerLimits limits, float* row, Index count, float& scale) {
  Vector<float> peaks{};
  for (Index k = 0; k < count; k += lanes<float>) {
    peaks = larger(peaks, magnitude<float>(load<float>(row + k, count - k)));
  }
  const float largest = larger(largest_lane<float>(peaks), smallest_scale);
  const float normalizer = 1 / largest;
  Vector<float> squares{};
  for (Index k = 0; k < count; k += lanes<float>) {
    const Vector<float> relative = load<float>(row + k, count - k) * normalizer;
    squares = multiply_add(relative, relative, squares);
  }
  scale = int16_scale(limits, largest, sum_of_lanes<float>(squares));
  const float gain = 1 / scale;
  for (Index k = 0; k < count; k += lanes<float>) {
    store(row + k, nearest_integer(load<float>(row + k, count - k) * gain), count - k);
  }
}

/// As many rows of a column-major block as a vector has lanes.
inline void quantize_rows_abreast(IntegerLimits limits, float* first, Index depth, Index stride,
                                  float* scales) {
  Vector<float> largest = broadcast(smallest_scale);
  for (Index k = 0; k < depth; ++k) {
    largest = larger(largest, magnitude<float>(load<float>(first + k * stride)));
  }
  const Vector<float> normalizer = 1 / largest;
  Vector<float> squares{};
  for (Index k = 0; k < depth; ++k) {
    const Vector<float> relative = load<float>(first + k * stride) * normalizer;
    squares = multiply_add(relative, relative, squares);
  }
  for (int lane = 0; lane < lanes<float>; ++lane) {
    scales[lane] = int16_scale(limits, largest[lane], squares[lane]);
  }
  const Vector<float> gain = 1 / load<float>(scales);
  for (Index k = 0; k < depth; ++k) {
    store(first + k * stride, nearest_integer(load<float>(first + k * stride) * gain));
  }
}

/// Divides each row by its int16 scale, and rounds. A column-major block is whole vectors high.
inline void quantize(Tag /*tag*/, IntegerLimits limits, MatrixView<float> block, float* scales) {
  if (block.row_major()) {
    for (Index i = 0; i < block.rows(); ++i) {
      quantize_row(limits, &block(i, 0), block.cols(), scales[i]);
    }
  } else {
    for (Index i = 0; i < block.rows(); i += lanes<float>) {
      quantize_rows_abreast(limits, &block(i, 0), block.cols(), block.leading_dimension(),
                            scales + i);
    }
  }
}

using Unsigned = Vector<std::uint32_t>;

HONE_INLINE Unsigned half_of(Half kind, Vector<float> values) {
  return kind == Half::integer ? Unsigned(__builtin_convertvector(values, Words)) & 0xffff
                               : Unsigned(values) >> 16;
}

/// Packs elements (i, j) and (i, j + half the width) of a rounded block into word (i, j). Both
/// have one layout.
inline void pair_up(Tag /*tag*/, Half kind, ConstView<float> block, MatrixView<float> words) {
  const Index to_high = &block(0, words.cols()) - block.data();
  const ConstView<float> from = block.row_major() ? block : block.transpose();
  const MatrixView<float> to = words.row_major() ? words : words.transpose();
  for (Index i = 0; i < to.rows(); ++i) {
    const float* low = &from(i, 0);
    float* out = &to(i, 0);
    for (Index j = 0; j < to.cols(); j += lanes<float>) {
      const Index count = to.cols() - j;
      const Unsigned low_half = half_of(kind, load<float>(low + j, count));
      const Unsigned high_half = half_of(kind, load<float>(low + to_high + j, count));
      store(out + j, low_half | (high_half << 16), count);
    }
  }
}

/// Splits a block of integers into signed bytes, four to a word: word (i, j) of each result has
/// element (i, j) of each quarter of the block. All three have one layout.
inline void slice_up(Tag /*tag*/, ConstView<float> block, MatrixView<float> highs,
                     MatrixView<float> lows) {
  constexpr int byte_bits = 8;
  const Index to_next_quarter = &block(0, highs.cols()) - block.data();
  const Index to_lows = lows.data() - highs.data();
  const ConstView<float> from = block.row_major() ? block : block.transpose();
  const MatrixView<float> to = highs.row_major() ? highs : highs.transpose();
  for (Index i = 0; i < to.rows(); ++i) {
    for (Index j = 0; j < to.cols(); j += lanes<float>) {
      const Index count = to.cols() - j;
      Unsigned high{};
      Unsigned low{};
      HONE_UNROLL
      for (int quarter = 0; quarter < 4; ++quarter) {
        const float* first = &from(i, j) + quarter * to_next_quarter;
        const Unsigned whole = half_of(Half::integer, load<float>(first, count));
        // A low byte from 128 up is read as negative, so one more goes in the high byte.
        high |= ((whole + high_byte_unit / 2) >> byte_bits & 0xff) << (quarter * byte_bits);
        low |= (whole & 0xff) << (quarter * byte_bits);
      }
      store(&to(i, j), high, count);
      store(&to(i, j) + to_lows, low, count);
    }
  }
}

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

/// Rounds to BF16 and does what `pair_up` does, in one pass and between any two layouts.
inline void pair_up_bf16(Tag /*tag*/, ConstView<float> block, MatrixView<float> words) {
  constexpr Index rows_ahead = 8;
  constexpr Index elements_ahead = 48;
  const Index stride = block.leading_dimension();
  const MatrixView<float> to = block.row_major() ? words : words.transpose();
  const Bf16Pairs pairs{block.data(), &block(0, words.cols()) - block.data(), stride,
                        to.row_major() ? rows_ahead * stride : elements_ahead};
  copy_rows<lanes<float>>(pairs, to);
}
