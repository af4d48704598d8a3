// A GEMM tile whose every element is a Tensor Core's dot product, started from zero.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>

#include "hone/cpu/kernel_table.hpp"
#include "hone/formats/tensor_core.hpp"

namespace hone::detail {

inline constexpr Index modelled_rows = 6;
inline constexpr Index modelled_cols = 16;

template <class Format>
void read_factors(const float* values, Index step, Index count, Factor* factors) {
  for (Index k = 0; k < count; ++k) {
    factors[k] = factor_of<EncodingOf<Format>>(exact(values[k * step]));
  }
}

/// The operands are floats that hold values of `Format`.
template <class Format>
void multiply_modelled_tile(const Tile<float>& tile) {
  const BlockRules rules = rules_for<Format, float>(tile.gpu);
  std::array<std::array<float, modelled_cols>, modelled_rows> sums{};
  std::array<std::array<Factor, slab_depth>, modelled_rows> rows;
  std::array<Factor, slab_depth> column;
  for (Index k = 0; k < tile.depth; k += slab_depth) {
    const Index count = std::min(slab_depth, tile.depth - k);
    for (Index i = 0; i < modelled_rows; ++i) {
      read_factors<Format>(tile.left + i * tile.depth + k, 1, count, rows[i].data());
    }
    for (Index j = 0; j < modelled_cols; ++j) {
      read_factors<Format>(tile.right + k * modelled_cols + j, modelled_cols, count, column.data());
      for (Index i = 0; i < modelled_rows; ++i) {
        sums[i][j] = add_blocks(rules, rows[i].data(), column.data(), count, sums[i][j]);
      }
    }
  }
  const auto& [alpha, beta, c, stride] = tile.output;
  for (Index i = 0; i < modelled_rows; ++i) {
    for (Index j = 0; j < modelled_cols; ++j) {
      c[i * stride + j] = alpha * sums[i][j] + (beta == 0 ? 0 : beta * c[i * stride + j]);
    }
  }
}

template <class Format>
TileKernel<float> modelled_kernel(Gpu gpu, Precision precision) {
  constexpr std::array<std::string_view, 5> names{"v100 model", "a100 model", "ada model",
                                                  "h100 model", "b200 model"};
  if (find_rules<Format, float>(gpu, Instruction::mma).length == 0) {
    throw_misuse("the ", to_string(gpu), " model has no precision ", to_string(precision));
  }
  // It takes all of k at once, since adding up slabs is no part of the model.
  return {.name = name_in(names, gpu),
          .multiply = multiply_modelled_tile<Format>,
          .rows = modelled_rows,
          .cols = modelled_cols,
          .depth = std::numeric_limits<Index>::max()};
}

/// Empty for the precisions that run as they do without a model. As on a card, there is no int16.
inline TileKernel<float> modelled_kernel(Gpu gpu, Precision precision) {
  switch (precision) {
    case Precision::fp16:
      return modelled_kernel<fp16>(gpu, precision);
    case Precision::bf16:
      return modelled_kernel<bf16>(gpu, precision);
    case Precision::tf32:
      return modelled_kernel<tf32>(gpu, precision);
    case Precision::int16:
      throw_misuse("the ", to_string(gpu), " model has no precision int16");
    default:
      return {};
  }
}

}  // namespace hone::detail
