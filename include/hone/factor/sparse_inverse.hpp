// An approximate inverse of a matrix from points and a kernel, in O(n²) work or less.
//
// A head of rows, spread over all the points, is eliminated exactly. That leaves a Schur complement
// S whose inverse is close to sparse, since the head screens distant points from each other. So
// each group B of close rows is eliminated against its nearest earlier rows N alone:
//
//     S⁻¹ ≈ Σ [−S_NN⁻¹S_NB; I] (S_BB − S_BN S_NN⁻¹S_NB)⁻¹ [−S_BN S_NN⁻¹  I] = Σ G₁ᴴG₀.
//
// That is exact if N has all the earlier rows, and is positive definite if every block is (Vecchia,
// 1988; Kolotilina and Yeremin, 1993; Schäfer, Katzfuss and Owhadi, 2021; Zhao and others, 2024).
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <optional>
#include <vector>

#include "hone/factor/eliminated_head.hpp"
#include "hone/factor/factors.hpp"
#include "hone/factor/neighbourhoods.hpp"
#include "hone/factor/row_distances.hpp"

namespace hone::detail {

/// The head has at most some 500 rows, which keeps the work to O(n²). More neighbours save steps,
/// and so pay more as A grows. The sizes were measured on Zen 3.
inline SparseShape sparse_shape(Index n) {
  constexpr Index most_in_head = 512;
  constexpr Index group = 128;
  const auto run =
      static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(ceil_div(n, most_in_head))));
  return {std::clamp<Index>(run, 16, group), group, std::min<Index>(96 + n / 64, 320)};
}

/// For real elements and both sides.
inline double sparse_elements(Index n) {
  const auto [run, group, neighbours] = sparse_shape(n);
  const Index per_row = n / run + group + neighbours;
  return 2 * static_cast<double>(n * per_row);
}

inline double sparse_flops(Index n) {
  const auto [run, group, neighbours] = sparse_shape(n);
  const Index head = n / run;
  const Index order = group + neighbours;
  const Index per_row = head * head + order * order * (head + order) / group;
  return 2 * static_cast<double>(n * per_row);
}

template <Lane L, class W, bool Hermitian>
class SparseInverse final : public Factors<L, W> {
  using F = SingleOf<W>;
  template <class E>
  using Dense = TwoSidedFactors<L, E, Hermitian>;
  static constexpr int sides = Dense<W>::sides;

 public:
  SparseInverse(L& /*lane*/, Index n, Index /*cols*/) : n_(n) {}

  /// It ends as `too_slow` if the rows do not seem to stand for points.
  template <class T, class KeepGoing>
  Factored factor(L& lane, const PrincipalSubmatrix<T>& a, SparseShape shape,
                  const KeepGoing& keep_going) {
    const Neighbourhoods near(lane, n_, RowDistances<T>(a), shape);
    const Index in_head = std::ssize(near.coarse_head()) + std::ssize(near.fine_head());
    Factored result{.sparse_elements = sides * n_ * (in_head + shape.group + shape.neighbours)};
    if (!near.are_coherent()) {
      result.failure = Ending::too_slow;
    } else if (!head_.eliminate(lane, a, near.coarse_head(), near.fine_head())) {
      result.failure = Ending::zero_pivot;
    } else {
      result.failure = eliminate_groups(lane, a, near, shape, keep_going);
    }
    return result;
  }

  void solve(L& lane, bool adjoint_solve, MatrixView<W> b, MatrixView<W> x) override {
    const int side = adjoint_solve ? sides - 1 : 0;
    head_.solve_forward(lane, side, b);
    solve_with_groups(lane, side, b, x);
    head_.solve_backward(lane, side, x);
  }

  /// The caller's rows are never interchanged.
  std::vector<Index> row_order(L& /*lane*/) override { return in_order(n_); }

 private:
  struct Group {
    /// N, and then B.
    std::vector<Index> rows;
    std::array<MatrixView<F>, sides> g;
  };

  template <class T, class KeepGoing>
  std::optional<Ending> eliminate_groups(L& lane, const PrincipalSubmatrix<T>& a,
                                         const Neighbourhoods<RowDistances<T>>& near,
                                         SparseShape shape, const KeepGoing& keep_going) {
    constexpr Index reports = 4;
    const Index count = near.groups();
    groups_.resize(static_cast<std::size_t>(count));
    for (Matrix<F, L>& g : g_) {
      g.resize(lane, count * shape.group, shape.group + shape.neighbours, L::factor_layout);
    }
    std::atomic<bool> is_sound = true;
    for (Index first = 0, end = 0; first < count && is_sound; first = end) {
      end = std::min(first + ceil_div(count, reports), count);
      lane.share_out(end - first, [&](L& own, Index number) {
        if (!eliminate_group(own, a, near, first + number, (first + number) * shape.group)) {
          is_sound = false;
        }
      });
      if (!keep_going(static_cast<double>(end) / static_cast<double>(count))) {
        return Ending::cancelled;
      }
    }
    return is_sound ? std::nullopt : std::optional(Ending::zero_pivot);
  }

  /// s ← A on these rows and columns, of which q are neighbours, or its upper triangle.
  template <class T>
  static void gather_blocks(const PrincipalSubmatrix<T>& a, std::span<const Index> rows, Index q,
                            MatrixView<W> s) {
    const Index m = s.rows() - q;
    std::fill_n(s.data(), s.rows() * s.leading_dimension(), W{0});
    a.gather(0, rows.first(q), rows.first(q), s.block(0, 0, q, q), Hermitian);
    a.gather(0, rows.first(q), rows.last(m), s.block(0, q, q, m));
    a.gather(0, rows.last(m), rows.last(m), s.block(q, q, m, m), Hermitian);
    if constexpr (!Hermitian) {
      a.gather(0, rows.last(m), rows.first(q), s.block(q, 0, m, q));
    }
  }

  /// Its G goes to the rows of `g_` from `place` on. Returns false after a breakdown.
  template <class T>
  bool eliminate_group(L& lane, const PrincipalSubmatrix<T>& a,
                       const Neighbourhoods<RowDistances<T>>& near, Index number, Index place) {
    Group& group = groups_[number];
    const std::vector<Index> own = near.members(number);
    group.rows = near.neighbours(number);
    const Index q = std::ssize(group.rows);
    const Index m = std::ssize(own);
    group.rows.insert(group.rows.end(), own.begin(), own.end());
    if (m == 0) {
      group = {};
      return true;
    }
    for (int side = 0; side < sides; ++side) {
      group.g[side] = g_[side].view().block(place, 0, m, q + m);
    }
    const Matrix<W, L> wide(lane, q + m, q + m, L::factor_layout);
    gather_blocks(a, group.rows, q, wide.view());
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    head_.subtract_coarse(lane, group.rows, wide.view());
    if (finish_in_single(lane, wide.view(), q, group)) {
      return true;
    }
    head_.subtract_fine(lane, group.rows, wide.view());
    return invert(lane, wide.view(), q, group);
  }

  /// `wide` is S, but for the fine rows of the head. Returns false if the roundings of FP32 come
  /// near a pivot, as they do where points lie very close.
  bool finish_in_single(L& lane, ConstView<W> wide, Index q, const Group& group) const {
    constexpr double clearance = 16;
    const Matrix<F, L> s(lane, wide.rows(), wide.cols(), L::factor_layout);
    lane.copy(unscaled(wide), s.view());
    const double rounding = roundoff_of<F> * diagonal_extremes(s.view()).second;
    head_.subtract_fine(lane, group.rows, s.view());
    return invert(lane, s.view(), q, group) &&
           std::pow(diagonal_extremes(s.view()).first, Hermitian ? 2 : 1) >= clearance * rounding;
  }

  /// The least and the largest modulus.
  static std::pair<double, double> diagonal_extremes(ConstView<F> s) {
    std::pair extremes(infinity, 0.0);
    for (Index i = 0; i < s.rows(); ++i) {
      const double size = modulus(s(i, i));
      extremes = {std::min(extremes.first, size), std::max(extremes.second, size)};
    }
    return extremes;
  }

  /// Finds the group's G from S, and leaves the pivots on the diagonal of that.
  template <class E>
  static bool invert(L& lane, MatrixView<E> s, Index q, const Group& group) {
    const Index m = s.rows() - q;
    const Matrix<E, L> storage(lane, sides * m, q + m, L::factor_layout);
    const std::array g{storage.view().row_range(0, m),
                       storage.view().row_range((sides - 1) * m, m)};
    Dense<E> of_members;
    if ((q > 0 && !eliminate_neighbours(lane, s, q, g)) ||
        !of_members.factor(lane, s.block(q, q, m, m))) {
      return false;
    }
    for (int side = 0; side < sides; ++side) {
      set_to_identity(lane, g[side].col_range(q, m).transpose());
      of_members.solve_first(lane, side, g[side]);
      lane.copy(unscaled(g[side]), group.g[side]);
    }
    return true;
  }

  /// S_BB ← S_BB − S_BN S_NN⁻¹S_NB, and the first q columns of G₀ ← −S_BN S_NN⁻¹.
  template <class E>
  static bool eliminate_neighbours(L& lane, MatrixView<E> s, Index q,
                                   const std::array<MatrixView<E>, 2>& g) {
    const Index m = s.rows() - q;
    Dense<E> of_neighbours;
    if (!of_neighbours.factor(lane, s.block(0, 0, q, q))) {
      return false;
    }
    const Matrix<E, L> turned(lane, Hermitian ? 0 : q, m, L::factor_layout);
    const std::array<MatrixView<E>, 2> coupling{s.block(0, q, q, m), turned.view()};
    if constexpr (!Hermitian) {
      lane.copy(adjoint(s.block(q, 0, m, q)), coupling[1]);
    }
    for (int side = 0; side < sides; ++side) {
      of_neighbours.solve_first(lane, side, coupling[side]);
    }
    lane.gemm(own_precision<E>, -1, adjoint(coupling[sides - 1]), unscaled(coupling[0]), 1,
              s.block(q, q, m, m));
    for (int side = 0; side < sides; ++side) {
      of_neighbours.solve_second(lane, side, coupling[side]);
      lane.for_each(m, q, Scale<E>{coupling[side].transpose(), -1, coupling[side].transpose()});
      lane.copy(adjoint(coupling[side]), g[Dense<W>::other(side)].col_range(0, q));
    }
    return true;
  }

  /// x ← Σ G₁ᴴG₀ b. The terms overlap, and so are added in order afterwards.
  void solve_with_groups(L& lane, int side, ConstView<W> b, MatrixView<W> x) {
    const Index longest = g_[0].view().cols();
    terms_.resize(lane, 2 * longest, b.cols() * std::ssize(groups_));
    const auto term_of = [&](Index number, Index first, Index rows) {
      return terms_.view().block(first, number * b.cols(), rows, b.cols());
    };
    lane.share_out(std::ssize(groups_), [&](L& own, Index number) {
      const Group& group = groups_[number];
      const MatrixView<W> term = term_of(number, 0, std::ssize(group.rows));
      const MatrixView<W> half = term_of(number, longest, group.g[side].rows());
      own.for_each(term.rows(), b.cols(), PermuteRows<W>{group.rows.data(), false, b, term});
      fill(own, half, 0);
      own.multiply(1, unscaled(group.g[side]), term, half);
      fill(own, term, 0);
      own.multiply(1, adjoint(group.g[Dense<W>::other(side)]), half, term);
    });
    fill(lane, x, 0);
    for (Index number = 0; number < std::ssize(groups_); ++number) {
      const std::vector<Index>& rows = groups_[number].rows;
      const MatrixView<W> term = term_of(number, 0, std::ssize(rows));
      for (Index j = 0; j < b.cols(); ++j) {
        for (Index i = 0; i < term.rows(); ++i) {
          x(rows[i], j) += term(i, j);
        }
      }
    }
  }

  Index n_;
  EliminatedHead<L, W, Hermitian> head_;
  std::array<Matrix<F, L>, sides> g_;
  std::vector<Group> groups_;
  Matrix<W, L> terms_;
};

}  // namespace hone::detail
