// LU of one small matrix in each member of a pack, and solves with it. It looks left, so that each
// column is written once. A lone real system would then wait for every sum, and so looks right.

/// Column-major, and padded with zeros to whole blocks.
template <class Element>
struct SmallMatrix {
  /// The rows that are in registers together, as some slices. A slice is one row, except that a
  /// lone real system fills a vector with its rows.
  static constexpr bool is_lone = std::is_same_v<Element, double>;
  static constexpr int block = is_lone ? 8 : 4;
  static constexpr int slices = is_lone ? block / wide_lanes : block;
  template <class T>
  using Slice = std::conditional_t<is_lone, Wide, T>;
  template <class T = Element>
  using Block = std::array<Slice<T>, slices>;

  Element* data;
  Index order;
  Index gap = stride(order);

  HONE_INLINE static Index padded(Index order) { return round_up(order, block); }

  /// Columns are an odd number of cache lines apart, which spreads them over the cache.
  HONE_INLINE static Index stride(Index order) {
    constexpr Index per_line = std::max<Index>(64 / sizeof(Element), 1);
    return (ceil_div(padded(order), per_line) | 1) * per_line;
  }

  HONE_INLINE static Index elements(Index order) { return padded(order) * stride(order); }
  HONE_INLINE Element* col(Index j) const { return data + j * gap; }

  HONE_INLINE void pad() const {
    for (Index k = order; k < padded(order); ++k) {
      for (Index i = 0; i < padded(order); ++i) {
        col(i)[k] = Element{};
        col(k)[i] = Element{};
      }
    }
  }

  template <class T>
  HONE_INLINE static Block<T> load_block(const T* from) {
    Block<T> values;
    HONE_UNROLL
    for (int s = 0; s < slices; ++s) {
      values[s] = reinterpret_cast<const Slice<T>*>(from)[s];
    }
    return values;
  }

  template <class T>
  HONE_INLINE static void store_block(T* to, const Block<T>& values) {
    HONE_UNROLL
    for (int s = 0; s < slices; ++s) {
      reinterpret_cast<Slice<T>*>(to)[s] = values[s];
    }
  }

  /// The same value in every row of a slice.
  template <class T>
  HONE_INLINE static Slice<T> spread(T value) {
    if constexpr (is_lone) {
      return broadcast(value);
    } else {
      return value;
    }
  }

  /// The block of y from row i on loses those rows times x, over the columns [first, end).
  HONE_INLINE void take_products(Element* y, Index i, const Element* x, Index first,
                                 Index end) const {
    Block<> sums = load_block(y + i);
    for (Index k = first; k < end; ++k) {
      const Block<> column = load_block(col(k) + i);
      HONE_UNROLL
      for (int s = 0; s < slices; ++s) {
        take_product(sums[s], column[s], spread(x[k]));
      }
    }
    store_block(y + i, sums);
  }
};

/// P A = L U. Vectors are padded like the matrices.
template <class Pack, class Element>
class SmallLu {
 public:
  using Matrix = SmallMatrix<Element>;
  static constexpr Index members = Index{sizeof(Pack)} / Index{sizeof(double)};
  static constexpr int block = Matrix::block;

  HONE_INLINE static Index elements(Index n) { return Matrix::elements(n) + Matrix::padded(n); }

  HONE_INLINE SmallLu(Element* workspace, Index n)
      : n_(n), rows_(Matrix::padded(n)), inverse_pivots_(workspace), lu_{workspace + rows_, n} {}

  /// A definite matrix needs no interchanges, and gets NaN from a pivot that is not positive.
  /// Returns the largest element of U.
  Pack factor(const Matrix& a, bool definite) {
    start();
    Pack largest{};
    if constexpr (Matrix::is_lone) {
      std::copy_n(a.data, Matrix::elements(n_), lu_.data);
    }
    for (Index j = 0; j < n_; ++j) {
      Element* column = lu_.col(j);
      if constexpr (!Matrix::is_lone) {
        permute(a.col(j), column);
        eliminate(column, j);
      }
      if (definite) {
        const Pack pivot = real_of(column[j]);
        largest = worse_of(largest, pivot > 0 ? pivot : pivot + not_a_number);
      } else {
        bring_up_pivot(j);
      }
      const Element inverse = reciprocal(column[j]);
      inverse_pivots_[j] = inverse;
      for (Index i = 0; i <= j; ++i) {
        largest = larger(largest, rough_size(column[i]));
      }
      for (Index i = j + 1; i < n_; ++i) {
        column[i] = column[i] * inverse;
      }
      if constexpr (Matrix::is_lone) {
        eliminate_below(Tag{}, MatrixView<double>(lu_.data, rows_, n_, lu_.gap), j);
      }
    }
    return largest;
  }

  /// x ← A⁻¹b
  void solve(Element* b, Element* x) const {
    permute(b, x);
    eliminate(x, n_);
    const Matrix u = lu_;
    for (Index i = rows_ - block; i >= 0; i -= block) {
      u.take_products(x, i, x, i + block, u.order);
      Rows sums = rows_of(x + i);
      HONE_UNROLL
      for (int r = block - 1; r >= 0; --r) {
        x[i + r] = sums[r] = sums[r] * inverse_pivots_[i + r];
        HONE_UNROLL
        for (int above = 0; above < r; ++above) {
          take_product(sums[above], u.col(i + r)[i + above], sums[r]);
        }
      }
    }
  }

  /// x ← P A⁻ᵀx
  void solve_transposed(Element* x) const {
    const Matrix lu = lu_;
    for (Index k = 0; k < lu.order; ++k) {
      Element sum = x[k];
      for (Index i = 0; i < k; ++i) {
        take_product(sum, lu.col(k)[i], x[i]);
      }
      x[k] = sum * inverse_pivots_[k];
    }
    for (Index k = lu.order - 2; k >= 0; --k) {
      Element sum = x[k];
      for (Index i = lu.order - 1; i > k; --i) {
        take_product(sum, lu.col(k)[i], x[i]);
      }
      x[k] = sum;
    }
  }

 private:
  using Rows = std::array<Element, block>;

  HONE_INLINE static Rows rows_of(const Element* from) {
    Rows values;
    HONE_UNROLL
    for (int r = 0; r < block; ++r) {
      values[r] = from[r];
    }
    return values;
  }

  HONE_INLINE void start() {
    lu_.pad();
    for (Index i = n_; i < rows_; ++i) {
      inverse_pivots_[i] = Element{};
    }
    for (Index i = 0; i < n_; ++i) {
      order_[i].fill(static_cast<std::uint16_t>(i));
    }
  }

  /// to ← P from
  HONE_INLINE void permute(Element* from, Element* to) const {
    const Index n = n_;
    for (Index i = 0; i < n; ++i) {
      Element gathered;
      HONE_UNROLL
      for (Index system = 0; system < members; ++system) {
        write(gathered, system, read(from[order_[i][system]], system));
      }
      to[i] = gathered;
    }
    for (Index i = n; i < rows_; ++i) {
      to[i] = Element{};
    }
  }

  /// Applies the first `steps` of the elimination to x.
  void eliminate(Element* x, Index steps) const {
    const Matrix l = lu_;
    for (Index i = 0; i < Matrix::padded(l.order); i += block) {
      l.take_products(x, i, x, 0, std::min(i, steps));
      if (i < steps) {
        Rows sums = rows_of(x + i);
        HONE_UNROLL
        for (int r = 0; r < block - 1; ++r) {
          HONE_UNROLL
          for (int below = r + 1; below < block; ++below) {
            if (i + r < steps) {
              take_product(sums[below], l.col(i + r)[i + below], sums[r]);
            }
          }
          x[i + r + 1] = sums[r + 1];
        }
      }
    }
  }

  HONE_INLINE void bring_up_pivot(Index j) {
    const Matrix lu = lu_;
    Pack row = static_cast<double>(j) - Pack{};
    Pack chosen = row;
    Pack peak = rough_size(lu.col(j)[j]);
    for (Index i = j + 1; i < lu.order; ++i) {
      const Pack size = rough_size(lu.col(j)[i]);
      row += 1;
      chosen = size > peak ? row : chosen;
      peak = larger(peak, size);
    }
    std::array<Index, members> pivots;
    HONE_UNROLL
    for (Index system = 0; system < members; ++system) {
      pivots[system] = static_cast<Index>(member(chosen, system));
      std::swap(order_[j][system], order_[pivots[system]][system]);
    }
    for (Index k = 0; k < (Matrix::is_lone ? lu.order : j + 1); ++k) {
      HONE_UNROLL
      for (Index system = 0; system < members; ++system) {
        exchange(lu.col(k)[j], lu.col(k)[pivots[system]], system);
      }
    }
  }

  Index n_;
  Index rows_;
  Element* inverse_pivots_;
  Matrix lu_;
  /// The row of A that each system has in each place.
  std::array<std::array<std::uint16_t, members>, most_small_order> order_;
};
