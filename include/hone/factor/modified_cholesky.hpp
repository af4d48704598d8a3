// The Cholesky factor of K ± v vᴴ, or of K with one more row and column, in O(n²) from K = RᴴR.
//
// Each starts from p = R⁻ᴴv. Plane rotations that p determines then take [R; vᴴ] to [R′; 0] for an
// update, and [R; 0] to [R′; vᴴ] for a downdate (Gill, Golub, Murray and Saunders, 1974; LINPACK's
// chdd). Both are orthogonal, so their errors are small against each column of R (Stewart, 1979).
#pragma once

#include <cmath>
#include <memory>

#include "hone/factor/factors.hpp"
#include "hone/factor/host_vectors.hpp"

namespace hone::detail {

/// [rᵢ; xᴴ] ← [cᵢ sᵢ; −s̄ᵢ cᵢ] [rᵢ; xᴴ] for each row rᵢ of a strip that starts on R's diagonal: from
/// the top for an update, and from the bottom for a downdate. A call does one column.
template <class T, class W = WideOf<T>>
struct RotateStrip {
  /// c, and then s.
  ConstView<W> rotations;
  bool downdate;
  MatrixView<T> strip;
  W* x;

  HONE_HOST_DEVICE void operator()(Index j, Index /*unused*/) const {
    const Index rows = j < strip.rows() ? j + 1 : strip.rows();
    W carried = conjugate_if(true, x[j]);
    for (Index k = 0; k < rows; ++k) {
      const Index i = downdate ? rows - 1 - k : k;
      const double c = real_part(rotations(i, 0));
      const W s = rotations(i, 1);
      const auto r = static_cast<W>(strip(i, j));
      // On the diagonal, an update's sum is r / c. In that form it stays real and positive.
      strip(i, j) = static_cast<T>(i == j && !downdate ? r / c : r * c + s * carried);
      carried = carried * c - conjugate_if(true, s) * r;
    }
    x[j] = conjugate_if(true, carried);
  }
};

/// M = RᴴR, in the caller's own units. A copy shares the storage, which only `append` may then
/// change. After any status but `ok`, R means nothing.
template <Lane L, class T>
class ModifiedCholesky final : public Factors<L, WideOf<T>> {
  using W = WideOf<T>;
  using HostVector = Eigen::VectorX<StandardOf<W>>;

 public:
  /// Copies the upper triangle, into storage for a factor of order `capacity`.
  ModifiedCholesky(L& lane, const ScaledView<T>& from, Index capacity)
      : n_(from.rows()), storage_(std::make_shared<Storage>()) {
    constexpr Index block = 256;
    storage_->r.resize(lane, capacity, capacity, L::factor_layout);
    storage_->used = n_;
    for (Index k = 0; k < n_; k += block) {
      const Index height = std::min(block, n_ - k);
      lane.copy(from.block(k, k, height, n_ - k), r().block(k, k, height, n_ - k));
    }
  }

  /// What lies below the diagonal means nothing.
  MatrixView<T> r() const { return storage_->r.view().block(0, 0, n_, n_); }

  /// Whether the storage has that many more columns, which no other factor has taken.
  bool has_room_for(Index order) const {
    return storage_->used == n_ && order <= storage_->r.view().rows();
  }

  void solve(L& lane, bool /*adjoint_solve*/, MatrixView<W> b, MatrixView<W> x) override {
    lane.copy(unscaled(b), x);
    solve_upper(lane, r(), true, x);
    solve_upper(lane, r(), false, x);
  }

  /// M ← M + v vᴴ, or M − v vᴴ.
  Status rotate(L& lane, ConstView<T> v, bool downdate) {
    const Matrix<W, L> work(lane, n_, 3);
    const MatrixView<W> x = work.col(2);
    const HostVector p = solve_lower(lane, v, x);
    if (!p.allFinite()) {
      return Status::non_finite;
    }
    const double length = p.stableNorm();
    if (downdate && length >= 1) {
      return Status::not_positive_definite;
    }
    HostVector c(n_);
    HostVector s(n_);
    double radius = downdate ? std::sqrt((1 - length) * (1 + length)) : 1;
    for (Index k = 0; k < n_; ++k) {
      const Index i = downdate ? n_ - 1 - k : k;
      const double next = std::hypot(radius, std::abs(p(i)));
      c(i) = radius / next;
      s(i) = (downdate ? -p(i) : p(i)) / next;
      radius = next;
    }
    from_host(lane, c, work.col(0));
    from_host(lane, s, work.col(1));
    downdate ? fill(lane, x, 0) : lane.copy(unscaled(v), x);

    constexpr Index height = 8;
    const Index strips = ceil_div(n_, height);
    for (Index k = 0; k < strips; ++k) {
      const Index first = (downdate ? strips - 1 - k : k) * height;
      const Index rows = std::min(height, n_ - first);
      lane.for_each(n_ - first, 1,
                    RotateStrip<T>{work.view().block(first, 0, rows, 2), downdate,
                                   r().block(first, first, rows, n_ - first), x.data() + first});
    }
    return Status::ok;
  }

  /// M ← [M v; vᴴ δ], whose factor is [R p; 0 √(δ − pᴴp)].
  Status append(L& lane, ConstView<T> v, double corner) {
    const Matrix<W, L> p(lane, n_, 1);
    const HostVector host = solve_lower(lane, v, p.view());
    if (!host.allFinite() || !std::isfinite(corner)) {
      return Status::non_finite;
    }
    const double pivot = corner - host.squaredNorm();
    if (pivot <= 0) {
      return Status::not_positive_definite;
    }
    storage_->used = ++n_;
    lane.copy(unscaled(p.view()), r().block(0, n_ - 1, n_ - 1, 1));
    fill(lane, r().block(n_ - 1, n_ - 1, 1, 1), from_parts<T>(std::sqrt(pivot), 0));
    return Status::ok;
  }

 private:
  struct Storage {
    Matrix<T, L> r;
    Index used = 0;
  };

  /// p ← R⁻ᴴv, and a copy for the host.
  HostVector solve_lower(L& lane, ConstView<T> v, MatrixView<W> p) const {
    if (n_ == 0) {
      return {};
    }
    lane.copy(unscaled(v), p);
    solve_upper(lane, r(), true, p);
    return to_host(lane, p);
  }

  Index n_;
  std::shared_ptr<Storage> storage_;
};

}  // namespace hone::detail
