#pragma once

#include "hone/cuda/exact_math.hpp"
#include "hone/cuda/lane.hpp"

namespace hone::detail {

/// The members of hone::Cuda: a stream, cuBLAS and cuSOLVER handles, and device memory that is kept
/// from one call to the next.
///
/// It belongs to the device that is current when it is made, which must also be current in every
/// call. It serves one call at a time. Each matrix of a call may be in host or in device memory.
/// Work is ordered after what the stream already has, and is finished when the call returns.
///
/// Any failure of CUDA throws hone::CudaError: no driver, no device, too little memory.
template <class Launcher>
class CudaBackend {
 public:
  /// Makes its own stream. Each call then sees what the calling thread has given to the default
  /// stream, such as a plain cudaMemcpy or kernel launch.
  CudaBackend() : CudaBackend(Lent{}) {}

  /// Borrows the stream, and any handle that is given. They must outlive it. A handle must already
  /// be set to this stream. Its other modes have no effect on hone, and are left as they were
  /// found.
  explicit CudaBackend(cudaStream_t stream, cublasHandle_t blas = nullptr,
                       cusolverDnHandle_t solver = nullptr)
      : CudaBackend(Lent{stream, blas, solver}) {}

  /// Whether there is a driver and a device.
  static bool available() noexcept {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess) {
      cudaGetLastError();
      return false;
    }
    return count > 0;
  }

  /// The one that its work is on.
  cudaStream_t stream() const { return lane_.stream(); }

 private:
  friend BackendAccess;

  explicit CudaBackend(const Lent& lent) : lane_(lent) {
    [[maybe_unused]] static const bool once = [&] {
      in_default_environment([&] { require_exact_math(lane_.queue()); });
      return true;
    }();
  }

  CudaLane<Launcher>& lane() { return lane_; }

  CudaLane<Launcher> lane_;
};

}  // namespace hone::detail
