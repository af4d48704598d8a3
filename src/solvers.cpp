// The solvers for HONE_SCALAR and its single-precision kin, which share most of their kernels. They
// are for the back end HONE_BACKEND, which the header HONE_BACKEND_HEADER declares.

#include <hone/solver/kept_solver.hpp>
#include <hone/solver/regression_solver.hpp>
#include <hone/solver/symmetric_solve.hpp>

#ifdef HONE_ON_CPU
#include <hone/solver/checked_batch.hpp>
#include <hone/solver/fit_with_r.hpp>
#include <hone/solver/operator_solve.hpp>

#include "cpu_operations.hpp"
#endif

#include HONE_BACKEND_HEADER

namespace hone::detail {

using Double = HONE_SCALAR;
using Single = StandardOf<SingleOf<InternalOf<Double>>>;

#define HONE_INSTANCE(...) template decltype(__VA_ARGS__) __VA_ARGS__

#define HONE_METHOD(M, T)                         \
  HONE_INSTANCE(make_engine<M, T, HONE_BACKEND>); \
  HONE_INSTANCE(solve_views<M, T, HONE_BACKEND>)

#ifdef HONE_ON_CPU
#define HONE_ONLY_ON_CPU(T)                        \
  HONE_INSTANCE(fit_with_r<T, Cpu>);               \
  HONE_INSTANCE(solve_batch_views<Method::lu, T>); \
  HONE_INSTANCE(solve_batch_views<Method::cholesky, T>);
#else
#define HONE_ONLY_ON_CPU(T)
#endif

#define HONE_SOLVERS(T)                                 \
  HONE_METHOD(Method::lu, T);                           \
  HONE_METHOD(Method::cholesky, T);                     \
  HONE_METHOD(Method::qr, T);                           \
  HONE_INSTANCE(solve_mirrored_views<T, HONE_BACKEND>); \
  HONE_ONLY_ON_CPU(T)                                   \
  HONE_INSTANCE(regress_views<T, HONE_BACKEND>)

#ifndef HONE_OMIT_DOUBLE
HONE_SOLVERS(Double);
#endif
#ifndef HONE_OMIT_FLOAT
HONE_SOLVERS(Single);
#endif

#ifdef HONE_ON_CPU
HONE_INSTANCE(refine_views<Double>);
HONE_CPU_OPERATIONS_OF_PAIR(template, InternalOf<Single>, InternalOf<Double>);
#endif

}  // namespace hone::detail
