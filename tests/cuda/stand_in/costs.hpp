// What each call asks of a card, and what that should take.
#pragma once

#include <algorithm>
#include <hone/cuda/card.hpp>
#include <hone/cuda/kernels/side_by_side.hpp>
#include <hone/cuda/kernels/swap_rows.hpp>
#include <hone/cuda/tournament.hpp>
#include <hone/cuda/triangular.hpp>

namespace stand_in {

/// Of one launch.
struct Cost {
  double bytes = 0;
  double flops = 0;
  hone::Precision precision = hone::Precision::fp32;
  /// Columns of a cuSOLVER panel that each wait for the whole card, as LU's and QR's do.
  double searched_columns = 0;
  /// Steps that each wait for the last: through the shared memory of a block, and through the
  /// cache.
  double block_steps = 0;
  double chain_steps = 0;
};

/// An H100's, unless changed.
struct Prices {
  hone::detail::CardRates rates{650e12, 50e12, 50e12, 3e12};
  double launch = 5e-6;
  double host_wait = 15e-6;
  double searched_column = 8e-6;
  double block_step = 0.4e-6;
  double chain_step = 2e-6;

  /// Nothing overlaps: neither two streams, nor a launch with the work before it.
  double of(const Cost& cost) const {
    return launch + std::max(cost.bytes / rates.bytes, cost.flops / rates.flops(cost.precision)) +
           cost.searched_columns * searched_column + cost.block_steps * block_step +
           cost.chain_steps * chain_step;
  }
};

template <class Matrix>
double elements_of(const Matrix& a) {
  return static_cast<double>(a.rows() * a.cols());
}

template <class T>
inline constexpr double flops_per_product = hone::detail::is_complex<T> ? 8 : 2;

/// A functor is taken to read two FP64 numbers, and write one.
template <class Functor>
Cost cost_of(const hone::detail::ForEachKernel<Functor>& kernel) {
  return {24.0 * static_cast<double>(kernel.elements())};
}

template <class Reduction, class Sink>
Cost cost_of(const hone::detail::ReduceKernel<Reduction, Sink>& kernel) {
  return {static_cast<double>(kernel.terms * kernel.results) *
          std::max<double>(16, sizeof(typename Reduction::Value))};
}

template <class From, class To>
Cost cost_of(
    const hone::detail::StreamKernel<From, hone::detail::StoreConverted<From, To>>& kernel) {
  return {elements_of(kernel.a) * (sizeof(From) + sizeof(To))};
}

template <class T>
Cost cost_of(const hone::detail::StreamKernel<T, hone::detail::PackOperand<T>>& kernel) {
  constexpr int parts = hone::detail::parts_in<T>;
  const hone::detail::BlasFormat format = hone::detail::blas_format(kernel.sink.slice);
  const hone::Index written =
      format.bytes * format.slices() * parts * (kernel.sink.is_left ? parts : 1);
  return {elements_of(kernel.a) * static_cast<double>(sizeof(T) + written)};
}

/// Each FP64 instruction takes the time of two flops. Two scale an element.
template <class T, class Term, hone::Layout Stored>
Cost cost_of(const hone::detail::RowsKernel<T, Term, Stored>& kernel) {
  const double elements = elements_of(kernel.a) / (kernel.side == hone::detail::Side::all ? 1 : 2);
  double per_column = 3;
  if constexpr (requires { kernel.term.summation; }) {
    per_column = kernel.term.summation == hone::detail::Summation::plain ? 1.25 : 2.75;
  }
  const double instructions =
      static_cast<double>(kernel.column_groups) * (2 + Term::columns * per_column);
  return {elements * sizeof(T) + elements_of(kernel.partial) * sizeof(typename Term::Value),
          elements * instructions * flops_per_product<T>, hone::Precision::fp64};
}

template <class T>
Cost cost_of(const hone::detail::SwapRowsKernel<T>& kernel) {
  return {.bytes = 4.0 * kernel.count * static_cast<double>(kernel.cols) * sizeof(T),
          .block_steps = kernel.count / 32.0};
}

template <class F>
Cost cost_of(const hone::detail::RoundKernel<F>& kernel) {
  const auto width = static_cast<double>(kernel.players.values.cols());
  const double elements = elements_of(kernel.players.values);
  return {.bytes = elements * sizeof(F),
          .flops = elements * width * flops_per_product<F>,
          .block_steps = width};
}

template <class F>
Cost cost_of(const hone::detail::PromoteKernel<F>& kernel) {
  return {4.0 * kernel.order * static_cast<double>(kernel.a.cols()) * sizeof(F)};
}

template <class F>
Cost cost_of(const hone::detail::EliminateKernel<F>& kernel) {
  return {2 * elements_of(kernel.a) * sizeof(F),
          elements_of(kernel.a) * kernel.width * flops_per_product<F>};
}

template <class F, class Solve>
Cost cost_of(const hone::detail::SolvePanelKernel<F, Solve>& kernel) {
  const auto order = static_cast<double>(kernel.b.rows());
  return {.bytes = 2 * elements_of(kernel.b) * sizeof(F),
          .flops = elements_of(kernel.b) * order / 2 * flops_per_product<F>,
          .block_steps = order / 8};
}

template <class F, hone::Layout Stored>
Cost cost_of(const hone::detail::SolveChainKernel<F, Stored>& kernel) {
  const auto n = static_cast<double>(kernel.n);
  const auto columns = static_cast<double>(hone::detail::round_up(kernel.cols, kernel.columns));
  const double conversions = columns / kernel.columns;
  return {.bytes = n * n / 2 * sizeof(F),
          .flops = n * n / 2 * (columns + conversions) * flops_per_product<F>,
          .precision = hone::Precision::fp64,
          .block_steps = 2.0 * kernel.order,
          .chain_steps = n / kernel.order};
}

template <class First, class Second>
Cost cost_of(const hone::detail::SideBySideKernel<First, Second>& kernel) {
  const Cost first = cost_of(kernel.first);
  const Cost second = cost_of(kernel.second);
  return {first.bytes + second.bytes, first.flops + second.flops, first.precision};
}

}  // namespace stand_in
