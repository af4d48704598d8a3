// Row and column scaling of a square matrix, as in Higham, Pranesh and Zounon (2019).
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "hone/factor/determinant.hpp"
#include "hone/factor/host_vectors.hpp"
#include "hone/refine/column.hpp"
#include "hone/system/matching.hpp"
#include "hone/system/units.hpp"

namespace hone::detail {

/// What the normwise backward error needs to know of Â = R A C.
///
/// The caller's own norms can overflow, so they are taken with R and C replaced by their least
/// elements, which cancel in the backward error.
template <class Real>
struct SystemNorms {
  Slot<Real> rows{};
  Slot<Real> cols{};
  /// ‖A‖∞ times both least scales.
  double relative = 0;
  /// ‖Â‖∞
  double equilibrated = 0;

  /// From the norms of an iterate and of its residual. It leaves out the componentwise test.
  Errors errors_of(const Norms& x, const Norms& r) const {
    if (!std::isfinite(x.largest) || !std::isfinite(r.largest)) {
      return {};
    }
    const double root = std::sqrt(rows.count);
    // The residual's own rounding errors can hide this much, even where it comes out as zero.
    const double rounding = unit_roundoff / 2 * x.two() / root;
    return {.finite = true,
            .caller = relative_size(r.callers / relative * (cols.least * cols.unit), x.callers),
            .equilibrated = relative_size(r.largest / equilibrated, x.largest),
            .residual = r.two(),
            .remaining = r.largest,
            .noise = r.two() / root + rounding,
            .rounding = rounding,
            .size = x.callers,
            .inverse_norm = x.two()};
  }
};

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
    has_matched_ = false;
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

  /// Whether a matching gives clearly better scales, which `take_matched_scales` then sets. It
  /// takes a copy of A on the host, and so is only tried where the columns differ in size.
  bool has_better_scales() {
    constexpr double clear_gain = 8;
    if (std::exchange(has_matched_, true)) {
      return matched_.has_value();
    }
    matched_.reset();
    lane_.row_magnitudes(a_.transpose(), Summed::moduli, vector(largest).data(),
                         vector(sums).data());
    if (are_spread(lane_, vector(largest), wide_spread) ||
        are_spread(lane_, vector(col_scales), wide_spread)) {
      matched_ = match_exponents(matrix_on_host<WideOf<T>>(lane_, Ridged<OperatorOf<L, T>>{a_}));
    }
    const double present = sum_of_exponents(lane_, vector(row_scales).data(), a_.rows()) +
                           sum_of_exponents(lane_, vector(col_scales).data(), a_.rows());
    if (matched_ && (matched_->rows.sum() + matched_->cols.sum() < present + clear_gain ||
                     matched_->rows.cwiseAbs().cwiseMax(matched_->cols.cwiseAbs()).maxCoeff() >
                         IdealExponent<Real>::widest)) {
      matched_.reset();
    }
    return matched_.has_value();
  }

  void take_matched_scales() {
    if (has_better_scales()) {
      const auto power = [](double exponent) { return static_cast<Real>(std::exp2(exponent)); };
      from_host(lane_, matched_->rows.unaryExpr(power).eval(), vector(row_scales));
      from_host(lane_, matched_->cols.unaryExpr(power).eval(), vector(col_scales));
      matched_.reset();
      norms_ = {};
    }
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

  bool scale_diagonal(bool keep) {
    copy_diagonal(lane_, a_, vector(largest).data());
    plainly_indefinite_ =
        reduce_column(lane_, a_.rows(), LargestNegated<Real>{{}, vector(largest).data()}) >= 0;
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
    SystemNorms<Real> norms{Slot<Real>{0, n, a.row_scales}.measured(lane_),
                            Slot<Real>{0, n, a.col_scales}.measured(lane_)};
    const double caller_norm = largest_modulus(lane_, vector(caller_sums));
    const bool sums_serve = !adjoint_matrix && std::isfinite(caller_norm);
    if (sums_serve) {
      norms.relative = caller_norm * norms.rows.least * norms.cols.least;
    } else {
      fill(lane_, vector(uniform_rows), static_cast<Real>(norms.rows.least));
      fill(lane_, vector(uniform_cols), static_cast<Real>(norms.cols.least));
      norms.relative =
          infinity_norm(a.scaled_by(vector(uniform_rows).data(), vector(uniform_cols).data()));
    }
    if (sums_serve && norms.cols.largest == norms.cols.least) {
      const LargestProduct<Real> scaled_sums{{}, a.row_scales, vector(caller_sums).data()};
      norms.equilibrated = reduce_column(lane_, n, scaled_sums) * norms.cols.least;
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
  bool has_matched_ = false;
  std::optional<ScaleExponents> matched_;
  /// Of Â and of Âᴴ, once they have been needed.
  std::array<std::optional<SystemNorms<Real>>, 2> norms_;
};

}  // namespace hone::detail
