// Row and column scaling of a square matrix, as in Higham, Pranesh and Zounon (2019).
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "hone/refine/square_test.hpp"
#include "hone/refine/units.hpp"

namespace hone::detail {

/// max x[i] · y[i]
template <class Real>
struct LargestProduct : MaxReduction {
  const Real* x;
  const Real* y;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const { return double{x[i]} * y[i]; }
};

/// max x[i] − |y[i]|
template <class Real>
struct LargestExcess : MaxReduction {
  const Real* x;
  const Real* y;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const { return x[i] - std::abs(y[i]); }
};

/// max −x[i]
template <class Real>
struct LargestNegated : MaxReduction {
  const Real* x;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const { return -x[i]; }
};

/// The largest ratio of a column's sum of squares to the square of its largest element.
template <class Real>
struct LargestSpread : MaxReduction {
  const Real* largest;
  const Real* squares;

  HONE_HOST_DEVICE Value operator()(Index i, Index /*j*/) const {
    return squares[i] / (double{largest[i]} * largest[i]);
  }
};

template <class T>
struct CopyDiagonal {
  ConstView<T> a;
  RealOf<T>* diagonal;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const { diagonal[i] = real_part(a(i, i)); }
};

template <Lane L, class T>
void copy_diagonal(L& lane, const ScaledView<T>& a, RealOf<T>* diagonal) {
  lane.for_each(a.rows(), 1, CopyDiagonal<T>{a.values, diagonal});
}

/// Â = R A C, in which every row and column has its largest magnitude near 1. It is never formed.
/// A Hermitian matrix gets R = C, and a diagonal near 1.
template <Lane L, class T>
class EquilibratedMatrix {
 public:
  using Real = RealOf<T>;

  EquilibratedMatrix(L& lane, Index n, bool weigh_columns)
      : lane_(lane), vectors_(lane, n, vector_count), weigh_columns_(weigh_columns) {}

  /// Returns whether the earlier matrix's scales were kept, as `keep` asks if they still suit.
  bool assign(const OperatorOf<L, T>& a, bool keep) {
    a_ = a;
    norms_ = {};
    finite_ = measure_rows(lane_, a, Summed::moduli, vector(largest), vector(caller_sums));
    if (!finite_) {
      return false;
    }
    kept_ = a.hermitian ? scale_diagonal(keep) : scale_rows_and_columns(keep);
    return kept_;
  }

  /// If not, nothing else here is defined.
  bool finite() const { return finite_; }

  /// A Hermitian matrix with a diagonal element that is not positive.
  bool plainly_indefinite() const { return plainly_indefinite_; }

  /// Whether one element of each column outweighs all the others in the 2-norm, as the diagonal
  /// does in an integral equation of the second kind. Most such matrices are well conditioned. It
  /// is false unless the columns were to be weighed.
  bool has_heavy_columns() const { return heavy_columns_; }

  /// A bound on the elements of Â, if a Hermitian one is definite.
  double element_bound() const {
    const double bound = std::exp2(kept_ ? 1 + allowed_drift : 1);
    return a_.hermitian ? bound * bound : bound;
  }

  /// Whether the scaling leaves the choice of pivots much as it is for A itself.
  bool keeps_pivots() const {
    constexpr double harmless_spread = 4;
    return a_.hermitian || !are_spread(lane_, vector(row_scales), harmless_spread);
  }

  OperatorOf<L, T> view(bool adjoint_matrix = false) const {
    const OperatorOf<L, T> scaled = a_.scaled_by(
        vector(row_scales).data(), vector(a_.hermitian ? row_scales : col_scales).data());
    return adjoint_matrix ? scaled.adjoint() : scaled;
  }

  const SystemNorms<Real>& norms(bool adjoint_matrix) {
    std::optional<SystemNorms<Real>>& norms = norms_[adjoint_matrix ? 1 : 0];
    if (!norms) {
      norms = measure(adjoint_matrix);
    }
    return *norms;
  }

 private:
  enum Vector {
    row_scales,
    col_scales,
    caller_sums,
    largest,
    sums,
    uniform_rows,
    uniform_cols,
    vector_count
  };

  MatrixView<Real> vector(Vector which) const { return vectors_.col(which); }

  double smallest(const Real* values) const {
    return -reduce_column(lane_, a_.rows(), LargestNegated<Real>{{}, values});
  }

  bool scale_diagonal(bool keep) {
    copy_diagonal(lane_, a_, vector(largest).data());
    plainly_indefinite_ = smallest(vector(largest).data()) <= 0;
    return choose_scales(lane_, {.sizes = vector(largest).data(), .power = 2}, vector(row_scales),
                         keep);
  }

  /// If each row's largest element is on the diagonal, no scaling beats that of the rows alone.
  bool may_have_mixed_units() {
    if (!are_spread(lane_, vector(largest), wide_spread)) {
      return false;
    }
    copy_diagonal(lane_, a_, vector(sums).data());
    return reduce_column(lane_, a_.rows(),
                         LargestExcess<Real>{{}, vector(largest).data(), vector(sums).data()}) > 0;
  }

  bool scale_rows_and_columns(bool keep) {
    const bool in_other_units =
        may_have_mixed_units() && UnitSearch<L, T>(lane_, a_).improve(vector(largest));
    keep = choose_scales(lane_, {.sizes = vector(largest).data()}, vector(row_scales), keep);
    lane_.row_magnitudes(a_.scaled_by(vector(row_scales).data(), nullptr).transpose(),
                         weigh_columns_ ? Summed::squares : Summed::moduli, vector(largest).data(),
                         vector(sums).data());
    if (weigh_columns_) {
      // The largest square is then at least twice the sum of the others.
      constexpr double widest_spread = 1.5;
      const LargestSpread<Real> spread{{}, vector(largest).data(), vector(sums).data()};
      heavy_columns_ = reduce_column(lane_, a_.rows(), spread) < widest_spread;
    }
    const int lowest = in_other_units ? -IdealExponent<Real>::widest : 0;
    return choose_scales(lane_, {.sizes = vector(largest).data(), .lowest = lowest},
                         vector(col_scales), keep);
  }

  double infinity_norm(const OperatorOf<L, T>& a) const {
    lane_.row_magnitudes(a, Summed::moduli, vector(largest).data(), vector(sums).data());
    return largest_modulus(lane_, vector(sums));
  }

  /// The first pass over A usually gives both norms. Otherwise each takes a pass of its own.
  SystemNorms<Real> measure(bool adjoint_matrix) const {
    const Index n = a_.rows();
    const OperatorOf<L, T> a = view(adjoint_matrix);
    SystemNorms<Real> norms{a.row_scales, a.col_scales, smallest(a.row_scales),
                            smallest(a.col_scales),
                            largest_modulus(lane_, ConstView<Real>(a.col_scales, n, 1))};
    const double caller_norm = largest_modulus(lane_, vector(caller_sums));
    const bool sums_serve = !adjoint_matrix && std::isfinite(caller_norm);
    if (sums_serve) {
      norms.relative = caller_norm * norms.least_row_scale * norms.least_col_scale;
    } else {
      fill(lane_, vector(uniform_rows), static_cast<Real>(norms.least_row_scale));
      fill(lane_, vector(uniform_cols), static_cast<Real>(norms.least_col_scale));
      norms.relative =
          infinity_norm(a.scaled_by(vector(uniform_rows).data(), vector(uniform_cols).data()));
    }
    if (sums_serve && norms.largest_col_scale == norms.least_col_scale) {
      const LargestProduct<Real> scaled_sums{{}, a.row_scales, vector(caller_sums).data()};
      norms.equilibrated = reduce_column(lane_, n, scaled_sums) * norms.least_col_scale;
    } else {
      norms.equilibrated = infinity_norm(a);
    }
    return norms;
  }

  L& lane_;
  OperatorOf<L, T> a_;
  Matrix<Real, L> vectors_;
  bool weigh_columns_;
  bool heavy_columns_ = false;
  bool finite_ = false;
  bool kept_ = false;
  bool plainly_indefinite_ = false;
  /// Of Â and of Âᴴ, once they have been needed.
  std::array<std::optional<SystemNorms<Real>>, 2> norms_;
};

}  // namespace hone::detail
