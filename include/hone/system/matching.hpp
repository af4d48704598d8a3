// The best scaling of a square matrix, whatever its units (Olschowka and Neumaier, 1996). It leaves
// no element above 1, and an element of that size in each row, each in a column of its own.
//
// With the costs cᵢⱼ = −log₂|aᵢⱼ|, those elements are the cheapest matching of rows to columns, and
// the exponents of the scales are its dual variables: uᵢ + vⱼ ≤ cᵢⱼ.
#pragma once

#include <Eigen/Core>
#include <complex>
#include <optional>
#include <vector>

#include "hone/core/elementwise.hpp"

namespace hone::detail {

struct ScaleExponents {
  Eigen::VectorXd rows;
  Eigen::VectorXd cols;
};

inline constexpr Index no_index = -1;

/// Matches column `start` along a shortest augmenting path. Returns false if there is none.
inline bool augment(const Eigen::MatrixXf& costs, Index start, ScaleExponents& dual,
                    std::vector<Index>& col_of) {
  const Index n = costs.rows();
  // The row before each on its path, or none where that starts.
  std::vector<Index> before(n);
  Eigen::VectorXd slack = Eigen::VectorXd::Constant(n, infinity);
  std::vector<bool> reached(n);
  Index row = no_index;
  do {
    const Index col = row == no_index ? start : col_of[row];
    Index nearest = no_index;
    for (Index i = 0; i < n; ++i) {
      const double reduced = costs(i, col) - dual.rows(i) - dual.cols(col);
      if (!reached[i] && reduced < slack(i)) {
        slack(i) = reduced;
        before[i] = row;
      }
      // Among equals, a free row ends the path.
      if (!reached[i] && (nearest == no_index || std::pair(slack(i), col_of[i]) <
                                                     std::pair(slack(nearest), col_of[nearest]))) {
        nearest = i;
      }
    }
    const double step = slack(nearest);
    if (step == infinity) {
      return false;
    }
    dual.cols(start) += step;
    for (Index i = 0; i < n; ++i) {
      if (reached[i]) {
        dual.rows(i) -= step;
        dual.cols(col_of[i]) += step;
      }
    }
    slack.array() -= step;
    row = nearest;
    reached[row] = true;
  } while (col_of[row] != no_index);
  for (; row != no_index; row = before[row]) {
    col_of[row] = before[row] == no_index ? start : col_of[before[row]];
  }
  return true;
}

/// The Hungarian method. The result is empty if there is no matching, so that A is singular by its
/// pattern of zeros.
template <class W>
std::optional<ScaleExponents> match_exponents(const Eigen::MatrixX<W>& a) {
  const Index n = a.rows();
  Eigen::MatrixXf costs(n, n);
  for (Index k = 0; k < a.size(); ++k) {
    const double size = std::max(std::abs(std::real(a(k))), std::abs(std::imag(a(k))));
    costs(k) = static_cast<float>(size > 0 ? -exponent_of(size) : infinity);
  }
  ScaleExponents dual{costs.rowwise().minCoeff().cast<double>(), Eigen::VectorXd::Zero(n)};
  std::vector<Index> col_of(n, no_index);
  for (Index start = 0; start < n; ++start) {
    if (!dual.rows.allFinite() || !augment(costs, start, dual, col_of)) {
      return std::nullopt;
    }
  }
  // A constant may move between the two. It goes where it leaves the most room.
  const double shift = std::round((std::max(dual.rows.maxCoeff(), -dual.cols.minCoeff()) +
                                   std::min(dual.rows.minCoeff(), -dual.cols.maxCoeff())) /
                                  2);
  dual.rows.array() -= shift;
  dual.cols.array() += shift;
  return dual;
}

}  // namespace hone::detail
