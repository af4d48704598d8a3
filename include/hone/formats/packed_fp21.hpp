#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hone/formats/bulk.hpp"
#include "hone/formats/float.hpp"

namespace hone {

/// An array of `fp21` in two thirds of the memory of `float`, after Yamaguchi, Fujita, Ichimura
/// and colleagues.
///
/// Value i is in word i / 3, from bit 21 · (i mod 3) up. Bit 63 and unused places are zero. This
/// layout is fixed, so the words can be stored. Threads may write at once to different words.
/// A position outside the array throws std::invalid_argument.
class PackedFp21 {
 public:
  /// In each 64 bits.
  static constexpr std::size_t values_per_word = 3;

  PackedFp21() = default;

  /// `size` zeros.
  explicit PackedFp21(std::size_t size) : size_(size), words_(words_for(size)) {}

  /// Rounds to nearest even.
  explicit PackedFp21(std::span<const float> values) : PackedFp21(values.size()) { pack(values); }

  /// The array whose `words()` and `size()` these were. Throws if they cannot have been.
  static PackedFp21 from_words(std::span<const std::uint64_t> words, std::size_t size) {
    if (words.size() != words_for(size)) {
      detail::throw_misuse(size, " FP21 values take ", words_for(size), " words, not ",
                           words.size());
    }
    for (std::size_t w = 0; w < words.size(); ++w) {
      const std::size_t used = std::min(size - w * values_per_word, values_per_word);
      if (words[w] >> (value_bits * used) != 0) {
        detail::throw_misuse("word ", w, " is not packed FP21: it has bits set beyond its values");
      }
    }
    PackedFp21 array;
    array.words_.assign(words.begin(), words.end());
    array.size_ = size;
    return array;
  }

  /// The number of values.
  std::size_t size() const { return words_.empty() ? 0 : size_; }
  /// The storage, whose layout is the same in every release.
  std::span<const std::uint64_t> words() const { return words_; }

  /// The result is const, so that assigning to it fails to compile. Use `set`.
  const fp21 operator[](std::size_t i) const {
    require_inside(i, 1);
    return detail::from_pattern<fp21>(words_[i / values_per_word] >> offset(i) & value_mask);
  }

  /// Throws std::invalid_argument for a position outside the array.
  void set(std::size_t i, fp21 value) {
    require_inside(i, 1);
    std::uint64_t& word = words_[i / values_per_word];
    word = (word & ~(value_mask << offset(i))) | std::uint64_t{value.bits()} << offset(i);
  }

  /// Rounds `values` into the positions from `first` on. The last two arguments are `round_to`'s.
  template <detail::RoundingChoice How = RoundingOptions, class... Generator>
  void pack(std::span<const float> values, std::size_t first = 0, How how = {},
            Generator&... generator) {
    const RoundingOptions options = detail::as_options(how);
    const auto one = [&](std::size_t i) {
      set(first + i, round_to<fp21>(values[i], options, generator...));
    };
    traverse(first, values.size(), one, [&](auto bulk, std::size_t i, std::size_t word) {
      const std::size_t count = options.mode == Rounding::stochastic ? 0 : values.size() - i;
      return bulk.pack_fp21(values.data() + i, words_.data() + word, count, options);
    });
  }

  /// Fills `values` from the positions from `first` on.
  void unpack(std::span<float> values, std::size_t first = 0) const {
    const auto one = [&](std::size_t i) { values[i] = (*this)[first + i]; };
    traverse(first, values.size(), one, [&](auto bulk, std::size_t i, std::size_t word) {
      return bulk.unpack_fp21(words_.data() + word, values.data() + i, values.size() - i);
    });
  }

 private:
  static constexpr std::size_t value_bits = 21;
  static constexpr std::uint64_t value_mask = (std::uint64_t{1} << value_bits) - 1;

  static std::size_t words_for(std::size_t size) {
    return size / values_per_word + (size % values_per_word == 0 ? 0 : 1);
  }

  static std::size_t offset(std::size_t i) { return i % values_per_word * value_bits; }

  void require_inside(std::size_t first, std::size_t count) const {
    if (first > size() || count > size() - first) {
      detail::throw_misuse("an FP21 array of size ", size(), " has no ", count,
                           count == 1 ? " value" : " values", " from position ", first);
    }
  }

  /// Single values up to the start of a word, then vectors, then single values again.
  template <class One, class Vectors>
  void traverse(std::size_t first, std::size_t count, const One& one,
                const Vectors& vectors) const {
    require_inside(first, count);
    std::size_t i = 0;
    for (; i < count && offset(first + i) != 0; ++i) {
      one(i);
    }
    const std::size_t word = (first + i) / values_per_word;
    i += detail::with_bulk_routines([&](auto bulk) { return vectors(bulk, i, word); });
    for (; i < count; ++i) {
      one(i);
    }
  }

  std::size_t size_ = 0;
  std::vector<std::uint64_t> words_;
};

}  // namespace hone
