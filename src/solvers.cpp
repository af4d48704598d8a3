// The solvers for the scalar HONE_SCALAR on the back end HONE_BACKEND, which the header
// HONE_BACKEND_HEADER declares.

#include <hone/solve/solver.hpp>

#ifdef HONE_WITH_REFINE
#include <hone/solve/operator_system.hpp>
#endif

#include HONE_BACKEND_HEADER

namespace hone::detail {

using Result = std::unique_ptr<Engine<HONE_SCALAR>>;

template Result make_engine<Method::lu, HONE_SCALAR>(HONE_BACKEND&, Index, Index, const Options&);
template Result make_engine<Method::cholesky, HONE_SCALAR>(HONE_BACKEND&, Index, Index,
                                                           const Options&);
template Result make_engine<Method::qr, HONE_SCALAR>(HONE_BACKEND&, Index, Index, const Options&);

#ifdef HONE_WITH_REFINE
template decltype(refine_views<HONE_SCALAR>) refine_views<HONE_SCALAR>;
#endif

}  // namespace hone::detail
