#include <cfenv>
#include <random>
#include <sstream>
#include <unordered_set>

#include "patterns.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace {

static_assert(sizeof(e4m3) == 1 && sizeof(fp16) == 2 && sizeof(tf32) == 4 && sizeof(Wide) == 8);
static_assert(std::is_trivially_copyable_v<fp21> && !std::is_convertible_v<float, fp21>);
static_assert(bf16(1.0).bits() == 0x3f80 && static_cast<double>(fp16::from_bits(0x7bff)) == 65504);
static_assert(fma(sqrt(fp16(9)), fp16(2), fp16(1) / fp16(4)) == fp16(6.25));
static_assert(hone::round_to<e4m3>(1e6, {.saturate = true}).bits() == 0x7e);

template <class F, class Builtin>
void check_limits_match() {
  using Ours = std::numeric_limits<F>;
  using Theirs = std::numeric_limits<Builtin>;
  const auto values = []<class L>(L /*limits*/) {
    return std::array<double, 16>{L::digits,
                                  L::digits10,
                                  L::max_digits10,
                                  L::min_exponent,
                                  L::min_exponent10,
                                  L::max_exponent,
                                  L::max_exponent10,
                                  L::is_iec559,
                                  double(L::min()),
                                  double(L::max()),
                                  double(L::lowest()),
                                  double(L::epsilon()),
                                  double(L::denorm_min()),
                                  double(L::infinity()),
                                  double(L::round_error()),
                                  L::round_style};
  };
  CHECK(values(Ours{}) == values(Theirs{}));
}

/// Something of everything, on subnormals, ties and inexact results.
std::vector<std::uint64_t> sample_results(const std::vector<float>& floats) {
  std::vector<bf16> narrow(floats.size());
  std::vector<fp16> halves(floats.size());
  std::vector<double> wide(floats.size());
  std::vector<float> widened(floats.size());
  hone::convert(floats, narrow);
  hone::convert(floats, halves);
  hone::convert(narrow, wide);
  hone::convert(halves, widened);
  std::vector<std::uint64_t> results;
  for (std::size_t i = 1; i < floats.size(); ++i) {
    const bf16 a = narrow[i];
    const bf16 b(floats[i - 1]);
    results.insert(
        results.end(),
        {(a - b).bits(), (a / bf16(3)).bits(), sqrt(a).bits(), rint(a).bits(), a < b,
         std::bit_cast<std::uint64_t>(wide[i]), std::bit_cast<std::uint64_t>(double(b)),
         std::bit_cast<std::uint32_t>(widened[i]), std::hash<std::string>{}(to_string(a))});
  }
  return results;
}

template <class F, class Generator>
void check_unbiased(double low, double high, double share) {
  constexpr int draws = 100000;
  Generator generator(7);
  int ups = 0;
  int downs = 0;
  for (int draw = 0; draw < draws; ++draw) {
    const F rounded =
        hone::round_to<F>(low + share * (high - low), Rounding::stochastic, generator);
    ups += static_cast<double>(rounded) == high ? 1 : 0;
    downs += static_cast<double>(rounded) == low ? 1 : 0;
  }
  CHECK(ups + downs == draws);
  // Five standard deviations of a binomial count.
  CHECK(std::abs(ups - share * draws) <= 5 * std::sqrt(draws * share * (1 - share)));
}

}  // namespace

TEST_SUITE_BEGIN("formats");

TEST_CASE_TEMPLATE("every pattern widens, classifies, compares and steps as its value does", F,
                   SMALL_FORMATS) {
  int wrong = 0;
  for (std::uint64_t bits = 0; bits < 2 * Layout<F>::sign; ++bits) {
    const F x = pattern<F>(bits);
    const F y = pattern<F>(bits * 40503 + bits / 7);
    const double value = Layout<F>::value(bits);
    const double other = Layout<F>::value(y.bits());
    const bool subnormal = value != 0 && bits % Layout<F>::sign < Layout<F>::one_binade;
    const bool right = x.bits() == bits && same(static_cast<double>(x), value) &&
                       same(static_cast<float>(x), value) &&
                       fpclassify(x) == (subnormal ? FP_SUBNORMAL : std::fpclassify(value)) &&
                       signbit(x) == std::signbit(value) && (x <=> y) == (value <=> other) &&
                       (x <= y) == (value <= other) && (x > y) == (value > other) &&
                       (x != y) == (value != other) &&
                       (!(value > 0) || nextafter(x, F{}).bits() == bits - 1) &&
                       (!(value < 0 && other < value) || nextafter(x, y).bits() == bits + 1);
    wrong += right ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("the exact functions agree with those of double", F, e4m3, fp16, bf16) {
  int wrong = 0;
  for (std::uint64_t bits = 0; bits < 2 * Layout<F>::sign; ++bits) {
    const F x = pattern<F>(bits);
    const F y = pattern<F>(bits * 40503 + 1);
    const double a = Layout<F>::value(bits);
    const double b = Layout<F>::value(y.bits());
    F whole{};
    double true_whole = 0;
    int exponent = 0;
    int true_exponent = 0;
    const std::array ours{floor(x),       ceil(x),      trunc(x),        round(x),
                          rint(x),        abs(x),       fmin(x, y),      fmax(x, y),
                          copysign(x, y), ldexp(x, -5), modf(x, &whole), frexp(x, &exponent),
                          fmod(x, y),     exp(x)};
    const std::array theirs{std::floor(a),
                            std::ceil(a),
                            std::trunc(a),
                            std::round(a),
                            std::rint(a),
                            std::abs(a),
                            std::fmin(a, b),
                            std::fmax(a, b),
                            std::copysign(a, b),
                            std::ldexp(a, -5),
                            std::modf(a, &true_whole),
                            std::frexp(a, &true_exponent),
                            std::fmod(a, b),
                            std::exp(a)};
    for (std::size_t i = 0; i < ours.size(); ++i) {
      wrong += same(static_cast<double>(ours[i]), static_cast<double>(F(theirs[i]))) ? 0 : 1;
    }
    wrong += same(static_cast<double>(whole), true_whole) && exponent == true_exponent &&
                     ilogb(x) == std::ilogb(a)
                 ? 0
                 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("faults that other libraries have shipped") {
  CHECK(bf16(1 + 0x1p-8 + 0x1p-40).bits() == 0x3f81);
  CHECK(bf16(16973823).bits() == 0x4b81);
  CHECK(isnan(bf16(std::bit_cast<float>(0x7f800001U))));
  CHECK(isnan(fp21(std::bit_cast<float>(0x7fffffffU))));
  CHECK(bf16(std::bit_cast<float>(0x00010000U)).bits() == 1);
  const auto tie = std::bit_cast<float>(0x3f801000U);
  CHECK(std::bit_cast<std::uint32_t>(tf32(tie)) == 0x3f800000);
  CHECK(std::bit_cast<std::uint32_t>(hone::round_to<tf32>(tie, Rounding::nearest_away)) ==
        0x3f802000);
}

TEST_CASE("saturation and flushing") {
  CHECK(e4m3(464) == 448);
  CHECK(isnan(e4m3(465)));
  CHECK(hone::round_to<e4m3>(465, {.saturate = true}) == 448);
  CHECK(hone::round_to<fp16>(-infinity, {.saturate = true}) == -65504);
  CHECK(isnan(hone::round_to<fp16>(std::nan(""), {.saturate = true})));
  CHECK(hone::round_to<fp16>(-0x1p-15, {.flush_subnormals = true}).bits() == 0x8000);
  CHECK(hone::round_to<fp16>(0x1.fffp-15, {.flush_subnormals = true}).bits() == 0x0400);
}

TEST_CASE("stochastic rounding is unbiased, with any generator") {
  for (const double share : {0.0, 0.001, 0.25, 0.5, 0.9}) {
    check_unbiased<bf16, std::mt19937_64>(1, 1 + 0x1p-7, share);
    check_unbiased<fp16, std::mt19937>(0, -0x1p-24, share);
    check_unbiased<e4m3, std::minstd_rand>(-15, -16, share);
  }
  CHECK_THROWS_AS(hone::round_to<bf16>(0.1, Rounding::stochastic), std::invalid_argument);
}

TEST_CASE("numeric_limits follow from the layout") {
  check_limits_match<hone::Float<8, 23>, float>();
  check_limits_match<hone::Float<11, 52>, double>();
  using Fp8 = std::numeric_limits<e4m3>;
  CHECK((Fp8::max() == 448 && Fp8::denorm_min() == 0x1p-9 && Fp8::max_exponent == 9));
  CHECK_FALSE(Fp8::has_infinity);
  CHECK(std::numeric_limits<e5m2>::lowest() == -57344);
  CHECK(std::numeric_limits<fp21>::epsilon() == 0x1p-12);
  CHECK(std::numeric_limits<fp16>::max_digits10 == 5);
  CHECK(isnan(std::numeric_limits<bf16>::signaling_NaN()));
}

TEST_CASE("equal values hash alike") {
  CHECK(std::unordered_set{fp16(0.0), fp16(-0.0), fp16(1), fp16(1.0F), fp16(2)}.size() == 3);
}

TEST_CASE_TEMPLATE("text reads back to the same bits", F, e4m3, e5m2, fp16, bf16, fp21, Wide,
                   hone::Float<11, 52>) {
  constexpr std::uint64_t count = std::min<std::uint64_t>(Layout<F>::sign, 1 << 15);
  constexpr std::uint64_t stride = Layout<F>::sign / count | 1;
  std::stringstream text;
  for (std::uint64_t i = 0; i<2 * count; i += F::fraction_bits> 12 ? 50 : 1) {
    text << pattern<F>(i * stride) << ' ';
  }
  int wrong = 0;
  for (std::uint64_t i = 0; i<2 * count; i += F::fraction_bits> 12 ? 50 : 1) {
    F read{};
    wrong += text >> read && read.bits() == pattern<F>(i * stride).bits() ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("text is short, and bad text is refused") {
  CHECK(to_string(bf16(0.1)) == "0.1");
  CHECK(to_string(fp16(65504)) == "65504");
  CHECK(to_string(-fp16(0)) == "-0");
  CHECK(hone::from_string<fp16>("1e999").value() == infinity);
  CHECK(hone::from_string<fp16>("-1e-999").value().bits() == 0x8000);
  for (const char* text : {"", "-", "--1", "+-1", "1x", "1e", " 1", "0x10"}) {
    CHECK_FALSE(hone::from_string<fp16>(text).has_value());
  }
  std::istringstream in("1.5,x");
  fp16 value{};
  CHECK((in >> value && in.get() == ',' && !(in >> value) && value == 1.5));
  in.clear();
  in.str("2");
  CHECK((in >> value && value == 2));
}

TEST_CASE("the floating-point environment has no say") {
  const std::vector<float> floats = boundaries<bf16, float>(41);
  const std::vector<std::uint64_t> usual = sample_results(floats);
  std::fenv_t saved;
  std::fegetenv(&saved);
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
#ifdef __x86_64__
    constexpr unsigned flush_results_and_operands = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_results_and_operands);
#endif
    const std::vector<std::uint64_t> disturbed = sample_results(floats);
    std::fesetenv(&saved);
    CHECK(disturbed == usual);
  }
}

TEST_SUITE_END();
