// A block of a real symmetric matrix and its mirror image, each times a few vectors. Each element
// is loaded once, and serves both products from its register.

inline constexpr int mirrored_cols = 4;

/// Columns of the block, and what the mirror image has summed along them. Those past the last
/// column multiply by zero.
template <class T>
struct MirroredColumns {
  std::array<const T*, mirrored_cols> columns;
  std::array<std::array<double, mirrored_cols>, max_gemv_cols> multipliers;
  std::array<std::array<Wide, mirrored_cols>, max_gemv_cols> dots;
};

/// Takes `Height` vectors of each column, from row i on. Each has `count` elements.
template <GemvKind Kind, int Height, class T>
HONE_INLINE void add_mirrored_tile(const Gemv<T>& g, const Gemv<T>& mirror,
                                   MirroredColumns<T>& group, Index i, Index count, Index ahead) {
  std::array<std::array<Wide, mirrored_cols>, Height> a;
  HONE_UNROLL
  for (int v = 0; v < Height; ++v) {
    HONE_UNROLL
    for (int k = 0; k < mirrored_cols; ++k) {
      a[v][k] = load_wide<Kind>(group.columns[k], i + v * wide_lanes, count, ahead);
    }
  }
  for (Index c = 0; c < g.x.cols(); ++c) {
    std::array<Wide, Height> x;
    HONE_UNROLL
    for (int v = 0; v < Height; ++v) {
      const Index row = i + v * wide_lanes;
      x[v] = load<double>(mirror.x.data() + c * mirror.x.leading_dimension() + row, count);
      double* y = g.y.data() + c * g.y.leading_dimension() + row;
      store(y,
            load<double>(y, count) + chain<mirrored_cols>(a[v].data(), group.multipliers[c].data()),
            count);
    }
    HONE_UNROLL
    for (int k = 0; k < mirrored_cols; ++k) {
      Wide dot = group.dots[c][k];
      HONE_UNROLL
      for (int v = 0; v < Height; ++v) {
        dot = multiply_add(a[v][k], x[v], dot);
      }
      group.dots[c][k] = dot;
    }
  }
}

/// The block of `g` is column-major, and that of `mirror` is its transpose. No sum is compensated.
template <GemvKind Kind, class T>
void multiply_with_mirror(Tag /*tag*/, const Gemv<T> g, const Gemv<T> mirror) {
  constexpr Index height = Index{tile_vectors} * wide_lanes;
  const ReadAhead<T> ahead(g.a.values, mirrored_cols);
  MirroredColumns<T> group;
  for (Index j = 0; j < g.a.cols(); j += mirrored_cols) {
    const Index width = std::min<Index>(mirrored_cols, g.a.cols() - j);
    for (int k = 0; k < mirrored_cols; ++k) {
      group.columns[k] = &g.a.values(0, j + std::min<Index>(k, width - 1));
      for (Index c = 0; c < g.x.cols(); ++c) {
        group.multipliers[c][k] = k < width ? g.alpha * g.x(j + k, c) : 0;
        group.dots[c][k] = Wide{};
      }
    }
    Index i = 0;
    for (; i + height <= g.a.rows(); i += height) {
      add_mirrored_tile<Kind, tile_vectors>(g, mirror, group, i, wide_lanes, ahead.from(i));
    }
    for (; i < g.a.rows(); i += wide_lanes) {
      add_mirrored_tile<Kind, 1>(g, mirror, group, i, g.a.rows() - i, ahead.from(i));
    }
    for (Index c = 0; c < g.x.cols(); ++c) {
      for (Index k = 0; k < width; ++k) {
        mirror.y(j + k, c) += g.alpha * sum_of_lanes<double>(group.dots[c][k]);
      }
    }
  }
}
