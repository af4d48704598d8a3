// Loads, stores and small operations on vectors. A `count` is the number of elements left: it
// may exceed the vector's length, and lanes beyond it are read as zero and never written.

template <class T>
inline constexpr int lanes = vector_bytes / static_cast<int>(sizeof(T));

/// A complex element takes two lanes, the real part first.
template <class T, int Lanes = lanes<T>>
using Vector = VectorN<RealOf<T>, Lanes * parts_in<T>>;

using Wide = Vector<double>;
inline constexpr int wide_lanes = lanes<double>;

template <class T>
HONE_INLINE int words_in(Index count) {
  return static_cast<int>(std::max<Index>(count, 0) * Index{sizeof(T)} / 4);
}

template <class T, int Lanes = lanes<T>>
HONE_INLINE Vector<T, Lanes> load(const void* from, Index count = Lanes) {
  Vector<T, Lanes> values;
  if (__builtin_expect(count >= Lanes, true)) {
    std::memcpy(&values, from, sizeof values);
  } else {
    const Words words = load_words(from, words_in<T>(count));
    std::memcpy(&values, &words, sizeof values);
  }
  return values;
}

template <class T, class V>
HONE_INLINE void store(T* to, V values, Index count = sizeof(V) / sizeof(T)) {
  if (__builtin_expect(count >= Index{sizeof(V) / sizeof(T)}, true)) {
    std::memcpy(static_cast<void*>(to), &values, sizeof values);
  } else {
    Words words{};
    std::memcpy(&words, &values, sizeof values);
    store_words(to, words, words_in<T>(count));
  }
}

template <class T, int Lanes = lanes<T>>
HONE_INLINE VectorN<T, Lanes> broadcast(T value) {
  return value - VectorN<T, Lanes>{};
}

/// a · b + sum, for a sum that stays in a register. An instruction set may have its own.
template <class V>
HONE_INLINE V accumulate(V a, V b, V sum) {
  return multiply_add(a, b, sum);
}

template <class To, class From, int Lanes>
HONE_INLINE Vector<To, Lanes> convert(Vector<From, Lanes> values) {
  using Result = Vector<To, Lanes>;
  if constexpr (sizeof(To) > sizeof(From)) {
    return widen(values);
  } else {
    return __builtin_convertvector(values, Result);
  }
}

template <class Pick, class V, int... I>
HONE_INLINE V shuffle(V a, V b, std::integer_sequence<int, I...> /*lanes*/) {
  return HONE_SHUFFLE(a, b, Pick::source(I, sizeof...(I))...);
}

/// Lane i is lane Pick::source(i, the number of lanes) of a followed by b.
template <class Pick, class V>
HONE_INLINE V shuffle(V a, V b) {
  return shuffle<Pick>(a, b, std::make_integer_sequence<int, sizeof(V) / sizeof(a[0])>{});
}

/// Lanes taken in turn from the lower halves of two vectors.
struct Interleave {
  static constexpr int source(int i, int count) { return i / 2 + i % 2 * count; }
};

template <class T>
HONE_INLINE T scale_at(const T* scales, Index position) {
  return scales == nullptr ? T{1} : scales[position];
}

template <class Real>
HONE_INLINE Vector<Real> magnitude(Vector<Real> values) {
  using Integer = IntegerLike<Real>;
  return Vector<Real>(Vector<Integer>(values) & std::numeric_limits<Integer>::max());
}

/// Keeps `a` where `b` is NaN.
template <class V>
HONE_INLINE V larger(V a, V b) {
  return b > a ? b : a;
}

/// The lower and the upper half of a vector.
template <class T, int Lanes>
HONE_INLINE std::array<VectorN<T, Lanes / 2>, 2> halves(VectorN<T, Lanes> values) {
  std::array<VectorN<T, Lanes / 2>, 2> parts;
  std::memcpy(parts.data(), &values, sizeof values);
  return parts;
}

template <class Real, int Lanes = lanes<Real>>
HONE_INLINE Real sum_of_lanes(VectorN<Real, Lanes> values) {
  if constexpr (Lanes == 2) {
    return values[0] + values[1];
  } else {
    const auto parts = halves<Real, Lanes>(values);
    return sum_of_lanes<Real, Lanes / 2>(parts[0] + parts[1]);
  }
}

template <class Real, int Lanes = lanes<Real>>
HONE_INLINE Real largest_lane(VectorN<Real, Lanes> values) {
  if constexpr (Lanes == 2) {
    return larger<Real>(values[0], values[1]);
  } else {
    const auto parts = halves<Real, Lanes>(values);
    return largest_lane<Real, Lanes / 2>(larger(parts[0], parts[1]));
  }
}

/// Asking this far ahead of a sequential read gave a quarter more bandwidth than the hardware's own
/// prefetching on Zen 5.
inline constexpr Index prefetched_bytes = 1024;

HONE_INLINE void prefetch_ahead(const void* position) {
  __builtin_prefetch(static_cast<const char*>(position) + prefetched_bytes);
}

/// Prefetching for a block whose stored rows or columns are read a few `abreast`. Near their end it
/// turns to the start of the next few, since what lies beyond the block is not wanted.
template <class T>
class ReadAhead {
 public:
  HONE_INLINE ReadAhead(ConstView<T> block, Index abreast) {
    const Index length = block.row_major() ? block.cols() : block.rows();
    along_ = std::min(prefetched_bytes / Index{sizeof(T)}, length);
    turn_ = length - along_;
    across_ = abreast * block.leading_dimension() - turn_;
  }

  /// From an element this far into its row or column, to the one that is worth asking for.
  HONE_INLINE Index from(Index position) const { return position < turn_ ? along_ : across_; }

 private:
  Index along_;
  Index turn_;
  Index across_;
};
