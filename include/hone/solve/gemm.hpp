#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "hone/core/float_scope.hpp"
#include "hone/core/staging.hpp"
#include "hone/formats/float.hpp"
#include "hone/solve/eigen.hpp"

namespace hone {
namespace detail {

template <class Format>
inline constexpr Precision precision_of = Precision::automatic;
template <>
inline constexpr Precision precision_of<std::int16_t> = Precision::int16;
template <>
inline constexpr Precision precision_of<bf16> = Precision::bf16;
template <>
inline constexpr Precision precision_of<fp16> = Precision::fp16;
template <>
inline constexpr Precision precision_of<tf32> = Precision::tf32;
template <>
inline constexpr Precision precision_of<fp21> = Precision::fp21;
template <>
inline constexpr Precision precision_of<float> = Precision::fp32;
template <>
inline constexpr Precision precision_of<double> = Precision::fp64;

template <class M>
concept RealMatrix = AnyMatrix<M> &&
    (std::same_as<ScalarOf<M>, float> || std::same_as<ScalarOf<M>, double>);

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

}  // namespace detail

/// C ← alpha · A B + beta · C, with A and B rounded once to `precision` and the sums in FP32 (in
/// FP64 for `fp64`). Returns the kernel that ran.
///
/// Each matrix is an Eigen object or a MatrixView of `float` or `double`, in either layout; pass
/// `A.transpose()` for a transpose. A zero beta leaves C unread, and a zero alpha A and B. C may
/// overlap A or B. Throws std::invalid_argument if the shapes do not fit, or if the back end lacks
/// the precision.
template <detail::RealMatrix A, detail::RealMatrix B, detail::RealMatrix C,
          detail::Backend Backend = Cpu>
Kernel gemm(Precision precision, detail::ScalarOf<C> alpha, const A& a, const B& b,
            detail::ScalarOf<C> beta, C&& c, Backend&& backend = Backend{}) {
  auto& lane = detail::BackendAccess::lane(backend);
  if (precision == Precision::automatic) {
    precision = detail::precision_of<detail::ScalarOf<C>>;
  }
  const Kernel kernel = lane.kernel(precision);
  const detail::Operand<detail::ScalarOf<A>> left(a);
  const detail::Operand<detail::ScalarOf<B>> right(b);
  detail::in_default_environment([&] {
    detail::checked_gemm(lane, precision, alpha, left.view(), right.view(), beta,
                         detail::writable_view(c));
  });
  return kernel;
}

/// The same, with the precision as a type: `fp16`, `bf16`, `tf32`, `fp21`, `float`, `double`, or
/// `std::int16_t` for dynamic fixed point.
template <class Format, detail::RealMatrix A, detail::RealMatrix B, detail::RealMatrix C,
          detail::Backend Backend = Cpu>
Kernel gemm(detail::ScalarOf<C> alpha, const A& a, const B& b, detail::ScalarOf<C> beta, C&& c,
            Backend&& backend = Backend{}) {
  static_assert(detail::precision_of<Format> != Precision::automatic, "gemm has no such format");
  return gemm(detail::precision_of<Format>, alpha, a, b, beta, std::forward<C>(c), backend);
}

}  // namespace hone
