// Which precision to factor in, from nominal rates. No clock is read, so the choice repeats.
#pragma once

#include <algorithm>

#include "hone/core/backend.hpp"
#include "hone/core/options.hpp"
#include "hone/refine/probes.hpp"
#include "hone/solve/rung.hpp"

namespace hone::detail {

/// The size of a problem, counted as if its elements were real.
struct Workload {
  Method method;
  /// The number of pivots.
  double order;
  double factor_flops;
  double stored_elements;
  /// What one step reads: of the factors, of A, and of each vector.
  double solve_elements;
  double product_elements;
  double vector_elements;
  /// The steps that a typical matrix takes, counting the first solve: with 16-bit products, with
  /// split ones, in FP32 below working precision, and in working precision.
  double narrow_steps;
  double split_steps;
  double single_steps;
  double working_steps;
  /// What shortcuts leave of the work, while there is a rung to fall back on: of factoring in the
  /// fastest precision, and of a solve's arithmetic.
  double narrow_share = 1;
  double solve_share = 1;
  /// The factorization whose panels that shortcut has.
  Method narrow_method = method;
};

/// Predicted times for one problem with some number of right-hand sides.
template <class T>
class CostModel {
 public:
  CostModel(const Rates& rates, const Workload& work, Index columns, const Options& options)
      : rates_(rates),
        work_(work),
        columns_(columns),
        solves_(options.accuracy == Accuracy::full ? full_accuracy_solves : 1),
        fallback_(options.fallback) {}

  /// The precision from which the whole solve should be quickest.
  Precision first_precision() const {
    Precision best = own_precision<T>;
    for (const Precision candidate : {Precision::fp32, rates_.middle, rates_.fastest}) {
      if (flop_rate(candidate) > 0 && candidate != best && total(candidate) < total(best)) {
        best = candidate;
      }
    }
    return best;
  }

  /// Whether to drop factors that are already there, and start from a higher rung.
  bool worth_refactoring(Precision current, Precision higher) const {
    return total(higher) < expected_steps(current) * step(current);
  }

  /// How many steps on this rung take as long as solving on the next.
  double affordable_steps(Precision current, Precision next) const {
    return total(next) / step(current);
  }

 private:
  static constexpr double parts = parts_in<T>;
  /// Its corrections gain about twice the digits of the first solve.
  static constexpr double full_accuracy_solves = 3;

  static double factor_bytes(Precision precision) {
    return precision == Precision::fp64 ? parts * sizeof(double) : parts * sizeof(float);
  }

  double flop_rate(Precision precision) const { return rates_.flops[index_of(precision)]; }

  double column_latency(Method method, Precision precision) const {
    const Latencies& waits = rates_.latencies;
    if (method == Method::cholesky) {
      return waits.cholesky_column;
    }
    return method == Method::lu && is_rounded(precision) ? waits.rounded_lu_column
                                                         : waits.other_column;
  }

  double total(Precision precision) const {
    const bool shortcut = fallback_ && precision == rates_.fastest;
    const double wait = column_latency(shortcut ? work_.narrow_method : work_.method, precision);
    return (shortcut ? work_.narrow_share : 1) * factorization(precision) + work_.order * wait +
           expected_steps(precision) * step(precision);
  }

  double factorization(Precision precision) const {
    // The copy, panels, swaps and packing take as long as this many passes over the factors.
    constexpr double overhead_passes = 6;
    return parts * parts * work_.factor_flops / flop_rate(precision) +
           overhead_passes * work_.stored_elements * factor_bytes(precision) / rates_.bytes;
  }

  /// One solve with the factors and one product with A.
  double step(Precision precision) const {
    // A compensated product runs at about a third of the GEMM's rate, and a solve at two thirds.
    // Below working precision, the products inside a GMRES cycle are plain.
    const bool working = is_working_precision<T>(precision);
    const double product_cost = working ? 3 : 2.5;
    const double solve_cost = 1.5 * (fallback_ && !working ? work_.solve_share : 1);
    const double flops_per_vector =
        parts * parts * 2 *
        (product_cost * work_.product_elements + solve_cost * work_.solve_elements);
    // The work on vectors, as an equivalent in traffic. It is what makes small systems use FP64.
    constexpr double bytes_per_vector_element = parts * 150;
    const double bytes =
        work_.product_elements * sizeof(T) + work_.solve_elements * factor_bytes(precision);
    const auto vectors = static_cast<double>(columns_ + probe_count);
    return std::max(bytes / rates_.bytes, flops_per_vector * vectors / flop_rate(Precision::fp64)) +
           bytes_per_vector_element * work_.vector_elements * vectors / rates_.bytes +
           vectors * rates_.latencies.vector_step;
  }

  double expected_steps(Precision precision) const {
    if (is_working_precision<T>(precision)) {
      return solves_ * work_.working_steps;
    }
    if (traits_of(precision).products() > 1) {
      return solves_ * work_.split_steps;
    }
    return solves_ * (precision == Precision::fp32 ? work_.single_steps : work_.narrow_steps);
  }

  Rates rates_;
  Workload work_;
  Index columns_;
  double solves_;
  bool fallback_;
};

}  // namespace hone::detail
