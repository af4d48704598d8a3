// Which precision to factor in, from nominal rates. No clock is read, so the choice repeats.
#pragma once

#include <algorithm>

#include "hone/core/backend.hpp"
#include "hone/core/options.hpp"
#include "hone/plan/outlook.hpp"
#include "hone/refine/sampled_check.hpp"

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
  double shortcut_share = 1;
  double solve_share = 1;
  /// The factorization whose panels the first of them has, and whether FP64 takes it too.
  Method shortcut_method = method;
  bool has_fp64_shortcut = false;
  /// The width of the block columns, to which a change of precision is tied.
  Index block = 1;
  /// Below this order, a lower precision saves less than it risks.
  double least_mixed_order = 0;
  /// Whether `Check::sampled` would apply to many columns in working precision.
  bool can_sample = false;
  /// Whether the system has a `look`.
  bool can_look = false;
  /// The flops and the elements of a sparse inverse, or zero if the system cannot have one.
  double sparse_flops = 0;
  double sparse_elements = 0;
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
        determinant_tolerance_(options.determinant_tolerance),
        fallback_(options.fallback),
        has_fp64_shortcut_(work.has_fp64_shortcut && options.max_steps > 0),
        most_gmres_steps_(options.refinement == Refinement::classical ? 0 : options.max_steps),
        sampled_(options.check != Check::every_column && work.can_sample &&
                 columns > most_columns_checked) {}

  /// The precision from which the whole solve should be quickest.
  Precision first_precision() const {
    Precision best = own_precision<T>;
    if (work_.order * parts < work_.least_mixed_order) {
      return best;
    }
    const Precision widest = takes_shortcut(Precision::fp64) ? Precision::fp64 : best;
    for (const Precision candidate : {widest, Precision::fp32, rates_.middle, rates_.fastest}) {
      if (suits({candidate}, {}) && candidate != best && total(candidate) < total(best)) {
        best = candidate;
      }
    }
    return best;
  }

  /// The length of the runs in a first look at the matrix, or zero if that is not worth its time.
  Index run_to_look_at() const {
    constexpr double least_order = 512;
    constexpr double share_for_waits = 0.002;
    const Precision first = first_precision();
    if (!work_.can_look || work_.order < least_order || is_working_precision<T>(first)) {
      return 0;
    }
    const double waits = Outlook::runs * column_latency(work_.method, Precision::fp64);
    Index run = Outlook::cluster_run_for(static_cast<Index>(work_.order));
    while (static_cast<double>(run) * waits > share_for_waits * total(first)) {
      run /= 2;
    }
    return run < Outlook::shortest_run ? 0 : run;
  }

  /// The rung from which the whole solve should be quickest, after that look.
  Rung first_rung(const Outlook& outlook) const {
    Rung best{own_precision<T>};
    double least = total(best.precision);
    for (const Precision precision : {Precision::fp32, rates_.middle, rates_.fastest}) {
      for (const Grading grading : gradings(outlook, precision)) {
        const Rung rung{precision, grading};
        if (suits(rung, outlook) && total(rung, outlook) < least) {
          best = rung;
          least = total(rung, outlook);
        }
      }
    }
    return best;
  }

  /// Whether a sparse inverse would be quicker than these factors.
  bool prefers_sparse(const SparseOutlook& sparse, const Rung& dense,
                      const Outlook& outlook) const {
    if (work_.sparse_elements == 0 || is_forced(sparse_rung)) {
      return work_.sparse_elements > 0;
    }
    // Its gathers and small blocks run at no less than a third of FP64's rate.
    const double construction = static_cast<double>(sparse.neighbour_factor()) * 3 * parts * parts *
                                work_.sparse_flops / flop_rate(Precision::fp64);
    const double steps = solves_ * sparse.steps;
    const double time = construction + (steps + extra_passes) * step(sparse_rung);
    return determinant_tolerance_ == 0 && steps <= most_gmres_steps_ &&
           (1 + chance_of_waste) * time < total(dense, outlook);
  }

  /// Whether to drop factors that are already there, and start from this precision.
  bool worth_refactoring(const Rung& current, Precision first) const {
    return (is_rough_inverse(current.kind) || is_finer(first, current.precision)) &&
           !is_forced(current) && total(first) < expected_steps(current) * step(current);
  }

  /// How many steps on this rung take as long as solving on the next.
  double affordable_steps(const Rung& current, Precision next) const {
    return is_forced(current) ? most_gmres_steps_ : total(next) / step(current);
  }

  /// What a solve of this many steps took beyond one in working precision, as a share of factoring
  /// in that.
  double share_wasted(const Rung& current, int steps) const {
    const Rung working{own_precision<T>};
    return ((steps + 1) * step(current) - expected_steps(working) * step(working)) /
           factorization(working.precision, working.precision);
  }

 private:
  static constexpr double parts = parts_in<T>;
  /// Its corrections gain about twice the digits of the first solve.
  static constexpr double full_accuracy_solves = 3;

  /// Rounded factors or a sparse inverse are of no use about this often, and no sample shows when.
  static constexpr double chance_of_waste = 0.1;

  /// Beside its steps, a solve passes over A for its residuals and weights.
  static constexpr double extra_passes = 3;

  /// The first solve and the last residual see to some of the scalar's bits.
  static double wanted_bits() { return -std::log2(roundoff_of<T>) - 8; }

  static double factor_bytes(Precision precision) {
    return precision == Precision::fp64 ? parts * sizeof(double) : parts * sizeof(float);
  }

  bool is_forced(const Rung& rung) const {
    return rung == sparse_rung && work_.order >= rates_.forced_sparse_order;
  }

  double flop_rate(Precision precision) const { return rates_.flops[index_of(precision)]; }

  bool suits(const Rung& rung, const Outlook& outlook) const {
    return flop_rate(rung.precision) > 0 && outlook.allows(rung) &&
           (determinant_tolerance_ == 0 ||
            outlook.determinant_error(rung, work_.order) <= determinant_tolerance_);
  }

  double column_latency(Method method, Precision precision) const {
    const Latencies& waits = rates_.latencies;
    if (method == Method::cholesky) {
      return waits.cholesky_column;
    }
    return method == Method::lu && is_rounded(precision) ? waits.rounded_lu_column
                                                         : waits.other_column;
  }

  bool takes_shortcut(Precision precision) const {
    return fallback_ &&
           (precision == Precision::fp64 ? has_fp64_shortcut_ : precision == rates_.fastest);
  }

  /// A shortcut keeps no copy of A, and so moves no more bytes in FP64 than in FP32.
  double total(Precision precision) const {
    const bool shortcut = takes_shortcut(precision);
    const double wait = column_latency(shortcut ? work_.shortcut_method : work_.method, precision);
    const double factoring = shortcut
                                 ? work_.shortcut_share * factorization(precision, Precision::fp32)
                                 : factorization(precision, precision);
    return factoring + work_.order * wait + expected_steps({precision}) * step({precision});
  }

  std::vector<Grading> gradings(const Outlook& outlook, Precision precision) const {
    std::vector<Grading> all{{}};
    const Index end = Outlook::runs * outlook.run;
    const Index last_head = std::is_same_v<T, WideOf<T>> ? end : 0;
    for (Index head = 0; end > 0 && head <= last_head; head += outlook.run) {
      const Index last_lead = is_rounded(precision) ? end + work_.block - 1 : head;
      for (Index lead = head; lead <= last_lead; lead += work_.block) {
        all.push_back({head, lead});
      }
    }
    return all;
  }

  double total(const Rung& rung, const Outlook& outlook) const {
    const double steps = solves_ * (1 + wanted_bits() / outlook.bits_per_step(rung));
    const double more_steps = std::max(steps - expected_steps(rung), 0.0);
    return total(rung.precision) + more_steps * step(rung) + price_of_grading(rung);
  }

  double price_of_grading(const Rung& rung) const {
    // Gathering the matrix takes as long as this many passes over the factors.
    constexpr double gathering_passes = 10;
    const auto n = static_cast<Index>(work_.order);
    const double head = share_done(n - rung.grading.head, n);
    const double lead = share_done(n - rung.grading.lead, n);
    return head * arithmetic(Precision::fp64) + (lead - head) * arithmetic(Precision::fp32) -
           lead * arithmetic(rung.precision) +
           (lead > 0 ? gathering_passes * pass(rung.precision) : 0);
  }

  double arithmetic(Precision precision) const {
    return parts * parts * work_.factor_flops / flop_rate(precision);
  }

  double pass(Precision precision) const {
    return work_.stored_elements * factor_bytes(precision) / rates_.bytes;
  }

  double factorization(Precision precision, Precision stored) const {
    // The copy, panels, swaps and packing take as long as this many passes over the factors.
    constexpr double overhead_passes = 6;
    // On Zen 5, rounding the factors and the shallow products between their blocks add these.
    constexpr double rounding_passes = 8;
    const bool rounds = work_.method != Method::qr && is_kept_rounded(precision);
    return (rounds ? 1 + chance_of_waste : 1) *
           (arithmetic(precision) +
            (overhead_passes + (rounds ? rounding_passes : 0)) * pass(stored));
  }

  /// Whether products with the columns go through the GEMM. A fit's are priced as if they did not.
  bool has_many_columns() const {
    constexpr Index most_columns_streamed = 16;
    return columns_ > most_columns_streamed && work_.method != Method::qr;
  }

  /// Of a product with A, over the GEMM's. Those inside a GMRES cycle are plain.
  double product_cost(bool working) const {
    const double residual = has_many_columns() ? rates_.residual_cost : Rates{}.residual_cost;
    if (working) {
      return sampled_ ? 0 : residual;
    }
    return 1 + residual / 2;
  }

  /// One solve with the factors and one product with A.
  double step(const Rung& rung) const {
    const bool is_sparse = rung == sparse_rung;
    const double solve_elements = is_sparse ? work_.sparse_elements : work_.solve_elements;
    // A solve runs at two thirds of the GEMM's rate.
    const bool working = !is_sparse && is_working_precision<T>(rung.precision);
    const double solve_cost = 1.5 * (fallback_ && !working ? work_.solve_share : 1);
    const double flops_per_vector =
        parts * parts * 2 *
        (product_cost(working) * work_.product_elements + solve_cost * solve_elements);
    // The work on vectors, as an equivalent in traffic. It is what makes small systems use FP64.
    constexpr double bytes_per_vector_element = parts * 150;
    const double bytes =
        work_.stored_elements * sizeof(T) + solve_elements * factor_bytes(rung.precision);
    const auto vectors = static_cast<double>(columns_ + probe_count);
    const auto blocks =
        static_cast<double>(ceil_div(columns_ + probe_count, widest_block(working)));
    return std::max(bytes / rates_.bytes, flops_per_vector * vectors / flop_rate(Precision::fp64)) +
           (has_many_columns() ? blocks * bytes / rates_.packed_bytes : 0) +
           bytes_per_vector_element * work_.vector_elements * vectors / rates_.bytes +
           vectors * rates_.latencies.vector_step;
  }

  double expected_steps(const Rung& rung) const {
    constexpr double sparse_steps = 10;
    const Precision precision = rung.precision;
    if (rung == sparse_rung) {
      return solves_ * sparse_steps;
    }
    // Columns go together, and the worst of many takes a step more than a typical one.
    const double for_worst = has_many_columns() ? 1 : 0;
    if (is_working_precision<T>(precision)) {
      return solves_ * (work_.working_steps + (sampled_ ? 0 : for_worst));
    }
    const double unsplit = precision == Precision::fp32 ? work_.single_steps : work_.narrow_steps;
    return solves_ *
           ((traits_of(precision).products() > 1 ? work_.split_steps : unsplit) + for_worst);
  }

  Rates rates_;
  Workload work_;
  Index columns_;
  double solves_;
  double determinant_tolerance_;
  bool fallback_;
  bool has_fp64_shortcut_;
  int most_gmres_steps_;
  bool sampled_;
};

}  // namespace hone::detail
