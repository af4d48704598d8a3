#include <hone/api/eigen.hpp>
#include <random>
#include <set>

#include "support.hpp"

namespace {

using hone::Layout;
using hone::MatrixView;

template <class M>
concept Viewable = requires(M&& matrix) {
  hone::view(std::forward<M>(matrix));
};

static_assert(Viewable<MatrixXd&> && Viewable<Eigen::Block<MatrixXd>> && !Viewable<MatrixXd>);

template <class M>
bool has_same_elements(const M& matrix) {
  const auto view = hone::view(matrix);
  bool same = view.rows() == matrix.rows() && view.cols() == matrix.cols();
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) {
      same = same && view(i, j) == matrix(i, j);
    }
  }
  return same;
}

std::set<const double*> addresses(MatrixView<double> view) {
  std::set<const double*> result;
  for (Index i = 0; i < view.rows(); ++i) {
    for (Index j = 0; j < view.cols(); ++j) {
      result.insert(&view(i, j));
    }
  }
  return result;
}

}  // namespace

TEST_SUITE_BEGIN("view");

TEST_CASE("a view rejects impossible arguments, and names them") {
  std::array<double, 6> data{};
  CHECK_THROWS_WITH_AS(MatrixView(data.data(), 3, 2, 2),
                       "hone: leading dimension 2 is too small for a 3 x 2 column-major view",
                       std::invalid_argument);
  CHECK_THROWS_AS(MatrixView(data.data(), 2, 3, 2, Layout::row_major), std::invalid_argument);
  CHECK_THROWS_AS(MatrixView(data.data(), -1, 2), std::invalid_argument);
  CHECK_THROWS_AS(MatrixView<double>(nullptr, 1, 1), std::invalid_argument);
  CHECK(MatrixView<double>(nullptr, 0, 5).empty());
}

TEST_CASE("Eigen objects are viewed in place") {
  const MatrixXd a = uniform(6, 6, 1);
  const RowMajor<double> by_rows = a;
  CHECK(has_same_elements(a.block(1, 2, 4, 3)));
  CHECK(has_same_elements(a.block(1, 2, 4, 3).transpose()));
  CHECK(has_same_elements(a.row(2)));
  CHECK(has_same_elements(a.diagonal()));
  CHECK(has_same_elements(by_rows.col(2)));
  CHECK(has_same_elements(by_rows.bottomRows(3)));

  using Strided = Eigen::Map<const MatrixXd, 0, Eigen::Stride<12, 2>>;
  CHECK_THROWS_AS(hone::view(Strided(a.data(), 3, 3)), std::invalid_argument);
}

TEST_CASE("views overlap exactly when they share an element") {
  std::array<double, 100> memory{};
  std::mt19937 generator(1);
  const auto below = [&](int limit) { return static_cast<Index>(generator() % limit); };
  const auto random_view = [&] {
    const MatrixView view(memory.data() + below(30), below(5), below(5), 4 + below(5));
    return below(2) == 0 ? view : view.transpose();
  };
  int wrong = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const MatrixView<double> a = random_view();
    const MatrixView<double> b = random_view();
    const std::set<const double*> in_a = addresses(a);
    const bool shared =
        std::ranges::any_of(addresses(b), [&](auto* p) { return in_a.contains(p); });
    wrong += hone::detail::overlap_in_memory(a, b) == shared ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_SUITE_END();
