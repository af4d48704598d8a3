// What two small samples of a matrix say of its factorization. They steer the choice of precision,
// and nothing else: a wrong guess only costs time.
//
// The first is a cluster: the rows with the largest elements in one column, which for a kernel
// matrix are the neighbours of one point. If its pivots fall steadily, so will those of A. If they
// fall at first and then level off, its smallest eigenvalues are about those of A, and a sample of
// the rows that `Grading` would draw shows how soon the Schur complement comes down to them.
#pragma once

#include "hone/factor/reordered.hpp"
#include "hone/plan/outlook.hpp"
#include "hone/refine/probes.hpp"

namespace hone::detail {

/// values[i] ← √(top / values[i]), or 1 for a zero.
struct RootOfRatio {
  double top;
  double* values;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    values[i] = values[i] > 0 ? std::sqrt(top / values[i]) : 1;
  }
};

/// The factors of a principal submatrix. A level is a binary logarithm.
struct Sample {
  std::vector<double> pivot_levels;
  double moved_share = 0;
  /// Of the root mean square of the inverse's singular values.
  double inverse_level = 0;

  Index run() const { return std::ssize(pivot_levels) / Outlook::runs; }

  /// The mean over some runs, less the growth as √k that comes with interchanges.
  double steady_level(int first_run, int count) const {
    double sum = 0;
    for (Index k = first_run * run(); k < (first_run + count) * run(); ++k) {
      sum += pivot_levels[k] - moved_share * std::log2(k + 1) / 2;
    }
    return sum / static_cast<double>(count * run());
  }

  /// The fall in each run. The last has too few rows to choose its pivots from.
  double slope() const { return (steady_level(1, 3) - steady_level(4, 3)) / 3; }

  /// Whether the first pivots, or the very first, lie well above the line through the others.
  bool levels_off() const {
    constexpr double least_first_excess = 4;
    // Interchanges make the pivots noisy, and the first ones large.
    const double least_excess = 0.05 + moved_share * (0.35 + 1.5 / std::sqrt(run()));
    const double line_at_first_run = steady_level(1, 3) + 2 * slope();
    return steady_level(0, 1) > line_at_first_run + least_excess ||
           pivot_levels[0] > line_at_first_run + slope() / 2 + least_first_excess;
  }

  /// Of the Schur complement's elements after some runs. The larger pivots nearby count most.
  double level_after(int runs) const {
    const Index first = std::min(runs * run() - run() / 2, std::ssize(pivot_levels) - run());
    double sum = 0;
    for (Index k = first; k < first + run(); ++k) {
      sum += std::exp2(pivot_levels[k]);
    }
    return std::log2(sum / static_cast<double>(run()));
  }
};

/// `Exact` are factors in FP64. The constants were fitted to the steps that kernel matrices,
/// splines and geometric spectra take.
template <Lane L, class T, class Exact>
class Look {
 public:
  using W = WideOf<T>;

  /// `norm` is ‖A‖∞.
  Look(L& lane, const ScaledView<T>& a, double norm)
      : lane_(lane), a_(a), n_(a.rows()), norm_(norm) {}

  /// The cluster has runs of this length.
  Outlook outlook(Index run) {
    const std::optional<Sample> near = sample(cluster(Outlook::runs * run));
    if (!near) {
      return after_breakdown();
    }
    return near->levels_off() ? by_drawn_rows(near->inverse_level) : by_slope(near->slope(), run);
  }

 private:
  static constexpr Outlook hopeless{.lost_bits = {infinity}, .needs_more_probes = true};

  /// A definite matrix has no such submatrix, but a sparse one has many.
  Outlook after_breakdown() const { return a_.hermitian ? hopeless : Outlook{}; }

  Outlook by_slope(double slope, Index run) const {
    const double bits_per_binade = a_.hermitian ? 1.55 : 1.25;
    constexpr double bits_for_growth = 2;
    if (n_ > Outlook::most_runs * run) {
      return {};
    }
    const double fall = std::max(slope, 0.0) * static_cast<double>(n_) / static_cast<double>(run);
    return {.lost_bits = {bits_per_binade * fall + (a_.hermitian ? 0 : bits_for_growth)},
            .needs_more_probes =
                unit_roundoff * std::exp2(bits_per_binade * fall) > probe_limit(probe_count)};
  }

  Outlook by_drawn_rows(double inverse_level) {
    const double probe_residual = unit_roundoff * norm_ * std::exp2(inverse_level) * std::sqrt(n_);
    if (!(probe_residual <= probe_limit(2 * probe_count))) {
      return hopeless;
    }
    Outlook outlook{.run = Outlook::run_for(n_),
                    .bits_lost_at_worst = a_.hermitian ? 3.0 : 0.0,
                    .needs_more_probes = probe_residual > probe_limit(probe_count)};
    std::vector<Index> rows = drawn_first(n_, Outlook::runs * outlook.run);
    rows.resize(Outlook::runs * outlook.run);
    const std::optional<Sample> drawn = sample(rows);
    if (!drawn) {
      return after_breakdown();
    }
    // Rounding errors add up like random numbers. LU's first steps can grow well beyond its pivot.
    const double magnified = inverse_level + std::log2(n_) / 2 - (a_.hermitian ? 1.5 : 2.5);
    outlook.lost_bits[0] = magnified + drawn->pivot_levels[0] + (a_.hermitian ? 0 : 3);
    for (int run = 1; run <= Outlook::runs; ++run) {
      outlook.lost_bits[run] = magnified + drawn->level_after(run);
    }
    return outlook;
  }

  /// In an order that has nothing to do with their sizes, and with ties broken at random.
  std::vector<Index> cluster(Index count) {
    const Matrix<RealOf<T>, L> magnitudes(lane_, n_, 2);
    lane_.row_magnitudes(unscaled(a_.values.col(0)), Summed::moduli, magnitudes.data(),
                         magnitudes.col(1).data());
    std::vector<RealOf<T>> sizes(static_cast<std::size_t>(n_));
    lane_.download(magnitudes.data(), std::span(sizes));
    sizes[0] = std::numeric_limits<RealOf<T>>::infinity();

    std::vector<Index> rows = drawn_first(n_, 0);
    std::ranges::nth_element(rows, rows.begin() + count, std::greater{},
                             [&](Index i) { return std::pair(sizes[i], random_word(i)); });
    rows.resize(count);
    std::ranges::sort(rows, {}, random_word);
    return rows;
  }

  /// Empty if its factorization breaks down.
  std::optional<Sample> sample(const std::vector<Index>& rows) {
    const Index order = std::ssize(rows);
    const Matrix<Index, L> list(lane_, order, 1);
    lane_.upload(rows, list.data());
    ReorderedMatrix<L, T> reordered(lane_, a_, list.data(), list.data());
    const Matrix<double, L> scales(lane_, order, 3);
    const ScaledView<W> block =
        levelled(unscaled(reordered.block(0, 0, order, order)), scales.view());
    Exact factors(lane_, order, order);
    if (factors.factor(lane_, block, {Options{}, Precision::fp64}).failure) {
      return std::nullopt;
    }
    Sample result{std::vector<double>(rows.size()), factors.moved_share(lane_)};
    factors.pivot_levels(lane_, 1, result.pivot_levels);
    const Matrix<W, L> vectors(lane_, order, 2);
    lane_.for_each(order, 1, FillNormal<W>{vectors.col(0)});
    factors.solve(lane_, false, vectors.col(0), vectors.col(1));
    result.inverse_level = std::log2(two_norm(lane_, vectors.col(1)) / std::sqrt(order));
    return result;
  }

  /// Scaling by powers of two leaves some rows twice the size of others. Pivoting would take those
  /// first, which looks like a fall. `work` has three columns, and keeps the scales.
  ScaledView<W> levelled(const ScaledView<W>& block, MatrixView<double> work) {
    double* row_scales = work.col(0).data();
    double* col_scales = work.col(1).data();
    if (a_.hermitian) {
      copy_diagonal(lane_, block, row_scales);
      to_scales(work.col(0));
      return block.scaled_by(row_scales, row_scales);
    }
    lane_.row_magnitudes(block, Summed::squares, work.col(2).data(), row_scales);
    to_scales(work.col(0));
    lane_.row_magnitudes(block.scaled_by(row_scales, nullptr).transpose(), Summed::squares,
                         work.col(2).data(), col_scales);
    to_scales(work.col(1));
    return block.scaled_by(row_scales, col_scales);
  }

  /// From squares to the scales that bring them all to their mean.
  void to_scales(MatrixView<double> squares) {
    const double mean = reduce_column(lane_, squares.rows(), OneNorm<double>{{}, squares}) /
                        static_cast<double>(squares.rows());
    lane_.for_each(squares.rows(), 1, RootOfRatio{mean, squares.data()});
  }

  L& lane_;
  ScaledView<T> a_;
  Index n_;
  double norm_;
};

}  // namespace hone::detail
