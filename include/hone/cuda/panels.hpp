// Panels through cuSOLVER. Its results, `info` included, are only ever read on the device.
#pragma once

#include <cstddef>
#include <span>

#include "hone/core/elementwise.hpp"
#include "hone/cuda/copy.hpp"

namespace hone::detail {

/// Calls query(&device bytes, &host bytes), and then run(device, device bytes, host, host bytes).
template <class Query, class Run>
void with_solver_workspace(Queue& queue, const char* routine, const Query& query, const Run& run) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(query(&device_bytes, &host_bytes), routine);
  auto* device = queue.solver_workspace.get<std::byte>(static_cast<Index>(device_bytes));
  check(run(device, device_bytes, queue.host_workspace(host_bytes), host_bytes), routine);
}

/// Calls factor(a column-major copy of the panel), and copies the result back.
template <class Q, class F, class Factor>
void in_columns(Q& queue, MatrixView<F> panel, const Factor& factor) {
  const MatrixView<F> columns = queue.panel.template matrix<F>(panel.rows(), panel.cols());
  copy_matrix(queue, panel, columns);
  factor(columns);
  copy_matrix(queue, columns, panel);
}

/// Before CUDA 13.4, Xgetrf can drop a NaN (NVIDIA's bug 5849138) or hang on one, so it is given
/// none. This zeroes what is not finite, and raises the flag.
template <class F>
struct ZeroNonFinite {
  MatrixView<F> a;
  int* flag;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    if (!is_finite(a(i, j))) {
      a(i, j) = F{0};
      *flag = 1;
    }
  }
};

/// Counts the pivots from zero, where cuSOLVER counts from one. If the flag is up, the diagonal
/// becomes NaN, which is where the caller looks for an overflow.
template <class F>
struct SettlePivots {
  MatrixView<F> a;
  Index* pivots;
  const int* flag;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    pivots[i] = pivots[i] > i && pivots[i] <= a.rows() ? pivots[i] - 1 : i;
    if (*flag != 0) {
      a(i, i) = from_parts<F>(not_a_number, 0);
    }
  }
};

/// Of a column-major panel.
template <class Q, class F>
void getrf_panel(Q& queue, MatrixView<F> a, std::span<Index> pivots) {
  constexpr cudaDataType type = cuda_type<F>;
  int* info = queue.staging.template get<int>(2);
  int* overflowed = info + 1;
  queue.for_each(1, 1, Fill<int>{{overflowed, 1, 1}, 0});
  queue.for_each(a.rows(), a.cols(), ZeroNonFinite<F>{a, overflowed});
  with_solver_workspace(
      queue, "cusolverDnXgetrf",
      [&](auto... sizes) {
        return cusolverDnXgetrf_bufferSize(queue.solver(), queue.params(), a.rows(), a.cols(), type,
                                           a.data(), a.leading_dimension(), type, sizes...);
      },
      [&](auto... workspace) {
        return cusolverDnXgetrf(queue.solver(), queue.params(), a.rows(), a.cols(), type, a.data(),
                                a.leading_dimension(), pivots.data(), type, workspace..., info);
      });
  // An overflow inside the panel leaves an infinity in U, even if its NaNs were dropped.
  queue.for_each(a.cols(), a.cols(), ZeroNonFinite<F>{a, overflowed});
  queue.for_each(a.cols(), 1, SettlePivots<F>{a, pivots.data(), overflowed});
}

/// Before potrf, with no `info`, it only makes the diagonal real. Afterwards it marks a breakdown
/// with NaN, also where `info` has missed one.
template <class F>
struct SettleDiagonal {
  MatrixView<F> a;
  const int* info;

  HONE_HOST_DEVICE void operator()(Index i, Index /*j*/) const {
    const double pivot = real_part(a(i, i));
    const bool broke_down = info != nullptr && (*info != 0 || !(pivot > 0));
    a(i, i) = from_parts<F>(broke_down ? not_a_number : pivot, 0);
  }
};

/// To cuSOLVER, the upper triangle of a row-major block is the lower one of its transpose.
template <class Q, class F>
void potrf_block(Q& queue, MatrixView<F> a) {
  constexpr cudaDataType type = cuda_type<F>;
  const cublasFillMode_t triangle = a.row_major() ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  int* info = queue.staging.template get<int>(1);
  if constexpr (is_complex<F>) {
    queue.for_each(a.rows(), 1, SettleDiagonal<F>{a, nullptr});
  }
  with_solver_workspace(
      queue, "cusolverDnXpotrf",
      [&](auto... sizes) {
        return cusolverDnXpotrf_bufferSize(queue.solver(), queue.params(), triangle, a.rows(), type,
                                           a.data(), a.leading_dimension(), type, sizes...);
      },
      [&](auto... workspace) {
        return cusolverDnXpotrf(queue.solver(), queue.params(), triangle, a.rows(), type, a.data(),
                                a.leading_dimension(), type, workspace..., info);
      });
  queue.for_each(a.rows(), 1, SettleDiagonal<F>{a, info});
}

/// Moves R out of the top of geqrf's result, and writes V's ones and zeros in its place.
template <class F>
struct SeparateR {
  MatrixView<F> a;
  MatrixView<F> r;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const {
    r(i, j) = i <= j ? a(i, j) : F{0};
    a(i, j) = i > j ? a(i, j) : (i == j ? F{1} : F{0});
  }
};

template <class F>
struct CopyUpperTriangle {
  ConstView<F> from;
  MatrixView<F> to;

  HONE_HOST_DEVICE void operator()(Index i, Index j) const { to(i, j) = i > j ? F{0} : from(i, j); }
};

/// Of a column-major panel. T and R may have either layout.
template <class Q, class F>
void geqrf_panel(Q& queue, MatrixView<F> a, MatrixView<F> t, MatrixView<F> r) {
  constexpr cudaDataType type = cuda_type<F>;
  const Index m = a.rows();
  const Index n = a.cols();
  const MatrixView<F> work = queue.staging.template matrix<F>(n, n + 2);
  F* tau = work.col(n).data();
  int* info = reinterpret_cast<int*>(work.col(n + 1).data());
  with_solver_workspace(
      queue, "cusolverDnXgeqrf",
      [&](auto... sizes) {
        return cusolverDnXgeqrf_bufferSize(queue.solver(), queue.params(), m, n, type, a.data(),
                                           a.leading_dimension(), type, tau, type, sizes...);
      },
      [&](auto... workspace) {
        return cusolverDnXgeqrf(queue.solver(), queue.params(), m, n, type, a.data(),
                                a.leading_dimension(), type, tau, type, workspace..., info);
      });
  queue.for_each(n, n, SeparateR<F>{a, r});

  const auto larft = [&](auto routine) {
    return [&, routine](auto... rest) {
      return routine(queue.solver(), queue.params(), CUBLAS_DIRECT_FORWARD,
                     CUBLAS_STOREV_COLUMNWISE, m, n, type, a.data(), a.leading_dimension(), type,
                     tau, type, work.data(), work.leading_dimension(), type, rest...);
    };
  };
  with_solver_workspace(queue, "cusolverDnXlarft", larft(cusolverDnXlarft_bufferSize),
                        larft(cusolverDnXlarft));
  queue.for_each(n, n, CopyUpperTriangle<F>{work, t});
}

}  // namespace hone::detail
