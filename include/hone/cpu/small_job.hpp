// What the kernel for small systems is given, and what it finds.
#pragma once

#include "hone/core/batch_view.hpp"
#include "hone/core/elementwise.hpp"

namespace hone::detail {

inline constexpr Index most_small_order = 64;
inline constexpr Index most_small_columns = 64;

/// The figures of one right-hand side, as in `ColumnReport`.
struct SmallErrors {
  /// The larger backward error before the step of refinement.
  double unrefined;
  double caller;
  double equilibrated;
  double estimate;
};

struct SmallOutcome {
  /// If not, X is as it was.
  bool solved;
  double condition;
};

/// A system is solved if it is within all three.
struct SmallLimits {
  double backward_error;
  double estimate;
  double condition;
};

template <class T>
struct SmallJob {
  BatchView<const T> a;
  BatchView<const T> b;
  BatchView<T> x;
  bool conjugated;
  /// A is given by its lower triangle, and must be positive definite.
  bool definite;
  /// Two columns of `most_small_order` rows.
  ConstView<double> probes;
  SmallLimits limits;
  /// One for each system.
  SmallOutcome* outcomes;
  /// Null, or one for each column of the first system.
  SmallErrors* errors = nullptr;
};

}  // namespace hone::detail
