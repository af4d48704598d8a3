#include <array>
#include <hone/formats.hpp>
#include <random>
#include <vector>

#include "require.hpp"

namespace {

void scalars() {
  const hone::bf16 one(1.0);
  const float widened = one;
  require(widened == 1 && one.bits() == 0x3f80 && hone::bf16::from_bits(0x4000) == one + one);
  require(hone::round_to<hone::fp16>(2051.0, hone::Rounding::toward_zero) == 2050);
  require(hone::round_to<hone::e4m3>(1e6, {.saturate = true}) == 448);
  require(hone::round_to<hone::e5m2>(0x1p-15, {.flush_subnormals = true}) == 0);
  std::mt19937_64 generator(std::random_device{}());
  require(hone::round_to<hone::tf32>(0.5, hone::Rounding::stochastic, generator) == 0.5);
  require(sqrt(hone::Float<6, 9>(9)) == 3 && std::numeric_limits<hone::fp16>::max() == 65504);
  require(hone::to_string(hone::fp21(0.1)) == "0.1" && hone::from_string<hone::fp16>("2.5") == 2.5);
}

void arrays() {
  const std::vector<float> values{1, -2, 0.5};
  std::vector<hone::fp16> halves(3);
  hone::convert(values, halves);
  require(hone::tensor_core_dot(hone::Gpu::a100, halves, halves, 1.0F) == 6.25);

  const hone::PackedFp21 packed(values);
  require(packed.size() == 3 && packed.words()[0] == 0x1f8003000007f000);
  hone::PackedFp21 copy = hone::PackedFp21::from_words(packed.words(), 3);
  copy.set(0, hone::fp21(4));
  std::array<float, 3> unpacked{};
  copy.unpack(unpacked);
  require(unpacked[0] == 4 && copy[1] == -2);

  const hone::RangeReport range = hone::range_report<hone::fp16>(std::array{1e6, 1e-9, 1.0, 0.0});
  require(range.count == 4 && range.overflow == 1 && range.vanish == 1 && range.zero == 1);
  require(range.scale_exponent == -4 && range.histogram.size() == 3);
}

}  // namespace

int main() try {
  scalars();
  arrays();
} catch (...) {
  return 2;
}
