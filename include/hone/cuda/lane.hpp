#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "hone/core/backend.hpp"
#include "hone/cuda/gemm.hpp"
#include "hone/cuda/panels.hpp"

namespace hone::detail {

/// CUDA's model of `Lane`, where each operation is described.
template <class Launcher>
class CudaLane {
 public:
  template <class T>
  using Buffer = DeviceBuffer<T>;

  static constexpr Layout factor_layout = Layout::column_major;
  static constexpr Precision fastest_precision = Precision::fp16;

  /// The split format is as good as FP32, and still runs on Tensor Cores.
  static constexpr Precision precision_above(Precision precision, Precision working) {
    return precision < Precision::fp16x3 ? Precision::fp16x3 : working;
  }

  explicit CudaLane(const Lent& lent, bool is_side = false)
      : card_(current_card()),
        is_side_(is_side),
        queue_(std::make_unique<LaunchQueue<Launcher>>(lent, is_side)) {}

  cudaStream_t stream() const { return queue_->stream(); }

  template <class T>
  static Buffer<T> allocate(Index count) {
    return Buffer<T>(count);
  }

  /// Managed memory counts, and pinned host memory and another card's do not.
  bool holds(const void* memory) const {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, memory), "cudaPointerGetAttributes");
    return (attributes.type == cudaMemoryTypeDevice && attributes.device == card_.device) ||
           attributes.type == cudaMemoryTypeManaged;
  }

  void wait() const { queue_->wait(); }
  static ProfilerRange phase(const char* name) { return ProfilerRange(name); }
  static std::nullptr_t flush_subnormals() { return nullptr; }

  template <class T>
  void transfer(ConstView<T> from, MatrixView<T> to) {
    queue_->enqueue_copy(from, to);
    wait();
  }

  template <class T>
  void upload(std::type_identity_t<std::span<const T>> from, T* to) {
    transfer(ConstView<T>(from.data(), std::ssize(from), 1),
             MatrixView<T>(to, std::ssize(from), 1));
  }

  template <class T>
  void download(const T* from, std::type_identity_t<std::span<T>> to) {
    transfer(ConstView<T>(from, std::ssize(to), 1), MatrixView<T>(to.data(), std::ssize(to), 1));
  }

  template <class From, class To>
  void copy(const ScaledView<From>& from, MatrixView<To> to) {
    copy_columns(*queue_, to.row_major() ? from.transpose() : from, 0,
                 to.row_major() ? to.transpose() : to);
  }

  template <class F>
  void for_each(Index rows, Index cols, const F& functor) {
    queue_->for_each(rows, cols, functor);
  }

  template <class F>
  void map(Index rows, Index cols, const F& functor) {
    for_each(rows, cols, functor);
  }

  template <class From, class To>
  void convert(const From* from, To* to, Index count) {
    for_each(count, 1, ConvertArray<From, To>{from, to});
  }

  template <class Reduction>
  void reduce(Index rows, const Reduction& reduction,
              std::span<typename Reduction::Value> results) {
    if (!results.empty()) {
      auto* on_device =
          queue_->staging.template get<typename Reduction::Value>(std::ssize(results));
      reduce_columns(*queue_, reduction, rows, std::ssize(results), on_device);
      download(on_device, results);
    }
  }

  template <class T>
  void row_magnitudes(const ScaledView<T>& a, Summed summed, RealOf<T>* largest, RealOf<T>* sums) {
    detail::row_magnitudes(*queue_, a, summed, largest, sums);
  }

  template <class T>
  void multiply(double alpha, const ScaledView<T>& a, Input<WideOf<T>> x, MatrixView<WideOf<T>> y) {
    wide_product(*queue_, alpha, a, x, y);
  }

  template <class T>
  void multiply_compensated(double alpha, const ScaledView<T>& a, Input<WideOf<T>> x,
                            MatrixView<WideOf<T>> y) {
    compensated_product(*queue_, alpha, a, x, y);
  }

  template <class T>
  void subtract_exactly(const ScaledView<T>& a, Input<WideOf<T>> x, MatrixView<WideOf<T>> sums) {
    reduce_rows(*queue_, a, NegatedProducts<T>{x}, AddExtended<T>{as_real(sums)});
  }

  template <class A, class B, class T>
  void gemm(Precision precision, RealOf<T> alpha, const ScaledView<A>& a, const ScaledView<B>& b,
            RealOf<T> beta, MatrixView<T> c) {
    detail::gemm(*queue_, precision, alpha, a, b, beta, c);
  }

  /// cuBLAS takes no functor, so it is a launch of its own.
  template <class F>
  void gemm_then(Precision precision, const ScaledView<float>& a, const ScaledView<float>& b,
                 MatrixView<float> c, const F& functor) {
    gemm(precision, 1.0F, a, b, 0.0F, c);
    for_each(c.rows(), c.cols(), functor);
  }

  template <class F>
  BlasProduct pack(Precision precision, ScaledView<F> a, ScaledView<F> b) {
    if constexpr (std::is_same_v<F, SingleOf<F>>) {
      if (has_fp16_range(precision)) {
        balance_for_fp16(*queue_, a, b);
      }
    }
    return prepare_product<F>(*queue_, precision, a, b);
  }

  template <class F>
  void subtract_product(const BlasProduct& product, Index first_col, MatrixView<F> c) {
    multiply_prepared(*queue_, product, first_col, -1, 1, c);
  }

  /// cuBLAS has no 16-bit syrk, so each block column is a product down to its diagonal block.
  template <class F>
  void subtract_upper_product(const BlasProduct& product, Index first_col, MatrixView<F> c) {
    const Index width = product.depth / (product.packed ? parts_in<F> : 1);
    for (Index j = 0; j < c.cols(); j += width) {
      const Index rows = std::min(first_col + j + width, c.rows());
      subtract_product(product, first_col + j, c.block(0, j, rows, std::min(width, c.cols() - j)));
    }
  }

  template <class F>
  void factor_lu_panel(MatrixView<F> panel, std::span<Index> pivots) {
    getrf_panel(*queue_, panel, pivots);
  }

  template <class T>
  void swap_rows(MatrixView<T> a, std::span<const Index> pivots) {
    permute_rows(*queue_, a, {pivots.data(), std::ssize(pivots)});
  }

  template <class F>
  void factor_cholesky_block(MatrixView<F> a) {
    potrf_block(*queue_, a);
  }

  template <class F>
  static bool is_known_nan(MatrixView<F> /*a*/) {
    return false;
  }

  template <class F>
  void factor_qr_panel(MatrixView<F> panel, MatrixView<F> t, MatrixView<F> r) {
    geqrf_panel(*queue_, panel, t, r);
  }

  template <class T, class X>
  void solve_triangular(TriangularPart part, const ScaledView<T>& t, MatrixView<X> b) {
    if (b.empty()) {
      return;
    }
    if constexpr (std::is_same_v<T, X>) {
      trsm(*queue_, part, t, b);
    } else {
      solve_widened(*queue_, part, t, b);
    }
  }

  template <class F>
  static bool wants_compression(MatrixView<F> /*factors*/, const Demand& /*demand*/) {
    return false;
  }

  template <class F>
  static void set_compression(TriangularPart /*part*/, MatrixView<F> /*t*/) {}

  template <class Task, class Work>
  void overlap(const Task& task, const Work& work) {
    if (is_side_) {
      task(*this);
      work();
      return;
    }
    if (side_ == nullptr) {
      side_ = std::make_unique<CudaLane>(Lent{}, true);
    }
    side_->queue_->follow(*queue_);
    try {
      // Queueing the panel takes the host a while, and the update can start meanwhile.
      work();
      task(*side_);
      queue_->follow(*side_->queue_);
    } catch (...) {
      // Nothing would order later work after what the side stream already has.
      cudaStreamSynchronize(side_->stream());
      throw;
    }
  }

  Kernel kernel(Precision precision) const {
    constexpr int first_with_bf16 = 8;
    constexpr std::array<std::string_view, 10> names{"",
                                                     "",
                                                     "cublas bf16",
                                                     "cublas fp16",
                                                     "cublas tf32",
                                                     "cublas fp32",
                                                     "cublas bf16",
                                                     "cublas fp16",
                                                     "cublas fp32",
                                                     "cublas fp64"};
    if (precision < Precision::bf16 || precision > Precision::fp64) {
      throw_misuse("the CUDA back end has no precision ", to_string(precision));
    }
    const bool recent = precision == Precision::bf16 || precision == Precision::bf16x3 ||
                        precision == Precision::tf32;
    if (recent && card_.generation < first_with_bf16) {
      throw_misuse("precision ", to_string(precision), " needs compute capability ",
                   first_with_bf16, ", but this card has ", card_.generation);
    }
    return {name_in(names, precision), precision != Precision::fp21};
  }

  /// An update does width / 4 flops for each byte of C, so an H100 needs a width above 1000 to be
  /// limited by its Tensor Cores. A matrix still has about sixteen blocks. Nothing here is tuned.
  template <class F>
  static Blocking blocking(Index n) {
    constexpr Index narrowest = 32;
    constexpr Index widest = 2048;
    constexpr Index widest_panel = 256;
    constexpr Index blocks = 16;
    const auto share = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(n / blocks)));
    const Index outer = std::clamp(share, 2 * narrowest, widest);
    return {outer, std::clamp(outer / 4, narrowest, widest_panel)};
  }

  static std::optional<Precision> fixed_first_rung() { return std::nullopt; }

  /// From an H100's data sheet, less a margin. The cost model uses only their ratios.
  double flop_rate(Precision precision) const {
    constexpr double fp32_rate = 50e12;
    constexpr double half_rate = 600e12;
    const BlasFormat format = blas_format(precision);
    if (precision == Precision::fp64) {
      // Cards with a ratio of two make it up with FP64 Tensor Cores.
      return card_.fp32_to_fp64_rate <= 2 ? fp32_rate : fp32_rate / card_.fp32_to_fp64_rate;
    }
    if (format.bytes == sizeof(float)) {
      return precision == Precision::tf32 ? half_rate / 2 : fp32_rate;
    }
    return format.slice_lift != 0 ? half_rate / 3 : half_rate;
  }

  /// A third of an H100's bandwidth, since the triangular solves are a chain of short launches.
  static double byte_rate() { return 1e12; }
  static constexpr double approximate_solve_share = 1;

 private:
  Card card_;
  bool is_side_;
  std::unique_ptr<LaunchQueue<Launcher>> queue_;
  std::unique_ptr<CudaLane> side_;
};

}  // namespace hone::detail
