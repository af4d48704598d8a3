// Bulk conversion, packed FP21 and the range report. CTest runs this once for each vector width.

#include <algorithm>
#include <cstring>
#include <random>
#include <span>

#include "patterns.hpp"

namespace {

std::vector<hone::RoundingOptions> every_choice() {
  std::vector<hone::RoundingOptions> choices;
  for (const Rounding mode : deterministic_modes) {
    for (const int flags : {0, 1, 2}) {
      choices.push_back({mode, flags == 1, flags == 2});
    }
  }
  return choices;
}

template <class F, class Real>
void check_narrowing() {
  // An odd stride still meets both parities and every binade.
  const std::vector<Real> in = boundaries<F, Real>(Layout<F>::largest / 3000 * 2 + 1);
  std::vector<F> out(in.size());
  for (const hone::RoundingOptions how : every_choice()) {
    hone::convert(in, out, how);
    CHECK(std::ranges::equal(in, out, [&](Real x, F rounded) {
      return hone::round_to<F>(x, how).bits() == rounded.bits();
    }));
  }
}

template <class F, class Real>
void check_widening() {
  std::vector<F> in(2 * Layout<F>::sign + 33);
  for (std::uint64_t bits = 0; bits < in.size(); ++bits) {
    in[bits] = pattern<F>(bits);
  }
  std::vector<Real> out(in.size());
  hone::convert(std::span<const F>(in), std::span<Real>(out));
  CHECK(std::ranges::equal(in, out, [](F x, Real wide) {
    using Bits = hone::detail::UnsignedFor<8 * sizeof(Real)>;
    return std::bit_cast<Bits>(static_cast<Real>(x)) == std::bit_cast<Bits>(wide);
  }));
}

}  // namespace

TEST_SUITE_BEGIN("arrays");

TEST_CASE_TEMPLATE("arrays convert to the same bits as single values", F, SMALL_FORMATS) {
  check_narrowing<F, float>();
  check_narrowing<F, double>();
  check_widening<F, float>();
  check_widening<F, double>();
}

TEST_CASE("any length and alignment converts, and nothing beyond it is touched") {
  const std::vector<float> in(80, 1);
  for (std::size_t count = 0; count < 70; ++count) {
    std::vector<fp16> out(80);
    hone::convert(std::span(in).subspan(1, count), std::span(out).subspan(3, count));
    CHECK(std::ranges::count(out, fp16(1)) == count);
    CHECK(out[3 + count] == 0);
  }
}

TEST_CASE("arrays too large for the cache convert too, aligned or not") {
  std::vector<float> in(9'000'001);
  for (std::size_t i = 0; i < in.size(); ++i) {
    in[i] = static_cast<float>(i % 251);
  }
  std::vector<bf16> narrow(in.size() + 1);
  std::vector<float> out(in.size());
  for (const std::size_t offset : {0, 1}) {
    hone::convert(in, std::span(narrow).subspan(offset, in.size()));
    hone::convert(std::span(narrow).subspan(offset, in.size()), out);
    CHECK((out == in));
  }
  out.assign(in.size(), -1);
  hone::PackedFp21(in).unpack(out);
  CHECK((out == in));
}

TEST_CASE("other sources, stochastic rounding and misuse") {
  const std::vector<std::int64_t> integers{16973823};
  std::array<bf16, 1> one{};
  hone::convert(integers, one);
  CHECK(one[0].bits() == 0x4b81);

  std::vector<float> in(100, 1.003F);
  std::vector<bf16> out(100);
  std::mt19937_64 generator(1);
  std::mt19937_64 twin(1);
  hone::convert(in, out, Rounding::stochastic, generator);
  for (const bf16 value : out) {
    CHECK(value == hone::round_to<bf16>(1.003F, Rounding::stochastic, twin));
  }
  CHECK_THROWS_WITH(hone::convert(in, one), "hone: cannot convert 100 values into 1");
  CHECK_THROWS_AS(hone::convert(in, out, Rounding::stochastic), std::invalid_argument);
  CHECK_THROWS_AS(hone::convert(std::span(in).first(9), std::span(in).subspan(1, 9)),
                  std::invalid_argument);
}

TEST_CASE("the packed FP21 layout never changes") {
  const hone::PackedFp21 packed(std::array{1.0F, -2.0F, 0.5F, 1.0F});
  const std::array<std::uint64_t, 2> stored{0x1f8003000007f000, 0x7f000};
  CHECK(std::ranges::equal(packed.words(), stored));
  CHECK(hone::PackedFp21::from_words(stored, 4)[1] == -2);
  CHECK_THROWS_AS(hone::PackedFp21::from_words(stored, 3), std::invalid_argument);
  CHECK_THROWS_AS(hone::PackedFp21::from_words(std::span(stored).first(1), 2),
                  std::invalid_argument);
}

TEST_CASE("packing matches fp21 value by value") {
  const std::vector<float> in = boundaries<fp21, float>(701);
  std::vector<float> out(in.size());
  hone::PackedFp21 packed(in.size());
  for (const hone::RoundingOptions how : every_choice()) {
    packed.pack(in, 0, how);
    hone::PackedFp21::from_words(packed.words(), packed.size()).unpack(out);
    int wrong = 0;
    for (std::size_t i = 0; i < in.size(); ++i) {
      const std::uint32_t bits = hone::round_to<fp21>(in[i], how).bits();
      wrong +=
          packed[i].bits() == bits && std::bit_cast<std::uint32_t>(out[i]) == bits << 11 ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("a part of a packed array can start and end inside a word") {
  for (std::size_t first = 0; first < 4; ++first) {
    for (const std::size_t count : {0, 1, 2, 47, 48, 49, 100}) {
      hone::PackedFp21 packed(std::vector<float>(104, -1));
      packed.pack(std::vector<float>(count, 3), first);
      std::vector<float> expected(104, -1);
      std::fill_n(expected.data() + first, count, 3);
      std::vector<float> out(103);
      packed.unpack(out, 1);
      CHECK((packed[0] == expected[0] && std::ranges::equal(out, std::span(expected).subspan(1))));
    }
  }
  hone::PackedFp21 packed(4);
  CHECK_THROWS_WITH(packed.pack(std::array{1.0F, 2.0F}, 3),
                    "hone: an FP21 array of size 4 has no 2 values from position 3");
  CHECK_THROWS_AS(packed[4], std::invalid_argument);
}

TEST_CASE("the range report counts what rounding would do") {
  const std::vector<double> values{0,         infinity,    65519, -65520, 0x1p-25,
                                   0x1.1p-25, 0x1.fffp-15, 1,     1.5};
  const hone::RangeReport report = hone::range_report<fp16>(values);
  CHECK((report.count == 9 && report.zero == 1 && report.non_finite == 1));
  CHECK((report.overflow == 1 && report.vanish == 1 && report.subnormal == 1));
  REQUIRE(report.histogram.size() == 4);
  CHECK((report.histogram[0].exponent == -25 && report.histogram[0].count == 2));
  CHECK((report.histogram[3].exponent == 15 && report.histogram[3].count == 2));
  CHECK(report.scale_exponent == -1);
  CHECK(hone::detail::concatenate(report).starts_with("9 values: 1 overflow, 1 vanish"));
}

TEST_CASE("the best scale moves the values no further than they need") {
  CHECK(hone::range_report<fp16>(std::array{0x1p-30F, 0x1p-20F}).scale_exponent == 16);
  CHECK(hone::range_report<fp16>(std::array{0x1p-60F, 0x1p-10F}).scale_exponent == 25);
  CHECK(hone::range_report<e4m3>(std::array{1.0F, 500.0F}).scale_exponent == -1);
  CHECK(hone::range_report<fp16>(std::array{1.0F, 100.0F}).scale_exponent == 0);
  CHECK(hone::range_report<fp16>(std::vector<float>{}).scale_exponent == 0);
}

TEST_SUITE_END();
