#pragma once

#include "hone/factor/cholesky_factors.hpp"
#include "hone/factor/cholesky_qr.hpp"
#include "hone/factor/lu_factors.hpp"
#include "hone/factor/qr.hpp"

namespace hone::detail {

/// The factors that a system makes on this lane. One that spans several machines has its own.
template <class L>
struct FactorKinds {
  template <class F>
  using Lu = LuFactors<F, L>;
  template <class F>
  using Cholesky = CholeskyFactors<F, L>;
  template <class F>
  using Qr = QrFactors<F, L>;

  static constexpr bool has_cholesky_qr = true;
  static constexpr bool can_grade = true;
};

template <class F, class L>
using LuOf = typename FactorKinds<L>::template Lu<F>;
template <class F, class L>
using CholeskyOf = typename FactorKinds<L>::template Cholesky<F>;
template <class F, class L>
using QrOf = typename FactorKinds<L>::template Qr<F>;

}  // namespace hone::detail
