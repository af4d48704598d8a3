// The GEMM tile, for any instruction that multiplies two vectors of words into a sum.

template <class T>
using TileOf = std::array<std::array<Vector<T>, tile_vectors>, tile_rows>;

/// Asks for one vector of C. All at once, the requests would hold up the operands.
template <class Real>
HONE_INLINE void prefetch_output(const TileOutput<Real>& out, std::size_t vector) {
  if (vector < std::size_t{tile_rows} * tile_vectors) {
    const Real* row = out.c + vector / tile_vectors * out.stride;
    __builtin_prefetch(row + vector % tile_vectors * lanes<Real>, 1);
  }
}

template <class Product, class Real>
HONE_INLINE void add_outer_product(const Tile<Real>& tile, Index k,
                                   TileOf<typename Product::Sum>& sums) {
  using Word = typename Product::Word;
  std::array<Vector<Word>, tile_vectors> right;
  HONE_UNROLL
  for (int v = 0; v < tile_vectors; ++v) {
    right[v] = load<Word>(tile.right + (k * tile_vectors + v) * lanes<Real>);
  }
  HONE_UNROLL
  for (int r = 0; r < tile_rows; ++r) {
    Word word;
    std::memcpy(&word, tile.left + r * tile.depth + k, sizeof word);
    const Vector<Word> left = broadcast(word);
    HONE_UNROLL
    for (int v = 0; v < tile_vectors; ++v) {
      sums[r][v] = Product::step(left, right[v], sums[r][v]);
    }
  }
}

/// Steps `first` to `end` − 1 along the depth.
template <class Product, class Real>
HONE_INLINE void add_outer_products(const Tile<Real>& tile, Index first, Index end,
                                    TileOf<typename Product::Sum>& sums) {
  // Narrow tiles gain from longer runs. Each run asks for one vector of C, so wide ones need many.
  constexpr int run = 16 / tile_vectors;
  Index k = first;
  for (; k + run <= end; k += run) {
    prefetch_output(tile.output, static_cast<std::size_t>(k) / run);
    HONE_UNROLL
    for (int step = 0; step < run; ++step) {
      add_outer_product<Product>(tile, k + step, sums);
    }
  }
  for (; k < end; ++k) {
    add_outer_product<Product>(tile, k, sums);
  }
}

template <bool ReadOld, class Real>
HONE_INLINE void update_tile(const TileOutput<Real> out, const TileOf<Real>& product) {
  HONE_UNROLL
  for (int r = 0; r < tile_rows; ++r) {
    HONE_UNROLL
    for (int v = 0; v < tile_vectors; ++v) {
      Real* c = out.c + r * out.stride + v * lanes<Real>;
      const Vector<Real> term = out.alpha * product[r][v];
      store(c, ReadOld ? multiply_add(broadcast(out.beta), load<Real>(c), term) : term);
    }
  }
}

template <class Real>
HONE_INLINE void write_tile(const Tile<Real>& tile, const TileOf<Real>& product) {
  if (tile.output.beta == 0) {
    update_tile<false, Real>(tile.output, product);
  } else {
    update_tile<true, Real>(tile.output, product);
  }
}

/// For floating-point sums.
template <class Product>
void multiply_tile(const Tile<typename Product::Sum>& tile) {
  TileOf<typename Product::Sum> sums{};
  add_outer_products<Product>(tile, 0, tile.depth, sums);
  write_tile<typename Product::Sum>(tile, sums);
}

/// For integer sums, which are scaled into FP32 at the end of each segment.
template <class Product>
void multiply_scaled_tile(const Tile<float>& tile) {
  TileOf<float> product{};
  const float* row_scales = tile.row_scales.data();
  const float* col_scales = tile.col_scales.data();
  for (Index first = 0; first < tile.depth; first += tile.segment_depth) {
    const Index end = std::min(first + tile.segment_depth, tile.depth);
    TileOf<std::int32_t> sums{};
    add_outer_products<Product>(tile, first, end, sums);
    HONE_UNROLL
    for (int r = 0; r < tile_rows; ++r) {
      HONE_UNROLL
      for (int v = 0; v < tile_vectors; ++v) {
        const Vector<float> scale = row_scales[r] * load<float>(col_scales + v * lanes<float>);
        const auto sum = __builtin_convertvector(sums[r][v], Vector<float>);
        product[r][v] = multiply_add(sum, scale, product[r][v]);
      }
    }
    row_scales += tile.row_scales.leading_dimension();
    col_scales += tile.col_scales.leading_dimension();
  }
  write_tile<float>(tile, product);
}
