#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "hone/core/extended_sum.hpp"
#include "hone/cpu/lane.hpp"
#include "hone/mpi/distributed_view.hpp"
#include "hone/mpi/whole_vectors.hpp"

namespace hone::detail {

/// The fastest set that every rank has. One with a faster set need not have all the slower ones.
template <class Has>
InstructionSet fastest_on_all(const Communicator& ranks, const Has& has) {
  unsigned sets = 0;
  for (std::size_t set = 0; set < instruction_sets.size(); ++set) {
    sets |= has(static_cast<InstructionSet>(set)) ? 1U << set : 0;
  }
  ranks.combine(std::span(&sets, 1), [](unsigned& common, unsigned own) { common &= own; });
  return static_cast<InstructionSet>(std::bit_width(sets) - 1);
}

struct MpiPolicy : CpuPolicy {
  bool narrow_products;

  Rates rates() const {
    Rates rates = CpuPolicy::rates();
    rates.flops[index_of(rates.fastest)] *= narrow_products ? 1 : 0;
    // The distributed factors always solve in FP64.
    rates.approximate_solve_share = 1;
    rates.residual_cost = Rates{}.residual_cost;
    return rates;
  }
};

/// A CPU lane whose operations also take a block-cyclic matrix, collectively.
///
/// Every rank repeats the work on the vectors. With the same kernels and the same sums from the
/// others, each gets the same bits, and so takes the same decisions.
class MpiLane : public CpuLane {
 public:
  /// Without `narrow_products`, the cost model is told that there are none. MPI_THREAD_SINGLE
  /// allows a process no second thread.
  MpiLane(const Grid& grid, int threads, bool narrow_products)
      : CpuLane(common_kernels(grid), mpi_thread_level() == MPI_THREAD_SINGLE ? 1 : threads),
        grid_(grid),
        narrow_products_(narrow_products) {}

  using CpuLane::multiply;
  using CpuLane::multiply_compensated;
  using CpuLane::multiply_squares;
  using CpuLane::row_magnitudes;
  using CpuLane::subtract_exactly;

  const Grid& grid() const { return grid_; }
  MpiPolicy policy() const { return {CpuLane::policy(), narrow_products_}; }

  Kernel kernel(Precision precision) const {
    if (precision == Precision::fp32 || precision == Precision::fp64) {
      return {precision == Precision::fp32 ? "scalapack fp32" : "scalapack fp64", true};
    }
    return CpuLane::kernel(precision);
  }

  template <class T, class Real>
  void row_magnitudes(const DistributedView<T>& a, Summed summed, Real* largest, Real* sums) {
    std::fill_n(largest, a.rows(), 0);
    std::fill_n(sums, a.rows(), 0);
    LocalShare(a).for_each_part([&](const ScaledView<T>& part, Indices rows, Indices /*cols*/) {
      const Block<Real> own(part.rows(), 2);
      row_magnitudes(part, summed, &own.view(0, 0), &own.view(0, 1));
      for (Index i = 0; i < part.rows(); ++i) {
        largest[rows[i]] = std::max(largest[rows[i]], own.view(i, 0));
        sums[rows[i]] += own.view(i, 1);
      }
    });
    grid_.all.combine(std::span(largest, a.rows()),
                      [](Real& most, Real other) { most = std::max(most, other); });
    grid_.all.sum(std::span(sums, a.rows()));
  }

  template <class T, class W>
  void multiply(double alpha, const DistributedView<T>& a, Input<W> x, MatrixView<W> y) {
    add_parts(a, x, y, [&](const ScaledView<T>& part, ConstView<W> in, MatrixView<W> out) {
      multiply(alpha, part, in, out);
    });
  }

  template <class T, class W>
  void multiply_squares(const DistributedView<T>& a, Input<W> x, MatrixView<W> y) {
    add_parts(a, x, y, [&](const ScaledView<T>& part, ConstView<W> in, MatrixView<W> out) {
      multiply_squares(part, in, out);
    });
  }

  /// Each part's product is rounded once more than on one machine. Their sum is exact.
  template <class T, class W>
  void multiply_compensated(double alpha, const DistributedView<T>& a, Input<W> x,
                            MatrixView<W> y) {
    const MatrixView<double> parts = as_real(y);
    Block<TwoWords> total(parts.rows(), parts.cols());
    LocalShare(a).for_each_part([&](const ScaledView<T>& part, Indices rows, Indices cols) {
      const Block<W> own(part.rows(), y.cols());
      multiply_compensated(alpha, part, pick_rows(x, cols).view, own.view);
      for (Index j = 0; j < y.cols(); ++j) {
        for (Index i = 0; i < as_real(own.view).rows(); ++i) {
          total.view(real_row<W>(rows, i), j) += {as_real(own.view)(i, j), 0};
        }
      }
    });
    grid_.all.sum(std::span(total.values));
    for_each(parts.rows(), parts.cols(), [&](Index i, Index j) {
      total.view(i, j) += {parts(i, j), 0};
      parts(i, j) = total.view(i, j).sum + total.view(i, j).error;
    });
  }

  template <class T, class W>
  void subtract_exactly(const DistributedView<T>& a, Input<W> x, MatrixView<W> sums) {
    std::vector<ExtendedSum> total(static_cast<std::size_t>(as_real(sums).rows()));
    LocalShare(a).for_each_part([&](const ScaledView<T>& part, Indices rows, Indices cols) {
      const Block<W> own(part.rows(), sum_words);
      subtract_exactly(part, pick_rows(x, cols).view, own.view);
      for (Index i = 0; i < as_real(own.view).rows(); ++i) {
        total[real_row<W>(rows, i)].add(ExtendedSum::load(as_real(own.view), i));
      }
    });
    grid_.all.combine(std::span(total),
                      [](ExtendedSum& sum, const ExtendedSum& term) { sum.add(term); });
    for (Index i = 0; i < std::ssize(total); ++i) {
      total[i].add_to(as_real(sums), i);
    }
  }

 private:
  using Indices = std::span<const Index>;

  struct TwoWords {
    double sum = 0;
    double error = 0;

    void operator+=(const TwoWords& term) { error += two_sum(sum, term.sum) + term.error; }
  };

  /// y ← y + what product(part, its rows of x, zeros) gives for every part on every rank.
  template <class T, class W, class Product>
  void add_parts(const DistributedView<T>& a, Input<W> x, MatrixView<W> y, const Product& product) {
    Block<W> total(y.rows(), y.cols());
    LocalShare(a).for_each_part([&](const ScaledView<T>& part, Indices rows, Indices cols) {
      const Block<W> own(part.rows(), y.cols());
      product(part, pick_rows(x, cols).view, own.view);
      for (Index j = 0; j < y.cols(); ++j) {
        for (Index i = 0; i < part.rows(); ++i) {
          total.view(rows[i], j) += own.view(i, j);
        }
      }
    });
    grid_.all.sum(std::span(total.values));
    for_each(y.rows(), y.cols(), Add<W>{total.view, y});
  }

  /// The global row of a part's row i, where each counts real and imaginary parts apart.
  template <class W>
  static Index real_row(Indices rows, Index i) {
    return rows[i / parts_in<W>] * parts_in<W> + i % parts_in<W>;
  }

  static const KernelTable& common_kernels(const Grid& grid) {
    const auto is_allowed = [](InstructionSet set) {
      return set <= default_kernels().set && processor_has(set);
    };
    return kernels_of(fastest_on_all(grid.all, is_allowed));
  }

  Grid grid_;
  bool narrow_products_;
};

template <class T>
struct OperatorType<MpiLane, T> {
  using Type = DistributedView<T>;
};

template <class T>
void copy_diagonal(MpiLane& lane, const DistributedView<T>& a, RealOf<T>* diagonal) {
  std::fill_n(diagonal, a.rows(), 0);
  a.stored.for_each_diagonal([&](Index i, T element) { diagonal[i] = real_part(element); });
  lane.grid().all.sum(std::span(diagonal, a.rows()));
}

}  // namespace hone::detail
