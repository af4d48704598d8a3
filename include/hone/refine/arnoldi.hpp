// Flexible GMRES for one right-hand side (Saad, 1993). The caller applies A and the
// preconditioner, so that several right-hand sides can share each pass over memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "hone/core/matrix.hpp"

namespace hone::detail {

/// min ‖βe₁ − H y‖₂ for a growing Hessenberg matrix H, by Givens rotations. It lives on the host.
template <class W>
class HessenbergLeastSquares {
 public:
  void reserve(std::size_t columns) {
    triangle_.reserve(columns * (columns + 1) / 2);
    rotations_.reserve(columns);
    rhs_.reserve(columns + 1);
  }

  double residual_norm() const { return modulus(rhs_.back()); }

  void start(double beta) {
    triangle_.clear();
    rotations_.clear();
    rhs_.assign(1, beta);
  }

  /// Appends column j of H, which has j + 2 entries and is used up.
  void append(std::span<W> column) {
    const std::size_t j = rotations_.size();
    for (std::size_t i = 0; i < j; ++i) {
      rotations_[i].apply(column[i], column[i + 1]);
    }
    const double length = std::hypot(modulus(column[j]), modulus(column[j + 1]));
    rotations_.push_back({column[j] / length, column[j + 1] / length});
    column[j] = length;
    triangle_.insert(triangle_.end(), column.begin(), column.end() - 1);
    rhs_.push_back(0);
    rotations_[j].apply(rhs_[j], rhs_[j + 1]);
  }

  void solution(std::vector<W>& y) const {
    y.assign(rhs_.begin(), rhs_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      const W* column = &triangle_[j * (j + 1) / 2];
      y[j] /= column[j];
      for (std::size_t i = 0; i < j; ++i) {
        y[i] -= column[i] * y[j];
      }
    }
  }

  /// βe₁ − H y
  void residual(std::vector<W>& r) const {
    r.assign(rhs_.size(), 0);
    r.back() = rhs_.back();
    for (std::size_t i = rotations_.size(); i-- > 0;) {
      Rotation{conjugate(rotations_[i].cosine), -rotations_[i].sine}.apply(r[i], r[i + 1]);
    }
  }

 private:
  struct Rotation {
    W cosine;
    W sine;

    void apply(W& a, W& b) const {
      const W rotated = conjugate(cosine) * a + conjugate(sine) * b;
      b = cosine * b - sine * a;
      a = rotated;
    }
  };

  /// The rotated H, column after column.
  std::vector<W> triangle_;
  std::vector<Rotation> rotations_;
  std::vector<W> rhs_;
};

/// The Cholesky factor of a growing Hermitian matrix. It lives on the host.
template <class W>
class GrowingCholesky {
 public:
  void start() { triangle_.clear(); }

  /// Appends a column down to the diagonal, which is used up. Returns whether the matrix is still
  /// positive definite.
  bool append(std::span<W> column) {
    double pivot = real_part(column.back());
    for (std::size_t j = 0; j + 1 < column.size(); ++j) {
      const W* earlier = &triangle_[j * (j + 1) / 2];
      for (std::size_t i = 0; i < j; ++i) {
        column[j] -= conjugate(earlier[i]) * column[i];
      }
      column[j] /= earlier[j];
      pivot -= squared_modulus(column[j]);
    }
    column.back() = std::sqrt(pivot);
    triangle_.insert(triangle_.end(), column.begin(), column.end());
    return pivot > 0;
  }

 private:
  std::vector<W> triangle_;
};

/// A Z = V H, where V is orthonormal and zⱼ = M⁻¹vⱼ. The z and the v may differ in length.
template <Lane L, class W>
class Arnoldi {
 public:
  /// Begins a cycle from x₀ and its residual.
  void start(L& lane, ConstView<W> x, ConstView<W> r) {
    size_ = 0;
    x0_.resize(lane, x.rows(), 1);
    if (v_.view().rows() != r.rows()) {
      v_ = {};
      grow(lane, r.rows());
    }
    lane.copy(unscaled(x), x0_.view());
    // In two steps, since the squares of r could underflow.
    const double largest = std::max(largest_modulus(lane, r), smallest_normal<W>);
    lane.for_each(r.rows(), 1, Scale<W>{r, 1 / largest, v_.col(0)});
    beta_ = largest * normalise(lane, v_.col(0), v_.col(0));
    small_.start(beta_);
    curvature_.start();
  }

  /// Rounding has used up what one cycle can gain, or there was no residual to begin with.
  bool exhausted() const { return !(small_.residual_norm() > unit_roundoff * beta_); }

  /// The residual's norm, over that at the start.
  double reduction() const { return small_.residual_norm() / beta_; }

  /// The vector that the caller preconditions next.
  ConstView<W> next_direction() const { return v_.col(size_); }

  /// Takes z = M⁻¹ · next_direction() and w = A z, which it uses up. If A must be `definite`, it
  /// returns whether ZᴴA Z is. While that holds, GMRES leaves any part of the residual that lies
  /// along a negative eigenvector of A M⁻¹, since the roots of its polynomial are positive.
  bool extend(L& lane, ConstView<W> z, MatrixView<W> w, bool definite) {
    if (size_ + 1 == capacity()) {
      grow(lane, w.rows());
    }
    lane.copy(unscaled(z), z_.col(size_));
    ++size_;
    if (definite) {
      project(lane, z_, w);
      if (!curvature_.append(host_)) {
        return false;
      }
    }
    column_.assign(static_cast<std::size_t>(size_) + 1, 0);
    // Classical Gram–Schmidt twice is as good as the modified form, and is two matrix products.
    project_out(lane, w);
    project_out(lane, w);
    column_.back() = normalise(lane, w, v_.col(size_));
    small_.append(column_);
    return true;
  }

  /// x ← x₀ + Z y, and r ← V (βe₁ − H y), which is b − A x but for rounding.
  void iterate(L& lane, MatrixView<W> x, MatrixView<W> r) {
    small_.solution(host_);
    lane.copy(unscaled(x0_.view()), x);
    add_combination(lane, z_, x);
    small_.residual(host_);
    fill(lane, r, 0);
    add_combination(lane, v_, r);
  }

 private:
  /// Returns ‖w‖₂. A zero stays zero.
  static double normalise(L& lane, ConstView<W> w, MatrixView<W> to) {
    const double length = two_norm(lane, w);
    lane.for_each(w.rows(), 1, Scale<W>{w, length > 0 ? 1 / length : 0, to});
    return length;
  }

  /// Returns Bᴴw, and leaves it in `host_` too.
  MatrixView<W> project(L& lane, const Matrix<W, L>& basis, ConstView<W> w) {
    const MatrixView<W> h = coefficients_.view().row_range(0, size_);
    fill(lane, h, 0);
    lane.multiply(1, adjoint(basis.first_cols(size_)), w, h);
    host_.resize(static_cast<std::size_t>(size_));
    lane.download(h.data(), host_);
    return h;
  }

  /// w ← w − V Vᴴw, adding Vᴴw to the new column of H.
  void project_out(L& lane, MatrixView<W> w) {
    lane.multiply(-1, unscaled(v_.first_cols(size_)), project(lane, v_, w), w);
    for (std::size_t i = 0; i < host_.size(); ++i) {
      column_[i] += host_[i];
    }
  }

  /// to ← to + vectors · host_
  void add_combination(L& lane, const Matrix<W, L>& vectors, MatrixView<W> to) {
    const Index count = std::ssize(host_);
    lane.upload(host_, coefficients_.data());
    lane.multiply(1, unscaled(vectors.first_cols(count)), coefficients_.view().row_range(0, count),
                  to);
  }

  Index capacity() const { return v_.view().cols(); }

  /// Most cycles are short, so room is made as it is needed. A failure changes nothing.
  void grow(L& lane, Index v_rows) {
    constexpr Index first_capacity = 24;

    const Index larger = std::max(2 * capacity(), first_capacity);
    Matrix<W, L> v(lane, v_rows, larger);
    Matrix<W, L> z(lane, x0_.view().rows(), larger);
    small_.reserve(larger);
    column_.reserve(larger);
    host_.reserve(larger);
    coefficients_ = Matrix<W, L>(lane, larger, 1);
    if (size_ > 0) {
      lane.copy(unscaled(v_.first_cols(size_ + 1)), v.first_cols(size_ + 1));
      lane.copy(unscaled(z_.first_cols(size_)), z.first_cols(size_));
    }
    v_ = std::move(v);
    z_ = std::move(z);
  }

  Index size_ = 0;
  double beta_ = 0;

  Matrix<W, L> x0_;
  Matrix<W, L> v_;
  Matrix<W, L> z_;
  Matrix<W, L> coefficients_;
  HessenbergLeastSquares<W> small_;
  GrowingCholesky<W> curvature_;
  std::vector<W> column_;
  std::vector<W> host_;
};

}  // namespace hone::detail
