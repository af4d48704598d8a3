// What the file readers share.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <iomanip>
#include <string>
#include <utility>
#include <vector>

#include <hone/core/file_error.hpp>

namespace hone::detail {

inline std::string gigabytes(double bytes) {
  constexpr double gigabyte = 1e9;
  return concatenate(std::setprecision(3), bytes / gigabyte, " GB");
}

/// A dense matrix on its way from or to a file.
struct FileMatrix {
  Index rows = 0;
  Index cols = 0;
  Layout layout = Layout::column_major;
  /// The file calls it a vector, not a matrix with one column.
  bool is_vector = false;
  bool is_complex = false;
  /// A complex element is its real part followed by its imaginary part.
  std::vector<double> values{};
  /// What the reader passed over, and the user should hear of.
  std::vector<std::string> notes{};

  /// `T` is complex if the matrix is.
  template <class T>
  MatrixView<T> view() {
    return {reinterpret_cast<T*>(values.data()), rows, cols, layout};
  }

  template <class T>
  ConstView<T> view() const {
    return {reinterpret_cast<const T*>(values.data()), rows, cols, layout};
  }

  std::complex<double> at(Index i, Index j) const {
    const std::size_t first = position(i, j);
    return {values[first], is_complex ? values[first + 1] : 0};
  }

  void set(Index i, Index j, std::complex<double> value) {
    const std::size_t first = position(i, j);
    values[first] = value.real();
    if (is_complex) {
      values[first + 1] = value.imag();
    }
  }

  void make_complex() {
    if (!std::exchange(is_complex, true)) {
      const std::size_t count = values.size();
      values.resize(2 * count);
      for (std::size_t i = count; i-- > 0;) {
        values[2 * i] = values[i];
        values[2 * i + 1] = 0;
      }
    }
  }

  Index parts() const { return is_complex ? 2 : 1; }

  std::size_t position(Index i, Index j) const {
    return static_cast<std::size_t>(parts() *
                                    (layout == Layout::row_major ? i * cols + j : i + j * rows));
  }

  /// An empty dimension counts as one, which also bounds loops over the other.
  double bytes() const {
    return std::fmax(rows, 1) * std::fmax(cols, 1) * sizeof(double) * (is_complex ? 2 : 1);
  }

  void require_room(const std::string& where, double max_bytes) const {
    if (bytes() > max_bytes) {
      throw FileError(where, "a dense ", rows, " x ", cols, " matrix needs ", gigabytes(bytes()),
                      ", but the limit is ", gigabytes(max_bytes));
    }
  }

  /// Makes room for `append`. No page is touched, so a file that is cut short costs little.
  void reserve(const std::string& where, double max_bytes) {
    require_room(where, max_bytes);
    values.reserve(value_count());
  }

  void append(std::complex<double> value) {
    values.push_back(value.real());
    if (is_complex) {
      values.push_back(value.imag());
    }
  }

  std::size_t value_count() const { return static_cast<std::size_t>(rows * cols * parts()); }
};

}  // namespace hone::detail
