// What a kernel is. Each is a struct of arguments whose call operator is the work of one thread:
//
//     struct Example {
//       static constexpr Occupancy occupancy{...};
//       struct Shared {...};                       // a block's shared memory
//       LaunchShape shape() const;
//       template <class Thread>
//       HONE_DEVICE void operator()(const Thread& thread, Shared& shared) const;
//     };
//
// All that is particular to a GPU goes through `thread`, which is a `DeviceThread` (launch.cuh).
// The tests pass their own, and so run the same bodies on the host.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "hone/core/view.hpp"

#ifdef __CUDACC__
#define HONE_DEVICE __device__ __forceinline__
#else
#define HONE_DEVICE inline
#endif

// An array stays in registers only if every loop over it is unrolled.
#ifdef __CUDA_ARCH__
#define HONE_DEVICE_UNROLL _Pragma("unroll")
#define HONE_DEVICE_LOOP _Pragma("unroll 1")
#else
#define HONE_DEVICE_UNROLL
#define HONE_DEVICE_LOOP
#endif

namespace hone::detail {

inline constexpr int warp_threads = 32;
inline constexpr int block_threads = 256;
inline constexpr int block_warps = block_threads / warp_threads;

/// One right-hand side and the two probes go together.
inline constexpr int columns_per_pass = 3;

/// The largest block, and how many of them the registers of a multiprocessor must hold.
struct Occupancy {
  int threads = block_threads;
  int blocks = 1;
};

struct LaunchShape {
  Index blocks;
  int threads = block_threads;
};

/// For this many threads that need no block of their own, in whole warps.
inline LaunchShape shape_for(Index threads) {
  const auto block =
      static_cast<int>(std::min<Index>(round_up(threads, warp_threads), block_threads));
  return {ceil_div(threads, block_threads), block};
}

struct NoSharedMemory {};

template <class T>
HONE_HOST_DEVICE constexpr T least(T a, T b) {
  return b < a ? b : a;
}

/// 1 / z. That of a complex number takes two divisions, where a quotient takes six.
template <class F>
HONE_DEVICE F reciprocal(F z) {
  if constexpr (is_complex<F>) {
    const RealOf<F> scale = 1 / sum_of_parts(z);
    const F unit = conjugate(z) * scale;
    return unit * (scale / (unit.real() * unit.real() + unit.imag() * unit.imag()));
  } else {
    return 1 / z;
  }
}

/// visit(i, j) for each place of a tile that is in registers.
template <int Rows, int Cols, class Visit>
HONE_DEVICE void each_place(const Visit& visit) {
  HONE_DEVICE_UNROLL
  for (int place = 0; place < Rows * Cols; ++place) {
    visit(place / Cols, place % Cols);
  }
}

/// The order of a square block whose rows each fit in a thread's registers.
template <class F>
inline constexpr int leaf_order = 128 / sizeof(F);

/// The widest panel that the kernels take, which has a leaf for each warp of a block.
template <class F>
inline constexpr int panel_order = block_warps* leaf_order<F>;

/// Element (i, j) of a view that is known to be column-major.
template <class T>
HONE_HOST_DEVICE T& in_column(const MatrixView<T>& a, Index i, Index j) {
  return a.data()[i + j * a.leading_dimension()];
}

/// A matrix with any steps between its rows and columns, even negative ones.
template <class T>
struct Strided {
  T* first;
  Index row_step;
  Index col_step;

  static Strided of(MatrixView<T> a) {
    const Index leading = a.leading_dimension();
    return {a.data(), a.row_major() ? leading : 1, a.row_major() ? 1 : leading};
  }

  HONE_HOST_DEVICE T& operator()(Index i, Index j) const {
    return first[i * row_step + j * col_step];
  }
};

template <class Real>
HONE_HOST_DEVICE Real scale_at(const Real* scales, Index i) {
  return scales == nullptr ? 1 : scales[i];
}

/// The larger scale goes first, so that no digit underflows on the way. Scales are not negative, so
/// their bits can be compared, which spares a card with slow FP64.
template <class T>
HONE_HOST_DEVICE T apply_scales(T value, RealOf<T> row, RealOf<T> col) {
  using Bits = std::conditional_t<sizeof row == sizeof(float), std::int32_t, std::int64_t>;
  const bool row_first = bit_cast<Bits>(row) > bit_cast<Bits>(col);
  return value * (row_first ? row : col) * (row_first ? col : row);
}

/// What `a` makes of the value that is stored at (i, j).
template <class T>
HONE_HOST_DEVICE T as_element(const ScaledView<T>& a, T stored, Index i, Index j) {
  return apply_scales(conjugate_if(a.conjugated, stored), scale_at(a.row_scales, i),
                      scale_at(a.col_scales, j));
}

}  // namespace hone::detail
