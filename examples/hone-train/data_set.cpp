#include "data_set.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <hone/nn/shuffle.hpp>
#include <numeric>
#include <set>
#include <utility>
#include "../files/idx.hpp"

#include "../files/input_file.hpp"

namespace {

using hone::Index;
using Values = hone::MatrixView<const double>;

constexpr std::size_t most_classes = 10000;

/// Empty unless the column holds a moderate number of whole numbers.
std::vector<double> classes_in(Values column) {
  std::set<double> classes;
  for (Index i = 0; i < column.rows(); ++i) {
    if (column(i, 0) != std::floor(column(i, 0)) || classes.size() > most_classes) {
      return {};
    }
    classes.insert(column(i, 0));
  }
  return {classes.begin(), classes.end()};
}

/// Consecutive numbers, or ±1, that each label several rows.
bool looks_like_labels(Values column) {
  const std::vector<double> classes = classes_in(column);
  const auto count = static_cast<double>(classes.size());
  return count >= 2 && 2 * std::ssize(classes) <= column.rows() &&
         (classes.back() - classes.front() + 1 == count || classes == std::vector{-1.0, 1.0});
}

Index find_label_column(const TableSource& source, Values table) {
  if (const auto given = source.label_column) {
    if (*given == 0 || *given > table.cols() || *given < -table.cols()) {
      throw FileError(source.train_path, "there is no column ", *given, " among its ",
                      table.cols());
    }
    return *given > 0 ? *given - 1 : table.cols() + *given;
  }
  const bool first = looks_like_labels(table.col(0));
  if (first == looks_like_labels(table.col(table.cols() - 1))) {
    throw FileError(source.train_path,
                    first ? "both the first and the last column look"
                          : "neither the first nor the last column looks",
                    " like labels; give --label-column, such as 1 or -1");
  }
  return first ? 0 : table.cols() - 1;
}

FileMatrix read_real_table(const std::string& path, const TableSource& source) {
  FileMatrix table = read_matrix(path, source.options);
  if (table.is_complex || table.cols < 2 || table.rows < 1) {
    throw FileError(path,
                    "it needs rows of real numbers, each with a label and at least one feature");
  }
  for (Index i = 0; i < table.rows; ++i) {
    for (Index j = 0; j < table.cols; ++j) {
      if (!std::isfinite(table.at(i, j).real())) {
        throw FileError(path, "sample ", i + 1, " has ", table.at(i, j).real(), " in column ",
                        j + 1);
      }
    }
  }
  return table;
}

/// Rows of `features`, less any column that `skipped` names, with their labels.
struct Selection {
  std::string path;
  Values features;
  Index skipped;
  Values labels;
  std::vector<Index> rows;

  Index width() const { return features.cols() - (skipped < features.cols() ? 1 : 0); }
  double at(Index row, Index k) const { return features(row, k < skipped ? k : k + 1); }
};

std::vector<Index> all_rows(Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Samples select(const DataSet& data, const Selection& from) {
  if (from.width() != std::ssize(data.gains)) {
    throw FileError(from.path, "it has ", from.width(), " features, but the training set has ",
                    data.gains.size());
  }
  Samples samples;
  samples.inputs.resize(std::ssize(from.rows), from.width());
  for (Index i = 0; i < samples.inputs.rows(); ++i) {
    const Index row = from.rows[i];
    for (Index k = 0; k < from.width(); ++k) {
      samples.inputs(i, k) =
          static_cast<float>((from.at(row, k) - data.offsets[k]) * data.gains[k]);
    }
    const auto found = std::ranges::lower_bound(data.classes, from.labels(row, 0));
    if (found == data.classes.end() || *found != from.labels(row, 0)) {
      throw FileError(from.path, "sample ", row + 1, " has the label ", from.labels(row, 0),
                      ", which the training set lacks");
    }
    samples.labels.push_back(static_cast<int>(found - data.classes.begin()));
  }
  return samples;
}

void standardise(DataSet& data, const Selection& train) {
  const auto count = static_cast<double>(train.rows.size());
  std::vector<double> sums(train.width());
  std::vector<double> squares(train.width());
  for (const Index row : train.rows) {
    for (Index k = 0; k < train.width(); ++k) {
      // Measured from the first row, so that a large mean cancels nothing.
      const double value = train.at(row, k) - train.at(train.rows[0], k);
      sums[k] += value;
      squares[k] += value * value;
    }
  }
  for (Index k = 0; k < train.width(); ++k) {
    const double variance = squares[k] / count - std::pow(sums[k] / count, 2);
    data.offsets.push_back(train.at(train.rows[0], k) + sums[k] / count);
    data.gains.push_back(variance > 0 ? 1 / std::sqrt(variance) : 1);
  }
}

std::string find_idx_file(const std::string& folder, const std::string& start) {
  for (const char* end : {"-ubyte.gz", "-ubyte"}) {
    const std::filesystem::path path = std::filesystem::path(folder) / (start + end);
    if (std::filesystem::exists(path)) {
      return path.string();
    }
  }
  throw FileError(folder, "it has no ", start, "-ubyte, gzipped or not");
}

Samples read_idx_pair(DataSet& data, const std::string& folder, const std::string& part) {
  constexpr double brightest = 255;
  const auto read = [](const std::string& path) {
    InputFile in(path);
    return hone::detail::read_idx(in, path, largest_matrix_bytes());
  };
  const std::string path = find_idx_file(folder, part + "-images-idx3");
  const FileMatrix images = read(path);
  const FileMatrix labels = read(find_idx_file(folder, part + "-labels-idx1"));
  if (images.values.empty() || labels.rows != 1 || labels.cols != images.cols) {
    throw FileError(path, "it has ", images.cols, " images, and there are ", labels.values.size(),
                    " labels");
  }
  if (data.gains.empty()) {
    data.classes = classes_in(labels.view<double>().transpose());
    data.offsets.assign(images.rows, 0);
    data.gains.assign(images.rows, 1 / brightest);
  }
  return select(data, {path, images.view<double>().transpose(), images.rows,
                       labels.view<double>().transpose(), all_rows(images.cols)});
}

}  // namespace

DataSet read_idx_folder(const std::string& folder) {
  DataSet data;
  data.train = read_idx_pair(data, folder, "train");
  data.test = read_idx_pair(data, folder, "t10k");
  return data;
}

DataSet read_tables(const TableSource& source) {
  constexpr Index held_out_share = 5;
  const FileMatrix table = read_real_table(source.train_path, source);
  const Values values = table.view<double>();
  const Index column = find_label_column(source, values);
  DataSet data;
  data.classes = classes_in(values.col(column));
  if (data.classes.size() < 2) {
    throw FileError(source.train_path, "column ", column + 1, " must hold from 2 to ", most_classes,
                    " different whole numbers");
  }
  Selection train{source.train_path, values, column, values.col(column), all_rows(table.rows)};
  Selection test = train;
  FileMatrix test_table;
  if (source.test_path) {
    test_table = read_real_table(*source.test_path, source);
    const Values other = std::as_const(test_table).view<double>();
    test = {*source.test_path, other, column, other.col(std::min(column, other.cols() - 1)),
            all_rows(other.rows())};
    if (other.cols() != table.cols) {
      throw FileError(test.path, "it has ", other.cols(), " columns, but the training set has ",
                      table.cols);
    }
  } else {
    const std::vector<Index> order = hone::detail::shuffled(table.rows, 0, 0);
    const auto split = order.begin() + hone::detail::ceil_div(table.rows, held_out_share);
    test.rows.assign(order.begin(), split);
    train.rows.assign(split, order.end());
  }
  standardise(data, train);
  data.train = select(data, train);
  data.test = select(data, test);
  return data;
}
