// The CPU back end's operations other than GEMM, in every instruction set.

#include <hone/api/eigen.hpp>
#include <hone/factor/cholesky.hpp>
#include <hone/factor/gram.hpp>
#include <hone/factor/lu.hpp>

#include "library.hpp"
#include "support.hpp"

namespace {

using hone::view;
using hone::detail::CpuLane;
using hone::detail::internal;
using hone::detail::ScaledView;
using hone::detail::TriangularPart;
using hone::detail::unscaled;

constexpr std::array<Index, 8> sizes{1, 3, 8, 15, 17, 33, 65, 300};

template <class F>
void for_each_lane(const F& check) {
  for (const std::string& set : instruction_sets()) {
    INFO(set);
    CpuLane lane(hone::detail::select_kernels(set), 2);
    check(lane);
  }
}

/// Calls check(view) with the values stored in each layout.
template <class T, class F>
void for_each_layout(const MatrixXd& values, const F& check) {
  Eigen::MatrixX<T> by_columns = values.cast<T>();
  RowMajor<T> by_rows = values.cast<T>();
  check(view(by_columns));
  check(view(by_rows));
}

template <class T>
MatrixXd values_of(hone::MatrixView<T> matrix) {
  return MatrixXd::NullaryExpr(matrix.rows(), matrix.cols(),
                               [&](Index i, Index j) -> double { return matrix(i, j); });
}

Eigen::VectorXd powers_of_two(Index count, std::uint64_t seed) {
  return integers(count, 1, 3, seed).unaryExpr([](double exponent) { return std::exp2(exponent); });
}

/// Real or complex. It uses two seeds.
template <class W>
Eigen::MatrixX<W> integer_elements(Index rows, Index cols, std::uint64_t seed) {
  return integers(rows, cols, 9, seed)
      .binaryExpr(integers(rows, cols, 9, seed + 1), &hone::detail::from_parts<W>);
}

/// Integers and a diagonal of powers of two make every step of a substitution exact.
template <class T, class Real>
void check_triangular(CpuLane& lane, TriangularPart part, Index n, Index cols) {
  MatrixXd stored = integers(n, n, 3, 1);
  stored.diagonal() = part.unit_diagonal ? Eigen::VectorXd::Ones(n) : powers_of_two(n, 2);
  const MatrixXd triangle = part.lower ? MatrixXd(stored.triangularView<Eigen::Lower>())
                                       : MatrixXd(stored.triangularView<Eigen::Upper>());
  if (part.unit_diagonal) {
    stored.diagonal().setConstant(nan64);
  }
  const MatrixXd x = integers(n, cols, 9, 3);
  const MatrixXd b = exact_product(triangle, x).cast<double>();
  for_each_layout<T>(stored, [&](auto t) {
    for_each_layout<Real>(b, [&](auto solved) {
      lane.solve_triangular(part, unscaled(t), solved);
      INFO(n, " x ", cols, " lower ", part.lower);
      CHECK((values_of(solved) == x));
    });
    // Padded rows are solved for where they lie.
    const hone::detail::Matrix<Real, CpuLane> padded(lane, n, cols, hone::Layout::row_major);
    lane.copy(unscaled(view(b)), padded.view());
    lane.solve_triangular(part, unscaled(t), padded.view());
    CHECK((values_of(padded.view()) == x));
  });
}

template <class Real>
void check_lu(CpuLane& lane, Precision precision, double roundoff, Index n,
              hone::detail::Blocking blocks) {
  MatrixXd a = uniform(n, n, n).cast<Real>().template cast<double>();
  RowMajor<Real> lu = a.cast<Real>();
  std::vector<Index> pivots(n);
  REQUIRE(hone::detail::factor_lu(lane, {precision}, view(lu), std::span(pivots), blocks,
                                  [](double) { return true; }));
  for (Index i = 0; i < n; ++i) {
    a.row(i).swap(a.row(pivots[i] + i / blocks.outer * blocks.outer));
  }
  const MatrixXd factors = lu.template cast<double>();
  const MatrixXd l = factors.triangularView<Eigen::UnitLower>();
  const MatrixXd u = factors.triangularView<Eigen::Upper>();
  const ExtendedMatrix error = a.cast<long double>() - exact_product(l, u);
  // Higham, Accuracy and Stability of Numerical Algorithms, Theorem 9.3. Beyond that, each element
  // of A suffers one rounding, whatever the order: of uᵢⱼ, or of lᵢⱼ times its pivot.
  const long double gamma = static_cast<double>(n) * std::numeric_limits<Real>::epsilon();
  const long double one_rounding = 1.1 * roundoff * u.cwiseAbs().maxCoeff();
  INFO(precision, ", order ", n, ", blocks ", blocks.outer, " and ", blocks.inner);
  CHECK(l.cwiseAbs().maxCoeff() <= 1 + 32 * roundoff);
  CHECK((error.array().abs() <=
         gamma * exact_product(l.cwiseAbs(), u.cwiseAbs()).array() + one_rounding)
            .all());
}

}  // namespace

TEST_SUITE_BEGIN("lane");

TEST_CASE("scaled copies and row magnitudes are exact") {
  for_each_lane([](CpuLane& lane) {
    for (const Index rows : sizes) {
      const Index cols = 301 - rows;
      const MatrixXd a = integers(rows, cols, 1000, 1);
      const Eigen::VectorXd r = powers_of_two(rows, 2);
      const Eigen::VectorXd c = powers_of_two(cols, 3);
      const MatrixXd expected = r.asDiagonal() * a * c.asDiagonal();
      for_each_layout<double>(a, [&](auto source) {
        const ScaledView<double> scaled{source, r.data(), c.data()};
        const auto check_copy = [&](auto target) {
          lane.copy(scaled, target);
          CHECK((values_of(target) == expected));
        };
        for_each_layout<float>(a, check_copy);
        for_each_layout<double>(a, check_copy);
        Eigen::VectorXd largest(rows);
        Eigen::VectorXd sums(rows);
        lane.row_magnitudes(scaled, hone::detail::Summed::moduli, largest.data(), sums.data());
        CHECK((largest == expected.cwiseAbs().rowwise().maxCoeff()));
        CHECK((sums == expected.cwiseAbs().rowwise().sum()));
      });
    }
  });
}

TEST_CASE_TEMPLATE("moduli of multiples of 3 + 4i are exact, wherever their squares lie", Real,
                   float, double) {
  using Reals = Eigen::VectorX<Real>;
  constexpr int far = std::numeric_limits<Real>::max_exponent * 2 / 3;
  for (const Index rows : sizes) {
    for (const int exponent : {-far, 0, far}) {
      const MatrixXd multiples = integers(rows, 301 - rows, 9, 1) * std::exp2(exponent);
      const Reals c = powers_of_two(multiples.cols(), 2).cast<Real>();
      const Eigen::MatrixX<Real> expected = 5 * multiples.cwiseAbs().cast<Real>() * c.asDiagonal();
      const Eigen::MatrixX<std::complex<Real>> by_columns =
          multiples.cast<Real>() * std::complex<Real>(3, -4);
      const RowMajor<std::complex<Real>> by_rows = by_columns;
      for_each_lane([&](CpuLane& lane) {
        for (const auto a : {internal(view(by_columns)), internal(view(by_rows))}) {
          Reals largest(rows);
          Reals sums(rows);
          lane.row_magnitudes(unscaled(a).scaled_by(nullptr, c.data()),
                              hone::detail::Summed::moduli, largest.data(), sums.data());
          CHECK((largest == expected.rowwise().maxCoeff()));
          CHECK((sums == expected.rowwise().sum()));
        }
      });
    }
  }
}

TEST_CASE("sums of exponents, counts and weighted squares of integers are exact") {
  for_each_lane([](CpuLane& lane) {
    for (const Index rows : sizes) {
      const MatrixXd a = integers(rows, 301 - rows, 20, 1);
      const MatrixXd x = integers(a.cols(), 4, 20, 2).cwiseAbs();
      const MatrixXd exponents = a.unaryExpr([](double v) { return v == 0 ? 0 : std::logb(v); });
      for_each_layout<double>(a, [&](auto source) {
        const ScaledView<double> matrix{source};
        MatrixXd sums = MatrixXd::Ones(rows, 4);
        lane.multiply_squares(matrix, hone::view(x), hone::view(sums));
        CHECK((sums.array() == a.cwiseAbs2().lazyProduct(x).array() + 1).all());
        lane.row_magnitudes(matrix, hone::detail::Summed::exponents, &sums(0, 0), &sums(0, 1));
        CHECK((sums.col(1) == exponents.rowwise().sum()));
        lane.row_magnitudes(matrix, hone::detail::Summed::count, &sums(0, 0), &sums(0, 1));
        CHECK((sums.col(1) == a.cwiseSign().cwiseAbs().rowwise().sum()));
      });
    }
  });
}

TEST_CASE("matrix-vector products of integers are exact") {
  for_each_lane([](CpuLane& lane) {
    for (const Index rows : sizes) {
      const Index depth = 301 - rows;
      const Index cols = 1 + rows % 19;
      const MatrixXd a = integers(rows, depth, 1000, 1);
      const MatrixXd x = integers(depth, cols, 1000, 2);
      const MatrixXd y = integers(rows, cols, 1000, 3);
      const Eigen::VectorXd r = powers_of_two(rows, 4);
      const Eigen::VectorXd c = powers_of_two(depth, 5);
      for_each_layout<double>(a, [&](auto stored) {
        MatrixXd plain = y;
        lane.multiply(1, unscaled(stored), view(x), view(plain));
        CHECK((plain == y + exact_product(a, x).cast<double>()));
        MatrixXd compensated = y;
        lane.multiply_compensated(-1, ScaledView<double>{stored, r.data(), c.data()}, view(x),
                                  view(compensated));
        CHECK((compensated ==
               y - exact_product(r.asDiagonal() * a * c.asDiagonal(), x).cast<double>()));
      });
    }
  });
}

TEST_CASE_TEMPLATE("general and Hermitian products are exact across every block boundary", W,
                   double, std::complex<double>) {
  constexpr Index n = 1061;
  const Eigen::MatrixX<W> drawn = integer_elements<W>(n, n, 1);
  const Eigen::MatrixX<W> a = drawn + drawn.adjoint();
  Eigen::MatrixX<W> lower = a;
  lower.template triangularView<Eigen::StrictlyUpper>().setConstant(nan64);
  const RowMajor<W> lower_by_rows = lower;
  const Eigen::VectorXd s = powers_of_two(n, 3);
  for (const Index cols : {2, 10, 17}) {
    const Eigen::MatrixX<W> x = integer_elements<W>(n, cols, 4);
    const Eigen::MatrixX<W> y = integer_elements<W>(n, cols, 6);
    const Eigen::MatrixX<W> scaled_x = s.asDiagonal() * x;
    const Eigen::MatrixX<W> expected = y - s.asDiagonal() * a.lazyProduct(scaled_x);
    const auto check = [&](CpuLane& lane, hone::MatrixView<const W> stored, bool hermitian) {
      INFO(cols, " columns, Hermitian ", hermitian, ", row-major ", stored.row_major());
      ScaledView<hone::detail::InternalOf<W>> scaled{internal(stored), s.data(), s.data()};
      scaled.hermitian = hermitian;
      Eigen::MatrixX<W> plain = y;
      lane.multiply(-1, scaled, internal(view(x)), internal(view(plain)));
      CHECK((plain == expected));
      Eigen::MatrixX<W> compensated = y;
      lane.multiply_compensated(-1, scaled, internal(view(x)), internal(view(compensated)));
      CHECK((compensated == expected));
      Eigen::MatrixX<W> chained = y;
      lane.multiply_within(1, -1, scaled, internal(view(x)), internal(view(chained)));
      CHECK((chained == expected));
    };
    for_each_lane([&](CpuLane& lane) {
      check(lane, view(a), false);
      check(lane, view(lower), true);
      check(lane, view(lower_by_rows), true);
    });
  }
}

TEST_CASE("a scaled product is exact where the unscaled one would overflow or underflow") {
  constexpr Index n = 37;
  const MatrixXd scaled = integers(n, n, 1000, 1);
  const MatrixXd whole_x = integers(n, 3, 1000, 2);
  const MatrixXd whole_product = exact_product(scaled, whole_x).cast<double>();
  // The exponents of the row scales, of the column scales, and of x.
  constexpr std::array<std::array<int, 3>, 8> cases{{{128, -128, -500},
                                                     {-128, 128, 500},
                                                     {-900, 0, 200},
                                                     {0, -900, -200},
                                                     {900, 0, -200},
                                                     {0, 900, 200},
                                                     {-100, 0, 950},
                                                     {100, 0, -1000}}};
  for (const std::array<int, 3>& exponents : cases) {
    INFO(exponents[0], " ", exponents[1], " ", exponents[2]);
    const Eigen::VectorXd r = Eigen::VectorXd::Constant(n, std::exp2(exponents[0]));
    const Eigen::VectorXd c = Eigen::VectorXd::Constant(n, std::exp2(exponents[1]));
    const MatrixXd x = whole_x * std::exp2(exponents[2]);
    const MatrixXd expected = whole_product * std::exp2(exponents[2]);
    for_each_lane([&](CpuLane& lane) {
      for_each_layout<double>(scaled / r[0] / c[0], [&](auto stored) {
        const ScaledView<double> a{stored, r.data(), c.data()};
        MatrixXd y = MatrixXd::Zero(n, 3);
        lane.multiply(1, a, view(x), view(y));
        CHECK((y == expected));
        lane.multiply_compensated(1, a, view(x), view(y));
        CHECK((y == 2 * expected));
      });
    });
  }
}

TEST_CASE("the compensated product keeps its error bound where a plain sum drifts") {
  constexpr Index depth = 1 << 15;
  const MatrixXd a = MatrixXd::Constant(9, depth, 0.1);
  const double exact = 0.1 * depth;
  for (const Index cols : {1, 11}) {
    const MatrixXd ones = MatrixXd::Ones(depth, cols);
    for_each_lane([&](CpuLane& lane) {
      for_each_layout<double>(a, [&](auto stored) {
        MatrixXd residual = MatrixXd::Constant(9, cols, exact);
        lane.multiply_compensated(-1, ScaledView<double>{stored, ones.data(), ones.data()},
                                  view(ones), view(residual));
        CHECK(residual.cwiseAbs().maxCoeff() <= hone::detail::compensated_sum_error * exact);
      });
    });
  }
}

TEST_CASE("a product of many columns keeps the bound that it gives, and that it is allowed") {
  constexpr Index depth = 1 << 12;
  const MatrixXd a = MatrixXd::Constant(40, depth, 0.1);
  const MatrixXd ones = MatrixXd::Ones(depth, 18);
  const double exact = 0.1 * depth;
  for_each_lane([&](CpuLane& lane) {
    for (const double allowed : {8 * u64, 64 * u64}) {
      MatrixXd residual = MatrixXd::Constant(a.rows(), ones.cols(), exact);
      const double bound =
          lane.multiply_within(allowed, -1, unscaled(view(a)), view(ones), view(residual));
      CHECK(bound <= allowed);
      CHECK(bound > allowed / 4);
      CHECK(residual.cwiseAbs().maxCoeff() <= bound * exact);
    }
  });
}

TEST_CASE_TEMPLATE("weighted squares of integers are exact", W, double, std::complex<double>) {
  const Eigen::MatrixX<W> a = integer_elements<W>(70, 300, 1);
  for (const Index cols : {2, 17}) {
    const Eigen::MatrixX<W> x = integers(300, cols, 9, 2).cwiseAbs();
    for_each_lane([&](CpuLane& lane) {
      Eigen::MatrixX<W> y = Eigen::MatrixX<W>::Zero(70, cols);
      lane.multiply_squares(unscaled(internal(view(a))), internal(view(x)), internal(view(y)));
      CHECK((std::as_const(y).real() + std::as_const(y).imag() ==
             exact_product(a.cwiseAbs2(), x.real()).template cast<double>()));
    });
  }
}

TEST_CASE("triangular solves of integers are exact") {
  for_each_lane([](CpuLane& lane) {
    for (const Index n : sizes) {
      for (const Index cols : {3, 17 + static_cast<int>(n % 7) * 9}) {
        for (const TriangularPart part : {hone::detail::unit_lower, hone::detail::upper}) {
          check_triangular<float, float>(lane, part, n, cols);
          check_triangular<float, double>(lane, part, n, cols);
          check_triangular<double, double>(lane, part.transpose(), n, cols);
        }
      }
    }
  });
}

TEST_CASE_TEMPLATE("factors in two bytes solve as the rounded values do", T, float,
                   std::complex<float>) {
  using W = hone::detail::WideOf<T>;
  using F = std::remove_pointer_t<decltype(internal(view(std::declval<RowMajor<T>&>())).data())>;
  using hone::detail::FactorPart;
  for_each_lane([&](CpuLane& lane) {
    for (const Precision precision : {Precision::int16, Precision::bf16, Precision::fp16}) {
      const Index n =
          precision == Precision::int16 ? 531 : (precision == Precision::bf16 ? 513 : 512);
      RowMajor<T> a = (integer_elements<W>(n, n, 1) + 20 * Eigen::MatrixX<W>::Identity(n, n))
                          .template cast<T>();
      std::vector<Index> pivots(n);
      const auto blocks = lane.policy().blocking<F>(1024 / hone::detail::parts_in<F>, precision);
      if (n < CpuLane::Rounded<F>::least_blocks * blocks.inner) {
        continue;
      }
      hone::detail::factor_lu(lane, {precision}, internal(view(a)), std::span(pivots), blocks,
                              hone::detail::always_go_on);
      RowMajor<T> memory = a;
      CpuLane::Rounded<F> stored;
      lane.store_rounded(precision, FactorPart::u, internal(view(memory)), blocks.inner, stored);
      for (const bool is_l : {true, false}) {
        Eigen::MatrixX<W> t = a.template cast<W>().template triangularView<Eigen::Upper>();
        t = is_l ? Eigen::MatrixX<W>(
                       a.template cast<W>().template triangularView<Eigen::UnitLower>())
                 : t;
        for (const Index cols : {1, 6, 7, 9, 17}) {
          for (const bool adjoint : {false, true}) {
            const Eigen::MatrixX<W> b = integer_elements<W>(n, cols, 3);
            Eigen::MatrixX<W> x = b;
            lane.solve_triangular({is_l != adjoint, is_l}, adjoint, stored, internal(view(x)));
            const Eigen::MatrixX<W> op = adjoint ? Eigen::MatrixX<W>(t.adjoint()) : t;
            INFO(precision, ' ', is_l, ' ', cols, ' ', adjoint);
            // Rounding every element again would leave over ten times this. A few segments are.
            CHECK((op.lazyProduct(x) - b).norm() <= 0x1p-19 * op.norm() * x.norm() / std::sqrt(n));
          }
        }
      }
    }
  });
}

TEST_CASE("Winograd's int16 tile equals the direct one bit for bit") {
  using namespace hone::detail;
  for_each_lane([&](CpuLane& lane) {
    CpuContext cpu(select_kernels(lane.instruction_set()), 1, {});
    for (const Index depth : {1, 3, 64, 66, 255, 512}) {
      // Seven elements at the ends of the range in each segment bring its norm near the limit too.
      RowMajor<float> a = integers(19, depth, 1500, 1).cast<float>();
      RowMajor<float> b = integers(depth, 70, 1500, 2).cast<float>();
      for (Index k = 0; k < depth; ++k) {
        if (k % factor_segment_depth < 7) {
          a.col(k).setConstant(16383).head(9) *= -1;
          b.row(k).setConstant(16383).head(40) *= k % 3 == 0 || depth > 64 ? -1 : 1;
        }
      }
      const auto product_by = [&](const TileKernel<float>& tile) {
        const Packing<float> packing{.tile = tile,
                                     .quantize = true,
                                     .segment_depth = factor_segment_depth,
                                     .limits = summable_limits};
        const PackedProduct<float> product{packing, pack_left(cpu, packing, unscaled(view(a))),
                                           pack_right(cpu, packing, unscaled(view(b)))};
        RowMajor<float> c(a.rows(), b.cols());
        multiply_packed(cpu, product, 0, 1.0F, 0.0F, view(c));
        return c;
      };
      if (cpu.kernels->winograd_int16.multiply != nullptr) {
        CHECK((product_by(cpu.kernels->winograd_int16) ==
               product_by(cpu.kernels->tiles[index_of(Precision::int16)])));
      }
    }
  });
}

TEST_CASE("the Gram matrix has every row once, and the same roundings on any number of threads") {
  using namespace hone::detail;
  const auto gram_of = [](const MatrixXd& a, int threads) {
    CpuLane lane(default_kernels(), threads);
    RowMajor<double> c = RowMajor<double>::Zero(a.cols(), a.cols());
    REQUIRE(GramSum<double, CpuLane>(lane, a.rows(), a.cols())
                .subtract(lane, Precision::fp64, Ridged<ScaledView<double>>{unscaled(view(a))}, {},
                          view(c), always_go_on));
    return MatrixXd(c.triangularView<Eigen::Upper>());
  };
  // One part and two, unequal parts, the widest that has parts and the next, and a second round.
  constexpr std::array<std::pair<Index, Index>, 7> shapes{
      {{1, 1}, {127, 3}, {128, 3}, {4097, 20}, {700, 128}, {700, 129}, {65537, 2}}};
  for (const auto& [rows, cols] : shapes) {
    const MatrixXd a = integers(rows, cols, 1000, 1);
    const MatrixXd exact = -a.transpose().lazyProduct(a);
    CHECK((gram_of(a, 2) == MatrixXd(exact.triangularView<Eigen::Upper>())));
    CHECK((gram_of(a / 3, 1) == gram_of(a / 3, 3)));
  }
}

TEST_CASE("blocked LU meets the backward error bound, across many block boundaries") {
  for_each_lane([](CpuLane& lane) {
    for (const Index n : {1, 11, 12, 13, 25, 64, 97}) {
      for (const hone::detail::Blocking block :
           {hone::detail::Blocking{1, 1}, {5, 5}, {32, 7}, {64, 64}}) {
        check_lu<double>(lane, Precision::fp64, 0, n, block);
        check_lu<float>(lane, Precision::fp32, 0, n, block);
        check_lu<float>(lane, Precision::fp16, 0x1p-11, n, block);
        check_lu<float>(lane, Precision::bf16, 0x1p-8, n, block);
      }
    }
  });
}

TEST_CASE("a large team shares the panels of an LU, and the blocks of a triangular solve") {
  CpuLane lane(hone::detail::default_kernels(), 64);
  check_lu<float>(lane, Precision::fp32, 0, 400, {128, 128});
  check_lu<float>(lane, Precision::bf16, 0x1p-8, 400, {128, 64});
  for (const TriangularPart part : {hone::detail::unit_lower, hone::detail::upper}) {
    check_triangular<float, double>(lane, part, 777, 3);
  }
}

TEST_CASE("an update may be two slabs deep") {
  constexpr Index depth = hone::detail::most_update_depth;
  const RowMajor<float> a = integers(40, depth, 9, 1).cast<float>();
  const RowMajor<float> b = integers(depth, 70, 9, 2).cast<float>();
  const RowMajor<float> product = a.lazyProduct(b);
  for_each_lane([&](CpuLane& lane) {
    for (const Precision precision : reduced_precisions) {
      RowMajor<float> c = product;
      lane.subtract_product(lane.pack(precision, unscaled(view(a)), unscaled(view(b))), 0, view(c));
      // Only int16 rounds these: each term by at most 2⁻¹³ of the largest.
      INFO(precision);
      CHECK(c.cwiseAbs().maxCoeff() <= (precision == Precision::int16 ? depth * 81 * 0x1p-13 : 0));
    }
  });
}

TEST_CASE("the int16 errors on the diagonal of a Hermitian update have no bias") {
  constexpr Index n = 100;
  const RowMajor<float> r = uniform(256, n, 1).cast<float>();
  const Eigen::ArrayXd exact = r.cast<double>().colwise().squaredNorm().transpose();
  for_each_lane([&](CpuLane& lane) {
    RowMajor<float> c = RowMajor<float>::Zero(n, n);
    lane.subtract_upper_product(
        lane.pack(Precision::int16, hone::detail::adjoint(view(r)), unscaled(view(r))), 0, view(c));
    // Errors of 2⁻¹³ and random sign average out over all the elements. Without the low bytes'
    // product, the mean would be twenty times this.
    const double allowed = 3 * 0x1p-13 / std::sqrt(static_cast<double>(r.size()));
    CHECK(std::abs((1 + c.diagonal().cast<double>().array() / exact).mean()) <= allowed);
  });
}

TEST_CASE("Cholesky makes no update after a breakdown in any inner block") {
  CpuLane lane(hone::detail::default_kernels(), 2);
  for (const Index negative : {3, 19}) {
    RowMajor<float> a = RowMajor<float>::Identity(64, 64);
    a(negative, negative) = -1;
    hone::detail::factor_cholesky(lane, {Precision::fp32}, view(a), {32, 16},
                                  hone::detail::always_go_on);
    CHECK(std::isnan(a(negative, negative)));
    CHECK(a.bottomRightCorner(32, 32).isIdentity(0));
  }
}

TEST_CASE("pivots stay in range after NaN and infinity") {
  for_each_lane([](CpuLane& lane) {
    for (const double poison : {nan64, inf64}) {
      RowMajor<float> panel = uniform(37, 20, 1).cast<float>();
      panel.col(3).setConstant(static_cast<float>(poison));
      std::vector<Index> pivots(20);
      lane.factor_lu_panel(Precision::fp64, view(panel), std::span(pivots));
      for (Index i = 0; i < 20; ++i) {
        CHECK((pivots[i] >= i && pivots[i] < 37));
      }
    }
  });
}

TEST_SUITE_END();
