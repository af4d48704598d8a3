// Winograd's inner product (1968), for int16:
//
//     a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) − a₀a₁ − b₀b₁
//
// The last two terms belong to one row or one column, and are summed while packing. So two
// additions replace a multiply-add. It is exact, even if a sum wraps on the way. The subscripts
// stand for two words in a row.

/// The first `IdentityRows` go by the identity, and the others directly. That share is the one
/// that keeps a processor's pipes about equally busy.
template <class Direct, int Rows, int Vectors, int IdentityRows>
struct WinogradProduct : Direct {
  static constexpr int rows = Rows;
  static constexpr int vectors = Vectors;
  static constexpr int identity_rows = IdentityRows;

  using Sums = std::array<std::array<Words, vectors>, rows>;
  using Halves = VectorN<std::uint16_t, 2 * lanes<float>>;

  HONE_INLINE static Words plus(Words a, Words b) { return Words(Halves(a) + Halves(b)); }

  HONE_INLINE static Words word_at(const float* word) {
    std::int32_t bits = 0;
    std::memcpy(&bits, word, sizeof bits);
    return broadcast(bits);
  }

  /// Word k and the next of each row, times the two rows at `right`.
  HONE_INLINE static void add_pair(const std::array<const float*, rows>& left, Index k,
                                   const float* right, Sums& sums) {
    HONE_UNROLL
    for (int r = 0; r < rows; ++r) {
      if constexpr (vectors > 2) {
        // No registers are left for the right operand. This has each row read it again.
        asm volatile("" : "+r"(right));
      }
      const Words a0 = word_at(left[r] + k);
      const Words a1 = word_at(left[r] + k + 1);
      HONE_UNROLL
      for (int v = 0; v < vectors; ++v) {
        const Words b0 = load<std::int32_t>(right + v * lanes<float>);
        const Words b1 = load<std::int32_t>(right + (vectors + v) * lanes<float>);
        sums[r][v] = r < identity_rows ? Direct::step(plus(a0, b1), plus(a1, b0), sums[r][v])
                                       : Direct::step(a1, b1, Direct::step(a0, b0, sums[r][v]));
      }
    }
  }

  HONE_INLINE static void sum_segment(const Tile<float>& tile, Index first, Index end,
                                      const float* row_terms, const float* col_terms, Sums& sums) {
    HONE_UNROLL
    for (int r = 0; r < rows; ++r) {
      HONE_UNROLL
      for (int v = 0; v < vectors; ++v) {
        const Unsigned terms =
            Unsigned(word_at(row_terms + r)) + load<std::uint32_t>(col_terms + v * lanes<float>);
        sums[r][v] = r < identity_rows ? Words(terms) : Words{};
      }
    }
    std::array<const float*, rows> left;
    HONE_UNROLL
    for (int r = 0; r < rows; ++r) {
      left[r] = tile.left + r * tile.depth;
      // Otherwise the compiler works out each address in the loop, which the decoder cannot afford.
      asm("" : "+r"(left[r]));
    }
    // A quarter of C for each of the first segments.
    constexpr Index quarter = rows * vectors / 4;
    const Index asked = first / (factor_segment_depth / 2) * quarter;
    HONE_UNROLL
    for (Index line = 0; line < quarter; ++line) {
      prefetch_output<WinogradProduct>(tile.output, asked + line);
    }
    for (Index k = first; k < end; k += 2) {
      add_pair(left, k, tile.right + k * vectors * lanes<float>, sums);
    }
  }

  /// − Σ a₀a₁ for each row. A column-major block is whole vectors high.
  static void find_terms(ConstView<float> words, float* terms) {
    using Pairs = Vector<std::uint64_t>;
    const Index stride = words.leading_dimension();
    for (Index i = 0; words.row_major() && i < words.rows(); ++i) {
      const float* row = words.data() + i * stride;
      Words sum{};
      for (Index k = 0; k < words.cols(); k += lanes<float>) {
        const Words pairs = load<std::int32_t>(row + k, words.cols() - k);
        sum = Direct::step(pairs, Words(Pairs(pairs) >> 32), sum);
      }
      const std::uint32_t term = -sum_of_lanes<std::uint32_t>(Unsigned(sum));
      std::memcpy(terms + i, &term, sizeof term);
    }
    for (Index i = 0; !words.row_major() && i < words.rows(); i += lanes<float>) {
      const float* column = words.data() + i;
      Words sum{};
      for (Index k = 0; k < words.cols(); k += 2) {
        sum = Direct::step(load<std::int32_t>(column + k * stride),
                           load<std::int32_t>(column + (k + 1) * stride), sum);
      }
      store(terms + i, -Unsigned(sum));
    }
  }
};

template <class Product>
constexpr TileKernel<float> describe_winograd(std::string_view name, double rate) {
  TileKernel<float> kernel = describe<Product>(name, rate);
  kernel.step = 2;
  kernel.update_depth = most_update_depth;
  kernel.find_terms = Product::find_terms;
  return kernel;
}
