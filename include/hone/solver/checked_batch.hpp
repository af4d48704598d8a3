// `solve_batch` behind its boundary. The kernel for small systems solves what it can be sure of,
// and the solver takes the rest one by one.
#pragma once

#include <vector>

#include "hone/cpu/cpu.hpp"
#include "hone/cpu/lane.hpp"
#include "hone/solver/single_solve.hpp"

namespace hone::detail {

/// Whether all of one matrix lies at lower addresses than the other. Neither is empty.
template <class A, class B>
bool is_before(MatrixView<A> a, MatrixView<B> b) {
  return std::less<const void*>{}(&a(a.rows() - 1, a.cols() - 1), b.data());
}

/// Whether a matrix of one batch shares an element with any of the other, or unless `own_too`, with
/// any that has another number. Those that can meet a[i] are a run that only moves on.
template <class A, class B>
bool overlap_in_memory(BatchView<A> a, BatchView<B> b, bool own_too) {
  const Index count = a.count();
  if (count == 0 || a[0].empty() || b[0].empty() || is_before(a[count - 1], b[0]) ||
      is_before(b[count - 1], a[0])) {
    return false;
  }
  // With equal strides, any two meet as the first of one batch meets some matrix of the other.
  const bool alike = a.stride() == b.stride();
  Index first = 0;
  for (Index i = 0; i < count && !(alike && is_before(b[0], a[i]) && i > 0); ++i) {
    while (first < count && is_before(b[first], a[i])) {
      ++first;
    }
    const Index end = alike && i > 0 ? 1 : count;
    for (Index j = first; j < end && !is_before(a[i], b[j]); ++j) {
      if ((own_too || i != j) && overlap_in_memory(a[i], b[j])) {
        return true;
      }
    }
  }
  return false;
}

template <class T>
void require_batch(BatchView<const T> a, BatchView<const T> b, BatchView<T> x,
                   const Options& options) {
  if (b.count() != a.count() || x.count() != a.count()) {
    throw_misuse("the batches A, B and X have ", a.count(), ", ", b.count(), " and ", x.count(),
                 " matrices");
  }
  require_shape(Method::lu, a);
  require_shapes(a, options.operation, b, x);
  if (options.progress) {
    throw_misuse("a batch has no progress to report");
  }
  if (overlap_in_memory(a, x, true)) {
    throw_misuse("X shares memory with A, which is never changed");
  }
  if (overlap_in_memory(x, x, false) || overlap_in_memory(b, x, false)) {
    throw_misuse("one system's X shares memory with another's X or B");
  }
}

template <Method M, class T>
std::vector<Status> checked_batch(CpuLane& lane, BatchView<const T> a, BatchView<const T> b,
                                  BatchView<T> x, const Options& given) {
  const Options options = settled(lane, given, M);
  require_batch(a, b, x, options);
  if constexpr (M == Method::cholesky) {
    require_hermitian(lane, a, options.triangle);
  }
  std::vector<Status> statuses(static_cast<std::size_t>(a.count()), Status::not_converged);
  if (suits_small_kernel(lane, a.rows(), b.cols(), options)) {
    lane.solve_small(small_job<M>(a, b, x, options, statuses.data()));
  }
  std::vector<Index> left;
  for (Index k = 0; k < a.count(); ++k) {
    if (statuses[k] != Status::ok) {
      left.push_back(k);
    }
  }
  const auto solve_one = [&](CpuLane& own, Index number) {
    const Index k = left[number];
    Report report;
    solve_by_ladder<M>(own, a[k], b[k], x[k], options, report);
    statuses[k] = report.status;
  };
  if (std::ssize(left) >= lane.threads()) {
    lane.share_out(std::ssize(left), solve_one);
  } else {
    for (Index number = 0; number < std::ssize(left); ++number) {
      solve_one(lane, number);
    }
  }
  return statuses;
}

template <Method M, class T>
HONE_EXPORT std::vector<Status> solve_batch_views(Cpu& cpu, BatchView<const T> a,
                                                  BatchView<const T> b, BatchView<T> x,
                                                  const Options& options) {
  return in_default_environment([&] {
    return checked_batch<M>(BackendAccess::lane(cpu), internal(a), internal(b), internal(x),
                            options);
  });
}

}  // namespace hone::detail
