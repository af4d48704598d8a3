// What the kernel for small systems is given, and what it finds.
#pragma once

#include "hone/core/batch_view.hpp"
#include "hone/core/elementwise.hpp"
#include "hone/core/report.hpp"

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

/// A system is solved if it is within all of these.
struct SmallLimits {
  /// The componentwise and the normwise backward error, and the likely error of x.
  double componentwise;
  double normwise;
  double estimate;
  /// For each probe z and its solution y: ‖z − Ây‖₂, and ‖Â‖∞‖y‖₂.
  double probe_residual;
  double probe_size;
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
  /// One for each system, which becomes `ok` if it is solved. If not, that and X are as they were.
  Status* statuses;
  /// Null, or for the first system: its condition number, and one record for each column.
  double* condition = nullptr;
  SmallErrors* errors = nullptr;
};

}  // namespace hone::detail
