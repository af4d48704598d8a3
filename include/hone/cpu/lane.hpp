#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include <numeric>

#include "hone/core/backend.hpp"
#include "hone/cpu/balance.hpp"
#include "hone/cpu/byte_matrix.hpp"
#include "hone/cpu/cholesky_block.hpp"
#include "hone/cpu/lu_panel.hpp"
#include "hone/cpu/packed_weights.hpp"
#include "hone/cpu/policy.hpp"
#include "hone/cpu/qr_panel.hpp"
#include "hone/cpu/rounded_triangles.hpp"
#include "hone/cpu/scaled_product.hpp"
#include "hone/cpu/selection.hpp"
#include "hone/formats/convert.hpp"

namespace hone::detail {

/// The CPU's model of `Lane`, where each operation is described. Every call finishes its work.
class CpuLane {
 public:
  template <class T>
  using Buffer = HostBuffer<T>;

  /// Row swaps then move whole cache lines, and both operands of an update pack without a
  /// transpose.
  static constexpr Layout factor_layout = Layout::row_major;

  CpuLane(const KernelTable& kernels, int threads, std::optional<Gpu> model = {})
      : cpu_(kernels, threads, model) {}

  int threads() const { return cpu_.team.size(); }
  void set_threads(int threads) { cpu_.team.resize(threads); }
  std::string_view instruction_set() const { return traits_of(cpu_.kernels->set).name; }
  std::optional<Gpu> model() const { return cpu_.model; }
  CpuPolicy policy() const { return {cpu_}; }

  /// For the tests, whose matrices are too small to repay a sparse inverse. The least order is 128.
  void force_sparse_inverse() { cpu_.forced_sparse_order = 128; }

  template <class T>
  static Buffer<T> allocate(Index count) {
    return Buffer<T>(count);
  }

  /// The system clears a huge page when it is first written. This has each thread take pages of its
  /// own, in a new row-major matrix, where a copy of a few rows would make one wait for the other.
  template <class T>
  void touch_pages(MatrixView<T> a) {
    const Index rows_per_page = Index{huge_page_bytes / sizeof(T)} / a.leading_dimension();
    cpu_.team.run_pieces(a.rows(), std::max<Index>(rows_per_page, 1), a.rows() * a.cols(),
                         [&](Range rows, Scratch&) { a(rows.first, 0) = T{0}; });
  }

  template <class T>
  static void upload(std::type_identity_t<std::span<const T>> from, T* to) {
    std::copy(from.begin(), from.end(), to);
  }

  template <class T>
  static void download(const T* from, std::type_identity_t<std::span<T>> to) {
    std::copy_n(from, to.size(), to.begin());
  }

  static bool holds(const void* /*memory*/) { return true; }
  static void wait() {}
  static void follow_caller() {}
  static std::nullptr_t phase(const char* /*name*/) { return nullptr; }
  static FloatScope flush_subnormals() { return FloatScope(Subnormals::flushed); }

  template <class T>
  void transfer(ConstView<T> from, MatrixView<T> to) {
    copy(unscaled(from), to);
  }

  template <class From, class To>
  void copy(const ScaledView<From>& from, MatrixView<To> to) {
    detail::copy(cpu_, from, to);
  }

  template <class F>
  HONE_OUT_OF_LINE void for_each(Index rows, Index cols, const F& functor) {
    for_each_piece(rows, cols, [&](Range part, Index j) { call_down(functor, part, j); });
  }

  template <class FunctorFor>
  void for_each_by_column(Index rows, Index cols, const FunctorFor& functor_for) {
    for_each_piece(rows, cols, [&](Range part, Index j) { call_down(functor_for(j), part, 0); });
  }

  template <class F>
  void map(Index rows, Index cols, const F& functor) {
    const Index pieces = ceil_div(rows, piece_length);
    const Index width = cpu_.team.share(cols, 1, piece_length);
    cpu_.team.run(pieces * ceil_div(cols, width), rows * cols, [&](Index task, Scratch&) {
      map_block(functor, piece(task % pieces, piece_length, rows),
                piece(task / pieces, width, cols));
    });
  }

  template <class From, class To>
  void convert(const From* from, To* to, Index count) {
    cpu_.team.run_pieces(count, piece_length, count, [&](Range part, Scratch&) {
      hone::convert(std::span(from + part.first, part.count),
                    std::span(to + part.first, part.count));
    });
  }

  template <class Reduction>
  HONE_OUT_OF_LINE void reduce(Index rows, const Reduction& reduction,
                               std::span<typename Reduction::Value> results) {
    using Value = typename Reduction::Value;
    const Index pieces = std::max<Index>(ceil_div(rows, piece_length), 1);
    const Index count = pieces * std::ssize(results);
    Value* parts = pieces == 1 ? results.data() : cpu_.panel.get<Value>(count);
    cpu_.team.run(count, rows * std::ssize(results), [&](Index task, Scratch&) {
      const Reduction local = reduction;
      const Index j = pieces == 1 ? task : task / pieces;
      const Range part = piece(task - j * pieces, piece_length, rows);
      Value value = Reduction::identity();
      for (Index i = part.first; i < part.end(); ++i) {
        value = Reduction::combine(value, local(i, j));
      }
      parts[task] = value;
    });
    for (Index j = 0; pieces > 1 && j < std::ssize(results); ++j) {
      results[j] = std::accumulate(parts + j * pieces, parts + (j + 1) * pieces,
                                   Reduction::identity(), Reduction::combine);
    }
  }

  template <class T>
  void row_magnitudes(const ScaledView<T>& a, Summed summed, RealOf<T>* largest, RealOf<T>* sums) {
    detail::row_magnitudes(cpu_, a, summed, largest, sums);
  }

  template <class T>
  HONE_OUT_OF_LINE void multiply(double alpha, const ScaledView<T>& a, Input<WideOf<T>> x,
                                 MatrixView<WideOf<T>> y) {
    if (y.cols() > max_gemv_cols) {
      multiply_in_tiles(cpu_, cpu_.kernels->fp64, alpha, a, x, y);
    } else if (a.row_scales != nullptr || a.col_scales != nullptr) {
      multiply_scaled<GemvKind::plain>(cpu_, alpha, a, x, y);
    } else {
      gemv<GemvKind::plain>(cpu_, alpha, a, x, y);
    }
  }

  template <class T>
  void multiply_compensated(double alpha, const ScaledView<T>& a, Input<WideOf<T>> x,
                            MatrixView<WideOf<T>> y) {
    multiply_scaled<GemvKind::compensated>(cpu_, alpha, a, x, y);
  }

  template <class T>
  double multiply_within(double allowed, double alpha, const ScaledView<T>& a, Input<WideOf<T>> x,
                         MatrixView<WideOf<T>> y) {
    if (suits_tiles(a, y.cols()) && chained_error(a) <= allowed) {
      multiply_in_tiles<GemvKind::compensated>(cpu_, alpha, a, x, y);
      return chained_error(a);
    }
    multiply_compensated(alpha, a, x, y);
    return compensated_sum_error;
  }

  template <class T>
  void multiply_squares(const ScaledView<T>& a, Input<WideOf<T>> x, MatrixView<WideOf<T>> y) {
    if (suits_tiles(a, y.cols())) {
      multiply_in_tiles<GemvKind::squares>(cpu_, 1, a, x, y);
    } else {
      multiply_scaled<GemvKind::squares>(cpu_, 1, a, x, y);
    }
  }

  template <class T>
  void subtract_exactly(const ScaledView<T>& a, Input<WideOf<T>> x, MatrixView<WideOf<T>> sums) {
    detail::subtract_exactly(cpu_, a, x.data(), sums);
  }

  template <class A, class B, class T>
  void gemm(Precision precision, RealOf<T> alpha, const ScaledView<A>& a, const ScaledView<B>& b,
            RealOf<T> beta, MatrixView<T> c) {
    with_packing(cpu_, precision,
                 [&](const auto& packing) { detail::gemm(cpu_, packing, alpha, a, b, beta, c); });
  }

  using Weights = PackedWeights;
  using Bytes = ByteMatrix;

  Weights hold_weights(Precision precision, ConstView<float> w) const {
    return {quickest_packing(cpu_, precision), w};
  }

  template <class F>
  void multiply_then(Weights& w, bool transposed, ConstView<float> x, MatrixView<float> y,
                     const F& functor) {
    const auto finish = epilogue_for(y, functor);
    w.multiply(cpu_, transposed, x, y, Epilogue(finish));
  }

  template <class F>
  void update_weights(Weights& held, ConstView<float> w, const F& functor) {
    const Index stride = w.leading_dimension();
    const auto change = [&](Range cols) {
      map_block(functor, {cols.first * stride, cols.count * stride}, {0, 1});
    };
    if (!held.update(cpu_, change)) {
      map(stride * w.cols(), 1, functor);
      held.forget();
    }
  }

  /// diag(scales) · Q, for `multiply_bytes_then`. Only the CPU has these two.
  template <class Integer>
  Bytes hold_bytes(ConstView<Integer> q, std::span<const float> scales) const {
    const auto& kernels = kernels_for(cpu_.kernels, byte_kernel_of<Integer>(cpu_.kernels->set));
    return {byte_kernel_of<Integer>(kernels.set), q, scales};
  }

  /// As `ByteMatrix::multiply`, and then functor(i, j) for each element of y.
  template <class F>
  void multiply_bytes_then(const Bytes& w, ConstView<float> x, float* lowest, MatrixView<float> y,
                           const F& functor) {
    const auto finish = epilogue_for(y, functor);
    w.multiply(cpu_, x, lowest, y, Epilogue(finish));
  }

  template <class F>
  PackedProduct<RealOf<F>> pack(Precision precision, const ScaledView<F>& a,
                                const ScaledView<F>& b) {
    return pack_balanced(cpu_, precision, a, b, nullptr);
  }

  template <class F>
  using Rounded = RoundedTriangles<F>;

  template <class F>
  void round_factor(Precision precision, FactorPart part, MatrixView<F> diagonal, MatrixView<F> x) {
    detail::round_factor<F>(cpu_, precision, part, diagonal, x);
  }

  template <class F>
  PackedProduct<float> pack_factors(Precision precision, FactorPart part, MatrixView<F> diagonal,
                                    const ScaledView<F>& a, const ScaledView<F>& b) {
    const Balance scales = balance_by_pivots<F>(cpu_, precision, part, diagonal);
    return pack_balanced(cpu_, precision, a, b, &scales);
  }

  template <class F>
  void store_rounded(Precision precision, FactorPart part, MatrixView<F> factors, Index depth,
                     Rounded<F>& to) {
    to.store(cpu_, precision, part, factors, depth);
  }

  void release_workspace() {
    cpu_.packed_left = {};
    cpu_.packed_right = {};
    cpu_.panel = {};
    cpu_.expanded = {};
    side_.reset();
  }

  template <class Real, class F>
  void subtract_product(const PackedProduct<Real>& product, Index first_col, MatrixView<F> c) {
    multiply_packed(cpu_, product, first_col * parts_in<F>, Real{-1}, Real{1}, as_real(c));
  }

  template <class Real, class F>
  void subtract_upper_product(PackedProduct<Real> product, Index first_col, MatrixView<F> c) {
    product.diagonal_slope = parts_in<F>;
    product.with_lows = true;
    subtract_product(product, first_col, c);
  }

  template <class F>
  void factor_lu_panel(Precision /*precision*/, MatrixView<F> panel, std::span<Index> pivots) {
    factor_by_columns(cpu_, panel,
                      [&](MatrixView<F> a) { detail::factor_lu_panel(cpu_, a, pivots); });
  }

  template <class T>
  void swap_rows(MatrixView<T> a, std::span<const Index> pivots) {
    detail::swap_rows(cpu_, a, pivots);
  }

  template <class F>
  void factor_cholesky_block(MatrixView<F> a) {
    detail::factor_cholesky_block(cpu_, a);
  }

  template <class F>
  static bool is_known_nan(MatrixView<F> a) {
    return std::isnan(real_part(a(0, 0)));
  }

  template <class F>
  void factor_qr_panel(MatrixView<F> panel, MatrixView<F> t, MatrixView<F> r) {
    set_to_zero(t);
    set_to_zero(r);
    factor_by_columns(cpu_, panel,
                      [&](MatrixView<F> a) { factor_qr_recursively(CpuQrOps<F>{cpu_}, a, t, r); });
  }

  template <class T, class X>
  void solve_triangular(TriangularPart part, const ScaledView<T>& t, MatrixView<X> b) {
    solve_in_either<T>(cpu_, part.approximate, b,
                       [&](auto x) { detail::solve_triangular(cpu_, part, t, x); });
  }

  template <class F>
  void solve_triangular(TriangularPart part, bool adjoint_solve, const Rounded<F>& t,
                        MatrixView<WideOf<F>> b) {
    t.solve(cpu_, part, adjoint_solve, b);
  }

  template <class Task, class Work>
  void overlap(const Task& task, const Work& work) {
    if (side_ == nullptr) {
      side_ = std::make_unique<CpuLane>(*cpu_.kernels, 1, cpu_.model);
    }
    side_->cpu_.team.assist(cpu_.team);
    if (!cpu_.team.overlap([&] { task(*side_); }, work)) {
      task(*this);
    }
  }

  /// Solves those of some small systems that leave no doubt. Only the CPU has this and the next.
  template <class T>
  void solve_small(const SmallJob<T>& job) {
    constexpr Index systems_at_a_time = 64;
    const Index elements = job.a.count() * job.a.rows() * (job.a.rows() + job.b.cols());
    in_family(*cpu_.kernels, [&](auto tag) {
      const Index length =
          cpu_.team.share(job.a.count(), decltype(tag)::bytes / sizeof(double), systems_at_a_time);
      cpu_.team.run_pieces(job.a.count(), length, elements, [&](Range systems, Scratch& scratch) {
        solve_small_systems(tag, job, systems.first, systems.end(),
                            scratch.get<std::byte>(small_workspace_bytes(tag, job)));
      });
    });
  }

  /// Calls task(a lane of one thread, number) for every number below `count`.
  template <class Task>
  void share_out(Index count, const Task& task) {
    while (std::ssize(helpers_) < threads()) {
      helpers_.push_back(std::make_unique<CpuLane>(*cpu_.kernels, 1, cpu_.model));
    }
    cpu_.team.run_numbered(count,
                           [&](Index number, Index member) { task(*helpers_[member], number); });
  }

  Kernel kernel(Precision precision) const {
    return with_packing(cpu_, precision, [](const auto& packing) { return packing.kernel(); });
  }

 private:
  /// Calls task(some rows, a column).
  template <class Task>
  void for_each_piece(Index rows, Index cols, const Task& task) {
    const Index pieces = ceil_div(rows, piece_length);
    cpu_.team.run(pieces * cols, rows * cols, [&](Index number, Scratch&) {
      const Index j = pieces == 1 ? number : number / pieces;
      task(piece(number - j * pieces, piece_length, rows), j);
    });
  }

  /// The functor is a copy, so that no store can change it.
  template <class F>
  static void call_down(const F functor, Range rows, Index j) {
    for (Index i = rows.first; i < rows.end(); ++i) {
      functor(i, j);
    }
  }

  template <class F>
  void map_block(const F& functor, Range rows, Range cols) const {
    for (Index j = cols.first; j < cols.end(); ++j) {
      in_family(*cpu_.kernels,
                [&](auto tag) { map_column(tag, functor, rows.first, rows.end(), j); });
    }
  }

  /// Maps the finished blocks of a column-major y.
  template <class F>
  auto epilogue_for(MatrixView<float> y, const F& functor) const {
    return [this, y, &functor](const void* first, Index cols, Index rows) {
      const Index offset = static_cast<const float*>(first) - y.data();
      map_block(functor, {offset % y.leading_dimension(), rows},
                {offset / y.leading_dimension(), cols});
    };
  }

  /// What a thread takes of a long vector at a time.
  static constexpr Index piece_length = 32768;

  CpuContext cpu_;
  std::unique_ptr<CpuLane> side_;
  std::vector<std::unique_ptr<CpuLane>> helpers_;
};

static_assert(Lane<CpuLane>);

}  // namespace hone::detail
