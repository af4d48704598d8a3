// The solvers for HONE_SCALAR and its single-precision kin, which share most of their kernels. They
// are for the back end HONE_BACKEND, which the header HONE_BACKEND_HEADER declares.

#include <hone/solve/solver.hpp>

#ifdef HONE_ON_CPU
#include <hone/solve/operator_system.hpp>

#include "cpu_operations.hpp"
#endif

#include HONE_BACKEND_HEADER

namespace hone::detail {

using Double = HONE_SCALAR;
using Single = StandardOf<SingleOf<InternalOf<Double>>>;

#define HONE_ENGINE(M, T) \
  template decltype(make_engine<M, T, HONE_BACKEND>) make_engine<M, T, HONE_BACKEND>
#ifndef HONE_OMIT_DOUBLE
HONE_ENGINE(Method::lu, Double);
HONE_ENGINE(Method::cholesky, Double);
HONE_ENGINE(Method::qr, Double);
#endif
#ifndef HONE_OMIT_FLOAT
HONE_ENGINE(Method::lu, Single);
HONE_ENGINE(Method::cholesky, Single);
HONE_ENGINE(Method::qr, Single);
#endif

#ifdef HONE_ON_CPU
template decltype(refine_views<Double>) refine_views<Double>;
HONE_CPU_OPERATIONS_OF_PAIR(template, InternalOf<Single>, InternalOf<Double>);
#endif

}  // namespace hone::detail
