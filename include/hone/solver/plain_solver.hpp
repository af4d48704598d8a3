// `PlainFactors` behind its boundary. It shares the factors of Â = R A C with the solver that made
// them, and takes the scales off whatever goes in or comes out.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "hone/core/staging.hpp"
#include "hone/core/turns.hpp"
#include "hone/factor/factor_kinds.hpp"
#include "hone/factor/modified_cholesky.hpp"
#include "hone/solver/solver.hpp"
#include "hone/solver/triangle_checks.hpp"

namespace hone::detail {

/// to ← diag(rows)⁻¹ · a triangle of `from` · diag(cols)^power, with its zeros.
template <class T>
struct UnscaleTriangle {
  ScaledView<T> from;
  TriangularPart part;
  Slot<RealOf<T>> rows;
  Slot<RealOf<T>> cols;
  int power;
  MatrixView<T> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    if (i == j ? part.unit_diagonal : (i > j) != part.lower) {
      to(i, j) = from_parts<T>(i == j ? 1 : 0, 0);
      return;
    }
    const auto value = static_cast<WideOf<T>>(conjugate_if(from.conjugated, from.values(i, j)));
    to(i, j) =
        static_cast<T>(times_power_of_two(value, power * cols.exponent(j) - rows.exponent(i)));
  }
};

template <Lane L, class Public, Method M>
class PlainSolver final : public PlainEngine<Public> {
  using T = InternalOf<Public>;
  using W = WideOf<T>;
  using Real = RealOf<T>;
  using Triangles =
      std::conditional_t<M == Method::qr, QrOf<T, L>,
                         std::conditional_t<M == Method::lu, LuOf<T, L>, CholeskyOf<T, L>>>;
  using Modified = ModifiedCholesky<L, T>;

 public:
  /// Has the solver factor in working precision. The options' `progress` is called for as long as
  /// they live.
  PlainSolver(L& lane, Solver<L, T>& solver, const std::shared_ptr<const Options>& options,
              std::shared_ptr<Turns> turns)
      : lane_(lane),
        turns_(std::move(turns)),
        rows_(solver.system().rows()),
        cols_(solver.system().cols()),
        n_(std::min(rows_, cols_)),
        status_(solver.scale()),
        options_(options) {
    if (status_ != Status::ok || n_ == 0) {
      return;
    }
    System<L, T>& system = solver.system();
    Ladder<L, T>& ladder = solver.ladder();
    ladder.insist_on(own_precision<T>, *options);
    factors_ = std::static_pointer_cast<Triangles>(system.factors());
    // LU may only need other scales. A later QR decides the rank, and then solves, but R stays.
    if (M == Method::qr ||
        (ladder.factored().failure == Ending::zero_pivot && !system.pivots_grew())) {
      ladder.climb_past_breakdowns(*options);
    }
    status_ = solver.status_of_factors();
    inverse_ = system.factors();
    if (ladder.rung().kind == FactorKind::rescaled_lu) {
      factors_ = std::static_pointer_cast<Triangles>(inverse_);
    } else if (method_of(ladder.rung().kind, M) != M) {
      status_ = Status::not_converged;
    }
    if (status_ == Status::not_converged || status_ == Status::not_positive_definite) {
      factors_.reset();
      inverse_.reset();
    }
    scales_.resize(lane_, n_, 2);
    lane_.copy(unscaled(ConstView<Real>(system.col_scales(), n_, 1)), scales_.col(0));
    if constexpr (M != Method::qr) {
      lane_.copy(unscaled(ConstView<Real>(system.row_scales(), n_, 1)), scales_.col(1));
    }
  }

  /// Of a matrix of order n whose factor came from another's. That is null unless the status is
  /// `ok`.
  PlainSolver(const PlainSolver& source, Index n, Status status, std::shared_ptr<Modified> factor)
      : lane_(source.lane_),
        turns_(source.turns_),
        rows_(n),
        cols_(n),
        n_(n),
        status_(status),
        options_(source.options_),
        kept_options_(source.kept_options_),
        modified_(std::move(factor)),
        inverse_(n > 0 ? modified_ : nullptr),
        scales_(lane_, n, 2) {
    fill(lane_, scales_.view(), 1);
  }

  void keep_progress() override { kept_options_ = options_.lock(); }

  Status status() const override { return status_; }
  Index rows() const override { return rows_; }
  Index cols() const override { return cols_; }

  void apply(Action action, Operation operation, ConstView<Public> b,
             MatrixView<Public> x) override {
    if (action != Action::solve && M != Method::cholesky) {
      throw_misuse("only a Cholesky factor is applied on its own");
    }
    require_shapes(*this, operation, b, x);
    turns_->take([&] {
      const ConstView<T> from = staged_b_.input(lane_, internal(b), overlap_in_memory(b, x));
      write_columns(internal(x), [&](Index first, MatrixView<T> to) {
        apply_to(action, operation, from.col_range(first, to.cols()), to);
      });
    });
  }

  void extract(Part part, MatrixView<Public> to) override {
    if (part == (M == Method::qr ? Part::lower : Part::upper) && M != Method::lu) {
      throw_misuse("QR has only an upper factor, and Cholesky only a lower one");
    }
    const bool inverse = part == Part::inverse;
    if (to.rows() != (inverse ? cols_ : n_) || to.cols() != (inverse ? rows_ : n_)) {
      throw_misuse("that part of a ", shape(*this), " matrix is not ", shape(to));
    }
    turns_->take([&] { inverse ? invert(internal(to)) : unscale(part, internal(to)); });
  }

  std::vector<Index> row_order() override {
    if constexpr (M == Method::lu) {
      return turns_->take([&] { return factors_ ? factors_->row_order(lane_) : in_order(n_); });
    } else {
      throw_misuse("only LU interchanges rows");
    }
  }

  std::unique_ptr<PlainEngine<Public>> modified([[maybe_unused]] Modification how,
                                                [[maybe_unused]] ConstView<Public> v) override {
    if constexpr (M == Method::cholesky) {
      const Index order = how == Modification::replace  ? v.cols()
                          : how == Modification::append ? n_ + v.cols()
                                                        : n_;
      if (v.rows() != order) {
        throw_misuse("the factors are ", shape(*this), ", so these columns must have ", order,
                     " rows, but are ", shape(v));
      }
      return turns_->take([&] {
        auto result = modify(how, staged_b_.input(lane_, internal(v)));
        lane_.wait();
        return result;
      });
    } else {
      throw_misuse("only Cholesky factors can be modified");
    }
  }

 private:
  /// The columns that go through the workspace at a time.
  static constexpr Index widest_block = 1024;

  Slot<Real> col_slot() const { return {0, n_, scales_.col(0).data()}; }
  Slot<Real> row_slot() const { return {0, n_, M == Method::qr ? nullptr : scales_.col(1).data()}; }

  MatrixView<T> cholesky_r() const { return modified_ ? modified_->r() : factors_->r(); }

  std::unique_ptr<PlainSolver> modify(Modification how, ConstView<T> v) {
    const Index order = v.rows();
    if (how == Modification::replace) {
      return std::make_unique<PlainSolver>(*this, order, Status::ok,
                                           std::make_shared<Modified>(lane_, adjoint(v), order));
    }
    const bool appends = how == Modification::append;
    Status status = status_;
    const auto factor = status == Status::ok ? factor_to_modify(order, appends) : nullptr;
    for (Index j = 0; j < v.cols() && status == Status::ok; ++j) {
      status = appends ? factor->append(lane_, v.block(0, j, n_ + j, 1), corner(v, n_ + j, j))
                       : factor->rotate(lane_, v.col(j), how == Modification::downdate);
    }
    return std::make_unique<PlainSolver>(*this, order, status,
                                         status == Status::ok ? factor : nullptr);
  }

  /// Appending leaves room for more, so that a run of calls seldom copies R.
  std::shared_ptr<Modified> factor_to_modify(Index order, bool appends) {
    if (appends && modified_ && modified_->has_room_for(order)) {
      return std::make_shared<Modified>(*modified_);
    }
    const Matrix<Real, L> units(lane_, n_, 1);
    fill(lane_, units.view(), 1);
    lane_.for_each(n_, 1,
                   Rescale<Real, Real, Real>{units.view(), row_slot(), -1, 0, false, units.view()});
    const MatrixView<T> r = n_ > 0 ? cholesky_r() : MatrixView<T>();
    return std::make_shared<Modified>(lane_, unscaled(r).scaled_by(nullptr, units.data()),
                                      appends ? order + order / 8 : order);
  }

  /// The element that is to be on the diagonal.
  double corner(ConstView<T> v, Index i, Index j) {
    T value{};
    lane_.transfer(v.block(i, j, 1, 1), MatrixView<T>(&value, 1, 1, v.layout()));
    if (is_plainly_complex(value, value)) {
      throw_misuse("the new diagonal element (", i, ", ", i, ") is not real");
    }
    return std::isnan(imaginary_part(value)) ? not_a_number : real_part(value);
  }

  /// Calls write(the first column, those of X) for each block, unless there can be no solution.
  /// Between blocks the work can be cancelled, which leaves NaN in the rest.
  template <class Write>
  void write_columns(MatrixView<T> callers_x, const Write& write) {
    const MatrixView<T> x = staged_x_.output(lane_, callers_x, false);
    if (status_ != Status::ok || !inverse_) {
      const double value = status_ == Status::ok ? 0 : not_a_number;
      fill(lane_, x, from_parts<T>(value, value));
    } else {
      const std::shared_ptr<const Options> options = options_.lock();
      for (Index j = 0; j < x.cols(); j += widest_block) {
        const double done = static_cast<double>(j) / static_cast<double>(x.cols());
        if (j > 0 && options && !notify(*options, {Phase::refining, own_precision<T>, done})) {
          fill(lane_, x.col_range(j, x.cols() - j), from_parts<T>(not_a_number, not_a_number));
          break;
        }
        write(j, x.col_range(j, std::min(widest_block, x.cols() - j)));
      }
    }
    staged_x_.deliver(lane_, x, callers_x);
  }

  void invert(MatrixView<T> inverse) {
    Matrix<T, L> units;
    write_columns(inverse, [&](Index first, MatrixView<T> to) {
      units.resize(lane_, rows_, to.cols());
      set_to_identity(lane_, units.view(), first);
      apply_to(Action::solve, Operation::none, units.view(), to);
    });
  }

  void apply_to(Action action, Operation operation, ConstView<T> b, MatrixView<T> x) {
    const bool adjoint_solve = M != Method::cholesky && operation != Operation::none;
    const bool conjugated = operation == Operation::transpose;
    // QR has the factors of the tall one of A and Aᴴ.
    const bool turned = adjoint_solve != (rows_ < cols_);
    const Slot<Real> b_slot = turned ? col_slot() : row_slot();
    const Slot<Real> x_slot = turned ? row_slot() : col_slot();
    if constexpr (M == Method::cholesky && std::is_same_v<T, W>) {
      if (action == Action::solve_lower && !conjugated) {
        // X has no scales to take off, so it can be its own workspace.
        lane_.for_each(n_, b.cols(), Rescale<T, W, Real>{b, b_slot, 1, 0, false, x});
        return solve_upper(lane_, cholesky_r(), true, x);
      }
    }
    work_.resize(lane_, b.rows(), b.cols());
    spare_.resize(lane_, x.rows(), b.cols());
    const int b_power = action == Action::multiply_lower ? 0 : 1;
    lane_.for_each(b.rows(), b.cols(),
                   Rescale<T, W, Real>{b, b_slot, b_power, 0, conjugated, work_.view()});
    const ConstView<W> result = act(action, turned);
    const int x_power = action == Action::solve ? 1 : b_power - 1;
    lane_.for_each(x.rows(), x.cols(),
                   Rescale<W, T, Real>{result, x_slot, x_power, 0, conjugated, x});
  }

  /// On the workspace, in scaled variables.
  MatrixView<W> act(Action action, bool adjoint_solve) {
    const MatrixView<W> b = work_.view();
    if constexpr (M == Method::cholesky) {
      if (action == Action::solve_lower) {
        solve_upper(lane_, cholesky_r(), true, b);
        return b;
      }
    }
    action == Action::solve ? inverse_->solve(lane_, adjoint_solve, b, spare_.view())
                            : multiply_lower(b, spare_.view());
    return spare_.view();
  }

  /// y ← Rᴴz, in blocks of rows of R that start on the diagonal.
  void multiply_lower([[maybe_unused]] ConstView<W> z, [[maybe_unused]] MatrixView<W> y) {
    if constexpr (M == Method::cholesky) {
      constexpr Index block = 256;
      fill(lane_, y, 0);
      for (Index k = 0; k < n_; k += block) {
        const Index width = std::min(block, n_ - k);
        const MatrixView<T> rows = cholesky_r().block(k, k, width, n_ - k);
        lane_.for_each(width, width, KeepUpperTriangle<T>{rows.col_range(0, width), 1});
        lane_.multiply(1, adjoint(rows), z.row_range(k, width), y.row_range(k, n_ - k));
      }
    }
  }

  void unscale(Part part, MatrixView<T> callers) {
    const MatrixView<T> to = staged_x_.output(lane_, callers, false);
    if (!inverse_) {
      fill(lane_, to, from_parts<T>(not_a_number, not_a_number));
    } else if constexpr (M == Method::lu) {
      unscale_lu(part, to);
    } else if constexpr (M == Method::cholesky) {
      lane_.for_each(
          n_, n_,
          UnscaleTriangle<T>{adjoint(cholesky_r()), upper.transpose(), row_slot(), {}, 0, to});
    } else {
      lane_.for_each(n_, n_,
                     UnscaleTriangle<T>{unscaled(factors_->r()), upper, {}, col_slot(), -1, to});
    }
    staged_x_.deliver(lane_, to, callers);
  }

  /// P R A C = L̂ Û gives L = D⁻¹L̂ D and U = D⁻¹Û C⁻¹, where D = P R Pᵀ.
  void unscale_lu(Part part, MatrixView<T> to) {
    const Matrix<Real, L> moved(lane_, n_, 1);
    lane_.for_each(
        n_, 1, PermuteRows<Real>{factors_->order().data(), false, scales_.col(1), moved.view()});
    const Slot<Real> d{0, n_, moved.data()};
    const ScaledView<T> lu = unscaled(factors_->triangles());
    lane_.for_each(n_, n_,
                   part == Part::lower ? UnscaleTriangle<T>{lu, unit_lower, d, d, 1, to}
                                       : UnscaleTriangle<T>{lu, upper, d, col_slot(), -1, to});
  }

  L& lane_;
  std::shared_ptr<Turns> turns_;
  Index rows_;
  Index cols_;
  Index n_;
  Status status_;
  std::weak_ptr<const Options> options_;
  std::shared_ptr<const Options> kept_options_;
  std::shared_ptr<Triangles> factors_;
  /// It stands in for those.
  std::shared_ptr<Modified> modified_;
  /// Null if there are no factors.
  std::shared_ptr<Factors<L, W>> inverse_;
  /// C, and then R.
  Matrix<Real, L> scales_;
  Matrix<W, L> work_;
  Matrix<W, L> spare_;
  Staging<T, L> staged_b_;
  Staging<T, L> staged_x_;
};

}  // namespace hone::detail
