// The upper triangle of AᴴA, summed over slabs of A's rows.
#pragma once

#include <algorithm>

#include "hone/core/ridged.hpp"
#include "hone/factor/factored.hpp"

namespace hone::detail {

/// A thin slab is too small to share among threads. So there they take parts of A, each with a sum
/// of its own, which also keeps the rounding errors of a long sum small. The parts do not depend on
/// the number of threads.
template <class F, Lane L>
class GramSum {
 public:
  GramSum(L& lane, Index m, Index n)
      : depth_(std::min(lane.policy().template blocking<F>(m).outer, m)),
        parts_(SharesOut<L> && n * parts_in<F> <= widest_thin ? std::min(m / depth_, most_parts)
                                                              : 1),
        slabs_(lane, parts_ * depth_, n, L::factor_layout),
        sums_(lane, parts_ > 1 ? parts_ * n : 0, n, L::factor_layout) {}

  /// C ← C − BᴴB, where B is A times the inverse of the upper triangle `divisor`, if there is one.
  /// Calls keep_going(the share of the rows done) now and then, and returns false if it does.
  template <class T, class KeepGoing>
  bool subtract(L& lane, Precision precision, const Ridged<ScaledView<T>>& a, MatrixView<F> divisor,
                MatrixView<F> c, const KeepGoing& keep_going) {
    const Index m = a.rows();
    const Index most_slabs = parts_ > 1 ? most_slabs_in_part : 1;
    const Index height = std::min(ceil_div(m, parts_ * depth_), most_slabs) * depth_;
    for (Index top = 0; top < m; top += parts_ * height) {
      add_up(lane, c, [&](L& own, Index part, MatrixView<F> sum) {
        const Index first = top + part * height;
        for (Index i = first; i < std::min(first + height, m); i += depth_) {
          const MatrixView<F> slab =
              slabs_.view().row_range(part * depth_, std::min(depth_, m - i));
          copy_rows(own, a, i, slab);
          subtract_slab(own, precision, slab, divisor, sum);
        }
      });
      const Index done = std::min(top + parts_ * height, m);
      if (!keep_going(static_cast<double>(done) / static_cast<double>(m))) {
        return false;
      }
    }
    return true;
  }

 private:
  /// Measured on Zen 5, where twice this width gains under a tenth for thrice the memory.
  static constexpr Index widest_thin = 128;
  static constexpr Index most_parts = 16;
  static constexpr Index most_slabs_in_part = 16;

  static void subtract_slab(L& lane, Precision precision, MatrixView<F> slab, MatrixView<F> divisor,
                            MatrixView<F> c) {
    [[maybe_unused]] const auto flushing = lane.flush_subnormals();
    if (!divisor.empty()) {
      lane.solve_triangular(upper.transpose(), unscaled(divisor.transpose()), slab.transpose());
    }
    lane.subtract_upper_product(lane.pack(precision, adjoint(slab), unscaled(slab)), 0, c);
  }

  /// Calls add_part(a lane, a part, a sum) for each part, and leaves all that they added in C.
  template <class AddPart>
  void add_up(L& lane, MatrixView<F> c, const AddPart& add_part) {
    if constexpr (SharesOut<L>) {
      if (parts_ > 1) {
        const Index n = c.rows();
        const auto sum_of = [&](Index part) { return sums_.view().row_range(part * n, n); };
        lane.share_out(parts_, [&](L& own, Index part) {
          fill(own, sum_of(part).transpose(), 0);
          add_part(own, part, sum_of(part));
        });
        for (Index part = 1; part < parts_; ++part) {
          lane.for_each(n, n, Add<F>{sum_of(part).transpose(), sum_of(0).transpose()});
        }
        return lane.for_each(n, n, Add<F>{sum_of(0).transpose(), c.transpose()});
      }
    }
    add_part(lane, 0, c);
  }

  Index depth_;
  Index parts_;
  /// One for each part.
  Matrix<F, L> slabs_;
  Matrix<F, L> sums_;
};

}  // namespace hone::detail
