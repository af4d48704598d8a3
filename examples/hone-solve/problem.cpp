#include "problem.hpp"

#include <cmath>
#include <complex>
#include <hone/core/elementwise.hpp>
#include <utility>
#include <vector>

#include "../files/input_file.hpp"

namespace {

using hone::Index;

/// A single right-hand side may be stored as a row.
FileMatrix read_right_hand_sides(const std::string& path, Index rows,
                                 hone::detail::TableOptions options) {
  options.vector_length = rows;
  FileMatrix b = read_matrix(path, options);
  if (b.rows == 1 && b.cols == rows) {
    std::swap(b.rows, b.cols);
  }
  if (b.rows != rows) {
    throw FileError(path, "B must have ", rows, " rows, as A has, but is ", b.rows, " x ", b.cols);
  }
  return b;
}

/// For A, FP64 factors, QR's triangle, and B and X with their working copies.
void require_memory(const std::string& path, const FileMatrix& a, Index columns, bool is_complex) {
  constexpr double copies = 3;
  const auto m = static_cast<double>(a.rows);
  const auto n = static_cast<double>(a.cols);
  const double triangle = m == n ? 0 : std::pow(std::min(m, n), 2);
  const double elements = 2 * m * n + triangle + copies * (m + n) * static_cast<double>(columns);
  const double bytes = elements * sizeof(double) * (is_complex ? 2 : 1);
  if (bytes > usable_memory()) {
    throw FileError(path, "the solve needs ", hone::detail::gigabytes(bytes),
                    ", but the memory is ", hone::detail::gigabytes(usable_memory()));
  }
}

FileMatrix ones(Index count, bool is_complex) {
  FileMatrix x{
      .rows = count, .cols = 1, .is_vector = true, .values = std::vector<double>(count, 1)};
  if (is_complex) {
    x.make_complex();
  }
  return x;
}

/// A x or Aᴴ x, summed in extended precision and in the order of storage.
FileMatrix product(const FileMatrix& a, bool adjoint, const FileMatrix& x) {
  using Extended = std::complex<long double>;
  const bool by_rows = a.layout == hone::Layout::row_major;
  std::vector<Extended> sums(adjoint ? a.cols : a.rows);
  for (Index outer = 0; outer < (by_rows ? a.rows : a.cols); ++outer) {
    for (Index inner = 0; inner < (by_rows ? a.cols : a.rows); ++inner) {
      const Index i = by_rows ? outer : inner;
      const Index j = by_rows ? inner : outer;
      const Extended element = hone::detail::conjugate_if(adjoint, a.at(i, j));
      sums[adjoint ? j : i] += element * Extended(x.at(adjoint ? i : j, 0));
    }
  }
  FileMatrix result = ones(std::ssize(sums), a.is_complex);
  for (Index i = 0; i < result.rows; ++i) {
    result.set(i, 0, std::complex<double>(sums[i]));
  }
  return result;
}

}  // namespace

Problem read_problem(const std::string& a_path, const std::optional<std::string>& b_path,
                     hone::detail::TableOptions options) {
  FileMatrix a = read_matrix(a_path, options);
  require_memory(a_path, a, 1, a.is_complex);
  if (!b_path) {
    FileMatrix x =
        a.rows < a.cols ? product(a, true, ones(a.rows, false)) : ones(a.cols, a.is_complex);
    FileMatrix b = product(a, false, x);
    return {std::move(a), std::move(b), std::move(x)};
  }
  FileMatrix b = read_right_hand_sides(*b_path, a.rows, options);
  require_memory(*b_path, a, b.cols, a.is_complex || b.is_complex);
  if (a.is_complex || b.is_complex) {
    a.make_complex();
    b.make_complex();
  }
  return {std::move(a), std::move(b)};
}

std::optional<std::string> find_asymmetry(const FileMatrix& a) {
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = j; i < a.rows; ++i) {
      // A NaN is left for the solver to report.
      if (a.at(i, j) != std::conj(a.at(j, i)) && hone::detail::is_finite(a.at(i, j))) {
        return hone::detail::concatenate('(', i + 1, ", ", j + 1, ')');
      }
    }
  }
  return std::nullopt;
}

bool has_positive_diagonal(const FileMatrix& a) {
  for (Index i = 0; i < a.rows; ++i) {
    if (!(a.at(i, i).real() > 0)) {
      return false;
    }
  }
  return true;
}

double relative_error(const FileMatrix& x, const FileMatrix& known) {
  double error = 0;
  double size = 0;
  for (Index i = 0; i < x.rows; ++i) {
    error = hone::detail::max_or_nan(error, std::abs(x.at(i, 0) - known.at(i, 0)));
    size = std::fmax(size, std::abs(known.at(i, 0)));
  }
  return error == 0 ? 0 : error / size;
}
