// Rounding the rows of a factor, storing them as 16-bit integers, and products with those.
// A strip is row-major, has no gaps, and is one tile wide.

template <class F>
HONE_INLINE Vector<float> column_scales(IntegerLimits limits, MatrixView<F> strip, Index v) {
  return scales_abreast<F>(limits,
                           {reinterpret_cast<const float*>(strip.data()) + v * lanes<float>,
                            Index{tile_vectors} * lanes<float>, strip.rows(), lanes<float>});
}

/// qᵢ ← round(xᵢ + the errors fed back), in the strip. The result is this row's error xᵢ − qᵢ.
template <class F>
struct RoundedRow {
  F* strip;
  std::array<Vector<float>, tile_vectors> scales;
  std::array<Vector<float>, tile_vectors> gains;
  std::uint32_t dropped;
  /// Beside a tiny pivot the feedback is huge. It is cut to this many multiples of the scale.
  float reach;

  HONE_INLINE Vector<F> operator()(const Substitution<F, F>& s, const F* /*row*/, Index i, int v,
                                   Vector<F> sum) const {
    F* place = strip + i * s.x_step + v * lanes<F>;
    const Vector<F> x = load<F>(place);
    const Vector<F> feedback = larger(broadcast(-reach), sum * gains[v]);
    const auto whole = Unsigned(
        nearest_integer(multiply_add(x, gains[v], feedback < reach ? feedback : broadcast(reach))));
    const Vector<F> q = Vector<F>((whole + dropped / 2) & ~dropped) * scales[v];
    store(place, q);
    return x - q;
  }
};

/// `errors` has the feedback as its triangle, and room for a strip as its x.
template <class F>
void round_strip(Tag /*tag*/, FactorFormat format, const Substitution<F, F>& errors,
                 MatrixView<F> strip) {
  constexpr float most_last_places = 8;
  const float last_place =
      larger(1.0F, std::ldexp(format.limits.element, -format.fraction_bits - 1));
  RoundedRow<F> finish{
      strip.data(), {}, {}, bits_beyond(format.fraction_bits), most_last_places * last_place};
  for (int v = 0; v < tile_vectors; ++v) {
    finish.scales[v] = column_scales(format.limits, strip, v);
    finish.gains[v] = 1 / finish.scales[v];
  }
  substitute_strip<tile_vectors>(errors, finish);
}

// A word of 64 bits has one integer from each of four vectors of doubles, plus 2¹⁵. Set into the
// fraction of a power of two, it becomes a double with no conversion.

inline constexpr int chunk_vectors = 4;
inline constexpr int chunk_lanes = chunk_vectors * wide_lanes;
inline constexpr int integer_bits = 16;
inline constexpr std::uint64_t integer_mask = 0xffff;
inline constexpr double integer_bias = 0x1p15;

using WideChunk = std::array<Wide, chunk_vectors>;
using WideWords = Vector<std::uint64_t>;

HONE_INLINE const float* chunk_at(IntegerStrip q, Index col) {
  return q.words + col / q.block_cols * q.block_step +
         col % q.block_cols / chunk_lanes * (q.depth + 2) * lanes<float>;
}

HONE_INLINE Wide load_widened(const float* values, int vector) {
  return widen(load<float, wide_lanes>(values + Index{vector} * wide_lanes));
}

HONE_INLINE Wide chunk_scales(IntegerStrip q, const float* chunk, int vector) {
  return load_widened(chunk + q.depth * lanes<float>, vector);
}

/// It asks for the same row of the `next` chunk.
HONE_INLINE WideChunk load_integers(const float* chunk, const float* next, Index row) {
  constexpr std::array<double, chunk_vectors> powers{0x1p52, 0x1p36, 0x1p20, 0x1p52};
  __builtin_prefetch(next + row * lanes<float>);
  const WideWords words = load<std::uint64_t>(chunk + row * lanes<float>);
  WideChunk values;
  HONE_UNROLL
  for (int h = 0; h < chunk_vectors; ++h) {
    const WideWords field =
        h < 3 ? words & integer_mask << h * integer_bits : words >> 3 * integer_bits;
    values[h] = Wide(field | WideWords(broadcast(powers[h]))) - (powers[h] + integer_bias);
  }
  return values;
}

template <class F>
void store_integers(Tag /*tag*/, IntegerLimits limits, MatrixView<F> strip, float* chunk) {
  const Index depth = strip.rows();
  for (int v = 0; v < tile_vectors; v += 2, chunk += (depth + 2) * lanes<float>) {
    store(chunk + depth * lanes<float>, column_scales(limits, strip, v));
    store(chunk + (depth + 1) * lanes<float>, column_scales(limits, strip, v + 1));
    WideChunk gains;
    for (int h = 0; h < chunk_vectors; ++h) {
      gains[h] = 1 / load_widened(chunk + depth * lanes<float>, h);
    }
    for (Index k = 0; k < depth; ++k) {
      const auto* row =
          reinterpret_cast<const float*>(strip.data()) + (k * tile_vectors + v) * lanes<float>;
      WideWords words{};
      HONE_UNROLL
      for (int h = 0; h < chunk_vectors; ++h) {
        const Wide aligned =
            multiply_add(load_widened(row, h), gains[h], broadcast(0x1p52 + integer_bias));
        words |= (WideWords(aligned) & integer_mask) << h * integer_bits;
      }
      store(chunk + k * lanes<float>, words);
    }
  }
}

/// A row-major block ← diag(row scales) · the strip.
inline void expand_integers(Tag /*tag*/, IntegerStrip q, const float* row_scales,
                            MatrixView<float> to) {
  for (Index j = 0; j < to.cols(); j += chunk_lanes) {
    const float* chunk = chunk_at(q, j);
    const float* next = chunk_at(q, std::min(j + chunk_lanes, to.cols() - 1));
    for (Index k = 0; k < q.depth; ++k) {
      const WideChunk row = load_integers(chunk, next, k);
      HONE_UNROLL
      for (int h = 0; h < chunk_vectors; ++h) {
        const Index at = std::min(j + Index{h} * wide_lanes, to.cols());
        const Wide values = row[h] * chunk_scales(q, chunk, h) * double{row_scales[k]};
        store(to.data() + k * to.leading_dimension() + at,
              convert<float, double, wide_lanes>(values), to.cols() - at);
      }
    }
  }
}

/// y ← Q x, for column-major vectors with this many real parts in a row. `sums` has room for a
/// vector for each part in each row of Q.
template <int Parts, class W>
void multiply_strip(IntegerStrip q, ConstView<W> x, MatrixView<W> y, double* sums) {
  std::fill_n(sums, q.depth * Parts * wide_lanes, 0);
  for (Index j = 0; j < x.rows(); j += chunk_lanes / parts_in<W>) {
    const float* chunk = chunk_at(q, j * parts_in<W>);
    const float* next =
        chunk_at(q, std::min(j * parts_in<W> + chunk_lanes, x.rows() * parts_in<W> - 1));
    std::array<WideChunk, Parts> v;
    HONE_UNROLL
    for (int p = 0; p < Parts; ++p) {
      HONE_UNROLL
      for (int h = 0; h < chunk_vectors; ++h) {
        const Index at = std::min(j + Index{h} * lanes<W>, x.rows());
        const Wide scaled =
            chunk_scales(q, chunk, h) * load<W>(&x(0, p / parts_in<W>) + at, x.rows() - at);
        v[p][h] = p % parts_in<W> == 0 ? conjugated_if<W>(true, scaled)
                                       : shuffle<SwapParts>(scaled, scaled);
      }
    }
    for (Index k = 0; k < q.depth; ++k) {
      const WideChunk row = load_integers(chunk, next, k);
      HONE_UNROLL
      for (int p = 0; p < Parts; ++p) {
        double* sum = sums + (k * Parts + p) * wide_lanes;
        store(sum, load<double>(sum) + chain(row.data(), v[p].data()));
      }
    }
  }
  for (int p = 0; p < Parts; ++p) {
    auto* column = reinterpret_cast<double*>(&y(0, p / parts_in<W>)) + p % parts_in<W>;
    for (Index k = 0; k < q.depth; ++k) {
      column[k * parts_in<W>] =
          sum_of_lanes<double>(load<double>(sums + (k * Parts + p) * wide_lanes));
    }
  }
}

/// y ← y − Qᵀx, for the same.
template <int Parts, class W>
void subtract_transposed_strip(IntegerStrip q, ConstView<W> x, MatrixView<W> y) {
  const auto* factors = reinterpret_cast<const double*>(x.data());
  for (Index j = 0; j < y.rows(); j += chunk_lanes / parts_in<W>) {
    const float* chunk = chunk_at(q, j * parts_in<W>);
    const float* next =
        chunk_at(q, std::min(j * parts_in<W> + chunk_lanes, y.rows() * parts_in<W> - 1));
    std::array<WideChunk, Parts> sums{};
    for (Index k = 0; k < q.depth; ++k) {
      const WideChunk row = load_integers(chunk, next, k);
      HONE_UNROLL
      for (int p = 0; p < Parts; ++p) {
        const Wide factor = broadcast(
            factors[(p / parts_in<W> * x.leading_dimension() + k) * parts_in<W> + p % parts_in<W>]);
        HONE_UNROLL
        for (int h = 0; h < chunk_vectors; ++h) {
          sums[p][h] = multiply_add(row[h], factor, sums[p][h]);
        }
      }
    }
    HONE_UNROLL
    for (int p = 0; p < Parts; p += parts_in<W>) {
      HONE_UNROLL
      for (int h = 0; h < chunk_vectors; ++h) {
        const Index at = std::min(j + Index{h} * lanes<W>, y.rows());
        W* place = &y(0, p / parts_in<W>) + at;
        const Wide sum =
            is_complex<W> ? sums[p][h] + rotated<W>(sums[p + parts_in<W> - 1][h]) : sums[p][h];
        store(place, load<W>(place, y.rows() - at) - chunk_scales(q, chunk, h) * sum,
              y.rows() - at);
      }
    }
  }
}

/// y ← Q x, or with no `sums` y − Qᵀx, in passes of as many columns as the registers hold.
template <class W, int Parts = tile_vectors>
void multiply_integers(Tag tag, IntegerStrip q, ConstView<W> x, MatrixView<W> y, double* sums) {
  constexpr Index width = Parts / parts_in<W>;
  Index c = 0;
  for (; c + width <= x.cols(); c += width) {
    sums == nullptr
        ? subtract_transposed_strip<Parts>(q, x.col_range(c, width), y.col_range(c, width))
        : multiply_strip<Parts>(q, x.col_range(c, width), y.col_range(c, width), sums);
  }
  if constexpr (width > 1) {
    multiply_integers<W, Parts - parts_in<W>>(tag, q, x.col_range(c, x.cols() - c),
                                              y.col_range(c, x.cols() - c), sums);
  }
}
