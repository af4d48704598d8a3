// What the driver needs of a block-cyclic B and X. Every rank holds a few whole columns at a time.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "hone/mpi/lane.hpp"
#include "hone/solve/describe.hpp"

namespace hone::detail {

template <class T>
void fill(MpiLane& lane, const Cyclic<T>& to, std::type_identity_t<T> value) {
  fill(lane, to.local, value);
}

/// On every rank. A product with columns of I is a copy that also scales and transposes.
template <class W, class T>
Eigen::MatrixX<StandardOf<W>> matrix_on_host(MpiLane& lane, const Ridged<DistributedView<T>>& a) {
  constexpr Index width = 64;
  const Matrix<W, MpiLane> units(lane, a.cols(), width);
  Eigen::MatrixX<StandardOf<W>> host = Eigen::MatrixX<StandardOf<W>>::Zero(a.rows(), a.cols());
  const MatrixView<W> to(reinterpret_cast<W*>(host.data()), a.rows(), a.cols());
  for (Index first = 0; first < a.cols(); first += width) {
    const Index count = std::min(width, a.cols() - first);
    set_to_identity(lane, units.first_cols(count), first);
    lane.multiply(1, a.top, units.first_cols(count), to.col_range(first, count));
  }
  return host;
}

/// The first, going down each column in turn. Of a triangle's diagonal only the real part counts.
template <class T>
std::optional<Position> find_non_finite(MpiLane& lane, char name, const Cyclic<T>& a,
                                        std::optional<Triangle> only = {}) {
  constexpr Index none = std::numeric_limits<Index>::max();
  Index first = none;
  for_each_own(a, {0, a.cols()}, [&](T& element, Index i, Index j) {
    const bool unread = only && (*only == Triangle::lower ? i < j : i > j);
    if (!unread && !(only && i == j ? is_finite(real_part(element)) : is_finite(element))) {
      first = std::min(first, j * a.rows() + i);
    }
  });
  first = -lane.grid().all.largest(-first);
  return first == none ? std::nullopt
                       : std::optional(Position{name, first % a.rows(), first / a.rows()});
}

/// Takes the report for further columns into the report for those before them.
inline void append_report(Report& whole, const Report& next, Index first_col) {
  std::ranges::copy(next.columns, whole.columns.begin() + first_col);
  if (first_col == 0) {
    whole = Report{.status = Status::ok,
                   .backward_error = 0,
                   .componentwise_error = 0,
                   .forward_error = 0,
                   .columns = std::move(whole.columns),
                   .error_estimate = 0};
  }
  // The first attempt of the next columns is on the rung where the last ones ended.
  const bool same_rung = !whole.attempts.empty() && next.attempts.size() == 1;
  whole.steps = std::max(same_rung ? whole.steps : 0, next.steps);
  if (!same_rung || next.status > whole.status ||
      next.attempts.back().ending == Ending::cancelled) {
    whole.attempts.resize(whole.attempts.size() - (whole.attempts.empty() ? 0 : 1));
    whole.attempts.insert(whole.attempts.end(), next.attempts.begin(), next.attempts.end());
  }
  whole.status = std::max(whole.status, next.status);
  whole.method = next.method;
  whole.precision = next.precision;
  whole.backward_error = max_or_nan(whole.backward_error, next.backward_error);
  whole.componentwise_error = max_or_nan(whole.componentwise_error, next.componentwise_error);
  whole.forward_error = max_or_nan(whole.forward_error, next.forward_error);
  whole.error_estimate = max_or_nan(whole.error_estimate, next.error_estimate);
  whole.condition = next.condition;
  whole.rank = first_col == 0 ? next.rank : std::min(whole.rank, next.rank);
  whole.shift = next.shift;
}

template <class T, class Solve>
void for_each_block(MpiLane& lane, const Cyclic<const T>& b, const Cyclic<T>& x, Report& report,
                    const Solve& solve) {
  constexpr Index most_columns = 32;
  report.attempts.clear();
  Report part;
  for (Index block = 0; block == 0 || block * most_columns < b.cols(); ++block) {
    const Range cols = piece(block, most_columns, b.cols());
    const Block<T> whole_b = gather<T>(lane.grid(), b, cols);
    const Block<T> whole_x = gather<T>(lane.grid(), x, cols);
    reset(part, report.method, cols.count);
    solve(whole_b.view, whole_x.view, part);
    scatter(whole_x.view, cols.first, x);
    append_report(report, part, cols.first);
    if (part.status > Status::not_converged || part.attempts.back().ending == Ending::cancelled) {
      report.backward_error = cols.end() < b.cols() ? not_a_number : report.backward_error;
      return;
    }
  }
}

}  // namespace hone::detail
