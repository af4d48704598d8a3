// Rounding, arithmetic and parsing against MPFR.

#include <cstdint>
// MPFR declares its 64-bit integer functions only after <cstdint>.
#include <mpfr.h>

#include <optional>
#include <random>
#include <string>

#include "patterns.hpp"

namespace {

class Number {
 public:
  explicit Number(int bits, double value = 0) {
    mpfr_init2(number_, bits);
    mpfr_set_d(number_, value, MPFR_RNDN);
  }
  Number(const Number&) = delete;
  Number& operator=(const Number&) = delete;
  ~Number() { mpfr_clear(number_); }

  operator mpfr_ptr() { return number_; }

 private:
  mpfr_t number_;
};

/// compute(result, mode), rounded by MPFR to the format's precision and subnormals. The exponent
/// has no upper limit.
template <class F, class Compute>
double unbounded(mpfr_rnd_t mode, const Compute& compute, int extra_bits = 0) {
  const int fraction_bits = F::fraction_bits + extra_bits;
  static Number result(MPFR_PREC_MIN);
  mpfr_set_prec(result, fraction_bits + 1);
  int direction = compute(result, mode);
  const mpfr_exp_t usual = mpfr_get_emin();
  mpfr_set_emin(2 - Layout<F>::bias - fraction_bits);
  direction = mpfr_check_range(result, direction, mode);
  mpfr_subnormalize(result, direction, mode);
  mpfr_set_emin(usual);
  return mpfr_get_d(result, MPFR_RNDZ);
}

/// What MPFR makes of one computation. Several modes share a result, which is asked for once.
template <class F, class Compute>
class Roundings {
 public:
  explicit Roundings(const Compute& compute) : compute_(compute) {}

  /// MPFR has neither of the last two modes, so they choose between its two directed results.
  double in(Rounding mode) {
    if (mode == Rounding::nearest_even) {
      return unbounded<F>(MPFR_RNDN, compute_);
    }
    if (!directed_) {
      directed_ = {unbounded<F>(MPFR_RNDZ, compute_), unbounded<F>(MPFR_RNDA, compute_)};
    }
    const auto [inner, outer] = *directed_;
    switch (mode) {
      case Rounding::toward_zero:
        return inner;
      case Rounding::upward:
        return std::max(inner, outer);
      case Rounding::downward:
        return std::min(inner, outer);
      case Rounding::nearest_away:
        return unbounded<F>(MPFR_RNDZ, compute_, 1) == inner ? inner : outer;
      default:
        return inner == outer || std::fmod(inner / (outer - inner), 2) != 0 ? inner : outer;
    }
  }

 private:
  const Compute& compute_;
  std::optional<std::pair<double, double>> directed_;
};

/// With IEEE 754's rules for overflow.
template <class F>
double bounded(Rounding mode, double value) {
  const double largest = Layout<F>::magnitude(Layout<F>::largest);
  if (!(std::abs(value) > largest)) {
    return value;
  }
  const bool stops = mode == Rounding::toward_zero || mode == Rounding::to_odd ||
                     mode == (value < 0 ? Rounding::upward : Rounding::downward);
  const double overflow = Layout<F>::value(Layout<F>::largest + 1);
  return std::copysign(stops && std::isfinite(value) ? largest : overflow, value);
}

template <class F, class Compute>
double expected(Rounding mode, const Compute& compute) {
  return bounded<F>(mode, Roundings<F, Compute>(compute).in(mode));
}

template <class F>
bool is(F actual, double value) {
  return same(Layout<F>::value(actual.bits()), value);
}

template <class F>
int wrong_roundings(double x) {
  const auto set = [&](mpfr_ptr to, mpfr_rnd_t r) { return mpfr_set_d(to, x, r); };
  Roundings<F, decltype(set)> roundings(set);
  int wrong = 0;
  for (const Rounding mode : deterministic_modes) {
    wrong += is(hone::round_to<F>(x, mode), bounded<F>(mode, roundings.in(mode))) ? 0 : 1;
  }
  return wrong;
}

template <class F>
int wrong_operations(F a, F b, F c) {
  constexpr int double_bits = 53;
  Number x(double_bits, Layout<F>::value(a.bits()));
  Number y(double_bits, Layout<F>::value(b.bits()));
  Number z(double_bits, Layout<F>::value(c.bits()));
  const auto wrong = [](F actual, auto function, auto&... operands) {
    const auto compute = [&](mpfr_ptr to, mpfr_rnd_t r) { return function(to, operands..., r); };
    return is(actual, expected<F>(Rounding::nearest_even, compute)) ? 0 : 1;
  };
  return wrong(a + b, mpfr_add, x, y) + wrong(a - b, mpfr_sub, x, y) +
         wrong(a * b, mpfr_mul, x, y) + wrong(a / b, mpfr_div, x, y) +
         wrong(sqrt(a), mpfr_sqrt, x) + wrong(fma(a, b, c), mpfr_fma, x, y, z);
}

template <class F>
bool parses_correctly(const std::string& text) {
  return is(hone::from_string<F>(text).value(),
            expected<F>(Rounding::nearest_even, [&](mpfr_ptr to, mpfr_rnd_t r) {
              return mpfr_strtofr(to, text.c_str(), nullptr, 10, r);
            }));
}

}  // namespace

TEST_SUITE_BEGIN("mpfr");

TEST_CASE_TEMPLATE("every value, boundary and neighbour rounds correctly in every mode", F,
                   SMALL_FORMATS) {
  const std::vector<double> points = boundaries<F, double>();
  int wrong = 0;
  for (const double x : points) {
    wrong += wrong_roundings<F>(x);
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("floats, integers, long doubles and other formats round once", F, SMALL_FORMATS,
                   Wide) {
  std::mt19937_64 generator(1);
  int wrong = 0;
  for (int sample = 0; sample < 3000; ++sample) {
    // Runs of equal bits put many samples next to a boundary.
    const std::uint64_t ragged = (generator() << generator() % 64) + generator() % 3 - 1;
    const std::uint64_t bits = ragged >> generator() % 64;
    const auto negative = static_cast<std::int64_t>(0 - bits);
    const auto single = std::bit_cast<float>(static_cast<std::uint32_t>(ragged >> 32));
    const auto extended = std::ldexp(static_cast<long double>(ragged), sample % 200 - 180);
    const auto other = pattern<fp21>(ragged >> 43);
    for (const Rounding mode : deterministic_modes) {
      const auto check = [&](auto value, auto set, auto mpfr_value) {
        const auto compute = [&](mpfr_ptr to, mpfr_rnd_t r) { return set(to, mpfr_value, r); };
        wrong += is(hone::round_to<F>(value, mode), expected<F>(mode, compute)) ? 0 : 1;
      };
      check(bits, mpfr_set_uj, bits);
      check(negative, mpfr_set_sj, negative);
      check(single, mpfr_set_flt, single);
      check(extended, mpfr_set_ld, extended);
      check(other, mpfr_set_d, Layout<fp21>::value(other.bits()));
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("arithmetic on every pair of operands", F, e4m3, e5m2, Tiny) {
  std::mt19937_64 generator(2);
  int wrong = 0;
  for (std::uint64_t a = 0; a < 2 * Layout<F>::sign; ++a) {
    for (std::uint64_t b = 0; b < 2 * Layout<F>::sign; ++b) {
      wrong += wrong_operations(pattern<F>(a), pattern<F>(b), pattern<F>(generator()));
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("arithmetic on samples", F, fp16, bf16, tf32, fp21, hone::Float<8, 28>,
                   hone::Float<8, 29>, Wide) {
  std::mt19937_64 generator(3);
  int wrong = 0;
  for (int sample = 0; sample < 40000; ++sample) {
    const F a = pattern<F>(generator());
    const F b = pattern<F>(generator());
    // Operands close in size, and an addend close to minus the product, make sums cancel.
    const F near =
        pattern<F>(a.bits() + (generator() >> (generator() % 64)) % (4 * Layout<F>::one_binade));
    wrong += wrong_operations(a, b, pattern<F>(generator()));
    wrong += wrong_operations(a, near, pattern<F>((-(a * near)).bits() + generator() % 3 - 1));
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("text at a boundary, or off it by less than a double shows, rounds once", F,
                   e4m3, fp16, bf16, fp21) {
  int wrong = 0;
  for (std::uint64_t bits = 0; bits <= Layout<F>::largest; bits += Layout<F>::largest / 400 + 1) {
    constexpr int bits_beyond_double = 200;
    const double midpoint = (Layout<F>::magnitude(bits) + Layout<F>::magnitude(bits + 1)) / 2;
    Number x(bits_beyond_double, midpoint);
    mpfr_nextbelow(x);
    for (int step = 0; step < 3; ++step) {
      std::array<char, 400> text{};
      mpfr_snprintf(text.data(), text.size(), bits % 2 == 0 ? "%.300Rf" : "-%.300Re",
                    static_cast<mpfr_ptr>(x));
      wrong += parses_correctly<F>(text.data()) ? 0 : 1;
      mpfr_nextabove(x);
    }
  }
  CHECK(wrong == 0);
}

TEST_SUITE_END();
