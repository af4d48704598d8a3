// A stream with its library handles and its workspace: what every CUDA operation works with.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "hone/cuda/card.hpp"
#include "hone/cuda/kernels/elementwise.hpp"
#include "hone/cuda/resources.hpp"

namespace hone::detail {

/// What the caller lends. The rest is created.
struct Lent {
  std::optional<cudaStream_t> stream{};
  cublasHandle_t blas = nullptr;
  cusolverDnHandle_t solver = nullptr;
};

template <class T>
inline constexpr cudaDataType cuda_type = sizeof(RealOf<T>) == sizeof(float)
                                              ? (is_complex<T> ? CUDA_C_32F : CUDA_R_32F)
                                              : (is_complex<T> ? CUDA_C_64F : CUDA_R_64F);

/// The settings of a cuBLAS handle that change what a call does.
struct BlasModes {
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_HOST;

  static BlasModes of(cublasHandle_t blas) {
    BlasModes modes;
    check(cublasGetMathMode(blas, &modes.math), "cublasGetMathMode");
    check(cublasGetPointerMode(blas, &modes.pointers), "cublasGetPointerMode");
    return modes;
  }

  cublasStatus_t apply_to(cublasHandle_t blas) const {
    const cublasStatus_t first = cublasSetMathMode(blas, math);
    const cublasStatus_t second = cublasSetPointerMode(blas, pointers);
    return first != CUBLAS_STATUS_SUCCESS ? first : second;
  }
};

enum class StreamRole {
  /// Ordered with the default stream, as the caller's own plain CUDA calls are.
  main,
  /// Its blocks are scheduled ahead of those that are already waiting.
  side,
};

inline std::shared_ptr<const Arena> make_arena(std::optional<cudaStream_t> lent, StreamRole role) {
  const int device = current_device();
  if (lent) {
    return std::make_shared<Arena>(device, nullptr, *lent);
  }
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "cudaDeviceGetStreamPriorityRange");
  const bool side = role == StreamRole::side;
  auto own = create<OwnedStream>("creating a stream", cudaStreamCreateWithPriority,
                                 side ? cudaStreamNonBlocking : cudaStreamDefault,
                                 side ? highest : lowest);
  cudaStream_t stream = own.get();
  return std::make_shared<Arena>(device, std::move(own), stream);
}

class Queue {
  // The workspace below is made from it.
  std::shared_ptr<const Arena> arena_;

 public:
  explicit Queue(const Lent& lent = {}, StreamRole role = StreamRole::main)
      : arena_(make_arena(lent.stream, role)),
        stream_(arena_->stream()),
        blas_(lent.blas),
        solver_(lent.solver) {
    if (blas_ == nullptr) {
      own_blas_ = create<OwnedBlas>("cublasCreate", cublasCreate_v2);
      blas_ = own_blas_.get();
      check(cublasSetStream(blas_, stream_), "cublasSetStream");
    }
    if (solver_ == nullptr) {
      own_solver_ = create<OwnedSolver>("cusolverDnCreate", cusolverDnCreate);
      solver_ = own_solver_.get();
      check(cusolverDnSetStream(solver_, stream_), "cusolverDnSetStream");
    }
    params_ = create<OwnedParams>("cusolverDnCreateParams", cusolverDnCreateParams);
    marker_ =
        create<OwnedEvent>("creating an event", cudaEventCreateWithFlags, cudaEventDisableTiming);
    require_one_stream();
  }

  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  /// The handles and the host workspace must not go while they are in use.
  ~Queue() { cudaStreamSynchronize(stream_); }

  const std::shared_ptr<const Arena>& arena() const { return arena_; }
  cudaStream_t stream() const { return stream_; }
  cusolverDnHandle_t solver() const { return solver_; }
  cusolverDnParams_t params() const { return params_.get(); }

  /// Checks call(the cuBLAS handle). A lent handle has the default modes for just that long.
  template <class Call>
  void with_blas(const char* action, const Call& call) const {
    if (own_blas_) {
      return check(call(blas_), action);
    }
    const BlasModes found = BlasModes::of(blas_);
    cublasStatus_t status = BlasModes{}.apply_to(blas_);
    status = status == CUBLAS_STATUS_SUCCESS ? call(blas_) : status;
    check(found.apply_to(blas_), "restoring the cuBLAS handle");
    check(status, action);
  }

  /// Asks cuBLAS to use only so many multiprocessors, or all for zero. A lent handle is left alone.
  void limit_blas(int multiprocessors) const {
    if (own_blas_) {
      check(cublasSetSmCountTarget(blas_, multiprocessors), "cublasSetSmCountTarget");
    }
  }

  void wait() const { check(cudaStreamSynchronize(stream_), "waiting for the device"); }

  /// Later work here runs after everything that `other` has been given so far.
  void follow(cudaStream_t other) const {
    check(cudaEventRecord(marker_.get(), other), "cudaEventRecord");
    check(cudaStreamWaitEvent(stream_, marker_.get(), 0), "cudaStreamWaitEvent");
  }

  /// Between any two memories, in one layout. Host memory is in use until the next wait.
  template <class T>
  void enqueue_copy(ConstView<T> from, MatrixView<T> to) const {
    if (from.empty()) {
      return;
    }
    const Index length = from.row_major() ? from.cols() : from.rows();
    const Index lines = from.row_major() ? from.rows() : from.cols();
    const std::size_t from_pitch = from.leading_dimension() * sizeof(T);
    const std::size_t to_pitch = to.leading_dimension() * sizeof(T);
    const char* action = "a copy to or from the device";
    constexpr std::size_t largest_pitch = std::numeric_limits<int>::max();
    if (lines > 1 && std::max(from_pitch, to_pitch) <= largest_pitch) {
      return check(cudaMemcpy2DAsync(to.data(), to_pitch, from.data(), from_pitch,
                                     length * sizeof(T), lines, cudaMemcpyDefault, stream_),
                   action);
    }
    for (Index line = 0; line < lines; ++line) {
      check(cudaMemcpyAsync(to.data() + line * to.leading_dimension(),
                            from.data() + line * from.leading_dimension(), length * sizeof(T),
                            cudaMemcpyDefault, stream_),
            action);
    }
  }

  /// cuSOLVER may use it until the stream gets there, so it is only replaced after a wait.
  std::byte* host_workspace(std::size_t bytes) {
    if (bytes > host_workspace_.size()) {
      wait();
      host_workspace_.resize(bytes);
    }
    return host_workspace_.data();
  }

  DeviceScratch packed_left{arena_};
  DeviceScratch packed_right{arena_};
  DeviceScratch balance{arena_};
  DeviceScratch partial_sums{arena_};
  /// A column-major copy of a panel.
  DeviceScratch panel{arena_};
  /// For whatever one operation needs beside those: results, widened blocks, a panel's scalars.
  DeviceScratch staging{arena_};
  DeviceScratch solver_workspace{arena_};

 private:
  /// Setting a handle's stream would discard the workspace that its owner gave it.
  void require_one_stream() const {
    cudaStream_t of_blas = nullptr;
    cudaStream_t of_solver = nullptr;
    check(cublasGetStream(blas_, &of_blas), "cublasGetStream");
    check(cusolverDnGetStream(solver_, &of_solver), "cusolverDnGetStream");
    if (of_blas != stream_ || of_solver != stream_) {
      throw_misuse("a handle that is lent to hone::Cuda must already be set to its stream");
    }
  }

  std::vector<std::byte> host_workspace_;
  OwnedBlas own_blas_;
  OwnedSolver own_solver_;
  OwnedParams params_;
  OwnedEvent marker_;
  cudaStream_t stream_;
  cublasHandle_t blas_;
  cusolverDnHandle_t solver_;
};

/// A queue that can also run kernels. `Launcher` is a parameter so that tests can run them
/// elsewhere.
template <class Launcher>
class LaunchQueue : public Queue {
 public:
  using Queue::Queue;

  template <class Body>
  void launch(const Body& body) const {
    const LaunchShape shape = body.shape();
    if (shape.blocks > 0) {
      check(Launcher::launch(stream(), shape, body), "a kernel launch");
    }
  }

  /// Accesses are coalesced if they run along i.
  template <class Functor>
  void for_each(Index rows, Index cols, const Functor& functor) const {
    launch(ForEachKernel<Functor>(rows, cols, functor));
  }
};

}  // namespace hone::detail
