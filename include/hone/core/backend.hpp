// The operations that a back end supplies, and in which every algorithm is written.
#pragma once

#include <cmath>
#include <concepts>
#include <span>
#include <utility>

#include "hone/core/backend_access.hpp"
#include "hone/core/elementwise.hpp"
#include "hone/core/policy.hpp"
#include "hone/core/report.hpp"
#include "hone/core/view.hpp"

namespace hone::detail {

/// The part of a square matrix that a triangular solve reads.
struct TriangularPart {
  bool lower;
  bool unit_diagonal;
  /// A wider B may be solved for in the triangle's own precision.
  bool approximate = false;

  constexpr TriangularPart transpose() const { return {!lower, unit_diagonal, approximate}; }
};

inline constexpr TriangularPart unit_lower{.lower = true, .unit_diagonal = true};
inline constexpr TriangularPart upper{.lower = false, .unit_diagonal = false};

/// One of the factors of LU, or the R of Cholesky.
enum class FactorPart { l, u, r };

/// What `row_magnitudes` adds up. The last two are the binary exponents of the moduli that are
/// normal numbers, and a one for each of those.
enum class Summed { moduli, squares, exponents, count };

/// Stand-ins for the callables that `overlap` takes.
inline constexpr auto any_task = [](auto&... /*lane*/) {};

/// What a factorization stored as `F` needs. It is solved with in the wide scalar `W`.
template <class L, class F, class W = WideOf<F>>
concept FactorsIn = requires(L& lane, Precision precision, MatrixView<F> a, ScaledView<F> operand,
                             MatrixView<W> x, ScaledView<W> source, std::span<Index> pivots,
                             Index n) {
  // a ← source, converted, between any two layouts.
  lane.copy(source, a);
  // a ← alpha · left · right + beta · a, with the operands rounded as they are.
  lane.gemm(precision, RealOf<F>{}, operand, operand, RealOf<F>{}, a);
  // What multiplies a precision. It throws if the back end lacks that.
  { lane.kernel(precision) } -> std::same_as<Kernel>;
  // Rounds both operands of a product one block deep, scaled into the format's range. The result
  // stays valid until this lane's next pack, product or triangular solve.
  lane.pack(precision, operand, operand);
  // a ← a − the columns of the packed product from the given one on.
  lane.subtract_product(lane.pack(precision, operand, operand), n, a);
  // The same, where what becomes of elements below the whole product's diagonal does not matter.
  lane.subtract_upper_product(lane.pack(precision, operand, operand), n, a);

  // LU of a tall panel. Row i was exchanged with row pivots[i], counted from the panel's top. A
  // zero pivot is left on the diagonal, for the caller to find when the factorization is over.
  // Where the updates are rounded to `precision`, pivots may be somewhat short of the largest.
  lane.factor_lu_panel(precision, a, pivots);
  lane.swap_rows(a, pivots);
  // R from the upper triangle of a = RᴴR. The diagonal is NaN from a pivot that is not positive on.
  lane.factor_cholesky_block(a);
  // Whether the first element is NaN. It never waits, so a lane that would have to says no.
  { lane.is_known_nan(a) } -> std::same_as<bool>;
  // A tall panel = (I − V T Vᴴ) R. The panel becomes V, and the other arguments T and R. The zeros
  // and ones of all three are stored.
  lane.factor_qr_panel(a, a, a);

  // Overwrites the last argument B with T⁻¹B.
  lane.solve_triangular(unit_lower, operand, a);
  lane.solve_triangular(unit_lower, operand, x);
  { L::factor_layout } -> std::convertible_to<Layout>;
};

/// What refinement needs, for a matrix of `T`. It may be Hermitian.
template <class L, class T, class W = WideOf<T>>
concept RefinesIn = requires(L& lane, ScaledView<T> a, MatrixView<W> x, RealOf<T>* reals) {
  // The largest modulus in each row, and a sum over the row. A NaN shows in the sum.
  lane.row_magnitudes(a, Summed::moduli, reals, reals);
  // y ← y + alpha · A x for alpha = ±1, in FP64. Many columns go through GEMM.
  lane.multiply(1.0, a, x, x);
  // The same, with an error below `compensated_sum_error` · |A||x|, beside that of rounding the
  // result. If A has scales, they must equilibrate it.
  lane.multiply_compensated(1.0, a, x, x);
  // The sum of the parts of yᵢⱼ gains Σₖ |aᵢₖ|² xₖⱼ, for an x that is real and not negative.
  lane.multiply_squares(a, x, x);
  // A vector of `ExtendedSum`s ← itself − A x, for a single column x.
  lane.subtract_exactly(a, x, x);
};

/// What training needs. Its functors must be free of branches and calls, so that they vectorise.
template <class L>
concept Trains = requires(L& lane, Precision precision, MatrixView<float> c,
                          typename L::Weights& held, Fill<float> functor, float* values, Index n) {
  // Like `for_each`, in vectors along i.
  lane.map(n, n, functor);
  // A column-major W as the lane likes it for many products. It must be told when W has changed.
  { lane.hold_weights(precision, c) } -> std::same_as<typename L::Weights>;
  held.forget();
  held.bytes();
  // y ← W x, or Wᵀ x if so asked, and then functor(i, j) for each element. Both are column-major.
  lane.multiply_then(held, false, c, c, functor);
  // Changes W by functor(k, 0) for the offset k of each element, and of its gaps.
  lane.update_weights(held, c, functor);
  // Converts n values between float and a number type, in place if the sizes allow.
  lane.convert(values, values, n);
};

template <class L>
concept HasMemory = requires(L& lane, MatrixView<double> x, double* values, std::span<double> host,
                             Index n) {
  // Uninitialised, movable storage.
  {
    typename L::template Buffer<double>(lane.template allocate<double>(n)).data()
    } -> std::same_as<double*>;
  lane.upload(host, values);
  lane.download(values, host);
  // Whether the caller's memory is the lane's own, and a copy in one layout between any two
  // memories.
  { lane.holds(values) } -> std::same_as<bool>;
  lane.transfer(ConstView<double>(x), x);
};

template <class L>
concept QueuesWork = requires(L& lane, MatrixView<double> x, std::span<double> host, Index n) {
  lane.wait();
  // Orders later work after whatever the caller may have left writing that memory.
  lane.follow_caller();
  // Names the work until the result is destroyed, for a profiler.
  lane.phase("");
  // Until the result is destroyed, subnormal numbers may count as zero if they would be slow.
  lane.flush_subnormals();

  // Calls the functor for every (i, j), in any order.
  lane.for_each(n, n, Fill<double>{x, 0});
  // host[j] ← the functor's values for column j, combined in a repeatable order.
  lane.reduce(n, InfinityNorm<double>{{}, x}, host);

  // Runs task(side lane) while work() uses this lane, and orders later work after both. The
  // task may instead get this lane, after the work.
  lane.overlap(any_task, any_task);
};

/// An ordered queue of work on one back end's memory, like a CUDA stream.
///
/// Views and pointers refer to that memory, so an algorithm never reads an element itself; only
/// functors do. `reduce`, `wait` and the copies to and from the host wait for the queue. Nothing
/// else needs to. Whatever takes real scalars here takes complex ones too.
template <class L>
concept Lane = HasMemory<L> && QueuesWork<L> && FactorsIn<L, float> && FactorsIn<L, double> &&
    RefinesIn<L, double> && Policy<decltype(std::declval<L&>().policy())>;

/// A lane whose memory is the host's, and whose threads can each take a task of their own.
template <class L>
concept SharesOut = requires(L& lane) {
  lane.share_out(0, any_task);
};

/// A lane may keep rounded values as the factors, so that every update is exact for what is stored.
template <class L, class F>
concept RoundsFactors = std::is_same_v<F, SingleOf<F>> &&
    requires(L& lane, Precision precision, MatrixView<F> a) {
  // The rows of the last argument have just been solved for, with this diagonal block. Rounds them
  // in turn, so that each makes up for the errors of those before it. L is given as Lᵀ.
  lane.round_factor(precision, FactorPart::u, a, a);
};

/// One that rounds them to multiples of a scale must pack them with that scale, and can store them
/// as integers.
template <class L, class F>
concept ScalesFactors = RoundsFactors<L, F> &&
    requires(L& lane, Precision precision, MatrixView<F> a, ScaledView<F> operand,
             MatrixView<WideOf<F>> x, Index n) {
  // As `pack`, for operands that were rounded with this diagonal block. It changes no value.
  lane.pack_factors(precision, FactorPart::u, a, operand, operand);
  // Rewrites finished factors in 16 bits. They were rounded in blocks of this width.
  lane.store_rounded(precision, FactorPart::u, a, n,
                     std::declval<typename L::template Rounded<F>&>());
  lane.solve_triangular(upper, false, std::declval<typename L::template Rounded<F>&>(), x);
  // Frees the workspace of the factorization.
  lane.release_workspace();
};

/// How a lane's `RefinesIn` operations take the caller's matrix.
template <class L, class T>
struct OperatorType {
  using Type = ScaledView<T>;
};

template <class L, class T>
using OperatorOf = typename OperatorType<L, T>::Type;

inline constexpr double compensated_sum_error = 5 * unit_roundoff;

/// The precision of a product in which nothing is rounded but to `F` itself.
template <class F>
inline constexpr Precision own_precision = sizeof(RealOf<F>) == sizeof(float) ? Precision::fp32
                                                                              : Precision::fp64;

template <Lane L, class T>
void fill(L& lane, MatrixView<T> to, std::type_identity_t<T> value) {
  lane.for_each(to.rows(), to.cols(), Fill<T>{to, value});
}

/// A column-major matrix ← the columns of I from `first` on.
template <Lane L, class T>
void set_to_identity(L& lane, MatrixView<T> to, Index first = 0) {
  fill(lane, to, 0);
  fill(lane, MatrixView<T>(to.data() + first, 1, to.cols(), to.leading_dimension() + 1), 1);
}

/// As `multiply_compensated`, but a lane that has this operation may take a quicker sum whose error
/// is below `allowed` · |A||x|. Returns the factor that does bound it.
template <Lane L, class Operator, class W>
double multiply_within(L& lane, [[maybe_unused]] double allowed, double alpha, const Operator& a,
                       Input<W> x, MatrixView<W> y) {
  if constexpr (requires { lane.multiply_within(allowed, alpha, a, x, y); }) {
    return lane.multiply_within(allowed, alpha, a, x, y);
  } else {
    lane.multiply_compensated(alpha, a, x, y);
    return compensated_sum_error;
  }
}

/// Calls functor_for(j)(i, 0) for every (i, j), where each column needs a functor of its own. A
/// lane that has this operation takes all the columns at once.
template <Lane L, class FunctorFor>
void for_each_by_column(L& lane, Index rows, Index cols, const FunctorFor& functor_for) {
  if constexpr (requires { lane.for_each_by_column(rows, cols, functor_for); }) {
    lane.for_each_by_column(rows, cols, functor_for);
  } else {
    for (Index j = 0; j < cols; ++j) {
      lane.for_each(rows, 1, functor_for(j));
    }
  }
}

template <Lane L, class T>
void copy_diagonal(L& lane, const ScaledView<T>& a, RealOf<T>* diagonal) {
  lane.for_each(a.rows(), 1, CopyDiagonal<T>{a.values, diagonal});
}

/// A reduction over a single column.
template <Lane L, class Reduction>
typename Reduction::Value reduce_column(L& lane, Index rows, const Reduction& reduction) {
  typename Reduction::Value result = Reduction::identity();
  lane.reduce(rows, reduction, std::span(&result, 1));
  return result;
}

/// Of a single column.
template <Lane L, class T>
double two_norm(L& lane, MatrixView<T> x) {
  return std::sqrt(reduce_column(lane, x.rows(), SquaredNorm<std::remove_const_t<T>>{{}, x}));
}

/// Of a single column.
template <Lane L, class T>
double largest_modulus(L& lane, MatrixView<T> x) {
  return reduce_column(lane, x.rows(), InfinityNorm<std::remove_const_t<T>>{{}, x});
}

}  // namespace hone::detail
