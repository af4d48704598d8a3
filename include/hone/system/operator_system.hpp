// The caller's two functions as a `System`. Nothing is scaled, and there is nothing to factor.
#pragma once

#include <span>
#include <vector>

#include "hone/core/task_ref.hpp"
#include "hone/system/equilibrate.hpp"
#include "hone/system/system.hpp"

namespace hone::detail {

template <Lane L, class W>
class OperatorSystem final : public System<L, W> {
  using Block = MatrixView<W>;
  using System<L, W>::lane_;

 public:
  using Element = StandardOf<W>;
  using Function = TaskRef<const Element*, Element*>;

  OperatorSystem(L& lane, Index n, Function multiply, double norm, Function solve)
      : System<L, W>(lane, Method::custom, n, n),
        multiply_(multiply),
        solve_(solve),
        norms_{{0, n}, {0, n}, norm, norm} {
    this->embedding_ = {n, norms_.rows, norms_.cols, false, n};
  }

  bool assign(const OperatorOf<L, W>& /*a*/, bool /*keep*/) override { return false; }
  FactorKind first_kind(Precision /*precision*/, const Options& /*options*/) const override {
    return FactorKind::custom;
  }
  Factored factor(const Rung& /*rung*/, const Options& /*options*/, bool /*can_climb*/) override {
    return {};
  }

  /// With no adjoint to hand, all there is to go by is the size of y = A⁻¹z.
  double study(std::span<const Column<W>> probes) override {
    gain_ = 0;
    for (const Column<W>& probe : probes) {
      gain_ = max_or_nan(gain_, probe.errors.size);
    }
    return norms_.equilibrated * gain_;
  }

  void check(std::span<Iterate<W>> iterates, ConstView<W> b, Block x, Block r) override {
    call(multiply_, x, r);
    lane_.for_each(r.rows(), r.cols(), Difference<W>{b, r, r});
    estimate(iterates, x, r);
  }

  void estimate(std::span<Iterate<W>> iterates, ConstView<W> x, ConstView<W> r) override {
    measure_columns(lane_, MeasureVector<W, double>{x}, x_norms_);
    measure_columns(lane_, MeasureVector<W, double>{r}, r_norms_);
    for (std::size_t j = 0; j < iterates.size(); ++j) {
      iterates[j].errors = norms_.errors_of(x_norms_[j], r_norms_[j]);
    }
  }

  void precondition(Block r, Block z) override { call(solve_, r, z); }
  void apply(ConstView<W> z, Block w, double /*left*/) override { call(multiply_, z, w); }

  /// A rough solver can make a first y of any size.
  bool shows_singularity(const Errors& /*probe*/) const override { return false; }
  double likely_error(const Errors& errors) const override { return gain_ * errors.noise; }
  bool has_exact_products() const override { return false; }

 private:
  void call(Function function, ConstView<W> in, Block out) const {
    fill(lane_, out, 0);
    for (Index j = 0; j < in.cols(); ++j) {
      if (largest_modulus(lane_, in.col(j)) != 0) {
        function(reinterpret_cast<const Element*>(in.col(j).data()),
                 reinterpret_cast<Element*>(out.col(j).data()));
      }
    }
  }

  Function multiply_;
  Function solve_;
  SystemNorms<double> norms_;
  double gain_ = 0;
  std::vector<Norms> x_norms_;
  std::vector<Norms> r_norms_;
};

}  // namespace hone::detail
