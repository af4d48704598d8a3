// Activations between the forward and the backward pass, in as few bytes as their precision needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "hone/core/backend.hpp"
#include "hone/nn/formats.hpp"
#include "hone/nn/vector_math.hpp"

namespace hone::detail {

/// An activation's storage is converted as one array, gaps included, and this much is rounded up.
inline constexpr Index activation_granule = 48;

/// The top 21 bits of three floats make a word. They lie a third of the array apart.
template <bool Unpack>
struct PackThrees {
  static constexpr int kept_bits = 21;
  static constexpr int dropped_bits = 11;

  float* values;
  std::uint64_t* words;
  Index third;

  HONE_HOST_DEVICE std::uint64_t top(Index i) const {
    return bit_cast<std::uint32_t>(values[i]) >> dropped_bits;
  }

  HONE_HOST_DEVICE static float widen(std::uint64_t bits) {
    return bit_cast<float>(static_cast<std::uint32_t>(bits) << dropped_bits);
  }

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    if constexpr (Unpack) {
      const std::uint64_t word = words[i];
      values[i] = widen(word);
      values[i + third] = widen(word >> kept_bits);
      values[i + 2 * third] = widen(word >> 2 * kept_bits);
    } else {
      words[i] = top(i) | top(i + third) << kept_bits | top(i + 2 * third) << 2 * kept_bits;
    }
  }
};

/// Integers up to ±32767, times a scale for each sample. That is NaN if any value is.
template <bool Restore>
struct FixedPoint {
  static constexpr float limit = 32767;
  static constexpr float least_scale = 0x1p-120F;

  Columns<float> x;
  std::int16_t* integers;
  const float* largest;
  const float* sums;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    const float scale = choose(sums[j] >= 0, largest[j] / limit + least_scale, sums[j]);
    std::int16_t& integer = integers[i + j * x.stride];
    if constexpr (Restore) {
      x(i, j) = scale * static_cast<float>(integer);
    } else {
      const float nearest = (x(i, j) / scale + integer_aligner) - integer_aligner;
      const float finite = choose(std::abs(nearest) <= limit, nearest, 0);
      integer = static_cast<std::int16_t>(finite);
      x(i, j) = scale * finite;
    }
  }
};

template <Trains L>
class SavedActivations {
 public:
  Index bytes() const { return bytes_.size(); }

  /// Saves a column-major x. Afterwards a product takes x just as it would take the loaded copy.
  void store(L& lane, Precision precision, MatrixView<float> x) {
    with_format(precision, [&]<class F>(F /*format*/) {
      const Index count = length(x);
      if constexpr (std::is_same_v<F, std::int16_t>) {
        reserve(lane, count * Index{sizeof(F)} + 2 * x.cols() * Index{sizeof(float)});
        const auto quantize = fixed_point<false>(x);
        lane.row_magnitudes(unscaled(x.transpose()), Summed::moduli, scales(x),
                            scales(x) + x.cols());
        lane.map(x.rows(), x.cols(), quantize);
      } else if constexpr (is_packed<F>) {
        reserve(lane, count / 3 * Index{sizeof(std::uint64_t)});
        lane.convert(x.data(), reinterpret_cast<F*>(x.data()), count);
        lane.map(count / 3, 1, PackThrees<false>{x.data(), as<std::uint64_t>(), count / 3});
      } else {
        reserve(lane, count * Index{sizeof(F)});
        move(lane, x.data(), as<F>(), count);
      }
    });
  }

  /// x has the shape that was stored.
  void load(L& lane, Precision precision, MatrixView<float> x) const {
    with_format(precision, [&]<class F>(F /*format*/) {
      const Index count = length(x);
      if constexpr (std::is_same_v<F, std::int16_t>) {
        lane.map(x.rows(), x.cols(), fixed_point<true>(x));
      } else if constexpr (is_packed<F>) {
        lane.map(count / 3, 1, PackThrees<true>{x.data(), as<std::uint64_t>(), count / 3});
      } else {
        move(lane, as<F>(), x.data(), count);
      }
    });
  }

 private:
  template <class F>
  static constexpr bool is_packed = std::is_same_v<F, tf32> || std::is_same_v<F, fp21>;

  static Index length(MatrixView<float> x) {
    return round_up(x.leading_dimension() * x.cols(), activation_granule);
  }

  template <class From, class To>
  static void move(L& lane, const From* from, To* to, Index count) {
    if constexpr (std::is_same_v<From, To>) {
      const Index granules = count / activation_granule;
      lane.copy(unscaled(MatrixView(from, activation_granule, granules)),
                MatrixView(to, activation_granule, granules));
    } else {
      lane.convert(from, to, count);
    }
  }

  void reserve(L& lane, Index bytes) {
    if (bytes > bytes_.size()) {
      bytes_ = lane.template allocate<std::byte>(bytes);
    }
  }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(bytes_.data());
  }

  float* scales(MatrixView<float> x) const {
    return reinterpret_cast<float*>(as<std::int16_t>() + length(x));
  }

  template <bool Restore>
  FixedPoint<Restore> fixed_point(MatrixView<float> x) const {
    return {x, as<std::int16_t>(), scales(x), scales(x) + x.cols()};
  }

  typename L::template Buffer<std::byte> bytes_;
};

}  // namespace hone::detail
