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
constexpr double always_determinant_condition = 1e-5;
/// In units of u.
constexpr double full_error = 10;

class Judge {
 public:
  explicit Judge(const System& system)
      : system_(system), truth_(system), u_(system.scalar.roundoff()) {
    if (const auto x = solve_with_lapack(system)) {
      lapack_error_ = system.singular ? std::numeric_limits<double>::infinity() : forward_error(*x);
    }
  }

  double tau() const {
    const auto n = static_cast<double>(std::min(system_.a.rows(), system_.a.cols()));
    return std::max(std::sqrt(n), 10.0) * u_;
  }

  const Reference& truth() const { return truth_; }

  double forward_error(const MatrixXcd& x) const { return worst(x, &Reference::forward_error); }

  /// NaN where LAPACK has no answer.
  double lapack_error() const { return lapack_error_; }

  Trial run(const hone::Options& options, Call call = Call::usual, const char* name = "") const {
    return assess(options, solve_with_hone(system_, options, call), name);
  }

  /// Where pivots double at each step, a plain LU is only ever right by luck, as is LAPACK's.
  void claim_plain_solve(std::vector<Claim>& claims) const {
    constexpr double luck = 100;
    const MatrixXcd x = solve_with_hone(system_, {}, Call::plain).x;
    const double of_bound = worst(x, &Reference::scaled_error) / (4 * tau() * truth_.sensitivity());
    if (must_be_ok(false) && !(system_.method == Method::lu && system_.family == "Wilkinson")) {
      claims.push_back(
          {"plain solve", std::fmin(of_bound, forward_error(x) / (luck * lapack_error_)), 1});
    }
  }

  void claim_determinants(hone::Precision first_rung, std::vector<Claim>& claims) const {
    for (const double tolerance : {0.0, 1.0}) {
      const auto d = determinant_with_hone(system_, first_rung, tolerance);
      const double error = system_.singular ? std::numeric_limits<double>::infinity()
                                            : truth_.determinant_error(d.value, d.sign);
      if (d.ok() && !std::isnan(error)) {
        claims.push_back(
            {d.precision == first_rung && tolerance > 0 ? "determinant, first rung" : "determinant",
             error, d.error});
      } else if (!d.ok() && truth_.condition() * u_ < always_determinant_condition) {
        claims.push_back({"determinant", std::numeric_limits<double>::infinity(), 0});
      }
    }
  }

  Trial assess(const hone::Options& options, const Solved& solved, const char* name) const {
    const auto& [x, report] = solved;
    Trial trial{options.precision, options.fallback, options.accuracy == hone::Accuracy::full,
                report};
    trial.call = name;
    trial.backward_error = square() ? worst(x, &Reference::backward_error) : unknown;
    trial.forward_error = system_.singular ? unknown : forward_error(x);
    if (report.ok()) {
      check_ok(trial, x);
      if (trial.forward_error > system_.scalar.error_floor() && !std::isnan(lapack_error_)) {
        trial.lapack_ratio = trial.forward_error / lapack_error_;
      }
    } else if (options.fallback && must_be_ok(trial.full)) {
      trial.faults.emplace_back(Fault::missed,
                                concatenate(report.status, " at condition ", truth_.condition()));
    }
    for (Index j = 0; j < std::ssize(report.columns); ++j) {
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
    // Weights, or an x near zero, can make a fit look more sensitive than it is.
    const bool excused = truth_.sensitivity() > never_ok_sensitivity / u_ && is_right_fit(x);
    if (!excused) {
      require("the sensitivity", truth_.sensitivity(), never_ok_sensitivity / u_);
    }
    if (square()) {
      // The reference's own residual has only 11 bits to spare.
      require("the backward error", trial.backward_error, 1.001 * tau());
      double reported = trial.report.backward_error;
      for (const hone::ColumnReport& column : trial.report.columns) {
        reported = std::max(reported, column.equilibrated_error);
      }
      if (!trial.report.columns.empty()) {
        require("the reported backward error's own error",
                std::abs(reported - trial.backward_error), tau() / 2);
      }
    } else if (!excused) {
      require("the scaled error", worst(x, &Reference::scaled_error),
              4 * tau() * truth_.sensitivity());
    }
    if (trial.full) {
      require("the forward error", trial.forward_error, full_error * u_);
      require("the forward error bound", trial.report.forward_error, full_error * u_);
    }
  }

  const System& system_;
  Reference truth_;
  double u_;
  double lapack_error_ = unknown;
  /// Once it has been needed.
  mutable MatrixXcd exact_;
};

/// The matrix that the lower triangle of A stands for, which is seldom definite.
void judge_symmetric(System system, Verdict& verdict) {
  system.a.diagonal() = system.a.diagonal().real();
  system.a = MatrixXcd(system.a.selfadjointView<Eigen::Lower>());
  system.singular = false;
  verdict.other_trials.push_back(Judge(system).run({}, Call::symmetric, "solve_symmetric"));
}

/// The truth is that of the stacked system that LAPACK would be given.
void judge_regression(const System& system, Verdict& verdict) {
  const Index m = system.a.rows();
  const Index n = system.a.cols();
  const Eigen::VectorXd roots =
      Eigen::VectorXd::NullaryExpr(m, [&](Index i) { return static_cast<double>(i * i % 11) / 8; });
  const double ridge_root =
      m % 2 == 0 ? 0 : std::exp2(std::logb(system.a.cwiseAbs().maxCoeff()) - 8);
  if (!std::isfinite(ridge_root * ridge_root) ||
      (ridge_root > 0 && ridge_root * ridge_root < 1e-300)) {
    return;
  }
  System stacked{system.name,
                 system.family,
                 Method::qr,
                 system.scalar,
                 MatrixXcd::Zero(m + n, n),
                 MatrixXcd::Zero(m + n, 1)};
  stacked.a.topRows(m) = rounded(system.scalar, roots.asDiagonal() * system.a);
  stacked.a.bottomRows(n).diagonal().setConstant(ridge_root);
  stacked.b.topRows(m) = rounded(system.scalar, roots.asDiagonal() * system.b.col(0));
  if (!stacked.a.allFinite() || !stacked.b.allFinite()) {
    return;
  }
  const Judge judge(stacked);
  Eigen::VectorXd deviations;
  const Solved fit =
      regress_with_hone(system, roots.cwiseAbs2(), ridge_root * ridge_root, deviations);
  verdict.other_trials.push_back(judge.assess({}, fit, "regress"));
  if (fit.report.ok() && deviations.allFinite()) {
    const double error =
        (deviations.array() / judge.truth().deviations().array() - 1).abs().maxCoeff();
    verdict.claims.push_back(
        {"standard errors", error, 4 * judge.tau() * judge.truth().condition()});
  }
}

void judge_other_calls(const System& system, const Judge& judge, hone::Precision first_rung,
                       Verdict& verdict) {
  if (system.method != Method::qr) {
    verdict.other_trials.push_back(judge.run({}, Call::batch, "solve_batch"));
  }
  if (!system.scalar.complex) {
    verdict.other_trials.push_back(judge.run({}, Call::parts, "a complex b"));
  }
  judge.claim_plain_solve(verdict.claims);
  judge.claim_determinants(first_rung, verdict.claims);
  if (system.method == Method::lu) {
    judge_symmetric(system, verdict);
  } else if (system.method == Method::qr && system.a.rows() > system.a.cols()) {
    judge_regression(system, verdict);
  }
}

}  // namespace

Verdict judge(const System& system, hone::Precision first_rung, double tolerance) {
  const Judge judge(system);
  Verdict verdict{judge.truth().condition(), judge.truth().sensitivity(), judge.lapack_error(),
                  !judge.truth().resolves(system.scalar.roundoff())};
  for (const hone::Accuracy accuracy : {hone::Accuracy::backward, hone::Accuracy::full}) {
    for (const auto& [rung, fallback] :
         {std::pair(hone::Precision::automatic, true), std::pair(first_rung, true),
          std::pair(first_rung, false)}) {
      verdict.trials.push_back(judge.run({rung, fallback, accuracy, tolerance}));
    }
  }
  judge_other_calls(system, judge, first_rung, verdict);
  return verdict;
}
