// Rounded factors in two bytes for each element, and solves with them.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "hone/cpu/round_factor.hpp"
#include "hone/cpu/triangular.hpp"

namespace hone::detail {

/// The factors as square blocks, in the first half of the memory that they were found in. Those on
/// the diagonal stay in `F`, and the others are integers with a scale for each row and column.
/// Blocks of L are transposed, so every solve is with an upper triangle T: U, R or Lᵀ.
template <class F>
class RoundedTriangles {
 public:
  using W = WideOf<F>;

  /// With more columns, a solve expands the triangle piece by piece.
  static constexpr Index most_columns = 8;
  /// With fewer in a row, the blocks at the edge waste too much.
  static constexpr Index least_blocks = 8;

  /// `factors` is row-major, and was rounded `depth` rows at a time. A failure leaves it as it was.
  void store(CpuContext& cpu, Precision precision, FactorPart part, MatrixView<F> factors,
             Index depth) {
    n_ = factors.rows();
    depth_ = depth;
    keep_diagonal(cpu, precision, part, factors);
    // A row of blocks may only overwrite those that have been read, so the first two go elsewhere.
    const IntegerLimits limits = factor_format(cpu, precision).limits;
    const Index row_words = blocks() * block_words();
    words_ = cpu.expanded.get<float>(2 * row_words);
    store_rows(cpu, limits, part, factors, {0, 2});
    const float* first_rows = std::exchange(words_, as_real(factors).data());
    std::memcpy(words_, first_rows, 2 * row_words * sizeof(float));
    for (Index done = 2; done < blocks();) {
      const Index end =
          std::min(done * depth * as_real(factors).leading_dimension() / row_words, blocks());
      store_rows(cpu, limits, part, factors, {done, end - done});
      done = end;
    }
  }

  /// Gives the system the pages of `factors` that are no longer needed.
  void release_rest(MatrixView<F> factors) const {
    release_pages(words_ + blocks() * blocks() * block_words(), &factors(n_ - 1, 0));
  }

  /// B ← T⁻¹B or T⁻ᴴB, where T is L if it has a unit diagonal.
  void solve(CpuContext& cpu, TriangularPart part, bool adjoint_solve, MatrixView<W> b) const {
    conjugate_if_wanted(cpu, adjoint_solve, b);
    if (b.cols() > most_columns || b.row_major()) {
      solve_in_either<F>(cpu, part.approximate, b, [&](auto x) { solve_expanding(cpu, part, x); });
    } else {
      for (Index step = 0; step < blocks(); ++step) {
        part.lower ? substitute_forward(cpu, part, step, b)
                   : substitute_back(cpu, part, blocks() - 1 - step, b);
      }
    }
    conjugate_if_wanted(cpu, adjoint_solve, b);
  }

 private:
  Index blocks() const { return ceil_div(n_, depth_); }
  Index block_words() const { return depth_ * parts_in<F> / 2 * (depth_ + 2); }
  Range rows(Index s) const { return piece(s, depth_, n_); }
  /// The columns after diagonal block s.
  Range rest(Index s) const { return {rows(s).end(), n_ - rows(s).end()}; }

  /// Row s of T's blocks, from this column of its rest on, which starts a block.
  IntegerStrip strip(bool of_l, Index s, Index col = 0) const {
    const Index step = (of_l ? blocks() : 1) * block_words();
    const Index before = col < rest(s).count ? 1 + col / depth_ : 0;
    return {words_ + s * (blocks() + 1) * block_words() + before * step, depth_,
            depth_ * parts_in<F>, step};
  }

  MatrixView<F> diagonal(bool of_l, Index s) const {
    return {diagonals_.data() + s * depth_ * depth_, rows(s).count, rows(s).count, depth_,
            of_l ? Layout::column_major : Layout::row_major};
  }

  /// L D has the integers of L, and D⁻¹U those of U. So the weights of one are the other's scales.
  const float* row_scales(bool of_l, Index s) const {
    return &balance_[(of_l ? n_ : 0) + s * depth_];
  }

  void keep_diagonal(const CpuContext& cpu, Precision precision, FactorPart part,
                     ConstView<F> factors) {
    balance_.resize(static_cast<std::size_t>(2 * n_));
    if (diagonals_.size() < n_ * depth_) {
      diagonals_ = HostBuffer<F>(n_ * depth_);
    }
    for (Index s = 0; s < blocks(); ++s) {
      const auto [first, count] = rows(s);
      copy_block(*cpu.kernels, unscaled(factors.block(first, first, count, count)),
                 diagonal(false, s));
      const Balance own = balance_by_pivots<F>(cpu, precision, part, diagonal(false, s));
      std::copy_n(own.left.data(), count, &balance_[first]);
      std::copy_n(own.right.data(), count, &balance_[n_ + first]);
    }
  }

  void store_rows(CpuContext& cpu, IntegerLimits limits, FactorPart part, ConstView<F> factors,
                  Range some) const {
    constexpr Index run = 32;
    const Index runs = ceil_div(blocks(), run);
    const Index width = strip_width<F>(cpu);
    cpu.team.run(some.count * runs, n_ * depth_, [&](Index task, Scratch& scratch) {
      const MatrixView<F> staged(scratch.get<F>(depth_ * width), depth_, width, Layout::row_major);
      const Index i = some.first + task / runs;
      const Range cols = piece(task % runs, run, blocks());
      for (Index j = part == FactorPart::r ? std::max(i, cols.first) : cols.first; j < cols.end();
           ++j) {
        const ConstView<F> block =
            factors.block(i * depth_, j * depth_, rows(i).count, rows(j).count);
        const auto weighted = unscaled(j < i ? block.transpose() : block)
                                  .scaled_by(row_scales(j > i, std::min(i, j)), nullptr);
        for (Index k = 0; i != j && k < weighted.cols(); k += width) {
          copy_padded(*cpu.kernels,
                      weighted.block(0, k, depth_, std::min(width, weighted.cols() - k)), staged);
          float* words =
              words_ + (i * blocks() + j) * block_words() + k * parts_in<F> / 2 * (depth_ + 2);
          in_family(*cpu.kernels, [&](auto tag) { store_integers(tag, limits, staged, words); });
        }
      }
    });
  }

  static void conjugate_if_wanted(CpuContext& cpu, bool wanted, MatrixView<W> b) {
    if (is_complex<W> && wanted) {
      copy(cpu, adjoint(b).transpose(), b);
    }
  }

  Index task_length(const CpuContext& cpu, Index cols) const {
    constexpr Index longest = 4096;
    return cpu.team.share(cols, depth_, longest);
  }

  void substitute_forward(CpuContext& cpu, TriangularPart part, Index s, MatrixView<W> b) const {
    const MatrixView<W> x = b.row_range(rows(s).first, rows(s).count);
    solve_diagonal_block(cpu, part, unscaled(diagonal(part.unit_diagonal, s).transpose()), x);
    const MatrixView<W> scaled(cpu.panel.get<W>(x.rows() * x.cols()), x.rows(), x.cols());
    for (Index c = 0; c < x.cols(); ++c) {
      for (Index k = 0; k < x.rows(); ++k) {
        scaled(k, c) = x(k, c) * double{row_scales(part.unit_diagonal, s)[k]};
      }
    }
    const Index count = rest(s).count;
    cpu.team.run_pieces(count, task_length(cpu, count), count * depth_, [&](Range cols, Scratch&) {
      in_family(*cpu.kernels, [&](auto tag) {
        multiply_integers<W>(tag, strip(part.unit_diagonal, s, cols.first), scaled,
                             b.row_range(rest(s).first + cols.first, cols.count), nullptr);
      });
    });
  }

  void substitute_back(CpuContext& cpu, TriangularPart part, Index s, MatrixView<W> b) const {
    const MatrixView<W> x = b.row_range(rows(s).first, rows(s).count);
    const Index count = rest(s).count;
    const Index length = task_length(cpu, count);
    const Index shares = ceil_div(count, length) * b.cols();
    const MatrixView<W> sums(cpu.panel.get<W>(depth_ * shares), depth_, shares);
    cpu.team.run_pieces(count, length, count * depth_, [&](Range cols, Scratch& scratch) {
      in_family(*cpu.kernels, [&](auto tag) {
        multiply_integers<W>(
            tag, strip(part.unit_diagonal, s, cols.first),
            b.row_range(rest(s).first + cols.first, cols.count),
            sums.col_range(cols.first / length * b.cols(), b.cols()),
            scratch.get<double>(depth_ * decltype(tag)::strip_bytes / Index{sizeof(double)}));
      });
    });
    for (Index c = 0; c < shares; ++c) {
      for (Index k = 0, col = c % b.cols(); k < depth_; ++k) {
        x(k, col) -= sums(k, c) * double{row_scales(part.unit_diagonal, s)[k]};
      }
    }
    solve_diagonal_block(cpu, part, unscaled(diagonal(part.unit_diagonal, s)), x);
  }

  /// Some whole strips, from their diagonal on.
  MatrixView<F> expand(CpuContext& cpu, TriangularPart part, Range some) const {
    const Index cols = n_ - some.first;
    const Index stride = padded_length<F>(cols);
    const MatrixView<F> t(cpu.expanded.get<F>(some.count * stride), some.count, cols, stride,
                          Layout::row_major);
    cpu.team.run_pieces(some.count, depth_, some.count * cols, [&](Range own, Scratch&) {
      const Index s = (some.first + own.first) / depth_;
      copy_block(*cpu.kernels, unscaled(diagonal(part.unit_diagonal, s)),
                 t.block(own.first, own.first, own.count, own.count));
      in_family(*cpu.kernels, [&](auto tag) {
        expand_integers(tag, strip(part.unit_diagonal, s), row_scales(part.unit_diagonal, s),
                        as_real(t.block(own.first, own.end(), own.count, rest(s).count)));
      });
    });
    return t;
  }

  template <class X>
  void solve_expanding(CpuContext& cpu, TriangularPart part, MatrixView<X> b) const {
    const Index height = slab_depth / parts_in<F> / depth_ * depth_;
    const Index steps = ceil_div(n_, height);
    for (Index step = 0; step < steps; ++step) {
      const Range some = piece(part.lower ? step : steps - 1 - step, height, n_);
      const MatrixView<F> expanded = expand(cpu, part, some);
      const ScaledView<F> t = unscaled(part.lower ? expanded.transpose() : expanded);
      const MatrixView<X> x = b.row_range(some.first, n_ - some.first);
      const Range own{0, some.count};
      const Range others{some.count, x.rows() - some.count};
      if (!part.lower) {
        eliminate(cpu, t, others, own, x);
      }
      solve_triangular(cpu, part, t.block(0, 0, own.count, own.count), x.row_range(0, own.count));
      if (part.lower) {
        eliminate(cpu, t, own, others, x);
      }
    }
  }

  Index n_ = 0;
  Index depth_ = 1;
  HostBuffer<F> diagonals_;
  float* words_ = nullptr;
  /// D, and then D⁻¹.
  std::vector<float> balance_;
};

}  // namespace hone::detail
