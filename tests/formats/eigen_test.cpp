#include <Eigen/LU>
#include <Eigen/QR>

#include "patterns.hpp"

TEST_SUITE_BEGIN("formats");

TEST_CASE("Eigen's 16-bit types have the same bits, and convert both ways") {
  int wrong = 0;
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    const auto half = pattern<fp16>(bits);
    const auto brain = pattern<bf16>(bits);
    const bool halves = same(std::bit_cast<Eigen::half>(half), half) &&
                        same(fp16(static_cast<Eigen::half>(half)), half);
    const bool brains = same(std::bit_cast<Eigen::bfloat16>(brain), brain) &&
                        same(bf16(static_cast<Eigen::bfloat16>(brain)), brain);
    wrong += halves && brains ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("formats are Eigen scalars", F, fp16, fp21) {
  constexpr int n = 8;
  using Matrix = Eigen::MatrixX<F>;
  const Matrix a = Matrix::Random(n, n) + F(n) * Matrix::Identity(n, n);
  const Eigen::VectorX<F> x = Eigen::VectorX<F>::Ones(n);
  const Eigen::VectorX<F> b = a * x;
  // A is diagonally dominant, so its condition number and growth are small.
  const F allowed = F(2 * n) * Eigen::NumTraits<F>::epsilon();
  CHECK((a.partialPivLu().solve(b) - x).cwiseAbs().maxCoeff() <= allowed);
  CHECK((a.fullPivHouseholderQr().solve(b) - x).cwiseAbs().maxCoeff() <= allowed);
  CHECK(a.template cast<double>().template cast<F>() == a);
  CHECK((a.allFinite() && a(0, 1) != a(1, 0) && x.isApprox(x * nextafter(F(1), F(2)))));
  CHECK(hone::detail::concatenate(x.topRows(2).array().exp().log().round().transpose()) == "1 1");
}

TEST_SUITE_END();
