// What the solver needs of a kind of problem: a scaled matrix, and its present factors.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "hone/factor/factors.hpp"
#include "hone/plan/cost_model.hpp"
#include "hone/refine/equations.hpp"

namespace hone::detail {

/// τ = max(√n, 10) u
template <class T>
double usual_rounding(Index n) {
  return std::max(std::sqrt(static_cast<double>(n)), 10.0) * roundoff_of<T>;
}

template <Lane L, class T>
class System : public Equations<T> {
 public:
  using W = WideOf<T>;

  /// The shape is the caller's.
  System(L& lane, Method method, Index rows, Index cols)
      : lane_(lane), method_(method), rows_(rows), cols_(cols) {}

  Method method() const { return method_; }
  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  /// The rank that A should have.
  virtual Index order() const { return cols_; }
  bool empty() const { return rows_ == 0 || cols_ == 0; }

  /// Scales a matrix that is not empty. With `keep`, it returns whether the old scales, and so any
  /// factors, still suit.
  virtual bool assign(const OperatorOf<L, T>& a, bool keep) = 0;
  /// What is wrong with A, if that is clear without factoring, and otherwise `ok`.
  virtual Status status_at_a_glance() const { return Status::ok; }
  /// Sets the embedding for the options' operation.
  virtual void select(const Options& /*options*/) {}

  /// Empty if `automatic` has no choice, and starts in working precision.
  virtual std::optional<Workload> workload() const { return std::nullopt; }
  virtual Outlook look(Index /*run*/) { return {}; }
  virtual SparseOutlook try_sparse_inverse() { return {}; }
  /// The kind of factors to begin with in this precision.
  virtual FactorKind first_kind(Precision precision, const Options& options) const = 0;
  /// `can_climb` says that a higher rung is the better answer to a breakdown.
  virtual Factored factor(const Rung& rung, const Options& options, bool can_climb) = 0;
  /// Of factors in working precision that ended so. It is only asked after a failure.
  virtual Obstacle obstacle(const Rung& /*rung*/, Ending /*ending*/, const Options& /*options*/) {
    return Obstacle::none;
  }
  virtual bool pivots_grew() { return false; }
  /// Whether the unrefined solution is what LAPACK's driver would give in this precision.
  virtual bool solves_as_lapack() const { return false; }

  /// Returns the condition number, and sets up `likely_error`. Without probes, the factors must
  /// have vouched for it.
  virtual double study(std::span<const Column<W>> probes) = 0;
  /// Beyond this, only factors that decide the rank are believed.
  virtual double largest_condition() const { return infinity; }
  /// Whether the solution is exactly zero although b is not, at which no iteration would end.
  virtual bool has_zero_solution(const Column<W>& /*column*/) { return false; }
  /// The likely relative error from roundings that were made in forming the system.
  virtual double error_from_data(const Column<W>& /*column*/) { return 0; }

  /// z ← M₁⁻¹Â M₂⁻¹z, or for a fit R⁻ᴴÂᴴÂ R⁻¹z. `work` has whole columns.
  virtual void apply_between_factors(MatrixView<W> /*z*/, MatrixView<W> /*work*/) {}

  /// The scales in Â = R A C, for the tall one of A and Aᴴ. Null stands for ones.
  virtual const RealOf<T>* row_scales() const { return nullptr; }
  virtual const RealOf<T>* col_scales() const { return nullptr; }

  /// Whoever keeps a copy of the pointer also keeps them from being overwritten.
  const std::shared_ptr<Factors<L, W>>& factors() const { return factors_; }

 protected:
  /// Makes factors of this type the present ones. Those that are there are reused if they are alike
  /// and nothing shares them, and otherwise let go before the new are allocated.
  template <class Type>
  Type& storage(Index rows, Index cols) {
    // Its address stands for the type.
    static char tag = 0;
    if (type_ != &tag || factors_.use_count() != 1) {
      factors_.reset();
      factors_ = std::make_shared<Type>(lane_, rows, cols);
      type_ = &tag;
    }
    return static_cast<Type&>(*factors_);
  }

  void adopt(std::shared_ptr<Factors<L, W>> factors) {
    factors_ = std::move(factors);
    type_ = nullptr;
  }

  L& lane_;

 private:
  Method method_;
  Index rows_;
  Index cols_;
  std::shared_ptr<Factors<L, W>> factors_;
  const char* type_ = nullptr;
};

}  // namespace hone::detail
