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
  double factor_flops;
  double stored_elements;
  /// What one step reads: of the factors, of A, and of each vector.
  double solve_elements;
  double product_elements;
  double vector_elements;
  /// The steps that a typical matrix takes, counting the first solve: with 16-bit products, in FP32
  /// below working precision, and in working precision.
  double narrow_steps;
  double single_steps;
  double working_steps;
  /// How much of the factorization's work is left if the fastest precision has its own algorithm.
  double narrow_share = 1;
};

/// Predicted times for one problem with some number of right-hand sides.
template <Lane L, class T>
class CostModel {
 public:
  CostModel(const L& lane, const Workload& work, Index columns, Accuracy accuracy)
      : lane_(lane),
        work_(work),
        columns_(columns),
        solves_(accuracy == Accuracy::full ? full_accuracy_solves : 1) {}

  /// The precision from which the whole solve should be quickest.
  Precision first_precision() const {
    Precision best = own_precision<T>;
    for (const Precision candidate : {Precision::fp32, L::fastest_precision}) {
      if (lane_.kernel(candidate).native && total(candidate) < total(best)) {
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

  double total(Precision precision) const {
    const double share = precision == L::fastest_precision ? work_.narrow_share : 1;
    return share * factorization(precision) + expected_steps(precision) * step(precision);
  }

  double factorization(Precision precision) const {
    // The copy, panels, swaps and packing take as long as this many passes over the factors.
    constexpr double overhead_passes = 6;
    return parts * parts * work_.factor_flops / lane_.flop_rate(precision) +
           overhead_passes * work_.stored_elements * factor_bytes(precision) / lane_.byte_rate();
  }

  /// One solve with the factors and one product with A.
  double step(Precision precision) const {
    // A compensated product runs at about a third of the GEMM's rate, and a solve at two thirds.
    // Below working precision, most products are plain, and many columns are solved for in FP32.
    const bool last = is_working_precision<T>(precision);
    const double flops_per_vector =
        parts * parts * 2 *
        ((last ? 3 : 2.5) * work_.product_elements + (last ? 1.5 : 0.75) * work_.solve_elements);
    // The work on vectors, as an equivalent in traffic. It is what makes small systems use FP64.
    constexpr double bytes_per_vector_element = parts * 150;
    const double bytes =
        work_.product_elements * sizeof(T) + work_.solve_elements * factor_bytes(precision);
    const auto vectors = static_cast<double>(columns_ + probe_count);
    return std::max(bytes / lane_.byte_rate(),
                    flops_per_vector * vectors / lane_.flop_rate(Precision::fp64)) +
           bytes_per_vector_element * work_.vector_elements * vectors / lane_.byte_rate();
  }

  double expected_steps(Precision precision) const {
    if (is_working_precision<T>(precision)) {
      return solves_ * work_.working_steps;
    }
    return solves_ * (precision == Precision::fp32 ? work_.single_steps : work_.narrow_steps);
  }

  const L& lane_;
  Workload work_;
  Index columns_;
  double solves_;
};

}  // namespace hone::detail
