// What whole solves should take on an H100, priced from the calls that they really make.
//
// At these sizes the stand-in computes nothing. A script answers for the device, so that refinement
// takes as many steps as small solves through the Tensor Core model predict.

#include <cstring>
#include <hone/refine/right_hand_sides.hpp>
#include <hone/solve/least_squares_system.hpp>
#include <hone/solve/square_system.hpp>
#include <map>

#include "stand_in_backend.hpp"

namespace price_tests {

using namespace hone::detail;
using hone::Method;
using stand_in::counters;
using stand_in::FreshSettings;
using stand_in::settings;

struct Job {
  Method method;
  Index rows;
  Index cols = rows;
  /// Positive definite, with κ near 100. Otherwise it is uniform.
  bool mild = method == Method::cholesky;
};

template <class A, class B>
hone::Report solve_job(Method method, const A& a, const B& b, hone::MatrixView<double> x,
                       const hone::Options& options, stand_in::Backend& gpu) {
  if (method == Method::lu) {
    return hone::solve(a, b, x, options, gpu);
  }
  return method == Method::cholesky ? hone::solve_spd(a, b, x, options, gpu)
                                    : hone::least_squares(a, b, x, options, gpu);
}

/// What the host reads during a solve whose errors fall evenly, and pass after so many steps.
class Script {
 public:
  Script(const Job& job, int steps) : job_(job), steps_(steps) {}

  void operator()(std::type_index reduction, std::span<std::byte> bytes) {
    const auto answer = [&](const auto& value) {
      for (std::size_t at = 0; at + sizeof value <= bytes.size(); at += sizeof value) {
        std::memcpy(&bytes[at], &value, sizeof value);
      }
      return bytes.size() / sizeof value;
    };
    if (reduction == typeid(MeasureIterate<double>)) {
      next_error();
      answer(norms(1));
      if (!job_.mild && job_.cols > large_order && bytes.size() > sizeof(IterateNorms)) {
        // A probe, whose solution is so large that the rows must be weighed.
        const IterateNorms probe = norms(inverse_norm);
        std::memcpy(bytes.data(), &probe, sizeof probe);
      }
    } else if (reduction == typeid(MeasureRows<double>)) {
      answer(MeasureRows<double>::Value{0.5, 0, false});
    } else if (reduction == typeid(MeasureAugmented<double>)) {
      next_error();
      gradients_to_come_ = answer(AugmentedNorms{1, 1, 1, 0, 1, error_ * error_ / 400});
    } else if (reduction == typeid(SquaredNorm<double>) && gradients_to_come_ > 0) {
      --gradients_to_come_;
      answer(error_ * error_);
    } else if (reduction == typeid(LargestRow<double>)) {
      answer(LargestRow<double>::Value{1, 0});
    } else {
      gradients_to_come_ = 0;
      answer(plain_answer(reduction));
    }
  }

 private:
  static constexpr Index large_order = 1000;
  static constexpr double inverse_norm = 1e4;

  IterateNorms norms(double size) const { return {size, size, error_, error_, 1, error_ * error_}; }

  double plain_answer(std::type_index reduction) const {
    // The pivots of a uniform matrix are about √n / 2.
    const auto n = static_cast<double>(job_.cols);
    const double growth_terms = job_.mild ? 0 : n * std::log2(std::sqrt(n) / 2);
    const std::map<std::type_index, double> answers{
        {typeid(FirstNonFinite<double>), -inf64},
        {typeid(LargestNegated<double>), -1},
        // A fit that is well conditioned, and so needs no polishing.
        {typeid(CallersNorm<double, double>), 1 / u64},
        {typeid(OneNorm<double>), inverse_norm},
        {typeid(GrowthTerms<float>), growth_terms},
        {typeid(GrowthTerms<double>), growth_terms},
        {typeid(PivotFault<float>), 0},
        {typeid(PivotFault<double>), 0},
        {typeid(LargestSpread<double>), job_.mild ? 1.25 : static_cast<double>(job_.rows) / 3}};
    return answers.contains(reduction) ? answers.at(reduction) : 1;
  }

  void next_error() {
    const int step = measurements_++;
    const double goal = tolerance(job_.cols);
    error_ =
        step >= steps_ ? goal / 2 : goal * std::pow(10.0, 1 + (steps_ - 1.0 - step) * 8 / steps_);
  }

  Job job_;
  int steps_;
  int measurements_ = 0;
  std::size_t gradients_to_come_ = 0;
  double error_ = 1;
};

struct Bill {
  hone::Report report;
  stand_in::Counters counts;
};

Bill price(const Job& job, int steps, const hone::Options& options = {}) {
  settings().memory = std::size_t{60} << 30;
  settings().script = Script(job, steps);
  Bill bill;
  {
    stand_in::Backend gpu;
    const Matrix<double, LaneOf<stand_in::Backend>> data(BackendAccess::lane(gpu), job.rows,
                                                         job.cols + 2);
    counters() = {};
    bill.report = solve_job(job.method, data.first_cols(job.cols), data.col(job.cols),
                            data.col(job.cols + 1).row_range(0, job.cols), options, gpu);
    bill.counts = counters();
  }
  settings().script = nullptr;
  REQUIRE((bill.report.ok() && bill.report.attempts.size() == 1 && bill.report.steps == steps));
  return bill;
}

/// The steps of a real solve, with the last one counted only as far as it was needed.
double modelled_steps(const Job& job, Precision precision, bool normwise) {
  MatrixXd a = uniform(job.rows, job.cols, 1);
  if (job.mild) {
    a = MatrixXd(a.selfadjointView<Eigen::Lower>());
    a.diagonal().array() += 1.02 * 2 * std::sqrt(static_cast<double>(job.cols) / 3);
  }
  MatrixXd x(job.cols, 1);
  stand_in::Backend gpu = TestBackend::make({.slow_arithmetic = true});
  const Precision asked = job.method == Method::qr ? Precision::automatic : precision;
  const hone::Report report =
      solve_job(job.method, a, uniform(job.rows, 1, 2), hone::view(x), {.precision = asked}, gpu);
  REQUIRE((report.ok() && report.precision == precision));
  const std::vector<double>& errors = report.attempts[0].history;
  const double gain_per_step = std::log(errors[0] / errors[errors.size() - 2]) / (report.steps - 1);
  // The row-wise test of a square system is met at about this backward error.
  const double goal = normwise || job.method == Method::qr ? tolerance(job.cols) : u64 / 2;
  return std::log(errors[0] / goal) / gain_per_step;
}

/// Steps grow as √n where the condition number grows with n, and otherwise hardly at all.
int extrapolated_steps(const Job& job, Precision precision, bool normwise) {
  constexpr Index modelled_order = 512;
  const Index shrink = job.cols / modelled_order;
  const Job small{job.method, job.rows / shrink, modelled_order, job.mild};
  const double steps = modelled_steps(small, precision, normwise);
  const bool worsens = job.method == Method::lu && !job.mild;
  return static_cast<int>(std::ceil(worsens ? steps * std::sqrt(shrink) : steps + 1));
}

/// cuSOLVER's FP64 factorization, and nothing for its solve.
double peer_seconds(const Job& job) {
  const auto n = static_cast<double>(job.cols);
  if (job.method == Method::qr) {
    return qr_flops(job.rows, job.cols) / 30e12;
  }
  return job.method == Method::lu ? 2 * n * n * n / 3 / 47e12 : n * n * n / 3 / 50e12;
}

/// With default options, or stopping at the normwise test as cuSOLVER's IRS does.
double estimated_gain(const Job& job, Precision precision, bool normwise) {
  const int steps = extrapolated_steps(job, precision, normwise);
  const Bill bill = price(job, steps, {.tolerance = normwise ? tolerance(job.cols) : 0});
  const double gain = peer_seconds(job) / bill.counts.seconds;
  MESSAGE(concatenate(
      job.method, ' ', job.rows, " x ", job.cols, " from ", precision,
      normwise ? ", normwise: " : ": ", steps, " steps, ", bill.counts.launches, " launches, ",
      bill.counts.host_waits, " waits, ", bill.counts.device_bytes / 1e9, " GB, ",
      bill.counts.aligned_tensor_flops / 1e12, " + ", bill.counts.other_flops / 1e12, " Tflop, ",
      bill.counts.seconds, " s, gain ", gain));
  CHECK(bill.report.precision == precision);
  return gain;
}

void check_gain(const Job& job, Precision precision, double least_gain) {
  CHECK(estimated_gain(job, precision, true) >= least_gain);
  CHECK(estimated_gain(job, precision, false) >= least_gain);
}

TEST_SUITE_BEGIN("prices");

TEST_CASE_FIXTURE(FreshSettings, "large solves should beat cuSOLVER's FP64 on an H100") {
  check_gain({Method::lu, 32768}, Precision::fp16x3, 1.5);
  check_gain({Method::lu, 32768, 32768, true}, Precision::fp16, 1.5);
  check_gain({Method::cholesky, 32768}, Precision::fp16, 2);
  check_gain({Method::qr, 65536, 8192}, Precision::fp16, 4);
}

TEST_CASE_FIXTURE(FreshSettings,
                  "the price of FP64 products and searched panels is above the peer's") {
  const Job job{Method::lu, 32768};
  const Bill bill = price(job, 1, {.precision = Precision::fp64});
  CHECK(bill.counts.searched_columns >= 32768 - 256);
  CHECK(bill.counts.seconds > peer_seconds(job));
}

TEST_CASE_FIXTURE(FreshSettings, "small systems start in FP64, unless that is slow") {
  CHECK(price({Method::lu, 100}, 1).report.precision == Precision::fp64);
  settings().fp32_to_fp64_rate = 64;
  CHECK(price({Method::lu, 8192}, 3).report.precision != Precision::fp64);
}

TEST_CASE_FIXTURE(FreshSettings, "with slow FP64, refinement costs less than the factorization") {
  // A GeForce RTX 4090.
  settings().fp32_to_fp64_rate = 64;
  settings().prices.rates = {150e12, 60e12, 1.2e12, 0.9e12};
  const Job job{Method::lu, 32768};
  const int steps = 10;
  const double whole = price(job, steps).counts.seconds;
  const double refinement = (price(job, 2 * steps).counts.seconds - whole) * (steps + 2) / steps;
  MESSAGE("refinement takes ", refinement, " s of ", whole);
  CHECK(refinement < whole / 2);
}

TEST_SUITE_END();

}  // namespace price_tests
