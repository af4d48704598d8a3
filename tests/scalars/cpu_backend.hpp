#pragma once

#include "../library.hpp"
#include "../support.hpp"

struct TestBackend {
  using Type = hone::Cpu;
  static constexpr Precision fast = Precision::int16;

  static Type make(const Setup& setup) {
    Type cpu = cpu_with(setup.instruction_set, setup.threads);
    if (setup.slow_arithmetic) {
      static const hone::detail::KernelTable kernels =
          with_avx2_rates(hone::detail::default_kernels());
      hone::detail::BackendAccess::lane(cpu) = hone::detail::CpuLane(kernels, setup.threads);
    }
    return cpu;
  }

  static hone::detail::KernelTable with_avx2_rates(hone::detail::KernelTable kernels) {
    auto& int16 = kernels.tiles[hone::detail::index_of(Precision::int16)];
    int16.nominal_rate = int16.multiply == nullptr ? 0 : 40;
    kernels.tiles[hone::detail::index_of(Precision::fp32)].nominal_rate = 32;
    kernels.fp64.nominal_rate = 16;
    return kernels;
  }

  /// In place. With `row_major`, each matrix is stored as its transpose.
  template <class T>
  static std::vector<Status> solve_batch(hone::Method method, Eigen::MatrixX<T> a,
                                         Eigen::MatrixX<T>& x, const hone::Options& options,
                                         const Setup& setup) {
    const Index n = a.rows();
    const Index count = a.cols() / n;
    for (Index k = 0; setup.row_major && k < count; ++k) {
      a.middleCols(k * n, n).transposeInPlace();
    }
    const hone::BatchView<const T> matrices(
        a.data(), count, n, n,
        setup.row_major ? hone::Layout::row_major : hone::Layout::column_major);
    const hone::BatchView<T> solutions(x.data(), count, n, x.cols() / count);
    return method == hone::Method::lu
               ? hone::solve_batch(matrices, solutions, solutions, options, make(setup))
               : hone::solve_spd_batch(matrices, solutions, solutions, options, make(setup));
  }

  static std::vector<std::string> variants() { return instruction_sets(); }
};
