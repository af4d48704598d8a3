#pragma once

#include <cstdint>

#include "hone/cuda/kernels/kernel.hpp"

namespace hone::detail {

/// B ← T⁻¹B in a single launch, for a lower triangle of any order and a few FP64 columns.
///
/// Each block takes a block row: xᵢ = Tᵢᵢ⁻¹ (bᵢ − Σ Tᵢₖ xₖ). It uses each xₖ as soon as that
/// arrives in the mailbox. Rows go to blocks in the order in which they start, so a block only ever
/// waits for one that is running. Tᵢᵢ is inverted meanwhile, in FP64. An inverse leaves a residual
/// of u |Tᵢᵢ||Tᵢᵢ⁻¹||Tᵢᵢ||xᵢ|, so it is only used where that is far below the rounding of T to
/// FP32, and never for an FP64 triangle.
template <class F, Layout Stored>
struct SolveChainKernel {
  using W = WideOf<F>;
  static constexpr Occupancy occupancy{.blocks = std::is_same_v<F, W> ? 2 : 3};
  static constexpr int order = 64 / parts_in<F>;
  static constexpr int columns = columns_per_pass;
  /// A row's terms are dealt out to this many threads.
  static constexpr int shares = 8;
  static constexpr int row_gap = block_threads / shares;
  static constexpr int rows_per_thread = order / row_gap;
  static constexpr int terms_per_thread = order / shares;
  /// A NaN that no result is allowed to be.
  static constexpr std::uint64_t not_yet = ~std::uint64_t{0};

  /// Of the elements of |Tᵢᵢ||Tᵢᵢ⁻¹|. It keeps the backward error below 2⁻³⁰.
  static constexpr double largest_growth = 0x1p16;

  using Vectors = W[columns][order];
  using Sums = W[rows_per_thread][columns];

  struct Shared {
    /// Tᵢᵢ⁻¹ is in the lower triangle, and the rest of Tᵢᵢ is transposed in the upper.
    W diagonal[order][order + 1];
    W partial[shares][columns * order + 2];
    /// Steps use the two copies in turn.
    Vectors x[2];
    unsigned ticket;
    /// Whether a column of the inverse has grown too much.
    bool grown[order];
  };

  Strided<const F> t;
  bool conjugated;
  bool unit_diagonal;
  Strided<W> b;
  Index n;
  Index cols;
  /// Every bit of these two starts as one. The mailbox has a word for each real number of B.
  unsigned* tickets;
  std::uint64_t* mailbox;

  LaunchShape shape() const { return {ceil_div(n, order) * ceil_div(cols, columns)}; }

  /// A thread's first row and first term in a tile. Neighbours read neighbouring elements.
  HONE_DEVICE static int row_of(int index) {
    return Stored == Layout::column_major ? index % row_gap : index / shares;
  }
  HONE_DEVICE static int share_of(int index) {
    return Stored == Layout::column_major ? index / row_gap : index % shares;
  }

  template <class Thread>
  HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const int index = thread.index();
    if (index == 0) {
      shared.ticket = thread.count_up(tickets) + 1;
    }
    thread.sync_block();
    const auto groups = static_cast<unsigned>((cols + columns - 1) / columns);
    const Index top = Index{shared.ticket / groups} * order;
    // The element of B that this thread fetches, and in the end stores.
    const int i = index % order;
    const int c = index / order;
    const Index j = Index{shared.ticket % groups} * columns + c;
    const bool has_column = c < columns && j < cols;
    const W own = has_column && top + i < n ? b(top + i, j) : W{0};
    load_diagonal(index, top, shared);
    thread.sync_block();
    const bool inverted = !std::is_same_v<F, W> && invert_diagonal(thread, shared);

    Sums sums = {};
    HONE_DEVICE_LOOP
    for (Index left = 0; left < top; left += order) {
      F tile[rows_per_thread][terms_per_thread];
      load(top + row_of(index), left + share_of(index), tile);
      Vectors& x = shared.x[left / order % 2];
      if (c < columns) {
        x[c][i] = has_column ? receive(thread, left + i, j, top - left) : W{0};
      }
      thread.sync_block();
      add_products(index, x, sums, [&](int r, int q) {
        return static_cast<W>(conjugate_if(conjugated, tile[r][q]));
      });
    }
    const W rest = own - total(thread, sums, shared);
    const W solution =
        inverted ? apply_inverse(thread, rest, shared) : substitute(thread, rest, shared);
    if (has_column && top + i < n) {
      send(thread, top + i, j, solution);
      b(top + i, j) = solution;
    }
  }

  HONE_DEVICE void load(Index i, Index k, F (&tile)[rows_per_thread][terms_per_thread]) const {
    HONE_DEVICE_UNROLL
    for (int r = 0; r < rows_per_thread; ++r) {
      const F* row = &t(least(i + r * row_gap, n - 1), k);
      HONE_DEVICE_UNROLL
      for (int q = 0; q < terms_per_thread; ++q) {
        tile[r][q] = row[q * shares * t.col_step];
      }
    }
  }

  template <class Element>
  HONE_DEVICE static void add_products(int index, const Vectors& x, Sums& sums,
                                       const Element& element) {
    HONE_DEVICE_UNROLL
    for (int q = 0; q < terms_per_thread; ++q) {
      HONE_DEVICE_UNROLL
      for (int r = 0; r < rows_per_thread; ++r) {
        const W value = element(r, q);
        HONE_DEVICE_UNROLL
        for (int c = 0; c < columns; ++c) {
          sums[r][c] += value * x[c][share_of(index) + q * shares];
        }
      }
    }
  }

  /// Adds up the shares of this thread's element.
  template <class Thread>
  HONE_DEVICE static W total(const Thread& thread, const Sums& sums, Shared& shared) {
    const int index = thread.index();
    HONE_DEVICE_UNROLL
    for (int place = 0; place < rows_per_thread * columns; ++place) {
      const int r = place / columns;
      const int c = place % columns;
      shared.partial[share_of(index)][c * order + row_of(index) + r * row_gap] = sums[r][c];
    }
    thread.sync_block();
    W sum{0};
    HONE_DEVICE_UNROLL
    for (int share = 0; share < shares; ++share) {
      sum += shared.partial[share][least(index, columns * order - 1)];
    }
    return sum;
  }

  /// This thread's element of Tᵢᵢ⁻¹ times the threads' `rest`.
  template <class Thread>
  HONE_DEVICE static W apply_inverse(const Thread& thread, W rest, Shared& shared) {
    const int index = thread.index();
    if (index < columns * order) {
      shared.x[0][index / order][index % order] = rest;
    }
    thread.sync_block();
    Sums sums = {};
    add_products(index, shared.x[0], sums, [&](int r, int q) {
      const int i = row_of(index) + r * row_gap;
      const int k = share_of(index) + q * shares;
      return k <= i ? shared.diagonal[i][k] : W{0};
    });
    return total(thread, sums, shared);
  }

  /// The same by forward substitution, which is a barrier for every row.
  template <class Thread>
  HONE_DEVICE static W substitute(const Thread& thread, W rest, Shared& shared) {
    const int i = thread.index() % order;
    const int c = thread.index() / order;
    HONE_DEVICE_LOOP
    for (int k = 0; k < order; ++k) {
      if (c < columns && i == k) {
        rest = rest * shared.diagonal[k][k];
        shared.x[0][c][k] = rest;
      }
      thread.sync_block();
      if (c < columns && i > k) {
        rest -= shared.diagonal[k][i] * shared.x[0][c][k];
      }
    }
    return rest;
  }

  /// Beyond T, the block is the identity.
  HONE_DEVICE void load_diagonal(int index, Index top, Shared& shared) const {
    for (int place = index; place < order * order; place += block_threads) {
      const int i = Stored == Layout::column_major ? place % order : place / order;
      const int k = Stored == Layout::column_major ? place / order : place % order;
      if (k <= i) {
        const bool stored = top + i < n && (k < i || !unit_diagonal);
        const F value = stored ? conjugate_if(conjugated, t(top + i, top + k)) : F(k == i ? 1 : 0);
        shared.diagonal[k][i] = k == i ? W{1} / static_cast<W>(value) : static_cast<W>(value);
      }
    }
  }

  /// Each of the first threads solves for one column. Returns whether the inverse is fit to use.
  template <class Thread>
  HONE_DEVICE static bool invert_diagonal(const Thread& thread, Shared& shared) {
    const int j = thread.index();
    bool grown = false;
    HONE_DEVICE_LOOP
    for (int i = j + 1; i < order; ++i) {
      W sum{0};
      double size = 0;
      for (int k = j; k < i; ++k) {
        const W term = shared.diagonal[k][i] * shared.diagonal[k][j];
        sum -= term;
        size += sum_of_parts(term);
      }
      shared.diagonal[i][j] = sum * shared.diagonal[i][i];
      grown = grown || !(size <= largest_growth);
    }
    if (j < order) {
      shared.grown[j] = grown;
    }
    thread.sync_block();
    const bool any_grown = shared.grown[thread.lane()] || shared.grown[order - 1 - thread.lane()];
    return thread.warp_max(any_grown ? 1 : 0) == 0;
  }

  /// A block that is not next in the chain asks less often, and leaves the cache to one that is.
  template <class Thread>
  HONE_DEVICE W receive(const Thread& thread, Index i, Index j, Index rows_ahead) const {
    const bool urgent = rows_ahead <= 4 * order;
    double parts[2] = {};
    HONE_DEVICE_UNROLL
    for (int part = 0; part < parts_in<W>; ++part) {
      const std::uint64_t* box = mailbox + (i + j * n) * parts_in<W> + part;
      parts[part] = bit_cast<double>(thread.await(box, not_yet, urgent));
    }
    return from_parts<W>(parts[0], parts[1]);
  }

  template <class Thread>
  HONE_DEVICE void send(const Thread& thread, Index i, Index j, W value) const {
    HONE_DEVICE_UNROLL
    for (int part = 0; part < parts_in<W>; ++part) {
      const auto word =
          bit_cast<std::uint64_t>(part == 0 ? real_part(value) : imaginary_part(value));
      thread.publish(mailbox + (i + j * n) * parts_in<W> + part, word == not_yet ? word - 1 : word);
    }
  }
};

}  // namespace hone::detail
