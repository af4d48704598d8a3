// How far apart the points behind two rows are, from the elements of A alone.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <vector>

#include "hone/factor/principal_submatrix.hpp"

namespace hone::detail {

/// A measure that grows with the distance, and is finite.
///
/// Where the kernel falls, as a covariance or a potential does, it is minus the coupling
/// |aᵢⱼaⱼᵢ| / |aᵢᵢaⱼⱼ|, which no scaling changes. Where it rises, as a spline's does, it need not
/// do so steadily. Then the rows are compared in a few fixed columns, which place a point as
/// distances to landmarks do.
template <class T>
class RowDistances {
  using W = WideOf<T>;

 public:
  explicit RowDistances(const PrincipalSubmatrix<T>& a) : a_(a) {
    for (Index i = 0; i < a.order(); ++i) {
      // A row with no diagonal stands for no point, and is coupled to none.
      const double diagonal = modulus(a(i, i));
      weights_.push_back(diagonal > 1 / largest ? 1 / diagonal : 0);
    }
    std::vector<Index> drawn = drawn_first(a.order(), Index{2} * landmark_count);
    Index rising = 0;
    for (Index k = 0; k < landmark_count; ++k) {
      const Index i = drawn[k];
      const Index j = drawn[k + landmark_count];
      rising += modulus(a(i, j) * a(j, i)) > modulus(a(i, i) * a(j, j)) ? 1 : 0;
    }
    if (rising > landmark_count / 16) {
      drawn.resize(landmark_count);
      sketch_rows(drawn);
    }
  }

  double operator()(Index i, Index j) const {
    return sketches_.empty() ? -coupling(i, j, a_(i, j), a_(j, i)) : between_sketches(i, j);
  }

  /// From each of the rows to each of the others, as a column for each of those. Both lists are
  /// sorted.
  std::vector<double> table(std::span<const Index> rows, std::span<const Index> others) const {
    const Index m = std::ssize(rows);
    const Index n = std::ssize(others);
    const int sides = sketches_.empty() ? (a_.a.hermitian ? 1 : 2) : 0;
    std::vector<W> elements(sides * m * n);
    for (int side = 0; side < sides; ++side) {
      a_.gather(side, rows, others, MatrixView<W>(elements.data() + side * m * n, m, n));
    }
    std::vector<double> values(m * n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0, k = j * m; i < m; ++i, ++k) {
        values[k] = sides == 0 ? between_sketches(rows[i], others[j])
                               : -coupling(rows[i], others[j], elements[k],
                                           elements[k + (sides - 1) * m * n]);
      }
    }
    return values;
  }

  /// Grows from p towards q. Its level sets are about flat halfway between them.
  double along(Index i, Index p, Index q) const {
    const auto separation = [&](Index pole) {
      return std::clamp(1 / std::abs((*this)(i, pole)) - 1, 1 / largest, largest);
    };
    return sketches_.empty() ? separation(p) / separation(q) : (*this)(i, p) - (*this)(i, q);
  }

 private:
  static constexpr int landmark_count = 48;
  static constexpr double largest = 0x1p500;
  using Sketch = Eigen::Matrix<float, landmark_count, 1, Eigen::DontAlign>;

  double coupling(Index i, Index j, W one, W other) const {
    return std::min(largest, modulus(one * other) * weights_[i] * weights_[j]);
  }

  double between_sketches(Index i, Index j) const {
    return (sketches_[i] - sketches_[j]).squaredNorm();
  }

  /// The rows' own scales would differ from one point to the next, and so all get the same.
  void sketch_rows(std::span<const Index> landmarks) {
    constexpr double limit = 0x1p50;
    const auto scale_of = [&](Index i) { return double{a_.a.row_scales[a_.rows[i]]}; };
    sketches_.resize(weights_.size());
    for (Index i = 0; i < a_.order(); ++i) {
      const double scale = scale_of(landmarks[0]) / scale_of(i);
      for (Index k = 0; k < landmark_count; ++k) {
        const W element = a_(i, landmarks[k]) * scale;
        sketches_[i](k) = static_cast<float>(
            std::max(-limit, std::min(limit, real_part(element) + imaginary_part(element))));
      }
    }
  }

  PrincipalSubmatrix<T> a_;
  /// The reciprocal moduli of the diagonal.
  std::vector<double> weights_;
  std::vector<Sketch> sketches_;
};

}  // namespace hone::detail
