// The caller's samples, gathered into a batch.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>
#include <vector>

#include "hone/api/eigen.hpp"
#include "hone/core/float_scope.hpp"
#include "hone/nn/network.hpp"
#include "hone/nn/schema.hpp"

namespace hone::detail {

/// A matrix with a row for each sample, or a std::vector or span with an element for each.
template <class M>
concept Samples = AnyMatrix<M> || requires(const M& values) {
  std::span(values);
};

/// Calls use(a read-only view).
template <Samples M, class Use>
void with_view(const M& samples, const Use& use) {
  if constexpr (AnyMatrix<M>) {
    use(Operand<ScalarOf<M>>(samples).view());
  } else {
    use(MatrixView(std::data(samples), std::ssize(samples), 1));
  }
}

/// Keeps its storage from one batch to the next.
class BatchBuffer {
 public:
  template <class T>
  ConstView<float> inputs(const nn::Architecture& architecture, const nn::Scaling& scaling,
                          MatrixView<T> from, std::span<const Index> rows) {
    if (from.cols() != architecture.widths.front()) {
      throw_misuse("the inputs are ", shape(from), ", but the network takes a row of ",
                   architecture.widths.front(), " for each sample");
    }
    return gather(from, rows, scaling, inputs_);
  }

  /// A single column of labels, for cross-entropy, becomes a one in a row of zeros.
  template <class T>
  ConstView<float> targets(const nn::Architecture& architecture, const nn::Scaling& scaling,
                           MatrixView<T> from, std::span<const Index> rows) {
    const Index outputs = architecture.widths.back();
    const bool labels = architecture.loss == nn::Loss::cross_entropy && from.cols() == 1;
    if (!labels && from.cols() != outputs) {
      throw_misuse("the targets are ", shape(from), ", but the network gives a row of ", outputs,
                   " for each sample");
    }
    if (!labels) {
      return gather(from, rows, scaling, targets_);
    }
    targets_.assign(outputs * rows.size(), 0);
    for (std::size_t j = 0; j < rows.size(); ++j) {
      const auto label = static_cast<double>(from(rows[j], 0));
      if (!(label >= 0 && label < static_cast<double>(outputs) && label == std::floor(label))) {
        throw_misuse("the label of sample ", rows[j], " is ", label,
                     ", but must be a whole number from 0 to ", outputs - 1);
      }
      targets_[j * outputs + static_cast<std::size_t>(label)] = 1;
    }
    return {targets_.data(), outputs, std::ssize(rows)};
  }

 private:
  template <class T>
  static ConstView<float> gather(MatrixView<T> from, std::span<const Index> rows,
                                 const nn::Scaling& scaling, std::vector<float>& storage) {
    storage.resize(from.cols() * rows.size());
    const MatrixView<float> to(storage.data(), from.cols(), std::ssize(rows));
    for (Index j = 0; j < to.cols(); ++j) {
      if (!scaling.gains.empty()) {
        scale_row(from.row_range(rows[j], 1), scaling, &to(0, j));
      } else if (from.row_major()) {
        std::copy_n(&from(rows[j], 0), to.rows(), &to(0, j));
      } else {
        for (Index i = 0; i < to.rows(); ++i) {
          to(i, j) = static_cast<float>(from(rows[j], i));
        }
      }
    }
    return to;
  }

  /// In FP64, since a large offset would leave a float with few digits.
  template <class T>
  static void scale_row(MatrixView<T> row, const nn::Scaling& scaling, float* to) {
    // At -O2, GCC only vectorises a loop that leaves no remainder.
    constexpr Index run = 16;
    const Index step = row.row_major() ? 1 : row.leading_dimension();
    const T* values = row.data();
    const double* offsets = scaling.offsets.data();
    const double* gains = scaling.gains.data();
    const auto scaled = [&](Index i, double value) {
      return static_cast<float>((value - offsets[i]) * gains[i]);
    };
    Index i = 0;
    for (; step == 1 && i + run <= row.cols(); i += run) {
      for (Index k = 0; k < run; ++k) {
        to[i + k] = scaled(i + k, static_cast<double>(values[i + k]));
      }
    }
    for (; i < row.cols(); ++i) {
      to[i] = scaled(i, static_cast<double>(values[i * step]));
    }
  }

  std::vector<float> inputs_;
  std::vector<float> targets_;
};

/// Of the rows that became this batch. A value that only overflows on the way is an overflow like
/// any other, and skips the update.
template <class T>
void require_finite(std::string_view what, MatrixView<T> from, std::span<const Index> rows,
                    ConstView<float> batch) {
  for (Index j = 0; j < batch.cols(); ++j) {
    const bool is_suspect = !std::isfinite(Eigen::VectorXf::Map(&batch(0, j), batch.rows()).sum());
    for (Index i = 0; is_suspect && i < from.cols(); ++i) {
      if (const auto value = static_cast<double>(from(rows[j], i)); !std::isfinite(value)) {
        throw_misuse(what, ' ', i, " of row ", rows[j], " is ", value, ", counting from 0");
      }
    }
  }
}

/// Calls use(inputs, targets) with views that have the same number of samples, and at least one.
template <Samples X, Samples Y, class Use>
void with_views(const X& inputs, const Y& targets, const Use& use) {
  with_view(inputs, [&](auto x) {
    with_view(targets, [&](auto y) {
      if (x.rows() != y.rows() || x.rows() == 0) {
        throw_misuse("the inputs are ", shape(x), " and the targets ", shape(y),
                     ", but both need a row for each sample, and at least one");
      }
      in_default_environment([&] { use(x, y); });
    });
  });
}

}  // namespace hone::detail
