#include <bit>
#include <cmath>
#include <random>

#include "library.hpp"
#include "support.hpp"

namespace {

constexpr std::array float_precisions{Precision::bf16, Precision::fp16,   Precision::tf32,
                                      Precision::fp21, Precision::bf16x3, Precision::fp16x3,
                                      Precision::fp32, Precision::fp64};

struct Shape {
  Index m;
  Index n;
  Index k;
};

/// On both sides of a tile's height and every width, of a slab, and of the cache blocks.
constexpr std::array<Shape, 13> shapes{{{1, 1, 1},
                                        {5, 7, 2},
                                        {6, 8, 3},
                                        {7, 9, 31},
                                        {12, 16, 33},
                                        {13, 63, 255},
                                        {47, 64, 256},
                                        {49, 65, 257},
                                        {31, 17, 600},
                                        {390, 33, 9},
                                        {7, 2100, 258},
                                        {6150, 5, 3},
                                        {130, 129, 64}}};

/// A matrix in either layout, with NaN in the gaps between its rows or columns.
template <class T>
class Padded {
 public:
  Padded(const MatrixXd& values, bool row_major) : row_major_(row_major) {
    const MatrixXd stored = row_major ? MatrixXd(values.transpose()) : values;
    storage_.setConstant(stored.rows() + gap, stored.cols(), std::numeric_limits<T>::quiet_NaN());
    storage_.topRows(stored.rows()) = stored.cast<T>();
  }

  hone::MatrixView<T> view() {
    const auto stored = hone::view(storage_.topRows(storage_.rows() - gap));
    return row_major_ ? stored.transpose() : stored;
  }

  MatrixXd values() const {
    REQUIRE(storage_.bottomRows(gap).array().isNaN().all());
    const MatrixXd stored = storage_.topRows(storage_.rows() - gap).template cast<double>();
    return row_major_ ? MatrixXd(stored.transpose()) : stored;
  }

 private:
  static constexpr Index gap = 3;

  bool row_major_;
  Eigen::MatrixX<T> storage_;
};

/// The three low bits of `layouts` make A, B and C row-major.
template <class T>
MatrixXd multiply(hone::Cpu& cpu, Precision precision, const MatrixXd& a, const MatrixXd& b,
                  unsigned layouts = 0, T alpha = 1, T beta = 0, const MatrixXd& c = {}) {
  Padded<T> left(a, (layouts & 1U) != 0);
  Padded<T> right(b, (layouts & 2U) != 0);
  Padded<T> result(beta == 0 ? MatrixXd::Constant(a.rows(), b.cols(), nan64) : c,
                   (layouts & 4U) != 0);
  hone::gemm(precision, alpha, left.view(), right.view(), beta, result.view(), cpu);
  return result.values();
}

const hone::detail::TileKernel<float>& kernel_of(const std::string& set, Precision precision) {
  return hone::detail::select_kernels(set).tiles[hone::detail::index_of(precision)];
}

bool has_int16(const std::string& set) {
  return set.starts_with("avx") || set == "amx" || set == "neon_i8mm";
}

bool has_bf16(const std::string& set) {
  return set == "avx512_bf16" || set == "amx" || set.starts_with("neon_");
}

/// Each element of an int16 operand is off by at most half of its scale, and the rest is FP32. A
/// product of slices also lacks that of the low bytes, each of which is at most 128 scales.
MatrixXd int16_error_bound(const MatrixXd& a, const MatrixXd& b, bool sliced) {
  const auto scales = [&](const MatrixXd& lines) -> Eigen::VectorXd {
    const Eigen::VectorXd largest = lines.rowwise().maxCoeff();
    return sliced ? Eigen::VectorXd(largest / 32639)
                  : (lines.rowwise().norm() / 46000).cwiseMax(largest / 32767);
  };
  MatrixXd bound = MatrixXd::Zero(a.rows(), b.cols());
  for (Index k = 0; k < a.cols(); k += 256) {
    const Index depth = std::min<Index>(256, a.cols() - k);
    const MatrixXd left = a.middleCols(k, depth).cwiseAbs();
    const MatrixXd right = b.middleRows(k, depth).cwiseAbs();
    const Eigen::VectorXd r = scales(left);
    const Eigen::RowVectorXd c = scales(right.transpose());
    const MatrixXd left_high = left.colwise() + r / 2;
    const MatrixXd right_high = right.rowwise() + c / 2;
    const double fp32_error = static_cast<double>(depth + 16) * u32;
    bound += (1 + fp32_error) * left_high.lazyProduct(right_high) - left.lazyProduct(right);
    bound += (sliced ? 128.0 * 128 * static_cast<double>(depth) : 0) * r.lazyProduct(c);
  }
  return bound;
}

void check_int16(const MatrixXd& wide_a, const MatrixXd& wide_b, unsigned layouts) {
  const MatrixXd a = wide_a.cast<float>().cast<double>();
  const MatrixXd b = wide_b.cast<float>().cast<double>();
  // Each product of two floats is exact, and the sums err by 2⁻²⁹ of the FP32 bound.
  const MatrixXd exact = a.lazyProduct(b);
  const std::array bounds{int16_error_bound(a, b, false), int16_error_bound(a, b, true)};
  for (const std::string& set : instruction_sets()) {
    INFO(set, ", ", a.rows(), " x ", b.cols(), " x ", a.cols());
    hone::Cpu cpu = cpu_with(set);
    const MatrixXd error = multiply<float>(cpu, Precision::int16, a, b, layouts) - exact;
    CHECK((error.array().abs() <= bounds[slices_bytes(set) ? 1 : 0].array()).all());
  }
}

/// The integers 256 h + l from random bytes, or the largest for seed zero. A slab starts with
/// 32639, so that its scale is one.
std::array<MatrixXd, 2> high_and_low_bytes(Index rows, Index cols, std::uint64_t seed) {
  std::array bytes{integers(rows, cols, 126, seed),
                   MatrixXd(integers(rows, cols, 128, seed + 1).cwiseMin(127))};
  for (MatrixXd& byte : bytes) {
    for (Index k = 0; k < cols; k += seed == 0 ? 1 : 256) {
      byte.col(k).setConstant(127);
    }
  }
  return bytes;
}

void check_slices(const std::string& set, const Shape& shape, std::uint64_t seed,
                  unsigned layouts) {
  const auto [a_high, a_low] = high_and_low_bytes(shape.m, shape.k, seed);
  const auto [b_high, b_low] = high_and_low_bytes(shape.n, shape.k, 3 * seed);
  const MatrixXd a = 256 * a_high + a_low;
  const MatrixXd b = (256 * b_high + b_low).transpose();
  const MatrixXd expected = a.lazyProduct(b) - a_low.lazyProduct(b_low.transpose());
  hone::Cpu cpu = cpu_with(set);
  INFO(set, ", ", shape.m, " x ", shape.n, " x ", shape.k);
  const MatrixXd error = multiply<float>(cpu, Precision::int16, a, b, layouts) - expected;
  // A slab's exact sum is rounded to FP32, scaled twice, and added.
  const double roundings = 5 + std::ceil(static_cast<double>(shape.k) / 256);
  const MatrixXd size = a.cwiseAbs().lazyProduct(b.cwiseAbs());
  CHECK((error.array().abs() <= roundings * u32 * size.array()).all());
}

/// Every binade of float and a little beyond, with ties and near-ties for every format.
MatrixXd awkward_values() {
  std::vector<double> values{0, inf64, -inf64, nan64, 65519.99, 65520, 1e300, 1e-300};
  for (int exponent = -152; exponent <= 128; ++exponent) {
    for (const int place : {1, 2, 7, 8, 10, 11, 12, 13}) {
      const double tie = std::ldexp(1 + std::ldexp(1, -place), exponent);
      values.insert(values.end(), {tie, -tie * (1 + 0x1p-40), tie * (1 - 0x1p-40), -3 * tie,
                                   std::ldexp(2 - std::ldexp(1, -place), exponent)});
    }
  }
  return Eigen::Map<const MatrixXd>(values.data(), std::ssize(values), 1);
}

template <class Format, class T>
void check_rounding(const std::string& set) {
  const MatrixXd values = awkward_values().cast<T>().template cast<double>();
  hone::Cpu cpu = cpu_with(set);
  const Precision precision = hone::detail::precision_of<Format>;
  const MatrixXd one = MatrixXd::Ones(1, 1);
  const MatrixXd as_left = multiply<T>(cpu, precision, values, one);
  const MatrixXd as_right = multiply<T>(cpu, precision, one, values.transpose());
  const bool flushes = precision == Precision::bf16 && has_bf16(set);
  int wrong = 0;
  for (Index i = 0; i < values.size(); ++i) {
    auto expected = static_cast<double>(Format(values(i)));
    expected = flushes && std::abs(expected) < 0x1p-126 ? 0 : expected;
    for (const double found : {as_left(i), as_right(i)}) {
      wrong += found == expected || (std::isnan(found) && std::isnan(expected)) ? 0 : 1;
    }
  }
  INFO(set);
  CHECK(wrong == 0);
}

/// Random words whose lines have the largest 2-norm that packing can give them.
std::vector<std::int16_t> full_scale_words(std::size_t count, std::uint64_t seed) {
  constexpr int limit = 46008 / 16;
  std::mt19937_64 generator(seed);
  std::vector<std::int16_t> values(count, limit);
  for (std::size_t i = 0; seed != 0 && i < count; ++i) {
    values[i] = static_cast<std::int16_t>(static_cast<int>(generator() % (2 * limit + 1)) - limit);
  }
  return values;
}

void check_int16_tile(const hone::detail::TileKernel<float>& kernel, std::uint64_t seed) {
  constexpr Index words = 128;
  const Index height = kernel.rows;
  const Index width = kernel.cols;
  const auto left = full_scale_words(2 * height * words, seed);
  const auto right = full_scale_words(2 * words * width, 2 * seed);
  const RowMajor<float> ones = RowMajor<float>::Ones(2, width);
  RowMajor<float> c(height, width);
  kernel.multiply({words,
                   reinterpret_cast<const float*>(left.data()),
                   reinterpret_cast<const float*>(right.data()),
                   words,
                   hone::view(ones),
                   hone::view(ones),
                   {1, 0, c.data(), width}});
  for (Index i = 0; i < height; ++i) {
    for (Index j = 0; j < width; ++j) {
      std::int64_t sum = 0;
      for (Index k = 0; k < 2 * words; ++k) {
        sum += std::int64_t{left[2 * words * i + k]} * right[2 * (k / 2 * width + j) + k % 2];
      }
      REQUIRE(c(i, j) == static_cast<float>(sum));
    }
  }
}

}  // namespace

TEST_SUITE_BEGIN("gemm");

TEST_CASE_TEMPLATE("small integers multiply exactly in every kernel, shape and layout", T, float,
                   double) {
  unsigned layouts = 0;
  for (const Shape& shape : shapes) {
    const MatrixXd a = integers(shape.m, shape.k, 15, 1);
    const MatrixXd b = integers(shape.k, shape.n, 15, 2);
    const MatrixXd c = integers(shape.m, shape.n, 15, 3);
    const MatrixXd product = a.lazyProduct(b);
    for (const std::string& set : instruction_sets()) {
      hone::Cpu cpu = cpu_with(set);
      for (const Precision precision : float_precisions) {
        // An odd number of steps to a round, so that each precision meets all eight layouts.
        layouts += precision == Precision::bf16 ? 2 : 1;
        INFO(set, ' ', precision, ' ', shape.m, " x ", shape.n, " x ", shape.k, " layouts ",
             layouts % 8);
        CHECK((multiply<T>(cpu, precision, a, b, layouts) == product));
        CHECK((multiply<T>(cpu, precision, a, b, ~layouts, -0.5, 3, c) == 3 * c - product / 2));
      }
    }
  }
}

TEST_CASE("FP32 and FP64 kernels use all of their digits") {
  for (const std::string& set : instruction_sets()) {
    hone::Cpu cpu = cpu_with(set);
    const MatrixXd a = integers(20, 7, 1 << 20, 1);
    const MatrixXd narrow = integers(7, 70, 2, 2);
    const MatrixXd wide = integers(7, 70, 1 << 29, 3);
    CHECK((multiply<float>(cpu, Precision::fp32, a, narrow) ==
           exact_product(a, narrow).cast<double>()));
    CHECK(
        (multiply<double>(cpu, Precision::fp64, a, wide) == exact_product(a, wide).cast<double>()));
  }
}

TEST_CASE_TEMPLATE("operands are rounded once, as the scalar type rounds them", Format, hone::fp16,
                   hone::bf16, hone::tf32, hone::fp21) {
  for (const std::string& set : instruction_sets()) {
    check_rounding<Format, float>(set);
    check_rounding<Format, double>(set);
  }
}

TEST_CASE("int16 tiles equal 64-bit integer arithmetic, up to the largest sum") {
  for (const std::string& set : instruction_sets()) {
    const auto& kernel = kernel_of(set, Precision::int16);
    INFO(set);
    CHECK((kernel.multiply != nullptr) == has_int16(set));
    for (std::uint64_t seed = 0; has_int16(set) && seed < 3; ++seed) {
      if (slices_bytes(set)) {
        check_slices(set, {33, 35, 256}, seed, seed);
        check_slices(set, {9, 70, 581}, seed, ~seed);
      } else {
        check_int16_tile(kernel, seed);
      }
    }
  }
}

TEST_CASE("int16 products stay within their error bound") {
  unsigned layouts = 0;
  for (const auto& [m, n, k] : shapes) {
    check_int16(uniform(m, k, 1), uniform(k, n, 2), layouts++);
  }
}

TEST_CASE("operands built to overflow the int16 sum do not") {
  // A Aᵀ meets the Cauchy–Schwarz bound on its diagonal. Row i has i + 1 equal magnitudes.
  const MatrixXd steps = MatrixXd::Ones(300, 300).triangularView<Eigen::Lower>();
  const MatrixXd signs = steps.cwiseProduct(uniform(300, 300, 1).cwiseSign());
  // Here one large element sets the scale, and the 255 others all round up.
  MatrixXd rounding_up = MatrixXd::Constant(8, 256, 2100.51);
  rounding_up.col(0).setConstant(std::sqrt(46000.0 * 46000 - 255 * 2100.51 * 2100.51));
  for (const MatrixXd& a : {steps, signs, rounding_up}) {
    check_int16(a, a.transpose(), 0);
    check_int16(1e30 * a, -1e-30 * a.transpose(), 7);
  }
}

TEST_CASE("NaN and infinity reach their row of C, and no other") {
  for (const std::string& set : instruction_sets()) {
    hone::Cpu cpu = cpu_with(set);
    for (const Precision precision : reduced_precisions) {
      for (const unsigned layouts : {0U, 7U}) {
        MatrixXd a = uniform(9, 70, 1);
        a(2, 69) = nan64;
        a(7, 0) = inf64;
        a.row(4).setZero();
        const MatrixXd c = multiply<float>(cpu, precision, a, uniform(70, 20, 2), layouts);
        INFO(set, ' ', precision);
        CHECK(c.array().isFinite().count() == 7 * 20);
        CHECK(c.row(2).array().isNaN().all());
        CHECK_FALSE(c.row(7).array().isFinite().any());
        CHECK(c.row(4).isZero(0));
      }
    }
  }
}

TEST_CASE_TEMPLATE("a modelled product is the card's dot product, bit for bit", Format, hone::fp16,
                   hone::bf16, hone::tf32) {
  const RowMajor<Format> a = uniform(13, 530, 1).cast<Format>();
  const Eigen::MatrixX<Format> b = (uniform(530, 70, 2) * 1e-3).cast<Format>();
  for (const hone::Gpu gpu : {hone::Gpu::a100, hone::Gpu::h100}) {
    const auto dot = [&](Index i, Index j) {
      return hone::tensor_core_dot(gpu, std::span(&a(i, 0), 530), std::span(&b(0, j), 530), 0.0F);
    };
    Eigen::MatrixXf c(13, 70);
    hone::gemm<Format>(1, a.template cast<float>(), b.template cast<double>(), 0, c,
                       hone::Cpu(gpu));
    CHECK((c == Eigen::MatrixXf::NullaryExpr(13, 70, dot)));
  }
}

TEST_CASE_TEMPLATE("a split product is the three largest products of the slices", Format,
                   hone::fp16, hone::bf16) {
  constexpr bool half = std::is_same_v<Format, hone::fp16>;
  // Slices of one bit each, as far apart as the format allows, keep every FP32 sum exact.
  constexpr double gap = half ? 0x1p-13 : 0x1p-10;
  // Small enough that an FP16 second slice would vanish if it were not lifted.
  constexpr double size = 0x1p-13;
  const MatrixXd a_high = integers(7, 301, 1, 1) * size;
  const MatrixXd b_high = integers(301, 70, 1, 2);
  const MatrixXd a_low = gap * a_high.cwiseProduct(integers(7, 301, 1, 3));
  const MatrixXd b_low = gap * b_high.cwiseProduct(integers(301, 70, 1, 4));
  const MatrixXd expected =
      (exact_product(a_high, b_high + b_low) + exact_product(a_low, b_high)).cast<double>();
  for (const std::string& set : instruction_sets()) {
    hone::Cpu cpu = cpu_with(set);
    for (const unsigned layouts : {0U, 7U}) {
      const Precision precision = half ? Precision::fp16x3 : Precision::bf16x3;
      CHECK((multiply<float>(cpu, precision, a_high + a_low, b_high + b_low, layouts) == expected));
      CHECK(
          (multiply<double>(cpu, precision, a_high + a_low, b_high + b_low, layouts) == expected));
    }
  }
}

TEST_CASE("sums are kept in FP32") {
  Eigen::MatrixXf c(1, 1);
  hone::gemm<hone::fp16>(1, Eigen::MatrixXf::Ones(1, 2051), Eigen::MatrixXf::Ones(2051, 1), 0, c);
  CHECK(c(0, 0) == 2051);
}

TEST_CASE("the kernel says whether the format is native") {
  for (const std::string& set : instruction_sets()) {
    hone::Cpu cpu = cpu_with(set);
    Eigen::MatrixXf none;
    INFO(set);
    CHECK(cpu.instruction_set() == set);
    CHECK(hone::gemm<std::int16_t>(1, none, none, 0, none, cpu).native == has_int16(set));
    CHECK(hone::gemm<hone::bf16>(1, none, none, 0, none, cpu).native == has_bf16(set));
    CHECK_FALSE(hone::gemm<hone::fp21>(1, none, none, 0, none, cpu).native);
    CHECK(hone::gemm<hone::fp21>(1, none, none, 0, none, cpu).name.ends_with("fp32"));
    CHECK(hone::gemm<double>(1, none, none, 0, none, cpu).native);
  }
  CHECK_THROWS_AS(hone::detail::select_kernels("avx3"), std::invalid_argument);
}

TEST_CASE("the thread count does not change a bit") {
  const MatrixXd a = uniform(400, 300, 1);
  const MatrixXd b = uniform(300, 1100, 2);
  hone::Cpu one = cpu_with("", 1);
  hone::Cpu three = cpu_with("", 3);
  CHECK((multiply<float>(one, Precision::int16, a, b) ==
         multiply<float>(three, Precision::int16, a, b)));
}

TEST_CASE("an empty or zero product only scales C") {
  MatrixXd c = MatrixXd::Constant(2, 3, 4);
  hone::gemm<hone::bf16>(1, MatrixXd(2, 0), MatrixXd(0, 3), 0.5, c);
  CHECK(c.isConstant(2, 0));
  c.setConstant(nan64);
  hone::gemm<hone::bf16>(0, MatrixXd::Constant(2, 2, nan64), MatrixXd::Ones(2, 3), 0, c);
  CHECK(c.isZero(0));
}

TEST_CASE("C may be an operand or a block, and operands may be expressions") {
  MatrixXd a = integers(300, 300, 9, 1);
  const MatrixXd square = a.lazyProduct(a.transpose());
  hone::gemm(Precision::automatic, 1, a, a.transpose(), 0, a);
  CHECK((a == square));
  hone::gemm<double>(1, 2 * MatrixXd::Identity(3, 3), a.topLeftCorner(3, 5), 0,
                     a.block(3, 0, 3, 5));
  CHECK((a.block(3, 0, 3, 5) == 2 * square.topLeftCorner(3, 5)));
}

TEST_CASE("misuse throws, with the values") {
  MatrixXd c(2, 2);
  CHECK_THROWS_WITH_AS(hone::gemm<float>(1, MatrixXd(2, 3), MatrixXd(4, 2), 0, c),
                       "hone: cannot multiply A (2 x 3) by B (4 x 2) into C (2 x 2)",
                       std::invalid_argument);
  CHECK_THROWS_WITH_AS(hone::gemm(static_cast<Precision>(99), 1, c, c, 0, c),
                       "hone: the CPU back end has no precision invalid", std::invalid_argument);
}

TEST_SUITE_END();
