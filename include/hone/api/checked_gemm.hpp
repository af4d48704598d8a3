// `gemm` behind its boundary: checks the call, and brings the matrices to the back end.
#pragma once

#include "hone/core/float_scope.hpp"
#include "hone/core/staging.hpp"

namespace hone::detail {

/// c ← beta · c, where a zero beta leaves c unread.
template <class T>
struct ScaleOutput {
  T beta;
  MatrixView<T> c;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    c(i, j) = beta == 0 ? 0 : beta * c(i, j);
  }
};

template <Lane L, class A, class B, class T>
void checked_gemm(L& lane, Precision precision, T alpha, ConstView<A> a, ConstView<B> b, T beta,
                  MatrixView<T> c) {
  if (a.cols() != b.rows() || c.rows() != a.rows() || c.cols() != b.cols()) {
    throw_misuse("cannot multiply A (", shape(a), ") by B (", shape(b), ") into C (", shape(c),
                 ")");
  }
  Staging<A, L> left;
  Staging<B, L> right;
  Staging<T, L> result;
  const MatrixView<T> out = result.output(lane, c, beta != 0);
  if (alpha == 0 || a.empty() || c.empty()) {
    lane.for_each(c.rows(), c.cols(), ScaleOutput<T>{beta, out});
  } else {
    lane.gemm(precision, alpha, unscaled(left.input(lane, a, overlap_in_memory(a, c))),
              unscaled(right.input(lane, b, overlap_in_memory(b, c))), beta, out);
  }
  result.deliver(lane, out, c);
}

template <class Backend, class A, class B, class T>
HONE_EXPORT Kernel gemm_views(Backend& backend, Precision precision, T alpha, ConstView<A> a,
                              ConstView<B> b, T beta, MatrixView<T> c) {
  auto& lane = BackendAccess::lane(backend);
  const Precision chosen = precision == Precision::automatic ? own_precision<T> : precision;
  const Kernel kernel = lane.kernel(chosen);
  in_default_environment([&] { checked_gemm(lane, chosen, alpha, a, b, beta, c); });
  return kernel;
}

}  // namespace hone::detail
