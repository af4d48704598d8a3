// The stand-in's cuSOLVER. It asks for awkward workspaces, and scribbles on them when it runs.

#include <cusolverDn.h>

#include <cstring>

#include "device.hpp"
#include "unblocked.hpp"

using namespace stand_in;

// NOLINTBEGIN(readability-identifier-naming): the real header leaves them incomplete.
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};

struct cusolverDnParams {};
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr cusolverStatus_t refused = CUSOLVER_STATUS_INVALID_VALUE;

struct Workspace {
  void* device;
  std::size_t device_bytes;
  void* host;
  std::size_t host_bytes;
};

/// The matrix that a routine works on.
struct Panel {
  cusolverDnHandle_t handle;
  cusolverDnParams_t params;
  Index rows;
  Index cols;
  cudaDataType type;
  const void* data;
  Index leading_dimension;
  cudaDataType compute;

  std::size_t device_bytes() const { return rows * cols * size_of(type) + 1031; }
  std::size_t host_bytes() const { return cols * 3 + 17; }

  Access access() const {
    require_live(handle);
    require_live(params);
    require(compute == type, "the compute type must be that of the matrix");
    return device_matrix(data, rows, cols, leading_dimension, size_of(type), true);
  }

  Access vector(const void* elements, cudaDataType element_type, Index count) const {
    require(element_type == type, "every array must have the type of the matrix");
    return device_matrix(elements, count, 1, count, size_of(type), true);
  }

  cusolverStatus_t query(std::size_t* device, std::size_t* host) const {
    return guarded(refused, [&] {
      access();
      *device = device_bytes();
      *host = host_bytes();
    });
  }

  /// Queues routine(the matrix), and stores what it returns in `info` unless that is null.
  template <class Routine>
  void run(const Workspace& work, int* info, std::vector<Access> accesses, double flops,
           const Routine& routine) const {
    require(work.device_bytes >= device_bytes() && work.host_bytes >= host_bytes(),
            "a workspace must be as large as the query said");
    require(work.host != nullptr && !on_device(work.host),
            "the host workspace must be on the host");
    const auto bytes = static_cast<Index>(work.device_bytes);
    accesses.insert(accesses.end(),
                    {access(), device_matrix(work.device, bytes, 1, bytes, 1, true),
                     device_matrix(info, info == nullptr ? 0 : 1, 1, 1, sizeof(int), true)});
    with_scalar(type, [&]<class T>(T /*zero*/) {
      const MatrixView<T> a(static_cast<T*>(const_cast<void*>(data)), rows, cols,
                            leading_dimension);
      enqueue(handle->stream, accesses, [=] {
        std::memset(work.device, 0xff, work.device_bytes);
        std::memset(work.host, 0xff, work.host_bytes);
        const int result = routine(a);
        if (info != nullptr) {
          *info = result;
        }
      });
    });
    counters().other_flops += flops_in(type, flops * static_cast<double>(rows * cols * cols));
  }
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

/// Like the real one, it leaves a handle that is not null behind when it fails.
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  static cusolverDnContext useless;
  *handle = &useless;
  return guarded(CUSOLVER_STATUS_NOT_INITIALIZED, [&] { create(handle); });
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  wait_for_device();
  return destroy(handle, refused);
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return guarded(refused, [&] { handle->stream = stream; });
}

cusolverStatus_t cusolverDnGetStream(cusolverDnHandle_t handle, cudaStream_t* stream) {
  return guarded(refused, [&] { *stream = handle->stream; });
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  return guarded(CUSOLVER_STATUS_ALLOC_FAILED, [&] { create(params); });
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  return destroy(params, refused);
}

cusolverStatus_t cusolverDnXgetrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                             Index m, Index n, cudaDataType type, const void* a,
                                             Index lda, cudaDataType compute, std::size_t* device,
                                             std::size_t* host) {
  return Panel{handle, params, m, n, type, a, lda, compute}.query(device, host);
}

cusolverStatus_t cusolverDnXgetrf(cusolverDnHandle_t handle, cusolverDnParams_t params, Index m,
                                  Index n, cudaDataType type, void* a, Index lda, Index* pivots,
                                  cudaDataType compute, void* device, std::size_t device_bytes,
                                  void* host, std::size_t host_bytes, int* info) {
  return guarded(refused, [&] {
    const Index count = std::min(m, n);
    Panel{handle, params, m, n, type, a, lda, compute}.run(
        {device, device_bytes, host, host_bytes}, info,
        {device_matrix(pivots, count, 1, count, sizeof(Index), true)}, 1,
        [=](auto matrix) { return getrf(matrix, pivots); });
  });
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                             cublasFillMode_t /*fill*/, Index n, cudaDataType type,
                                             const void* a, Index lda, cudaDataType compute,
                                             std::size_t* device, std::size_t* host) {
  return Panel{handle, params, n, n, type, a, lda, compute}.query(device, host);
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                  cublasFillMode_t fill, Index n, cudaDataType type, void* a,
                                  Index lda, cudaDataType compute, void* device,
                                  std::size_t device_bytes, void* host, std::size_t host_bytes,
                                  int* info) {
  return guarded(refused, [&] {
    require(fill != CUBLAS_FILL_MODE_FULL, "a triangle must be lower or upper");
    Panel{handle, params, n, n, type, a, lda, compute}.run(
        {device, device_bytes, host, host_bytes}, info, {}, 1.0 / 3, [=](auto matrix) {
          return potrf(fill == CUBLAS_FILL_MODE_UPPER ? matrix : matrix.transpose());
        });
  });
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                             Index m, Index n, cudaDataType type, const void* a,
                                             Index lda, cudaDataType /*tau_type*/,
                                             const void* /*tau*/, cudaDataType compute,
                                             std::size_t* device, std::size_t* host) {
  return Panel{handle, params, m, n, type, a, lda, compute}.query(device, host);
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t params, Index m,
                                  Index n, cudaDataType type, void* a, Index lda,
                                  cudaDataType tau_type, void* tau, cudaDataType compute,
                                  void* device, std::size_t device_bytes, void* host,
                                  std::size_t host_bytes, int* info) {
  return guarded(refused, [&] {
    const Panel panel{handle, params, m, n, type, a, lda, compute};
    panel.run({device, device_bytes, host, host_bytes}, info,
              {panel.vector(tau, tau_type, std::min(m, n))}, 2, [=]<class T>(MatrixView<T> matrix) {
                geqrf(matrix, static_cast<T*>(tau));
                return 0;
              });
  });
}

cusolverStatus_t cusolverDnXlarft_bufferSize(
    cusolverDnHandle_t handle, cusolverDnParams_t params, cusolverDirectMode_t /*direction*/,
    cusolverStorevMode_t /*storage*/, Index n, Index k, cudaDataType type, const void* v, Index ldv,
    cudaDataType /*tau_type*/, const void* /*tau*/, cudaDataType /*t_type*/, void* /*t*/,
    Index /*ldt*/, cudaDataType compute, std::size_t* device, std::size_t* host) {
  return Panel{handle, params, n, k, type, v, ldv, compute}.query(device, host);
}

cusolverStatus_t cusolverDnXlarft(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                  cusolverDirectMode_t direction, cusolverStorevMode_t storage,
                                  Index n, Index k, cudaDataType type, const void* v, Index ldv,
                                  cudaDataType tau_type, const void* tau, cudaDataType t_type,
                                  void* t, Index ldt, cudaDataType compute, void* device,
                                  std::size_t device_bytes, void* host, std::size_t host_bytes) {
  return guarded(refused, [&] {
    require(direction == CUBLAS_DIRECT_FORWARD && storage == CUBLAS_STOREV_COLUMNWISE && n >= k &&
                k >= 1 && t_type == type,
            "larft takes forward, columnwise reflectors with n >= k >= 1");
    const Panel panel{handle, params, n, k, type, v, ldv, compute};
    panel.run({device, device_bytes, host, host_bytes}, nullptr,
              {panel.vector(tau, tau_type, k), device_matrix(t, k, k, ldt, size_of(type), true)}, 1,
              [=]<class T>(MatrixView<T> matrix) {
                larft(matrix, static_cast<const T*>(tau),
                      MatrixView<T>(static_cast<T*>(t), k, k, ldt));
                return 0;
              });
  });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
