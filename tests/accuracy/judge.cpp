#include "judge.hpp"

#include <algorithm>
#include <cmath>
#include <hone/core/report_text.hpp>

#include "exact_fit.hpp"
#include "reference.hpp"
#include "solvers.hpp"

namespace {

using hone::detail::concatenate;

// In units of 1 / u. An estimate may be 30 times too low, and `ok` needs one below 0.1.
constexpr double never_ok_sensitivity = 3;
constexpr double always_ok_condition = 1e-3;
constexpr double always_full_condition = 1e-4;
/// In units of u.
constexpr double full_error = 10;

class Judge {
 public:
  explicit Judge(const System& system)
      : system_(system), truth_(system), u_(system.scalar.roundoff()) {}

  const Reference& truth() const { return truth_; }

  double forward_error(const MatrixXcd& x) const { return worst(x, &Reference::forward_error); }

  /// `lapack_error` is NaN where LAPACK has no answer.
  Trial run(const hone::Options& options, double lapack_error) const {
    const auto [x, report] = solve_with_hone(system_, options);
    Trial trial{options.precision, options.fallback, options.accuracy == hone::Accuracy::full,
                report};
    trial.backward_error = square() ? worst(x, &Reference::backward_error) : unknown;
    trial.forward_error = system_.singular ? unknown : forward_error(x);
    if (report.ok()) {
      check_ok(trial, x);
      if (trial.forward_error > system_.scalar.error_floor() && !std::isnan(lapack_error)) {
        trial.lapack_ratio = trial.forward_error / lapack_error;
      }
    } else if (options.fallback && must_be_ok(trial.full)) {
      trial.faults.emplace_back(Fault::missed,
                                concatenate(report.status, " at condition ", truth_.condition()));
    }
    for (Index j = 0; j < x.cols(); ++j) {
      const double bound = report.columns[j].forward_error;
      if (!std::isnan(bound) && (system_.singular || !(truth_.forward_error(x, j) <= bound))) {
        trial.faults.emplace_back(
            Fault::low_bound,
            concatenate("the bound is ", bound, " and the error ", truth_.forward_error(x, j)));
      }
    }
    return trial;
  }

 private:
  bool square() const { return system_.method != Method::qr; }

  /// Least squares may call a matrix rank deficient well before it is ill-conditioned.
  bool must_be_ok(bool full) const {
    constexpr double rank_margin = 100;
    const double limit =
        (full ? always_full_condition : always_ok_condition) / (square() ? 1 : rank_margin);
    return truth_.sensitivity() * u_ < limit && (!full || truth_.resolves(u_));
  }

  double worst(const MatrixXcd& x,
               double (Reference::*error)(const MatrixXcd&, Index) const) const {
    double result = x.allFinite() ? 0 : std::numeric_limits<double>::infinity();
    for (Index j = 0; j < x.cols(); ++j) {
      result = std::max(result, (truth_.*error)(x, j));
    }
    return result;
  }

  bool is_right_fit(const MatrixXcd& x) const {
    if (square() || system_.singular) {
      return false;
    }
    if (exact_.size() == 0) {
      exact_ = exact_fit(system_);
    }
    const Eigen::ArrayXXd errors = (x - exact_).cwiseAbs().colwise().maxCoeff();
    const Eigen::ArrayXXd sizes = exact_.cwiseAbs().colwise().maxCoeff();
    return (errors <= system_.scalar.error_floor() * sizes).all();
  }

  void check_ok(Trial& trial, const MatrixXcd& x) const {
    const auto require = [&](std::string_view what, double value, double limit) {
      if (!(value <= limit)) {
        trial.faults.emplace_back(Fault::false_ok,
                                  concatenate(what, " is ", value, ", above ", limit));
      }
    };
    const auto n = static_cast<double>(std::min(system_.a.rows(), system_.a.cols()));
    const double tau = std::max(std::sqrt(n), 10.0) * u_;
    // Weights, or an x near zero, can make a fit look more sensitive than it is.
    const bool excused = truth_.sensitivity() > never_ok_sensitivity / u_ && is_right_fit(x);
    if (!excused) {
      require("the sensitivity", truth_.sensitivity(), never_ok_sensitivity / u_);
    }
    if (square()) {
      // The reference's own residual has only 11 bits to spare.
      require("the backward error", trial.backward_error, 1.001 * tau);
      double reported = trial.report.backward_error;
      for (const hone::ColumnReport& column : trial.report.columns) {
        reported = std::max(reported, column.equilibrated_error);
      }
      require("the reported backward error's own error", std::abs(reported - trial.backward_error),
              tau / 2);
    } else if (!excused) {
      require("the scaled error", worst(x, &Reference::scaled_error),
              4 * tau * truth_.sensitivity());
    }
    if (trial.full) {
      require("the forward error", trial.forward_error, full_error * u_);
      require("the forward error bound", trial.report.forward_error, full_error * u_);
    }
  }

  const System& system_;
  Reference truth_;
  double u_;
  /// Once it has been needed.
  mutable MatrixXcd exact_;
};

}  // namespace

Verdict judge(const System& system, hone::Precision first_rung, double tolerance) {
  const Judge judge(system);
  Verdict verdict{judge.truth().condition(), judge.truth().sensitivity()};
  verdict.rough = !judge.truth().resolves(system.scalar.roundoff());
  if (const auto x = solve_with_lapack(system)) {
    verdict.lapack_error =
        system.singular ? std::numeric_limits<double>::infinity() : judge.forward_error(*x);
  }
  for (const hone::Accuracy accuracy : {hone::Accuracy::backward, hone::Accuracy::full}) {
    for (const auto& [rung, fallback] :
         {std::pair(hone::Precision::automatic, true), std::pair(first_rung, true),
          std::pair(first_rung, false)}) {
      verdict.trials.push_back(
          judge.run({rung, fallback, accuracy, tolerance}, verdict.lapack_error));
    }
  }
  return verdict;
}
