// Reductions in at most two launches: one deals the terms out in shares, and one combines those.
#pragma once

#include <algorithm>
#include <bit>

#include "hone/core/backend.hpp"
#include "hone/cuda/kernels/reduce.hpp"
#include "hone/cuda/queue.hpp"

namespace hone::detail {

/// Enough to fill a large card several times over.
inline constexpr Index wanted_warps = 8192;

template <class Value>
struct StoreShare {
  MatrixView<Value> partial;

  HONE_HOST_DEVICE void operator()(Index result, Index share, const Value& value) const {
    in_column(partial, result, share) = value;
  }
};

/// A row of `partial` for each result, and a column for each share.
template <class Reduction>
struct ReadShares {
  using Value = typename Reduction::Value;

  MatrixView<Value> partial;

  HONE_HOST_DEVICE static Value identity() { return Reduction::identity(); }
  HONE_HOST_DEVICE static Value combine(const Value& a, const Value& b) {
    return Reduction::combine(a, b);
  }
  HONE_HOST_DEVICE Value operator()(Index share, Index result) const {
    return in_column(partial, result, share);
  }
};

/// The threads that should take this many terms between them.
inline int lanes_for(Index terms) {
  constexpr Index least_terms = 4;
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::clamp<Index>(terms / least_terms, 1, warp_threads))));
}

/// sink(result, 0, that result's shares combined)
template <class Reduction, class Q, class Sink>
void combine_shares(Q& queue, MatrixView<typename Reduction::Value> partial, const Sink& sink) {
  queue.launch(ReduceKernel<ReadShares<Reduction>, Sink>{
      {partial}, partial.cols(), partial.rows(), 1, lanes_for(partial.cols()), sink});
}

/// results[j] ← reduction(i, j) combined over i.
template <class Q, class Reduction, class Value>
void reduce_columns(Q& queue, const Reduction& reduction, Index rows, Index cols, Value* results) {
  constexpr Index least_share = 256;
  constexpr Index most_shares = 256;
  const Index shares =
      std::clamp<Index>(std::min(rows / least_share, wanted_warps / cols), 1, most_shares);
  const MatrixView<Value> whole(results, cols, 1);
  const MatrixView<Value> partial =
      shares == 1 ? whole : queue.partial_sums.template matrix<Value>(cols, shares);
  queue.launch(ReduceKernel<Reduction, StoreShare<Value>>{
      reduction, rows, cols, shares, lanes_for(rows), {partial}});
  if (shares > 1) {
    combine_shares<Reduction>(queue, partial, StoreShare<Value>{whole});
  }
}

/// One launch of `RowsKernel`.
template <class T, class Term>
class RowsPass {
 public:
  RowsPass(const ScaledView<T>& a, Side side, Index cols)
      : a_(a), side_(side), column_groups_(ceil_div(cols, Term::columns)) {
    share_terms_ = a.values.row_major() ? share_terms<Kernel<Layout::row_major>>()
                                        : share_terms<Kernel<Layout::column_major>>();
  }

  Index shares() const { return ceil_div(a_.cols(), share_terms_); }

  /// Calls use(the kernel that suits the matrix's layout).
  template <class Use>
  void with_kernel(const Term& term, MatrixView<typename Term::Value> partial,
                   const Use& use) const {
    if (a_.values.row_major()) {
      use(Kernel<Layout::row_major>{a_, side_, term, column_groups_, share_terms_, partial});
    } else {
      use(Kernel<Layout::column_major>{a_, side_, term, column_groups_, share_terms_, partial});
    }
  }

 private:
  template <Layout Stored>
  using Kernel = RowsKernel<T, Term, Stored>;

  /// Shares that are too short would make more traffic than the matrix does.
  template <class K>
  Index share_terms() const {
    constexpr Index least_runs = 8;
    constexpr Index most_shares = 512;
    const Index warps_per_share = column_groups_ * ceil_div(a_.rows(), K::warp_rows);
    const Index shares = std::min(ceil_div(wanted_warps, warps_per_share), most_shares);
    return std::max(ceil_div(a_.cols(), shares * K::warp_terms), least_runs) * K::warp_terms;
  }

  ScaledView<T> a_;
  Side side_;
  Index column_groups_;
  Index share_terms_;
};

/// Calls sink(i + c · rows, 0, the terms of row i and column c combined), for `cols` columns.
template <class Q, class T, class Term, class Sink>
void reduce_rows(Q& queue, const ScaledView<T>& a, Index cols, const Term& term, const Sink& sink) {
  if (a.values.empty() || cols == 0) {
    return;
  }
  const RowsPass<T, Term> stored(a, a.hermitian ? Side::stored : Side::all, cols);
  const RowsPass<T, Term> mirrored(
      {a.values.transpose(), a.row_scales, a.col_scales, !a.conjugated}, Side::mirrored, cols);
  const Index shares = stored.shares() + (a.hermitian ? mirrored.shares() : 0);
  const auto partial =
      queue.partial_sums.template matrix<typename Term::Value>(a.rows() * cols, shares);
  const auto launch = [&](const auto& kernel) { queue.launch(kernel); };
  stored.with_kernel(term, partial.col_range(0, stored.shares()), launch);
  if (a.hermitian) {
    mirrored.with_kernel(term, partial.col_range(stored.shares(), mirrored.shares()), launch);
  }
  combine_shares<Term>(queue, partial, sink);
}

}  // namespace hone::detail
