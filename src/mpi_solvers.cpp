// The distributed solvers, for both of their scalars.

#include <hone/mpi/solver.hpp>

#include "cpu_operations.hpp"

namespace hone::detail {

template decltype(make_distributed_engine<Method::lu, double>)
    make_distributed_engine<Method::lu, double>;
template decltype(make_distributed_engine<Method::cholesky, double>)
    make_distributed_engine<Method::cholesky, double>;
template decltype(make_distributed_engine<Method::qr, double>)
    make_distributed_engine<Method::qr, double>;
template decltype(make_distributed_engine<Method::lu, std::complex<double>>)
    make_distributed_engine<Method::lu, std::complex<double>>;
template decltype(make_distributed_engine<Method::cholesky, std::complex<double>>)
    make_distributed_engine<Method::cholesky, std::complex<double>>;
template decltype(make_distributed_engine<Method::qr, std::complex<double>>)
    make_distributed_engine<Method::qr, std::complex<double>>;

}  // namespace hone::detail
