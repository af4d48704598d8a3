// The matrices that kernels are tested on, and their values in extended precision.
#pragma once

#include HONE_TEST_BACKEND

#include "device_matrix.hpp"

namespace kernel_tests {

using namespace hone::detail;
using hone::Layout;
using hone::MatrixView;
using Exact = std::complex<long double>;
using Values = Eigen::MatrixX<Exact>;
using Sizes = ExtendedMatrix;
using DeviceLane = LaneOf<TestBackend::Type>;

inline constexpr std::array both_layouts{Layout::column_major, Layout::row_major};

/// Values that `T` holds exactly.
template <class T>
Values random_values(Index rows, Index cols, std::uint64_t seed) {
  const auto part = [&](std::uint64_t own_seed) {
    return Values(uniform(rows, cols, own_seed).cast<RealOf<T>>().template cast<Exact>());
  };
  return part(seed) + Exact(0, is_complex<T> ? 1 : 0) * part(seed + 100);
}

inline Values times(const Values& a, const Values& b) {
  return a.lazyProduct(b);
}

/// |A| |B|
inline Sizes size_of_product(const Values& a, const Values& b) {
  return Sizes(a.cwiseAbs()).lazyProduct(Sizes(b.cwiseAbs()));
}

inline bool within(const Values& difference, const Sizes& bound) {
  return (difference.cwiseAbs().array() <= bound.array()).all();
}

/// A matrix on the device, in a frame of NaN that must neither be used nor changed.
template <class T>
class Framed {
 public:
  Framed(DeviceLane& lane, const Values& values, Layout layout = Layout::column_major)
      : turned_(layout == Layout::row_major),
        stored_(lane.queue(), frame(turned_ ? Values(values.transpose()) : values)) {}

  MatrixView<T> view() const {
    const MatrixView<T> whole = internal(stored_.view());
    const MatrixView<T> inside = whole.block(1, 1, whole.rows() - 2, whole.cols() - 2);
    return turned_ ? inside.transpose() : inside;
  }

  Values values() const {
    Values whole = stored_.values().template cast<Exact>();
    auto inside = whole.block(1, 1, whole.rows() - 2, whole.cols() - 2);
    Values result = turned_ ? Values(inside.transpose()) : Values(inside);
    inside.setConstant(nan64);
    CHECK(whole.real().array().isNaN().all());
    return result;
  }

 private:
  static Eigen::MatrixX<StandardOf<T>> frame(const Values& values) {
    Values whole = Values::Constant(values.rows() + 2, values.cols() + 2, nan64);
    whole.block(1, 1, values.rows(), values.cols()) = values;
    if constexpr (is_complex<T>) {
      return whole.cast<StandardOf<T>>();
    } else {
      return whole.real().cast<T>();
    }
  }

  bool turned_;
  DeviceMatrix<StandardOf<T>> stored_;
};

/// A conjugated and scaled view, and the matrix that it stands for.
template <class T>
struct Scaled {
  Scaled(DeviceLane& lane, Index rows, Index cols, Layout layout, bool hermitian)
      : values(random_values<T>(rows, cols, 1)),
        powers(integers(std::max(rows, cols), 2, 3, 2).array().unaryExpr([](double e) {
          return Exact(std::exp2(e));
        })),
        stored(lane, hermitian ? without_upper(values) : values, layout),
        scales(lane, powers) {
    const Index col_scales = hermitian ? 0 : 1;
    view = {stored.view(), scales.view().data(), scales.view().col(col_scales).data(), true,
            hermitian};
    if (hermitian) {
      values.triangularView<Eigen::StrictlyUpper>() = Values(values.adjoint());
      values.diagonal().imag().setZero();
    }
    values = powers.col(0).head(rows).asDiagonal() * values.conjugate() *
             powers.col(col_scales).head(cols).asDiagonal();
  }

  static Values without_upper(Values a) {
    a.triangularView<Eigen::StrictlyUpper>().setConstant(nan64);
    return a;
  }

  Values values;
  Values powers;
  Framed<T> stored;
  Framed<RealOf<T>> scales;
  ScaledView<T> view;
};

/// Calls check(a lane), with the threads in each order that the back end has.
template <class Check>
void in_every_order(const Check& check) {
  for (const std::string& order : TestBackend::variants()) {
    TestBackend::Type gpu = TestBackend::make({order});
    INFO(order);
    check(BackendAccess::lane(gpu));
  }
}

/// Calls check(a lane, a scaled matrix) for tall, wide and Hermitian ones.
template <class T, class Check>
void with_every_matrix(const Check& check) {
  in_every_order([&](DeviceLane& lane) {
    for (const Layout layout : both_layouts) {
      for (const auto& shape : {std::pair(1, 1), {131, 70}, {5, 2101}, {197, 197}}) {
        INFO(shape.first, " x ", shape.second, layout == Layout::row_major ? " by rows" : "");
        check(lane,
              Scaled<T>(lane, shape.first, shape.second, layout, shape.first == shape.second));
      }
    }
  });
}

}  // namespace kernel_tests
