// The boundary between the public calls and the distributed solvers, like `Engine`.
#pragma once

#include <complex>
#include <memory>

#include "hone/core/options.hpp"
#include "hone/core/report.hpp"
#include "hone/mpi/matrix.hpp"

namespace hone::detail {

/// Every call is collective.
template <class T>
class DistributedEngine {
  static_assert(std::is_same_v<T, double> || std::is_same_v<T, std::complex<double>>,
                "the scalar must be double or std::complex<double>");

 public:
  virtual ~DistributedEngine() = default;

  virtual void assign(const mpi::Matrix<const T>& a, bool keep_factors, bool own_copy) = 0;
  virtual void factor() = 0;
  virtual void solve(const mpi::Matrix<const T>& b, const mpi::Matrix<T>& x, const Options& call,
                     Report& report) = 0;
};

/// `assign` must follow, with a matrix of this size on this grid.
template <Method M, class T>
std::unique_ptr<DistributedEngine<T>> make_distributed_engine(const mpi::Matrix<const T>& a,
                                                              const Options& options, int threads);

}  // namespace hone::detail
