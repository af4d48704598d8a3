// Rounding the left operand of a `byte_kernel`.

/// The range that covers a row and zero. Its step is NaN if the row is not finite.
inline ByteRange byte_range(const float* row, Index count) {
  Vector<float> above{};
  Vector<float> below{};
  Vector<float> zeros{};
  for (Index k = 0; k < count; k += lanes<float>) {
    const Vector<float> values = load<float>(row + k, count - k);
    above = larger(above, values);
    below = larger(below, -values);
    zeros += values * 0;
  }
  const float lowest = -largest_lane<float>(below);
  const float step = largest_lane<float>(above) / byte_limit - lowest / byte_limit;
  return {lowest, larger(step, smallest_scale) + sum_of_lanes<float>(zeros)};
}

/// Rounds a row to bytes. Word j has elements j, j + depth, j + 2 · depth and j + 3 · depth.
inline ByteRange round_to_bytes(Tag /*tag*/, const float* row, Index count, float* words,
                                Index depth) {
  constexpr float aligner = 0x1.8p23F;
  constexpr int byte_bits = 8;
  const ByteRange range = byte_range(row, count);
  const float gain = 1 / range.step;
  const Vector<float> zero_point = broadcast(-range.lowest * gain);
  for (Index j = 0; j < depth; j += lanes<float>) {
    Unsigned word{};
    HONE_UNROLL
    for (int byte = 0; byte < bytes_per_word; ++byte) {
      const Index k = std::min(j + byte * depth, count);
      const auto steps = multiply_add(load<float>(row + k, count - k), broadcast(gain), zero_point);
      word |= (Unsigned(steps + aligner) & 0x7f) << (byte * byte_bits);
    }
    store(words + j, word, depth - j);
  }
  return range;
}
