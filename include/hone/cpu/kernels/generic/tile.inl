// The GEMM tile, for any instruction that multiplies two vectors of words into a sum. A `Product`
// has that instruction as `step`, its `Word` and `Sum`, and a shape of `rows` by `vectors`.
// One with a loop of its own has `multiply` instead of `step`, which does what `sum_products` does.

template <class Product, class T = typename Product::Sum>
using TileOf = std::array<std::array<Vector<T>, Product::vectors>, Product::rows>;

/// Asks for one vector of C. All at once, the requests would hold up the operands.
template <class Product, class Real>
HONE_ALWAYS_INLINE void prefetch_output(const TileOutput<Real>& out, std::size_t vector) {
  if (vector < std::size_t{Product::rows} * Product::vectors) {
    const Real* row = out.c + vector / Product::vectors * out.stride;
    __builtin_prefetch(row + vector % Product::vectors * lanes<Real>, 1);
  }
}

/// The right operand streams from the L2 cache. With vectors of a whole line, a Xeon's own
/// prefetcher falls behind it, which costs a quarter of the rate. With AVX2, asking costs Zen 3 6%.
template <class Product, class Real>
HONE_ALWAYS_INLINE void prefetch_right([[maybe_unused]] const Tile<Real>& tile,
                                       [[maybe_unused]] Index k) {
  constexpr int line_bytes = 64;
  if constexpr (vector_bytes == line_bytes) {
    constexpr Index steps_ahead = 16;
    HONE_ALWAYS_UNROLL
    for (int v = 0; v < Product::vectors; ++v) {
      __builtin_prefetch(tile.right + ((k + steps_ahead) * Product::vectors + v) * lanes<Real>);
    }
  }
}

template <class Product, class Real>
HONE_ALWAYS_INLINE void add_outer_product(const Tile<Real>& tile, Index k, TileOf<Product>& sums) {
  using Word = typename Product::Word;
  prefetch_right<Product>(tile, k);
  std::array<Vector<Word>, Product::vectors> right;
  HONE_ALWAYS_UNROLL
  for (int v = 0; v < Product::vectors; ++v) {
    right[v] = load<Word>(tile.right + (k * Product::vectors + v) * lanes<Real>);
  }
  HONE_ALWAYS_UNROLL
  for (int r = 0; r < Product::rows; ++r) {
    Word word;
    std::memcpy(&word, tile.left + r * tile.depth + k, sizeof word);
    const Vector<Word> left = broadcast(word);
    HONE_ALWAYS_UNROLL
    for (int v = 0; v < Product::vectors; ++v) {
      sums[r][v] = Product::step(left, right[v], sums[r][v]);
    }
  }
}

/// Steps `first` to `end` − 1 along the depth.
template <class Product, class Real>
HONE_ALWAYS_INLINE void add_outer_products(const Tile<Real>& tile, Index first, Index end,
                                           TileOf<Product>& sums) {
  // Narrow tiles gain from longer runs. Each run asks for one vector of C, so wide ones need many.
  // Without a fused multiply-add, a step is long enough as it is.
  constexpr int run = has_fused_multiply_add ? 16 / Product::vectors : 2;
  Index k = first;
  for (; k + run <= end; k += run) {
    prefetch_output<Product>(tile.output, static_cast<std::size_t>(k) / run);
    HONE_UNROLL
    for (int step = 0; step < run; ++step) {
      add_outer_product<Product>(tile, k + step, sums);
    }
  }
  for (; k < end; ++k) {
    add_outer_product<Product>(tile, k, sums);
  }
}

/// sums ← the product of words `first` to `end` − 1 of the operands.
template <class Product, class Real>
HONE_ALWAYS_INLINE void sum_products(const Tile<Real>& tile, Index first, Index end,
                                     TileOf<Product>& sums) {
  if constexpr (requires { Product::multiply(tile, first, end, sums); }) {
    Product::multiply(tile, first, end, sums);
  } else {
    sums = {};
    add_outer_products<Product>(tile, first, end, sums);
  }
}

/// Adds the sums of the low bytes' products, rounded to the unit of the others.
template <class Product>
HONE_ALWAYS_INLINE void add_lows(const TileOf<Product>& lows, TileOf<Product>& sums) {
  constexpr int byte_bits = 8;
  HONE_ALWAYS_UNROLL
  for (int r = 0; r < Product::rows; ++r) {
    HONE_ALWAYS_UNROLL
    for (int v = 0; v < Product::vectors; ++v) {
      sums[r][v] += (lows[r][v] + high_byte_unit / 2) >> byte_bits;
    }
  }
}

template <class Product, bool ReadOld, class Real>
HONE_ALWAYS_INLINE void update_tile(const TileOutput<Real> out,
                                    const TileOf<Product, Real>& product) {
  HONE_ALWAYS_UNROLL
  for (int r = 0; r < Product::rows; ++r) {
    HONE_ALWAYS_UNROLL
    for (int v = 0; v < Product::vectors; ++v) {
      Real* c = out.c + r * out.stride + v * lanes<Real>;
      const Vector<Real> term = out.alpha * product[r][v];
      store(c, ReadOld ? multiply_add(broadcast(out.beta), load<Real>(c), term) : term);
    }
  }
}

template <class Product, class Real>
HONE_ALWAYS_INLINE void write_tile(const Tile<Real>& tile, const TileOf<Product, Real>& product) {
  if (tile.output.beta == 0) {
    update_tile<Product, false, Real>(tile.output, product);
  } else {
    update_tile<Product, true, Real>(tile.output, product);
  }
}

/// For floating-point sums.
template <class Product>
void multiply_tile(const Tile<typename Product::Sum>& tile) {
  TileOf<Product> sums;
  sum_products<Product>(tile, 0, tile.depth, sums);
  write_tile<Product, typename Product::Sum>(tile, sums);
}

/// For integer sums, which are scaled into FP32 at the end of each segment.
template <class Product>
void multiply_scaled_tile(const Tile<float>& tile) {
  TileOf<Product, float> product{};
  const float* row_scales = tile.row_scales.data();
  const float* col_scales = tile.col_scales.data();
  for (Index first = 0; first < tile.depth; first += tile.segment_depth) {
    const Index end = std::min(first + tile.segment_depth, tile.depth);
    TileOf<Product> sums;
    if constexpr (requires { Product::identity_rows; }) {
      Product::sum_segment(tile, first, end, row_scales + tile.row_scales.leading_dimension() / 2,
                           col_scales + tile.col_scales.leading_dimension() / 2, sums);
    } else {
      sum_products<Product>(tile, first, end, sums);
    }
    HONE_ALWAYS_UNROLL
    for (int r = 0; r < Product::rows; ++r) {
      HONE_ALWAYS_UNROLL
      for (int v = 0; v < Product::vectors; ++v) {
        const float row_scale = row_scales[r] * Product::sum_unit;
        const Vector<float> scale = row_scale * load<float>(col_scales + v * lanes<float>);
        const auto sum = __builtin_convertvector(sums[r][v], Vector<float>);
        product[r][v] = multiply_add(sum, scale, product[r][v]);
      }
    }
    row_scales += tile.row_scales.leading_dimension();
    col_scales += tile.col_scales.leading_dimension();
  }
  write_tile<Product, float>(tile, product);
}

/// Kahan's compensated sum of short chains of products. What one addition loses starts the next
/// chain.
template <class Product>
void multiply_chained_tile(const Tile<double>& tile) {
  TileOf<Product> totals{};
  TileOf<Product> chains{};
  for (Index first = 0; first < tile.depth; first += tile_chain_length) {
    add_outer_products<Product>(tile, first, std::min(first + tile_chain_length, tile.depth),
                                chains);
    HONE_ALWAYS_UNROLL
    for (int r = 0; r < Product::rows; ++r) {
      HONE_ALWAYS_UNROLL
      for (int v = 0; v < Product::vectors; ++v) {
        const Vector<double> total = totals[r][v] + chains[r][v];
        chains[r][v] -= total - totals[r][v];
        totals[r][v] = total;
      }
    }
  }
  write_tile<Product, double>(tile, totals);
}

template <class Product, class Sum = typename Product::Sum>
constexpr auto describe(std::string_view name, double rate) {
  constexpr Index rows = Product::rows;
  constexpr Index cols = Product::vectors * lanes<Sum>;
  // A tile reads and writes C once for each slab, so 16-bit slabs have as many words as others.
  constexpr Index pairs = 2 * slab_depth;
  if constexpr (std::is_integral_v<Sum>) {
    constexpr Half half = Product::sum_unit == 1 ? Half::integer : Half::byte_slices;
    return TileKernel<float>{name, multiply_scaled_tile<Product>, rows, cols, half, pairs, rate};
  } else if constexpr (std::is_integral_v<typename Product::Word>) {
    return TileKernel<float>{name, multiply_tile<Product>, rows, cols, Half::top_bits, pairs, rate};
  } else {
    return TileKernel<Sum>{name, multiply_tile<Product>, rows, cols, {}, slab_depth, rate};
  }
}
