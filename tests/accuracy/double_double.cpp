// Knuth's TwoSum and the product by a fused multiply-add, as in Ogita, Rump and Oishi's Dot2.

#include "double_double.hpp"

#include <algorithm>
#include <cmath>

namespace {

[[gnu::always_inline]] inline void add_exactly(double& sum, double& errors, double term) {
  const double total = sum + term;
  const double absorbed = total - sum;
  errors += (sum - (total - absorbed)) + (term - absorbed);
  sum = total;
}

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "fma", "default")))
#endif
void add_multiple(Index count, const double* __restrict a, double x, double x_low,
                  double* __restrict high, double* __restrict low) {
  for (Index i = 0; i < count; ++i) {
    const double term = a[i] * x;
    low[i] += std::fma(a[i], x, -term) + a[i] * x_low;
    add_exactly(high[i], low[i], term);
  }
}

}  // namespace

DoubleDouble& DoubleDouble::add(const DoubleDouble& other, double sign) {
  for (Index i = 0; i < high.size(); ++i) {
    double rest = low(i) + sign * other.low(i);
    add_exactly(high(i), rest, sign * other.high(i));
    low(i) = 0;
    add_exactly(high(i), low(i), rest);
  }
  return *this;
}

DoubleDouble& DoubleDouble::subtract(const MatrixXd& a, const DoubleDouble& x) {
  constexpr Index block = 512;
  for (Index i = 0; i < a.rows(); i += block) {
    for (Index j = 0; j < a.cols(); ++j) {
      for (Index k = 0; k < high.cols(); ++k) {
        add_multiple(std::min(block, a.rows() - i), &a(i, j), -x.high(j, k), -x.low(j, k),
                     &high(i, k), &low(i, k));
      }
    }
  }
  return add(*this, 0);
}
