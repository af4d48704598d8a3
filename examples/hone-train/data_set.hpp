// Labelled samples from IDX files or from tables.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <vector>
#include "../files/table.hpp"

struct Samples {
  Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> inputs;
  std::vector<int> labels;
};

struct DataSet {
  Samples train;
  Samples test;
  /// The label in the files that each output stands for.
  std::vector<double> classes;
  /// An input is (the value in the files − offset) · gain.
  std::vector<double> offsets;
  std::vector<double> gains;
};

/// The four files of MNIST and its relatives, gzipped or not. Pixels are divided by 255.
DataSet read_idx_folder(const std::string& folder);

struct TableSource {
  std::string train_path;
  /// Without one, a fifth of the rows are held out, always the same ones.
  std::optional<std::string> test_path;
  /// Counted from 1, or back from −1. Without one, it must be plain whether it is the first or the
  /// last.
  std::optional<hone::Index> label_column;
  hone::detail::TableOptions options;
};

/// Each feature is standardised by the training rows.
DataSet read_tables(const TableSource& source);
