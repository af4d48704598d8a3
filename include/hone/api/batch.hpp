// Many systems of one size, on the CPU.
#pragma once

#include <type_traits>
#include <vector>

#include "hone/api/engine.hpp"
#include "hone/core/batch_view.hpp"
#include "hone/core/options.hpp"
#include "hone/cpu/cpu.hpp"

#ifndef HONE_COMPILED
#include "hone/solver/checked_batch.hpp"
#endif

namespace hone {
namespace detail {

#ifdef HONE_COMPILED
template <Method M, class T>
HONE_EXPORT std::vector<Status> solve_batch_views(Cpu& cpu, BatchView<const T> a,
                                                  BatchView<const T> b, BatchView<T> x,
                                                  const Options& options);
#endif

template <Method M, class T>
std::vector<Status> solve_each(Cpu& cpu, BatchView<const T> a, BatchView<const T> b, BatchView<T> x,
                               const Options& options) {
  if constexpr (require_scalar<T>()) {
    return solve_batch_views<M, T>(cpu, a, b, x, options);
  } else {
    return {};
  }
}

template <class T>
using InputBatch = std::type_identity_t<BatchView<const T>>;

}  // namespace detail

/// Solves A[k] X[k] = B[k] for every k, by LU, and returns a status for each. That means what it
/// does from `solve`, and no system has any effect on another. X may be B.
///
/// Up to order 64, with the choice of precision left open, each system takes one lane of the
/// processor's vectors. Throws std::invalid_argument for counts or shapes that do not fit, for an X
/// that overlaps A or another system, and for `Options::progress`.
template <class T, class Backend = Cpu>
[[nodiscard]] std::vector<Status> solve_batch(detail::InputBatch<T> a, detail::InputBatch<T> b,
                                              BatchView<T> x, const Options& options = {},
                                              Backend&& cpu = Backend{}) {
  return detail::solve_each<Method::lu, T>(cpu, a, b, x, options);
}

/// The same for positive definite matrices, as `solve_spd` takes them.
template <class T, class Backend = Cpu>
[[nodiscard]] std::vector<Status> solve_spd_batch(detail::InputBatch<T> a, detail::InputBatch<T> b,
                                                  BatchView<T> x, const Options& options = {},
                                                  Backend&& cpu = Backend{}) {
  return detail::solve_each<Method::cholesky, T>(cpu, a, b, x, options);
}

}  // namespace hone
