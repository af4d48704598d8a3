// Each kernel against plain loops in extended precision, on sizes that leave every tile ragged.
// HONE_TEST_BACKEND names the stand-in, which runs the kernels' bodies on the host, or a GPU.

#include "framed_matrix.hpp"

namespace kernel_tests {

template <class T>
void check_copies() {
  with_every_matrix<T>([](DeviceLane& lane, const Scaled<T>& a) {
    for (const Layout layout : both_layouts) {
      const Framed<WideOf<T>> to(lane, Values::Zero(a.values.rows(), a.values.cols()), layout);
      lane.copy(a.view, to.view());
      CHECK((to.values() == a.values));
    }
  });
}

template <class T>
void check_magnitudes(DeviceLane& lane, const Scaled<T>& a) {
  const Sizes sizes = a.values.cwiseAbs();
  const Framed<RealOf<T>> results(lane, Values::Zero(sizes.rows(), 2));
  for (const Summed summed : {Summed::moduli, Summed::squares}) {
    lane.row_magnitudes(a.view, summed, results.view().data(), results.view().col(1).data());
    Sizes expected(sizes.rows(), 2);
    expected << sizes.rowwise().maxCoeff(),
        (summed == Summed::squares ? Sizes(sizes.cwiseAbs2()) : sizes).rowwise().sum();
    const double bound = roundoff_of<T> + static_cast<double>(sizes.cols() + 4) * u64;
    CHECK(within(results.values() - expected.cast<Exact>(), bound * expected));
  }
}

template <class T>
void check_exponents_and_squares(DeviceLane& lane, const Scaled<T>& a) {
  const Sizes sizes = a.values.cwiseAbs();
  const Framed<RealOf<T>> results(lane, Values::Zero(sizes.rows(), 2));
  for (const Summed summed : {Summed::exponents, Summed::count}) {
    lane.row_magnitudes(a.view, summed, results.view().data(), results.view().col(1).data());
    const Sizes terms = sizes.unaryExpr([&](long double size) -> long double {
      return size == 0 ? 0 : (summed == Summed::count ? 1 : std::logb(size));
    });
    CHECK((results.values().col(1).real() == terms.rowwise().sum()));
  }
  const Values x = random_values<double>(sizes.cols(), 2, 3).cwiseAbs();
  const Framed<WideOf<T>> device_x(lane, x);
  const Framed<WideOf<T>> y(lane, Values::Ones(sizes.rows(), 2));
  lane.multiply_squares(a.view, device_x.view(), y.view());
  const Values expected = times(sizes.cwiseAbs2().cast<Exact>(), x).array() + 1;
  CHECK(
      within(y.values() - expected, static_cast<double>(sizes.cols() + 4) * u64 * expected.real()));
}

template <class T>
void check_products(DeviceLane& lane, const Scaled<T>& a) {
  using W = WideOf<T>;
  const Index terms = a.values.cols();
  for (const Index cols : {1, 7}) {
    const Values x = random_values<W>(terms, cols, 3);
    const Values y = random_values<W>(a.values.rows(), cols, 4);
    const Values expected = y - times(a.values, x);
    const Sizes sizes = size_of_product(a.values, x);
    const Framed<W> device_x(lane, x);
    const Framed<W> plain(lane, y);
    const Framed<W> compensated(lane, y);
    lane.multiply(-1, a.view, device_x.view(), plain.view());
    lane.multiply_compensated(-1, a.view, device_x.view(), compensated.view());
    const Sizes rounding = 2 * u64 * expected.cwiseAbs();
    CHECK(
        within(plain.values() - expected, static_cast<double>(terms + 4) * u64 * sizes + rounding));
    CHECK(within(compensated.values() - expected, compensated_sum_error * sizes + rounding));
  }
  const Values x = random_values<W>(terms, 1, 5);
  const Framed<W> sums(lane, Values::Zero(a.values.rows(), sum_words));
  lane.subtract_exactly(a.view, Framed<W>(lane, x).view(), sums.view());
  // The reference's own error is the larger.
  CHECK(within(sums.values().leftCols(3).rowwise().sum() + times(a.values, x),
               std::sqrt(terms + 16) * 0x1p-63 * size_of_product(a.values, x)));
}

template <class T>
void check_swaps(DeviceLane& lane) {
  for (const Index count : {1, 37, 600}) {
    const Index rows = count + 9;
    Values expected = random_values<T>(rows, 45, 1);
    const Framed<T> a(lane, expected, Layout::row_major);
    const MatrixXd draws = uniform(count, 1, 2).cwiseAbs();
    Eigen::MatrixX<Index> pivots(count, 1);
    for (Index i = 0; i < count; ++i) {
      pivots(i) = i + static_cast<Index>(draws(i) * static_cast<double>(rows - i));
      expected.row(i).swap(expected.row(pivots(i)));
    }
    const DeviceMatrix<Index> device_pivots(lane.queue(), pivots);
    lane.swap_rows(a.view(), std::span<const Index>(device_pivots.data(), count));
    CHECK((a.values() == expected));
  }
}

/// |P A − L U| ≤ γ |L| |U|, with a small L. Returns U's diagonal.
template <class F>
Values check_tournaments(DeviceLane& lane, Values a, int players) {
  const Index cols = a.cols();
  INFO(a.rows(), " x ", cols, " in blocks of ", players);
  const Framed<F> panel(lane, a);
  const DeviceMatrix<Index> device_pivots(lane.queue(), Eigen::MatrixX<Index>::Zero(cols, 1));
  factor_by_tournaments(lane.queue(), panel.view(), std::span(device_pivots.data(), cols), players);
  const Eigen::MatrixX<Index> pivots = device_pivots.values();
  for (Index i = 0; i < cols; ++i) {
    REQUIRE((pivots(i) >= i && pivots(i) < a.rows()));
    a.row(i).swap(a.row(pivots(i)));
  }
  const Values factors = panel.values();
  const Values l = factors.triangularView<Eigen::UnitLower>();
  const Values u = factors.topRows(cols).triangularView<Eigen::Upper>();
  CHECK(within(a - times(l, u), static_cast<double>(cols + 8) * u32 * size_of_product(l, u)));
  // A single block has partial pivoting, by |Re z| + |Im z|.
  const double single_block = is_complex<F> ? 1.415 : 1.001;
  CHECK(l.cwiseAbs().maxCoeff() <= (a.rows() <= players ? single_block : 4));
  return u.diagonal();
}

template <class F>
void check_panels(DeviceLane& lane) {
  check_tournaments<F>(lane, random_values<F>(1, 1, 1), 128);
  check_tournaments<F>(lane, random_values<F>(33, 33, 2), 128);
  check_tournaments<F>(lane, random_values<F>(1029, 45, 3), 128);
  check_tournaments<F>(lane, random_values<F>(1031, 19, 4), most_players<F>);
  check_tournaments<F>(lane, random_values<F>(259, panel_order<F>, 5), 256);

  // Most blocks have no pivot to offer, and one column has none at all.
  Values sparse = Values::Zero(700, 40);
  for (Index j = 0; j < sparse.cols(); ++j) {
    sparse(699 - 17 * j, j) = j == 20 ? 0 : 1;
  }
  CHECK(check_tournaments<F>(lane, sparse.leftCols(20), 128).isOnes(0));
  const Values pivots = check_tournaments<F>(lane, sparse, 128);
  CHECK((pivots.allFinite() && pivots(20) == Exact(0)));
}

/// |B − T X| ≤ γ |T| |X|. The triangle is well conditioned, so that an inverse does as well.
template <class F, class X>
void check_triangle(DeviceLane& lane, TriangularPart part, Layout layout, const Values& b) {
  const Index n = b.rows();
  INFO(n, " x ", b.cols(), part.lower ? " lower" : " upper",
       layout == Layout::row_major ? " by rows" : "");
  Values t = random_values<F>(n, n, 1) / 32;
  t.diagonal() = random_values<F>(n, 1, 2).unaryExpr(
      [](Exact z) { return z.real() < 0 ? z - 1.0L : z + 1.0L; });
  t = Framed<F>(lane, t).values();
  Values stored = t;
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) {
      if (i == j ? part.unit_diagonal : part.lower == (i < j)) {
        stored(i, j) = nan64;
        t(i, j) = i == j ? 1 : 0;
      }
    }
  }
  const Framed<F> triangle(lane, stored.conjugate(), layout);
  const Framed<X> columns(lane, b, std::is_same_v<F, X> ? Layout::row_major : Layout::column_major);
  lane.solve_triangular(part, ScaledView<F>{.values = triangle.view(), .conjugated = true},
                        columns.view());
  const Values x = columns.values();
  CHECK(
      within(b - times(t, x), static_cast<double>(n + 8) * roundoff_of<X> * size_of_product(t, x)));
}

template <class F>
void check_triangles(DeviceLane& lane) {
  for (const Layout layout : both_layouts) {
    for (const bool unit_diagonal : {false, true}) {
      for (const Index n : {1, 37, panel_order<F>}) {
        check_triangle<F, F>(lane, {true, unit_diagonal}, layout, random_values<F>(n, 35, 3));
      }
      for (const bool lower : {false, true}) {
        for (const auto& shape : {std::pair(1, 1), {64, 3}, {203, 4}, {150, 13}}) {
          check_triangle<F, WideOf<F>>(lane, {lower, unit_diagonal}, layout,
                                       random_values<WideOf<F>>(shape.first, shape.second, 4));
        }
      }
    }
  }
}

/// T q differs from T x by one rounding in each element, and not by a sum of them.
template <class F>
void check_rounded_factors(DeviceLane& lane) {
  for (const FactorPart part : {FactorPart::l, FactorPart::u}) {
    for (const Index n : {1, 37, panel_order<F>}) {
      const bool of_l = part == FactorPart::l;
      const Values t = Values(random_values<F>(n, n, 1) / 8).triangularView<Eigen::UnitLower>();
      const Values x = random_values<F>(n, 35, 2);
      const Framed<F> diagonal(lane, of_l ? Values(t.transpose()) : t, Layout::row_major);
      const Framed<F> rows(lane, x, of_l ? Layout::column_major : Layout::row_major);
      lane.round_factor(hone::Precision::bf16, part, diagonal.view(), rows.view());
      const Values q = rows.values();
      const auto narrowed = [](long double value) {
        return static_cast<float>(static_cast<hone::bf16>(static_cast<float>(value)));
      };
      CHECK(q ==
            q.unaryExpr([&](Exact z) { return Exact(narrowed(z.real()), narrowed(z.imag())); }));
      CHECK(within(times(t, q - x), (0x1p-8 * q.cwiseAbs().array() + 0x1p-20).matrix()));
    }
  }
}

/// The inverse of a diagonal block of I − c · (random numbers near 1) grows as (1 + c)⁶⁴.
template <class F>
void check_ill_conditioned_triangles(DeviceLane& lane) {
  constexpr Index n = 100;
  for (const double c : {0.2, 0.3, 0.5, 1.0}) {
    const Eigen::MatrixXf above = (-c * (0.95 + 0.05 * uniform(n, n, 1).array())).cast<float>();
    const Values t = Values(above.cast<Exact>()).triangularView<Eigen::UnitUpper>();
    const Framed<WideOf<F>> columns(lane, times(t, random_values<WideOf<F>>(n, 2, 2)));
    const Values b = columns.values();
    lane.solve_triangular(upper, unscaled(Framed<F>(lane, t).view()), columns.view());
    const Values x = columns.values();
    INFO("c = ", c);
    CHECK(within(b - times(t, x), 0x1p-30 * size_of_product(t, x)));
  }
}

/// hone's own number types say what each operand should become.
template <class Format>
Values sliced(const Values& a, long double lift) {
  const auto nearest = [](long double x) {
    return static_cast<double>(Format(static_cast<double>(x)));
  };
  const auto part = [&](long double x) {
    return lift == 0 ? nearest(x) : nearest(x) + nearest((x - nearest(x)) * lift) / lift;
  };
  return a.unaryExpr([&](Exact z) { return Exact(part(z.real()), part(z.imag())); });
}

/// A product with the identity shows the packed operand itself.
template <class F, class Format>
void check_packing(DeviceLane& lane, Precision precision, long double lift) {
  const Values values = random_values<F>(67, 67, 1);
  const Framed<F> identity(lane, Values::Identity(67, 67));
  const Values expected = sliced<Format>(values, lift);
  const Sizes bound = (lift == 0 ? 0 : 2 * u32) * expected.cwiseAbs();
  for (const Layout layout : both_layouts) {
    const Framed<F> a(lane, values, layout);
    const Framed<F> c(lane, Values::Zero(67, 67), Layout::row_major);
    const auto left = unscaled(layout == Layout::row_major ? a.view() : identity.view());
    const auto right = unscaled(layout == Layout::row_major ? identity.view() : a.view());
    INFO(precision, layout == Layout::row_major ? " by rows" : "");
    lane.gemm(precision, 1, left, right, 0, c.view());
    CHECK(within(c.values() - expected, bound));
    lane.subtract_product(lane.pack(precision, left, right), 0, c.view());
    // Balancing can move an element among FP16's subnormal numbers.
    CHECK(within(c.values(), (2 * bound).array() + (lift == 0 ? 0x1p-23 : 0x1p-34)));
  }
}

template <class F>
void check_packings(DeviceLane& lane) {
  check_packing<F, hone::fp16>(lane, Precision::fp16, 0);
  check_packing<F, hone::bf16>(lane, Precision::bf16, 0);
  check_packing<F, hone::tf32>(lane, Precision::tf32, 0);
  check_packing<F, hone::fp16>(lane, Precision::fp16x3, 0x1p11);
  check_packing<F, hone::bf16>(lane, Precision::bf16x3, 1);
}

/// Small integers, with column k of A times 2ᵉ and row k of B over it, far beyond FP16's range.
template <class F>
void check_balancing(DeviceLane& lane) {
  constexpr Index depth = 37;
  const MatrixXd powers =
      integers(depth, 1, 50, 1).unaryExpr([](double e) { return std::exp2(e); });
  const Exact unit(is_complex<F> ? 0 : 1, is_complex<F> ? 1 : 0);
  Values a = unit * MatrixXd(integers(131, depth, 9, 2) * powers.asDiagonal()).cast<Exact>();
  Values b =
      MatrixXd(powers.cwiseInverse().asDiagonal() * integers(depth, 2101, 9, 3)).cast<Exact>();
  a.col(5).setZero();
  b.row(5).setConstant(0x1p100);
  const Framed<F> left(lane, a, Layout::row_major);
  const Framed<F> right(lane, b, Layout::row_major);
  for (const Precision precision : {Precision::fp16, Precision::fp16x3}) {
    const Framed<F> c(lane, times(a, b), Layout::row_major);
    lane.subtract_product(lane.pack(precision, unscaled(left.view()), unscaled(right.view())), 0,
                          c.view());
    CHECK(c.values().isZero(0));
  }
}

using SingleComplex = hone::detail::Complex<float>;

TEST_SUITE_BEGIN("kernels");

TEST_CASE("a functor is called once for each element, and a reduction takes each once") {
  in_every_order([](DeviceLane& lane) {
    for (const auto& shape : {std::pair(1, 1), {3, 301}, {257, 3}, {70001, 2}}) {
      const Values values = integers(shape.first, shape.second, 9, 1).cast<Exact>();
      const Framed<double> a(lane, values);
      lane.for_each(shape.first, shape.second, Add<double>{a.view(), a.view()});
      CHECK((a.values() == 2 * values));
      Eigen::RowVectorXd sums(shape.second);
      lane.reduce(shape.first, SquaredNorm<double>{{}, a.view()},
                  std::span(sums.data(), sums.size()));
      CHECK((sums == 4 * values.cwiseAbs2().colwise().sum().cast<double>()));
    }
  });
}

TEST_CASE("a copy scales, converts and turns") {
  check_copies<double>();
  check_copies<SingleComplex>();
}

TEST_CASE("a pass over a matrix gives its magnitudes") {
  with_every_matrix<double>(check_magnitudes<double>);
  with_every_matrix<SingleComplex>(check_magnitudes<SingleComplex>);
  with_every_matrix<double>(check_exponents_and_squares<double>);
  with_every_matrix<SingleComplex>(check_exponents_and_squares<SingleComplex>);
}

TEST_CASE("a pass over a matrix gives its plain, compensated and exact products") {
  with_every_matrix<double>(check_products<double>);
  with_every_matrix<SingleComplex>(check_products<SingleComplex>);
}

TEST_CASE("a compensated product keeps the small terms beside a large one") {
  in_every_order([](DeviceLane& lane) {
    Values row = Values::Constant(1, 1001, u64 / 8);
    row(0) = 1;
    const Framed<double> y(lane, Values::Ones(1, 1));
    lane.multiply_compensated(-1, unscaled(Framed<double>(lane, row).view()),
                              Framed<double>(lane, Values::Ones(1001, 1)).view(), y.view());
    CHECK(std::abs(y.values()(0) + 125.0L * u64) <= u64);
  });
}

TEST_CASE("swaps are made as if in order") {
  in_every_order(check_swaps<float>);
  in_every_order(check_swaps<hone::detail::Complex<double>>);
}

TEST_CASE("tournaments give a stable LU of a panel") {
  in_every_order(check_panels<float>);
  in_every_order(check_panels<SingleComplex>);
}

TEST_CASE("each rounded row of a factor makes up for those before it") {
  in_every_order(check_rounded_factors<float>);
  in_every_order(check_rounded_factors<SingleComplex>);
}

TEST_CASE("triangular solves are backward stable") {
  in_every_order(check_triangles<float>);
  in_every_order(check_triangles<SingleComplex>);
  in_every_order(check_ill_conditioned_triangles<float>);
  in_every_order(check_ill_conditioned_triangles<SingleComplex>);
}

TEST_CASE("packing rounds to nearest, slice by slice") {
  in_every_order(check_packings<float>);
  in_every_order(check_packings<SingleComplex>);
}

TEST_CASE("an update balances operands that FP16 could not hold") {
  in_every_order(check_balancing<float>);
  in_every_order(check_balancing<SingleComplex>);
}

TEST_SUITE_END();

}  // namespace kernel_tests
