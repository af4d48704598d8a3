// Packing: one slab of an operand is converted, rounded and laid out for the tile kernel.
//
// The left operand becomes a row-major matrix, and the right one a series of row-major panels, each
// one tile wide. Both are padded with zeros to whole tiles. In a 16-bit format, a word pairs
// an element from each half of its segment: any pairing gives the same dot product, and this one
// needs no shuffle.
//
// A complex product becomes a real one of twice the depth and width, as in Van Zee's 1m method. An
// element x + iy turns into [x y] on the left and in C, and into [x y; −y x] on the right.
#pragma once

#include <algorithm>
#include <type_traits>

#include "hone/cpu/context.hpp"
#include "hone/cpu/packing.hpp"

namespace hone::detail {

/// A line is a row of a left operand or a column of a right one.
template <class Real>
struct PackedOperand {
  Real* words;
  /// Words in each line.
  Index depth;
  /// For int16: row-major, with a row for each segment and a column for each line. The gap after
  /// each row is as long again, for Winograd's terms.
  MatrixView<float> scales;

  /// The line must be the first of a tile.
  PackedOperand from_line(Index first) const {
    return {words + first * depth, depth, scales.col_range(first, scales.cols() - first)};
  }
};

template <class T>
void set_to_zero(MatrixView<T> block) {
  const MatrixView<T> rows = block.row_major() ? block : block.transpose();
  for (Index i = 0; !rows.empty() && i < rows.rows(); ++i) {
    std::fill_n(&rows(i, 0), rows.cols(), T{0});
  }
}

/// Copies into the top left corner of a block, and zeroes the rest.
template <class From, class To>
void copy_padded(const KernelTable& kernels, const ScaledView<From>& from, MatrixView<To> to) {
  copy_block(kernels, from, to.block(0, 0, from.rows(), from.cols()));
  set_to_zero(to.block(0, from.cols(), from.rows(), to.cols() - from.cols()));
  set_to_zero(to.row_range(from.rows(), to.rows() - from.rows()));
}

/// Fills a gapless block with the lines that are the rows of `from`, as real numbers.
template <class From, class Real>
void copy_lines(const KernelTable& kernels, const ScaledView<From>& from, MatrixView<Real> block) {
  if constexpr (!is_complex<From>) {
    copy_padded(kernels, from, block);
  } else {
    auto* elements =
        reinterpret_cast<typename ScalarParts<From>::template With<Real>*>(block.data());
    if (block.row_major()) {
      copy_padded(kernels, from,
                  MatrixView(elements, block.rows(), block.cols() / 2, Layout::row_major));
    } else {
      copy_padded(kernels, from,
                  MatrixView(elements, block.rows() / 2, block.cols() / 2, block.rows()));
      in_family(kernels, [&](auto tag) { rotate_rows(tag, block.transpose()); });
    }
  }
}

/// The same for a split precision: [low high high] on the left, and [high low high] on the right.
template <class From>
void stage_slices(const KernelTable& kernels, const Packing<float>& packing,
                  const ScaledView<From>& from, MatrixView<float> block, RealOf<From>* spare) {
  const Index depth = from.cols() * parts_in<From>;
  const Index size = block.rows() * depth;
  const MatrixView<RealOf<From>> high(spare, block.rows(), depth, block.layout());
  const MatrixView<RealOf<From>> low(spare + size, block.rows(), depth, block.layout());
  copy_lines(kernels, from, high);
  in_family(kernels, [&](auto tag) {
    split_into_slices<RealOf<From>>(tag, high.data(), low.data(), size, *packing.format,
                                    packing.slice_lift);
  });
  const Index low_product = block.row_major() ? 0 : 1;
  for (Index product = 0; product < packing.products(); ++product) {
    copy_block(kernels, unscaled(product == low_product ? low : high),
               block.col_range(product * depth, depth));
  }
  set_to_zero(
      block.col_range(packing.products() * depth, block.cols() - packing.products() * depth));
}

/// The same, rounded to the packing's format if it has one.
template <class From, class Real>
void stage(const KernelTable& kernels, const Packing<Real>& packing, const ScaledView<From>& from,
           MatrixView<Real> block, RealOf<From>* spare) {
  if constexpr (std::is_same_v<Real, float>) {
    if (packing.products() > 1) {
      return stage_slices(kernels, packing, from, block, spare);
    }
    if (packing.format) {
      // Narrowing a double to float first would round it twice.
      constexpr bool narrows = !std::is_same_v<RealOf<From>, Real>;
      const MatrixView<RealOf<From>> exact(
          narrows ? spare : reinterpret_cast<RealOf<From>*>(block.data()), block.rows(),
          block.cols(), block.layout());
      copy_lines(kernels, from, exact);
      in_family(kernels, [&](auto tag) {
        round_to_format(tag, exact.data(), block.rows() * block.cols(), *packing.format);
      });
      if constexpr (narrows) {
        copy_block(kernels, unscaled(exact), block);
      }
      return;
    }
  }
  copy_lines(kernels, from, block);
}

/// The sizes of a packed operand with this many lines, of this many elements.
struct OperandShape {
  OperandShape(Index line_count, Index words, Index segment_count)
      : lines(line_count), depth(words), segments(segment_count) {}

  template <class Real>
  OperandShape(const Packing<Real>& packing, Index line_count, Index elements)
      : OperandShape(line_count, packing.words(elements),
                     ceil_div(elements, packing.segment_depth)) {}

  /// In words, scales included.
  Index size() const { return round_up(lines * (depth + 2 * segments), cache_line_bytes); }

  template <class Real>
  PackedOperand<Real> at(Real* words) const {
    return {words,
            depth,
            {reinterpret_cast<float*>(words + lines * depth), segments, lines, 2 * lines,
             Layout::row_major}};
  }

  Index lines;
  Index depth;
  Index segments;
};

template <class From, class Real>
OperandShape left_shape(const Packing<Real>& packing, const ScaledView<From>& a) {
  return {packing, round_up(a.rows(), packing.tile.rows),
          a.cols() * parts_in<From> * packing.products()};
}

template <class From, class Real>
OperandShape right_shape(const Packing<Real>& packing, const ScaledView<From>& b) {
  return {packing, round_up(b.cols() * parts_in<From>, packing.tile.cols),
          b.rows() * parts_in<From> * packing.products()};
}

/// Turns a staged block into words. Its rows are lines: it is row-major for a left operand, and
/// column-major for a right one, and `words` has the same layout.
inline void to_words(const KernelTable& kernels, const Packing<float>& packing,
                     MatrixView<float> block, MatrixView<float> words, MatrixView<float> scales) {
  for (Index s = 0; s < scales.rows(); ++s) {
    const Range depth = piece(s, packing.segment_depth, block.cols());
    const MatrixView<float> segment = block.col_range(depth.first, depth.count);
    in_family(kernels, [&](auto tag) {
      if (packing.quantize) {
        quantize(tag, packing.limits, segment, &scales(s, 0));
      }
      if (packing.slices_bytes()) {
        const MatrixView<float> first = words.col_range(depth.first / 2, depth.count / 4);
        const MatrixView<float> second =
            words.col_range(depth.first / 2 + first.cols(), first.cols());
        slice_up(tag, segment, words.row_major() ? first : second,
                 words.row_major() ? second : first);
      } else if (packing.tile.pair) {
        pair_up(tag, *packing.tile.pair, segment,
                words.col_range(depth.first / 2, depth.count / 2));
      } else if (packing.quantize) {
        // With no integer kernel, the FP32 one gets the numbers that the integers stand for.
        copy_elements(tag, ScaledView<float>{segment, &scales(s, 0)}, segment);
      }
    });
  }
}

/// Whether floats can become words with no staging.
inline bool pairs_directly(const Packing<float>& packing, const ScaledView<float>& source) {
  const bool is_bf16 =
      packing.tile.pair == Half::top_bits && packing.format->fraction_bits == bf16::fraction_bits;
  return (is_bf16 || packing.tile.pair == Half::integer) && packing.products() == 1 &&
         source.cols() % (2 * packing.tile.step) == 0 && source.row_scales == nullptr &&
         source.col_scales == nullptr;
}

inline void pair_directly(const KernelTable& kernels, const Packing<float>& packing,
                          ConstView<float> from, MatrixView<float> words, MatrixView<float> scales,
                          float* spare) {
  for (Index s = 0; s < scales.rows(); ++s) {
    const Range depth = piece(s, packing.segment_depth, from.cols());
    const ConstView<float> segment = from.col_range(depth.first, depth.count);
    const MatrixView<float> to = words.block(0, depth.first / 2, from.rows(), depth.count / 2);
    in_family(kernels, [&](auto tag) {
      packing.quantize ? pair_up_int16(tag, packing.limits, segment, to, &scales(s, 0), spare)
                       : pair_up_bf16(tag, segment, to);
    });
  }
  const Index missing = words.rows() - from.rows();
  set_to_zero(words.row_range(from.rows(), missing));
  set_to_zero(scales.col_range(from.rows(), missing));
}

/// Rearranges the words of each tile's lines for an `interleaved` kernel.
template <class Real>
void interleave(const TileKernel<Real>& kernel, MatrixView<Real> words, Real* spare) {
  const Index lines = words.row_major() ? kernel.rows : kernel.cols;
  const Index line_step = words.row_major() ? words.cols() : 1;
  const Index word_step = words.row_major() ? 1 : lines;
  Real* to = words.data();
  for (Index first = 0; first < words.rows(); first += lines) {
    std::copy_n(to, lines * words.cols(), spare);
    for (Index k = 0; k < words.cols(); k += interleaved_step) {
      for (Index line = 0; line < lines; ++line) {
        for (Index word = k; word < k + interleaved_step; ++word) {
          *to++ = spare[line * line_step + word * word_step];
        }
      }
    }
  }
}

/// The real numbers of workspace that `pack_lines` needs.
template <class Real>
Index staging_size(const Packing<Real>& packing, Index lines, Index packed_depth) {
  return packing.tile.pair ? 4 * lines * packed_depth
                           : (packing.format ? 2 * lines * packed_depth : 0);
}

/// Fills a gapless block with the words of the lines that are the rows of `from`.
template <class From, class Real>
void fill_words(const KernelTable& kernels, const Packing<Real>& packing,
                const ScaledView<From>& from, MatrixView<Real> words, MatrixView<float> scales,
                RealOf<From>* spare) {
  if constexpr (std::is_same_v<From, float> && std::is_same_v<Real, float>) {
    if (pairs_directly(packing, from)) {
      return pair_directly(kernels, packing, from.values, words, scales, spare);
    }
  }

  // Elements are staged in place, unless they have yet to be paired.
  const Index depth = 2 * words.cols();
  const MatrixView<Real> block =
      packing.tile.pair ? MatrixView<Real>(reinterpret_cast<Real*>(spare + words.rows() * depth),
                                           words.rows(), depth, words.layout())
                        : words;
  stage(kernels, packing, from, block, spare);
  if constexpr (std::is_same_v<Real, float>) {
    packing.tile.pair == Half::integer
        ? pair_directly(kernels, packing, block, words, scales, reinterpret_cast<float*>(spare))
        : to_words(kernels, packing, block, words, scales);
  }
}

/// Packs the lines that come from some rows of `source`. Those past its end are zero.
template <class From, class Real>
void pack_lines(const KernelTable& kernels, const Packing<Real>& packing,
                const ScaledView<From>& source, Range lines, Layout layout,
                const PackedOperand<Real>& packed, RealOf<From>* spare) {
  const MatrixView<Real> words(packed.words + lines.first * packed.depth, lines.count, packed.depth,
                               layout);
  const Index lines_per_row = layout == Layout::row_major ? 1 : parts_in<From>;
  const Index first = lines.first / lines_per_row;
  const Index present = std::min(lines.count / lines_per_row, source.rows() - first);
  fill_words(kernels, packing, source.block(first, 0, present, source.cols()), words,
             packed.scales.col_range(lines.first, lines.count), spare);
  if constexpr (std::is_same_v<Real, float>) {
    for (Index s = 0; packing.tile.find_terms != nullptr && s < packed.scales.rows(); ++s) {
      const Range segment = piece(s, packing.segment_depth / 2, packed.depth);
      packing.tile.find_terms(
          words.col_range(segment.first, segment.count),
          &packed.scales(s, lines.first) + packed.scales.leading_dimension() / 2);
    }
  }
  if (packing.tile.interleaved) {
    interleave(packing.tile, words, reinterpret_cast<Real*>(spare));
  }
}

/// Packs some panels of a right operand.
template <class From, class Real>
void pack_panels(const KernelTable& kernels, const Packing<Real>& packing,
                 const ScaledView<From>& b, Range lines, const PackedOperand<Real>& packed,
                 RealOf<From>* spare) {
  const Index width = packing.tile.cols;
  Index first = lines.first;
  if (b.values.row_major() && !packing.format && !packing.quantize && !packing.tile.pair) {
    constexpr Index parts = parts_in<From>;
    first = std::min(lines.end(), b.cols() * parts / width * width);
    const ScaledView<From> whole_panels =
        b.block(0, lines.first / parts, b.rows(), (first - lines.first) / parts);
    auto* panels = reinterpret_cast<typename ScalarParts<From>::template With<Real>*>(
        packed.words + lines.first * packed.depth);
    in_family(kernels, [&](auto tag) { copy_to_panels(tag, whole_panels, width / parts, panels); });
  }
  for (; first < lines.end(); first += width) {
    pack_lines(kernels, packing, b.transpose(), {first, width}, Layout::column_major, packed,
               spare);
  }
}

/// The rows of a left operand that a thread packs at a time.
template <class Real>
Index left_piece_rows(const Packing<Real>& packing) {
  constexpr Index tiles = 8;
  return tiles * packing.tile.rows;
}

template <class From, class Real>
void pack_left_rows(const KernelTable& kernels, const Packing<Real>& packing,
                    const ScaledView<From>& a, Range lines, const PackedOperand<Real>& packed,
                    Scratch& scratch) {
  pack_lines(kernels, packing, a, lines, Layout::row_major, packed,
             scratch.get<RealOf<From>>(staging_size(packing, lines.count, packed.depth)));
}

template <class From, class Real>
PackedOperand<Real> pack_left(CpuContext& cpu, const Packing<Real>& packing,
                              const ScaledView<From>& a) {
  const OperandShape shape = left_shape(packing, a);
  const PackedOperand<Real> packed = shape.at(cpu.packed_left.get<Real>(shape.size()));
  cpu.team.run_pieces(shape.lines, left_piece_rows(packing), a.rows() * a.cols(),
                      [&](Range lines, Scratch& scratch) {
                        pack_left_rows(*cpu.kernels, packing, a, lines, packed, scratch);
                      });
  return packed;
}

template <class From, class Real>
PackedOperand<Real> pack_right(CpuContext& cpu, const Packing<Real>& packing,
                               const ScaledView<From>& b) {
  const Index width = packing.tile.cols;
  const OperandShape shape = right_shape(packing, b);
  const PackedOperand<Real> packed = shape.at(cpu.packed_right.get<Real>(shape.size()));
  constexpr Index most_lines = 512;
  cpu.team.run_pieces(shape.lines, cpu.team.share(shape.lines, width, most_lines),
                      b.rows() * b.cols(), [&](Range lines, Scratch& scratch) {
                        pack_panels(
                            *cpu.kernels, packing, b, lines, packed,
                            scratch.get<RealOf<From>>(staging_size(packing, width, shape.depth)));
                      });
  return packed;
}

}  // namespace hone::detail
