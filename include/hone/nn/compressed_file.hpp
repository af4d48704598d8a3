// The tensors of format version 2: INT8 weights, or a codebook and indices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "hone/nn/model_file.hpp"
#include "hone/nn/network.hpp"
#include "hone/nn/weight_sharing.hpp"

namespace hone::detail {

inline void write_int8(TensorFile& file, std::span<const Int8Layer> layers) {
  for (Index l = 0; l < std::ssize(layers); ++l) {
    const Int8Layer& layer = layers[l];
    file.tensors[tensor_name(l, "integers")] = {
        .shape = {layer.outputs(), layer.inputs()},
        .type = "I8",
        .bytes = std::string(layer.integers.begin(), layer.integers.end())};
    file.tensors[tensor_name(l, "scales")] = {{layer.outputs()}, layer.scales};
    file.tensors[tensor_name(l, "bias")] = {{layer.outputs()}, layer.bias};
  }
}

inline std::vector<Int8Layer> read_int8(const ModelFile& file, const std::vector<Index>& widths) {
  std::vector<Int8Layer> layers;
  for (Index l = 0; l + 1 < std::ssize(widths); ++l) {
    const std::string name = tensor_name(l, "integers");
    const std::string& bytes = file.tensor(name, {widths[l + 1], widths[l]}, "I8").bytes;
    layers.push_back({std::vector<std::int8_t>(bytes.begin(), bytes.end()),
                      file.tensor(tensor_name(l, "scales"), {widths[l + 1]}).values,
                      file.tensor(tensor_name(l, "bias"), {widths[l + 1]}).values});
    if (std::ranges::min(layers.back().integers) == std::numeric_limits<std::int8_t>::min()) {
      file.fail("tensor ", name, " holds -128, but its integers must be from -127 to 127");
    }
  }
  return layers;
}

inline constexpr Index bits_per_byte = 8;

/// Calls visit(a weight's number by columns, a bit of its index, the place of that bit in the
/// file). There the weights go by rows, and the lowest bits come first.
template <class Visit>
void for_each_index_bit(Index rows, Index cols, int bits, const Visit& visit) {
  Index place = 0;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      for (int bit = 0; bit < bits; ++bit) {
        visit(i + j * rows, bit, place++);
      }
    }
  }
}

inline Tensor packed_indices(const Clusters& clusters, Index rows, Index cols) {
  const Index length = ceil_div(rows * cols * clusters.bits(), bits_per_byte);
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(length));
  for_each_index_bit(rows, cols, clusters.bits(), [&](Index number, int bit, Index place) {
    bytes[place / bits_per_byte] |= (clusters.members()[number] >> bit & 1)
                                    << place % bits_per_byte;
  });
  return {.shape = {length}, .type = "U8", .bytes = std::string(bytes.begin(), bytes.end())};
}

inline void write_shared(TensorFile& file, const ParameterLayout& layout, const float* values,
                         const std::vector<Clusters>& clusters) {
  file.metadata["hone.bits"] = std::to_string(clusters.front().bits());
  for (Index l = 0; l < layout.layers(); ++l) {
    const ConstView<float> w = layout.weights(values, l);
    const std::vector<float> codebook = clusters[l].means(w);
    file.tensors[tensor_name(l, "codebook")] = {{std::ssize(codebook)}, codebook};
    file.tensors[tensor_name(l, "indices")] = packed_indices(clusters[l], w.rows(), w.cols());
    file.tensors[tensor_name(l, "bias")] =
        tensor_of({w.rows()}, layout.layer(values, l).col(w.cols()));
  }
}

inline int index_bits(const ModelFile& file) {
  const int bits = file.amount<int>("hone.bits");
  if (bits < 1 || bits > most_shared_bits) {
    file.fail("hone.bits cannot be ", bits);
  }
  return bits;
}

inline const std::string& index_bytes(const ModelFile& file, Index l, Index rows, Index cols) {
  const Index length = ceil_div(rows * cols * index_bits(file), bits_per_byte);
  return file.tensor(tensor_name(l, "indices"), {length}, "U8").bytes;
}

/// Sets [W b], and returns the layer's clusters.
inline Clusters read_shared(const ModelFile& file, Index l, MatrixView<float> layer) {
  const int bits = index_bits(file);
  const Index rows = layer.rows();
  const Index cols = layer.cols() - 1;
  const std::string& bytes = index_bytes(file, l, rows, cols);
  std::vector<std::uint8_t> members(static_cast<std::size_t>(rows * cols));
  for_each_index_bit(rows, cols, bits, [&](Index number, int bit, Index place) {
    const auto byte = static_cast<std::uint8_t>(bytes[place / bits_per_byte]);
    members[number] |= (byte >> place % bits_per_byte & 1) << bit;
  });
  Clusters clusters(bits, std::move(members));
  clusters.spread(file.tensor(tensor_name(l, "codebook"), {Index{1} << bits}).values,
                  layer.col_range(0, cols));
  std::ranges::copy(file.tensor(tensor_name(l, "bias"), {rows}).values, &layer(0, cols));
  return clusters;
}

}  // namespace hone::detail
