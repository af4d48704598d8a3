#include "judge.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <hone/core/report_text.hpp>

#include "exact_fit.hpp"
#include "reference.hpp"
#include "solvers.hpp"

namespace {

using hone::detail::concatenate;

/// x has digits if its true error is below this.
constexpr double largest_error = 0.01;
/// In units of e, and of LAPACK's error.
constexpr double allowed_sensitivities = 30;
constexpr double allowed_lapack_errors = 10;
/// A system is well posed if rounding its data moves x, and A towards a lower rank, by less.
constexpr double well_posed = 1e-4;
/// It must also be of full rank in norms, after scaling. These are in units of 1 / u.
constexpr double largest_square_condition = 0.1;
constexpr double largest_fit_condition = 1e-3;
constexpr double always_determinant_condition = 1e-5;
/// In units of u.
constexpr double full_error = 10;
/// Up to this order the slow references are used: long double determinants, and GMP.
constexpr Index largest_determinant = 128;
constexpr Index largest_exact = 64;

bool may_underflow(const System& system) {
  return system.b.colwise().norm().minCoeff() < std::sqrt(system.scalar.smallest_normal());
}

class Judge {
 public:
  explicit Judge(const System& system)
      : system_(system), truth_(system), u_(system.scalar.roundoff()) {
    if (const auto x = solve_with_lapack(system)) {
      lapack_errors_ = truth_.forward_errors(*x);
    }
  }

  double tau() const { return std::max(std::sqrt(static_cast<double>(order())), 10.0) * u_; }

  const Reference& truth() const { return truth_; }

  /// NaN where LAPACK has no answer, or the truth is not known.
  double lapack_error() const {
    const bool is_known = lapack_errors_.size() > 0 && (truth_.is_resolved() || system_.singular);
    return is_known ? lapack_errors_.maxCoeff() : unknown;
  }

  Trial run(const hone::Options& options, Call call = Call::usual, const char* name = "") const {
    return assess(options, solve_with_hone(system_, options, call), name);
  }

  /// Where pivots double at each step, a plain LU is only ever right by luck, as is LAPACK's.
  void claim_plain_solve(std::vector<Claim>& claims) const {
    constexpr double luck = 100;
    if (is_well_posed() && !may_underflow(system_) &&
        !(system_.method == Method::lu && system_.family == "Wilkinson")) {
      const MatrixXcd x = solve_with_hone(system_, {}, Call::plain).x;
      const double usual = std::fmax(lapack_error(), truth_.sensitivities().maxCoeff());
      // Without refinement, factors are only stable in norms.
      const double in_norms = tau() * truth_.normwise_sensitivity();
      claims.push_back({"plain solve", truth_.forward_errors(x).maxCoeff(),
                        std::max({luck * usual, in_norms, system_.scalar.error_floor()})});
    }
  }

  void claim_determinants(hone::Precision first_rung, std::vector<Claim>& claims) const {
    if (order() > largest_determinant) {
      return;
    }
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
    const VectorXd errors = report.ok() || trial.full ? errors_of(x) : VectorXd();
    if (report.ok()) {
      check_ok(trial, x, errors);
    } else if (options.fallback && is_well_posed()) {
      trial.faults.emplace_back(Fault::missed, concatenate(report.status, " although e is ",
                                                           truth_.sensitivities().maxCoeff()));
    }
    for (Index j = 0; j < std::min(std::ssize(report.columns), errors.size()); ++j) {
      const double bound = report.columns[j].forward_error;
      if (errors(j) > bound) {
        trial.faults.emplace_back(
            Fault::low_bound, concatenate("the bound is ", bound, " and the error ", errors(j)));
      }
    }
    return trial;
  }

 private:
  Index order() const { return std::min(system_.a.rows(), system_.a.cols()); }

  bool is_well_posed() const {
    const double largest_condition =
        (system_.method == Method::qr ? largest_fit_condition : largest_square_condition) / u_;
    return truth_.resolves(u_) && truth_.condition() < largest_condition &&
           std::max(truth_.sensitivities().maxCoeff(), truth_.nearness_to_singular()) < well_posed;
  }

  /// Infinite if A is singular, and NaN if the truth is out of reach.
  VectorXd errors_of(const MatrixXcd& x) const {
    return truth_.is_resolved() || system_.singular ? truth_.forward_errors(x)
                                                    : VectorXd::Constant(x.cols(), unknown);
  }

  /// For what only hone could solve. The exact solution is rounded, so this only tests for digits.
  double error_by_gmp(const MatrixXcd& x) const {
    if (exact_.size() == 0) {
      exact_ = exact_fit(system_);
    }
    const Eigen::ArrayXXd errors = (x - exact_).cwiseAbs().colwise().maxCoeff();
    const Eigen::ArrayXXd sizes = exact_.cwiseAbs().colwise().maxCoeff();
    const double worst =
        (errors / (sizes + system_.scalar.smallest_normal())).maxCoeff<Eigen::PropagateNaN>();
    return std::fmin(worst, std::numeric_limits<double>::infinity());
  }

  void check_ok(Trial& trial, const MatrixXcd& x, const VectorXd& errors) const {
    const auto require = [&](Fault fault, std::string_view what, double value, double limit) {
      if (!(value <= limit)) {
        trial.faults.emplace_back(fault, concatenate(what, " is ", value, ", above ", limit));
      }
    };
    // A batch does not say how it checked, and so gets the weaker test wherever it may have
    // sampled.
    const bool sampled = trial.report.check == hone::Check::sampled ||
                         (trial.report.columns.empty() && x.cols() > 32);
    require(Fault::false_ok, "the backward error over its limit", truth_.backward_error(x, sampled),
            1);
    if (errors.hasNaN()) {
      trial.is_confirmed = order() <= largest_exact;
      require(Fault::false_ok, "the error", trial.is_confirmed ? error_by_gmp(x) : 0,
              largest_error);
      return;
    }
    trial.forward_error = errors.maxCoeff();
    require(Fault::false_ok, "the error", trial.forward_error, largest_error);
    const double floor = system_.scalar.error_floor();
    VectorXd allowed = (allowed_sensitivities * truth_.sensitivities()).cwiseMax(floor);
    if (lapack_errors_.size() > 0) {
      // Unrefined columns are as good as LAPACK's, but are not lucky in the same places.
      allowed = allowed.cwiseMax(allowed_lapack_errors * lapack_errors_)
                    .cwiseMax(sampled ? allowed_lapack_errors * lapack_error() : 0);
    }
    Index worst = 0;
    errors.cwiseQuotient(allowed).maxCoeff(&worst);
    require(Fault::inaccurate, "the error", errors(worst), allowed(worst));
    if (lapack_error() >= truth_.sensitivities().maxCoeff() / 10) {
      trial.is_near_lapack =
          trial.forward_error <= std::max(allowed_lapack_errors * lapack_error(), floor);
    }
    if (trial.full) {
      require(Fault::false_ok, "the full error", trial.forward_error, full_error * u_);
      require(Fault::false_ok, "its bound", trial.report.forward_error, full_error * u_);
    }
  }

  const System& system_;
  Reference truth_;
  double u_;
  /// Empty if LAPACK reported a failure.
  VectorXd lapack_errors_;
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
void judge_regression(System system, Verdict& verdict) {
  // A subnormal b can then be weighted without rounding.
  system.b = 8 * rounded(system.scalar, system.b / 8);
  const Index m = system.a.rows();
  const Index n = system.a.cols();
  // Their products with the scalar are exact in a double.
  const Eigen::VectorXd roots = Eigen::VectorXd::NullaryExpr(m, [&](Index i) {
    const auto eighths = static_cast<unsigned>(i * i % 11);
    return (system.scalar.single ? eighths : std::bit_floor(eighths)) / 8.0;
  });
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
  stacked.a.topRows(m) = roots.asDiagonal() * system.a;
  stacked.a.bottomRows(n).diagonal().setConstant(ridge_root);
  stacked.b.topRows(m) = roots.asDiagonal() * system.b.col(0);
  if (!stacked.a.allFinite() || !stacked.b.allFinite()) {
    return;
  }
  const Judge judge(stacked);
  Eigen::VectorXd deviations;
  const Solved fit =
      regress_with_hone(system, roots.cwiseAbs2(), ridge_root * ridge_root, deviations);
  verdict.other_trials.push_back(judge.assess({}, fit, "regress"));
  if (fit.report.ok() && deviations.allFinite() && !may_underflow(stacked) &&
      judge.truth().is_resolved()) {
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
  Verdict verdict{judge.truth().condition(), judge.lapack_error()};
  for (const hone::Accuracy accuracy : {hone::Accuracy::backward, hone::Accuracy::full}) {
    for (const auto& [rung, fallback] :
         {std::pair(hone::Precision::automatic, true), std::pair(first_rung, true),
          std::pair(first_rung, false)}) {
      verdict.trials.push_back(judge.run({rung, fallback, accuracy, tolerance}));
    }
  }
  constexpr Index least_sparse_order = 128;
  if (system.method != Method::qr && system.a.rows() >= least_sparse_order) {
    for (const hone::Accuracy accuracy : {hone::Accuracy::backward, hone::Accuracy::full}) {
      Trial trial = judge.run({.fallback = false, .accuracy = accuracy, .tolerance = tolerance},
                              Call::sparse);
      trial.call = trial.report.sparse_elements > 0 ? "sparse inverse" : "sparse, then dense";
      verdict.other_trials.push_back(std::move(trial));
    }
  }
  // They share the solver with the usual calls, and each needs a reference of its own.
  constexpr Index largest_for_other_calls = 256;
  if (std::min(system.a.rows(), system.a.cols()) <= largest_for_other_calls) {
    judge_other_calls(system, judge, first_rung, verdict);
  }
  return verdict;
}
