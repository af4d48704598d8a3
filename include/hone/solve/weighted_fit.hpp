// The last rung of least squares, for weights so far apart that they hide the light rows from plain
// QR, and from any test in norms. It is Björck's (1967) refinement with extra-precise residuals,
// around `SortedQr`. Only the corrections say when it is done.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hone/refine/least_squares_test.hpp"
#include "hone/solve/host_vectors.hpp"
#include "hone/solve/sorted_qr.hpp"
#include "hone/solve/system.hpp"

namespace hone::detail {

/// Whether the ladder has given a least-squares problem all that its weights allow.
template <class S, class W>
bool is_done_with_weights(S& system, double condition, std::span<Column<W>> solutions,
                          const Options& options, Ending ending) {
  using T = typename S::Scalar;
  if (!options.fallback || options.rank_tolerance > 0 || ending == Ending::cancelled) {
    return true;
  }
  const auto accurate = [&](const Column<W>& column) {
    return options.tolerance > 0 || column.errors.estimate <= negligible_error<T>;
  };
  const bool solved = ending == Ending::converged && std::ranges::all_of(solutions, accurate) &&
                      sensitivity<T>(condition, solutions) <= hopeless_condition<T>;
  return solved || !system.is_stiff();
}

template <Lane L, class S>
class WeightedFit {
 public:
  using T = typename S::Scalar;
  using W = WideOf<T>;
  using Vector = Eigen::VectorX<StandardOf<W>>;

  WeightedFit(L& lane, S& system)
      : lane_(lane),
        system_(system),
        embedding_(system.embedding()),
        qr_(system.sorted_qr()),
        sums_(lane, embedding_.length, sum_words),
        weights_(Eigen::VectorXd::Ones(embedding_.x.count)) {
    if (embedding_.x.scales != nullptr) {
      const ConstView<RealOf<T>> scales(embedding_.x.scales, embedding_.x.count, 1);
      weights_ = to_host(lane, scales).template cast<double>();
      weights_ /= weights_.maxCoeff();
    }
  }

  /// Solves every column and returns the condition number, or changes none.
  std::optional<double> solve(std::span<Column<W>> columns, const Options& options,
                              std::vector<Attempt>& attempts) {
    const double condition = qr_.condition();
    if (!(condition <= system_.largest_believed_condition())) {
      return std::nullopt;
    }
    const Matrix<W, L> solutions(lane_, embedding_.length, std::ssize(columns));
    std::vector<Column<W>> solved(columns.begin(), columns.end());
    for (Index j = 0; j < std::ssize(solved); ++j) {
      solved[j].x = solutions.col(j);
      if (!refine(solved[j], options) || !passes(solved[j], options)) {
        return std::nullopt;
      }
    }
    attempts.push_back({.precision = Precision::fp64,
                        .kernel = {"sorted qr fp64", true},
                        .flop_share = 1,
                        .history = {0},
                        .method = Method::qr,
                        .fp64_share = 1});
    for (std::size_t j = 0; j < columns.size(); ++j) {
      lane_.copy(unscaled(solved[j].x), columns[j].x);
      solved[j].x = columns[j].x;
      solved[j].attempt = attempts.size();
      columns[j] = solved[j];
      record(columns[j], attempts.back());
    }
    return condition;
  }

 private:
  /// Of the caller's x, over the largest scale.
  double size(const Vector& u) const {
    const auto x = u.segment(embedding_.x.first, embedding_.x.count);
    return x.allFinite() ? x.cwiseAbs().cwiseProduct(weights_).maxCoeff() : infinity;
  }

  /// Returns whether the corrections became negligible, and x is not too sensitive for that to
  /// count.
  bool refine(Column<W>& column, const Options& options) {
    Vector u = qr_.solve(to_host(lane_, column.b));
    from_host(lane_, u, column.x);
    double correction = infinity;
    bool gaining = true;
    for (column.steps = 0; gaining && column.steps < options.max_steps; ++column.steps) {
      exact_residual(lane_, system_, column.b, column.x, sums_.view());
      const Vector d = qr_.solve(to_host(lane_, sums_.col(high_word)));
      u += d;
      from_host(lane_, u, column.x);
      const double previous = std::exchange(correction, relative_size(size(d), size(u)));
      gaining = correction > roundoff_of<T> && correction < previous / 2;
    }
    column.errors.estimate = correction + roundoff_of<T>;
    const double response = std::max(size(qr_.response(u, 0)), size(qr_.response(u, 1)));
    return correction <= negligible_error<T> && response <= hopeless_condition<T> * size(u);
  }

  /// Rounds x as it is returned, and gives it the figures that every solution has.
  bool passes(Column<W>& column, const Options& options) {
    const double estimate = column.errors.estimate;
    lane_.for_each(embedding_.x.count, 1,
                   RoundAsReturned<T>{embedding_.x.in(column.x), embedding_.x, *column.exponent});
    Iterate<W> iterate{&column};
    lane_.copy(unscaled(column.b), sums_.col(0));
    system_.check(std::span(&iterate, 1), sums_.col(0), column.x,
                  sums_.col(1).row_range(0, embedding_.residual_rows));
    column.errors = iterate.errors;
    column.errors.estimate = estimate;
    column.errors.misfit = 0;
    if (options.accuracy == Accuracy::full) {
      // As in LAPACK's dgerfsx: corrections that halve add up to twice the first.
      column.errors.forward = 2 * estimate;
      column.errors.componentwise = componentwise_error(lane_, system_, column, sums_.view());
    }
    return column.passed() && !(column.errors.forward > full_forward_error<T>);
  }

  static void record(const Column<W>& column, Attempt& attempt) {
    attempt.steps = std::max(attempt.steps, column.steps);
    const double error = std::max(attempt.history.back(), column.errors.worse());
    attempt.history.assign(static_cast<std::size_t>(attempt.steps) + 1, error);
  }

  L& lane_;
  S& system_;
  const Embedding<RealOf<T>>& embedding_;
  const SortedQr<StandardOf<W>>& qr_;
  Matrix<W, L> sums_;
  Eigen::VectorXd weights_;
};

}  // namespace hone::detail
