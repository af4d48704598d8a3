// With its rows sorted and its columns pivoted, Householder QR is stable row by row (Cox and
// Higham, 1998).

#include "pseudo_inverse.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "solvers.hpp"

namespace {

using Extended = Eigen::MatrixX<long double>;

/// Reflects rows k and below, so that column k is zero under the diagonal.
template <class T>
void reflect(Eigen::MatrixX<T>& a, Index k) {
  Eigen::VectorX<T> v = a.col(k).tail(a.rows() - k);
  v(0) += v.norm() * (v(0) == T{0} ? T{1} : v(0) / std::abs(v(0)));
  v.normalize();
  for (Index j = k; j < a.cols(); ++j) {
    auto x = a.col(j).tail(v.size());
    x -= T{T{2} * v.dot(x)} * v;
  }
}

/// Takes [A I] to [R Qᵀ], and solves.
Extended by_pivoted_qr(const MatrixXd& tall) {
  const Index m = tall.rows();
  const Index n = tall.cols();
  Extended both(m, n + m);
  both << tall.cast<long double>(), Extended::Identity(m, m);
  std::vector<Index> pivots(n);
  for (Index k = 0; k < n; ++k) {
    both.block(k, k, m - k, n - k).colwise().squaredNorm().maxCoeff(&pivots[k]);
    both.col(k).swap(both.col(k + pivots[k]));
    reflect(both, k);
  }
  Extended inverse = both.topRightCorner(n, m).transpose();
  for (Index k = n - 1; k >= 0; --k) {
    const Index later = n - 1 - k;
    for (Index j = n - later; j < n; ++j) {
      inverse.col(k) -= both(k, j) * inverse.col(j);
    }
    inverse.col(k) /= both(k, k);
  }
  for (Index k = n - 1; k >= 0; --k) {
    inverse.col(k).swap(inverse.col(k + pivots[k]));
  }
  return inverse.transpose();
}

Extended extended_product(const Extended& a, bool transposed, const Extended& x) {
  return transposed ? Extended(a.transpose().lazyProduct(x)) : Extended(a.lazyProduct(x));
}

}  // namespace

PseudoInverse::PseudoInverse(const MatrixXd& tall, bool carefully) {
  const VectorXd sizes = tall.cwiseAbs().rowwise().maxCoeff();
  std::vector<Index> order(tall.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index i) { return sizes(i); });
  const MatrixXd sorted = tall(order, Eigen::all);
  if (carefully) {
    extended_.resize(tall.cols(), tall.rows());
    extended_(Eigen::all, order) = by_pivoted_qr(sorted);
    rounded_ = extended_.cast<double>();
  } else {
    rounded_.resize(tall.cols(), tall.rows());
    rounded_(Eigen::all, order) = pseudo_inverse_by_lapack(sorted);
  }
}

MatrixXd PseudoInverse::times(const MatrixXd& x, bool transposed) const {
  return extended_.size() == 0
             ? product(rounded_, transposed, x)
             : extended_product(extended_, transposed, x.cast<long double>()).cast<double>();
}

MatrixXd PseudoInverse::correction(const MatrixXd& f, const MatrixXd& g) const {
  if (extended_.size() == 0) {
    return times(f - times(g, true));
  }
  const Extended half = extended_product(extended_, true, g.cast<long double>());
  return extended_product(extended_, false, f.cast<long double>() - half).cast<double>();
}

std::complex<long double> log_determinant_of(const MatrixXcd& tall) {
  Eigen::MatrixX<std::complex<long double>> r = tall.cast<std::complex<long double>>();
  std::complex<long double> sum = 0;
  for (Index k = 0; k < r.cols(); ++k) {
    Index i = 0;
    Index j = 0;
    r.bottomRightCorner(r.rows() - k, r.cols() - k).cwiseAbs2().maxCoeff(&i, &j);
    r.row(k).swap(r.row(k + i));
    r.col(k).swap(r.col(k + j));
    reflect(r, k);
    // Each exchange and each reflection has the determinant −1.
    sum += std::log((i == 0) == (j == 0) ? -r(k, k) : r(k, k));
  }
  return sum;
}
