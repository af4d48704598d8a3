// An approximate inverse of a matrix from points and a kernel, in O(n²) work or less.
//
// A head of rows, spread over all the points, is eliminated exactly:
//
//     A₁₁ = M₁M₂,    W₀ = M₁⁻¹A₁₂,    W₁ = M₂⁻ᴴA₂₁ᴴ,    S = A₂₂ − W₁ᴴW₀.
//
// S is never formed. Its inverse is close to sparse, since the head screens distant points from
// each other. So each group B of close rows is eliminated against its nearest earlier rows N alone:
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

#include "hone/factor/factors.hpp"
#include "hone/factor/neighbourhoods.hpp"
#include "hone/factor/row_distances.hpp"
#include "hone/factor/two_sided.hpp"

namespace hone::detail {

/// A lane whose memory is the host's, and whose threads can each take a task of their own.
template <class L>
concept SharesOut = requires(L& lane) {
  lane.share_out(0, any_task);
};

/// The head has at most a thousand rows, which keeps the work to O(n²). More neighbours save steps,
/// and so pay more as A grows. The sizes were measured on Zen 5.
inline SparseShape sparse_shape(Index n) {
  constexpr Index most_in_head = 1024;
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
  using Dense = TwoSidedFactors<L, W, Hermitian>;
  static constexpr int sides = Dense::sides;

 public:
  SparseInverse(L& /*lane*/, Index n, Index /*cols*/) : n_(n), every_row_(in_order(n)) {}

  /// It ends as `too_slow` if the rows do not seem to stand for points.
  template <class T, class KeepGoing>
  Factored factor(L& lane, const PrincipalSubmatrix<T>& a, SparseShape shape,
                  const KeepGoing& keep_going) {
    const Neighbourhoods near(n_, RowDistances<T>(a), shape);
    head_ = near.head();
    Factored result{.sparse_elements =
                        sides * n_ * (std::ssize(head_) + shape.group + shape.neighbours)};
    if (!near.are_coherent()) {
      result.failure = Ending::too_slow;
    } else if (!eliminate_head(lane, a)) {
      result.failure = Ending::zero_pivot;
    } else {
      result.failure = eliminate_groups(lane, a, near, shape, keep_going);
    }
    return result;
  }

  void solve(L& lane, bool adjoint_solve, MatrixView<W> b, MatrixView<W> x) override {
    const int side = adjoint_solve ? sides - 1 : 0;
    const Index k = std::ssize(head_);
    y_.resize(lane, k, b.cols());
    const MatrixView<W> y = y_.view();
    // y ← M₁⁻¹b₁, and x₂ ← S⁻¹(b₂ − W₁ᴴy)
    lane.for_each(k, b.cols(), PermuteRows<W>{head_.data(), false, b, y});
    head_factors_.solve_first(lane, side, y);
    lane.multiply(-1, adjoint(w_[Dense::other(side)].view()), y, b);
    solve_with_groups(lane, side, b, x);
    // x₁ ← M₂⁻¹(y − W₀x₂)
    lane.multiply(-1, unscaled(w_[side].view()), x, y);
    head_factors_.solve_second(lane, side, y);
    lane.for_each(k, b.cols(), PermuteRows<W>{head_.data(), true, y, x});
  }

  /// The caller's rows are never interchanged.
  std::vector<Index> row_order(L& /*lane*/) override { return every_row_; }

 private:
  struct Group {
    /// N, and then B.
    std::vector<Index> rows;
    std::array<MatrixView<W>, sides> g;
  };

  /// Calls task(a lane, some columns) for all the columns.
  template <class Task>
  void share_columns(L& lane, const Task& task) const {
    constexpr Index width = 256;
    lane.share_out(ceil_div(n_, width), [&](L& own, Index number) {
      task(own,
           std::span(every_row_).subspan(number * width, std::min(width, n_ - number * width)));
    });
  }

  /// W has a column for every row of A. Those of the head itself meet only zeros, or are not read.
  template <class T>
  bool eliminate_head(L& lane, const PrincipalSubmatrix<T>& a) {
    const Index k = std::ssize(head_);
    a11_.resize(lane, k, k, L::factor_layout);
    for (Matrix<W, L>& w : w_) {
      w.resize(lane, k, n_);
    }
    a.gather(0, head_, head_, a11_.view());
    if (!head_factors_.factor(lane, a11_.view())) {
      return false;
    }
    share_columns(lane, [&](L& own, std::span<const Index> cols) {
      const Matrix<W, L> block(own, k, std::ssize(cols), L::factor_layout);
      for (int side = 0; side < sides; ++side) {
        a.gather(side, head_, cols, block.view());
        head_factors_.solve_first(own, side, block.view());
        own.copy(unscaled(block.view()), w_[side].view().col_range(cols.front(), std::ssize(cols)));
      }
    });
    return true;
  }

  template <class T, class KeepGoing>
  std::optional<Ending> eliminate_groups(L& lane, const PrincipalSubmatrix<T>& a,
                                         const Neighbourhoods<RowDistances<T>>& near,
                                         SparseShape shape, const KeepGoing& keep_going) {
    constexpr Index reports = 4;
    const Index count = near.groups();
    groups_.resize(static_cast<std::size_t>(count));
    for (Matrix<W, L>& g : g_) {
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

  /// s ← S on these rows and columns, of which q are neighbours, or its upper triangle.
  template <class T>
  void form_schur_complement(L& lane, const PrincipalSubmatrix<T>& a, std::span<const Index> rows,
                             Index q, MatrixView<W> s) const {
    const Index k = std::ssize(head_);
    constexpr Index deepest = 256 / parts_in<W>;
    const Index depth = ceil_div(k, ceil_div(k, deepest));
    const Matrix<W, L> picked(lane, depth, sides * s.cols());
    const Index m = s.rows() - q;
    a.gather(0, rows.first(q), rows.first(q), s.block(0, 0, q, q), Hermitian);
    a.gather(0, rows.first(q), rows.last(m), s.block(0, q, q, m));
    a.gather(0, rows.last(m), rows.last(m), s.block(q, q, m, m), Hermitian);
    if constexpr (!Hermitian) {
      a.gather(0, rows.last(m), rows.first(q), s.block(q, 0, m, q));
    }
    for (Index first = 0; first < k; first += depth) {
      const MatrixView<W> slab = picked.view().row_range(0, std::min(depth, k - first));
      for (Index j = 0; j < slab.cols(); ++j) {
        std::copy_n(&w_[j / s.cols()].view()(first, rows[j % s.cols()]), slab.rows(), &slab(0, j));
      }
      const auto product =
          lane.pack(Precision::fp64, adjoint(slab.col_range((sides - 1) * s.cols(), s.cols())),
                    unscaled(slab.col_range(0, s.cols())));
      Hermitian ? lane.subtract_upper_product(product, 0, s) : lane.subtract_product(product, 0, s);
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
      set_to_identity(lane, group.g[side].col_range(q, m).transpose());
    }
    const Matrix<W, L> s(lane, q + m, q + m, L::factor_layout);
    std::fill_n(s.data(), (q + m) * s.view().leading_dimension(), W{0});
    form_schur_complement(lane, a, group.rows, q, s.view());
    Dense of_members;
    if ((q > 0 && !eliminate_neighbours(lane, s.view(), q, group)) ||
        !of_members.factor(lane, s.view().block(q, q, m, m))) {
      return false;
    }
    for (int side = 0; side < sides; ++side) {
      of_members.solve_first(lane, side, group.g[side]);
    }
    return true;
  }

  /// S_BB ← S_BB − S_BN S_NN⁻¹S_NB, and the first q columns of G₀ ← −S_BN S_NN⁻¹.
  static bool eliminate_neighbours(L& lane, MatrixView<W> s, Index q, const Group& group) {
    const Index m = s.rows() - q;
    Dense of_neighbours;
    if (!of_neighbours.factor(lane, s.block(0, 0, q, q))) {
      return false;
    }
    const Matrix<W, L> turned(lane, Hermitian ? 0 : q, m, L::factor_layout);
    const std::array<MatrixView<W>, 2> coupling{s.block(0, q, q, m), turned.view()};
    if constexpr (!Hermitian) {
      lane.copy(adjoint(s.block(q, 0, m, q)), coupling[1]);
    }
    for (int side = 0; side < sides; ++side) {
      of_neighbours.solve_first(lane, side, coupling[side]);
    }
    lane.gemm(Precision::fp64, -1, adjoint(coupling[sides - 1]), unscaled(coupling[0]), 1,
              s.block(q, q, m, m));
    for (int side = 0; side < sides; ++side) {
      of_neighbours.solve_second(lane, side, coupling[side]);
      lane.for_each(m, q, Scale<W>{coupling[side].transpose(), -1, coupling[side].transpose()});
      lane.copy(adjoint(coupling[side]), group.g[Dense::other(side)].col_range(0, q));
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
      own.multiply(1, adjoint(group.g[Dense::other(side)]), half, term);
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
  std::vector<Index> every_row_;
  std::vector<Index> head_;
  Matrix<W, L> a11_;
  Dense head_factors_;
  std::array<Matrix<W, L>, sides> w_;
  std::array<Matrix<W, L>, sides> g_;
  std::vector<Group> groups_;
  Matrix<W, L> y_;
  Matrix<W, L> terms_;
};

}  // namespace hone::detail
