// What the solver needs of a block-cyclic A, and the report of a B that it takes in blocks.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "hone/factor/host_vectors.hpp"
#include "hone/mpi/lane.hpp"
#include "hone/solver/describe.hpp"

namespace hone::detail {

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
std::optional<Position> find_non_finite(MpiLane& lane, char name, const DistributedView<T>& matrix,
                                        std::optional<Triangle> only = {}) {
  const Cyclic<const T>& a = matrix.stored;
  constexpr Index none = std::numeric_limits<Index>::max();
  Index first = none;
  for_each_own(a, {0, a.cols()}, [&](const T& element, Index i, Index j) {
    const bool unread = only && (*only == Triangle::upper ? i > j : i < j);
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
  whole.status = first_col == 0 ? next.status : std::max(whole.status, next.status);
  if (next.non_finite_at && !whole.non_finite_at) {
    whole.non_finite_at = next.non_finite_at;
    whole.non_finite_at->col += next.non_finite_at->matrix == 'A' ? 0 : first_col;
  }
  if (next.attempts.empty() && first_col > 0) {
    return;
  }
  // The first attempt of the next columns is on the rung where the last ones ended.
  const bool same_rung = !whole.attempts.empty() && next.attempts.size() == 1;
  whole.steps = std::max(same_rung ? whole.steps : 0, next.steps);
  if (!same_rung || next.attempts.back().ending != Ending::converged) {
    whole.attempts.resize(whole.attempts.size() - (whole.attempts.empty() ? 0 : 1));
    whole.attempts.insert(whole.attempts.end(), next.attempts.begin(), next.attempts.end());
  }
  whole.method = next.method;
  whole.precision = next.precision;
  whole.condition = next.condition;
  whole.rank = next.rank;
  whole.shift = next.shift;
}

}  // namespace hone::detail
