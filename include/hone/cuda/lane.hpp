#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <type_traits>

#include "hone/core/backend.hpp"
#include "hone/cuda/balance.hpp"
#include "hone/cuda/kernels/swap_rows.hpp"
#include "hone/cuda/panels.hpp"
#include "hone/cuda/policy.hpp"
#include "hone/cuda/profile.hpp"
#include "hone/cuda/tournament.hpp"
#include "hone/cuda/triangular.hpp"

namespace hone::detail {

/// CUDA's model of `Lane`, where each operation is described.
template <class Launcher>
class CudaLane {
 public:
  template <class T>
  using Buffer = DeviceBuffer<T>;

  /// Row swaps then move whole cache lines. cuBLAS is given the transposed problem.
  static constexpr Layout factor_layout = Layout::row_major;

  explicit CudaLane(const Lent& lent, StreamRole role = StreamRole::main)
      : card_(current_card()),
        role_(role),
        has_own_stream_(!lent.stream),
        queue_(std::make_unique<LaunchQueue<Launcher>>(lent, role)) {}

  cudaStream_t stream() const { return queue_->stream(); }
  CudaPolicy policy() const { return {card_, tuning_}; }

  // For the benchmark and the tests.
  LaunchQueue<Launcher>& queue() { return *queue_; }
  Card& card() { return card_; }
  Tuning& tuning() { return tuning_; }
  RangeObserver& observer() { return observer_; }

  template <class T>
  Buffer<T> allocate(Index count) const {
    return Buffer<T>(queue_->arena(), count);
  }

  /// The stream follows the legacy default stream by itself, but not a thread's own.
  void follow_caller() const {
    if (has_own_stream_) {
      queue_->follow(cudaStreamPerThread);
    }
  }

  /// Managed memory counts, and pinned host memory and another card's do not.
  bool holds(const void* memory) const {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, memory), "cudaPointerGetAttributes");
    return (attributes.type == cudaMemoryTypeDevice && attributes.device == card_.device) ||
           attributes.type == cudaMemoryTypeManaged;
  }

  void wait() const { queue_->wait(); }
  ProfilerRange phase(const char* name) const { return {name, stream(), observer_}; }
  static std::nullptr_t flush_subnormals() { return nullptr; }

  template <class T>
  void transfer(ConstView<T> from, MatrixView<T> to) {
    follow_caller();
    queue_->enqueue_copy(from, to);
    wait();
  }

  template <class T>
  void upload(std::type_identity_t<std::span<const T>> from, T* to) {
    queue_->template enqueue_copy<T>({from.data(), std::ssize(from), 1}, {to, std::ssize(from), 1});
    wait();
  }

  template <class T>
  void download(const T* from, std::type_identity_t<std::span<T>> to) {
    queue_->template enqueue_copy<T>({from, std::ssize(to), 1}, {to.data(), std::ssize(to), 1});
    wait();
  }

  template <class From, class To>
  void copy(const ScaledView<From>& from, MatrixView<To> to) {
    copy_columns(*queue_, from, 0, to);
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
    const auto range = phase("hone: product");
    wide_product(*queue_, alpha, a, x, y);
  }

  template <class T>
  void multiply_compensated(double alpha, const ScaledView<T>& a, Input<WideOf<T>> x,
                            MatrixView<WideOf<T>> y) {
    const auto range = phase("hone: product");
    streamed_product(*queue_, Summation::compensated, alpha, a, x, y);
  }

  template <class T>
  void multiply_squares(const ScaledView<T>& a, Input<WideOf<T>> x, MatrixView<WideOf<T>> y) {
    const auto range = phase("hone: product");
    reduce_rows(*queue_, a, y.cols(), WeightedSquares<WideOf<T>>{{}, x},
                AddToRealPart<WideOf<T>>{y});
  }

  template <class T>
  void subtract_exactly(const ScaledView<T>& a, Input<WideOf<T>> x, MatrixView<WideOf<T>> sums) {
    reduce_rows(*queue_, a, 1, NegatedProducts<WideOf<T>>{x},
                AddExtended<WideOf<T>>{as_real(sums)});
  }

  template <class A, class B, class T>
  void gemm(Precision precision, RealOf<T> alpha, const ScaledView<A>& a, const ScaledView<B>& b,
            RealOf<T> beta, MatrixView<T> c) {
    detail::gemm(*queue_, precision, alpha, a, b, beta, c);
  }

  /// cuBLAS takes no functor, so it is a launch of its own.
  /// cuBLAS takes no packed operands, so nothing is kept.
  struct Weights {
    Precision precision;
    ConstView<float> w;

    static Index bytes() { return 0; }
    static void forget() {}
  };

  static Weights hold_weights(Precision precision, ConstView<float> w) { return {precision, w}; }

  template <class F>
  void multiply_then(Weights& held, bool transposed, ConstView<float> x, MatrixView<float> y,
                     const F& functor) {
    gemm(held.precision, 1.0F, unscaled(transposed ? held.w.transpose() : held.w), unscaled(x),
         0.0F, y);
    for_each(y.rows(), y.cols(), functor);
  }

  template <class F>
  void update_weights(Weights& /*held*/, ConstView<float> w, const F& functor) {
    for_each(w.leading_dimension() * w.cols(), 1, functor);
  }

  /// Balanced operands are below 1024 until LU's pivots grow by 10⁶.
  template <class F>
  BlasProduct pack(Precision precision, ScaledView<F> a, ScaledView<F> b) {
    const auto range = phase("hone: pack");
    if constexpr (std::is_same_v<F, SingleOf<F>>) {
      if (has_fp16_range(precision) && !are_adjoints(a, b) && !are_from_same_rows(a, b)) {
        balance_for_fp16(*queue_, a, b);
      }
    }
    return prepare_product<F>(*queue_, precision, b.transpose(), a.transpose(),
                              OperandRange::below_1024);
  }

  template <class F>
  void subtract_product(const BlasProduct& product, Index first_col, MatrixView<F> c) {
    const auto range = phase("hone: update");
    if (is_overlapping_) {
      queue_->limit_blas(tuning_.update_share(card_.multiprocessors,
                                              c.cols() * parts_in<F> * product.format.slices()));
    }
    multiply_prepared(*queue_, product, first_col, 0, -1, 1, c.transpose());
    if (is_overlapping_) {
      queue_->limit_blas(0);
    }
  }

  /// cuBLAS has no 16-bit syrk, so each strip of columns is a product down to the diagonal.
  template <class F>
  void subtract_upper_product(const BlasProduct& product, Index first_col, MatrixView<F> c) {
    const auto range = phase("hone: update");
    constexpr Index widest_strip = 1024;
    const Index strip = std::min(round_up(4 * product.depth, aligned_elements), widest_strip);
    for (Index j = 0; j < c.cols(); j += strip) {
      const Index width = std::min(strip, c.cols() - j);
      const Index rows = std::min(first_col + j + width, c.rows());
      multiply_prepared(*queue_, product, first_col + j, 0, -1, 1,
                        c.block(0, j, rows, width).transpose());
    }
  }

  /// Factors that are not rounded may be the last word, and so keep partial pivoting.
  template <class F>
  void factor_lu_panel(Precision precision, MatrixView<F> panel, std::span<Index> pivots) {
    const auto range = phase("hone: panel");
    in_columns(*queue_, panel, [&](MatrixView<F> a) {
      if constexpr (std::is_same_v<F, SingleOf<F>>) {
        if (tuning_.tournament && precision != own_precision<F>) {
          return factor_by_tournaments(*queue_, a, pivots, tuning_.players);
        }
      }
      getrf_panel(*queue_, a, pivots);
    });
  }

  template <class T>
  void swap_rows(MatrixView<T> a, std::span<const Index> pivots) {
    const auto range = phase("hone: swap");
    queue_->launch(SwapRowsKernel<T>{Strided<T>::of(a), a.cols(), pivots.data(),
                                     static_cast<int>(pivots.size())});
  }

  template <class F>
  void factor_cholesky_block(MatrixView<F> a) {
    const auto range = phase("hone: panel");
    potrf_block(*queue_, a);
  }

  template <class F>
  static bool is_known_nan(MatrixView<F> /*a*/) {
    return false;
  }

  template <class F>
  void factor_qr_panel(MatrixView<F> panel, MatrixView<F> t, MatrixView<F> r) {
    const auto range = phase("hone: panel");
    in_columns(*queue_, panel, [&](MatrixView<F> a) { geqrf_panel(*queue_, a, t, r); });
  }

  template <class T, class X>
  void solve_triangular(TriangularPart part, const ScaledView<T>& t, MatrixView<X> b) {
    const auto range = phase("hone: triangular");
    detail::solve_triangular(*queue_, part, t, b, tuning_);
  }

  template <class F>
  void round_factor(Precision precision, FactorPart part, MatrixView<F> diagonal,
                    MatrixView<F> rows) {
    const auto range = phase("hone: triangular");
    if (tuning_.round_inside) {
      detail::round_factor(*queue_, precision, part, diagonal, rows);
    }
  }

  template <class Task, class Work>
  void overlap(const Task& task, const Work& work) {
    if (role_ == StreamRole::side || !tuning_.look_ahead || !card_.overlaps_products()) {
      work();
      task(*this);
      return;
    }
    if (side_ == nullptr) {
      side_ = std::make_unique<CudaLane>(Lent{}, StreamRole::side);
    }
    side_->tuning_ = tuning_;
    side_->queue_->follow(stream());
    try {
      // Queueing the panel takes the host a while, and the update can start meanwhile.
      is_overlapping_ = true;
      work();
      is_overlapping_ = false;
      task(*side_);
      queue_->follow(side_->stream());
    } catch (...) {
      is_overlapping_ = false;
      // Nothing would order later work after what the side stream already has.
      cudaStreamSynchronize(side_->stream());
      throw;
    }
  }

  Kernel kernel(Precision precision) const {
    const BlasFormat format = blas_format(precision);
    if (format.name.empty()) {
      throw_misuse("the CUDA back end has no precision ", to_string(precision));
    }
    if (card_.generation < format.first_generation) {
      throw_misuse("precision ", to_string(precision), " needs compute capability ",
                   format.first_generation, ", but this card has ", card_.generation);
    }
    return {format.name, card_.rates.flops(traits_of(precision).slice) > 0};
  }

 private:
  Card card_;
  StreamRole role_;
  bool has_own_stream_;
  bool is_overlapping_ = false;
  Tuning tuning_;
  RangeObserver observer_;
  std::unique_ptr<LaunchQueue<Launcher>> queue_;
  std::unique_ptr<CudaLane> side_;
};

}  // namespace hone::detail
