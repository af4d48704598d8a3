// Rounding GEMM operands: to a narrow floating-point format, or to integers with a scale.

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

using Unsigned = Vector<std::uint32_t>;

/// The bits of a float's fraction that lie beyond this many.
constexpr std::uint32_t bits_beyond(int kept) {
  return (1U << (std::numeric_limits<float>::digits - 1 - kept)) - 1;
}

/// The scales max(‖v‖₂ / norm limit, ‖v‖∞ / element limit), from `largest` = ‖v‖∞ and
/// `squares` = Σ (vᵢ / ‖v‖∞)². One is NaN if v is not finite, which spreads to the product.
HONE_INLINE Vector<float> int16_scales(IntegerLimits limits, Vector<float> largest,
                                       Vector<float> squares) {
  const Vector<float> relative =
      larger(square_roots(squares) / limits.norm, broadcast(1 / limits.element));
  const Vector<float> scales = larger(largest * relative, broadcast(smallest_scale));
  const std::uint32_t dropped = bits_beyond(limits.scale_bits);
  return scales > 0 ? Vector<float>((Unsigned(scales) + dropped) & ~dropped) : scales;
}

HONE_INLINE Vector<float> nearest_integer(Vector<float> values) {
  constexpr float aligner = 0x1.8p23F;
  return (values + aligner) - aligner;
}

/// Vectors that lie `step` apart. The first has `count` elements, and each next one `fewer` less.
struct VectorRun {
  const float* first;
  Index step;
  Index length;
  Index count;
  Index fewer = 0;
};

/// The largest modulus of each lane, or the sum of its squares after multiplying by `normalizer`.
template <bool Squares>
HONE_INLINE Vector<float> fold_into(Vector<float> total, const VectorRun& run, Index v,
                                    Vector<float> normalizer) {
  const Vector<float> values = load<float>(run.first + v * run.step, run.count - v * run.fewer);
  return Squares ? multiply_add(values * normalizer, values * normalizer, total)
                 : larger(total, magnitude<float>(values));
}

template <bool Squares>
HONE_INLINE Vector<float> fold(const VectorRun& run, Vector<float> normalizer = Vector<float>{}) {
  // A single chain would wait for each result.
  constexpr int chains = 4;
  std::array<Vector<float>, chains> totals{};
  Index v = 0;
  for (; v + chains <= run.length; v += chains) {
    HONE_UNROLL
    for (int c = 0; c < chains; ++c) {
      totals[c] = fold_into<Squares>(totals[c], run, v + c, normalizer);
    }
  }
  for (; v < run.length; ++v) {
    totals[0] = fold_into<Squares>(totals[0], run, v, normalizer);
  }
  return Squares ? (totals[0] + totals[1]) + (totals[2] + totals[3])
                 : larger(larger(totals[0], totals[1]), larger(totals[2], totals[3]));
}

/// Of the first rows of a block, as many as a vector has lanes. The two parts of a complex element
/// lie in neighbouring rows, and share a scale.
template <class T = float>
HONE_INLINE Vector<float> scales_abreast(IntegerLimits limits, const VectorRun& run) {
  Vector<float> largest = larger(broadcast(smallest_scale), fold<false>(run));
  largest = is_complex<T> ? larger(largest, shuffle<SwapParts>(largest, largest)) : largest;
  const Vector<float> squares = fold<true>(run, 1 / largest);
  return int16_scales(limits, largest,
                      is_complex<T> ? squares + shuffle<SwapParts>(squares, squares) : squares);
}

/// Lane i becomes the sum of the lanes of vector i, or their largest.
template <bool Sum, int Side = lanes<float> / 2>
HONE_INLINE Vector<float> fold_lanes(std::array<Vector<float>, lanes<float>>& rows) {
  if constexpr (Side > 0) {
    HONE_UNROLL
    for (int r = 0; r < Side; ++r) {
      const Vector<float> even = shuffle<AlternateRuns<false, Side>>(rows[r], rows[r + Side]);
      const Vector<float> odd = shuffle<AlternateRuns<true, Side>>(rows[r], rows[r + Side]);
      rows[r] = Sum ? even + odd : larger(even, odd);
    }
    return fold_lanes<Sum, Side / 2>(rows);
  } else {
    return rows[0];
  }
}

/// The same as `fold` along each of the first rows of a row-major block.
template <bool Squares>
HONE_INLINE Vector<float> fold_rows(ConstView<float> block, Vector<float> normalizers) {
  std::array<Vector<float>, lanes<float>> totals{};
  const auto rows = rows_from<lanes<float>>(unscaled(block), 0, block.rows());
  for (Index k = 0; k < block.cols(); k += lanes<float>) {
    HONE_UNROLL
    for (int r = 0; r < lanes<float>; ++r) {
      totals[r] = fold_into<Squares>(totals[r], {rows[r].values + k, 0, 1, block.cols() - k}, 0,
                                     broadcast(normalizers[r]));
    }
  }
  return fold_lanes<Squares>(totals);
}

/// The int16 scale of each row.
inline void find_scales(IntegerLimits limits, ConstView<float> block, float* scales) {
  for (Index i = 0; i < block.rows(); i += lanes<float>) {
    const ConstView<float> rows = block.row_range(i, block.rows() - i);
    if (block.row_major()) {
      const Vector<float> largest =
          larger(broadcast(smallest_scale), fold_rows<false>(rows, Vector<float>{}));
      store(scales + i, int16_scales(limits, largest, fold_rows<true>(rows, 1 / largest)),
            rows.rows());
    } else {
      store(
          scales + i,
          scales_abreast(limits, {rows.data(), rows.leading_dimension(), rows.cols(), rows.rows()}),
          rows.rows());
    }
  }
}

/// Divides each row by its int16 scale, and rounds. A column-major block is whole vectors high.
inline void quantize(Tag /*tag*/, IntegerLimits limits, MatrixView<float> block, float* scales) {
  find_scales(limits, block, scales);
  const Index depth = block.cols();
  const Index stride = block.leading_dimension();
  for (Index i = 0; block.row_major() && i < block.rows(); ++i) {
    float* row = &block(i, 0);
    const float gain = 1 / scales[i];
    for (Index k = 0; k < depth; k += lanes<float>) {
      store(row + k, nearest_integer(load<float>(row + k, depth - k) * gain), depth - k);
    }
  }
  for (Index i = 0; !block.row_major() && i < block.rows(); i += lanes<float>) {
    float* first = &block(i, 0);
    const Vector<float> gain = 1 / load<float>(scales + i);
    for (Index k = 0; k < depth; ++k) {
      store(first + k * stride, nearest_integer(load<float>(first + k * stride) * gain));
    }
  }
}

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
