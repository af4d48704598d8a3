// The solver on many ranks: checks that they agree on each call, and that all fail if one does.
#pragma once

#include <memory>
#include <utility>

#include "hone/mpi/arguments.hpp"
#include "hone/mpi/cholesky.hpp"
#include "hone/mpi/column_blocks.hpp"
#include "hone/mpi/lu.hpp"
#include "hone/mpi/qr.hpp"
#include "hone/solver/single_solve.hpp"

namespace hone::detail {

template <>
struct FactorKinds<MpiLane> {
  template <class F>
  using Lu = DistributedLu<F>;
  template <class F>
  using Cholesky = DistributedCholesky<F>;
  template <class F>
  using Qr = DistributedQr<F>;

  static constexpr bool has_cholesky_qr = false;
  static constexpr bool can_grade = false;
};

template <class Public, Method M>
class DistributedSolver final : public Engine<Public, mpi::Matrix> {
  static_assert(std::is_same_v<RealOf<InternalOf<Public>>, double>,
                "the scalar must be double or std::complex<double>");
  using T = InternalOf<Public>;

 public:
  DistributedSolver(const Grid& grid, const Cyclic<const T>& a, Options options, int threads)
      : grid_(grid),
        a_(a),
        options_(std::move(options)),
        lane_(grid, threads, M != Method::qr),
        system_(lane_, a.rows(), a.cols(), options_),
        solver_(lane_, system_) {
    require_valid(lane_, options_, M);
    if (M == Method::qr && is_rounded(options_.precision) && !options_.fallback) {
      throw_misuse("precision cannot be honoured: a distributed fit starts no lower than fp32");
    }
    require_same(grid, options_);
  }

  Index rows() const override { return a_.rows(); }
  Index cols() const override { return a_.cols(); }
  Options options(const Options& call) const override { return merge(options_, call); }

  void assign(mpi::Matrix<const Public> matrix, bool keep_factors, bool own_copy) override {
    together([&] {
      Cyclic<const T> a = checked(grid_, 'A', matrix);
      if (a.rows() != a_.rows() || a.cols() != a_.cols()) {
        throw_misuse("the new matrix is ", shape(a), ", but the factors are ", shape(a_));
      }
      if constexpr (M == Method::cholesky) {
        require_hermitian(grid_, a, options_.triangle);
      }
      Staging<T, MpiLane> copy;
      a.local = copy.input(lane_, a.local, own_copy);
      // Either every rank takes the new matrix or none does.
      grid_.all.agree();
      own_a_ = std::move(copy);
      a_ = a;
      solver_.assign(unscaled(a_), keep_factors);
    });
  }

  void factor() override {
    together([&] {
      with_shared_progress(options_, [&](const Options& shared) { solver_.factor(shared); });
    });
  }

  void solve(mpi::Matrix<const Public> b, mpi::Matrix<Public> x, const Options& call,
             Report& report) override {
    together([&] {
      const Options merged = options(call);
      validate(merged, M);
      require_same(grid_, merged);
      const Cyclic<const T> rhs = checked(grid_, 'B', b);
      const Cyclic<T> solution = checked(grid_, 'X', x);
      require_separate(a_.local, solution.local);
      require_shapes(a_, merged.operation, rhs, solution);
      with_shared_progress(
          merged, [&](const Options& shared) { solve_checked(rhs, solution, shared, report); });
    });
  }

 private:
  /// A failure can stop the ranks at different points of a factorization, so none keeps anything.
  template <class Work>
  void together(const Work& work) {
    try {
      grid_.all.together(work);
    } catch (...) {
      solver_.assign(unscaled(a_), false);
      throw;
    }
  }

  /// Any rank's callback can cancel for all. Least squares starts no lower than FP32.
  template <class Use>
  void with_shared_progress(const Options& given, const Use& use) {
    Options options = merge(given, no_options);
    if (M == Method::qr && is_rounded(options.precision)) {
      options.precision = Precision::fp32;
    }
    if (grid_.all.largest(static_cast<bool>(given.progress))) {
      options.progress = [&](const Progress& progress) {
        return !grid_.all.largest(!notify(given, progress));
      };
    }
    use(options);
  }

  /// Every rank holds a few whole columns at a time. X is only written once all have been solved.
  void solve_checked(const Cyclic<const T>& b, const Cyclic<T>& x, const Options& options,
                     Report& report) {
    constexpr Index most_columns = 32;
    const CyclicMatrix<T> result(lane_, x.down, x.across);
    const bool x_is_b = grid_.all.largest(overlap_in_memory(b.local, x.local));
    options.use_initial_guess || x_is_b ? lane_.copy(unscaled(x.local), result.view().local)
                                        : fill(lane_, result.view().local, 0);
    reset(report, M, b.cols());
    report.attempts.clear();
    Report part;
    for (Index block = 0; block == 0 || block * most_columns < b.cols(); ++block) {
      const Range cols = piece(block, most_columns, b.cols());
      const Block<T> whole_b = gather<T>(grid_, b, cols);
      const Block<T> whole_x = gather<T>(grid_, result.view(), cols);
      solver_.solve(whole_b.view, whole_x.view, x_is_b, options, part);
      scatter(whole_x.view, cols.first, result.view());
      append_report(report, part, cols.first);
      if (!part.attempts.empty() && part.attempts.back().ending == Ending::cancelled) {
        break;
      }
    }
    summarise_columns(report, options.accuracy);
    lane_.copy(unscaled(result.view().local), x.local);
  }

  Grid grid_;
  Cyclic<const T> a_;
  Staging<T, MpiLane> own_a_;
  Options options_;
  MpiLane lane_;
  SystemFor<MpiLane, T, M> system_;
  Solver<MpiLane, T> solver_;
};

template <Method M, class T>
std::unique_ptr<Engine<T, mpi::Matrix>> make_distributed_engine(const mpi::Matrix<const T>& a,
                                                                const Options& options,
                                                                int threads) {
  const Grid grid(context_of(a));
  std::unique_ptr<Engine<T, mpi::Matrix>> engine;
  grid.all.together([&] {
    const auto matrix = checked(grid, 'A', a);
    require_shape(M, matrix);
    engine =
        std::make_unique<DistributedSolver<T, M>>(grid, matrix, options, checked_threads(threads));
  });
  return engine;
}

}  // namespace hone::detail
