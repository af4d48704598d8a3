#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "hone/api/eigen.hpp"
#include "hone/core/backend_access.hpp"
#include "hone/formats/float.hpp"

#ifndef HONE_COMPILED
#include "hone/api/checked_gemm.hpp"
#endif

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

#ifdef HONE_COMPILED
template <class Backend, class A, class B, class T>
// NOLINTNEXTLINE(readability-redundant-declaration): CUDA brings the definition in any case.
HONE_EXPORT Kernel gemm_views(Backend& backend, Precision precision, T alpha, ConstView<A> a,
                              ConstView<B> b, T beta, MatrixView<T> c);
#endif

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
  const detail::Operand<detail::ScalarOf<A>> left(a);
  const detail::Operand<detail::ScalarOf<B>> right(b);
  return detail::gemm_views(backend, precision, alpha, left.view(), right.view(), beta,
                            detail::writable_view(c));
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
