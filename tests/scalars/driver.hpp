// Every solver for every scalar and back end, behind one interface that takes complex doubles. The
// tests are then plain loops.
#pragma once

#include <Eigen/Core>

#include <complex>
#include <hone/core/log_determinant.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "../support.hpp"

using Complex = std::complex<double>;
using Eigen::MatrixXcd;
using hone::Method;
using hone::Operation;

struct Outcome {
  MatrixXcd x;
  hone::Report report;
};

enum class Change { update, downdate, append };

/// A `PlainFactors`. What its method lacks is empty.
class Plain {
 public:
  virtual ~Plain() = default;

  virtual Status status() const = 0;
  virtual MatrixXcd solve(const MatrixXcd& b, Operation operation) const = 0;
  virtual MatrixXcd inverse() const = 0;
  virtual MatrixXcd lower() const = 0;
  virtual MatrixXcd upper() const = 0;
  /// P A
  virtual MatrixXcd permuted(const MatrixXcd& a) const = 0;
  virtual MatrixXcd solve_lower(const MatrixXcd& b) const = 0;
  virtual MatrixXcd multiply_lower(const MatrixXcd& z) const = 0;
  virtual std::unique_ptr<Plain> modified(Change change, const MatrixXcd& v) const = 0;
};

struct Model {
  std::optional<Eigen::VectorXd> weights{};
  double ridge = 0;
  bool statistics = true;
};

struct Fitted : Outcome {
  double residual_norm;
  double degrees_of_freedom;
  MatrixXcd covariance{};
  Eigen::VectorXd standard_errors{};
};

struct BatchOutcome {
  MatrixXcd x;
  std::vector<Status> statuses;
};

/// An Lu, Cholesky or Qr.
class Factors {
 public:
  virtual ~Factors() = default;
  /// With a guess, `x` is that.
  virtual Outcome solve(const MatrixXcd& b, const hone::Options& options, const MatrixXcd& x) = 0;
  virtual void refactor(const MatrixXcd& a) = 0;
  virtual void update(const MatrixXcd& a) = 0;
  virtual hone::LogDeterminant<Complex> log_determinant(double tolerance) = 0;
  virtual std::unique_ptr<Plain> plain() = 0;
};

struct ScalarKind {
  std::string name;
  bool complex;
  double roundoff;
  /// The nearest values that the scalar can hold.
  MatrixXcd (*rounded)(const MatrixXcd&);
  Outcome (*solve)(Method, const MatrixXcd& a, const MatrixXcd& b, const hone::Options&,
                   const Setup&);
  std::unique_ptr<Factors> (*factor)(Method, const MatrixXcd& a, const hone::Options&);
  std::unique_ptr<Factors> (*factor_on)(Method, const MatrixXcd& a, const hone::Options&,
                                        const Setup&);

  Outcome (*solve_symmetric)(const MatrixXcd& a, const MatrixXcd& b, const hone::Options&);
  Fitted (*regress)(const MatrixXcd& a, const MatrixXcd& b, const Model&, const hone::Options&);
  /// The square matrices lie side by side in A, and so do their right-hand sides. On the CPU only.
  BatchOutcome (*solve_batch)(Method, const MatrixXcd& a, const MatrixXcd& b, const hone::Options&,
                              const Setup&);
  /// The back end's usual first rung. One that is not int16 means that the back end lacks int16.
  Precision fast;
  /// Values of `Setup::instruction_set` that select different code.
  std::vector<std::string> variants;

  bool single() const { return roundoff == u32; }
  Precision working() const { return single() ? Precision::fp32 : Precision::fp64; }
};

/// Those that the build chose. `double` comes first.
std::vector<ScalarKind> scalar_kinds();
