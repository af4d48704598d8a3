// What the refinement loop needs of a scaled linear system K u = b and its approximate inverse.
#pragma once

#include <span>

#include "hone/core/extended_sum.hpp"
#include "hone/refine/column.hpp"

namespace hone::detail {

/// K is A, or for a fit the augmented matrix. Each view is a block of columns.
template <class T>
class Equations {
 public:
  using W = WideOf<T>;
  using Block = MatrixView<W>;

  virtual ~Equations() = default;

  const Embedding<RealOf<T>>& embedding() const { return embedding_; }

  /// The length of the residuals below.
  virtual Index residual_rows() const { return embedding_.length; }
  /// Comes first, for each new block of right-hand sides.
  virtual void begin(ConstView<W> /*b*/) {}
  /// The unrefined solution. It uses b up.
  virtual void first_iterates(Block b, Block x) { precondition(b, x); }
  /// Takes a fresh residual r, and sets each iterate's errors.
  virtual void check(std::span<Iterate<W>> iterates, ConstView<W> b, Block x, Block r) = 0;
  /// Sets the errors from a residual that a recurrence gave.
  virtual void estimate(std::span<Iterate<W>> iterates, ConstView<W> x, ConstView<W> r) = 0;
  /// z ← the correction for the residual r, which it uses up.
  virtual void precondition(Block r, Block z) = 0;
  /// w ← what the correction z takes off the residual. Errors in w count only with the share of
  /// the residual that GMRES has `left` to remove (Simoncini and Szyld, 2003).
  virtual void apply(ConstView<W> z, Block w, double left) = 0;

  /// Whether a probe's solution is so large that A is singular to working precision.
  virtual bool shows_singularity(const Errors& probe) const = 0;
  /// Whether A must be positive definite, and the factors are too rough to vouch for that.
  virtual bool may_be_indefinite() const { return false; }
  /// The likely ‖x − the true x‖∞, in the units of `Errors::size`, once the probes have passed.
  virtual double likely_error(const Errors& errors) const = 0;

  /// Whether there is a `subtract_exactly`, which takes K u off a vector of `ExtendedSum`s.
  virtual bool has_exact_products() const { return true; }
  virtual void subtract_exactly(ConstView<W> /*u*/, Block /*sums*/) {}

 protected:
  Embedding<RealOf<T>> embedding_;
};

/// sums ← b − K u
template <Lane L, class T, class W>
void exact_residual(L& lane, Equations<T>& system, Input<W> b, Input<W> u, MatrixView<W> sums) {
  fill(lane, sums, 0);
  add_exactly(lane, 1, b, sums);
  system.subtract_exactly(u, sums);
}

}  // namespace hone::detail
